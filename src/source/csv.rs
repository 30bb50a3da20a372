//! Opens CSV and TSV: guesses from the start of the file, and holds each guess against the whole of it.

use super::bytes::{Bytes, count_lines};
use super::context::ReadContext;
use super::delimited::{
    CsvDetails, DelimitedTable, FileStart, FormatDetails, Layout, Scan, Scanned, Scanner, Seen, Sniffed, crop,
    is_unused,
};
use super::encoding::DecodedText;
use super::typing::{Quotes, Style};
use super::{limits, names};
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, ReadOptions};
use crate::text::counted;

pub fn open(bytes: Bytes, preferred: u8, context: &ReadContext, notes: &mut Vec<String>) -> Result<DelimitedTable> {
    let options = context.options;
    let mut text = DecodedText::open(bytes, context, notes)?;
    // Guesses that the start of the file allows, until the rest of it says otherwise.
    let (mut may_be_spaced, mut may_overhang) = (options.trim.is_none(), true);
    loop {
        let head = FileStart::read(&text.bytes, text.start, preferred, options)?;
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
                log::debug!(
                    "fields are separated by {:?}, the data starts at byte {start}, and the text is {}",
                    char::from(layout.delimiter),
                    text.encoding.name()
                );
                note_separator(&head.sniffed, preferred, spaced, options, notes);
                head.note_layout(options, notes);
                return finish(text, &head, layout, written, scan, options, notes);
            }
        }
    }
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

fn finish(
    text: DecodedText,
    head: &FileStart,
    layout: Layout,
    mut written: Vec<String>,
    mut scan: Scan,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<DelimitedTable> {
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
    let above = bytes.read_up_to(text.start, (header_start - text.start).min(FileStart::BYTES as u64) as usize)?;
    scan.seen.merge(Seen { quoted_cells: 0, quoted_empty: false, ..first.seen });
    scan.seen.merge(line_ends(&above));
    let details = FormatDetails::Csv(CsvDetails {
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
    let table = DelimitedTable { bytes: text.bytes, layout, scan, details, names, style, quotes_everything };
    table.note_total(notes)?;
    Ok(table)
}

fn line_ends(bytes: &[u8]) -> Seen {
    let both = memchr::memmem::find_iter(bytes, b"\r\n").count();
    let alone = |end: u8| memchr::memchr_iter(end, bytes).count() > both;
    Seen { line_feed: alone(b'\n'), carriage_return: alone(b'\r'), both: both > 0, ..Seen::default() }
}
