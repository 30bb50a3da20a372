//! SodaCL, the check files of Soda 3: their sections, and the checks that are not a metric with a threshold.

mod check;
mod definitions;
mod metric;
mod over_time;

use self::check::{SodaCheck, text_and_settings};
pub use self::definitions::Definitions;
use self::definitions::{scope_of, table_and_filter};
use self::over_time::OverTime;
use super::check::{Check, CheckWithSeverity, Label};
use super::draft::Draft;
use super::element::Element;
use super::grouped_query::GroupedQuery;
use super::measure::{Measure, Scope};
use super::sql_text;
use super::threshold::Threshold;
use crate::error::{Result, fail};
use crate::yaml::Yaml;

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

pub fn is_this_format(root: Element) -> bool {
    let starts = ["checks for ", "filter ", "configurations for ", "for each "];
    let mut keys = root.entries().into_iter().filter_map(|(key, _)| key.text());
    keys.any(|key| ["checks", "variables"].contains(&key) || starts.iter().any(|start| key.starts_with(start)))
}

pub fn read<'a>(root: Element<'a>, definitions: &Definitions<'a>, draft: &mut Draft) {
    for (key, body) in root.entries() {
        let header = key.text().unwrap_or_default();
        if let Some(table) = header.strip_prefix("checks for ") {
            match scope_of(table, None, &[], definitions, draft) {
                Ok(scope) => read_checks(body.items(), Some(&scope), definitions, draft),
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
                    read_checks(body.list("checks"), Some(&scope), definitions, draft);
                }
            }
        } else if header == "checks" {
            read_checks(body.items(), None, definitions, draft);
        } else if !(header == "variables" || header.starts_with("filter ") || header.starts_with("configurations for "))
        {
            draft.leave_out(key, header, "rowcall has nothing like this section");
        }
    }
}

/// Without a scope, a check is a query and belongs to the first table that this reads.
fn read_checks<'a>(items: Vec<Element<'a>>, scope: Option<&Scope>, definitions: &Definitions<'a>, draft: &mut Draft) {
    for item in items {
        let (text, settings) = text_and_settings(item);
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
        let mut check = SodaCheck { text: text.trim(), scope, settings, definitions, draft };
        if check.text != "group by" {
            let read = check.read(None);
            draft.add(&dataset, item, text, read);
        } else if let Err(error) = check.read_group_by() {
            draft.leave_out(item, text, error);
        }
    }
}

impl SodaCheck<'_, '_> {
    /// `groups` is the query of the `group by` that it stands under.
    fn read(mut self, groups: Option<&GroupedQuery>) -> Result<(Label, Vec<CheckWithSeverity>)> {
        if groups.is_none() {
            self.scope = self.scope.and(self.settings.text("filter")?);
        }
        let description = self.settings.text("name")?.map(String::from);
        let (label, checks) = if let Some(groups) = groups {
            self.of_groups(groups)?
        } else if self.text == "schema" {
            self.schema()?
        } else if self.text == "failed rows" {
            self.failed_rows()?
        } else if let Some(rest) = self.text.strip_prefix("values in ") {
            self.reference(rest)?
        } else if let Some(other) = self.text.strip_prefix("row_count same as ") {
            self.same_row_count(other)?
        } else {
            metric::read(&mut self)?
        };
        self.settings.ignore(&HARMLESS);
        self.settings.finish()?;
        checks.iter().try_for_each(|each| require_variables(&each.check, &self.draft.vars))?;
        Ok((Label { description, ..label }, checks))
    }

    fn read_group_by(&mut self) -> Result<()> {
        let (query, fields) = (self.settings.required("query")?.scalar()?, self.settings.texts("fields")?);
        let groups = GroupedQuery::new(query, fields, &self.scope.dataset, self.draft)?;
        let items = self.settings.required("checks")?.items();
        self.settings.ignore(&["group_limit", "group_name", "name", "attributes"]);
        self.settings.finish()?;
        for item in items {
            let (text, settings) = text_and_settings(item);
            let (text, scope) = (text.unwrap_or_default().trim(), self.scope.clone());
            let check = SodaCheck { text, scope, settings, definitions: self.definitions, draft: self.draft };
            let read = check.read(Some(&groups));
            self.draft.add(&self.scope.dataset, item, text, read);
        }
        Ok(())
    }

    fn of_groups(&mut self, groups: &GroupedQuery) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let (over_time, text) = OverTime::split(self.text);
        let (column, _, threshold) = metric::parts(text);
        let kind = over_time.as_ref().map_or("group_by", OverTime::name);
        let label = Label::new(&self.scope.dataset, kind, &[column.to_owned()]);
        if let Some(over_time) = over_time {
            let Some(metric) = groups.metric(column) else {
                fail!("only a plain count, sum, average, minimum or maximum of each group can be followed over time");
            };
            return Ok((label, over_time.checks(self, metric, threshold)?));
        }
        let levels = self.thresholds(threshold)?.into_iter().zip([false, true]);
        let level = |(accepted, only_warns): (Option<Threshold>, bool)| {
            Some(CheckWithSeverity { check: groups.check(column, &accepted?), only_warns })
        };
        Ok((label, levels.filter_map(level).collect()))
    }

    fn counting(
        &mut self,
        kind: &str,
        fields: &[String],
        measure: &Measure,
    ) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let [fail, warn] = self.alerts()?;
        let fail = fail.or(warn.is_none().then(Threshold::zero));
        Ok((Label::new(&self.scope.dataset, kind, fields), measure.levels(fail, warn)))
    }

    fn other_scope(&mut self, text: &str, data_source: Option<&str>) -> Result<Scope> {
        // A bare name means a table of the check's own schema, which may be its own.
        let is_bare = data_source.is_none() && table_and_filter(text).0.schema.is_none();
        let beside = if is_bare { &[] } else { std::slice::from_ref(&self.scope.dataset) };
        scope_of(text, data_source, beside, self.definitions, self.draft)
    }

    fn failed_rows(&mut self) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let measure = match self.settings.text("fail condition")? {
            Some(condition) => Measure::rows_meeting(&self.scope, condition),
            None => Measure::rows_of(&self.draft.query(self.settings.required("fail query")?.scalar()?)?),
        };
        self.counting("failed_rows", &[], &measure)
    }

    fn reference(&mut self, text: &str) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let must_exist = !text.contains(" must not exist in ");
        let sides = text.split_once(if must_exist { " must exist in " } else { " must not exist in " });
        let Some((ours, theirs)) = sides else { fail!("expected `values in (a) must exist in table (b)`") };
        let (table, keys) = theirs.trim().split_once('(').or(theirs.trim().split_once(' ')).unwrap_or((theirs, ""));
        let (fields, keys) = (metric::arguments(ours), metric::arguments(keys));
        if fields.is_empty() || fields.len() != keys.len() {
            fail!("it needs as many columns on one side as on the other");
        }
        let target = self.other_scope(table, None)?;
        let measure = match must_exist {
            true => Measure::orphans(&self.scope, &fields, &target, &keys, true),
            false => Measure::matches(&self.scope, &fields, &target, &keys),
        };
        self.counting("reference", &fields, &measure)
    }

    fn same_row_count(&mut self, other: &str) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let (table, data_source) = other.split_once(" in ").unzip();
        let other = self.other_scope(table.unwrap_or(other), data_source)?;
        // A reconciliation's filter would otherwise narrow both sides.
        let filter = other.filter.as_deref().or(self.scope.filter.as_ref().map(|_| "TRUE")).map(Yaml::text);
        let target = Check::new("").with("dataset", Yaml::text(&other.dataset)).with_some("filter", filter);
        let check = self.scope.check("row_count_reconciliation", &[]).with("target", Yaml::Map(target.keys));
        Ok((Label::new(&self.scope.dataset, "same_row_count", &[other.dataset]), CheckWithSeverity::failing(check)))
    }

    fn schema(&mut self) -> Result<(Label, Vec<CheckWithSeverity>)> {
        let mut checks = Vec::new();
        for (level, only_warns) in [("fail", false), ("warn", true)] {
            let mut columns: Vec<(String, Yaml)> = Vec::new();
            for (key, value) in self.settings.take(level).map(Element::entries).unwrap_or_default() {
                let condition = key.text().unwrap_or_default();
                let typed: Vec<(Element, Option<Element>)> = match condition {
                    "when required column missing" => value.items().into_iter().map(|column| (column, None)).collect(),
                    "when wrong column type" => {
                        value.entries().into_iter().map(|(column, ty)| (column, Some(ty))).collect()
                    }
                    "when schema changes" if value.text() == Some("any") => {
                        let check = self.draft.unchanged_columns(&self.scope.dataset)?.suffixed("changes");
                        checks.push(CheckWithSeverity { check, only_warns });
                        continue;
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
                    let declared = declared.map(Element::scalar).transpose()?;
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
                checks.push(CheckWithSeverity {
                    check: Check::new("schema").with("columns", Yaml::Map(columns)),
                    only_warns,
                });
            }
        }
        if checks.is_empty() {
            fail!("nothing of it is left");
        }
        Ok((Label::new(&self.scope.dataset, "schema", &[]), checks))
    }
}

/// Soda fills variables in anywhere, and from its command line. A suite needs a default, and fills only SQL in.
fn require_variables(check: &Check, vars: &[(String, String)]) -> Result<()> {
    for (key, text) in check.texts() {
        for name in text.split("${").skip(1).map(|rest| rest.split('}').next().unwrap_or(rest)) {
            if !["filter", "query"].contains(&key) {
                fail!("it has the variable ${{{name}}} outside a filter or a query");
            }
            if !vars.iter().any(|(known, default)| known == name && !default.contains("${")) {
                fail!("the variable ${{{name}}} needs a plain default under `variables:`");
            }
        }
    }
    Ok(())
}
