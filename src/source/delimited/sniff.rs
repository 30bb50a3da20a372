//! The separator and the header's place, from the start of a file.

use std::cmp::Reverse;

use super::line::Line;
use super::quoting::Quoting;
use super::split::Splitter;
use super::title::{FirstRows, looks_like_data};
use crate::plan::ReadOptions;
use crate::source::bytes::count_lines;

const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 100_000;
/// In the order of preference between equals: the rarer a character is in text, the likelier it separates.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

pub struct Sniffed {
    pub delimiter: u8,
    /// The header, or the first row where there is none, and then the rows after it.
    pub lines: Vec<Line>,
    /// How many lines above the header were taken for a title.
    pub title_lines: u64,
    /// Whether those lines look like rows of data.
    pub title_is_like_data: bool,
    /// Whether the delimiter comes from a `sep=` line.
    pub is_declared: bool,
}

impl Sniffed {
    pub fn every_separator_has_a_space(&self) -> bool {
        self.delimiter != b' ' && self.lines[0].has_space && self.lines.iter().all(|line| line.spaced)
    }

    /// Whether every row ends in a separator that the header lacks.
    pub fn rows_end_in_separator(&self) -> bool {
        let (header, rows) = (&self.lines[0], self.lines[1..].iter().filter(|line| !line.is_blank()));
        let overhangs =
            |line: &Line| line.cells.len() == header.cells.len() + 1 && line.cells[header.cells.len()].is_empty();
        rows.clone().count() >= 2 && rows.clone().all(overhangs)
    }

    /// The share of the rows that are as wide as the header, in tenths.
    fn evenness(&self) -> usize {
        let rows = self.lines[1..].iter().filter(|line| !line.is_blank());
        let even = rows.clone().filter(|line| line.fault.is_none() && line.cells.len() == self.lines[0].cells.len());
        if self.rows_end_in_separator() { 10 } else { (even.count() * 10).checked_div(rows.count()).unwrap_or(10) }
    }
}

pub fn after_line(head: &[u8], at: usize) -> usize {
    match memchr::memchr2(b'\n', b'\r', &head[at..]) {
        Some(end) => at + end + if head[at + end..].starts_with(b"\r\n") { 2 } else { 1 },
        None => head.len(),
    }
}

/// `None` if there are only blank lines, or fewer rows than the header has. `preferred` is the delimiter that the format names.
pub fn sniff(head: &[u8], preferred: u8, quoting: Quoting, options: &ReadOptions) -> Option<Sniffed> {
    let first_line = head[..after_line(head, 0)].strip_suffix(b"\n").unwrap_or(&head[..after_line(head, 0)]);
    let declared = match first_line.strip_suffix(b"\r").unwrap_or(first_line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', mark] | [b'"', b's', b'e', b'p', b'=', mark, b'"'] => {
            Some(*mark).filter(|mark| mark.is_ascii() && *mark != b'"' && !quoting.uses(*mark))
        }
        _ => None,
    };
    let start = if declared.is_some() { after_line(head, 0) } else { 0 };
    let with = |delimiter: u8| {
        let mut lines = sample(head, start, delimiter, quoting, options.trim == Some(true));
        let is_guessed = options.skip_rows.is_none() && options.header != Some(false);
        let leading = lines.iter().position(|line| !line.is_blank())?;
        let height = options.header_rows.unwrap_or(1);
        let header = match height {
            _ if !is_guessed => leading,
            1 => leading + FirstRows::new(&lines[leading..]).header(),
            _ => leading + FirstRows::new(&lines[leading..]).tall_header(height),
        };
        let title_lines = count_lines(&head[lines[leading].start..lines[header].start]);
        let title_is_like_data = looks_like_data(&lines[leading..header], &lines[header]);
        lines.drain(..header);
        if height > 1 {
            let (last, _) = lines.iter().enumerate().filter(|(_, line)| !line.is_blank()).nth(height - 1)?;
            let joined = Line::join(lines.drain(..=last).filter(|line| !line.is_blank()).collect())?;
            lines.insert(0, joined);
        }
        Some(Sniffed { delimiter, lines, title_lines, title_is_like_data, is_declared: declared == Some(delimiter) })
    };
    if let Some(delimiter) = options.delimiter.or(declared) {
        return with(delimiter);
    }
    let candidates = DELIMITERS
        .into_iter()
        .filter(|delimiter| !quoting.uses(*delimiter))
        .filter_map(with)
        .filter(|sniffed| sniffed.lines[0].cells.len() > 1);
    let best = candidates.min_by_key(|sniffed| {
        let is_named = sniffed.delimiter == preferred && preferred != b',';
        Reverse((is_named, sniffed.evenness().min(9), sniffed.title_lines == 0, sniffed.lines[0].cells.len()))
    });
    best.or_else(|| with(if options.decimal_comma == Some(true) && preferred == b',' { b';' } else { preferred }))
}

fn sample(head: &[u8], mut at: usize, delimiter: u8, quoting: Quoting, trim: bool) -> Vec<Line> {
    let (mut lines, mut spans) = (Vec::new(), Vec::new());
    let (mut rows, mut cells) = (0, 0);
    while at < head.len() && rows < SAMPLE_ROWS && cells < SAMPLE_CELLS {
        spans.clear();
        let mut splitter = Splitter::new(head, at, delimiter, quoting, trim);
        let fault = splitter.row(&mut spans).err();
        let end = if fault.is_some() { after_line(head, at) } else { splitter.at };
        let mut line =
            Line { start: at, end, cells: Vec::new(), seen: splitter.seen, fault, spaced: true, has_space: false };
        if fault.is_some() {
            line.cells.push(String::from_utf8_lossy(&head[at..end]).into_owned());
        } else {
            line.cells.extend(spans.iter().map(|span| span.cell(head, quoting.escape_byte()).to_text()));
            line.spaced = spans[1..].iter().all(|span| span.allows_spacing(head));
            line.has_space = spans[1..].iter().any(|span| span.follows_space(head));
        }
        (rows, cells, at) = (rows + usize::from(!line.is_blank()), cells + line.cells.len(), end);
        lines.push(line);
    }
    lines
}
