//! Notices a last row that sums up or counts the others.

use super::header::is_unused;
use super::scan::Scan;
use super::table::DelimitedTable;
use crate::error::Result;
use crate::text::has_word;

const TAIL_BYTES: usize = 1 << 14;
const MESSAGE_LINES: u64 = 10;
/// What starts the last line of a batch file, which counts its rows.
const TRAILERS: [&str; 5] = ["trailer", "trl", "t", "footer", "eof"];
const WORDS: [&str; 11] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "insgesamt",
    "totaal",
    "totale",
    "totalt",
];

impl DelimitedTable {
    pub fn note_total(&mut self, notes: &mut Vec<String>) -> Result<()> {
        let tail = self.bytes.read_up_to(self.bytes.len().saturating_sub(TAIL_BYTES as u64), TAIL_BYTES)?;
        if self.scan.rows > 1 && ends_in_total(&String::from_utf8_lossy(&tail), self.layout.delimiter.into()) {
            notes.push(
                "the last row looks like a total, and is checked like the others; a filter can leave it out".to_owned(),
            );
        }
        let last = String::from_utf8_lossy(&tail).trim_end().rsplit(['\n', '\r']).next().map(str::to_owned);
        let first_cell = last.as_ref().and_then(|line| line.split(char::from(self.layout.delimiter)).next());
        let is_trailer = |line: &str| {
            let cells = Vec::from_iter(line.split(char::from(self.layout.delimiter)));
            (self.scan.ragged.ends_short || cells.last() == Some(&"") && cells[0].len() > 1)
                && TRAILERS.iter().any(|word| cells[0].eq_ignore_ascii_case(word))
                && cells[1..]
                    .iter()
                    .any(|cell| cell.trim().parse::<u64>().is_ok_and(|count| count.abs_diff(self.scan.rows) < 2))
        };
        if let Some(footer) = last.as_ref().filter(|line| is_row_count(line)) {
            self.caveats.push(format!("the last line, {footer}, is read as a row; export the file without its footer"));
        } else if self.scan.ragged.ends_short
            && last.as_deref().is_some_and(|line| is_failure(line, self.layout.delimiter.into()))
        {
            self.caveats.push(
                "the last line looks like an error, so the export may have stopped early; export it again".to_owned(),
            );
        } else if last.as_deref().is_some_and(is_trailer) {
            self.caveats.push(
                "the last line counts the others, and is read as a row; export the file without its footer".to_owned(),
            );
        } else if self.scan.rows == 1
            && last.as_ref().is_some_and(|line| is_empty_total(line, self.layout.delimiter.into()))
        {
            self.caveats.push("its only row is a total of nothing; export the file without its footer".to_owned());
        } else if first_cell.is_some_and(|cell| self.may_be_message(cell)) {
            let doubt = "only its first column has values, which may be a message in place of data";
            self.caveats.push(doubt.to_owned());
        }
        if self.scan.ragged.unsplit_rows == 0 && self.has_row_in_first_cell()? {
            let doubt = "the first column has what looks like a whole row, whose values are not checked; split it";
            self.caveats.push(doubt.to_owned());
        }
        Ok(())
    }

    /// As after lines of another separator were pasted into a spreadsheet.
    fn has_row_in_first_cell(&self) -> Result<bool> {
        let width = self.names.len();
        let is_row = |text: &&str| [',', ';', '\t', '|'].iter().any(|mark| text.split(*mark).count() == width);
        let Some(row) = self.scan.tallies[0].first_odd_word().filter(|_| width > 2).filter(is_row) else {
            return Ok(false);
        };
        let is_alone = |quote: &str| {
            let line = [row.as_bytes(), quote.as_bytes(), &vec![self.layout.delimiter; width - 1]].concat();
            self.bytes.find(&line, 0).map(|found| found.is_some())
        };
        Ok(is_alone("")? || is_alone("\"")?)
    }

    /// A few lines that lack the other fields, or a sentence that a spreadsheet has padded with empty ones.
    fn may_be_message(&self, last_value: &str) -> bool {
        let Scan { rows, tallies, ragged, .. } = &self.scan;
        let is_sentence = tallies.len() > 2 && last_value.split_whitespace().count() > 2;
        (1..=MESSAGE_LINES).contains(rows)
            && tallies.iter().skip(1).all(is_unused)
            && (ragged.short_rows == *rows || is_sentence)
    }
}

/// What a client or a shell writes where an export breaks off.
fn is_failure(line: &str, delimiter: char) -> bool {
    const WORDS: [&str; 8] =
        ["error", "killed", "exception", "exceeded", "timeout", "timed out", "deadlock", "truncated"];
    let first_cell = line.split(delimiter).next().unwrap_or_default().to_lowercase();
    let has_number = line.split(delimiter).skip(1).any(|cell| cell.parse::<f64>().is_ok());
    let is_row = has_number && !first_cell.contains(':') || first_cell == "error" && line.contains(delimiter);
    first_cell.starts_with("ora-") || !is_row && WORDS.iter().any(|word| has_word(&first_cell, word))
}

/// As psql, sqlcmd and SQL*Plus end their output.
fn is_row_count(line: &str) -> bool {
    if let Some((count, "row selected" | "rows selected")) = line.trim_end_matches('.').split_once(' ') {
        return count == "no" || count.parse::<u64>().is_ok();
    }
    let words = line.strip_prefix('(').and_then(|line| line.strip_suffix(')')?.split_once(' '));
    words.is_some_and(|(count, noun)| {
        count.parse::<u64>().is_ok() && matches!(noun.trim_end_matches(" affected"), "row" | "rows" | "row(s)")
    })
}

fn is_empty_total(line: &str, delimiter: char) -> bool {
    let is_nothing = |cell: &str| cell.trim_matches(['"', ' ', '0', '.', ',']).is_empty();
    line.contains(delimiter)
        && line.split(delimiter).filter(|cell| !is_nothing(cell)).count() == 1
        && ends_in_total(line, delimiter)
}

fn ends_in_total(text: &str, delimiter: char) -> bool {
    let cells = |line: &str| -> Vec<String> {
        line.split(delimiter).map(|cell| cell.trim_matches(['"', '\'', ':', '*', ' ']).to_lowercase()).collect()
    };
    let mut rows = text.rsplit(['\n', '\r']).map(cells).filter(|row| row.iter().any(|cell| !cell.is_empty()));
    let Some(last) = rows.next() else { return false };
    // `Total Recall` in a full row is a title, but `Total sales` in a row with gaps is a total.
    let has_gaps = last.iter().any(String::is_empty);
    let is_total = |cell: &String| {
        let (first_word, last_word) = (cell.split(' ').next(), cell.rsplit(' ').next());
        WORDS.iter().any(|word| last_word == Some(word) || has_gaps && first_word == Some(word))
    };
    // A label that other rows have too is a category.
    last.iter().position(is_total).is_some_and(|column| !rows.any(|row| row.get(column) == last.get(column)))
}
