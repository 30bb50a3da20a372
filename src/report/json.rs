//! The JSON report. Its fields are permanent: add, never rename.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::data::{CheckReport, Contents, Report};
use crate::insight::Incident;
use crate::outcome::{Anomaly, DatasetOutcome, DiffSummary, Group, Limits, Series, Signal, Status};
use crate::plan::{Json, JsonStyle, Value};

pub const CONTENTS: Contents = Contents { rows: false, sql: true };

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    summary: IndexMap<&'static str, usize>,
    datasets: Vec<Dataset<'a>>,
    checks: Vec<Check<'a>>,
    incidents: Vec<JoinedChecks<'a>>,
}

#[derive(Serialize)]
struct JoinedChecks<'a> {
    checks: Vec<&'a str>,
    datasets: IndexSet<&'a str>,
    rows: u64,
    summary: &'a str,
}

#[derive(Serialize)]
struct Dataset<'a> {
    name: &'a str,
    rows: Option<u64>,
    fields: Vec<IndexMap<&'static str, &'a str>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Check<'a> {
    id: &'a str,
    dataset: &'a str,
    rule: &'a str,
    dimension: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    fields: &'a [String],
    status: &'a str,
    value: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<DiffCounts<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    common_changes: Option<Vec<String>>,
    evaluated_rows: Option<u64>,
    failed_rows: Option<u64>,
    sql: Option<&'a str>,
    error: Option<String>,
    notes: Vec<String>,
    anomalies: Vec<Finding<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    series: Option<Vec<JudgedPoint<'a>>>,
}

#[derive(Serialize)]
struct DiffCounts<'a> {
    added: u64,
    removed: u64,
    changed: u64,
    repeated: u64,
    same: u64,
    fields: IndexMap<&'a str, u64>,
}

/// Where an anomaly or a point lies, and its value.
#[derive(Serialize)]
struct Position<'a> {
    group: IndexMap<&'a str, Json>,
    period: Option<Json>,
    value: Json,
}

#[derive(Serialize)]
struct Range {
    low: Option<f64>,
    high: Option<f64>,
}

#[derive(Serialize)]
struct JudgedPoint<'a> {
    #[serde(flatten)]
    signal: Option<SignalName<'a>>,
    #[serde(flatten)]
    position: Position<'a>,
    #[serde(flatten)]
    limits: Range,
    rows: u64,
    status: &'static str,
}

#[derive(Serialize)]
struct SignalName<'a> {
    signal: &'a str,
    field: Option<&'a str>,
}

#[derive(Serialize)]
struct FoundSignal<'a> {
    #[serde(flatten)]
    name: SignalName<'a>,
    value: f64,
    #[serde(flatten)]
    limits: Range,
    message: &'a str,
}

#[derive(Serialize)]
struct Finding<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<IndexMap<&'a str, Json>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<&'a [String]>,
    #[serde(flatten)]
    position: Option<Position<'a>>,
    #[serde(flatten)]
    limits: Option<Range>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    signals: Vec<FoundSignal<'a>>,
    message: &'a str,
    fingerprint: &'a str,
    status: &'a str,
}

fn cell(value: &Value) -> Json {
    Json(value.clone(), JsonStyle::REPORT)
}

pub fn render(report: &Report) -> String {
    let tally = report.tally;
    let document = Document {
        version: 1,
        summary: [("pass", tally.pass), ("warn", tally.warn), ("fail", tally.fail), ("error", tally.error)].into(),
        datasets: report.datasets.iter().map(dataset).collect(),
        checks: report.checks.iter().map(check).collect(),
        incidents: report.incidents.iter().map(incident).collect(),
    };
    let json = serde_json::to_string_pretty(&document).expect("the report is plain data with text keys");
    crate::text::printable_json(&json) + "\n"
}

fn incident(incident: &Incident) -> JoinedChecks<'_> {
    JoinedChecks {
        checks: incident.members.iter().map(|member| member.id.as_str()).collect(),
        datasets: incident.members.iter().map(|member| member.dataset.as_str()).collect(),
        rows: incident.rows,
        summary: &incident.summary,
    }
}

fn dataset(dataset: &DatasetOutcome) -> Dataset<'_> {
    let fields = dataset.fields.iter().map(|field| [("name", field.name.as_str()), ("type", field.type_name())].into());
    Dataset { name: &dataset.name, rows: dataset.rows, fields: fields.collect(), notes: &dataset.notes }
}

fn check<'a>(check: &'a CheckReport) -> Check<'a> {
    let outcome = check.outcome;
    let (sql, no_sql_note) = match &check.sql {
        Some(Ok(sql)) => (Some(sql.as_str()), None),
        Some(Err(error)) => (None, Some(format!("it has no SQL: {error}"))),
        None => (None, None),
    };
    Check {
        id: &outcome.id,
        dataset: &outcome.dataset,
        rule: outcome.rule,
        dimension: outcome.dimension.name(),
        description: outcome.description.as_deref(),
        fields: &outcome.fields,
        status: outcome.status.name(),
        value: cell(&outcome.value),
        source_value: outcome.reconciled.as_ref().map(|sides| cell(&sides.source_value)),
        target_value: outcome.reconciled.as_ref().map(|sides| cell(&sides.target_value)),
        diff: outcome.diff.as_ref().map(diff_counts),
        common_changes: outcome
            .diff
            .as_ref()
            .map(|diff| diff.fields.iter().map(|it| it.sentence.to_string()).collect()),
        evaluated_rows: outcome.evaluated_rows,
        failed_rows: outcome.failed_rows,
        sql,
        error: outcome.error.as_ref().map(ToString::to_string),
        notes: outcome.notes.iter().cloned().chain(no_sql_note).collect(),
        anomalies: outcome.anomalies.iter().map(finding).collect(),
        series: (!outcome.series.is_empty()).then(|| outcome.series.iter().flat_map(judged_points).collect()),
    }
}

fn diff_counts(diff: &DiffSummary) -> DiffCounts<'_> {
    let [changed, removed, added, repeated] = diff.counts.changes;
    let fields = diff.fields.iter().map(|field| (field.name.as_str(), field.rows)).collect();
    DiffCounts { added, removed, changed, repeated, same: diff.counts.same, fields }
}

fn finding(anomaly: &Anomaly) -> Finding<'_> {
    let record = anomaly.record.as_ref();
    let place = record.and_then(|record| record.place.as_ref());
    let keyed = record.filter(|record| record.place.is_none() || !record.key.is_empty());
    Finding {
        kind: if record.is_some() { "record" } else { "shape" },
        file: place.map(|place| &*place.file),
        row: place.map(|place| place.row),
        key: keyed.map(|record| record.key.iter().map(|(name, value)| (name.as_str(), cell(value))).collect()),
        fields: record.map(|record| &record.fields[..]),
        position: anomaly.group.as_ref().map(|failure| position(&failure.group, &failure.period, &failure.value)),
        limits: anomaly.limits.map(range),
        signals: anomaly.group.iter().flat_map(|failure| &failure.signals).map(found_signal).collect(),
        message: &anomaly.message,
        fingerprint: &anomaly.fingerprint,
        status: anomaly.status.name(),
    }
}

fn position<'a>(group: &'a Group, period: &Option<Value>, value: &Value) -> Position<'a> {
    let group = group.iter().map(|(name, value)| (name.as_str(), cell(value))).collect();
    Position { group, period: period.as_ref().map(cell), value: cell(value) }
}

fn range(Limits { low, high }: Limits) -> Range {
    Range { low, high }
}

fn found_signal(signal: &Signal) -> FoundSignal<'_> {
    let name = SignalName { signal: signal.name, field: signal.field.as_deref() };
    FoundSignal { name, value: signal.value, limits: range(signal.limits), message: &signal.message }
}

fn judged_points(series: &Series) -> impl Iterator<Item = JudgedPoint<'_>> {
    series.points.iter().filter_map(|point| {
        Some(JudgedPoint {
            status: if point.passed? { Status::Pass } else { Status::Fail }.name(),
            signal: series.signal.as_ref().map(|(signal, field)| SignalName { signal, field: field.as_deref() }),
            position: position(&series.group, &point.period, &point.value),
            limits: range(point.limits),
            rows: point.rows,
        })
    })
}
