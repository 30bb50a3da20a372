//! YAML as a tree whose scalars keep their spelling and whose nodes know their line.

#[derive(Clone, Debug)]
pub struct Node {
    /// From 1. What an alias stands for has the lines of its anchor.
    pub line: usize,
    pub content: Content,
    /// Where YAML has joined a scalar's next line to the one before, as offsets in its text.
    pub folds: Vec<usize>,
    pub is_quoted: bool,
}

#[derive(Clone, Debug)]
pub enum Content {
    Scalar(String, Kind),
    List(Vec<Node>),
    /// In the file's order, with merge keys applied.
    Map(Vec<MapEntry>),
}

/// What YAML itself would take a scalar for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    Text,
}

#[derive(Clone, Debug)]
pub struct MapEntry {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

impl Node {
    pub const fn new(line: usize, content: Content) -> Self {
        Self { line, content, folds: Vec::new(), is_quoted: false }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(_, Kind::Null))
    }

    /// A scalar as it is spelled, so `NULL` and `1.10` too.
    pub fn text(&self) -> Option<&str> {
        if let Content::Scalar(text, _) = &self.content { Some(text) } else { None }
    }

    /// A scalar's text before and after each place where YAML has joined two lines.
    pub fn split_at_folds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.folds.iter().filter_map(|fold| self.text()?.split_at_checked(*fold))
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&[MapEntry]> {
        if let Content::Map(entries) = &self.content { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }
}
