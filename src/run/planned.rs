//! A check bound to its dataset, with the probes that it needs.

use super::caveats::{
    Expected, Review, Tested, changes_past_the_filter, dialect, differences_without_time, empty_parts,
};
use super::datasets::{Opener, WithFileColumns};
use super::groups::{AbsentGroups, Clock, ExpectedLoads, Grouped, LatestTime, StoppedGroups};
use crate::error::Result;
use crate::outcome::fingerprint;
use crate::plan::{Aggregation, Expr, Probe, Rows, Sample, Scope, Selection, Table};
use crate::rules::{Context, Metric, Plan, RowPlan, Source, Tolerance};
use crate::sql::bind::Doubt;
use crate::suite::{Check, Suite};

pub struct Planned {
    pub plan: Plan,
    pub probes: Probes,
    pub grouped: Grouped,
    /// As the data spells them.
    pub fields: Vec<String>,
    /// The position of `anomaly_message_field`.
    pub message_field: Option<usize>,
    pub notes: Vec<String>,
    /// Notes on the datasets that it reads, under which a pass is only a warning.
    pub caveats: Vec<String>,
    /// Its SQL that the dialect would read otherwise.
    pub doubts: Vec<Doubt>,
    /// What must hold, or else a pass is only a warning.
    pub expected: Vec<Expected>,
    pub absent: AbsentGroups,
    pub stopped: Option<StoppedGroups>,
    pub loads: Option<ExpectedLoads>,
}

/// A rule that reads no rows has none of these.
#[derive(Default)]
pub struct Probes {
    pub failed: Option<Probe>,
    /// For a metric's value.
    pub own: Option<Probe>,
    pub target: Option<Probe>,
    pub evaluated: Option<Probe>,
    /// For the times that the whole dataset has.
    pub extent: Option<Probe>,
    pub target_extent: Option<Probe>,
}

impl Planned {
    pub fn new(suite: &Suite, check: &Check, opener: &Opener, latest: &mut LatestTime) -> Result<Self> {
        let dataset = &suite.datasets[check.dataset];
        let subject = (dataset.name.as_str(), &check.fields[..], check.filter.as_ref());
        let (with_files, setting) = (WithFileColumns(opener), opener.setting_for_check(check));
        let wants_file = check.division.group_by.iter().any(|name| name == Table::FILE_COLUMN);
        let mut context =
            Context::new(check.rule.name, subject, if wants_file { &with_files } else { opener }, setting)?;
        let time = dataset.time.as_ref().filter(|_| check.division.needs_time());
        let clock = time.map(|time| Clock::new(&context.scope.table, &time.field, time, setting.now)).transpose()?;
        context.time = clock.as_ref().map(|clock| clock.position);
        let mut plan = (check.planner)(&context)?;
        // Rows that are left out must not make the share of those that pass look greater.
        if let (
            Plan::Rows(RowPlan { rows: Rows::Duplicated { keys, ignore_nulls: true }, .. }),
            Tolerance::Coverage(_),
        ) = (&plan, check.tolerance)
        {
            let present = keys.iter().map(|key| key.clone().null_test().negated());
            context.scope.filter = Some(Expr::all(context.scope.filter.take().into_iter().chain(present)));
        }
        let table = &context.scope.table;
        let clock = match (clock, check.division.recent.filter(|_| dataset.connection().is_some())) {
            (Some(clock), Some(recent)) => Some(clock.looking_back(recent, check.division.every, latest)?),
            (clock, _) => clock,
        };
        let clock = clock.map(|mut clock| {
            clock.keeps_odd_times = check.division.every.is_none()
                && Tested::own(&context, &plan).any(|expr| expr.shares_data(&clock.time));
            clock
        });
        let grouped = Grouped::new(suite, check, &plan, &context.scope, clock, latest)?;
        let scope = &grouped.grouping.scope;
        let mut expected = Vec::new();
        // Both sides of a diff are narrowed by `recent`.
        if let (Plan::Rows(RowPlan { rows: Rows::Differences { target, diff }, .. }), Some(theirs)) =
            (&mut plan, &grouped.target)
        {
            if check
                .target_filter
                .as_ref()
                .is_none_or(|own| check.filter.as_ref().is_some_and(|filter| filter.typed == *own))
            {
                expected = changes_past_the_filter(diff, [scope, &theirs.scope], [table, &target.table]);
            }
            if let (Some(own), Some(theirs), Tolerance::None) = (&grouped.clock, &grouped.target_clock, check.tolerance)
                && latest(own)?.timeless_rows > 0
            {
                expected.extend(differences_without_time(diff, [(&context.scope, own), (target, theirs)]));
            }
            *target = theirs.scope.clone();
        }
        let mut notes = context.notes.take();
        if check.division.recent.is_some()
            && matches!(&plan, Plan::Rows(RowPlan { rows: Rows::Differences { .. }, .. }))
        {
            notes.push("only the rows within `recent` are compared".to_owned());
        }
        let message_field = check.message_field.as_ref().and_then(|name| {
            let missing = |error| notes.push(format!("anomaly_message_field is not used: {error}"));
            table.position(name).map_err(missing).ok()
        });
        let fields = match &plan {
            Plan::Rows(plan) => {
                plan.highlight.columns().into_iter().map(|position| table.field(position).name.clone()).collect()
            }
            _ => context.names(),
        };
        let mut probes = match &plan {
            Plan::Rows(plan) if !check.division.divides() => {
                let listed = if check.tolerance == Tolerance::None { suite.max_record_anomalies } else { 0 };
                Probes::of_rows(plan, scope, listed, message_field)
            }
            Plan::Metric(metric, _) if !check.division.divides() => Probes::of_metric(metric, scope),
            _ => Probes { evaluated: Some(Probe::rows(scope.clone(), Rows::All)), ..Probes::default() },
        };
        probes.own = grouped.own.clone().map(Probe::Aggregate).or(probes.own);
        probes.target = grouped.target.clone().map(Probe::Aggregate);
        probes.extent = grouped.clock.as_ref().map(|clock| clock.probe.clone());
        probes.target_extent = grouped.target_clock.as_ref().map(|clock| clock.probe.clone());
        let counted = Vec::from_iter([&probes.failed, &probes.own].into_iter().flatten().flat_map(Probe::counted));
        let review = Review { suite, check, context: &context, plan: &plan, grouped: &grouped, counted: &counted };
        let (own_caveats, further) = review.run(opener, latest)?;
        expected.extend(further);
        let empty = |field: &str| empty_parts(opener, table, field);
        let absent = AbsentGroups::new(check, &plan, (&context.scope, &grouped.grouping), empty)?;
        let stopped = StoppedGroups::new(check, (&plan, &context.scope), &grouped, latest)?;
        let loads = grouped
            .clock
            .as_ref()
            .zip(time)
            .map(|(clock, time)| ExpectedLoads::new(check, (&plan, &context.scope), (clock, time.every), empty));
        let loads = loads.transpose()?.flatten();
        let (caveats, doubts) = (Vec::new(), Vec::new());
        let planned = Self {
            plan,
            probes,
            grouped,
            fields,
            message_field,
            notes,
            caveats,
            doubts,
            expected,
            absent,
            stopped,
            loads,
        };
        let others = planned.probes().flat_map(Probe::tables).map(|table| table.name.as_str());
        let read: Vec<&str> = others.chain([dataset.name.as_str()]).collect();
        let doubts = dialect::of_check(suite, check, &read, opener).into_iter().collect();
        Ok(Self { caveats: opener.caveats(&read).into_iter().chain(own_caveats).collect(), doubts, ..planned })
    }

    /// What a reconciliation measures on each side.
    pub fn reconciled(&self) -> Option<[&Aggregation; 2]> {
        Some([self.grouped.own.as_ref()?, self.grouped.target.as_ref()?])
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        let Probes { failed, own, target, evaluated, extent, target_extent } = &self.probes;
        let probes = [failed, own, target, evaluated, extent, target_extent, &self.absent.unfiltered];
        let recent_rows = self.grouped.window.iter().flat_map(|window| &window.recent_rows);
        probes
            .into_iter()
            .flatten()
            .chain(recent_rows)
            .chain(self.stopped.as_ref().map(|own| &own.probe))
            .chain(self.expected.iter().flat_map(Expected::probes))
    }
}

impl Probes {
    /// The first `listed` failed rows come with the cells that their Record anomalies need.
    fn of_rows(plan: &RowPlan, scope: &Scope, listed: usize, message_field: Option<usize>) -> Self {
        let selection = Selection::new(scope.clone(), plan.rows.clone());
        let mut columns = fingerprint::columns_besides_identity(&selection, &plan.highlight);
        columns.extend(plan.mentioned.iter().copied().chain(message_field).chain(selection.key()));
        columns.sort_unstable();
        columns.dedup();
        let sample = Sample::new(listed, columns);
        let sample =
            if selection.key().is_empty() { sample.with_whole_rows(selection.exported_columns()) } else { sample };
        Self {
            failed: Some(Probe::Rows(selection, sample)),
            evaluated: Some(Probe::rows(scope.clone(), Rows::All)),
            ..Self::default()
        }
    }

    fn of_metric(metric: &Metric, scope: &Scope) -> Self {
        let own = match &metric.source {
            Source::Columns(_) => return Self::default(),
            Source::Aggregates { .. } => None,
            Source::Query { rows, wants_cell, .. } => {
                let sample = if *wants_cell { Sample::new(1, vec![0]) } else { Sample::default() };
                Some(Probe::Rows(Selection::new(scope.clone(), rows.clone()), sample))
            }
        };
        Self {
            failed: metric.failed_rows.as_ref().map(|failed| Probe::rows(scope.clone(), failed.rows.clone())),
            own,
            evaluated: Some(Probe::rows(scope.clone(), Rows::All)),
            ..Self::default()
        }
    }
}
