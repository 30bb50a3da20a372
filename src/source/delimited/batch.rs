//! A batch of rows, all of one width, small enough to stay in the processor's cache while its columns are walked.

use std::cmp::Ordering;

use super::plain::PlainRows;
use super::quoting::{JoinedRows, Likeness, Quoting, has_width, likeness_to_rows};
use super::split::{Span, SplitError, Splitter};
use crate::source::typing::{Cell, Quotes};

const CELLS: usize = 2048;

/// What it takes to split a file's rows.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub delimiter: u8,
    pub quoting: Quoting,
    pub width: usize,
    pub trim: bool,
    pub quotes: Quotes,
}

/// The rows that were not as wide as the header.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ragged {
    pub short_rows: u64,
    /// From 0.
    pub first_short_row: u64,
    /// Those that have a single field, with enough separators of some kind in it to be a whole row.
    pub unsplit_rows: u64,
    /// Those in runs that together have just the fields of one row.
    pub broken_rows: u64,
    /// Whether some such run is other than two rows of one length, which need only lack the same last fields.
    pub has_uneven_break: bool,
    /// The fields and the rows of the run so far, where the latest row was short.
    run: (usize, u64),
    /// Whether the latest row was short.
    pub ends_short: bool,
    /// Whether any row was padded, those without values included.
    pub padded: bool,
    pub lines_of_spaces: bool,
    pub longest_row: usize,
}

impl Ragged {
    fn add_short_row(&mut self, fields: usize, width: usize) {
        // A line end inside a field makes two of it.
        let (joined, rows) = (self.run.0.saturating_sub(1) + fields, self.run.1 + 1);
        self.broken_rows += if joined == width { rows } else { 0 };
        self.has_uneven_break |= joined == width && self.run != (fields, 1);
        self.run = match joined.cmp(&width) {
            Ordering::Less => (joined, rows),
            Ordering::Equal => (0, 0),
            Ordering::Greater => (fields, 1),
        };
        (self.short_rows, self.ends_short) = (self.short_rows + 1, true);
    }
}

pub struct RowBatch<'a> {
    bytes: &'a [u8],
    layout: Layout,
    cells: Vec<Span>,
    pub splitter: Splitter<'a>,
    plain: Option<PlainRows>,
    /// For so many more batches it does not look for plain rows, having found few.
    plain_pause: u8,
    /// How many rows came before this batch.
    pub first_row: u64,
    pub ragged: Ragged,
    /// Counted only where it is set.
    pub joined: Option<JoinedRows>,
}

impl<'a> RowBatch<'a> {
    pub fn new(bytes: &'a [u8], layout: Layout) -> Self {
        let splitter = Splitter::new(bytes, 0, layout.delimiter, layout.quoting, layout.trim);
        let plain = layout
            .quoting
            .escape
            .is_none()
            .then(|| PlainRows::new(layout.delimiter, layout.quoting.quote, layout.width));
        Self {
            bytes,
            layout,
            cells: Vec::new(),
            splitter,
            plain,
            plain_pause: 0,
            first_row: 0,
            ragged: Ragged::default(),
            joined: None,
        }
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.layout.width
    }

    /// Moves on to the next batch, of at most `most` rows. After a fault it holds the rows before that.
    pub fn advance(&mut self, most: usize) -> Result<(), SplitError> {
        let width = self.layout.width;
        self.first_row += self.rows() as u64;
        self.cells.clear();
        let full = most.min((CELLS / width).max(16)) * width;
        self.take_plain_rows(full / width);
        while self.cells.len() < full && !self.splitter.is_done() {
            let (before, start) = (self.cells.len(), self.splitter.at);
            let mut split = self.splitter.row(&mut self.cells);
            self.ragged.longest_row = self.ragged.longest_row.max(self.splitter.at - start);
            if !std::mem::take(&mut self.ragged.ends_short) {
                self.ragged.run = (0, 0);
            }
            if self.splitter.has_joined_lines && split.is_ok() {
                self.count_joined_lines(start);
            }
            if split.is_ok() && self.cells.len() != before + width {
                split = self.even_out(before, start);
            }
            if split.is_err() {
                self.cells.truncate(before);
                return split;
            }
        }
        Ok(())
    }

    fn take_plain_rows(&mut self, most: usize) {
        self.plain_pause = self.plain_pause.saturating_sub(1);
        let Some(plain) = self.plain.as_mut().filter(|_| self.plain_pause == 0) else { return };
        let taken = plain.split(self.bytes, self.splitter.at, most, &mut self.cells);
        self.splitter.skip_to(taken.end);
        self.splitter.seen.merge(taken.seen);
        self.ragged.longest_row = self.ragged.longest_row.max(taken.longest_row);
        self.ragged.ends_short &= self.cells.is_empty();
        self.plain_pause = if 2 * self.rows() < most { 16 } else { 0 };
    }

    #[cold]
    fn count_joined_lines(&mut self, start: usize) {
        self.splitter.has_joined_lines = false;
        if let Some(joined) = &mut self.joined {
            let row = &self.bytes[start..self.splitter.at];
            joined.add(start, likeness_to_rows(row, self.layout.delimiter, self.layout.width));
        }
    }

    #[cold]
    fn even_out(&mut self, before: usize, start: usize) -> Result<(), SplitError> {
        let row = &self.cells[before..];
        let has_values = !row.iter().all(|span| span.is_bare_empty());
        if row.len() > self.layout.width && has_values {
            return Err(SplitError::TooMany(start, row.len()));
        }
        if self.layout.quotes == Quotes::Meaningless {
            let first = row[0].cell(self.bytes, self.layout.quoting.escape_byte());
            // Ctrl-Z is how DOS ended a file.
            if row.len() == 1 && !first.quoted && matches!(first.text().trim_ascii(), [] | [0x1a]) {
                self.ragged.lines_of_spaces |= has_values;
                self.cells.truncate(before);
                return Ok(());
            }
            self.ragged.padded |= row.len() < self.layout.width;
            if has_values {
                if self.ragged.short_rows == 0 {
                    self.ragged.first_short_row = self.first_row + (before / self.layout.width) as u64;
                }
                // Quotes round a tab have made the row short.
                if let Some(joined) = self.joined.as_mut().filter(|_| self.layout.delimiter == b'\t')
                    && has_width(&self.bytes[start..self.splitter.at], b'\t', self.layout.width)
                {
                    joined.add(start, Some(Likeness::Plain));
                }
                let line = &self.bytes[start..self.splitter.at];
                let could_split_at = |mark: &u8| match row.len() {
                    1 => memchr::memchr_iter(*mark, first.text()).count() + 1 >= self.layout.width,
                    // A decimal comma has split it.
                    _ => {
                        *mark != self.layout.delimiter
                            && !line.contains(&b'"')
                            && has_width(line, *mark, self.layout.width)
                    }
                };
                self.ragged.unsplit_rows += u64::from(b",;\t|".iter().any(could_split_at));
                self.ragged.add_short_row(row.len(), self.layout.width);
            }
        }
        self.cells.resize(before + self.layout.width, Span::ABSENT);
        Ok(())
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = Cell<'a>> {
        let (bytes, escape) = (self.bytes, self.layout.quoting.escape_byte());
        self.cells.chunks_exact(self.layout.width).map(move |row| row[column].cell(bytes, escape))
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = Cell<'a>> {
        let (width, escape) = (self.layout.width, self.layout.quoting.escape_byte());
        self.cells[row * width..][..width].iter().map(move |span| span.cell(self.bytes, escape))
    }

    /// Keeps these of the batch's rows, which ascend and count from the first of all.
    pub fn selected(&self, column: usize, rows: &[u32]) -> impl Iterator<Item = Cell<'a>> {
        let (first, escape) = (self.first_row as usize, self.layout.quoting.escape_byte());
        rows.iter()
            .map(move |row| self.cells[(*row as usize - first) * self.layout.width + column].cell(self.bytes, escape))
    }

    /// How many rows at the end of the batch are nothing but separators.
    pub fn empty_rows_at_end(&self) -> usize {
        self.cells.iter().rev().take_while(|span| span.is_bare_empty()).count() / self.layout.width
    }

    pub fn every_separator_has_a_space(&self) -> bool {
        self.cells
            .chunks_exact(self.layout.width)
            .all(|row| row[1..].iter().all(|span| span.allows_spacing(self.bytes)))
    }
}
