//! `rowcall import`.

use std::path::{Path, PathBuf};

use super::common::{Exit, Globals};
use crate::error::{Result, fail};
use crate::import::import;
use crate::runtime::output::{self, tell};
use crate::text::{counted, printable};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// dbt schema files, SodaCL files, Soda contracts or ODCS contracts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to look for a file named after each table
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    data: PathBuf,
    /// Write the suite here, rather than print it
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

pub fn run(args: Args, _globals: &Globals) -> Result<Exit> {
    let imported = import(&args.files, &args.data, args.output.as_deref().unwrap_or(Path::new("rowcall.yaml")))?;
    for line in &imported.left_out {
        tell(format_args!("not imported: {}", printable(line)));
    }
    if imported.checks == 0 {
        fail!("there is no check to import, so no suite was written");
    }
    match &args.output {
        Some(file) => output::write_text(file, args.force, &imported.suite)?,
        None => output::print(&imported.suite)?,
    }
    for (dataset, path) in &imported.without_data {
        tell(format_args!("no file for {dataset} was found under {}; the suite expects {path}", args.data.display()));
    }
    let rest = match imported.left_out.len() {
        0 => String::new(),
        count => format!(", and left out {count}, listed above and at the top of the suite"),
    };
    if imported.inexact_checks > 0 {
        let checks = counted(imported.inexact_checks as u64, "check");
        tell(format_args!("{checks} can give another verdict here; a comment above each says when"));
    }
    tell(format_args!("Imported {}{rest}.", counted(imported.checks as u64, "check")));
    Ok(Exit::Passed)
}
