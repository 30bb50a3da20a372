//! What a diff found, before and after it is opened for browsing.

use std::sync::Arc;

use crate::backend::RowSet;
use crate::engine::rows::LocalRows;
use crate::engine::stored::StoredRows;
use crate::error::Result;
use crate::outcome::DiffCounts;
use crate::plan::{Diff, Selection};
use crate::runtime::Progress;

/// The differences that fail, in order of their keys, and the counts of all.
pub struct Differences {
    pub rows: StoredRows,
    pub counts: DiffCounts,
}

impl Differences {
    pub fn none(diff: &Diff) -> Self {
        let fields = diff.columns().take(diff.exported_columns()).cloned().collect();
        Self { rows: StoredRows::new(fields), counts: DiffCounts::new(diff.fields.len()) }
    }

    pub fn into_rows(self, selection: &Selection, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        let members = Arc::new(self.rows.all_rows());
        let all = LocalRows::new(Selection { narrowing: None, ..selection.clone() }, Arc::new(self.rows), members);
        match &selection.narrowing {
            Some(condition) => all.narrowed(condition.clone(), progress),
            None => Ok(Arc::new(all)),
        }
    }
}
