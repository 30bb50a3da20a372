//! A set's first rows, without the cells that nobody asked for. Thousands of checks may each keep a hundred.

use super::fingerprint::RowHash;
use super::{Place, Row};
use crate::plan::Value;

#[derive(Clone, Debug, Default)]
pub struct SampledRow {
    pub place: Option<Place>,
    /// By position, ascending. The others are NULL, or were not kept.
    pub cells: Vec<(usize, Value)>,
    /// Set where the cells that it is made from were not kept.
    pub identity: Option<RowHash>,
}

impl From<Row> for SampledRow {
    fn from(row: Row) -> Self {
        let cells = row.cells.into_iter().enumerate().filter(|(_, cell)| !cell.is_null()).collect();
        Self { place: row.place, cells, identity: None }
    }
}

impl SampledRow {
    pub fn cell(&self, position: usize) -> &Value {
        let found = self.cells.binary_search_by_key(&position, |(own, _)| *own);
        found.map_or(&Value::Null, |index| &self.cells[index].1)
    }

    /// Lends it as a whole row. `blank` has a NULL for each field, before and after.
    pub fn as_row<T>(&self, blank: &mut Row, read: impl FnOnce(&Row) -> T) -> T {
        blank.place = self.place.clone();
        self.cells.iter().for_each(|(position, cell)| blank.cells[*position] = cell.clone());
        let result = read(blank);
        self.cells.iter().for_each(|(position, _)| blank.cells[*position] = Value::Null);
        result
    }

    pub fn to_row(&self, width: usize) -> Row {
        Row { place: self.place.clone(), cells: (0..width).map(|position| self.cell(position).clone()).collect() }
    }
}
