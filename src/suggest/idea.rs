//! One proposed check.

use super::sample::Column;
use super::yaml;
use crate::outcome::{CheckOutcome, Status};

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
    /// Its other keys, with their values in YAML.
    pub parameters: Vec<(&'static str, String)>,
    pub reason: Option<String>,
    /// Whether the evidence is good enough to fail a run on.
    pub is_firm: bool,
    /// Whether its fields may serve as the dataset's key.
    pub identifies_rows: bool,
    /// With more failing rows than this, it is no rule of the data at all.
    pub tolerance: u64,
    pub failed_rows: u64,
}

impl Idea {
    pub fn new(topic: Topic, rule: &'static str, columns: &[&Column]) -> Self {
        Self {
            topic,
            rule,
            name: None,
            fields: columns.iter().map(|column| column.field.name.clone()).collect(),
            parameters: Vec::new(),
            reason: None,
            is_firm: true,
            identifies_rows: false,
            tolerance: 0,
            failed_rows: 0,
        }
    }

    pub fn expression(name: String, sql: &str) -> Self {
        Self { name: Some(name), ..Self::new(Topic::Values, "expression", &[]).with("expression", yaml::scalar(sql)) }
    }

    pub fn with(mut self, key: &'static str, yaml: impl Into<String>) -> Self {
        self.parameters.push((key, yaml.into()));
        self
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..self }
    }

    pub fn firm_if(self, is_firm: bool) -> Self {
        Self { is_firm, ..self }
    }

    /// Lets this share of `rows` break it, and a few of them however small the share is.
    pub fn tolerating(self, share: f64, rows: u64) -> Self {
        Self { tolerance: tolerance(share, rows), ..self }
    }

    pub fn warns(&self) -> bool {
        !self.is_firm || self.failed_rows > 0
    }

    /// `None` if the data does not bear it out.
    pub fn judged(self, outcome: &CheckOutcome) -> Option<Self> {
        match (outcome.status, outcome.failed_rows) {
            (Status::Pass, _) => Some(self),
            // The dataset is empty, which the checks of its shape are there to say.
            (Status::Warn | Status::Fail, None | Some(0)) if self.topic == Topic::Shape => Some(self.firm_if(false)),
            (Status::Fail, Some(failed_rows)) if failed_rows <= self.tolerance => Some(Self { failed_rows, ..self }),
            _ => None,
        }
    }
}

pub fn tolerance(share: f64, rows: u64) -> u64 {
    ((share * rows as f64) as u64).max((rows / 30).min(3))
}
