//! The differences on screen, if that is what the grid shows.

use super::App;
use crate::outcome::DiffSummary;
use crate::plan::Diff;

impl App {
    pub fn shown_diff(&self) -> Option<(&Diff, &DiffSummary)> {
        let content = &self.records.grid()?.content;
        let of_check = || self.board.run()?.outcome.diff.as_ref();
        content.rows.selection().diff().zip(content.diff.as_deref().or_else(of_check))
    }

    /// Whether the selected check is a reconciliation whose sides can be compared row by row.
    pub fn offers_differences(&self) -> bool {
        self.shown_diff().is_none() && self.board.run().is_some_and(|check| check.sides.is_some())
    }
}
