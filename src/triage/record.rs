//! Writes a run down: its results, its observations, and what became of each anomaly.
//!
//! Rows are read between a short read of the store and a short write, so that no lock is held for long.

use std::collections::HashSet;

use rusqlite::Connection;

use super::decide_standing::covering_ids;
use super::extent::{Details, Extent};
use super::findings::{Finding, review_of, set_statuses};
use super::inputs::Inputs;
use super::results;
use super::review::Review;
use super::store::Store;
use super::stored::{self, StoredAnomalies, StoredAnomaly};
use crate::error::Result;
use crate::history::{self, Attempt};
use crate::outcome::{Status, Triage, fingerprint};
use crate::run::Run;
use crate::runtime::Progress;

/// With more failed rows, reading all of a check's anomalies is quicker than asking for each.
const MOST_LOOKED_UP: usize = 20_000;

impl Store {
    /// As [`Store::review`], and adds the run to the store. The statuses are set even if writing fails.
    pub fn record(&self, run: &mut Run, progress: &Progress) -> Result<Review> {
        let findings = self.examine(run, true, progress)?;
        let written = self.database.write(|connection| {
            for finding in &findings {
                if !(run.cancelled && finding.failure.outcome().status == Status::Error) {
                    let keeps_fixes = self.baseline_checks.contains(&finding.failure.outcome().id);
                    Recorder { connection, suite: &self.suite, finding, keeps_fixes, now: run.now }.save()?;
                }
            }
            stored::drop_unused_sets(connection)
        });
        let review = review_of(&findings, run.now);
        drop(findings);
        set_statuses(run, &review);
        written.map(|()| review)
    }
}

/// Saves one check.
struct Recorder<'a> {
    connection: &'a Connection,
    suite: &'a str,
    finding: &'a Finding<'a>,
    keeps_fixes: bool,
    now: i64,
}

impl Recorder<'_> {
    fn save(&self) -> Attempt<()> {
        let (failure, outcome) = (&self.finding.failure, self.finding.failure.outcome());
        let run = results::add(self.connection, self.suite, outcome, self.now)?;
        history::save_observations(self.connection, self.suite, outcome)?;
        failure.sets().try_for_each(|rows| stored::save_set(self.connection, &rows))?;
        // A row that was gone may be back past the cap.
        let failing = failure.if_read().map_or(&[][..], |rows| rows.fingerprints.as_slice());
        let failing = Some(failing).filter(|failing| failing.len() <= MOST_LOOKED_UP);
        let mut known = stored::with_gone(self.connection, self.suite, outcome, failing)?;
        self.take_fixed_rows_from_shape(&mut known)?;
        self.save_found(&mut known, run)?;
        self.save_not_listed(known, run)?;
        if self.keeps_fixes && outcome.status != Status::Error {
            results::confirm_fixes(self.connection, self.suite, outcome, self.now)?;
        }
        results::forget_old(self.connection, self.suite, outcome, run, self.keeps_fixes)
    }

    /// Someone may have decided while the rows were being read, and then the decision is the later word.
    fn is_unchanged(&self, stored: &StoredAnomaly) -> bool {
        self.finding.past.anomalies.get(&stored.fingerprint).map_or(0, |known| known.revision) == stored.revision
    }

    /// A row that is gone is new if it returns, even past the cap.
    fn take_fixed_rows_from_shape(&self, known: &mut StoredAnomalies) -> Attempt<()> {
        let shape = known.get_mut(&fingerprint::of_shape(&self.finding.failure.outcome().id));
        let (Some(shape), Some(before)) = (shape, &self.finding.past.decisions.shape_rows) else { return Ok(()) };
        let covered = before.reduced_to(&self.finding.remaining);
        if self.is_unchanged(shape) && covered != *before {
            stored::save_set(self.connection, &covered)?;
            shape.decision.covers.set = Some(covered.digest());
            stored::save(self.connection, self.suite, shape)?;
        }
        Ok(())
    }

    /// Takes the run's anomalies out of `known`.
    fn save_found(&self, known: &mut StoredAnomalies, run: i64) -> Attempt<()> {
        let Finding { failure, past, statuses, .. } = self.finding;
        let (outcome, decisions) = (failure.outcome(), &past.decisions);
        let missed = outcome.anomalies.iter().filter(|anomaly| decisions.misses_row(anomaly, failure));
        let missed: HashSet<&String> = missed.map(|anomaly| &anomaly.fingerprint).collect();
        let (mut extents, covering) =
            (Extent::of_each(failure), covering_ids(outcome, &self.finding.coverage, statuses));
        for (anomaly, &status) in outcome.anomalies.iter().zip(statuses) {
            let Some(extent) = extents.remove(anomaly.fingerprint.as_str()) else { continue };
            let mut stored = known.remove(&anomaly.fingerprint).unwrap_or_else(|| StoredAnomaly {
                decision: decisions.inherited(&outcome.id, &anomaly.fingerprint).unwrap_or_default(),
                ..StoredAnomaly::new(outcome, anomaly, self.now)
            });
            stored::claim(self.connection, self.suite, &mut stored, Inputs::of(outcome, anomaly), &outcome.context)?;
            if self.is_unchanged(&stored) {
                stored.reopen();
                stored.outgrown =
                    if stored.is_shape { status == Triage::Active } else { missed.contains(&anomaly.fingerprint) };
                if stored.standing().is_some() {
                    self.update_decision(&mut stored, &extent);
                }
            }
            stored.see(anomaly, extent, &outcome.context, self.now);
            (stored.last_run, stored.covered_by) = (run, covering[anomaly.fingerprint.as_str()]);
            stored::save(self.connection, self.suite, &stored)?;
        }
        Ok(())
    }

    fn update_decision(&self, stored: &mut StoredAnomaly, found: &Extent) {
        if !stored.is_shape {
            // Once one of several equal rows is fixed, another in its place is new.
            let left = self.finding.remaining.get(&stored.fingerprint).copied().unwrap_or(u64::MAX);
            let covered = self.finding.past.decisions.rows_covered(&stored.fingerprint, &stored.decision);
            stored.decision.covers.rows = Some(covered.min(left));
        }
        if stored.outgrown {
            return;
        }
        let covers = &mut stored.decision.covers;
        if covers.details.is_empty() {
            // A decision from format 1 takes the measures that it lacks from the first run that it covers.
            covers.details = Details { has_rows: false, ..found.details.clone() };
        } else {
            // The spellings of rows past the cap were in the Shape anomaly's set, which may go before this does.
            covers.details.spellings.extend(found.details.spellings.iter().cloned());
        }
    }

    fn save_not_listed(&self, known: StoredAnomalies, run: i64) -> Attempt<()> {
        let Finding { failure, remaining, .. } = self.finding;
        for mut stored in known.into_values() {
            let is_past_the_cap =
                || failure.if_read().is_some_and(|rows| rows.fingerprints.count_of(&stored.fingerprint) > 0);
            if remaining.get(&stored.fingerprint) == Some(&0) && stored.is_sought_in(&failure.outcome().context) {
                stored.mark_gone(self.now);
                stored::drop_unclaimed_copy(self.connection, self.suite, &stored)?;
            } else if stored.is_gone() && is_past_the_cap() {
                stored.reopen();
                (stored.last_seen, stored.last_run) = (self.now, run);
            } else {
                // Each change past the cap makes another such anomaly. The old one is replaced, and not fixed.
                let is_untouched = stored.standing().is_none() && stored.note().is_none();
                if stored.is_rest_of_groups() && is_untouched && failure.outcome().status != Status::Error {
                    stored::delete(self.connection, self.suite, &stored)?;
                }
                continue;
            }
            stored::save(self.connection, self.suite, &stored)?;
        }
        Ok(())
    }
}
