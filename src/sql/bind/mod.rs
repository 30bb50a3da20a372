//! Users' SQL, parsed and typed into plans. What can't be evaluated with its standard meaning is refused.

mod aggregate;
mod cast;
mod catalogue;
mod expression;
mod from;
mod function;
mod names;
mod operator;
mod parse;
mod quantifier;
mod query;
mod temporal;
mod typing;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sqlparser::ast;

pub use catalogue::reference;

use crate::error::Result;
use crate::plan::{Column, Computed, Cte, Dialect, Expr, Field, Node, Query, Selection, Table, TypeIssue};

/// What SQL means apart from its text and its tables.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Microseconds since 1970.
    pub now: i64,
    /// Of the warehouse that the SQL was probably written for. It changes no answer, only what is refused.
    pub dialect: Dialect,
}

/// The datasets that a query may read.
pub trait Datasets: Sync {
    fn names(&self) -> Vec<&str>;
    fn table(&self, name: &str) -> Result<Arc<Table>>;
}

/// A boolean expression, and the positions of the fields that it names, in order.
pub fn condition(text: &str, table: &Table, setting: Setting) -> Result<(Expr, Vec<usize>)> {
    parse::expression(text, |tree| {
        let mut binder = Binder::new(text, setting, Some(table), None);
        let condition = binder.condition(tree)?;
        Ok((parse::within_limits(condition)?, binder.named_fields))
    })
}

pub fn computed(name: &str, text: &str, table: &Table, setting: Setting) -> Computed {
    let bound = parse::expression(text, |tree| {
        let mut binder = Binder::new(text, setting, Some(table), None);
        let expr = parse::within_limits(binder.expr(tree)?)?;
        Ok((binder.output_field(name, &expr), expr))
    });
    match bound {
        Ok((field, expr)) => Computed { field, expr: Ok(expr) },
        Err(error) => Computed {
            field: Field::new(name, crate::plan::Type::Null),
            expr: Err(error.within(format_args!("computed field '{name}'"))),
        },
    }
}

pub fn query(text: &str, datasets: &dyn Datasets, setting: Setting) -> Result<Query> {
    parse::query(text, |tree| Binder::new(text, setting, None, Some(datasets)).query(tree))
}

/// A condition typed by the user over a selection's fields. `now` is in microseconds since 1970.
pub fn narrowing(text: &str, selection: &Selection, now: i64) -> Result<Expr> {
    let setting = Setting { now, dialect: Dialect::default() };
    let table = &selection.scope.table;
    if selection.is_source_rows() {
        return Ok(condition(text, table, setting)?.0);
    }
    let result = Table { fields: selection.fields(), computed: Vec::new(), ..Table::clone(table) };
    Ok(condition(text, &result, setting)?.0)
}

/// Those terms of a filter's `AND` that need only this table's fields, for skipping partitions.
pub fn terms_over(text: &str, table: &Table, setting: Setting) -> Vec<Expr> {
    let terms = parse::expression(text, |tree| {
        let terms = operator::chain(tree, &ast::BinaryOperator::And).into_iter();
        Ok(terms.filter_map(|term| Binder::new(text, setting, Some(table), None).condition(term).ok()).collect())
    });
    terms.unwrap_or_default()
}

struct Binder<'a> {
    text: &'a str,
    setting: Setting,
    /// The table of a lone expression. A query has `datasets` and `levels` instead.
    table: Option<&'a Table>,
    named_fields: Vec<usize>,
    datasets: Option<&'a dyn Datasets>,
    /// The enclosing `SELECT`s, innermost last.
    levels: Vec<names::Level>,
    /// Those in scope, by the names that the user gave them.
    ctes: Vec<(String, Arc<Cte>)>,
    cte_names: Vec<String>,
    aliases_made: u32,
    type_issues: HashMap<Column, TypeIssue>,
    /// Dates that DuckDB would have made timestamps, which only shows when they become text.
    midnights: HashSet<Expr>,
    depth: usize,
    /// Whether the error in flight already shows its place.
    marked: bool,
}

impl<'a> Binder<'a> {
    fn new(text: &'a str, setting: Setting, table: Option<&'a Table>, datasets: Option<&'a dyn Datasets>) -> Self {
        Self {
            text,
            setting,
            table,
            named_fields: Vec::new(),
            datasets,
            levels: Vec::new(),
            ctes: Vec::new(),
            cte_names: Vec::new(),
            aliases_made: 0,
            type_issues: HashMap::new(),
            midnights: HashSet::new(),
            depth: 0,
            marked: false,
        }
    }

    /// Binds one piece of the text, and marks it in an error that no smaller piece has claimed.
    fn at<T>(&mut self, piece: &impl ast::Spanned, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let bound = if self.depth > parse::MAX_DEPTH { Err(parse::too_deep()) } else { bind(self) };
        self.depth -= 1;
        bound.map_err(|error| {
            if error.is_cancelled() || self.marked || piece.span().start.line == 0 {
                return error;
            }
            self.marked = true;
            parse::marked(&error.to_string(), self.text, piece.span())
        })
    }

    fn output_field(&self, name: &str, expr: &Expr) -> Field {
        let mut field = Field { type_issue: self.type_issue(expr).cloned(), ..Field::new(name, expr.ty) };
        if let (Some(table), Node::Column(column)) = (self.table, &expr.node) {
            let source = table.fields.iter().find(|field| field.name == column.name);
            field.blanks_unknown = source.and_then(|source| source.blanks_unknown.clone());
        }
        field
    }
}
