//! Making a decision, and taking it back.

use std::collections::HashSet;

use rusqlite::Connection;

use super::entry::{self, Decision, Entry};
use super::extent::{Extent, RowPrints};
use super::judge;
use super::status::is_standing;
use super::store::Store;
use crate::error::{Result, fail};
use crate::history::Attempt;
use crate::outcome::Triage;
use crate::run::CheckRun;
use crate::runtime::Progress;

/// What is `None` stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub status: Option<Triage>,
    /// An empty one removes the note.
    pub note: Option<String>,
}

/// What one call of [`Store::decide`] replaced.
#[derive(Clone, Debug, Default)]
pub struct Undo(Vec<Replaced>);

#[derive(Clone, Debug)]
struct Replaced {
    before: Entry,
    /// The store drops the rows of a decision that is no more, so they wait here.
    rows_before: Option<RowPrints>,
    after: Decision,
}

impl Store {
    /// Decides on anomalies of a run, given by their positions in their checks. It is on disk when this returns.
    pub fn decide(
        &self,
        chosen: &[(&CheckRun, &[usize])],
        change: &Change,
        now: i64,
        progress: &Progress,
    ) -> Result<Undo> {
        let mut shapes = Vec::new();
        for &(check, positions) in chosen {
            let has_shape =
                positions.iter().filter_map(|&at| check.outcome.anomalies.get(at)).any(|a| a.record.is_none());
            let needs_rows = has_shape && change.status.is_some_and(is_standing) && self.has_readable_shape(check);
            shapes.push(if needs_rows { Some(RowPrints::of(check, progress)?) } else { None });
        }
        self.database.write(|connection| {
            let mut undo = Undo::default();
            for (&(check, positions), prints) in chosen.iter().zip(&shapes) {
                let outcome = &check.outcome;
                if let Some(prints) = prints {
                    entry::save_set(connection, prints)?;
                }
                let (context, run) = (outcome.context.exact.clone(), self.last_run(connection, &outcome.id)?);
                let mut listed = judge::multiplicities(outcome);
                for anomaly in positions.iter().filter_map(|&position| outcome.anomalies.get(position)) {
                    let Some(rows) = listed.remove(anomaly.fingerprint.as_str()) else { continue };
                    let extent = match anomaly.record {
                        Some(_) => Extent::of_records(rows),
                        None => Extent::of_shape(outcome, prints.as_ref()),
                    };
                    let known = entry::one(connection, &self.suite, &outcome.id, &anomaly.fingerprint)?;
                    let entry = known.unwrap_or_else(|| {
                        let mut entry = Entry { last_run: run, ..Entry::new(&outcome.id, anomaly, now) };
                        entry.see(anomaly, extent.clone(), &context, now);
                        entry
                    });
                    undo.0.push(self.change(connection, entry, extent, change, now)?);
                }
            }
            Ok(undo)
        })
    }

    /// Decides on anomalies as they were recorded. The rows of a large Shape anomaly were not, so `rerun` is asked to
    /// run the check with that id again.
    pub fn decide_recorded(
        &self,
        entries: &[Entry],
        change: &Change,
        now: i64,
        rerun: &mut dyn FnMut(&str) -> Result<CheckRun>,
    ) -> Result<()> {
        let mut shapes = Vec::new();
        for entry in entries {
            let lacks_rows = entry.is_shape && entry.seen.rows > Some(0) && entry.seen.set.is_none();
            let needs_rows = lacks_rows && change.status.is_some_and(is_standing) && self.reads_files(&entry.check);
            shapes.push(if needs_rows { Some(self.rows_again(entry, &rerun(&entry.check)?)?) } else { None });
        }
        let is_done = self.database.write(|connection| {
            let mut current = Vec::new();
            for entry in entries {
                match entry::one(connection, &self.suite, &entry.check, &entry.fingerprint)? {
                    Some(found) if found.seen == entry.seen && found.gone_at == entry.gone_at => current.push(found),
                    _ => return Ok(false),
                }
            }
            for (entry, prints) in current.into_iter().zip(&shapes) {
                let mut extent = entry.seen.clone();
                if let Some(prints) = prints {
                    entry::save_set(connection, prints)?;
                    extent.set = Some(prints.digest());
                }
                self.change(connection, entry, extent, change, now)?;
            }
            Ok(true)
        })?;
        if !is_done {
            fail!("another run has just changed these anomalies, so nothing was decided", help = "list them again");
        }
        Ok(())
    }

    /// Puts back what a decision replaced, except where something has changed it since. Returns how many it put back.
    pub fn undo(&self, undo: &Undo) -> Result<usize> {
        self.database.write(|connection| {
            let mut restored = HashSet::new();
            for Replaced { before, rows_before, after } in undo.0.iter().rev() {
                let current = entry::one(connection, &self.suite, &before.check, &before.fingerprint)?;
                let Some(mut entry) = current.filter(|entry| entry.decision == *after) else { continue };
                if let Some(prints) = rows_before {
                    entry::save_set(connection, prints)?;
                }
                entry.decide(before.decision.clone());
                entry.outgrown = before.outgrown;
                entry::save(connection, &self.suite, &entry)?;
                restored.insert((&before.check, &before.fingerprint));
            }
            Ok(restored.len())
        })
    }

    fn rows_again(&self, entry: &Entry, check: &CheckRun) -> Result<RowPrints> {
        check.evidence()?;
        let id = &entry.check;
        if check.outcome.context.exact != entry.context {
            fail!(
                "the check '{id}' was recorded with other files or variables",
                help = "pass the same --var and --path again"
            );
        }
        if check.outcome.failed_rows != entry.seen.rows {
            fail!(
                "the failed rows of '{id}' have changed since it was recorded",
                help = "run `rowcall check --record` first"
            );
        }
        RowPrints::of(check, &Progress::default())
    }

    fn change(
        &self,
        connection: &Connection,
        mut entry: Entry,
        extent: Extent,
        change: &Change,
        now: i64,
    ) -> Attempt<Replaced> {
        let before = entry.clone();
        let rows_before = entry::load_set(connection, &before.decision.covers)?;
        if let Some(note) = &change.note {
            entry.decision.note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
        }
        if let Some(status) = change.status {
            let covers = if is_standing(status) { extent } else { Extent { set: None, ..extent } };
            entry.decide(Decision { status, note: entry.decision.note.clone(), at: Some(now), covers });
            // Whoever decides has it before them, whatever another run has found.
            entry.gone_at = entry.gone_at.filter(|_| status == Triage::Resolved);
        }
        entry::save(connection, &self.suite, &entry)?;
        Ok(Replaced { before, rows_before, after: entry.decision })
    }
}
