//! Groups and periods, once for all rules: which rows are read, how they are laid out in time, and what fails.

mod absent;
mod anomalies;
mod empty_parts;
mod grouped;
mod judge;
mod layout;
mod left_out;
mod loads;
mod past;
mod restated;
mod stopped;
mod time;

pub use absent::{AbsentGroups, filtered_out, needs_a_row};
pub use anomalies::{Findings, findings};
pub use empty_parts::{EmptyParts, open_conditions};
pub use grouped::{Grouped, LatestTime, cadence};
pub use judge::{Lines, Subject};
pub use layout::Layout;
pub use left_out::caveats;
pub use loads::ExpectedLoads;
pub use stopped::StoppedGroups;
pub use time::{Clock, Extent, is_stand_in_time};
