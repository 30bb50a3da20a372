//! The two sets of rows that an explanation compares.

use std::sync::Arc;

use super::chance::Count;
use crate::backend::RowSet;
use crate::error::Result;
use crate::plan::{Expr, Rows, Selection};
use crate::run::Evidence;
use crate::runtime::Progress;

/// The failed rows and all evaluated rows, which every question is put to.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub failed: &'a dyn RowSet,
    pub all: &'a dyn RowSet,
    pub whole: Count,
    /// How many failed rows make one piece of evidence: the copies of a row fail together and look alike.
    pub clustering: f64,
    pub progress: &'a Progress,
}

impl Sides<'_> {
    pub fn count(&self, conditions: &[Expr]) -> Result<Vec<Count>> {
        let failed = count_each(self.failed, conditions, self.progress)?;
        let all = count_each(self.all, conditions, self.progress)?;
        Ok(failed.into_iter().zip(all).map(|(failed, rows)| Count::new(failed, rows)).collect())
    }
}

/// All the rows that the check evaluated. `None` where its failed rows are groups or a query's result.
pub fn evaluated_rows(evidence: &Evidence, progress: &Progress) -> Result<Option<Arc<dyn RowSet>>> {
    let selection = evidence.rows.selection();
    let all = || evidence.backend.select(Selection::new(selection.scope.clone(), Rows::All), progress);
    selection.is_source_rows().then(all).transpose()
}

/// As [`RowSet::count_where`], in batches that no warehouse's limit on columns refuses.
pub fn count_each(rows: &dyn RowSet, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>> {
    let mut counts = Vec::with_capacity(conditions.len());
    for batch in conditions.chunks(1000) {
        counts.extend(rows.count_where(batch, progress)?);
    }
    Ok(counts)
}
