//! The flags that triage adds to `check`: recording a run, and letting decisions set the exit code.

use std::path::PathBuf;

use super::common::{Exit, with_progress};
use crate::error::Result;
use crate::outcome::{Breach, CheckOutcome, Status, Triage};
use crate::run::Run;
use crate::runtime::output::tell;
use crate::suite::Suite;
use crate::triage::{Baseline, Since, Store};

/// The flags that triage adds to `check`.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Triage")]
pub struct CheckFlags {
    /// Add this run to the history in .rowcall/, so that its anomalies can be decided on
    #[arg(long)]
    record: bool,
    /// Which failing checks set the exit code
    #[arg(long, value_enum, value_name = "WHICH", default_value_t)]
    fail_on: FailOn,
    /// Also apply the decisions in this output of `triage export`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum FailOn {
    /// All of them
    #[default]
    Any,
    /// Those with an anomaly that nobody has decided on
    Active,
}

impl CheckFlags {
    /// Gives each anomaly its status, and records the run if asked to.
    pub fn apply(&self, suite: &Suite, run: &mut Run) -> Result<()> {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let store = Store::of(suite).beside_baseline(baseline.as_ref());
        if self.record {
            match with_progress(|progress| store.record(run, progress)) {
                Ok(review) => tell(recorded(review.values().filter_map(|check| check.since))),
                Err(_) if store.is_read_only() => {
                    tell("warning: the suite's folder is read-only, so this run was not recorded")
                }
                Err(error) => return Err(error),
            }
        } else if let Err(error) = with_progress(|progress| store.apply_statuses(run, progress)) {
            // Without its decisions, anomalies are active: that can fail a pipeline, but never pass one.
            tell(format_args!("warning: {error}. Its decisions are not applied."));
        }
        let Some(baseline) = baseline else { return Ok(()) };
        // A store that can't be read has been warned of, and a baseline needs none.
        let sightings = store.sightings(run).unwrap_or_default();
        with_progress(|progress| baseline.apply(run, &sightings, progress))
    }

    pub fn exit(&self, run: &Run, is_strict: bool) -> Exit {
        let failed = |status| status == Status::Fail || (is_strict && status == Status::Warn);
        let blocked =
            run.checks.iter().any(|check| failed(check.outcome.status) && self.blocks(&check.outcome, is_strict));
        match (run.tally().error, blocked) {
            (1.., _) => Exit::CheckError,
            (0, true) => Exit::Failed,
            (0, false) => Exit::Passed,
        }
    }

    /// Whether a check that failed counts towards the exit code.
    fn blocks(&self, outcome: &CheckOutcome, is_strict: bool) -> bool {
        // A failure without anomalies has had no decision either.
        let is_decided =
            !outcome.anomalies.is_empty() && outcome.anomalies.iter().all(|each| each.status != Triage::Active);
        self.fail_on == FailOn::Any || !is_decided || (is_strict && has_unread_data_beside_its_anomalies(outcome))
    }
}

/// A decision on the rows that were read says nothing of the others. Only a check that passes on those rows has an
/// anomaly for the unread data itself.
fn has_unread_data_beside_its_anomalies(outcome: &CheckOutcome) -> bool {
    let is_an_anomaly = outcome.breaches.iter().any(|breach| matches!(breach, Breach::Unread(_)))
        && outcome.anomalies.iter().any(|anomaly| anomaly.record.is_none());
    outcome.has_unread_data && !is_an_anomaly
}

fn recorded(checks: impl Iterator<Item = Since>) -> String {
    match checks.reduce(Since::plus) {
        Some(Since { new, open, gone }) => {
            format!("Recorded. Since the last run: {new} new, {open} still open, {gone} gone.")
        }
        None => "Recorded.".to_owned(),
    }
}
