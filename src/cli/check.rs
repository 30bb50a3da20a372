//! `rowcall check`.

use std::io::IsTerminal;
use std::path::Path;

use super::common::{Exit, Globals, SuitePath, with_progress};
use super::gate::CheckFlags;
use crate::error::Result;
use crate::outcome::Status;
use crate::report::Report;
use crate::runtime::output;
use crate::suite::Suite;
use crate::text::{printable, printable_lines};
use crate::{report, run};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Junit,
    Markdown,
}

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
    /// Run only this check, this dataset's checks, or those with this tag; may be repeated
    #[arg(long, value_name = "ID|DATASET|tag:TAG")]
    select: Vec<String>,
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
    pub fn only(check: String, format: Format) -> Self {
        Self { select: vec![check], format, ..Self::default() }
    }
}

pub fn run(args: &Args, globals: &Globals) -> Result<Exit> {
    let path = &args.suite.suite;
    suite(&globals.load(path)?, path, &args.flags, globals)
}

/// `path` is what the user named it by. It is empty for the suite that `rowcall diff` makes.
pub fn suite(suite: &Suite, path: &Path, flags: &Flags, globals: &Globals) -> Result<Exit> {
    let checks = suite.select(&flags.select)?;
    if flags.dry_run {
        return dry_run(suite, &run::Options::new(globals.clock(), checks));
    }
    let mut run = globals.run(suite, checks);
    // The verdicts stand even where the store fails, so the report comes first.
    let triaged = flags.triage.apply(suite, &mut run);
    let gather = |contents| with_progress(|progress| Report::gather(&run, contents, progress));
    output::print(&match flags.format {
        Format::Text => {
            let colour =
                std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
            let argument = format!(" {}", shell_words::quote(&path.to_string_lossy()));
            report::text::render(
                &gather(report::text::CONTENTS),
                (!path.as_os_str().is_empty()).then_some(if path == Path::new(".") { "" } else { &argument }),
                colour,
            )
        }
        Format::Json => report::json::render(&gather(report::json::CONTENTS)),
        Format::Junit => report::junit::render(&gather(report::junit::CONTENTS), flags.strict),
        Format::Markdown => report::markdown::render(&gather(report::markdown::CONTENTS)),
    })?;
    triaged?;
    let failed = |status| status == Status::Fail || (flags.strict && status == Status::Warn);
    let blocked = run
        .checks
        .iter()
        .any(|check| failed(check.outcome.status) && flags.triage.blocks(&check.outcome, flags.strict));
    Ok(match (run.tally().error, blocked) {
        (1.., _) => Exit::CheckError,
        (0, true) => Exit::Failed,
        (0, false) => Exit::Passed,
    })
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
