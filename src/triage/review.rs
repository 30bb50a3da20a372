//! What the store says of a run: each anomaly's status and note, what is new, and the earlier results.

use std::collections::HashMap;

use crate::outcome::{CheckOutcome, Status, Triage};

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
