//! What a run found, as plain data.

mod anomaly;
mod check;
mod context;
pub mod fingerprint;
mod highlight;
mod page;

pub use anomaly::{Anomaly, Record, Triage};
pub use check::{Breach, CheckOutcome, DatasetOutcome, Dimension, Reconciled, Status, Tally};
pub use context::{Context, Observation};
pub use highlight::{CellTest, Highlight, Mark};
pub use page::{Place, Row};
