//! Durations, which are counts of their file's unit. Where two units meet, the coarser is counted in the finer.
//!
//! A unit is given by its decimal places of a second: 0 for seconds, 3 for milliseconds.

use super::operands::value_operands;
use crate::plan::{AggregateFunction, Arithmetic, Expr, Function, Node, Storage, Subquery, Value, WindowFunction};

/// `None` for what is no duration.
pub fn unit_of(expr: &Expr) -> Option<i8> {
    use AggregateFunction::{Count, VariancePopulation, VarianceSample};
    use Function::{Abs, Ceil, Coalesce, Floor, Greatest, Least, NullIf, Round, Truncate};
    let stored = |storage| if let Storage::Duration(unit) = storage { Some(unit) } else { None };
    let keeps_unit = |function| !matches!(function, Count | VarianceSample | VariancePopulation);
    match &expr.node {
        _ if !expr.ty.is_numeric() => None,
        Node::Column(column) => stored(column.storage),
        Node::Subquery(subquery) if let Subquery::Scalar(query) = &**subquery => stored(query.fields[0].storage),
        Node::Arithmetic(operator @ (Arithmetic::Multiply | Arithmetic::Divide), left, right) => {
            match (operator, unit_of(left), unit_of(right)) {
                (Arithmetic::Multiply, Some(unit), None) => unit.checked_add(places_moved_by(right)),
                (Arithmetic::Multiply, None, Some(unit)) => unit.checked_add(places_moved_by(left)),
                (_, Some(unit), None) => unit.checked_sub(places_moved_by(right)),
                _ => None,
            }
        }
        Node::Aggregate(aggregate) if !keeps_unit(aggregate.function) => None,
        Node::Window(window) if matches!(window.function, WindowFunction::Aggregate(function) if !keeps_unit(function)) => {
            None
        }
        Node::Call(function, _)
            if !matches!(function, Abs | Ceil | Coalesce | Floor | Greatest | Least | NullIf | Round(_) | Truncate) =>
        {
            None
        }
        _ => value_operands(expr).into_iter().filter_map(unit_of).max(),
    }
}

/// A factor of 1,000 changes the unit, as in `wait_ms / 1000`. Any other changes the length.
fn places_moved_by(factor: &Expr) -> i8 {
    let Some(factor) = factor.as_literal().and_then(Value::as_f64).filter(|factor| *factor > 0.0) else { return 0 };
    let is_multiple = |places: &i8| (factor / 10f64.powi((*places).into())).fract() == 0.0;
    let smaller = [(1e-9, -9), (1e-6, -6), (1e-3, -3)].into_iter().find(|(power, _)| *power == factor);
    smaller.map(|(_, places)| places).or_else(|| [9, 6, 3].into_iter().find(is_multiple)).unwrap_or(0)
}

/// The operator and the number that bring a count of one unit to another.
pub fn conversion(from: i8, to: i8) -> (Arithmetic, Expr) {
    let factor = Expr::literal(Value::Integer(10i64.saturating_pow(from.abs_diff(to).into())));
    (if from <= to { Arithmetic::Multiply } else { Arithmetic::Divide }, factor)
}
