//! Values as literals.

use chrono::Datelike;

use super::fragment::{Sql, atom};
use super::printer::Printer;
use super::spelling::signed;
use crate::error::Result;
use crate::plan::{Type, Value};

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
            Value::Masked(value) => self.loose_literal(value)?,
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
