//! Phrases that several views share.

use ratatui::style::Style;

use crate::outcome::{Status, Tally, Triage};
use crate::plan::Value;
use crate::text::grouped;
use crate::triage::Since;
use crate::tui::paint::{Spans, gap, span, sparkline};
use crate::tui::state::CheckState;
use crate::tui::theme::Theme;

pub fn counts(tally: Tally) -> impl Iterator<Item = (Status, usize)> {
    let all = [(Status::Fail, tally.fail), (Status::Error, tally.error), (Status::Warn, tally.warn)];
    all.into_iter().chain([(Status::Pass, tally.pass)]).filter(|(_, count)| *count > 0)
}

/// `✗ 7 failed  ✓ 31 passed`, or `✗ 7  ✓ 31`.
pub fn tally(tally: Tally, in_words: bool, theme: &Theme) -> Spans {
    let each = counts(tally).map(|(status, count)| {
        let (sign, style) = theme.status(Some(status));
        let word = if in_words { format!(" {}", verb(status)) } else { String::new() };
        vec![span(format!("{sign} {}{word}", grouped(count as u64)), style)]
    });
    each.collect::<Vec<_>>().join(&gap(2))
}

pub fn verb(status: Status) -> &'static str {
    match status {
        Status::Fail => "failed",
        Status::Error => "in error",
        Status::Warn => "warned",
        Status::Pass => "passed",
    }
}

/// `3 new · 11 open · 2 gone`.
pub fn since(since: Since, theme: &Theme) -> Spans {
    let part = |count: u64, word: &str, style: Style| {
        vec![span(format!("{} {word}", grouped(count)), if count > 0 { style } else { theme.dim })]
    };
    let parts = [
        part(since.new, "new", theme.key),
        part(since.open, "open", Style::new()),
        part(since.gone, "gone", theme.pass),
    ];
    parts.join(&span(" · ", theme.dim))
}

/// An anomaly's status, in full or in at most seven letters.
pub fn triage(entry: &CheckState, anomaly: usize, in_full: bool, theme: &Theme) -> Spans {
    let status = entry.triage(anomaly);
    let (short, style) = match status {
        Triage::Active if entry.is_new(anomaly) => return vec![span("new", theme.key)],
        Triage::Active => ("active", Style::new()),
        Triage::Acknowledged => ("ack", theme.number),
        Triage::Resolved => ("fixed", theme.pass),
        Triage::Invalid => ("invalid", theme.dim),
        Triage::Duplicate => ("dup", theme.dim),
        Triage::Discarded => ("discard", theme.dim),
    };
    vec![span(if in_full { status.name() } else { short }, style)]
}

/// The last `runs` values, the latest in the colour of its verdict.
pub fn history(entry: &CheckState, runs: usize, theme: &Theme) -> Spans {
    let points = &entry.review.history[entry.review.history.len().saturating_sub(runs)..];
    let mut line = sparkline(&points.iter().map(|point| point.value).collect::<Vec<_>>());
    let latest = line.pop().map(|level| span(level, theme.status(entry.status()).1));
    [span(line, theme.dim)].into_iter().chain(latest).collect()
}

/// A number with its thousands apart, and without a float's noise.
pub fn number(value: &Value) -> String {
    let text = match value {
        Value::Float(number) if number.is_finite() && (1e-4..1e15).contains(&number.abs()) => {
            format!("{number:.11e}").parse::<f64>().unwrap_or(*number).to_string()
        }
        Value::Integer(_) | Value::Decimal(_) => value.to_string(),
        _ => return value.to_string(),
    };
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    whole.parse().map_or(text.clone(), |whole| format!("{sign}{}{fraction}", grouped(whole)))
}

pub fn moment(micros: i64) -> String {
    let moment = Value::Timestamp(micros).as_datetime();
    moment.map(|moment| moment.format("%Y-%m-%d %H:%M UTC").to_string()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_and_lose_only_noise() {
        let values =
            [Value::Integer(-1_234_567), Value::Float(1000.1 + 0.2), Value::Float(-0.5), Value::Float(f64::NAN)];
        assert_eq!(values.map(|value| number(&value)), ["-1,234,567", "1,000.3", "-0.5", "NaN"]);
    }
}
