//! PostgreSQL 14 and later.

use super::super::fragment::{Sql, atom, sql};
use super::super::literal::{backslashed, is_unseen, loose_float};
use super::super::refusal;
use super::super::temporal::standard_extract;
use super::{Flavour, Folding, Printer, Syntax, Traits, double_quoted, usual_type_name};
use crate::error::Result;
use crate::plan::{DatePart, Expr, Function, MICROS_PER_SECOND, Pattern, TimeUnit, Type};

pub struct Postgres;

impl Syntax for Postgres {
    fn traits(&self) -> &'static Traits {
        &Traits {
            title: "PostgreSQL",
            folding: Folding::Lower,
            reserved: "ANALYSE ANALYZE ASYMMETRIC AUTHORIZATION BINARY COLLATION CONCURRENTLY DEFERRABLE DO FREEZE \
                INITIALLY ISNULL NOTNULL ONLY OVERLAPS PLACING PRIMARY REFERENCES RETURNING SIMILAR SYMMETRIC \
                SYSTEM_USER VARIADIC VERBOSE",
            flavour: Flavour::Are,
            type_names: ["TEXT", "BIGINT", "DOUBLE PRECISION", "TIMESTAMP"],
            nulls_first: [Some(false), Some(true)],
            try_cast: None,
            enforces_widths: false,
            has_narrow_numbers: true,
            has_float_remainder: false,
            has_qualify: false,
            divides_integers_as_floats: false,
            like_escapes_by_backslash: true,
            recases_by_context: false,
        }
    }

    fn quoted_name(&self, name: &str) -> Result<String> {
        if !name.contains(is_unseen) {
            return Ok(double_quoted(name));
        }
        let escaped =
            |it: char| if is_unseen(it) || it == '\\' { format!(r"\{:04X}", u32::from(it)) } else { it.into() };
        Ok(format!("U&{}", double_quoted(&name.chars().map(escaped).collect::<String>())))
    }

    fn string(&self, text: &str) -> Result<Sql> {
        if text.contains('\0') {
            return Err(refusal(self, "text with a NUL character"));
        }
        Ok(match text.contains(is_unseen) {
            true => atom!("E'{}'", backslashed(text, '\'', "''")),
            false => atom!("'{}'", text.replace('\'', "''")),
        })
    }

    fn float(&self, number: f64) -> Sql {
        atom!("CAST({} AS DOUBLE PRECISION)", loose_float(number))
    }

    fn binary(&self, hex: &str) -> Sql {
        atom!("DECODE('{hex}', 'hex')")
    }

    fn type_name(&self, ty: Type) -> Option<String> {
        if ty == Type::Binary { Some("BYTEA".to_owned()) } else { usual_type_name(self.traits(), ty) }
    }

    fn to_text(&self, x: &Sql, ty: Type) -> Option<Sql> {
        Some(match ty {
            Type::Boolean | Type::Integer | Type::Time => atom!("CAST({x} AS TEXT)"),
            Type::Decimal(scale) => atom!("CAST(ROUND({x}, {scale}) AS TEXT)"),
            Type::Date => atom!("TO_CHAR(CAST({x} AS TIMESTAMP), 'YYYY-MM-DD')"),
            Type::Timestamp => atom!("RTRIM(RTRIM(TO_CHAR({x}, 'YYYY-MM-DD HH24:MI:SS.US'), '0'), '.')"),
            _ => return None,
        })
    }

    fn round_half_away(&self, x: &Sql) -> Sql {
        atom!("CASE WHEN ABS({0} - TRUNC({x})) = 0.5 THEN TRUNC({x}) + SIGN({x}) ELSE ROUND({x}) END", x.term())
    }

    fn round_half_even(&self, x: &Sql) -> Sql {
        atom!("ROUND({x})")
    }

    fn call(&self, printer: &Printer, function: &Function, arguments: &[Expr]) -> Result<Option<Sql>> {
        if !matches!(function, Function::EndsWith | Function::Contains) {
            return Ok(None);
        }
        let (text, part) = (printer.expr(&arguments[0])?, printer.expr(&arguments[1])?);
        Ok(Some(match function {
            Function::EndsWith => sql!(Predicate, "RIGHT({text}, LENGTH({part})) = {}", part.side()),
            _ => sql!(Predicate, "STRPOS({text}, {part}) > 0"),
        }))
    }

    fn matches(&self, printer: &Printer, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        let pattern = self.string(&printer.search_pattern(pattern)?)?;
        Ok(sql!(Predicate, "{} {} {pattern}", text.tight(), if negated { "!~" } else { "~" }))
    }

    fn extract(&self, part: DatePart, moment: &Sql) -> Sql {
        let number = standard_extract(part, moment);
        if part == DatePart::Second { atom!("FLOOR({number})") } else { number }
    }

    fn date_diff(&self, printer: &Printer, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        Ok(match unit.micros() {
            None => printer.calendar_diff(unit, start, end)?,
            Some(_) if unit == TimeUnit::Day => {
                sql!(Sum, "{} - {}", printer.as_date(end)?.term(), printer.as_date(start)?.factor())
            }
            Some(micros) => {
                let (start, end) = (printer.truncated(unit, start)?, printer.truncated(unit, end)?);
                let scale = match micros {
                    MICROS_PER_SECOND => String::new(),
                    ..MICROS_PER_SECOND => format!(" * {}", MICROS_PER_SECOND / micros),
                    _ => format!(" / {}", micros / MICROS_PER_SECOND),
                };
                atom!("CAST(EXTRACT(EPOCH FROM {} - {}){scale} AS BIGINT)", end.term(), start.factor())
            }
        })
    }
}
