//! Numbers, dates and timestamps as one line, on which round values can be chosen to cut it.

use crate::plan::{Comparison, Decimal, Expr, MICROS_PER_DAY, MICROS_PER_SECOND, Type, Value};

const DAY: f64 = 86_400.0;

/// A position on it is the number itself, or seconds since 1970.
#[derive(Clone, Copy, Debug)]
pub struct Axis(Type);

impl Axis {
    pub fn of(ty: Type) -> Option<Self> {
        (ty.is_numeric() || ty.is_temporal()).then_some(Self(ty))
    }

    pub fn position(self, value: &Value) -> Option<f64> {
        let seconds = value.as_micros().map(|micros| micros as f64 / MICROS_PER_SECOND as f64);
        seconds.or(value.as_f64()).filter(|position| position.is_finite())
    }

    /// `None` for what the type can't hold, or not every engine can write.
    pub fn value(self, position: f64) -> Option<Value> {
        const YEARS_1_TO_9999: std::ops::Range<f64> = -62_135_596_800.0..253_402_300_800.0;
        match self.0 {
            Type::Integer => (position.abs() < 9e18).then(|| Value::Integer(position.round() as i64)),
            Type::Decimal(scale) => Decimal::parse(&format!("{position:.14e}"))?.rescale(scale).map(Value::Decimal),
            // Rounding drops the noise of steps such as 0.1.
            Type::Float => format!("{position:.14e}").parse().ok().filter(|n: &f64| n.is_finite()).map(Value::Float),
            _ if !YEARS_1_TO_9999.contains(&position) => None,
            Type::Date => Some(Value::Date((position / DAY).round() as i32)),
            _ => Some(Value::Timestamp(position.round() as i64 * MICROS_PER_SECOND)),
        }
    }

    /// The least round step that is no less than `wanted`, and that the type can take.
    pub fn step(self, wanted: f64) -> f64 {
        let round = |wanted: f64| {
            let power = 10f64.powf(wanted.log10().floor());
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= wanted).unwrap_or(10.0 * power)
        };
        match self.0 {
            Type::Integer => round(wanted.max(1.0)),
            Type::Decimal(scale) => round(wanted.max(10f64.powi(-i32::from(scale)))),
            Type::Float => round(wanted.max(1e-300)),
            _ => {
                let within_a_day = [1.0, 10.0, 60.0, 600.0, 3600.0, 6.0 * 3600.0].into_iter();
                let step = within_a_day.filter(|_| self.0 == Type::Timestamp).find(|&step| step >= wanted);
                step.unwrap_or((wanted / DAY).ceil().max(1.0) * DAY)
            }
        }
    }

    /// The finest step worth telling a person, near `position`, among values that spread over `range`.
    pub fn grain(self, position: f64, range: f64) -> f64 {
        if self.0.is_temporal() {
            return self.step(if range > 3.0 * DAY { DAY } else { range / 100.0 });
        }
        let wanted = [range / 500.0, position.abs() / 200.0].into_iter().filter(|&step| step > 0.0).reduce(f64::min);
        self.step(wanted.unwrap_or(1.0))
    }

    /// Evenly spaced round positions, about `count` at most, from one at or below `low` to one above `high`.
    pub fn ticks(self, low: f64, high: f64, count: usize, least_step: f64) -> Vec<f64> {
        let step = self.step((high / count as f64 - low / count as f64).max(least_step));
        let first = (low / step).floor();
        let steps = (((high / step).floor() - first) as usize).min(count + 1) + 1;
        (0..=steps).map(|index| (first + index as f64) * step).collect()
    }
}

/// From a value up to, but without, another. Either end may be open.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub from: Option<Value>,
    pub below: Option<Value>,
}

impl Span {
    pub fn condition(&self, column: &Expr) -> Expr {
        let ends = [(&self.from, Comparison::GreaterOrEqual), (&self.below, Comparison::Less)];
        Expr::all(
            ends.into_iter()
                .filter_map(|(end, comparison)| Some(column.clone().compare(comparison, Expr::literal(end.clone()?)))),
        )
    }

    /// `since 2025-11-03`, `from 10 to 19`, `< 0.5`.
    pub fn describe(&self) -> String {
        let is_time = self.from.iter().chain(&self.below).any(|end| end.ty().is_temporal());
        let last = self.below.as_ref().filter(|_| self.from.iter().all(|from| whole(from).is_some())).and_then(whole);
        let last = last.map(|below| match below {
            Value::Date(days) => Value::Date(days - 1),
            Value::Integer(number) => Value::Integer(number - 1),
            other => other,
        });
        match (self.from.as_ref().map(plain), self.below.as_ref().map(plain), last.as_ref().map(plain)) {
            (Some(from), _, Some(last)) if from == last => format!("{} {from}", if is_time { "on" } else { "=" }),
            (Some(from), _, Some(last)) => format!("from {from} to {last}"),
            (Some(from), Some(below), None) => {
                format!("from {from} {} {below}", if is_time { "until" } else { "to under" })
            }
            (Some(from), None, _) => format!("{} {from}", if is_time { "since" } else { "≥" }),
            (None, Some(below), _) => format!("{} {below}", if is_time { "before" } else { "<" }),
            (None, None, _) => "of any value".to_owned(),
        }
    }
}

/// An integer, or a whole day as a date.
fn whole(value: &Value) -> Option<Value> {
    match *value {
        Value::Integer(_) | Value::Date(_) => Some(value.clone()),
        Value::Timestamp(micros) if micros % MICROS_PER_DAY == 0 => Some(Value::Date((micros / MICROS_PER_DAY) as i32)),
        _ => None,
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Decimal(decimal) => decimal.reduced().to_string(),
        Value::Float(_) => value.to_string().trim_end_matches(".0").to_owned(),
        _ => whole(value).as_ref().unwrap_or(value).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        let ticks = |ty, low, high| {
            let axis = Axis::of(ty).unwrap();
            let values = axis.ticks(low, high, 4, 0.0).into_iter().filter_map(|tick| axis.value(tick));
            values.map(|value| plain(&value)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(ticks(Type::Integer, -3.0, 17.0), "-5 0 5 10 15 20");
        assert_eq!(ticks(Type::Integer, 7.0, 7.0), "7 8");
        assert_eq!(ticks(Type::Float, 0.11, 0.42), "0.1 0.2 0.3 0.4 0.5");
        assert_eq!(ticks(Type::Decimal(1), 0.1, 0.2), "0.1 0.2 0.3");
        assert_eq!(ticks(Type::Date, 0.0, DAY), "1970-01-01 1970-01-02 1970-01-03");
        assert_eq!(ticks(Type::Float, f64::MIN, f64::MAX), "-1e308 0 1e308");
    }

    #[test]
    fn spans_read_as_a_person_would_say_them() {
        let day = |days: i64| Some(Value::Timestamp(days * MICROS_PER_DAY));
        for (from, below, words) in [
            (day(1), None, "since 1970-01-02"),
            (day(1), day(2), "on 1970-01-02"),
            (day(1), day(4), "from 1970-01-02 to 1970-01-04"),
            (Some(Value::Timestamp(3_600_000_000)), day(1), "from 1970-01-01 01:00:00 until 1970-01-02"),
            (Some(Value::Integer(10)), Some(Value::Integer(20)), "from 10 to 19"),
            (Some(Value::Float(10.0)), Some(Value::Float(20.0)), "from 10 to under 20"),
            (None, Some(Value::Float(0.5)), "< 0.5"),
        ] {
            assert_eq!(Span { from, below }.describe(), words);
        }
    }
}
