//! Values as literals.

use chrono::Datelike;

use super::Printer;
use super::fragment::{Sql, atom, sql};
use crate::error::Result;
use crate::plan::{Type, Value};
use crate::text::symbol_for;

impl Printer<'_> {
    /// A literal that has the type by itself.
    pub(super) fn literal(&self, value: &Value, ty: Type) -> Result<Sql> {
        match value {
            Value::Null if ty == Type::Null || ty == Type::Nested => Ok(atom!("NULL")),
            Value::Null => Ok(atom!("CAST(NULL AS {})", self.type_name(ty)?)),
            Value::Float(number) if number.is_finite() => Ok(self.syntax.float(*number)),
            _ => self.loose_literal(value),
        }
    }

    /// A literal beside an operand that has its type, and from which it takes it.
    pub(super) fn loose_literal(&self, value: &Value) -> Result<Sql> {
        if value.ty().is_temporal() && !value.as_datetime().is_some_and(|at| (1..=9999).contains(&at.year())) {
            return self.refuse(format!("the date {value}, outside the years 1 to 9999"));
        }
        Ok(match value {
            Value::Null => atom!("NULL"),
            Value::Boolean(flag) => atom!("{}", if *flag { "TRUE" } else { "FALSE" }),
            Value::Integer(number) => signed(number.to_string()),
            Value::Decimal(decimal) => self.syntax.decimal(*decimal),
            Value::Float(number) if number.is_finite() => self.syntax.loose_float(*number),
            Value::Float(number) => self.syntax.special_float(match number {
                _ if number.is_nan() => "NaN",
                ..0.0 => "-Infinity",
                _ => "Infinity",
            }),
            Value::Text(text) => self.syntax.string(text)?,
            Value::Date(_) => atom!("DATE '{value}'"),
            Value::Timestamp(_) => self.syntax.timestamp(&value.to_string()),
            Value::Time(_) => atom!("{} '{value}'", self.type_name(Type::Time)?),
            Value::Binary(_) => self.syntax.binary(&value.to_string()["0x".len()..]),
            Value::Nested(_) => return self.refuse("a list or struct as a value"),
        })
    }

    pub(super) fn string(&self, text: &str) -> Result<Sql> {
        self.syntax.string(text)
    }

    pub(super) fn type_name(&self, ty: Type) -> Result<String> {
        self.syntax.type_name(ty).map_or_else(|| self.refuse(format!("the type {ty}")), Ok)
    }
}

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
pub fn is_unseen(character: char) -> bool {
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
            _ if is_unseen(character) => escaped.push_str(&format!(r"\u{:04X}", u32::from(character))),
            _ => escaped.push(character),
        }
    }
    escaped
}
