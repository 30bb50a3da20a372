//! Runs a diff wherever its two sides are, and judges it.

mod changes;
mod compare;
mod judge;
mod reconciled;
mod sides;

pub use compare::{answer, statement};
pub use judge::{highlight, judge};
pub use sides::ReconciledSides;
