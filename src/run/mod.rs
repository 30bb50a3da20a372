//! Runs a suite: opens its datasets, binds its checks, asks the back ends and joins their answers.

mod bridge;
mod datasets;
mod judge;
mod result;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

pub use result::{CheckRun, Evidence, Run};

use crate::backend::Measurement;
use crate::error::Result;
use crate::outcome::DatasetOutcome;
use crate::outcome::fingerprint::Identities;
use crate::plan::{Probe, Rows, Scope, Value};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::suite::Suite;
use datasets::Opener;
use judge::Planned;

#[derive(Clone, Debug)]
pub struct Options {
    /// Microseconds since 1970.
    pub now: i64,
    /// Positions among the suite's checks, ascending.
    pub checks: Vec<usize>,
}

/// Each selected check's plan, and the distinct questions that they put about each dataset.
struct Agenda {
    checks: Vec<(usize, Result<Planned>)>,
    probes: IndexMap<String, IndexSet<Probe>>,
}

/// By dataset, in the order of the agenda's probes.
type Answers<'a> = HashMap<&'a str, Vec<Result<Measurement>>>;

fn agenda(suite: &Suite, options: &Options, opener: &Opener) -> Agenda {
    let plan = |index: &usize| (*index, contain_panic(|| Planned::new(suite, &suite.checks[*index], opener)));
    let checks: Vec<_> = options.checks.iter().map(plan).collect();
    let mut probes: IndexMap<String, IndexSet<Probe>> = IndexMap::new();
    for probe in checks.iter().flat_map(|(_, planned)| planned).flat_map(|planned| &planned.probes) {
        let table = &probe.scope().table;
        // The first question about a dataset is always its size.
        let size = || IndexSet::from([Probe::count(Scope::whole(table), Rows::All)]);
        probes.entry(table.name.clone()).or_insert_with(size).insert(probe.clone());
    }
    Agenda { checks, probes }
}

fn size(answers: &Answers, dataset: &str) -> Option<u64> {
    match answers.get(dataset)?.first()? {
        Ok(Measurement { value: Value::Integer(rows), .. }) => Some(rows.unsigned_abs()),
        _ => None,
    }
}

/// `finished` hears of each check as soon as its dataset is done.
pub fn run(suite: &Suite, options: &Options, progress: &Progress, finished: &mut dyn FnMut(&CheckRun)) -> Run {
    let opener = Opener::new(suite, options.now, progress);
    let Agenda { checks: mut waiting, probes } = agenda(suite, options, &opener);
    let backends = opener.backends();
    let mut answers = Answers::new();
    let mut checks = Vec::new();
    for next in [None].into_iter().chain(probes.iter().map(Some)) {
        if let Some((name, asked)) = next {
            let mut measured = backends.measure(name, &Vec::from_iter(asked.iter().cloned()), progress);
            judge::fill_samples(&mut measured, &*backends.home(name).backend, progress);
            answers.insert(name, measured);
        }
        let answer = |probe: &Probe| {
            let name = probe.scope().table.name.as_str();
            Some(answers.get(name)?.get(probes[name].get_index_of(probe)?)?.clone())
        };
        let mut identities = Identities::default();
        waiting.retain(|(index, planned)| {
            let judged = match planned {
                Err(error) => Err(error.clone()),
                Ok(planned) => {
                    let Some(measured) = planned.probes.iter().map(answer).collect::<Option<Result<Vec<_>>>>() else {
                        return true;
                    };
                    let name = &suite.datasets[suite.checks[*index].dataset].name;
                    let empty = size(&answers, name) == Some(0);
                    contain_panic(|| {
                        planned.judge(suite, *index, measured?, empty, backends.home(name), &mut identities)
                    })
                }
            };
            let check = judged.unwrap_or_else(|error| judge::errored(suite, *index, &error));
            finished(&check);
            checks.push(check);
            false
        });
    }
    checks.sort_by_key(|check| check.index);
    let dataset = |(index, dataset): (usize, &crate::suite::Dataset)| {
        let opened = opener.already_opened(index);
        DatasetOutcome {
            name: dataset.name.clone(),
            rows: size(&answers, &dataset.name).or(opened.and_then(|opened| opened.known_rows())),
            fields: opened.map(|opened| opened.table.all_fields().cloned().collect()).unwrap_or_default(),
            notes: opened.map(|opened| opened.notes.clone()).unwrap_or_default(),
        }
    };
    let datasets = suite.datasets.iter().enumerate().map(dataset).collect();
    Run { now: options.now, datasets, checks, cancelled: progress.is_cancelled() }
}

/// What a run would send to warehouses, by dataset. A check that can't be planned is an error under its id.
pub fn statements(suite: &Suite, options: &Options, progress: &Progress) -> Vec<(String, Result<String>)> {
    let opener = Opener::new(suite, options.now, progress);
    let Agenda { checks, probes } = agenda(suite, options, &opener);
    let backends = opener.backends();
    let failed =
        checks.into_iter().filter_map(|(index, planned)| Some((suite.checks[index].id.clone(), Err(planned.err()?))));
    let sent = probes.into_iter().flat_map(|(name, asked)| {
        let statements = backends.statements(&name, &Vec::from_iter(asked));
        statements.into_iter().map(move |statement| (name.clone(), statement))
    });
    failed.chain(sent).collect()
}
