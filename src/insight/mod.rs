//! What a check's failed rows have in common, what moved in an unusual period, and how a column looks. It asks only
//! for counts and summaries, so it works alike on files and in a warehouse.

mod axis;
mod bins;
mod chance;
mod chart;
mod columns;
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
mod target;
mod worst;

pub use chart::{Chart, ChartPoint};
pub use columns::{ColumnSummary, SKETCH_BARS, summarise_columns};
pub use explain::{Comparison, Explanation, explain};
pub use explain_point::explain_point;
pub use incident::{Incident, incidents};
pub use profile::{Profile, Side, profile};
pub use segment::{Segment, SegmentKind};
pub use target::{Reference, column_of_copies};
pub use worst::{WorstRows, worst_rows};

pub use share::percent;
