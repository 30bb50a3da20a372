//! Texts that a check takes for values, where their writer may have meant NULL.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::plan::{Expr, Field, Function, Node, Rows, Scope, Side, Type, Value};
use crate::rules::{Plan, RowPlan};
use crate::source::NULL_MARK;

/// `scope` is the check's own.
pub fn expected(all: &[Deciding], scope: &Scope, plan: &Plan) -> Vec<Expected> {
    let fewer_rows_pass = matches!(plan, Plan::Rows(RowPlan { rows: Rows::Where(_) | Rows::Duplicated { .. }, .. }));
    let mut expected = IndexSet::new();
    // What a subquery hands on matters only as the enclosing query uses it.
    let is_handed_on = |own: &&Deciding| {
        let uses_it = |outer: &Deciding| outer.expr != own.expr && outer.expr.contains(&|part| *part == own.expr);
        own.expr.ty == Type::Text && !matches!(own.expr.node, Node::Column(_)) && all.iter().any(uses_it)
    };
    for deciding in all.iter().filter(|own| !is_handed_on(own)) {
        let table = &deciding.table;
        let worded = table.all_fields().enumerate().filter(|(_, field)| !field.null_words.is_empty());
        let texts = worded.filter_map(|(position, field)| Some((field, table.expr(position).ok()?)));
        for (field, text) in texts.filter(|(_, text)| deciding.expr.contains(&|part| part == text)) {
            let Some(matters) = matters(deciding, (field, &text), fewer_rows_pass) else { continue };
            let rows = deciding.reached([has_word(field, text), matters]);
            expected.insert(Expected::none(deciding.within(scope), Rows::Where(rows), caveat(field)));
        }
    }
    Vec::from_iter(expected)
}

fn has_word(field: &Field, text: Expr) -> Expr {
    let trimmed = Expr::call(Function::Trim(Side::Both), vec![text], Type::Text);
    Expr::boolean(Node::InList(Box::new(trimmed), field.null_words.iter().cloned().map(Value::Text).collect()))
}

/// Whether a NULL in its place would change the result. SQL that names the word knows of it, but may still test for NULL.
fn matters(deciding: &Deciding, (field, text): (&Field, &Expr), fewer_rows_pass: bool) -> Option<Expr> {
    let is_word = |value: &Value| value.as_text().is_some_and(|text| field.null_words.iter().any(|own| own == text));
    let names_word = deciding.expr.contains(&|part| match &part.node {
        Node::Literal(value) => is_word(value),
        Node::InList(_, values) => values.iter().any(is_word),
        _ => false,
    });
    let as_null = deciding.with_value(text, &Value::Null);
    Some(match deciding.expr.ty {
        Type::Boolean if names_word || fewer_rows_pass => deciding.misses(as_null),
        _ if names_word => return None,
        _ => deciding.differs_from(as_null),
    })
}

fn caveat(field: &Field) -> String {
    let words = if field.is_sensitive { "a word".to_owned() } else { field.null_words.join(" or ") };
    let other_mend = if field.null_words.iter().all(|word| word.ends_with(NULL_MARK)) {
        ""
    } else {
        ", or make the field text in read.types"
    };
    format!(
        "{words} in '{}' is read as text, but may mean NULL; list it in read.null_values, with read.trim if it has \
         spaces round it{other_mend}",
        field.name
    )
}
