//! Walks another tool's YAML, in which almost anything may be absent, and notices the settings that nobody read.

use crate::error::{Error, Result, fail};
use crate::plan::Decimal;
use crate::yaml::{Content, Kind, MapEntry, Node};

#[derive(Clone, Copy, Debug)]
pub enum Element<'a> {
    Value(&'a Node),
    Key(&'a MapEntry),
}

impl<'a> Element<'a> {
    fn node(self) -> Option<&'a Node> {
        if let Self::Value(node) = self { Some(node) } else { None }
    }

    pub fn line(self) -> usize {
        match self {
            Self::Value(node) => node.line,
            Self::Key(entry) => entry.line,
        }
    }

    pub fn is_null(self) -> bool {
        self.node().is_some_and(Node::is_null)
    }

    pub fn is_list(self) -> bool {
        self.node().and_then(Node::list).is_some()
    }

    /// An unquoted `true` or `false`.
    pub fn is_flag(self) -> bool {
        matches!(self.node().map(|node| &node.content), Some(Content::Scalar(_, Kind::Boolean)))
    }

    /// Unquoted, and spelled as SQL would.
    pub fn is_number_or_flag(self) -> bool {
        match self.node().map(|node| &node.content) {
            Some(Content::Scalar(text, Kind::Number)) => Decimal::parse(text).is_some(),
            Some(Content::Scalar(_, kind)) => *kind == Kind::Boolean,
            _ => false,
        }
    }

    /// `None` for a null too.
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Value(node) => node.text().filter(|_| !node.is_null()),
            Self::Key(entry) => Some(&entry.key),
        }
    }

    pub fn scalar(self) -> Result<&'a str> {
        self.text().ok_or_else(|| Error::new(format!("line {} should have a single value", self.line())))
    }

    /// The tools read YAML 1.1, in which `yes` and `no` are flags too.
    pub fn flag(self) -> Result<bool> {
        match self.scalar()?.to_lowercase().as_str() {
            "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            other => fail!("'{other}' should be true or false"),
        }
    }

    /// A value that is no list stands for a list of itself.
    pub fn items(self) -> Vec<Self> {
        match self.node().and_then(Node::list) {
            Some(items) => items.iter().map(Self::Value).collect(),
            None => Vec::from_iter((!self.is_null()).then_some(self)),
        }
    }

    /// Keys and values.
    pub fn entries(self) -> Vec<(Self, Self)> {
        let entries = self.node().and_then(Node::entries).unwrap_or_default();
        entries.iter().map(|entry| (Self::Key(entry), Self::Value(&entry.value))).collect()
    }

    /// Its value may be null, which in dbt switches an inherited setting off.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.node()?.get(key).map(Self::Value)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.entry(key).filter(|value| !value.is_null())
    }

    pub fn list(self, key: &str) -> Vec<Self> {
        self.get(key).map(Self::items).unwrap_or_default()
    }
}

/// A check's settings. One that is never taken might change its verdict, so [`Settings::finish`] refuses it.
#[derive(Default)]
pub struct Settings<'a> {
    unread: Vec<(&'a str, Element<'a>)>,
    /// A value that stood where settings belong.
    misplaced: Option<Element<'a>>,
}

impl<'a> Settings<'a> {
    /// Where maps share a key, the first one's value counts.
    pub fn of(maps: impl IntoIterator<Item = Element<'a>>) -> Self {
        let mut settings = Self::default();
        for map in maps.into_iter().filter(|map| !map.is_null()) {
            let Some(entries) = map.node().and_then(Node::entries) else {
                settings.misplaced = Some(map);
                continue;
            };
            let given = entries.iter().filter(|entry| !entry.value.is_null());
            settings.unread.extend(given.map(|entry| (entry.key.as_str(), Element::Value(&entry.value))));
        }
        settings
    }

    pub fn keys(&self) -> Vec<&'a str> {
        self.unread.iter().map(|(key, _)| *key).collect()
    }

    pub fn peek(&self, key: &str) -> Option<Element<'a>> {
        self.unread.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
    }

    pub fn take(&mut self, key: &str) -> Option<Element<'a>> {
        let value = self.peek(key);
        self.ignore(&[key]);
        value
    }

    pub fn ignore(&mut self, keys: &[&str]) {
        self.unread.retain(|(key, _)| !keys.contains(key));
    }

    pub fn required(&mut self, key: &str) -> Result<Element<'a>> {
        self.take(key).ok_or_else(|| Error::new(format!("it has no `{key}`")))
    }

    pub fn text(&mut self, key: &str) -> Result<Option<&'a str>> {
        self.take(key).map(Element::scalar).transpose()
    }

    pub fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.take(key).map(Element::flag).transpose()
    }

    pub fn texts(&mut self, key: &str) -> Result<Vec<String>> {
        let items = self.take(key).map(Element::items).unwrap_or_default();
        items.into_iter().map(|item| item.scalar().map(String::from)).collect()
    }

    pub fn finish(&self) -> Result<()> {
        match (self.unread.first(), self.misplaced) {
            (Some((key, _)), _) => fail!("its setting `{key}` is not read, and might change its verdict"),
            (None, Some(misplaced)) => fail!("line {} should have settings, each as `name: value`", misplaced.line()),
            (None, None) => Ok(()),
        }
    }
}
