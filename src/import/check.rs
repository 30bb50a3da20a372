//! A check as an importer makes it: a rule with its keys, its name and its severity.

use crate::yaml::Yaml;

/// A rule with its parameters.
#[derive(Clone, Debug)]
pub struct Check {
    pub rule: &'static str,
    pub keys: Vec<(String, Yaml)>,
    /// Where its verdict can differ from the other tool's, as comments of a line each.
    pub differences: Vec<String>,
    /// Tells its id from those of the other checks that one test became.
    pub id_suffix: Option<String>,
}

impl Check {
    pub fn new(rule: &'static str) -> Self {
        Self { rule, keys: Vec::new(), differences: Vec::new(), id_suffix: None }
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

    pub fn suffixed(self, id_suffix: &str) -> Self {
        Self { id_suffix: Some(id_suffix.to_owned()), ..self }
    }

    pub fn differing(mut self, difference: impl Into<String>) -> Self {
        self.differences.push(difference.into());
        self
    }

    /// The SQL that it holds.
    pub fn sql(&self) -> impl Iterator<Item = &str> {
        let texts = self.texts().into_iter();
        texts.filter(|(key, _)| ["filter", "expression", "query"].contains(key)).map(|(_, sql)| sql)
    }

    /// The fields that it names, its target's too.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.texts().into_iter().filter(|(key, _)| ["field", "fields"].contains(key)).map(|(_, name)| name)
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
