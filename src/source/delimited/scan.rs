//! The one pass over a whole file, in parallel: it validates, counts, tallies types and keeps where its chunks lie.

use std::cell::RefCell;
use std::ops::Range;

use rayon::prelude::*;

use super::batch::{Layout, Ragged, RowBatch};
use super::null_marks::NullMarks;
use super::quoting::{JoinedRows, Quoting};
use super::repeated_header::WrittenHeader;
use super::split::{Seen, SplitError};
use crate::error::{Error, Result, invalid};
use crate::plan::{EmptyIsNull, Type};
use crate::runtime::panic::contain_panic;
use crate::runtime::processor::with_newer_instructions;
use crate::source::bytes::Bytes;
use crate::source::context::ReadContext;
use crate::source::limits;
use crate::source::typing::{Quotes, Style, Tally};
use crate::text::counted;

/// Tests use short segments, so that small files cross many boundaries.
const SEGMENT_BYTES: u64 = if cfg!(test) { 512 } else { 8 << 20 };

/// Whole rows, which can be read without the rest of the file.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub bytes: Range<u64>,
    pub rows: usize,
}

#[derive(Default)]
pub struct Scan {
    pub chunks: Vec<Chunk>,
    pub rows: u64,
    pub tallies: Vec<Tally>,
    pub seen: Seen,
    pub ragged: Ragged,
    pub joined: JoinedRows,
    pub empty_rows_at_end: u64,
    /// Whether some separator has no space after it, where that was asked.
    pub has_tight_separator: bool,
    /// The offset of the first line that is the header again.
    pub repeated_header: Option<u64>,
}

pub enum Scanned {
    Whole(Box<Scan>),
    /// The byte at this offset is not.
    NotUtf8(u64),
}

pub struct Scanner<'a> {
    pub bytes: &'a Bytes,
    pub layout: Layout,
    pub forced: Vec<Option<Type>>,
    pub watch_spaces: bool,
    /// Whether to look for quotes that swallow rows.
    pub watch_quotes: bool,
    /// To look for among the rows.
    pub header: Option<WrittenHeader<'a>>,
    pub context: &'a ReadContext<'a>,
}

/// The scan of the bytes between two line ends, on the guess that the first of them is not inside quotes.
struct Segment {
    start: u64,
    scan: Scan,
    /// After the last whole row.
    end: u64,
    fault: Option<SplitError>,
    invalid: Option<u64>,
}

/// Lends this thread's buffer, which saves the system from clearing new pages for every chunk.
pub fn with_bytes<T>(bytes: &Bytes, range: Range<u64>, work: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    let mut buffer = BUFFER.take();
    let result = bytes.read_into(range, &mut buffer).and_then(|()| work(&buffer));
    BUFFER.set(buffer);
    result
}

impl Scanner<'_> {
    pub fn scan(&self, start: u64) -> Result<Scanned> {
        let mut whole = Scan { tallies: vec![Tally::default(); self.layout.width], ..Scan::default() };
        let mut at = start;
        let mut planned = start;
        while planned < self.bytes.len() {
            let mut ranges = Vec::new();
            while planned < self.bytes.len() && ranges.len() < 16 * rayon::current_num_threads() {
                let end = self.line_end_after(planned + SEGMENT_BYTES)?;
                ranges.push(planned..end);
                planned = end;
            }
            let guessed: Vec<_> =
                ranges.par_iter().map(|range| contain_panic(|| self.segment(range.clone()))).collect();
            for (range, guessed) in ranges.into_iter().zip(guessed) {
                let segment = if range.start == at { guessed? } else { self.segment(at..range.end)? };
                if let Some(offset) = segment.invalid {
                    return Ok(Scanned::NotUtf8(offset));
                }
                let is_open = matches!(segment.fault, Some(SplitError::Unclosed(_))) && range.end < self.bytes.len();
                if let Some(fault) = segment.fault.filter(|_| !is_open) {
                    return Err(explain(fault, self.bytes, segment.start, self.layout.width, self.layout.quoting)?);
                }
                if is_open && range.end - segment.end > limits::RECORD_BYTES as u64 {
                    return Err(limits::long_record(self.bytes.line_at(segment.end)?));
                }
                at = segment.end;
                whole.append(segment.scan);
            }
        }
        Ok(Scanned::Whole(Box::new(whole)))
    }

    /// The offset just past the first line end from `from` on.
    fn line_end_after(&self, from: u64) -> Result<u64> {
        const WINDOW: usize = 1 << 14;
        for at in (from..self.bytes.len()).step_by(WINDOW) {
            let window = self.bytes.read_up_to(at, WINDOW + 1)?;
            if let Some(end) = memchr::memchr2(b'\n', b'\r', &window).filter(|end| *end < WINDOW) {
                return Ok(at + end as u64 + if window[end..].starts_with(b"\r\n") { 2 } else { 1 });
            }
            if at - from > limits::RECORD_BYTES as u64 {
                return Err(limits::long_record(self.bytes.line_at(from)?));
            }
        }
        Ok(self.bytes.len())
    }

    fn segment(&self, range: Range<u64>) -> Result<Segment> {
        let start = range.start;
        let segment = with_bytes(self.bytes, range.clone(), |bytes| {
            Ok(match simdutf8::compat::from_utf8(bytes) {
                Ok(_) => self.rows(bytes, start)?,
                Err(error) => {
                    let invalid = Some(start + error.valid_up_to() as u64);
                    Segment { start, scan: Scan::default(), end: start, fault: None, invalid }
                }
            })
        });
        self.context.progress.advance(range.end - start);
        segment
    }

    fn rows(&self, bytes: &[u8], start: u64) -> Result<Segment> {
        let Layout { width, trim, quotes, .. } = self.layout;
        let style = Style { trim, empty: EmptyIsNull::Bare, quotes };
        let most_rows = limits::part_rows(width);
        let mut scan = Scan { tallies: vec![Tally::default(); width], ..Scan::default() };
        let mut batch = RowBatch::new(bytes, self.layout);
        batch.joined = self.watch_quotes.then(JoinedRows::default);
        let mut chunk = Chunk { bytes: start..start, rows: 0 };
        let quotes_header = self.header.is_some_and(|header| header.text.starts_with(b"\""));
        let marks = NullMarks::new(self.context.spellings, quotes, quotes_header);
        let mut fault = None;
        while !batch.splitter.is_done() && fault.is_none() {
            self.context.progress.check()?;
            let (seen, from) = (batch.splitter.seen, batch.splitter.at);
            fault = batch.advance(most_rows - chunk.rows).err();
            if fault.is_some() {
                // The unfinished row is split again with the next segment, and must not count twice.
                let cells = (0..width).flat_map(|column| batch.column(column));
                batch.splitter.seen.quoted_cells = seen.quoted_cells + cells.filter(|cell| cell.quoted).count() as u64;
            }
            // Empty text matters only beside quotes, and looking for it takes time.
            let is_plain = quotes == Quotes::Meaningless && batch.splitter.seen.quoted_cells == 0;
            for (column, tally) in scan.tallies.iter_mut().enumerate() {
                if is_plain && tally.passes_over(batch.rows()) {
                    continue;
                }
                let reading = (self.context.spellings, style, self.forced[column]);
                with_newer_instructions(
                    #[inline(always)]
                    || tally.add(batch.column(column), batch.first_row, reading),
                );
            }
            scan.has_tight_separator |= self.watch_spaces && !batch.every_separator_has_a_space();
            marks.tally(&batch, &bytes[from..batch.splitter.at], &mut scan.tallies);
            scan.count(batch.rows() as u64, batch.empty_rows_at_end() as u64);
            chunk.rows += batch.rows();
            chunk.bytes.end = start + batch.splitter.at as u64;
            if chunk.rows == most_rows {
                let next = Chunk { bytes: chunk.bytes.end..chunk.bytes.end, rows: 0 };
                scan.chunks.push(std::mem::replace(&mut chunk, next));
            }
        }
        let end = chunk.bytes.end;
        scan.chunks.extend(Some(chunk).filter(|chunk| chunk.rows > 0));
        (scan.seen, scan.ragged) = (batch.splitter.seen, batch.ragged);
        scan.joined = batch.joined.unwrap_or_default();
        scan.joined.shift(start);
        scan.repeated_header = self.header.and_then(|header| header.find_in(bytes)).map(|at| start + at as u64);
        Ok(Segment { start, scan, end, fault, invalid: None })
    }
}

impl Scan {
    fn count(&mut self, rows: u64, empty_at_end: u64) {
        self.rows += rows;
        self.empty_rows_at_end = empty_at_end + if empty_at_end == rows { self.empty_rows_at_end } else { 0 };
    }

    fn append(&mut self, later: Self) {
        for (tally, later) in self.tallies.iter_mut().zip(&later.tallies) {
            tally.merge(later, 0, self.rows);
        }
        let ragged = &mut self.ragged;
        if ragged.short_rows == 0 {
            ragged.first_short_row = self.rows + later.ragged.first_short_row;
        }
        ragged.short_rows += later.ragged.short_rows;
        ragged.ends_short = later.ragged.ends_short;
        ragged.broken_rows += later.ragged.broken_rows;
        ragged.has_uneven_break |= later.ragged.has_uneven_break;
        ragged.unsplit_rows += later.ragged.unsplit_rows;
        ragged.padded |= later.ragged.padded;
        ragged.lines_of_spaces |= later.ragged.lines_of_spaces;
        ragged.longest_row = ragged.longest_row.max(later.ragged.longest_row);
        self.count(later.rows, later.empty_rows_at_end);
        self.chunks.extend(later.chunks);
        self.seen.merge(later.seen);
        self.joined.merge(later.joined);
        self.has_tight_separator |= later.has_tight_separator;
        self.repeated_header = self.repeated_header.or(later.repeated_header);
    }

    pub fn drop_empty_rows_at_end(&mut self) {
        let mut left = self.empty_rows_at_end as usize;
        self.rows -= self.empty_rows_at_end;
        for chunk in self.chunks.iter_mut().rev() {
            let dropped = left.min(chunk.rows);
            chunk.rows -= dropped;
            left -= dropped;
        }
        self.chunks.retain(|chunk| chunk.rows > 0);
    }
}

/// The message for a fault whose offset counts from `start`.
pub fn explain(fault: SplitError, bytes: &Bytes, start: u64, width: usize, quoting: Quoting) -> Result<Error> {
    let (SplitError::Unclosed(at) | SplitError::TextAfterQuote(at) | SplitError::TooMany(at, _)) = fault;
    let line = bytes.line_at(start + at as u64)?;
    Ok(match fault {
        SplitError::Unclosed(_) if quoting.quote.is_none() => invalid!(
            "line {line} is the last, and its line end is escaped",
            help = "fetch the file again if it is cut off, or check read.escape"
        ),
        SplitError::Unclosed(_) => invalid!(
            "the quote that opens on line {line} is never closed",
            help = "close it, fetch the file again if it is cut off, or set read.quote to none if quotes are ordinary \
                    characters"
        ),
        SplitError::TextAfterQuote(_) => invalid!(
            "the quote that opens on line {line} is not closed at the end of a field",
            help = "close it, set read.escape to the character before each quote inside a field, or set read.quote to \
                    none if quotes are ordinary characters"
        ),
        SplitError::TooMany(_, cells) if cells > limits::COLUMNS => {
            invalid!("line {line} has more than {}, which is the limit", counted(limits::COLUMNS as u64, "column"))
        }
        SplitError::TooMany(_, cells) => invalid!(
            "line {line} has {cells} fields, but the header has {width}",
            help = "put quotes round a value that holds the separator, or set read.delimiter, read.quote or \
                    read.skip_rows if the file was misread"
        ),
    })
}
