//! Functions on dates and timestamps, as far as the dialects share them.

use super::fragment::{Sql, atom};
use super::printer::Printer;
use crate::error::Result;
use crate::plan::{DatePart, Expr, TimeUnit, Type};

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

    pub(super) fn date_diff(&self, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        if unit == TimeUnit::Week && !self.traits().is_reference {
            return Ok(self.syntax.quotient(&self.date_diff(TimeUnit::Day, start, end)?, &atom!("7")));
        }
        if unit < TimeUnit::Day && start.ty == Type::Date {
            let [start, end] = [start, end].map(|moment| moment.clone().widened(Type::Timestamp));
            return self.date_diff(unit, &start, &end);
        }
        Ok(self.syntax.date_diff(unit, &self.operand(start)?, &self.operand(end)?))
    }
}
