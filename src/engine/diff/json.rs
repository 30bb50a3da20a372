//! One spelling for JSON values that mean the same.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::plan::{Decimal, json_string};

/// Deeper values stay as they are written.
const DEEPEST: usize = 64;

/// Without spaces, with members in order of their names, and without those that are null: a format with a schema has
/// null for a member that JSON leaves out. Text that is no JSON stays as it is.
pub fn canonical(text: &str) -> String {
    let Ok(value) = serde_json::from_str::<&RawValue>(text) else { return text.to_owned() };
    let mut spelled = String::with_capacity(text.len());
    write(value.get(), 0, &mut spelled);
    spelled
}

fn write(value: &str, depth: usize, spelled: &mut String) {
    match value.as_bytes().first().filter(|_| depth < DEEPEST) {
        Some(b'[') if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value) => {
            spelled.push('[');
            for (index, item) in items.iter().enumerate() {
                spelled.push_str(if index > 0 { "," } else { "" });
                write(item.get(), depth + 1, spelled);
            }
            spelled.push(']');
        }
        Some(b'{') if let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(value) => {
            spelled.push('{');
            for (index, (name, member)) in members.iter().filter(|(_, member)| member.get() != "null").enumerate() {
                spelled.extend([if index > 0 { "," } else { "" }, &json_string(name), ":"]);
                write(member.get(), depth + 1, spelled);
            }
            spelled.push('}');
        }
        Some(b'"') if let Ok(text) = serde_json::from_str::<String>(value) => spelled.push_str(&json_string(&text)),
        Some(b'-' | b'0'..=b'9') if let Some(number) = Decimal::parse(value) => {
            spelled.push_str(&number.reduced().to_string());
        }
        _ => spelled.push_str(value),
    }
}
