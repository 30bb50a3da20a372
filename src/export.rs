//! Failed rows as CSV, JSON or Parquet.

use std::io::Write;
use std::path::Path;

use crate::backend::RowSet;
use crate::error::Result;
use crate::watch::Watch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Csv,
    Json,
    Parquet,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub format: Format,
    pub limit: Option<u64>,
    /// Leave CSV text that a spreadsheet would run as it is.
    pub raw: bool,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_path(_path: &Path) -> Option<Self> {
        todo!()
    }
}

/// Gives the number of rows written. A closed pipe ends it without an error.
pub fn write(_rows: &dyn RowSet, _options: Options, _out: &mut (dyn Write + Send), _watch: &Watch) -> Result<u64> {
    todo!()
}
