//! Whether a file can hold rows that meet a filter, by the statistics that the log has for it.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::plan::convert::{self, Moment};
use crate::plan::{CastMode, Comparison, Expr, MICROS_PER_DAY, Node, Step, Storage, Type, Value, Width};
use crate::source::json_text;

/// Writers cut their times to milliseconds.
const TIME_PRECISION: i64 = 1000;
/// A decimal may have passed through a float, which keeps this many digits.
const EXACT_DIGITS: usize = 15;

pub struct Statistics<'a> {
    pub json: &'a str,
    /// By the names of the columns whose values are read as they are stored.
    pub stored_names: &'a HashMap<&'a str, &'a str>,
}

impl Statistics<'_> {
    /// False only where no row meets the condition.
    pub fn could_match(&self, condition: &Expr) -> bool {
        let unknown_is_true = |known: Option<bool>| known.unwrap_or(true);
        match &condition.node {
            Node::IsTrue(inner) => self.could_match(inner),
            Node::And(terms) => terms.iter().all(|term| self.could_match(term)),
            Node::Or(terms) => terms.iter().any(|term| self.could_match(term)),
            Node::IsNull(column) => self.written("nullCount", column) != Some("0"),
            Node::InList(column, values) => {
                values.iter().any(|value| unknown_is_true(self.compared(column, Comparison::Equal, value)))
            }
            Node::Compare(comparison, left, right) => unknown_is_true(match (left.as_literal(), right.as_literal()) {
                (_, Some(value)) => self.compared(left, *comparison, value),
                (Some(value), _) => {
                    mirrored(*comparison).and_then(|comparison| self.compared(right, comparison, value))
                }
                _ => None,
            }),
            _ => true,
        }
    }

    fn written(&self, kind: &str, column: &Expr) -> Option<&str> {
        let Node::Column(column) = &column.node else { return None };
        let name = self.stored_names.get(column.name.as_str())?;
        json_text::find(self.json, &[kind, name].map(|key| Step::Key(key.to_owned())))
    }

    fn bound(&self, kind: &str, column: &Expr, margin: i64) -> Option<Value> {
        let written = self.written(kind, column)?;
        match column.ty {
            Type::Integer => written.parse().ok().map(Value::Integer),
            Type::Decimal(_) if written.len() <= EXACT_DIGITS && !written.contains(['e', 'E']) => {
                convert::number(written)
            }
            Type::Float if matches!(&column.node, Node::Column(own) if own.storage == Storage::Plain) => {
                // It may have been widened from 32 bits, after its shortest spelling was logged.
                let number: f64 = written.parse().ok().filter(|number: &f64| number.is_finite())?;
                Some(Value::Float(number + number.abs() * f64::from(f32::EPSILON) * margin as f64))
            }
            Type::Text => Some(Value::Text(json_text::string(written)?.into_owned())),
            Type::Date => {
                convert::cast(&Value::Text(json_text::string(written)?.into_owned()), Type::Date, Width::Full)
            }
            Type::Timestamp => Some(Value::Timestamp(
                Moment::parse(&json_text::string(written)?)?.value().as_micros()? + margin * TIME_PRECISION,
            )),
            _ => None,
        }
    }

    fn compared(&self, mut column: &Expr, comparison: Comparison, limit: &Value) -> Option<bool> {
        if let Node::Cast(inner, cast) = &column.node
            && cast.mode == CastMode::Implicit
        {
            column = inner;
        }
        // A date may have been meant as its whole day, which only the rows can show.
        let last = match (comparison, limit) {
            (Comparison::LessOrEqual | Comparison::Equal, Value::Timestamp(time)) if time % MICROS_PER_DAY == 0 => {
                &Value::Timestamp(time + MICROS_PER_DAY - 2 * TIME_PRECISION)
            }
            _ => limit,
        };
        let lowest = self.bound("minValues", column, -1)?.compare(last)?;
        let highest = match (self.bound("maxValues", column, 1)?, limit) {
            // Long text is cut short, perhaps with a mark for the rest.
            (Value::Text(greatest), Value::Text(limit))
                if limit.starts_with(greatest.trim_end_matches(['\u{7f}', '\u{fffd}', char::MAX])) =>
            {
                Ordering::Greater
            }
            (greatest, _) => greatest.compare(limit)?,
        };
        // NaN is the largest float, and some writers leave it out.
        let may_hide_nan = column.ty == Type::Float;
        match comparison {
            Comparison::Less | Comparison::LessOrEqual => Some(comparison.holds(lowest)),
            Comparison::Greater | Comparison::GreaterOrEqual => Some(may_hide_nan || comparison.holds(highest)),
            Comparison::Equal => Some(limit.is_nan() || lowest.is_le() && highest.is_ge()),
            Comparison::NotEqual | Comparison::Distinct | Comparison::NotDistinct => None,
        }
    }
}

/// The same with its sides swapped, for those that statistics can decide.
fn mirrored(comparison: Comparison) -> Option<Comparison> {
    match comparison {
        Comparison::Less => Some(Comparison::Greater),
        Comparison::LessOrEqual => Some(Comparison::GreaterOrEqual),
        Comparison::Greater => Some(Comparison::Less),
        Comparison::GreaterOrEqual => Some(Comparison::LessOrEqual),
        Comparison::Equal => Some(comparison),
        Comparison::NotEqual | Comparison::Distinct | Comparison::NotDistinct => None,
    }
}
