//! Runs suggested checks on all of the data.

use std::path::Path;

use crate::error::{Error, Result};
use crate::outcome::CheckOutcome;
use crate::run::{self, Options};
use crate::runtime::Progress;
use crate::suite::document::Document;
use crate::suite::{Check, Overrides, Suite};

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub suite_file: &'a Path,
    pub now: i64,
    pub progress: &'a Progress,
}

impl Trial<'_> {
    /// The outcomes of the chosen checks, in order.
    pub fn run(&self, document: &Document, is_chosen: impl Fn(&Suite, &Check) -> bool) -> Result<Vec<CheckOutcome>> {
        let suite = Suite::parse(document.text(), self.suite_file, &Overrides::default())
            .map_err(|error| Error::internal(error.within("the suggested suite is invalid")))?;
        let chosen = (0..suite.checks.len()).filter(|index| is_chosen(&suite, &suite.checks[*index])).collect();
        let run = run::run(&suite, &Options::new(self.now, chosen), self.progress, &mut |_| {});
        self.progress.check()?;
        Ok(run.checks.into_iter().map(|check| check.outcome).collect())
    }
}
