//! Suggests a suite for data files: ideas come from a sample, and each is tried on all the rows before it is kept.

mod idea;
mod inputs;
mod keys;
mod naming;
mod pattern;
mod presence;
mod references;
mod render;
mod sample;
mod values;

use std::path::{Path, PathBuf};

use self::idea::Proposal;
pub use self::inputs::path_in_suite;
use self::sample::Sample;
use crate::error::{Error, Result};
use crate::run::{self, Options};
use crate::runtime::Progress;
use crate::suite::{Overrides, ReadFlags, Suite};

/// The suite's text, with its paths relative to the folder of `suite_file`.
pub fn suite(data: &[PathBuf], read: &ReadFlags, suite_file: &Path, now: i64, progress: &Progress) -> Result<String> {
    let samples = inputs::datasets(data, suite_file)?.into_iter().map(|input| Sample::take(input, read, progress));
    let samples = samples.collect::<Result<Vec<_>>>()?;
    let links = references::links(&samples);
    let proposal = |(sample, links): (Sample, Vec<references::Link>)| {
        let linked: Vec<usize> = links.iter().map(|link| link.column).collect();
        let mut ideas = keys::ideas(&sample, &linked);
        ideas.extend(presence::ideas(&sample));
        ideas.extend(links.into_iter().map(|link| link.idea));
        ideas.extend(values::ideas(&sample, &linked, now));
        Proposal { sample, ideas }
    };
    let mut proposals: Vec<Proposal> = samples.into_iter().zip(links).map(proposal).collect();
    try_out(&mut proposals, suite_file, now, progress)?;
    Ok(render::suite(&proposals, now).write(suite_file).text().to_owned())
}

/// Runs every idea, notes how many rows break it, and drops those that too many do.
fn try_out(proposals: &mut [Proposal], suite_file: &Path, now: i64, progress: &Progress) -> Result<()> {
    let suite = Suite::parse(render::trial(proposals).write(suite_file).text(), suite_file, &Overrides::default())
        .map_err(|error| Error::internal(error.within("the suggested suite is invalid")))?;
    let run = run::run(&suite, &Options::new(now, (0..suite.checks.len()).collect()), progress, &mut |_| {});
    progress.check()?;
    let mut outcomes = run.checks.iter().map(|check| &check.outcome);
    for proposal in proposals {
        let own: Vec<_> = outcomes.by_ref().take(proposal.ideas.len()).collect();
        if own.iter().all(|outcome| outcome.error.is_some()) {
            return Err(own
                .first()
                .and_then(|outcome| outcome.error.clone())
                .unwrap_or_else(|| Error::internal("no check ran")));
        }
        let tried = own.len();
        let ideas = std::mem::take(&mut proposal.ideas).into_iter().zip(own);
        proposal.ideas = ideas.filter_map(|(idea, outcome)| idea.judged(outcome)).collect();
        log::debug!("{} of {tried} ideas for {} held on all rows", proposal.ideas.len(), proposal.sample.input.name);
    }
    Ok(())
}
