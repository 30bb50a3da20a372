//! The state that is kept while one text is bound. The other files add a group of methods each.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sqlparser::ast;

use super::duration::unit_of;
use super::parse;
use super::scope::SelectScope;
use crate::error::Result;
use crate::plan::{Column, Cte, Dialect, Expr, Field, Node, Relation, Storage, Table, TypeIssue};

/// What SQL means apart from its text and its tables.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Microseconds since 1970.
    pub now: i64,
    /// Of the warehouse that the SQL was probably written for. It changes no answer, only what is refused
    /// or gets a note.
    pub dialect: Dialect,
    /// The dialect whose meaning the SQL has, where the suite says so.
    pub written_for: Option<Dialect>,
}

/// A construct that the suite's or the connection's dialect would read otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Doubt {
    pub note: String,
    /// rowcall's reading is hardly ever the one meant, so a pass is only a warning.
    pub is_grave: bool,
}

/// The datasets that a query may read.
pub trait Datasets: Sync {
    fn names(&self) -> Vec<&str>;
    fn table(&self, name: &str) -> Result<Arc<Table>>;

    /// Whether no two rows are known to share these values. It may read them all.
    fn is_unique(&self, _scope: &crate::plan::Scope, _keys: Vec<Expr>) -> Result<bool> {
        Ok(false)
    }
}

#[derive(Clone)]
pub struct Binder<'a> {
    pub(super) text: &'a str,
    pub(super) setting: Setting,
    /// The table of a lone expression. A query has `datasets` and `levels` instead.
    pub(super) table: Option<&'a Table>,
    pub(super) named_fields: Vec<usize>,
    pub(super) datasets: Option<&'a dyn Datasets>,
    /// The enclosing `SELECT`s, innermost last.
    pub(super) levels: Vec<SelectScope>,
    /// Those in scope, by the names that the user gave them.
    pub(super) ctes: Vec<(String, Arc<Cte>)>,
    pub(super) cte_names: Vec<String>,
    /// What each alias so far stands for. An alias's id is its position here, from 1.
    pub(super) relations: Vec<Relation>,
    pub(super) tables_named: usize,
    pub(super) type_issues: HashMap<Column, TypeIssue>,
    /// Dates that DuckDB would have made timestamps, which only shows when they become text.
    pub(super) promoted_dates: HashSet<Expr>,
    /// Whether an operand so far, of the expression being bound, is a timestamp with a zone.
    pub(super) has_instant: Cell<bool>,
    /// Conditions that are TRUE on every row where the value being bound matters.
    pub(super) guards: Vec<Expr>,
    pub(super) doubts: RefCell<Vec<Doubt>>,
    depth: usize,
    /// Whether the error that is being returned already shows its place.
    marked: bool,
}

impl<'a> Binder<'a> {
    pub(super) fn new(
        text: &'a str,
        setting: Setting,
        table: Option<&'a Table>,
        datasets: Option<&'a dyn Datasets>,
    ) -> Self {
        Self {
            text,
            setting,
            table,
            named_fields: Vec::new(),
            datasets,
            levels: Vec::new(),
            ctes: Vec::new(),
            cte_names: Vec::new(),
            relations: Vec::new(),
            tables_named: 0,
            type_issues: HashMap::new(),
            promoted_dates: HashSet::new(),
            has_instant: Cell::new(false),
            guards: Vec::new(),
            doubts: RefCell::default(),
            depth: 0,
            marked: false,
        }
    }

    /// Binds one piece of the text, and marks it in an error that no smaller piece has claimed.
    pub(super) fn at<T>(&mut self, piece: &impl ast::Spanned, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let bound = if self.depth > parse::MAX_DEPTH { Err(parse::too_deep()) } else { bind(self) };
        self.depth -= 1;
        bound.map_err(|error| {
            if error.is_cancelled() || self.marked || piece.span().start.line == 0 {
                return error;
            }
            self.marked = true;
            parse::marked(error, self.text, piece.span())
        })
    }

    pub(super) fn output_field(&self, name: &str, expr: &Expr) -> Field {
        let mut field = Field { type_issue: self.type_issue(expr).cloned(), ..Field::new(name, expr.ty) };
        field.storage = unit_of(expr).map_or(Storage::Plain, Storage::Duration);
        if let (Some(table), Node::Column(column)) = (self.table, &expr.node) {
            let source = table.fields.iter().find(|field| field.name == column.name);
            field.blanks_unknown = source.and_then(|source| source.blanks_unknown.clone());
        }
        field
    }
}
