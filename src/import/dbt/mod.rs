//! dbt's schema files: data tests, constraints and source freshness.

mod data_test;
mod freshness;
mod generic_test;
mod utils;

use self::generic_test::{GenericTest, without_jinja};
use super::check::{CheckWithSeverity, Label};
use super::draft::Draft;
use super::element::{Element, Settings};
use super::measure::{Measure, Scope};
use super::sql_text::{name, unquoted};
use super::threshold::Threshold;
use crate::error::{Result, fail};
use crate::yaml::Yaml;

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
                "models" | "seeds" | "snapshots" => read_table(entry, None, draft),
                "sources" => entry.list("tables").into_iter().for_each(|table| read_table(table, Some(entry), draft)),
                "unit_tests" => draft.leave_out(entry, "a unit test", "it tests a model's SQL rather than data"),
                "data_tests" | "tests" => {
                    draft.leave_out(entry, "a singular test", "paste its SQL into a custom_sql check")
                }
                _ => {}
            }
        }
    }
}

fn tests_of(owner: Element) -> Vec<Element> {
    [owner.list("tests"), owner.list("data_tests")].concat()
}

/// A setting that may stand under `config`, or beside it as in older versions.
fn configured<'a>(owner: Element<'a>, key: &str) -> Option<Element<'a>> {
    owner.get("config").and_then(|config| config.entry(key)).or(owner.entry(key))
}

fn read_table(table: Element, source: Option<Element>, draft: &mut Draft) {
    let Some(table_name) = table.get("name").and_then(Element::text) else {
        return draft.leave_out(table, "a table", "it has no name");
    };
    let owners = [Some(table), source].into_iter().flatten();
    if owners.filter_map(|owner| configured(owner, "enabled")).any(|enabled| enabled.flag() == Ok(false)) {
        return draft.leave_out(table, table_name, "it is disabled, and so are its tests");
    }
    let alias = table.get("identifier").or(configured(table, "alias")).and_then(Element::text);
    let dataset = draft.table_of(source.and_then(|source| source.get("name")?.text()), table_name, alias);
    let columns = table.list("columns").into_iter().map(|column| {
        let is_quoted = column.get("quote").is_some_and(|quote| quote.flag() == Ok(true));
        (
            column,
            column
                .get("name")
                .and_then(Element::text)
                .map(|column| if is_quoted { name(column) } else { column.into() }),
        )
    });
    for (owner, column) in [(table, None)].into_iter().chain(columns) {
        for item in tests_of(owner) {
            let (kind, settings) = data_test::kind_and_settings(item);
            let test = GenericTest { scope: Scope::whole(&dataset), column: column.clone(), settings, draft };
            let read = data_test::read(test, &kind);
            draft.add(&dataset, item, &kind, read);
        }
        for item in owner.list("constraints") {
            draft.add(&dataset, item, "a constraint", constraint(item, &dataset, column.as_deref()));
        }
    }
    if let Some(contract) =
        configured(table, "contract").filter(|it| it.get("enforced").is_some_and(|on| on.flag() == Ok(true)))
    {
        draft.leave_out(contract, "the contract's column types", "write them as a schema check");
    }
    for version in table.list("versions") {
        if [version].into_iter().chain(version.list("columns")).any(|owner| !tests_of(owner).is_empty()) {
            draft.leave_out(version, "the tests of a model's version", "only the model's own tests are read");
        }
    }
    let inherited = |key| configured(table, key).or(source.and_then(|source| configured(source, key)));
    if let Some(freshness) = inherited("freshness").filter(|item| source.is_some() && !item.is_null()) {
        let of_source = source.and_then(|source| configured(source, "freshness"));
        let read = freshness::read(&dataset, inherited("loaded_at_field"), [Some(freshness), of_source], draft);
        draft.add(&dataset, freshness, &format!("the freshness of {table_name}"), read);
    }
}

fn constraint(item: Element, dataset: &str, column: Option<&str>) -> Result<(Label, Vec<CheckWithSeverity>)> {
    let mut settings = Settings::of([item]);
    let kind = settings.required("type")?.scalar()?;
    let fields: Vec<String> =
        column.map(String::from).into_iter().chain(settings.texts("columns")?).map(|it| unquoted(&it)).collect();
    let scope = Scope::whole(dataset);
    let checks = match kind {
        "not_null" | "unique" | "primary_key" if fields.is_empty() => fail!("it names no column"),
        "not_null" => vec![scope.check("not_null", &fields)],
        "unique" => vec![scope.check("unique", &fields).with("ignore_nulls", Yaml::plain(true))],
        "primary_key" => vec![scope.check("unique", &fields), scope.check("not_null", &fields)],
        "check" => {
            let condition = without_jinja(settings.required("expression")?.scalar()?)?;
            vec![Measure::rows_breaking(&scope, &condition).check(&Threshold::zero())]
        }
        _ => fail!("one of the type {kind} is not read", help = "write it as a test"),
    };
    Ok((Label::new(dataset, kind, &fields), checks.into_iter().flat_map(CheckWithSeverity::failing).collect()))
}
