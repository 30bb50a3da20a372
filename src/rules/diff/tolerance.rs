//! How far apart two numbers or times may be, and still count as the same.

use crate::error::Result;
use crate::plan::{Arithmetic, Comparison, Decimal, Expr, Function, MICROS_PER_SECOND, Node, TimeUnit, Type, Value};
use crate::rules::params::number_or_percentage;
use crate::yaml::Item;

/// A little over the error that two floats bring to their difference, as a share of either. It must not tip a
/// difference that is at the limit: 1.01 less 1.00 is 0.010000000000000009.
const FLOAT_ERROR: f64 = 5e-16;

#[derive(Clone, Copy)]
pub enum CellTolerance {
    Amount(Decimal),
    /// Of the dataset's value.
    Percent(Decimal),
    Micros(i64),
}

impl CellTolerance {
    pub fn read(item: &Item) -> Result<Self> {
        let fraction_of_second = || {
            let text = item.node.text()?.trim();
            let in_unit = |(unit, size): (&str, i64)| {
                Some(i64::from(text.strip_suffix(unit)?.trim_end().parse::<u32>().ok()?) * size)
            };
            [("ms", 1000), ("us", 1), ("µs", 1)].into_iter().find_map(in_unit)
        };
        let tolerance = match number_or_percentage(item) {
            Some((number, _)) if number.units < 0 => None,
            Some((number, true)) => Some(Self::Percent(number)),
            Some((number, false)) => Some(Self::Amount(number)),
            None => {
                fraction_of_second().or_else(|| item.duration().ok()?.checked_mul(MICROS_PER_SECOND)).map(Self::Micros)
            }
        };
        tolerance.ok_or_else(|| item.expected("0 or more, a percentage such as 1%, or a span such as 500ms or 1s"))
    }

    /// What kind of field it is for.
    pub fn subject(self) -> &'static str {
        if matches!(self, Self::Micros(_)) { "dates and timestamps" } else { "numbers" }
    }

    /// TRUE where two values of one type are near enough. `None` if it is not for that type.
    pub fn is_near(self, [own, theirs]: [Expr; 2]) -> Option<Expr> {
        let at_most = |distance: Expr, limit: Value| distance.compare(Comparison::LessOrEqual, Expr::literal(limit));
        let (share, amount) = match (self, own.ty) {
            (Self::Micros(micros), Type::Date | Type::Timestamp) => {
                let ends = [own, theirs].map(|end| end.widened(Type::Timestamp)).to_vec();
                let span = Expr::call(Function::DateDiff(TimeUnit::Microsecond), ends, Type::Integer);
                return Some(at_most(size(span), Value::Integer(micros)));
            }
            (Self::Amount(amount) | Self::Percent(amount), ty) if ty.is_numeric() && amount.units == 0 => {
                return Some(Expr::literal(Value::Boolean(false)));
            }
            (Self::Amount(amount), Type::Integer | Type::Decimal(_)) => {
                // As decimals, since the difference of two integers can overflow.
                let ty = if own.ty == Type::Integer { Type::Decimal(0) } else { own.ty };
                let gap = calculate(own.widened(ty), Arithmetic::Subtract, theirs.widened(ty));
                return Some(at_most(size(gap), Value::Decimal(amount)));
            }
            (Self::Amount(amount), Type::Float) => (0.0, amount.to_f64()),
            (Self::Percent(percent), ty) if ty.is_numeric() => (percent.to_f64() / 100.0, 0.0),
            _ => return None,
        };
        let [own, theirs] = [own, theirs].map(|value| value.widened(Type::Float));
        let gap = size(calculate(own.clone(), Arithmetic::Subtract, theirs));
        let share = Expr::literal(Value::Float(share + (1.0 + share) * FLOAT_ERROR));
        let allowed = calculate(size(own), Arithmetic::Multiply, share);
        // Subtracting turns an infinity on both ends into NaN, which is near nothing.
        Some(at_most(calculate(gap, Arithmetic::Subtract, allowed), Value::Float(amount * (1.0 + FLOAT_ERROR))))
    }
}

/// Both have one type, which the result keeps.
pub fn calculate(left: Expr, operator: Arithmetic, right: Expr) -> Expr {
    let ty = left.ty;
    Expr::new(Node::Arithmetic(operator, Box::new(left), Box::new(right)), ty)
}

pub fn size(number: Expr) -> Expr {
    let ty = number.ty;
    Expr::call(Function::Abs, vec![number], ty)
}
