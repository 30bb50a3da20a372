//! Suggests a suite for data files: ideas come from a sample, and each is tried on all the rows before it is kept.

mod column_sample;
mod faults;
mod idea;
mod inputs;
mod keys;
mod missing;
mod monitor;
mod naming;
mod pattern;
mod periods;
mod personal;
mod presence;
mod ranges;
mod references;
mod render;
mod sample;
mod tables;
mod time_field;
mod trial;
mod values;

use std::path::{Path, PathBuf};

use self::idea::{Idea, Proposal};
pub use self::inputs::{ONE_LOAD, dataset_name, path_in_suite};
use self::periods::Periods;
use self::sample::Sample;
use self::trial::Trial;
use crate::error::{Error, Result};
use crate::plan::{Connection, Every};
use crate::runtime::Progress;
use crate::suite::ReadFlags;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To run after each load, and be quiet while loads are ordinary.
    Gate,
    /// To look through now, with all that is odd in the whole history.
    Explore,
}

/// The suite's text, with its paths relative to the folder of `suite_file`.
pub fn suite(
    data: &[PathBuf],
    read: &ReadFlags,
    suite_file: &Path,
    purpose: Purpose,
    now: i64,
    progress: &Progress,
) -> Result<String> {
    let trial = Trial { suite_file, now, progress };
    let samples = inputs::datasets(data, suite_file)?.into_iter().map(|input| Sample::take(input, read, progress));
    let samples = samples.collect::<Result<Vec<_>>>()?;
    let links = references::links(&samples);
    let proposal = |(sample, links): (Sample, Vec<references::Link>)| {
        let linked: Vec<usize> = links.iter().map(|link| link.column).collect();
        let mut ideas = keys::ideas(&sample, &linked);
        ideas.extend(keys::within_each_file(&sample));
        ideas.extend(presence::ideas(&sample));
        ideas.extend(links.into_iter().map(|link| link.idea));
        ideas.extend(values::ideas(&sample, &linked, now));
        if crate::error::masking::hides_all() {
            ideas = ideas.into_iter().filter_map(without_values).collect();
        }
        Proposal { sample, ideas, periods: None }
    };
    let mut proposals: Vec<Proposal> = samples.into_iter().zip(links).map(proposal).collect();
    try_out(&mut proposals, trial)?;
    for proposal in &mut proposals {
        proposal.periods = Periods::find(&proposal.sample, &render::without_checks(&proposal.sample, None), trial)?;
        if let Some(periods) =
            proposal.periods.as_ref().filter(|periods| periods.every == Every::Day && purpose == Purpose::Gate)
        {
            let quieten = |idea: Idea| idea.quiet_on_ordinary_days(proposal.sample.rows, periods.filled);
            proposal.ideas = std::mem::take(&mut proposal.ideas).into_iter().filter_map(quieten).collect();
        }
    }
    let mut document = render::suite(&proposals, purpose == Purpose::Explore, now).write(suite_file);
    for Proposal { sample, periods, .. } in &proposals {
        let Some(periods) = periods else {
            if sample.has_a_file_for_each_load {
                monitor::add_file_check(&mut document, &sample.input.name)?;
            }
            continue;
        };
        if monitor::add_gate(&mut document, &sample.input.name, periods, trial)? && purpose == Purpose::Explore {
            monitor::add_history(&mut document, &sample.input.name, periods)?;
        }
    }
    Ok(document.text().to_owned())
}

/// The suite's text for these tables and patterns, and how many ideas the whole tables turned down. `shown` is the
/// connection as the suite is to have it.
pub fn suite_for_tables(
    [connection, shown]: [&Connection; 2],
    names: &[String],
    suite_file: &Path,
    now: i64,
    progress: &Progress,
) -> Result<(String, usize)> {
    let folder = tempfile::tempdir().map_err(|error| Error::io("can't make a folder for the samples", &error))?;
    let samples = tables::sample(connection, names, folder.path(), progress)?;
    let files: Vec<PathBuf> = samples.iter().map(|sample| sample.file.clone()).collect();
    let for_files = suite(&files, &ReadFlags::parse(&[])?, suite_file, Purpose::Gate, now, progress)?;
    tables::suite(&for_files, &samples, [connection, shown], Trial { suite_file, now, progress })
}

/// For `--no-values`. The parameters of any other rule, and any reason, may come from the data's values.
fn without_values(idea: Idea) -> Option<Idea> {
    const ABOUT_SHAPE: [&str; 6] = ["row_count", "schema", "reference", "null_percentage", "blank_count", "unique"];
    (idea.parameters.is_empty() || ABOUT_SHAPE.contains(&idea.rule)).then_some(Idea { reason: None, ..idea })
}

/// Runs every idea, notes how many rows break it, and drops those that too many do.
fn try_out(proposals: &mut [Proposal], trial: Trial) -> Result<()> {
    let outcomes = trial.run(&render::trial(proposals).write(trial.suite_file), |_, _| true)?;
    let mut outcomes = outcomes.iter();
    for proposal in proposals {
        let is_untried = |idea: &mut Idea| !idea.needs_trial(&proposal.sample);
        let untried: Vec<Idea> = proposal.ideas.extract_if(.., is_untried).collect();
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
        proposal.ideas.extend(untried.into_iter().map(|idea| Idea { failed_rows: idea.expected_rows, ..idea }));
        drop_echoes(&mut proposal.ideas);
        log::debug!("{} of {tried} ideas for {} held on all rows", proposal.ideas.len(), proposal.sample.input.name);
    }
    Ok(())
}

/// A pattern that fails no more rows than the faults found in its column most likely fails just those again.
fn drop_echoes(ideas: &mut Vec<Idea>) {
    let found: Vec<Idea> = ideas.iter().filter(|idea| idea.likelihood.is_some()).cloned().collect();
    ideas.retain(|idea| {
        let is_general = idea.likelihood.is_none() && idea.rule == "regex";
        let overlaps = |other: &&Idea| other.fields == idea.fields;
        let explained: u64 = found.iter().filter(overlaps).map(|other| other.failed_rows).sum();
        !is_general || idea.failed_rows == 0 || idea.failed_rows > explained
    });
}
