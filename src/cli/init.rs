//! `rowcall init`.

use super::common::{Exit, Globals};
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _globals: &Globals) -> Result<Exit> {
    todo!()
}

/// The suggested suite for data files, with its paths relative to the folder of `suite_file`.
pub fn suggested(
    _data: &[std::path::PathBuf],
    _suite_file: &std::path::Path,
    _now: i64,
    _watch: &crate::watch::Watch,
) -> Result<String> {
    todo!()
}
