//! What a run found, as plain data.

mod anomaly;
mod check;
pub mod fingerprint;
mod page;

pub use anomaly::{Anomaly, Record, Triage};
pub use check::{Breach, CheckOutcome, DatasetOutcome, Dimension, Highlight, Reconciled, Status, Tally};
pub use page::{Place, Row};
