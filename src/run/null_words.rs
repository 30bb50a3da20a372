//! Texts that a check takes for values, where their writer may have meant NULL.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::plan::{Expr, Field, Function, Node, Rows, Scope, Side, Type, Value};

/// `scope` is the check's own.
pub fn expected(all: &[Deciding], scope: &Scope) -> Vec<Expected> {
    let mut expected = IndexSet::new();
    // What a subquery hands on matters only as the enclosing query uses it.
    let is_handed_on = |own: &&Deciding| {
        let uses_it = |outer: &Deciding| outer.expr != own.expr && outer.expr.contains(&|part| *part == own.expr);
        own.expr.ty == Type::Text && !matches!(own.expr.node, Node::Column(_)) && all.iter().any(uses_it)
    };
    for deciding in all.iter().filter(|own| !is_handed_on(own)) {
        let (table, columns) = (&deciding.table, deciding.expr.columns());
        let is_used = |field: &&Field| columns.iter().any(|column| column.name == field.name);
        for field in table.fields.iter().filter(|field| !field.null_words.is_empty()).filter(is_used) {
            let scope = if *table == scope.table { scope.clone() } else { Scope::whole(table) };
            let rows = deciding.reached([has_word(field), matters(deciding, field)]);
            expected.insert(Expected::none(scope, Rows::Where(rows), caveat(field)));
        }
    }
    Vec::from_iter(expected)
}

fn has_word(field: &Field) -> Expr {
    let trimmed = Expr::call(Function::Trim(Side::Both), vec![Expr::column(field)], Type::Text);
    Expr::boolean(Node::InList(Box::new(trimmed), field.null_words.iter().cloned().map(Value::Text).collect()))
}

/// Whether a NULL in its place would make a condition select the row, or leave any other expression without a value.
fn matters(deciding: &Deciding, field: &Field) -> Expr {
    let (as_read, as_null) = (deciding.expr.clone(), deciding.with_value(field, &Value::Null));
    match as_read.ty {
        Type::Boolean => Expr::all([as_null, as_read.truth_test().negated()]),
        _ => Expr::all([as_null.null_test(), as_read.null_test().negated()]),
    }
}

fn caveat(field: &Field) -> String {
    format!(
        "{} in '{}' is read as text, but may mean NULL; list it in read.null_values, with read.trim if it has spaces \
         round it, or make the field text in read.types",
        field.null_words.join(" or "),
        field.name
    )
}
