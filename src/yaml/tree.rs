//! YAML as a tree whose scalars keep their spelling and whose nodes know their line. Only this module names the parser.
//!
//! The parser gives a scalar's spelling only when asked for text, and can't be asked before the node's kind is known.
//! So a first reading finds the kinds, and a second, guided by them, takes the text.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::error::{Error, Result, invalid};

pub const MAX_BYTES: usize = 8 << 20;
const MAX_NODES: usize = 1_000_000;
const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// The parser's time grows with the square of the brackets left open.
const MAX_OPEN_BRACKETS: usize = 5000;

#[derive(Clone, Debug)]
pub struct Node {
    /// From 1. What an alias stands for has the lines of its anchor.
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Scalar(String, Kind),
    List(Vec<Node>),
    /// In the file's order, with merge keys applied.
    Map(Vec<Entry>),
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
pub struct Entry {
    pub key: String,
    pub line: usize,
    pub value: Node,
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(_, Kind::Null))
    }

    /// A scalar as it is spelled, so `NULL` and `1.10` too.
    pub fn text(&self) -> Option<&str> {
        if let Content::Scalar(text, _) = &self.content { Some(text) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&[Entry]> {
        if let Content::Map(entries) = &self.content { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }
}

/// The file's text, from UTF-8 or, with a byte-order mark, UTF-16.
pub fn read(path: &std::path::Path) -> Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Error::new(format!("can't read {}: {}", path.display(), crate::error::io_cause(&error))))?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large().within(path.display()));
    }
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    match text.find('\u{fffd}').filter(|_| damaged) {
        Some(offset) => {
            let line = text[..offset].matches('\n').count() + 1;
            Err(Error::new("this is not UTF-8 text").with_help("save the file as UTF-8").at(path.display(), line))
        }
        None => Ok(text.into_owned()),
    }
}

fn too_large() -> Error {
    invalid!("the file is larger than {} MiB, the limit for YAML", MAX_BYTES >> 20, help = "split it")
}

/// An error starts with `file:line`.
pub fn parse(text: &str, file: &str) -> Result<Node> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.len() > MAX_BYTES {
        return Err(too_large().within(file));
    }
    let mut open = 0usize;
    for (index, line) in text.lines().enumerate() {
        for byte in line.bytes() {
            open = (open + usize::from(matches!(byte, b'[' | b'{'))).saturating_sub(matches!(byte, b']' | b'}').into());
            if open > MAX_OPEN_BRACKETS {
                return Err(Error::new("brackets are nested too deeply").with_help("close them").at(file, index + 1));
            }
        }
    }
    let reading = Reading {
        text: &text,
        line_ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        nodes: Cell::new(0),
        bytes: Cell::new(0),
        fault_line: Cell::new(None),
    };
    let read =
        |guide| Seed { reading: &reading, guide, line: 1 }.deserialize(serde_yaml::Deserializer::from_str(&text));
    let kinds = read(None).map_err(|error| reading.explain(&error, file))?;
    if kinds.is_null() {
        return Ok(kinds);
    }
    reading.nodes.set(0);
    reading.bytes.set(0);
    Seed { reading: &reading, guide: Some(&kinds), line: 1 }
        .deserialize(serde_yaml::Deserializer::from_str(&text))
        .map_err(|error| reading.explain(&error, file))
}

struct Reading<'t> {
    text: &'t str,
    line_ends: Vec<usize>,
    nodes: Cell<usize>,
    bytes: Cell<usize>,
    /// Where the parser would give only the line of the enclosing map.
    fault_line: Cell<Option<usize>>,
}

impl Reading<'_> {
    /// The parser lends plain scalars straight from the text, so their address gives their line.
    fn line_of(&self, borrowed: &str) -> Option<usize> {
        let offset = (borrowed.as_ptr() as usize).checked_sub(self.text.as_ptr() as usize)?;
        (offset < self.text.len() && !borrowed.is_empty())
            .then(|| self.line_ends.partition_point(|end| *end < offset) + 1)
    }

    fn explain(&self, error: &serde_yaml::Error, file: &str) -> Error {
        let line = self.fault_line.get().or(error.location().map(|location| location.line())).unwrap_or(1);
        let whole = error.to_string();
        let message = whole.split(" at line ").next().unwrap_or_default();
        let indent = |number: usize| {
            self.text.lines().nth(number.wrapping_sub(1)).map(|line| &line[..line.len() - line.trim_start().len()])
        };
        let tabbed =
            [line, line + 1].into_iter().find(|number| indent(*number).is_some_and(|indent| indent.contains('\t')));
        let near =
            |text: &str| self.text.lines().take(line).skip(line.saturating_sub(2)).any(|line| line.contains(text));
        let cause = match (message.split_once(OWN_MESSAGE), tabbed) {
            (Some((_, own)), _) => own.to_owned(),
            (None, Some(line)) => {
                return Error::new("a tab in the indentation").with_help("YAML takes only spaces there").at(file, line);
            }
            _ if message.contains("repetition limit") => too_expanded(),
            _ if near("```") => "``` is a Markdown fence, not YAML; delete that line".to_owned(),
            _ if near("\u{a0}") => {
                "a no-break space, as pasted from a web page, on this line or the one before; retype it as a space"
                    .to_owned()
            }
            _ if message.contains("more than one document") => {
                "the file holds several YAML documents; keep one".to_owned()
            }
            _ if message.contains("unknown escape") => {
                format!("invalid YAML: {message}; put patterns in single quotes")
            }
            _ => {
                let opened =
                    whole.split_once(", while ").map(|(_, context)| format!(", while {context}")).unwrap_or_default();
                format!(
                    "invalid YAML: {message}{opened}; check the indentation, and quote text that holds any of : # , [ {{"
                )
            }
        };
        Error::new(cause).at(file, line)
    }
}

/// Marks where this module's own words start in the parser's message, which puts a path before them.
const OWN_MESSAGE: char = '\u{1}';

fn own<E: de::Error>(message: impl fmt::Display) -> E {
    E::custom(format_args!("{OWN_MESSAGE}{message}"))
}

fn too_expanded() -> String {
    format!("with its aliases expanded, the YAML is past the limit of {MAX_NODES} values or 64 MiB; use fewer aliases")
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    reading: &'a Reading<'a>,
    /// The same node from the first reading.
    guide: Option<&'a Node>,
    /// For a node whose own line can't be told.
    line: usize,
}

/// Guides the reading of a key, which is text whatever it looks like.
static KEY: Node = Node { line: 0, content: Content::Scalar(String::new(), Kind::Text) };

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Node, D::Error> {
        let Reading { nodes, bytes, .. } = self.reading;
        nodes.set(nodes.get() + 1);
        if nodes.get() > MAX_NODES || bytes.get() > MAX_EXPANDED_BYTES {
            return Err(own(too_expanded()));
        }
        if self.guide.is_some_and(|guide| guide.text().is_some()) {
            parser.deserialize_str(self)
        } else {
            parser.deserialize_any(self)
        }
    }
}

impl Seed<'_> {
    fn scalar<E>(self, text: &str, kind: Kind) -> Result<Node, E> {
        self.reading.bytes.set(self.reading.bytes.get() + text.len());
        let kind = if let Some(Node { content: Content::Scalar(_, kind), .. }) = self.guide { *kind } else { kind };
        Ok(Node {
            line: self.reading.line_of(text).unwrap_or(self.line),
            content: Content::Scalar(text.to_owned(), kind),
        })
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?) is $kind:ident),*) => {
        $(fn $method<E: de::Error>(self $(, _: $type)?) -> Result<Node, E> { self.scalar("", Kind::$kind) })*
    };
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a plain key or value; quote text that starts with ! or {")
    }

    scalars!(
        visit_unit() is Null, visit_none() is Null, visit_bool(bool) is Boolean, visit_i64(i64) is Number,
        visit_u64(u64) is Number, visit_i128(i128) is Number, visit_u128(u128) is Number, visit_f64(f64) is Number
    );

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        self.scalar(text, Kind::Text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut items: Vec<Node> = Vec::new();
        loop {
            let guide = self.guide.and_then(|guide| guide.list()?.get(items.len()));
            let line = items.last().map_or(self.line, |item| item.line);
            let Some(item) = list.next_element_seed(Seed { guide, line, ..self })? else { break };
            items.push(item);
        }
        Ok(Node { line: items.first().map_or(self.line, |item| item.line), content: Content::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut seen = HashSet::new();
        while let Some(key) = map.next_key_seed(Seed { guide: Some(&KEY), ..self })? {
            let (line, key) = (key.line, key.text().unwrap_or_default().to_owned());
            if !seen.insert(key.clone()) {
                self.reading.fault_line.set(Some(line));
                return Err(own(format_args!("the key '{key}' is repeated; keep one of them")));
            }
            let guide = self.guide.and_then(|guide| Some(&guide.entries()?.get(entries.len())?.value));
            entries.push(Entry { key, line, value: map.next_value_seed(Seed { guide, line, ..self })? });
        }
        let line = entries.first().map_or(self.line, |entry| entry.line);
        if let Some(position) = entries.iter().position(|entry| entry.key == "<<" && self.guide.is_some()) {
            let merge = entries.remove(position).value;
            let mut inherited = Vec::new();
            for source in merge.list().unwrap_or(std::slice::from_ref(&merge)) {
                let source = source.entries().ok_or_else(|| own("'<<' merges a map, or a list of maps"))?;
                inherited.extend(source.iter().filter(|entry| seen.insert(entry.key.clone())).cloned());
            }
            entries.splice(position..position, inherited);
        }
        Ok(Node { line, content: Content::Map(entries) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        parse(text, "f").unwrap_err().to_string()
    }

    #[test]
    fn scalars_keep_their_spelling_and_their_line() {
        let root =
            parse("\u{feff}# note\r\na:\r\n  - NO\r\n  - 02\r\n  - 1.10\r\n  - NULL\r\n  - 'x'\r\nb: \"\\t\"\r\n", "f")
                .unwrap();
        let items: Vec<_> =
            root.get("a").unwrap().list().unwrap().iter().map(|item| (item.text().unwrap(), item.line)).collect();
        assert_eq!(items, [("NO", 3), ("02", 4), ("1.10", 5), ("NULL", 6), ("x", 7)]);
        assert_eq!((root.get("b").unwrap().text(), root.get("b").unwrap().line), (Some("\t"), 8));
    }

    #[test]
    fn own_keys_outrank_merged_ones() {
        let root = parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n", "f").unwrap();
        let merged = root.get("b").unwrap().entries().unwrap();
        assert_eq!(
            Vec::from_iter(merged.iter().map(|entry| (&*entry.key, entry.value.text().unwrap()))),
            [("x", "1"), ("y", "3")]
        );
    }

    #[test]
    fn faults_are_named_with_their_line() {
        assert_eq!(error("a:\n  b: 1\n  b: 2\n"), "f:3: the key 'b' is repeated; keep one of them");
        assert_eq!(error("a:\n\tb: 1\n"), "f:2: a tab in the indentation; YAML takes only spaces there");
        assert!(error("a: 1\nb: \"\\d\"\n").starts_with("f:2: invalid YAML: found unknown escape"));
        assert!(error("```yaml\na: 1\n```\n").starts_with("f:1: ``` is a Markdown fence"));
        assert!(error("a:\u{a0}1\nb: 2\n").starts_with("f:2: a no-break space"));
        assert!(error(&"[".repeat(100_000)).contains("nested too deeply"));
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let level = |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
        assert!(error(&format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>())).contains("use fewer aliases"));
    }
}
