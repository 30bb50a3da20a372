//! SodaCL, the check files of Soda 3: their sections, and the checks that are not a metric with a threshold.

use std::collections::HashMap;

use super::draft::{Check, Draft, Graded, Label, Yaml};
use super::item::{Item, Settings};
use super::measure::{self, Measure, Scope};
use super::soda_metric;
use super::sql_text::{self, TableName, unquoted};
use super::threshold::Threshold;
use crate::error::{Error, Result, fail};

/// Settings that change no verdict.
const HARMLESS: [&str; 7] = [
    "attributes",
    "identity",
    "samples limit",
    "samples columns",
    "collect failed rows",
    "failed rows query",
    "failed rows file",
];

/// What checks refer to by name. Tables and columns are in lower case.
#[derive(Default)]
pub struct Shared<'a> {
    /// By table and the filter's name.
    filters: HashMap<(String, String), Item<'a>>,
    /// Settings such as `valid values`, by table and column.
    pub configurations: HashMap<(String, String), Vec<(String, Item<'a>)>>,
}

/// One check, with its settings.
pub struct Line<'a, 'b> {
    pub text: &'a str,
    pub scope: Scope,
    pub settings: Settings<'a>,
    pub shared: &'b Shared<'a>,
    pub draft: &'b mut Draft,
}

pub fn is_its(root: Item) -> bool {
    let starts = ["checks for ", "filter ", "configurations for ", "for each "];
    let mut keys = root.entries().into_iter().filter_map(|(key, _)| key.text());
    keys.any(|key| ["checks", "variables"].contains(&key) || starts.iter().any(|start| key.starts_with(start)))
}

/// `shop.orders [daily]` as `shop.orders` and `daily`.
fn table_and_filter(text: &str) -> (TableName, Option<String>) {
    let text = text.trim();
    let (table, filter) = match text.strip_suffix(']').and_then(|text| text.rsplit_once('[')) {
        Some((table, filter)) if !table.is_empty() && !table.ends_with('.') => (table, Some(filter.trim().to_owned())),
        _ => (text, None),
    };
    let table = table.trim();
    let is_one_name = unquoted(table) != table && !unquoted(table).contains(['"', '`', ']']);
    let (schema, name) = table.rsplit_once('.').filter(|_| !is_one_name).unzip();
    let schema = schema.map(|schema| schema.split('.').map(unquoted).collect::<Vec<_>>().join(".").to_lowercase());
    (TableName { schema, name: unquoted(name.unwrap_or(table)) }, filter)
}

impl<'a> Shared<'a> {
    pub fn gather(&mut self, root: Item<'a>, draft: &mut Draft) {
        for (header, body) in root.entries().into_iter().filter_map(|(key, body)| Some((key.text()?, body))) {
            let entries = body.entries().into_iter().filter_map(|(key, value)| Some((key.text()?, value)));
            if header == "variables" && is_its(root) {
                draft
                    .vars
                    .extend(entries.filter_map(|(name, value)| Some((name.to_owned(), value.text()?.to_owned()))));
            } else if let Some((table, Some(name))) = header.strip_prefix("filter ").map(table_and_filter) {
                self.filters.extend(body.get("where").map(|condition| ((table.name.to_lowercase(), name), condition)));
            } else if let Some((table, _)) = header.strip_prefix("configurations for ").map(table_and_filter) {
                for (setting, column, value) in
                    entries.filter_map(|(key, value)| key.split_once(" for ").map(|(a, b)| (a, b, value)))
                {
                    let of_column =
                        self.configurations.entry((table.name.to_lowercase(), unquoted(column).to_lowercase()));
                    of_column.or_default().push((setting.to_owned(), value));
                }
            }
        }
    }
}

pub fn read<'a>(root: Item<'a>, shared: &Shared<'a>, draft: &mut Draft) {
    for (key, body) in root.entries() {
        let header = key.text().unwrap_or_default();
        if let Some(table) = header.strip_prefix("checks for ") {
            match scope_of(table, None, &[], shared, draft) {
                Ok(scope) => read_checks(body.items(), Some(&scope), shared, draft),
                Err(error) => draft.leave_out(key, &format!("all {header}"), error),
            }
        } else if header.starts_with("for each dataset") || header.starts_with("for each table") {
            let tables = [body.list("datasets"), body.list("tables")].concat();
            let names: Vec<&str> = tables.iter().map(|table| table.text().unwrap_or("%")).collect();
            let excluded: Vec<&str> = names.iter().filter_map(|name| name.strip_prefix("exclude ")).collect();
            for (item, name) in tables.iter().zip(&names).filter(|(_, name)| !name.starts_with("exclude ")) {
                let name = name.trim_start_matches("include ");
                if [name].iter().chain(&excluded).any(|name| name.contains(['%', '*'])) {
                    draft.leave_out(
                        *item,
                        &format!("the checks for each {name}"),
                        "only the warehouse knows which tables a pattern means; list them",
                    );
                } else if !excluded.iter().any(|other| other.eq_ignore_ascii_case(name)) {
                    let scope = Scope::whole(&draft.table_in(&table_and_filter(name).0, &[]));
                    read_checks(body.list("checks"), Some(&scope), shared, draft);
                }
            }
        } else if header == "checks" {
            read_checks(body.items(), None, shared, draft);
        } else if !(header == "variables" || header.starts_with("filter ") || header.starts_with("configurations for "))
        {
            draft.leave_out(key, header, "rowcall has nothing like this section");
        }
    }
}

/// `beside` is as for [`Draft::table_in`].
fn scope_of(
    text: &str,
    data_source: Option<&str>,
    beside: &[String],
    shared: &Shared,
    draft: &mut Draft,
) -> Result<Scope> {
    if text.contains("${") {
        fail!("its table is named by a variable");
    }
    let (mut table, filter) = table_and_filter(text);
    if let Some(source) = data_source.map(|source| source.trim().to_lowercase()) {
        table.schema = Some(table.schema.map_or(source.clone(), |schema| format!("{source}.{schema}")));
    }
    let condition = filter.map(|name| {
        let condition = shared.filters.get(&(table.name.to_lowercase(), name.clone()));
        condition.ok_or_else(|| Error::new(format!("none of the files has `filter {} [{name}]`", table.name)))?.scalar()
    });
    let condition = condition.transpose()?;
    Ok(Scope::whole(&draft.table_in(&table, beside)).and(condition))
}

/// Without a scope, a check is a query and belongs to the first table that this reads.
fn read_checks<'a>(items: Vec<Item<'a>>, scope: Option<&Scope>, shared: &Shared<'a>, draft: &mut Draft) {
    for item in items {
        let (text, settings) = match item.entries()[..] {
            [(text, settings)] => (text.text(), Settings::of([settings])),
            _ => (item.text(), Settings::default()),
        };
        let Some(text) = text else {
            draft.leave_out(item, "a check", "its settings must be indented under it");
            continue;
        };
        let Some(scope) = scope.cloned().or_else(|| {
            let query = settings.keys().into_iter().find(|key| key.ends_with(" query"))?;
            let tables = sql_text::tables(settings.peek(query)?.text()?).ok()?;
            Some(Scope::whole(&draft.table_in(tables.first()?, &[])))
        }) else {
            draft.leave_out(item, text, "it names no table");
            continue;
        };
        let dataset = scope.dataset.clone();
        let read = Line { text: text.trim(), scope, settings, shared, draft }.read();
        draft.add(&dataset, item, text, read);
    }
}

impl Line<'_, '_> {
    fn read(mut self) -> Result<(Label, Vec<Graded>)> {
        self.scope = self.scope.and(self.settings.text("filter")?);
        let description = self.settings.text("name")?.map(String::from);
        let (label, checks) = if self.text == "schema" {
            self.schema()?
        } else if self.text == "failed rows" {
            self.failed_rows()?
        } else if let Some(rest) = self.text.strip_prefix("values in ") {
            self.reference(rest)?
        } else if let Some(other) = self.text.strip_prefix("row_count same as ") {
            self.same_row_count(other)?
        } else {
            soda_metric::read(&mut self)?
        };
        self.settings.ignore(&HARMLESS);
        self.settings.finish()?;
        checks
            .iter()
            .try_for_each(|graded| require_variables(&Yaml::Map(graded.check.keys.clone()), &self.draft.vars))?;
        Ok((Label { description, ..label }, checks))
    }

    /// The numbers that pass at the levels `fail` and `warn`, which state the numbers that don't.
    pub fn alerts(&mut self) -> Result<[Option<Threshold>; 2]> {
        let mut level = |key| -> Result<_> {
            let refused = self.settings.text(key)?.map(|text| Threshold::parse(text.trim().trim_start_matches("when")));
            Ok(refused.transpose()?.map(|refused| refused.negated()))
        };
        Ok([level("fail")?, level("warn")?])
    }

    fn counting(&mut self, kind: &str, fields: &[String], measure: &Measure) -> Result<(Label, Vec<Graded>)> {
        let [fail, warn] = self.alerts()?;
        let fail = fail.or(warn.is_none().then(Threshold::zero));
        Ok((Label::new(&self.scope.dataset, kind, fields), Graded::levels(measure, fail, warn)))
    }

    fn other_scope(&mut self, text: &str, data_source: Option<&str>) -> Result<Scope> {
        // A bare name means a table of the check's own schema, which may be its own.
        let is_bare = data_source.is_none() && table_and_filter(text).0.schema.is_none();
        let beside = if is_bare { &[] } else { std::slice::from_ref(&self.scope.dataset) };
        scope_of(text, data_source, beside, self.shared, self.draft)
    }

    fn failed_rows(&mut self) -> Result<(Label, Vec<Graded>)> {
        let measure = match self.settings.text("fail condition")? {
            Some(condition) => Measure::rows_meeting(&self.scope, condition),
            None => Measure::rows_of(&self.draft.query(self.settings.required("fail query")?.scalar()?)?),
        };
        self.counting("failed_rows", &[], &measure)
    }

    fn reference(&mut self, text: &str) -> Result<(Label, Vec<Graded>)> {
        let must_exist = !text.contains(" must not exist in ");
        let sides = text.split_once(if must_exist { " must exist in " } else { " must not exist in " });
        let Some((ours, theirs)) = sides else { fail!("expected `values in (a) must exist in table (b)`") };
        let (table, keys) = theirs.trim().split_once('(').or(theirs.trim().split_once(' ')).unwrap_or((theirs, ""));
        let (fields, keys) = (soda_metric::arguments(ours), soda_metric::arguments(keys));
        if fields.is_empty() || fields.len() != keys.len() {
            fail!("it needs as many columns on one side as on the other");
        }
        let target = self.other_scope(table, None)?;
        let measure = match must_exist {
            true => Measure::orphans(&self.scope, &fields, &target, &keys, true),
            false => Measure::rows_of(&measure::matching(&self.scope, &fields, &target, &keys, "EXISTS")),
        };
        self.counting("reference", &fields, &measure)
    }

    fn same_row_count(&mut self, other: &str) -> Result<(Label, Vec<Graded>)> {
        let (table, data_source) = other.split_once(" in ").unzip();
        let other = self.other_scope(table.unwrap_or(other), data_source)?;
        // A reconciliation's filter would otherwise narrow both sides.
        let filter = other.filter.as_deref().or(self.scope.filter.as_ref().map(|_| "TRUE")).map(Yaml::text);
        let target = Check::new("").with("dataset", Yaml::text(&other.dataset)).with_some("filter", filter);
        let check = self.scope.check("row_count_reconciliation", &[]).with("target", Yaml::Map(target.keys));
        Ok((Label::new(&self.scope.dataset, "same_row_count", &[other.dataset]), Graded::failing(check)))
    }

    fn schema(&mut self) -> Result<(Label, Vec<Graded>)> {
        let mut checks = Vec::new();
        for (level, only_warns) in [("fail", false), ("warn", true)] {
            let mut columns: Vec<(String, Yaml)> = Vec::new();
            for (key, value) in self.settings.take(level).map(Item::entries).unwrap_or_default() {
                let condition = key.text().unwrap_or_default();
                let typed: Vec<(Item, Option<Item>)> = match condition {
                    "when required column missing" => value.items().into_iter().map(|column| (column, None)).collect(),
                    "when wrong column type" => {
                        value.entries().into_iter().map(|(column, ty)| (column, Some(ty))).collect()
                    }
                    _ => {
                        self.draft.leave_out(
                            key,
                            &format!("schema, {condition}"),
                            "a schema check has only names and types",
                        );
                        continue;
                    }
                };
                for (column, declared) in typed {
                    let column_name = column.scalar()?;
                    let declared = declared.map(Item::scalar).transpose()?;
                    let ty = declared
                        .and_then(|declared| self.draft.column_type(&self.scope.dataset, column_name, declared));
                    if let (Some(declared), None) = (declared, ty) {
                        self.draft.leave_out(
                            column,
                            &format!("the type of {column_name}"),
                            format!("files have no one type for {declared}"),
                        );
                    }
                    columns.retain(|(known, _)| known != column_name || ty.is_none());
                    if columns.iter().all(|(known, _)| known != column_name) {
                        columns.push((column_name.to_owned(), Yaml::plain(ty.unwrap_or("any"))));
                    }
                }
            }
            if !columns.is_empty() {
                checks.push(Graded { check: Check::new("schema").with("columns", Yaml::Map(columns)), only_warns });
            }
        }
        if checks.is_empty() {
            fail!("nothing of it is left");
        }
        Ok((Label::new(&self.scope.dataset, "schema", &[]), checks))
    }
}

/// Soda fills variables in anywhere, and from its command line. A suite needs a default, and fills only SQL in.
fn require_variables(value: &Yaml, vars: &[(String, String)]) -> Result<()> {
    let mut pending = vec![("", value)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Yaml::Map(entries) => pending.extend(entries.iter().map(|(key, value)| (key.as_str(), value))),
            Yaml::List(values) => pending.extend(values.iter().map(|value| (key, value))),
            Yaml::Text(text) | Yaml::Plain(text) => {
                for name in text.split("${").skip(1).map(|rest| rest.split('}').next().unwrap_or(rest)) {
                    if !["filter", "query"].contains(&key) {
                        fail!("it has the variable ${{{name}}} outside a filter or a query");
                    }
                    if !vars.iter().any(|(known, default)| known == name && !default.contains("${")) {
                        fail!("the variable ${{{name}}} needs a plain default under `variables:`");
                    }
                }
            }
        }
    }
    Ok(())
}
