//! `must_be`: the same limits judge a metric and select the rows that break them.

use super::metric::Unit;
use crate::error::{Result, fail};
use crate::outcome::{Breach, Limits};
use crate::plan::convert::{self, Moment};
use crate::plan::{Comparison, Expr, Function, Type, Value, Width};
use crate::yaml::{Item, Key, Shape};

pub const BOUND_KEYS: &[Key] = &[
    Key::optional("equal", Shape::Scalar, "Exactly this."),
    Key::optional("not_equal", Shape::Scalar, "Anything else."),
    Key::optional("above", Shape::Scalar, "More than this."),
    Key::optional("at_least", Shape::Scalar, "This or more."),
    Key::optional("below", Shape::Scalar, "Less than this."),
    Key::optional("at_most", Shape::Scalar, "This or less."),
    Key::optional("between", Shape::Scalars, "`[low, high]`, both included."),
];

/// Each comparison's key, its words and its symbol.
const SPELLINGS: [(Comparison, &str, &str, &str); 6] = [
    (Comparison::Equal, "equal", "equal to", "="),
    (Comparison::NotEqual, "not_equal", "other than", "≠"),
    (Comparison::Greater, "above", "above", ">"),
    (Comparison::GreaterOrEqual, "at_least", "at least", "≥"),
    (Comparison::Less, "below", "below", "<"),
    (Comparison::LessOrEqual, "at_most", "at most", "≤"),
];

pub const fn must_be(required: bool, meaning: &'static str) -> Key {
    Key { name: "must_be", shape: Shape::Map(BOUND_KEYS), required, meaning }
}

/// A metric's, which may also be `usual`. Where it is required, `must_change` will do in its place.
pub const fn metric_must_be(required: bool, meaning: &'static str) -> Key {
    Key {
        name: "must_be",
        shape: Shape::AnyOf(&[Shape::Map(BOUND_KEYS), Shape::Choice(&["usual"])]),
        required,
        meaning,
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Number,
    Percentage,
    NumberOrMoment,
    /// A percentage of an earlier value, which may be negative or over 100.
    RelativeChange,
}

impl From<Unit> for Quantity {
    fn from(unit: Unit) -> Self {
        if unit == Unit::Percent { Self::Percentage } else { Self::Number }
    }
}

#[derive(Clone, Debug)]
pub struct Bounds(Vec<(Comparison, Value)>);

/// Whether two floats are the same to 12 significant digits, past which row order can move them.
pub fn agree(a: f64, b: f64) -> bool {
    a == b
        || (a.is_finite()
            && b.is_finite()
            // Writing them out is slow.
            && (a - b).abs() <= 2e-11 * a.abs().max(b.abs())
            && ((a - b).abs() <= 5e-13 * a.abs().max(b.abs()) || format!("{a:.11e}") == format!("{b:.11e}")))
}

/// In large totals of money, what [`agree`] puts down to the error of floats can be whole cents.
pub fn doubt_about_cents(excess: f64, size: f64) -> Option<String> {
    const HALF_A_CENT: f64 = 0.005;
    /// As a share of a sum: what even a careful summation may be off by.
    const LEAST_ERROR: f64 = 2e-15;
    let caveat = "floats are compared to 12 digits, and these differ after those; read the numbers as decimal";
    (excess >= HALF_A_CENT && excess > LEAST_ERROR * size.abs()).then(|| caveat.to_owned())
}

/// A number itself, or the microseconds of a moment or a time of day.
fn magnitude(value: &Value) -> Option<f64> {
    match value {
        Value::Time(micros) => Some(*micros as f64),
        _ => value.as_f64().or_else(|| Some(value.as_micros()? as f64)),
    }
}

fn limit(item: &Item, quantity: Quantity) -> Result<Value> {
    let text = item.node.text().unwrap_or_default().trim();
    let number =
        |text: &str| convert::number(text.trim_end()).filter(|number| number.as_f64().is_some_and(f64::is_finite));
    match quantity {
        Quantity::Number => number(text).ok_or_else(|| item.expected("a number")),
        Quantity::Percentage => number(text.strip_suffix('%').unwrap_or(text))
            .filter(|number| number.as_f64().is_some_and(|number| (0.0..=100.0).contains(&number)))
            .ok_or_else(|| item.expected("a percentage from 0 to 100")),
        Quantity::RelativeChange => text
            .strip_suffix('%')
            .or((text == "0").then_some(text))
            .and_then(number)
            .ok_or_else(|| item.expected("a percentage, as the other bound is")),
        Quantity::NumberOrMoment => number(text)
            .or_else(|| Moment::parse(text).filter(|_| text.find(['-', '/']) == Some(4)).map(|moment| moment.value()))
            .or_else(|| {
                convert::cast(&Value::Text(text.to_owned()), Type::Time, Width::Full)
                    .filter(|_| text.find(':').is_some_and(|at| at <= 2))
            })
            .ok_or_else(|| {
                item.expected("a number, or a date or timestamp such as 2025-12-01 09:30:00, or a time such as 09:30")
            }),
    }
}

impl Bounds {
    pub fn zero() -> Self {
        Self::only(Comparison::Equal, Value::Integer(0))
    }

    pub fn only(comparison: Comparison, limit: Value) -> Self {
        Self(vec![(comparison, limit)])
    }

    pub fn read(item: Item, quantity: Quantity) -> Result<Self> {
        if item.node.entries().is_none_or(<[_]>::is_empty) {
            return Err(item.expected("bounds such as {at_most: 5} or {between: [1, 9]}"));
        }
        let mut limits = Vec::new();
        for bound in item.with_keys(BOUND_KEYS)?.entries()? {
            match (SPELLINGS.iter().find(|(_, key, ..)| *key == bound.name), &bound.items()[..]) {
                (Some((comparison, ..)), _) => limits.push((*comparison, limit(&bound, quantity)?)),
                (None, [low, high]) => limits.extend([
                    (Comparison::GreaterOrEqual, limit(low, quantity)?),
                    (Comparison::LessOrEqual, limit(high, quantity)?),
                ]),
                (None, _) => return Err(bound.expected("a list of two, [low, high]")),
            }
        }
        for (lower, low) in
            limits.iter().filter(|(side, _)| matches!(side, Comparison::Greater | Comparison::GreaterOrEqual))
        {
            let is_upper = |side: &Comparison| matches!(side, Comparison::Less | Comparison::LessOrEqual);
            if let Some((_, high)) = limits
                .iter()
                .find(|(side, high)| is_upper(side) && high.compare(low).is_some_and(|order| !lower.holds(order)))
            {
                return Err(item
                    .invalid(format_args!("nothing lies from {low} up to {high}"))
                    .with_help("the low bound comes first"));
            }
        }
        Ok(Self(limits))
    }

    /// The type of its first limit.
    pub fn ty(&self) -> Type {
        self.0.first().map_or(Type::Null, |(_, limit)| limit.ty())
    }

    /// With its limits as the column would hold them.
    pub fn for_column(&self, column: &Expr) -> Self {
        Self(self.0.iter().map(|(comparison, limit)| (*comparison, column.as_stored(limit.clone()))).collect())
    }

    /// How far the value lies outside, or `None` if it is within. `rounded` is for values with float error.
    pub fn excess(&self, value: &Value, rounded: bool) -> Option<f64> {
        let Some(number) = magnitude(value).filter(|number| !number.is_nan()) else { return Some(f64::INFINITY) };
        let distance = |(comparison, limit): &(Comparison, Value)| {
            let edge = magnitude(limit)?;
            let order =
                if rounded && agree(number, edge) { std::cmp::Ordering::Equal } else { value.compare(limit)? };
            (!comparison.holds(order)).then_some((number - edge).abs())
        };
        self.0.iter().filter_map(distance).reduce(f64::max)
    }

    pub fn has_lower_limit(&self) -> bool {
        self.0
            .iter()
            .any(|(side, _)| matches!(side, Comparison::Greater | Comparison::GreaterOrEqual | Comparison::Equal))
    }

    /// The tightest on each side.
    pub fn limits(&self) -> Limits {
        let side = |kinds: [Comparison; 3]| {
            self.0.iter().filter(move |(kind, _)| kinds.contains(kind)).filter_map(|(_, limit)| limit.as_f64())
        };
        Limits {
            low: side([Comparison::Greater, Comparison::GreaterOrEqual, Comparison::Equal]).reduce(f64::max),
            high: side([Comparison::Less, Comparison::LessOrEqual, Comparison::Equal]).reduce(f64::min),
        }
    }

    /// On which side of the limits the value lies.
    pub fn breaches(&self, value: &Value) -> Vec<Breach> {
        if value.is_null() || value.is_nan() {
            return vec![Breach::NoValue];
        }
        let side = |(comparison, limit): &(Comparison, Value)| match (
            comparison,
            value.compare(limit).filter(|order| !comparison.holds(*order))?,
        ) {
            (Comparison::Greater, _) | (_, std::cmp::Ordering::Less) => Some(Breach::Low),
            _ => Some(Breach::High),
        };
        self.0.iter().filter_map(side).collect()
    }

    /// Whether the value is out of bounds on this side, and so is every value further that way.
    pub fn stays_broken(&self, value: &Value, side: &Breach) -> bool {
        let mut limits = self.0.iter().filter(|(comparison, _)| *comparison != Comparison::NotEqual);
        limits.any(|(comparison, limit)| Self::only(*comparison, limit.clone()).breaches(value).contains(side))
    }

    /// For each side on which the value lies outside, how far. Moments are in microseconds.
    pub fn distances(&self, value: &Value) -> Vec<(Breach, f64)> {
        let number = |value: &Value| magnitude(value).unwrap_or(f64::NAN);
        let broken = self.0.iter().filter_map(|(comparison, limit)| {
            let breach = Self::only(*comparison, limit.clone()).breaches(value).pop()?;
            Some((breach, (number(value) - number(limit)).abs()))
        });
        broken.collect()
    }

    /// TRUE for the values that break a bound, NaN among them, and NULL for NULL.
    pub fn broken_by(&self, value: &Expr, name: &str) -> Result<Expr> {
        let mut breaches = Vec::new();
        for (comparison, limit) in &self.0 {
            if value.ty.common(limit.ty()).is_none() {
                fail!(
                    "'{name}' is {}, but the bound {limit} is {}",
                    value.ty,
                    limit.ty(),
                    help = "change the bound or read.types"
                );
            }
            breaches.push(value.clone().compare(comparison.opposite(), Expr::literal(limit.clone())));
        }
        // NaN is the largest float, so an upper bound catches it already.
        let capped = self
            .0
            .iter()
            .any(|(side, _)| matches!(side, Comparison::Less | Comparison::LessOrEqual | Comparison::Equal));
        if value.ty == Type::Float && !capped {
            breaches.push(Expr::call(Function::IsNan, vec![value.clone()], Type::Boolean));
        }
        Ok(Expr::any(breaches))
    }

    /// `at least 1 and below 9`, or with symbols `≥ 1, < 9`.
    pub fn described(&self, symbols: bool, show: impl Fn(&Value) -> String) -> String {
        if let [(Comparison::GreaterOrEqual, low), (Comparison::LessOrEqual, high)] = &self.0[..] {
            return if symbols {
                format!("{} to {}", show(low), show(high))
            } else {
                format!("between {} and {}", show(low), show(high))
            };
        }
        let one = |(comparison, limit): &(Comparison, Value)| {
            let (_, _, words, symbol) = SPELLINGS.iter().find(|(own, ..)| own == comparison)?;
            Some(format!("{} {}", if symbols { symbol } else { words }, show(limit)))
        };
        self.0.iter().filter_map(one).collect::<Vec<_>>().join(if symbols { ", " } else { " and " })
    }

    pub fn in_words(&self) -> String {
        self.described(false, Value::to_string)
    }
}
