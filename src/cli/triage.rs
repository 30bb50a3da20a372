//! `rowcall triage`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::common::{Exit, Globals, SuitePath};
use super::{triage_list, triage_standing};
use crate::error::{Error, Result, fail};
use crate::history::Contexts;
use crate::outcome::Triage;
use crate::runtime::output::{self, tell};
use crate::suite::Suite;
use crate::text::{counted, printable_json};
use crate::triage::{self, Baseline, Change, Store, StoredAnomaly};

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
    /// Decide on recorded anomalies, or on a check's failed rows that meet a condition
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
        /// Withdraw the decisions of earlier imports that this file no longer has
        #[arg(long)]
        replace: bool,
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
    /// Make a standing decision on the check's failed rows that meet this SQL condition, now and in later runs. The
    /// status active withdraws it
    #[arg(long = "where", value_name = "CONDITION", requires = "checks", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["fingerprints", "only_active"])]
    condition: Option<String>,
    /// The last day of that decision, in UTC, as in 2026-03-31
    #[arg(long, value_name = "DATE", requires = "condition")]
    until: Option<String>,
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
            let now = globals.clock();
            let (mut anomalies, mut standing) = (store.anomalies_at(now)?, store.standing_decisions()?);
            let mut others = checks.iter().filter(|check| standing.iter().all(|decision| decision.check != **check));
            others.try_for_each(|check| require_check(&suite, &anomalies, check))?;
            anomalies.iter_mut().for_each(|anomaly| triage_list::mask(anomaly, &suite));
            let is_blank = anomalies.is_empty() && standing.is_empty();
            standing.retain(|decision| statuses.is_empty() || statuses.contains(&decision.status));
            standing.retain(|decision| checks.is_empty() || checks.contains(&decision.check));
            anomalies.retain(|anomaly| statuses.is_empty() || statuses.contains(&anomaly.status()));
            anomalies.retain(|anomaly| checks.is_empty() || checks.contains(&anomaly.check));
            output::print(&match format {
                Format::Json => json_text(&triage_list::json(&anomalies, &standing, now))?,
                Format::Text if is_blank => "No anomaly is recorded. `rowcall check --record` records a run.\n".into(),
                Format::Text => triage_list::text(&anomalies, &standing, now),
            })?;
        }
        Action::Set(args) => set(args, globals)?,
        Action::Export { path } => {
            let store = Store::of(&globals.load(&path.suite)?);
            warn_if_renamed(&store)?;
            output::print(&printable_json(&store.export()?.to_text()))?;
        }
        Action::Import { file, replace, path } => {
            let store = Store::of(&globals.load(&path.suite)?);
            let baseline = Baseline::read(&file)?;
            let (taken, left) = store.import(&baseline, globals.clock())?;
            let left = if left > 0 {
                format!("; left {left} on anomalies that are decided or gone here")
            } else {
                String::new()
            };
            output::print(&format!("Imported {}{left}\n", counted(taken, "decision")))?;
            let absent = store.absent_from(&baseline, replace)?;
            if absent > 0 {
                let absent = format!("{} from an earlier import, which this file lacks", counted(absent, "decision"));
                output::print(&match replace {
                    true => format!("Withdrew {absent}\n"),
                    false => {
                        format!("Kept {absent}; the next export would bring them back, and --replace withdraws them\n")
                    }
                })?;
            }
        }
    }
    Ok(Exit::Passed)
}

fn warn_if_renamed(store: &Store) -> Result<()> {
    let orphans = store.orphans()?;
    if !orphans.is_empty() && store.anomalies()?.iter().all(|anomaly| anomaly.status() == Triage::Active) {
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
fn require_check(suite: &Suite, anomalies: &[StoredAnomaly], id: &str) -> Result<()> {
    if anomalies.iter().any(|anomaly| anomaly.check == id) { Ok(()) } else { suite.check_named(id).map(drop) }
}

/// With `--var` or `--path`, only those that a run with the same flags finds.
fn keep_those_of_these_flags(anomalies: &mut Vec<StoredAnomaly>, suite: &Suite, globals: &Globals) {
    let overrides = globals.overrides();
    if overrides.vars.is_empty() && overrides.paths.is_empty() {
        return;
    }
    let contexts = Contexts::new(suite, globals.clock());
    let by_id: HashMap<_, _> = suite.checks.iter().map(|check| (&check.id, contexts.of(check))).collect();
    anomalies.retain(|anomaly| by_id.get(&anomaly.check).is_none_or(|context| anomaly.was_recorded_with(context)));
}

/// The one fingerprint that starts so.
fn full_fingerprint(anomalies: &[StoredAnomaly], start: &str, status: Triage) -> Result<String> {
    let is_meant =
        |anomaly: &&StoredAnomaly| !start.is_empty() && anomaly.fingerprint.starts_with(&start.to_lowercase());
    let meant: Vec<&StoredAnomaly> = anomalies.iter().filter(is_meant).collect();
    let distinct: HashSet<&String> = meant.iter().map(|anomaly| &anomaly.fingerprint).collect();
    match Vec::from_iter(distinct)[..] {
        [] => fail!("no recorded anomaly has the fingerprint '{start}'", help = "run `rowcall check --record` first"),
        [one] if status != Triage::Resolved && meant.iter().all(|anomaly| anomaly.is_gone()) => {
            fail!("the anomaly {one} is gone, so it stays resolved", help = "it is active if it returns")
        }
        [one] => Ok(one.clone()),
        ref several => fail!("{} fingerprints start with '{start}'", several.len(), help = "give more of it"),
    }
}

fn set(args: SetArgs, globals: &Globals) -> Result<()> {
    let suite = globals.load(&args.path.suite)?;
    let store = Store::of(&suite);
    if let Some(condition) = &args.condition {
        let SetArgs { status, checks, note, until, .. } = &args;
        let request = triage_standing::Request { status: *status, checks, condition, note, until };
        return triage_standing::set(&request, &suite, &store, globals);
    }
    if args.until.is_some() {
        fail!("--until is the last day of a standing decision", help = "give its condition with --where");
    }
    let mut anomalies = store.anomalies_at(globals.clock())?;
    keep_those_of_these_flags(&mut anomalies, &suite, globals);
    let is_of = |anomaly: &StoredAnomaly, check: &String| anomaly.check == *check && !anomaly.is_gone();
    for check in &args.checks {
        require_check(&suite, &anomalies, check)?;
        if !anomalies.iter().any(|anomaly| is_of(anomaly, check)) {
            fail!(
                "the check '{check}' has no open anomaly on record",
                help = "if it fails, run `rowcall check --record` first, with the same --var and --path"
            );
        }
    }
    let fingerprints = args.fingerprints.iter().map(|start| full_fingerprint(&anomalies, start, args.status));
    let fingerprints = fingerprints.collect::<Result<Vec<_>>>()?;
    anomalies.retain(|anomaly| {
        let is_named =
            fingerprints.contains(&anomaly.fingerprint) && (!anomaly.is_gone() || args.status == Triage::Resolved);
        is_named || args.checks.iter().any(|check| is_of(anomaly, check))
    });
    anomalies.retain(|anomaly| !args.only_active || anomaly.status() == Triage::Active);
    let is_overruled = |anomaly: &&StoredAnomaly| {
        let loses_note = anomaly.note().zip(args.note.as_deref()).is_some_and(|(old, new)| old != new);
        loses_note || (anomaly.covering.is_none() && ![Triage::Active, args.status].contains(&anomaly.status()))
    };
    let overruled = anomalies.iter().filter(is_overruled).count() as u64;
    let change = Change { status: Some(args.status), note: args.note };
    for reason in store.decide_recorded(&anomalies, &change, globals.clock(), &mut |id| globals.run_one(&suite, id))? {
        tell(format_args!(
            "warning: {reason}. The decision names no rows, and goes by the recorded numbers for today only."
        ));
    }
    let mut ended = anomalies.iter().filter_map(|anomaly| anomaly.only_day_before(globals.clock()));
    if let Some(day) = ended.next().filter(|_| !matches!(args.status, Triage::Active | Triage::Resolved)) {
        tell(format_args!(
            "warning: this was recorded on {day}, and a decision on it holds for that day only. To cover today's runs, \
             run `rowcall check --record` and decide again."
        ));
    }
    if anomalies.windows(2).any(|pair| pair[0].check == pair[1].check && pair[0].inputs != pair[1].inputs) {
        tell("these were recorded on several inputs; --var and --path choose one");
    }
    if overruled > 0 && !args.checks.is_empty() {
        tell(format_args!("replaced {}; --only-active leaves those alone", counted(overruled, "earlier decision")));
    }
    let mut covering = anomalies.iter().filter_map(|anomaly| anomaly.covering.as_ref());
    if let Some(decision) = covering.next().filter(|_| matches!(args.status, Triage::Active | Triage::Resolved)) {
        tell(format_args!(
            "warning: the standing decision on rows where {} still applies; `triage set active` with --check and \
             --where withdraws it",
            decision.condition
        ));
    }
    let count = anomalies.len();
    output::print(&format!(
        "{count} {} now {}\n",
        if count == 1 { "anomaly is" } else { "anomalies are" },
        args.status.name()
    ))
}

pub fn json_text(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string_pretty(value).map_err(Error::internal)?;
    Ok(printable_json(&text) + "\n")
}
