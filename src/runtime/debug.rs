//! `--debug`: what was read, sent and decided, and how long it took, on standard error.
//!
//! Modules write to it with `log::debug!`. A line never holds a secret or a cell's value: log an error through
//! [`crate::error::Error::masked`].

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use super::output;

const OWN_MODULES: &str = concat!(env!("CARGO_CRATE_NAME"), "::");

/// The lines that wait while the interface has the terminal.
static HELD: Mutex<Option<Vec<String>>> = Mutex::new(None);

struct Logger {
    start: Instant,
}

impl Log for Logger {
    /// Libraries may log addresses and credentials, so only rowcall's own lines pass.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with(OWN_MODULES)
    }

    fn log(&self, record: &Record) {
        if let Some(path) = record.target().strip_prefix(OWN_MODULES) {
            let layer = path.split("::").next().unwrap_or(path);
            let line = format!("debug {:7.3}s {layer}: {}", self.start.elapsed().as_secs_f64(), record.args());
            match &mut *HELD.lock().unwrap_or_else(PoisonError::into_inner) {
                Some(held) => held.push(line),
                None => output::tell(line),
            }
        }
    }

    fn flush(&self) {}
}

pub fn enable() {
    if log::set_boxed_logger(Box::new(Logger { start: Instant::now() })).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

/// Keeps the lines back until [`release`], if they would go to a terminal.
pub fn hold() {
    if std::io::stderr().is_terminal() {
        HELD.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default();
    }
}

pub fn release() {
    let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
    held.take().into_iter().flatten().for_each(output::tell);
}
