//! Making and withdrawing a standing decision.

use std::collections::HashMap;

use super::coverage::Coverage;
use super::decide::Undo;
use super::standing::StandingDecision;
use super::store::Store;
use super::{standing_table, stored};
use crate::error::{Result, fail};
use crate::outcome::{CheckOutcome, Triage};
use crate::run::CheckRun;
use crate::runtime::Progress;

impl Store {
    /// Replaces the check's standing decision with the same condition. Gives the number of failed rows that it covers
    /// in this run. A condition that can't be evaluated is refused.
    pub fn decide_standing(
        &self,
        check: &CheckRun,
        decision: &StandingDecision,
        now: i64,
        progress: &Progress,
    ) -> Result<(Undo, u64)> {
        if let Some(last_day) = decision.last_day.filter(|_| decision.has_ended(now)) {
            fail!("the last day, {last_day}, is over", help = "give a later one, or none");
        }
        let rows = decision.select(check, progress)?.0.count();
        let decision = StandingDecision {
            status: decision.status,
            note: decision.note.as_deref().map(str::trim).filter(|note| !note.is_empty()).map(str::to_owned),
            last_day: decision.last_day,
            decided_at: Some(now),
            ..StandingDecision::new(&check.outcome, &decision.condition)
        };
        let undo = self.replace_standing(&[decision])?;
        let review = self.decided(check, progress)?;
        self.database.write(|connection| {
            let own: Vec<Triage> = review.marks.iter().map(|mark| mark.status).collect();
            let covering = covering_ids(&check.outcome, &review.coverage, &own);
            for mut stored in stored::for_run(connection, &self.suite, &check.outcome)?.into_values() {
                if let Some(id) = covering.get(stored.fingerprint.as_str()).filter(|id| **id != stored.covered_by) {
                    stored.covered_by = *id;
                    stored::save(connection, &self.suite, &stored)?;
                }
            }
            Ok(())
        })?;
        Ok((undo, rows))
    }

    /// They stay in the store as withdrawn, so that importing an older baseline does not bring them back.
    pub fn withdraw_standing(&self, decisions: &[StandingDecision], now: i64) -> Result<Undo> {
        let withdrawn = |decision: &StandingDecision| StandingDecision {
            status: Triage::Active,
            decided_at: Some(now),
            is_made_here: true,
            ..decision.clone()
        };
        self.replace_standing(&decisions.iter().map(withdrawn).collect::<Vec<_>>())
    }

    fn replace_standing(&self, decisions: &[StandingDecision]) -> Result<Undo> {
        self.database.write(|connection| {
            let mut undo = Undo::default();
            for decision in decisions {
                let before = standing_table::same_as(connection, &self.suite, decision)?;
                standing_table::save(connection, &self.suite, decision)?;
                let after = standing_table::same_as(connection, &self.suite, decision)?;
                undo.standing.extend(after.map(|after| (before, after)));
            }
            Ok(undo)
        })
    }
}

/// By fingerprint, the id of a standing decision that leaves none of its anomalies active.
pub fn covering_ids<'a>(
    outcome: &'a CheckOutcome,
    coverage: &Coverage,
    own: &[Triage],
) -> HashMap<&'a str, Option<i64>> {
    let mut ids = HashMap::new();
    let anomalies = || outcome.anomalies.iter().map(|anomaly| anomaly.fingerprint.as_str()).enumerate();
    for (position, fingerprint) in anomalies() {
        let id = ids.entry(fingerprint).or_insert(None);
        *id = id.or(coverage.of_anomaly(position).map(|decision| decision.id));
    }
    for (position, fingerprint) in anomalies() {
        if coverage.status(position, own[position]) == Triage::Active {
            ids.insert(fingerprint, None);
        }
    }
    ids
}
