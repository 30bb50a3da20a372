//! What a diff counted, and its commonest changes.

use crate::error::Message;
use crate::plan::Change;
use crate::text::grouped;

/// Of keys, or without a key of rows. It includes the kinds of change that don't fail.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiffCounts {
    /// In the order of [`Change::ALL`].
    pub changes: [u64; 4],
    pub same: u64,
    /// The changed cells of each compared field.
    pub cells: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiffSummary {
    pub target_dataset: String,
    pub counts: DiffCounts,
    /// Those with changed cells, the most changed first.
    pub fields: Vec<ChangedField>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedField {
    /// Among the diff's fields.
    pub position: usize,
    pub name: String,
    pub rows: u64,
    /// `'total' changed in 270 rows, always × 100`.
    pub sentence: Message,
}

impl DiffCounts {
    pub fn new(fields: usize) -> Self {
        Self { cells: vec![0; fields], ..Self::default() }
    }

    pub fn of(&self, change: Change) -> u64 {
        self.changes[change as usize]
    }

    pub fn count(&mut self, change: Change, keys: u64) {
        self.changes[change as usize] += keys;
    }

    pub fn merge(&mut self, other: &Self) {
        self.same += other.same;
        self.changes.iter_mut().zip(other.changes).for_each(|(own, more)| *own += more);
        self.cells.iter_mut().zip(&other.cells).for_each(|(own, more)| *own += more);
    }

    /// `285 changed`, `3 removed` and so on, without the kinds that don't occur.
    pub fn words(&self) -> Vec<String> {
        let found = Change::ALL.into_iter().filter(|change| self.of(*change) > 0);
        found.map(|change| format!("{} {}", grouped(self.of(change)), change.name())).collect()
    }
}

impl DiffSummary {
    /// `Against loaded: 285 changed, 3 removed, 900 the same`.
    pub fn headline(&self) -> String {
        let mut counts = self.counts.words();
        counts.push(format!("{} the same", grouped(self.counts.same)));
        format!("Against {}: {}", self.target_dataset, counts.join(", "))
    }

    /// The headline, and then the most changed fields.
    pub fn lines(&self) -> Vec<String> {
        const LISTED: usize = 8;
        let fields = self.fields.iter().take(LISTED).map(|field| field.sentence.to_string());
        let rest = self.fields.len().saturating_sub(LISTED) as u64;
        let rest = (rest > 0).then(|| format!("and {} changed", crate::text::counted(rest, "more field")));
        [self.headline()].into_iter().chain(fields).chain(rest).collect()
    }
}
