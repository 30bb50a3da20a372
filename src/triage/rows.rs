//! The rows behind a Shape anomaly, as hashes: how they are read, and how two sets of them compare.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use crate::error::Result;
use crate::outcome::fingerprint::{self, RowHash, RowHasher, Spelling};
use crate::outcome::{Anomaly, CheckOutcome};
use crate::run::{CheckRun, Evidence};
use crate::runtime::Progress;

/// Hashes of rows, ascending, with repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowHashes(Arc<Vec<u64>>);

impl RowHashes {
    pub fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        Self(Arc::new(hashes))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|hash| hash.to_be_bytes()).collect()
    }

    pub fn digest(&self) -> String {
        blake3::hash(&self.to_bytes()).to_hex().to_string()
    }

    pub fn as_slice(&self) -> &[u64] {
        &self.0
    }

    pub fn count_of(&self, fingerprint: &str) -> u64 {
        let Some(wanted) = fingerprint::from_text(fingerprint) else { return 0 };
        (self.0.partition_point(|&hash| hash <= wanted) - self.0.partition_point(|&hash| hash < wanted)) as u64
    }

    /// With no more rows of each of these fingerprints than are left.
    pub fn reduced_to(&self, left: &HashMap<String, u64>) -> Self {
        let left: HashMap<u64, u64> =
            left.iter().filter_map(|(text, rows)| Some((fingerprint::from_text(text)?, *rows))).collect();
        let kept = self.0.chunk_by(u64::eq).flat_map(|equal| {
            let most = left.get(&equal[0]).map_or(usize::MAX, |left| *left as usize);
            equal.iter().take(most).copied()
        });
        Self(Arc::new(kept.collect()))
    }

    /// Whether each of the other's rows has one of its own here.
    pub fn includes(&self, other: &Self) -> bool {
        let mut own = self.0.iter();
        other.0.iter().all(|wanted| own.find(|hash| *hash >= wanted) == Some(wanted))
    }
}

/// What reading a check's rows gave.
#[derive(Clone, Debug, Default)]
pub struct RowsRead {
    pub fingerprints: RowHashes,
    /// Of the rows that have a [`RowHash::spelling`].
    pub spellings: RowHashes,
}

impl RowsRead {
    /// Whether each of its rows is among these, and is spelled as there.
    pub fn is_within(&self, covered: &RowHashes) -> bool {
        let is_respelled = |spelling: &u64| Spelling(*spelling).differs_from(covered.as_slice());
        covered.includes(&self.fingerprints) && !self.spellings.as_slice().iter().any(is_respelled)
    }

    /// Both in one set, as a decision keeps them.
    pub fn joined(&self) -> RowHashes {
        if self.spellings.as_slice().is_empty() {
            return self.fingerprints.clone();
        }
        RowHashes::new([self.fingerprints.as_slice(), self.spellings.as_slice()].concat())
    }
}

/// A check's run, whose rows are read at most once and only when needed.
pub struct Failure<'a> {
    pub check: &'a CheckRun,
    rows: Option<RowsRead>,
}

impl<'a> Failure<'a> {
    pub fn new(check: &'a CheckRun) -> Self {
        Self { check, rows: None }
    }

    pub fn outcome(&self) -> &'a CheckOutcome {
        &self.check.outcome
    }

    /// A NaN, an infinity or a missing value, without failed rows. It hides how bad the data is, so only the same data
    /// is known to be no worse.
    pub fn is_unmeasurable(&self) -> bool {
        let outcome = self.outcome();
        !outcome.excess.is_finite() && outcome.failed_rows.unwrap_or(0) == 0 && outcome.evaluated_rows > Some(0)
    }

    /// How many rows [`Failure::read`] goes through. `None` if no decision on the check would name rows.
    pub fn rows_to_read(&self) -> Option<u64> {
        let outcome = self.outcome();
        outcome.anomalies.last().filter(|anomaly| is_whole_check(anomaly, outcome))?;
        if self.is_unmeasurable() {
            outcome.evaluated_rows
        } else {
            self.check.evidence.as_ref().and(outcome.failed_rows)
        }
    }

    /// All failed rows. For an unmeasurable failure it is one hash, of all evaluated rows.
    pub fn read(&mut self, progress: &Progress) -> Result<&RowsRead> {
        let rows = match self.rows.take() {
            Some(rows) => rows,
            None => self.read_afresh(progress)?,
        };
        Ok(self.rows.insert(rows))
    }

    pub fn if_read(&self) -> Option<&RowsRead> {
        self.rows.as_ref()
    }

    fn read_afresh(&self, progress: &Progress) -> Result<RowsRead> {
        let start = Instant::now();
        let (mut fingerprints, mut spellings) = (Vec::new(), Vec::new());
        match &self.check.evaluated {
            Some(evaluated) if self.is_unmeasurable() => {
                fingerprints.push(hash_of_all(self.outcome(), evaluated, progress)?)
            }
            _ => scan(self.check, progress, |hash| {
                fingerprints.push(hash.fingerprint);
                spellings.extend(hash.spelling.map(|spelling| spelling.0));
                ControlFlow::Continue(())
            })?,
        }
        let (id, rows) = (&self.outcome().id, self.rows_to_read().unwrap_or(0));
        log::debug!("check {id}: hashed {rows} rows in {:.1?}", start.elapsed());
        Ok(RowsRead { fingerprints: RowHashes::new(fingerprints), spellings: RowHashes::new(spellings) })
    }
}

/// Whether it is the Shape anomaly of the check as a whole. Only a decision on that one names rows.
pub fn is_whole_check(anomaly: &Anomaly, outcome: &CheckOutcome) -> bool {
    anomaly.record.is_none() && anomaly.fingerprint == fingerprint::of_shape(&outcome.id)
}

/// Hands over the hash of each failed row, for as long as `receive` wants more.
pub fn scan(check: &CheckRun, progress: &Progress, mut receive: impl FnMut(RowHash) -> ControlFlow<()>) -> Result<()> {
    let Some(evidence) = &check.evidence else { return Ok(()) };
    let selection = evidence.rows.selection();
    let hasher = RowHasher::new(&check.outcome.id, selection, &evidence.highlight);
    let is_keyed = match fingerprint::lack_of_key(selection)? {
        Some(lack) => evidence.rows.count_where(&[lack], progress)? == [0],
        None => true,
    };
    evidence.rows.stream(&fingerprint::columns(selection, &evidence.highlight, is_keyed), progress, &mut |rows| {
        let mut hashes: Vec<RowHash> = rows.iter().map(|row| hasher.hash(row)).collect();
        fingerprint::add_written_keys(selection, &rows, &mut hashes)?;
        Ok(hashes.into_iter().try_for_each(&mut receive))
    })?;
    // Part of the rows must never pass for all of them.
    progress.check()
}

/// Of the check's fields, or all where it names none, in any order of rows.
fn hash_of_all(outcome: &CheckOutcome, evaluated: &Evidence, progress: &Progress) -> Result<u64> {
    let selection = evaluated.rows.selection();
    let named = outcome.fields.iter().filter_map(|name| selection.scope.table.position(name).ok());
    let mut columns: Vec<usize> = named.collect();
    if columns.is_empty() {
        columns.extend(0..selection.exported_columns());
    }
    let mut sum = 0_u64;
    evaluated.rows.stream(&columns, progress, &mut |rows| {
        for row in rows {
            sum = sum.wrapping_add(fingerprint::of_values(columns.iter().map(|column| &row.cells[*column])));
        }
        Ok(ControlFlow::Continue(()))
    })?;
    progress.check().map(|()| sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_needs_a_row_of_its_own() {
        let covered = RowHashes::new(vec![9, 1, 5, 5]);
        for (rows, included) in [(vec![], true), (vec![5, 5, 9], true), (vec![5, 5, 5], false), (vec![1, 2], false)] {
            assert_eq!(covered.includes(&RowHashes::new(rows)), included);
        }
        assert_eq!([5, 9, 2].map(|hash| covered.count_of(&fingerprint::to_text(hash))), [2, 1, 0]);
        assert_eq!(RowHashes::from_bytes(&covered.to_bytes()), covered);
    }
}
