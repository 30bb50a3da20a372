//! Rows of text cells between separators. CSV is such rows already, and JSON and workbooks are copied into them.

mod batch;
mod details;
mod header;
mod line;
mod null_marks;
mod plain;
mod quoting;
mod repeated_header;
mod scan;
mod sniff;
mod split;
mod sql;
mod table;
mod title;
mod total;

pub use batch::Layout;
pub use details::{CsvDetails, FormatDetails, JsonColumn, JsonDetails, SqliteDetails, WorkbookDetails};
pub use header::{FileStart, crop, is_unused};
pub use null_marks::NULL_MARK;
pub use quoting::Quoting;
pub use repeated_header::WrittenHeader;
pub use scan::{Scan, Scanned, Scanner, with_bytes};
pub use sniff::Sniffed;
pub use split::Seen;
pub use table::{DelimitedTable, DoubtfulCells, push_quoted};
