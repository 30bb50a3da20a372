//! Opens a JSON array of objects, or JSON Lines, by copying its records into rows of cells.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::bytes::{Bytes, SpoolWriter};
use super::context::ReadContext;
use super::delimited::{DelimitedTable, FormatDetails, JsonColumn, JsonDetails};
use super::encoding::DecodedText;
use super::json_copy::{SEGMENT_BYTES, copy_records, push_value};
use super::json_wrapper::{self, Wrapper};
use super::{json_answer, limits, names};
use crate::error::{Result, fail, invalid};

const WINDOW: usize = if cfg!(test) { 64 } else { 1 << 20 };
const TAIL_BYTES: usize = 1 << 12;
/// Python writes these where JSON has no spelling for a float.
const NON_FINITE: [&str; 2] = ["NaN", "Infinity"];

/// What says whether a file of one object is a record, or a wrapper round records.
pub struct Kind {
    /// Its name or `read.format` says that it is JSON Lines.
    pub is_lines: bool,
    /// The dataset has no other file.
    pub is_alone: bool,
}

pub fn open(bytes: Bytes, kind: Kind, context: &ReadContext, notes: &mut Vec<String>) -> Result<DelimitedTable> {
    let mut text = DecodedText::open(bytes, context, notes)?;
    if let Some(offset) = text.first_invalid()? {
        text = text.reread(offset, context, notes)?;
    }
    let is_recoded = text.start > 0 || text.encoding != encoding_rs::UTF_8;
    let mut copier = Copier {
        input: Input::new(text.bytes.clone(), text.start),
        copy: context.spool.writer(&text.bytes),
        details: JsonDetails { is_recoded, ..JsonDetails::default() },
        values: Vec::new(),
        row: Vec::new(),
    };
    let is_detected = context.options.records.is_none() && !kind.is_lines;
    let outline = if is_detected { json_wrapper::outline(&text.bytes, text.start, context)? } else { None };
    let mut caveats = Vec::from_iter(outline.iter().flat_map(|outline| outline.caveats(kind.is_alone)));
    let wrapper = match &context.options.records {
        Some(Some(path)) => Some(Wrapper::at(&text.bytes, text.start, path, context)?),
        _ => outline.as_ref().and_then(|outline| outline.records(kind.is_alone)).map(Wrapper::of),
    };
    copier.details.paging =
        outline.as_ref().filter(|_| wrapper.is_some()).map(|own| own.paging.place()).unwrap_or_default();
    let whole_answer = outline.filter(|_| wrapper.is_some() && kind.is_alone);
    let mut is_one_object = false;
    if let Some(Wrapper { keys, lists, is_array }) = wrapper {
        for list in lists {
            copier.input = Input::new(text.bytes.up_to(list.end), list.start);
            copier.records(context)?;
        }
        if context.options.records.is_none() {
            notes.push(format!("the records are those of the list {} (read.records)", names::quoted(&keys.join("."))));
        }
        let longest_record = text.bytes.len() as usize;
        copier.details = JsonDetails { wrapper_keys: keys, is_array, longest_record, ..copier.details };
    } else {
        is_one_object = copier.records(context)? == 1 && !copier.details.is_array && context.options.records.is_none();
    }
    if is_one_object && copier.details.columns.iter().any(|column| column.has_nested) {
        // A record has some plain value. A DataFrame that was written by columns, or by its index, has none.
        if copier.details.columns.len() > 1 && copier.details.columns.iter().all(|column| column.has_nested) {
            caveats.push(
                "it is one object without a plain value, and is read as one row; write a DataFrame with \
                 orient='records', or set read.records to a list inside it or to none"
                    .to_owned(),
            );
        } else {
            notes.push(
                "the file is one object, and so one row; read.records names a list of records inside it".to_owned(),
            );
        }
    }
    let Copier { copy, details, .. } = copier;
    if is_one_object && caveats.is_empty() {
        caveats.extend(json_answer::doubt_about_row(&details, kind.is_alone));
    }
    if !is_one_object && !details.is_array && details.wrapper_keys.is_empty() && context.options.records.is_none() {
        let tail = text.bytes.read_up_to(text.bytes.len().saturating_sub(TAIL_BYTES as u64), TAIL_BYTES)?;
        caveats.extend(json_answer::doubt_about_end(&tail, &details));
    }
    let names = names::usable(&details.keys.iter().cloned().collect::<Vec<_>>(), notes);
    let table = DelimitedTable::of_copy(copy.finish()?, 0, names, FormatDetails::Json(details), context)?;
    if caveats.is_empty() && context.options.records.is_none() {
        caveats.extend(whole_answer.and_then(|outline| outline.lack_of_pages(table.scan.rows)));
        let doubt = "its objects are all empty, and are read as rows; set read.records to none if they are";
        caveats.extend((table.names.is_empty() && table.scan.rows > 0).then(|| doubt.to_owned()));
    }
    caveats.extend(text.mixed_encodings());
    Ok(DelimitedTable { caveats, ..table })
}

struct Input {
    bytes: Bytes,
    /// Of the window in the file.
    offset: u64,
    window: Vec<u8>,
    at: usize,
}

/// A record's keys, with where their values lie in the window.
type Members = Vec<(Key, Range<usize>)>;

enum Key {
    Plain(Range<usize>),
    Unescaped(String),
}

impl Input {
    fn new(bytes: Bytes, offset: u64) -> Self {
        Self { bytes, offset, window: Vec::new(), at: 0 }
    }

    /// Moves the window on, and says whether that brought more of the file in.
    fn refill(&mut self) -> Result<bool> {
        let left = self.window.len() - self.at;
        if left > limits::RECORD_BYTES {
            return Err(limits::long_record(self.line(self.at)?));
        }
        self.offset += self.at as u64;
        self.at = 0;
        self.window = self.bytes.read_up_to(self.offset, (left * 4).clamp(WINDOW, limits::RECORD_BYTES + 1))?;
        Ok(self.window.len() > left)
    }

    fn position(&self) -> u64 {
        self.offset + self.at as u64
    }

    fn line(&self, at: usize) -> Result<u64> {
        self.bytes.line_at(self.offset + at as u64)
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            match self.window.get(self.at).copied() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.refill()? => {}
                None => return Ok(None),
            }
        }
    }

    /// Parses the object at `at` and moves past it.
    fn record(&mut self) -> Result<Members> {
        let mut has_digits_for_words = false;
        loop {
            // The parser refuses NaN, so it is given a copy with digits in its place, and offsets lead back.
            let copy = has_digits_for_words.then(|| with_digits_for_words(&self.window[self.at..]));
            let rest = copy.as_deref().unwrap_or(&self.window[self.at..]);
            let place = |text: &str| {
                let start = self.at + (text.as_ptr() as usize - rest.as_ptr() as usize);
                start..start + text.len()
            };
            let mut stream = serde_json::Deserializer::from_slice(rest).into_iter::<Record>();
            let member = |(key, value): (Name, &RawValue)| match key.0 {
                Cow::Borrowed(key) => (Key::Plain(place(key)), place(value.get())),
                Cow::Owned(key) => (Key::Unescaped(key), place(value.get())),
            };
            let parsed = stream.next().map(|record| record.map(|record| record.0.into_iter().map(member).collect()));
            let length = stream.byte_offset();
            let error = match parsed {
                Some(Ok(members)) => {
                    self.at += length;
                    return Ok(members);
                }
                Some(Err(error)) => error,
                None => fail!("the file is cut off", help = "fetch or export it again"),
            };
            if !error.is_eof() && !has_digits_for_words {
                has_digits_for_words = true;
                continue;
            }
            // A word that the window cuts in two looks like an error too.
            let could_go_on = rest.len() == self.window.len() - self.at && rest.len() < limits::RECORD_BYTES;
            if (error.is_eof() || could_go_on) && self.refill()? {
                continue;
            }
            // So does a number or a word that the end of the file cuts in two.
            if error.is_eof()
                || !self.window[self.at..].contains(&b'}') && self.offset + self.window.len() as u64 == self.bytes.len()
            {
                fail!(
                    "the file is cut off in the record that starts on line {}",
                    self.line(self.at)?,
                    help = "fetch or export it again"
                );
            }
            let (line, cause) = (self.line(self.at)? + error.line().max(1) as u64 - 1, error.to_string());
            fail!("line {line} is not valid JSON: {}", cause.split(" at line ").next().unwrap_or_default());
        }
    }
}

/// A copy of the first value, as far as it goes, with digits in place of each word for a float.
fn with_digits_for_words(text: &[u8]) -> Vec<u8> {
    let mut copy = Vec::new();
    let (mut depth, mut in_string) = (0, false);
    while let Some(&byte) = text.get(copy.len()) {
        let rest = &text[copy.len()..];
        if let Some(word) = NON_FINITE.iter().find(|word| !in_string && rest.starts_with(word.as_bytes())) {
            // A digit before or after the word must stay an error.
            let is_apart = copy.last().is_some_and(|before| b" \t\r\n:,[-".contains(before))
                && rest.get(word.len()).is_none_or(|after| b" \t\r\n,]}".contains(after));
            copy.resize(copy.len() + word.len(), if is_apart { b'1' } else { b'?' });
            continue;
        }
        copy.push(byte);
        match byte {
            b'\\' if in_string => copy.extend(rest.get(1)),
            b'"' => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string && depth == 1 => break,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
    }
    copy
}

struct Copier {
    input: Input,
    copy: SpoolWriter,
    details: JsonDetails,
    /// The current record's, by column.
    values: Vec<Option<Range<usize>>>,
    row: Vec<u8>,
}

impl Copier {
    fn records(&mut self, context: &ReadContext) -> Result<u64> {
        let is_array = match self.input.peek()? {
            Some(first) => first == b'[',
            None => fail!("the file is empty but for blank lines", help = "check the export that made it"),
        };
        self.details.is_array = is_array;
        self.input.at += usize::from(is_array);
        let mut records = 0;
        let mut after_comma = false;
        // The first records show the keys. After an odd one, going on alone for a while keeps the waste small.
        let mut alone_until = self.input.position() + SEGMENT_BYTES / 16;
        loop {
            context.progress.check()?;
            let expects_record = !is_array || records == 0 || after_comma;
            let (problem, help) = match self.input.peek()? {
                Some(b'{') if expects_record && self.input.position() > alone_until && records > 0 => {
                    let (bytes, start) = (self.input.bytes.clone(), self.input.position());
                    let copied = copy_records(&bytes, start, &mut self.details, &mut self.copy, context.progress)?;
                    (self.input, records) = (Input::new(bytes, copied.end), records + copied.records);
                    alone_until = copied.end + 4 * SEGMENT_BYTES;
                    continue;
                }
                Some(b'{') if expects_record => {
                    self.record()?;
                    (records, after_comma) = (records + 1, false);
                    continue;
                }
                Some(b',') if !expects_record => {
                    (self.input.at, after_comma) = (self.input.at + 1, true);
                    continue;
                }
                Some(b']') if is_array && after_comma => ("is not valid JSON: trailing comma", None),
                Some(b']') if is_array => {
                    self.input.at += 1;
                    if self.input.peek()?.is_none() {
                        return Ok(records);
                    }
                    (
                        "goes on after the end of the array",
                        Some("a file holds one array of objects, or one object a line"),
                    )
                }
                None if is_array => {
                    ("is the last, and the array is not closed: the file is cut off", Some("fetch or export it again"))
                }
                None => return Ok(records),
                Some(b'`') => ("is a Markdown code fence", Some("remove the lines of backticks")),
                Some(b'/' | b'#') => ("is not valid JSON, which has no comments", None),
                Some(_) if expects_record => ("holds no object", Some("each record must be one, as in {\"id\": 1}")),
                Some(_) => ("is not valid JSON: expected a comma between records", None),
            };
            let error = invalid!("line {} {problem}", self.input.line(self.input.at)?);
            return Err(match help {
                Some(help) => error.with_help(help),
                None => error,
            });
        }
    }

    fn record(&mut self) -> Result<()> {
        let start = self.input.position();
        let members = self.input.record()?;
        let (input, details) = (&self.input, &mut self.details);
        details.longest_record = details.longest_record.max((input.position() - start) as usize);
        let text = |range: &Range<usize>| String::from_utf8_lossy(&input.window[range.clone()]);
        self.values.clear();
        for (position, (key, value)) in members.iter().enumerate() {
            let key = match key {
                Key::Plain(range) => text(range),
                Key::Unescaped(key) => Cow::Borrowed(key.as_str()),
            };
            // Records mostly have their keys in one order.
            let known = details.keys.get_index(position).filter(|known| **known == key).map(|_| position);
            let column = match known.or_else(|| details.keys.get_index_of(&*key)) {
                Some(column) => column,
                None => {
                    limits::check_columns(details.keys.len() + 1)?;
                    details.columns.push(JsonColumn::default());
                    details.keys.insert_full(key.to_string()).0
                }
            };
            self.values.resize(self.values.len().max(column + 1), None);
            if self.values[column].replace(value.clone()).is_some() {
                let (line, key) = (input.line(value.start)?, names::quoted(&key));
                fail!(
                    "line {line} repeats the key {key} in one record, so one value would be lost",
                    help = "remove one of them"
                );
            }
        }
        self.row.clear();
        for (value, column) in self.values.iter().zip(&mut details.columns) {
            if let Some(range) = value
                && push_value(&mut self.row, &text(range), input.window[range.clone()].contains(&b'\\'), column)
                    .is_none()
            {
                fail!("line {} is not valid JSON: a string has half of a surrogate pair", input.line(range.start)?);
            }
            self.row.push(b',');
        }
        self.row.pop();
        self.row.push(b'\n');
        self.copy.push(&self.row)
    }
}

/// An object's members in order, repeated keys included, with their values as written.
struct Record<'a>(Vec<(Name<'a>, &'a RawValue)>);

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Record<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Record(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Record<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        // Past the limit on columns, the rest is only checked: the limit is reported afterwards.
        while let Some(member) = map.next_entry()? {
            if self.0.len() <= limits::COLUMNS {
                self.0.push(member);
            }
        }
        Ok(self)
    }
}
