//! A printed statement as the debug log shows it: on one line, and with no value that could have come from a cell.

use std::iter::Peekable;
use std::str::Chars;

use super::dialects;
use crate::plan::Dialect;

/// A number after one of these words counts rows or columns.
const BEFORE_COUNTS: [&str; 3] = ["LIMIT ", "OFFSET ", " BY "];

/// Each string and number becomes `?`, and a list of them `?, ...`.
pub fn without_literals(sql: &str, dialect: Dialect) -> String {
    let escaping_quotes = dialects::syntax(dialect).traits().escaping_quotes;
    let (mut shown, mut rest) = (String::new(), sql.chars().peekable());
    while let Some(next) = rest.next() {
        let is_in_word = shown.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        match next {
            '\'' => {
                // PostgreSQL marks a string that has escapes.
                read_quoted(&mut rest, next, escaping_quotes.contains(next) || shown.ends_with('E'));
                push_placeholder(&mut shown);
            }
            '"' | '`' => shown.push_str(&read_quoted(&mut rest, next, escaping_quotes.contains(next))),
            '0'..='9' if !is_in_word && !BEFORE_COUNTS.iter().any(|word| shown.ends_with(word)) => {
                while rest.next_if(|more| more.is_ascii_digit() || matches!(more, '.' | 'e' | '-')).is_some() {}
                push_placeholder(&mut shown);
            }
            '\n' => {
                while rest.next_if_eq(&' ').is_some() {}
                shown.push(' ');
            }
            _ => shown.push(next),
        }
    }
    shown
}

/// Reads from after an opening quote, and gives the text with both its quotes.
fn read_quoted(rest: &mut Peekable<Chars>, quote: char, has_escapes: bool) -> String {
    let mut text = String::from(quote);
    while let Some(next) = rest.next() {
        text.push(next);
        if next == '\\' && has_escapes || next == quote && rest.peek() == Some(&quote) {
            text.extend(rest.next());
        } else if next == quote {
            break;
        }
    }
    text
}

fn push_placeholder(shown: &mut String) {
    if shown.ends_with("?, ..., ") {
        shown.truncate(shown.len() - ", ".len());
    } else {
        shown.push_str(if shown.ends_with("?, ") { "..." } else { "?" });
    }
}

#[cfg(test)]
mod tests {
    use super::super::printer::{Printer, Style};
    use super::*;

    #[test]
    fn no_name_or_value_lets_another_value_through() {
        for dialect in Dialect::ALL {
            let printer = Printer::new(Style { dialect, quote_identifiers: false });
            for awkward in ["it's", r"a\", r"\'", "a`\"b", "a\t'\\"] {
                let (name, text) = (printer.name(awkward).unwrap(), printer.string(awkward).unwrap());
                let shown = without_literals(&format!("{name} IN ({text}) OR x2 = 'ann'"), dialect);
                assert!(shown.starts_with(&name) && shown.ends_with(") OR x2 = ?"), "{dialect:?}: {shown}");
            }
        }
    }

    #[test]
    fn a_list_is_short_and_a_limit_stays() {
        let sql = "SELECT c1\nFROM t\nWHERE a IN (17, 1.5e-7,\n  'x', 4)\nLIMIT 30";
        assert_eq!(without_literals(sql, Dialect::DuckDb), "SELECT c1 FROM t WHERE a IN (?, ...) LIMIT 30");
    }
}
