//! One row from the start of a file, as the guesses about its layout see it.

use super::split::{Seen, SplitError};
use crate::source::typing::Tally;

pub struct Line {
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
    pub seen: Seen,
    /// Where there is one, the cells are the one physical line as written.
    pub fault: Option<SplitError>,
    /// Whether all of its separators may have a space after them, and whether any has.
    pub spaced: bool,
    pub has_space: bool,
}

impl Line {
    /// The cells that are not blank, without their spaces.
    pub fn values(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    pub fn filled(&self) -> usize {
        self.values().count()
    }

    pub fn is_blank(&self) -> bool {
        self.cells.len() == 1 && self.filled() == 0 && self.seen.quoted_cells == 0
    }

    pub fn typed_cells(&self) -> usize {
        self.values().filter(|cell| Tally::is_typed(cell)).count()
    }

    /// One header from several rows. A blank cell in an upper row takes its left neighbour's name, as the cells of a
    /// merged range do, unless a row further up starts a new name there.
    pub fn join(rows: Vec<Self>) -> Option<Self> {
        let width = rows.iter().map(|row| row.cells.len()).max()?;
        let mut carried = vec![""; rows.len()];
        let mut names = Vec::new();
        for column in 0..width {
            let mut has_own_name = false;
            for (level, row) in rows.iter().enumerate() {
                let written = row.cells.get(column).map_or("", |cell| cell.trim());
                has_own_name |= !written.is_empty();
                if has_own_name || level + 1 == rows.len() {
                    carried[level] = written;
                }
            }
            let parts = carried.iter().copied().filter(|part| has_own_name && !part.is_empty());
            names.push(parts.collect::<Vec<_>>().join(" "));
        }
        let joined = rows.into_iter().reduce(|upper, mut lower| {
            lower.seen.merge(Seen { quoted_cells: 0, ..upper.seen });
            Self { start: upper.start, fault: upper.fault.or(lower.fault), ..lower }
        })?;
        Some(Self { cells: names, ..joined })
    }
}
