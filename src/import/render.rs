//! Writes the draft as a suite, without any check that would keep that suite from loading.

use std::collections::HashSet;
use std::path::Path;

use super::Imported;
use super::draft::{Dataset, Draft, Placed, Yaml};
use crate::error::Result;
use crate::suggest::yaml::{comment, list, scalar};
use crate::suite::{Overrides, Suite};
use crate::text::symbol_for;

pub fn finish(mut draft: Draft, suite_file: &Path) -> Result<Imported> {
    draft.settle_text_columns();
    let mut ids = HashSet::new();
    for check in draft.datasets.iter_mut().flat_map(|dataset| &mut dataset.checks) {
        let id = &check.label.id;
        let numbered = (2..).map(|number| format!("{id}_{number}"));
        check.label.id = [id.clone()].into_iter().chain(numbered).find(|id| ids.insert(id.clone())).unwrap_or_default();
    }
    let load = |text: &str| Suite::parse(text, suite_file, &Overrides::default()).map(drop);
    if load(&suite(&draft, &|_| true)).is_err() {
        let mut refused = HashSet::new();
        let mut reasons = Vec::new();
        for check in draft.datasets.iter().flat_map(|dataset| &dataset.checks) {
            if let Err(error) = load(&suite(&draft, &|other| std::ptr::eq(other, check))) {
                // Its place is in a text that the user never sees.
                let cause = error.without_location().to_string();
                reasons.push(format!(
                    "{}: {}: {}",
                    check.place,
                    check.label.id,
                    cause.lines().next().unwrap_or_default().trim()
                ));
                refused.insert(check.label.id.clone());
            }
        }
        draft.left_out.extend(reasons);
        draft.datasets.iter_mut().for_each(|dataset| dataset.checks.retain(|check| !refused.contains(&check.label.id)));
    }

    let mut text = "# yaml-language-server: $schema=rowcall.schema.json\n# Written by `rowcall import`.\n".to_owned();
    if !draft.left_out.is_empty() {
        text += "#\n# Not imported:\n";
        text.extend(draft.left_out.iter().map(|line| comment(&format!("  {line}")) + "\n"));
    }
    text += &suite(&draft, &|_| true);
    let missing = used(&draft, &|_| true).filter(|dataset| !dataset.file.exists);
    Ok(Imported {
        suite: text,
        checks: draft.datasets.iter().map(|dataset| dataset.checks.len()).sum(),
        without_data: missing.map(|dataset| (dataset.name.clone(), dataset.file.path.clone())).collect(),
        left_out: draft.left_out,
    })
}

/// The datasets that have checks, or that a check may read.
fn used<'a>(draft: &'a Draft, keep: &'a dyn Fn(&Placed) -> bool) -> impl Iterator<Item = &'a Dataset> {
    let checks = draft.datasets.iter().flat_map(|dataset| &dataset.checks).filter(|check| keep(check));
    let reads = checks.flat_map(|check| ["query", "target"].map(|key| check.graded.check.get(key))).flatten();
    let reads: String = reads.map(|value| format!("{} ", flow(value, &[]))).collect::<String>().to_lowercase();
    draft.datasets.iter().filter(move |dataset| {
        // Quoting may have doubled or escaped the other characters of a name.
        let is_read = dataset
            .name
            .to_lowercase()
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .all(|word| reads.contains(word));
        is_read || dataset.checks.iter().any(keep)
    })
}

fn suite(draft: &Draft, keep: &dyn Fn(&Placed) -> bool) -> String {
    let mut lines = vec!["version: 1".to_owned()];
    let vars: Vec<&(String, String)> = draft.vars.iter().filter(|(_, default)| !default.contains("${")).collect();
    if !vars.is_empty() {
        lines.push("vars:".into());
        lines.extend(vars.iter().map(|(name, default)| format!("  {}: {}", scalar(name), scalar(default))));
    }
    let vars: Vec<&str> = vars.iter().map(|(name, _)| name.as_str()).collect();
    lines.push("datasets:".into());
    for dataset in used(draft, keep) {
        lines.push(format!("  {}:", scalar(&dataset.name)));
        let remark = if dataset.file.exists { "" } else { " # not found: point this at the table's file" };
        lines.push(format!("    path: {}{remark}", scalar(&literal(&dataset.file.path, &[]))));
        if !dataset.key.is_empty() {
            lines.push(format!("    key: {}", list(&dataset.key)));
        }
        if dataset.file.is_untyped && !dataset.text_columns.is_empty() {
            let types = dataset.text_columns.iter().map(|column| (column.clone(), Yaml::plain("text")));
            lines.push(format!("    read: {{types: {}}}", flow(&Yaml::Map(types.collect()), &[])));
        }
        if !dataset.computed.is_empty() {
            lines.push("    computed:".into());
            lines.extend(dataset.computed.iter().map(|(name, sql)| format!("      {name}: {}", scalar(sql))));
        }
        if dataset.checks.iter().any(keep) {
            lines.push("    on_empty: pass # as in the tool that these came from".into());
            lines.push("    checks:".into());
            lines.extend(dataset.checks.iter().filter(|check| keep(check)).flat_map(|check| check_lines(check, &vars)));
        }
        lines.push(String::new());
    }
    lines.join("\n")
}

fn check_lines(Placed { label, graded, place }: &Placed, vars: &[&str]) -> Vec<String> {
    let mut lines = vec![format!("      - id: {} {}", scalar(&label.id), comment(place))];
    let mut add = |line: String| lines.push(format!("        {line}").trim_end_matches(' ').to_owned());
    if let Some(description) = &label.description {
        add(format!("description: {}", scalar(description.trim())));
    }
    add(format!("rule: {}", graded.check.rule));
    for (key, value) in &graded.check.keys {
        match value {
            Yaml::Text(sql) if key == "query" && fits_a_block(sql) => {
                add("query: |".into());
                literal(sql, vars).trim_end().lines().for_each(|line| add(format!("  {line}")));
            }
            _ => add(entry(key, value, vars)),
        }
    }
    if graded.only_warns {
        add("severity: warn".into());
    }
    if !label.tags.is_empty() {
        add(format!("tags: {}", list(&label.tags)));
    }
    lines
}

/// A block takes its indentation from its first line, and has no escapes.
fn fits_a_block(text: &str) -> bool {
    let is_plain = |letter: char| letter == '\n' || symbol_for(letter).is_none() && letter < '\u{fffe}';
    !text.starts_with([' ', '\n']) && !text.contains(" \n") && text.chars().all(is_plain)
}

fn entry(key: &str, value: &Yaml, vars: &[&str]) -> String {
    match value {
        Yaml::Text(sql) if key == "filter" || key == "query" => format!("{key}: {}", scalar(&literal(sql, vars))),
        _ => format!("{}: {}", scalar(key), flow(value, vars)),
    }
}

fn flow(value: &Yaml, vars: &[&str]) -> String {
    match value {
        Yaml::Text(text) => scalar(text),
        Yaml::Plain(text) => text.clone(),
        Yaml::List(values) => {
            format!("[{}]", values.iter().map(|value| flow(value, vars)).collect::<Vec<_>>().join(", "))
        }
        Yaml::Map(entries) => {
            format!("{{{}}}", entries.iter().map(|(key, value)| entry(key, value, vars)).collect::<Vec<_>>().join(", "))
        }
    }
}

/// Escapes each `${` that does not start one of these variables.
fn literal(text: &str, vars: &[&str]) -> String {
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let is_variable = part.split_once('}').is_some_and(|(name, _)| vars.contains(&name));
        format!("{text}{}{part}", if is_variable { "${" } else { "$${" })
    })
}
