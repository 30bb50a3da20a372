//! A dataset once its columns and types are known.

use super::{Expr, Field, resolve_name};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// The dataset's name, which is unique in a suite.
    pub name: String,
    pub origin: Origin,
    /// The source's own columns.
    pub fields: Vec<Field>,
    pub computed: Vec<Computed>,
    /// The dataset's filter. It is part of every [`super::Scope`] on the table.
    pub filter: Option<Expr>,
    /// Positions among [`Table::all_fields`].
    pub key: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Computed {
    pub field: Field,
    /// Over source columns only: a use of a computed field is replaced by its expression when it is bound.
    /// One that could not be bound is an error for the checks that use it, and NULL on screen.
    pub expr: Result<Expr>,
}

/// What the table is called in SQL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The suite's `table`, as typed: parts between dots, each bare or in double quotes or backticks.
    Named(String),
    /// Files. DuckDB selects from this table function or parenthesised subquery, which has the same columns and
    /// types as `fields`. Where it is an error, DuckDB uses the dataset's name and gives the reason in a comment.
    /// The other dialects always use the dataset's name.
    Files { duckdb: Result<String> },
}

impl Table {
    /// Source columns, then computed fields: the columns of a page of its rows.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> + Clone {
        self.fields.iter().chain(self.computed.iter().map(|computed| &computed.field))
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        resolve_name(name, "field", self.all_fields().map(|field| field.name.as_str()))
    }

    pub fn field(&self, position: usize) -> &Field {
        self.fields.get(position).unwrap_or_else(|| &self.computed[position - self.fields.len()].field)
    }

    pub fn expr(&self, position: usize) -> Result<Expr> {
        match self.fields.get(position) {
            Some(field) => Ok(Expr::column(field)),
            None => self.computed[position - self.fields.len()].expr.clone(),
        }
    }
}

/// The name alone: a table may have thousands of fields.
impl std::hash::Hash for Table {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
