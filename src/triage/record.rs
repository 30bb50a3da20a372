//! Sets a run against the store: its statuses, what is new and what is gone, and then writes that down.
//!
//! Rows are read between a short read of the store and a short write, so that no lock is held for long.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use rusqlite::Connection;

use super::entry::{self, Entries, Entry};
use super::extent::{self, Extent, RowPrints};
use super::judge::{self, Decisions, FailedRows};
use super::review::{CheckReview, Mark, Point, Review, Since};
use super::store::Store;
use crate::error::Result;
use crate::history::{self, Attempt};
use crate::outcome::fingerprint;
use crate::outcome::{Status, Triage};
use crate::run::{CheckRun, Run};
use crate::runtime::Progress;

/// How many of a check's runs are kept, and with them the anomalies that nobody has touched.
const KEPT_RUNS: i64 = 200;
const SHOWN_RUNS: i64 = 60;
/// Up to this many rows in a dataset, a Shape anomaly's rows are recorded at once. Beyond, they wait for a decision.
const SMALL_DATASET: u64 = 100_000;

/// What the store knew of a check before this run.
#[derive(Default)]
struct Past {
    entries: Entries,
    decisions: Decisions,
    history: Vec<Point>,
}

/// What this run adds to that.
struct Finding {
    past: Past,
    statuses: Vec<Triage>,
    context: String,
    /// Of each recorded anomaly that this run has fully looked for, the rows that are left.
    remaining: HashMap<String, u64>,
    prints: Option<RowPrints>,
}

impl Store {
    /// Gives each anomaly its status. It writes nothing.
    pub fn review(&self, run: &mut Run, progress: &Progress) -> Result<Review> {
        let findings = self.examine(run, false, progress)?;
        Ok(conclude(run, &findings))
    }

    /// As [`Store::review`], but it reads no rows just to tell what is gone.
    pub fn apply_statuses(&self, run: &mut Run, progress: &Progress) -> Result<()> {
        for (check, past) in self.pasts(run)?.into_iter().enumerate() {
            let statuses = past.decisions.judge(&mut FailedRows::new(&run.checks[check], progress))?;
            set_statuses(&mut run.checks[check], &statuses);
        }
        Ok(())
    }

    /// As [`Store::review`], and adds the run to the store. The statuses are set even if writing fails.
    pub fn record(&self, run: &mut Run, progress: &Progress) -> Result<Review> {
        let findings = self.examine(run, true, progress)?;
        let review = conclude(run, &findings);
        self.database.write(|connection| {
            for (check, finding) in run.checks.iter().zip(&findings) {
                if !(run.cancelled && check.outcome.status == Status::Error) {
                    self.save(connection, check, finding, run.now)?;
                }
            }
            entry::drop_unused_sets(connection)
        })?;
        Ok(review)
    }

    fn pasts(&self, run: &Run) -> Result<Vec<Past>> {
        let mut pasts: Vec<Past> = self
            .database
            .read(|connection| run.checks.iter().map(|check| self.past(connection, &check.outcome.id)).collect())?;
        pasts.resize_with(run.checks.len(), Past::default);
        Ok(pasts)
    }

    fn past(&self, connection: &Connection, check: &str) -> Attempt<Past> {
        let entries = entry::of_check(connection, &self.suite, check)?;
        let standing = |entry: &Entry| (entry.fingerprint.clone(), entry.standing().cloned().unwrap_or_default());
        let by_fingerprint: HashMap<_, _> = entries.values().map(standing).collect();
        let shape = by_fingerprint.get(&fingerprint::of_shape(check));
        let shape_rows = shape.map_or(Ok(None), |decision| entry::load_set(connection, &decision.covers))?;
        let mut statement = connection.prepare_cached(
            "SELECT at, status, value FROM results WHERE suite = ? AND check_id = ? ORDER BY run DESC LIMIT ?",
        )?;
        let points = statement.query_map((&self.suite, check, SHOWN_RUNS), |row| {
            let name: String = row.get(1)?;
            let status = [Status::Pass, Status::Warn, Status::Fail].into_iter().find(|status| status.name() == name);
            Ok(Point { at: row.get(0)?, status: status.unwrap_or(Status::Error), value: row.get(2)? })
        })?;
        let mut history = points.collect::<Result<Vec<_>, _>>()?;
        history.reverse();
        Ok(Past { entries, decisions: Decisions { by_fingerprint, shape_rows }, history })
    }

    fn examine(&self, run: &Run, recording: bool, progress: &Progress) -> Result<Vec<Finding>> {
        let findings = run.checks.iter().zip(self.pasts(run)?).map(|(check, past)| {
            let outcome = &check.outcome;
            let dataset = run.datasets.iter().find(|dataset| dataset.name == outcome.dataset);
            let dataset_rows = dataset.and_then(|dataset| dataset.rows);
            let mut failed = FailedRows::new(check, progress);
            let statuses = past.decisions.judge(&mut failed)?;
            let is_small = dataset_rows.max(outcome.failed_rows).is_some_and(|rows| rows <= SMALL_DATASET);
            if recording && is_small && self.has_readable_shape(check) {
                failed.read()?;
            }
            let prints = failed.if_read().cloned();
            let context = outcome.context.exact.clone();
            // An empty dataset is far more often a load that is missing than one that is fixed.
            let mut read = run.datasets.iter().filter(|dataset| check.datasets.contains(&dataset.name));
            let is_missing = read.any(|dataset| dataset.rows == Some(0));
            let remaining = match outcome.status {
                Status::Error => HashMap::new(),
                _ if is_missing => HashMap::new(),
                _ => self.remaining(check, &past.entries, &context, prints.as_ref(), progress)?,
            };
            Ok(Finding { past, statuses, context, remaining, prints })
        });
        findings.collect()
    }

    pub(super) fn has_readable_shape(&self, check: &CheckRun) -> bool {
        let has_shape = check.outcome.anomalies.iter().any(|anomaly| anomaly.record.is_none());
        has_shape && check.evidence.is_some() && self.reads_files(&check.outcome.id)
    }

    fn remaining(
        &self,
        check: &CheckRun,
        entries: &Entries,
        context: &str,
        prints: Option<&RowPrints>,
        progress: &Progress,
    ) -> Result<HashMap<String, u64>> {
        let listed = judge::multiplicities(&check.outcome);
        let is_all_listed = !listed.contains_key(fingerprint::of_shape(&check.outcome.id).as_str());
        let mut remaining = HashMap::new();
        let mut sought = HashSet::new();
        for entry in entries.values().filter(|entry| entry.gone_at.is_none() && entry.is_sought_in(context)) {
            let rows = listed.get(entry.fingerprint.as_str()).copied().unwrap_or(0);
            if entry.is_shape || is_all_listed {
                remaining.insert(entry.fingerprint.clone(), rows);
            } else if let Some(prints) = prints {
                remaining.insert(entry.fingerprint.clone(), prints.count_of(&entry.fingerprint));
            } else if rows == 0 && self.has_readable_shape(check) {
                sought.extend(fingerprint::from_text(&entry.fingerprint));
            }
        }
        if !sought.is_empty() {
            // They may only have moved past the cap.
            extent::scan(check, progress, |print| {
                sought.remove(&print);
                if sought.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            remaining.extend(sought.into_iter().map(|print| (fingerprint::to_text(print), 0)));
        }
        Ok(remaining)
    }

    fn save(&self, connection: &Connection, check: &CheckRun, finding: &Finding, now: i64) -> Attempt<()> {
        let outcome = &check.outcome;
        let run = self.last_run(connection, &outcome.id)? + 1;
        let Point { at, status, value } = point(check, now);
        connection
            .prepare_cached("INSERT INTO results (suite, check_id, run, at, status, value) VALUES (?, ?, ?, ?, ?, ?)")?
            .execute((&self.suite, &outcome.id, run, at, status.name(), value))?;
        history::save_observations(connection, &self.suite, outcome)?;
        if let Some(prints) = &finding.prints {
            entry::save_set(connection, prints)?;
        }

        let mut entries = entry::of_check(connection, &self.suite, &outcome.id)?;
        // Someone may have decided while the rows were being read, and then the decision is the later word.
        let is_unchanged = |entry: &Entry| {
            finding.past.entries.get(&entry.fingerprint).map_or(0, |known| known.revision) == entry.revision
        };
        let decisions = &finding.past.decisions;
        let shape = entries.get_mut(&fingerprint::of_shape(&outcome.id)).filter(|shape| is_unchanged(shape));
        // A row that is gone is new if it returns, even past the cap.
        if let Some((shape, before)) = shape.zip(decisions.shape_rows.as_ref())
            && let covered = before.reduced_to(&finding.remaining)
            && covered != *before
        {
            entry::save_set(connection, &covered)?;
            shape.decision.covers.set = Some(covered.digest());
            entry::save(connection, &self.suite, shape)?;
        }
        let mut listed = judge::multiplicities(outcome);
        for (anomaly, &status) in outcome.anomalies.iter().zip(&finding.statuses) {
            let Some(rows) = listed.remove(anomaly.fingerprint.as_str()) else { continue };
            let mut entry = entries.remove(&anomaly.fingerprint).unwrap_or_else(|| Entry {
                decision: decisions.inherited(&outcome.id, &anomaly.fingerprint).unwrap_or_default(),
                ..Entry::new(&outcome.id, anomaly, now)
            });
            if is_unchanged(&entry) {
                entry.reopen();
                entry.outgrown = entry.is_shape && status == Triage::Active;
                if !entry.is_shape && entry.standing().is_some() {
                    // Once one of several equal rows is fixed, another in its place is new.
                    let left = finding.remaining.get(&entry.fingerprint).copied().unwrap_or(u64::MAX);
                    entry.decision.covers.rows =
                        Some(decisions.rows_covered(&entry.fingerprint, &entry.decision).min(left));
                }
            }
            let extent = match anomaly.record {
                Some(_) => Extent::of_records(rows),
                None => Extent::of_shape(outcome, finding.prints.as_ref()),
            };
            entry.see(anomaly, extent, &finding.context, now);
            entry.last_run = run;
            entry::save(connection, &self.suite, &entry)?;
        }
        for mut entry in entries.into_values() {
            if finding.remaining.get(&entry.fingerprint) == Some(&0) && entry.is_sought_in(&finding.context) {
                entry.gone_at = Some(now);
                (entry.seen.set, entry.decision.covers.set) = (None, None);
                entry.revision += 1;
                entry::save(connection, &self.suite, &entry)?;
            } else if entry.is_gone() && finding.prints.as_ref().is_some_and(|all| all.count_of(&entry.fingerprint) > 0)
            {
                entry.reopen();
                (entry.last_seen, entry.last_run) = (now, run);
                entry::save(connection, &self.suite, &entry)?;
            }
        }

        for forget in [
            "DELETE FROM results WHERE suite = ? AND check_id = ? AND run <= ?",
            "DELETE FROM anomalies WHERE suite = ? AND check_id = ? AND last_run <= ? AND note IS NULL
                AND (status = 'active' OR gone_at IS NOT NULL)",
        ] {
            connection.prepare_cached(forget)?.execute((&self.suite, &outcome.id, run - KEPT_RUNS))?;
        }
        Ok(())
    }

    pub(super) fn last_run(&self, connection: &Connection, check: &str) -> Attempt<i64> {
        let find = "SELECT coalesce(max(run), 0) FROM results WHERE suite = ? AND check_id = ?";
        Ok(connection.prepare_cached(find)?.query_row((&self.suite, check), |row| row.get(0))?)
    }
}

fn conclude(run: &mut Run, findings: &[Finding]) -> Review {
    let now = run.now;
    let reviews = run.checks.iter_mut().zip(findings).map(|(check, finding)| {
        set_statuses(check, &finding.statuses);
        (check.outcome.id.clone(), review_of(check, finding, now))
    });
    reviews.collect()
}

fn set_statuses(check: &mut CheckRun, statuses: &[Triage]) {
    for (anomaly, &status) in check.outcome.anomalies.iter_mut().zip(statuses) {
        anomaly.status = status;
    }
}

fn review_of(check: &CheckRun, finding: &Finding, now: i64) -> CheckReview {
    let (outcome, past) = (&check.outcome, &finding.past);
    let mut review = CheckReview { history: past.history.clone(), ..CheckReview::default() };
    review.history.push(point(check, now));
    for (anomaly, occurrence) in outcome.anomalies.iter().zip(judge::occurrences(outcome)) {
        let entry = past.entries.get(&anomaly.fingerprint);
        let inherited = past.decisions.inherited(&outcome.id, &anomaly.fingerprint);
        let is_active = anomaly.status == Triage::Active;
        review.is_new.push(match entry.filter(|entry| entry.gone_at.is_none()) {
            Some(entry) if entry.is_shape => is_active && entry.standing().is_some() && !entry.outgrown,
            Some(entry) => is_active && Some(occurrence) > entry.seen.rows,
            None => is_active,
        });
        review.marks.push(Mark {
            status: anomaly.status,
            note: entry.map(|entry| &entry.decision).or(inherited.as_ref()).and_then(|decision| decision.note.clone()),
            first_seen: Some(entry.map_or(now, |entry| entry.first_seen)),
        });
    }
    let new = review.is_new.iter().filter(|&&is_new| is_new).count() as u64;
    let lost = |(fingerprint, left): (&String, &u64)| {
        let entry = &past.entries[fingerprint];
        entry.seen.rows.filter(|_| !entry.is_shape).unwrap_or(1).saturating_sub(*left)
    };
    let since =
        Since { new, open: outcome.anomalies.len() as u64 - new, gone: finding.remaining.iter().map(lost).sum() };
    review.since = (!past.history.is_empty() && outcome.status != Status::Error).then_some(since);
    review
}

fn point(check: &CheckRun, now: i64) -> Point {
    let value = check.outcome.value.as_f64().filter(|value| value.is_finite());
    Point { at: now, status: check.outcome.status, value }
}
