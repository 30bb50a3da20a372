//! The edges of a table in a CSV file or a sheet: its header, and the empty rows and columns at its far ends.

use super::quoting::Quoting;
use super::scan::{Scan, explain};
use super::sniff::{Sniffed, after_line, sniff};
use super::split::SplitError;
use super::title::FirstRows;
use crate::error::{Result, fail};
use crate::plan::ReadOptions;
use crate::source::bytes::Bytes;
use crate::source::typing::Tally;
use crate::source::{limits, names};
use crate::text::counted;

/// The start of a file, past `read.skip_rows`, and what it shows.
pub struct FileStart {
    pub start: u64,
    pub sniffed: Sniffed,
}

impl FileStart {
    /// How much is looked at, unless the header is longer.
    pub const BYTES: usize = 1 << 18;

    /// `to_skip` counts lines from `start`, and `preferred` is the delimiter that the format names.
    pub fn read(
        bytes: &Bytes,
        mut start: u64,
        mut to_skip: usize,
        (preferred, quoting): (u8, Quoting),
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut length = Self::BYTES;
        loop {
            let mut head = bytes.read_up_to(start, length)?;
            let is_whole = start + head.len() as u64 == bytes.len();
            if !is_whole {
                // Whole lines only. The last byte may be half of a line end.
                head.truncate(
                    memchr::memrchr2(b'\n', b'\r', &head[..head.len() - 1]).map_or(0, |end| after_line(&head, end)),
                );
            }
            let mut at = 0;
            while to_skip > 0 && at < head.len() {
                (at, to_skip) = (after_line(&head, at), to_skip - 1);
            }
            if at > 0 {
                start += at as u64;
                continue;
            }
            let is_last_try = is_whole || length > limits::RECORD_BYTES;
            match sniff(&head, preferred, quoting, options) {
                Some(sniffed) if is_last_try || !matches!(sniffed.lines[0].fault, Some(SplitError::Unclosed(_))) => {
                    if let Some(fault) = sniffed.lines[0].fault {
                        return Err(explain(fault, bytes, start, 0, quoting)?);
                    }
                    return Ok(Self { start, sniffed });
                }
                None if is_whole && options.header_rows.is_some_and(|rows| rows > 1) => {
                    fail!("it has fewer rows than read.header_rows")
                }
                None if is_whole && options.skip_rows.is_some_and(|rows| rows > 0) => {
                    fail!("read.skip_rows leaves no rows")
                }
                None if is_whole => {
                    fail!("the file is empty but for blank lines", help = "check the export that made it")
                }
                None if is_last_try => return Err(limits::long_record(bytes.line_at(start)?)),
                _ => length = (length * 8).min(limits::RECORD_BYTES + 1),
            }
        }
    }

    pub fn data_start(&self, options: &ReadOptions) -> u64 {
        let first = &self.sniffed.lines[0];
        self.start + if options.header == Some(false) { first.start } else { first.end } as u64
    }

    /// The columns' names as written, or made up where there is no header.
    pub fn written_names(&self, trim: bool, options: &ReadOptions) -> Vec<String> {
        let cells = self.sniffed.lines[0].cells.iter().enumerate();
        let name = |(index, cell): (usize, &String)| match options.header {
            Some(false) => format!("column_{}", index + 1),
            _ if trim => cell.trim_matches(' ').to_owned(),
            _ => cell.clone(),
        };
        cells.map(name).collect()
    }

    pub fn caveat(&self, options: &ReadOptions) -> Option<String> {
        let is_placed = options.header.is_some() || options.header_rows.is_some() || options.skip_rows.is_some();
        if !is_placed && FirstRows::new(&self.sniffed.lines).may_start_with_title() {
            let doubt = "the header has one name, and may be a title above the real one; set read.skip_rows";
            return Some(doubt.to_owned());
        }
        self.sniffed.title_is_like_data.then(|| {
            format!(
                "what is skipped above the header ({}) looks like data; set read.skip_rows if it is none, or give \
                 each table its own file",
                counted(self.sniffed.title_lines, "line")
            )
        })
    }

    /// What a sheet and a CSV file both get notes for.
    pub fn note_layout(&self, options: &ReadOptions, notes: &mut Vec<String>) {
        let Sniffed { lines, title_lines, .. } = &self.sniffed;
        if *title_lines > 0 {
            notes.push(format!(
                "{} above the header skipped as a title (read.skip_rows)",
                counted(*title_lines, "line")
            ));
        }
        if options.header.is_some() || options.header_rows.is_some() {
            return;
        }
        let rows = FirstRows::new(lines);
        if rows.second_row_is_header() {
            notes.push(
                "the second row is taken as data, though it looks like part of the header (read.header_rows)"
                    .to_owned(),
            );
        }
        let typed = lines[0].cells.iter().filter(|cell| Tally::is_typed(cell));
        if let Some(value) =
            typed.clone().next().filter(|_| rows.periods(0) < 2 && typed.count() * 3 >= lines[0].filled())
        {
            let value = crate::error::Message::default().value(None, names::quoted(value));
            notes.push(format!("the first row is taken as the header, though {value} looks like data (read.header)"));
        }
    }
}

pub fn is_unused(tally: &Tally) -> bool {
    tally.values() == 0 && !tally.listed_null
}

/// Leaves out the unnamed columns and the rows, at the far edges, that hold nothing.
pub fn crop(written: &mut Vec<String>, scan: &mut Scan, options: &ReadOptions, notes: &mut Vec<String>) -> bool {
    let width = written.len();
    while written.len() > 1
        && written[written.len() - 1].trim().is_empty()
        && is_unused(&scan.tallies[written.len() - 1])
    {
        written.pop();
    }
    if written.len() < width {
        let columns = counted((width - written.len()) as u64, "column");
        notes.push(format!("{columns} at the end of the rows, with no name and no values, left out"));
    }
    let drops_rows = width > 1 && scan.empty_rows_at_end > 0 && !options.keep_empty_rows;
    if drops_rows {
        let rows = counted(scan.empty_rows_at_end, "row");
        notes.push(format!("{rows} of bare separators at the end left out (read.keep_empty_rows)"));
        scan.drop_empty_rows_at_end();
    }
    drops_rows
}
