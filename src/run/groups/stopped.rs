//! Groups that had rows on most days, and have none within `recent`. Without periods, nothing would judge them.

use std::collections::HashSet;
use std::sync::Arc;

use super::absent::needs_a_row;
use super::grouped::{Grouped, LatestTime};
use super::layout::Layout;
use crate::error::Result;
use crate::plan::{
    AggregateFunction, AggregateTable, Aggregation, CountHandle, MICROS_PER_DAY, Probe, Rows, Scope, Totals, Type,
    Value, ValueHandle,
};
use crate::rules::Plan;
use crate::suite::Check;
use crate::text::counted;

/// A group with rows on fewer days may be one that ends by design, as a batch or a file does.
const REGULAR_DAYS: i64 = 5;

pub struct StoppedGroups {
    pub probe: Probe,
    days: CountHandle,
    /// A group's first day and its last.
    ends: [ValueHandle; 2],
}

impl StoppedGroups {
    /// How many days before the window it may read for this check.
    pub fn lookback(check: &Check) -> i64 {
        let may_need_rows =
            ["row_count", "sum", "unique_count", "max_value", "required_values"].contains(&check.rule.name);
        if may_need_rows && !check.division.group_by.is_empty() && check.division.min_rows == 0 { 14 } else { 0 }
    }

    /// `scope` is the check's own, before `recent` narrowed it. `None` where a group without rows would not fail.
    pub fn new(
        check: &Check,
        (plan, scope): (&Plan, &Scope),
        grouped: &Grouped,
        latest: &mut LatestTime,
    ) -> Result<Option<Self>> {
        let (division, groups) =
            (&check.division, Vec::from_iter(grouped.grouping.fields.iter().map(|(_, own)| own.clone())));
        let (Some(clock), Some(recent), None) = (&grouped.clock, division.recent, division.every) else {
            return Ok(None);
        };
        let is_by_time = groups.iter().any(|group| group.shares_data(&clock.time));
        if Self::lookback(check) == 0 || is_by_time || !needs_a_row(check, plan) {
            return Ok(None);
        }
        let Some(start) = latest(clock)?.cutoff(recent.saturating_add(Self::lookback(check) * 86_400)) else {
            return Ok(None);
        };
        let table = Arc::new(scope.table.narrowed(clock.seen(Some(clock.later_than(&start)))));
        let mut aggregation = Aggregation { groups, ..Aggregation::new(Scope { table, filter: scope.filter.clone() }) };
        let day =
            if clock.time.ty == Type::Date { clock.time.clone() } else { clock.time.clone().try_cast(Type::Date) };
        let ends = [AggregateFunction::Min, AggregateFunction::Max].map(|end| aggregation.statistic(end, day.clone()));
        let days = aggregation.count(Rows::DistinctValues { name: clock.name.clone(), key: day });
        Ok(Some(Self { probe: Probe::Aggregate(aggregation), days, ends }))
    }

    /// `earlier` answers its probe.
    pub fn caveat(&self, layout: &Layout, earlier: &AggregateTable) -> Option<String> {
        let judged: HashSet<&Vec<Value>> = layout.lines.iter().map(|line| &line.values).collect();
        let ends = |totals: &Totals| self.ends.map(|end| totals.value(end).as_micros().unwrap_or(0) / MICROS_PER_DAY);
        let latest = earlier.values().map(|totals| ends(totals)[1]).max()?;
        // A shop that was closed on other days may be closed again.
        let is_overdue = |totals: &Totals| {
            let ([first, last], days) = (ends(totals), totals.count(self.days) as i64);
            let skipped = last - first + 1 - days;
            days >= REGULAR_DAYS && (skipped == 0 || latest - last > skipped)
        };
        let regular = earlier.iter().filter(|(_, totals)| is_overdue(totals));
        let groups =
            regular.map(|(values, _)| Vec::from_iter(values.iter().cloned().map(Value::without_negative_zero)));
        let stopped = groups.filter(|values| !judged.contains(values)).count() as u64;
        (stopped > 0).then(|| {
            format!(
                "the rows of {} stop before `recent`, and the check would fail with none; add `every` to judge that, \
                 or set `min_rows: 1` if it is in order",
                counted(stopped, "group")
            )
        })
    }
}
