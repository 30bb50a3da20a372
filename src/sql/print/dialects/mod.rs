//! What a dialect says about itself. A method's default is the form that most of them take.

mod bigquery;
mod databricks;
mod duckdb;
mod postgres;
mod snowflake;

use super::Printer;
use super::fragment::{Sql, atom, sql};
use super::literal::{float_with_exponent, loose_float, signed};
use super::pattern::Flavour;
use super::temporal::{standard_extract, unit_name};
use crate::error::Result;
use crate::plan::{Arithmetic, Comparison, DatePart, Decimal, Dialect, Expr, Function, Pattern, TimeUnit, Type};

pub fn syntax(dialect: Dialect) -> &'static dyn Syntax {
    match dialect {
        Dialect::DuckDb => &duckdb::DuckDb,
        Dialect::Snowflake => &snowflake::Snowflake,
        Dialect::Databricks => &databricks::Databricks,
        Dialect::BigQuery => &bigquery::BigQuery,
        Dialect::Postgres => &postgres::Postgres,
    }
}

/// What becomes of a name without quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// It matches in any letter case.
    None,
    Lower,
    Upper,
}

pub struct Traits {
    pub title: &'static str,
    pub folding: Folding,
    /// Beyond those that all dialects reserve.
    pub reserved: &'static str,
    pub flavour: Flavour,
    /// The names of text, integers, floats and timestamps without a zone.
    pub type_names: [&'static str; 4],
    /// Whether NULLs come first in ascending and in descending order. `None` where it is a setting.
    pub nulls_first: [Option<bool>; 2],
    pub try_cast: Option<&'static str>,
    /// `TRY_CAST` to `SMALLINT` and the like is NULL for a number that does not fit.
    pub enforces_widths: bool,
    /// It has integers and floats of under 64 bits.
    pub has_narrow_numbers: bool,
    pub has_float_remainder: bool,
    pub has_qualify: bool,
    pub divides_integers_as_floats: bool,
    pub like_escapes_by_backslash: bool,
    /// `LOWER` follows Unicode's special cases, such as the sigma at the end of a word.
    pub recases_by_context: bool,
}

pub trait Syntax: Sync {
    fn traits(&self) -> &'static Traits;

    fn quoted_name(&self, name: &str) -> Result<String> {
        Ok(double_quoted(name))
    }

    fn string(&self, text: &str) -> Result<Sql>;

    fn decimal(&self, decimal: Decimal) -> Sql {
        signed(decimal.to_string())
    }

    /// A finite float, with that type.
    fn float(&self, number: f64) -> Sql {
        float_with_exponent(number)
    }

    /// A finite float beside an operand that has that type.
    fn loose_float(&self, number: f64) -> Sql {
        loose_float(number)
    }

    /// `NaN`, `Infinity` or `-Infinity`.
    fn special_float(&self, name: &str) -> Sql {
        atom!("CAST('{name}' AS {})", self.traits().type_names[2])
    }

    fn timestamp(&self, utc: &str) -> Sql {
        atom!("{} '{utc}'", self.traits().type_names[3])
    }

    /// A literal to compare with a column as it is stored.
    fn timestamp_beside(&self, utc: &str, zoned: bool) -> Sql {
        if zoned { atom!("TIMESTAMPTZ '{utc}+00'") } else { self.timestamp(utc) }
    }

    fn binary(&self, hex: &str) -> Sql {
        atom!("FROM_HEX('{hex}')")
    }

    fn type_name(&self, ty: Type) -> Option<String> {
        usual_type_name(self.traits(), ty)
    }

    /// A timestamp column that is taken to have no zone.
    fn unzoned(&self, column: Sql) -> Sql {
        column
    }

    fn zoned_in_utc(&self, column: &Sql) -> Sql {
        atom!("({column} AT TIME ZONE 'UTC')")
    }

    fn local_in_utc(&self, column: &Sql, zone: &str) -> Sql {
        atom!("({column} AT TIME ZONE '{zone}' AT TIME ZONE 'UTC')")
    }

    /// As DuckDB spells the value, or `None`.
    fn to_text(&self, x: &Sql, ty: Type) -> Option<Sql>;

    /// Corrects a comparison of two operands, each with its SQL, where the engine's NaN is not the largest float.
    fn with_nan_largest(&self, plain: Sql, _comparison: Comparison, _operands: [(&Expr, &Sql); 2]) -> Sql {
        plain
    }

    fn is_nan(&self, x: &Sql) -> Sql {
        sql!(Predicate, "{} = {}", x.side(), self.special_float("NaN"))
    }

    /// Operands under which the result keeps all its places.
    fn decimal_operands(
        &self,
        _whole: &Expr,
        _operator: Arithmetic,
        operands: [(&Expr, Sql); 2],
    ) -> Result<(Sql, Sql)> {
        let [(_, a), (_, b)] = operands;
        Ok((a, b))
    }

    /// `TRUNC`, `FLOOR` or `CEIL`, under which a float stays a float.
    fn to_whole(&self, name: &str, x: &Sql, _ty: Type) -> Sql {
        atom!("{name}({x})")
    }

    /// Of a float.
    fn round_half_away(&self, x: &Sql) -> Sql {
        atom!("ROUND({x})")
    }

    /// Of a float.
    fn round_half_even(&self, x: &Sql) -> Sql {
        atom!("CASE WHEN ABS({0} - TRUNC({x})) = 0.5 THEN 2 * ROUND({0} / 2) ELSE ROUND({x}) END", x.factor())
    }

    /// Of integers, towards zero.
    fn quotient(&self, x: &Sql, divisor: i64) -> Sql {
        atom!("DIV({x}, {divisor})")
    }

    /// Its own form of a call, or `None` for the shared one.
    fn call(&self, _printer: &Printer, _function: &Function, _arguments: &[Expr]) -> Result<Option<Sql>> {
        Ok(None)
    }

    fn matches(&self, printer: &Printer, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql>;

    fn replace(&self, printer: &Printer, text: &Sql, pattern: &Pattern, replacement: &str, all: bool) -> Result<Sql> {
        let (pattern, replacement) = (printer.match_pattern(pattern)?, replacement.replace('\\', r"\\"));
        let flags = if all { ", 'g'" } else { "" };
        Ok(atom!("REGEXP_REPLACE({text}, {}, {}{flags})", self.string(&pattern)?, self.string(&replacement)?))
    }

    fn extract(&self, part: DatePart, moment: &Sql) -> Sql {
        standard_extract(part, moment)
    }

    /// The unit is coarser than the type's own.
    fn date_trunc(&self, unit: TimeUnit, moment: &Sql, ty: Type) -> Sql {
        let unit = unit_name(unit).to_lowercase();
        match ty {
            Type::Date => atom!("CAST(DATE_TRUNC('{unit}', CAST({moment} AS TIMESTAMP)) AS DATE)"),
            _ => atom!("DATE_TRUNC('{unit}', {moment})"),
        }
    }

    fn date_add(&self, printer: &Printer, unit: TimeUnit, moment: &Expr, count: &Expr) -> Result<Sql> {
        printer.plus_interval(unit, moment, count)
    }

    /// Dates come only with units from a day up.
    fn date_diff(&self, printer: &Printer, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql>;
}

fn double_quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn usual_type_name(traits: &Traits, ty: Type) -> Option<String> {
    let [text, integer, float, timestamp] = traits.type_names;
    Some(match ty {
        Type::Text => text.to_owned(),
        Type::Integer => integer.to_owned(),
        Type::Float => float.to_owned(),
        Type::Timestamp => timestamp.to_owned(),
        Type::Decimal(scale) => format!("DECIMAL(38, {scale})"),
        Type::Boolean | Type::Date | Type::Time | Type::Binary => ty.name().to_uppercase(),
        Type::Null | Type::Nested => return None,
    })
}

fn negated_if(negated: bool, call: Sql) -> Sql {
    if negated { sql!(Not, "NOT {call}") } else { call }
}

/// For an engine that can only replace every match: a pattern that matches once, with the text before it in group 1.
fn first_match_only(pattern: &str) -> String {
    format!(r"^([\s\S]*?)(?:{pattern})")
}
