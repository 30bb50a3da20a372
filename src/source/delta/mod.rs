//! Delta tables. Their log says which files and rows are live, and what the columns are. The files are plain Parquet.

mod kernel;
mod open;
mod skipping;

pub use open::{Filter, open};
