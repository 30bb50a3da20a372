//! The questions that a run puts to a back end.

use std::sync::Arc;

use super::{Aggregation, Measure, Rows, Scope, Selection, Table};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "most probes are for rows, so a box would save nothing")]
pub enum Probe {
    /// Rows to count and browse.
    Rows(Selection, Sample),
    Aggregate(Aggregation),
}

/// The first rows of a selection, wanted along with its count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sample {
    pub rows: usize,
    /// Positions among the selection's fields. The other cells may come back as NULL.
    pub columns: Vec<usize>,
    /// Set where only these are needed besides the row's identity, which a back end may give in place of the rest.
    pub shown: Option<Vec<usize>>,
}

impl Sample {
    pub fn new(rows: usize, columns: Vec<usize>) -> Self {
        Self { rows, columns, shown: None }
    }

    /// For rows that are identified by all of their first `width` columns. Its own columns must ascend.
    pub fn with_whole_rows(self, width: usize) -> Self {
        let columns = (0..width).chain(self.columns.iter().copied().filter(|column| *column >= width)).collect();
        Self { rows: self.rows, columns, shown: Some(self.columns) }
    }
}

impl Probe {
    pub fn rows(scope: Scope, rows: Rows) -> Self {
        Self::Rows(Selection::new(scope, rows), Sample::default())
    }

    pub fn scope(&self) -> &Scope {
        match self {
            Self::Rows(selection, _) => &selection.scope,
            Self::Aggregate(aggregation) => &aggregation.scope,
        }
    }

    /// The sets of rows that it counts.
    pub fn counted(&self) -> Vec<&Rows> {
        match self {
            Self::Rows(selection, _) => vec![&selection.rows],
            Self::Aggregate(aggregation) => aggregation.measures.iter().filter_map(Measure::counted).collect(),
        }
    }

    /// Its own table, then those that it looks up or queries.
    pub fn tables(&self) -> Vec<&Arc<Table>> {
        [&self.scope().table].into_iter().chain(self.counted().into_iter().flat_map(Rows::tables)).collect()
    }
}
