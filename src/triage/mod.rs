//! Decisions on anomalies, and the history of runs, kept beside the suite.
//!
//! A decision covers an [`extent::Extent`]: as much of its anomaly as there was when it was made. Each run is judged
//! against that afresh, so a failure that grows is active again while the decision on the rest stands.

mod baseline;
mod context;
mod database;
mod decide;
mod entry;
mod extent;
mod judge;
mod record;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;

pub use baseline::Baseline;
pub use decide::{Change, Undo};
pub use entry::Entry;

use crate::error::Result;
use crate::outcome::{CheckOutcome, Status, Triage};
use crate::suite::Suite;

/// One suite's part of `.rowcall/state.db`. It holds no file open, and every method but [`Store::of`] may block.
#[derive(Clone)]
pub struct Store {
    database: database::Database,
    /// The suite's file name, since the suites of one folder share a database.
    suite: String,
    folder: PathBuf,
    inputs: context::Inputs,
}

/// By check id.
pub type Review = HashMap<String, CheckReview>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckReview {
    /// One for each anomaly, as is `is_new`.
    pub marks: Vec<Mark>,
    /// Whether the last recorded run lacked it.
    pub is_new: Vec<bool>,
    /// The oldest first, ending with this run.
    pub history: Vec<Point>,
    /// `None` without an earlier run, and for a check in error.
    pub since: Option<Since>,
}

/// What has been said of an anomaly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    pub status: Triage,
    pub note: Option<String>,
    /// Microseconds since 1970.
    pub first_seen: Option<i64>,
}

/// A check's result in one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub at: i64,
    pub status: Status,
    pub value: Option<f64>,
}

/// A check's anomalies against the last recorded run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Since {
    pub new: u64,
    pub open: u64,
    pub gone: u64,
}

impl Since {
    pub fn plus(self, other: Self) -> Self {
        Self { new: self.new + other.new, open: self.open + other.open, gone: self.gone + other.gone }
    }
}

impl Store {
    pub fn of(suite: &Suite) -> Self {
        Self {
            database: database::Database::beside(&suite.file),
            suite: suite.file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            folder: suite.folder().to_owned(),
            inputs: context::Inputs::of(suite),
        }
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

pub fn status_named(name: &str) -> Option<Triage> {
    Triage::ALL.into_iter().find(|status| status.name() == name)
}

/// Whether the status holds for as long as the anomaly does. `resolved` does not: seeing it again disproves it.
fn is_standing(status: Triage) -> bool {
    !matches!(status, Triage::Active | Triage::Resolved)
}
