//! Conditions that just miss rows which their author would have them select.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::plan::{
    Arithmetic, Cast, CastMode, Comparison, Expr, Function, MICROS_PER_DAY, Node, Rows, Scope, Table, Type, Width,
};
use crate::suite::{Check, Suite};

/// Finer than any money, and coarser than what floats lose of it.
const EXACT_PLACES: i8 = 8;

/// Here and below, `scope` is the check's own.
pub fn by_floats(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter()
        .filter_map(|own| missed(own, scope, |comparison, sides| exact_sums(&own.table, comparison, sides)))
        .collect()
}

pub fn by_midnight((suite, check): (&Suite, &Check), all: &[Deciding], scope: &Scope, now: i64) -> IndexSet<Expected> {
    let means_midnight = suite.sql_of(check).any(|sql| sql.text.contains("00:00"));
    let doubted = all.iter().filter(|_| !means_midnight);
    doubted.filter_map(|own| missed(own, scope, |comparison, sides| whole_day(comparison, sides, now))).collect()
}

/// `reading` gives what a comparison may have been meant as, and the caveat.
fn missed(
    deciding: &Deciding,
    scope: &Scope,
    reading: impl Fn(Comparison, [&Expr; 2]) -> Option<(Expr, String)>,
) -> Option<Expected> {
    let (mut meant, mut caveat) = (deciding.expr.clone(), None);
    let mut pending = vec![&mut meant];
    while let Some(part) = pending.pop() {
        if let Node::Compare(comparison, left, right) = &part.node
            && let Some((other, why)) = reading(*comparison, [left, right])
        {
            (*part, caveat) = (other, Some(why));
        } else {
            pending.extend(part.operands_mut());
        }
    }
    let caveat = caveat?;
    Some(Expected::none(deciding.within(scope), Rows::Where(deciding.reached([deciding.misses(meant)])), caveat))
}

/// As floats, 11.91 - 11.90 is less than 0.01.
fn exact_sums(table: &Table, comparison: Comparison, sides: [&Expr; 2]) -> Option<(Expr, String)> {
    let calculates = |part: &Expr| {
        part.ty == Type::Float
            && matches!(part.node, Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply, ..))
    };
    let calculated = sides.into_iter().find(|side| side.ty == Type::Float && side.contains(&calculates))?;
    let columns = calculated.columns();
    let mut fractions = table.fields.iter().filter(|field| field.ty == Type::Float && field.number_style.is_some());
    let field = fractions.find(|field| columns.iter().any(|column| column.name == field.name))?;
    let [left, right] = sides.map(|side| match side.contains(&calculates) {
        true => Expr::call(Function::Round(EXACT_PLACES), vec![side.clone()], Type::Float),
        false => side.clone(),
    });
    let caveat = format!(
        "'{}' is read as floats, whose rounding takes some rows just past a bound; make the fields decimal in \
         read.types, or float if that is meant",
        field.name
    );
    Some((left.compare(comparison, right), caveat))
}

/// `at <= '2025-12-30'` ends at that day's first instant.
fn whole_day(comparison: Comparison, [left, right]: [&Expr; 2], now: i64) -> Option<(Expr, String)> {
    let is_day = |side: &Expr| match &side.node {
        Node::Literal(value) => value.as_micros().is_some_and(|time| time % MICROS_PER_DAY == 0 && time != now),
        Node::Cast(date, _) => date.ty == Type::Date,
        _ => false,
    };
    let (time, day) = match comparison {
        Comparison::LessOrEqual | Comparison::Equal if is_day(right) => (left, right),
        Comparison::GreaterOrEqual | Comparison::Equal if is_day(left) => (right, left),
        _ => return None,
    };
    let column = *time.columns().first().filter(|_| time.ty == Type::Timestamp && !is_day(time))?;
    let date =
        Expr::new(Node::Cast(Box::new(time.clone()), Cast { mode: CastMode::Try, width: Width::Full }), Type::Date);
    let comparison = if comparison == Comparison::Equal { comparison } else { Comparison::LessOrEqual };
    let caveat = format!(
        "a date stands for its midnight, so the later times of that day in '{}' are left out; cast them to DATE, or \
         write the time as 00:00",
        column.name
    );
    Some((date.compare(comparison, day.clone()), caveat))
}
