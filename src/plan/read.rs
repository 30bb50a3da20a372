//! A dataset's `read` options. What is `None` is detected.

use super::{Type, resolve_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Parquet,
    Ipc,
    Json,
    JsonLines,
    Xlsx,
    Sqlite,
}

impl Format {
    pub const NAMED: [(&str, Self); 10] = [
        ("csv", Self::Csv),
        ("tsv", Self::Tsv),
        ("parquet", Self::Parquet),
        ("ipc", Self::Ipc),
        ("arrow", Self::Ipc),
        ("json", Self::Json),
        ("jsonl", Self::JsonLines),
        ("ndjson", Self::JsonLines),
        ("xlsx", Self::Xlsx),
        ("sqlite", Self::Sqlite),
    ];
}

/// Which empty CSV fields are NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyIsNull {
    /// Unquoted ones; `""` is the empty string in a text column.
    Bare,
    All,
    /// None in a text column.
    None,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    pub format: Option<Format>,
    /// An ASCII character.
    pub delimiter: Option<u8>,
    /// An ASCII character. `Some(None)` makes quotes ordinary characters.
    pub quote: Option<Option<u8>>,
    /// An ASCII character. `Some(None)` says that quotes inside a field are doubled.
    pub escape: Option<Option<u8>>,
    pub encoding: Option<&'static encoding_rs::Encoding>,
    pub header: Option<bool>,
    /// How many rows the header has, from 1.
    pub header_rows: Option<usize>,
    /// Lines, or a sheet's rows, above the header.
    pub skip_rows: Option<usize>,
    /// A sheet's name, else a declared table's, else a sheet's position from 1.
    pub sheet: Option<String>,
    /// The keys, between dots, of the list of records inside a JSON object. `Some(None)` makes the object a record.
    pub records: Option<Option<String>>,
    /// Of a zip file.
    pub member: Option<String>,
    /// Of a SQLite file.
    pub table: Option<String>,
    /// Of a Delta table.
    pub version: Option<u64>,
    /// Send an object store no credentials.
    pub anonymous: bool,
    pub null_values: Vec<String>,
    pub empty_is_null: Option<EmptyIsNull>,
    pub trim: Option<bool>,
    /// Keep the rows of bare separators at a file's end.
    pub keep_empty_rows: bool,
    pub decimal_comma: Option<bool>,
    /// In `strftime` notation.
    pub date_format: Option<String>,
    /// The first year that two digits can mean.
    pub century_start: Option<u32>,
    pub timezone: Option<chrono_tz::Tz>,
    /// By field name. For `Decimal`, the scale given is the least: the file's longest fraction decides.
    pub types: Vec<(String, Type)>,
    /// The suite's own path, where `--path` gives another. The other gets its partition fields as this one would.
    pub replaced_path: Option<String>,
}

impl ReadOptions {
    /// What `types` says of a field.
    pub fn type_of(&self, field: &str) -> Option<Type> {
        let names = self.types.iter().map(|(name, _)| name.as_str());
        resolve_name(field, "field", names).ok().map(|position| self.types[position].1)
    }
}
