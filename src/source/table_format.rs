//! Delta, Iceberg and Hudi tables. Their folders also hold deleted rows, which only their logs tell from the others.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, invalid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Delta,
    Iceberg,
    Hudi,
}

impl TableFormat {
    fn log_folder(self) -> &'static str {
        match self {
            Self::Delta => "_delta_log",
            Self::Iceberg => "metadata",
            Self::Hudi => ".hoodie",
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
    pub fn at(folder: &Path) -> Option<Self> {
        let has_log = |format: &TableFormat| {
            let log = folder.join(format.log_folder());
            log.is_dir() && (*format != TableFormat::Iceberg || has_iceberg_metadata(&log))
        };
        let format = [TableFormat::Delta, TableFormat::Iceberg, TableFormat::Hudi].into_iter().find(has_log)?;
        Some(Self { format, root: folder.to_owned() })
    }

    pub fn refusal(&self) -> Error {
        invalid!("the files of {self} also hold deleted rows, and rowcall does not read its log", help = "{HELP}")
    }

    pub fn caveat(&self) -> String {
        format!("the data is read without the log of {self}, so it may hold deleted rows and lack newer ones; {HELP}")
    }
}

/// `version-hint.text`, `snap-1.avro`, `v3.metadata.json` or `00003-UUID.metadata.json`, perhaps with a `.gz` in the name.
fn has_iceberg_metadata(folder: &Path) -> bool {
    folder.read_dir().into_iter().flatten().flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_numbered = name.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit());
        let is_snapshot = name.starts_with("snap-") && name.ends_with(".avro");
        name == "version-hint.text" || is_snapshot || is_numbered && name.contains(".metadata.json")
    })
}

/// Finds the table that a path lies in, and looks at each folder once.
#[derive(Default)]
pub struct TableFinder(HashMap<PathBuf, Option<LoggedTable>>);

impl TableFinder {
    /// Links are followed. A table's log itself is plain data.
    pub fn enclosing(&mut self, path: &Path) -> Option<LoggedTable> {
        let path = path.canonicalize().ok()?;
        let mut folders = path.ancestors().skip(usize::from(!path.is_dir()));
        let table = folders
            .find_map(|folder| self.0.entry(folder.to_owned()).or_insert_with(|| LoggedTable::at(folder)).clone())?;
        (!path.starts_with(table.root.join(table.format.log_folder()))).then_some(table)
    }
}
