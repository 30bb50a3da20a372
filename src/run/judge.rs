//! From the answers to a check's probes to its outcome and anomalies.

use super::answers::Answers;
use super::backends::Home;
use super::planned::{Planned, Probes};
use super::records::{Listing, row_verdict};
use super::{CheckRun, Evidence};
use crate::backend::{SampledRows, mismatch};
use crate::error::{Error, Result};
use crate::outcome::fingerprint::{self, Identities};
use crate::outcome::{Anomaly, Breach, CheckOutcome, Highlight, Status, Triage};
use crate::plan::{Probe, Totals, Value};
use crate::rules::{Metric, Plan, Reading, Source, Verdict};
use crate::suite::{Check, Suite};

pub struct Judge<'a> {
    pub suite: &'a Suite,
    /// The check's position in the suite.
    pub index: usize,
    pub answers: &'a Answers,
    pub home: Home,
    /// Whether the check's whole dataset has no rows.
    pub is_empty: bool,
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
        context: Default::default(),
        observations: Vec::new(),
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

impl Judge<'_> {
    pub fn check(&self, planned: &Planned, identities: &mut Identities) -> Result<CheckRun> {
        let check = &self.suite.checks[self.index];
        let failed = self.rows(&planned.probes.failed)?;
        let evaluated = self.rows(&planned.probes.evaluated)?.map(|evaluated| evaluated.rows);
        let (mut failed_rows, evaluated_rows) =
            (failed.as_ref().map(|it| it.rows.count()), evaluated.as_ref().map(|it| it.count()));
        let suffix = check.filter.as_ref().map(|filter| format!(" [filter: {}]", filter.typed)).unwrap_or_default();
        let mut anomalies = Vec::new();
        let (mut verdict, highlight) = match &planned.plan {
            Plan::Rows(plan) => {
                let listing = Listing { check: &check.id, plan, message_field: planned.message_field, suffix: &suffix };
                anomalies = listing.anomalies(failed.as_ref().ok_or_else(mismatch)?, identities);
                let verdict = row_verdict(plan, check.tolerance, failed_rows.unwrap_or(0), evaluated_rows.unwrap_or(0));
                (verdict, Some(plan.highlight.clone()))
            }
            Plan::Metric(metric, bounds) => {
                let verdict = Verdict::against(bounds, metric, self.reading(metric, &planned.probes)?);
                let shown =
                    metric.failed_rows.as_ref().filter(|rows| verdict.excess.is_some() || !rows.only_on_failure);
                failed_rows = failed_rows.map(|count| if shown.is_some() { count } else { 0 });
                (verdict, shown.map(|rows| rows.highlight.clone()))
            }
        };
        let mut status = self.status(&mut verdict, evaluated_rows);
        if let (Status::Pass, Some(caveat)) = (status, planned.caveats.first()) {
            (status, verdict.message) = (Status::Warn, format!("It passes only on the rows that were read. {caveat}"));
        }
        if status != Status::Pass && (anomalies.is_empty() || Some(anomalies.len() as u64) < failed_rows) {
            let (message, fingerprint) = (format!("{}{suffix}", verdict.message), fingerprint::of_shape(&check.id));
            anomalies.push(Anomaly { message, record: None, fingerprint, status: Triage::Active });
        }
        let outcome = CheckOutcome {
            fields: planned.fields.clone(),
            status,
            value: verdict.value,
            shown_value: verdict.shown_value,
            shown_bound: verdict.shown_bound,
            excess: verdict.excess.unwrap_or(0.0),
            breaches: verdict.breaches,
            evaluated_rows,
            failed_rows,
            reconciled: verdict.reconciled,
            notes: [planned.notes.clone(), planned.caveats.clone(), verdict.notes].concat(),
            anomalies,
            ..blank(self.suite, check)
        };
        let rows = failed.map(|failed| failed.rows);
        let counted = rows.clone().filter(|_| highlight.is_none());
        let shown =
            |rows, highlight| Evidence { rows, highlight, backend: self.home.backend.clone(), style: self.home.style };
        let evidence = rows.zip(highlight).map(|(rows, highlight)| shown(rows, highlight));
        let evaluated = evaluated.map(|rows| shown(rows, Highlight::default()));
        let others = planned.probes().flat_map(Probe::tables).map(|table| table.name.clone());
        let datasets = [outcome.dataset.clone()].into_iter().chain(others).collect();
        Ok(CheckRun { index: self.index, outcome, evidence, counted, evaluated, datasets })
    }

    fn rows(&self, probe: &Option<Probe>) -> Result<Option<SampledRows>> {
        probe.as_ref().map(|probe| self.answers.rows(probe)).transpose()
    }

    fn reading(&self, metric: &Metric, probes: &Probes) -> Result<Reading> {
        let totals = |probe: &Option<Probe>| match probe {
            Some(probe) => self.answers.table(probe)?.values().next().cloned().ok_or_else(mismatch),
            None => Ok(Totals::default()),
        };
        match &metric.source {
            Source::Columns(reading) => Ok(reading.clone()),
            Source::Aggregates { read, .. } => Ok(read(&totals(&probes.own)?, &totals(&probes.target)?)),
            Source::Query { read, .. } => {
                let result = self.rows(&probes.own)?.ok_or_else(mismatch)?;
                read(result.rows.count(), result.sample.first().and_then(|row| row.cells.first()))
            }
        }
    }

    /// Without rows, the verdict also gains a note, and a pass may not be one.
    fn status(&self, verdict: &mut Verdict, evaluated_rows: Option<u64>) -> Status {
        let check = &self.suite.checks[self.index];
        let mut status = if verdict.excess.is_some() { check.on_failure } else { Status::Pass };
        if evaluated_rows == Some(0) {
            let cause = if self.is_empty { "the dataset is empty" } else { "the filter matches nothing" };
            verdict.notes.push(format!("no rows were evaluated: {cause}"));
            verdict.breaches = vec![Breach::NoRows];
            if status == Status::Pass {
                status = check.on_empty.unwrap_or(if self.is_empty { Status::Warn } else { Status::Pass });
                verdict.message = format!("No rows were evaluated: {cause}");
            }
        }
        status
    }
}
