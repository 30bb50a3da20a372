//! Which runs share an anomaly. One region's failure is not another's, even where the fingerprints are equal.

use std::collections::HashMap;

use crate::outcome::{Anomaly, CheckOutcome, Context, fingerprint};

/// Format 1 of stores and baselines did not say what a decision was made on.
const UNKNOWN: &str = "*";

/// Hashes from a [`Context`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inputs {
    /// What `--var` and `--path` changed, without dates.
    pub flags: String,
    /// The same with the dates. It is empty where rows or a period identify the anomaly, which tomorrow's file may hold too.
    pub dates: String,
    /// It is empty in a baseline, since a laptop and CI reach one warehouse by different addresses.
    pub warehouse: String,
}

impl Inputs {
    pub fn unknown() -> Self {
        Self { flags: UNKNOWN.to_owned(), ..Self::default() }
    }

    pub fn is_unknown(&self) -> bool {
        self.flags == UNKNOWN
    }

    pub fn of(outcome: &CheckOutcome, anomaly: &Anomaly) -> Self {
        let context = &outcome.context;
        let outlasts_its_file = match &anomaly.group {
            Some(group) => group.period.is_some(),
            None => anomaly.record.is_some() || outcome.failed_rows > Some(0),
        };
        Self {
            flags: context.inputs.clone(),
            dates: if outlasts_its_file { String::new() } else { context.dates.clone() },
            warehouse: context.warehouse.clone(),
        }
    }

    /// Whether a run with the flags of this context could have found it.
    pub fn has_flags_of(&self, context: &Context) -> bool {
        self.is_unknown() || (self.flags == context.inputs && (self.dates.is_empty() || self.dates == context.dates))
    }

    /// A short name to tell it from others. `None` for the suite's own files and variables.
    pub fn label(&self) -> Option<String> {
        let is_plain = self.is_unknown() || *self == Self::default();
        (!is_plain).then(|| fingerprint::of_words(&[&self.flags, &self.dates, &self.warehouse])[..6].to_owned())
    }

    /// 0 for the best fit, and `None` if it does not apply. `found` are the inputs of the run's own anomaly, if it has one.
    fn distance(&self, context: &Context, found: Option<&Self>) -> Option<u8> {
        if self.is_unknown() {
            return Some(u8::MAX);
        }
        let applies = self.has_flags_of(context)
            && found.is_none_or(|found| found.dates == self.dates)
            && (self.warehouse.is_empty() || self.warehouse == context.warehouse);
        applies.then_some(2 * u8::from(self.warehouse != context.warehouse) + u8::from(self.dates != context.dates))
    }
}

/// For each fingerprint, the candidate that best fits this run. `key` gives a candidate's fingerprint and inputs.
pub fn best_fits<T>(
    candidates: impl IntoIterator<Item = T>,
    outcome: &CheckOutcome,
    key: impl Fn(&T) -> (&str, &Inputs),
) -> HashMap<String, T> {
    let found: HashMap<&str, &Anomaly> = outcome.anomalies.iter().map(|each| (&*each.fingerprint, each)).collect();
    let mut applying = Vec::new();
    for candidate in candidates {
        let (fingerprint, inputs) = key(&candidate);
        let found = found.get(fingerprint).map(|anomaly| Inputs::of(outcome, anomaly));
        if let Some(distance) = inputs.distance(&outcome.context, found.as_ref()) {
            applying.push((distance, fingerprint.to_owned(), candidate));
        }
    }
    // The best go in last, and replace the others.
    applying.sort_by_key(|(distance, ..)| std::cmp::Reverse(*distance));
    applying.into_iter().map(|(_, fingerprint, candidate)| (fingerprint, candidate)).collect()
}
