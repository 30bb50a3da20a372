//! The two sets of rows that an explanation compares.

use std::sync::Arc;

use super::chance::Count;
use crate::backend::RowSet;
use crate::error::Result;
use crate::plan::{Expr, Rows, Selection};
use crate::run::Evidence;
use crate::runtime::Progress;

/// How many conditions are counted at once.
const BATCH: usize = 1000;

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
        let mut counts = Vec::with_capacity(conditions.len());
        for batch in conditions.chunks(BATCH) {
            counts.extend(self.count_combinations(batch, &Vec::from_iter((0..batch.len()).map(|index| vec![index])))?);
        }
        Ok(counts)
    }

    /// For each list of positions among the conditions, the rows that meet all of those.
    pub fn count_combinations(&self, conditions: &[Expr], combinations: &[Vec<usize>]) -> Result<Vec<Count>> {
        if combinations.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(counts) = self.all.count_with_subset(self.failed, conditions, combinations, self.progress)? {
            return Ok(counts.into_iter().map(|(rows, failed)| Count::new(failed, rows)).collect());
        }
        let whole = |parts: &Vec<usize>| Expr::all(parts.iter().map(|part| conditions[*part].clone()));
        let conditions: Vec<Expr> = combinations.iter().map(whole).collect();
        let failed = count_each(self.failed, &conditions, self.progress)?;
        let all = count_each(self.all, &conditions, self.progress)?;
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
    for batch in conditions.chunks(BATCH) {
        counts.extend(rows.count_where(batch, progress)?);
    }
    Ok(counts)
}
