//! Decisions outside a store, as a fresh checkout has them, and how they apply to a run.

use std::collections::{BTreeMap, HashMap};

use super::inputs::{Inputs, best_fits};
use super::judge::{Decision, Decisions};
use super::rows::{Failure, RowHashes};
use crate::error::Result;
use crate::outcome::{CheckOutcome, Triage, fingerprint};
use crate::run::Run;
use crate::runtime::Progress;

/// By check id, and then by fingerprint and inputs.
#[derive(Debug, Default, PartialEq)]
pub struct Baseline(pub(super) BTreeMap<String, BTreeMap<(String, Inputs), Exported>>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exported {
    pub decision: Decision,
    /// Those that a Shape anomaly's decision names.
    pub rows: Option<RowHashes>,
}

/// What a store has seen of a run's anomalies, by check id and then by fingerprint.
pub type Sightings = HashMap<String, HashMap<String, Sighting>>;

#[derive(Clone, Copy)]
pub struct Sighting {
    pub first_seen: i64,
    /// When a recorded run last showed that it was gone.
    pub last_gone_at: Option<i64>,
}

impl Exported {
    /// A decision is on a failure that has since been fixed, and says nothing of its return.
    pub fn is_ended_by(&self, gone_at: Option<i64>) -> bool {
        gone_at.is_some() && self.decision.at <= gone_at
    }
}

impl Baseline {
    /// Gives its statuses to the anomalies that are still active.
    pub fn apply(&self, run: &mut Run, sightings: &Sightings, progress: &Progress) -> Result<()> {
        for check in &mut run.checks {
            let decisions = self.decisions(&check.outcome, sightings.get(&check.outcome.id).unwrap_or(&HashMap::new()));
            let statuses = decisions.judge(&mut Failure::new(check), progress)?;
            for (anomaly, status) in check.outcome.anomalies.iter_mut().zip(statuses) {
                if anomaly.status == Triage::Active {
                    anomaly.status = status;
                }
            }
        }
        Ok(())
    }

    /// Those for this run's inputs, less those that a later fix has ended.
    fn decisions(&self, outcome: &CheckOutcome, seen: &HashMap<String, Sighting>) -> Decisions {
        let all_lines = self.0.get(&outcome.id).into_iter().flatten();
        let lines = best_fits(all_lines, outcome, |((fingerprint, inputs), _)| (fingerprint, inputs));
        let gone_at = |fingerprint: &str| seen.get(fingerprint).and_then(|sighting| sighting.last_gone_at);
        let mut decisions = Decisions::default();
        for (fingerprint, (_, line)) in &lines {
            decisions.by_fingerprint.insert(fingerprint.clone(), line.decision.clone());
        }
        let shape = fingerprint::of_shape(&outcome.id);
        if let Some((_, line)) = lines.get(&shape) {
            let fixed = seen.keys().filter(|row| line.is_ended_by(gone_at(row)));
            let none_left = fixed.map(|row| (row.clone(), 0)).collect();
            decisions.shape_rows = line.rows.as_ref().map(|rows| rows.reduced_to(&none_left));
            if line.is_ended_by(gone_at(&shape)) {
                // It also goes when its last rows fit under the cap, and those keep its decision.
                let still_failing = seen.iter().filter(|(_, sighting)| Some(sighting.first_seen) <= gone_at(&shape));
                for (row, _) in still_failing {
                    if let Some(decision) = decisions.inherited(&outcome.id, row) {
                        decisions.by_fingerprint.insert(row.clone(), decision);
                    }
                }
                decisions.shape_rows = None;
            }
        }
        for (fingerprint, _) in lines.iter().filter(|(fingerprint, (_, line))| line.is_ended_by(gone_at(fingerprint))) {
            log::debug!("check {}: {fingerprint} was fixed after the baseline's decision", outcome.id);
            decisions.by_fingerprint.insert(fingerprint.clone(), Decision::default());
        }
        decisions
    }
}
