//! What a run found, as plain data.

mod anomaly;
mod breach;
mod check;
mod context;
mod diff;
pub mod fingerprint;
mod groups;
mod highlight;
mod page;
pub mod pseudonym;
mod reconciled;
mod sampled;

pub use anomaly::{Anomaly, Record, Triage, Wording};
pub use breach::Breach;
pub use check::{CheckOutcome, DatasetOutcome, Dimension, Status, Tally};
pub use context::{Context, Observation};
pub use diff::{ChangedField, DiffCounts, DiffSummary};
pub use groups::{Group, GroupFailure, Limits, Point, Series, Signal};
pub use highlight::{CellTest, Circumstances, Highlight, Mark};
pub use page::{Place, Row};
pub use reconciled::Reconciled;
pub use sampled::SampledRow;
