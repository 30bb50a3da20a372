//! Which cells of a failed row are at fault. The tests are on a row's own cells, so they need no back end.

use indexmap::IndexSet;

use crate::plan::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Highlight {
    pub marks: Vec<Mark>,
}

/// A column, whose cell is at fault in the rows that meet a condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// A position among the failed rows' fields, as are those in `when`.
    pub column: usize,
    /// All of these must hold.
    pub when: Vec<(usize, CellTest)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CellTest {
    IsNull,
}

impl CellTest {
    pub fn holds(&self, cell: &Value) -> bool {
        match self {
            Self::IsNull => cell.is_null(),
        }
    }
}

impl Highlight {
    /// These columns, in every row.
    pub fn of_columns(columns: impl IntoIterator<Item = usize>) -> Self {
        Self { marks: columns.into_iter().map(|column| Mark { column, when: Vec::new() }).collect() }
    }

    /// The columns that can be marked, each once.
    pub fn columns(&self) -> Vec<usize> {
        self.marks.iter().map(|mark| mark.column).collect::<IndexSet<_>>().into_iter().collect()
    }

    pub fn marks(&self, column: usize, cells: &[Value]) -> bool {
        let holds = |(tested, test): &(usize, CellTest)| cells.get(*tested).is_some_and(|cell| test.holds(cell));
        self.marks.iter().any(|mark| mark.column == column && mark.when.iter().all(holds))
    }
}
