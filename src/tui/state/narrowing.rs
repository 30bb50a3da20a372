//! What picks out the rows on screen, for the keys that make something of it.

use super::{Answer, App, Grid, RowsKind, Topic};
use crate::error::{Result, fail, masking};
use crate::plan::{Expr, having_any};
use crate::sql::{bind, print};

impl App {
    /// The narrowed grid whose failed rows an explanation is about, in place of the whole check's.
    pub fn explained_grid(&self) -> Option<&Grid> {
        let has_own_rows =
            self.board.run().is_some_and(|check| check.grouping.as_ref().is_none_or(|own| own.failed_rows.is_some()));
        self.narrowed_grid()
            .filter(|grid| has_own_rows && matches!(grid.content.kind, RowsKind::Failed | RowsKind::All))
    }

    /// Of the group that the grid was opened from. Its period is left out, as a condition is for later runs too.
    fn group_condition(&self, grid: &Grid) -> Option<Expr> {
        let series = self.records.chart.as_ref()?.chart.series(grid.content.point?.line);
        let values = Vec::from_iter(series.group.iter().map(|(_, value)| value.clone()));
        having_any(&self.board.run()?.grouping.as_ref()?.fields, vec![&values])
    }

    /// The narrowing as SQL that could be typed, with the segment or the profile's bar under the cursor.
    pub fn shown_condition(&self) -> Result<Option<String>> {
        // A narrowing by status lists today's rows, which says nothing of what they have in common.
        let grid = self.records.stack.iter().rfind(|grid| grid.content.only.is_none());
        let segment = self.chosen_segment();
        if grid.is_some_and(|grid| grid.content.file.is_some())
            || segment.is_some_and(|segment| segment.condition().is_none())
        {
            fail!("SQL can't pick out one file", help = "narrow the rows by a field instead");
        }
        let bar =
            self.overlay.as_ref().filter(|open| open.topic == Topic::Profile).and_then(|open| match &open.answer {
                Some(Ok(Answer::Profile(profile, _))) => Some(profile.bars.get(open.choice)?.condition.clone()),
                _ => None,
            });
        let narrowing = grid.and_then(|grid| grid.content.rows.selection().narrowing.clone());
        let group = grid.and_then(|grid| self.group_condition(grid));
        let parts = group.into_iter().chain(narrowing).chain(segment.and_then(|segment| segment.condition()));
        let parts: Vec<Expr> = parts.chain(bar).collect();
        if parts.is_empty() {
            return Ok(None);
        }
        let condition = Expr::all(parts);
        let selection = self.board.any_evidence().map(|found| found.rows.selection());
        let selection = grid.map(|grid| grid.content.rows.selection()).or(selection);
        if !masking::is_revealed() && selection.is_some_and(|selection| selection.is_sensitive(&condition)) {
            fail!("this condition would show sensitive values, and keep them", help = "press R first if that is meant");
        }
        // The user's own words are kept where they say the same.
        let typed = grid.filter(|grid| {
            let again = bind::narrowing(&grid.content.trail.join(" AND "), grid.content.rows.selection(), self.clock);
            again.is_ok_and(|again| again == condition)
        });
        typed.map_or_else(|| print::condition(&condition), |grid| Ok(grid.content.trail.join(" AND "))).map(Some)
    }
}
