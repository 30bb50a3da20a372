//! dbt's schema files: data tests, constraints and source freshness.

use super::dbt_utils;
use super::draft::{Draft, Graded, Label, Yaml};
use super::item::{Item, Settings};
use super::measure::{Measure, Scope, max_age};
use super::sql_text::{name, unquoted};
use super::threshold::Threshold;
use super::validity::{Condition, Literal, Validity};
use crate::error::{Error, Result, fail};

const SECTIONS: [&str; 7] = ["models", "seeds", "snapshots", "sources", "unit_tests", "data_tests", "tests"];
/// A glob over a project also finds files that have only these.
const WITHOUT_TESTS: [&str; 8] =
    ["version", "analyses", "exposures", "groups", "macros", "metrics", "saved_queries", "semantic_models"];

/// Settings that change no verdict.
const HARMLESS: [&str; 7] = ["store_failures", "store_failures_as", "schema", "database", "alias", "meta", "group"];

/// One use of a generic test.
pub struct Test<'a, 'b> {
    pub scope: Scope,
    column: Option<String>,
    pub settings: Settings<'a>,
    pub draft: &'b mut Draft,
}

pub fn is_its(root: Item) -> bool {
    let keys: Vec<&str> = root.entries().into_iter().filter_map(|(key, _)| key.text()).collect();
    keys.iter().any(|key| SECTIONS.contains(key))
        || !keys.is_empty() && keys.iter().all(|key| WITHOUT_TESTS.contains(key))
}

pub fn read(root: Item, draft: &mut Draft) {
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

fn tests_of(owner: Item) -> Vec<Item> {
    [owner.list("tests"), owner.list("data_tests")].concat()
}

/// A setting that may stand under `config`, or beside it as in older versions.
fn configured<'a>(owner: Item<'a>, key: &str) -> Option<Item<'a>> {
    owner.get("config").and_then(|config| config.entry(key)).or(owner.entry(key))
}

fn read_table(table: Item, source: Option<Item>, draft: &mut Draft) {
    let Some(table_name) = table.get("name").and_then(Item::text) else {
        return draft.leave_out(table, "a table", "it has no name");
    };
    let owners = [Some(table), source].into_iter().flatten();
    if owners.filter_map(|owner| configured(owner, "enabled")).any(|enabled| enabled.flag() == Ok(false)) {
        return draft.leave_out(table, table_name, "it is disabled, and so are its tests");
    }
    let alias = table.get("identifier").or(configured(table, "alias")).and_then(Item::text);
    let dataset = draft.table_of(source.and_then(|source| source.get("name")?.text()), table_name, alias);
    let columns = table.list("columns").into_iter().map(|column| {
        let is_quoted = column.get("quote").is_some_and(|quote| quote.flag() == Ok(true));
        (
            column,
            column.get("name").and_then(Item::text).map(|column| if is_quoted { name(column) } else { column.into() }),
        )
    });
    for (owner, column) in [(table, None)].into_iter().chain(columns) {
        for item in tests_of(owner) {
            let (kind, settings) = kind_and_settings(item);
            let test = Test { scope: Scope::whole(&dataset), column: column.clone(), settings, draft };
            let read = test.read(&kind);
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
        let read = source_freshness(&dataset, inherited("loaded_at_field"), [Some(freshness), of_source], draft);
        draft.add(&dataset, freshness, &format!("the freshness of {table_name}"), read);
    }
}

fn kind_and_settings(item: Item) -> (String, Settings) {
    let (kind, body) = match (item.get("test_name"), &item.entries()[..]) {
        (Some(kind), _) => (kind, item),
        (None, [(kind, body)]) => (*kind, *body),
        (None, _) => return (item.text().unwrap_or("a test with more than one name").to_owned(), Settings::default()),
    };
    let mut settings = Settings::of([body.get("config"), body.get("arguments"), Some(body)].into_iter().flatten());
    settings.ignore(&["config", "arguments", "test_name"]);
    (kind.text().unwrap_or_default().to_owned(), settings)
}

impl Test<'_, '_> {
    fn read(mut self, kind: &str) -> Result<(Label, Vec<Graded>)> {
        if self.settings.flag("enabled")? == Some(false) {
            fail!("it is disabled");
        }
        self.column = self.sql("column_name")?.or(self.column);
        self.scope.filter = self.sql("where")?;
        let short = kind.strip_prefix("dbt_utils.").or(kind.strip_prefix("dbt.")).unwrap_or(kind);
        let measure = match short {
            "not_null" | "not_null_where" => Measure::nulls(&self.scope.clone(), &self.field()?),
            "unique" | "unique_where" => Measure::repeated_values(&self.scope.clone(), &[self.field()?], true),
            "accepted_values" => self.listed_values(true)?,
            "relationships" => self.relationship(None, None)?,
            _ => dbt_utils::measure(short, &mut self)?,
        };

        let mut accepted = |key| -> Result<_> {
            Ok(self
                .settings
                .text(key)?
                .map_or(Ok(Threshold::zero()), |text| Threshold::parse(text).map(|bad| bad.negated())))
        };
        let (error, warn) = (accepted("error_if")??, accepted("warn_if")??);
        let error = match self.settings.text("severity")?.map(str::to_lowercase).as_deref() {
            None | Some("error") => Some(error),
            Some("warn") => None,
            Some(other) => fail!("its severity is '{other}', rather than warn or error"),
        };
        let anything = Threshold::All(Vec::new());
        let warn = Some(warn).filter(|warn| warn.refuses_more_than(error.as_ref().unwrap_or(&anything)));
        let is_plain = error.iter().chain(&warn).all(|accepted| accepted.tolerated_count() == Some(0));
        if self.settings.text("limit")?.is_some_and(|limit| limit == "0" || !is_plain) {
            fail!("its limit changes the count that its thresholds see");
        }

        let column: Vec<String> = self.column.iter().map(|column| unquoted(column)).collect();
        let usual = Label::new(&self.scope.dataset, short, &column);
        let label = Label {
            id: self.settings.text("name")?.map_or(usual.id, String::from),
            description: self.settings.text("description")?.map(String::from),
            tags: self.settings.texts("tags")?,
        };
        self.settings.ignore(&HARMLESS);
        self.settings.finish()?;
        Ok((label, Graded::levels(&measure, error, warn)))
    }

    /// An argument that dbt pastes into its SQL.
    pub fn sql(&mut self, key: &str) -> Result<Option<String>> {
        self.settings.text(key)?.map(without_jinja).transpose()
    }

    pub fn required_sql(&mut self, key: &str) -> Result<String> {
        without_jinja(self.settings.required(key)?.scalar()?)
    }

    pub fn sql_list(&mut self, key: &str) -> Result<Vec<String>> {
        self.settings.texts(key)?.iter().map(|text| without_jinja(text)).collect()
    }

    pub fn has_column(&self) -> bool {
        self.column.is_some()
    }

    /// The tested column as a field of the dataset.
    pub fn field(&mut self) -> Result<String> {
        let column = self.column.as_deref().ok_or_else(|| Error::new("it names no column"))?;
        Ok(field(self.draft, &self.scope.dataset, &without_jinja(column)?))
    }

    /// The dataset that `ref('a')` or `source('a', 'b')` names.
    pub fn other_table(&mut self, key: &str) -> Result<Scope> {
        let text = self.settings.required(key)?.scalar()?;
        let call = text.trim().trim_start_matches("{{").trim_end_matches("}}").trim();
        let (function, arguments) = call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or_default();
        let quoted = |argument: &str| {
            let argument = argument.trim();
            ['\'', '"'].into_iter().find_map(|mark| Some(argument.strip_prefix(mark)?.strip_suffix(mark)?.to_owned()))
        };
        let arguments: Option<Vec<String>> = arguments.split(',').map(quoted).collect();
        Ok(Scope::whole(&match (function.trim(), arguments.as_deref()) {
            ("ref", Some([model] | [_, model])) => self.draft.table(model),
            ("source", Some([source, table])) => self.draft.table_of(Some(source), table, None),
            _ => fail!("its `{key}` is '{text}', rather than ref('model') or source('source', 'table')"),
        }))
    }

    /// dbt counts the different values that are wrong, not the rows.
    pub fn listed_values(&mut self, are_allowed: bool) -> Result<Measure> {
        let (field, listed) = (self.field()?, self.settings.required("values")?);
        let is_quoted = self.settings.flag("quote")?.unwrap_or(true);
        let texts = listed
            .items()
            .into_iter()
            .map(|value| without_jinja(value.text().unwrap_or(if is_quoted { "None" } else { "NULL" })));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        if texts.is_empty() || !listed.is_list() {
            fail!("its `values` is not a list of values");
        }
        let literals = match is_quoted {
            true => Some(texts.iter().map(|text| Literal::text(text)).collect()),
            false if listed.items().into_iter().all(Item::is_number_or_flag) => Some(Literal::list(listed)?),
            false => None,
        };
        let (rows, passing) = match literals.map(|literals| vec![Condition::OneOf(literals)]) {
            Some(listed) => {
                let validity = if are_allowed {
                    Validity::requiring(listed)
                } else {
                    Validity { invalid: listed, ..Validity::default() }
                };
                (validity.invalid_count(&self.scope, &field)?, validity.sound(&field))
            }
            None => {
                let passing =
                    format!("{} {}IN ({})", name(&field), if are_allowed { "" } else { "NOT " }, texts.join(", "));
                (Measure::rows_breaking(&self.scope, &passing), passing)
            }
        };
        let failing = self.scope.and(Some(&format!("NOT ({passing})")));
        let values = Measure::number(failing.select(&format!("COUNT(DISTINCT {})", name(&field))));
        Ok(rows.counted_by(values.with_metric(failing.check("unique_count", &[field]))))
    }

    pub fn relationship(&mut self, from: Option<&str>, to: Option<&str>) -> Result<Measure> {
        let (ours, target) = (self.field()?, self.other_table("to")?.and(to));
        let theirs = self.required_sql("field")?;
        let theirs = field(self.draft, &target.dataset, &theirs);
        Ok(Measure::orphans(&self.scope.and(from), &[ours], &target, &[theirs], false))
    }
}

fn without_jinja(text: &str) -> Result<String> {
    if text.contains("{{") || text.contains("{%") {
        fail!("'{}' has Jinja, which only dbt can fill in", text.trim());
    }
    Ok(text.trim().to_owned())
}

/// Where dbt takes a column it also takes an expression, which becomes a computed field.
pub fn field(draft: &mut Draft, dataset: &str, sql: &str) -> String {
    let column = unquoted(sql);
    if name(&column) == sql || !column.contains(['(', '|', '+', '*', ':']) {
        return column;
    }
    let computed = &mut draft.dataset(dataset).computed;
    let position = computed.iter().position(|(_, known)| known == sql).unwrap_or_else(|| {
        computed.push((format!("expression_{}", computed.len() + 1), sql.to_owned()));
        computed.len() - 1
    });
    computed[position].0.clone()
}

fn constraint(item: Item, dataset: &str, column: Option<&str>) -> Result<(Label, Vec<Graded>)> {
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
    Ok((Label::new(dataset, kind, &fields), checks.into_iter().flat_map(Graded::failing).collect()))
}

/// `levels` has the table's settings, then those of its source, which fill the gaps.
fn source_freshness(
    dataset: &str,
    loaded_at: Option<Item>,
    levels: [Option<Item>; 2],
    draft: &mut Draft,
) -> Result<(Label, Vec<Graded>)> {
    let Some(loaded_at) = loaded_at.and_then(Item::text) else {
        fail!("it has no loaded_at_field to read from a file")
    };
    let setting = |key| levels.into_iter().flatten().find_map(|level| level.entry(key)).filter(|it| !it.is_null());
    let filter = setting("filter").map(|filter| without_jinja(filter.scalar()?)).transpose()?;
    let fields = [field(draft, dataset, &without_jinja(loaded_at)?)];
    let mut checks = Vec::new();
    for (key, only_warns) in [("error_after", false), ("warn_after", true)] {
        let Some(limit) = setting(key) else { continue };
        let mut limit = Settings::of([limit]);
        let max_age = max_age(limit.required("count")?.scalar()?, limit.required("period")?.scalar()?)?;
        let scope = Scope::whole(dataset).and(filter.as_deref());
        checks.push(Graded { check: scope.check("freshness", &fields).with("max_age", max_age), only_warns });
    }
    Ok((Label::new(dataset, "freshness", &fields), checks))
}
