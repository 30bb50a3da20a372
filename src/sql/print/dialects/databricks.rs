//! Databricks SQL, in the part of it that Apache Spark also runs.

use super::super::fragment::{Sql, atom, sql};
use super::super::literal::backslashed;
use super::super::refusal;
use super::super::temporal::{standard_extract, unit_name};
use super::{Flavour, Folding, Printer, Syntax, Traits, first_match_only, usual_type_name};
use crate::error::Result;
use crate::plan::{Arithmetic, DatePart, Expr, Function, Pattern, TimeUnit, Type};

/// Spark rounds a decimal result to this many places rather than exceed 38 digits.
const SURE_PLACES: u8 = 6;

pub struct Databricks;

impl Syntax for Databricks {
    fn traits(&self) -> &'static Traits {
        &Traits {
            title: "Databricks",
            folding: Folding::None,
            reserved: "ANTI AUTHORIZATION CALL COLLATION CURRENT_PATH ESCAPE EXECUTE FILTER MINUS ONLY OVERLAPS PRIMARY \
                REFERENCES SEMI SQL TIME UNKNOWN WITHIN",
            flavour: Flavour::Java,
            type_names: ["STRING", "BIGINT", "DOUBLE", "TIMESTAMP_NTZ"],
            nulls_first: [Some(true), Some(false)],
            try_cast: Some("TRY_CAST"),
            enforces_widths: true,
            has_narrow_numbers: true,
            has_float_remainder: true,
            has_qualify: false,
            divides_integers_as_floats: true,
            like_escapes_by_backslash: true,
            recases_by_context: true,
        }
    }

    fn quoted_name(&self, name: &str) -> Result<String> {
        if name.contains("${") {
            return Err(refusal(self, format!("the name '{name}', in which it would replace ${{…}} as a variable")));
        }
        Ok(format!("`{}`", name.replace('`', "``")))
    }

    /// Spark replaces `${name}` before it parses, even inside a string.
    fn string(&self, text: &str) -> Result<Sql> {
        Ok(atom!("'{}'", backslashed(text, '\'', r"\'").replace("${", r"$\u007B")))
    }

    fn timestamp_beside(&self, utc: &str, zoned: bool) -> Sql {
        if zoned { atom!("TIMESTAMP '{utc}Z'") } else { self.timestamp(utc) }
    }

    fn binary(&self, hex: &str) -> Sql {
        atom!("X'{hex}'")
    }

    fn type_name(&self, ty: Type) -> Option<String> {
        usual_type_name(self.traits(), ty).filter(|_| ty != Type::Time)
    }

    /// Its zone functions go by way of the session's wall clock, which repeats an hour each autumn.
    fn zoned_in_utc(&self, column: &Sql) -> Sql {
        sql!(Sum, "TIMESTAMP_NTZ '1970-01-01' + UNIX_MICROS({column}) * INTERVAL '0.000001' SECOND")
    }

    fn local_in_utc(&self, column: &Sql, zone: &str) -> Sql {
        atom!("CONVERT_TIMEZONE('{zone}', 'UTC', {column})")
    }

    fn to_text(&self, x: &Sql, ty: Type) -> Option<Sql> {
        match ty {
            Type::Boolean | Type::Integer | Type::Date | Type::Timestamp => Some(atom!("CAST({x} AS STRING)")),
            Type::Decimal(scale) => Some(atom!("CAST(CAST({x} AS DECIMAL(38, {scale})) AS STRING)")),
            _ => None,
        }
    }

    fn decimal_operands(&self, whole: &Expr, operator: Arithmetic, operands: [(&Expr, Sql); 2]) -> Result<(Sql, Sql)> {
        let [a, b] = operands.map(|(operand, sql)| match (whole.ty, operand.ty) {
            (Type::Decimal(places), Type::Decimal(own)) if places > SURE_PLACES && operand.as_literal().is_none() => {
                let (digits, scale) = if operator == Arithmetic::Multiply { (18, own) } else { (37, places) };
                atom!("CAST({sql} AS DECIMAL({}, {scale}))", scale.max(digits))
            }
            _ => sql,
        });
        Ok((a, b))
    }

    /// Spark's are integers, in which NaN is 0. A float of 1e16 or more is whole already.
    fn to_whole(&self, name: &str, x: &Sql, ty: Type) -> Sql {
        let whole = match name {
            "TRUNC" => atom!("CASE WHEN {} < 0 THEN CEIL({x}) ELSE FLOOR({x}) END", x.side()),
            _ => atom!("{name}({x})"),
        };
        if ty == Type::Float { atom!("CASE WHEN ABS({x}) < 1e16 THEN {whole} ELSE {x} END") } else { whole }
    }

    fn round_half_even(&self, x: &Sql) -> Sql {
        atom!("RINT({x})")
    }

    fn quotient(&self, x: &Sql, divisor: i64) -> Sql {
        sql!(Product, "{} DIV {divisor}", x.factor())
    }

    fn call(&self, printer: &Printer, function: &Function, arguments: &[Expr]) -> Result<Option<Sql>> {
        let name = match function {
            Function::Position => "INSTR",
            Function::StartsWith => "STARTSWITH",
            Function::EndsWith => "ENDSWITH",
            _ => return Ok(None),
        };
        Ok(Some(Sql::call(name, &printer.exprs(arguments)?)))
    }

    fn matches(&self, printer: &Printer, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        let pattern = self.string(&printer.search_pattern(pattern)?)?;
        Ok(sql!(Predicate, "{} {}RLIKE {pattern}", text.side(), if negated { "NOT " } else { "" }))
    }

    fn replace(&self, printer: &Printer, text: &Sql, pattern: &Pattern, replacement: &str, all: bool) -> Result<Sql> {
        let (mut pattern, mut replacement) =
            (printer.match_pattern(pattern)?, replacement.replace('\\', r"\\").replace('$', r"\$"));
        if !all {
            (pattern, replacement) = (first_match_only(&pattern), format!("$1{replacement}"));
        }
        Ok(atom!("REGEXP_REPLACE({text}, {}, {})", self.string(&pattern)?, self.string(&replacement)?))
    }

    fn extract(&self, part: DatePart, moment: &Sql) -> Sql {
        match part {
            DatePart::DayOfWeek => sql!(Sum, "DAYOFWEEK({moment}) - 1"),
            DatePart::IsoDayOfWeek => sql!(Sum, "WEEKDAY({moment}) + 1"),
            DatePart::Second => atom!("SECOND({moment})"),
            _ => standard_extract(part, moment),
        }
    }

    /// Spark's `DATE_TRUNC` works in the session's zone, where some hours don't exist.
    fn date_trunc(&self, unit: TimeUnit, moment: &Sql, ty: Type) -> Sql {
        let name = unit_name(unit);
        let date =
            if unit <= TimeUnit::Day { atom!("CAST({moment} AS DATE)") } else { atom!("TRUNC({moment}, '{name}')") };
        let midnight = atom!("CAST({date} AS TIMESTAMP_NTZ)");
        match unit {
            _ if ty == Type::Date => date,
            _ if unit >= TimeUnit::Day => midnight,
            _ => atom!("TIMESTAMPADD({name}, {}, {midnight})", spans(unit, &midnight, moment)),
        }
    }

    fn date_add(&self, printer: &Printer, unit: TimeUnit, moment: &Expr, count: &Expr) -> Result<Sql> {
        let start = printer.expr(moment)?;
        if moment.ty != Type::Date {
            return Ok(atom!("TIMESTAMPADD({}, {}, {start})", unit_name(unit), printer.expr(count)?));
        }
        let (name, step) =
            unit.months().map_or(("DATE_ADD", if unit == TimeUnit::Week { 7 } else { 1 }), |step| ("ADD_MONTHS", step));
        let count = printer.count(count)?;
        Ok(if step == 1 {
            atom!("{name}({start}, {count})")
        } else {
            atom!("{name}({start}, {} * {step})", count.factor())
        })
    }

    fn date_diff(&self, printer: &Printer, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        Ok(match unit {
            TimeUnit::Day => atom!("DATEDIFF({}, {})", printer.as_date(end)?, printer.as_date(start)?),
            _ if unit > TimeUnit::Day => printer.calendar_diff(unit, start, end)?,
            _ => {
                let (start, end) = (printer.truncated(unit, start)?, printer.truncated(unit, end)?);
                spans(unit, &start, &end)
            }
        })
    }
}

/// The whole units between two timestamps. `TIMESTAMPDIFF` would count them in the session's zone.
fn spans(unit: TimeUnit, start: &Sql, end: &Sql) -> Sql {
    sql!(Product, "({} - {}) DIV INTERVAL 1 {}", end.term(), start.factor(), unit_name(unit))
}
