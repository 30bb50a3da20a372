//! Files that carry their own types: Parquet and Arrow IPC.

mod bounds;
mod codes;
mod convert;
mod damage;
mod ipc;
mod levels;
mod logged;
mod logged_sql;
mod logical;
mod messages;
mod nested;
mod page;
mod pages;
mod parquet;
mod pruning;
mod runs;
mod snappy;
mod sql;
mod table;

pub use convert::{Stored, as_held};
pub use pruning::Members;
pub use table::ColumnarTable;
