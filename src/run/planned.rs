//! A check bound to its dataset, with the probes that it needs.

use super::datasets::Opener;
use crate::error::Result;
use crate::outcome::fingerprint;
use crate::plan::{Probe, Rows, Sample, Scope, Selection};
use crate::rules::{Context, Metric, Plan, RowPlan, Source, Tolerance};
use crate::suite::{Check, Suite};

pub struct Planned {
    pub plan: Plan,
    pub probes: Probes,
    /// As the data spells them.
    pub fields: Vec<String>,
    /// The position of `anomaly_message_field`.
    pub message_field: Option<usize>,
    pub notes: Vec<String>,
    /// Notes on the datasets that it reads, under which a pass is only a warning.
    pub caveats: Vec<String>,
}

/// A rule that reads no rows has none of these.
#[derive(Default)]
pub struct Probes {
    pub failed: Option<Probe>,
    /// For a metric's value.
    pub own: Option<Probe>,
    pub target: Option<Probe>,
    pub evaluated: Option<Probe>,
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
        let (probes, fields) = match &plan {
            Plan::Rows(plan) => {
                let listed = if check.tolerance == Tolerance::None { suite.max_record_anomalies } else { 0 };
                let name = |position| table.field(position).name.clone();
                let fields = plan.highlight.columns().into_iter().map(name).collect();
                (Probes::of_rows(plan, &context.scope, listed, message_field), fields)
            }
            Plan::Metric(metric, _) => (Probes::of_metric(metric, &context.scope), context.names()),
        };
        let planned = Self { plan, probes, fields, message_field, notes, caveats: Vec::new() };
        let others = planned.probes().flat_map(Probe::tables).map(|table| table.name.as_str());
        let caveats = opener.caveats(&others.chain([dataset.name.as_str()]).collect::<Vec<_>>());
        Ok(Self { caveats, ..planned })
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        let Probes { failed, own, target, evaluated } = &self.probes;
        [failed, own, target, evaluated].into_iter().flatten()
    }
}

impl Probes {
    /// The first `listed` failed rows come with the cells that their Record anomalies need.
    fn of_rows(plan: &RowPlan, scope: &Scope, listed: usize, message_field: Option<usize>) -> Self {
        let selection = Selection::new(scope.clone(), plan.rows.clone());
        let mut columns = fingerprint::columns(&selection, &plan.highlight, true);
        columns.extend(message_field);
        columns.sort_unstable();
        columns.dedup();
        Self {
            failed: Some(Probe::Rows(selection, Sample { rows: listed, columns })),
            evaluated: Some(Probe::rows(scope.clone(), Rows::All)),
            ..Self::default()
        }
    }

    fn of_metric(metric: &Metric, scope: &Scope) -> Self {
        let (own, target) = match &metric.source {
            Source::Columns(_) => return Self::default(),
            Source::Aggregates { own, target, .. } => {
                (Probe::Aggregate(own.clone()), target.clone().map(Probe::Aggregate))
            }
            Source::Query { rows, wants_cell, .. } => {
                let sample = if *wants_cell { Sample { rows: 1, columns: vec![0] } } else { Sample::default() };
                (Probe::Rows(Selection::new(scope.clone(), rows.clone()), sample), None)
            }
        };
        Self {
            failed: metric.failed_rows.as_ref().map(|failed| Probe::rows(scope.clone(), failed.rows.clone())),
            own: Some(own),
            target,
            evaluated: Some(Probe::rows(scope.clone(), Rows::All)),
        }
    }
}
