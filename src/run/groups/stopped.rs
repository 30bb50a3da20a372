//! Groups that had rows on most days, and have none within `recent`. Without periods, nothing would judge them.

use std::collections::HashSet;
use std::sync::Arc;

use super::absent::needs_a_row;
use super::grouped::{Grouped, LatestTime};
use super::layout::Layout;
use crate::error::Result;
use crate::plan::{AggregateTable, Aggregation, CountHandle, Probe, Rows, Scope, Type, Value};
use crate::rules::Plan;
use crate::suite::Check;
use crate::text::counted;

/// A group with rows on fewer days may be one that ends by design, as a batch or a file does.
const REGULAR_DAYS: u64 = 5;

pub struct StoppedGroups {
    pub probe: Probe,
    days: CountHandle,
}

impl StoppedGroups {
    /// How many days before the window it reads.
    pub const LOOKBACK: i64 = 14;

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
        if groups.is_empty() || is_by_time || division.min_rows > 0 || !needs_a_row(check, plan) {
            return Ok(None);
        }
        let Some(start) = latest(clock)?.cutoff(recent.saturating_add(Self::LOOKBACK * 86_400)) else {
            return Ok(None);
        };
        let table = Arc::new(scope.table.narrowed(clock.seen(Some(clock.later_than(&start)))));
        let mut aggregation = Aggregation { groups, ..Aggregation::new(Scope { table, filter: scope.filter.clone() }) };
        let day =
            if clock.time.ty == Type::Date { clock.time.clone() } else { clock.time.clone().try_cast(Type::Date) };
        let days = aggregation.count(Rows::DistinctValues { name: clock.name.clone(), key: day });
        Ok(Some(Self { probe: Probe::Aggregate(aggregation), days }))
    }

    /// `earlier` answers its probe.
    pub fn caveat(&self, layout: &Layout, earlier: &AggregateTable) -> Option<String> {
        let judged: HashSet<&Vec<Value>> = layout.lines.iter().map(|line| &line.values).collect();
        let regular = earlier.iter().filter(|(_, totals)| totals.count(self.days) >= REGULAR_DAYS);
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
