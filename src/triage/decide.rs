//! Making a decision, and taking it back.

use std::collections::HashSet;

use rusqlite::Connection;

use super::extent::Extent;
use super::inputs::Inputs;
use super::judge::Decision;
use super::results;
use super::rows::{Failure, RowHashes};
use super::status::is_standing;
use super::store::Store;
use super::stored::{self, StoredAnomaly};
use crate::error::{Error, Result, fail};
use crate::history::Attempt;
use crate::outcome::Triage;
use crate::run::CheckRun;
use crate::runtime::Progress;

/// A decision names a warehouse's rows up to this many, since each later run must fetch them to compare.
const MOST_WAREHOUSE_ROWS: u64 = 10_000;

/// What is `None` stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub status: Option<Triage>,
    /// An empty one removes the note.
    pub note: Option<String>,
}

impl Change {
    fn is_standing(&self) -> bool {
        self.status.is_some_and(is_standing)
    }
}

/// What one call of [`Store::decide`] replaced.
#[derive(Clone, Debug, Default)]
pub struct Undo(Vec<Replaced>);

#[derive(Clone, Debug)]
struct Replaced {
    before: StoredAnomaly,
    /// The store drops the rows of a decision that is no more, so they wait here.
    rows_before: Option<RowHashes>,
    after: Decision,
}

/// Runs the check with this id again.
pub type Rerun<'a> = &'a mut dyn FnMut(&str) -> Result<CheckRun>;

impl Store {
    /// Decides on anomalies of a run, given by their positions in their checks. It is on disk when this returns.
    pub fn decide(
        &self,
        chosen: &[(&CheckRun, &[usize])],
        change: &Change,
        now: i64,
        progress: &Progress,
    ) -> Result<Undo> {
        let mut failures = Vec::new();
        for &(check, positions) in chosen {
            let mut failure = Failure::new(check);
            let mut anomalies = positions.iter().filter_map(|&position| check.outcome.anomalies.get(position));
            if change.is_standing() && anomalies.any(|anomaly| anomaly.record.is_none()) && self.may_read(&failure) {
                failure.read(progress)?;
            }
            failures.push((failure, positions));
        }
        self.database.write(|connection| {
            let mut undo = Undo::default();
            for (failure, positions) in &failures {
                let outcome = failure.outcome();
                if let Some(rows) = failure.if_read() {
                    stored::save_set(connection, &rows.joined())?;
                }
                let last_run = results::last_run(connection, &self.suite, &outcome.id)?;
                let (mut known, mut extents) =
                    (stored::for_run(connection, &self.suite, outcome)?, Extent::of_each(failure));
                for anomaly in positions.iter().filter_map(|&position| outcome.anomalies.get(position)) {
                    let Some(extent) = extents.remove(anomaly.fingerprint.as_str()) else { continue };
                    let mut stored = known.remove(&anomaly.fingerprint).unwrap_or_else(|| {
                        let mut stored = StoredAnomaly { last_run, ..StoredAnomaly::new(outcome, anomaly, now) };
                        stored.see(anomaly, extent.clone(), &outcome.context, now);
                        stored
                    });
                    stored::claim(
                        connection,
                        &self.suite,
                        &mut stored,
                        Inputs::of(outcome, anomaly),
                        &outcome.context,
                    )?;
                    undo.0.push(self.change(connection, stored, extent, change, now)?);
                }
            }
            Ok(undo)
        })
    }

    /// Decides on anomalies as they were recorded. The rows of a Shape anomaly in large files or in a warehouse were
    /// not, so its check runs again. Gives the reason for each decision in a warehouse that had to do without its rows.
    pub fn decide_recorded(
        &self,
        anomalies: &[StoredAnomaly],
        change: &Change,
        now: i64,
        rerun: Rerun,
    ) -> Result<Vec<Error>> {
        let (mut extents, mut warnings) = (Vec::new(), Vec::new());
        for stored in anomalies {
            let is_in_files = self.reads_files(&stored.check);
            let lacks_rows = stored.is_shape && stored.seen.set.is_none() && stored.seen.can_name_rows();
            let is_affordable = is_in_files || stored.seen.rows <= Some(MOST_WAREHOUSE_ROWS);
            let mut named = None;
            if change.is_standing() && lacks_rows && is_affordable {
                match rerun(&stored.check).and_then(|check| self.with_rows(stored, &check)) {
                    Ok(found) => named = found,
                    // Rows in files can always be had. A warehouse may be out of reach, or change by the minute.
                    Err(error) if is_in_files && stored.seen.rows > Some(0) => return Err(error),
                    Err(error) => warnings.push(error),
                }
            }
            extents.push(named);
        }
        let is_done = self.database.write(|connection| {
            let mut current = Vec::new();
            for listed in anomalies {
                match stored::reload(connection, &self.suite, listed)? {
                    Some(found) if found.seen == listed.seen && found.gone_at == listed.gone_at => current.push(found),
                    _ => return Ok(false),
                }
            }
            for (stored, named) in current.into_iter().zip(extents) {
                if let Some((_, rows)) = &named {
                    stored::save_set(connection, rows)?;
                }
                let extent = named.map_or_else(|| stored.seen.clone(), |(extent, _)| extent);
                self.change(connection, stored, extent, change, now)?;
            }
            Ok(true)
        })?;
        if !is_done {
            fail!("another run has just changed these anomalies, so nothing was decided", help = "list them again");
        }
        Ok(warnings)
    }

    /// Puts back what a decision replaced, except where something has changed it since. Returns how many it put back.
    pub fn undo(&self, undo: &Undo) -> Result<usize> {
        self.database.write(|connection| {
            let mut restored = HashSet::new();
            for Replaced { before, rows_before, after } in undo.0.iter().rev() {
                let current = stored::reload(connection, &self.suite, before)?;
                let Some(mut stored) = current.filter(|stored| stored.decision == *after) else { continue };
                if let Some(rows) = rows_before {
                    stored::save_set(connection, rows)?;
                }
                stored.decide(before.decision.clone());
                stored.outgrown = before.outgrown;
                stored::save(connection, &self.suite, &stored)?;
                restored.insert((&before.check, &before.fingerprint));
            }
            Ok(restored.len())
        })
    }

    fn may_read(&self, failure: &Failure) -> bool {
        failure
            .rows_to_read()
            .is_some_and(|rows| rows <= MOST_WAREHOUSE_ROWS || self.reads_files(&failure.outcome().id))
    }

    /// The extent and the rows of a recorded Shape anomaly, from a new run that must have found the same.
    fn with_rows(&self, stored: &StoredAnomaly, check: &CheckRun) -> Result<Option<(Extent, RowHashes)>> {
        let (id, outcome, mut failure) = (&stored.check, &check.outcome, Failure::new(check));
        if let Some(error) = &outcome.error {
            return Err(error.clone().within(format_args!("the check '{id}' could not run")));
        }
        if outcome.context.exact != stored.context {
            fail!(
                "the check '{id}' was recorded with other files or variables",
                help = "pass the same --var and --path again"
            );
        }
        let found = outcome.anomalies.iter().find(|anomaly| anomaly.fingerprint == stored.fingerprint);
        if outcome.failed_rows != stored.seen.rows
            || found.is_none_or(|found| stored.seen.worsening(found, &failure).is_some())
        {
            fail!(
                "the failed rows of '{id}' have changed since it was recorded",
                help = "run `rowcall check --record` first"
            );
        }
        if !self.may_read(&failure) {
            return Ok(None);
        }
        let rows = failure.read(&Progress::default())?.clone();
        Ok(Some((Extent::of_check(&failure, Some(&rows)).sealed(failure.outcome()), rows.joined())))
    }

    fn change(
        &self,
        connection: &Connection,
        mut stored: StoredAnomaly,
        extent: Extent,
        change: &Change,
        now: i64,
    ) -> Attempt<Replaced> {
        let before = stored.clone();
        let rows_before = stored::load_set(connection, &before.decision.covers)?;
        if let Some(note) = &change.note {
            stored.decision.note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
        }
        if let Some(status) = change.status {
            let covers = if is_standing(status) { extent } else { Extent { set: None, ..extent } };
            let note = stored.decision.note.clone();
            stored.decide(Decision { status, note, at: Some(now), is_made_here: true, covers });
            // Whoever decides has it before them, whatever another run has found.
            stored.gone_at = stored.gone_at.filter(|_| status == Triage::Resolved);
            stored::drop_unclaimed_copy(connection, &self.suite, &stored)?;
        }
        stored::save(connection, &self.suite, &stored)?;
        Ok(Replaced { before, rows_before, after: stored.decision })
    }
}
