//! Drafts as a suite file that a person would want to read and edit.

use std::collections::HashSet;

use super::idea::{Idea, Topic};
use super::sample::Sample;
use super::{Draft, naming, yaml};
use crate::plan::MICROS_PER_DAY;
use crate::text::counted;

const WIDTH: usize = 120;
const OPENING: &str = "\
# yaml-language-server: $schema=rowcall.schema.json
# For completion in your editor, write that file with: rowcall schema > rowcall.schema.json
#
# Suggested by `rowcall init`. Keep what is a rule of your data, and delete what only happens to be true.
# `severity: warn` marks what a few rows break, or what too few rows bear out.
version: 1
datasets:
";

/// Every idea as a check of its own, in order.
pub fn trial(drafts: &[Draft]) -> String {
    let mut text = String::from("version: 1\nmax_record_anomalies: 1\ndatasets:\n");
    for (dataset, draft) in drafts.iter().enumerate() {
        text += &heading(&draft.sample, None);
        text += "    checks:\n";
        for (index, idea) in draft.ideas.iter().enumerate() {
            text += &check(idea, Some(format!("check_{dataset}_{index}")), false);
        }
    }
    text
}

pub fn suite(drafts: &[Draft], now: i64) -> String {
    let mut ids = HashSet::new();
    let datasets: Vec<String> = drafts.iter().map(|draft| dataset(draft, now, &mut ids)).collect();
    format!("{OPENING}{}", datasets.join("\n"))
}

fn dataset(Draft { sample, ideas }: &Draft, now: i64, ids: &mut HashSet<String>) -> String {
    let mut text =
        comment(2, &format!("{}, {}", counted(sample.rows, "row"), counted(sample.columns.len() as u64, "column")));
    text.extend(sample.notes.iter().map(|note| comment(2, &format!("Note: {note}"))));
    text += &heading(sample, ideas.iter().find(|idea| idea.identifies_rows && idea.failed_rows == 0));
    text += "    checks:\n";
    let mut ideas = with_required_joined(ideas);
    ideas.sort_by_key(|idea| idea.topic);
    for alike in ideas.chunk_by(|a, b| a.topic == b.topic) {
        text += match alike[0].topic {
            Topic::Shape => "      # The load arrived, with its columns\n",
            Topic::Keys => "\n      # Keys\n",
            Topic::Presence => "\n      # Required values\n",
            Topic::References => "\n      # References\n",
            Topic::Values => "\n      # Valid values\n",
        };
        for idea in alike {
            let id = idea.name.as_ref().map(|name| naming::fresh(format!("{}.{name}", sample.input.name), ids));
            text += &check(idea, id, idea.warns());
        }
    }
    text + &freshness(sample, now).unwrap_or_default()
}

fn heading(sample: &Sample, key: Option<&Idea>) -> String {
    let path = yaml::scalar(&sample.input.path.replace("${", "$${"));
    let mut text = format!("  {}:\n    path: {path}\n", yaml::scalar(&sample.input.name));
    text.extend(key.map(|key| format!("    key: {}\n", yaml::list(&key.fields))));
    let read = &sample.read;
    let types: Vec<String> = read.types.iter().map(|(name, ty)| format!("{}: {ty}", yaml::scalar(name))).collect();
    let options = [
        (!read.null_values.is_empty())
            .then(|| format!("null_values: {}  # found among numbers or dates", yaml::list(&read.null_values))),
        read.date_format.as_ref().map(|format| format!("date_format: {}", yaml::scalar(format))),
        read.decimal_comma.map(|comma| format!("decimal_comma: {comma}")),
        (!types.is_empty()).then(|| format!("types: {{{}}}  # codes, not numbers", types.join(", "))),
    ];
    let options: String = options.iter().flatten().map(|option| format!("      {option}\n")).collect();
    if options.is_empty() { text } else { format!("{text}    read:\n{options}") }
}

/// The columns that are always filled share one check, and those that only seem to be share another.
fn with_required_joined(ideas: &[Idea]) -> Vec<Idea> {
    let (required, mut others): (Vec<Idea>, Vec<Idea>) =
        ideas.iter().cloned().partition(|idea| idea.rule == "not_null" && idea.failed_rows == 0);
    for (is_firm, name) in [(false, "usually_filled"), (true, "required")] {
        let alike = || required.iter().filter(|idea| idea.is_firm == is_firm);
        let fields = alike().flat_map(|idea| idea.fields.clone()).collect();
        if let Some(first) = alike().next() {
            others.insert(0, Idea { name: Some(name.to_owned()), fields, ..first.clone() });
        }
    }
    others
}

/// On one line where that fits.
fn check(idea: &Idea, id: Option<String>, warns: bool) -> String {
    let mut entries: Vec<(&str, String)> = id.iter().map(|id| ("id", yaml::scalar(id))).collect();
    entries.push(("rule", idea.rule.to_owned()));
    match &idea.fields[..] {
        [] => {}
        [only] => entries.push(("field", yaml::scalar(only))),
        several => entries.push(("fields", wrapped_list(several))),
    }
    entries.extend(idea.parameters.iter().cloned());
    entries.extend(warns.then(|| ("severity", "warn".to_owned())));
    let failures = (idea.failed_rows > 0).then(|| {
        format!("{} {} now", counted(idea.failed_rows, "row"), if idea.failed_rows == 1 { "fails" } else { "fail" })
    });
    let remarks: Vec<String> = idea.reason.iter().cloned().chain(failures).collect();
    let remark = if remarks.is_empty() { String::new() } else { format!("  {}", yaml::comment(&remarks.join("; "))) };
    let pairs: Vec<String> = entries.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    let line = format!("      - {{{}}}{remark}\n", pairs.join(", "));
    if line.chars().count() <= WIDTH && line.lines().count() == 1 && idea.rule != "schema" {
        return line;
    }
    let mut text = String::new();
    for (index, (key, value)) in entries.iter().enumerate() {
        let value = value.replace('\n', "\n          ");
        let gap = if *key == "columns" { "\n          " } else { " " };
        let (start, end) = if index == 0 { ("      - ", remark.as_str()) } else { ("        ", "") };
        text += &format!("{start}{key}:{gap}{value}{end}\n");
    }
    text
}

fn wrapped_list(names: &[String]) -> String {
    let mut text = String::from("[");
    for (index, name) in names.iter().map(|name| yaml::scalar(name)).enumerate() {
        let is_full = text.lines().last().unwrap_or_default().len() + name.len() > WIDTH - 20;
        text += [if is_full { ",\n" } else { ", " }, ""][usize::from(index == 0)];
        text += &name;
    }
    text + "]"
}

fn comment(indent: usize, text: &str) -> String {
    format!("{:indent$}{}\n", "", yaml::comment(text))
}

/// Left as a comment, since the same file would fail it a week later.
fn freshness(sample: &Sample, now: i64) -> Option<String> {
    let is_recent = |latest: i64| (now - 7 * MICROS_PER_DAY..=now + MICROS_PER_DAY).contains(&latest);
    let column = sample
        .columns
        .iter()
        .find(|column| column.cells.iter().filter_map(|cell| cell.as_micros()).max().is_some_and(is_recent))?;
    let check = format!("- {{rule: freshness, field: {}, max_age: 8d}}", yaml::scalar(&column.field.name));
    Some(format!("\n{}{}", comment(6, "If new rows arrive at least weekly:"), comment(6, &check)))
}
