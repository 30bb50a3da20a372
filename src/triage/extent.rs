//! How much of an anomaly there is, and whether a decision made on so much still covers it.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::Arc;

use crate::error::Result;
use crate::outcome::CheckOutcome;
use crate::outcome::fingerprint::{self, RowHasher};
use crate::plan::Value;
use crate::run::CheckRun;
use crate::runtime::Progress;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    /// The rows that share a Record anomaly's fingerprint, or a Shape anomaly's failed rows.
    pub rows: Option<u64>,
    /// How far a Shape anomaly's value is from its bound.
    pub excess: Option<f64>,
    /// The [`RowPrints::digest`] of a Shape anomaly's failed rows, where they were read.
    pub set: Option<String>,
    /// The fingerprints of the ways in which a Shape anomaly's check fails.
    pub breaches: BTreeSet<String>,
}

impl Extent {
    pub fn of_records(rows: u64) -> Self {
        Self { rows: Some(rows), ..Self::default() }
    }

    pub fn of_shape(outcome: &CheckOutcome, prints: Option<&RowPrints>) -> Self {
        let excess = if outcome.excess.is_nan() { f64::INFINITY } else { outcome.excess };
        let breaches = outcome.breaches.iter().map(fingerprint::of_breach).collect();
        Self { rows: outcome.failed_rows, excess: Some(excess), set: prints.map(RowPrints::digest), breaches }
    }

    /// Whether the numbers alone show that a Shape anomaly is worse than this.
    pub fn is_exceeded_by(&self, outcome: &CheckOutcome) -> bool {
        let found = Self::of_shape(outcome, None);
        if !found.breaches.is_subset(&self.breaches) {
            return true;
        }
        let (then, now) = (self.excess.unwrap_or(0.0), found.excess.unwrap_or(0.0));
        // The order of the rows sways a float's last digits.
        let noise = match outcome.value {
            Value::Float(value) if value.is_finite() => value.abs().max(then) * 1e-12,
            _ => 0.0,
        };
        let is_further = now > then + noise;
        match (self.rows, outcome.failed_rows) {
            (Some(0), Some(0)) | (None, None) => is_further,
            // Where a count must reach a bound, fewer rows are worse.
            (Some(then), Some(now)) if now < then => is_further && outcome.value == Value::count(now),
            (Some(then), Some(now)) => now > then,
            // The check has become another kind of check.
            _ => true,
        }
    }
}

/// The fingerprints of rows, ascending, with repeats.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowPrints(Arc<Vec<u64>>);

impl RowPrints {
    pub fn new(mut prints: Vec<u64>) -> Self {
        prints.sort_unstable();
        Self(Arc::new(prints))
    }

    /// Reads all of a check's failed rows.
    pub fn of(check: &CheckRun, progress: &Progress) -> Result<Self> {
        let mut prints = Vec::new();
        scan(check, progress, |print| {
            prints.push(print);
            ControlFlow::Continue(())
        })?;
        Ok(Self::new(prints))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes).collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|print| print.to_be_bytes()).collect()
    }

    pub fn digest(&self) -> String {
        blake3::hash(&self.to_bytes()).to_hex().to_string()
    }

    pub fn as_slice(&self) -> &[u64] {
        &self.0
    }

    pub fn count_of(&self, fingerprint: &str) -> u64 {
        let Some(wanted) = fingerprint::from_text(fingerprint) else { return 0 };
        (self.0.partition_point(|&print| print <= wanted) - self.0.partition_point(|&print| print < wanted)) as u64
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
        other.0.iter().all(|wanted| own.find(|print| *print >= wanted) == Some(wanted))
    }
}

/// Hands over the fingerprint of each failed row, for as long as `receive` wants more.
pub fn scan(check: &CheckRun, progress: &Progress, mut receive: impl FnMut(u64) -> ControlFlow<()>) -> Result<()> {
    let Some(evidence) = &check.evidence else { return Ok(()) };
    let selection = evidence.rows.selection();
    let hasher = RowHasher::new(&check.outcome.id, selection, &evidence.highlight);
    let is_keyed = match fingerprint::lack_of_key(selection)? {
        Some(lack) => evidence.rows.count_where(&[lack], progress)? == [0],
        None => true,
    };
    evidence.rows.stream(&fingerprint::columns(selection, &evidence.highlight, is_keyed), progress, &mut |rows| {
        Ok(rows.iter().try_for_each(|row| receive(hasher.number(row))))
    })?;
    // Part of the rows must never pass for all of them.
    progress.check()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_needs_a_row_of_its_own() {
        let covered = RowPrints::new(vec![9, 1, 5, 5]);
        for (rows, included) in [(vec![], true), (vec![5, 5, 9], true), (vec![5, 5, 5], false), (vec![1, 2], false)] {
            assert_eq!(covered.includes(&RowPrints::new(rows)), included);
        }
        assert_eq!([5, 9, 2].map(|print| covered.count_of(&fingerprint::to_text(print))), [2, 1, 0]);
        assert_eq!(RowPrints::from_bytes(&covered.to_bytes()), covered);
    }
}
