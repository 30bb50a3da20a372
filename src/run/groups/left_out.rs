//! When the rows that a time field or a filter leaves out make a pass doubtful.

use std::collections::HashSet;

use super::layout::Layout;
use super::time::Extent;
use crate::plan::{AggregateTable, Value};
use crate::suite::Check;
use crate::text::counted;

/// Fewer are strays, and no load.
const LEAST_ROWS: u64 = 20;

/// `target` is that of a reconciliation.
pub fn caveats(check: &Check, (own, target): (&Extent, Option<&Extent>), evaluated_rows: u64) -> Vec<String> {
    let unseen = |extent: &Extent| extent.timeless_rows + check.division.recent.map_or(0, |_| extent.stand_in_rows);
    let (rows, mut caveats) = (counted(unseen(own), "row"), Vec::new());
    if unseen(own) >= LEAST_ROWS && 2 * unseen(own) >= evaluated_rows {
        caveats.push(format!(
            "a whole load may be among the {rows} whose time is missing, far ahead or a stand-in such as 1970-01-01; \
             fix their times, or leave them out in the dataset's filter"
        ));
    }
    if own.overtaken_rows > 0
        && check.division.every.is_none()
        && check.division.recent.is_some_and(|span| span <= 86_400)
    {
        caveats.push(format!(
            "a few later rows have pushed yesterday's {} out of `recent`; add `every: day` to judge both days",
            counted(own.overtaken_rows, "row")
        ));
    }
    if let Some(theirs) = target.map(unseen).filter(|theirs| *theirs != unseen(own)) {
        let theirs = counted(theirs, "row");
        caveats.push(format!("for want of a usable time, {rows} here and {theirs} in the target were not compared"));
    }
    caveats
}

/// `all` has the groups that there are without the check's filter.
pub fn filtered_out(layout: &Layout, all: &AggregateTable) -> Option<String> {
    let judged: HashSet<&Vec<Value>> = layout.lines.iter().map(|line| &line.values).collect();
    let groups = all.keys().map(|values| Vec::from_iter(values.iter().cloned().map(Value::without_negative_zero)));
    let lost = groups.filter(|values| !judged.contains(values)).count() as u64;
    (lost > 0).then(|| {
        format!(
            "the filter leaves no row in {}, which would fail with none; judge them by a sum over a computed \
             `CASE`, or skip them with `min_rows: 1`",
            counted(lost, "group")
        )
    })
}
