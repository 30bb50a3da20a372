//! dbt's `manifest.json`, which has every test with its settings resolved, its relation and its compiled SQL.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;

use super::generic_test::GenericTest;
use super::table::Table;
use super::{compiling, constraint, data_test, expectations, freshness, profile, project, with_tags};
use crate::error::{Error, Result, fail, invalid};
use crate::import::check::{CheckWithSeverity, Label};
use crate::import::column_types;
use crate::import::draft::{Draft, Whereabouts};
use crate::import::element::{Element, Settings};
use crate::import::measure::{Measure, Scope, nested};
use crate::import::sql_text::{self, name, require_unshadowed, unquoted};
use crate::plan::{Dialect, Type};
use crate::yaml::{Content, Kind, MapEntry, Node};

/// Their rule says the same in any warehouse.
const AS_RULES: [&str; 4] = ["not_null", "unique", "accepted_values", "relationships"];
const UTILS_AS_RULES: [&str; 6] = [
    "accepted_range",
    "expression_is_true",
    "not_accepted_values",
    "not_empty_string",
    "relationships_where",
    "unique_combination_of_columns",
];
const VERDICT_SETTINGS: [&str; 3] = ["severity", "error_if", "warn_if"];

#[derive(Deserialize)]
pub struct Manifest {
    metadata: Json,
    nodes: IndexMap<String, Resource>,
    #[serde(default)]
    sources: IndexMap<String, Resource>,
    #[serde(default)]
    macros: IndexMap<String, Macro>,
    #[serde(default)]
    unit_tests: IndexMap<String, serde::de::IgnoredAny>,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(Deserialize)]
struct Macro {
    #[serde(default)]
    depends_on: Json,
}

/// A model, a seed, a snapshot, a source's table or a test.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    name: String,
    resource_type: String,
    original_file_path: String,
    description: Option<String>,
    tags: Vec<String>,
    config: Json,
    unrendered_config: Json,
    depends_on: Json,
    package_name: String,
    /// Whether it is a package's, and another table has its name.
    #[serde(skip)]
    is_namesake: bool,
    relation_name: Option<String>,
    database: Option<String>,
    schema: Option<String>,
    #[serde(alias = "identifier")]
    alias: Option<String>,
    version: Json,
    source_name: Option<String>,
    freshness: Json,
    loaded_at_field: Json,
    columns: IndexMap<String, Json>,
    constraints: Json,
    test_metadata: Json,
    attached_node: Option<String>,
    #[serde(alias = "compiled_sql")]
    compiled_code: Option<String>,
    #[serde(alias = "raw_sql")]
    raw_code: String,
}

/// JSON as the readers of schema files take it.
fn as_node(json: &Json) -> Node {
    let entry = |(key, value): (&String, &Json)| MapEntry { key: key.clone(), line: 0, value: as_node(value) };
    let content = match json {
        Json::Null => Content::Scalar(String::new(), Kind::Null),
        Json::Bool(flag) => Content::Scalar(flag.to_string(), Kind::Boolean),
        Json::Number(number) => Content::Scalar(number.to_string(), Kind::Number),
        Json::String(text) => Content::Scalar(text.clone(), Kind::Text),
        Json::Array(items) => Content::List(items.iter().map(as_node).collect()),
        Json::Object(entries) => Content::Map(entries.iter().map(entry).collect()),
    };
    Node::new(0, content)
}

impl Resource {
    fn parents(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.depends_on["nodes"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    fn has_freshness(&self) -> bool {
        ["error_after", "warn_after"].iter().any(|bound| !self.freshness[bound]["count"].is_null())
    }

    /// The name of its dataset, which is added if it is new.
    fn dataset(&self, draft: &mut Draft) -> String {
        let table = match &self.version {
            Json::Null => self.name.clone(),
            version => super::versions::table_name(&self.name, version.to_string().trim_matches('"')),
        };
        let owner = self.source_name.as_deref().or(self.is_namesake.then_some(&self.package_name));
        let kept = Whereabouts { database: None, schema: self.schema.as_deref(), alias: self.alias.as_deref() };
        let dataset = draft.table_of(owner, &table, kept);
        draft.dataset(&dataset).relation = self.relation_name.clone();
        draft.dataset(&dataset).is_seed |= self.resource_type == "seed";
        dataset
    }
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| {
            Error::io(format_args!("can't read {}", path.display()), &error)
                .with_help("`dbt compile` or `dbt build` writes it")
        })?;
        let mut manifest: Self = serde_json::from_slice(&bytes).map_err(|error| {
            invalid!("{} is not a manifest of dbt: {error}", path.display(), help = "`dbt compile` writes one")
        })?;
        manifest.path = path.to_owned();
        let mut packages = HashMap::<String, HashSet<String>>::new();
        for table in manifest.nodes.values().filter(|node| node.resource_type != "test") {
            packages.entry(table.name.clone()).or_default().insert(table.package_name.clone());
        }
        for node in manifest.nodes.values_mut().filter(|node| manifest.metadata["project_name"] != *node.package_name) {
            node.is_namesake = packages.get(&node.name).is_some_and(|packages| packages.len() > 1);
        }
        Ok(manifest)
    }

    pub fn adapter(&self) -> &str {
        self.metadata["adapter_type"].as_str().unwrap_or_default()
    }

    /// Its tests would read the tables of whichever target it was compiled for.
    pub fn require_target(&self, name: &str) -> Result<()> {
        let models = self.nodes.values().filter(|node| node.resource_type == "model");
        let places = models.filter_map(|model| {
            let (database, own_schema) = (model.database.as_deref(), model.config["schema"].as_str());
            Some(profile::Place { database, schema: model.schema.as_deref()?, own_schema })
        });
        match profile::other_target(&self.path, name, &Vec::from_iter(places)) {
            Some(other) => fail!(
                "the manifest was compiled for the target '{other}', and names its tables in place of those of '{name}'",
                help = "run `dbt compile --target {name}`, and import again"
            ),
            None => Ok(()),
        }
    }

    /// Says so where dbt has written a date into the SQL of these checks.
    fn tell_of_frozen_date(&self, owner: &Resource, sql: &str, checks: &mut [CheckWithSeverity]) {
        // The manifest has a filter only as dbt has filled it in.
        let filter = [&owner.unrendered_config["where"], &owner.config["where"], &owner.freshness["filter"]];
        let filter = filter.into_iter().find_map(Json::as_str).unwrap_or_default();
        let file = project::folder(&self.path)
            .and_then(|folder| std::fs::read_to_string(folder.join(&owner.original_file_path)).ok());
        let written =
            format!("{} {} {}", owner.raw_code, owner.test_metadata["kwargs"], file.as_deref().unwrap_or(filter));
        let difference = compiling::frozen_date(sql, &written, self.metadata["generated_at"].as_str()).map(|date| {
            format!("dbt wrote {date} into this SQL when it compiled the test, and it stays until the next import.")
        });
        checks.iter_mut().for_each(|each| each.check.differences.extend(difference.clone()));
    }

    fn resource(&self, id: &str) -> Option<&Resource> {
        self.nodes.get(id).or(self.sources.get(id))
    }

    pub fn add_to(&self, draft: &mut Draft) {
        let place = as_node(&Json::Null);
        let mut tests: Vec<&Resource> = self.nodes.values().filter(|node| node.resource_type == "test").collect();
        tests.sort_by_key(|test| (&test.original_file_path, &test.name));
        let tested: HashSet<&str> = tests.iter().flat_map(|test| test.parents()).collect();
        for (_, source) in
            self.sources.iter().filter(|(id, source)| !tested.contains(id.as_str()) && !source.has_freshness())
        {
            let is_there = |other: &&Resource| other.name == source.name && other.schema == source.schema;
            let tables_there = self.nodes.values().chain(self.sources.values()).filter(is_there).count();
            if let Some(schema) = source.schema.as_ref().filter(|_| tables_there == 1) {
                draft.set_aside(schema, source.alias.as_ref().unwrap_or(&source.name));
            }
        }
        let mut typed = HashSet::new();
        for test in tests {
            draft.file = test.original_file_path.clone();
            let Some(home) = self.home(test) else {
                draft.leave_out(Element::Value(&place), &test.name, "the project has no table to put it under");
                continue;
            };
            let dataset = home.dataset(draft);
            let is_new = typed.insert(dataset.clone());
            for (column, own) in home.columns.iter().filter(|_| is_new) {
                if own["data_type"].as_str().and_then(column_types::named) == Some(Type::Text) {
                    draft.read_as_text(&dataset, column);
                }
            }
            let read = self.checks(test, &dataset, draft);
            draft.add(&dataset, Element::Value(&place), &test.name, read);
        }
        for model in self.nodes.values() {
            if model.config["contract"]["enforced"] == true {
                draft.file = model.original_file_path.clone();
                let what = format!("the column types of {}'s contract", model.name);
                draft.leave_out(Element::Value(&place), &what, "write them as a schema check");
            }
            let of_columns = model.columns.iter().map(|(column, own)| (Some(name(column)), &own["constraints"]));
            for (column, constraints) in [(None, &model.constraints)].into_iter().chain(of_columns) {
                for constraint in constraints.as_array().into_iter().flatten().map(as_node) {
                    let dataset = model.dataset(draft);
                    draft.file = model.original_file_path.clone();
                    let read = constraint::read(Element::Value(&constraint), &dataset, column.as_deref());
                    draft.add(&dataset, Element::Value(&place), "a constraint", with_tags(read, &model.tags));
                }
            }
        }
        for source in self.sources.values().filter(|source| source.has_freshness()) {
            let settings =
                as_node(&serde_json::json!({"freshness": source.freshness, "loaded_at_field": source.loaded_at_field}));
            let dataset = source.dataset(draft);
            draft.file = source.original_file_path.clone();
            if let Some(mut read) =
                freshness::read(&Table::new(Element::Value(&settings), None), &dataset, draft).transpose()
            {
                if let (Ok((_, checks)), Some(filter)) = (&mut read, source.freshness["filter"].as_str()) {
                    self.tell_of_frozen_date(source, filter, checks);
                }
                draft.add(
                    &dataset,
                    Element::Value(&place),
                    &format!("the freshness of {}", source.name),
                    with_tags(read, &source.tags),
                );
            }
        }
        draft
            .left_out
            .extend(self.unit_tests.keys().map(|test| format!("{test}: it tests a model's SQL rather than data")));
        draft.left_out.extend(project::changed_since(&self.path).map(|file| {
            format!("{file}: any change since the manifest was written; run `dbt compile`, and import again")
        }));
    }

    /// What a generic test is about. A test of a source names that source only in its `model`.
    fn subject(&self, test: &Resource) -> Option<&Resource> {
        let attached = test.attached_node.as_deref().and_then(|id| self.resource(id));
        attached.or_else(|| self.referred_to(test, test.test_metadata["kwargs"]["model"].as_str()?))
    }

    /// The one among a test's parents that `ref(…)` or `source(…)` names.
    fn referred_to(&self, test: &Resource, call: &str) -> Option<&Resource> {
        let has = |word: &str| ['\'', '"'].iter().any(|quote| call.contains(&format!("{quote}{word}{quote}")));
        let is_it = |parent: &&Resource| {
            has(&parent.name)
                && parent
                    .source_name
                    .as_deref()
                    .map_or(call.contains("ref("), |source| call.contains("source(") && has(source))
        };
        let found: IndexMap<&str, &Resource> =
            test.parents().filter_map(|id| Some((id, self.resource(id).filter(is_it)?))).collect();
        (found.len() == 1).then(|| found[0])
    }

    /// The table that a test is listed under. An ephemeral model is none, so the search goes on among its parents.
    fn home<'m>(&'m self, test: &'m Resource) -> Option<&'m Resource> {
        let mut near: Vec<&Resource> = self.subject(test).into_iter().chain([test]).collect();
        for index in 0..self.nodes.len() + self.sources.len() {
            let Some(next) = near.get(index).copied() else { break };
            if next.resource_type != "test" && next.relation_name.is_some() {
                return Some(next);
            }
            near.extend(next.parents().filter_map(|id| self.resource(id)));
        }
        self.nodes
            .values()
            .chain(self.sources.values())
            .find(|node| node.resource_type != "test" && node.relation_name.is_some())
    }

    fn checks(&self, test: &Resource, dataset: &str, draft: &mut Draft) -> Result<(Label, Vec<CheckWithSeverity>)> {
        if test.config["enabled"] == false {
            fail!("it is disabled");
        }
        let description = test.description.clone().filter(|text| !text.trim().is_empty());
        // As `dbt test --select tag:…` does, a test takes its table's tags too.
        let inherited = self.subject(test).into_iter().flat_map(|subject| &subject.tags);
        let tags =
            indexmap::IndexSet::<String>::from_iter(test.tags.iter().chain(inherited).cloned()).into_iter().collect();
        let label = Label { id: test.name.clone(), description, tags };
        let verdict = as_node(&Json::from_iter(VERDICT_SETTINGS.map(|key| (key, test.config[key].clone()))));
        let (error, warn) = data_test::thresholds(&mut Settings::of([Element::Value(&verdict)]))?;
        let counts_rows = test.config["fail_calc"].as_str().is_none_or(|count| count.eq_ignore_ascii_case("count(*)"))
            && test.config["limit"].is_null();
        if test.test_metadata["namespace"] == "elementary" {
            return Ok((label, self.as_generic(test, dataset, draft, data_test::read)?.1));
        }
        let as_rules = |mut generic: GenericTest, kind: &str| {
            generic.settings.ignore(&VERDICT_SETTINGS);
            data_test::take_scope(&mut generic)?;
            let measure = match kind.split_once('.') {
                Some(("dbt_expectations", kind)) => {
                    expectations::measure(kind, &mut generic, test.compiled_code.as_deref())?
                }
                Some(("dbt_utils", kind)) if UTILS_AS_RULES.contains(&kind) => data_test::measure(kind, &mut generic)?,
                None if AS_RULES.contains(&kind) => data_test::measure(kind, &mut generic)?,
                _ => fail!("it has no rule"),
            };
            generic.settings.finish()?;
            Ok(measure.with_its_count().levels(error.clone(), warn.clone()))
        };
        let rules = if counts_rows && self.is_as_published(test) && !self.rewrites_where(test) {
            self.as_generic(test, dataset, draft, as_rules).ok()
        } else {
            None
        };
        // dbt's own SQL is surer than a query that rowcall has put together.
        let is_usable = |checks: &Vec<CheckWithSeverity>| {
            test.compiled_code.is_none() || checks.iter().all(|each| each.check.rule != "custom_sql")
        };
        let mut checks = match rules.filter(is_usable) {
            Some(checks) => checks,
            None => self.compiled(test, draft)?.levels(error, warn),
        };
        let sql = test.compiled_code.as_deref().or(test.config["where"].as_str());
        self.tell_of_frozen_date(test, sql.unwrap_or_default(), &mut checks);
        Ok((label, checks))
    }

    /// Whether the test is the one that its name suggests, and not the project's own macro of that name.
    fn is_as_published(&self, test: &Resource) -> bool {
        let package = test.test_metadata["namespace"].as_str().unwrap_or("dbt");
        let Some(kind) = test.test_metadata["name"].as_str() else { return false };
        let called = |depends_on: &Json| {
            let ids = depends_on["macros"].as_array().into_iter().flatten().filter_map(Json::as_str);
            Vec::from_iter(ids.filter(|id| id.ends_with(&format!("test_{kind}"))).map(str::to_owned))
        };
        // A published test hands over to a macro such as `default__test_unique`, which a project may replace too.
        let direct = called(&test.depends_on);
        let dispatched = direct.iter().filter_map(|id| self.macros.get(id)).flat_map(|own| called(&own.depends_on));
        direct.iter().cloned().chain(dispatched).all(|id| id.starts_with(&format!("macro.{package}.")))
    }

    /// A project's own `get_where_subquery` may fill in placeholders, so only the compiled SQL has the real condition.
    fn rewrites_where(&self, test: &Resource) -> bool {
        let is_own = |id: &String| id.ends_with("get_where_subquery") && !id.starts_with("macro.dbt.");
        test.config["where"].is_string() && self.macros.keys().any(is_own)
    }

    /// Reads a generic test's arguments as those of a schema file.
    fn as_generic<T>(
        &self,
        test: &Resource,
        dataset: &str,
        draft: &mut Draft,
        read: impl FnOnce(GenericTest, &str) -> Result<T>,
    ) -> Result<T> {
        let mut arguments = test.test_metadata["kwargs"].as_object().cloned().unwrap_or_default();
        if self.subject(test).is_none_or(|subject| subject.relation_name.is_none()) {
            fail!("it is about no table");
        }
        // dbt pastes these into SQL, where an escape has the warehouse's meaning, and `a.b` may be a struct's member.
        let is_pasted_oddly = |key: &str| match &arguments.get(key) {
            Some(Json::Array(values)) => {
                values.iter().filter_map(Json::as_str).any(|value| value.contains(['\\', '\'']))
            }
            Some(Json::String(column)) => {
                !unquoted(column).chars().all(|letter| letter.is_alphanumeric() || "_ ".contains(letter))
            }
            _ => false,
        };
        if ["values", "column_name", "field"].into_iter().any(is_pasted_oddly) {
            fail!("an argument is SQL");
        }
        arguments.remove("model");
        if let Some(call) = arguments.get("to").and_then(Json::as_str) {
            let target = self.referred_to(test, call).filter(|target| target.relation_name.is_some());
            let target = target.ok_or_else(|| Error::new("its `to` is no table"))?.dataset(draft);
            draft.latest_versions.insert(format!("dataset {}", target.to_lowercase()), target.clone());
            arguments.insert("to".to_owned(), format!("ref('dataset {target}')").into());
        }
        arguments.extend(
            VERDICT_SETTINGS.into_iter().chain(["where"]).map(|key| (key.to_owned(), test.config[key].clone())),
        );
        let (arguments, owner) = (
            as_node(&Json::Object(arguments)),
            as_node(&self.subject(test).map_or(Json::Null, |subject| serde_json::json!({"config": subject.config, "columns": Vec::from_iter(subject.columns.values())}))),
        );
        let kind = [&test.test_metadata["namespace"], &test.test_metadata["name"]]
            .into_iter()
            .filter_map(Json::as_str)
            .collect::<Vec<_>>()
            .join(".");
        let (table, settings) = (Table::new(Element::Value(&owner), None), Settings::of([Element::Value(&arguments)]));
        read(GenericTest { scope: Scope::whole(dataset), column: None, settings, table: &table, draft }, &kind)
    }

    /// The number that dbt takes of the test's own SQL.
    fn compiled(&self, test: &Resource, draft: &mut Draft) -> Result<Measure> {
        let Some(mut sql) = test.compiled_code.as_deref().map(tidied) else {
            fail!("the manifest does not have its SQL", help = "run `dbt compile`, and import again");
        };
        if compiling::reads_no_rows(&sql) {
            fail!("its SQL reads no rows, since dbt ran with --empty", help = "run `dbt compile`, and import again");
        }
        if sql_text::tables(&sql).is_ok_and(|tables| tables.is_empty()) {
            fail!(
                "its SQL reads no table, since dbt found its answer while compiling it",
                help = "write it as a schema check"
            );
        }
        if draft.target.connection.is_none() {
            let mut tables: Vec<&Resource> = self.nodes.values().chain(self.sources.values()).collect();
            // One name may start with another.
            tables.sort_by_key(|table| std::cmp::Reverse(table.relation_name.as_ref().map(String::len)));
            for table in tables {
                if let Some(relation) = table.relation_name.as_ref().filter(|relation| sql.contains(*relation)) {
                    let dataset = table.dataset(draft);
                    require_unshadowed(&sql, relation, &dataset)?;
                    sql = sql.replace(relation, &name(&dataset));
                }
            }
        }
        if let Some(limit) = test.config["limit"].as_u64() {
            sql = format!("SELECT *\nFROM {} AS failures\nLIMIT {limit}", nested(&sql));
        }
        Ok(match test.config["fail_calc"].as_str().filter(|count| !count.eq_ignore_ascii_case("count(*)")) {
            Some(count) => Measure::number(format!("SELECT COALESCE({count}, 0)\nFROM {} AS failures", nested(&sql))),
            None => Measure::rows_of(&sql),
        })
    }

    pub fn dialect(&self) -> Option<Dialect> {
        Dialect::named(self.adapter())
    }
}

/// Without the blank lines that Jinja leaves, unless a quoted text could hold some.
fn tidied(sql: &str) -> String {
    let sql = sql.trim().trim_end_matches(';').trim_end();
    if sql.lines().any(|line| line.matches('\'').count() % 2 == 1) || sql.contains("$$") || sql.contains("\"\"\"") {
        return sql.to_owned();
    }
    sql.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
