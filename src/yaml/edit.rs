//! Changes to a YAML text that leave the rest of it as it is: comments, order, quotes and layout.
//!
//! Each edit replaces one range of bytes. The result is read again, and refused unless just that one value changed.

use std::ops::Range;

use super::emit::{Emitter, Yaml};
use super::node::{Content, Node};
use super::parse::parse;
use super::span::{self, Form, Span};
use crate::error::{Result, invalid};

/// One step on the way from the root to a value.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

pub enum Edit<'a> {
    /// Replaces the value of a map's key, or adds the key after the others.
    Set(&'a str, &'a Yaml),
    /// Removes a map's key.
    Unset(&'a str),
    /// Adds an item at the end of a list, under these comments.
    Push(&'a Yaml, &'a [String]),
    /// Removes an item of a list. The comments above it stay, since they may head several items.
    Remove(usize),
}

/// The text with the map or list at `path` edited. `file` names it in errors.
pub fn edited(text: &str, file: &str, path: &[Step], edit: &Edit) -> Result<String> {
    let mut expected = parse(text, file)?;
    let Some(node) = path.iter().try_fold(&mut expected, child) else {
        return Err(invalid!("what was to be changed is not there", help = "open the file again").within(file));
    };
    let line = node.line;
    let changed = apply_to_node(node, edit).and_then(|()| apply_to_text(text, path, edit));
    let is_as_expected = |text: &String| parse(text, file).is_ok_and(|found| means_the_same(&found, &expected));
    changed.filter(is_as_expected).ok_or_else(|| {
        let cause = "this can't be changed by itself, as an anchor, an alias or its layout ties it to other lines";
        invalid!("{cause}", help = "change it in an editor").at(file, line)
    })
}

fn child<'n>(node: &'n mut Node, step: &Step) -> Option<&'n mut Node> {
    match (&mut node.content, step) {
        (Content::Map(entries), Step::Key(key)) => Some(&mut entries.iter_mut().find(|entry| entry.key == *key)?.value),
        (Content::List(items), Step::Index(index)) => items.get_mut(*index),
        _ => None,
    }
}

fn apply_to_node(node: &mut Node, edit: &Edit) -> Option<()> {
    let as_entry = |key: &str, value: &Yaml| {
        let map = parse(&Yaml::map([(key, value.clone())]).flow(), "").ok()?;
        map.entries()?.first().cloned()
    };
    if node.is_null() {
        node.content = Content::List(Vec::new());
    }
    match (&mut node.content, edit) {
        (Content::Map(entries), Edit::Set(key, value)) => {
            entries.retain(|entry| entry.key != *key);
            entries.push(as_entry(key, value)?);
        }
        (Content::Map(entries), Edit::Unset(key)) => entries.retain(|entry| entry.key != *key),
        (Content::List(items), Edit::Push(value, _)) => items.push(as_entry("item", value)?.value),
        (Content::List(items), Edit::Remove(index)) if *index < items.len() => drop(items.remove(*index)),
        _ => return None,
    }
    Some(())
}

fn means_the_same(a: &Node, b: &Node) -> bool {
    match (&a.content, &b.content) {
        (Content::Scalar(a, _), Content::Scalar(b, _)) => a.trim_end() == b.trim_end(),
        (Content::List(a), Content::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| means_the_same(a, b))
        }
        (Content::Map(entries), Content::Map(others)) => {
            entries.len() == others.len()
                && entries.iter().all(|entry| b.get(&entry.key).is_some_and(|b| means_the_same(&entry.value, b)))
        }
        // A list without brackets is nothing at all once its last item is gone.
        (Content::Scalar(..), Content::List(items)) => a.is_null() && items.is_empty(),
        _ => false,
    }
}

/// The span at the end of a path, and that of its key.
fn follow<'s>(root: &'s Span, path: &[Step]) -> Option<(Option<&'s Span>, &'s Span)> {
    let (mut key, mut span) = (None, root);
    for step in path {
        (key, span) = match step {
            Step::Key(name) => span.entry(name).map(|(key, value)| (Some(key), value))?,
            Step::Index(index) => (None, &**span.children.get(*index)?),
        };
    }
    Some((key, span))
}

/// An item of the list at `path` as it is written, with its comments and without its indentation.
pub fn item_text(text: &str, path: &[Step], index: usize) -> Option<String> {
    let (root, source) = (span::find(text)?, Source(text));
    let (_, list) = follow(&root, path)?;
    let item = list.children.get(index)?;
    if !matches!(list.form, Form::Block) {
        return Some(text[item.bytes.clone()].to_owned());
    }
    let indent = source.column(source.dash_of(item)?);
    let lines = text[source.item_to_remove(list, index)?].lines();
    let lines = lines.map(|line| &line[(line.len() - line.trim_start_matches(' ').len()).min(indent)..]);
    Some(lines.collect::<Vec<_>>().join("\n"))
}

fn apply_to_text(text: &str, path: &[Step], edit: &Edit) -> Option<String> {
    let (root, source) = (span::find(text)?, Source(text));
    let (key, span) = follow(&root, path)?;
    let (replaced, new) = match edit {
        Edit::Set(key, value) => source.set(span, key, value)?,
        Edit::Unset(key) => (source.entry_to_remove(span, key)?, String::new()),
        Edit::Push(value, comments) => source.push(key, span, value, comments)?,
        Edit::Remove(index) => (source.item_to_remove(span, *index)?, String::new()),
    };
    let new = if text.contains("\r\n") { new.replace('\n', "\r\n") } else { new };
    Some([text.get(..replaced.start)?, &new, text.get(replaced.end..)?].concat())
}

/// The bytes to replace, and the text to put there.
type Replacement = (Range<usize>, String);

#[derive(Clone, Copy)]
struct Source<'t>(&'t str);

impl Source<'_> {
    fn set(self, map: &Span, name: &str, value: &Yaml) -> Option<Replacement> {
        match (map.entry(name), &map.form) {
            (Some((key, old)), _) if old.bytes.is_empty() || matches!(old.form, Form::Block) => {
                let start = self.after_colon(key)?;
                let end = if old.bytes.is_empty() { start } else { old.bytes.end };
                Some((start..end, format!(" {}", value.flow())))
            }
            (Some((_, old)), _) => Some((old.bytes.clone(), value.flow())),
            (None, Form::Flow) => {
                let entry = Yaml::map([(name, value.clone())]).flow();
                Some(self.added_in_brackets(map, &entry[1..entry.len() - 1]))
            }
            (None, Form::Block) => {
                let indent = self.column(map.children.first()?.bytes.start);
                let mut emitter = Emitter::new(2);
                emitter.entry(indent, name, value);
                Some(self.added_lines(self.block_end(map.bytes.end, indent), emitter))
            }
            _ => None,
        }
    }

    fn push(self, key: Option<&Span>, list: &Span, value: &Yaml, comments: &[String]) -> Option<Replacement> {
        let (after, indent) = match list.form {
            Form::Flow => return Some(self.added_in_brackets(list, &value.flow())),
            Form::Block => (list.bytes.end, self.column(self.dash_of(list.children.last()?)?)),
            _ => (key?.bytes.end, self.column(key?.bytes.start) + 2),
        };
        let mut emitter = Emitter::new(2);
        if !comments.is_empty() && !list.children.is_empty() {
            emitter.blank_line();
        }
        comments.iter().for_each(|comment| emitter.comment(indent, comment));
        emitter.item(indent, value);
        let (place, lines) = self.added_lines(self.block_end(after, indent), emitter);
        if list.children.is_empty() && !list.bytes.is_empty() {
            // The list is written as `null` or `~`.
            let kept = self.0.get(list.bytes.end..place.start)?.replace("\r\n", "\n");
            return Some((self.after_colon(key?)?..place.end, format!("{kept}{lines}")));
        }
        Some((place, lines))
    }

    fn item_to_remove(self, list: &Span, index: usize) -> Option<Range<usize>> {
        let item = list.children.get(index)?;
        if matches!(list.form, Form::Block) {
            let dash = self.dash_of(item)?;
            return Some(self.line_start(dash)..self.block_end(item.bytes.end, self.column(dash)));
        }
        Some(self.with_its_comma(item.bytes.clone()))
    }

    fn entry_to_remove(self, map: &Span, name: &str) -> Option<Range<usize>> {
        let (key, value) = map.entry(name)?;
        let (start, end) = (key.bytes.start, value.bytes.end.max(self.after_colon(key)?));
        if matches!(map.form, Form::Block) {
            return Some(self.line_start(start)..self.block_end(end, self.column(start)));
        }
        Some(self.with_its_comma(start..end))
    }

    fn with_its_comma(self, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        let (before, after) = (self.0[..start].trim_end_matches(' '), self.0[end..].trim_start_matches(' '));
        if let Some(rest) = after.strip_prefix(',') {
            end = self.0.len() - rest.trim_start_matches(' ').len();
        } else if let Some(rest) = before.strip_suffix(',') {
            start = rest.len();
        }
        let is_alone = before.ends_with('\n') && self.0[end..].trim_start_matches(' ').starts_with(['\r', '\n', '#']);
        if is_alone { self.line_start(start)..self.next_line(end) } else { start..end }
    }

    fn added_in_brackets(self, collection: &Span, text: &str) -> Replacement {
        match collection.children.last() {
            Some(last) if !last.bytes.is_empty() => (last.bytes.end..last.bytes.end, format!(", {text}")),
            last => {
                let closing = collection.bytes.end - 1;
                (closing..closing, format!("{}{text}", if last.is_some() { ", " } else { "" }))
            }
        }
    }

    fn added_lines(self, at: usize, emitter: Emitter) -> Replacement {
        let line_feed = if self.0[..at].ends_with('\n') { "" } else { "\n" };
        (at..at, format!("{line_feed}{}", emitter.finish()))
    }

    /// The start of the line after `offset`, and after the lines that follow it with a deeper indentation.
    fn block_end(self, offset: usize, indent: usize) -> usize {
        let is_deeper = |line: &&str| !line.trim().is_empty() && line.len() - line.trim_start().len() > indent;
        let next = self.next_line(offset);
        next + self.0[next..].split_inclusive('\n').take_while(is_deeper).map(str::len).sum::<usize>()
    }

    /// An item may start on a later line than its dash.
    fn dash_of(self, item: &Span) -> Option<usize> {
        let mut end = item.bytes.start;
        loop {
            let before = self.0[self.line_start(end)..end].trim_start();
            if before.starts_with('-') {
                return Some(end - before.len());
            }
            end = self.line_start(end).checked_sub(1)?;
        }
    }

    fn after_colon(self, key: &Span) -> Option<usize> {
        Some(key.bytes.end + self.0[key.bytes.end..].find(':')? + 1)
    }

    fn line_start(self, offset: usize) -> usize {
        self.0[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    fn next_line(self, offset: usize) -> usize {
        self.0[offset..].find('\n').map_or(self.0.len(), |end| offset + end + 1)
    }

    fn column(self, offset: usize) -> usize {
        self.0[self.line_start(offset)..offset].trim_start_matches('\u{feff}').chars().count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Edits the value of the key `a`, in a text with either line ending.
    #[track_caller]
    fn assert_edits(edit: Edit, cases: &[(&str, &str)]) {
        for (before, after) in cases {
            for ending in ["\n", "\r\n"] {
                let framed = |text: &str| format!("\u{feff}# é\n{text}").replace('\n', ending);
                assert_eq!(edited(&framed(before), "f", &[Step::Key("a")], &edit), Ok(framed(after)));
            }
        }
    }

    #[test]
    fn a_key_is_set_where_it_stands_or_added_last() {
        assert_edits(
            Edit::Set("k", &Yaml::text("no")),
            &[
                ("a: {é: 1, k: 'it''s' , z: 2} # c\n", "a: {é: 1, k: 'no' , z: 2} # c\n"),
                ("a: { é: \"\\\"\" }  # c\n", "a: { é: \"\\\"\", k: 'no' }  # c\n"),
                ("a: {}\n", "a: {k: 'no'}\n"),
                ("a:\n   k: \"é\"  # 'c'\n   z: 1\n", "a:\n   k: 'no'  # 'c'\n   z: 1\n"),
                ("a:\n   k:   # c\nb: 1\n", "a:\n   k: 'no'   # c\nb: 1\n"),
                ("a:\n  k:\n    - 1\n    - 2\n  # c\n  z: 1\n", "a:\n  k: 'no'\n  # c\n  z: 1\n"),
                ("a:\n  k: |\n    x\n\n  z: 1\n", "a:\n  k: 'no'\n\n  z: 1\n"),
                ("a:\n  q: |\n    x\n\n# c\nb: 1\n", "a:\n  q: |\n    x\n  k: 'no'\n\n# c\nb: 1\n"),
                ("a:\n  q: [\n    1\n  ] # c\n  r:\nb: 1\n", "a:\n  q: [\n    1\n  ] # c\n  r:\n  k: 'no'\nb: 1\n"),
                ("a:\n  z: 1", "a:\n  z: 1\n  k: 'no'\n"),
                ("b: &b {k: 1}\na: {<<: *b}\n", "b: &b {k: 1}\na: {<<: *b, k: 'no'}\n"),
            ],
        );
    }

    #[test]
    fn an_item_is_added_in_the_layout_of_its_list() {
        assert_edits(
            Edit::Push(&Yaml::map([("k", Yaml::plain(1))]), &[]),
            &[
                ("a:\n- x # c\n\n# d\nb: 1\n", "a:\n- x # c\n- {k: 1}\n\n# d\nb: 1\n"),
                ("a:\n    -\n      z: 1\n      # c\n", "a:\n    -\n      z: 1\n      # c\n    - {k: 1}\n"),
                ("a: [x,] # c\n", "a: [x, {k: 1},] # c\n"),
                ("a: []\n", "a: [{k: 1}]\n"),
                ("a: # c\nb: 1\n", "a: # c\n  - {k: 1}\nb: 1\n"),
                ("a: ~ # c\n", "a: # c\n  - {k: 1}\n"),
            ],
        );
    }

    #[test]
    fn an_item_is_removed_with_its_own_comments_only() {
        assert_edits(
            Edit::Remove(1),
            &[
                ("a:\n  - x\n  # h\n  - q: | # c\n      z\n    # d\n\n  - w\n", "a:\n  - x\n  # h\n\n  - w\n"),
                ("a: [x, 'y', z] # c\n", "a: [x, z] # c\n"),
                ("a: [x, {k: 1}]\n", "a: [x]\n"),
                ("a: [\n  x, # c\n  q, # d\n  z\n]\n", "a: [\n  x, # c\n  z\n]\n"),
            ],
        );
        assert_edits(Edit::Remove(0), &[("a:\n  - x\nb: 1\n", "a:\nb: 1\n"), ("a: [x]\n", "a: []\n")]);
    }

    #[test]
    fn an_edit_that_would_reach_further_is_refused() {
        for text in ["a: &a {k: 1}\nb: *a\n", "b: &b {k: 1}\na: *b\n", "a: {k: &k 1}\nb: *k\n"] {
            let error = edited(text, "f", &[Step::Key("a")], &Edit::Set("k", &Yaml::plain(2))).unwrap_err();
            assert!(error.to_string().starts_with("f:1: this can't be changed by itself"), "{error}");
        }
    }
}
