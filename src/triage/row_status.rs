//! The status of each failed row, whether or not it has a Record anomaly, and the rows that have one status.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::IndexSet;

use super::coverage::Coverage;
use super::review::CheckReview;
use super::rows::{self, RowHashing};
use super::shapes::Shapes;
use crate::backend::RowSet;
use crate::error::{Result, fail};
use crate::outcome::fingerprint::{self, RowHash};
use crate::outcome::{Row, Triage};
use crate::plan::{Expr, Type, Value, having_any};
use crate::run::CheckRun;
use crate::runtime::Progress;

/// How many rows a condition may list: by one column, and by several.
const MOST_KEYS: usize = 50_000;
const MOST_COMBINATIONS: usize = 1000;

/// What a failed row's status depends on. Only a change to the standing decisions outdates it.
#[derive(Clone, Copy, Debug)]
pub struct RowKey {
    /// The positions of its Record anomaly and of its Shape anomaly.
    pub listed: Option<usize>,
    pub shape: Option<usize>,
    pub(super) hash: RowHash,
    /// The position of the latest standing decision that selects it.
    standing: Option<usize>,
}

pub struct RowReader<'a> {
    check: &'a CheckRun,
    hashing: RowHashing<'a>,
    shapes: Shapes,
    by_place: HashMap<u64, usize>,
    /// For a warehouse's rows, which have no place.
    by_fingerprint: HashMap<u64, usize>,
}

impl<'a> RowReader<'a> {
    pub fn new(check: &'a CheckRun) -> Result<Self> {
        let (mut by_place, mut by_fingerprint) = (HashMap::new(), HashMap::new());
        // Backwards, so that the first of several equal rows stands for them.
        for (position, anomaly) in check.outcome.anomalies.iter().enumerate().rev() {
            match anomaly.record.as_ref().map(|record| &record.place) {
                Some(Some(place)) => drop(by_place.insert(place.index, position)),
                Some(None) => by_fingerprint.extend(fingerprint::from_text(&anomaly.fingerprint).zip(Some(position))),
                None => {}
            }
        }
        Ok(Self { check, hashing: RowHashing::new(check)?, shapes: Shapes::of(check), by_place, by_fingerprint })
    }

    /// Without regard to standing decisions. It reads no rows.
    pub(super) fn keys(&self, rows: &[Row]) -> Result<Vec<RowKey>> {
        Ok(rows.iter().zip(self.hashing.hashes(rows)?).map(|(row, hash)| self.key(row, hash)).collect())
    }

    fn key(&self, row: &Row, hash: RowHash) -> RowKey {
        let by_place = row.place.as_ref().and_then(|place| self.by_place.get(&place.index));
        let listed = by_place.or(self.by_fingerprint.get(&hash.fingerprint)).copied();
        RowKey { listed, shape: self.shapes.position(row), hash, standing: None }
    }

    /// For a page of the check's failed rows.
    pub fn keys_of_page(&self, rows: &[Row], coverage: &Coverage, progress: &Progress) -> Result<Vec<RowKey>> {
        let mut keys = self.keys(rows)?;
        if keys.iter().all(|key| key.listed.is_some()) {
            return Ok(keys);
        }
        for (position, selected) in coverage.selecting() {
            let held = if selected.selection().is_source_rows() {
                selected.holds(rows, progress)?
            } else {
                let hashes = rows::read_all(self.check, &**selected, progress)?.fingerprints;
                keys.iter().map(|key| hashes.has(key.hash.fingerprint)).collect()
            };
            for (key, _) in keys.iter_mut().zip(held).filter(|(_, is_held)| *is_held) {
                key.standing.get_or_insert(position);
            }
        }
        Ok(keys)
    }

    /// Visits all of these failed rows in order. Only the cells that identify a row are sure to be filled.
    pub(super) fn each(
        &self,
        rows: &dyn RowSet,
        progress: &Progress,
        mut visit: impl FnMut(&Row, RowKey),
    ) -> Result<()> {
        self.hashing.scan(rows, &self.shapes.columns(), progress, |row, hash| {
            visit(row, self.key(row, hash));
            ControlFlow::Continue(())
        })
    }

    /// Where the row of a Record anomaly lies among these rows.
    pub fn find(&self, rows: &dyn RowSet, anomaly: usize, progress: &Progress) -> Result<Option<usize>> {
        let (wanted, mut passed, mut found) = (&self.check.outcome.anomalies[anomaly], 0, None);
        let (place, number) =
            (wanted.record.as_ref().map(|record| &record.place), fingerprint::from_text(&wanted.fingerprint));
        self.hashing.scan(rows, &[], progress, |row, hash| {
            if place == Some(&row.place) && number == Some(hash.fingerprint) {
                found = Some(passed);
                return ControlFlow::Break(());
            }
            passed += 1;
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }

    /// Those of these failed rows that are active, or also new. Their SQL lists them, or the others, by their cells.
    pub fn active_among(
        &self,
        mut rows: Arc<dyn RowSet>,
        review: &CheckReview,
        only_new: bool,
        progress: &Progress,
    ) -> Result<Arc<dyn RowSet>> {
        if review.coverage.selecting().next().is_some() {
            rows = rows.narrowed(review.coverage.outside(), progress)?;
        }
        let selection = rows.selection();
        let key = if selection.is_source_rows() { selection.scope.table.key.clone() } else { Vec::new() };
        let (all, fields) = (self.hashing.columns(&*rows, progress)?, selection.fields());
        // The key alone makes the plainer SQL, and serves unless rows with different statuses share one.
        for mut columns in [key, all] {
            columns.retain(|column| !matches!(fields[*column].ty, Type::Nested | Type::Null));
            if columns.is_empty() {
                continue;
            }
            let most = if columns.len() == 1 { MOST_KEYS } else { MOST_COMBINATIONS };
            let (mut sides, mut counts) = ([IndexSet::<Vec<Value>>::new(), IndexSet::new()], [0, 0]);
            self.each(&*rows, progress, |row, key| {
                let is_wanted = review.row_status(&key) == Triage::Active && (!only_new || review.is_row_new(&key));
                counts[usize::from(is_wanted)] += 1;
                let side = &mut sides[usize::from(is_wanted)];
                if side.len() <= most {
                    side.insert(columns.iter().map(|column| row.cells[*column].clone()).collect());
                }
            })?;
            if counts[0] == 0 {
                return Ok(rows);
            }
            let named = columns.iter().map(|column| Ok((String::new(), selection.column(*column)?)));
            let named = named.collect::<Result<Vec<_>>>()?;
            let among =
                |side: &IndexSet<Vec<Value>>| Expr::any(having_any(&named, side.iter().map(Vec::as_slice).collect()));
            let [others, wanted] = &sides;
            let condition = match wanted.len() <= others.len() {
                true if wanted.len() <= most => among(wanted),
                false if others.len() <= most => among(others).truth_test().negated(),
                _ => continue,
            };
            let narrowed = rows.narrowed(condition, progress)?;
            if narrowed.count() == counts[1] {
                return Ok(narrowed);
            }
        }
        fail!(
            "no condition of a sensible length tells these rows from the others",
            help = "narrow them first, or give the dataset a key that is unique"
        )
    }
}

impl CheckReview {
    pub fn row_status(&self, key: &RowKey) -> Triage {
        if let Some(listed) = key.listed {
            return self.marks.get(listed).map_or(Triage::Active, |mark| mark.status);
        }
        let of_shape = key.shape.and_then(|shape| self.marks.get(shape)).filter(|mark| mark.status != Triage::Active);
        let named = key.shape.and_then(|shape| self.named.get(&shape)).filter(|(_, rows)| rows.names(key.hash));
        let standing = key.standing.and_then(|position| self.coverage.standing.get(position));
        (of_shape.filter(|mark| mark.condition.is_none()).map(|mark| mark.status))
            .or(named.map(|(status, _)| *status))
            .or(standing.map(|applied| applied.decision.status))
            .or(of_shape.map(|mark| mark.status))
            .unwrap_or_default()
    }

    /// A row without a Record anomaly is new when its Shape anomaly is. On a first run, none is called so.
    pub fn is_row_new(&self, key: &RowKey) -> bool {
        let is_new = |anomaly: usize| self.is_new.get(anomaly) == Some(&true);
        self.since.is_some() && self.row_status(key) == Triage::Active && key.listed.or(key.shape).is_some_and(is_new)
    }

    /// Keeps what was new in earlier runs of one sitting new, until it is decided on. `seen` is that sitting's memory.
    pub fn keep_new(&mut self, check: &CheckRun, seen: &mut HashSet<(String, u64)>) {
        if self.since.is_none() {
            return;
        }
        let names = check.outcome.anomalies.iter().zip(super::judge::occurrences(&check.outcome));
        for (((anomaly, occurrence), mark), is_new) in names.zip(&self.marks).zip(&mut self.is_new) {
            let name = (anomaly.fingerprint.clone(), occurrence);
            *is_new = (seen.remove(&name) || *is_new) && mark.status == Triage::Active;
            if *is_new {
                seen.insert(name);
            }
        }
    }
}
