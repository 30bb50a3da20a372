//! Turns a rule's plan into one by groups and periods, and narrows it to what `recent` needs.

use std::sync::Arc;

use super::time::{Clock, Extent};
use crate::error::{Result, fail};
use crate::learn::Cadence;
use crate::plan::{
    Aggregation, Calendar, Comparison, CountHandle, Every, Expr, Grouping, Probe, Rows, Scope, Table, Type, Value,
    WrittenNumbers,
};
use crate::rules::{Extremes, Monitor, Plan, RowPlan, Source};
use crate::suite::{Check, Suite};

/// Gives a dataset's extent, which `recent` needs before anything else is asked.
pub type LatestTime<'a> = dyn FnMut(&Clock) -> Result<Extent> + 'a;

/// A check's rows and how they are divided. A check without groups or periods has one group.
pub struct Grouped {
    pub grouping: Grouping,
    pub clock: Option<Clock>,
    /// For a reconciliation's target.
    pub target_clock: Option<Clock>,
    /// Under `recent`, with periods.
    pub window: Option<Window>,
    pub own: Option<Aggregation>,
    pub target: Option<Aggregation>,
    /// For a row rule, its failed rows among `own`.
    pub failures: Option<CountHandle>,
    /// For a row rule with bounds, in groups or in a warehouse, its worst values among `own`.
    pub extremes: Option<Extremes>,
}

/// The periods that `recent` judges.
pub struct Window {
    pub first: i64,
    /// The first period's rows later than the cutoff, whatever the check's filter, where it is judged only if it has some.
    pub recent_rows: Option<Probe>,
}

pub fn cadence(every: Every) -> Cadence {
    match every {
        Every::Hour => Cadence::Hourly,
        Every::Day => Cadence::Daily,
        Every::Week | Every::Month => Cadence::Plain,
    }
}

impl Grouped {
    pub fn new(
        suite: &Suite,
        check: &Check,
        plan: &Plan,
        scope: &Scope,
        clock: Option<Clock>,
        latest: &mut LatestTime,
    ) -> Result<Self> {
        let division = &check.division;
        let (mut failures, mut target) = (None, None);
        let mut own = match plan {
            Plan::Rows(plan) if division.divides() => {
                let mut aggregation = Aggregation::new(scope.clone());
                failures = Some(aggregation.count(plan.rows.clone()));
                Some(aggregation)
            }
            Plan::Metric(metric, _) if let Source::Aggregates { own, target: theirs, .. } = &metric.source => {
                target = theirs.clone();
                Some(own.clone())
            }
            Plan::Monitor(monitor) => Some(monitor.aggregation.clone()),
            Plan::Rows(RowPlan { rows: Rows::Differences { target: theirs, .. }, .. }) => {
                target = Some(Aggregation::new(theirs.clone()));
                None
            }
            Plan::Rows(_) | Plan::Metric(..) => None,
        };
        let mut extremes = None;
        if let Plan::Rows(RowPlan { bounded: Some(bounded), .. }) = plan
            && (division.divides() || suite.datasets[check.dataset].connection().is_some())
        {
            extremes = Some(bounded.measure(own.get_or_insert_with(|| Aggregation::new(scope.clone()))));
        }
        let calendar = division.every.zip(clock.as_ref()).map(|(every, clock)| clock.calendar(every)).transpose()?;
        let failed_rows = match plan {
            Plan::Rows(plan) => Some(plan.rows.clone()),
            Plan::Metric(metric, _) => metric.failed_rows.as_ref().map(|own| own.rows.clone()),
            Plan::Monitor(_) => None,
        };
        let mut grouping = Grouping {
            scope: scope.clone(),
            fields: group_fields(&scope.table, &division.group_by)?,
            calendar,
            failed_rows,
        };
        let cutoff = match division.recent.zip(clock.as_ref()) {
            Some((recent, clock)) => latest(clock)?.cutoff(recent),
            None => None,
        };
        let mut window = None;
        let mut bound = cutoff.clone().map(Bound::After);
        if let (Some(cutoff), Some(clock), Some(calendar), Some(_)) = (&cutoff, &clock, &grouping.calendar, &own) {
            let judged = Window::new(cutoff, &latest(clock)?, (clock, calendar), plan, &scope.table);
            let misses_rows = !grouping.fields.is_empty() || clock.due.is_some();
            bound = Some(Bound::From(judged.first - history_needed(plan, calendar.every, misses_rows)));
            window = Some(judged);
        }
        if let Some(clock) = &clock {
            grouping.scope.table = narrowed(&scope.table, clock, grouping.calendar.as_ref(), bound.as_ref());
        }
        let mut target_clock = None;
        if let Some(target) = &mut target {
            let name = target.scope.table.name.clone();
            target_clock = divide_target(suite, check, target, &mut grouping, clock.as_ref(), bound.as_ref())
                .map_err(|error| error.within(format_args!("in the target '{name}'")))?;
        }
        if let Some(own) = &mut own {
            own.scope = grouping.scope.clone();
            own.groups = grouping.keys().into_iter().map(|(_, key)| key).collect();
            if own.groups.is_empty() && matches!(plan, Plan::Monitor(_)) {
                own.groups.push(Expr::literal(Value::Boolean(true)));
            }
        }
        Ok(Self { grouping, clock, target_clock, window, own, target, failures, extremes })
    }
}

/// The earliest rows that are read.
enum Bound {
    After(Value),
    /// A period.
    From(i64),
}

impl Window {
    fn new(
        cutoff: &Value,
        extent: &Extent,
        (clock, calendar): (&Clock, &Calendar),
        plan: &Plan,
        table: &Table,
    ) -> Self {
        let next = match cutoff {
            Value::Date(days) => Value::Date(days + 1),
            other => Value::Timestamp(other.as_micros().unwrap_or_default() + 1),
        };
        let first = calendar.of_value(&next).unwrap_or_default();
        let last_ended = calendar.at(clock.now) - 1;
        let waits_for_the_end = match plan {
            Plan::Metric(metric, _) => metric.kind.grows_with_rows(),
            Plan::Monitor(_) => true,
            Plan::Rows(_) => false,
        };
        // Or else a table that always has some of today's rows would never have its volume judged.
        let looks_back = waits_for_the_end || extent.overtaken_rows > 0;
        if looks_back && calendar.of_value(&extent.latest) > Some(last_ended) && first >= last_ended {
            return Self { first: last_ended, recent_rows: None };
        }
        let is_in_first = clock.time.clone().compare(Comparison::Less, Expr::literal(calendar.start(first + 1)));
        let rows = Arc::new(table.narrowed(Expr::all([clock.later_than(cutoff), is_in_first])));
        Self { first, recent_rows: Some(Probe::rows(Scope::whole(&rows), Rows::All)) }
    }
}

/// How many periods before the first judged one must be read.
fn history_needed(plan: &Plan, every: Every, misses_rows: bool) -> i64 {
    let teaching = cadence(every).window() + if every == Every::Hour { 24 } else { 0 };
    match plan {
        Plan::Monitor(_) => teaching + Monitor::extra_history(cadence(every)),
        Plan::Metric(_, expectation) if expectation.is_usual() || expectation.has_change() => teaching,
        // A group that has vanished, or a period that was skipped, is known only from earlier periods.
        Plan::Metric(..) if misses_rows => teaching,
        Plan::Metric(..) | Plan::Rows(_) => 0,
    }
}

/// The bound is part of the table, so that it stands in a warehouse's `WHERE` and lets the engine skip parts.
fn narrowed(table: &Table, clock: &Clock, calendar: Option<&Calendar>, bound: Option<&Bound>) -> Arc<Table> {
    let from = match (bound, calendar) {
        (Some(Bound::After(cutoff)), _) => Some(clock.later_than(cutoff)),
        (Some(Bound::From(period)), Some(calendar)) => {
            Some(clock.time.clone().compare(Comparison::GreaterOrEqual, Expr::literal(calendar.start(*period))))
        }
        _ => None,
    };
    Arc::new(table.narrowed(clock.seen(from)))
}

fn group_fields(table: &Table, names: &[String]) -> Result<Vec<(String, Expr)>> {
    let field = |name: &String| {
        let position = table.position(name).map_err(|error| error.within("in 'group_by'"))?;
        let field = table.field(position);
        if field.ty == Type::Nested {
            fail!("'{}' is nested, so its values can't be grouped", field.name, help = "group by another field");
        }
        let expr = table.expr(position)?;
        WrittenNumbers::of(table, &expr).iter().try_for_each(WrittenNumbers::require_one_spelling)?;
        Ok((field.name.clone(), expr))
    };
    names.iter().map(field).collect()
}

/// Gives a reconciliation's target the same groups, periods and bound. Its time is its own dataset's, or else its
/// field of the same name, and is returned.
fn divide_target(
    suite: &Suite,
    check: &Check,
    target: &mut Aggregation,
    own: &mut Grouping,
    clock: Option<&Clock>,
    bound: Option<&Bound>,
) -> Result<Option<Clock>> {
    let table = target.scope.table.clone();
    let mut target_clock = None;
    if let Some((clock, settings)) = clock.zip(suite.datasets[check.dataset].time.as_ref()) {
        let dataset = suite.datasets.iter().find(|dataset| dataset.name == table.name);
        let field = dataset.and_then(|dataset| dataset.time.as_ref()).map_or(&settings.field, |time| &time.field);
        let keeps_odd_times = clock.keeps_odd_times;
        let mut clock = Clock::new(&table, field, settings, clock.now)?;
        clock.keeps_odd_times = keeps_odd_times;
        let calendar = check.division.every.map(|every| clock.calendar(every)).transpose()?;
        target.scope.table = narrowed(&table, &clock, calendar.as_ref(), bound);
        target.groups.extend(calendar.as_ref().map(Calendar::key));
        target_clock = Some(clock);
    }
    for ((name, ours), (_, theirs)) in own.fields.iter_mut().zip(group_fields(&table, &check.division.group_by)?) {
        let Some(ty) = ours.ty.common(theirs.ty) else {
            fail!(
                "'{name}' is {} here and {} in the check's dataset",
                theirs.ty,
                ours.ty,
                help = "give both one type with read.types"
            );
        };
        *ours = ours.clone().widened(ty);
        target.groups.push(theirs.widened(ty));
    }
    Ok(target_clock)
}
