//! Delta, Iceberg, Hudi and Paimon tables. Their folders also hold deleted rows, which only their logs tell from the others.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use super::folders::Folders;
use crate::error::{Error, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Delta,
    Iceberg,
    Hudi,
    Paimon,
}

impl TableFormat {
    pub const ALL: [Self; 4] = [Self::Delta, Self::Iceberg, Self::Hudi, Self::Paimon];

    pub fn log_folder(self) -> &'static str {
        match self {
            Self::Delta => "_delta_log",
            Self::Iceberg => "metadata",
            Self::Hudi => ".hoodie",
            Self::Paimon => "snapshot",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedTable {
    pub format: TableFormat,
    pub root: PathBuf,
}

impl fmt::Display for LoggedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {:?} table {}", self.format, self.root.display())
    }
}

const HELP: &str = "check the table through a connection, or export its rows to a file";

impl LoggedTable {
    /// The table whose root is this folder.
    pub fn at(folder: &Path, folders: &dyn Folders) -> Option<Self> {
        let has_log = |format: &TableFormat| {
            let log = folder.join(format.log_folder());
            folders.is_folder(&log)
                && match format {
                    TableFormat::Iceberg => folders.names_in(&log).iter().any(|name| is_iceberg_metadata(name)),
                    TableFormat::Paimon => folders.names_in(&log).iter().any(|name| is_paimon_snapshot(name)),
                    TableFormat::Delta | TableFormat::Hudi => true,
                }
        };
        Some(Self { format: TableFormat::ALL.into_iter().find(has_log)?, root: folder.to_owned() })
    }

    /// For its files as plain ones.
    pub fn refusal(&self) -> Error {
        match self.format {
            TableFormat::Delta => {
                invalid!("{self} is among other files or tables", help = "give it a dataset of its own")
            }
            _ => invalid!(
                "the files of {self} also hold deleted rows, and rowcall does not read its log",
                help = "{HELP}"
            ),
        }
    }

    pub fn caveat(&self) -> String {
        let help = if self.format == TableFormat::Delta { "name the table's folder" } else { HELP };
        format!("the data is read without the log of {self}, so it may hold deleted rows and lack newer ones; {help}")
    }
}

/// `version-hint.text`, `snap-1.avro`, `v3.metadata.json` or `00003-UUID.metadata.json`, perhaps with a `.gz` in the name.
fn is_iceberg_metadata(name: &str) -> bool {
    let is_numbered = name.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
    let is_snapshot = name.starts_with("snap-") && name.ends_with(".avro");
    name == "version-hint.text" || is_snapshot || is_numbered && name.contains(".metadata.json")
}

/// `snapshot-1`.
fn is_paimon_snapshot(name: &str) -> bool {
    name.strip_prefix("snapshot-").is_some_and(|number| number.parse::<u64>().is_ok())
}

/// Finds the table that a path lies in, and looks at each folder once.
pub struct TableFinder<'a> {
    folders: &'a dyn Folders,
    known: HashMap<PathBuf, Option<LoggedTable>>,
}

impl<'a> TableFinder<'a> {
    pub fn new(folders: &'a dyn Folders) -> Self {
        Self { folders, known: HashMap::new() }
    }

    /// Links are followed. A table's log itself is plain data.
    pub fn enclosing(&mut self, path: &Path) -> Option<LoggedTable> {
        let (folders, path) = (self.folders, self.folders.resolved(path)?);
        let at = |folder: &Path| {
            self.known.entry(folder.to_owned()).or_insert_with(|| LoggedTable::at(folder, folders)).clone()
        };
        let table = path.ancestors().skip(usize::from(!folders.is_folder(&path))).find_map(at)?;
        (!path.starts_with(table.root.join(table.format.log_folder()))).then_some(table)
    }
}
