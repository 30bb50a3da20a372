//! `rowcall triage set --where`: making and withdrawing standing decisions.

use super::common::{Globals, with_progress};
use crate::error::{Result, fail};
use crate::history::Contexts;
use crate::outcome::Triage;
use crate::runtime::output;
use crate::suite::Suite;
use crate::text::{counted, grouped, printable};
use crate::triage::{self, StandingDecision, Store};

pub struct Request<'a> {
    pub status: Triage,
    pub checks: &'a [String],
    pub condition: &'a str,
    pub note: &'a Option<String>,
    pub until: &'a Option<String>,
}

pub fn set(request: &Request, suite: &Suite, store: &Store, globals: &Globals) -> Result<()> {
    match request.status {
        Triage::Active => withdraw(request, suite, store, globals),
        Triage::Resolved => fail!(
            "rows that still fail are not resolved, so no standing decision can say so",
            help = "use acknowledged, invalid, duplicate or discarded; active withdraws one"
        ),
        _ => decide(request, suite, store, globals),
    }
}

fn decide(request: &Request, suite: &Suite, store: &Store, globals: &Globals) -> Result<()> {
    let last_day = request.until.as_deref().map(triage::parse_day).transpose()?;
    let positions = request.checks.iter().map(|id| suite.check_named(id));
    let positions = positions.collect::<Result<std::collections::BTreeSet<usize>>>()?;
    let (run, earlier) = (globals.run(suite, Vec::from_iter(positions)), store.standing_decisions()?);
    // The condition is tried on every check before it is kept for any.
    let mut decisions = Vec::new();
    for check in &run.checks {
        let mut decision = StandingDecision::new(&check.outcome, request.condition);
        with_progress(|progress| decision.select(check, progress))
            .map_err(|error| error.within("nothing was decided"))?;
        let is_same = |old: &&StandingDecision| {
            (&old.check, &old.condition) == (&decision.check, &decision.condition)
                && old.has_variables_of(&check.outcome.context)
        };
        let note = request.note.clone().or_else(|| earlier.iter().rfind(is_same)?.note.clone());
        (decision.status, decision.note, decision.last_day) = (request.status, note, last_day);
        decisions.push(decision);
    }
    for (check, decision) in run.checks.iter().zip(&decisions) {
        let (_, rows) = with_progress(|progress| store.decide_standing(check, decision, run.now, progress))?;
        let until = last_day.map(|day| format!(" until {day}")).unwrap_or_default();
        let line = format!(
            "{}: rows where {} are now {}{until}. That covers {} of {}",
            decision.check,
            decision.condition,
            decision.status.name(),
            grouped(rows),
            counted(check.outcome.failed_rows.unwrap_or(0), "failed row")
        );
        output::print(&format!("{}\n", printable(&line)))?;
    }
    Ok(())
}

/// It runs no check, so it also works for one that can't run or has left the suite.
fn withdraw(request: &Request, suite: &Suite, store: &Store, globals: &Globals) -> Result<()> {
    if request.until.is_some() {
        fail!("the status active withdraws a standing decision, so it takes no --until");
    }
    let (all, contexts) = (store.standing_decisions()?, Contexts::new(suite, globals.clock()));
    let mut withdrawn = Vec::new();
    for id in request.checks {
        let context = suite.check_named(id).ok().map(|position| contexts.of(&suite.checks[position]));
        let own = all.iter().filter(|decision| {
            decision.check == *id && context.as_ref().is_none_or(|context| decision.has_variables_of(context))
        });
        let found = own.filter(|decision| decision.condition == request.condition.trim());
        let found: Vec<StandingDecision> = found.cloned().collect();
        if found.is_empty() {
            fail!(
                "the check '{id}' has no standing decision on rows where {}",
                request.condition.trim(),
                help = "write the condition as `rowcall triage list` shows it, and pass the same --var"
            );
        }
        withdrawn.extend(found);
    }
    store.withdraw_standing(&withdrawn, globals.clock())?;
    output::print(&format!("Withdrew {}\n", counted(withdrawn.len() as u64, "standing decision")))
}
