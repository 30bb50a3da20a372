//! `rowcall split`.

use std::path::{Path, PathBuf};

use super::common::{Exit, Globals, SuitePath, with_progress};
use super::gate::CheckFlags;
use super::reports::{self, ReportFlags};
use crate::error::{Result, fail};
use crate::export::{self, Destination, Format};
use crate::history::History;
use crate::outcome::Status;
use crate::plan::resolve_name;
use crate::rules::Family;
use crate::run::{self, Run, SplitRows};
use crate::runtime::output::{self, Pending, tell};
use crate::suite::Suite;
use crate::text::counted;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The dataset's name
    dataset: String,
    #[command(flatten)]
    suite: SuitePath,
    /// Where the rows go that break no row rule: a .csv, .json, .jsonl or .parquet file
    #[arg(long, value_name = "FILE")]
    passed: PathBuf,
    /// Where the others go, with the checks' ids in `_failed_checks`
    #[arg(long, value_name = "FILE")]
    failed: PathBuf,
    /// The format of both files; by default the one that each name ends in
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Replace the files if they exist
    #[arg(long)]
    force: bool,
    /// Run only these of the dataset's checks; may be repeated
    #[arg(long, value_name = "ID|tag:TAG")]
    select: Vec<String>,
    /// Let a rule that only warns fail its rows, and the run
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    reports: ReportFlags,
    #[command(flatten)]
    triage: CheckFlags,
}

/// The dataset's name as the suite spells it, and those of its checks that are selected.
pub fn checks_of<'a>(suite: &'a Suite, dataset: &str, selectors: &[String]) -> Result<(&'a str, Vec<usize>)> {
    let index = resolve_name(dataset, "dataset", suite.datasets.iter().map(|dataset| dataset.name.as_str()))?;
    let (name, mut checks) = (&suite.datasets[index].name, suite.select(selectors, &[])?);
    checks.retain(|check| suite.checks[*check].dataset == index);
    if checks.is_empty() {
        fail!(
            "no check of '{name}' is there to run, so every row would pass",
            help = "give it checks, or select its own"
        );
    }
    Ok((name, checks))
}

pub fn run_checks(
    suite: &Suite,
    dataset: &str,
    checks: Vec<usize>,
    is_strict: bool,
    globals: &Globals,
) -> (Run, Result<SplitRows>) {
    let now = globals.clock();
    let options = run::Options { history: History::load(suite, &checks, now).into(), ..run::Options::new(now, checks) };
    with_progress(|progress| run::split(suite, &options, dataset, is_strict, progress))
}

fn format_of(path: &Path, args: &Args) -> Result<Format> {
    match args.format.or(Format::of_path(path)) {
        Some(Format::Xlsx) => fail!("split does not write xlsx", help = "use .csv, .json, .jsonl or .parquet"),
        Some(format) => Ok(format),
        None if output::is_device(path) => Ok(Format::Csv),
        None => fail!(
            "{} names no format",
            path.display(),
            help = "end it in .csv, .json, .jsonl or .parquet, or pass --format"
        ),
    }
}

pub fn run(args: &Args, globals: &Globals) -> Result<Exit> {
    let suite = globals.load(&args.suite.suite)?;
    let (dataset, checks) = checks_of(&suite, &args.dataset, &args.select)?;
    let formats = [format_of(&args.passed, args)?, format_of(&args.failed, args)?];
    reports::require_own_files(&suite, [&*args.passed, &args.failed].into_iter().chain(args.reports.paths()))?;
    let [mut passed, mut failed] =
        [Pending::create(&args.passed, args.force)?, Pending::create(&args.failed, args.force)?];
    let files = args.reports.create()?;

    let (mut run, rows) = run_checks(&suite, dataset, checks, args.strict, globals);
    let triaged = args.triage.apply(&suite, &mut run);
    // Standard output may be one of the two files.
    let is_free =
        [&args.passed, &args.failed].iter().all(|path| !output::is_device(path) || *path == Path::new("/dev/null"));
    files.write(&run, is_free.then(Default::default), &args.suite.suite, args.strict)?;
    triaged?;
    let rows = match rows {
        Ok(rows) => rows,
        Err(error) => {
            tell(format_args!("error: nothing was split: {error}"));
            return Ok(Exit::CheckError);
        }
    };
    let destinations = [
        Destination { name: args.passed.display().to_string(), format: formats[0], out: passed.file() },
        Destination { name: args.failed.display().to_string(), format: formats[1], out: failed.file() },
    ];
    let written = with_progress(|progress| export::write_split(&rows, destinations, progress))?;
    Pending::keep_all(vec![passed, failed])?;
    for (written, path) in written.iter().zip([&args.passed, &args.failed]) {
        tell(format_args!("wrote {} to {}", counted(written.rows, "row"), path.display()));
        written.notes.iter().for_each(|note| tell(format_args!("note: {note}")));
    }
    if rows.split.checks.is_empty() {
        tell(format_args!("note: '{dataset}' has no row rule that fails rows, so all of them passed"));
    } else {
        let failing = run.checks.iter().filter(|check| check.outcome.status == Status::Fail);
        for check in failing.filter(|check| suite.checks[check.index].rule.family != Family::Row) {
            tell(format_args!("note: {} fails, but is no row rule, so it kept no row from passing", check.outcome.id));
        }
    }
    Ok(args.triage.exit(&run, args.strict))
}
