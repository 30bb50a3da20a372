//! Reads a column of JSON, to find the members that it has and to tally their values.

use indexmap::IndexMap;
use rayon::prelude::*;

use crate::error::{Error, Message, Result};
use crate::plan::{EmptyIsNull, Type};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::source::json_text;
use crate::source::table::Source;
use crate::source::typing::{Cell, Quotes, Spellings, Style, Tally};
use crate::text::shortened;

/// An object with more keys than this, over all rows, has data for keys. Only those that the suite names are members.
const MOST_KEYS: usize = 500;
const MOST_DEPTH: usize = 16;
const BATCH_ROWS: usize = 512;
const STYLE: Style = Style { trim: false, empty: EmptyIsNull::Bare, quotes: Quotes::MarkStrings };

/// What all rows have at one path.
#[derive(Default)]
pub struct Found {
    pub keys: Vec<String>,
    pub tally: Tally,
    pub has_objects: bool,
    pub has_lists: bool,
    pub has_scalars: bool,
    pub has_nan: bool,
    /// Whether some row has an object that was written as a string.
    pub has_encoded: bool,
    /// Whether the suite names it, or something inside it.
    pub is_named: bool,
    declared: Option<Type>,
    children: IndexMap<String, usize, foldhash::fast::RandomState>,
    pub has_too_many_keys: bool,
    /// The positions of the files in which any row has it, ascending.
    pub files: Vec<usize>,
}

pub struct Survey<'a> {
    pub source: &'a dyn Source,
    pub column: usize,
    /// Whether its text has yet to be shown to be JSON.
    pub is_unchecked: bool,
    /// The paths that the suite names, each with any type that `read.types` gives it.
    pub named: &'a [(&'a [String], Option<Type>)],
    pub spellings: &'a Spellings,
}

/// The whole value comes first, and a path comes before those that go on from it.
struct Tree(Vec<Found>);

pub fn same_keys(a: &[String], b: &[String]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || a.to_lowercase() == b.to_lowercase())
}

impl Survey<'_> {
    /// The whole value, and then each member, with an object's members straight after it.
    pub fn run(&self, progress: &Progress) -> Result<Vec<Found>> {
        let parts = self.source.parts();
        let name = &self.source.fields()[self.column].name;
        progress.begin(format!("looking inside {name}"), parts.len() as u64);
        let mut whole = self.tree();
        for batch in Vec::from_iter(0..parts.len()).chunks(8 * rayon::current_num_threads()) {
            let of_part = |part: &usize| progress.check().and_then(|()| contain_panic(|| self.part(*part)));
            for (part, tree) in batch.iter().zip(batch.par_iter().map(of_part).collect::<Vec<_>>()) {
                let first_row = self.source.place(parts[*part].first_row).row - 1;
                self.merge((&mut whole, 0), (&tree?, 0), (parts[*part].file, first_row));
                progress.advance(1);
            }
        }
        let (mut found, mut pending) = (Vec::new(), vec![0]);
        while let Some(index) = pending.pop() {
            let own = std::mem::take(&mut whole.0[index]);
            pending.extend(
                own.children.values().rev().filter(|child| !own.has_too_many_keys || whole.0[**child].is_named),
            );
            found.push(own);
        }
        Ok(found)
    }

    fn tree(&self) -> Tree {
        Tree(vec![self.found_at(Vec::new())])
    }

    fn found_at(&self, keys: Vec<String>) -> Found {
        let starts_with = |path: &[String]| path.get(..keys.len()).is_some_and(|start| same_keys(start, &keys));
        let is_named = self.named.iter().any(|(path, _)| starts_with(path));
        let declared = self.named.iter().filter(|(path, _)| same_keys(path, &keys)).find_map(|(_, ty)| *ty);
        Found { keys, is_named, declared, ..Found::default() }
    }

    /// `None` for a key that is one too many, and so is not followed.
    #[inline]
    fn child(&self, tree: &mut Tree, parent: usize, key: &str) -> Option<usize> {
        if let Some(known) = tree.0[parent].children.get(key) {
            return Some(*known);
        }
        let (index, own) = (tree.0.len(), &mut tree.0[parent]);
        if own.has_too_many_keys && !own.is_named || key.is_empty() {
            return None;
        }
        let child = self.found_at([&own.keys[..], &[key.to_owned()]].concat());
        own.has_too_many_keys |= own.children.len() >= MOST_KEYS || own.keys.len() >= MOST_DEPTH;
        if own.has_too_many_keys && !child.is_named {
            return None;
        }
        own.children.insert(key.to_owned(), index);
        tree.0.push(child);
        Some(index)
    }

    fn part(&self, part: usize) -> Result<Tree> {
        let frame = self.source.read(part, &[self.column])?;
        let values: Vec<Option<&str>> = frame.columns()[0].str()?.iter().collect();
        let (mut tree, mut cells) = (self.tree(), Vec::new());
        for (first_row, batch) in (0..).step_by(BATCH_ROWS).zip(values.chunks(BATCH_ROWS)) {
            for (row, json) in batch.iter().enumerate().filter_map(|(row, json)| Some((row, (*json)?))) {
                if self.is_unchecked && !json_text::is_valid(json) {
                    return Err(self.no_json(part, first_row + row as u64, json));
                }
                self.visit((&mut tree, 0), &mut cells, row, json.trim_ascii());
            }
            for (found, cells) in tree.0.iter_mut().zip(&mut cells) {
                found.tally.add(cells.drain(..), first_row, (self.spellings, STYLE, found.declared));
            }
        }
        Ok(tree)
    }

    fn no_json(&self, part: usize, row: u64, text: &str) -> Error {
        let name = &self.source.fields()[self.column].name;
        let place = self.source.place(self.source.parts()[part].first_row + row);
        let message = Message::from(format!("'{name}' is not JSON in row {} of {}: '", place.row, place.file));
        Error::new(message.value(Some(name), shortened(text, 60)).text("'"))
            .with_help("take the value out with TRY_PARSE_JSON in a computed field")
    }

    /// `cells` has those of the batch for each path, with a gap for each row that lacks the path.
    fn visit<'j>(&self, (tree, index): (&mut Tree, usize), cells: &mut Vec<Vec<Cell<'j>>>, row: usize, json: &'j str) {
        cells.resize_with(tree.0.len(), Vec::new);
        // Of two equal keys the first counts.
        if cells[index].len() > row {
            return;
        }
        let found = &mut tree.0[index];
        found.has_objects |= json.starts_with('{');
        found.has_encoded |= json.starts_with(r#""{\""#);
        found.has_lists |= json.starts_with('[');
        found.has_nan |= json == "NaN";
        found.has_scalars |= !json.starts_with(['{', '[', 'n']);
        cells[index].resize(row, Cell::of(None, false));
        cells[index].push(match json.strip_prefix('"') {
            Some(rest) => Cell::of(rest.strip_suffix('"'), true),
            None => Cell::of(Some(json).filter(|json| *json != "null"), json_text::is_nested(json)),
        });
        for (key, value) in json_text::entries(json) {
            if let Some(child) = self.child(tree, index, &key) {
                self.visit((tree, child), cells, row, value);
            }
        }
    }

    fn merge(&self, (whole, index): (&mut Tree, usize), (later, own): (&Tree, usize), (file, first_row): (usize, u64)) {
        let (found, more) = (&mut whole.0[index], &later.0[own]);
        found.tally.merge(&more.tally, file, first_row);
        if found.files.last() != Some(&file) {
            found.files.push(file);
        }
        found.has_objects |= more.has_objects;
        found.has_encoded |= more.has_encoded;
        found.has_lists |= more.has_lists;
        found.has_nan |= more.has_nan;
        found.has_scalars |= more.has_scalars;
        found.has_too_many_keys |= more.has_too_many_keys;
        for (key, child) in &more.children {
            if let Some(known) = self.child(whole, index, key) {
                self.merge((whole, known), (later, *child), (file, first_row));
            }
        }
    }
}
