//! A part of the evaluated rows that can be named in a few words.

use std::sync::Arc;

use super::axis::Span;
use super::chance::Count;
use crate::backend::RowSet;
use crate::error::Result;
use crate::plan::{Expr, Value};
use crate::runtime::Progress;

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub kind: Kind,
    /// The field's name and its expression. A file has none.
    pub column: Option<(String, Expr)>,
    pub failed_rows: u64,
    /// Of the evaluated rows, the failed ones included.
    pub rows: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Which may be NULL.
    Value(Value),
    NotNull,
    Span(Span),
    File(Arc<str>),
}

impl Segment {
    pub(super) fn new(kind: Kind, column: Option<(String, Expr)>, count: Count) -> Self {
        Self { kind, column, failed_rows: count.failed, rows: count.rows }
    }

    pub(super) fn count(&self) -> Count {
        Count::new(self.failed_rows, self.rows)
    }

    pub fn field(&self) -> Option<&str> {
        self.column.as_ref().map(|(name, _)| name.as_str())
    }

    /// `None` for a file, which SQL can't name.
    pub fn condition(&self) -> Option<Expr> {
        let column = self.column.as_ref()?.1.clone();
        match &self.kind {
            Kind::Value(value) => Some(column.having_value(value.clone())),
            Kind::NotNull => Some(column.null_test().negated()),
            Kind::Span(span) => Some(span.condition(&column)),
            Kind::File(_) => None,
        }
    }

    /// Those of the rows that are in it.
    pub fn narrow(&self, rows: &dyn RowSet, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        match &self.kind {
            Kind::File(file) => rows.within_file(file),
            _ => rows.narrowed(Expr::all(self.condition()), progress),
        }
    }

    /// `source = 'kiosk'`, `placed_at since 2025-11-03`.
    pub fn label(&self) -> String {
        let field = self.field().unwrap_or_default();
        match &self.kind {
            Kind::Value(Value::Null) => format!("{field} is NULL"),
            Kind::Value(value) => format!("{field} = {}", value.quoted()),
            Kind::NotNull => format!("{field} is not NULL"),
            Kind::Span(span) => format!("{field} {}", span.describe()),
            Kind::File(file) => format!("file {file}"),
        }
    }

    /// What follows a share of the rows in a sentence.
    pub(super) fn predicate(&self) -> String {
        let field = self.field().unwrap_or_default();
        match &self.kind {
            Kind::Value(Value::Null) => format!("have no {field}"),
            Kind::NotNull => format!("have a value in {field}"),
            Kind::File(file) => format!("are in {file}"),
            Kind::Value(_) | Kind::Span(_) => format!("have {}", self.label()),
        }
    }
}
