//! A suite's checks, and their ids.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::dataset::{Dataset, on_empty};
use super::time::Division;
use super::variables::Variables;
use super::{connection, format};
use crate::error::Result;
use crate::learn::Sensitivity;
use crate::outcome::Status;
use crate::plan::Dialect;
use crate::rules::{self, Family, Fields, Params, Planner, Rule, Sql, Tolerance};
use crate::yaml::Item;
use crate::yaml::Key;
use crate::yaml::{Content, Node};

pub struct Check {
    pub id: String,
    /// Among the suite's datasets.
    pub dataset: usize,
    pub rule: &'static Rule,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// `Fail` or `Warn`, by its severity.
    pub on_failure: Status,
    pub on_empty: Option<Status>,
    /// As typed.
    pub fields: Vec<String>,
    pub filter: Option<Sql>,
    /// Its `query` or `expression`, as typed.
    pub sql: Option<String>,
    /// Its `query` or `expression`, and its filters, each under its key.
    pub texts: Vec<(String, Sql)>,
    /// Its bounds and its listed values, as typed.
    pub constants: Vec<String>,
    pub written_for: Option<Dialect>,
    pub target_fields: Vec<String>,
    /// Those that any of its keys uses.
    pub dotted_names: crate::plan::DottedNames,
    /// As typed.
    pub target_filter: Option<String>,
    pub tolerance: Tolerance,
    pub division: Division,
    pub sensitivity: Sensitivity,
    pub message_field: Option<String>,
    pub planner: Planner,
    pub line: usize,
    /// The included file that `line` is in. `None` for the suite's own.
    pub file: Option<PathBuf>,
    /// The template that it comes from.
    pub template: Option<String>,
    pub vars_used: Vec<String>,
    /// Its own dataset, its target and those that its query names, as positions among the suite's.
    pub datasets_read: Vec<usize>,
    /// Whether it is judged by what recorded runs have observed.
    pub learns: bool,
}

impl Check {
    pub(super) fn read(
        item: Item,
        (index, dataset): (usize, &Dataset),
        written_for: Option<Dialect>,
        datasets: &[&str],
        variables: &Variables,
    ) -> Result<Self> {
        let item = Item { name: "a check", ..item };
        if item.node.entries().is_none() {
            return Err(item.invalid("a check is a map, such as {rule: not_null, field: id}"));
        }
        let Some(named) = item.get("rule") else {
            let keys = item.entries()?;
            let near =
                crate::text::nearest("rule", keys.iter().map(|key| key.name)).map(|near| format!(", not '{near}'"));
            return Err(item.invalid(format_args!("a check needs the key 'rule'{}", near.unwrap_or_default())));
        };
        let rule = Rule::named(&named.text()?).map_err(|error| named.locate(error))?;
        let is_replaced = |key: &Key| key.name == "must_be" && item.get("must_change").is_some();
        let keys = format::of_rule(rule).map(|key| if is_replaced(key) { &format::OPTIONAL_BOUND } else { key });
        let item = Item { name: rule.name, ..item }.with_keys(keys)?;
        let fields = Params::fields_of(&item)?;
        match (rule.fields, fields.len()) {
            (Fields::One, 0) => return Err(item.invalid(format_args!("'{}' needs a 'field'", rule.name))),
            (Fields::One, 2..) => {
                return Err(item
                    .invalid(format_args!("'{}' takes one field", rule.name))
                    .with_help("write a check for each"));
            }
            (Fields::Several, 0) => return Err(item.invalid(format_args!("'{}' needs 'field' or 'fields'", rule.name))),
            _ => {}
        }
        let written_for = item.read("written_for", connection::dialect)?.or(written_for);
        ["allowed", "disallowed", "values", "corrections"]
            .into_iter()
            .flat_map(|key| item.get(key))
            .try_for_each(|list| variables.refuse_in(&list))?;
        variables.written_for.set(written_for);
        let texts = RefCell::new(Vec::new());
        let sql = |item: &Item| {
            variables.sql(item).inspect(|sql| texts.borrow_mut().push((item.name.to_owned(), sql.clone())))
        };
        let default_id = || {
            [dataset.name.as_str(), rule.name]
                .into_iter()
                .chain((!fields.is_empty()).then_some(&*fields.join("+")))
                .collect::<Vec<_>>()
                .join(".")
        };
        let severities = [("error", Status::Fail), ("warn", Status::Warn)];
        // Reading the rule reports what is wrong with these.
        let as_typed = |item: Option<Item>| item.and_then(|item| item.text().ok());
        let target = item.get("target");
        let constants = ["must_be", "allowed", "disallowed", "values"].into_iter().flat_map(|key| item.get(key));
        Ok(Self {
            id: item.read("id", Item::text)?.unwrap_or_else(default_id),
            dataset: index,
            rule,
            description: item
                .read("description", |item| Ok(item.spellings()?.join(" ").trim().to_owned()))?
                .filter(|text| !text.is_empty()),
            tags: item.read("tags", Item::spellings_and_parts)?.unwrap_or_default(),
            on_failure: item.read("severity", |item| item.choice(&severities))?.unwrap_or(Status::Fail),
            on_empty: on_empty(&item)?.or(dataset.on_empty),
            filter: item.read("filter", sql)?,
            sql: as_typed(item.get("query").or(item.get("expression"))),
            target_fields: target.and_then(|target| Params::fields_of(&target).ok()).unwrap_or_default(),
            dotted_names: super::dataset::dotted_names(item.node),
            target_filter: as_typed(target.and_then(|target| target.get("filter"))),
            tolerance: Tolerance::read(&item)?,
            division: Division::read(&item, rule, &fields, dataset.time.as_ref())?,
            sensitivity: rules::sensitivity(&item)?,
            message_field: item.read("anomaly_message_field", Item::text)?,
            planner: (rule.read)(&Params { item, fields: &fields, datasets, sql: &sql })?,
            fields,
            texts: texts.take(),
            constants: Vec::from_iter(constants.map(|own| canonical(own.node, &[]).to_string())),
            written_for,
            line: item.line,
            file: None,
            template: None,
            vars_used: variables.take_used(),
            datasets_read: datasets_read(&item, index, datasets),
            learns: rule.family == Family::Monitor || rules::wants_usual(&item) || item.get("must_change").is_some(),
        })
    }
}

/// It goes by the words of a query, so a column that has a dataset's name counts too.
fn datasets_read(item: &Item, own: usize, datasets: &[&str]) -> Vec<usize> {
    let lower_case = |item: Option<Item>| item.and_then(|item| item.node.text()).unwrap_or_default().to_lowercase();
    let target = lower_case(item.get("target").and_then(|target| target.get("dataset")));
    let query = lower_case(item.get("query"));
    let is_named = |name: &str| name == target || crate::text::has_word(&query, name);
    (0..datasets.len()).filter(|index| *index == own || is_named(&datasets[*index].to_lowercase())).collect()
}

/// Checks that would share a default id each add a hash of their parameters, so that no id depends on position.
pub fn with_unique_ids(mut checks: Vec<(Item, Check)>) -> Result<Vec<Check>> {
    // Triage decisions hang on the id, so rewording a check changes it only if nothing else tells two checks apart.
    let wording = ["rule", "field", "fields", "description", "tags", "severity"];
    for ignored in [&wording[..], &wording[..3]] {
        let mut sharing: HashMap<String, usize> = HashMap::new();
        checks.iter().for_each(|(_, check)| *sharing.entry(check.id.clone()).or_default() += 1);
        for (item, check) in
            checks.iter_mut().filter(|(item, check)| item.get("id").is_none() && sharing[&check.id] > 1)
        {
            let hash = blake3::hash(canonical(item.node, ignored).to_string().as_bytes());
            check.id = format!("{}.{}", check.id, &hash.to_hex()[..6]);
        }
    }
    let mut lines: HashMap<String, (&str, usize)> = HashMap::new();
    for (item, check) in &mut checks {
        if item.get("id").is_none() {
            // Only exact copies are left, and they are interchangeable.
            let numbered = (2..).map(|number| format!("{}.{number}", check.id));
            check.id =
                [check.id.clone()].into_iter().chain(numbered).find(|id| !lines.contains_key(id)).unwrap_or_default();
        }
        if let Some((file, line)) = lines.insert(check.id.clone(), (item.file, check.line)) {
            let other_file = if file == item.file { String::new() } else { format!(" of {file}") };
            let place = item.get("id").unwrap_or(*item);
            return Err(place
                .invalid(format_args!("the id '{}' is taken by the check on line {line}{other_file}", check.id))
                .with_help("ids must differ"));
        }
    }
    Ok(checks.into_iter().map(|(_, check)| check).collect())
}

/// The same for any layout, quoting or order of keys.
pub fn canonical(node: &Node, ignored: &[&str]) -> Json {
    match &node.content {
        Content::Scalar(text, _) => text.trim_end_matches('\n').into(),
        Content::List(items) => items.iter().map(|item| canonical(item, &[])).collect(),
        Content::Map(entries) => {
            let mut entries: Vec<_> = entries.iter().filter(|entry| !ignored.contains(&entry.key.as_str())).collect();
            entries.sort_by_key(|entry| &entry.key);
            entries
                .iter()
                .map(|entry| Json::from(vec![entry.key.as_str().into(), canonical(&entry.value, &[])]))
                .collect()
        }
    }
}
