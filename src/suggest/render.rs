//! Proposals as a suite that a person would want to read and edit.

use std::collections::HashSet;

use super::idea::{Idea, Proposal, Topic};
use super::naming;
use super::periods::Periods;
use super::sample::Sample;
use crate::plan::MICROS_PER_DAY;
use crate::suite::document::{NewCheck, NewDataset, NewSuite, escape_variables};
use crate::text::counted;
use crate::yaml::Yaml;

const HEADER: [&str; 4] = [
    "For completion in your editor, write that file with: rowcall schema > rowcall.schema.json",
    "",
    "Suggested by `rowcall init`. Keep what is a rule of your data, and delete what only happens to be true.",
    "`severity: warn` marks what a few rows break, or what too few rows bear out.",
];

/// Every idea as a check of its own, in order.
pub fn trial(proposals: &[Proposal]) -> NewSuite {
    let mut suite = NewSuite { settings: vec![("max_record_anomalies", Yaml::plain(1))], ..NewSuite::default() };
    for (number, Proposal { sample, ideas, .. }) in proposals.iter().enumerate() {
        let mut dataset = without_checks(sample, None);
        for (index, idea) in ideas.iter().enumerate() {
            let keys = Yaml::map(keys(idea, Some(format!("check_{number}_{index}"))));
            dataset.checks.push(NewCheck { comments_above: Vec::new(), keys });
        }
        suite.datasets.push(dataset);
    }
    NewSuite { comment_gap: 2, ..suite }
}

pub fn suite(proposals: &[Proposal], now: i64) -> NewSuite {
    let mut ids = HashSet::new();
    let datasets = proposals.iter().map(|proposal| dataset(proposal, now, &mut ids)).collect();
    NewSuite { header: HEADER.map(String::from).to_vec(), settings: Vec::new(), datasets, comment_gap: 2 }
}

fn dataset(Proposal { sample, ideas, periods }: &Proposal, now: i64, ids: &mut HashSet<String>) -> NewDataset {
    let mut dataset = without_checks(sample, ideas.iter().find(|idea| idea.identifies_rows && idea.failed_rows == 0));
    dataset.settings.extend(periods.iter().flat_map(Periods::settings));
    let size = format!("{}, {}", counted(sample.rows, "row"), counted(sample.columns.len() as u64, "column"));
    dataset.comments_above =
        [size].into_iter().chain(sample.notes.iter().map(|note| format!("Note: {note}"))).collect();
    let mut ideas = with_required_joined(ideas);
    ideas.sort_by_key(|idea| idea.topic);
    for alike in ideas.chunk_by(|a, b| a.topic == b.topic) {
        let mut heading = Some(match alike[0].topic {
            Topic::Shape => "The load arrived, with its columns",
            Topic::Keys => "Keys",
            Topic::Presence => "Required values",
            Topic::References => "References",
            Topic::Values => "Valid values",
        });
        for idea in alike {
            let id = idea.name.as_ref().map(|name| naming::unused(format!("{}.{name}", sample.input.name), ids));
            let comments_above = heading.take().map(String::from).into_iter().collect();
            dataset.checks.push(NewCheck { comments_above, keys: check(idea, id) });
        }
    }
    if periods.as_ref().is_none_or(|periods| periods.due.is_none()) {
        dataset.comments_below = freshness(sample, now).unwrap_or_default();
    }
    dataset
}

pub fn without_checks(sample: &Sample, key: Option<&Idea>) -> NewDataset {
    let mut settings = vec![("path", Yaml::Text(escape_variables(&sample.input.path, &[])))];
    settings.extend(key.map(|key| ("key", Yaml::texts(&key.fields))));
    let read = &sample.read;
    let mut options = Vec::new();
    if !read.null_values.is_empty() {
        options.push(("null_values", Yaml::texts(&read.null_values).commented("found among numbers or dates")));
    }
    options.extend(read.date_format.as_ref().map(|format| ("date_format", Yaml::text(format))));
    options.extend(read.decimal_comma.map(|comma| ("decimal_comma", Yaml::plain(comma))));
    if !read.types.is_empty() {
        let types = Yaml::map(read.types.iter().map(|(name, ty)| (name.as_str(), Yaml::plain(ty))));
        let is_found = sample.given.options.types.is_empty();
        options.push(("types", if is_found { types.commented("codes, not numbers") } else { types }));
    }
    // The given types are among those above. Any other given option replaces what was found.
    let given = sample.given.entries.iter().filter(|(key, _)| *key != "types");
    options.retain(|(key, _)| given.clone().all(|(other, _)| other != key));
    options.splice(0..0, given.cloned());
    if !options.is_empty() {
        settings.push(("read", Yaml::Block(options.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())));
    }
    NewDataset { name: sample.input.name.clone(), settings, ..NewDataset::default() }
}

/// The columns that are always filled share one check, and those that only seem to be share another.
fn with_required_joined(ideas: &[Idea]) -> Vec<Idea> {
    let (required, mut others): (Vec<Idea>, Vec<Idea>) =
        ideas.iter().cloned().partition(|idea| idea.rule == "not_null" && idea.failed_rows == 0);
    for (is_certain, name) in [(false, "usually_filled"), (true, "required")] {
        let alike = || required.iter().filter(|idea| idea.is_certain == is_certain);
        let fields = alike().flat_map(|idea| idea.fields.clone()).collect();
        if let Some(first) = alike().next() {
            others.insert(0, Idea { name: Some(name.to_owned()), fields, ..first.clone() });
        }
    }
    others
}

fn keys(idea: &Idea, id: Option<String>) -> Vec<(&'static str, Yaml)> {
    let mut keys = Vec::from_iter(id.map(|id| ("id", Yaml::Text(id))));
    keys.push(("rule", Yaml::plain(idea.rule)));
    match &idea.fields[..] {
        [] => {}
        [only] => keys.push(("field", Yaml::text(only))),
        several => keys.push(("fields", Yaml::WrappedList(several.iter().cloned().map(Yaml::Text).collect()))),
    }
    keys.extend(idea.parameters.iter().cloned());
    keys
}

/// With its severity, and a comment on what the trial found.
fn check(idea: &Idea, id: Option<String>) -> Yaml {
    let severity = idea.warns().then(|| ("severity", Yaml::plain("warn")));
    let check = Yaml::map(keys(idea, id).into_iter().chain(severity));
    let failures = (idea.failed_rows > 0).then(|| {
        format!("{} {} now", counted(idea.failed_rows, "row"), if idea.failed_rows == 1 { "fails" } else { "fail" })
    });
    let remarks: Vec<String> = idea.reason.iter().cloned().chain(failures).collect();
    if remarks.is_empty() { check } else { check.commented(remarks.join("; ")) }
}

/// Left as a comment, since the same file would fail it a week later.
fn freshness(sample: &Sample, now: i64) -> Option<Vec<String>> {
    let is_recent = |latest: i64| (now - 7 * MICROS_PER_DAY..=now + MICROS_PER_DAY).contains(&latest);
    let column = sample
        .columns
        .iter()
        .find(|column| column.cells.iter().filter_map(|cell| cell.as_micros()).max().is_some_and(is_recent))?;
    let check = format!("- {{rule: freshness, field: {}, max_age: 8d}}", Yaml::text(&column.field.name).flow());
    Some(vec!["If new rows arrive at least weekly:".to_owned(), check])
}
