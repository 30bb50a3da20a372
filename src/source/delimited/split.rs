//! Bytes to rows of cells: quotes, separators and line ends.

use crate::source::limits;
use crate::source::typing::Cell;

/// Where a cell lies in the bytes, with its flags in the top bits of its length.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    start: u32,
    sized: u32,
}

const QUOTED: u32 = 1 << 31;
const ESCAPED: u32 = 1 << 30;
const ABSENT: u32 = 1 << 29;

impl Span {
    pub const ABSENT: Self = Self { start: 0, sized: ABSENT };

    #[inline(always)]
    fn new(start: usize, end: usize, flags: u32) -> Self {
        Self { start: start as u32, sized: (end - start) as u32 | flags }
    }

    #[inline(always)]
    pub fn cell(self, bytes: &[u8]) -> Cell<'_> {
        Cell {
            onward: &bytes[self.start as usize..],
            len: (self.sized & (ABSENT - 1)) as usize,
            quoted: self.sized & QUOTED != 0,
            escaped: self.sized & ESCAPED != 0,
            absent: self.sized & ABSENT != 0,
        }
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
}

impl Seen {
    pub fn merge(&mut self, other: Self) {
        self.line_feed |= other.line_feed;
        self.carriage_return |= other.carriage_return;
        self.both |= other.both;
        self.quoted_cells += other.quoted_cells;
        self.quoted_empty |= other.quoted_empty;
        self.odd_quotes |= other.odd_quotes;
    }

    pub fn mixes_line_ends(&self) -> bool {
        u8::from(self.line_feed) + u8::from(self.carriage_return) + u8::from(self.both) > 1
    }
}

const BLOCK: usize = 64;

/// Walks the separators, quotes and line ends, which it finds a block at a time.
#[derive(Clone, Copy)]
struct Stops {
    block: usize,
    /// Those of the block that are still ahead.
    ahead: u64,
}

impl Stops {
    #[inline(always)]
    fn from(bytes: &[u8], at: usize, delimiter: u8) -> Self {
        let rest = bytes.get(at..).unwrap_or_default();
        let ahead = match rest.first_chunk() {
            Some(block) => stops_in(block, delimiter),
            None => last_stops(rest, delimiter),
        };
        Self { block: at, ahead }
    }

    /// The end of the bytes is a stop too.
    #[inline(always)]
    fn next(&mut self, bytes: &[u8], delimiter: u8) -> usize {
        while self.ahead == 0 {
            *self = Self::from(bytes, self.block + BLOCK, delimiter);
        }
        let at = self.block + self.ahead.trailing_zeros() as usize;
        self.ahead &= self.ahead - 1;
        at
    }
}

#[cold]
fn last_stops(rest: &[u8], delimiter: u8) -> u64 {
    let mut block = [b'\n'; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    stops_in(&block, delimiter)
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn stops_in(block: &[u8; BLOCK], delimiter: u8) -> u64 {
    use std::arch::x86_64::*;
    let mut stops = 0;
    for lane in 0..4 {
        // SAFETY: every x86-64 processor has SSE2, and the load is unaligned and within the block.
        let found = unsafe {
            let bytes = _mm_loadu_si128(block.as_ptr().add(16 * lane).cast());
            let equal = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8));
            _mm_movemask_epi8(_mm_or_si128(
                _mm_or_si128(equal(delimiter), equal(b'"')),
                _mm_or_si128(equal(b'\n'), equal(b'\r')),
            ))
        };
        stops |= u64::from(found as u16) << (16 * lane);
    }
    stops
}

#[cfg(not(target_arch = "x86_64"))]
use portable_stops_in as stops_in;

/// Written so that the comparisons vectorise, and a multiplication gathers eight of them into bits.
#[cfg(any(test, not(target_arch = "x86_64")))]
fn portable_stops_in(block: &[u8; BLOCK], delimiter: u8) -> u64 {
    let flags = block.map(|byte| u8::from((byte == delimiter) | (byte == b'"') | (byte == b'\n') | (byte == b'\r')));
    let lanes =
        flags.as_chunks::<8>().0.iter().map(|lane| u64::from_le_bytes(*lane).wrapping_mul(0x0102_0408_1020_4080) >> 56);
    lanes.enumerate().fold(0, |stops, (lane, bits)| stops | bits << (8 * lane))
}

pub struct Splitter<'a> {
    bytes: &'a [u8],
    delimiter: u8,
    /// Whether any number of spaces may come before an opening quote, rather than one.
    trim: bool,
    stops: Stops,
    /// Where the next row starts.
    pub at: usize,
    pub seen: Seen,
}

impl<'a> Splitter<'a> {
    pub fn new(bytes: &'a [u8], at: usize, delimiter: u8, trim: bool) -> Self {
        Self { bytes, delimiter, trim, stops: Stops::from(bytes, at, delimiter), at, seen: Seen::default() }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// Appends the cells of the next row. After a fault, `at` is still that row's start.
    #[inline(always)]
    pub fn row(&mut self, cells: &mut Vec<Span>) -> Result<(), SplitError> {
        let (bytes, delimiter) = (self.bytes, self.delimiter);
        let most = cells.len() + limits::COLUMNS;
        let mut stops = self.stops;
        let mut start = self.at;
        let end = loop {
            let mut at = stops.next(bytes, delimiter);
            let mut stop = bytes.get(at).copied().unwrap_or(b'\n');
            let mut span = Span::new(start, at, 0);
            if stop == b'"' {
                self.stops = stops;
                (span, at) = self.cell_with_quote(start, at)?;
                stops = self.stops;
                stop = bytes.get(at).copied().unwrap_or(b'\n');
            }
            cells.push(span);
            if stop != delimiter {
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
                self.at = stops.next(bytes, delimiter) + 1;
            }
            [b'\r', ..] => self.seen.carriage_return = true,
            _ => {}
        }
        self.stops = stops;
        Ok(())
    }

    /// The cell from `start` whose first quote is at `quote`, and the stop that ends it.
    fn cell_with_quote(&mut self, start: usize, quote: usize) -> Result<(Span, usize), SplitError> {
        let (bytes, delimiter) = (self.bytes, self.delimiter);
        let is_spaces = |from: usize, to: usize| bytes[from..to].iter().all(|byte| *byte == b' ');
        let mut end;
        if is_spaces(start, quote) && (quote - start <= 1 || self.trim) {
            let mut flags = QUOTED;
            let mut holds_stops = false;
            let close = loop {
                let at = self.stops.next(bytes, delimiter);
                match bytes.get(at..).unwrap_or_default() {
                    [] => return Err(SplitError::Unclosed(quote)),
                    [b'"', b'"', ..] => {
                        flags |= ESCAPED;
                        self.stops.next(bytes, delimiter);
                    }
                    [b'"', ..] => break at,
                    _ => holds_stops = true,
                }
            };
            end = self.stops.next(bytes, delimiter);
            if is_spaces(close + 1, end) && bytes.get(end) != Some(&b'"') {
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
        while bytes.get(end) == Some(&b'"') {
            end = self.stops.next(bytes, delimiter);
        }
        Ok((Span::new(start, end, 0), end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<Vec<Vec<String>>, SplitError> {
        let mut splitter = Splitter::new(text.as_bytes(), 0, b',', false);
        let mut rows = Vec::new();
        while !splitter.is_done() {
            let mut cells = Vec::new();
            splitter.row(&mut cells)?;
            rows.push(cells.iter().map(|span| span.cell(text.as_bytes()).to_text()).collect());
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
        for shift in 0..=255u8 {
            let block: [u8; BLOCK] = std::array::from_fn(|at| (at as u8).wrapping_mul(3).wrapping_add(shift));
            assert_eq!(portable_stops_in(&block, b';'), stops_in(&block, b';'));
        }
    }
}
