//! Leaves old partitions unopened where every check that reads a dataset has `recent`.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::groups::{StoppedGroups, cadence};
use crate::error::Result;
use crate::plan::{Every, Field, MICROS_PER_DAY, Value};
use crate::rules::Monitor;
use crate::source::{FileSource, Keep, Source};
use crate::suite::{Check, Location, Suite};

/// The partition values of a file.
type Partition = [(Field, Value)];

/// Opens the files whose partitions it is told to keep.
pub type Open<'a> = dyn Fn(&Keep) -> Result<FileSource> + 'a;

/// How many days before its latest time the selected checks can need of a dataset. `None` for all of them.
pub fn days_needed(suite: &Suite, checks: &[usize], dataset: usize) -> Option<i64> {
    // A filter could drop all rows of the latest partition, and so move the window.
    suite.datasets[dataset].time.as_ref().filter(|_| suite.datasets[dataset].filter.is_none())?;
    let readers =
        checks.iter().map(|index| &suite.checks[*index]).filter(|check| check.datasets_read.contains(&dataset));
    let of_check = |check: &Check| {
        let has_target = check.rule.keys.iter().any(|key| key.name == "target");
        // A query may read this very dataset, and needs all of it.
        let is_query = |other: &usize| matches!(suite.datasets[*other].location, Location::Query { .. });
        let is_own_target =
            has_target && (check.datasets_read == [dataset] || check.datasets_read.iter().any(is_query));
        let recent = check.division.recent.filter(|_| check.dataset == dataset && !is_own_target)?;
        let looks_back = check.learns || !check.division.group_by.is_empty();
        let periods =
            |every| 2 + if looks_back { cadence(every).window() + Monitor::extra_history(cadence(every)) } else { 0 };
        let history = check.division.every.map_or(StoppedGroups::lookback(check), |every| match every {
            Every::Hour => periods(every) / 24 + 2,
            Every::Day => periods(every),
            Every::Week => 7 * periods(every),
            Every::Month => 31 * periods(every),
        });
        Some(recent / 86_400 + 1 + history)
    };
    readers.map(of_check).collect::<Option<Vec<i64>>>()?.into_iter().max()
}

/// `None` where `field` is no partition key, or where no file could be left out.
pub fn open(open: &Open, field: &str, days: i64, now: i64) -> Result<Option<FileSource>> {
    let time_of = |partition: &Partition| partition.iter().find(|(key, _)| key.name == field)?.1.as_micros();
    let times = RefCell::new(BTreeSet::new());
    open(&|partition| {
        times.borrow_mut().extend(time_of(partition));
        false
    })?;
    let times = times.into_inner();
    let Some(latest) = times.range(..=now).next_back().copied() else { return Ok(None) };
    // One partition before the window stays, so that a gap at its start is seen.
    let before = times.range(..latest.saturating_sub(days.saturating_mul(MICROS_PER_DAY))).next_back();
    let Some(first) = before.filter(|first| times.first() != Some(first)) else { return Ok(None) };
    let is_needed = |time: i64| time >= *first || super::groups::is_stand_in_time(time);
    let source = open(&|partition| time_of(partition).is_none_or(is_needed))?;
    let position = source.fields().iter().position(|own| own.name == field);
    let is_latest = |part| position.and_then(|field| source.bounds(part, field)?.0.as_micros()) == Some(latest);
    // The window goes by the latest row, and the latest partition may have none.
    Ok((0..source.parts().len()).any(is_latest).then_some(source))
}
