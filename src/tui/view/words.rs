//! Phrases that several views share.

use ratatui::style::Style;

use crate::outcome::{Anomaly, Status, Tally, Triage};
use crate::plan::Value;
use crate::text::grouped;
use crate::tui::paint::{Spans, gap, span, sparkline, width};
use crate::tui::state::{Changes, CheckState, Grid};
use crate::tui::theme::{Choice, Theme};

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

/// `3 new · 11 open · 2 gone`, and those decided where there are any.
pub fn since(since: Changes, theme: &Theme) -> Spans {
    let part = |count: u64, word: &str, style: Style| {
        vec![span(format!("{} {word}", grouped(count)), if count > 0 { style } else { theme.dim })]
    };
    let mut parts = vec![part(since.new, "new", theme.key), part(since.open, "open", Style::new())];
    parts.extend((since.decided > 0).then(|| part(since.decided, "decided", theme.number)));
    parts.push(part(since.gone, "gone", theme.pass));
    parts.join(&span(" · ", theme.dim))
}

/// An anomaly's status, in full or in at most seven letters.
pub fn triage(entry: &CheckState, anomaly: usize, in_full: bool, theme: &Theme) -> Spans {
    status(entry.triage(anomaly), entry.is_new(anomaly), in_full, theme)
}

/// That of the grid's row at this position. It is blank for one that is active and not new.
pub fn row_status(entry: &CheckState, grid: &Grid, position: usize, theme: &Theme) -> Spans {
    match grid.key(position).map(|key| (entry.review.row_status(key), entry.review.is_row_new(key))) {
        None | Some((Triage::Active, false)) => Vec::new(),
        Some((own, is_new)) => status(own, is_new, false, theme),
    }
}

/// The room that the statuses of a grid's rows need. It never shrinks, so that scrolling shifts no column back.
pub fn status_width(entry: &CheckState, grid: &Grid) -> usize {
    let theme = Theme::new(Choice::Mono, false);
    let near = grid.cursor.top.min(grid.cursor.at).saturating_sub(100)..grid.cursor.at + 200;
    let widest = near.map(|position| width(&row_status(entry, grid, position, &theme))).max().unwrap_or(0);
    widest.max(grid.status_width)
}

fn status(status: Triage, is_new: bool, in_full: bool, theme: &Theme) -> Spans {
    let (short, style) = match status {
        Triage::Active if is_new => return vec![span("new", theme.key)],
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

/// With the thousands apart in each word that is a number, but for those in quotes.
pub fn figures(text: &str) -> String {
    let mut quotes = 0;
    let regroup = |word: &str| {
        let is_quoted = quotes % 2 == 1;
        quotes += word.matches('\'').count();
        let number = word.trim_start_matches('(').trim_end_matches([')', ',', ';', ':']);
        let whole = number.trim_start_matches('-').split('.').next().unwrap_or_default();
        match whole.parse::<u64>() {
            Ok(digits @ 1000..) if digits.to_string() == whole && number.parse::<f64>().is_ok() && !is_quoted => {
                word.replacen(whole, &grouped(digits), 1)
            }
            _ => word.to_owned(),
        }
    };
    text.split(' ').map(regroup).collect::<Vec<_>>().join(" ")
}

/// An anomaly's message, with what was measured written as in the list of checks. Cells, groups and SQL stay as they are.
pub fn message(anomaly: &Anomaly) -> String {
    let text = &anomaly.message;
    let end = text.find(" [filter: ").unwrap_or(text.len());
    let start = match (&anomaly.record, &anomaly.group) {
        (Some(_), _) => end,
        (None, Some(_)) => text[..end].find(": ").unwrap_or(0),
        (None, None) => 0,
    };
    format!("{}{}{}", &text[..start], figures(&text[start..end]), &text[end..])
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
