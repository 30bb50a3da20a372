//! What the user chooses about an export, and the account of what was written.

use std::path::Path;

use crate::text::counted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Csv,
    Json,
    #[value(alias = "ndjson")]
    Jsonl,
    Parquet,
    Xlsx,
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

#[derive(Debug, Default)]
pub struct Written {
    pub rows: u64,
    /// The CSV cells that got a leading `'`.
    pub guarded_cells: u64,
    /// The other ways in which the export differs from the source.
    pub notes: Vec<String>,
}

impl Written {
    pub fn guarded_cells_note(&self) -> Option<String> {
        let cells = counted(self.guarded_cells, "cell");
        (self.guarded_cells > 0).then(|| format!("{cells} got a leading ', so that a spreadsheet runs no formula"))
    }
}

impl Format {
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Parquet | Self::Xlsx)
    }

    /// The format that a file's extension names.
    pub fn of_path(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}
