//! What the store keeps in place of a sensitive value's text.

use super::fingerprint;
use crate::error::masking::MASK;
use crate::plan::Value;

pub fn of(value: &Value) -> String {
    match value {
        // It was read back from the store.
        Value::Masked(pseudonym) => pseudonym.to_string(),
        _ => format!("{MASK}{}", fingerprint::of_words(&["pseudonym", &value.to_string()])),
    }
}

/// The masked value that a text from the store stands for, if it is a pseudonym.
pub fn to_value(text: &str) -> Option<Value> {
    fingerprint::from_text(text.strip_prefix(MASK)?).map(|_| Value::Text(text.to_owned()).masked())
}
