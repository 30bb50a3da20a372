//! Functions on dates and timestamps, as far as the dialects share them.

use super::Printer;
use super::expr::integer;
use super::fragment::{Sql, atom, sql};
use crate::error::Result;
use crate::plan::{DatePart, Dialect, Expr, TimeUnit, Type};

pub fn unit_name(unit: TimeUnit) -> &'static str {
    match unit {
        TimeUnit::Microsecond => "MICROSECOND",
        TimeUnit::Millisecond => "MILLISECOND",
        TimeUnit::Second => "SECOND",
        TimeUnit::Minute => "MINUTE",
        TimeUnit::Hour => "HOUR",
        TimeUnit::Day => "DAY",
        TimeUnit::Week => "WEEK",
        TimeUnit::Month => "MONTH",
        TimeUnit::Quarter => "QUARTER",
        TimeUnit::Year => "YEAR",
    }
}

/// `EXTRACT` with PostgreSQL's names for the parts.
pub fn standard_extract(part: DatePart, moment: &Sql) -> Sql {
    let name = match part {
        DatePart::Year => "YEAR",
        DatePart::Quarter => "QUARTER",
        DatePart::Month => "MONTH",
        DatePart::Week => "WEEK",
        DatePart::Day => "DAY",
        DatePart::DayOfWeek => "DOW",
        DatePart::IsoDayOfWeek => "ISODOW",
        DatePart::DayOfYear => "DOY",
        DatePart::Hour => "HOUR",
        DatePart::Minute => "MINUTE",
        DatePart::Second => "SECOND",
    };
    atom!("EXTRACT({name} FROM {moment})")
}

impl Printer<'_> {
    pub(super) fn extract(&self, part: DatePart, moment: &Expr) -> Result<Sql> {
        let needs_clock =
            moment.ty == Type::Date && matches!(part, DatePart::Hour | DatePart::Minute | DatePart::Second);
        let moment = if needs_clock { self.as_timestamp(moment)? } else { self.expr(moment)? };
        Ok(self.syntax.extract(part, &moment))
    }

    fn as_timestamp(&self, moment: &Expr) -> Result<Sql> {
        self.expr(&moment.clone().widened(Type::Timestamp))
    }

    pub(super) fn truncated(&self, unit: TimeUnit, moment: &Expr) -> Result<Sql> {
        let sql = self.expr(moment)?;
        let finest = if moment.ty == Type::Date { TimeUnit::Day } else { TimeUnit::Microsecond };
        Ok(if unit <= finest { sql } else { self.syntax.date_trunc(unit, &sql, moment.ty) })
    }

    /// `moment + INTERVAL`, as DuckDB and PostgreSQL have it.
    pub(super) fn plus_interval(&self, unit: TimeUnit, moment: &Expr, count: &Expr) -> Result<Sql> {
        let start = self.expr(moment)?;
        let (step, name) = if unit == TimeUnit::Quarter { (3, "MONTH") } else { (1, unit_name(unit)) };
        let in_days = moment.ty == Type::Date && unit == TimeUnit::Day;
        let interval =
            |count: u64| format!("INTERVAL '{count} {}{}'", name.to_lowercase(), if count == 1 { "" } else { "s" });
        let sum = match integer(count).and_then(|count| i32::try_from(count).ok()) {
            Some(count) => {
                let size = u64::from(count.unsigned_abs()) * step;
                let span = if in_days { size.to_string() } else { interval(size) };
                sql!(Sum, "{} {} {span}", start.term(), if count < 0 { '-' } else { '+' })
            }
            None if in_days => sql!(Sum, "{} + {}", start.term(), self.count(count)?.factor()),
            None => sql!(Sum, "{} + {} * {}", start.term(), self.expr(count)?.factor(), interval(step)),
        };
        Ok(if moment.ty == Type::Date && !in_days { atom!("CAST({sum} AS DATE)") } else { sum })
    }

    pub(super) fn date_diff(&self, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        if unit == TimeUnit::Week && !self.is(Dialect::DuckDb) {
            return Ok(self.syntax.quotient(&self.date_diff(TimeUnit::Day, start, end)?, 7));
        }
        if unit < TimeUnit::Day && start.ty == Type::Date {
            let [start, end] = [start, end].map(|moment| moment.clone().widened(Type::Timestamp));
            return self.date_diff(unit, &start, &end);
        }
        self.syntax.date_diff(self, unit, start, end)
    }

    /// The years, quarters or months between two moments, from their parts.
    pub(super) fn calendar_diff(&self, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        let apart =
            |part| Result::<Sql>::Ok(sql!(Sum, "{} - {}", self.extract(part, end)?, self.extract(part, start)?));
        let years = apart(DatePart::Year)?;
        Ok(match unit {
            TimeUnit::Quarter => sql!(Sum, "({years}) * 4 + {}", apart(DatePart::Quarter)?),
            TimeUnit::Month => sql!(Sum, "({years}) * 12 + {}", apart(DatePart::Month)?),
            _ => years,
        })
    }

    pub(super) fn as_date(&self, moment: &Expr) -> Result<Sql> {
        let sql = self.expr(moment)?;
        Ok(if moment.ty == Type::Date { sql } else { atom!("CAST({sql} AS DATE)") })
    }
}
