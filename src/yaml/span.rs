//! Where each node of a YAML text stands, from saphyr-parser's events. The text has already been read as valid.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError};

/// Wider than any block's indentation.
const PADDING: usize = 300;
/// How much text may be read again, in all, after lines were padded.
const MAX_REREAD_BYTES: usize = 64 << 20;

pub struct Span {
    /// From 1.
    pub line: usize,
    /// Without the comments and spaces after it. Empty for a value that is left out.
    pub bytes: Range<usize>,
    pub form: Form,
    /// A list's items, or a map's keys and values in turn.
    pub children: Vec<Rc<Span>>,
}

pub enum Form {
    Scalar(String),
    Alias(Rc<Span>),
    /// A list or a map in brackets.
    Flow,
    /// A list or a map by indentation.
    Block,
}

impl Span {
    /// An alias's anchor, or else itself.
    pub fn resolved(&self) -> &Self {
        if let Form::Alias(anchor) = &self.form { anchor } else { self }
    }

    /// A map's key of this name, and its value.
    pub fn entry(&self, name: &str) -> Option<(&Self, &Self)> {
        let is_named = |pair: &&[Rc<Self>]| matches!(&pair[0].form, Form::Scalar(key) if key == name);
        self.children.chunks_exact(2).find(is_named).map(|pair| (&*pair[0], &*pair[1]))
    }
}

/// The root's span, or `None` where saphyr-parser can't follow the text.
///
/// It is stricter than serde_yaml about tabs, about a comment with no space before it, and about the indentation of
/// lines that continue a bracket or a quote. So it reads a copy in which those are put right.
pub fn find(text: &str) -> Option<Rc<Span>> {
    let mut lines = Lines::of(text);
    for _ in 0..=MAX_REREAD_BYTES / text.len().max(64 << 10) {
        match read(&lines) {
            Ok(root) => return root,
            Err(error) if lines.correct(&error) => {}
            Err(_) => break,
        }
    }
    log::debug!("the positions in a YAML text could not be found, so its errors name no exact line");
    None
}

struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
    /// These two change the copy, and count from 0.
    padded: BTreeSet<usize>,
    /// The column at which a line is cut off.
    cut: HashMap<usize, usize>,
}

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let others = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
        Self { text, starts: [first].into_iter().chain(others).collect(), padded: BTreeSet::new(), cut: HashMap::new() }
    }

    fn line(&self, index: usize) -> &'t str {
        let start = |index: usize| self.starts.get(index).copied().unwrap_or(self.text.len());
        &self.text[start(index)..start(index + 1)]
    }

    fn padding(&self, index: usize) -> usize {
        if self.padded.contains(&index) { PADDING } else { 0 }
    }

    /// In ASCII, with a character for each byte, so that a column is a count of bytes.
    fn copy(&self) -> String {
        let mut copy = String::with_capacity(self.text.len());
        for index in 0..self.starts.len() {
            let line = self.line(index).as_bytes();
            let kept = self.cut.get(&index).and_then(|column| line.get(..*column));
            copy.extend(std::iter::repeat_n(' ', self.padding(index)));
            copy.extend(kept.unwrap_or(line).iter().map(|byte| match byte {
                b'\t' => ' ',
                0x80.. => 'x',
                _ => char::from(*byte),
            }));
            copy.extend(kept.map(|_| '\n'));
        }
        copy
    }

    /// Returns false if nothing is left to try.
    fn correct(&mut self, error: &ScanError) -> bool {
        let index = error.marker().line().saturating_sub(1);
        if error.info().contains("comment") {
            let column = error.marker().col().saturating_sub(self.padding(index));
            return self.cut.insert(index, column).is_none();
        }
        // An error in a quoted scalar is reported at its start.
        let at_fault = match error.info().contains("quoted scalar") {
            true => (index + 1..self.starts.len()).find(|later| !self.padded.contains(later)),
            false => Some(index),
        };
        at_fault.is_some_and(|index| self.padded.insert(index))
    }

    fn offset(&self, marker: Marker) -> usize {
        let index = marker.line().saturating_sub(1);
        let start = self.starts.get(index).copied().unwrap_or(self.text.len());
        self.text.floor_char_boundary(start + marker.col().saturating_sub(self.padding(index)))
    }
}

fn read(lines: &Lines) -> Result<Option<Rc<Span>>, ScanError> {
    let (text, copy) = (lines.text, lines.copy());
    let mut anchors: HashMap<usize, Rc<Span>> = HashMap::new();
    // The lists and maps that have started, each with its anchor.
    let mut open: Vec<(Span, usize)> = Vec::new();
    for event in Parser::new_from_str(&copy) {
        let (event, marks) = event?;
        let start = lines.offset(marks.start);
        let end = lines.offset(marks.end).max(start);
        let new = |bytes, form| Span { line: marks.start.line(), bytes, form, children: Vec::new() };
        let (span, anchor) = match event {
            Event::Scalar(value, style, anchor, _) => {
                let written = &text[start..start + scalar_length(&text[start..end], &value, style)];
                // The copy has other characters in place of those outside ASCII.
                let value = if written.is_ascii() { &*value } else { written.trim_matches(['\'', '"']) };
                (new(start..start + written.len(), Form::Scalar(value.to_owned())), anchor)
            }
            Event::Alias(anchor) => match anchors.get(&anchor) {
                Some(anchor) => (new(start..end, Form::Alias(anchor.clone())), 0),
                None => return Ok(None),
            },
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((new(start..end, Form::Block), anchor));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some((mut span, anchor)) = open.pop() else { return Ok(None) };
                if text[start..].starts_with(if event == Event::MappingEnd { '}' } else { ']' }) {
                    (span.form, span.bytes.end) = (Form::Flow, start + 1);
                } else if let Some(last) = span.children.iter().rfind(|child| !child.bytes.is_empty()) {
                    span.bytes.end = last.bytes.end;
                }
                (span, anchor)
            }
            _ => continue,
        };
        let span = Rc::new(span);
        if anchor != 0 {
            anchors.insert(anchor, span.clone());
        }
        match open.last_mut() {
            Some((parent, _)) => parent.children.push(span),
            None => return Ok(Some(span)),
        }
    }
    Ok(None)
}

/// The parser's span of a scalar can take in the spaces and the comment after it.
fn scalar_length(spanned: &str, value: &str, style: ScalarStyle) -> usize {
    let quote = match style {
        ScalarStyle::Plain if value.is_empty() => return 0,
        ScalarStyle::SingleQuoted => b'\'',
        ScalarStyle::DoubleQuoted => b'"',
        _ => return spanned.trim_end().len(),
    };
    let bytes = spanned.as_bytes();
    let mut position = memchr::memchr(quote, bytes).map_or(bytes.len(), |opening| opening + 1);
    while position < bytes.len() {
        match (quote, &bytes[position..]) {
            (b'\'', [b'\'', b'\'', ..]) | (b'"', [b'\\', ..]) => position += 2,
            (_, [found, ..]) if *found == quote => return position + 1,
            _ => position += 1,
        }
    }
    bytes.len()
}
