//! Sums, extremes and moments that can be gathered in pieces and merged, with no result that depends on row order.

use polars::prelude::{Column, DataType, IntoColumn};

use super::values::to_values;
use crate::error::{Error, Result};
use crate::plan::{AggregateFunction, Decimal, Statistic, Type, Value};

#[derive(Clone, Debug)]
pub struct Accumulator {
    function: AggregateFunction,
    count: u64,
    extreme: Value,
    /// Integers and decimals, in units of the column's scale. `None` once it has overflowed.
    exact: Option<i128>,
    scale: Option<u8>,
    floats: FloatSum,
    mean: f64,
    /// The sum of squared distances from `mean`.
    squares: f64,
}

/// Neumaier's sum, which carries what each addition rounds away.
#[derive(Clone, Copy, Debug, Default)]
struct FloatSum {
    sum: f64,
    lost: f64,
}

impl FloatSum {
    fn add(mut self, number: f64) -> Self {
        let sum = self.sum + number;
        let kept = sum - self.sum;
        self.lost += (self.sum - (sum - kept)) + (number - kept);
        Self { sum, ..self }
    }

    fn total(self) -> f64 {
        if self.sum.is_finite() { self.sum + self.lost } else { self.sum }
    }
}

impl Accumulator {
    /// For values of the type `ty`.
    pub fn new(function: AggregateFunction, ty: Type) -> Self {
        let scale = match ty {
            Type::Integer => Some(0),
            Type::Decimal(scale) => Some(scale),
            _ => None,
        };
        let floats = FloatSum::default();
        Self { function, count: 0, extreme: Value::Null, exact: Some(0), scale, floats, mean: 0.0, squares: 0.0 }
    }

    pub fn add(&mut self, value: &Value) {
        use AggregateFunction::{Average, Count, Max, Min, Sum};
        if value.is_null() {
            return;
        }
        self.count += 1;
        match (self.function, value.as_decimal()) {
            (Count, _) => {}
            (Min | Max, _) => self.consider(value),
            (Sum | Average, Some(exact)) => self.exact = self.exact.and_then(|sum| sum.checked_add(exact.units)),
            (Sum | Average, None) => self.floats = self.floats.add(value.as_f64().unwrap_or(f64::NAN)),
            _ => {
                let number = value.as_f64().unwrap_or(f64::NAN);
                let step = number - self.mean;
                self.mean += step / self.count as f64;
                self.squares += step * (number - self.mean);
            }
        }
    }

    fn consider(&mut self, value: &Value) {
        let better = if self.function == AggregateFunction::Min {
            std::cmp::Ordering::Less
        } else {
            std::cmp::Ordering::Greater
        };
        if self.extreme.is_null() || value.compare(&self.extreme) == Some(better) {
            self.extreme = value.clone();
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.count == 0 {
            return;
        }
        let (before, added) = (self.count as f64, other.count as f64);
        let step = other.mean - self.mean;
        self.count += other.count;
        self.mean += step * (added / (before + added));
        self.squares += other.squares + step * (step * (before * added / (before + added)));
        self.exact = self.exact.zip(other.exact).and_then(|(a, b)| a.checked_add(b));
        self.floats = self.floats.add(other.floats.sum);
        self.floats.lost += other.floats.lost;
        self.consider(&other.extreme);
    }

    pub fn value(&self) -> Result<Value> {
        use AggregateFunction::*;
        let count = self.count as f64;
        let sum = || match self.scale {
            None => Ok(Value::Float(self.floats.total())),
            Some(scale) => {
                (self.exact.and_then(|units| Decimal::new(units, scale)).map(Value::Decimal)).ok_or_else(|| {
                    Error::new("overflow: the sum has more than 38 digits").with_help("CAST the values to DOUBLE")
                })
            }
        };
        Ok(match self.function {
            Count => Value::count(self.count),
            _ if self.count == 0 => Value::Null,
            Min | Max => self.extreme.clone(),
            Sum => sum()?,
            Average => Value::Float(match (self.exact, self.scale) {
                // One division, so that an average which a float can hold comes out exactly.
                (Some(units), Some(scale)) => units as f64 / (count * 10i128.pow(scale.into()) as f64),
                _ => sum()?.as_f64().unwrap_or(f64::NAN) / count,
            }),
            StdDevSample | VarianceSample if self.count == 1 => Value::Null,
            StdDevSample => Value::Float((self.squares / (count - 1.0)).sqrt()),
            VarianceSample => Value::Float(self.squares / (count - 1.0)),
            StdDevPopulation => Value::Float((self.squares / count).sqrt()),
            VariancePopulation => Value::Float(self.squares / count),
        })
    }
}

/// A check's statistic over some of the rows.
#[derive(Clone, Debug)]
pub struct Partial {
    gathered: Accumulator,
    saw_nan: bool,
}

impl Partial {
    fn empty(statistic: Statistic, ty: Type) -> Self {
        let function = match statistic {
            Statistic::Min => AggregateFunction::Min,
            Statistic::Max => AggregateFunction::Max,
            Statistic::Sum => AggregateFunction::Sum,
            Statistic::Average => AggregateFunction::Average,
            Statistic::StandardDeviation => AggregateFunction::StdDevSample,
        };
        Self { gathered: Accumulator::new(function, ty), saw_nan: false }
    }

    pub fn of(statistic: Statistic, column: &Column, ty: Type) -> Result<Self> {
        let mut partial = Self::empty(statistic, ty);
        let gathered = &mut partial.gathered;
        let present = if statistic == Statistic::Min || statistic == Statistic::Max {
            column.clone()
        } else {
            column.drop_nulls()
        };
        match (statistic, ty) {
            _ if present.null_count() == present.len() => {}
            (Statistic::Min | Statistic::Max, _) => {
                let extreme = if statistic == Statistic::Min { present.min_reduce()? } else { present.max_reduce()? };
                gathered.add(&to_values(&extreme.into_column(Default::default()), ty)?[0]);
                partial.saw_nan = ty == Type::Float && present.is_nan()?.any();
            }
            (Statistic::StandardDeviation, Type::Float | Type::Integer) => {
                let numbers = present.cast(&DataType::Float64)?.into_column();
                let numbers = || numbers.f64().into_iter().flat_map(|numbers| numbers.data_views()).flatten();
                // Measured from one of the values, equal values deviate by exactly 0.
                let origin = numbers().next().copied().unwrap_or_default();
                let shift = numbers().map(|number| number - origin).sum::<f64>() / present.len() as f64;
                gathered.count = present.len() as u64;
                gathered.mean = origin + shift;
                gathered.squares = numbers()
                    .map(|number| (number - origin - shift).powi(2))
                    .fold(FloatSum::default(), FloatSum::add)
                    .total();
            }
            (_, Type::Float) => {
                gathered.count = present.len() as u64;
                gathered.floats =
                    present.f64()?.data_views().flatten().copied().fold(FloatSum::default(), FloatSum::add);
            }
            (_, Type::Integer) => {
                gathered.count = present.len() as u64;
                gathered.exact = Some(present.i64()?.data_views().flatten().map(|number| i128::from(*number)).sum());
            }
            _ => to_values(&present, ty)?.iter().for_each(|value| gathered.add(value)),
        }
        Ok(partial)
    }

    pub fn total<'a>(statistic: Statistic, ty: Type, partials: impl Iterator<Item = &'a Self>) -> Result<Value> {
        let mut total = Self::empty(statistic, ty);
        for partial in partials {
            total.gathered.merge(&partial.gathered);
            total.saw_nan |= partial.saw_nan;
        }
        if total.saw_nan { Ok(Value::Float(f64::NAN)) } else { total.gathered.value() }
    }
}

#[cfg(test)]
mod tests {
    use super::super::values::to_column;
    use super::*;

    fn in_pieces(statistic: Statistic, values: &[Value], size: usize) -> Value {
        let ty = values[0].ty();
        let of = |piece: &[Value]| Partial::of(statistic, &to_column(piece, ty), ty).unwrap();
        Partial::total(statistic, ty, values.chunks(size).map(of).collect::<Vec<_>>().iter()).unwrap()
    }

    #[test]
    fn the_size_of_the_pieces_changes_nothing() {
        let floats = [1e16, 1.0, -1e16, 2.0, 0.5].map(Value::Float);
        let integers = [2, 4, 4, 4, 5, 5, 7, 9].map(Value::Integer);
        for size in 1..6 {
            assert_eq!(in_pieces(Statistic::Sum, &floats, size), Value::Float(3.5));
            assert_eq!(in_pieces(Statistic::Min, &floats, size), Value::Float(-1e16));
            assert_eq!(in_pieces(Statistic::Average, &integers, size), Value::Float(5.0));
            let deviation = in_pieces(Statistic::StandardDeviation, &integers, size).as_f64().unwrap();
            assert!((deviation - (32.0f64 / 7.0).sqrt()).abs() < 1e-14);
            assert_eq!(in_pieces(Statistic::StandardDeviation, &[0.1; 7].map(Value::Float), size), Value::Float(0.0));
        }
    }

    #[test]
    fn a_nan_in_any_piece_is_the_answer() {
        let values = [1.0, f64::NAN, 2.0].map(Value::Float);
        for statistic in [Statistic::Min, Statistic::Max, Statistic::Sum, Statistic::StandardDeviation] {
            assert!(in_pieces(statistic, &values, 2).is_nan(), "{statistic:?}");
        }
    }
}
