//! Decisions on anomalies, and the results of earlier runs, kept beside the suite.
//!
//! A decision belongs to the [`inputs::Inputs`] that it was made on, and covers an [`extent::Extent`]: as much of its
//! anomaly as there was then. Each run is judged against that afresh, so a failure that grows is active again while the
//! decision on the rest stands. A [`StandingDecision`] covers the failed rows that meet its condition instead.

mod baseline;
mod baseline_text;
mod coverage;
mod decide;
mod decide_rows;
mod decide_standing;
mod extent;
mod findings;
mod inputs;
mod judge;
mod record;
mod results;
mod review;
mod row_status;
mod rows;
mod shapes;
mod standing;
mod standing_table;
mod status;
mod store;
mod stored;
#[cfg(test)]
mod tests;
mod transfer;

pub use baseline::Baseline;
pub use coverage::{AppliedDecision, Coverage, Reach};
pub use decide::{Change, Undo};
pub use decide_rows::Chosen;
pub use review::{CheckReview, Review, Since};
pub use row_status::{RowKey, RowReader};
pub use shapes::has_rows_by_group;
pub use standing::{StandingDecision, own_failed_rows, parse_day};
pub use status::status_named;
pub use store::Store;
pub use stored::StoredAnomaly;
