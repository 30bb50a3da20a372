//! DuckDB's names, strings and types for the calls that read files, where an option must be a plain constant.

use super::dialects::syntax;
use super::spelling::{double_quoted, single_quoted};
use crate::plan::{Dialect, Field, Storage, Type, Value};

pub fn identifier(name: &str) -> String {
    double_quoted(name)
}

pub fn literal(text: &str) -> String {
    single_quoted(text)
}

/// One literal, or a list of several.
pub fn literals(texts: &[String]) -> String {
    match texts {
        [only] => literal(only),
        _ => format!("[{}]", texts.iter().map(|text| literal(text)).collect::<Vec<_>>().join(", ")),
    }
}

/// A value in the type that the field is stored in.
pub fn constant(value: &Value, field: &Field) -> String {
    let text = match value {
        Value::Null => "NULL".to_owned(),
        Value::Timestamp(_) if field.storage == Storage::Zoned => literal(&format!("{value}+00")),
        _ => literal(&value.to_string()),
    };
    format!("CAST({text} AS {})", type_name(field))
}

/// The type that the field is stored in. A column that has none, or is nested, is read as text.
pub fn type_name(field: &Field) -> String {
    let duckdb = syntax(Dialect::DuckDb);
    match (field.ty, field.storage) {
        (Type::Float, Storage::SingleFloat) => "FLOAT".to_owned(),
        (Type::Timestamp, Storage::Zoned) => "TIMESTAMPTZ".to_owned(),
        (Type::Binary, _) => "BLOB".to_owned(),
        (ty, _) => duckdb.type_name(ty).or_else(|| duckdb.type_name(Type::Text)).unwrap_or_default(),
    }
}
