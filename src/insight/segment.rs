//! A part of the evaluated rows that can be named in a few words.

use std::sync::Arc;

use super::axis::Span;
use super::chance::Count;
use crate::backend::RowSet;
use crate::error::Result;
use crate::plan::{Expr, Value};
use crate::rules::approximate;
use crate::runtime::Progress;
use crate::text::grouped;

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub kind: SegmentKind,
    /// The field's name and its expression. A file has none, and neither has a combination.
    pub column: Option<(String, Expr)>,
    pub failed_rows: u64,
    /// Of the evaluated rows, the failed ones included.
    pub rows: u64,
    /// Where it was compared with usual periods.
    pub change: Option<Change>,
    /// Other ways to name about the same rows, which fit the failures as well.
    pub also: Vec<Segment>,
}

/// A segment's number in one period, and the median of that number in usual periods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub value: f64,
    pub usual: f64,
}

impl Change {
    /// Both numbers, with the digits that tell them apart.
    pub fn shown(self) -> [String; 2] {
        [self.value, self.usual].map(|number| approximate(number, (self.value - self.usual).abs()))
    }

    pub(super) fn has_vanished(self) -> bool {
        self.value == 0.0 && self.usual >= 2.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SegmentKind {
    /// Which may be NULL.
    Value(Value),
    NotNull,
    Span(Span),
    File(Arc<str>),
    /// Two or three conditions on different fields, each with its own counts. None is a file.
    All(Vec<Segment>),
}

impl Segment {
    pub(super) fn new(kind: SegmentKind, column: Option<(String, Expr)>, count: Count) -> Self {
        Self { kind, column, failed_rows: count.failed, rows: count.rows, change: None, also: Vec::new() }
    }

    /// The rows that are in all of the parts.
    pub(super) fn of_all(mut parts: Vec<Self>, count: Count) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        // What, and then since when.
        parts.sort_by_key(|part| matches!(part.kind, SegmentKind::Span(_)));
        Self::new(SegmentKind::All(parts), None, count)
    }

    /// Its conditions: itself, unless it combines some.
    pub fn parts(&self) -> &[Self] {
        if let SegmentKind::All(parts) = &self.kind { parts } else { std::slice::from_ref(self) }
    }

    pub(super) fn count(&self) -> Count {
        Count::new(self.failed_rows, self.rows)
    }

    pub fn field(&self) -> Option<&str> {
        self.column.as_ref().map(|(name, _)| name.as_str())
    }

    /// `None` for a file, which SQL can't name.
    pub fn condition(&self) -> Option<Expr> {
        let column = || self.column.as_ref().map(|(_, column)| column.clone());
        match &self.kind {
            SegmentKind::Value(value) => Some(column()?.having_value(value.clone())),
            SegmentKind::NotNull => Some(column()?.null_test().negated()),
            SegmentKind::Span(span) => Some(span.condition(&column()?)),
            SegmentKind::File(_) => None,
            SegmentKind::All(parts) => Some(Expr::all(parts.iter().filter_map(Self::condition))),
        }
    }

    /// Those of the rows that are in it.
    pub fn narrow(&self, rows: &dyn RowSet, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        match &self.kind {
            SegmentKind::File(file) => rows.within_file(file),
            _ => rows.narrowed(Expr::all(self.condition()), progress),
        }
    }

    /// `source = 'kiosk'`, `placed_at since 2025-11-03`.
    pub fn label(&self) -> String {
        let field = self.field().unwrap_or_default();
        match &self.kind {
            SegmentKind::Value(Value::Null) => format!("{field} is NULL"),
            SegmentKind::Value(value) => format!("{field} = {}", value.quoted()),
            SegmentKind::NotNull => format!("{field} is not NULL"),
            SegmentKind::Span(span) => format!("{field} {}", span.describe()),
            SegmentKind::File(file) => format!("file {file}"),
            SegmentKind::All(parts) => Vec::from_iter(parts.iter().map(Self::label)).join(" and "),
        }
    }

    /// `till = 7 (40 of 44 fail)`.
    pub fn label_with_rate(&self) -> String {
        format!("{} ({} of {} fail)", self.label(), grouped(self.failed_rows), grouped(self.rows))
    }

    /// What follows a share of the rows in a sentence.
    pub(super) fn predicate(&self) -> String {
        match &self.kind {
            SegmentKind::File(file) => format!("are in {file}"),
            _ => format!("have {}", Vec::from_iter(self.parts().iter().map(Self::possession)).join(" and ")),
        }
    }

    /// What the rows of one condition have.
    fn possession(&self) -> String {
        let field = self.field().unwrap_or_default();
        match &self.kind {
            SegmentKind::Value(Value::Null) => format!("no {field}"),
            SegmentKind::NotNull => format!("a value in {field}"),
            _ => self.label(),
        }
    }
}
