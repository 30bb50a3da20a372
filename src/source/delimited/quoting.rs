//! How a file protects the separators inside its fields, and the signs that its quotes are ordinary characters.

use crate::plan::ReadOptions;
use crate::source::typing::Tally;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quoting {
    pub quote: Option<u8>,
    /// It works inside quotes, or everywhere if there is no quote. Without it, a quote inside a field is doubled.
    pub escape: Option<u8>,
}

impl Quoting {
    pub const STANDARD: Self = Self { quote: Some(b'"'), escape: None };

    pub fn of(options: &ReadOptions) -> Self {
        let quote = options.quote.unwrap_or(Self::STANDARD.quote);
        Self { quote, escape: options.escape.flatten().filter(|escape| Some(*escape) != quote) }
    }

    pub fn uses(self, byte: u8) -> bool {
        self.quote == Some(byte) || self.escape == Some(byte)
    }

    /// What comes before a character that would otherwise end a field.
    pub fn escape_byte(self) -> u8 {
        self.escape.or(self.quote).unwrap_or(b'"')
    }
}

/// The rows in which quotes join what would otherwise be several lines or fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct JoinedRows {
    count: u64,
    /// Those whose lines would each be a whole row without the quotes.
    suspect: u64,
    /// The offset of the first suspect row.
    pub first_suspect: Option<u64>,
}

impl JoinedRows {
    pub fn add(&mut self, offset: usize, is_suspect: bool) {
        self.merge(Self { count: 1, suspect: is_suspect.into(), first_suspect: is_suspect.then_some(offset as u64) });
    }

    pub fn merge(&mut self, later: Self) {
        self.count += later.count;
        self.suspect += later.suspect;
        self.first_suspect = self.first_suspect.or(later.first_suspect);
    }

    /// Where a quote probably swallows rows. Among many fields of several lines, a few look like rows by chance.
    pub fn stray_quote(&self) -> Option<u64> {
        self.first_suspect.filter(|_| self.suspect * 2 >= self.count)
    }
}

pub fn has_width(line: &[u8], delimiter: u8, width: usize) -> bool {
    memchr::memchr_iter(delimiter, line).count() + 1 == width
}

/// Whether the lines of this one row look like rows of their own.
pub fn looks_like_several_rows(row: &[u8], delimiter: u8, width: usize) -> bool {
    let lines = || row.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty());
    // In a file of two columns, a line that starts with a tab is more likely indented text.
    let is_whole = |line: &&[u8]| has_width(line, delimiter, width) && (width > 2 || line[0] != b'\t');
    // Text may hold commas and semicolons, but hardly ever tabs.
    let is_tab = delimiter == b'\t';
    let starts_with_key = |line: &[u8]| memchr::memchr(delimiter, line).is_some_and(|end| is_typed(&line[..end]));
    if is_tab && lines().count() > 1 && lines().all(starts_with_key) {
        return true;
    }
    if !is_tab && (width < 2 || !lines().next().is_some_and(|first| is_whole(&first))) {
        return false;
    }
    let whole: Vec<&[u8]> = lines().filter(is_whole).collect();
    if whole.len() < 2 || whole.len() * 2 <= lines().count() {
        return false;
    }
    let mut typed_columns = vec![true; width];
    for line in &whole {
        for (is_typed_column, cell) in typed_columns.iter_mut().zip(line.split(|byte| *byte == delimiter)) {
            *is_typed_column = *is_typed_column && is_typed(cell);
        }
    }
    is_tab || typed_columns.contains(&true) || width > 2 && whole.len() > 2
}

fn is_typed(cell: &[u8]) -> bool {
    Tally::is_typed(&String::from_utf8_lossy(cell))
}
