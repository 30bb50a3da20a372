//! The steps of a run: plan each check, ask each dataset, and judge.

use std::sync::{Arc, PoisonError};

use indexmap::{IndexMap, IndexSet};

use super::answers::Answers;
use super::datasets::Opener;
use super::diff::ReconciledSides;
use super::groups::{Clock, LatestTime};
use super::judge::{self, Judge, Judged};
use super::masking::{self, MaskedBackends};
use super::planned::Planned;
use super::{CheckRun, Run};
use crate::engine::cores;
use crate::error::Result;
use crate::history::{Contexts, History};
use crate::outcome::DatasetOutcome;
use crate::plan::{Probe, Rows, Scope};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::sql::bind::Datasets;
use crate::suite::{Dataset, Suite};

#[derive(Clone, Debug)]
pub struct Options {
    /// Microseconds since 1970.
    pub now: i64,
    /// Positions among the suite's checks, ascending.
    pub checks: Vec<usize>,
    /// What the checks that learn may learn from.
    pub history: Arc<History>,
}

impl Options {
    /// Without history.
    pub fn new(now: i64, checks: Vec<usize>) -> Self {
        Self { now, checks, history: Arc::default() }
    }
}

/// Each selected check's plan, and the distinct probes that they put to each dataset.
struct Agenda {
    checks: Vec<(usize, Result<Planned>)>,
    probes: IndexMap<String, IndexSet<Probe>>,
}

/// `extent` answers what must be known before a check with `recent` can be planned.
fn agenda(suite: &Suite, options: &Options, opener: &Opener, extent: &mut LatestTime) -> Agenda {
    let mut probes: IndexMap<String, IndexSet<Probe>> = IndexMap::new();
    // The first probe of a dataset always gives its size.
    let mut latest = |clock: &Clock| {
        let scope = clock.probe.scope();
        let size = || scope.filter.iter().map(|_| Probe::rows(Scope::whole(&scope.table), Rows::All)).collect();
        probes.entry(scope.table.name.clone()).or_insert_with(size).insert(clock.probe.clone());
        extent(clock)
    };
    let plan = |index: &usize| match (&suite.checks[*index], options.history.error()) {
        (check, Some(error)) if check.learns => (*index, Err(error.clone())),
        (check, _) => (*index, contain_panic(|| Planned::new(suite, check, opener, &mut latest))),
    };
    let checks: Vec<_> = options.checks.iter().map(plan).collect();
    for probe in checks.iter().flat_map(|(_, planned)| planned).flat_map(Planned::probes) {
        let name = &probe.scope().table.name;
        let size =
            || opener.table(name).map(|table| Probe::rows(Scope::whole(&table), Rows::All)).into_iter().collect();
        probes.entry(name.clone()).or_insert_with(size).insert(probe.clone());
    }
    Agenda { checks, probes }
}

/// The datasets with their probes, in order. Those that can't use all cores take their turn together.
fn turns<'a>(probes: &'a IndexMap<String, IndexSet<Probe>>, opener: &Opener) -> Vec<Vec<(&'a str, Vec<Probe>)>> {
    /// Few enough for the first results to come soon.
    const MOST_PER_CORE: usize = 4;
    let is_small = |asked: &IndexSet<Probe>| {
        let tables: IndexSet<&str> = asked.iter().flat_map(Probe::tables).map(|table| table.name.as_str()).collect();
        tables.into_iter().all(|table| opener.is_one_part(table))
    };
    let all = Vec::from_iter(probes.iter().map(|(dataset, asked)| (dataset.as_str(), asked, is_small(asked))));
    let turns = all.chunk_by(|a, b| a.2 && b.2).flat_map(|small| small.chunks(MOST_PER_CORE * cores()));
    turns
        .map(|turn| turn.iter().map(|(dataset, asked, _)| (*dataset, Vec::from_iter(asked.iter().cloned()))).collect())
        .collect()
}

/// `finished` hears of each check as soon as its datasets are done.
pub fn run(suite: &Suite, options: &Options, progress: &Progress, finished: &mut dyn FnMut(&CheckRun)) -> Run {
    run_on(&Opener::new(suite, &options.checks, options.now, progress), suite, options, progress, finished)
}

pub(super) fn run_on(
    opener: &Opener,
    suite: &Suite,
    options: &Options,
    progress: &Progress,
    finished: &mut dyn FnMut(&CheckRun),
) -> Run {
    let mut answers = Answers::default();
    opener.open_small_files();
    let Agenda { checks: mut waiting, probes } = agenda(suite, options, opener, &mut |clock| {
        answers.ask(&opener.backends(), vec![(&clock.probe.scope().table.name, vec![clock.probe.clone()])], progress);
        Ok(clock.extent(&*answers.table(&clock.probe)?))
    });
    let backends = opener.backends();
    let size = |answers: &Answers, dataset: &str| answers.size(probes.get(dataset)?.first()?);
    let dataset_of = |index: usize| suite.datasets[suite.checks[index].dataset].name.as_str();
    let contexts = Contexts::new(suite, options.now);
    let (mut checks, mut masked) = (Vec::new(), MaskedBackends::default());
    for turn in [Vec::new()].into_iter().chain(turns(&probes, opener)) {
        answers.ask(&backends, turn, progress);
        let is_ready = |(_, planned): &mut (usize, Result<Planned>)| {
            planned.iter().flat_map(Planned::probes).all(|probe| answers.has(probe))
        };
        let judge = |(index, planned): (usize, Result<Planned>)| {
            let (home, is_empty) = (backends.home(dataset_of(index)), size(&answers, dataset_of(index)) == Some(0));
            let (answers, history, now) = (&answers, &*options.history, options.now);
            let judged = planned.and_then(|planned| {
                contain_panic(|| {
                    let judge = Judge {
                        suite,
                        index,
                        planned: &planned,
                        answers,
                        history,
                        now,
                        home,
                        backends: &backends,
                        is_empty,
                        progress,
                    };
                    let mut judged = judge.judge()?;
                    masking::mask_findings(&mut judged.run.outcome, &planned, answers, &judge.suffix());
                    judged.run.sides = planned.reconciled().map(|sides| {
                        ReconciledSides::new(
                            &suite.checks[index],
                            sides,
                            backends.places(sides.map(|side| &side.scope)),
                        )
                    });
                    Ok(judged)
                })
            });
            judged.unwrap_or_else(|error| Judged { run: judge::errored(suite, index, &error), pending: None })
        };
        let judged: Vec<Judged> = waiting.extract_if(.., is_ready).map(judge).collect();
        let mut pending: IndexMap<&str, Vec<Probe>> = IndexMap::new();
        for Judged { run, pending: wanted } in &judged {
            pending.entry(dataset_of(run.index)).or_default().extend(wanted.iter().map(|(probe, _)| probe.clone()));
        }
        pending.into_iter().for_each(|asked| answers.ask(&backends, vec![asked], progress));
        for judged in judged {
            let mut check = judged.with_rows(&answers, &backends, progress);
            masked.mask_rows(&mut check);
            masking::mask_error(&mut check.outcome, &suite.checks[check.index]);
            check.outcome.context = contexts.of(&suite.checks[check.index]);
            log::debug!("check {}: {}", check.outcome.id, check.outcome.status.name());
            finished(&check);
            checks.push(check);
        }
    }
    checks.sort_by_key(|check| check.index);
    let dataset = |(index, dataset): (usize, &Dataset)| {
        let opened = opener.already_opened(index);
        DatasetOutcome {
            name: dataset.name.clone(),
            rows: size(&answers, &dataset.name).or(opened.and_then(|opened| opened.known_rows())),
            fields: opened.map(|opened| opened.table.all_fields().cloned().collect()).unwrap_or_default(),
            notes: opened.map(|opened| masking::masked_notes(&opened.notes, &opened.table)).unwrap_or_default(),
        }
    };
    let datasets = suite.datasets.iter().enumerate().map(dataset).collect();
    Run { now: options.now, datasets, checks, cancelled: progress.is_cancelled() }
}

/// What a run would send to warehouses, by dataset. A check that can't be planned is an error under its id.
pub fn statements(suite: &Suite, options: &Options, progress: &Progress) -> Vec<(String, Result<String>)> {
    let mut opener = Opener::new(suite, &options.checks, options.now, progress);
    let samples = opener.unsent.insert(Arc::default()).clone();
    // No query is sent, so `recent` is shown as if the latest row were from now.
    let Agenda { checks, probes } = agenda(suite, options, &opener, &mut |clock| Ok(clock.assumed_extent()));
    let backends = opener.backends();
    let failed =
        checks.into_iter().filter_map(|(index, planned)| Some((suite.checks[index].id.clone(), Err(planned.err()?))));
    let sent = probes.into_iter().flat_map(|(name, asked)| {
        let statements = backends.statements(&name, &Vec::from_iter(asked));
        statements.into_iter().map(move |statement| (name.clone(), statement))
    });
    let samples = std::mem::take(&mut *samples.lock().unwrap_or_else(PoisonError::into_inner));
    failed.chain(samples).chain(sent).collect()
}
