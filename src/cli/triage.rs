//! `rowcall triage`.

use super::common::{Exit, Globals};
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _globals: &Globals) -> Result<Exit> {
    todo!()
}

/// The flags that triage adds to `check`.
#[derive(Debug, Default, clap::Args)]
pub struct CheckFlags {}

impl CheckFlags {
    /// Gives each anomaly its status, and records the run if asked to.
    pub fn apply(&self, _suite: &crate::suite::Suite, _run: &mut crate::run::Run) -> Result<()> {
        Ok(())
    }

    /// Whether a check that failed counts towards the exit code.
    pub fn blocks(&self, _outcome: &crate::outcome::CheckOutcome) -> bool {
        true
    }
}
