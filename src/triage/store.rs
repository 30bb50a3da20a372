//! The handle on one suite's decisions. Recording, deciding and baselines add their methods in their own files.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::judge;
use super::review::Mark;
use super::standing::StandingDecision;
use super::standing_table;
use super::stored::{self, StoredAnomaly};
use crate::error::Result;
use crate::history::{Database, suite_name};
use crate::outcome::{CheckOutcome, Triage};
use crate::suite::Suite;

/// One suite's part of `.rowcall/state.db`. It holds no file open, and every method but [`Store::of`] may block.
#[derive(Clone)]
pub struct Store {
    pub(super) database: Database,
    pub(super) suite: String,
    folder: PathBuf,
    /// The ids of the checks whose rows would have to be fetched from a warehouse.
    remote_checks: Arc<HashSet<String>>,
    /// The ids of the checks that have lines in a baseline, which only the record of a fix can end.
    pub(super) baseline_checks: Arc<HashSet<String>>,
}

impl Store {
    pub fn of(suite: &Suite) -> Self {
        let remote = suite.checks.iter().filter(|check| suite.datasets[check.dataset].connection().is_some());
        Self {
            database: Database::beside(&suite.file),
            suite: suite_name(&suite.file),
            folder: suite.folder().to_owned(),
            remote_checks: Arc::new(remote.map(|check| check.id.clone()).collect()),
            baseline_checks: Arc::default(),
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
    pub fn anomalies(&self) -> Result<Vec<StoredAnomaly>> {
        let mut all = self.database.read(|connection| stored::all(connection, &self.suite))?;
        let name = |stored: &StoredAnomaly| (stored.check.clone(), stored.fingerprint.clone());
        let claimed: HashSet<_> = all.iter().filter(|stored| !stored.inputs.is_unknown()).map(name).collect();
        // What `stored::claim` left behind is no anomaly of its own.
        all.retain(|stored| !stored.inputs.is_unknown() || !claimed.contains(&name(stored)));
        Ok(all)
    }

    /// The same, with the standing decisions that cover them at this moment.
    pub fn anomalies_at(&self, now: i64) -> Result<Vec<StoredAnomaly>> {
        let (mut all, standing) = (self.anomalies()?, self.standing_decisions()?);
        for stored in all.iter_mut().filter(|stored| stored.status() == Triage::Active) {
            let covers =
                |decision: &&StandingDecision| Some(decision.id) == stored.covered_by && !decision.has_ended(now);
            stored.covering = standing.iter().find(covers).cloned();
        }
        Ok(all)
    }

    /// Those that have not been withdrawn, by check and then from the oldest.
    pub fn standing_decisions(&self) -> Result<Vec<StandingDecision>> {
        let mut all = self.database.read(|connection| standing_table::all(connection, &self.suite))?;
        all.retain(|decision| !decision.is_withdrawn());
        Ok(all)
    }

    /// The names of the suite files that have decisions here but are no longer in the folder.
    pub fn orphans(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self.database.read(|connection| {
            let mut statement = connection.prepare(
                "SELECT suite FROM anomalies WHERE status <> 'active'
                UNION SELECT suite FROM standing_decisions WHERE status <> 'active'",
            )?;
            Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })?;
        names.retain(|name| !self.folder.join(name).exists());
        Ok(names)
    }

    /// The marks of a recorded check's anomalies, by their own decisions as the store has them now. It reads no data.
    pub fn marks(&self, outcome: &CheckOutcome) -> Result<Vec<Mark>> {
        let known = self.database.read(|connection| stored::for_run(connection, &self.suite, outcome))?;
        let marks = outcome.anomalies.iter().zip(judge::occurrences(outcome)).map(|(anomaly, occurrence)| {
            known.get(&anomaly.fingerprint).map_or_else(Mark::default, |stored| Mark {
                status: if stored.is_shape { stored.status() } else { stored.status_of(occurrence) },
                note: stored.decision.note.clone(),
                first_seen: Some(stored.first_seen),
                condition: None,
            })
        });
        Ok(marks.collect())
    }
}
