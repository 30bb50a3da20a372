//! What a check's failed rows have in common, what moved in an unusual period, and how a column looks. It asks only
//! for counts and summaries, so it works alike on files and in a warehouse.

mod axis;
mod chance;
mod chart;
mod combine;
mod diff;
mod explain;
mod explain_point;
mod failure;
mod incident;
mod lineage;
mod links;
mod movement;
mod point_rows;
mod profile;
mod prune;
mod query_rows;
mod rank;
mod segment;
mod share;
mod sides;
mod spans;

pub use chart::{Chart, ChartPoint};
pub use explain::{Comparison, Explanation, explain};
pub use explain_point::explain_point;
pub use incident::{Incident, incidents};
pub use profile::{Profile, Side, profile};
pub use segment::{Segment, SegmentKind};

pub use share::percent;
