//! The link between long work and whoever waits for it: progress one way, cancelling the other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    stage: std::sync::Mutex<String>,
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// Called between units of work.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Starts a stage such as "reading orders", of `total` units; 0 when that is unknown.
    pub fn begin(&self, stage: impl Into<String>, total: u64) {
        if let Ok(mut current) = self.0.stage.lock() {
            *current = stage.into();
        }
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub fn advance(&self, units: u64) {
        self.0.done.fetch_add(units, Relaxed);
    }

    /// The stage, and the fraction of it that is done where that is known.
    pub fn state(&self) -> (String, Option<f64>) {
        let stage = self.0.stage.lock().map(|stage| stage.clone()).unwrap_or_default();
        let total = self.0.total.load(Relaxed);
        (stage, (total > 0).then(|| (self.0.done.load(Relaxed) as f64 / total as f64).min(1.0)))
    }
}
