//! `rowcall check`.

use std::io::IsTerminal;
use std::path::Path;

use super::common::{Exit, Globals, SuitePath, with_progress};
use super::gate::CheckFlags;
use super::reports::{self, Format, ReportFlags};
use crate::error::Result;
use crate::run;
use crate::runtime::output;
use crate::suite::Suite;
use crate::text::{printable, printable_lines};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    suite: SuitePath,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Debug, Default, clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The report's form
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    reports: ReportFlags,
    /// Run only this check, this dataset's checks, or those with this tag; may be a glob, and may be repeated
    #[arg(long, value_name = "ID|DATASET|tag:TAG")]
    select: Vec<String>,
    /// Leave out these checks, named as for --select
    #[arg(long, value_name = "ID|DATASET|tag:TAG")]
    exclude: Vec<String>,
    /// Let a warning fail the run too
    #[arg(long)]
    strict: bool,
    /// Print the queries that would be sent to warehouses, and run none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    triage: CheckFlags,
}

impl Flags {
    pub fn only(check: String, format: Format, strict: bool) -> Self {
        Self { select: vec![check], format, strict, ..Self::default() }
    }
}

pub fn run(args: &Args, globals: &Globals) -> Result<Exit> {
    let path = &args.suite.suite;
    suite(&globals.load(path)?, path, &args.flags, globals)
}

/// `path` is what the user named it by. It is empty for the suite that `rowcall diff` makes.
pub fn suite(suite: &Suite, path: &Path, flags: &Flags, globals: &Globals) -> Result<Exit> {
    let checks = suite.select(&flags.select, &flags.exclude)?;
    if flags.dry_run {
        return dry_run(suite, &run::Options::new(globals.clock(), checks));
    }
    reports::require_own_files(suite, flags.reports.paths())?;
    let files = flags.reports.create()?;
    let mut run = globals.run(suite, checks);
    // The verdicts stand even where the store fails, so the report comes first.
    let triaged = flags.triage.apply(suite, &mut run);
    files.write(&run, Some(flags.format), path, flags.strict)?;
    triaged?;
    Ok(flags.triage.exit(&run, flags.strict))
}

fn dry_run(suite: &Suite, options: &run::Options) -> Result<Exit> {
    let statements = with_progress(|progress| run::statements(suite, options, progress));
    if statements.is_empty() {
        output::tell("These checks run on files, so no query would be sent. `rowcall sql CHECK` prints a check's own.");
    }
    let mut exit = Exit::Passed;
    for (name, statement) in statements {
        match statement {
            Ok(sql) => {
                let sql = if std::io::stdout().is_terminal() { printable_lines(&sql) } else { sql };
                output::print(&format!("-- {}\n{sql};\n\n", printable(&name)))?;
            }
            Err(error) => {
                output::tell(format_args!("error: {name}: {error}"));
                exit = Exit::CheckError;
            }
        }
    }
    Ok(exit)
}
