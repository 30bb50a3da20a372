//! The terminal interface.

use std::path::PathBuf;

use crate::error::Result;
use crate::suite::{Overrides, Suite};
use crate::watch::Watch;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Flags {}

pub struct Launch {
    pub subject: Subject,
    pub overrides: Overrides,
    /// Microseconds since 1970. Without it, each run reads the clock.
    pub now: Option<i64>,
    pub flags: Flags,
}

pub enum Subject {
    /// Already valid. Each later run loads its file again.
    Suite(Suite),
    /// Data files without a suite. `write` reads them, so it runs on a worker, and gives the text of a suite whose
    /// paths are relative to `file`. One key saves it there.
    Suggested { file: PathBuf, data: Vec<PathBuf>, write: Box<dyn Fn(&Watch) -> Result<String> + Send + Sync> },
}

pub fn open(_launch: Launch) -> Result<()> {
    todo!()
}

/// Called first in `main`. Where this process was started only to keep copied text on the clipboard, it never returns.
pub fn hold_clipboard_if_asked() {}
