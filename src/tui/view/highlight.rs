//! Colours for SQL text.

use std::sync::LazyLock;

use ratatui::style::Style;
use regex::Regex;

use crate::tui::paint::{Spans, plain, span};
use crate::tui::theme::Theme;

const KEYWORDS: &str = "ALL AND AS ASC BETWEEN BY CASE CAST CROSS DATE DESC DISTINCT ELSE END ESCAPE EXCEPT EXISTS \
    FALSE FIRST FROM FULL GROUP HAVING ILIKE IN INNER INTERSECT INTERVAL IS JOIN LAST LEFT LIKE LIMIT NOT NULL NULLS \
    OFFSET ON OR ORDER OVER PARTITION QUALIFY RIGHT RLIKE ROWS SELECT THEN TIMESTAMP TRUE UNION WHEN WHERE WITH";

/// The text is kept to the letter, which a tokenizer's unescaping would not do.
pub fn sql(text: &str, backslash_escapes: bool, theme: &Theme) -> Spans {
    fn tokens(string: &str) -> Regex {
        Regex::new(&format!(r#"(?s)--[^\n]*|{string}|"[^"]*"|`[^`]*`|\d[\d.]*|\w+"#)).expect("a valid pattern")
    }
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| tokens("'[^']*'"));
    static ESCAPING: LazyLock<Regex> = LazyLock::new(|| tokens(r"'(?:[^'\\]|\\.)*'"));
    let mut spans = Spans::new();
    let mut done = 0;
    for token in if backslash_escapes { &ESCAPING } else { &PLAIN }.find_iter(text) {
        let style = match token.as_str() {
            word if word.starts_with("--") => theme.dim,
            word if word.starts_with('\'') => theme.pass,
            word if word.starts_with(|first: char| first.is_ascii_digit()) => theme.number,
            word if KEYWORDS.split_whitespace().any(|keyword| keyword == word) => theme.symbol.bold(),
            _ if text[token.end()..].starts_with('(') => theme.accent,
            _ => Style::new(),
        };
        spans.extend([plain(&text[done..token.start()]), span(token.as_str(), style)]);
        done = token.end();
    }
    spans.push(plain(&text[done..]));
    spans
}
