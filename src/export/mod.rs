//! Rows as files: a check's failed rows, and the two sides of a split. An export that changes a value says so.
//!
//! Rows of files arrive as whole columns, a part at a time. All cores encode parts, which are written in order.

mod batch;
mod fit;
mod in_order;
mod options;
mod parquet;
mod rows;
mod sink;
mod split;
mod text;
mod writer;
mod xlsx;

pub use options::{Format, Options};
pub use rows::write;
pub use split::{Destination, write_split};
