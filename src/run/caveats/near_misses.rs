//! Conditions that just miss rows which their author would have them select.

use indexmap::IndexSet;

use super::expected::Expected;
use super::lost_values::Deciding;
use crate::plan::{Arithmetic, Expr, Field, Function, Node, Rows, Scope, Table, Type};

/// Those of money. A product has twice as many, which is still coarser than what floats lose.
const MOST_PLACES: u32 = 4;

/// `scope` is the check's own.
pub fn by_floats(all: &[Deciding], scope: &Scope) -> IndexSet<Expected> {
    all.iter().filter_map(|own| missed(own, scope, |test| exact_sums(&own.table, test))).collect()
}

/// `reading` gives what a test may have been meant as, and the caveat.
pub fn missed(
    deciding: &Deciding,
    scope: &Scope,
    reading: impl Fn(&Expr) -> Option<(Expr, String)>,
) -> Option<Expected> {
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
