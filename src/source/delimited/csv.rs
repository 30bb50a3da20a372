//! Opens CSV and TSV: guesses from the start of the file, and holds each guess against the whole of it.

use super::grid::Layout;
use super::scan::{Scan, Scanned, Scanner, explain};
use super::sniff::{Sniffed, after_line, sniff};
use super::split::{Fault, Seen};
use super::{Origin, Sheet};
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, ReadOptions};
use crate::source::bytes::{Bytes, count_lines};
use crate::source::context::Context;
use crate::source::encoding::Text;
use crate::source::typing::{Quotes, Style, Tally};
use crate::source::{limits, names};
use crate::text::counted;

const HEAD_BYTES: usize = 1 << 18;

/// What DuckDB must be told about the file.
pub struct Written {
    /// DuckDB's name for the encoding, else the usual one.
    pub encoding: std::result::Result<&'static str, &'static str>,
    pub has_header: bool,
    pub skipped_lines: u64,
    /// Whether a quoted cell above the data holds a line end.
    pub has_tall_header: bool,
    pub dropped_rows: bool,
}

/// The start of a file, past `read.skip_rows`, and what it shows.
pub struct Head {
    pub start: u64,
    pub sniffed: Sniffed,
}

impl Head {
    pub fn read(bytes: &Bytes, mut start: u64, preferred: u8, options: &ReadOptions) -> Result<Self> {
        let mut to_skip = options.skip_rows.unwrap_or(0);
        let mut length = HEAD_BYTES;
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
            match sniff(&head, preferred, options) {
                Some(sniffed) if is_last_try || !matches!(sniffed.lines[0].fault, Some(Fault::Unclosed(_))) => {
                    if let Some(fault) = sniffed.lines[0].fault {
                        return Err(explain(fault, bytes, start, 0)?);
                    }
                    return Ok(Self { start, sniffed });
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

    /// What a sheet and a CSV file both earn notes for.
    pub fn note_layout(&self, options: &ReadOptions, notes: &mut Vec<String>) {
        let Sniffed { lines, title_lines, .. } = &self.sniffed;
        if *title_lines > 0 {
            notes.push(format!(
                "{} above the header skipped as a title (read.skip_rows)",
                counted(*title_lines, "line")
            ));
        }
        let typed = lines[0].cells.iter().filter(|cell| Tally::is_typed(cell));
        if let Some(value) =
            typed.clone().next().filter(|_| options.header.is_none() && typed.count() * 3 >= lines[0].filled())
        {
            let value = names::quoted(value);
            notes.push(format!("the first row is taken as the header, though {value} looks like data (read.header)"));
        }
    }
}

pub fn open(bytes: Bytes, preferred: u8, context: &Context, notes: &mut Vec<String>) -> Result<Sheet> {
    let options = context.options;
    let mut text = Text::open(bytes, context, notes)?;
    // Guesses that the start of the file allows, until the rest of it says otherwise.
    let (mut may_be_spaced, mut may_overhang) = (options.trim.is_none(), true);
    loop {
        let head = Head::read(&text.bytes, text.start, preferred, options)?;
        let start = head.data_start(options);
        let spaced = may_be_spaced && head.sniffed.every_separator_has_a_space();
        let overhangs = may_overhang && head.sniffed.rows_end_in_separator();
        let trim = spaced || options.trim == Some(true);
        let mut written = head.written_names(trim, options);
        written.extend(overhangs.then(String::new));
        let layout =
            Layout { delimiter: head.sniffed.delimiter, width: written.len(), trim, quotes: Quotes::Meaningless };
        let forced = context.forced_types(&names::usable(&written, &mut Vec::new()));
        let above = text.bytes.read_up_to(head.start, (start - head.start) as usize)?;
        let scanned = match simdutf8::compat::from_utf8(&above) {
            Ok(_) => Scanner { bytes: &text.bytes, layout, forced, watch_spaces: spaced, context }.scan(start),
            Err(error) => Ok(Scanned::NotUtf8(head.start + error.valid_up_to() as u64)),
        };
        match scanned {
            Ok(Scanned::NotUtf8(offset)) => text = text.reread(offset, context, notes)?,
            Err(error) if overhangs && !error.is_cancelled() => may_overhang = false,
            Err(error) => return Err(error),
            Ok(Scanned::Whole(scan)) if scan.has_tight_separator => may_be_spaced = false,
            Ok(Scanned::Whole(scan))
                if overhangs && (scan.ragged.short_rows > 0 || !is_unused(&scan.tallies[layout.width - 1])) =>
            {
                may_overhang = false;
            }
            Ok(Scanned::Whole(scan)) => {
                note_separator(&head.sniffed, preferred, spaced, options, notes);
                head.note_layout(options, notes);
                return finish(text, &head, layout, written, scan, options, notes);
            }
        }
    }
}

fn is_unused(tally: &Tally) -> bool {
    tally.values() == 0 && !tally.listed_null
}

fn note_separator(sniffed: &Sniffed, preferred: u8, spaced: bool, options: &ReadOptions, notes: &mut Vec<String>) {
    if options.delimiter.is_none() && (sniffed.delimiter != preferred || sniffed.is_declared) {
        let name = match sniffed.delimiter {
            b'\t' => "tabs".to_owned(),
            b';' => "semicolons".to_owned(),
            b',' => "commas".to_owned(),
            other => format!("'{}'", other as char),
        };
        let why = if sniffed.is_declared { ", as its sep= line says" } else { "" };
        notes.push(format!("fields are separated by {name}{why} (read.delimiter)"));
    }
    if spaced {
        notes.push("a space follows every separator, so the spaces round values are dropped (read.trim)".to_owned());
    }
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

fn finish(
    text: Text,
    head: &Head,
    layout: Layout,
    mut written: Vec<String>,
    mut scan: Scan,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Sheet> {
    let (bytes, ragged, first) = (&text.bytes, scan.ragged, &head.sniffed.lines[0]);
    if ragged.longest_row > limits::RECORD_BYTES {
        fail!("a row is longer than {}, which is the limit", limits::size(limits::RECORD_BYTES as u64));
    }
    if ragged.ends_short
        && ragged.short_rows == 1
        && !matches!(bytes.read_up_to(bytes.len() - 1, 1)?[..], [b'\n' | b'\r'])
    {
        fail!(
            "the file is cut off: it stops in the middle of line {}",
            bytes.line_at(bytes.len())?,
            help = "fetch it again, or end that line to have it read as a short row"
        );
    }
    let dropped_rows = crop(&mut written, &mut scan, options, notes);
    if ragged.short_rows > 0 {
        let (rows, first) = (counted(ragged.short_rows, "short row"), ragged.first_short_row + 1);
        notes.push(format!("{rows} padded with NULL; the first is row {first}"));
    }
    if scan.seen.odd_quotes && !layout.trim {
        notes.push("some fields go on after a closing quote, and are read as written, quotes included".to_owned());
    }
    let has_header = options.header != Some(false);
    let quotes_everything = options.empty_is_null.is_none()
        && scan.rows > 0
        && first.seen.quoted_cells >= written.len() as u64
        && scan.seen.quoted_cells >= (scan.rows - ragged.short_rows) * written.len() as u64 + ragged.short_rows
        && !scan.tallies[..written.len()].iter().any(|tally| tally.bare_empty && !dropped_rows);
    if quotes_everything {
        notes.push("every field is quoted, so \"\" is read as NULL (read.empty_is_null)".to_owned());
    }
    let header_start = head.start + first.start as u64;
    let above = bytes.read_up_to(text.start, (header_start - text.start).min(HEAD_BYTES as u64) as usize)?;
    scan.seen.merge(Seen { quoted_cells: 0, quoted_empty: false, ..first.seen });
    scan.seen.merge(line_ends(&above));
    let origin = Origin::Csv(Written {
        encoding: text.duckdb_encoding().ok_or(text.encoding.name()),
        has_header,
        skipped_lines: bytes.line_at(header_start)? - 1,
        has_tall_header: first.cells.iter().any(|cell| count_lines(cell.as_bytes()) > 0)
            || above
                .split(|byte| matches!(byte, b'\n' | b'\r'))
                .any(|line| memchr::memchr_iter(b'"', line).count() % 2 == 1),
        dropped_rows,
    });
    let empty = options.empty_is_null.unwrap_or(if quotes_everything { EmptyIsNull::All } else { EmptyIsNull::Bare });
    let style = Style { trim: layout.trim, empty, quotes: layout.quotes };
    let names = names::usable(&written, notes);
    Ok(Sheet { bytes: text.bytes, layout, scan, origin, packing: None, names, style, quotes_everything })
}

fn line_ends(bytes: &[u8]) -> Seen {
    let both = memchr::memmem::find_iter(bytes, b"\r\n").count();
    let alone = |end: u8| memchr::memchr_iter(end, bytes).count() > both;
    Seen { line_feed: alone(b'\n'), carriage_return: alone(b'\r'), both: both > 0, ..Seen::default() }
}
