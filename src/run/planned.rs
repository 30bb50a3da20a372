//! A check bound to its dataset, with the probes that it needs.

use indexmap::IndexSet;

use super::datasets::{Opener, WithFileColumns};
use super::doubts;
use super::groups::{Clock, Grouped, LatestTime};
use crate::error::Result;
use crate::learn::Kind;
use crate::outcome::{Status, fingerprint};
use crate::plan::{Aggregation, Expr, Field, Origin, Probe, Rows, Sample, Scope, Selection, Table, Value};
use crate::rules::{Context, Metric, Plan, Reading, RowPlan, Source, Tolerance, Verdict};
use crate::sql::bind::Datasets;
use crate::sql::bind::Doubt;
use crate::suite::{Check, Dataset, Suite};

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
    /// For a count or a sum by file or partition, the groups of the files without rows.
    pub empty_files: Vec<Vec<Value>>,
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
    /// For the groups that a count or a sum would have without its filter.
    pub unfiltered: Option<Probe>,
    /// For the size of each other dataset in files that would let the check pass by being empty.
    pub other_sizes: Vec<Probe>,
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
        let (mut plan, table) = ((check.planner)(&context)?, &context.scope.table);
        let clock = match (clock, check.division.recent.filter(|_| dataset.connection().is_some())) {
            (Some(clock), Some(recent)) => Some(clock.looking_back(recent, check.division.every, latest)?),
            (clock, _) => clock,
        };
        let clock = clock.map(|mut clock| {
            clock.keeps_odd_times =
                check.division.every.is_none() && tested(&context, &plan).any(|expr| expr.shares_data(&clock.time));
            clock
        });
        let grouped = Grouped::new(suite, check, &plan, &context.scope, clock, latest)?;
        let scope = &grouped.grouping.scope;
        // Both sides of a diff are narrowed by `recent`.
        if let (Plan::Rows(RowPlan { rows: Rows::Differences { target, .. }, .. }), Some(theirs)) =
            (&mut plan, &grouped.target)
        {
            *target = theirs.scope.clone();
        }
        let mut notes = context.notes.take();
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
        // Against an empty target, the other rules fail by themselves.
        let counted = [&probes.failed, &probes.own].into_iter().flatten().flat_map(Probe::counted);
        let others =
            counted.filter(|rows| matches!(rows, Rows::Query(_) | Rows::Matched { .. })).flat_map(Rows::tables);
        let must_have_rows = |other: &Dataset| {
            other.name != dataset.name && ![other.on_empty, check.on_empty].contains(&Some(Status::Pass))
        };
        let others: IndexSet<&str> = others
            .filter(|table| matches!(table.origin, Origin::Files { .. }))
            .map(|table| table.name.as_str())
            .collect();
        let others =
            suite.datasets.iter().filter(|other| others.contains(other.name.as_str()) && must_have_rows(other));
        let size = |other: &Dataset| Ok(Probe::rows(Scope::whole(&opener.table(&other.name)?), Rows::All));
        probes.other_sizes = others.map(size).collect::<Result<_>>()?;
        let mut empty_files = Vec::new();
        if fails_without_rows(&plan, check) && !grouped.grouping.fields.is_empty() {
            let (grouping, table) = (&grouped.grouping, &context.scope.table);
            // A filter on the groups' own fields leaves some out on purpose.
            let picks_groups = |filter: &Expr| grouping.fields.iter().any(|(_, field)| field.shares_data(filter));
            if context.scope.filter.as_ref().is_some_and(|filter| !picks_groups(filter)) {
                let groups = grouping.fields.iter().map(|(_, field)| field.clone()).collect();
                let all = Aggregation::new(Scope::whole(&grouping.scope.table));
                probes.unfiltered = Some(Probe::Aggregate(Aggregation { groups, ..all }));
            }
            let sees_all_files = !table.filter.iter().chain(&context.scope.filter).any(picks_groups);
            if let Some(opened) =
                opener.already_opened(check.dataset).filter(|_| sees_all_files && !check.division.needs_time())
            {
                let names = Vec::from_iter(grouping.fields.iter().map(|(name, _)| name.as_str()));
                empty_files = opened.groups_of_empty_files(&names)?;
            }
        }
        let own_caveats = [context.caveats.take(), caveats_of_fields(&context, &plan)].concat();
        let (caveats, doubts) = (Vec::new(), Vec::new());
        let planned = Self { plan, probes, grouped, fields, message_field, notes, caveats, doubts, empty_files };
        let others = planned.probes().flat_map(Probe::tables).map(|table| table.name.as_str());
        let read: Vec<&str> = others.chain([dataset.name.as_str()]).collect();
        let doubts = doubts::of_check(suite, check, &read, opener).into_iter().collect();
        Ok(Self { caveats: [opener.caveats(&read), own_caveats].concat(), doubts, ..planned })
    }

    /// What a reconciliation measures on each side.
    pub fn reconciled(&self) -> Option<[&Aggregation; 2]> {
        Some([self.grouped.own.as_ref()?, self.grouped.target.as_ref()?])
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        let Probes { failed, own, target, evaluated, extent, target_extent, unfiltered, other_sizes } = &self.probes;
        [failed, own, target, evaluated, extent, target_extent, unfiltered].into_iter().flatten().chain(other_sizes)
    }
}

/// The check's fields, its filter and its condition.
fn tested<'a>(context: &'a Context, plan: &'a Plan) -> impl Iterator<Item = &'a Expr> {
    let condition =
        if let Plan::Rows(RowPlan { rows: Rows::Where(condition), .. }) = plan { Some(condition) } else { None };
    context.subjects.iter().map(|subject| &subject.expr).chain(&context.scope.filter).chain(condition)
}

fn caveats_of_fields(context: &Context, plan: &Plan) -> Vec<String> {
    let is_tested = |field: &&Field| tested(context, plan).any(|expr| expr.shares_data(&Expr::column(field)));
    let doubtful = context.scope.table.fields.iter().filter(|field| field.caveat.is_some());
    doubtful.filter(is_tested).filter_map(|field| field.caveat.clone()).collect()
}

/// Whether it is a count or a sum whose fixed bounds a group without rows would miss.
fn fails_without_rows(plan: &Plan, check: &Check) -> bool {
    let Plan::Metric(metric @ Metric { source: Source::Aggregates { target: None, .. }, .. }, expectation) = plan
    else {
        return false;
    };
    let excludes_zero = |bounds| Verdict::against(bounds, metric, &Reading::exact(Value::Integer(0))).excess.is_some();
    matches!(metric.kind, Kind::Count | Kind::Sum)
        && check.division.min_rows == 0
        && expectation.bounds.as_ref().is_some_and(excludes_zero)
}

impl Probes {
    /// The first `listed` failed rows come with the cells that their Record anomalies need.
    fn of_rows(plan: &RowPlan, scope: &Scope, listed: usize, message_field: Option<usize>) -> Self {
        let selection = Selection::new(scope.clone(), plan.rows.clone());
        let mut columns = fingerprint::columns(&selection, &plan.highlight, true);
        columns.extend(plan.mentioned.iter().copied().chain(message_field));
        columns.sort_unstable();
        columns.dedup();
        Self {
            failed: Some(Probe::Rows(selection, Sample { rows: listed, columns })),
            evaluated: Some(Probe::rows(scope.clone(), Rows::All)),
            ..Self::default()
        }
    }

    fn of_metric(metric: &Metric, scope: &Scope) -> Self {
        let own = match &metric.source {
            Source::Columns(_) => return Self::default(),
            Source::Aggregates { .. } => None,
            Source::Query { rows, wants_cell, .. } => {
                let sample = if *wants_cell { Sample { rows: 1, columns: vec![0] } } else { Sample::default() };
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
