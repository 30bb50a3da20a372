//! Values to be written, and the one emitter that writes them.

use std::fmt::Display;

use super::node::{Content, Kind, Node};
use super::scalar::{comment, scalar};
use crate::text::symbol_for;

const WIDTH: usize = 120;

/// A value, with a wish for its layout. Inside brackets every value is on one line, and has no comment.
#[derive(Clone, Debug, PartialEq)]
pub enum Yaml {
    /// Quoted where it has to be.
    Text(String),
    /// A number, a flag or one of the suite's own words.
    Plain(String),
    List(Vec<Self>),
    Map(Vec<(String, Self)>),
    /// Text as a `|` block, where one can hold it.
    Lines(String),
    /// A list that continues on more lines when it is long.
    WrappedList(Vec<Self>),
    /// A map with a line for each key.
    Block(Vec<(String, Self)>),
    /// With a comment at the end of its first line.
    Commented(Box<Self>, String),
}

impl Yaml {
    /// What was read, to be written again.
    pub fn of(node: &Node) -> Self {
        match &node.content {
            Content::Scalar(text, Kind::Text) => Self::text(text),
            Content::Scalar(text, _) => Self::plain(text),
            Content::List(items) => Self::List(items.iter().map(Self::of).collect()),
            Content::Map(entries) => {
                Self::map(entries.iter().map(|entry| (entry.key.as_str(), Self::of(&entry.value))))
            }
        }
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn plain(value: impl Display) -> Self {
        Self::Plain(value.to_string())
    }

    pub fn texts(texts: &[String]) -> Self {
        Self::List(texts.iter().cloned().map(Self::Text).collect())
    }

    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    pub fn commented(self, comment: impl Into<String>) -> Self {
        Self::Commented(Box::new(self), comment.into())
    }

    /// On one line.
    pub fn flow(&self) -> String {
        match self {
            Self::Text(text) | Self::Lines(text) => scalar(text),
            Self::Plain(text) => text.clone(),
            Self::List(items) | Self::WrappedList(items) => {
                format!("[{}]", items.iter().map(Self::flow).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) | Self::Block(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{}: {}", scalar(key), value.flow()));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
            Self::Commented(value, _) => value.flow(),
        }
    }

    fn without_comment(&self) -> (&Self, Option<&str>) {
        match self {
            Self::Commented(value, comment) => (value, Some(comment)),
            value => (value, None),
        }
    }
}

/// Writes YAML a line at a time.
pub struct Emitter {
    text: String,
    /// The spaces between a value and its comment.
    comment_gap: usize,
}

impl Emitter {
    pub fn new(comment_gap: usize) -> Self {
        Self { text: String::new(), comment_gap }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub fn comment(&mut self, indent: usize, text: &str) {
        self.line(indent, comment(text).trim_end_matches(' '), None);
    }

    /// A key whose value is on the lines that follow.
    pub fn key(&mut self, indent: usize, key: &str) {
        self.line(indent, &format!("{}:", scalar(key)), None);
    }

    pub fn entry(&mut self, indent: usize, key: &str, value: &Yaml) {
        let (value, comment) = value.without_comment();
        self.entry_after(indent, "", key, value, comment);
    }

    /// An item of a list. A [`Yaml::Map`] is on one line if it fits there, and else has a line for each key.
    pub fn item(&mut self, indent: usize, value: &Yaml) {
        let (value, comment) = value.without_comment();
        let line = format!("- {}", value.flow());
        let fits = indent + line.chars().count() + self.line_end(comment).chars().count() <= WIDTH;
        match value {
            Yaml::Map(entries) if fits && !entries.iter().any(|(_, value)| needs_lines(value)) => {
                self.line(indent, &line, comment)
            }
            Yaml::Map(entries) | Yaml::Block(entries) if !entries.is_empty() => {
                self.entry_after(indent, "- ", &entries[0].0, &entries[0].1, comment);
                entries[1..].iter().for_each(|(key, value)| self.entry(indent + 2, key, value));
            }
            _ => self.line(indent, &line, comment),
        }
    }

    fn entry_after(&mut self, indent: usize, dash: &str, key: &str, value: &Yaml, comment: Option<&str>) {
        let (key, inner) = (format!("{dash}{}:", scalar(key)), indent + dash.len() + 2);
        match value {
            Yaml::Block(entries) if !entries.is_empty() => {
                self.line(indent, &key, comment);
                entries.iter().for_each(|(key, value)| self.entry(inner, key, value));
            }
            Yaml::Lines(text) if fits_a_block(text) => {
                self.line(indent, &format!("{key} |"), comment);
                text.trim_end().lines().for_each(|line| self.line(if line.is_empty() { 0 } else { inner }, line, None));
            }
            Yaml::WrappedList(items) => {
                let lines = wrapped(items);
                self.line(indent, &format!("{key} {}", lines[0]), comment);
                lines[1..].iter().for_each(|line| self.line(inner, line, None));
            }
            _ => self.line(indent, format!("{key} {}", value.flow()).trim_end_matches(' '), comment),
        }
    }

    fn line_end(&self, text: Option<&str>) -> String {
        let gap = self.comment_gap;
        text.map_or("\n".to_owned(), |text| format!("{:gap$}{}\n", "", comment(text)))
    }

    fn line(&mut self, indent: usize, text: &str, comment: Option<&str>) {
        self.text += &format!("{:indent$}{text}{}", "", self.line_end(comment));
    }
}

fn needs_lines(value: &Yaml) -> bool {
    match value {
        Yaml::Block(_) | Yaml::Lines(_) | Yaml::Commented(..) => true,
        Yaml::WrappedList(items) => wrapped(items).len() > 1,
        _ => false,
    }
}

fn wrapped(items: &[Yaml]) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::from("["));
    for (index, item) in items.iter().map(Yaml::flow).enumerate() {
        if index > 0 && line.len() + item.len() > WIDTH - 20 {
            lines.push(std::mem::take(&mut line) + ",");
        } else if index > 0 {
            line += ", ";
        }
        line += &item;
    }
    lines.push(line + "]");
    lines
}

/// A block takes its indentation from its first line, and has no escapes.
fn fits_a_block(text: &str) -> bool {
    let is_plain = |letter: char| letter == '\n' || symbol_for(letter).is_none() && letter < '\u{fffe}';
    !text.starts_with([' ', '\n']) && !text.contains(" \n") && text.chars().all(is_plain)
}
