//! Decisions outside a store, as a fresh checkout has them, and how they apply to a run.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::findings;
use super::inputs::{Inputs, best_fits};
use super::judge::{Decision, Decisions};
use super::rows::RowHashes;
use super::standing::StandingDecision;
use super::store::Store;
use crate::error::Result;
use crate::outcome::{CheckOutcome, fingerprint};
use crate::run::Run;
use crate::runtime::Progress;

#[derive(Debug, Default, PartialEq)]
pub struct Baseline {
    /// By check id, and then by fingerprint and inputs.
    pub(super) lines: BTreeMap<String, BTreeMap<(String, Inputs), Exported>>,
    /// By check id, condition and variables.
    pub(super) standing: BTreeMap<(String, String, String), StandingDecision>,
}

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

impl Store {
    /// It then remembers for longer which anomalies of the baseline's checks were fixed.
    pub fn beside_baseline(mut self, baseline: Option<&Baseline>) -> Self {
        let checks = baseline.into_iter().flat_map(|baseline| baseline.lines.keys().cloned());
        self.baseline_checks = Arc::new(checks.collect());
        self
    }
}

impl Baseline {
    /// Gives its statuses to the anomalies that are still active.
    pub fn apply(&self, run: &mut Run, sightings: &Sightings, progress: &Progress) -> Result<()> {
        for check in &mut run.checks {
            let decisions = self.decisions(&check.outcome, sightings.get(&check.outcome.id).unwrap_or(&HashMap::new()));
            findings::apply(check, &decisions, progress)?;
        }
        Ok(())
    }

    /// Gives the one that it replaces.
    pub(super) fn add_standing(&mut self, decision: StandingDecision) -> Option<StandingDecision> {
        let key = (decision.check.clone(), decision.condition.clone(), decision.variables.clone());
        self.standing.insert(key, StandingDecision { id: 0, warehouse: String::new(), is_made_here: false, ..decision })
    }

    /// Those for this run's inputs, less those that a later fix has ended.
    fn decisions(&self, outcome: &CheckOutcome, seen: &HashMap<String, Sighting>) -> Decisions {
        let all_lines = self.lines.get(&outcome.id).into_iter().flatten();
        let lines = best_fits(all_lines, outcome, |((fingerprint, inputs), _)| (fingerprint, inputs));
        let gone_at = |fingerprint: &str| seen.get(fingerprint).and_then(|sighting| sighting.last_gone_at);
        let standing = self.standing.values().filter(|decision| decision.is_for(outcome) && !decision.is_withdrawn());
        let mut decisions = Decisions { standing: standing.cloned().collect(), ..Decisions::default() };
        decisions.standing.sort_by_key(|decision| decision.decided_at);
        let shape = fingerprint::of_shape(&outcome.id);
        for (fingerprint, (_, line)) in &lines {
            decisions.by_fingerprint.insert(fingerprint.clone(), line.decision.clone());
            if let Some(rows) = line.rows.as_ref().filter(|_| *fingerprint != shape) {
                decisions.group_rows.insert(fingerprint.clone(), rows.clone());
            }
        }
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
