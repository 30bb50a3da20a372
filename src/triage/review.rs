//! What the store says of a run: each anomaly's status and note, what is new, and the earlier results.

use std::collections::HashMap;

use super::coverage::Coverage;
use super::rows::RowHashes;
use crate::outcome::{CheckOutcome, Status, Triage};

/// By check id.
pub type Review = HashMap<String, CheckReview>;

#[derive(Clone, Default)]
pub struct CheckReview {
    /// One for each anomaly, as is `is_new`.
    pub marks: Vec<Mark>,
    /// Whether the last recorded run lacked it.
    pub is_new: Vec<bool>,
    /// The oldest first, ending with this run.
    pub history: Vec<Point>,
    /// `None` without an earlier run, and for a check in error.
    pub since: Option<Since>,
    pub coverage: Coverage,
    /// By the position of a Shape anomaly, the status and the rows of its decision, which may be only some of its own.
    pub(super) named: HashMap<usize, (Triage, RowHashes)>,
}

impl CheckReview {
    /// Takes the decisions of a later review of the same run.
    pub fn update(&mut self, later: Self) {
        (self.marks, self.coverage, self.named) = (later.marks, later.coverage, later.named);
    }

    /// Gives the standing decisions' statuses and notes to the anomalies that they cover.
    pub(super) fn cover(&mut self, coverage: Coverage) {
        for (position, mark) in self.marks.iter_mut().enumerate() {
            if let Some(decision) = coverage.of_anomaly(position) {
                (mark.status, mark.condition) = (decision.status, Some(decision.condition.clone()));
                mark.note = mark.note.take().or(decision.note.clone());
            }
        }
        self.coverage = coverage;
    }
}

/// What has been said of an anomaly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mark {
    pub status: Triage,
    pub note: Option<String>,
    /// Microseconds since 1970.
    pub first_seen: Option<i64>,
    /// That of the standing decision which gives it its status.
    pub condition: Option<String>,
}

/// A check's result in one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub at: i64,
    pub status: Status,
    pub value: Option<f64>,
}

impl Point {
    pub fn of(outcome: &CheckOutcome, at: i64) -> Self {
        Self { at, status: outcome.status, value: outcome.value.as_f64().filter(|value| value.is_finite()) }
    }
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
