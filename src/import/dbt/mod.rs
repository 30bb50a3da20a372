//! dbt's schema files: data tests, constraints and source freshness.

mod compiling;
mod constraint;
mod data_test;
mod elementary;
mod expectations;
mod freshness;
mod generic_test;
mod manifest;
mod profile;
mod project;
mod table;
mod utils;
mod versions;

use indexmap::IndexSet;

use self::generic_test::GenericTest;
pub use self::manifest::Manifest;
pub use self::profile::connection as profile_connection;
use self::table::{Table, tests_of};
pub use self::versions::gather as gather_versions;
use super::check::{CheckWithSeverity, Label};
use super::column_types;
use super::draft::Draft;
use super::element::Element;
use super::measure::Scope;
use super::sql_text::{name, unquoted};
use crate::error::Result;
use crate::plan::Type;

type Labelled = (Label, Vec<CheckWithSeverity>);

const SECTIONS: [&str; 7] = ["models", "seeds", "snapshots", "sources", "unit_tests", "data_tests", "tests"];
/// A glob over a project also finds files that have only these.
const WITHOUT_TESTS: [&str; 8] =
    ["version", "analyses", "exposures", "groups", "macros", "metrics", "saved_queries", "semantic_models"];

pub fn is_this_format(root: Element) -> bool {
    let keys: Vec<&str> = root.entries().into_iter().filter_map(|(key, _)| key.text()).collect();
    keys.iter().any(|key| SECTIONS.contains(key))
        || !keys.is_empty() && keys.iter().all(|key| WITHOUT_TESTS.contains(key))
}

pub fn read(root: Element, draft: &mut Draft) {
    for (key, section) in root.entries() {
        let key_text = key.text().unwrap_or_default();
        if SECTIONS.contains(&key_text) && !section.is_list() && !section.is_null() {
            draft.leave_out(key, key_text, "this is project configuration, and only schema files are read");
            continue;
        }
        for entry in section.items() {
            match key_text {
                "models" | "snapshots" => _ = read_entry(entry, None, draft),
                "seeds" => {
                    read_entry(entry, None, draft).into_iter().for_each(|seed| draft.dataset(&seed).is_seed = true)
                }
                "sources" => {
                    entry.list("tables").into_iter().for_each(|table| _ = read_entry(table, Some(entry), draft))
                }
                "unit_tests" => draft.leave_out(entry, "a unit test", "it tests a model's SQL rather than data"),
                "data_tests" | "tests" => draft.leave_out(
                    entry,
                    "a singular test",
                    "import the project's manifest, or paste its SQL into a custom_sql check",
                ),
                _ => {}
            }
        }
    }
}

/// Gives the names of its datasets.
fn read_entry(entry: Element, source: Option<Element>, draft: &mut Draft) -> Vec<String> {
    let Some(name) = entry.get("name").and_then(Element::text) else {
        draft.leave_out(entry, "a table", "it has no name");
        return Vec::new();
    };
    let versions = versions::of(entry);
    if versions.is_empty() {
        let source_name = source.and_then(|source| source.get("name")?.text());
        return Vec::from_iter(read_table(&Table::new(entry, source), name, source_name, draft));
    }
    versions
        .iter()
        .filter_map(|(version, table)| read_table(table, &versions::table_name(name, version), None, draft))
        .collect()
}

/// As `dbt test --select tag:…` does, a check takes its column's and its table's tags too.
fn with_tags(read: Result<Labelled>, inherited: impl IntoIterator<Item = impl Into<String>>) -> Result<Labelled> {
    let (label, checks) = read?;
    let tags = IndexSet::<String>::from_iter(label.tags.into_iter().chain(inherited.into_iter().map(Into::into)));
    Ok((Label { tags: Vec::from_iter(tags), ..label }, checks))
}

fn read_table(table: &Table, table_name: &str, source: Option<&str>, draft: &mut Draft) -> Option<String> {
    if table.setting("enabled").is_some_and(|enabled| enabled.flag() == Ok(false)) {
        draft.leave_out(table.levels[0], table_name, "it is disabled, and so are its tests");
        return None;
    }
    let table_tags =
        Vec::from_iter(table.settings("tags").into_iter().flat_map(Element::items).filter_map(Element::text));
    let dataset = draft.table_of(source, table_name, table.whereabouts());
    for column in &table.columns {
        let text = |key| column.get(key).and_then(Element::text);
        if let (Some(column), Some(Type::Text)) = (text("name"), text("data_type").and_then(column_types::named)) {
            draft.read_as_text(&dataset, &unquoted(column));
        }
    }
    let columns = table.columns.iter().map(|&column| {
        let is_quoted = column.get("quote").is_some_and(|quote| quote.flag() == Ok(true));
        let column_name = column.get("name").and_then(Element::text);
        let sql = column_name.map(|column| if is_quoted { name(column) } else { column.into() });
        let tags = [column.get("config"), Some(column)].into_iter().flatten().flat_map(|place| place.list("tags"));
        (sql, tests_of(column), column.list("constraints"), Vec::from_iter(tags.filter_map(Element::text)))
    });
    for (column, tests, constraints, tags) in
        [(None, table.tests.clone(), table.constraints.clone(), Vec::new())].into_iter().chain(columns)
    {
        let tags = || tags.iter().chain(&table_tags).copied();
        for item in tests {
            let (kind, settings) = data_test::kind_and_settings(item);
            let test = GenericTest { scope: Scope::whole(&dataset), column: column.clone(), settings, table, draft };
            let read = with_tags(data_test::read(test, &kind), tags());
            draft.add(&dataset, item, &kind, read);
        }
        for item in constraints {
            draft.add(
                &dataset,
                item,
                "a constraint",
                with_tags(constraint::read(item, &dataset, column.as_deref()), tags()),
            );
        }
    }
    let is_enforced = |contract: &Element| contract.get("enforced").is_some_and(|on| on.flag() == Ok(true));
    if let Some(contract) = table.setting("contract").filter(is_enforced) {
        draft.leave_out(contract, "the contract's column types", "write them as a schema check");
    }
    if let Some(place) = table.setting("freshness").filter(|_| source.is_some())
        && let Some(read) = freshness::read(table, &dataset, draft).transpose()
    {
        draft.add(&dataset, place, &format!("the freshness of {table_name}"), with_tags(read, table_tags));
    }
    Some(dataset)
}
