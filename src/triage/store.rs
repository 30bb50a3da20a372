//! The handle on one suite's decisions. Recording, deciding and baselines add their methods in their own files.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::review::Mark;
use super::{entry, entry::Entry, judge};
use crate::error::Result;
use crate::history::{Database, suite_name};
use crate::outcome::CheckOutcome;
use crate::suite::Suite;

/// One suite's part of `.rowcall/state.db`. It holds no file open, and every method but [`Store::of`] may block.
#[derive(Clone)]
pub struct Store {
    pub(super) database: Database,
    pub(super) suite: String,
    folder: PathBuf,
    /// The ids of the checks whose rows would have to be fetched from a warehouse.
    remote_checks: Arc<HashSet<String>>,
}

impl Store {
    pub fn of(suite: &Suite) -> Self {
        let remote = suite.checks.iter().filter(|check| suite.datasets[check.dataset].connection().is_some());
        Self {
            database: Database::beside(&suite.file),
            suite: suite_name(&suite.file),
            folder: suite.folder().to_owned(),
            remote_checks: Arc::new(remote.map(|check| check.id.clone()).collect()),
        }
    }

    pub(super) fn reads_files(&self, check: &str) -> bool {
        !self.remote_checks.contains(check)
    }

    /// Whether the last attempt to write was refused for lack of permission.
    pub fn is_read_only(&self) -> bool {
        self.database.is_read_only()
    }

    /// All recorded anomalies, by check and then in the order in which they were found.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.database.read(|connection| entry::all(connection, &self.suite))
    }

    /// The names of the suite files that have decisions here but are no longer in the folder.
    pub fn orphans(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.database.read(|connection| {
            let mut statement = connection.prepare("SELECT DISTINCT suite FROM anomalies WHERE status <> 'active'")?;
            Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        names.retain(|name| !self.folder.join(name).exists());
        Ok(names)
    }

    /// The marks of a recorded check's anomalies as the store has them now. It reads no data.
    pub fn marks(&self, outcome: &CheckOutcome) -> Result<Vec<Mark>> {
        let entries = self.database.read(|connection| entry::of_check(connection, &self.suite, &outcome.id))?;
        let marks = outcome.anomalies.iter().zip(judge::occurrences(outcome)).map(|(anomaly, occurrence)| {
            entries.get(&anomaly.fingerprint).map_or_else(Mark::default, |entry| Mark {
                status: if entry.is_shape { entry.status() } else { entry.status_of(occurrence) },
                note: entry.decision.note.clone(),
                first_seen: Some(entry.first_seen),
            })
        });
        Ok(marks.collect())
    }
}
