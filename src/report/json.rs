//! The JSON report. Its fields are permanent: add, never rename.

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::outcome::{Anomaly, DatasetOutcome};
use crate::plan::Value;
use crate::run::{CheckRun, Run};

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    summary: IndexMap<&'static str, usize>,
    datasets: Vec<Dataset<'a>>,
    checks: Vec<Check<'a>>,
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
    value: Cell<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source_value: Option<Cell<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_value: Option<Cell<'a>>,
    evaluated_rows: Option<u64>,
    failed_rows: Option<u64>,
    sql: Option<String>,
    error: Option<String>,
    notes: Vec<String>,
    anomalies: Vec<Finding<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<IndexMap<&'a str, Cell<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<&'a [String]>,
    message: &'a str,
    fingerprint: &'a str,
    status: &'a str,
}

struct Cell<'a>(&'a Value);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => out.serialize_none(),
            Value::Boolean(flag) => out.serialize_bool(*flag),
            Value::Integer(number) => out.serialize_i64(*number),
            Value::Float(number) => out.serialize_f64(*number),
            // Written digit for digit, since a float would lose some.
            Value::Decimal(decimal) => {
                RawValue::from_string(decimal.to_string()).map_err(serde::ser::Error::custom)?.serialize(out)
            }
            other => out.collect_str(other),
        }
    }
}

pub fn render(run: &Run) -> String {
    let tally = run.tally();
    let report = Report {
        version: 1,
        summary: [("pass", tally.pass), ("warn", tally.warn), ("fail", tally.fail), ("error", tally.error)].into(),
        datasets: run.datasets.iter().map(dataset).collect(),
        checks: run.checks.iter().map(check).collect(),
    };
    let json = serde_json::to_string_pretty(&report).expect("the report is plain data with text keys");
    crate::text::printable_json(&json) + "\n"
}

fn dataset(dataset: &DatasetOutcome) -> Dataset<'_> {
    let fields = dataset.fields.iter().map(|field| [("name", field.name.as_str()), ("type", field.type_name())].into());
    Dataset { name: &dataset.name, rows: dataset.rows, fields: fields.collect(), notes: &dataset.notes }
}

fn check(check: &CheckRun) -> Check<'_> {
    let outcome = &check.outcome;
    let sql = check.evidence.as_ref().map(|evidence| evidence.sql(evidence.style)).transpose();
    let unprintable = sql.as_ref().err().map(|error| format!("it has no SQL: {error}"));
    Check {
        id: &outcome.id,
        dataset: &outcome.dataset,
        rule: outcome.rule,
        dimension: outcome.dimension.name(),
        description: outcome.description.as_deref(),
        fields: &outcome.fields,
        status: outcome.status.name(),
        value: Cell(&outcome.value),
        source_value: outcome.reconciled.as_ref().map(|sides| Cell(&sides.source_value)),
        target_value: outcome.reconciled.as_ref().map(|sides| Cell(&sides.target_value)),
        evaluated_rows: outcome.evaluated_rows,
        failed_rows: outcome.failed_rows,
        sql: sql.ok().flatten(),
        error: outcome.error.as_ref().map(ToString::to_string),
        notes: outcome.notes.iter().cloned().chain(unprintable).collect(),
        anomalies: outcome.anomalies.iter().map(finding).collect(),
    }
}

fn finding(anomaly: &Anomaly) -> Finding<'_> {
    let record = anomaly.record.as_ref();
    let place = record.and_then(|record| record.place.as_ref());
    let keyed = record.filter(|record| record.place.is_none() || !record.key.is_empty());
    Finding {
        kind: if record.is_some() { "record" } else { "shape" },
        file: place.map(|place| &*place.file),
        row: place.map(|place| place.row),
        key: keyed.map(|record| record.key.iter().map(|(name, value)| (name.as_str(), Cell(value))).collect()),
        fields: record.map(|record| &record.fields[..]),
        message: &anomaly.message,
        fingerprint: &anomaly.fingerprint,
        status: anomaly.status.name(),
    }
}
