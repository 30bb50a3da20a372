//! Users' SQL, parsed and typed into plans. What can't be evaluated with its standard meaning is refused.

mod aggregate;
mod binder;
mod calendar;
mod cast;
mod catalogue;
mod conversion;
mod date_format;
mod date_text;
mod duration;
mod expression;
mod from;
mod function;
mod guard;
mod instants;
mod json;
mod literal;
mod meaning;
mod names;
mod operands;
mod operator;
mod ordered_aggregate;
mod origin;
mod parse;
mod pattern;
mod quantifier;
mod query;
mod scope;
mod series;
mod set;
mod slips;
mod split;
mod temporal;
mod text_order;
mod tokens;
mod two_spellings;
mod typing;
mod verbatim;

use sqlparser::ast;

use binder::Binder;
pub use binder::{Datasets, Doubt, Setting};
pub use catalogue::reference;
pub use parse::excerpt;

use crate::error::Result;
use crate::plan::{Computed, Dialect, Expr, Field, Query, Scope, Selection, Table};

/// A boolean expression, and the positions of the fields that it names, in order.
pub fn condition(text: &str, table: &Table, setting: Setting) -> Result<(Expr, Vec<usize>)> {
    guarded_condition(text, table, None, setting)
}

/// The same, where only the rows of a scope are tested.
pub fn condition_in(text: &str, scope: &Scope, setting: Setting) -> Result<(Expr, Vec<usize>)> {
    guarded_condition(text, &scope.table, scope.filter.as_ref(), setting)
}

fn guarded_condition(text: &str, table: &Table, guard: Option<&Expr>, setting: Setting) -> Result<(Expr, Vec<usize>)> {
    if let Some(dialect) = verbatim::dialect_of(table, setting) {
        return verbatim::condition(text, table, dialect);
    }
    parse::expression(text, setting.written_for, |tree| {
        let mut binder = Binder::new(text, setting, Some(table), None);
        binder.guards.extend(guard.cloned());
        let condition = binder.condition(tree)?;
        Ok((parse::within_limits(condition)?, binder.named_fields))
    })
}

pub fn computed(name: &str, text: &str, table: &Table, setting: Setting) -> Computed {
    let by_rowcall = || {
        parse::expression(text, setting.written_for, |tree| {
            let mut binder = Binder::new(text, setting, Some(table), None);
            let (expr, has_zone) = binder.watching_instants(|binder| parse::within_limits(binder.expr(tree)?))?;
            Ok((Field { has_zone: Some(has_zone), ..binder.output_field(name, &expr) }, expr))
        })
    };
    match verbatim::dialect_of(table, setting)
        .map_or_else(by_rowcall, |dialect| verbatim::computed(name, text, table, dialect))
    {
        Ok((field, expr)) => Computed { field, expr: Ok(expr) },
        Err(error) => Computed {
            field: Field::new(name, crate::plan::Type::Null),
            expr: Err(error.within(format_args!("computed field '{name}'"))),
        },
    }
}

pub fn query(text: &str, datasets: &dyn Datasets, setting: Setting) -> Result<Query> {
    parse::query(text, setting.written_for, |tree| Binder::new(text, setting, None, Some(datasets)).query(tree))
}

/// A query of a check on this table. It goes as written to a warehouse that holds all the datasets that it names.
pub fn query_beside(text: &str, table: &Table, datasets: &dyn Datasets, setting: Setting) -> Result<Query> {
    let as_written =
        verbatim::dialect_of(table, setting).map(|dialect| verbatim::query(text, table, datasets, dialect));
    as_written.transpose()?.flatten().map_or_else(|| query(text, datasets, setting), Ok)
}

/// What the setting's dialect would read otherwise in an expression. `None` if it is no expression over this table.
pub fn doubts_in(text: &str, table: &Table, setting: Setting) -> Option<Vec<Doubt>> {
    if !meaning::could_differ(text, setting) {
        return Some(Vec::new());
    }
    let binder = || Binder::new(text, setting, Some(table), None);
    parse::expression(text, setting.written_for, |tree| binder().doubts_of(|binder| binder.expr(tree))).ok()
}

pub fn doubts_in_query(text: &str, datasets: &dyn Datasets, setting: Setting) -> Option<Vec<Doubt>> {
    let find =
        |tree: &ast::Query| Binder::new(text, setting, None, Some(datasets)).doubts_of(|binder| binder.query(tree));
    meaning::could_differ(text, setting).then(|| parse::query(text, setting.written_for, find).ok())?
}

/// The text of one query that its warehouse is to read, in a form that can stand between parentheses.
pub fn enclosable_query(text: &str, dialect: Dialect) -> Result<String> {
    verbatim::one_query(text, dialect)
}

/// A condition typed by the user over a selection's fields. `now` is in microseconds since 1970.
pub fn narrowing(text: &str, selection: &Selection, now: i64) -> Result<Expr> {
    let setting = Setting { now, dialect: Dialect::default(), written_for: None };
    let table = &selection.scope.table;
    if selection.is_source_rows() {
        return Ok(condition(text, table, setting)?.0);
    }
    let mut fields = selection.fields();
    let computed = fields.split_off(selection.exported_columns()).into_iter().zip(fields.len()..);
    let result = Table {
        fields,
        computed: computed.map(|(field, position)| Computed { field, expr: selection.column(position) }).collect(),
        inspector: Default::default(),
        public: Default::default(),
        ..Table::clone(table)
    };
    Ok(condition(text, &result, setting)?.0)
}

/// Those terms of a filter's `AND` that need only this table's fields, for skipping partitions.
pub fn terms_over(text: &str, table: &Table, setting: Setting) -> Vec<Expr> {
    let terms = parse::expression(text, setting.written_for, |tree| {
        let terms = operator::chain(tree, &ast::BinaryOperator::And).into_iter();
        Ok(terms
            .filter_map(|term| Binder::new(text, setting, Some(table), None).condition(term).ok())
            .filter(text_order::is_safe_unseen)
            .collect())
    });
    terms.unwrap_or_default()
}
