//! A suite's datasets.

use super::format;
use super::read::read_options;
use super::time::Time;
use super::variables::Variables;
use crate::error::Result;
use crate::outcome::Status;
use crate::plan::{Connection, Dialect, DottedNames, ReadOptions};
use crate::rules::Sql;
use crate::yaml::{Item, Node};

pub struct Dataset {
    pub name: String,
    pub location: Location,
    /// The suite's own path, whatever `--path` says.
    pub written_path: Option<String>,
    pub key: Vec<String>,
    pub sensitive: Vec<String>,
    pub time: Option<Time>,
    pub filter: Option<Sql>,
    pub read: ReadOptions,
    pub computed: Vec<(String, Sql)>,
    /// The lists whose elements become rows, the outermost first.
    pub unnest: Vec<String>,
    /// Those that its own keys use.
    pub dotted_names: DottedNames,
    pub on_empty: Option<Status>,
    pub written_for: Option<Dialect>,
    pub vars_used: Vec<String>,
}

/// Where a dataset's rows are. Variables are filled in.
pub enum Location {
    /// `table` is its name in copied SQL, where the suite gives one.
    Files { path: String, table: Option<String> },
    /// `connection` is a position among the suite's connections.
    Warehouse { connection: usize, table: String },
    /// Without a connection, it selects from other datasets.
    Query { connection: Option<usize>, sql: Sql },
}

/// The names with dots in all that a dataset or a check says about its data, its keys included.
pub fn dotted_names(node: &Node) -> DottedNames {
    const NO_FIELDS: [&str; 7] = ["checks", "description", "id", "path", "table", "pattern", "tags"];
    let (mut names, mut pending) = (DottedNames::default(), vec![node]);
    while let Some(node) = pending.pop() {
        node.text().inspect(|text| names.add(text));
        pending.extend(node.list().unwrap_or_default());
        for entry in node.entries().into_iter().flatten().filter(|entry| !NO_FIELDS.contains(&entry.key.as_str())) {
            names.add(&entry.key);
            pending.push(&entry.value);
        }
    }
    names
}

/// The positions of these datasets, and of those that their queries name, however indirectly.
pub fn with_inputs(positions: &[usize], datasets: &[Dataset]) -> Vec<usize> {
    let (mut all, mut next) = (positions.to_vec(), 0);
    while let Some(&position) = all.get(next) {
        next += 1;
        let Location::Query { connection: None, sql } = &datasets[position].location else { continue };
        let text = sql.text.to_lowercase();
        for (input, dataset) in datasets.iter().enumerate() {
            if !all.contains(&input) && crate::text::has_word(&text, &dataset.name.to_lowercase()) {
                all.push(input);
            }
        }
    }
    all.sort_unstable();
    all
}

pub fn on_empty(item: &Item) -> Result<Option<Status>> {
    item.read("on_empty", |item| item.choice(&[("pass", Status::Pass), ("warn", Status::Warn), ("fail", Status::Fail)]))
}

/// Of the `read` options, a table takes only `types` that say that a field is text.
fn option_for_files<'a>(dataset: &Item<'a>) -> Result<Option<Item<'a>>> {
    let Some(read) = dataset.get("read") else { return Ok(None) };
    for option in read.entries()? {
        if option.name != "types" {
            return Ok(Some(option));
        }
        if let Some(other) = option.entries()?.iter().find(|ty| !ty.text().is_ok_and(|ty| ty == "text")) {
            return Err(other.expected("text, since a table's types are the warehouse's. A computed field can CAST it"));
        }
    }
    Ok(None)
}

impl Location {
    fn read(item: Item, variables: &Variables, connections: &[Connection], other_path: Option<&str>) -> Result<Self> {
        let names: Vec<(&str, usize)> =
            connections.iter().enumerate().map(|(index, each)| (each.name.as_str(), index)).collect();
        let connection = item.read("connection", |item| item.choice(&names))?;
        let path = item.read("path", |item| variables.text(item))?;
        // A query on a connection goes there as written, whatever `written_for` says.
        let dialect = connection.map(|index| connections[index].dialect).or(variables.written_for.get());
        if let Some(sql) = item.read("query", |item| variables.sql_in(item, dialect))? {
            if let Some(other) = item.get("path").or(item.get("table")).or(option_for_files(&item)?) {
                return Err(other.invalid(format_args!("'{}' is not for a dataset that has a 'query'", other.name)));
            }
            if other_path.is_none() {
                return Ok(Self::Query { connection, sql });
            }
        } else if connection.is_some() {
            if let Some(for_files) = item.get("path").or(option_for_files(&item)?) {
                return Err(for_files
                    .invalid(format_args!("'{}' is for files, and this dataset has a connection", for_files.name)));
            }
            item.require("table")?;
        }
        let table = item.read("table", |item| variables.text(item))?;
        let absolute = |path: &str| {
            std::path::absolute(path)
                .ok()
                .filter(|_| crate::source::is_local(path))
                .map_or_else(|| path.to_owned(), |path| path.display().to_string())
        };
        match (other_path.map(absolute).or(path), connection, table) {
            (Some(path), _, table) => Ok(Self::Files { path, table }),
            (None, Some(connection), Some(table)) => Ok(Self::Warehouse { connection, table }),
            _ => Err(item.invalid(format_args!(
                "the dataset '{}' needs a 'path', or a 'connection' and a 'table', or a 'query'",
                item.name
            ))),
        }
    }
}

impl Dataset {
    /// For a dataset of an included file, whose folder this is.
    pub(super) fn start_paths_from(&mut self, folder: &std::path::Path) {
        let own = if let Location::Files { path, .. } = &mut self.location { Some(path) } else { None };
        let replaced = self.read.replaced_path.as_mut().filter(|path| !path.is_empty());
        for path in own
            .into_iter()
            .chain(&mut self.written_path)
            .chain(replaced)
            .filter(|path| *path != "-" && !path.contains("://"))
        {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
    }

    pub fn path(&self) -> Option<&str> {
        if let Location::Files { path, .. } = &self.location { Some(path) } else { None }
    }

    pub fn query(&self) -> Option<&Sql> {
        if let Location::Query { sql, .. } = &self.location { Some(sql) } else { None }
    }

    /// Its computed fields, its filter and its query.
    pub fn sql(&self) -> impl Iterator<Item = &Sql> + Clone {
        self.computed.iter().map(|(_, sql)| sql).chain(&self.filter).chain(self.query())
    }

    /// Its position among the suite's connections, where it is a warehouse's table.
    pub fn connection(&self) -> Option<usize> {
        match self.location {
            Location::Files { .. } => None,
            Location::Warehouse { connection, .. } => Some(connection),
            Location::Query { connection, .. } => connection,
        }
    }

    /// `other_path` is from the command line, so it starts from the current folder.
    pub(super) fn read(
        item: Item,
        variables: &Variables,
        connections: &[Connection],
        other_path: Option<&str>,
    ) -> Result<Self> {
        let item = item.with_keys(format::DATASET)?;
        let location = Location::read(item, variables, connections, other_path)?;
        item.get("read").and_then(|read| read.get("null_values")).map_or(Ok(()), |list| {
            variables.refuse_in(&list).map_err(|error| error.with_help("write the value out"))
        })?;
        let mut read = item.read("read", read_options)?.unwrap_or_default();
        if other_path.is_some() {
            read.replaced_path = Some(item.read("path", |item| variables.text(item))?.unwrap_or_default());
        }
        let sensitive = item.read("sensitive", Item::spellings)?.unwrap_or_default();
        crate::error::masking::hide_fields(sensitive.clone());
        let computed = item.read("computed", Item::entries)?.unwrap_or_default();
        Ok(Self {
            name: item.name.to_owned(),
            location,
            written_path: item.read("path", |item| variables.text(item))?,
            key: item.read("key", Item::spellings)?.unwrap_or_default(),
            sensitive,
            time: Time::read(&item)?,
            filter: item.read("filter", |item| variables.sql(item))?,
            read,
            computed: computed
                .iter()
                .map(|item| Ok((item.name.to_owned(), variables.sql(item)?)))
                .collect::<Result<_>>()?,
            unnest: item.read("unnest", Item::spellings)?.unwrap_or_default(),
            dotted_names: dotted_names(item.node),
            on_empty: on_empty(&item)?,
            written_for: variables.written_for.get(),
            vars_used: variables.take_used(),
        })
    }
}
