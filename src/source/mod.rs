//! Files to Polars frames: detection, types, and parts that can be read in any order.

mod bytes;
mod column;
mod columnar;
mod context;
mod csv;
mod dead_rows;
mod delimited;
mod duckdb;
mod encoding;
mod fence;
mod file;
mod file_name;
mod files;
mod format;
mod in_memory;
mod json;
mod json_text;
mod json_wrapper;
mod limits;
mod locate;
mod names;
mod nested;
mod open;
mod original;
mod partition;
mod schema;
mod shape;
mod strays;
mod table;
mod table_format;
#[cfg(test)]
mod tests;
mod typing;
mod values;
mod xlsx;

pub use file_name::WithFileName;
pub use files::FileSource;
pub use format::of_name as format_of_name;
pub use in_memory::FrameSource;
pub use nested::{Unnested, member_column, member_value, members};
pub use open::Keep;
pub use table::{Part, Source};
pub use values::{dtype_of, to_values};
