//! A suite's datasets.

use super::format;
use super::read::read_options;
use super::variables::Variables;
use crate::error::Result;
use crate::outcome::Status;
use crate::plan::{Connection, ReadOptions};
use crate::rules::Sql;
use crate::yaml::Item;

pub struct Dataset {
    pub name: String,
    /// With variables filled in. `None` for a warehouse's table.
    pub path: Option<String>,
    /// Among the suite's connections, where there is no path.
    pub connection: Option<usize>,
    pub table: Option<String>,
    pub key: Vec<String>,
    pub filter: Option<Sql>,
    pub read: ReadOptions,
    pub computed: Vec<(String, Sql)>,
    pub on_empty: Option<Status>,
    pub vars_used: Vec<String>,
}

pub fn on_empty(item: &Item) -> Result<Option<Status>> {
    item.read("on_empty", |item| item.choice(&[("pass", Status::Pass), ("warn", Status::Warn), ("fail", Status::Fail)]))
}

impl Dataset {
    /// `other_path` is from the command line, so it starts from the current folder.
    pub(super) fn read(
        item: Item,
        variables: &Variables,
        connections: &[Connection],
        other_path: Option<&str>,
    ) -> Result<Self> {
        let item = item.with_keys(format::DATASET)?;
        let names: Vec<(&str, usize)> =
            connections.iter().enumerate().map(|(index, each)| (each.name.as_str(), index)).collect();
        let connection = item.read("connection", |item| item.choice(&names))?;
        let mut path = item.read("path", |item| variables.text(item))?;
        match (connection, item.get("path").or(item.get("read"))) {
            (Some(_), Some(for_files)) => {
                return Err(for_files
                    .invalid(format_args!("'{}' is for files, and this dataset has a connection", for_files.name)));
            }
            (Some(_), None) => drop(item.require("table")?),
            (None, _) if path.is_none() && other_path.is_none() => {
                return Err(item.invalid(format_args!(
                    "the dataset '{}' needs a 'path', or a 'connection' and a 'table'",
                    item.name
                )));
            }
            (None, _) => {}
        }
        if let Some(other) = other_path {
            path =
                Some(std::path::absolute(other).map_or_else(|_| other.to_owned(), |path| path.display().to_string()));
        }
        let computed = item.read("computed", Item::entries)?.unwrap_or_default();
        Ok(Self {
            name: item.name.to_owned(),
            connection: connection.filter(|_| path.is_none()),
            path,
            table: item.read("table", |item| variables.text(item))?,
            key: item.read("key", Item::spellings)?.unwrap_or_default(),
            filter: item.read("filter", |item| variables.sql(item))?,
            read: item.read("read", read_options)?.unwrap_or_default(),
            computed: computed
                .iter()
                .map(|item| Ok((item.name.to_owned(), variables.sql(item)?)))
                .collect::<Result<_>>()?,
            on_empty: on_empty(&item)?,
            vars_used: variables.take_used(),
        })
    }
}
