//! Groups and periods, once for all rules: which rows are read, how they are laid out in time, and what fails.

mod anomalies;
mod grouped;
mod judge;
mod layout;
mod left_out;
mod past;
mod time;

pub use anomalies::{Findings, findings};
pub use grouped::{Grouped, LatestTime, cadence};
pub use judge::{Lines, Subject};
pub use layout::Layout;
pub use left_out::{caveats, filtered_out};
pub use time::{Clock, Extent};
