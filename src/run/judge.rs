//! From a check to its questions, and from their answers to its outcome and anomalies.

use std::sync::Arc;

use super::datasets::{Home, Opener};
use super::{CheckRun, Evidence};
use crate::backend::{Backend, Measurement};
use crate::error::{Error, Result};
use crate::outcome::fingerprint;
use crate::outcome::{Anomaly, Breach, CheckOutcome, Record, Row, Status, Triage};
use crate::plan::{Probe, Rows, Sample, Selection, Table, Value};
use crate::rules::{Context, Plan, RowPlan, Tolerance, Verdict};
use crate::runtime::Progress;
use crate::suite::{Check, Suite};
use crate::text::grouped;

pub struct Planned {
    /// The rule's own, and last the number of evaluated rows. None for a rule that reads no rows.
    pub probes: Vec<Probe>,
    plan: Plan,
    fields: Vec<String>,
    message_field: Option<usize>,
    notes: Vec<String>,
}

fn blank(suite: &Suite, check: &Check) -> CheckOutcome {
    CheckOutcome {
        id: check.id.clone(),
        dataset: suite.datasets[check.dataset].name.clone(),
        rule: check.rule.name,
        dimension: check.rule.dimension,
        description: check.description.clone(),
        fields: check.fields.clone(),
        status: Status::Error,
        value: Value::Null,
        shown_value: String::new(),
        shown_bound: None,
        excess: 0.0,
        breaches: Vec::new(),
        evaluated_rows: None,
        failed_rows: None,
        reconciled: None,
        error: None,
        notes: Vec::new(),
        anomalies: Vec::new(),
    }
}

pub fn errored(suite: &Suite, index: usize, error: &Error) -> CheckRun {
    log::debug!("check {}: error: {}", suite.checks[index].id, error.masked());
    CheckRun {
        index,
        outcome: CheckOutcome { error: Some(error.clone()), ..blank(suite, &suite.checks[index]) },
        evidence: None,
        counted: None,
        evaluated: None,
        datasets: Vec::new(),
    }
}

fn count(measurement: &Measurement) -> Result<u64> {
    match measurement.value {
        Value::Integer(count @ 0..) => Ok(count.unsigned_abs()),
        _ => Err(Error::internal(format!("a count came back as {}", measurement.value))),
    }
}

impl Planned {
    pub fn new(suite: &Suite, check: &Check, opener: &Opener) -> Result<Self> {
        let dataset = &suite.datasets[check.dataset];
        let subject = (dataset.name.as_str(), &check.fields[..], check.filter.as_ref());
        let context = Context::new(check.rule.name, subject, opener, opener.setting_for(dataset))?;
        let (plan, table) = ((check.planner)(&context)?, &context.scope.table);
        let mut notes = Vec::new();
        let message_field = check.message_field.as_ref().and_then(|name| {
            let missing = |error| notes.push(format!("anomaly_message_field is not used: {error}"));
            table.position(name).map_err(missing).ok()
        });
        let evaluated = Probe::count(context.scope.clone(), Rows::All);
        let (probes, fields) = match &plan {
            Plan::Rows(plan) => {
                let selection = Selection::new(context.scope.clone(), plan.rows.clone());
                let mut columns = fingerprint::columns(&selection, &plan.highlight, true);
                columns.extend(message_field);
                columns.sort_unstable();
                columns.dedup();
                let rows = if check.tolerance == Tolerance::None { suite.max_record_anomalies } else { 0 };
                let fields =
                    plan.highlight.columns.iter().map(|position| table.field(*position).name.clone()).collect();
                (vec![Probe::Count(selection, Sample { rows, columns }), evaluated], fields)
            }
            Plan::Metric(plan) => {
                (plan.probes.iter().cloned().chain(plan.reads_rows.then_some(evaluated)).collect(), context.names())
            }
        };
        Ok(Self { probes, plan, fields, message_field, notes })
    }

    /// `answers` are those to its probes. `empty` says that its whole dataset has no rows.
    pub fn judge(
        &self,
        suite: &Suite,
        index: usize,
        mut answers: Vec<Measurement>,
        empty: bool,
        home: Home,
        identities: &mut fingerprint::Identities,
    ) -> Result<CheckRun> {
        let check = &suite.checks[index];
        let scope = answers.pop();
        let evaluated = scope.as_ref().map(count).transpose()?;
        let suffix = check.filter.as_ref().map(|filter| format!(" [filter: {}]", filter.typed)).unwrap_or_default();
        let (mut verdict, mut highlight) = match &self.plan {
            Plan::Rows(plan) => (
                row_verdict(plan, check.tolerance, count(&answers[0])?, evaluated.unwrap_or(0)),
                Some(plan.highlight.clone()),
            ),
            Plan::Metric(plan) => {
                let cells = |answer: &Measurement| answer.sample.iter().flat_map(|row| row.cells.clone()).collect();
                let values: Vec<Value> =
                    answers.iter().flat_map(|answer| [vec![answer.value.clone()], cells(answer)].concat()).collect();
                ((plan.judge)(&values, evaluated.unwrap_or(0))?, plan.failed_rows.clone())
            }
        };
        let mut failed_rows = highlight.as_ref().map(|_| count(&answers[0])).transpose()?;
        if verdict.excess.is_none() && matches!(&self.plan, Plan::Metric(plan) if plan.rows_only_on_failure) {
            (failed_rows, highlight) = (Some(0), None);
        }
        let mut status = if verdict.excess.is_some() { check.on_failure } else { Status::Pass };
        if evaluated == Some(0) {
            let cause = if empty { "the dataset is empty" } else { "the filter matches nothing" };
            verdict.notes.push(format!("no rows were evaluated: {cause}"));
            verdict.breaches = vec![Breach::NoRows];
            if status == Status::Pass {
                status = check.on_empty.unwrap_or(if empty { Status::Warn } else { Status::Pass });
                verdict.message = format!("No rows were evaluated: {cause}");
            }
        }
        let mut anomalies = Vec::new();
        if let Plan::Rows(plan) = &self.plan {
            anomalies = self.records(check, plan, &answers[0].sample, &suffix, identities);
        }
        if status != Status::Pass && (anomalies.is_empty() || Some(anomalies.len() as u64) < failed_rows) {
            let (message, fingerprint) = (format!("{}{suffix}", verdict.message), fingerprint::of_shape(&check.id));
            anomalies.push(Anomaly { message, record: None, fingerprint, status: Triage::Active });
        }
        let outcome = CheckOutcome {
            fields: self.fields.clone(),
            status,
            value: verdict.value,
            shown_value: verdict.shown_value,
            shown_bound: verdict.shown_bound,
            excess: verdict.excess.unwrap_or(0.0),
            breaches: verdict.breaches,
            evaluated_rows: evaluated,
            failed_rows,
            reconciled: verdict.reconciled,
            notes: [self.notes.clone(), verdict.notes].concat(),
            anomalies,
            ..blank(suite, check)
        };
        let rows = answers.into_iter().next().and_then(|answer| answer.rows);
        let counted = rows.clone().filter(|_| failed_rows.is_some() && highlight.is_none());
        let shown = |rows, highlight| Evidence { rows, highlight, backend: home.backend.clone(), style: home.style };
        let evidence = rows.zip(highlight).map(|(rows, highlight)| shown(rows, highlight));
        let evaluated = scope.and_then(|scope| scope.rows).map(|rows| shown(rows, Default::default()));
        let others = self.probes.iter().flat_map(Probe::tables).map(|table| table.name.clone());
        let datasets = [outcome.dataset.clone()].into_iter().chain(others).collect();
        Ok(CheckRun { index, outcome, evidence, counted, evaluated, datasets })
    }

    fn records(
        &self,
        check: &Check,
        plan: &RowPlan,
        rows: &[Arc<Row>],
        suffix: &str,
        identities: &mut fingerprint::Identities,
    ) -> Vec<Anomaly> {
        let Probe::Count(selection, _) = &self.probes[0] else { return Vec::new() };
        let table: &Table = &selection.scope.table;
        let fingerprints = identities.fingerprints(&check.id, selection, &plan.highlight, rows);
        let record = |(row, fingerprint): (&Arc<Row>, String)| {
            let cell = |position: &usize| (table.field(*position).name.as_str(), &row.cells[*position]);
            let marked = plan
                .highlight
                .columns
                .iter()
                .filter(|position| plan.highlight.marks(**position, &row.cells[**position]));
            let cells: Vec<(&str, &Value)> = marked.map(cell).collect();
            let own_message = self.message_field.map(|position| &row.cells[position]).filter(|value| !value.is_null());
            let own_message = own_message.map(Value::to_string).filter(|message| !message.is_empty());
            Anomaly {
                message: own_message.unwrap_or_else(|| (plan.record)(&cells) + suffix),
                record: Some(Record {
                    place: row.place.clone(),
                    key: table.key.iter().map(cell).map(|(name, value)| (name.to_owned(), value.clone())).collect(),
                    fields: cells.iter().map(|(name, _)| (*name).to_owned()).collect(),
                }),
                fingerprint,
                status: Triage::Active,
            }
        };
        rows.iter().zip(fingerprints).map(record).collect()
    }
}

/// A row that lacks its key goes by all of its values, which its sample was not asked for. One reading serves all.
pub fn fill_samples(answers: &mut [Result<Measurement>], backend: &dyn Backend, progress: &Progress) {
    let wanted = |(position, answer): (usize, &Result<Measurement>)| {
        let Ok(Measurement { rows: Some(rows), sample, .. }) = answer else { return None };
        sample.iter().find(|row| fingerprint::lacks_key(rows.selection(), row))?;
        let columns = Vec::from_iter(0..sample[0].cells.len());
        Some((position, rows.clone(), Sample { rows: sample.len(), columns }))
    };
    let wanted: Vec<_> = answers.iter().enumerate().filter_map(wanted).collect();
    // The narrower rows go first, so that both are never in memory.
    wanted.iter().for_each(|(position, ..)| answers[*position].iter_mut().for_each(|answer| answer.sample.clear()));
    let sets: Vec<_> = wanted.iter().map(|(_, rows, sample)| (&**rows, sample)).collect();
    for ((position, ..), sample) in wanted.iter().zip(backend.first_rows(&sets, progress)) {
        answers[*position] =
            answers[*position].clone().and_then(|answer| Ok(Measurement { sample: sample?, ..answer }));
    }
}

fn row_verdict(plan: &RowPlan, tolerance: Tolerance, failed: u64, evaluated: u64) -> Verdict {
    let total = u128::from(evaluated.max(1));
    let thousandths = (u128::from(failed) * 200_000 + total) / (2 * total);
    let share = format!("{}.{:03}%", thousandths / 1000, thousandths % 1000);
    Verdict {
        value: Value::count(failed),
        shown_value: format!("{} of {}", grouped(failed), grouped(evaluated)),
        shown_bound: tolerance.shown(),
        excess: failed.checked_sub(tolerance.allowance(evaluated)).filter(|over| *over > 0).map(|over| over as f64),
        message: format!("For {}, {share} of {evaluated} records ({failed}) {}", plan.subject, plan.fault),
        ..Verdict::default()
    }
}
