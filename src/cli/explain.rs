//! `rowcall explain`.

use super::common::{Exit, Globals};
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _globals: &Globals) -> Result<Exit> {
    todo!()
}
