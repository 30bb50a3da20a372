//! The rows behind a Shape anomaly, as hashes: how they are read, and how two sets of them compare.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::shapes::{self, Shapes};
use crate::backend::RowSet;
use crate::error::Result;
use crate::outcome::fingerprint::{self, RowHash, RowHasher, Spelling};
use crate::outcome::{Anomaly, Breach, CheckOutcome, GroupFailure, Row};
use crate::plan::Value;
use crate::run::{CheckRun, Evidence};
use crate::runtime::Progress;

/// Up to this many failed rows, reading those of all groups costs less than picking some groups out.
const FEW_ROWS: u64 = 10_000;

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

    pub fn has(&self, hash: u64) -> bool {
        self.0.binary_search(&hash).is_ok()
    }

    /// Whether a decision with these hashes is on this row, spelled as it is.
    pub fn names(&self, row: RowHash) -> bool {
        self.has(row.fingerprint) && !row.spelling.is_some_and(|spelling| spelling.differs_from(&self.0))
    }

    pub fn filtered(&self, keep: impl Fn(u64) -> bool) -> Self {
        Self(Arc::new(self.0.iter().copied().filter(|hash| keep(*hash)).collect()))
    }

    /// A hash that both have is repeated as often as in the other.
    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.0.iter().filter(|hash| !other.has(**hash)).chain(other.0.iter()).copied().collect())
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
    pub fn of(hashes: impl Iterator<Item = RowHash>) -> Self {
        let mut gathered = Gathered::default();
        hashes.for_each(|hash| gathered.push(hash));
        gathered.finish()
    }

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

#[derive(Default)]
struct Gathered {
    fingerprints: Vec<u64>,
    spellings: Vec<u64>,
}

impl Gathered {
    fn push(&mut self, hash: RowHash) {
        self.fingerprints.push(hash.fingerprint);
        self.spellings.extend(hash.spelling.map(|spelling| spelling.0));
    }

    fn finish(self) -> RowsRead {
        RowsRead { fingerprints: RowHashes::new(self.fingerprints), spellings: RowHashes::new(self.spellings) }
    }
}

/// A check's run, whose rows are read at most once and only when needed.
pub struct Failure<'a> {
    pub check: &'a CheckRun,
    /// By the fingerprint of their Shape anomaly.
    rows: HashMap<&'a str, RowsRead>,
    has_rows_by_group: bool,
}

impl<'a> Failure<'a> {
    pub fn new(check: &'a CheckRun) -> Self {
        Self { check, rows: HashMap::new(), has_rows_by_group: shapes::has_rows_by_group(check) }
    }

    pub fn outcome(&self) -> &'a CheckOutcome {
        &self.check.outcome
    }

    /// A NaN, an infinity or a missing value without failed rows, or a count of rows that must not be there. It hides
    /// how bad the data is, so only the same data is known to be no worse.
    pub fn is_unmeasurable(&self) -> bool {
        let outcome = self.outcome();
        let hides_rows = !outcome.excess.is_finite()
            || self.check.grouping.is_none()
                && forbids_rows(outcome, &outcome.value, outcome.excess, &outcome.breaches);
        hides_rows && outcome.failed_rows.unwrap_or(0) == 0 && outcome.evaluated_rows > Some(0)
    }

    /// Whether a decision on the anomaly would name rows.
    pub fn has_rows(&self, anomaly: &Anomaly) -> bool {
        if is_whole_check(anomaly, self.outcome()) {
            return self.is_unmeasurable() || (self.check.evidence.is_some() && self.outcome().failed_rows.is_some());
        }
        anomaly.record.is_none() && self.has_rows_by_group && anomaly.group.as_ref().is_none_or(|group| group.rows > 0)
    }

    /// How many rows [`Failure::read_for`] goes through, at most. `None` if none of these anomalies has any.
    pub fn rows_to_read(&self, positions: &[usize]) -> Option<u64> {
        let (outcome, wanted) = (self.outcome(), self.with_rows(positions));
        if is_whole_check(wanted.first()?, outcome) && self.is_unmeasurable() {
            return outcome.evaluated_rows;
        }
        let in_groups = self
            .groups_to_pick(&wanted)
            .map(|groups| groups.iter().map(|group| group.failed_rows.unwrap_or(group.rows)).sum::<u64>());
        in_groups.into_iter().chain(outcome.failed_rows).min()
    }

    fn with_rows(&self, positions: &[usize]) -> Vec<&'a Anomaly> {
        let anomalies = positions.iter().filter_map(|position| self.outcome().anomalies.get(*position));
        anomalies.filter(|anomaly| self.has_rows(anomaly)).collect()
    }

    fn groups_to_pick(&self, wanted: &[&'a Anomaly]) -> Option<Vec<&'a GroupFailure>> {
        let rows = &self.check.evidence.as_ref()?.rows;
        let is_worth_it = rows.count() > FEW_ROWS && rows.selection().is_source_rows();
        wanted.iter().map(|anomaly| anomaly.group.as_ref().filter(|_| is_worth_it)).collect()
    }

    /// Reads the failed rows of these Shape anomalies. An unmeasurable failure gets one hash, of all evaluated rows.
    pub fn read_for(&mut self, positions: &[usize], progress: &Progress) -> Result<()> {
        let (check, start, mut wanted) = (self.check, Instant::now(), self.with_rows(positions));
        wanted.retain(|anomaly| !self.rows.contains_key(anomaly.fingerprint.as_str()));
        let Some(&first) = wanted.first() else { return Ok(()) };
        if is_whole_check(first, &check.outcome) {
            let rows = match (&check.evaluated, &check.evidence) {
                (Some(evaluated), _) if self.is_unmeasurable() => {
                    let fingerprint = hash_of_all(&check.outcome, evaluated, progress)?;
                    RowsRead::of([RowHash { fingerprint, spelling: None }].into_iter())
                }
                (_, Some(evidence)) => read_all(check, &*evidence.rows, progress)?,
                (_, None) => RowsRead::default(),
            };
            self.rows.insert(&first.fingerprint, rows);
        } else {
            self.read_groups(&wanted, progress)?;
        }
        let rows = self.rows_to_read(positions).unwrap_or(0);
        log::debug!("check {}: hashed {rows} rows in {:.1?}", check.outcome.id, start.elapsed());
        Ok(())
    }

    fn read_groups(&mut self, wanted: &[&'a Anomaly], progress: &Progress) -> Result<()> {
        let (check, shapes) = (self.check, Shapes::of(self.check));
        let mut rows = check.evidence()?.rows.clone();
        if let Some((groups, grouping)) = self.groups_to_pick(wanted).zip(check.grouping.as_ref()) {
            rows = rows.narrowed(shapes::condition_of(grouping, &groups), progress)?;
        }
        let mut found: HashMap<&'a str, Gathered> =
            wanted.iter().map(|&anomaly| (anomaly.fingerprint.as_str(), Gathered::default())).collect();
        RowHashing::new(check)?.scan(&*rows, &shapes.columns(), progress, |row, hash| {
            match shapes.position(row).map(|position| check.outcome.anomalies[position].fingerprint.as_str()) {
                Some(own) => found.get_mut(own).into_iter().for_each(|gathered| gathered.push(hash)),
                // It may be any group's, so none is spared by it.
                None => found.values_mut().for_each(|gathered| gathered.push(hash)),
            }
            ControlFlow::Continue(())
        })?;
        self.rows.extend(found.into_iter().map(|(fingerprint, gathered)| (fingerprint, gathered.finish())));
        Ok(())
    }

    /// Where they have been read.
    pub fn rows_of(&self, anomaly: &Anomaly) -> Option<&RowsRead> {
        self.rows.get(anomaly.fingerprint.as_str())
    }

    /// Those of the whole check's Shape anomaly.
    pub fn if_read(&self) -> Option<&RowsRead> {
        self.rows_of(self.outcome().anomalies.last().filter(|last| is_whole_check(last, self.outcome()))?)
    }

    /// All that have been read, as decisions keep them.
    pub fn sets(&self) -> impl Iterator<Item = RowHashes> {
        self.rows.values().map(RowsRead::joined)
    }
}

/// Whether it is a `row_count` that must be 0 or below 1, whose filter so keeps only bad rows.
pub fn forbids_rows(outcome: &CheckOutcome, value: &Value, excess: f64, breaches: &[Breach]) -> bool {
    let is_below_one = outcome.shown_bound.as_deref() == Some("< 1");
    let allows_none = is_below_one || value.as_f64().is_some_and(|rows| rows - excess < 1.0);
    outcome.rule == "row_count" && matches!(breaches, [Breach::High] | [Breach::High, Breach::ChangeToo]) && allows_none
}

/// Whether it is the Shape anomaly of the check as a whole.
pub fn is_whole_check(anomaly: &Anomaly, outcome: &CheckOutcome) -> bool {
    anomaly.record.is_none() && anomaly.fingerprint == fingerprint::of_shape(&outcome.id)
}

/// Hashes a check's failed rows, or any part of them.
pub struct RowHashing<'a> {
    evidence: &'a Evidence,
    hasher: RowHasher,
}

impl<'a> RowHashing<'a> {
    pub fn new(check: &'a CheckRun) -> Result<Self> {
        let evidence = check.evidence()?;
        Ok(Self { evidence, hasher: RowHasher::new(&check.outcome.id, evidence.rows.selection(), &evidence.highlight) })
    }

    pub fn hashes(&self, rows: &[Row]) -> Result<Vec<RowHash>> {
        let mut hashes: Vec<RowHash> = rows.iter().map(|row| self.hasher.hash(row)).collect();
        fingerprint::add_written_keys(
            self.evidence.rows.selection(),
            |row, column| (&rows[row].cells[column], rows[row].place.as_ref()),
            &mut hashes,
        )?;
        Ok(hashes)
    }

    /// The cells that the hashes of these rows are made from.
    pub fn columns(&self, rows: &dyn RowSet, progress: &Progress) -> Result<Vec<usize>> {
        let is_keyed = match fingerprint::lack_of_key(rows.selection())? {
            Some(lack) => rows.count_where(&[lack], progress)? == [0],
            None => true,
        };
        Ok(fingerprint::columns(rows.selection(), &self.evidence.highlight, is_keyed))
    }

    /// Hands over each row and its hash, for as long as `receive` wants more. It also reads the cells of `more`.
    pub fn scan(
        &self,
        rows: &dyn RowSet,
        more: &[usize],
        progress: &Progress,
        mut receive: impl FnMut(&Row, RowHash) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut columns = [&self.columns(rows, progress)?[..], more].concat();
        columns.sort_unstable();
        columns.dedup();
        rows.stream(&columns, progress, &mut |rows| {
            Ok(rows.iter().zip(self.hashes(&rows)?).try_for_each(|(row, hash)| receive(row, hash)))
        })?;
        // Part of the rows must never pass for all of them.
        progress.check()
    }
}

/// Of some or all of a check's failed rows.
pub fn read_all(check: &CheckRun, rows: &dyn RowSet, progress: &Progress) -> Result<RowsRead> {
    let mut gathered = Gathered::default();
    RowHashing::new(check)?.scan(rows, &[], progress, |_, hash| {
        gathered.push(hash);
        ControlFlow::Continue(())
    })?;
    Ok(gathered.finish())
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
