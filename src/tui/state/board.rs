//! The suite's datasets and checks with their results, and which of them are selected.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Cursor;
use super::incidents::Incidents;
use crate::error::{Result, fail};
use crate::insight::{Explanation, Incident};
use crate::outcome::{Anomaly, DatasetOutcome, Dimension, Row, Status, Tally, Triage};
use crate::run::{CheckRun, Evidence};
use crate::suite::Suite;
use crate::triage::CheckReview;

#[derive(Default)]
pub struct Board {
    pub datasets: Vec<Dataset>,
    /// In suite order.
    pub entries: Vec<CheckState>,
    /// The lines of the datasets' pane. `None` stands for all of them.
    pub dataset_lines: Vec<Option<usize>>,
    /// The lines of the checks' pane, as positions among the entries.
    pub listed: Vec<usize>,
    pub dataset: Cursor,
    pub checks: Cursor,
    pub anomaly: Cursor,
    /// Positions among the selected check's anomalies.
    pub marked: BTreeSet<usize>,
    /// Its failed rows that have no Record anomaly.
    pub marked_rows: Vec<Row>,
    pub failing_only: bool,
    pub incidents: Incidents,
    /// Whether results have come since the checks were last listed.
    pub unlisted: bool,
}

pub struct Dataset {
    pub name: String,
    pub is_remote: bool,
    pub outcome: Option<DatasetOutcome>,
}

pub struct CheckState {
    pub id: String,
    pub dataset: usize,
    pub rule: &'static str,
    pub dimension: Dimension,
    pub run: Option<Arc<CheckRun>>,
    pub review: CheckReview,
    pub explanation: Option<Result<Explanation>>,
}

/// Anomalies by how they stand, and those that the last run had and this one has not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub new: u64,
    /// Active, and not new.
    pub open: u64,
    pub decided: u64,
    pub gone: u64,
}

impl CheckState {
    pub fn changes(&self) -> Changes {
        let (active, new) = (self.active().count() as u64, self.active().filter(|at| self.is_new(*at)).count() as u64);
        let gone = self.review.since.map_or(0, |since| since.gone);
        Changes { new, open: active - new, decided: self.anomalies().len() as u64 - active, gone }
    }

    /// `None` without an earlier run.
    pub fn since(&self) -> Option<Changes> {
        self.review.since.map(|_| self.changes())
    }

    pub fn status(&self) -> Option<Status> {
        self.run.as_ref().map(|run| run.outcome.status)
    }

    pub fn is_failing(&self) -> bool {
        self.status().is_some_and(|status| status != Status::Pass)
    }

    pub fn fields(&self) -> String {
        self.run.as_ref().map(|run| run.outcome.fields.join(", ")).unwrap_or_default()
    }

    pub fn anomalies(&self) -> &[Anomaly] {
        self.run.as_ref().map_or(&[], |run| &run.outcome.anomalies)
    }

    pub fn triage(&self, anomaly: usize) -> Triage {
        self.review.marks.get(anomaly).map_or(Triage::Active, |mark| mark.status)
    }

    pub fn note(&self, anomaly: usize) -> Option<&str> {
        self.review.marks.get(anomaly)?.note.as_deref()
    }

    /// On a first run everything is, so nothing is called so.
    pub fn is_new(&self, anomaly: usize) -> bool {
        self.review.since.is_some() && self.review.is_new.get(anomaly) == Some(&true)
    }

    /// The positions of the anomalies that nobody has decided on.
    pub fn active(&self) -> impl Iterator<Item = usize> {
        (0..self.anomalies().len()).filter(|anomaly| self.triage(*anomaly) == Triage::Active)
    }

    pub fn is_decided(&self) -> bool {
        !self.anomalies().is_empty() && self.active().next().is_none()
    }
}

impl Board {
    pub fn of(suite: &Suite) -> Self {
        let datasets = suite.datasets.iter().map(|dataset| Dataset {
            name: dataset.name.clone(),
            is_remote: dataset.connection().is_some(),
            outcome: None,
        });
        let entries = suite.checks.iter().map(|check| CheckState {
            id: check.id.clone(),
            dataset: check.dataset,
            rule: check.rule.name,
            dimension: check.rule.dimension,
            run: None,
            review: CheckReview::default(),
            explanation: None,
        });
        let all = (suite.datasets.len() != 1).then_some(None);
        Self {
            datasets: datasets.collect(),
            entries: entries.collect(),
            dataset_lines: all.into_iter().chain((0..suite.datasets.len()).map(Some)).collect(),
            unlisted: true,
            ..Self::default()
        }
    }

    /// Selects what was selected in the board of an earlier run, as far as it is still there.
    pub fn follow(&mut self, old: &Self) {
        let name = |board: &Self, line: Option<usize>| line.map(|index| board.datasets[index].name.clone());
        let chosen = name(old, old.chosen_dataset());
        self.dataset.at = self.dataset_lines.iter().position(|line| name(self, *line) == chosen).unwrap_or(0);
        (self.failing_only, self.checks.top) = (old.failing_only, old.checks.top);
        self.incidents.unfolded.clone_from(&old.incidents.unfolded);
        let id = old.current().map(|entry| &entry.id);
        self.list(self.entries.iter().position(|entry| Some(&entry.id) == id));
    }

    /// Orders the checks, the most pressing first, and puts the cursor on `keep` or else at the top.
    pub fn list(&mut self, keep: Option<usize>) {
        let shown = |entry: &CheckState| !self.failing_only || entry.status() != Some(Status::Pass);
        let mut listed: Vec<usize> = self.of_dataset(self.chosen_dataset()).map(|(index, _)| index).collect();
        listed.retain(|index| shown(&self.entries[*index]));
        listed.sort_by_cached_key(|index| {
            let entry = &self.entries[*index];
            (!entry.is_failing(), entry.is_decided(), entry.status())
        });
        let listed = self.incidents.arrange(listed, keep);
        self.checks.at = listed.iter().position(|index| Some(*index) == keep).unwrap_or(0);
        (self.listed, self.unlisted) = (listed, false);
    }

    pub fn chosen_dataset(&self) -> Option<usize> {
        self.dataset_lines.get(self.dataset.at).copied().flatten()
    }

    /// The selected check's, or else the chosen one.
    pub fn shown_dataset(&self) -> Option<usize> {
        self.current().map(|entry| entry.dataset).or(self.chosen_dataset())
    }

    /// The incident that the cursor's line stands for.
    pub fn folded_incident(&self) -> Option<&Incident> {
        self.incidents.folded(self.selected()?)
    }

    pub fn choose_dataset(&mut self, line: usize) {
        if std::mem::replace(&mut self.dataset.at, line) != line {
            self.list(None);
        }
    }

    /// The checks of one dataset, or of all.
    pub fn of_dataset(&self, dataset: Option<usize>) -> impl Iterator<Item = (usize, &CheckState)> + Clone {
        self.entries.iter().enumerate().filter(move |(_, entry)| dataset.is_none_or(|index| index == entry.dataset))
    }

    pub fn tally(&self, dataset: Option<usize>, dimension: Option<Dimension>) -> Tally {
        let entries = self.of_dataset(dataset).map(|(_, entry)| entry);
        entries
            .filter(|entry| dimension.is_none_or(|own| own == entry.dimension))
            .filter_map(CheckState::status)
            .collect()
    }

    /// `None` without an earlier run.
    pub fn since(&self, dataset: Option<usize>) -> Option<Changes> {
        self.of_dataset(dataset).filter_map(|(_, entry)| entry.since()).reduce(|a, b| Changes {
            new: a.new + b.new,
            open: a.open + b.open,
            decided: a.decided + b.decided,
            gone: a.gone + b.gone,
        })
    }

    /// Whether every check has run and passed.
    pub fn passes(&self) -> bool {
        !self.entries.is_empty() && self.entries.iter().all(|entry| entry.status() == Some(Status::Pass))
    }

    /// Selects the check with this id, and shows more checks if it is not listed.
    pub fn select(&mut self, id: &str) {
        let Some(index) = self.entries.iter().position(|entry| entry.id == id) else { return };
        if !self.listed.contains(&index) {
            (self.dataset.at, self.failing_only) = (0, false);
        }
        self.list(Some(index));
    }

    pub fn dimensions(&self, dataset: Option<usize>) -> BTreeSet<Dimension> {
        self.of_dataset(dataset).map(|(_, entry)| entry.dimension).collect()
    }

    pub fn selected(&self) -> Option<usize> {
        self.listed.get(self.checks.at).copied()
    }

    pub fn current(&self) -> Option<&CheckState> {
        self.entries.get(self.selected()?)
    }

    pub fn finished(&self) -> Result<&Arc<CheckRun>> {
        match self.current() {
            Some(CheckState { run: Some(run), .. }) => Ok(run),
            Some(entry) => fail!("the check '{}' has not run yet", entry.id),
            None => fail!("no check is selected"),
        }
    }

    pub fn run(&self) -> Option<&Arc<CheckRun>> {
        self.current()?.run.as_ref()
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        self.current()?.run.as_ref()?.evidence.as_ref()
    }

    /// The way to the selected check's dataset: its own failed rows, else the rows that some check there evaluated.
    pub fn any_evidence(&self) -> Option<&Evidence> {
        let mut checks = self.of_dataset(Some(self.current()?.dataset));
        self.evidence().or_else(|| checks.find_map(|(_, entry)| entry.run.as_ref()?.evaluated.as_ref()))
    }

    pub fn anomalies(&self) -> &[Anomaly] {
        self.current().map_or(&[], CheckState::anomalies)
    }

    pub fn current_anomaly(&self) -> Option<&Anomaly> {
        self.anomalies().get(self.anomaly.at)
    }

    /// Whether the selected check's rows are in a warehouse, where each look costs a scan.
    pub fn is_remote(&self) -> bool {
        self.shown_dataset().is_some_and(|dataset| self.datasets[dataset].is_remote)
    }
}
