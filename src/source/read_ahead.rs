//! How many parts to ask a server for before they are read. It grows while parts are read in order.

use std::sync::{Mutex, PoisonError};

const MOST_PARTS: usize = 64;
pub const MOST_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct ReadAhead(Mutex<Streak>);

#[derive(Default)]
struct Streak {
    columns: Vec<usize>,
    part: usize,
    reads: usize,
}

impl ReadAhead {
    /// Notes a read. One of whole parts is most likely a scan, and one of some rows a page on the screen.
    pub fn parts_after(&self, part: usize, columns: &[usize], is_whole: bool) -> usize {
        let mut streak = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // Each core reads a part, so they come slightly out of order.
        let goes_on = streak.columns == columns && part.abs_diff(streak.part) <= 2 * rayon::current_num_threads();
        *streak = Streak { columns: columns.to_vec(), part, reads: if goes_on { streak.reads + 1 } else { 1 } };
        MOST_PARTS.min(if is_whole { 4 * streak.reads } else { streak.reads.saturating_sub(4) })
    }
}
