//! The suite file, read and validated. Nothing here opens a dataset.

mod check;
mod connection;
mod dataset;
pub mod document;
mod format;
mod include;
mod read;
mod read_flags;
pub mod reference;
mod revision;
mod template;
mod time;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use check::Check;
pub use connection::as_yaml as connection_yaml;
pub use dataset::{Dataset, Location};
pub use read_flags::ReadFlags;
pub use revision::{CheckEdit, Revision, replace_text};
pub use time::Time;

use crate::error::{Result, fail, invalid};
use crate::plan::Connection;
use crate::rules::Sql;
use crate::sql::print::Style;
use crate::text::suggestion;
use crate::yaml;
use crate::yaml::Item;
use include::SuiteFiles;
use template::Templates;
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
    /// The files that `include` joins to it.
    pub included: Vec<PathBuf>,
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
        let file = Self::file_at(path)?;
        Self::parse(&yaml::read(&file)?, &file, overrides)
    }

    /// A check's own dataset, those that it names, and those that any of them is made from.
    pub fn read_by<'a>(&'a self, check: &'a Check) -> impl Iterator<Item = &'a Dataset> + Clone {
        check.datasets_read.iter().map(|index| &self.datasets[*index])
    }

    /// A check's own SQL, and that of the datasets that it reads.
    pub fn sql_of<'a>(&'a self, check: &'a Check) -> impl Iterator<Item = &'a Sql> + Clone {
        check.texts.iter().map(|(_, sql)| sql).chain(self.read_by(check).flat_map(Dataset::sql))
    }

    /// One connection of a suite file, which need have no datasets.
    pub fn connection_named(path: &Path, name: &str) -> Result<Connection> {
        let file = Self::file_at(path)?;
        let all = connections_in(&SuiteFiles::read(&yaml::read(&file)?, &file)?)?;
        let names = all.iter().map(|connection| connection.name.as_str());
        let missing =
            || invalid!("{} has no connection '{name}'", file.display(), help = "{}", suggestion(name, names));
        all.iter().find(|connection| connection.name == name).cloned().ok_or_else(missing)
    }

    fn file_at(path: &Path) -> Result<PathBuf> {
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
        Ok(file)
    }

    /// `file` need not exist.
    pub fn parse(text: &str, file: &Path, overrides: &Overrides) -> Result<Self> {
        let files = SuiteFiles::read(text, file)?;
        let variables = Variables::read(files.named("vars")?.into_iter().map(|(_, item)| item), &overrides.vars)?;
        let (connections, templates) = (connections_in(&files)?, Templates(files.named("templates")?));
        if files.setting("datasets", |_| Ok(()))?.is_none() {
            files.0[0].root().require("datasets")?;
        }
        let (places, items): (Vec<usize>, Vec<Item>) = files.named("datasets")?.into_iter().unzip();
        let names: Vec<&str> = items.iter().map(|item| item.name).collect();
        if let Some((unknown, _)) = overrides.paths.iter().find(|(name, _)| !names.contains(&name.as_str())) {
            fail!("--path names no dataset '{unknown}'", help = "{}", suggestion(unknown, names));
        }
        for (name, path) in &overrides.paths {
            if path.trim().is_empty() {
                fail!(
                    "--path gives '{name}' an empty path",
                    help = "see whether a shell variable is unset; the current folder is `.`"
                );
            }
            if overrides.paths.iter().any(|other| other.0 == *name && other.1 != *path) {
                fail!(
                    "--path gives '{name}' two paths, and only one would be checked",
                    help = "give a glob or a folder"
                );
            }
        }

        let (mut datasets, mut checks) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            if let Some(twin) = names[..index].iter().find(|name| name.to_lowercase() == item.name.to_lowercase()) {
                return Err(item
                    .invalid(format_args!("SQL can't tell the dataset '{}' from '{twin}'", item.name))
                    .with_help("rename one"));
            }
            let path = overrides.paths.iter().find(|(name, _)| name == item.name).map(|(_, path)| path.as_str());
            let written_for = item.get("written_for").or(files.inherited(places[index], "written_for"));
            variables.written_for.set(written_for.as_ref().map(connection::dialect).transpose()?);
            let mut dataset = Dataset::read(*item, &variables, &connections, path)?;
            dataset.start_paths_from(&files.0[places[index]].folder);
            // A template from another file was written in that file's dialect, whichever dataset uses it.
            let read = |place: usize, check: Item| {
                let of_template = files.inherited(place, "written_for").filter(|_| place != places[index]);
                let written_for = of_template.as_ref().map(connection::dialect).transpose()?.or(dataset.written_for);
                Check::read(check, (index, &dataset), written_for, &names, &variables)
            };
            let own = item
                .get("checks")
                .iter()
                .flat_map(Item::items)
                .map(|check| Ok((places[index], check, read(places[index], check)?)))
                .collect::<Result<Vec<_>>>()?;
            for (place, item, check) in own.into_iter().chain(templates.used_by(item, read)?) {
                checks.push((item, Check { file: (place > 0).then(|| files.0[place].path.clone()), ..check }));
            }
            datasets.push(dataset);
        }
        for (_, check) in &mut checks {
            check.datasets_read = dataset::with_inputs(&check.datasets_read, &datasets);
        }
        Ok(Self {
            file: file.to_owned(),
            text: text.to_owned(),
            included: files.0[1..].iter().map(|file| file.path.clone()).collect(),
            style: Style {
                dialect: files.setting("dialect", connection::dialect)?.unwrap_or_default(),
                quote_identifiers: files.setting("quote_identifiers", |item| item.flag())?.unwrap_or(false),
            },
            max_record_anomalies: files.setting("max_record_anomalies", |item| item.count())?.unwrap_or(100),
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

    /// The checks that any selector names by id, dataset or `tag:`, or all without a selector, less those that
    /// `excluded` names in the same way. Each may be a glob.
    pub fn select(&self, selectors: &[String], excluded: &[String]) -> Result<Vec<usize>> {
        let labels = |check: &Check| {
            let tags = check.tags.iter().map(|tag| format!("tag:{tag}"));
            tags.chain([check.id.clone(), self.datasets[check.dataset].name.clone()]).collect::<Vec<_>>()
        };
        let labels: Vec<Vec<String>> = self.checks.iter().map(labels).collect();
        let named = |flag: &str, selectors: &[String]| {
            let mut named = BTreeSet::new();
            for selector in selectors {
                // An id may itself hold a `[` or a `*`.
                let is_exact = labels.iter().any(|own| own.contains(selector));
                let glob = glob::Pattern::new(selector).ok().filter(|_| !is_exact);
                let fits = |label: &String| {
                    let is_same_kind = label.starts_with("tag:") == selector.starts_with("tag:");
                    label == selector || is_same_kind && glob.as_ref().is_some_and(|glob| glob.matches(label))
                };
                let found: Vec<usize> = (0..labels.len()).filter(|index| labels[*index].iter().any(fits)).collect();
                if found.is_empty() {
                    let known: indexmap::IndexSet<&str> = labels.iter().flatten().map(String::as_str).collect();
                    fail!("{flag} '{selector}' selects no check", help = "{}", suggestion(selector, known));
                }
                named.extend(found);
            }
            Ok(named)
        };
        let (selected, excluded) = (named("--select", selectors)?, named("--exclude", excluded)?);
        if self.checks.is_empty() {
            fail!("{} has no checks", self.file.display(), help = "add some under a dataset's `checks`");
        }
        let is_chosen = |index: &usize| (selectors.is_empty() || selected.contains(index)) && !excluded.contains(index);
        let chosen: Vec<usize> = (0..self.checks.len()).filter(is_chosen).collect();
        if chosen.is_empty() {
            fail!("--exclude leaves no check to run");
        }
        Ok(chosen)
    }

    /// The line of the file on which the check at this position starts.
    pub fn line_of(&self, check: usize) -> usize {
        self.checks[check].line
    }
}

fn connections_in(files: &SuiteFiles) -> Result<Vec<Connection>> {
    files.named("connections")?.into_iter().map(|(_, item)| connection::read(item)).collect()
}
