//! A driver's message, cut down to its cause.

use std::sync::LazyLock;

use regex::Regex;

use crate::sql::bind::excerpt;
use crate::text::{printable, shortened};

const LONGEST: usize = 500;
/// What drivers put before the warehouse's own words.
const PREFIXES: [&str; 4] = ["ERROR: ", "FATAL: ", "Producer error: ", "desc = "];

/// Without the wrapping before the cause, or the statement, plan and stack after it.
pub fn cause(message: &str, driver: &str) -> String {
    let lines: Vec<&str> = message.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let Some(first) = lines.first() else { return "no reason was given".to_owned() };
    let count = match driver {
        // It gives the kind of error and its place first, on one line or two.
        "snowflake" => 3,
        _ if first.ends_with(':') => 2,
        _ => 1,
    };
    let mut cause = lines[..count.min(lines.len())].join(" ");
    for prefix in PREFIXES {
        if let Some((_, rest)) = cause.rsplit_once(prefix) {
            cause = rest.trim().to_owned();
        }
    }
    shortened(&cause, LONGEST).into_owned()
}

/// The line that a message points at, with a mark under the place.
pub fn place(message: &str, statement: &str, driver: &str) -> Option<String> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(LINE \d+: )(.*)\n( *)\^"));
    static NUMBERED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:line |at \[)(\d+)(?: at position |,? pos |:)(\d+)"));
    if let Some(found) = QUOTED.captures(message) {
        return Some(format!("  {}\n  {}^", printable(&found[2]), found[3].get(found[1].len()..)?));
    }
    let found = NUMBERED.captures(message)?;
    let (line, column): (usize, usize) = (found[1].parse().ok()?, found[2].parse().ok()?);
    // BigQuery counts a line's characters from 1, and the others from 0.
    Some(excerpt(statement.lines().nth(line.checked_sub(1)?)?, column.checked_sub(usize::from(driver == "bigquery"))?))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::cause;

    #[test]
    fn a_message_is_cut_to_its_cause() {
        let postgres = "Failed to prepare query: ERROR:  relation \"t\" does not exist\nLINE 1: x\n\nQuery was: x";
        assert_eq!(cause(postgres, "postgresql"), "relation \"t\" does not exist");
        assert_eq!(cause("no plan:\nthe table is gone\nat a.B", "spark"), "no plan: the table is gone");
    }

    #[test]
    fn snowflake_gives_its_cause_after_the_first_line() {
        for message in [
            "000904 (42000): SQL compilation error: error line 1 at position 7\ninvalid identifier 'X'",
            "000904 (42000): SQL compilation error:\nerror line 1 at position 7\ninvalid identifier 'X'",
        ] {
            assert_eq!(cause(message, "snowflake"), message.replace('\n', " "));
        }
    }
}
