//! The types of a CSV file's columns, which the other tool took from its warehouse and a file leaves to be guessed.

use regex::Regex;

use super::check::Check;
use super::sql_text;
use crate::plan::{Field, Type};
use crate::yaml::Yaml;

/// rowcall's type for a warehouse's or a contract's name. `None` where a file could rightly hold it as more than one.
pub fn named(declared: &str) -> Option<Type> {
    Some(match declared.to_lowercase().split(['(', ' ']).next()? {
        "string" | "text" | "varchar" | "varchar2" | "char" | "character" | "nchar" | "nvarchar" => Type::Text,
        "integer" | "int" | "bigint" | "smallint" | "tinyint" | "int2" | "int4" | "int8" | "int64" => Type::Integer,
        "boolean" | "bool" => Type::Boolean,
        "date" => Type::Date,
        "time" => Type::Time,
        name if name.starts_with("timestamp") || name.contains("datetime") => Type::Timestamp,
        _ => return None,
    })
}

/// The type that the checks need a column in, where its values alone would give it another: clean codes look like
/// numbers, and booleans are exported as `t` and `f` or as 1 and 0.
/// `is_lettered` says whether a text column has only those two letters.
pub fn needed_by<'c>(
    checks: impl Iterator<Item = &'c Check> + Clone,
    field: &Field,
    is_lettered: impl Fn() -> bool,
) -> Option<Type> {
    let as_text: Vec<bool> = checks.clone().filter_map(|check| takes_as_text(check, &field.name)).collect();
    let is_boolean = || {
        takes_as_boolean(checks.clone(), field, false)
            || field.ty == Type::Text && takes_as_boolean(checks.clone(), field, true) && is_lettered()
    };
    let has_words =
        checks.clone().any(|check| check.rule != "valid_values" && takes_as_text(check, &field.name) == Some(true));
    if matches!(field.ty, Type::Text | Type::Integer) && !has_words && is_boolean() {
        return Some(Type::Boolean);
    }
    // As text, 100 would come before 20.
    let is_ordered = || checks.clone().flat_map(Check::sql).any(|sql| puts_in_order(sql, &field.name));
    (field.ty != Type::Text && as_text.contains(&true) && !as_text.contains(&false) && !is_ordered())
        .then_some(Type::Text)
}

/// To declare a column text also says that `NULL` or `Paid` in it is meant as written, and that it was not renamed.
/// So one that is text by its values is left to those, unless the checks need its order.
pub fn is_better_undeclared<'c>(mut checks: impl Iterator<Item = &'c Check>, field: &Field) -> bool {
    let orders_it = |check: &Check| check.sql().into_iter().any(|sql| puts_in_order(sql, &field.name));
    field.ty == Type::Text && field.type_issue.is_none() && !checks.any(orders_it)
}

fn puts_in_order(sql: &str, field: &str) -> bool {
    let name = format!(r#"["`]?\b{}\b["`]?"#, regex::escape(field));
    let pattern =
        format!(r"(?i){name}\s*(<[^>]|>|(not\s+)?between\b)|([^<]>=?|<=?|\b(min|max|greatest|least)\s*\()\s*{name}");
    Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(sql))
}

/// `in_quotes` counts `'true'` too, which a warehouse reads as a boolean beside one.
fn takes_as_boolean<'c>(checks: impl Iterator<Item = &'c Check> + Clone, field: &Field, in_quotes: bool) -> bool {
    let is_flag = |value: &Yaml| match value {
        Yaml::Text(_) if !in_quotes => false,
        Yaml::Plain(text) | Yaml::Text(text) => text.to_lowercase().parse::<bool>().is_ok(),
        _ => false,
    };
    let lists_flags = |check: &Check| {
        let listed = check.get("allowed").or(check.get("disallowed"));
        check.field_names().any(|name| name.eq_ignore_ascii_case(&field.name))
            && matches!(listed, Some(Yaml::List(values)) if values.iter().all(is_flag))
    };
    if checks.clone().any(lists_flags) {
        return true;
    }
    let lower_name = field.name.to_lowercase();
    let sql: Vec<&str> = checks.flat_map(Check::sql).filter(|sql| sql.to_lowercase().contains(&lower_name)).collect();
    if sql.is_empty() {
        return false;
    }
    let name = format!(r#"["`]?{}["`]?"#, regex::escape(&field.name));
    let quote = if in_quotes { "'" } else { "" };
    let compared = format!(r"(^|[\s(.]){name}\s*(=|!=|<>|is|is\s+not|in\s*\(|not\s+in\s*\()\s*{quote}(true|false)\b");
    let alone = format!(r"(^|\b(and|or|not|where)\s)[\s(]*{name}[\s)]*($|\s(and|or)\b)");
    // After BETWEEN, a name that stands alone after AND is a bound and no condition.
    let has_between = sql.iter().any(|sql| sql.to_lowercase().contains("between"));
    let pattern = if has_between { format!("(?i){compared}") } else { format!("(?i){compared}|{alone}") };
    Regex::new(&pattern).is_ok_and(|pattern| sql.iter().any(|sql| pattern.is_match(sql)))
}

/// Whether it needs this field as text, or in its own type. `None` where either will do.
fn takes_as_text(check: &Check, field: &str) -> Option<bool> {
    let text = |key| if let Some(Yaml::Text(text)) = check.get(key) { text.to_lowercase() } else { String::new() };
    let length = format!("length({})", sql_text::name(field).to_lowercase());
    let is_word = |value: &Yaml| matches!(value, Yaml::Text(text) if !text.contains(|it: char| it.is_ascii_digit()));
    let is_code = |value: &Yaml| matches!(value, Yaml::Text(text) if matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) && text.parse::<u64>().is_ok());
    let lists_codes = |key| matches!(check.get(key), Some(Yaml::List(values)) if values.iter().any(is_code));
    match (check.rule, check.get("disallowed")) {
        _ if ["query", "expression"].into_iter().any(|key| text(key).contains(&length)) => Some(true),
        _ if text("field") != field.to_lowercase() => None,
        ("regex" | "string_length", _) => Some(true),
        ("valid_values", _) if lists_codes("allowed") || lists_codes("disallowed") => Some(true),
        ("valid_values", Some(Yaml::List(values))) if values.iter().all(is_word) => Some(true),
        ("not_null" | "null_count" | "null_percentage" | "unique" | "duplicate_count", _) => None,
        _ => Some(false),
    }
}
