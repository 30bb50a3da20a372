//! A value as styled text, in which NULL, `''`, the text `NULL`, outer spaces and control characters all differ.

use std::borrow::Cow;

use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;

use super::paint::{Spans, append, span, text_width};
use super::theme::{Choice, Theme};
use crate::plan::Value;
use crate::text::{shortened, symbol_for};

/// No column of the grid is wider, so no more of a value is looked at there.
const LONGEST: usize = 200;

pub fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Text(text) | Value::Nested(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

/// `needle` is in lower case.
pub fn holds(value: &Value, needle: &str) -> bool {
    text_of(value).to_lowercase().contains(needle)
}

/// Without a float's last two digits, which are noise where they make `12.65858` into `12.658579999999999`.
pub fn without_noise(value: &Value) -> Cow<'_, Value> {
    match value {
        Value::Float(number) if number.fract() != 0.0 && number.is_finite() => {
            Cow::Owned(Value::Float(format!("{number:.14e}").parse().unwrap_or(*number)))
        }
        other => Cow::Borrowed(other),
    }
}

/// The cells that a number's point and fraction take.
pub fn fraction_width(value: &Value) -> usize {
    let text = if value.ty().is_numeric() { value.to_string() } else { String::new() };
    text.find('.').map_or(0, |point| text.len() - point)
}

/// On one line.
pub fn brief(value: &Value, theme: &Theme) -> Spans {
    styled(value, &shortened(&text_of(value), LONGEST), false, theme)
}

/// All of it, with a line feed after each line end's symbol.
pub fn full(value: &Value, theme: &Theme) -> Spans {
    styled(value, &text_of(value), true, theme)
}

pub fn width(value: &Value) -> usize {
    super::paint::width(&brief(value, &Theme::new(Choice::Mono, false)))
}

fn styled(value: &Value, text: &str, break_lines: bool, theme: &Theme) -> Spans {
    match value.visible() {
        Value::Masked(_) => return vec![span(text, theme.dim)],
        Value::Null => return vec![span("NULL", theme.dim.italic())],
        Value::Text(_) | Value::Nested(_) => {}
        _ => return vec![span(text, Style::new())],
    }
    let inner = text.len() - text.trim_start().len()..text.trim_end().len();
    let mut spans = Spans::new();
    for (offset, grapheme) in text.grapheme_indices(true) {
        if !grapheme.chars().any(|character| character.is_whitespace() || symbol_for(character).is_some()) {
            let carrier = if text_width(grapheme) == 0 { "◌" } else { "" };
            append(&mut spans, carrier, Style::new());
            append(&mut spans, grapheme, Style::new());
            continue;
        }
        for character in grapheme.chars() {
            let symbol = symbol_for(character).or(match character {
                ' ' => (!inner.contains(&offset)).then_some('·'),
                _ => character.is_whitespace().then_some('␣'),
            });
            let style = if symbol.is_some() { theme.symbol } else { Style::new() };
            append(&mut spans, symbol.unwrap_or(character).encode_utf8(&mut [0; 4]), style);
            if break_lines && character == '\n' {
                append(&mut spans, "\n", style);
            }
        }
    }
    // Text that is already in quotes gets another pair, or it would pass for the two cases that earn them.
    if matches!(text.trim_matches('\''), "" | "NULL") {
        spans.insert(0, span("'", theme.symbol));
        spans.push(span("'", theme.symbol));
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookalikes_differ_without_any_colour() {
        let theme = Theme::new(Choice::Mono, false);
        let shown = |value: Value| brief(&value, &theme).iter().map(|span| &*span.content).collect::<String>();
        assert_eq!(shown(Value::Null), "NULL");
        let texts = ["NULL", "'NULL'", "", "''", " ", " a b ", "a\tb", "a\r\n", "a\u{a0}b", "\u{301}", "\x1b[2J"];
        let expected = ["'NULL'", "''NULL''", "''", "''''", "·", "·a b·", "a⇥b", "a␍↵", "a␣b", "◌\u{301}", "␛[2J"];
        assert_eq!(texts.map(|text| shown(Value::Text(text.into()))), expected);
    }
}
