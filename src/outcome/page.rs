//! Rows as they are shown and exported.

use std::sync::Arc;

use crate::plan::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// `None` for groups, query results and a warehouse's rows.
    pub place: Option<Place>,
    /// One for each of the selection's fields.
    pub cells: Vec<Value>,
}

/// Where a row stands in its dataset's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// As the suite would name it.
    pub file: Arc<str>,
    /// Counts that file's data rows from 1.
    pub row: u64,
    /// Counts the rows of all the dataset's files from 0.
    pub index: u64,
}
