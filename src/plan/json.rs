//! Values as JSON. JSON has no NaN, infinity or exact decimal, and each released output has its own way to write them.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::Value;

#[derive(Clone, Copy, Debug)]
pub struct JsonStyle {
    non_finite: NonFinite,
    /// Otherwise a decimal is a number, with every digit.
    quotes_decimals: bool,
    /// Otherwise a list or struct is an array or an object.
    quotes_nested: bool,
    /// Whether a float's exponent is written by `serde_json`, and not as on screen.
    serde_floats: bool,
}

#[derive(Clone, Copy, Debug)]
enum NonFinite {
    Null,
    /// A string: `NaN`, or this word for infinity, with a minus where it is negative.
    Named(&'static str),
}

impl JsonStyle {
    /// As on screen: a copied row, and the members of a nested value.
    pub const SHOWN: Self =
        Self { non_finite: NonFinite::Named("inf"), quotes_decimals: false, quotes_nested: false, serde_floats: false };
    pub const EXPORT: Self = Self { non_finite: NonFinite::Named("Infinity"), ..Self::SHOWN };
    pub const REPORT: Self =
        Self { non_finite: NonFinite::Null, quotes_nested: true, serde_floats: true, ..Self::SHOWN };
    pub const EXPLANATION: Self =
        Self { quotes_decimals: true, quotes_nested: true, serde_floats: true, ..Self::SHOWN };
}

impl Value {
    pub fn to_json(&self, style: JsonStyle) -> String {
        match self {
            Self::Masked(value) if !self.visible().is_masked() => value.to_json(style),
            Self::Null => "null".to_owned(),
            Self::Boolean(_) | Self::Integer(_) => self.to_string(),
            Self::Decimal(_) if !style.quotes_decimals => self.to_string(),
            Self::Float(number) if !number.is_finite() => match style.non_finite {
                NonFinite::Null => "null".to_owned(),
                NonFinite::Named(_) if number.is_nan() => json_string("NaN"),
                NonFinite::Named(infinity) => format!("\"{}{infinity}\"", if *number < 0.0 { "-" } else { "" }),
            },
            Self::Float(number) if style.serde_floats => serde_json::Value::from(*number).to_string(),
            Self::Float(_) => self.to_string(),
            Self::Nested(json) if !style.quotes_nested && is_json(json) => json.clone(),
            Self::Text(text) | Self::Nested(text) => json_string(text),
            other => json_string(&other.to_string()),
        }
    }
}

pub fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// A value inside a document that `serde_json` writes.
pub struct Json(pub Value, pub JsonStyle);

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.0.to_json(self.1)).map_err(serde::ser::Error::custom)?.serialize(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Decimal;

    #[test]
    fn each_output_keeps_its_released_spelling() {
        let styles = [JsonStyle::SHOWN, JsonStyle::EXPORT, JsonStyle::REPORT, JsonStyle::EXPLANATION];
        let written = |value: Value| styles.map(|style| value.to_json(style)).join(" ");
        assert_eq!(written(Value::Float(f64::NEG_INFINITY)), r#""-inf" "-Infinity" null "-inf""#);
        assert_eq!(written(Value::Float(f64::NAN)), r#""NaN" "NaN" null "NaN""#);
        assert_eq!(written(Value::Decimal(Decimal { units: 150, scale: 2 })), r#"1.50 1.50 1.50 "1.50""#);
        assert_eq!(written(Value::Nested("[1]".to_owned())), r#"[1] [1] "[1]" "[1]""#);
        assert_eq!(Value::Nested("POINT(1 2)".to_owned()).to_json(JsonStyle::SHOWN), r#""POINT(1 2)""#);
    }
}
