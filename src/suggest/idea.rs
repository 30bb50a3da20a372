//! Proposed checks, and how a trial run decides on each.

use super::column_sample::ColumnSample;
use super::monitor;
use super::periods::Periods;
use super::sample::Sample;
use crate::outcome::{CheckOutcome, Status};
use crate::yaml::Yaml;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Shape,
    Keys,
    Presence,
    References,
    Values,
}

#[derive(Clone, Debug)]
pub struct Idea {
    pub topic: Topic,
    pub rule: &'static str,
    /// For checks whose default id would be long, or say little. The dataset's name goes in front.
    pub name: Option<String>,
    pub fields: Vec<String>,
    /// Its other keys.
    pub parameters: Vec<(&'static str, Yaml)>,
    pub reason: Option<String>,
    /// Whether the evidence is good enough to fail a run on.
    pub is_certain: bool,
    /// Whether its fields may serve as the dataset's key.
    pub identifies_rows: bool,
    /// With more failing rows than this, it is no rule of the data at all.
    pub tolerance: u64,
    pub failed_rows: u64,
    /// How many rows break it, going by the sample. Only for a fault that was looked for, as is `likelihood`.
    pub expected_rows: u64,
    pub likelihood: Option<f64>,
    /// The name and the SQL of a computed field that it needs.
    pub computed: Option<(String, String)>,
}

/// A dataset and the checks that are proposed for it.
pub struct Proposal {
    pub sample: Sample,
    pub ideas: Vec<Idea>,
    pub periods: Option<Periods>,
}

impl Idea {
    pub fn new(topic: Topic, rule: &'static str, columns: &[&ColumnSample]) -> Self {
        Self {
            topic,
            rule,
            name: None,
            fields: columns.iter().map(|column| column.field.name.clone()).collect(),
            parameters: Vec::new(),
            reason: None,
            is_certain: true,
            identifies_rows: false,
            tolerance: 0,
            failed_rows: 0,
            expected_rows: 0,
            likelihood: None,
            computed: None,
        }
    }

    pub fn expression(name: String, sql: &str) -> Self {
        Self { name: Some(name), ..Self::new(Topic::Values, "expression", &[]).with("expression", Yaml::text(sql)) }
    }

    pub fn with(mut self, key: &'static str, value: Yaml) -> Self {
        self.parameters.push((key, value));
        self
    }

    /// With one bound under `must_be`.
    pub fn must_be(self, comparison: &str, bound: Yaml) -> Self {
        self.with("must_be", Yaml::map([(comparison, bound)]))
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub fn certain_if(self, is_certain: bool) -> Self {
        Self { is_certain, ..self }
    }

    /// Lets this share of `rows` break it, and a few of them however small the share is.
    pub fn tolerating(self, share: f64, rows: u64) -> Self {
        Self { tolerance: tolerance(share, rows), ..self }
    }

    /// From 0 to 1: how likely the rows that break it are to be real faults.
    pub fn rank(&self) -> f64 {
        self.likelihood.unwrap_or(match self.rule {
            "unique" if self.identifies_rows && self.fields.len() == 1 => 0.97,
            "reference" => 0.92,
            "format" | "expression" => 0.8,
            "range" | "valid_values" => 0.7,
            "regex" | "unique" => 0.6,
            _ => 0.5,
        })
    }

    /// A dependency holds something for each row in memory, and only ever warns, so on many rows its count is the sample's.
    pub fn needs_trial(&self, sample: &Sample) -> bool {
        self.rule != "dependency" || sample.rows <= 1_000_000
    }

    pub fn warns(&self) -> bool {
        !self.is_certain || self.failed_rows > 0
    }

    /// In a table that grows by the day, rows that break it once would make it warn on every later load. So where such
    /// rows are an everyday thing it allows for them, and otherwise a warning looks at new rows only. `None` where the
    /// monitor does its work.
    pub fn quiet_on_ordinary_days(mut self, rows: u64, days: u64) -> Option<Self> {
        // A key of several columns is a guess, and the monitor fails a load that ran twice.
        self.is_certain &= self.rule != "unique" || self.fields.len() == 1;
        // An id can repeat one of any earlier day.
        let needs_all_rows = self.topic == Topic::Shape || self.rule == "unique" && self.fields.len() == 1;
        let most_percent = (300.0 * self.failed_rows as f64 / rows.max(1) as f64 + 1.0).ceil().min(50.0);
        Some(match self.failed_rows {
            _ if self.rule == "null_percentage" => return None,
            0 if self.is_certain || needs_all_rows => self,
            failed_rows if failed_rows * 10 < days && !needs_all_rows => self.with("recent", monitor::recent()),
            _ if self.rule == "blank_count" => {
                Self { rule: "blank_percentage", ..self }.must_be("at_most", Yaml::plain(most_percent))
            }
            failed_rows if needs_all_rows => self.with("max_failures", Yaml::plain(failed_rows)),
            _ => self.with("coverage", Yaml::plain(format!("{}%", 100.0 - most_percent))),
        })
    }

    /// `None` if the data does not bear it out.
    pub fn judged(self, outcome: &CheckOutcome) -> Option<Self> {
        match (outcome.status, outcome.failed_rows) {
            (Status::Pass, _) => Some(self),
            // It holds for the rows that were read, and a note says what was left out.
            (Status::Warn, _) if outcome.evaluated_rows != Some(0) => Some(self),
            // The dataset is empty, which the checks of its shape are there to say.
            (Status::Warn | Status::Fail, None | Some(0)) if self.topic == Topic::Shape => Some(self.certain_if(false)),
            (Status::Fail, Some(failed_rows)) if failed_rows <= self.tolerance => Some(Self { failed_rows, ..self }),
            _ => None,
        }
    }
}

pub fn tolerance(share: f64, rows: u64) -> u64 {
    ((share * rows as f64) as u64).max((rows / 30).min(3))
}
