//! Proposals as a suite that a person would want to read and edit.

use std::collections::HashSet;

use std::path::Path;

use super::idea::{Idea, Proposal, Topic};
use super::inputs::ONE_LOAD;
use super::naming;
use super::periods::Periods;
use super::sample::Sample;
use crate::plan::{EmptyIsNull, MICROS_PER_DAY};
use crate::source::date_in;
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
        dataset.settings.extend(computed(ideas, None));
        for (index, idea) in ideas.iter().enumerate().filter(|(_, idea)| idea.needs_trial(sample)) {
            let keys = Yaml::map(keys(idea, Some(format!("check_{number}_{index}"))));
            dataset.checks.push(NewCheck { comments_above: Vec::new(), keys });
        }
        suite.datasets.push(dataset);
    }
    NewSuite { comment_gap: 2, ..suite }
}

/// With `describes`, each likely fault also has its reason as a description, which the interface shows.
pub fn suite(proposals: &[Proposal], describes: bool, now: i64) -> NewSuite {
    let mut ids = HashSet::new();
    let datasets = proposals.iter().map(|proposal| dataset(proposal, describes, now, &mut ids)).collect();
    NewSuite { header: HEADER.map(String::from).to_vec(), settings: Vec::new(), datasets, comment_gap: 2 }
}

fn dataset(
    Proposal { sample, ideas, periods }: &Proposal,
    describes: bool,
    now: i64,
    ids: &mut HashSet<String>,
) -> NewDataset {
    let mut dataset = without_checks(sample, ideas.iter().find(|idea| idea.identifies_rows && idea.failed_rows == 0));
    dataset
        .settings
        .extend(computed(ideas, periods.as_ref()).into_iter().chain(periods.as_ref().map(Periods::setting)));
    let size = format!("{}, {}", counted(sample.rows, "row"), counted(sample.columns.len() as u64, "column"));
    // A note on a column may quote one of its values.
    let is_safe =
        |note: &&String| !sample.columns.iter().any(|column| column.is_personal && note.contains(&column.field.name));
    dataset.comments_above =
        [size].into_iter().chain(sample.notes.iter().filter(is_safe).map(|note| format!("Note: {note}"))).collect();
    let mut id_of =
        |idea: &Idea| idea.name.as_ref().map(|name| naming::unused(format!("{}.{name}", sample.input.name), ids));
    let (mut faults, mut ideas): (Vec<Idea>, Vec<Idea>) =
        with_required_joined(ideas).into_iter().partition(|idea| idea.failed_rows > 0);
    faults.sort_by(|a, b| b.rank().total_cmp(&a.rank()).then(b.failed_rows.cmp(&a.failed_rows)));
    for (index, idea) in faults.iter().enumerate() {
        let heading = (index == 0).then(|| "Likely faults, the likeliest first".to_owned());
        dataset.checks.push(fault(idea, id_of(idea), heading, sample, describes));
    }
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
            let comments_above = heading.take().map(String::from).into_iter().collect();
            dataset.checks.push(NewCheck { comments_above, keys: check(idea, id_of(idea)) });
        }
    }
    if periods.as_ref().is_none_or(|periods| periods.due.is_none()) {
        dataset.comments_below = freshness(sample, now).unwrap_or_default();
    }
    dataset
}

pub fn without_checks(sample: &Sample, key: Option<&Idea>) -> NewDataset {
    let path = Yaml::Text(escape_variables(&sample.input.path, &[]));
    let is_one_load = Path::new(&sample.input.typed).file_name().and_then(|name| date_in(name.to_str()?)).is_some();
    let mut settings = vec![("path", if is_one_load { path.commented(ONE_LOAD) } else { path })];
    settings.extend(key.map(|key| ("key", Yaml::texts(&key.fields))));
    let personal = sample.columns.iter().filter(|column| column.is_personal).map(|column| column.field.name.clone());
    let personal = Some(Vec::from_iter(personal)).filter(|fields| !fields.is_empty());
    settings.extend(
        personal
            .map(|fields| ("sensitive", Yaml::texts(&fields).commented("these look personal, so reports mask them"))),
    );
    let read = &sample.read;
    let mut options = Vec::new();
    if !read.null_values.is_empty() {
        options.push(("null_values", Yaml::texts(&read.null_values).commented("how this file writes NULL")));
    }
    if read.empty_is_null == Some(EmptyIsNull::All) {
        options.push(("empty_is_null", Yaml::plain("all").commented("this file writes NULL as \"\"")));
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

fn check(idea: &Idea, id: Option<String>) -> Yaml {
    let severity = idea.warns().then(|| ("severity", Yaml::plain("warn")));
    let check = Yaml::map(keys(idea, id).into_iter().chain(severity));
    match &idea.reason {
        Some(reason) => check.commented(reason),
        None => check,
    }
}

/// A check that some rows break, under a comment that says why they look wrong and how many they are.
fn fault(idea: &Idea, id: Option<String>, heading: Option<String>, sample: &Sample, describes: bool) -> NewCheck {
    let reason = match (&idea.reason, idea.rule) {
        (Some(reason), "regex") if idea.likelihood.is_none() => format!("Most are {reason}"),
        (Some(reason), _) if idea.likelihood.is_some() => reason.clone(),
        (_, "unique") => "Nearly all are unique".to_owned(),
        (_, "not_null" | "blank_count") => "Nearly all rows have a value".to_owned(),
        (_, "any_not_null") => "Nearly all rows have one of these".to_owned(),
        (_, "reference") => "Nearly all have a match".to_owned(),
        (_, "valid_values") => "Other values are rare".to_owned(),
        _ => "Nearly all rows keep to this".to_owned(),
    };
    let about = if idea.needs_trial(sample) { "" } else { "about " };
    let verb = if idea.failed_rows == 1 { "fails" } else { "fail" };
    let comment = format!("{reason}; {about}{} {verb} now", counted(idea.failed_rows, "row"));
    let description = describes.then_some(("description", Yaml::Text(reason)));
    let keys = keys(idea, id).into_iter().chain(description).chain([("severity", Yaml::plain("warn"))]);
    NewCheck { comments_above: heading.into_iter().chain([comment]).collect(), keys: Yaml::map(keys) }
}

/// The computed fields that the ideas and the time field need.
fn computed(ideas: &[Idea], periods: Option<&Periods>) -> Option<(&'static str, Yaml)> {
    let of_time = periods.and_then(|periods| Some((periods.field.name.clone(), periods.field.sql.clone()?)));
    let fields = of_time.into_iter().chain(ideas.iter().filter_map(|idea| idea.computed.clone()));
    let fields: Vec<_> = fields.map(|(name, sql)| (name, Yaml::Text(escape_variables(&sql, &[])))).collect();
    (!fields.is_empty()).then_some(("computed", Yaml::Block(fields)))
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
