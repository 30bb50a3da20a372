//! A check as an importer makes it: a rule with its keys, its name and its severity.

use super::sql_text;
use crate::yaml::Yaml;

/// A rule with its parameters.
#[derive(Clone, Debug)]
pub struct Check {
    pub rule: &'static str,
    pub keys: Vec<(String, Yaml)>,
}

impl Check {
    pub fn new(rule: &'static str) -> Self {
        Self { rule, keys: Vec::new() }
    }

    pub fn with(self, key: &str, value: Yaml) -> Self {
        self.with_some(key, Some(value))
    }

    pub fn with_some(mut self, key: &str, value: Option<Yaml>) -> Self {
        self.keys.extend(value.map(|value| (key.to_owned(), value)));
        self
    }

    pub fn fields(self, fields: &[String]) -> Self {
        match fields {
            [] => self,
            [field] => self.with("field", Yaml::text(field)),
            _ => self.with("fields", Yaml::texts(fields)),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Yaml> {
        self.keys.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// Each scalar among its values, at any depth, with the key that it stands under.
    pub fn texts(&self) -> Vec<(&str, &str)> {
        let mut texts = Vec::new();
        let mut pending: Vec<(&str, &Yaml)> = self.keys.iter().map(|(key, value)| (key.as_str(), value)).collect();
        while let Some((key, value)) = pending.pop() {
            match value {
                Yaml::Map(entries) | Yaml::Block(entries) => {
                    pending.extend(entries.iter().map(|(key, value)| (key.as_str(), value)))
                }
                Yaml::List(values) | Yaml::WrappedList(values) => {
                    pending.extend(values.iter().map(|value| (key, value)))
                }
                Yaml::Commented(value, _) => pending.push((key, value)),
                Yaml::Text(text) | Yaml::Plain(text) | Yaml::Lines(text) => texts.push((key, text.as_str())),
            }
        }
        texts
    }

    /// Whether it needs this field as text, or in its own type. `None` where either will do.
    pub fn takes_as_text(&self, field: &str) -> Option<bool> {
        let text = |key| if let Some(Yaml::Text(text)) = self.get(key) { text.to_lowercase() } else { String::new() };
        let length = format!("length({})", sql_text::name(field).to_lowercase());
        let is_word =
            |value: &Yaml| matches!(value, Yaml::Text(text) if !text.contains(|it: char| it.is_ascii_digit()));
        match (self.rule, self.get("disallowed")) {
            _ if ["query", "expression"].into_iter().any(|key| text(key).contains(&length)) => Some(true),
            _ if text("field") != field.to_lowercase() => None,
            ("regex" | "string_length", _) => Some(true),
            ("valid_values", Some(Yaml::List(values))) if values.iter().all(is_word) => Some(true),
            ("not_null" | "null_count" | "null_percentage" | "unique" | "duplicate_count", _) => None,
            _ => Some(false),
        }
    }
}

/// What a check is called, apart from what it does.
#[derive(Clone, Debug, Default)]
pub struct Label {
    pub id: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
}

impl Label {
    pub fn new(dataset: &str, kind: &str, fields: &[String]) -> Self {
        let fields = if fields.is_empty() { String::new() } else { format!(".{}", fields.join("+")) };
        Self { id: format!("{dataset}.{}{fields}", kind.replace(' ', "_")), ..Self::default() }
    }
}

/// A check that fails, or that only warns.
#[derive(Clone, Debug)]
pub struct CheckWithSeverity {
    pub check: Check,
    pub only_warns: bool,
}

impl CheckWithSeverity {
    pub fn failing(check: Check) -> Vec<Self> {
        vec![Self { check, only_warns: false }]
    }
}
