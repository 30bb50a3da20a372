//! The suite file, read and validated. Nothing here opens a dataset.

mod check;
mod connection;
mod dataset;
pub mod document;
mod format;
mod read;
mod read_flags;
pub mod reference;
mod revision;
mod time;
mod variables;

use std::path::{Path, PathBuf};

pub use check::Check;
pub use dataset::{Dataset, Location};
pub use read_flags::ReadFlags;
pub use revision::{CheckEdit, Revision, replace_text};
pub use time::Time;

use crate::error::{Result, fail, invalid};
use crate::plan::Connection;
use crate::sql::print::Style;
use crate::text::suggestion;
use crate::yaml;
use crate::yaml::Item;
use variables::Variables;

const FILE_NAMES: [&str; 2] = ["rowcall.yaml", "rowcall.yml"];

/// What the command line changes in a suite.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub vars: Vec<(String, String)>,
    /// A dataset's name, and the path that replaces its own.
    pub paths: Vec<(String, String)>,
}

pub struct Suite {
    /// Paths in the suite are relative to its folder.
    pub file: PathBuf,
    /// As it was read.
    pub text: String,
    pub style: Style,
    pub max_record_anomalies: usize,
    /// With the overrides applied.
    pub vars: Vec<(String, String)>,
    /// As the file has them.
    pub default_vars: Vec<(String, String)>,
    pub connections: Vec<Connection>,
    pub datasets: Vec<Dataset>,
    pub checks: Vec<Check>,
}

impl Suite {
    /// `path` is a suite file, or a folder with a `rowcall.yaml`.
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Self> {
        let mut file = path.to_owned();
        if path.is_dir() {
            let Some(found) = FILE_NAMES.iter().map(|name| path.join(name)).find(|file| file.exists()) else {
                let place = if path == Path::new(".") { "this folder".to_owned() } else { path.display().to_string() };
                fail!(
                    "there is no rowcall.yaml in {place}",
                    help = "name a suite, write one with `rowcall init FILE`, or try `rowcall demo`"
                );
            };
            file = found.strip_prefix(".").map_or(found.clone(), Path::to_owned);
        }
        Self::parse(&yaml::read(&file)?, &file, overrides)
    }

    /// `file` need not exist.
    pub fn parse(text: &str, file: &Path, overrides: &Overrides) -> Result<Self> {
        let name = file.display().to_string();
        let root = yaml::parse(text, &name)?;
        let root = Item { file: &name, name: "the suite", line: root.line, node: &root };
        if root.node.entries().is_none() {
            return Err(root
                .invalid("this is not a suite, which starts with `version: 1` and `datasets:`")
                .with_help("`rowcall init FILE` writes one"));
        }
        if let Some(version) = root.get("version").filter(|version| version.node.text() != Some("1")) {
            let found = version.node.text().unwrap_or_default();
            return Err(version
                .invalid(format_args!("this rowcall reads suites of version 1, not '{found}'"))
                .with_help("upgrade it, or use `rowcall import` for another tool's file"));
        }
        // Keys that start with `x-` are the user's own, as a place for anchors.
        let own = |entry: &&yaml::MapEntry| !entry.key.starts_with("x-");
        let entries = root.node.entries().into_iter().flatten().filter(own).cloned().collect();
        let root = Item { node: &yaml::Node { line: root.line, content: yaml::Content::Map(entries) }, ..root };
        let root = root.with_keys(format::SUITE)?;

        let variables = Variables::read(root.get("vars"), &overrides.vars)?;
        let connections = root.read("connections", Item::entries)?.unwrap_or_default();
        let connections = connections.into_iter().map(connection::read).collect::<Result<Vec<_>>>()?;
        let items = root.require("datasets")?.entries()?;
        let names: Vec<&str> = items.iter().map(|item| item.name).collect();
        if let Some((unknown, _)) = overrides.paths.iter().find(|(name, _)| !names.contains(&name.as_str())) {
            fail!("--path names no dataset '{unknown}'", help = "{}", suggestion(unknown, names));
        }
        let written_for = root.read("written_for", connection::dialect)?;
        let (mut datasets, mut checks) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            if let Some(twin) = names[..index].iter().find(|name| name.to_lowercase() == item.name.to_lowercase()) {
                return Err(item
                    .invalid(format_args!("SQL can't tell the dataset '{}' from '{twin}'", item.name))
                    .with_help("rename one"));
            }
            let path = overrides.paths.iter().rev().find(|(name, _)| name == item.name).map(|(_, path)| path.as_str());
            variables.written_for.set(item.read("written_for", connection::dialect)?.or(written_for));
            let dataset = Dataset::read(*item, &variables, &connections, path)?;
            for check in item.get("checks").iter().flat_map(Item::items) {
                checks.push((check, Check::read(check, (index, &dataset), &names, &variables)?));
            }
            datasets.push(dataset);
        }
        for (_, check) in &mut checks {
            check.datasets_read = dataset::with_inputs(&check.datasets_read, &datasets);
        }
        Ok(Self {
            file: file.to_owned(),
            text: text.to_owned(),
            style: Style {
                dialect: root.read("dialect", connection::dialect)?.unwrap_or_default(),
                quote_identifiers: root.read("quote_identifiers", Item::flag)?.unwrap_or(false),
            },
            max_record_anomalies: root.read("max_record_anomalies", Item::count)?.unwrap_or(100),
            default_vars: variables.defaults.clone(),
            vars: variables.into_values()?,
            connections,
            datasets,
            checks: check::with_unique_ids(checks)?,
        })
    }

    /// The folder that the suite's paths start from.
    pub fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    pub fn check_named(&self, id: &str) -> Result<usize> {
        let ids = self.checks.iter().map(|check| check.id.as_str());
        ids.clone()
            .position(|own| own == id)
            .ok_or_else(|| invalid!("no check '{id}'", help = "{}", suggestion(id, ids)))
    }

    /// The checks that any selector names by id, dataset or `tag:`; all of them without a selector.
    pub fn select(&self, selectors: &[String]) -> Result<Vec<usize>> {
        let labels = |check: &Check| {
            let tags = check.tags.iter().map(|tag| format!("tag:{tag}"));
            tags.chain([check.id.clone(), self.datasets[check.dataset].name.clone()]).collect::<Vec<_>>()
        };
        let labels: Vec<Vec<String>> = self.checks.iter().map(labels).collect();
        if let Some(unused) = selectors.iter().find(|selector| !labels.iter().any(|own| own.contains(selector))) {
            let known: indexmap::IndexSet<&str> = labels.iter().flatten().map(String::as_str).collect();
            fail!("--select '{unused}' selects no check", help = "{}", suggestion(unused, known));
        }
        if self.checks.is_empty() {
            fail!("{} has no checks", self.file.display(), help = "add some under a dataset's `checks`");
        }
        let chosen =
            |index: &usize| selectors.is_empty() || selectors.iter().any(|selector| labels[*index].contains(selector));
        Ok((0..self.checks.len()).filter(chosen).collect())
    }

    /// The line of the file on which the check at this position starts.
    pub fn line_of(&self, check: usize) -> usize {
        self.checks[check].line
    }
}
