//! BigQuery's GoogleSQL.

use super::super::analysis::{integer, may_be_nan};
use super::super::fragment::{Operand, Sql, atom, sql};
use super::super::spelling::{OFFSET, backslashed, signed, standard_extract, unit_name};
use super::syntax::{AggregateCall, Syntax, first_match_only, negated_if, or_empty};
use super::traits::Traits;
use crate::error::Result;
use crate::plan::{Arithmetic, Comparison, DatePart, Decimal, Expr, Pattern, TimeUnit, Type, Value};

/// `NUMERIC` has this many places, and 29 digits before them.
const NUMERIC_PLACES: u8 = 9;

const TRAITS: Traits = Traits {
    title: "BigQuery",
    nesting: super::nesting::Nesting::JsonValue,
    reserved: "ASSERT_ROWS_MODIFIED AT CONTAINS CUBE CURRENT CURRENT_DATETIME DEFINE ENUM ESCAPE EXCLUDE EXTRACT \
        FOLLOWING GRAPH_TABLE GROUPS HASH IF IGNORE LOOKUP MATCH_RECOGNIZE MERGE NEW NO NULLS OF OVER PARTITION \
        PRECEDING PROTO RANGE RESPECT ROLLUP ROWS SET STRUCT TREAT UNBOUNDED UNNEST WITHIN",
    escaping_quotes: "'`",
    type_names: ["STRING", "INT64", "FLOAT64", "DATETIME"],
    try_cast: Some("SAFE_CAST"),
    has_narrow_numbers: false,
    has_float_remainder: false,
    table_name_hides_column: true,
    one_row_table: Some("UNNEST([1])"),
    casts_take_precision: false,
    sums_in_64_bits: true,
    nan_is_largest: false,
    has_float_keys: false,
    has_ilike: false,
    bills_whole_columns: true,
    random: "RAND()",
    has_except_all: false,
    set_operators_need_distinct: true,
    recognises_group_keys: false,
    offset_needs_limit: true,
    frames_fix_null_order: true,
    hex_digits: ["TO_HEX(", ")"],
    ..Traits::USUAL
};

pub struct BigQuery;

impl Syntax for BigQuery {
    fn traits(&self) -> &'static Traits {
        &TRAITS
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
            _ => self.traits().usual_type_name(ty),
        }
    }

    fn unzoned(&self, column: Sql) -> Sql {
        atom!("CAST({column} AS DATETIME)")
    }

    fn zoned_in_utc(&self, column: &Sql) -> Sql {
        atom!("DATETIME({column}, 'UTC')")
    }

    fn utc_in_zone(&self, moment: &Sql, zone: &str) -> Sql {
        atom!("DATETIME(TIMESTAMP({moment}, 'UTC'), '{zone}')")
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

    fn to_json(&self, x: &Sql) -> Sql {
        atom!("NULLIF(TO_JSON_STRING({x}), 'null')")
    }

    fn text_to_decimal(&self, x: &Sql, scale: u8, lenient: bool) -> Sql {
        atom!("ROUND({}, {scale})", TRAITS.cast(x, "BIGNUMERIC", lenient))
    }

    /// Its cast takes neither an offset, nor a clock without seconds, nor a clock after a date.
    fn text_to_moment(&self, x: &Sql, to: Type, lenient: bool) -> Sql {
        let bare = format!(r"REGEXP_REPLACE(TRIM(REPLACE({x}, '/', '-')), r'(:[\d:.]+){OFFSET}$', r'\1')");
        let with_seconds = atom!(r"REGEXP_REPLACE({bare}, r'([ T]\d+:\d+)$', r'\1:00')");
        let moment = TRAITS.cast(&with_seconds, "DATETIME", lenient);
        if to == Type::Date { atom!("CAST({moment} AS DATE)") } else { moment }
    }

    /// Its `MIN` is NaN as soon as one value is.
    fn min(&self, x: Operand, call: AggregateCall) -> Sql {
        let plain = call("MIN", &x.sql);
        if may_be_nan(x.expr) { atom!("COALESCE({}, {plain})", call("MIN", &nan_to_null(&x.sql))) } else { plain }
    }

    /// Its own are NULL or NaN as soon as one argument is, so each such argument is replaced by another.
    fn greatest_or_least(&self, is_least: bool, arguments: &[Expr], printed: Vec<Sql>, _ty: Type) -> Sql {
        let skips_nan = is_least && arguments.iter().any(may_be_nan);
        let numbers: Vec<Sql> = printed.iter().filter(|_| skips_nan).map(nan_to_null).collect();
        let rotated =
            |list: &[Sql], first: usize| list.iter().cycle().skip(first).take(list.len()).cloned().collect::<Vec<_>>();
        let each = arguments.iter().enumerate().map(|(index, argument)| match argument.as_literal() {
            Some(value) if !value.is_null() && !value.is_nan() => printed[index].clone(),
            _ => Sql::call("COALESCE", &[rotated(&numbers, index), rotated(&printed, index)].concat()),
        });
        Sql::call(if is_least { "LEAST" } else { "GREATEST" }, &each.collect::<Vec<_>>())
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

    fn remainder(&self, a: &Sql, b: &Sql) -> Sql {
        atom!("MOD({a}, {b})")
    }

    /// It rounds an integer as a float.
    fn round_exact(&self, x: &Sql, places: i8, ty: Type) -> Sql {
        match ty {
            Type::Integer => atom!("CAST(ROUND(CAST({x} AS NUMERIC), {places}) AS INT64)"),
            _ => atom!("ROUND({x}, {places})"),
        }
    }

    fn contains(&self, text: &Sql, part: &Sql) -> Sql {
        sql!(Predicate, "STRPOS({text}, {part}) > 0")
    }

    fn split_part(&self, text: &Sql, separator: &Sql, number: &Operand) -> Sql {
        let number = integer(number.expr).unwrap_or(1);
        let parts = format!("SPLIT({text}, {separator})");
        let parts = if number < 0 { format!("ARRAY_REVERSE({parts})") } else { parts };
        atom!("COALESCE({parts}[SAFE_ORDINAL({})], LEFT({text}, 0))", number.unsigned_abs())
    }

    /// Its `PERCENTILE_CONT` is a window function only, and `APPROX_QUANTILES` is not exact.
    fn percentile(&self, x: &Sql, fraction: Decimal) -> Sql {
        let place = format!("NUMERIC '{fraction}' * (COUNT({x}) - 1)");
        let [low, high] = ["FLOOR", "CEIL"].map(|rounding| {
            format!(
                "ARRAY_AGG({x} IGNORE NULLS ORDER BY IS_NAN({x}), {x})[SAFE_OFFSET(CAST({rounding}({place}) AS INT64))]"
            )
        });
        atom!("IF({low} = {high}, {low}, {low} + ({high} - {low}) * CAST(MOD({place}, 1) AS FLOAT64))")
    }

    fn any_match(&self, text: &Sql, pattern: &Sql, variable: &Sql, condition: &Sql) -> Sql {
        atom!("EXISTS(SELECT 1 FROM UNNEST(REGEXP_EXTRACT_ALL({text}, {pattern})) AS {variable} WHERE {condition})")
    }

    fn matches(&self, text: &Sql, pattern: &Pattern, negated: bool) -> Result<Sql> {
        Ok(negated_if(negated, atom!("REGEXP_CONTAINS({text}, {})", raw(&self.traits().search_pattern(pattern)?)?)))
    }

    fn replace(&self, text: &Sql, pattern: &Pattern, replacement: &str, all: bool) -> Result<Sql> {
        let (mut pattern, mut replacement) = (self.traits().match_pattern(pattern)?, replacement.replace('\\', r"\\"));
        if !all {
            (pattern, replacement) = (first_match_only(&pattern), format!(r"\1{replacement}"));
        }
        Ok(atom!("REGEXP_REPLACE({text}, {}, {})", raw(&pattern)?, self.string(&replacement)?))
    }

    fn captured(&self, text: &Sql, pattern: &Pattern) -> Result<Sql> {
        Ok(or_empty(atom!("REGEXP_EXTRACT({text}, {})", raw(&TRAITS.capture_pattern(pattern)?.0)?), text))
    }

    fn table_listing(&self, schema: Option<&str>, _path: &[String]) -> Result<(String, usize)> {
        let prefix = schema.map(|schema| format!("{schema}.")).unwrap_or_default();
        Ok((format!("SELECT table_name FROM {prefix}INFORMATION_SCHEMA.TABLES"), 0))
    }

    fn window_percentile(&self, x: &Sql, fraction: Decimal) -> Option<Sql> {
        Some(atom!("PERCENTILE_CONT({x}, {fraction})"))
    }

    fn md5(&self, text: &Sql) -> Sql {
        atom!("TO_HEX(MD5({text}))")
    }

    /// An alias takes no list of columns, but a union has the names of its first part.
    fn renamed(&self, rows: &str, names: &[String]) -> String {
        let names: Vec<String> = names.iter().map(|name| format!("NULL AS {name}")).collect();
        format!("(SELECT {} FROM UNNEST([1]) WHERE FALSE UNION ALL {rows}) AS written", names.join(", "))
    }

    fn series(&self, bounds: &str, last: &str, step: &str) -> String {
        format!("SELECT * FROM {bounds} AS bounds, UNNEST(GENERATE_ARRAY(0, {last})) AS {step}")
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
        atom!(
            "{}_TRUNC({moment}, {})",
            TRAITS.moment_type_name(ty),
            if unit == TimeUnit::Week { "ISOWEEK" } else { unit_name(unit) }
        )
    }

    fn date_add(&self, unit: TimeUnit, moment: &Operand, count: &Operand) -> Sql {
        atom!(
            "{}_ADD({}, INTERVAL {} {})",
            TRAITS.moment_type_name(moment.expr.ty),
            moment.sql,
            count.sql,
            unit_name(unit)
        )
    }

    fn date_diff(&self, unit: TimeUnit, start: &Operand, end: &Operand) -> Sql {
        atom!("{}_DIFF({}, {}, {})", TRAITS.moment_type_name(start.expr.ty), end.sql, start.sql, unit_name(unit))
    }
}

fn nan_to_null(x: &Sql) -> Sql {
    atom!("IF(IS_NAN({x}), NULL, {x})")
}

/// A pattern reads better without its backslashes doubled.
fn raw(pattern: &str) -> Result<Sql> {
    if pattern.contains('\\') && !pattern.contains('\'') { Ok(atom!("r'{pattern}'")) } else { BigQuery.string(pattern) }
}
