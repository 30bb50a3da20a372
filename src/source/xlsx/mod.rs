//! Excel workbooks.

mod archive;
mod cells;
mod dates;
mod open;
mod tables;

pub use open::open;
