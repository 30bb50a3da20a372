//! Sets of rows: those that a check evaluates, and those that fail it.

use std::sync::Arc;

use super::{Diff, Expr, Field, Node, Peers, Query, Table, Type};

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

    pub fn narrowed(&self, condition: Expr) -> Self {
        Self { table: self.table.clone(), filter: Some(Expr::all(self.filter.iter().cloned().chain([condition]))) }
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
    /// Those whose keys a target row has, and under `nulls_fail` those with a NULL key.
    Matched {
        keys: Vec<Expr>,
        target: Scope,
        target_keys: Vec<Expr>,
        nulls_fail: bool,
    },
    /// Those that fail a test against the other rows with their keys.
    UnlikePeers(Box<Peers>),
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
    /// A row for each key in which the scope and the target differ, in order of the keys.
    Differences {
        target: Scope,
        diff: Arc<Diff>,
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

/// What each row of a selection stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowShape {
    /// A row of the dataset.
    Source,
    /// A value that some rows of the dataset have. `noun` names one: `distinct value`.
    Value { noun: &'static str },
    /// A row of a query's result.
    Result,
    /// A key in which two datasets differ.
    Difference,
}

impl Rows {
    /// The other tables that it reads.
    pub fn tables(&self) -> Vec<&Arc<Table>> {
        match self {
            Self::Orphaned { target, .. } | Self::Matched { target, .. } | Self::Differences { target, .. } => {
                vec![&target.table]
            }
            Self::Query(query) => query.tables(),
            _ => Vec::new(),
        }
    }
}

impl Selection {
    pub fn new(scope: Scope, rows: Rows) -> Self {
        Self { scope, rows, narrowing: None }
    }

    pub fn narrowed(&self, condition: Expr) -> Self {
        Self { narrowing: Some(Expr::all(self.narrowing.iter().cloned().chain([condition]))), ..self.clone() }
    }

    pub fn shape(&self) -> RowShape {
        match self.rows {
            Rows::All | Rows::Where(_) | Rows::Duplicated { .. } | Rows::Orphaned { .. } => RowShape::Source,
            Rows::Matched { .. } | Rows::UnlikePeers(_) => RowShape::Source,
            Rows::DistinctValues { .. } => RowShape::Value { noun: "distinct value" },
            Rows::DuplicateValues { .. } => RowShape::Value { noun: "duplicated value" },
            Rows::Query(_) => RowShape::Result,
            Rows::Differences { .. } => RowShape::Difference,
        }
    }

    pub fn diff(&self) -> Option<&Diff> {
        if let Rows::Differences { diff, .. } = &self.rows { Some(diff) } else { None }
    }

    /// The positions of the columns that identify a row. Empty where all of them do.
    pub fn key(&self) -> Vec<usize> {
        match self.diff() {
            Some(diff) => diff.identity(),
            None if self.is_source_rows() => self.scope.table.key.clone(),
            None => Vec::new(),
        }
    }

    pub fn is_source_rows(&self) -> bool {
        self.shape() == RowShape::Source
    }

    /// Where its rows are values: its first columns, each with its name and its expression over the source.
    pub fn value_keys(&self) -> Vec<(String, Expr)> {
        match &self.rows {
            Rows::DistinctValues { name, key } => vec![(name.clone(), key.clone())],
            Rows::DuplicateValues { keys, .. } => keys.clone(),
            _ => Vec::new(),
        }
    }

    /// Where its rows are source rows that repeat: what the copies share.
    pub fn repeated_keys(&self) -> &[Expr] {
        if let Rows::Duplicated { keys, .. } = &self.rows { keys } else { &[] }
    }

    /// Where its rows are repeated values: the source rows that have them.
    pub fn repeated_rows(&self) -> Option<Self> {
        let Rows::DuplicateValues { keys, ignore_nulls } = &self.rows else { return None };
        let keys = keys.iter().map(|(_, key)| key.clone()).collect();
        Some(Self::new(self.scope.clone(), Rows::Duplicated { keys, ignore_nulls: *ignore_nulls }))
    }

    /// Where its rows are source rows that repeat: the values that they share.
    pub fn repeated_values(&self) -> Option<Self> {
        let Rows::Duplicated { keys, ignore_nulls } = &self.rows else { return None };
        let name = |index: usize, key: &Expr| match &key.node {
            Node::Column(column) if !keys[..index].contains(key) => column.name.clone(),
            _ => format!("computed_key_{}", index + 1),
        };
        let keys = keys.iter().enumerate().map(|(index, key)| (name(index, key), key.clone())).collect();
        Some(Self::new(self.scope.clone(), Rows::DuplicateValues { keys, ignore_nulls: *ignore_nulls }))
    }

    /// The same rows when each group is taken by itself: a value repeats only among the rows of one group. Repeated
    /// values gain the groups as their first columns. Distinct values stay as they are.
    pub fn within_groups(mut self, groups: &[(String, Expr)]) -> Self {
        let (own_keys, ignore_nulls) = match &mut self.rows {
            _ if groups.is_empty() => return self,
            Rows::Duplicated { keys, ignore_nulls } => {
                let own = keys.clone();
                *keys = groups.iter().map(|(_, group)| group.clone()).chain(own.iter().cloned()).collect();
                (own, std::mem::take(ignore_nulls))
            }
            Rows::DuplicateValues { keys, ignore_nulls } => {
                let own = keys.iter().map(|(_, key)| key.clone()).collect();
                keys.retain(|(_, key)| groups.iter().all(|(_, group)| group != key));
                keys.splice(0..0, groups.iter().cloned());
                (own, std::mem::take(ignore_nulls))
            }
            Rows::UnlikePeers(peers) => {
                peers.groups = groups.iter().map(|(_, group)| group.clone()).collect();
                return self;
            }
            _ => return self,
        };
        // NULL is a group, so only the rule's own keys can leave a row out.
        if ignore_nulls {
            self.scope = self.scope.narrowed(Expr::all(own_keys.into_iter().map(|key| key.null_test().negated())));
        }
        self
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
            Rows::Differences { diff, .. } => diff.columns().cloned().collect(),
            _ => self.scope.table.all_fields().cloned().collect(),
        }
    }

    /// How many of [`Selection::fields`] its SQL returns.
    pub fn exported_columns(&self) -> usize {
        if let Some(diff) = self.diff() {
            return diff.exported_columns();
        }
        if self.is_source_rows() { self.scope.table.fields.len() } else { self.fields().len() }
    }

    /// The column at this position among [`Selection::fields`], for use in a narrowing or a summary.
    pub fn column(&self, position: usize) -> crate::error::Result<Expr> {
        if let Some(diff) = self.diff() {
            return Ok(diff.column(position));
        }
        if self.is_source_rows() { self.scope.table.expr(position) } else { Ok(Expr::column(&self.fields()[position])) }
    }
}
