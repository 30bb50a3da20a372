//! Finds the cells that hold what a program writes for NULL, where `null_values` does not list it.

use memchr::memmem::Finder;

use super::batch::RowBatch;
use crate::source::typing::{Cell, Quotes, Spellings, Tally};

/// How the dumps of MySQL, PostgreSQL and Hive write NULL.
pub const NULL_MARK: &str = r"\N";
/// What databases write for NULL, and what is hardly ever a value. A search for the first of each finds the others.
const FAMILIES: [&[&str]; 3] = [&[NULL_MARK, r"\\N"], &["NULL", "[NULL]", "(NULL)", "<NULL>"], &["null", "(null)"]];
/// R writes it bare, where it quotes its header and all text, Namibia too.
const R_NULL: &str = "NA";

pub struct NullMarks {
    families: Vec<(Finder<'static>, Vec<&'static str>)>,
    r_null: Option<Finder<'static>>,
}

impl NullMarks {
    pub fn new(spellings: &Spellings, quotes: Quotes, quotes_header: bool) -> Self {
        let is_unlisted = |mark: &&str| !spellings.is_null(mark.as_bytes());
        let families = FAMILIES.into_iter().filter(|marks| quotes != Quotes::MarkStrings && is_unlisted(&marks[0]));
        let search =
            |marks: &[&'static str]| (Finder::new(marks[0]), marks.iter().copied().filter(is_unlisted).collect());
        Self {
            families: families.map(search).collect(),
            r_null: Some(R_NULL).filter(|mark| quotes_header && is_unlisted(mark)).map(Finder::new),
        }
    }

    /// `text` is what the batch was split from. Most batches have no mark, and a search of it spares their cells.
    pub fn tally(&self, batch: &RowBatch, text: &[u8], tallies: &mut [Tally]) {
        for (_, marks) in self.families.iter().filter(|(finder, _)| finder.find(text).is_some()) {
            let mark = |cell: Cell| marks.iter().find(|mark| cell.text().trim_ascii() == mark.as_bytes());
            for (column, tally) in tallies.iter_mut().enumerate() {
                if !marks.iter().any(|mark| tally.null_marks.contains(mark)) {
                    tally.null_marks.extend(batch.column(column).filter_map(mark));
                }
            }
        }
        if self.r_null.as_ref().is_some_and(|finder| finder.find(text).is_some()) {
            let is_null = |cell: Cell| !cell.quoted && cell.text() == R_NULL.as_bytes();
            for (column, tally) in tallies.iter_mut().enumerate() {
                if batch.column(column).all(|cell| cell.quoted || is_null(cell)) && batch.column(column).any(is_null) {
                    tally.null_marks.insert(R_NULL);
                }
            }
        }
    }
}
