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

/// How much the lines of one row look like rows of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// They have the separators of rows.
    Weak,
    /// They also have numbers or dates in the same column.
    Strong,
    /// And there are too many of them for chance, or the separator is a tab.
    Plain,
}

#[derive(Clone, Copy, Debug, Default)]
struct Suspects {
    count: u64,
    /// The offset of the first.
    first: Option<u64>,
}

/// The rows in which quotes join what would otherwise be several lines or fields.
#[derive(Clone, Copy, Debug, Default)]
pub struct JoinedRows {
    count: u64,
    /// By [`Likeness`]: the rows with at least that much.
    suspects: [Suspects; 3],
}

impl JoinedRows {
    pub fn add(&mut self, offset: usize, likeness: Option<Likeness>) {
        self.count += 1;
        for suspects in &mut self.suspects[..likeness.map_or(0, |likeness| likeness as usize + 1)] {
            suspects.count += 1;
            suspects.first.get_or_insert(offset as u64);
        }
    }

    /// For offsets that were counted from `start`.
    pub fn shift(&mut self, start: u64) {
        self.suspects.iter_mut().filter_map(|suspects| suspects.first.as_mut()).for_each(|first| *first += start);
    }

    pub fn merge(&mut self, later: Self) {
        self.count += later.count;
        for (own, later) in self.suspects.iter_mut().zip(later.suspects) {
            *own = Suspects { count: own.count + later.count, first: own.first.or(later.first) };
        }
    }

    /// Among many fields of several lines, a few look like rows by chance.
    fn first_if_common(&self, likeness: Likeness) -> Option<u64> {
        let suspects = self.suspects[likeness as usize];
        suspects.first.filter(|_| suspects.count * 2 >= self.count)
    }

    /// Where a quote almost surely swallows rows.
    pub fn stray_quote(&self) -> Option<u64> {
        self.first_if_common(Likeness::Plain)
    }

    /// Where one may do so.
    pub fn doubtful_quote(&self) -> Option<u64> {
        self.suspects[Likeness::Strong as usize].first.or(self.first_if_common(Likeness::Weak))
    }
}

pub fn has_width(line: &[u8], delimiter: u8, width: usize) -> bool {
    memchr::memchr_iter(delimiter, line).count() + 1 == width
}

pub fn likeness_to_rows(row: &[u8], delimiter: u8, width: usize) -> Option<Likeness> {
    let lines = || row.split(|byte| matches!(byte, b'\n' | b'\r')).filter(|line| !line.is_empty());
    // In a file of two columns, a line that starts with a tab is more likely indented text.
    let is_whole = |line: &&[u8]| has_width(line, delimiter, width) && (width > 2 || line[0] != b'\t');
    let (first, count) = (lines().next()?, lines().count());
    if delimiter == b'\t' {
        // Text may hold commas and semicolons, but hardly ever tabs.
        let starts_with_key = |line: &[u8]| memchr::memchr(delimiter, line).is_some_and(|end| is_typed(&line[..end]));
        let whole = lines().filter(is_whole).count();
        return (count > 1 && (lines().all(starts_with_key) || whole * 2 > count)).then_some(Likeness::Plain);
    }
    if width == 1 {
        return (count > 2).then_some(Likeness::Weak);
    }
    // The line that opens the quote may have more separators, since its writer thought them protected.
    let later: Vec<&[u8]> = lines().skip(1).filter(is_whole).collect();
    if later.is_empty() || (later.len() + 1) * 2 <= count {
        return None;
    }
    let mut typed_columns = vec![true; width];
    let compared = later.iter().copied().chain((later.len() < 3).then_some(first));
    for line in compared {
        let mut cells = line.split(|byte| *byte == delimiter);
        for is_typed_column in &mut typed_columns {
            let cell = cells.next();
            *is_typed_column = *is_typed_column && cell.is_some_and(is_typed);
        }
    }
    match (typed_columns.contains(&true), later.len() > 1) {
        (true, true) if is_whole(&first) => Some(Likeness::Plain),
        (true, _) => Some(Likeness::Strong),
        (false, true) if width > 2 || later.len() + 1 == count => Some(Likeness::Weak),
        (false, _) => None,
    }
}

fn is_typed(cell: &[u8]) -> bool {
    Tally::is_typed(&String::from_utf8_lossy(cell))
}
