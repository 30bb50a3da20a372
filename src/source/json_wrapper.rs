//! Finds the lists of records inside a JSON file's wrapping objects, such as an API's `{"data": [...]}`.

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::ops::Range;

use super::bytes::{Bytes, Reader};
use super::context::ReadContext;
use super::json_answer::{Holds, List, MOST_KEYS, Outline};
use super::names::{listed, quoted};
use super::{json_text, limits};
use crate::error::{Error, Result, fail, invalid};

const MOST_DEPTH: usize = 16;

/// Where a file's records are.
pub struct Wrapper {
    pub keys: Vec<String>,
    /// One for each wrapping object, with its brackets.
    pub lists: Vec<Range<u64>>,
    /// Whether the wrapping objects are in a list themselves.
    pub is_array: bool,
}

impl Wrapper {
    /// The lists at `read.records`, which every wrapping object must have.
    pub fn at(bytes: &Bytes, start: u64, path: &str, context: &ReadContext) -> Result<Self> {
        let mut walker = Walker::new(bytes, start, context)?;
        let mut wrapper = Self { keys: Vec::new(), lists: Vec::new(), is_array: walker.take(b'[')? };
        loop {
            let (object, mut lists) = (walker.at, walker.outline()?.lists);
            lists.retain(|list| list.holds != Holds::Null);
            let Some(list) = lists.iter().find(|list| list.name() == path) else {
                let names: Vec<String> = lists.iter().map(List::name).collect();
                let help =
                    if names.is_empty() { "it has none".to_owned() } else { format!("it has {}", listed(&names)) };
                let line = bytes.line_at(object)?;
                fail!("read.records: the object on line {line} has no list {}", quoted(path), help = "{help}");
            };
            wrapper.keys.clone_from(&list.keys);
            wrapper.lists.push(list.bytes.clone());
            let goes_on = if wrapper.is_array { walker.take(b',')? } else { walker.peek()?.is_some() };
            if !goes_on {
                break;
            }
        }
        if wrapper.is_array && (!walker.take(b']')? || walker.peek()?.is_some()) {
            return Err(walker.fault());
        }
        Ok(wrapper)
    }

    pub fn of(list: &List) -> Self {
        Self { keys: list.keys.clone(), lists: vec![list.bytes.clone()], is_array: false }
    }
}

/// `None` unless the file is one object. Reading it as records says better what is wrong with it.
pub fn outline(bytes: &Bytes, start: u64, context: &ReadContext) -> Result<Option<Outline>> {
    let mut walker = Walker::new(bytes, start, context)?;
    match (walker.outline(), walker.peek()?) {
        (Ok(outline), None) => Ok(Some(outline)),
        _ => context.progress.check().map(|()| None),
    }
}

/// Goes through objects and past everything else, in memory that does not follow their size.
struct Walker<'a> {
    bytes: &'a Bytes,
    reader: BufReader<Reader<'a>>,
    at: u64,
    context: &'a ReadContext<'a>,
}

impl<'a> Walker<'a> {
    fn new(bytes: &'a Bytes, at: u64, context: &'a ReadContext<'a>) -> Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, bytes.reader());
        reader.seek(SeekFrom::Start(at)).map_err(unreadable)?;
        Ok(Self { bytes, reader, at, context })
    }

    fn fault(&self) -> Error {
        if self.at >= self.bytes.len() {
            return invalid!("the file is cut off", help = "fetch or export it again");
        }
        self.bytes.line_at(self.at).map_or_else(
            |error| error,
            |line| invalid!("line {line} is not valid JSON, or is not the object that read.records needs"),
        )
    }

    /// Moves on until `stops` holds for a byte, which is not passed, or to the end of the file.
    fn pass(&mut self, mut stops: impl FnMut(u8) -> bool) -> Result<Option<u8>> {
        loop {
            let buffer = self.reader.fill_buf().map_err(unreadable)?;
            let stop = buffer.iter().position(|byte| stops(*byte));
            let (length, next) = (stop.unwrap_or(buffer.len()), stop.map(|at| buffer[at]));
            self.reader.consume(length);
            self.at += length as u64;
            if next.is_some() || length == 0 {
                return Ok(next);
            }
            self.context.progress.check()?;
        }
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        self.pass(|byte| !byte.is_ascii_whitespace())
    }

    fn take(&mut self, wanted: u8) -> Result<bool> {
        let is_there = self.peek()? == Some(wanted);
        self.reader.consume(usize::from(is_there));
        self.at += u64::from(is_there);
        Ok(is_there)
    }

    /// Moves to the comma, colon or bracket after a value, or after the rest of `depth` lists, and hands over each byte.
    fn skip(&mut self, mut depth: usize, mut each: impl FnMut(u8)) -> Result<()> {
        let (mut in_string, mut escaped) = (false, false);
        let next = self.pass(|byte| {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = in_string,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b',' | b':' | b'}' | b']' if depth == 0 => return true,
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            each(byte);
            false
        })?;
        next.map(drop).ok_or_else(|| self.fault())
    }

    fn outline(&mut self) -> Result<Outline> {
        let mut outline = Outline::default();
        self.object(&[], &mut outline)?;
        Ok(outline)
    }

    fn object(&mut self, keys: &[String], outline: &mut Outline) -> Result<()> {
        if !self.take(b'{')? {
            return Err(self.fault());
        }
        let mut goes_on = self.peek()? != Some(b'}');
        while goes_on {
            let mut written = Vec::new();
            self.skip(0, |byte| written.extend((written.len() < limits::RECORD_BYTES).then_some(byte)))?;
            let key = json_text::string(String::from_utf8_lossy(&written).trim_ascii()).map(String::from);
            let (Some(key), true) = (key, self.take(b':')?) else { return Err(self.fault()) };
            if keys.is_empty() {
                outline.has_id |= key.eq_ignore_ascii_case("id");
                outline.keys.extend((outline.keys.len() <= MOST_KEYS).then(|| key.clone()));
            }
            let (keys, lists) = ([keys, &[key]].concat(), &mut outline.lists);
            match self.peek()? {
                Some(b'{') if keys.len() < MOST_DEPTH => self.object(&keys, outline)?,
                Some(b'[') if lists.len() < limits::COLUMNS => {
                    if lists.iter().any(|list| list.keys == keys && list.holds != Holds::Null) {
                        let (line, key) = (self.bytes.line_at(self.at)?, quoted(&keys.join(".")));
                        fail!(
                            "line {line} repeats the key {key}, so one list would be lost",
                            help = "remove one of them"
                        );
                    }
                    let start = self.at;
                    self.take(b'[')?;
                    let holds = match self.peek()? {
                        Some(b']') => Holds::Nothing,
                        Some(b'{') => Holds::Objects,
                        Some(b'[') => Holds::Lists,
                        Some(b'"') => Holds::Texts,
                        _ => Holds::Others,
                    };
                    self.skip(1, drop)?;
                    lists.push(List { keys, bytes: start..self.at, holds });
                }
                Some(b'n') if lists.len() < limits::COLUMNS => {
                    lists.push(List { keys, bytes: self.at..self.at, holds: Holds::Null });
                    self.skip(0, drop)?;
                }
                _ => {
                    let mut value = Vec::new();
                    self.skip(0, |byte| value.extend((value.len() < 8).then_some(byte)))?;
                    outline.note(&keys, value.trim_ascii());
                }
            }
            goes_on = self.take(b',')?;
        }
        if self.take(b'}')? { Ok(()) } else { Err(self.fault()) }
    }
}

fn unreadable(error: std::io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| Error::io("can't read it", &error))
}
