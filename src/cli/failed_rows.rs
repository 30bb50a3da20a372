//! `rowcall rows` and `rowcall sql`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::common::{Exit, Globals, SuitePath, with_progress};
use super::split;
use crate::error::{Error, Result, fail, masking};
use crate::export::{self, Format};
use crate::plan::{Dialect, SplitSide};
use crate::rules::Family;
use crate::run::{CheckRun, Evidence};
use crate::runtime::output;
use crate::source::format_of_name;
use crate::sql::print::{self, Style};
use crate::text::{counted, printable_lines};

#[derive(Debug, Default, clap::Args)]
pub struct RowsArgs {
    /// The check's id
    check: String,
    #[command(flatten)]
    suite: SuitePath,
    /// By default the one that the output's name ends in, else csv
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Write to this file, whole or not at all
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
    /// In CSV, leave text that starts with =, +, - or @ as it is, though a spreadsheet would run it
    #[arg(long)]
    raw: bool,
}

#[derive(Debug, clap::Args)]
pub struct SqlArgs {
    /// The check's id; leave it out with --passed or --failed
    #[arg(required_unless_present = "side")]
    check: Option<String>,
    /// A suite file, or a folder with a rowcall.yaml [default: .]
    #[arg(conflicts_with = "side")]
    suite: Option<PathBuf>,
    /// The rows that `split` would pass
    #[arg(long, value_name = "DATASET", group = "side")]
    passed: Option<String>,
    /// The rows that `split` would fail, with `_failed_checks`
    #[arg(long, value_name = "DATASET", group = "side")]
    failed: Option<String>,
    /// With those, let the rules that only warn fail rows too
    #[arg(long, requires = "side")]
    strict: bool,
    /// By default the suite's
    #[arg(long, ignore_case = true, value_parser = dialects())]
    dialect: Option<Dialect>,
    /// Print the values of sensitive fields, where the SQL needs them to name groups
    #[arg(long)]
    reveal: bool,
}

pub fn dialects() -> impl TypedValueParser<Value = Dialect> {
    let names = Dialect::ALL.map(|dialect| PossibleValue::new(dialect.name()));
    let aliases = ["postgresql", "spark"].map(|alias| PossibleValue::new(alias).hide(true));
    PossibleValuesParser::new(names.into_iter().chain(aliases)).map(|name| Dialect::named(&name).unwrap_or_default())
}

fn could_not_run(error: &Error) -> Exit {
    output::tell(format_args!("error: {error}"));
    Exit::CheckError
}

/// Calls `work` if the check has failed rows to show, and otherwise says why not.
fn with_evidence(check: &CheckRun, work: impl FnOnce(&Evidence) -> Result<Exit>) -> Result<Exit> {
    match check.evidence() {
        Ok(evidence) => work(evidence),
        Err(error) if check.outcome.error.is_some() => Ok(could_not_run(&error)),
        Err(reason) if check.outcome.failed_rows.is_some() => {
            output::tell(reason);
            Ok(Exit::Passed)
        }
        Err(error) => Err(error),
    }
}

impl RowsArgs {
    /// All of them, to this file or else to standard output.
    pub fn to(output: Option<PathBuf>) -> Self {
        Self { output, ..Self::default() }
    }
}

pub fn rows(args: &RowsArgs, globals: &Globals) -> Result<Exit> {
    write_rows(args, || globals.run_one(&globals.load(&args.suite.suite)?, &args.check))
}

pub fn write_rows(args: &RowsArgs, run: impl FnOnce() -> Result<CheckRun>) -> Result<Exit> {
    let format = args.format.or(args.output.as_deref().and_then(Format::of_path));
    if let (None, Some(path)) = (format, args.output.as_deref().filter(|path| format_of_name(path).is_some())) {
        fail!(
            "{} names a format that is not written",
            path.display(),
            help = "end it in .csv, .json, .jsonl, .parquet or .xlsx, or pass --format"
        );
    }
    let format = format.unwrap_or_default();
    let terminal = args.output.is_none() && std::io::stdout().is_terminal();
    if terminal && format.is_binary() {
        fail!("{format:?} is not for a terminal", help = "pass --output FILE");
    }
    let check = run()?;
    let options = export::Options { format, limit: args.limit, raw: args.raw, to_terminal: terminal };
    let highlight = check.evidence.as_ref().map(|evidence| evidence.highlight.clone()).unwrap_or_default();
    let write = |rows: &dyn crate::backend::RowSet, options| {
        let written = match &args.output {
            Some(path) => {
                let written = with_progress(|progress| {
                    output::write_file(path, args.force, |file| {
                        export::write(rows, &highlight, options, file, progress)
                    })
                })?;
                output::tell(format_args!("wrote {} to {}", counted(written.rows, "row"), path.display()));
                written
            }
            None => export::write(rows, &highlight, options, &mut std::io::stdout(), &Default::default())?,
        };
        let guarded = written.guarded_cells_note().map(|note| format!("{note}; --raw keeps the text as it is"));
        guarded.iter().chain(&written.notes).for_each(|note| output::tell(format_args!("note: {note}")));
        Ok(Exit::Passed)
    };
    match &check.counted {
        Some(rows) => write(&**rows, export::Options { limit: Some(0), ..options }),
        None => with_evidence(&check, |evidence| write(&*evidence.rows, options)),
    }
}

pub fn sql(args: &SqlArgs, globals: &Globals) -> Result<Exit> {
    let sides = [(&args.passed, SplitSide::Passed), (&args.failed, SplitSide::Failed)];
    if let Some((dataset, side)) = sides.into_iter().find_map(|(dataset, side)| Some((dataset.as_ref()?, side))) {
        // Without a check, the first argument is the suite.
        let suite = globals.load(Path::new(args.check.as_deref().unwrap_or(".")))?;
        let (dataset, mut checks) = split::checks_of(&suite, dataset, &[])?;
        checks.retain(|check| suite.checks[*check].rule.family == Family::Row);
        let (_, rows) = split::run_checks(&suite, dataset, checks, args.strict, globals);
        masking::reveal(args.reveal);
        return show(rows.and_then(|rows| print::split_side(&rows.split, side, styled(rows.style, args.dialect))));
    }
    let suite = globals.load(args.suite.as_deref().unwrap_or(Path::new(".")))?;
    let check = globals.run_one(&suite, args.check.as_deref().unwrap_or_default())?;
    masking::reveal(args.reveal);
    print_sql(&check, args.dialect)
}

pub fn print_sql(check: &CheckRun, dialect: Option<Dialect>) -> Result<Exit> {
    with_evidence(check, |evidence| show(evidence.sql(styled(evidence.style, dialect))))
}

fn styled(own: Style, dialect: Option<Dialect>) -> Style {
    Style { dialect: dialect.unwrap_or(own.dialect), ..own }
}

fn show(sql: Result<String>) -> Result<Exit> {
    match sql {
        Ok(sql) if std::io::stdout().is_terminal() => output::print(&format!("{}\n", printable_lines(&sql)))?,
        Ok(sql) => output::print(&format!("{sql}\n"))?,
        Err(error) => return Ok(could_not_run(&error)),
    }
    Ok(Exit::Passed)
}
