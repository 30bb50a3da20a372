//! Decisions on anomalies, and the history of runs, kept beside the suite.
//!
//! A decision covers an [`extent::Extent`]: as much of its anomaly as there was when it was made. Each run is judged
//! against that afresh, so a failure that grows is active again while the decision on the rest stands.

mod baseline;
mod decide;
mod entry;
mod extent;
mod judge;
mod record;
mod review;
mod status;
mod store;
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use decide::{Change, Undo};
pub use entry::Entry;
pub use review::{CheckReview, Review, Since};
pub use status::status_named;
pub use store::Store;
