//! The output of `rowcall triage list`.

use std::fmt::Write;

use chrono::{DateTime, SecondsFormat};
use serde::Serialize;

use crate::error::masking;
use crate::outcome::Triage;
use crate::suite::Suite;
use crate::text::{counted, grouped, printable};
use crate::triage::{StandingDecision, StoredAnomaly};

fn moment(micros: i64) -> String {
    DateTime::from_timestamp_micros(micros).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Its own, or else that of the standing decision that covers it.
fn note(anomaly: &StoredAnomaly) -> Option<&str> {
    anomaly.note().or_else(|| anomaly.covering.as_ref()?.note.as_deref())
}

fn standing_lines(standing: &[StandingDecision], anomalies: &[StoredAnomaly], now: i64) -> Vec<String> {
    let mut lines = vec!["Standing decisions".to_owned()];
    for decision in standing {
        lines.push(format!("  {}  {}  where {}", decision.check, decision.status.name(), decision.condition));
        let covered = anomalies.iter().filter(|anomaly| anomaly.covering.as_ref() == Some(decision)).count() as u64;
        let covers = format!("covers {} of the anomalies above", grouped(covered));
        lines.push(match decision.last_day {
            Some(day) if decision.has_ended(now) => format!("      ended on {day}"),
            Some(day) => format!("      until {day}, {covers}"),
            None => format!("      {covers}"),
        });
        lines.extend(decision.note.iter().map(|note| format!("      note: {note}")));
    }
    lines.push(String::new());
    lines
}

pub fn text(anomalies: &[StoredAnomaly], standing: &[StandingDecision], now: i64) -> String {
    let mut lines = Vec::new();
    for of_check in anomalies.chunk_by(|a, b| a.check == b.check) {
        lines.push(of_check[0].check.clone());
        let has_several_inputs = of_check.iter().any(|anomaly| anomaly.inputs != of_check[0].inputs);
        for anomaly in of_check {
            let mut line = format!("  {}  {:<12}  ", anomaly.fingerprint, anomaly.status().name());
            line.extend(anomaly.location.iter().map(|location| format!("{location}: ")));
            line += &anomaly.message;
            let mut detail =
                format!("      first seen {}, last seen {}", moment(anomaly.first_seen), moment(anomaly.last_seen));
            if let Some(rows) = anomaly.rows().filter(|&rows| !anomaly.is_shape && rows > 1) {
                let _ = write!(detail, ", on {}", counted(rows, "row"));
            }
            if let Some(label) = anomaly.inputs.label().filter(|_| has_several_inputs) {
                let _ = write!(detail, ", with inputs {label}");
            }
            lines.extend([line, detail]);
            lines.extend(anomaly.covering.iter().map(|decision| format!("      covered where {}", decision.condition)));
            lines.extend(anomaly.note().map(|note| format!("      note: {note}")));
        }
        lines.push(String::new());
    }
    if !standing.is_empty() {
        lines.extend(standing_lines(standing, anomalies, now));
    }
    let tally = Triage::ALL.into_iter().filter_map(|status| {
        let count = anomalies.iter().filter(|anomaly| anomaly.status() == status).count();
        (count > 0).then(|| format!("{count} {}", status.name()))
    });
    lines.push(if anomalies.is_empty() {
        "No recorded anomaly matches.".into()
    } else {
        tally.collect::<Vec<_>>().join(", ")
    });
    lines.iter().map(|line| printable(line).into_owned() + "\n").collect()
}

pub fn json<'d>(anomalies: &'d [StoredAnomaly], standing: &'d [StandingDecision], now: i64) -> impl Serialize + 'd {
    #[derive(Serialize)]
    struct List<'a> {
        version: u32,
        anomalies: Vec<Item<'a>>,
        standing: Vec<Standing<'a>>,
    }
    #[derive(Serialize)]
    struct Standing<'a> {
        check: &'a str,
        #[serde(rename = "where")]
        condition: &'a str,
        status: &'static str,
        note: Option<&'a str>,
        until: Option<String>,
        ended: bool,
        decided: Option<String>,
    }
    #[derive(Serialize)]
    struct Item<'a> {
        check: &'a str,
        fingerprint: &'a str,
        kind: &'static str,
        status: &'static str,
        note: Option<&'a str>,
        message: &'a str,
        location: Option<&'a str>,
        rows: Option<u64>,
        first_seen: String,
        last_seen: String,
        inputs: Option<String>,
        covered_where: Option<&'a str>,
    }
    let items = anomalies.iter().map(|anomaly| Item {
        check: &anomaly.check,
        fingerprint: &anomaly.fingerprint,
        kind: if anomaly.is_shape { "shape" } else { "record" },
        status: anomaly.status().name(),
        note: note(anomaly),
        message: &anomaly.message,
        location: anomaly.location.as_deref(),
        rows: anomaly.rows(),
        first_seen: moment(anomaly.first_seen),
        last_seen: moment(anomaly.last_seen),
        inputs: anomaly.inputs.label(),
        covered_where: anomaly.covering.as_ref().map(|decision| decision.condition.as_str()),
    });
    let standing = standing.iter().map(|decision| Standing {
        check: &decision.check,
        condition: &decision.condition,
        status: decision.status.name(),
        note: decision.note.as_deref(),
        until: decision.last_day.map(|day| day.to_string()),
        ended: decision.has_ended(now),
        decided: decision.decided_at.map(moment),
    });
    List { version: 1, anomalies: items.collect(), standing: standing.collect() }
}

/// It may have been recorded before its fields were sensitive, or without `--no-values`.
pub fn mask(anomaly: &mut StoredAnomaly, suite: &Suite) {
    let check = suite.checks.iter().find(|check| check.id == anomaly.check);
    let is_name = |quoted: &str| {
        check.is_some_and(|check| {
            check.sql.as_deref() == Some(quoted)
                || quoted.split(", ").all(|name| check.fields.iter().any(|field| field.eq_ignore_ascii_case(name)))
        })
    };
    if masking::is_on() && !anomaly.message.contains(masking::MASK) {
        anomaly.message = match check.and_then(|check| check.message_field.as_deref()) {
            Some(field) if !anomaly.is_shape && masking::hides(Some(field)) => masking::MASK.to_owned(),
            _ => masking::of_earlier_run(&anomaly.message, is_name),
        };
    }
    anomaly.location = anomaly.location.as_ref().map(|location| masking::of_earlier_run(location, |_| false));
}
