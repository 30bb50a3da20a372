//! Runs a suite: opens its datasets, binds its checks, asks the back ends and joins their answers.

mod result;

pub use result::{CheckRun, Evidence, Run};

use crate::suite::Suite;
use crate::watch::Watch;

#[derive(Clone, Debug)]
pub struct Options {
    /// Microseconds since 1970.
    pub now: i64,
    /// Positions among the suite's checks, ascending.
    pub checks: Vec<usize>,
}

/// `finished` hears of each check as soon as its dataset is done.
pub fn run(_suite: &Suite, _options: &Options, _watch: &Watch, _finished: &mut dyn FnMut(&CheckRun)) -> Run {
    todo!()
}
