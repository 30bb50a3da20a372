//! Writes the draft as a suite, without any check that would keep that suite from loading.

use std::collections::HashSet;
use std::path::Path;

use super::data::Search;
use super::draft::{Dataset, Draft, ImportedCheck};
use super::target::Target;
use crate::error::Result;
use crate::source::date_in;
use crate::suite::document::{NewCheck, NewDataset, NewSuite, escape_variables};
use crate::suite::{Overrides, Suite, connection_yaml};
use crate::yaml::Yaml;

pub struct Imported {
    pub suite: String,
    pub checks: usize,
    /// How many of them have a comment on how their verdict can differ.
    pub inexact_checks: usize,
    /// What could not be carried over, each as `file:line: what: why`.
    pub left_out: Vec<String>,
    /// The datasets for which no file was found, with the path that stands in.
    pub without_data: Vec<(String, String)>,
}

pub fn finish(mut draft: Draft, suite_file: &Path) -> Result<Imported> {
    draft.decide_column_types();
    let mut ids = HashSet::new();
    for check in draft.datasets.iter_mut().flat_map(|dataset| &mut dataset.checks) {
        let id = &check.label.id;
        let numbered = (2..).map(|number| format!("{id}_{number}"));
        check.label.id = [id.clone()].into_iter().chain(numbered).find(|id| ids.insert(id.clone())).unwrap_or_default();
    }
    drop_invalid_checks(&mut draft, suite_file)?;
    let missing = used(&draft).filter(|dataset| !dataset.file.exists() && draft.target.connection.is_none());
    Ok(Imported {
        suite: suite(&draft).write(suite_file).text().to_owned(),
        checks: draft.datasets.iter().map(|dataset| dataset.checks.len()).sum(),
        inexact_checks: draft
            .datasets
            .iter()
            .flat_map(|dataset| &dataset.checks)
            .filter(|each| !each.check.differences.is_empty())
            .count(),
        without_data: missing.map(|dataset| (dataset.name.clone(), dataset.file.path.clone())).collect(),
        left_out: draft.left_out,
    })
}

/// Loads the suite, and drops the check that an error points at, until the rest load.
fn drop_invalid_checks(draft: &mut Draft, suite_file: &Path) -> Result<()> {
    let mut document = suite(draft).write(suite_file);
    while let Err(error) = Suite::parse(document.text(), suite_file, &Overrides::default()) {
        let Some(position) = error.location().and_then(|location| document.check_at(location.line)) else {
            return Err(error.without_location().within("the imported suite is invalid"));
        };
        document.drop_check(&position)?;
        let check = draft.dataset(&position.dataset).checks.remove(position.index);
        // The error's own place is in a text that the user never sees.
        let cause = error.without_location().to_string();
        let cause = cause.lines().next().unwrap_or_default().trim();
        draft.left_out.push(format!("{}: {}: {cause}", check.place, check.label.id));
    }
    Ok(())
}

/// The datasets that have checks, or that a check may read.
fn used(draft: &Draft) -> impl Iterator<Item = &Dataset> {
    let checks = draft.datasets.iter().flat_map(|dataset| &dataset.checks);
    let reads = checks.flat_map(|imported| ["query", "target"].map(|key| imported.check.get(key))).flatten();
    let reads: String = reads.map(|value| format!("{} ", value.flow())).collect::<String>().to_lowercase();
    draft.datasets.iter().filter(move |dataset| {
        // Quoting may have doubled or escaped the other characters of a name.
        let is_read = dataset
            .name
            .to_lowercase()
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .all(|word| reads.contains(word));
        is_read || !dataset.checks.is_empty()
    })
}

fn suite(draft: &Draft) -> NewSuite {
    let mut header = vec!["Written by `rowcall import`.".to_owned()];
    if !draft.left_out.is_empty() {
        header.extend(["", "Not imported:"].map(String::from));
        header.extend(draft.left_out.iter().map(|line| format!("  {line}")));
    }
    let vars = draft.vars.iter().filter(|(_, default)| !default.contains("${"));
    let names: Vec<&str> = vars.clone().map(|(name, _)| name.as_str()).collect();
    let settings = (!names.is_empty()).then(|| ("vars", texts_by_name(vars)));
    let Target { connection, written_for } = &draft.target;
    let written_for = written_for.map(|dialect| ("written_for", Yaml::plain(dialect.name())));
    let connections = connection.as_ref().map(|connection| ("connections", connection_yaml(connection)));
    let datasets = used(draft).map(|each| dataset(each, &names, &draft.target)).collect();
    NewSuite {
        header,
        settings: [written_for, settings, connections].into_iter().flatten().collect(),
        datasets,
        comment_gap: 1,
    }
}

fn texts_by_name<'a>(pairs: impl Iterator<Item = &'a (String, String)>) -> Yaml {
    Yaml::Block(pairs.map(|(name, text)| (name.clone(), Yaml::text(text))).collect())
}

fn dataset(dataset: &Dataset, vars: &[&str], target: &Target) -> NewDataset {
    let path = Yaml::Text(escape_variables(&dataset.file.path, &[]));
    let path = match dataset.file.search {
        Search::Found if date_in(&dataset.file.path).is_some() => path.commented(crate::suggest::ONE_LOAD),
        Search::Found => path,
        Search::Ambiguous => path.commented("several files or folders have this name: point this at the right one"),
        Search::Missing => path.commented("not found: point this at the table's file"),
    };
    let name = dataset.table_in_warehouse();
    let table = Yaml::Text(escape_variables(&name, &[]));
    let mut settings = match &target.connection {
        Some(connection) => vec![
            ("connection", Yaml::text(&connection.name)),
            (
                "table",
                if name.contains("{{") {
                    table.commented("only dbt can fill this in: write the name out")
                } else {
                    table
                },
            ),
        ],
        None => vec![("path", path)],
    };
    if !dataset.key.is_empty() {
        settings.push(("key", Yaml::texts(&dataset.key)));
    }
    let types = Yaml::map(dataset.types.iter().map(|(column, ty)| (column.as_str(), Yaml::plain(ty))));
    let nulls = (!dataset.null_values.is_empty()).then(|| ("null_values", Yaml::texts(&dataset.null_values)));
    let blanks = dataset.is_dump.then(|| ("empty_is_null", Yaml::plain("none")));
    let empty_rows = dataset.ends_in_empty_rows.then(|| ("keep_empty_rows", Yaml::plain(true)));
    let read = [(!dataset.types.is_empty()).then_some(("types", types)), nulls, blanks, empty_rows];
    let read = Vec::from_iter(read.into_iter().flatten());
    if target.connection.is_none() && dataset.file.is_untyped && !read.is_empty() {
        settings.push(("read", Yaml::map(read)));
    }
    if !dataset.computed.is_empty() {
        let computed = dataset.computed.iter().map(|(name, sql)| (name.clone(), escape_variables(sql, &[])));
        settings.push(("computed", texts_by_name(computed.collect::<Vec<_>>().iter())));
    }
    if let Some(time) = &dataset.time {
        settings.push(("time", Yaml::map([("field", Yaml::text(&time.field)), ("due", time.due.clone())])));
    }
    if !dataset.checks.is_empty() {
        settings.push(("on_empty", Yaml::plain("pass").commented("as in the tool that these came from")));
    }
    let checks = dataset.checks.iter().map(|each| check(each, vars)).collect();
    NewDataset { name: dataset.name.clone(), settings, checks, ..NewDataset::default() }
}

fn check(ImportedCheck { label, check, only_warns, place }: &ImportedCheck, vars: &[&str]) -> NewCheck {
    let mut keys = vec![("id", Yaml::text(&label.id))];
    keys.extend(label.description.as_ref().map(|description| ("description", Yaml::text(description.trim()))));
    keys.push(("rule", Yaml::plain(check.rule)));
    keys.extend(check.keys.iter().map(|(key, value)| (key.as_str(), as_written(key, value, vars))));
    keys.extend(only_warns.then(|| ("severity", Yaml::plain("warn"))));
    keys.extend((!label.tags.is_empty()).then(|| ("tags", Yaml::texts(&label.tags))));
    let keys = Yaml::Block(keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect());
    let differences = check.differences.iter().map(|difference| format!("  {difference}"));
    let heading = (!check.differences.is_empty()).then(|| "The verdict can differ:".to_owned());
    NewCheck { comments_above: heading.into_iter().chain(differences).collect(), keys: keys.commented(place) }
}

/// Filters and queries take variables, so any other `${` in them is escaped.
fn as_written(key: &str, value: &Yaml, vars: &[&str]) -> Yaml {
    match (key, value) {
        ("query", Yaml::Text(sql)) => Yaml::Lines(escape_variables(sql, vars)),
        ("filter", Yaml::Text(sql)) => Yaml::Text(escape_variables(sql, vars)),
        (_, Yaml::Map(entries)) => {
            Yaml::map(entries.iter().map(|(key, value)| (key.as_str(), as_written(key, value, vars))))
        }
        _ => value.clone(),
    }
}
