//! What each format adds to its rows.

use indexmap::IndexSet;

pub enum FormatDetails {
    Csv(CsvDetails),
    Json(JsonDetails),
    Workbook(WorkbookDetails),
    Sqlite(SqliteDetails),
}

pub struct WorkbookDetails {
    pub sheet: String,
    /// The visible ones with any value, which rowcall chose it from. There are none where `read.sheet` has chosen.
    pub choices: Vec<String>,
}

/// What DuckDB must be told about a SQLite file.
pub struct SqliteDetails {
    pub table: String,
    /// The first with a value of another type than it declares.
    pub odd_column: Option<String>,
}

/// What DuckDB must be told about a CSV file.
pub struct CsvDetails {
    /// DuckDB's name for the encoding, else the usual one.
    pub encoding: Result<&'static str, &'static str>,
    pub is_encoding_guessed: bool,
    pub has_header: bool,
    pub quotes_its_header: bool,
    pub skipped_lines: u64,
    /// Whether a quoted cell above the data holds a line end.
    pub has_tall_header: bool,
    pub dropped_rows: bool,
    pub is_fenced: bool,
}

/// What DuckDB must be told about a JSON file.
#[derive(Default)]
pub struct JsonDetails {
    pub keys: IndexSet<String, foldhash::fast::RandomState>,
    pub columns: Vec<JsonColumn>,
    pub is_array: bool,
    /// The way to the list of records inside each of the file's objects. Empty where those are the records.
    pub wrapper_keys: Vec<String>,
    /// Whether it is anything but UTF-8 without a byte-order mark.
    pub is_recoded: bool,
    pub longest_record: usize,
    /// For one page of an answer: how many it says that there are, and whether it says that one follows it.
    pub paging: (u64, bool),
}

#[derive(Clone, Copy, Default)]
pub struct JsonColumn {
    pub has_nested: bool,
    pub has_scalars: bool,
    /// Whether it has a number or a boolean.
    pub has_bare: bool,
    pub has_nan: bool,
    /// Also as a string, or as 0.
    pub has_false: bool,
    /// Whether it has a number that DuckDB, reading it as text, would spell differently.
    pub has_respelled: bool,
}

impl JsonColumn {
    pub fn merge(&mut self, other: Self) {
        self.has_nested |= other.has_nested;
        self.has_scalars |= other.has_scalars;
        self.has_bare |= other.has_bare;
        self.has_nan |= other.has_nan;
        self.has_false |= other.has_false;
        self.has_respelled |= other.has_respelled;
    }
}
