//! `rowcall init`.

use std::path::{Path, PathBuf};

use super::common::{Exit, Globals, ReadArgs, with_progress};
use crate::error::Result;
use crate::runtime::output;
use crate::suggest::{self, Purpose};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Data files, folders or quoted globs
    #[arg(required = true, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Write the suite to this file, with its paths relative to it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    #[command(flatten)]
    read: ReadArgs,
}

pub fn run(args: Args, globals: &Globals) -> Result<Exit> {
    let suite_file = args.output.as_deref().unwrap_or(Path::new("rowcall.yaml"));
    let read = args.read.flags()?;
    let text = with_progress(|progress| {
        suggest::suite(&args.data, &read, suite_file, Purpose::Gate, globals.clock(), progress)
    })?;
    match &args.output {
        Some(path) => {
            output::write_text(path, args.force, &text)?;
            output::tell(format!("Wrote {0}. Read it, then run: rowcall {0}", path.display()));
        }
        None => output::print(&text)?,
    }
    Ok(Exit::Passed)
}
