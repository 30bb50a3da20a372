//! BigQuery's GoogleSQL.

use super::super::expr::integer;
use super::super::fragment::{Sql, atom, sql};
use super::super::literal::{backslashed, signed};
use super::super::number::may_be_nan;
use super::super::temporal::{standard_extract, unit_name};
use super::{Flavour, Folding, Printer, Syntax, Traits, first_match_only, negated_if, usual_type_name};
use crate::error::Result;
use crate::plan::{Arithmetic, Comparison, DatePart, Decimal, Expr, Function, Pattern, TimeUnit, Type, Value};

/// `NUMERIC` has this many places, and 29 digits before them.
const NUMERIC_PLACES: u8 = 9;

pub struct BigQuery;

impl Syntax for BigQuery {
    fn traits(&self) -> &'static Traits {
        &Traits {
            title: "BigQuery",
            folding: Folding::None,
            reserved: "ASSERT_ROWS_MODIFIED AT CONTAINS CUBE CURRENT CURRENT_DATETIME DEFINE ENUM ESCAPE EXCLUDE EXTRACT \
                FOLLOWING GRAPH_TABLE GROUPS HASH IF IGNORE LOOKUP MATCH_RECOGNIZE MERGE NEW NO NULLS OF OVER PARTITION \
                PRECEDING PROTO RANGE RESPECT ROLLUP ROWS SET STRUCT TREAT UNBOUNDED UNNEST WITHIN",
            flavour: Flavour::Re2,
            type_names: ["STRING", "INT64", "FLOAT64", "DATETIME"],
            nulls_first: [Some(true), Some(false)],
            try_cast: Some("SAFE_CAST"),
            enforces_widths: false,
            has_narrow_numbers: false,
            has_float_remainder: false,
            has_qualify: true,
            divides_integers_as_floats: true,
            like_escapes_by_backslash: true,
            recases_by_context: true,
        }
    }

    fn quoted_name(&self, name: &str) -> Result<String> {
        Ok(format!("`{}`", backslashed(name, '`', r"\`")))
    }

    fn string(&self, text: &str) -> Result<Sql> {
        Ok(atom!("'{}'", backslashed(text, '\'', r"\'")))
    }

    /// A bare number with a point is a float.
    fn decimal(&self, decimal: Decimal) -> Sql {
        let whole_digits = decimal.rescale(0).is_some_and(|whole| whole.fits(29));
        match decimal.scale {
            0 if i64::try_from(decimal.units).is_ok() => signed(decimal.to_string()),
            ..=NUMERIC_PLACES if whole_digits => atom!("NUMERIC '{decimal}'"),
            _ => atom!("BIGNUMERIC '{decimal}'"),
        }
    }

    fn float(&self, number: f64) -> Sql {
        signed(format!("{number:?}"))
    }

    /// A file's timestamps may have been loaded as either `DATETIME` or `TIMESTAMP`, and a string suits both.
    fn timestamp_beside(&self, utc: &str, zoned: bool) -> Sql {
        if zoned { atom!("TIMESTAMP '{utc}+00'") } else { atom!("'{utc}'") }
    }

    fn type_name(&self, ty: Type) -> Option<String> {
        match ty {
            Type::Decimal(..=NUMERIC_PLACES) => Some("NUMERIC".to_owned()),
            Type::Decimal(_) => Some("BIGNUMERIC".to_owned()),
            Type::Binary => Some("BYTES".to_owned()),
            _ => usual_type_name(self.traits(), ty),
        }
    }

    fn unzoned(&self, column: Sql) -> Sql {
        atom!("CAST({column} AS DATETIME)")
    }

    fn zoned_in_utc(&self, column: &Sql) -> Sql {
        atom!("DATETIME({column}, 'UTC')")
    }

    fn local_in_utc(&self, column: &Sql, zone: &str) -> Sql {
        atom!("DATETIME(TIMESTAMP(CAST({column} AS DATETIME), '{zone}'), 'UTC')")
    }

    fn to_text(&self, x: &Sql, ty: Type) -> Option<Sql> {
        Some(match ty {
            Type::Boolean | Type::Integer | Type::Date | Type::Decimal(0) => atom!("CAST({x} AS STRING)"),
            Type::Decimal(scale) => atom!("FORMAT('%.{scale}f', {x})"),
            Type::Timestamp => atom!("FORMAT_DATETIME('%E4Y-%m-%d %H:%M:%E*S', {x})"),
            Type::Time => atom!("FORMAT_TIME('%H:%M:%E*S', {x})"),
            _ => return None,
        })
    }

    /// Here every comparison with NaN is false, but for `<>`. Each addition leaves a NULL result NULL.
    fn with_nan_largest(&self, plain: Sql, comparison: Comparison, operands: [(&Expr, &Sql); 2]) -> Sql {
        let [(high, high_sql), (low, low_sql)] = match comparison {
            Comparison::Less | Comparison::LessOrEqual => [operands[1], operands[0]],
            _ => operands,
        };
        let is_known = low.as_literal().is_some_and(|value| !value.is_null());
        let mut both = vec![self.is_nan(high_sql)];
        match comparison {
            Comparison::Distinct | Comparison::NotDistinct => return plain,
            _ if !may_be_nan(high) => return plain,
            Comparison::Equal | Comparison::NotEqual if !may_be_nan(low) => return plain,
            Comparison::Equal | Comparison::NotEqual => both.push(self.is_nan(low_sql)),
            Comparison::Less | Comparison::Greater if may_be_nan(low) => {
                both.push(negated_if(true, self.is_nan(low_sql)))
            }
            _ if is_known => {}
            _ => both.push(sql!(Predicate, "{} IS NOT NULL", low_sql.side())),
        }
        match comparison {
            Comparison::NotEqual => Sql::all(vec![plain, sql!(Not, "NOT ({})", Sql::all(both))]),
            _ => Sql::any(vec![plain, Sql::all(both)]),
        }
    }

    fn is_nan(&self, x: &Sql) -> Sql {
        atom!("IS_NAN({x})")
    }

    fn decimal_operands(&self, whole: &Expr, operator: Arithmetic, operands: [(&Expr, Sql); 2]) -> Result<(Sql, Sql)> {
        let [(left, a), (right, b)] = operands;
        let is_whole = |operand: &Expr| matches!(operand.as_literal(), Some(Value::Decimal(Decimal { scale: 0, .. })));
        Ok(match whole.ty {
            Type::Decimal(places) if places > NUMERIC_PLACES && operator == Arithmetic::Multiply => {
                (atom!("CAST({a} AS BIGNUMERIC)"), b)
            }
            _ if is_whole(left) && is_whole(right) => (atom!("CAST({a} AS NUMERIC)"), b),
            _ => (a, b),
        })
    }

    fn call(&self, printer: &Printer, function: &Function, arguments: &[Expr]) -> Result<Option<Sql>> {
        Ok(Some(match function {
            Function::Greatest | Function::Least if arguments.len() > 1 => extreme(printer, function, arguments)?,
            Function::Contains => sql!(Predicate, "{} > 0", Sql::call("STRPOS", &printer.exprs(arguments)?)),
            Function::SplitPart => {
                let (text, separator) = (printer.expr(&arguments[0])?, printer.expr(&arguments[1])?);
                let number = integer(&arguments[2]).unwrap_or(1);
                let parts = format!("SPLIT({text}, {separator})");
                let parts = if number < 0 { format!("ARRAY_REVERSE({parts})") } else { parts };
                atom!("COALESCE({parts}[SAFE_ORDINAL({})], LEFT({text}, 0))", number.unsigned_abs())
            }
            _ => return Ok(None),
        }))
    }

    fn matches(&self, printer: &Printer, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        Ok(negated_if(negated, atom!("REGEXP_CONTAINS({text}, {})", raw(&printer.search_pattern(pattern)?)?)))
    }

    fn replace(&self, printer: &Printer, text: &Sql, pattern: &Pattern, replacement: &str, all: bool) -> Result<Sql> {
        let (mut pattern, mut replacement) = (printer.match_pattern(pattern)?, replacement.replace('\\', r"\\"));
        if !all {
            (pattern, replacement) = (first_match_only(&pattern), format!(r"\1{replacement}"));
        }
        Ok(atom!("REGEXP_REPLACE({text}, {}, {})", raw(&pattern)?, self.string(&replacement)?))
    }

    fn extract(&self, part: DatePart, moment: &Sql) -> Sql {
        match part {
            DatePart::Week => atom!("EXTRACT(ISOWEEK FROM {moment})"),
            DatePart::DayOfWeek => sql!(Sum, "EXTRACT(DAYOFWEEK FROM {moment}) - 1"),
            DatePart::IsoDayOfWeek => sql!(Sum, "MOD(EXTRACT(DAYOFWEEK FROM {moment}) + 5, 7) + 1"),
            DatePart::DayOfYear => atom!("EXTRACT(DAYOFYEAR FROM {moment})"),
            _ => standard_extract(part, moment),
        }
    }

    fn date_trunc(&self, unit: TimeUnit, moment: &Sql, ty: Type) -> Sql {
        atom!("{}_TRUNC({moment}, {})", family(ty), if unit == TimeUnit::Week { "ISOWEEK" } else { unit_name(unit) })
    }

    fn date_add(&self, printer: &Printer, unit: TimeUnit, moment: &Expr, count: &Expr) -> Result<Sql> {
        let (start, count) = (printer.expr(moment)?, printer.expr(count)?);
        Ok(atom!("{}_ADD({start}, INTERVAL {count} {})", family(moment.ty), unit_name(unit)))
    }

    fn date_diff(&self, printer: &Printer, unit: TimeUnit, start: &Expr, end: &Expr) -> Result<Sql> {
        Ok(atom!("{}_DIFF({}, {}, {})", family(start.ty), printer.expr(end)?, printer.expr(start)?, unit_name(unit)))
    }
}

fn family(ty: Type) -> &'static str {
    if ty == Type::Date { "DATE" } else { "DATETIME" }
}

/// A pattern reads better without its backslashes doubled.
fn raw(pattern: &str) -> Result<Sql> {
    if pattern.contains('\\') && !pattern.contains('\'') { Ok(atom!("r'{pattern}'")) } else { BigQuery.string(pattern) }
}

/// Its `GREATEST` and `LEAST` are NULL or NaN as soon as one argument is, so each such one gives way to another.
fn extreme(printer: &Printer, function: &Function, arguments: &[Expr]) -> Result<Sql> {
    let all = printer.peers(arguments)?;
    let skips_nan = *function == Function::Least && arguments.iter().any(may_be_nan);
    let numbers: Vec<Sql> = all.iter().filter(|_| skips_nan).map(|x| atom!("IF(IS_NAN({x}), NULL, {x})")).collect();
    let from =
        |list: &[Sql], first: usize| list.iter().cycle().skip(first).take(list.len()).cloned().collect::<Vec<_>>();
    let each = arguments.iter().enumerate().map(|(index, argument)| match argument.as_literal() {
        Some(value) if !value.is_null() && !value.is_nan() => all[index].clone(),
        _ => Sql::call("COALESCE", &[from(&numbers, index), from(&all, index)].concat()),
    });
    Ok(Sql::call(if *function == Function::Least { "LEAST" } else { "GREATEST" }, &each.collect::<Vec<_>>()))
}
