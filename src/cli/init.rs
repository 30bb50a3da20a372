//! `rowcall init`.

use std::path::{Path, PathBuf};

use super::common::{Exit, Globals, ReadArgs, with_progress, without_passwords};
use crate::error::Result;
use crate::runtime::output;
use crate::suggest::{self, Purpose};
use crate::suite::Suite;
use crate::text::counted;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Data files, folders or quoted globs; with --connection, tables or quoted patterns such as 'sales.*'
    #[arg(required = true, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Suggest checks for tables of this connection
    #[arg(long, value_name = "NAME", conflicts_with = "pairs")]
    connection: Option<String>,
    /// The suite that has the connection; by default rowcall.yaml
    #[arg(long, value_name = "FILE", requires = "connection")]
    suite: Option<PathBuf>,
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
    crate::engine::spill_early();
    let text = match &args.connection {
        Some(name) => for_tables(name, &args, suite_file, globals)?,
        None => with_progress(|progress| {
            suggest::suite(&args.data, &read, suite_file, Purpose::Gate, globals.clock(), progress)
        })?,
    };
    match &args.output {
        Some(path) => {
            output::write_text(path, args.force, &text)?;
            output::tell(format!("Wrote {0}. Read it, then run: rowcall {0}", path.display()));
        }
        None => output::print(&text)?,
    }
    Ok(Exit::Passed)
}

fn for_tables(name: &str, args: &Args, suite_file: &Path, globals: &Globals) -> Result<String> {
    let connection = Suite::connection_named(args.suite.as_deref().unwrap_or(Path::new(".")), name)?;
    let tables: Vec<String> = args.data.iter().map(|table| table.to_string_lossy().into_owned()).collect();
    let shown = without_passwords(&connection);
    let (text, dropped) = with_progress(|progress| {
        suggest::suite_for_tables([&connection, &shown], &tables, suite_file, globals.clock(), progress)
    })?;
    if dropped > 0 {
        output::tell(format!(
            "Left out {} that held on a sample, but not on the whole table.",
            counted(dropped as u64, "check")
        ));
    }
    Ok(text)
}
