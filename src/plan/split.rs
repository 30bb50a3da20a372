//! A dataset divided into the rows that break a row rule and those that don't.

use std::sync::Arc;

use super::{Selection, Table};

#[derive(Clone, Debug)]
pub struct Split {
    pub table: Arc<Table>,
    /// Each check's id and the source rows that break it, in suite order.
    pub checks: Vec<(String, Selection)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitSide {
    Passed,
    Failed,
}

impl Split {
    /// The last column of the failed side. It replaces one of that name, so that failed rows can be split again.
    pub const COLUMN: &str = "_failed_checks";

    /// The positions of the source columns that a side has.
    pub fn columns(&self, side: SplitSide) -> Vec<usize> {
        let is_kept = |position: &usize| {
            side == SplitSide::Passed || !self.table.fields[*position].name.eq_ignore_ascii_case(Self::COLUMN)
        };
        (0..self.table.fields.len()).filter(is_kept).collect()
    }
}
