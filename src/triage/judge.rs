//! Which of a check's anomalies the decisions cover. The store and a baseline both come here, so they agree.

use std::collections::HashMap;

use super::entry::Decision;
use super::extent::{Extent, RowPrints};
use super::status::is_standing;
use crate::error::Result;
use crate::outcome::fingerprint;
use crate::outcome::{CheckOutcome, Triage};
use crate::run::CheckRun;
use crate::runtime::Progress;

/// What has been decided about one check.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decisions {
    /// Every anomaly that is known, with an active decision where none stands.
    pub by_fingerprint: HashMap<String, Decision>,
    /// The rows that the decision on the Shape anomaly covers.
    pub shape_rows: Option<RowPrints>,
}

/// A check's failed rows, read at most once and only when needed.
pub struct FailedRows<'a> {
    check: &'a CheckRun,
    progress: &'a Progress,
    prints: Option<RowPrints>,
}

impl<'a> FailedRows<'a> {
    pub fn new(check: &'a CheckRun, progress: &'a Progress) -> Self {
        Self { check, progress, prints: None }
    }

    pub fn read(&mut self) -> Result<&RowPrints> {
        let prints = self.prints.take().map_or_else(|| RowPrints::of(self.check, self.progress), Ok)?;
        Ok(self.prints.insert(prints))
    }

    pub fn if_read(&self) -> Option<&RowPrints> {
        self.prints.as_ref()
    }
}

impl Decisions {
    /// The status of each anomaly.
    pub fn judge(&self, failed: &mut FailedRows) -> Result<Vec<Triage>> {
        let outcome = &failed.check.outcome;
        let mut statuses = Vec::new();
        for (anomaly, occurrence) in outcome.anomalies.iter().zip(occurrences(outcome)) {
            let inherited = self.inherited(&outcome.id, &anomaly.fingerprint);
            let decision = self.by_fingerprint.get(&anomaly.fingerprint).or(inherited.as_ref());
            statuses.push(match decision.filter(|decision| is_standing(decision.status)) {
                Some(decision) if anomaly.record.is_none() && self.covers_shape(decision, failed)? => decision.status,
                Some(decision)
                    if anomaly.record.is_some() && occurrence <= self.rows_covered(&anomaly.fingerprint, decision) =>
                {
                    decision.status
                }
                _ => Triage::Active,
            });
        }
        Ok(statuses)
    }

    /// A row that lay past the cap when the Shape anomaly was decided keeps that decision once it is listed itself.
    /// Otherwise, fixing rows would turn the ones behind them active.
    pub fn inherited(&self, check: &str, fingerprint: &str) -> Option<Decision> {
        let rows = self.shape_rows.as_ref()?.count_of(fingerprint);
        let shape = self.by_fingerprint.get(&fingerprint::of_shape(check))?;
        (rows > 0 && !self.by_fingerprint.contains_key(fingerprint))
            .then(|| Decision { covers: Extent::of_records(rows), ..shape.clone() })
    }

    /// Rows that share a fingerprint are decided together, those that lay past the cap with the Shape anomaly.
    pub fn rows_covered(&self, fingerprint: &str, decision: &Decision) -> u64 {
        let with_shape = self.shape_rows.as_ref().map_or(0, |rows| rows.count_of(fingerprint));
        decision.covers.rows.unwrap_or(0).max(with_shape)
    }

    fn covers_shape(&self, decision: &Decision, failed: &mut FailedRows) -> Result<bool> {
        if decision.covers.is_exceeded_by(&failed.check.outcome) {
            return Ok(false);
        }
        self.shape_rows.as_ref().map_or(Ok(true), |covered| Ok(covered.includes(failed.read()?)))
    }
}

/// For each anomaly, how many up to and including it have its fingerprint.
pub fn occurrences(outcome: &CheckOutcome) -> Vec<u64> {
    let mut counts = HashMap::new();
    let numbered = outcome.anomalies.iter().map(|anomaly| {
        let count = counts.entry(&anomaly.fingerprint).or_insert(0);
        *count += 1;
        *count
    });
    numbered.collect()
}

/// How many anomalies have each fingerprint.
pub fn multiplicities(outcome: &CheckOutcome) -> HashMap<&str, u64> {
    outcome.anomalies.iter().map(|anomaly| anomaly.fingerprint.as_str()).zip(occurrences(outcome)).collect()
}
