//! Decisions on anomalies, and the results of earlier runs, kept beside the suite.
//!
//! A decision belongs to the [`inputs::Inputs`] that it was made on, and covers an [`extent::Extent`]: as much of its
//! anomaly as there was then. Each run is judged against that afresh, so a failure that grows is active again while the
//! decision on the rest stands.

mod baseline;
mod baseline_text;
mod decide;
mod extent;
mod findings;
mod inputs;
mod judge;
mod record;
mod results;
mod review;
mod rows;
mod status;
mod store;
mod stored;
#[cfg(test)]
mod tests;
mod transfer;

pub use baseline::Baseline;
pub use decide::{Change, Undo};
pub use review::{CheckReview, Review, Since};
pub use status::status_named;
pub use store::Store;
pub use stored::StoredAnomaly;
