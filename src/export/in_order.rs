//! Work on all cores whose results are used in order, with only one result waiting on each core.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::engine::{locked, map_on_all_cores};
use crate::error::Result;
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;

/// After an error, nothing more is consumed.
pub fn for_each<T>(
    count: usize,
    progress: &Progress,
    produce: impl Fn(usize) -> Result<T> + Sync,
    consume: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    // Whose turn it is, or `None` once it has stopped.
    let (state, changed) = (Mutex::new((Some(0), consume)), Condvar::new());
    // Each core takes its own items, so that none leaves between taking an item and passing on the turn.
    let next = Mutex::new(0..count);
    let work = |_: &usize| {
        while let Some(index) = { locked(&next).next() } {
            let produced = progress.check().and_then(|()| contain_panic(|| produce(index)));
            let is_early = |(turn, _): &mut (Option<usize>, _)| turn.is_some_and(|turn| turn < index);
            let mut state = changed.wait_while(locked(&state), is_early).unwrap_or_else(PoisonError::into_inner);
            if state.0.is_none() {
                break;
            }
            let consumed = produced.and_then(|produced| contain_panic(|| (state.1)(produced)));
            state.0 = consumed.is_ok().then_some(index + 1);
            changed.notify_all();
            consumed?;
            progress.advance(1);
        }
        Ok(())
    };
    map_on_all_cores(&Vec::from_iter(0..crate::engine::cores().min(count)), progress, work).map(drop)
}
