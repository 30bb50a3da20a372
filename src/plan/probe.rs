//! The questions that rules put to an engine.

use std::sync::Arc;

use super::{Expr, Field, Query, Table, Type};

/// The rows that a check evaluates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub table: Arc<Table>,
    /// The check's own filter, applied after the table's.
    pub filter: Option<Expr>,
}

impl Scope {
    pub fn whole(table: &Arc<Table>) -> Self {
        Self { table: table.clone(), filter: None }
    }

    /// Both filters.
    pub fn condition(&self) -> Option<Expr> {
        let filters: Vec<Expr> = self.table.filter.iter().chain(&self.filter).cloned().collect();
        (!filters.is_empty()).then(|| Expr::all(filters))
    }
}

/// Which of a scope's rows, or what made from them. In keys, NULL and NaN each equal themselves unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rows {
    All,
    /// Those for which the condition is TRUE.
    Where(Expr),
    /// Those that share their keys with another row of the scope.
    Duplicated {
        keys: Vec<Expr>,
        ignore_nulls: bool,
    },
    /// Those whose keys no target row has. Keys pair by position and have equal types. A row with a NULL key is
    /// selected only under `nulls_fail`.
    Orphaned {
        keys: Vec<Expr>,
        target: Scope,
        target_keys: Vec<Expr>,
        nulls_fail: bool,
    },
    /// A row for each distinct value that is not NULL, in a column of this name.
    DistinctValues {
        name: String,
        key: Expr,
    },
    /// A row for each combination that occurs more than once: the named keys, then how often it occurs.
    DuplicateValues {
        keys: Vec<(String, Expr)>,
        ignore_nulls: bool,
    },
    /// A user's query. The scope only says which dataset the check belongs to.
    Query(Arc<Query>),
}

/// Rows that can be counted, browsed and printed as SQL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    pub scope: Scope,
    pub rows: Rows,
    /// A condition applied last. It is over the source's columns for source rows, else over [`Selection::fields`].
    pub narrowing: Option<Expr>,
}

impl Selection {
    pub fn new(scope: Scope, rows: Rows) -> Self {
        Self { scope, rows, narrowing: None }
    }

    pub fn narrowed(&self, condition: Expr) -> Self {
        Self { narrowing: Some(Expr::all(self.narrowing.iter().cloned().chain([condition]))), ..self.clone() }
    }

    /// Whether its rows are rows of the table, rather than groups or a query's result.
    pub fn is_source_rows(&self) -> bool {
        matches!(self.rows, Rows::All | Rows::Where(_) | Rows::Duplicated { .. } | Rows::Orphaned { .. })
    }

    /// The columns of a page. For source rows they end with the computed fields, which SQL and exports leave out.
    pub fn fields(&self) -> Vec<Field> {
        match &self.rows {
            Rows::DistinctValues { name, key } => vec![Field::new(name, key.ty)],
            Rows::DuplicateValues { keys, .. } => {
                let mut count = "duplicate_count".to_owned();
                while keys.iter().any(|(name, _)| name.eq_ignore_ascii_case(&count)) {
                    count.push('_');
                }
                let keys = keys.iter().map(|(name, key)| Field::new(name, key.ty));
                keys.chain([Field::new(count, Type::Integer)]).collect()
            }
            Rows::Query(query) => query.fields.clone(),
            _ => self.scope.table.all_fields().cloned().collect(),
        }
    }

    /// How many of [`Selection::fields`] its SQL returns.
    pub fn exported_columns(&self) -> usize {
        if self.is_source_rows() { self.scope.table.fields.len() } else { self.fields().len() }
    }

    /// The column at this position among [`Selection::fields`], for use in a narrowing or a summary.
    pub fn column(&self, position: usize) -> crate::error::Result<Expr> {
        if self.is_source_rows() { self.scope.table.expr(position) } else { Ok(Expr::column(&self.fields()[position])) }
    }
}

/// NULLs are skipped. With nothing to measure each is NULL, and over a NaN each is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Statistic {
    Min,
    Max,
    /// Exact for integers and decimals.
    Sum,
    Average,
    /// The sample's, so NULL for a single value.
    StandardDeviation,
}

/// The first rows of a selection, wanted along with its count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sample {
    pub rows: usize,
    /// Positions among the selection's fields. The other cells may come back as NULL.
    pub columns: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "most probes are counts, so a box would save nothing")]
pub enum Probe {
    /// How many rows the selection has.
    Count(Selection, Sample),
    Statistic(Scope, Statistic, Expr),
}

impl Probe {
    pub fn count(scope: Scope, rows: Rows) -> Self {
        Self::Count(Selection::new(scope, rows), Sample::default())
    }

    /// Its own table, then those that it looks up or queries.
    pub fn tables(&self) -> Vec<&Arc<Table>> {
        let others = match self {
            Self::Count(Selection { rows: Rows::Orphaned { target, .. }, .. }, _) => vec![&target.table],
            Self::Count(Selection { rows: Rows::Query(query), .. }, _) => query.tables(),
            _ => Vec::new(),
        };
        [vec![&self.scope().table], others].concat()
    }

    pub fn scope(&self) -> &Scope {
        match self {
            Self::Count(selection, _) => &selection.scope,
            Self::Statistic(scope, ..) => scope,
        }
    }
}
