//! The rows behind one point of a chart: those of one group in one period.

use std::sync::Arc;

use super::chart::{Chart, ChartPoint};
use crate::backend::Backend;
use crate::error::{Result, fail};
use crate::outcome::{Highlight, Mark};
use crate::plan::{Expr, Rows, Selection, Value};
use crate::run::Evidence;
use crate::runtime::Progress;
use crate::sql::print::Style;

/// What to ask for. Making it reads no data.
#[derive(Clone)]
pub struct PointRows {
    pub selection: Selection,
    pub highlight: Highlight,
    backend: Arc<dyn Backend>,
    style: Style,
}

impl PointRows {
    /// Whether they are the rule's own failed rows, and not all rows of the group and period.
    pub fn are_failed_rows(&self) -> bool {
        self.selection.rows != Rows::All
    }

    pub fn fetch(self, progress: &Progress) -> Result<Evidence> {
        let rows = self.backend.select(self.selection, progress)?;
        Ok(Evidence { rows, highlight: self.highlight, backend: self.backend, style: self.style })
    }
}

impl Chart {
    /// Whether [`Chart::rows`] gives any.
    pub fn has_rows(&self, at: ChartPoint) -> bool {
        self.source_of_rows(at).is_ok()
    }

    fn source_of_rows(&self, at: ChartPoint) -> Result<&Evidence> {
        if self.calendar().is_none() && at.step < self.last_step() {
            fail!("{}: only its numbers were recorded, not its rows", self.place_words(at));
        }
        if self.point(at).is_none_or(|point| point.rows == 0) {
            fail!("{} has no rows", self.place_words(at));
        }
        self.check.evidence.as_ref().or(self.check.evaluated.as_ref()).map_or_else(|| self.check.evidence(), Ok)
    }

    /// Where it fails, the rule's own failed rows if it has any. Otherwise all rows of its group and period.
    pub fn rows(&self, at: ChartPoint) -> Result<PointRows> {
        let Evidence { rows, highlight, backend, style } = self.source_of_rows(at)?;
        let made = |selection, highlight| PointRows { selection, highlight, backend: backend.clone(), style: *style };
        let Some(grouping) = &self.check.grouping else { return Ok(made(rows.selection().clone(), highlight.clone())) };
        let values = self.group_values(at);
        let select = |rows: Rows| grouping.selection(rows, &[(&values[..], self.period(at.step))]);
        // A count of failed rows that has fallen to 0 can be unusual too.
        let is_zero = self.point(at).is_some_and(|point| point.value.as_f64() == Some(0.0));
        Ok(match &grouping.failed_rows {
            Some(own) if self.line_fails(at) && !is_zero => made(select(own.clone()), highlight.clone()),
            None if self.has_signals() => made(select(Rows::All), self.marks_within(at, highlight)),
            _ => made(select(Rows::All), Highlight::default()),
        })
    }

    /// Holds for the rows of its group in these periods. `None` for a check without groups or periods.
    pub fn condition(&self, at: ChartPoint, steps: &[usize]) -> Option<Expr> {
        let values = self.group_values(at);
        let keys: Vec<_> = steps.iter().map(|step| (&values[..], self.period(*step))).collect();
        Some(self.check.grouping.as_ref()?.condition(&keys))
    }

    fn group_values(&self, at: ChartPoint) -> Vec<Value> {
        self.series(at.line).group.iter().map(|(_, value)| value.clone()).collect()
    }

    /// Leaves out the marks of other groups and periods, whose columns would otherwise be brought on screen too.
    fn marks_within(&self, at: ChartPoint, all: &Highlight) -> Highlight {
        let Some(table) = self.check.grouping.as_ref().map(|grouping| &grouping.scope.table) else {
            return all.clone();
        };
        let group = self.series(at.line).group.iter();
        let mut known: Vec<(usize, Value)> =
            group.filter_map(|(name, value)| Some((table.position(name).ok()?, value.clone()))).collect();
        if let Some((calendar, period)) = self.calendar().zip(self.period(at.step)) {
            let is_time = |position: &usize| table.expr(*position).is_ok_and(|expr| expr == calendar.time);
            known.extend(
                (0..table.all_fields().count()).filter(is_time).map(|position| (position, calendar.start(period))),
            );
        }
        let can_hold = |mark: &&Mark| {
            mark.when.iter().all(|(column, test)| known.iter().all(|(own, value)| own != column || test.holds(value)))
        };
        Highlight::of_marks(all.marks.iter().filter(can_hold).cloned())
    }
}
