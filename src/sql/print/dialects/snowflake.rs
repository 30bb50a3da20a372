//! Snowflake.

use regex_syntax::hir::Look;

use super::super::analysis::is_zoned;
use super::super::fragment::{Operand, Sql, atom, sql};
use super::super::pattern::Flavour;
use super::super::spelling::{backslashed, loose_float, standard_extract, unit_name};
use super::syntax::{Syntax, negated_if, or_empty};
use super::traits::{Folding, Traits};
use crate::error::Result;
use crate::plan::{Arithmetic, DatePart, Expr, Pattern, TimeUnit, Type};

/// A product is rounded to this many places, unless an operand has more.
const PRODUCT_PLACES: u8 = 12;

const TRAITS: Traits = Traits {
    title: "Snowflake",
    nesting: super::nesting::Nesting::Variant,
    reserved: "ALTER ASOF CONNECT CURRENT DELETE DROP FOLLOWING INCREMENT INSERT MATCH_CONDITION MINUS OF REGEXP \
        REVOKE RLIKE ROW ROWS SAMPLE SET START TRIGGER TRY_CAST UPDATE WHENEVER",
    folding: Folding::Upper,
    flavour: Flavour::Posix,
    escaping_quotes: "'",
    type_names: ["VARCHAR", "BIGINT", "DOUBLE", "TIMESTAMP_NTZ"],
    nulls_first: [None, None],
    has_narrow_numbers: false,
    divides_integers_as_floats: false,
    like_escapes_by_backslash: false,
    try_cast_takes_numbers: false,
    has_is_true: false,
    random: "UNIFORM(0::FLOAT, 1::FLOAT, RANDOM())",
    has_except_all: false,
    offset_needs_limit: true,
    last_value_needs_frame: true,
    listed_names_need_quotes: true,
    integers_are_decimals: true,
    hex_digits: ["LOWER(HEX_ENCODE(", "))"],
    ..Traits::USUAL
};

pub struct Snowflake;

impl Syntax for Snowflake {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    fn string(&self, text: &str) -> Result<Sql> {
        Ok(atom!("'{}'", backslashed(text, '\'', "''")))
    }

    fn float(&self, number: f64) -> Sql {
        atom!("'{}'::DOUBLE", loose_float(number))
    }

    /// Even with an exponent, a bare number is a decimal.
    fn loose_float(&self, number: f64) -> Sql {
        Some(loose_float(number)).filter(|plain| !plain.text.contains('e')).unwrap_or_else(|| self.float(number))
    }

    fn special_float(&self, name: &str) -> Sql {
        atom!("'{}'::DOUBLE", name.replace("Infinity", "inf"))
    }

    fn timestamp(&self, utc: &str) -> Sql {
        atom!("'{utc}'::TIMESTAMP_NTZ")
    }

    fn timestamp_beside(&self, utc: &str, zoned: bool) -> Sql {
        if zoned { atom!("'{utc}+00:00'::TIMESTAMP_TZ") } else { self.timestamp(utc) }
    }

    fn binary(&self, hex: &str) -> Sql {
        atom!("X'{hex}'")
    }

    fn zoned_in_utc(&self, column: &Sql) -> Sql {
        atom!("CONVERT_TIMEZONE('UTC', {column})::TIMESTAMP_NTZ")
    }

    fn utc_in_zone(&self, moment: &Sql, zone: &str) -> Sql {
        atom!("CONVERT_TIMEZONE('UTC', '{zone}', {moment})")
    }

    fn local_in_utc(&self, column: &Sql, zone: &str) -> Sql {
        atom!("CONVERT_TIMEZONE('{zone}', 'UTC', {column})")
    }

    /// Without a format, dates and times follow the session's settings.
    fn to_text(&self, x: &Sql, ty: Type) -> Option<Sql> {
        let without_zeros = |format| atom!("RTRIM(RTRIM(TO_CHAR({x}, '{format}'), '0'), '.')");
        Some(match ty {
            Type::Boolean | Type::Integer => atom!("CAST({x} AS VARCHAR)"),
            Type::Decimal(scale) => atom!("CAST(CAST({x} AS DECIMAL(38, {scale})) AS VARCHAR)"),
            Type::Date => atom!("TO_CHAR({x}, 'YYYY-MM-DD')"),
            Type::Timestamp => without_zeros("YYYY-MM-DD HH24:MI:SS.FF6"),
            Type::Time => without_zeros("HH24:MI:SS.FF6"),
            _ => return None,
        })
    }

    fn parses_strictly(&self, to: Type) -> bool {
        to.is_numeric()
    }

    fn greatest_or_least(&self, is_least: bool, _arguments: &[Expr], printed: Vec<Sql>, _ty: Type) -> Sql {
        Sql::call(if is_least { "LEAST_IGNORE_NULLS" } else { "GREATEST_IGNORE_NULLS" }, &printed)
    }

    fn decimal_operands(&self, whole: &Expr, operator: Arithmetic, operands: [(&Expr, Sql); 2]) -> Result<(Sql, Sql)> {
        let [(left, a), (right, b)] = operands;
        let is_rounded = matches!(whole.ty, Type::Decimal(places) if places > PRODUCT_PLACES);
        if operator == Arithmetic::Multiply && is_rounded && whole.ty != left.ty && whole.ty != right.ty {
            return Err(self.traits().refusal(format!("a product of decimals with more than {PRODUCT_PLACES} places")));
        }
        Ok((a, b))
    }

    fn quotient(&self, x: &Sql, divisor: &Sql) -> Sql {
        atom!("CAST(TRUNC({} / {}) AS BIGINT)", x.factor(), divisor.tight())
    }

    fn log10(&self, x: &Sql) -> Sql {
        atom!("LOG(10, {x})")
    }

    fn position(&self, text: &Sql, part: &Sql) -> Sql {
        atom!("POSITION({part}, {text})")
    }

    fn starts_with(&self, text: &Sql, part: &Sql) -> Sql {
        atom!("STARTSWITH({text}, {part})")
    }

    fn ends_with(&self, text: &Sql, part: &Sql) -> Sql {
        atom!("ENDSWITH({text}, {part})")
    }

    /// `REGEXP_LIKE` wants the whole text to match, and `REGEXP_INSTR` has no position for an empty match.
    fn any_match(&self, text: &Sql, pattern: &Sql, variable: &Sql, condition: &Sql) -> Sql {
        sql!(
            Predicate,
            "ARRAY_SIZE(FILTER(REGEXP_SUBSTR_ALL({text}, {pattern}), {variable} VARCHAR -> {condition})) > 0"
        )
    }

    fn matches(&self, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        let (written, facts) = (self.traits().search_pattern(pattern)?, pattern.hir().properties());
        if facts.look_set_prefix().contains(Look::Start) && facts.look_set_suffix().contains(Look::End) {
            return Ok(negated_if(negated, atom!("REGEXP_LIKE({text}, {})", self.string(&written)?)));
        }
        if facts.minimum_len() == Some(0) {
            let anywhere = self.string(&format!(".*({written}).*"))?;
            return Ok(negated_if(negated, atom!("REGEXP_LIKE({text}, {anywhere}, 's')")));
        }
        Ok(sql!(Predicate, "REGEXP_INSTR({text}, {}) {} 0", self.string(&written)?, if negated { '=' } else { '>' }))
    }

    fn replace(&self, text: &Sql, pattern: &Pattern, replacement: &str, all: bool) -> Result<Sql> {
        let (pattern, replacement) = (self.traits().match_pattern(pattern)?, replacement.replace('\\', r"\\"));
        let first_only = if all { "" } else { ", 1, 1" };
        Ok(atom!("REGEXP_REPLACE({text}, {}, {}{first_only})", self.string(&pattern)?, self.string(&replacement)?))
    }

    fn joined_texts(&self, text: &Sql, arguments: &str, order: &str) -> Sql {
        atom!("CASE WHEN COUNT({text}) > 0 THEN LISTAGG({arguments}) WITHIN GROUP (ORDER BY {order}) END")
    }

    fn captured(&self, text: &Sql, pattern: &Pattern) -> Result<Sql> {
        let (pattern, group) = TRAITS.capture_pattern(pattern)?;
        Ok(or_empty(atom!("REGEXP_SUBSTR({text}, {}, 1, 1, 'e', {group})", self.string(&pattern)?), text))
    }

    fn series(&self, bounds: &str, last: &str, step: &str) -> String {
        let steps = format!("LATERAL FLATTEN(INPUT => ARRAY_GENERATE_RANGE(0, bounds.{last} + 1)) AS steps");
        format!("SELECT bounds.*, CAST(steps.value AS BIGINT) AS {step} FROM {bounds} AS bounds, {steps}")
    }

    /// The parts without `ISO` in their names follow the session's `WEEK_START`.
    fn extract(&self, part: DatePart, moment: &Sql) -> Sql {
        match part {
            DatePart::Week => atom!("WEEKISO({moment})"),
            DatePart::DayOfWeek => sql!(Product, "DAYOFWEEKISO({moment}) % 7"),
            DatePart::IsoDayOfWeek => atom!("DAYOFWEEKISO({moment})"),
            DatePart::DayOfYear => atom!("DAYOFYEAR({moment})"),
            _ => standard_extract(part, moment),
        }
    }

    fn date_trunc(&self, unit: TimeUnit, moment: &Sql, _ty: Type) -> Sql {
        match unit {
            TimeUnit::Week => atom!("DATEADD(DAY, 1 - DAYOFWEEKISO({moment}), DATE_TRUNC('DAY', {moment}))"),
            _ => atom!("DATE_TRUNC('{}', {moment})", unit_name(unit)),
        }
    }

    fn date_add(&self, unit: TimeUnit, moment: &Operand, count: &Operand) -> Sql {
        atom!("DATEADD({}, {}, {})", unit_name(unit), count.sql, moment.sql)
    }

    fn date_diff(&self, unit: TimeUnit, start: &Operand, end: &Operand) -> Sql {
        atom!("DATEDIFF({}, {}, {})", unit_name(unit), start.sql, end.sql)
    }

    /// Its driver reads a time as if it had 0, 3, 6 or 9 places, so that one with any other number arrives too large.
    fn for_driver(&self, x: Operand) -> Sql {
        match x.expr.ty {
            Type::Timestamp if is_zoned(x.expr) => atom!("CONVERT_TIMEZONE('UTC', {})::TIMESTAMP_NTZ(9)", x.sql),
            Type::Timestamp => atom!("CAST({} AS TIMESTAMP_NTZ(9))", x.sql),
            Type::Time => atom!("CAST({} AS TIME(9))", x.sql),
            _ => x.sql,
        }
    }
}
