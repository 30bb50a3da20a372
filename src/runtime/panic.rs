//! Panics as errors, so that one bad file or check stops no other.

use std::cell::Cell;

use crate::error::{Error, Result};

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and turns a panic into an error.
pub fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = CONTAINING.replace(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    CONTAINING.set(outer);
    result.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::internal("").quoting(cause.unwrap_or("a panic without a message")))
    })
}

/// Whether a panic on this thread will become an error, in which case a panic hook should stay silent.
pub fn panic_is_contained() -> bool {
    CONTAINING.get()
}
