//! Dates, timestamps and intervals. An interval is no value: it lives only until it is added or compared.

use sqlparser::ast;

use super::binder::Binder;
use super::duration::unit_of;
use super::literal::negative;
use super::parse::unsupported;
use crate::error::{Result, fail, invalid};
use crate::plan::{
    Arithmetic, DatePart, Dialect, Expr, Function, MICROS_PER_DAY, MICROS_PER_SECOND, TimeUnit, Type, Value,
};

pub enum Operand {
    Value(Expr),
    /// Counts of units, the largest unit first.
    Interval(Vec<(TimeUnit, Expr)>),
    /// One timestamp minus another, in microseconds.
    Elapsed(Expr),
}

impl Operand {
    pub fn into_value(self) -> Result<Expr> {
        match self {
            Self::Value(expr) => Ok(expr),
            Self::Interval(_) => fail!("an INTERVAL can only be added to a date or compared with a span of time"),
            Self::Elapsed(_) => {
                fail!(
                    "a timestamp minus another is a span of time",
                    help = "compare it with an INTERVAL, or use DATEDIFF"
                )
            }
        }
    }
}

pub fn time_unit(word: &str) -> Option<TimeUnit> {
    Some(match word.to_lowercase().as_str() {
        "microsecond" | "microseconds" | "us" => TimeUnit::Microsecond,
        "millisecond" | "milliseconds" | "ms" => TimeUnit::Millisecond,
        "second" | "seconds" | "sec" | "secs" | "s" => TimeUnit::Second,
        "minute" | "minutes" | "min" | "mins" => TimeUnit::Minute,
        "hour" | "hours" | "hr" | "hrs" | "h" | "hh" => TimeUnit::Hour,
        "day" | "days" | "d" | "dd" => TimeUnit::Day,
        "week" | "weeks" | "w" | "isoweek" => TimeUnit::Week,
        "month" | "months" | "mon" | "mons" | "mm" => TimeUnit::Month,
        "quarter" | "quarters" => TimeUnit::Quarter,
        "year" | "years" | "yr" | "yrs" | "y" | "yyyy" => TimeUnit::Year,
        _ => return None,
    })
}

pub fn known_unit(word: &str) -> Result<TimeUnit> {
    time_unit(word).ok_or_else(|| {
        invalid!("'{word}' is no unit of time", help = "use year, quarter, month, week, day, hour, minute or second")
    })
}

/// `'1 day 6 hours'`.
pub fn interval_in_words(text: &str) -> Result<Operand> {
    let mut parts = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() || parts.is_empty() {
        let (count, after) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let (unit, after) = after.split_at(after.find(|next: char| !next.is_alphabetic()).unwrap_or(after.len()));
        let (Ok(count), false) = (count.trim().parse(), unit.is_empty()) else {
            fail!("the interval '{text}' must be whole numbers with units, as in '1 day 6 hours'");
        };
        parts.push((known_unit(unit)?, Expr::literal(Value::Integer(count))));
        rest = after.trim_start_matches([' ', ',']);
    }
    // Years and months move together, so that a short month on the way clips no day.
    let months = |(unit, count): &(TimeUnit, Expr)| match count.as_literal() {
        Some(Value::Integer(count)) => unit.months()?.checked_mul(*count),
        _ => None,
    };
    if parts.iter().filter_map(months).count() > 1 {
        let total = parts.iter().filter_map(months).fold(0, i64::saturating_add);
        parts.retain(|part| months(part).is_none());
        parts.push((TimeUnit::Month, Expr::literal(Value::Integer(total))));
    }
    parts.sort_by_key(|(unit, _)| std::cmp::Reverse(*unit));
    Ok(Operand::Interval(parts))
}

impl Binder<'_> {
    pub(super) fn interval(&mut self, interval: &ast::Interval) -> Result<Operand> {
        if interval.last_field.is_some() {
            return Err(unsupported(interval));
        }
        let count = self.expr(&interval.value)?;
        match (&interval.leading_field, count.as_literal()) {
            (Some(unit), _) => {
                Ok(Operand::Interval(vec![(known_unit(&unit.to_string())?, self.coerced(count, Type::Integer)?)]))
            }
            (None, Some(Value::Text(words))) if words.trim() == "0" => interval_in_words("0 seconds"),
            (None, Some(Value::Text(words))) => interval_in_words(words),
            (None, _) => fail!("an interval needs a unit, as in INTERVAL 3 DAY"),
        }
    }

    /// A span's length, with 30 days to a month.
    pub(super) fn span_micros(&self, span: Operand) -> Result<Expr> {
        let parts = match span {
            Operand::Elapsed(micros) => return Ok(micros),
            Operand::Interval(parts) => parts,
            Operand::Value(duration) if unit_of(&duration).is_some() => return self.in_unit(duration, 6),
            Operand::Value(_) => {
                fail!("a span of time compares only with an INTERVAL", help = "for a number, use DATEDIFF")
            }
        };
        let mut total: Option<Expr> = None;
        for (unit, count) in parts {
            let size = unit.micros().unwrap_or(unit.months().unwrap_or(1) * 30 * MICROS_PER_DAY);
            let micros = match count.as_literal() {
                Some(Value::Integer(count)) if count.checked_mul(size).is_some() => {
                    Expr::literal(Value::Integer(count * size))
                }
                _ => self.arithmetic(count, Arithmetic::Multiply, Expr::literal(Value::Integer(size)))?,
            };
            total = Some(match total {
                Some(total) => self.arithmetic(total, Arithmetic::Add, micros)?,
                None => micros,
            });
        }
        Ok(total.unwrap_or(Expr::literal(Value::Integer(0))))
    }

    pub(super) fn date_arithmetic(&mut self, left: Operand, operator: Arithmetic, right: Operand) -> Result<Operand> {
        use Arithmetic::{Add, Multiply, Subtract};
        use Operand::{Interval, Value as Plain};
        let sign = if operator == Subtract { negative } else { |count| count };
        let counts = |expr: &Expr| matches!(expr.ty, Type::Integer | Type::Null);
        match (left, operator, right) {
            (Plain(moment), Add | Subtract, Interval(parts)) | (Interval(parts), Add, Plain(moment)) => {
                let mut moment = moment;
                for (unit, count) in parts {
                    moment = self.date_add(moment, unit, sign(count))?;
                }
                Ok(Plain(self.promoted_date(moment)))
            }
            (Plain(factor), Multiply, Interval(parts)) | (Interval(parts), Multiply, Plain(factor)) => {
                let factor = self.coerced(factor, Type::Integer)?;
                let times = |(unit, count)| Ok((unit, self.arithmetic(factor.clone(), Multiply, count)?));
                parts.into_iter().map(times).collect::<Result<_>>().map(Interval)
            }
            (Plain(date), Add | Subtract, Plain(days)) | (Plain(days), Add, Plain(date))
                if date.ty == Type::Date && counts(&days) && unit_of(&days).is_none() =>
            {
                self.date_add(date, TimeUnit::Day, sign(days.widened(Type::Integer))).map(Plain)
            }
            (Plain(end), Subtract, Plain(start)) if !counts(&start) => {
                let (start, end) = (self.moment(start)?, self.moment(end)?);
                if (start.ty, end.ty) == (Type::Date, Type::Date) {
                    self.date_diff(TimeUnit::Day, start, end).map(Plain)
                } else {
                    self.date_diff(TimeUnit::Microsecond, start, end).map(Operand::Elapsed)
                }
            }
            _ => {
                fail!("this arithmetic on dates is not supported", help = "add an INTERVAL, or use DATEADD or DATEDIFF")
            }
        }
    }

    pub(super) fn promoted_date(&mut self, moment: Expr) -> Expr {
        if moment.ty == Type::Date && !self.is_written_for(&[Dialect::Snowflake, Dialect::BigQuery]) {
            self.promoted_dates.insert(moment.clone());
        }
        moment
    }

    pub(super) fn date_add(&self, moment: Expr, unit: TimeUnit, count: Expr) -> Result<Expr> {
        let moment = self.moment(moment)?;
        let ty = if unit < TimeUnit::Day { Type::Timestamp } else { moment.ty };
        Ok(Expr::call(Function::DateAdd(unit), vec![moment.widened(ty), self.coerced(count, Type::Integer)?], ty))
    }

    pub(super) fn date_diff(&self, unit: TimeUnit, start: Expr, end: Expr) -> Result<Expr> {
        let (start, end) = (self.moment(start)?, self.moment(end)?);
        let ty = if unit < TimeUnit::Day || start.ty != end.ty { Type::Timestamp } else { start.ty };
        Ok(Expr::call(Function::DateDiff(unit), vec![start.widened(ty), end.widened(ty)], Type::Integer))
    }

    pub(super) fn date_trunc(&mut self, unit: TimeUnit, moment: Expr) -> Result<Expr> {
        let moment = self.moment(moment)?;
        let ty = moment.ty;
        let unchanged = unit == TimeUnit::Microsecond || (ty == Type::Date && unit <= TimeUnit::Day);
        Ok(if unchanged {
            moment.widened(Type::Timestamp)
        } else {
            self.promoted_date(Expr::call(Function::DateTrunc(unit), vec![moment], ty))
        })
    }

    pub(super) fn extract(&self, part: &str, operand: Operand) -> Result<Expr> {
        let part = match (part.trim_matches('\'').to_lowercase().as_str(), time_unit(part.trim_matches('\''))) {
            ("epoch", _) => return self.epoch(operand),
            ("dow" | "dayofweek", _) => DatePart::DayOfWeek,
            ("isodow" | "dayofweekiso", _) => DatePart::IsoDayOfWeek,
            ("doy" | "dayofyear", _) => DatePart::DayOfYear,
            ("dayofmonth", _) | (_, Some(TimeUnit::Day)) => DatePart::Day,
            ("weekofyear" | "weekiso", _) | (_, Some(TimeUnit::Week)) => DatePart::Week,
            (_, Some(TimeUnit::Year)) => DatePart::Year,
            (_, Some(TimeUnit::Quarter)) => DatePart::Quarter,
            (_, Some(TimeUnit::Month)) => DatePart::Month,
            (_, Some(TimeUnit::Hour)) => DatePart::Hour,
            (_, Some(TimeUnit::Minute)) => DatePart::Minute,
            (_, Some(TimeUnit::Second)) => DatePart::Second,
            _ => return Err(unsupported(format_args!("the date part {part}"))),
        };
        let moment = self.moment(operand.into_value()?)?;
        let of_clock = matches!(part, DatePart::Hour | DatePart::Minute | DatePart::Second);
        let moment = if of_clock { moment.widened(Type::Timestamp) } else { moment };
        Ok(Expr::call(Function::Extract(part), vec![moment], Type::Integer))
    }

    fn epoch(&self, operand: Operand) -> Result<Expr> {
        let micros = match operand {
            Operand::Value(moment) => {
                self.date_diff(TimeUnit::Microsecond, Expr::literal(Value::Timestamp(0)), moment)?
            }
            Operand::Elapsed(micros) => micros,
            Operand::Interval(_) => return Err(unsupported("EPOCH of an INTERVAL")),
        };
        self.arithmetic(micros, Arithmetic::Divide, Expr::literal(Value::Integer(MICROS_PER_SECOND)))
    }
}
