//! The separator and the header's place, from the start of a file.

use std::cmp::Reverse;

use super::split::{Seen, SplitError, Splitter};
use crate::plan::ReadOptions;
use crate::source::bytes::count_lines;
use crate::source::typing::Tally;

const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 100_000;
const MOST_TITLE_ROWS: usize = 50;
/// In the order of preference between equals: the rarer a character is in text, the likelier it separates.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

pub struct Line {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
    pub seen: Seen,
    /// Where there is one, the cells are the one physical line as written.
    pub fault: Option<SplitError>,
    /// Whether all of its separators may have a space after them, and whether any has.
    spaced: bool,
    has_space: bool,
}

impl Line {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    fn is_blank(&self) -> bool {
        self.cells.len() == 1 && self.filled() == 0 && self.seen.quoted_cells == 0
    }

    /// `used` is how many columns have values anywhere.
    fn could_be_header(&self, used: usize) -> bool {
        let typed = self.cells.iter().filter(|cell| Tally::is_typed(cell)).count();
        self.filled() >= 2 && self.filled() * 2 > used && typed == 0
    }
}

pub struct Sniffed {
    pub delimiter: u8,
    /// The header, or the first row where there is none, and then the rows after it.
    pub lines: Vec<Line>,
    /// How many lines above the header were taken for a title.
    pub title_lines: u64,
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

/// `None` if there are only blank lines. `preferred` is the delimiter that the format names.
pub fn sniff(head: &[u8], preferred: u8, options: &ReadOptions) -> Option<Sniffed> {
    let first_line = head[..after_line(head, 0)].strip_suffix(b"\n").unwrap_or(&head[..after_line(head, 0)]);
    let declared = match first_line.strip_suffix(b"\r").unwrap_or(first_line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', mark] | [b'"', b's', b'e', b'p', b'=', mark, b'"'] => {
            Some(*mark).filter(|mark| mark.is_ascii() && *mark != b'"')
        }
        _ => None,
    };
    let start = if declared.is_some() { after_line(head, 0) } else { 0 };
    let with = |delimiter: u8| {
        let mut lines = sample(head, start, delimiter, options.trim == Some(true));
        let is_guessed = options.skip_rows.is_none() && options.header != Some(false);
        let leading = lines.iter().position(|line| !line.is_blank())?;
        let header = leading + if is_guessed { header_row(&lines[leading..]) } else { 0 };
        let title_lines = count_lines(&head[lines[leading].start..lines[header].start]);
        lines.drain(..header);
        Some(Sniffed { delimiter, lines, title_lines, is_declared: declared == Some(delimiter) })
    };
    if let Some(delimiter) = options.delimiter.or(declared) {
        return with(delimiter);
    }
    let candidates = DELIMITERS.into_iter().filter_map(with).filter(|sniffed| sniffed.lines[0].cells.len() > 1);
    let best = candidates.min_by_key(|sniffed| {
        let is_named = sniffed.delimiter == preferred && preferred != b',';
        Reverse((is_named, sniffed.evenness().min(9), sniffed.title_lines == 0, sniffed.lines[0].cells.len()))
    });
    best.or_else(|| with(if options.decimal_comma == Some(true) && preferred == b',' { b';' } else { preferred }))
}

fn sample(head: &[u8], mut at: usize, delimiter: u8, trim: bool) -> Vec<Line> {
    let (mut lines, mut spans) = (Vec::new(), Vec::new());
    let (mut rows, mut cells) = (0, 0);
    while at < head.len() && rows < SAMPLE_ROWS && cells < SAMPLE_CELLS {
        spans.clear();
        let mut splitter = Splitter::new(head, at, delimiter, trim);
        let fault = splitter.row(&mut spans).err();
        let end = if fault.is_some() { after_line(head, at) } else { splitter.at };
        let mut line =
            Line { start: at, end, cells: Vec::new(), seen: splitter.seen, fault, spaced: true, has_space: false };
        if fault.is_some() {
            line.cells.push(String::from_utf8_lossy(&head[at..end]).into_owned());
        } else {
            line.cells.extend(spans.iter().map(|span| span.cell(head).to_text()));
            line.spaced = spans[1..].iter().all(|span| span.allows_spacing(head));
            line.has_space = spans[1..].iter().any(|span| span.follows_space(head));
        }
        (rows, cells, at) = (rows + usize::from(!line.is_blank()), cells + line.cells.len(), end);
        lines.push(line);
    }
    lines
}

/// The header's position. It is the first row unless the rows above another one are plainly no part of the table.
fn header_row(lines: &[Line]) -> usize {
    let mut widths: Vec<usize> = lines.iter().filter(|line| !line.is_blank()).map(|line| line.cells.len()).collect();
    widths.sort_unstable();
    let width = widths.chunk_by(|a, b| a == b).max_by_key(|alike| alike.len()).map_or(1, |alike| alike[0]);
    let used = lines.iter().map(Line::filled).max().unwrap_or(0);
    let is_comment = |line: &Line| {
        line.cells[0].starts_with('#')
            && (line.cells.len() != width || line.cells[0].starts_with("# ") && line.cells[0].contains(':'))
    };
    let is_header = |row: usize| {
        let (above, line, below) = (&lines[..row], &lines[row], &lines[row + 1..]);
        if width < 2 || line.cells.len() < width || is_comment(line) || !line.could_be_header(used) {
            return false;
        }
        let is_set_apart = above.iter().any(|line| line.filled() == 0 || is_comment(line));
        let heads_typed_column = || {
            (0..line.cells.len()).any(|column| {
                let values = below
                    .iter()
                    .take(20)
                    .filter_map(|line| line.cells.get(column))
                    .filter(|cell| !cell.trim().is_empty());
                values.clone().filter(|cell| Tally::is_typed(cell)).count() * 2 > values.count()
            })
        };
        if above.iter().all(|line| line.filled() <= 1 || is_comment(line)) {
            return is_set_apart || heads_typed_column();
        }
        // Labels with their values, as on a bank statement.
        let is_narrower = |other: &Line| other.filled() < line.filled() || is_comment(other);
        above[row - 1].filled() == 0 && above.iter().all(is_narrower) && (below.len() >= row || heads_typed_column())
    };
    let first = &lines[0];
    if first.filled() >= width && !is_comment(first) {
        return 0;
    }
    (1..lines.len().min(MOST_TITLE_ROWS)).find(|row| is_header(*row)).unwrap_or(0)
}
