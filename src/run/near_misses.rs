//! Conditions that just miss rows which their author would have them select.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::plan::{
    Arithmetic, Comparison, Decimal, Expr, Field, Function, MICROS_PER_DAY, Node, Rows, Scope, Table, Type, Value,
};
use crate::suite::{Check, Suite};

/// Those of money. A product has twice as many, which is still coarser than what floats lose.
const MOST_PLACES: u32 = 4;

/// Here and below, `scope` is the check's own.
pub fn by_floats(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter().filter_map(|own| missed(own, scope, |test| exact_sums(&own.table, test))).collect()
}

pub fn by_spelling(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter().filter_map(|own| missed(own, scope, |test| any_spelling(&own.table, test))).collect()
}

pub fn by_midnight((suite, check): (&Suite, &Check), all: &[Deciding], scope: &Scope, now: i64) -> IndexSet<Expected> {
    let means_midnight = suite.sql_of(check).any(|sql| sql.text.contains("00:00"));
    let doubted = all.iter().filter(|_| !means_midnight);
    doubted.filter_map(|own| missed(own, scope, |test| whole_day(test, now))).collect()
}

/// `reading` gives what a test may have been meant as, and the caveat.
fn missed(deciding: &Deciding, scope: &Scope, reading: impl Fn(&Expr) -> Option<(Expr, String)>) -> Option<Expected> {
    let (mut meant, mut caveat) = (deciding.expr.clone(), None);
    let mut pending = vec![&mut meant];
    while let Some(part) = pending.pop() {
        if let Some((other, why)) = reading(part) {
            (*part, caveat) = (other, Some(why));
        } else {
            pending.extend(part.operands_mut());
        }
    }
    let caveat = caveat?;
    Some(Expected::none(deciding.within(scope), Rows::Where(deciding.reached([deciding.misses(meant)])), caveat))
}

/// As floats, 11.91 - 11.90 is less than 0.01.
fn exact_sums(table: &Table, test: &Expr) -> Option<(Expr, String)> {
    let Node::Compare(comparison, left, right) = &test.node else { return None };
    let calculates = |part: &Expr| {
        part.ty == Type::Float
            && matches!(part.node, Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply, ..))
    };
    let columns = Some(test.columns()).filter(|_| left.ty == Type::Float && test.contains(&calculates))?;
    let is_used = |field: &&Field| field.ty == Type::Float && columns.iter().any(|column| column.name == field.name);
    let is_short = |field: &Field| field.number_style.is_some_and(|style| style.most_places() <= MOST_PLACES);
    let field = table.fields.iter().find(is_used).filter(|_| table.fields.iter().filter(is_used).all(is_short))?;
    let [left, right] = [left, right].map(|side| match side.contains(&calculates) {
        true => Expr::call(Function::Round(2 * MOST_PLACES as i8), vec![(**side).clone()], Type::Float),
        false => (**side).clone(),
    });
    let caveat = format!(
        "'{}' is read as floats, whose rounding takes some rows just past a bound; make the fields decimal in \
         read.types, or float if that is meant",
        field.name
    );
    Some((left.compare(*comparison, right), caveat))
}

/// `at <= '2025-12-30'` ends at that day's first instant.
fn whole_day(test: &Expr, now: i64) -> Option<(Expr, String)> {
    let is_midnight = |value: &Value| value.as_micros().is_some_and(|time| time % MICROS_PER_DAY == 0 && time != now);
    let is_day = |side: &Expr| match &side.node {
        Node::Literal(value) => is_midnight(value),
        Node::Cast(date, _) => date.ty == Type::Date,
        _ => false,
    };
    let ends_at = |day: &Expr, time: &Expr| is_day(day) && !time.shares_data(day);
    let position = match &test.node {
        Node::Compare(Comparison::LessOrEqual | Comparison::Equal, time, day) if ends_at(day, time) => 0,
        Node::Compare(Comparison::GreaterOrEqual | Comparison::Equal, day, time) if ends_at(day, time) => 1,
        Node::InList(_, days) if days.iter().all(is_midnight) => 0,
        _ => return None,
    };
    let time = test.operands()[position];
    let column = *time.columns().first().filter(|_| time.ty == Type::Timestamp && !is_day(time))?;
    let mut meant = test.clone();
    *meant.operands_mut()[position] = time.clone().try_cast(Type::Date).widened(Type::Timestamp);
    let caveat = format!(
        "a date stands for its midnight, so the later times of that day in '{}' are left out; cast them to DATE, or \
         write the time as 00:00",
        column.name
    );
    Some((meant, caveat))
}

/// Where a word for NULL has made text of booleans or numbers, `'true'` does not find `TRUE`, nor `'1'` find `1.0`.
fn any_spelling(table: &Table, test: &Expr) -> Option<(Expr, String)> {
    let (text, sought) = match &test.node {
        Node::Compare(Comparison::Equal, text, value) => (text, std::slice::from_ref(value.as_literal()?)),
        Node::InList(text, values) => (text, &values[..]),
        _ => return None,
    };
    let field = table.fields.iter().find(|field| !field.null_words.is_empty() && Expr::column(field) == **text)?;
    let issue = field.type_issue.as_ref().filter(|issue| issue.is_mismatch())?;
    let alike = |text_sought: &str| match text_sought.to_lowercase().parse() {
        Ok(flag) => Some(text.clone().try_cast(Type::Boolean).having_value(Value::Boolean(flag))),
        Err(_) => {
            Some(text.clone().try_cast(Type::Float).having_value(Value::Float(Decimal::parse(text_sought)?.to_f64())))
        }
    };
    let alike = Vec::from_iter(sought.iter().filter_map(Value::as_text).filter_map(alike));
    let caveat = format!("a value in quotes misses its other spellings, as {}", issue.error());
    (!alike.is_empty()).then(|| (Expr::any([test.clone()].into_iter().chain(alike)), caveat))
}
