//! Bytes to rows of cells: quotes, separators and line ends.

use super::quoting::Quoting;
use crate::source::limits;
use crate::source::typing::Cell;

/// Where a cell lies in the bytes, with its flags in the top bits of its length.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    sized: u32,
}

pub(super) const QUOTED: u32 = 1 << 31;
const ESCAPED: u32 = 1 << 30;
const ABSENT: u32 = 1 << 29;

impl Span {
    pub const ABSENT: Self = Self { start: 0, sized: ABSENT };

    #[inline(always)]
    pub(super) fn new(start: usize, end: usize, flags: u32) -> Self {
        Self { start: start as u32, sized: (end - start) as u32 | flags }
    }

    #[inline(always)]
    pub fn cell(self, bytes: &[u8], escape: u8) -> Cell<'_> {
        Cell {
            onward: &bytes[self.start as usize..],
            len: (self.sized & (ABSENT - 1)) as usize,
            quoted: self.sized & QUOTED != 0,
            escaped: self.sized & ESCAPED != 0,
            escape,
            absent: self.sized & ABSENT != 0,
        }
    }

    /// For one without flags.
    #[inline(always)]
    pub(super) fn ends(self) -> (usize, usize) {
        (self.start as usize, self.start as usize + self.sized as usize)
    }

    /// Empty and without quotes.
    #[inline(always)]
    pub fn is_bare_empty(self) -> bool {
        self.sized & !ABSENT == 0
    }

    /// Whether a space comes between it and the separator before it.
    pub fn follows_space(self, bytes: &[u8]) -> bool {
        let first = if self.sized & QUOTED != 0 { self.start.saturating_sub(2) } else { self.start };
        self.sized & ABSENT == 0 && bytes.get(first as usize) == Some(&b' ')
    }

    /// Whether it fits a file with a space after each separator. Strict writers put none before a quote, and editors
    /// strip the one at the end of a line.
    pub fn allows_spacing(self, bytes: &[u8]) -> bool {
        let ends_line = matches!(bytes.get(self.start as usize), None | Some(b'\r' | b'\n'));
        self.sized & (ABSENT | QUOTED) != 0 || ends_line || self.follows_space(bytes)
    }
}

/// Each holds an offset into the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitError {
    /// The quote that opens a cell is never closed.
    Unclosed(usize),
    /// The cell that opens here has text after its closing quote.
    TextAfterQuote(usize),
    /// The row that starts here has this many cells.
    TooMany(usize, usize),
}

/// What the rows so far have had that matters to notes, or to DuckDB.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub line_feed: bool,
    pub carriage_return: bool,
    pub both: bool,
    pub quoted_cells: u64,
    pub quoted_empty: bool,
    /// A cell that starts with a quote yet was taken as written, or whose quote follows several spaces.
    pub odd_quotes: bool,
    /// An escape character before a letter or a digit, where it is an ordinary character.
    pub kept_escape: bool,
    pub dropped_escape: bool,
}

impl Seen {
    pub fn merge(&mut self, other: Self) {
        self.line_feed |= other.line_feed;
        self.carriage_return |= other.carriage_return;
        self.both |= other.both;
        self.quoted_cells += other.quoted_cells;
        self.quoted_empty |= other.quoted_empty;
        self.odd_quotes |= other.odd_quotes;
        self.kept_escape |= other.kept_escape;
        self.dropped_escape |= other.dropped_escape;
    }

    /// Notes how the cell uses the escape character, and says whether it does.
    fn add_escapes(&mut self, mut cell: &[u8], escape: u8) -> bool {
        let length = cell.len();
        while let Some(at) = memchr::memchr(escape, cell) {
            let is_kept = cell.get(at + 1).is_none_or(u8::is_ascii_alphanumeric);
            self.kept_escape |= is_kept;
            self.dropped_escape |= !is_kept;
            cell = cell.get(at + 2..).unwrap_or_default();
        }
        cell.len() < length
    }

    pub fn mixes_line_ends(&self) -> bool {
        u8::from(self.line_feed) + u8::from(self.carriage_return) + u8::from(self.both) > 1
    }
}

pub(super) const BLOCK: usize = 64;
/// No UTF-8 text has this byte.
const NO_QUOTE: u8 = 0xf7;

/// The bytes to stop at, besides line ends.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    pub delimiter: u8,
    /// In a file without quotes, the escape character.
    pub quote: u8,
}

/// Walks the separators, quotes and line ends, which it finds a block at a time.
#[derive(Clone, Copy)]
struct Stops {
    block: usize,
    /// Those of the block that are still ahead.
    ahead: u64,
}

impl Stops {
    #[inline(always)]
    fn from(bytes: &[u8], at: usize, marks: Marks) -> Self {
        let rest = bytes.get(at..).unwrap_or_default();
        let ahead = match rest.first_chunk() {
            Some(block) => stops_in(block, marks),
            None => last_stops(rest, marks),
        };
        Self { block: at, ahead }
    }

    /// The end of the bytes is a stop too.
    #[inline(always)]
    fn next(&mut self, bytes: &[u8], marks: Marks) -> usize {
        while self.ahead == 0 {
            *self = Self::from(bytes, self.block + BLOCK, marks);
        }
        let at = self.block + self.ahead.trailing_zeros() as usize;
        self.ahead &= self.ahead - 1;
        at
    }
}

#[cold]
fn last_stops(rest: &[u8], marks: Marks) -> u64 {
    let mut block = [b'\n'; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    stops_in(&block, marks)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn stops_in(block: &[u8; BLOCK], marks: Marks) -> u64 {
    use std::arch::x86_64::*;
    let mut stops = 0;
    for lane in 0..4 {
        // SAFETY: every x86-64 processor has SSE2, and the load is unaligned and within the block.
        let found = unsafe {
            let bytes = _mm_loadu_si128(block.as_ptr().add(16 * lane).cast());
            let equal = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8));
            _mm_movemask_epi8(_mm_or_si128(
                _mm_or_si128(equal(marks.delimiter), equal(marks.quote)),
                _mm_or_si128(equal(b'\n'), equal(b'\r')),
            ))
        };
        stops |= u64::from(found as u16) << (16 * lane);
    }
    stops
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) use portable_stops_in as stops_in;

/// Written so that the comparisons vectorise, and a multiplication gathers eight of them into bits.
#[cfg(any(test, not(target_arch = "x86_64")))]
pub(super) fn portable_stops_in(block: &[u8; BLOCK], marks: Marks) -> u64 {
    let flags = block
        .map(|byte| u8::from((byte == marks.delimiter) | (byte == marks.quote) | (byte == b'\n') | (byte == b'\r')));
    let lanes =
        flags.as_chunks::<8>().0.iter().map(|lane| u64::from_le_bytes(*lane).wrapping_mul(0x0102_0408_1020_4080) >> 56);
    lanes.enumerate().fold(0, |stops, (lane, bits)| stops | bits << (8 * lane))
}

pub struct Splitter<'a> {
    bytes: &'a [u8],
    marks: Marks,
    quoting: Quoting,
    /// Whether any number of spaces may come before an opening quote, rather than one.
    trim: bool,
    stops: Stops,
    /// Where the next row starts.
    pub at: usize,
    pub seen: Seen,
    /// Set when a quoted cell holds a line end, until the caller clears it.
    pub has_joined_lines: bool,
}

impl<'a> Splitter<'a> {
    pub fn new(bytes: &'a [u8], at: usize, delimiter: u8, quoting: Quoting, trim: bool) -> Self {
        let marks = Marks { delimiter, quote: quoting.quote.or(quoting.escape).unwrap_or(NO_QUOTE) };
        Self {
            bytes,
            marks,
            quoting,
            trim,
            stops: Stops::from(bytes, at, marks),
            at,
            seen: Seen::default(),
            has_joined_lines: false,
        }
    }

    /// Moves on to a later row's start.
    pub fn skip_to(&mut self, at: usize) {
        (self.at, self.stops) = (at, Stops::from(self.bytes, at, self.marks));
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// Appends the cells of the next row. After a fault, `at` is still that row's start.
    #[inline(always)]
    pub fn row(&mut self, cells: &mut Vec<Span>) -> Result<(), SplitError> {
        let (bytes, marks) = (self.bytes, self.marks);
        let most = cells.len() + limits::COLUMNS;
        let mut stops = self.stops;
        let mut start = self.at;
        let end = loop {
            let mut at = stops.next(bytes, marks);
            let mut stop = bytes.get(at).copied().unwrap_or(b'\n');
            let mut span = Span::new(start, at, 0);
            if stop == marks.quote {
                (span, at) = match self.plainly_quoted_cell(start, at, &mut stops) {
                    Some(cell) => cell,
                    None => {
                        self.stops = stops;
                        let cell = match self.quoting.quote {
                            Some(_) => self.cell_with_quote(start, at)?,
                            None => self.cell_with_escape(start, at)?,
                        };
                        stops = self.stops;
                        cell
                    }
                };
                stop = bytes.get(at).copied().unwrap_or(b'\n');
            }
            cells.push(span);
            if stop != marks.delimiter {
                break at;
            }
            if cells.len() >= most {
                return Err(SplitError::TooMany(self.at, limits::COLUMNS + 1));
            }
            start = at + 1;
        };
        self.at = (end + 1).min(bytes.len());
        match bytes[end..] {
            [b'\n', ..] => self.seen.line_feed = true,
            [b'\r', b'\n', ..] => {
                self.seen.both = true;
                self.at = stops.next(bytes, marks) + 1;
            }
            [b'\r', ..] => self.seen.carriage_return = true,
            _ => {}
        }
        self.stops = stops;
        Ok(())
    }

    /// The fast way for the usual quoted cell, with nothing round its quotes and no escape character. `stops` moves on
    /// only past such a cell.
    #[inline(always)]
    fn plainly_quoted_cell(&mut self, start: usize, quote: usize, stops: &mut Stops) -> Option<(Span, usize)> {
        if quote != start || self.quoting.escape.is_some() {
            return None;
        }
        let (bytes, marks, mut ahead) = (self.bytes, self.marks, *stops);
        let (mut flags, mut has_line_end) = (QUOTED, false);
        loop {
            let close = ahead.next(bytes, marks);
            let stop = *bytes.get(close)?;
            if stop != marks.quote {
                has_line_end |= stop != marks.delimiter;
                continue;
            }
            let end = ahead.next(bytes, marks);
            if end != close + 1 {
                return None;
            }
            if bytes.get(end) == Some(&marks.quote) {
                flags |= ESCAPED;
                continue;
            }
            *stops = ahead;
            self.has_joined_lines |= has_line_end;
            self.seen.quoted_cells += 1;
            self.seen.quoted_empty |= close == quote + 1;
            return Some((Span::new(quote + 1, close, flags), end));
        }
    }

    /// The cell from `start` whose first quote is at `quote`, and the stop that ends it.
    #[cold]
    fn cell_with_quote(&mut self, start: usize, quote: usize) -> Result<(Span, usize), SplitError> {
        let (bytes, marks) = (self.bytes, self.marks);
        let is_spaces = |from: usize, to: usize| bytes[from..to].iter().all(|byte| *byte == b' ');
        let mut end;
        if is_spaces(start, quote) && (quote - start <= 1 || self.trim) {
            let mut flags = QUOTED;
            let mut holds_stops = false;
            let close = loop {
                let at = self.stops.next(bytes, marks);
                let Some(&stop) = bytes.get(at) else { return Err(SplitError::Unclosed(quote)) };
                match self.quoting.escape {
                    _ if stop != marks.quote => {
                        holds_stops = true;
                        self.has_joined_lines |= stop != marks.delimiter;
                    }
                    None if bytes.get(at + 1) == Some(&stop) => {
                        flags |= ESCAPED;
                        self.stops.next(bytes, marks);
                    }
                    Some(escape) if ends_in_escape(&bytes[quote + 1..at], escape) => {}
                    _ => break at,
                }
            };
            end = self.stops.next(bytes, marks);
            if is_spaces(close + 1, end) && bytes.get(end) != Some(&marks.quote) {
                if self.quoting.escape.is_some_and(|escape| self.seen.add_escapes(&bytes[quote + 1..close], escape)) {
                    flags |= ESCAPED;
                }
                self.seen.quoted_cells += 1;
                self.seen.quoted_empty |= close == quote + 1;
                self.seen.odd_quotes |= quote - start > 1;
                return Ok((Span::new(quote + 1, close, flags), end));
            }
            // `"Weird Al" Yankovic` can only mean itself. Past a separator, the quote is more likely unclosed.
            if holds_stops || bytes[close - 1] == b'\\' {
                return Err(SplitError::TextAfterQuote(quote));
            }
            self.seen.odd_quotes = true;
        } else {
            end = quote;
        }
        while bytes.get(end) == Some(&marks.quote) {
            end = self.stops.next(bytes, marks);
        }
        Ok((Span::new(start, end, 0), end))
    }

    /// In a file without quotes: the cell from `start` whose first escape character is at `at`, and its stop.
    #[cold]
    fn cell_with_escape(&mut self, start: usize, mut at: usize) -> Result<(Span, usize), SplitError> {
        let (bytes, marks) = (self.bytes, self.marks);
        while bytes.get(at) == Some(&marks.quote) {
            let after = match bytes[at + 1..] {
                // The row goes on in the bytes after these, if there are any.
                [b'\r', b'\n'] | [b'\r' | b'\n'] => return Err(SplitError::Unclosed(at)),
                [b'\r', b'\n', ..] => at + 3,
                [] => at + 1,
                _ => at + 2,
            };
            self.stops = Stops::from(bytes, after, marks);
            at = self.stops.next(bytes, marks);
        }
        self.seen.add_escapes(&bytes[start..at], marks.quote);
        Ok((Span::new(start, at, ESCAPED), at))
    }
}

/// Whether the byte after these is escaped, as it is after an odd number of escape characters.
fn ends_in_escape(bytes: &[u8], escape: u8) -> bool {
    bytes.iter().rev().take_while(|byte| **byte == escape).count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<Vec<Vec<String>>, SplitError> {
        let mut splitter = Splitter::new(text.as_bytes(), 0, b',', Quoting::STANDARD, false);
        let mut rows = Vec::new();
        while !splitter.is_done() {
            let mut cells = Vec::new();
            splitter.row(&mut cells)?;
            rows.push(cells.iter().map(|span| span.cell(text.as_bytes(), b'"').to_text()).collect());
        }
        Ok(rows)
    }

    #[test]
    fn quotes_count_only_at_the_start_of_a_cell() {
        let found = rows("5\" pipe,\"a,\"\"b\"\"\r\n\"\r\n \"x\" ,\"Weird Al\" Y\rlast,").unwrap();
        assert_eq!(found, [["5\" pipe", "a,\"b\"\r\n"], ["x", "\"Weird Al\" Y"], ["last", ""]]);
    }

    #[test]
    fn broken_quotes_are_faults_at_their_opening() {
        assert_eq!(rows("a,\"b\nc,d\n"), Err(SplitError::Unclosed(2)));
        assert_eq!(rows("a,\"b\nc,\"d\"\n"), Err(SplitError::TextAfterQuote(2)));
        assert_eq!(rows("\"a \\\"b\\\"\"\n"), Err(SplitError::TextAfterQuote(0)));
    }

    #[test]
    fn the_portable_search_finds_the_same_stops() {
        let marks = Marks { delimiter: b';', quote: b'\'' };
        for shift in 0..=255u8 {
            let block: [u8; BLOCK] = std::array::from_fn(|at| (at as u8).wrapping_mul(3).wrapping_add(shift));
            assert_eq!(portable_stops_in(&block, marks), stops_in(&block, marks));
        }
    }
}
