//! The table of functions. The binder looks names up here, and the reference page is written from it.

use std::fmt::Write;
use std::ops::RangeInclusive;

use crate::plan::{AggregateFunction as Aggregate, Function, Side, Type, WindowFunction as Window};
use Form::{Fixed, Numeric, Special};
use Type::{Boolean, Float, Integer, Text};

pub struct FunctionSpec {
    pub names: &'static [&'static str],
    /// As the reference shows them. Optional ones are in brackets, and `...` allows any number more.
    pub arguments: &'static str,
    pub form: Form,
    meaning: &'static str,
}

pub enum Form {
    /// The arguments' types, and the result's.
    Fixed(Function, &'static [Type], Type),
    /// On any kind of number.
    Numeric(Function),
    Special(Rewrite),
    /// These five are told apart by name, each in its own file.
    Pattern,
    Conversion,
    Calendar,
    PartCount,
    Hex,
    /// Its name is that of the date part.
    DatePart,
    Aggregate(Aggregate),
    CountIf,
    Percentile,
    Join,
    Ratio,
    Window(Window),
}

/// Functions that need more than a look at their arguments' types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rewrite {
    Coalesce,
    NullIf,
    If,
    Nvl2,
    ZeroIfNull,
    NullIfZero,
    EqualNull,
    Decode,
    Locate,
    DivideOrZero,
    Greatest,
    Least,
    Concat,
    ConcatWith,
    LastDay,
    Pad,
    SplitPart,
    Log,
    IsInfinite,
    Quotient,
    IsNull,
    CountNulls,
    Round,
    Mod,
    SafeDivide,
    Now,
    Today,
    Extract,
    DateTrunc,
    DateAdd,
    DateSub,
    AddMonths,
    DateDiff,
}

const fn entry(
    names: &'static [&'static str],
    arguments: &'static str,
    form: Form,
    meaning: &'static str,
) -> FunctionSpec {
    FunctionSpec { names, arguments, form, meaning }
}

#[rustfmt::skip]
static GROUPS: [(&str, &[FunctionSpec]); 7] = [
    ("NULLs and choices", &[
        entry(&["COALESCE"], "a, ...", Special(Rewrite::Coalesce), "the first that is not NULL"),
        entry(&["IFNULL", "NVL"], "a, b", Special(Rewrite::Coalesce), "`b` where `a` is NULL"),
        entry(&["NULLIF"], "a, b", Special(Rewrite::NullIf), "NULL where they are equal, else `a`"),
        entry(&["IF", "IFF", "IIF"], "condition, a, b", Special(Rewrite::If), "`a` where it is TRUE, else `b`"),
        entry(&["NVL2"], "value, a, b", Special(Rewrite::Nvl2), "`a` where the value is not NULL, else `b`"),
        entry(&["ZEROIFNULL"], "number", Special(Rewrite::ZeroIfNull), "0 for NULL"),
        entry(&["NULLIFZERO"], "number", Special(Rewrite::NullIfZero), "NULL for 0"),
        entry(&["EQUAL_NULL"], "a, b", Special(Rewrite::EqualNull), "as `a IS NOT DISTINCT FROM b`"),
        entry(&["DECODE"], "value, match, result, ...", Special(Rewrite::Decode), "the result of the first match, NULL matching NULL; else an odd last argument"),
        entry(&["GREATEST", "GREATEST_IGNORE_NULLS"], "a, ...", Special(Rewrite::Greatest), "the greatest; NULLs are skipped"),
        entry(&["LEAST", "LEAST_IGNORE_NULLS"], "a, ...", Special(Rewrite::Least), "the least; NULLs are skipped"),
        entry(&["ISNULL", "ISNOTNULL"], "value", Special(Rewrite::IsNull), "as `IS NULL` and `IS NOT NULL`"),
        entry(&["NUM_NULLS", "NUM_NONNULLS"], "a, ...", Special(Rewrite::CountNulls), "how many are NULL, or are not"),
    ]),
    ("Text", &[
        entry(&["LENGTH", "LEN", "CHAR_LENGTH", "CHARACTER_LENGTH"], "text", Fixed(Function::Length, &[Text], Integer), "in code points"),
        entry(&["LOWER", "LCASE"], "text", Fixed(Function::Lower, &[Text], Text), "in lower case"),
        entry(&["UPPER", "UCASE"], "text", Fixed(Function::Upper, &[Text], Text), "in upper case"),
        entry(&["TRIM", "BTRIM"], "text, [characters]", Fixed(Function::Trim(Side::Both), &[Text, Text], Text), "without outer spaces (tabs stay), or those characters"),
        entry(&["LTRIM"], "text, [characters]", Fixed(Function::Trim(Side::Leading), &[Text, Text], Text), "the same, at the start"),
        entry(&["RTRIM"], "text, [characters]", Fixed(Function::Trim(Side::Trailing), &[Text, Text], Text), "the same, at the end"),
        entry(&["SUBSTRING", "SUBSTR"], "text, start, [length]", Fixed(Function::Substring, &[Text, Integer, Integer], Text), "from 1; a negative start counts from the end"),
        entry(&["LEFT"], "text, count", Fixed(Function::Left, &[Text, Integer], Text), "the first characters"),
        entry(&["RIGHT"], "text, count", Fixed(Function::Right, &[Text, Integer], Text), "the last characters"),
        entry(&["REPLACE"], "text, from, to", Fixed(Function::Replace, &[Text, Text, Text], Text), "everywhere"),
        entry(&["CONCAT"], "a, ...", Special(Rewrite::Concat), "joined; NULLs are skipped, unlike with the operator"),
        entry(&["CONCAT_WS"], "separator, a, ...", Special(Rewrite::ConcatWith), "joined by the separator; NULLs are skipped"),
        entry(&["STRPOS", "INSTR"], "text, needle", Fixed(Function::Position, &[Text, Text], Integer), "from 1, or 0; also `POSITION(needle IN text)`"),
        entry(&["CHARINDEX", "LOCATE", "POSITION"], "needle, text", Special(Rewrite::Locate), "the same, with the needle first"),
        entry(&["STARTS_WITH", "STARTSWITH"], "text, start", Fixed(Function::StartsWith, &[Text, Text], Boolean), "whether it starts so"),
        entry(&["ENDS_WITH", "ENDSWITH"], "text, end", Fixed(Function::EndsWith, &[Text, Text], Boolean), "whether it ends so"),
        entry(&["CONTAINS"], "text, needle", Fixed(Function::Contains, &[Text, Text], Boolean), "whether it holds the needle"),
        entry(&["LPAD", "RPAD"], "text, length, [fill]", Special(Rewrite::Pad), "padded or cut to the length"),
        entry(&["SPLIT_PART"], "text, separator, n", Special(Rewrite::SplitPart), "the nth part, or `''`"),
        entry(&["REGEXP_CONTAINS", "REGEXP_MATCHES"], "text, pattern, ['i']", Form::Pattern, "whether the pattern is found"),
        entry(&["RLIKE", "REGEXP_LIKE"], "text, pattern, ['i']", Form::Pattern, "the same; Snowflake matches the whole value, so its suites must anchor the pattern or set `written_for`"),
        entry(&["REGEXP_FULL_MATCH"], "text, pattern, ['i']", Form::Pattern, "whether the whole value matches"),
        entry(&["REGEXP_REPLACE"], "text, pattern, [to], ['g']", Form::Pattern, "the first match, or with `'g'` all, replaced by plain text"),
        entry(&["REGEXP_EXTRACT"], "text, pattern, [group], ['i']", Form::Pattern, "that group of the first match, or `''`; in BigQuery, its one group or NULL"),
        entry(&["REGEXP_SUBSTR"], "text, pattern, [1], [1], ['ie'], [group]", Form::Pattern, "the first match, or NULL; also `SUBSTRING(text FROM pattern)`"),
        entry(&["ARRAY_SIZE", "ARRAY_LENGTH", "SIZE", "CARDINALITY"], "SPLIT(…), [1]", Form::PartCount, "the number of parts; `SPLIT(text, separator)[n]` gives one, or NULL"),
        entry(&["MD5"], "text", Fixed(Function::Md5, &[Text], Text), "32 hexadecimal digits"),
        entry(&["TO_HEX"], "MD5(text)", Form::Hex, "the same, for BigQuery"),
    ]),
    ("Numbers", &[
        entry(&["ABS"], "number", Numeric(Function::Abs), "without its sign"),
        entry(&["SIGN"], "number", Numeric(Function::Sign), "-1, 0 or 1"),
        entry(&["ROUND"], "number, [places]", Special(Rewrite::Round), "half away from zero"),
        entry(&["TRUNC", "TRUNCATE"], "number", Numeric(Function::Truncate), "towards zero"),
        entry(&["FLOOR"], "number", Numeric(Function::Floor), "rounded down"),
        entry(&["CEIL", "CEILING"], "number", Numeric(Function::Ceil), "rounded up"),
        entry(&["MOD"], "a, b", Special(Rewrite::Mod), "as `a % b`"),
        entry(&["DIV"], "a, b", Special(Rewrite::Quotient), "of integers, without the remainder; also `a // b`"),
        entry(&["SAFE_DIVIDE", "TRY_DIVIDE"], "a, b", Special(Rewrite::SafeDivide), "as `a / b`"),
        entry(&["DIV0", "DIV0NULL"], "a, b", Special(Rewrite::DivideOrZero), "as `a / b`, but 0 for a number divided by 0, or by NULL in the second"),
        entry(&["POWER", "POW"], "base, exponent", Fixed(Function::Power, &[Float, Float], Float), "a float"),
        entry(&["SQRT"], "number", Fixed(Function::Sqrt, &[Float], Float), "NaN for a negative"),
        entry(&["EXP"], "number", Fixed(Function::Exp, &[Float], Float), "e to that power"),
        entry(&["LN"], "number", Fixed(Function::Ln, &[Float], Float), "the natural logarithm"),
        entry(&["LOG10"], "number", Fixed(Function::Log10, &[Float], Float), "to base 10"),
        entry(&["LOG"], "a, [b]", Special(Rewrite::Log), "only with `written_for`, since engines differ"),
        entry(&["ISNAN", "IS_NAN"], "number", Fixed(Function::IsNan, &[Float], Boolean), "whether it is NaN"),
        entry(&["ISINF", "IS_INF"], "number", Special(Rewrite::IsInfinite), "whether it is infinite"),
    ]),
    ("Dates and times", &[
        entry(&["CURRENT_TIMESTAMP", "NOW", "GETDATE", "SYSDATE", "LOCALTIMESTAMP", "CURRENT_DATETIME"], "", Special(Rewrite::Now), "the run's clock, in UTC"),
        entry(&["CURRENT_DATE", "TODAY"], "[zone]", Special(Rewrite::Today), "its date"),
        entry(&["DATE", "SAFE.DATE"], "value, [zone], [day]", Form::Calendar, "as `CAST(value AS DATE)`, in that zone; also `(year, month, day)`"),
        entry(&["MAKE_DATE"], "year, month, day", Form::Calendar, "that date, which must exist"),
        entry(&["DATE_FROM_PARTS", "DATEFROMPARTS"], "year, month, day", Form::Calendar, "that date; month 13 is the next January"),
        entry(&["DATETIME", "FROM_UTC_TIMESTAMP"], "moment, [zone]", Form::Calendar, "what the zone's clocks show"),
        entry(&["TIMESTAMP", "TO_UTC_TIMESTAMP"], "moment, [zone]", Form::Calendar, "the instant at which the zone's clocks show it"),
        entry(&["CONVERT_TIMEZONE"], "[from], to, moment", Form::Calendar, "from one zone's clock to another's"),
        entry(&["TIMESTAMP_SECONDS", "TIMESTAMP_MILLIS", "TIMESTAMP_MICROS"], "count", Form::Calendar, "that long after 1970 began"),
        entry(&["UNIX_SECONDS", "UNIX_TIMESTAMP", "UNIX_MILLIS"], "moment", Form::Calendar, "the reverse"),
        entry(&["DATE_PART", "DATEPART"], "part, moment", Special(Rewrite::Extract), "as `EXTRACT(part FROM moment)`: a unit, `dow` (Sunday is 0), `isodow`, `doy` or `epoch`; also the `year` of `AGE([end], start)`"),
        entry(&["YEAR", "QUARTER", "MONTH", "WEEK", "WEEKOFYEAR", "DAY", "DAYOFMONTH", "DAYOFWEEK", "ISODOW", "DAYOFWEEKISO", "WEEKISO", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "EPOCH"], "moment", Form::DatePart, "that part; weeks are ISO 8601's"),
        entry(&["DAYNAME", "MONTHNAME"], "moment", Form::Calendar, "its English name; in Snowflake and Databricks, three letters"),
        entry(&["DATE_TRUNC", "DATETRUNC", "TIMESTAMP_TRUNC", "DATETIME_TRUNC"], "unit, moment", Special(Rewrite::DateTrunc), "the unit's start, Monday for a week; also `(moment, unit)`"),
        entry(&["DATEADD", "DATE_ADD", "TIMESTAMPADD", "TIMESTAMP_ADD", "DATETIME_ADD"], "[unit], count, moment", Special(Rewrite::DateAdd), "later by that much; also `(moment, interval)` and `(date, days)`"),
        entry(&["DATE_SUB", "TIMESTAMP_SUB", "DATETIME_SUB"], "moment, interval", Special(Rewrite::DateSub), "earlier by that much; also `(date, days)`"),
        entry(&["ADD_MONTHS"], "moment, count", Special(Rewrite::AddMonths), "as `moment + INTERVAL count MONTH`"),
        entry(&["LAST_DAY"], "moment", Special(Rewrite::LastDay), "the last date of its month"),
        entry(&["DATEDIFF", "DATE_DIFF", "DATETIME_DIFF"], "[unit], start, end", Special(Rewrite::DateDiff), "the unit's boundaries crossed; also `(end, start)` in days and `(end, start, unit)`"),
        entry(&["TIMESTAMP_DIFF"], "end, start, unit", Special(Rewrite::DateDiff), "whole units"),
        entry(&["TIMESTAMPDIFF"], "unit, start, end", Special(Rewrite::DateDiff), "whole units; in Snowflake, as `DATEDIFF`"),
    ]),
    ("Conversions", &[
        entry(&["TO_DATE", "TRY_TO_DATE"], "text, [format]", Form::Conversion, "a date; with `TRY_` or `SAFE.`, NULL where there is none"),
        entry(&["TO_TIMESTAMP", "TRY_TO_TIMESTAMP", "TO_TIMESTAMP_NTZ", "TRY_TO_TIMESTAMP_NTZ"], "text, [format]", Form::Conversion, "a timestamp; also from seconds since 1970"),
        entry(&["STRPTIME", "TRY_STRPTIME"], "text, format", Form::Conversion, "a timestamp"),
        entry(&["PARSE_DATE", "PARSE_TIMESTAMP", "PARSE_DATETIME", "SAFE.PARSE_DATE", "SAFE.PARSE_TIMESTAMP", "SAFE.PARSE_DATETIME"], "format, text", Form::Conversion, "the same, with the format first"),
        entry(&["TO_CHAR", "TO_VARCHAR"], "value, [format]", Form::Conversion, "text; a format is for a date or timestamp"),
        entry(&["STRFTIME", "DATE_FORMAT"], "moment, format", Form::Conversion, "text"),
        entry(&["FORMAT_DATE", "FORMAT_TIMESTAMP", "FORMAT_DATETIME"], "format, moment, [zone]", Form::Conversion, "text"),
        entry(&["TO_NUMBER", "TO_DECIMAL", "TO_NUMERIC", "TRY_TO_NUMBER", "TRY_TO_DECIMAL", "TRY_TO_NUMERIC"], "value, [digits], [places]", Form::Conversion, "a decimal, by default without places"),
        entry(&["TO_DOUBLE", "TRY_TO_DOUBLE", "TO_BOOLEAN", "TRY_TO_BOOLEAN"], "value", Form::Conversion, "as a cast"),
    ]),
    ("Aggregates, in queries", &[
        entry(&["COUNT"], "value", Form::Aggregate(Aggregate::Count), "values that are not NULL; also `COUNT(*)`"),
        entry(&["COUNT_IF", "COUNTIF"], "condition", Form::CountIf, "rows where it is TRUE, and 0 without rows"),
        entry(&["SUM"], "number", Form::Aggregate(Aggregate::Sum), "exact for integers and decimals"),
        entry(&["MIN", "BOOL_AND", "LOGICAL_AND", "BOOLAND_AGG", "EVERY"], "value", Form::Aggregate(Aggregate::Min), "the least"),
        entry(&["MAX", "BOOL_OR", "LOGICAL_OR", "BOOLOR_AGG"], "value", Form::Aggregate(Aggregate::Max), "the greatest"),
        entry(&["ANY_VALUE"], "value", Form::Aggregate(Aggregate::Min), "the least, so that every run picks the same"),
        entry(&["AVG", "MEAN"], "number", Form::Aggregate(Aggregate::Average), "a float"),
        entry(&["MEDIAN"], "number", Form::Percentile, "a float, exact and interpolated"),
        entry(&["PERCENTILE_CONT", "QUANTILE_CONT", "PERCENTILE"], "number, [fraction]", Form::Percentile, "the same, at a fraction from 0 to 1; also `(fraction) WITHIN GROUP (ORDER BY number)`"),
        entry(&["STRING_AGG", "LISTAGG"], "value, [separator]", Form::Join, "joined, in the order of `ORDER BY` or `WITHIN GROUP` and then their own"),
        entry(&["STDDEV", "STDDEV_SAMP"], "number", Form::Aggregate(Aggregate::StdDevSample), "the sample's deviation"),
        entry(&["STDDEV_POP"], "number", Form::Aggregate(Aggregate::StdDevPopulation), "the population's"),
        entry(&["VARIANCE", "VAR_SAMP"], "number", Form::Aggregate(Aggregate::VarianceSample), "the sample's variance"),
        entry(&["VAR_POP"], "number", Form::Aggregate(Aggregate::VariancePopulation), "the population's"),
    ]),
    ("Window functions, in queries", &[
        entry(&["ROW_NUMBER"], "", Form::Window(Window::RowNumber), "from 1"),
        entry(&["RANK"], "", Form::Window(Window::Rank), "with gaps after ties"),
        entry(&["DENSE_RANK"], "", Form::Window(Window::DenseRank), "without gaps"),
        entry(&["PERCENT_RANK"], "", Form::Window(Window::PercentRank), "the rank, from 0 to 1"),
        entry(&["CUME_DIST"], "", Form::Window(Window::CumeDist), "the share of rows up to this one and its ties"),
        entry(&["RATIO_TO_REPORT"], "number", Form::Ratio, "its share of the partition's sum"),
        entry(&["NTILE"], "buckets", Form::Window(Window::Ntile(1)), "the row's bucket, from 1"),
        entry(&["LAG"], "value, [rows], [default]", Form::Window(Window::Lag(1)), "from an earlier row"),
        entry(&["LEAD"], "value, [rows], [default]", Form::Window(Window::Lead(1)), "from a later row"),
        entry(&["FIRST_VALUE"], "value", Form::Window(Window::FirstValue), "from the frame's first row"),
        entry(&["LAST_VALUE"], "value", Form::Window(Window::LastValue), "from the frame's last row"),
    ]),
];

fn entries() -> impl Iterator<Item = &'static FunctionSpec> {
    GROUPS.iter().flat_map(|(_, entries)| entries.iter())
}

pub fn find(upper_case_name: &str) -> Option<&'static FunctionSpec> {
    entries().find(|entry| entry.names.contains(&upper_case_name))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    entries().flat_map(|entry| entry.names.iter().copied())
}

impl FunctionSpec {
    pub fn arity(&self) -> RangeInclusive<usize> {
        let listed: Vec<&str> = self.arguments.split_terminator(", ").collect();
        let required = listed.iter().filter(|argument| !argument.starts_with(['[', '.'])).count();
        required..=if listed.contains(&"...") { usize::MAX } else { listed.len() }
    }
}

/// The reference page, in Markdown.
pub fn reference() -> String {
    let spelled = |names: &[&str]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let mut page = include_str!("reference.md").to_owned();
    page.push_str("\n## Types for CAST\n\n| Type | Is |\n|---|---|\n");
    for known in super::cast::TYPES {
        let _ = writeln!(page, "| {} | {} |", spelled(known.names), known.meaning);
    }
    for (title, entries) in &GROUPS {
        let _ = write!(page, "\n## {title}\n\n| Function | Arguments | Gives |\n|---|---|---|\n");
        for entry in *entries {
            let _ = writeln!(page, "| {} | {} | {} |", spelled(entry.names), entry.arguments, entry.meaning);
        }
    }
    page
}
