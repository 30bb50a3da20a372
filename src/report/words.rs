//! Phrases that several formats share.

use crate::outcome::{Anomaly, CheckOutcome, Status, Tally};
use crate::text::{counted, grouped};

pub fn mark(status: Status) -> &'static str {
    match status {
        Status::Pass => "✓",
        Status::Warn => "!",
        Status::Fail => "✗",
        Status::Error => "?",
    }
}

/// `2 failed`, `31 passed` and so on, without the statuses that no check has.
pub fn counts(tally: Tally) -> Vec<(Status, String)> {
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
pub fn result(check: &CheckOutcome) -> String {
    match &check.shown_bound {
        Some(bound) => format!("{} ({bound})", check.shown_value),
        None => check.shown_value.clone(),
    }
}

/// What went wrong, in at most `limit` distinct messages.
pub fn messages(check: &CheckOutcome, limit: usize) -> Vec<String> {
    let (records, shapes): (Vec<_>, Vec<_>) = in_order(check).into_iter().partition(|anomaly| anomaly.record.is_some());
    let distinct: indexmap::IndexSet<&str> =
        shapes.into_iter().chain(records).map(|anomaly| anomaly.message.as_str()).collect();
    check.error.iter().map(ToString::to_string).chain(distinct.into_iter().map(str::to_owned)).take(limit).collect()
}

/// Groups and periods go by the latest period, and then by the worst. Other anomalies keep their order.
pub fn in_order(check: &CheckOutcome) -> Vec<&Anomaly> {
    let rank = |anomaly: &Anomaly| match &anomaly.group {
        Some(failure) => (failure.period.as_ref().and_then(|period| period.as_micros()), failure.excess),
        None => (None, f64::NEG_INFINITY),
    };
    let mut anomalies = Vec::from_iter(&check.anomalies);
    anomalies.sort_by(|a, b| rank(b).0.cmp(&rank(a).0).then(rank(b).1.total_cmp(&rank(a).1)));
    anomalies
}

/// The lines that say what went wrong: one message, or for groups and periods up to `limit`, each with its next
/// strongest signals under it.
pub fn findings(check: &CheckOutcome, limit: usize) -> Vec<String> {
    const MORE_SIGNALS: usize = 2;
    if let Some(diff) = check.diff.as_ref().filter(|_| check.failed_rows > Some(0)) {
        return diff.lines();
    }
    let failures: Vec<_> = in_order(check)
        .into_iter()
        .filter_map(|anomaly| Some((anomaly, anomaly.group.as_ref()?)))
        .take(limit)
        .collect();
    if failures.is_empty() {
        return messages(check, 1);
    }
    let mut lines = Vec::new();
    for (anomaly, failure) in &failures {
        let status =
            if anomaly.status == Default::default() { String::new() } else { format!(" ({})", anomaly.status.name()) };
        lines.push(format!("{}{status}", anomaly.message));
        lines.extend(failure.signals.iter().skip(1).take(MORE_SIGNALS).map(|signal| format!("  {}", signal.message)));
    }
    // A grouped check's value counts the groups that fail, those past the limit on anomalies included.
    let more = (check.value.as_f64().unwrap_or_default() as u64).saturating_sub(failures.len() as u64);
    if more > 0 {
        lines.push(format!("and {}", counted(more, "more failure")));
    }
    lines
}
