//! Spellings of numbers, strings and units of time that several dialects share.

use super::fragment::{Sql, atom, sql};
use crate::plan::{DatePart, TimeUnit};
use crate::text::symbol_for;

/// A pattern for the zone at the end of a timestamp's text.
pub const OFFSET: &str = r"(Z| UTC|[+-]\d\d(:?\d\d)?)";

pub fn signed(number: String) -> Sql {
    if number.starts_with('-') { sql!(Signed, "{number}") } else { atom!("{number}") }
}

/// A decimal literal of up to 15 digits becomes the nearest float in every engine; a longer one needs an exponent.
pub fn loose_float(number: f64) -> Sql {
    let plain = number.to_string();
    signed(if plain.bytes().filter(u8::is_ascii_digit).count() <= 15 { plain } else { format!("{number:e}") })
}

/// With an exponent, which makes it a float in DuckDB and Spark.
pub fn float_with_exponent(number: f64) -> Sql {
    let text = loose_float(number).text;
    signed(if text.contains('e') { text } else { text + "e0" })
}

/// Whether a reader could miss it, or a terminal or clipboard change it.
pub fn is_invisible(character: char) -> bool {
    symbol_for(character).is_some() || (character.is_whitespace() && character != ' ')
}

/// The inside of quotes where a backslash escapes, and `quote` is written as `escaped_quote`.
pub fn backslashed(text: &str, quote: char, escaped_quote: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\\' => escaped.push_str(r"\\"),
            '\n' => escaped.push_str(r"\n"),
            '\r' => escaped.push_str(r"\r"),
            '\t' => escaped.push_str(r"\t"),
            _ if character == quote => escaped.push_str(escaped_quote),
            _ if is_invisible(character) => escaped.push_str(&format!(r"\u{:04X}", u32::from(character))),
            _ => escaped.push(character),
        }
    }
    escaped
}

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

pub fn double_quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// For an engine whose strings have no escapes.
pub fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
