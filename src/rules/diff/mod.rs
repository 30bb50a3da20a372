//! The rows and cells in which two datasets differ.

mod columns;
mod key;
mod likeness;
mod options;
mod pairing;
mod rule;
mod tolerance;
mod totals;

pub use options::DiffOptions;
pub use pairing::plan_diff;
pub use rule::DATA_DIFF;
pub use totals::diffs_of_totals;
