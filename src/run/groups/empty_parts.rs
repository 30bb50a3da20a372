//! The files and partitions that gave a dataset no rows, and so show in none of its measurements.

use std::sync::Arc;

use chrono::NaiveDate;

use crate::engine::could_meet;
use crate::error::Result;
use crate::plan::{Expr, Field, Scope, Value};
use crate::source::{FileSource, Source, date_in};

/// A file, or without a name a partition that has no files, with its values of the partition keys.
pub type EmptyPart = (Option<Arc<str>>, Vec<(Field, Value)>);

#[derive(Default)]
pub struct EmptyParts {
    pub parts: Vec<EmptyPart>,
    /// The latest date in the path of a file with rows.
    pub last_filled: Option<NaiveDate>,
    /// Whether they are those of a dataset that its query reads.
    pub is_behind_query: bool,
}

impl EmptyParts {
    pub fn of_files(files: &FileSource) -> Result<Self> {
        let parts = files.empty_files()?;
        let filled = files.parts().iter().filter(|_| !parts.is_empty());
        let last_filled = filled.filter_map(|part| date_in(&files.files()[part.file])).max();
        Ok(Self { parts, last_filled, is_behind_query: false })
    }
}

/// The filters' conditions that a partition's values leave open. `None` where those values rule it out.
pub fn open_conditions<'a>(scope: &'a Scope, cells: &[(Field, Value)]) -> Option<Vec<&'a Expr>> {
    let is_known =
        |term: &&Expr| term.columns().iter().all(|column| cells.iter().any(|(key, _)| key.name == column.name));
    let all = scope.table.filter.iter().chain(&scope.filter).flat_map(Expr::terms);
    let (known, open): (Vec<&Expr>, Vec<&Expr>) = all.partition(is_known);
    could_meet(&Vec::from_iter(known.into_iter().cloned()), cells).then_some(open)
}
