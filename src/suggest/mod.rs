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
pub mod yaml;

use std::path::{Path, PathBuf};

use self::idea::Idea;
pub use self::inputs::path_in_suite;
use self::sample::Sample;
use crate::error::{Error, Result};
use crate::run::{self, Options};
use crate::runtime::Progress;
use crate::suite::{Overrides, Suite};

/// A dataset and the checks that are proposed for it.
struct Draft {
    sample: Sample,
    ideas: Vec<Idea>,
}

/// The suite's text, with its paths relative to the folder of `suite_file`.
pub fn suite(data: &[PathBuf], suite_file: &Path, now: i64, progress: &Progress) -> Result<String> {
    let samples = inputs::datasets(data, suite_file)?.into_iter().map(|input| Sample::take(input, progress));
    let samples = samples.collect::<Result<Vec<_>>>()?;
    let links = references::links(&samples);
    let draft = |(sample, links): (Sample, Vec<references::Link>)| {
        let linked: Vec<usize> = links.iter().map(|link| link.column).collect();
        let mut ideas = keys::ideas(&sample, &linked);
        ideas.extend(presence::ideas(&sample));
        ideas.extend(links.into_iter().map(|link| link.idea));
        ideas.extend(values::ideas(&sample, &linked, now));
        Draft { sample, ideas }
    };
    let mut drafts: Vec<Draft> = samples.into_iter().zip(links).map(draft).collect();
    try_out(&mut drafts, suite_file, now, progress)?;
    Ok(render::suite(&drafts, now))
}

/// Runs every idea, notes how many rows break it, and drops those that too many do.
fn try_out(drafts: &mut [Draft], suite_file: &Path, now: i64, progress: &Progress) -> Result<()> {
    let suite = Suite::parse(&render::trial(drafts), suite_file, &Overrides::default())
        .map_err(|error| crate::error::Error::internal(error.within("the suggested suite is invalid")))?;
    let run = run::run(&suite, &Options::new(now, (0..suite.checks.len()).collect()), progress, &mut |_| {});
    progress.check()?;
    let mut outcomes = run.checks.iter().map(|check| &check.outcome);
    for draft in drafts {
        let own: Vec<_> = outcomes.by_ref().take(draft.ideas.len()).collect();
        if own.iter().all(|outcome| outcome.error.is_some()) {
            return Err(own
                .first()
                .and_then(|outcome| outcome.error.clone())
                .unwrap_or_else(|| Error::internal("no check ran")));
        }
        let ideas = std::mem::take(&mut draft.ideas).into_iter().zip(own);
        draft.ideas = ideas.filter_map(|(idea, outcome)| idea.judged(outcome)).collect();
    }
    Ok(())
}
