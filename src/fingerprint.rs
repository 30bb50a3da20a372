//! The stable identity of an anomaly.

use crate::outcome::{Highlight, Row};
use crate::plan::Selection;

pub fn of_shape(_check: &str) -> String {
    todo!()
}

/// The positions of the cells that [`of_row`] reads.
pub fn columns(_selection: &Selection, _highlight: &Highlight) -> Vec<usize> {
    todo!()
}

pub fn of_row(_check: &str, _selection: &Selection, _highlight: &Highlight, _row: &Row) -> String {
    todo!()
}
