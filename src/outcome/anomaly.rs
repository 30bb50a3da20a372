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
    /// Where its message has values that are masked.
    pub wording: Option<Wording>,
}

/// A text in its two forms.
#[derive(Clone, Debug, PartialEq)]
pub struct Wording {
    masked: String,
    revealed: String,
}

impl Wording {
    /// Puts the masked form in the text's place, and keeps both.
    pub fn mask(text: &mut String, masked: String) -> Option<Self> {
        (*text != masked).then(|| Self { revealed: std::mem::replace(text, masked.clone()), masked })
    }

    /// As this thread may see it.
    pub fn visible(&self) -> &str {
        if crate::error::masking::is_revealed() { &self.revealed } else { &self.masked }
    }
}

impl Anomaly {
    /// An active Shape anomaly.
    pub fn new(message: String, fingerprint: String) -> Self {
        Self { message, record: None, group: None, limits: None, fingerprint, status: Triage::Active, wording: None }
    }

    /// For the store, whatever the screen shows.
    pub fn masked_message(&self) -> &str {
        self.wording.as_ref().map_or(&self.message, |wording| &wording.masked)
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
