//! Sets a run against the store: its statuses, what is new and what is gone. It writes nothing.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use rusqlite::Connection;

use super::coverage::Coverage;
use super::judge::{self, Decisions};
use super::results;
use super::review::{CheckReview, Mark, Point, Review, Since};
use super::rows::{Failure, RowHashes, RowHashing};
use super::standing_table;
use super::store::Store;
use super::stored::{self, StoredAnomalies, StoredAnomaly};
use crate::error::Result;
use crate::history::Attempt;
use crate::outcome::{Breach, CheckOutcome, Dimension, Status, Triage, fingerprint};
use crate::run::{CheckRun, Run};
use crate::runtime::Progress;

/// Up to this many rows in files, a Shape anomaly's rows are recorded at once. Beyond, they wait for a decision.
const SMALL_DATASET: u64 = 100_000;

/// What the store knew of a check before this run.
#[derive(Default)]
pub struct Past {
    pub anomalies: StoredAnomalies,
    pub decisions: Decisions,
    results: Vec<Point>,
}

/// What this run of a check adds to that.
pub struct Finding<'a> {
    pub failure: Failure<'a>,
    pub past: Past,
    /// By the anomalies' own decisions.
    pub statuses: Vec<Triage>,
    pub coverage: Coverage,
    /// Of each recorded anomaly that this run has fully looked for, the rows that are left.
    pub remaining: HashMap<String, u64>,
}

impl Store {
    /// Gives each anomaly its status.
    pub fn review(&self, run: &mut Run, progress: &Progress) -> Result<Review> {
        let review = review_of(&self.examine(run, false, progress)?, run.now);
        set_statuses(run, &review);
        Ok(review)
    }

    /// As [`Store::review`], but it reads no rows just to tell what is gone.
    pub fn apply_statuses(&self, run: &mut Run, progress: &Progress) -> Result<()> {
        let pasts = self.pasts(run)?;
        for (check, past) in run.checks.iter_mut().zip(pasts) {
            apply(check, &past.decisions, progress)?;
        }
        Ok(())
    }

    /// The decisions on a recorded check as the store has them now. It reads data only for standing decisions.
    pub fn decided(&self, check: &CheckRun, progress: &Progress) -> Result<CheckReview> {
        let (outcome, marks) = (&check.outcome, self.marks(&check.outcome)?);
        let decisions = self.database.read(|connection| self.past(connection, outcome))?.decisions;
        let own: Vec<Triage> = marks.iter().map(|mark| mark.status).collect();
        let mut review = CheckReview { marks, named: named_rows(&decisions, outcome), ..CheckReview::default() };
        review.cover(Coverage::of(check, &decisions, &own, progress)?);
        Ok(review)
    }

    fn pasts(&self, run: &Run) -> Result<Vec<Past>> {
        let mut pasts: Vec<Past> = self
            .database
            .read(|connection| run.checks.iter().map(|check| self.past(connection, &check.outcome)).collect())?;
        pasts.resize_with(run.checks.len(), Past::default);
        Ok(pasts)
    }

    fn past(&self, connection: &Connection, outcome: &CheckOutcome) -> Attempt<Past> {
        let anomalies = stored::for_run(connection, &self.suite, outcome)?;
        let standing = |each: &StoredAnomaly| (each.fingerprint.clone(), each.standing().cloned().unwrap_or_default());
        let by_fingerprint: HashMap<_, _> = anomalies.values().map(standing).collect();
        let (whole, mut group_rows) = (fingerprint::of_shape(&outcome.id), HashMap::new());
        let failing = outcome.anomalies.iter().filter(|anomaly| anomaly.record.is_none());
        for name in failing.map(|anomaly| &anomaly.fingerprint).chain([&whole]).collect::<HashSet<_>>() {
            if let Some(decision) = by_fingerprint.get(name) {
                group_rows.extend(stored::load_set(connection, &decision.covers)?.map(|rows| (name.clone(), rows)));
            }
        }
        let (shape_rows, standing) =
            (group_rows.remove(&whole), standing_table::for_run(connection, &self.suite, outcome)?);
        let results = results::earlier(connection, &self.suite, outcome)?;
        Ok(Past { anomalies, decisions: Decisions { by_fingerprint, shape_rows, group_rows, standing }, results })
    }

    pub(super) fn examine<'a>(
        &self,
        run: &'a Run,
        is_recording: bool,
        progress: &Progress,
    ) -> Result<Vec<Finding<'a>>> {
        let mut findings = Vec::new();
        for (check, past) in run.checks.iter().zip(self.pasts(run)?) {
            let outcome = &check.outcome;
            let mut failure = Failure::new(check);
            let statuses = past.decisions.judge(&mut failure, progress)?;
            let coverage = Coverage::of(check, &past.decisions, &statuses, progress)?;
            let dataset = run.datasets.iter().find(|dataset| dataset.name == outcome.dataset);
            let dataset_rows = dataset.and_then(|dataset| dataset.rows).unwrap_or(0);
            let all = Vec::from_iter(0..outcome.anomalies.len());
            let is_small = failure.rows_to_read(&all).is_some_and(|rows| rows.max(dataset_rows) <= SMALL_DATASET);
            if is_recording && is_small && self.reads_files(&outcome.id) {
                failure.read_for(&all, progress)?;
            }
            let remaining = if proves_nothing(run, check) {
                HashMap::new()
            } else {
                self.remaining(&failure, &past.anomalies, progress)?
            };
            findings.push(Finding { failure, past, statuses, coverage, remaining });
        }
        Ok(findings)
    }

    fn remaining(
        &self,
        failure: &Failure,
        known: &StoredAnomalies,
        progress: &Progress,
    ) -> Result<HashMap<String, u64>> {
        let outcome = failure.outcome();
        let listed = judge::multiplicities(outcome);
        let is_all_listed = !listed.contains_key(fingerprint::of_shape(&outcome.id).as_str());
        let can_search = failure.check.evidence.is_some() && self.reads_files(&outcome.id);
        let mut remaining = HashMap::new();
        let mut sought = HashSet::new();
        let verdicts = LazyCell::new(|| verdicts_on_groups(outcome));
        for stored in known.values().filter(|stored| !stored.is_gone() && stored.is_sought_in(&outcome.context)) {
            let rows = listed.get(stored.fingerprint.as_str()).copied().unwrap_or(0);
            if let (0, Some(group)) = (rows, &stored.seen.details.group) {
                // It may only have left the `recent` window or the cap.
                let is_gone =
                    verdicts.get(group).map_or_else(|| has_no_rows_left(stored, outcome), |own| *own == Some(true));
                remaining.extend(is_gone.then(|| (stored.fingerprint.clone(), 0)));
            } else if stored.is_rest_of_groups() {
                continue;
            } else if stored.is_shape || is_all_listed {
                remaining.insert(stored.fingerprint.clone(), rows);
            } else if let Some(read) = failure.if_read() {
                remaining.insert(stored.fingerprint.clone(), read.fingerprints.count_of(&stored.fingerprint));
            } else if rows == 0 && can_search {
                sought.extend(fingerprint::from_text(&stored.fingerprint));
            }
        }
        if !sought.is_empty() {
            // They may only have moved past the cap.
            RowHashing::new(failure.check)?.scan(&*failure.check.evidence()?.rows, &[], progress, |_, hash| {
                sought.remove(&hash.fingerprint);
                if sought.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            remaining.extend(sought.into_iter().map(|hash| (fingerprint::to_text(hash), 0)));
        }
        Ok(remaining)
    }
}

/// By the fingerprint of each group and period that the run has, whether it passed in every series that judged it.
fn verdicts_on_groups(outcome: &CheckOutcome) -> HashMap<String, Option<bool>> {
    let mut verdicts = HashMap::<String, Option<bool>>::new();
    for series in &outcome.series {
        for point in &series.points {
            let group = fingerprint::of_group(&outcome.id, point.period.as_slice(), &series.group);
            let known = verdicts.entry(group).or_default();
            *known = known.iter().copied().chain(point.passed).reduce(|a, b| a && b);
        }
    }
    verdicts
}

/// For a group that the run does not have. Where it had too many rows, to have none is the fix.
fn has_no_rows_left(stored: &StoredAnomaly, outcome: &CheckOutcome) -> bool {
    outcome.dimension == Dimension::Volume
        && !outcome.context.follows_clock
        && stored.seen.breaches.iter().eq([&fingerprint::of_breach(&Breach::High)])
}

/// An empty dataset is far more often a load that is missing than one that is fixed. That is not so where the check
/// allows it, and counts its rows or only looks values up in it.
fn proves_nothing(run: &Run, check: &CheckRun) -> bool {
    let outcome = &check.outcome;
    let may_be_empty = |name: &String| {
        outcome.status == Status::Pass
            && (outcome.dimension == Dimension::Volume
                || outcome.dimension == Dimension::Validity && *name != outcome.dataset)
    };
    let mut read = run.datasets.iter().filter(|dataset| check.datasets.contains(&dataset.name));
    outcome.status == Status::Error || read.any(|dataset| dataset.rows == Some(0) && !may_be_empty(&dataset.name))
}

/// Gives their statuses to the anomalies that are still active.
pub fn apply(check: &mut CheckRun, decisions: &Decisions, progress: &Progress) -> Result<()> {
    let own = decisions.judge(&mut Failure::new(check), progress)?;
    let coverage = Coverage::of(check, decisions, &own, progress)?;
    for (position, anomaly) in check.outcome.anomalies.iter_mut().enumerate() {
        if anomaly.status == Triage::Active {
            anomaly.status = coverage.status(position, own[position]);
        }
    }
    add_notes(&mut check.outcome, &coverage);
    Ok(())
}

fn add_notes(outcome: &mut CheckOutcome, coverage: &Coverage) {
    if outcome.anomalies.iter().any(|anomaly| anomaly.status == Triage::Active) {
        let fresh: Vec<String> = coverage.notes().into_iter().filter(|note| !outcome.notes.contains(note)).collect();
        outcome.notes.extend(fresh);
    }
}

fn named_rows(decisions: &Decisions, outcome: &CheckOutcome) -> HashMap<usize, (Triage, RowHashes)> {
    let shapes = outcome.anomalies.iter().enumerate().filter(|(_, anomaly)| anomaly.record.is_none());
    let named = shapes.filter_map(|(position, anomaly)| Some((position, decisions.rows_named_for(outcome, anomaly)?)));
    named.map(|(position, (status, rows))| (position, (status, rows.clone()))).collect()
}

pub fn review_of(findings: &[Finding], now: i64) -> Review {
    findings.iter().map(|finding| (finding.failure.outcome().id.clone(), finding.review(now))).collect()
}

pub fn set_statuses(run: &mut Run, review: &Review) {
    for check in &mut run.checks {
        let review = &review[&check.outcome.id];
        for (anomaly, mark) in check.outcome.anomalies.iter_mut().zip(&review.marks) {
            anomaly.status = mark.status;
        }
        add_notes(&mut check.outcome, &review.coverage);
    }
}

impl Finding<'_> {
    fn review(&self, now: i64) -> CheckReview {
        let (outcome, past) = (self.failure.outcome(), &self.past);
        let named = named_rows(&past.decisions, outcome);
        let mut review = CheckReview { history: past.results.clone(), named, ..CheckReview::default() };
        review.history.push(Point::of(outcome, now));
        for ((anomaly, occurrence), &status) in
            outcome.anomalies.iter().zip(judge::occurrences(outcome)).zip(&self.statuses)
        {
            let stored = past.anomalies.get(&anomaly.fingerprint);
            let was_covered = |stored: &StoredAnomaly| stored.standing().is_some() && !stored.outgrown;
            let is_new = match stored.filter(|stored| !stored.is_gone()) {
                Some(stored) if stored.covered_by.is_some() => true,
                Some(stored) if stored.is_shape || past.decisions.misses_row(anomaly, &self.failure) => {
                    was_covered(stored)
                }
                Some(stored) => Some(occurrence) > stored.seen.rows,
                None => true,
            };
            review.is_new.push(is_new && self.coverage.status(review.marks.len(), status) == Triage::Active);
            let note = match stored {
                Some(stored) => stored.decision.note.clone(),
                None => past.decisions.inherited(&outcome.id, &anomaly.fingerprint).and_then(|decision| decision.note),
            };
            let first_seen = Some(stored.map_or(now, |stored| stored.first_seen));
            review.marks.push(Mark { status, note, first_seen, condition: None });
        }
        review.cover(self.coverage.clone());
        let new = review.is_new.iter().filter(|&&is_new| is_new).count() as u64;
        let lost = |(fingerprint, left): (&String, &u64)| {
            let stored = &past.anomalies[fingerprint];
            stored.seen.rows.filter(|_| !stored.is_shape).unwrap_or(1).saturating_sub(*left)
        };
        let since =
            Since { new, open: outcome.anomalies.len() as u64 - new, gone: self.remaining.iter().map(lost).sum() };
        review.since = (!past.results.is_empty() && outcome.status != Status::Error).then_some(since);
        review
    }
}
