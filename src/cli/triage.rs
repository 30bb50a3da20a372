//! `rowcall triage`, and the flags that triage adds to `check`.

use std::fmt::Write;
use std::path::PathBuf;

use chrono::{DateTime, SecondsFormat};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::common::{Exit, Globals, SuitePath, with_progress};
use crate::error::{Error, Result, fail};
use crate::outcome::{CheckOutcome, Triage};
use crate::run::Run;
use crate::runtime::output::{self, tell};
use crate::suite::Suite;
use crate::text::{counted, printable, printable_json};
use crate::triage::{self, Baseline, Change, Entry, Since, Store};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the recorded anomalies, with their statuses and notes
    List {
        #[command(flatten)]
        path: SuitePath,
        /// Only those with this status
        #[arg(long = "status", value_name = "STATUS", value_parser = status_parser())]
        statuses: Vec<Triage>,
        /// Only those of this check
        #[arg(long = "check", value_name = "ID")]
        checks: Vec<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Decide on recorded anomalies
    Set(SetArgs),
    /// Print the decisions as sorted text, to commit and pass to `check --baseline`
    Export {
        #[command(flatten)]
        path: SuitePath,
    },
    /// Add a baseline's decisions to those made here, so that the next export keeps them
    Import {
        /// An output of `triage export`
        file: PathBuf,
        #[command(flatten)]
        path: SuitePath,
    },
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("anomalies").required(true).multiple(true))]
struct SetArgs {
    #[arg(value_parser = status_parser())]
    status: Triage,
    #[command(flatten)]
    path: SuitePath,
    /// All of this check's anomalies that are not gone
    #[arg(long = "check", value_name = "ID", group = "anomalies")]
    checks: Vec<String>,
    /// One anomaly, by its fingerprint or the start of it
    #[arg(long = "fingerprint", value_name = "F", group = "anomalies")]
    fingerprints: Vec<String>,
    /// Leave the anomalies that have been decided on as they are
    #[arg(long)]
    only_active: bool,
    /// A note to keep with them; an empty one removes theirs
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

fn status_parser() -> impl TypedValueParser<Value = Triage> {
    PossibleValuesParser::new(Triage::ALL.map(Triage::name)).map(|name| triage::status_named(&name).unwrap_or_default())
}

pub fn run(args: Args, globals: &Globals) -> Result<Exit> {
    match args.action {
        Action::List { path, statuses, checks, format } => {
            let suite = globals.load(&path.suite)?;
            let store = Store::of(&suite);
            warn_if_renamed(&store)?;
            let mut entries = store.entries()?;
            checks.iter().try_for_each(|check| require_check(&suite, &entries, check))?;
            let is_blank = entries.is_empty();
            entries.retain(|entry| statuses.is_empty() || statuses.contains(&entry.status()));
            entries.retain(|entry| checks.is_empty() || checks.contains(&entry.check));
            output::print(&match format {
                Format::Json => list_json(&entries)?,
                Format::Text if is_blank => "No anomaly is recorded. `rowcall check --record` records a run.\n".into(),
                Format::Text => list_text(&entries),
            })?;
        }
        Action::Set(args) => set(args, globals)?,
        Action::Export { path } => {
            let store = Store::of(&globals.load(&path.suite)?);
            warn_if_renamed(&store)?;
            output::print(&printable_json(&store.baseline()?.to_text()))?;
        }
        Action::Import { file, path } => {
            let store = Store::of(&globals.load(&path.suite)?);
            let (taken, left) = store.adopt(&Baseline::read(&file)?, globals.clock())?;
            let left = if left > 0 {
                format!("; left {left} on anomalies that are decided or gone here")
            } else {
                String::new()
            };
            output::print(&format!("Imported {}{left}\n", counted(taken, "decision")))?;
        }
    }
    Ok(Exit::Passed)
}

fn warn_if_renamed(store: &Store) -> Result<()> {
    let orphans = store.orphans()?;
    if !orphans.is_empty() && store.entries()?.iter().all(|entry| entry.status() == Triage::Active) {
        for name in orphans {
            tell(format_args!(
                "warning: the store has decisions for {name}, which is no longer here. To carry them over, run `triage \
                 export` on a copy of the suite under that name, then `triage import`."
            ));
        }
    }
    Ok(())
}

/// A check that has left the suite can still be named while the store knows it.
fn require_check(suite: &Suite, entries: &[Entry], id: &str) -> Result<()> {
    if entries.iter().any(|entry| entry.check == id) { Ok(()) } else { suite.check_named(id).map(drop) }
}

fn set(args: SetArgs, globals: &Globals) -> Result<()> {
    let suite = globals.load(&args.path.suite)?;
    let store = Store::of(&suite);
    let mut entries = store.entries()?;
    let is_of = |entry: &Entry, check: &String| entry.check == *check && !entry.is_gone();
    for check in &args.checks {
        require_check(&suite, &entries, check)?;
        if !entries.iter().any(|entry| is_of(entry, check)) {
            fail!(
                "the check '{check}' has no open anomaly on record",
                help = "if it fails, run `rowcall check --record` first"
            );
        }
    }
    let mut fingerprints = Vec::new();
    for start in &args.fingerprints {
        let is_meant = |entry: &&Entry| !start.is_empty() && entry.fingerprint.starts_with(&start.to_lowercase());
        match entries.iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [] => {
                fail!("no recorded anomaly has the fingerprint '{start}'", help = "run `rowcall check --record` first")
            }
            [entry] if entry.is_gone() && args.status != Triage::Resolved => {
                fail!(
                    "the anomaly {} is gone, so it stays resolved",
                    entry.fingerprint,
                    help = "it is active if it returns"
                )
            }
            [entry] => fingerprints.push(entry.fingerprint.clone()),
            ref several => fail!("{} fingerprints start with '{start}'", several.len(), help = "give more of it"),
        }
    }
    entries.retain(|entry| {
        fingerprints.contains(&entry.fingerprint) || args.checks.iter().any(|check| is_of(entry, check))
    });
    entries.retain(|entry| !args.only_active || entry.status() == Triage::Active);
    let is_overruled = |entry: &&Entry| {
        let loses_note = entry.note().zip(args.note.as_deref()).is_some_and(|(old, new)| old != new);
        loses_note || ![Triage::Active, args.status].contains(&entry.status())
    };
    let overruled = entries.iter().filter(is_overruled).count() as u64;
    let change = Change { status: Some(args.status), note: args.note };
    store.decide_recorded(&entries, &change, globals.clock(), &mut |id| globals.run_one(&suite, id))?;
    if overruled > 0 && !args.checks.is_empty() {
        tell(format_args!("replaced {}; --only-active leaves those alone", counted(overruled, "earlier decision")));
    }
    let count = entries.len();
    output::print(&format!(
        "{count} {} now {}\n",
        if count == 1 { "anomaly is" } else { "anomalies are" },
        args.status.name()
    ))
}

fn moment(micros: i64) -> String {
    DateTime::from_timestamp_micros(micros).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn list_text(entries: &[Entry]) -> String {
    let mut lines = Vec::new();
    for of_check in entries.chunk_by(|a, b| a.check == b.check) {
        lines.push(of_check[0].check.clone());
        for entry in of_check {
            let mut line = format!("  {}  {:<12}  ", entry.fingerprint, entry.status().name());
            line.extend(entry.location.iter().map(|location| format!("{location}: ")));
            line += &entry.message;
            let mut detail =
                format!("      first seen {}, last seen {}", moment(entry.first_seen), moment(entry.last_seen));
            if let Some(rows) = entry.rows().filter(|&rows| !entry.is_shape && rows > 1) {
                let _ = write!(detail, ", on {}", counted(rows, "row"));
            }
            lines.extend([line, detail]);
            lines.extend(entry.note().map(|note| format!("      note: {note}")));
        }
        lines.push(String::new());
    }
    let tally = Triage::ALL.into_iter().filter_map(|status| {
        let count = entries.iter().filter(|entry| entry.status() == status).count();
        (count > 0).then(|| format!("{count} {}", status.name()))
    });
    lines.push(if entries.is_empty() {
        "No recorded anomaly matches.".into()
    } else {
        tally.collect::<Vec<_>>().join(", ")
    });
    lines.iter().map(|line| printable(line).into_owned() + "\n").collect()
}

fn list_json(entries: &[Entry]) -> Result<String> {
    #[derive(Serialize)]
    struct List<'a> {
        version: u32,
        anomalies: Vec<Item<'a>>,
    }
    #[derive(Serialize)]
    struct Item<'a> {
        check: &'a str,
        fingerprint: &'a str,
        kind: &'static str,
        status: &'static str,
        note: Option<&'a str>,
        message: &'a str,
        location: Option<&'a str>,
        rows: Option<u64>,
        first_seen: String,
        last_seen: String,
    }
    let items = entries.iter().map(|entry| Item {
        check: &entry.check,
        fingerprint: &entry.fingerprint,
        kind: if entry.is_shape { "shape" } else { "record" },
        status: entry.status().name(),
        note: entry.note(),
        message: &entry.message,
        location: entry.location.as_deref(),
        rows: entry.rows(),
        first_seen: moment(entry.first_seen),
        last_seen: moment(entry.last_seen),
    });
    json_text(&List { version: 1, anomalies: items.collect() })
}

pub fn json_text(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value).map_err(|error| Error::new(error.to_string()))?;
    Ok(printable_json(&text) + "\n")
}

/// The flags that triage adds to `check`.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Triage")]
pub struct CheckFlags {
    /// Add this run to the history in .rowcall/, so that its anomalies can be decided on
    #[arg(long)]
    record: bool,
    /// Which failing checks set the exit code
    #[arg(long, value_enum, value_name = "WHICH", default_value_t)]
    fail_on: FailOn,
    /// Also apply the decisions in this output of `triage export`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum FailOn {
    /// All of them
    #[default]
    Any,
    /// Those with an anomaly that nobody has decided on
    Active,
}

impl CheckFlags {
    /// Gives each anomaly its status, and records the run if asked to.
    pub fn apply(&self, suite: &Suite, run: &mut Run) -> Result<()> {
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let store = Store::of(suite);
        if self.record {
            match with_progress(|progress| store.record(run, progress)) {
                Ok(review) => tell(recorded(review.values().filter_map(|check| check.since))),
                Err(_) if store.is_read_only() => {
                    tell("warning: the suite's folder is read-only, so this run was not recorded")
                }
                Err(error) => return Err(error),
            }
        } else if let Err(error) = with_progress(|progress| store.apply_statuses(run, progress)) {
            // Without its decisions, anomalies are active: that can fail a pipeline, but never pass one.
            tell(format_args!("warning: {error}. Its decisions are not applied."));
        }
        baseline.map_or(Ok(()), |baseline| with_progress(|progress| baseline.apply(run, progress)))
    }

    /// Whether a check that failed counts towards the exit code.
    pub fn blocks(&self, outcome: &CheckOutcome) -> bool {
        // A failure without anomalies has had no decision either.
        let is_decided =
            !outcome.anomalies.is_empty() && outcome.anomalies.iter().all(|each| each.status != Triage::Active);
        self.fail_on == FailOn::Any || !is_decided
    }
}

fn recorded(checks: impl Iterator<Item = Since>) -> String {
    match checks.reduce(Since::plus) {
        Some(Since { new, open, gone }) => {
            format!("Recorded. Since the last run: {new} new, {open} still open, {gone} gone.")
        }
        None => "Recorded.".to_owned(),
    }
}
