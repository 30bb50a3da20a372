//! The names that are in scope inside a query.

use sqlparser::ast;

use crate::error::Result;
use crate::plan::Expr;

/// The names that one `SELECT` brings into scope.
#[derive(Clone, Default)]
pub struct SelectScope {
    pub columns: Vec<VisibleColumn>,
    /// The items of its `FROM`: each name as typed, and as it will be printed.
    pub relations: Vec<(String, crate::plan::Alias)>,
    /// The select list's own names, so far.
    pub outputs: Vec<(String, Expr)>,
    /// Those among them that are timestamps with a zone.
    pub instants: Vec<String>,
    pub outputs_first: bool,
    pub windows: Vec<ast::NamedWindowDefinition>,
    pub clause: Clause,
    /// Levels outside this one are out of sight, as for a subquery in `FROM`.
    pub closed: bool,
    /// Whether its `FROM` may add rows of NULLs.
    pub has_outer_join: bool,
}

#[derive(Clone)]
pub struct VisibleColumn {
    /// `None` for the merged column of a `USING`.
    pub relation: Option<String>,
    pub name: String,
    pub expr: Result<Expr>,
    pub is_instant: bool,
    /// Merged by `USING`, so reached only through its relation.
    pub merged: bool,
}

/// Which kinds of function the clause being bound may hold.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clause {
    #[default]
    Scalar,
    Aggregates,
    Windows,
}

pub fn same_name(a: &str, b: &str) -> bool {
    a == b || a.trim().to_lowercase() == b.trim().to_lowercase()
}
