//! Which of a check's anomalies the decisions cover. The store and a baseline both come here, so they agree.

use std::collections::HashMap;

use super::extent::{Details, Extent};
use super::rows::{Failure, RowHashes, is_whole_check};
use super::standing::StandingDecision;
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
    /// The same for the anomalies of groups and periods, by fingerprint.
    pub group_rows: HashMap<String, RowHashes>,
    /// The oldest first.
    pub standing: Vec<StandingDecision>,
}

impl Decisions {
    /// The status that each anomaly's own decision gives it.
    pub fn judge(&self, failure: &mut Failure, progress: &Progress) -> Result<Vec<Triage>> {
        let outcome = failure.outcome();
        let mut rows_so_far = HashMap::<&str, u64>::new();
        let mut statuses = Vec::new();
        for anomaly in &outcome.anomalies {
            let Some(decision) = self.lasting(&outcome.id, &anomaly.fingerprint) else {
                statuses.push(Triage::Active);
                continue;
            };
            let is_covered = match &anomaly.record {
                None => covers_numbers(&decision, anomaly, failure),
                Some(record) if self.applies_to_row(&decision, record, failure) => {
                    let rows = rows_so_far.entry(&anomaly.fingerprint).or_default();
                    *rows += 1;
                    *rows <= self.rows_covered(&anomaly.fingerprint, &decision)
                }
                Some(_) => false,
            };
            statuses.push(if is_covered { decision.status } else { Triage::Active });
        }
        self.compare_rows(failure, &mut statuses, progress)?;
        Ok(statuses)
    }

    /// Reads rows only for the Shape anomalies whose numbers are no worse.
    fn compare_rows(&self, failure: &mut Failure, statuses: &mut [Triage], progress: &Progress) -> Result<()> {
        let outcome = failure.outcome();
        let named = |position: usize| self.rows_of_shape(outcome, &outcome.anomalies[position]);
        let is_compared = |position: &usize| statuses[*position] != Triage::Active && named(*position).is_some();
        let compared: Vec<usize> = (0..statuses.len()).filter(is_compared).collect();
        failure.read_for(&compared, progress)?;
        for position in compared {
            let anomaly = &outcome.anomalies[position];
            let is_within = match failure.rows_of(anomaly).zip(named(position)) {
                Some((rows, named)) => rows.is_within(named),
                // It has no rows now, or they could not be had.
                None => anomaly.group.as_ref().is_none_or(|group| group.rows == 0 || failure.check.evidence.is_some()),
            };
            if !is_within {
                log::debug!(
                    "check {}: the decision on {} does not apply: the rows are other ones",
                    outcome.id,
                    anomaly.fingerprint
                );
                statuses[position] = Triage::Active;
            }
        }
        Ok(())
    }

    fn rows_of_shape(&self, outcome: &CheckOutcome, anomaly: &Anomaly) -> Option<&RowHashes> {
        if is_whole_check(anomaly, outcome) {
            self.shape_rows.as_ref()
        } else {
            self.group_rows.get(&anomaly.fingerprint)
        }
    }

    /// The status and the rows of the decision on a Shape anomaly, where it still holds for those rows.
    pub fn rows_named_for(&self, outcome: &CheckOutcome, anomaly: &Anomaly) -> Option<(Triage, &RowHashes)> {
        let rows = self.rows_of_shape(outcome, anomaly)?;
        let Decision { status, covers, .. } = self.by_fingerprint.get(&anomaly.fingerprint)?;
        let has_lost_rows = anomaly.group.is_none() && covers.has_lost_most_rows(outcome);
        (is_standing(*status) && !has_lost_rows && !covers.is_for_another_occasion(&outcome.context))
            .then_some((*status, rows))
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
        let decision = self.lasting(&failure.outcome().id, &anomaly.fingerprint);
        anomaly
            .record
            .as_ref()
            .zip(decision)
            .is_some_and(|(record, decision)| !self.applies_to_row(&decision, record, failure))
    }

    fn lasting(&self, check: &str, fingerprint: &str) -> Option<Decision> {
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
}

fn covers_numbers(decision: &Decision, anomaly: &Anomaly, failure: &Failure) -> bool {
    let (covers, outcome) = (&decision.covers, failure.outcome());
    let mut reason = covers.worsening(anomaly, failure);
    if covers.is_for_another_occasion(&outcome.context) {
        reason = Some("it was made on another occasion");
    }
    if let Some(reason) = reason {
        log::debug!("check {}: the decision on {} does not apply: {reason}", outcome.id, anomaly.fingerprint);
    }
    reason.is_none()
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
