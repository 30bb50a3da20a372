//! Opens CSV and TSV: guesses from the start of the file, and holds each guess against the whole of it.

use super::bytes::{Bytes, count_lines};
use super::context::ReadContext;
use super::delimited::{
    CsvDetails, DelimitedTable, FileStart, FormatDetails, Layout, Quoting, Scan, Scanned, Scanner, Seen, Sniffed,
    WrittenHeader, crop, is_unused,
};
use super::encoding::DecodedText;
use super::fence::Fence;
use super::typing::{Quotes, Style};
use super::{limits, names};
use crate::error::{Result, fail};
use crate::plan::{EmptyIsNull, ReadOptions};
use crate::text::counted;

pub fn open(bytes: Bytes, preferred: u8, context: &ReadContext, notes: &mut Vec<String>) -> Result<DelimitedTable> {
    let options = context.options;
    let mut text = DecodedText::open(bytes.clone(), context, notes)?;
    let garbled = text.caveat(&bytes)?;
    let fence = Fence::find(&text.bytes, text.start)?;
    if let Some(fence) = &fence {
        notes.push("read the lines inside its Markdown code fence".to_owned());
        text.bytes = text.bytes.up_to(fence.end);
    }
    let attempt = |quoting: Quoting| -> Result<(DelimitedTable, Vec<String>)> {
        let mut notes = Vec::new();
        Ok((open_as(text.clone(), fence.as_ref(), (preferred, quoting), context, &mut notes)?, notes))
    };
    let is_clean = |(table, _): &(DelimitedTable, _)| !table.scan.seen.odd_quotes;
    let quoting = Quoting::of(options);
    let mut opened = attempt(quoting);
    // Doubled quotes are the standard. Backslashes are tried only where the file does not read well that way.
    if let Some(quote) = quoting.quote.filter(|_| options.escape.is_none() && !opened.as_ref().is_ok_and(is_clean)) {
        context.progress.check()?;
        if text.bytes.find(&[b'\\', quote], text.start)?.is_some()
            && let Some(escaped) = attempt(Quoting { escape: Some(b'\\'), ..quoting }).ok().filter(is_clean)
        {
            notes.push("a backslash comes before each quote inside a field (read.escape)".to_owned());
            opened = Ok(escaped);
        }
    }
    let (mut table, own_notes) = opened?;
    notes.extend(own_notes);
    table.caveats.extend(garbled);
    if fence.is_some_and(|fence| fence.has_text_after) {
        table.caveats.push("the text after the Markdown code fence is left out; remove it if it is no data".to_owned());
    }
    Ok(table)
}

fn open_as(
    mut text: DecodedText,
    fence: Option<&Fence>,
    (preferred, quoting): (u8, Quoting),
    context: &ReadContext,
    notes: &mut Vec<String>,
) -> Result<DelimitedTable> {
    let options = context.options;
    let skipped_lines = options.skip_rows.unwrap_or(0).max(fence.map_or(0, |fence| fence.lines_above));
    // Guesses that the start of the file allows, until the rest of it says otherwise.
    let (mut may_be_spaced, mut may_overhang) = (options.trim.is_none(), true);
    loop {
        let head = FileStart::read(&text.bytes, text.start, skipped_lines, (preferred, quoting), options)?;
        let start = head.data_start(options);
        let spaced = may_be_spaced && head.sniffed.every_separator_has_a_space();
        let overhangs = may_overhang && head.sniffed.rows_end_in_separator();
        let trim = spaced || options.trim == Some(true);
        let mut written = head.written_names(trim, options);
        written.extend(overhangs.then(String::new));
        let layout = Layout {
            delimiter: head.sniffed.delimiter,
            quoting,
            width: written.len(),
            trim,
            quotes: Quotes::Meaningless,
        };
        let forced = context.forced_types(&names::usable(&written, &mut Vec::new()));
        let above = text.bytes.read_up_to(head.start, (start - head.start) as usize)?;
        let first = &head.sniffed.lines[0];
        let header = above.get(first.start..).map(<[u8]>::trim_ascii_end).filter(|text| !text.is_empty());
        let header = header.map(|text| WrittenHeader { text, names: &first.cells, delimiter: layout.delimiter });
        let scanned = match simdutf8::compat::from_utf8(&above) {
            Ok(_) => Scanner {
                bytes: &text.bytes,
                layout,
                forced,
                watch_spaces: spaced,
                watch_quotes: options.quote.is_none(),
                header: header.filter(|_| layout.width > 1),
                context,
            }
            .scan(start),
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
                let mixed = text.mixed_encodings();
                let mut table = finish(text, &head, layout, written, *scan, options, notes)?;
                table.caveats.extend(mixed);
                if let FormatDetails::Csv(details) = &mut table.details {
                    details.is_fenced = fence.is_some();
                }
                return Ok(table);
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
    let ends_last_line = matches!(bytes.read_up_to(bytes.len() - 1, 1)?[..], [b'\n' | b'\r']);
    if let Some(offset) = scan.joined.stray_quote() {
        fail!(
            "a quote on line {} joins what look like separate rows or fields into one field",
            bytes.line_at(offset)?,
            help = "set read.quote to none if quotes are ordinary characters, or to '\"' if that is one field"
        );
    }
    if ragged.ends_short && ragged.short_rows == 1 && !ends_last_line {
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
    let quotes_everything = options.empty_is_null.is_none()
        && scan.rows > 0
        && first.seen.quoted_cells >= written.len() as u64
        && scan.seen.quoted_cells >= (scan.rows - ragged.short_rows) * written.len() as u64 + ragged.short_rows
        && !scan.tallies[..written.len()].iter().any(|tally| tally.bare_empty && !dropped_rows);
    let quotes_its_header = options.header != Some(false) && first.seen.quoted_cells >= written.len() as u64;
    if quotes_everything {
        notes.push("every field is quoted, so \"\" is read as NULL (read.empty_is_null)".to_owned());
    }
    // DuckDB takes a header of one row only, so one of several is skipped like a title.
    let is_joined = options.header_rows.is_some_and(|rows| rows > 1);
    let has_header = options.header != Some(false) && !is_joined;
    let header_start = head.start + if is_joined { first.end } else { first.start } as u64;
    let is_last_line_skipped = header_start == bytes.len() && !ends_last_line;
    let above = bytes.read_up_to(text.start, (header_start - text.start).min(FileStart::BYTES as u64) as usize)?;
    scan.seen.merge(Seen { quoted_cells: 0, quoted_empty: false, ..first.seen });
    scan.seen.merge(line_ends(&above));
    let details = FormatDetails::Csv(CsvDetails {
        encoding: text.duckdb_encoding().ok_or(text.encoding.name()),
        is_encoding_guessed: text.encoding.is_single_byte() && options.encoding.is_none(),
        has_header,
        quotes_its_header,
        skipped_lines: bytes.line_at(header_start)? - u64::from(!is_last_line_skipped),
        has_tall_header: first.cells.iter().any(|cell| count_lines(cell.as_bytes()) > 0)
            || above.split(|byte| matches!(byte, b'\n' | b'\r')).any(|line| {
                layout.quoting.quote.is_some_and(|quote| memchr::memchr_iter(quote, line).count() % 2 == 1)
            }),
        dropped_rows,
        is_fenced: false,
    });
    let empty = options.empty_is_null.unwrap_or(if quotes_everything { EmptyIsNull::All } else { EmptyIsNull::Bare });
    let style = Style { trim: layout.trim, empty, quotes: layout.quotes };
    let names = names::usable(&written, notes);
    let mut caveats = Vec::from_iter(head.caveat(options));
    // Under two columns, any remark with a comma looks so.
    if ragged.unsplit_rows > u64::from(layout.width == 2) {
        let doubt = "some rows are one field, with another separator or quotes round all of it, so their values are \
                     not checked; write all rows as the header is written";
        caveats.push(doubt.to_owned());
    }
    // Where a program leaves out the empty fields at the end, rows add up by chance.
    if ragged.broken_rows > 0
        && options.quote.is_none()
        && (ragged.has_uneven_break || scan.tallies[0].has_words())
        && 10 * ragged.broken_rows >= 9 * (ragged.short_rows - 1)
        && 2 * ragged.short_rows <= scan.rows + 2
    {
        let doubt = "a line end inside a field may have broken a row in two, whose later values are then in other \
                     columns; export the file with quotes round its text, or set read.quote if the rows are whole";
        caveats.push(doubt.to_owned());
    }
    let is_rule = |cell: &String| cell.trim().len() > 1 && cell.trim().bytes().all(|byte| byte == b'-');
    if let Some(second) = head.sniffed.lines.get(1).filter(|_| has_header && scan.rows > 0)
        && second.cells.len() > 1
        && (second.cells == first.cells || second.cells.iter().all(is_rule))
    {
        caveats.push(
            "the first row repeats or underlines the header, and is read as data; export the file without it"
                .to_owned(),
        );
    } else if let Some(offset) = scan.repeated_header {
        caveats.push(format!(
            "line {} repeats the header, and is read as data; if files were joined, check their folder in its place",
            bytes.line_at(offset)?
        ));
    }
    if let Some(offset) = scan.joined.doubtful_quote() {
        caveats.push(format!(
            "a quote on line {} joins lines that may be separate rows; set read.quote to none if quotes are ordinary \
             characters, or to '\"' if that is one field",
            bytes.line_at(offset)?
        ));
    }
    let mut table = DelimitedTable {
        bytes: text.bytes,
        layout,
        scan,
        details,
        names,
        style,
        quotes_everything,
        caveats,
        doubtful_cells: Default::default(),
    };
    table.note_total(notes)?;
    Ok(table)
}

fn line_ends(bytes: &[u8]) -> Seen {
    let both = memchr::memmem::find_iter(bytes, b"\r\n").count();
    let alone = |end: u8| memchr::memchr_iter(end, bytes).count() > both;
    Seen { line_feed: alone(b'\n'), carriage_return: alone(b'\r'), both: both > 0, ..Seen::default() }
}
