//! The back end for files: plans evaluated by Polars, a part of a file at a time.

mod keys;
mod lower;
mod matcher;
mod parallel;
mod parts;
mod pass;
mod precision;
mod query;
mod rows;
mod scalar;
mod shard;
mod statistic;
mod summary;
mod text;
mod values;
mod vector;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use polars::prelude::{DataFrame, PolarsError};

use crate::backend::{Backend, Measurement, RowSet};
use crate::error::{Error, Result};
use crate::outcome::Row;
use crate::plan::{Expr, Field, Probe, Rows, Sample, Scope, Selection, Table, Value};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::source::Source;
use keys::KeySet;
use parts::{Groups, InMemory, Parts, SourceRows};
use pass::{Answer, Pass, Task};
use precision::Risk;
use rows::LocalRows;

pub struct Engine {
    /// By the dataset's name.
    sources: HashMap<String, Arc<dyn Source>>,
}

impl From<PolarsError> for Error {
    fn from(error: PolarsError) -> Self {
        match error {
            // The wrapping is a dump of the plan.
            PolarsError::Context { error, .. } | PolarsError::ExprContext { error, .. } => Self::from(*error),
            PolarsError::IO { ref error, .. }
                if let Some(own) = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) =>
            {
                own.clone()
            }
            PolarsError::ComputeError(message) => Self::new(message.to_string()),
            other => Self::new(other.to_string().lines().next().unwrap_or_default()),
        }
    }
}

/// Polars' warnings are about its own API, and on standard error they would tear the screen.
pub fn silence_warnings() {
    polars::error::set_warning_function(|_, _| {});
}

/// Whether a row with these values could meet all the conditions.
pub fn could_meet(conditions: &[Expr], cells: &[(Field, Value)]) -> bool {
    let meets = || {
        let column = |(field, value): &(Field, Value)| {
            values::to_column(std::slice::from_ref(value), field.ty).with_name(field.name.as_str().into())
        };
        let row = DataFrame::new(1, cells.iter().map(column).collect())?;
        Ok(lower::truths(&lower::evaluate(&row, &Expr::all(conditions.iter().cloned()))?)?.set_bits() > 0)
    };
    contain_panic(meets).unwrap_or(true)
}

type Targets<'a> = IndexMap<(&'a Scope, &'a [Expr]), Result<Arc<KeySet>>>;

impl Engine {
    pub fn new(sources: HashMap<String, Arc<dyn Source>>) -> Self {
        Self { sources }
    }

    fn source(&self, table: &Table) -> Result<&Arc<dyn Source>> {
        self.sources.get(&table.name).ok_or_else(|| Error::new(format!("the dataset '{}' is not a file", table.name)))
    }

    fn answers(&self, probes: &[Probe], progress: &Progress) -> Vec<Result<Measurement>> {
        let targets = self.targets(probes, progress);
        let answers = self.scan(probes.iter().map(|probe| (probe.scope(), task(probe, &targets))).collect(), progress);
        drop(targets);
        let mut measured = Vec::new();
        let mut wanted = Vec::new();
        for (probe, answer) in probes.iter().zip(answers) {
            measured.push(contain_panic(|| match (probe, answer?) {
                (Probe::Count(selection, sample), answer) => {
                    let rows = Arc::new(self.local_rows(selection, answer, progress)?);
                    if sample.rows > 0 {
                        wanted.push((measured.len(), rows.clone(), sample));
                    }
                    Ok(Measurement { value: Value::count(rows.count()), rows: Some(rows), sample: Vec::new() })
                }
                (_, Answer::Value(value)) => Ok(Measurement { value, rows: None, sample: Vec::new() }),
                _ => Err(mismatch()),
            }));
        }
        let sets: Vec<_> = wanted.iter().map(|(_, rows, sample)| (&**rows, *sample)).collect();
        for ((position, ..), sample) in wanted.iter().zip(rows::samples(&sets, progress)) {
            match (&mut measured[*position], sample) {
                (Ok(measurement), Ok(sample)) => measurement.sample = sample,
                (slot, Err(error)) => *slot = Err(error),
                (Err(_), _) => {}
            }
        }
        measured
    }

    /// Answers the tasks with one pass over each table.
    fn scan(&self, tasks: Vec<(&Scope, Result<Task>)>, progress: &Progress) -> Vec<Result<Answer>> {
        let mut passes: IndexMap<&Arc<Table>, Pass> = IndexMap::new();
        let mut tickets = Vec::new();
        for (scope, task) in tasks {
            tickets.push(task.map(|task| {
                let entry = passes.entry(&scope.table);
                (entry.index(), entry.or_default().add(scope, task))
            }));
        }
        let run = |(table, pass): (&Arc<Table>, Pass)| pass.run(&table.name, &**self.source(table)?, progress);
        let answers: Vec<Result<Vec<Result<Answer>>>> = passes.into_iter().map(run).collect();
        let redeem = |(pass, task): (usize, usize)| answers[pass].as_ref().map_err(Error::clone)?[task].clone();
        tickets.into_iter().map(|ticket| ticket.and_then(redeem)).collect()
    }

    /// The keys that references look up, which must be complete before the first row is checked against them.
    fn targets<'a>(&self, probes: &'a [Probe], progress: &Progress) -> Targets<'a> {
        let wanted = probes.iter().filter_map(|probe| match probe {
            Probe::Count(Selection { rows: Rows::Orphaned { target, target_keys, .. }, .. }, _) => {
                Some((target, &target_keys[..]))
            }
            _ => None,
        });
        let wanted: IndexSet<_> = wanted.collect();
        let tasks = wanted.iter().map(|(scope, keys)| (*scope, Ok(Task::Index(keys.to_vec()))));
        let tables = self.scan(tasks.collect(), progress).into_iter().map(|answer| match answer? {
            Answer::Index(table) => Ok(table),
            _ => Err(mismatch()),
        });
        wanted.into_iter().zip(tables).collect()
    }

    fn local_rows(&self, selection: &Selection, answer: Answer, progress: &Progress) -> Result<LocalRows> {
        let source = self.source(&selection.scope.table)?.clone();
        let (data, members): (Arc<dyn Parts>, _) = match (&selection.rows, answer) {
            (Rows::Query(query), _) => {
                let frame = query::run(self, query, progress)?;
                let data = InMemory::new(frame);
                let members = data.all_rows();
                (Arc::new(data), Arc::new(members))
            }
            (_, Answer::Rows(members)) => (Arc::new(SourceRows(source)), members),
            (Rows::Duplicated { .. }, Answer::Groups(groups)) => {
                (Arc::new(SourceRows(source)), groups.repeated_rows.clone())
            }
            (Rows::DistinctValues { key, .. }, Answer::Groups(groups)) => {
                let members = groups.first_rows.clone();
                (Arc::new(Groups { source, keys: vec![key.clone()], fields: selection.fields(), groups }), members)
            }
            (Rows::DuplicateValues { keys, .. }, Answer::Groups(groups)) => {
                let members = Arc::new(groups.repeats.iter().map(|(first, _)| *first).collect());
                let keys = keys.iter().map(|(_, key)| key.clone()).collect();
                (Arc::new(Groups { source, keys, fields: selection.fields(), groups }), members)
            }
            _ => return Err(mismatch()),
        };
        let rows = LocalRows::new(Selection { narrowing: None, ..selection.clone() }, data, members);
        match &selection.narrowing {
            Some(condition) => rows.narrow(condition.clone(), progress),
            None => Ok(rows),
        }
    }
}

fn mismatch() -> Error {
    Error::internal("an answer does not fit its question")
}

fn task(probe: &Probe, targets: &Targets) -> Result<Task> {
    let selection = match probe {
        Probe::Statistic(_, statistic, value) => return Ok(Task::Statistic(*statistic, value.clone())),
        Probe::Count(selection, _) => selection,
    };
    Ok(match &selection.rows {
        Rows::All | Rows::Query(_) => Task::Select(None),
        Rows::Where(condition) => Task::Select(Some(condition.clone())),
        Rows::Duplicated { keys, ignore_nulls } => {
            Task::Group { keys: keys.clone(), skip_nulls: *ignore_nulls, with_rows: true }
        }
        Rows::DistinctValues { key, .. } => Task::Group { keys: vec![key.clone()], skip_nulls: true, with_rows: false },
        Rows::DuplicateValues { keys, ignore_nulls } => Task::Group {
            keys: keys.iter().map(|(_, key)| key.clone()).collect(),
            skip_nulls: *ignore_nulls,
            with_rows: false,
        },
        Rows::Orphaned { keys, target, target_keys, nulls_fail } => {
            let index = targets[&(target, &target_keys[..])].clone()?;
            Task::LookUp { keys: keys.clone(), index, nulls_fail: *nulls_fail }
        }
    })
}

impl Backend for Engine {
    fn first_rows(&self, wanted: &[(&dyn RowSet, &Sample)], progress: &Progress) -> Vec<Result<Vec<Arc<Row>>>> {
        let own = wanted.iter().map(|(rows, sample)| Some(((*rows as &dyn std::any::Any).downcast_ref()?, *sample)));
        own.collect::<Option<Vec<_>>>()
            .map_or_else(|| vec![Err(mismatch()); wanted.len()], |own| rows::samples(&own, progress))
    }

    fn measure(&self, probes: &[Probe], progress: &Progress) -> Vec<Result<Measurement>> {
        let cut = |table: &Table| self.source(table).map(|source| source.cut_columns()).unwrap_or_default();
        let risks: Vec<Vec<Risk>> = probes.iter().map(|probe| precision::risks(probe, &cut)).collect();
        let ties: IndexSet<&Probe> = risks.iter().flatten().filter_map(|risk| risk.ties.as_ref()).collect();
        let asked: Vec<Probe> = probes.iter().chain(ties.iter().copied()).cloned().collect();
        let mut answers = self.answers(&asked, progress);
        let tie_counts = answers.split_off(probes.len());
        let has_no_ties = |risk: &Risk| {
            let count = risk.ties.as_ref().and_then(|probe| tie_counts[ties.get_index_of(probe)?].as_ref().ok());
            count.is_some_and(|count| count.value == Value::count(0))
        };
        let vouched = |(answer, risks): (Result<Measurement>, &Vec<Risk>)| {
            let answer = answer?;
            for risk in risks.iter().filter(|risk| !has_no_ties(risk)) {
                if self.source(&risk.table)?.has_lost_digits(&risk.column, progress)? {
                    return Err(risk.error());
                }
            }
            Ok(answer)
        };
        answers.into_iter().zip(&risks).map(vouched).collect()
    }
}
