//! What a check's failed rows have in common, and how a column looks among them. It asks only for counts and
//! summaries, so it works alike on files and in a warehouse.

mod axis;
mod chance;
mod explain;
mod profile;
mod prune;
mod segment;
mod share;
mod sides;
mod spans;

pub use explain::{Explanation, explain};
pub use profile::{Profile, Side, profile};
pub use segment::{Kind, Segment};

pub use share::percent;
