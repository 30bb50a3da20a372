//! What the user chooses about an export.

use std::path::Path;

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
    /// The output is a terminal, which control characters must not reach.
    pub to_terminal: bool,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_path(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}
