//! Text to a tree of [`Node`]s. serde_yaml decides what the text means, and [`super::span`] where each node stands.
//!
//! serde_yaml gives a scalar's spelling only when asked for text, and can't be asked before the node's kind is known.
//! So a first reading finds the kinds, and a second, guided by them, takes the text.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::file::{MAX_BYTES, too_large};
use super::node::{Content, Kind, MapEntry, Node};
use super::span::{self, Span};
use crate::error::{Error, Result, invalid};

const MAX_NODES: usize = 1_000_000;
const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// The parser's time grows with the square of the brackets left open.
const MAX_OPEN_BRACKETS: usize = 5000;

/// What to do with a key that a map has twice.
#[derive(Clone, Copy, PartialEq)]
pub enum RepeatedKeys {
    Refuse,
    /// As Python's reader does.
    KeepLast,
}

/// An error starts with `file:line`.
pub fn parse(text: &str, file: &str) -> Result<Node> {
    parse_with(text, file, RepeatedKeys::Refuse)
}

pub fn parse_with(text: &str, file: &str, repeated_keys: RepeatedKeys) -> Result<Node> {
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
    let read = |guide, span| {
        let (nodes, bytes, fault) = Default::default();
        let reading = Reading { file, text: &text, repeated_keys, nodes, bytes, fault };
        let node =
            Seed { reading: &reading, guide, span, line: 1 }.deserialize(serde_yaml::Deserializer::from_str(&text));
        node.map_err(|error| reading.fault.take().unwrap_or_else(|| syntax_error(&error, &text, file)))
    };
    let kinds = read(None, None)?;
    if kinds.is_null() {
        return Ok(kinds);
    }
    let spans = span::find(&text);
    read(Some(&kinds), spans.as_deref())
}

/// The parser's error in words that say how to fix it.
fn syntax_error(error: &serde_yaml::Error, text: &str, file: &str) -> Error {
    let line = error.location().map_or(1, |location| location.line());
    let whole = error.to_string();
    let message = whole.split(" at line ").next().unwrap_or_default();
    let has_tab = |number: &usize| {
        let line = text.lines().nth(number.wrapping_sub(1)).unwrap_or_default();
        line[..line.len() - line.trim_start().len()].contains('\t')
    };
    if let Some(line) = [line, line + 1].into_iter().find(has_tab) {
        return invalid!("a tab in the indentation", help = "YAML takes only spaces there").at(file, line);
    }
    let is_near = |part: &str| text.lines().take(line).skip(line.saturating_sub(2)).any(|line| line.contains(part));
    let error = if message.contains("repetition limit") {
        too_expanded()
    } else if is_near("```") {
        invalid!("``` is a Markdown fence, not YAML", help = "delete that line")
    } else if is_near("\u{a0}") {
        invalid!(
            "a no-break space, as pasted from a web page, on this line or the one before",
            help = "retype it as a space"
        )
    } else if message.contains("more than one document") {
        invalid!("the file holds several YAML documents", help = "keep one")
    } else if message.contains("unknown escape") {
        invalid!("invalid YAML: {message}", help = "put patterns in single quotes")
    } else {
        let opened = whole.split_once(", while ").map(|(_, context)| format!(", while {context}")).unwrap_or_default();
        invalid!(
            "invalid YAML: {message}{opened}",
            help = "check the indentation, and quote text that holds any of : # , [ {{"
        )
    };
    error.at(file, line)
}

fn too_expanded() -> Error {
    invalid!(
        "with its aliases expanded, the YAML is past the limit of {MAX_NODES} values or 64 MiB",
        help = "use fewer aliases"
    )
}

struct Reading<'a> {
    file: &'a str,
    text: &'a str,
    repeated_keys: RepeatedKeys,
    nodes: Cell<usize>,
    bytes: Cell<usize>,
    /// This module's own error, since the parser carries only text.
    fault: RefCell<Option<Error>>,
}

impl Reading<'_> {
    fn stop<E: de::Error>(&self, error: Error, line: usize) -> E {
        self.fault.replace(Some(error.at(self.file, line)));
        E::custom("stopped")
    }

    fn without_repeats<E: de::Error>(&self, entries: Vec<MapEntry>) -> Result<Vec<MapEntry>, E> {
        let mut positions = HashMap::new();
        let mut kept: Vec<MapEntry> = Vec::new();
        for entry in entries {
            let position = *positions.entry(entry.key.clone()).or_insert(kept.len());
            if position == kept.len() {
                kept.push(entry);
            } else if self.repeated_keys == RepeatedKeys::KeepLast {
                kept[position] = entry;
            } else {
                let error = invalid!("the key '{}' is repeated", entry.key, help = "keep one of them");
                return Err(self.stop(error, entry.line));
            }
        }
        Ok(kept)
    }

    /// Puts the entries that `<<` stands for in its place.
    fn merged<E: de::Error>(&self, mut entries: Vec<MapEntry>) -> Result<Vec<MapEntry>, E> {
        let Some(position) = entries.iter().position(|entry| entry.key == "<<") else { return Ok(entries) };
        let merge = entries.remove(position);
        let mut seen: HashSet<String> = entries.iter().map(|entry| entry.key.clone()).collect();
        let mut inherited = Vec::new();
        for source in merge.value.list().unwrap_or(std::slice::from_ref(&merge.value)) {
            let Some(source) = source.entries() else {
                return Err(self.stop(invalid!("'<<' merges a map, or a list of maps"), merge.line));
            };
            inherited.extend(source.iter().filter(|entry| seen.insert(entry.key.clone())).cloned());
        }
        entries.splice(position..position, inherited);
        Ok(entries)
    }
}

#[derive(Clone, Copy)]
struct Seed<'a> {
    reading: &'a Reading<'a>,
    /// The same node from the first reading.
    guide: Option<&'a Node>,
    span: Option<&'a Span>,
    /// For a node that has no text, and so no line of its own.
    line: usize,
}

/// The offsets in a scalar's value of the spaces that are line breaks as it is written.
fn folds(written: &str, value: &str) -> Vec<usize> {
    if !written.trim_end().contains('\n') {
        return Vec::new();
    }
    let unquoted = match written.as_bytes()[0] {
        b'\'' => written[1..].replace("''", "'"),
        b'"' => written[1..].replace("\\\"", "\"").replace("\\\\", "\\"),
        _ => written.to_owned(),
    };
    let (mut folds, mut at) = (Vec::new(), 0);
    let lines = unquoted.lines().skip(usize::from(written.starts_with(['>', '|']))).map(str::trim);
    for line in lines.filter(|line| !line.is_empty()) {
        // What follows an escape is as it is written.
        let ending = line.rsplit_once('\\').and_then(|(_, escaped)| escaped.split_once(' ')).map(|(_, rest)| rest);
        let Some(end) = [line].into_iter().chain(ending).find_map(|own| Some(value[at..].find(own)? + own.len()))
        else {
            continue;
        };
        at += end;
        folds.extend(value[at..].lines().next().is_some_and(|joined| !joined.trim().is_empty()).then_some(at));
    }
    folds
}

/// Guides the reading of a key, which is text whatever it looks like.
static KEY: Node = Node::new(0, Content::Scalar(String::new(), Kind::Text));

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Node, D::Error> {
        let Reading { nodes, bytes, .. } = self.reading;
        nodes.set(nodes.get() + 1);
        if nodes.get() > MAX_NODES || bytes.get() > MAX_EXPANDED_BYTES {
            return Err(self.reading.stop(too_expanded(), self.line));
        }
        if self.guide.is_some_and(|guide| guide.text().is_some()) {
            parser.deserialize_str(self)
        } else {
            parser.deserialize_any(self)
        }
    }
}

impl<'a> Seed<'a> {
    fn scalar<E>(self, text: &str, kind: Kind) -> Result<Node, E> {
        self.reading.bytes.set(self.reading.bytes.get() + text.len());
        let kind = if let Some(Node { content: Content::Scalar(_, kind), .. }) = self.guide { *kind } else { kind };
        let written = self.span.and_then(|span| self.reading.text.get(span.resolved().bytes.clone()));
        let folds = written.map(|written| folds(written, text)).unwrap_or_default();
        let is_quoted = written.is_some_and(|written| written.starts_with(['"', '\'']));
        Ok(Node { line: self.own_line(), content: Content::Scalar(text.to_owned(), kind), folds, is_quoted })
    }

    fn own_line(self) -> usize {
        self.span.map(Span::resolved).filter(|span| !span.bytes.is_empty()).map_or(self.line, |span| span.line)
    }

    /// A list's item, or a map's keys and values in turn.
    fn child_span(self, position: usize) -> Option<&'a Span> {
        Some(self.span?.resolved().children.get(position)?)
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
            let (span, line) = (self.child_span(items.len()), items.last().map_or(self.own_line(), |item| item.line));
            let Some(item) = list.next_element_seed(Seed { guide, span, line, ..self })? else { break };
            items.push(item);
        }
        Ok(Node::new(items.first().map_or(self.own_line(), |item| item.line), Content::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries: Vec<MapEntry> = Vec::new();
        loop {
            let span = self.child_span(2 * entries.len());
            let Some(key) = map.next_key_seed(Seed { guide: Some(&KEY), span, ..self })? else { break };
            let (line, key) = (key.line, key.text().unwrap_or_default().to_owned());
            let guide = self.guide.and_then(|guide| Some(&guide.entries()?.get(entries.len())?.value));
            let span = self.child_span(2 * entries.len() + 1);
            entries.push(MapEntry { key, line, value: map.next_value_seed(Seed { guide, span, line, ..self })? });
        }
        let line = entries.first().map_or(self.own_line(), |entry| entry.line);
        // The first reading keeps each entry in its place, as a guide must.
        if self.guide.is_some() {
            entries = self.reading.merged(self.reading.without_repeats(entries)?)?;
        }
        Ok(Node::new(line, Content::Map(entries)))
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

    fn lines_of_items(text: &str) -> Vec<usize> {
        parse(text, "f").unwrap().get("a").unwrap().list().unwrap().iter().map(|item| item.line).collect()
    }

    #[test]
    fn a_value_has_its_own_line_however_it_is_written() {
        let text = "a:\n  - é\n  - \"x\\ty\"\n  - 'it''s'\n  - two\n    lines\n  - |\n    b\n  - []\n  - \"\\u0041\": 1\n  - ''\n";
        assert_eq!(lines_of_items(text), [2, 3, 4, 5, 7, 9, 10, 11]);
    }

    #[test]
    fn lines_stay_right_after_what_only_a_lenient_reader_takes() {
        for before in [
            "b:\n  c: [\n  1,\n  ]",
            "b:\n  c: 'x\ny\nz'",
            "b:\t1\n\n\n",
            "b:\n  c: {d: e\nf\n}",
            "b: 'x'#c\nc: [1]#d\n\n",
        ] {
            assert_eq!(lines_of_items(&format!("{before}\na:\n- 1\n- 2\n")), [6, 7], "{before}");
        }
    }

    #[test]
    fn the_last_of_a_repeated_key_can_be_kept() {
        let root = parse_with("a: 1\nb: [x]\na: {c: 02}\nd: 4\n", "f", RepeatedKeys::KeepLast).unwrap();
        assert_eq!(root.get("a").unwrap().get("c").unwrap().text(), Some("02"));
        assert_eq!(root.get("d").unwrap().line, 4);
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
