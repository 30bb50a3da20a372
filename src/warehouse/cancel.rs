//! Stops a statement that another thread is running.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use adbc_core::CancelHandle;
use adbc_core::error::Status;

/// How long a warehouse gets to stop the statement.
const GRACE: Duration = Duration::from_secs(3);
/// A request that overtakes its statement does nothing, so it is repeated.
const REPEAT_AFTER: Duration = Duration::from_millis(250);

/// Clones share one state.
#[derive(Clone, Default)]
pub struct Canceller(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    is_cancelled: bool,
    /// Set while the statement runs.
    running: Option<Box<dyn CancelHandle>>,
    /// From the statement's start until its connection has been put back or closed.
    holds_connection: bool,
}

impl Canceller {
    /// Calls `execute`, which the handle can stop. `None` if the statement was cancelled first.
    pub fn run<T>(&self, handle: Box<dyn CancelHandle>, execute: impl FnOnce() -> T) -> Option<T> {
        let mut state = self.state();
        if state.is_cancelled {
            return None;
        }
        (state.running, state.holds_connection) = (Some(handle), true);
        drop(state);
        let result = execute();
        // This waits for a request that is on its way, which could otherwise stop the connection's next statement.
        self.state().running = None;
        Some(result)
    }

    /// Says that the statement's connection has been put back or closed.
    pub fn finish(&self) {
        self.state().holds_connection = false;
        self.0.1.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        self.state().is_cancelled
    }

    /// Waits for [`Canceller::finish`], since some drivers tell the warehouse only from the call that runs the statement,
    /// or when its connection closes.
    pub fn cancel(&self) {
        let (sender, ended) = std::sync::mpsc::channel();
        let canceller = self.clone();
        // On a thread of its own, as a request to a warehouse that does not answer can block.
        std::thread::spawn(move || {
            canceller.request_until_ended();
            sender.send(()).ok();
        });
        if ended.recv_timeout(GRACE).is_err() {
            log::debug!("a cancelled statement has not ended after {GRACE:?}");
        }
    }

    fn request_until_ended(&self) {
        let mut state = self.state();
        state.is_cancelled = true;
        for _ in 0..GRACE.div_duration_f32(REPEAT_AFTER) as u32 {
            if !state.holds_connection {
                return;
            }
            if let Some(handle) = &state.running
                && handle.try_cancel().is_err_and(|error| error.status == Status::NotImplemented)
            {
                return log::debug!("the driver can't cancel a statement");
            }
            state = self.0.1.wait_timeout(state, REPEAT_AFTER).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    struct Requests(Sender<()>);

    impl CancelHandle for Requests {
        fn try_cancel(&self) -> adbc_core::error::Result<()> {
            self.0.send(()).ok();
            Ok(())
        }
    }

    #[test]
    fn a_request_that_is_missed_is_repeated_and_no_statement_starts_after_one() {
        let (canceller, (sender, requests)) = (Canceller::default(), channel());
        let heard = canceller.run(Box::new(Requests(sender.clone())), || {
            let canceller = canceller.clone();
            std::thread::spawn(move || canceller.cancel());
            requests.iter().take(2).count()
        });
        canceller.finish();
        assert_eq!(heard, Some(2));
        assert_eq!(canceller.run(Box::new(Requests(sender)), || ()), None);
    }
}
