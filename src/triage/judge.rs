//! Which of a check's anomalies the decisions cover. The store and a baseline both come here, so they agree.

use std::collections::HashMap;

use super::extent::{Details, Extent};
use super::rows::{Failure, RowHashes, is_whole_check};
use super::status::is_standing;
use crate::error::Result;
use crate::outcome::fingerprint::Spelling;
use crate::outcome::{Anomaly, CheckOutcome, Record, Triage, fingerprint};
use crate::runtime::Progress;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decision {
    pub status: Triage,
    pub note: Option<String>,
    /// When it was made, where that is known.
    pub at: Option<i64>,
    /// False for one from a baseline.
    pub is_made_here: bool,
    pub covers: Extent,
}

/// What has been decided about one check, on the inputs of one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decisions {
    /// Every anomaly that is known, with an active decision where none stands.
    pub by_fingerprint: HashMap<String, Decision>,
    /// The rows that the decision on the check's own Shape anomaly covers.
    pub shape_rows: Option<RowHashes>,
}

impl Decisions {
    /// The status of each anomaly.
    pub fn judge(&self, failure: &mut Failure, progress: &Progress) -> Result<Vec<Triage>> {
        let outcome = failure.outcome();
        let mut rows_so_far = HashMap::<&str, u64>::new();
        let mut statuses = Vec::new();
        for anomaly in &outcome.anomalies {
            let Some(decision) = self.standing(&outcome.id, &anomaly.fingerprint) else {
                statuses.push(Triage::Active);
                continue;
            };
            let is_covered = match &anomaly.record {
                None => self.covers_shape(&decision, anomaly, failure, progress)?,
                Some(record) if self.applies_to_row(&decision, record, failure) => {
                    let rows = rows_so_far.entry(&anomaly.fingerprint).or_default();
                    *rows += 1;
                    *rows <= self.rows_covered(&anomaly.fingerprint, &decision)
                }
                Some(_) => false,
            };
            statuses.push(if is_covered { decision.status } else { Triage::Active });
        }
        Ok(statuses)
    }

    /// A row that lay past the cap when the Shape anomaly was decided keeps that decision once it is listed itself.
    /// Otherwise, fixing rows would turn the ones behind them active.
    pub fn inherited(&self, check: &str, fingerprint: &str) -> Option<Decision> {
        let rows = self.shape_rows.as_ref()?.count_of(fingerprint);
        if rows == 0 || self.by_fingerprint.contains_key(fingerprint) {
            return None;
        }
        let shape = self.by_fingerprint.get(&fingerprint::of_shape(check))?;
        let Details { failed_of, day, dates, .. } = &shape.covers.details;
        let details = Details { failed_of: *failed_of, day: day.clone(), dates: dates.clone(), ..Details::default() };
        Some(Decision { covers: Extent { rows: Some(rows), details, ..Extent::default() }, ..shape.clone() })
    }

    /// Rows that share a fingerprint are decided together, those that lay past the cap with the Shape anomaly.
    pub fn rows_covered(&self, fingerprint: &str, decision: &Decision) -> u64 {
        let with_shape = self.shape_rows.as_ref().map_or(0, |rows| rows.count_of(fingerprint));
        decision.covers.rows.unwrap_or(0).max(with_shape)
    }

    /// Whether a Record anomaly has a decision that misses it for another reason than the number of its rows.
    pub fn misses_row(&self, anomaly: &Anomaly, failure: &Failure) -> bool {
        let decision = self.standing(&failure.outcome().id, &anomaly.fingerprint);
        anomaly
            .record
            .as_ref()
            .zip(decision)
            .is_some_and(|(record, decision)| !self.applies_to_row(&decision, record, failure))
    }

    fn standing(&self, check: &str, fingerprint: &str) -> Option<Decision> {
        let decision = self.by_fingerprint.get(fingerprint).cloned().or_else(|| self.inherited(check, fingerprint));
        decision.filter(|decision| is_standing(decision.status))
    }

    fn applies_to_row(&self, decision: &Decision, record: &Record, failure: &Failure) -> bool {
        let is_respelled = record.spelling.is_some_and(|spelling| self.is_respelled(spelling, decision));
        let (covers, outcome) = (&decision.covers, failure.outcome());
        !is_respelled && !covers.has_lost_most_rows(outcome) && !covers.is_for_another_occasion(&outcome.context)
    }

    /// The spellings of the rows that lay past the cap are with the Shape anomaly.
    fn is_respelled(&self, spelling: Spelling, decision: &Decision) -> bool {
        let own: Vec<u64> =
            decision.covers.details.spellings.iter().filter_map(|text| fingerprint::from_text(text)).collect();
        let known = [&own[..], self.shape_rows.as_ref().map_or(&[], RowHashes::as_slice)];
        let is_known = known.iter().any(|spellings| spellings.binary_search(&spelling.0).is_ok());
        !is_known && known.iter().any(|spellings| spelling.differs_from(spellings))
    }

    fn covers_shape(
        &self,
        decision: &Decision,
        anomaly: &Anomaly,
        failure: &mut Failure,
        progress: &Progress,
    ) -> Result<bool> {
        let (covers, outcome) = (&decision.covers, failure.outcome());
        let mut reason = covers.worsening(anomaly, failure);
        if covers.is_for_another_occasion(&outcome.context) {
            reason = Some("it was made on another occasion");
        }
        if let (None, Some(covered)) = (reason, &self.shape_rows)
            && is_whole_check(anomaly, outcome)
        {
            reason = (!failure.read(progress)?.is_within(covered)).then_some("the rows are other ones");
        }
        if let Some(reason) = reason {
            log::debug!("check {}: the decision on {} does not apply: {reason}", outcome.id, anomaly.fingerprint);
        }
        Ok(reason.is_none())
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
