//! Runs a suite: opens its datasets, plans its checks, asks the back ends and judges their answers.

mod answers;
mod backends;
mod bridge;
mod browse;
mod caveats;
mod circumstances;
mod commonest;
mod contents;
mod datasets;
mod diff;
mod groups;
mod judge;
mod masking;
mod place;
mod planned;
mod recent_files;
mod records;
mod result;
mod runner;
mod split;

pub use browse::browse;
pub use result::{CheckRun, Evidence, Run};
pub use runner::{Options, run, statements};
pub use split::{SplitRows, split};
