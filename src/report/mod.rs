//! A run as text for a person, or for a program. `data` gathers what is said, and each format only renders it.

mod data;
mod excerpt;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod text;

pub use data::Report;

use crate::outcome::{CheckOutcome, Status, Tally};
use crate::text::grouped;

fn mark(status: Status) -> &'static str {
    match status {
        Status::Pass => "✓",
        Status::Warn => "!",
        Status::Fail => "✗",
        Status::Error => "?",
    }
}

/// `2 failed`, `31 passed` and so on, without the statuses that no check has.
fn counts(tally: Tally) -> Vec<(Status, String)> {
    let counts = [
        (Status::Fail, tally.fail, "failed"),
        (Status::Error, tally.error, "could not run"),
        (Status::Warn, tally.warn, "warned"),
        (Status::Pass, tally.pass, "passed"),
    ];
    let present = counts.into_iter().filter(|(_, count, _)| *count > 0);
    present.map(|(status, count, words)| (status, format!("{} {words}", grouped(count as u64)))).collect()
}

/// `6.2% (≤ 5%)`.
fn result(check: &CheckOutcome) -> String {
    match &check.shown_bound {
        Some(bound) => format!("{} ({bound})", check.shown_value),
        None => check.shown_value.clone(),
    }
}

/// What went wrong, in at most `limit` distinct messages.
fn messages(check: &CheckOutcome, limit: usize) -> Vec<String> {
    let (records, shapes): (Vec<_>, Vec<_>) = check.anomalies.iter().partition(|anomaly| anomaly.record.is_some());
    let distinct: indexmap::IndexSet<&str> =
        shapes.into_iter().chain(records).map(|anomaly| anomaly.message.as_str()).collect();
    check.error.iter().map(ToString::to_string).chain(distinct.into_iter().map(str::to_owned)).take(limit).collect()
}
