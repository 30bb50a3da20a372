//! One thing to look into: a failing row, or a check's failure as a whole.

use super::fingerprint::Spelling;
use super::{GroupFailure, Limits, Place};
use crate::plan::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Anomaly {
    pub message: String,
    /// `None` for a Shape anomaly. A check's Record anomalies are its first failed rows, in their order.
    pub record: Option<Record>,
    /// Where the check has groups or periods, but for the anomaly that stands for all past the cap.
    pub group: Option<GroupFailure>,
    /// Where they were learned, or hold for a group.
    pub limits: Option<Limits>,
    pub fingerprint: String,
    pub status: Triage,
}

impl Anomaly {
    /// An active Shape anomaly.
    pub fn new(message: String, fingerprint: String) -> Self {
        Self { message, record: None, group: None, limits: None, fingerprint, status: Triage::Active }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub place: Option<Place>,
    /// The dataset's key fields with this row's values; empty without a key.
    pub key: Vec<(String, Value)>,
    /// The highlighted cells.
    pub fields: Vec<String>,
    /// Tells apart the texts that share a fingerprint, such as `1.1` and `1.10`.
    pub spelling: Option<Spelling>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Triage {
    #[default]
    Active,
    Acknowledged,
    Resolved,
    Invalid,
    Duplicate,
    Discarded,
}

impl Triage {
    pub const ALL: [Self; 6] =
        [Self::Active, Self::Acknowledged, Self::Resolved, Self::Invalid, Self::Duplicate, Self::Discarded];

    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Acknowledged => "acknowledged",
            Self::Resolved => "resolved",
            Self::Invalid => "invalid",
            Self::Duplicate => "duplicate",
            Self::Discarded => "discarded",
        }
    }
}
