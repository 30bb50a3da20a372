//! `--debug`: what was read, sent and decided, and how long it took, on standard error.
//!
//! Modules write to it with `log::debug!`. A line never holds a secret or a cell's value: log an error through
//! [`crate::error::Error::masked`].

use std::time::Instant;

use log::{LevelFilter, Log, Metadata, Record};

use super::output;

const OWN_MODULES: &str = concat!(env!("CARGO_CRATE_NAME"), "::");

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
            output::tell(format_args!("debug {:7.3}s {layer}: {}", self.start.elapsed().as_secs_f64(), record.args()));
        }
    }

    fn flush(&self) {}
}

pub fn enable() {
    if log::set_boxed_logger(Box::new(Logger { start: Instant::now() })).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}
