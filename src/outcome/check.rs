//! The verdicts on checks and datasets.

use super::{Anomaly, Breach, Context, DiffSummary, Observation, Reconciled, Series, Wording};
use crate::error::Error;
use crate::plan::{Field, Value};

/// Ordered from the most pressing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fail,
    Error,
    Warn,
    Pass,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::Error => "error",
            Self::Warn => "warn",
            Self::Pass => "pass",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dimension {
    Completeness,
    Validity,
    Uniqueness,
    Statistical,
    Timeliness,
    Volume,
    Consistency,
    Custom,
}

impl Dimension {
    pub fn name(self) -> &'static str {
        match self {
            Self::Completeness => "completeness",
            Self::Validity => "validity",
            Self::Uniqueness => "uniqueness",
            Self::Statistical => "statistical",
            Self::Timeliness => "timeliness",
            Self::Volume => "volume",
            Self::Consistency => "consistency",
            Self::Custom => "custom",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckOutcome {
    pub id: String,
    pub dataset: String,
    pub rule: &'static str,
    pub dimension: Dimension,
    pub description: Option<String>,
    /// As the data spells them, once they are resolved.
    pub fields: Vec<String>,
    pub status: Status,
    /// NULL in an error, or with nothing to measure.
    pub value: Value,
    /// The value for a person: `14 of 1,180`, `6.2%`, `3d 4h`.
    pub shown_value: String,
    /// What the value must be, for a person: `≤ 5%`. `None` for a row rule without a tolerance.
    pub shown_bound: Option<String>,
    /// How far the value lies from its bound: 0 within it, and infinite for a NULL.
    pub excess: f64,
    /// In what ways it fails, as far as its failed rows and its excess don't say.
    pub breaches: Vec<Breach>,
    /// For a rule that bounds each value in a warehouse, how far the worst one lies outside on each side.
    pub distances: Option<Vec<(Breach, f64)>>,
    pub evaluated_rows: Option<u64>,
    /// `None` for rules without failed rows.
    pub failed_rows: Option<u64>,
    pub reconciled: Option<Reconciled>,
    pub diff: Option<DiffSummary>,
    pub error: Option<Error>,
    /// Whether some of its data was left out. The notes say which.
    pub has_unread_data: bool,
    pub notes: Vec<String>,
    pub anomalies: Vec<Anomaly>,
    /// For a check that has groups or periods, or that learns.
    pub series: Vec<Series>,
    pub context: Context,
    /// What recording the run keeps, for later runs to learn from.
    pub observations: Vec<Observation>,
    /// Whether its excess or its distances would give a sensitive value away.
    pub has_sensitive_measures: bool,
    /// Of `shown_value`, where that is masked.
    pub wording: Option<Wording>,
}

impl CheckOutcome {
    /// Masks or reveals its texts, as this thread may see them now.
    pub fn reword(&mut self) {
        let messages = self.anomalies.iter_mut().map(|anomaly| (&mut anomaly.message, &anomaly.wording));
        for (text, wording) in messages.chain([(&mut self.shown_value, &self.wording)]) {
            wording.iter().for_each(|wording| wording.visible().clone_into(text));
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DatasetOutcome {
    pub name: String,
    /// After the dataset's filter. `None` if no check read it.
    pub rows: Option<u64>,
    pub fields: Vec<Field>,
    pub notes: Vec<String>,
}

/// How many checks have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub pass: usize,
    pub warn: usize,
    pub fail: usize,
    pub error: usize,
}

impl FromIterator<Status> for Tally {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut tally = Self::default();
        for status in statuses {
            *match status {
                Status::Pass => &mut tally.pass,
                Status::Warn => &mut tally.warn,
                Status::Fail => &mut tally.fail,
                Status::Error => &mut tally.error,
            } += 1;
        }
        tally
    }
}
