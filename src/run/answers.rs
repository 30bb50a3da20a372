//! The answers that a run has so far, by their probes.

use std::collections::HashMap;
use std::sync::Arc;

use super::backends::Backends;
use crate::backend::{Answer, Backend, SampledRows, mismatch};
use crate::engine::map_on_all_cores;
use crate::error::Result;
use crate::plan::{AggregateTable, Probe, Sample};
use crate::runtime::Progress;

#[derive(Default)]
pub struct Answers(HashMap<Probe, Result<Answer>>);

impl Answers {
    /// Each list of probes is about the dataset beside it. Several datasets are read side by side.
    pub fn ask(&mut self, backends: &Backends, mut asked: Vec<(&str, Vec<Probe>)>, progress: &Progress) {
        asked.iter_mut().for_each(|(_, probes)| probes.retain(|probe| !self.has(probe)));
        asked.retain(|(_, probes)| !probes.is_empty());
        let answer = |(dataset, probes): &(&str, Vec<Probe>)| {
            let mut answers = backends.measure(dataset, probes, progress);
            fill_samples(&mut answers, probes, &*backends.home(dataset).backend, progress);
            answers
        };
        let answers = match &asked[..] {
            [only] => vec![answer(only)],
            _ => map_on_all_cores(&asked, progress, |each| Ok(answer(each))).unwrap_or_else(|error| {
                asked.iter().map(|(_, probes)| vec![Err(error.clone()); probes.len()]).collect()
            }),
        };
        self.0.extend(asked.into_iter().flat_map(|(_, probes)| probes).zip(answers.into_iter().flatten()));
    }

    pub fn has(&self, probe: &Probe) -> bool {
        self.0.contains_key(probe)
    }

    pub fn rows(&self, probe: &Probe) -> Result<SampledRows> {
        self.answer(probe)?.into_rows()
    }

    pub fn table(&self, probe: &Probe) -> Result<Arc<AggregateTable>> {
        self.answer(probe)?.into_table()
    }

    /// How many rows it was about, where it is for all of them or has no groups.
    pub fn size(&self, probe: &Probe) -> Option<u64> {
        match self.answer(probe).ok()? {
            Answer::Rows(sampled) | Answer::Differences(sampled, _) => Some(sampled.rows.count()),
            Answer::Table(table) => table.values().next().map(|totals| totals.rows()),
        }
    }

    pub fn answer(&self, probe: &Probe) -> Result<Answer> {
        self.0.get(probe).ok_or_else(mismatch)?.clone()
    }
}

/// A row that lacks its key goes by all of its values, which its sample was not asked for. One reading serves all.
fn fill_samples(answers: &mut [Result<Answer>], probes: &[Probe], backend: &dyn Backend, progress: &Progress) {
    let mut wanted = Vec::new();
    for (position, answer) in answers.iter_mut().enumerate() {
        let (Ok(Answer::Rows(SampledRows { rows, sample })), Probe::Rows(_, asked)) = (answer, &probes[position])
        else {
            continue;
        };
        let key = rows.selection().key();
        if !key.is_empty() && sample.iter().any(|row| key.iter().all(|column| row.cell(*column).is_null())) {
            let whole = Sample::new(sample.len(), asked.columns.clone());
            wanted.push((position, rows.clone(), whole.with_whole_rows(rows.selection().exported_columns())));
        }
    }
    let sets: Vec<_> = wanted.iter().map(|(_, rows, sample)| (&**rows, sample)).collect();
    for ((position, rows, _), sample) in wanted.iter().zip(backend.first_rows(&sets, progress)) {
        answers[*position] = sample.map(|sample| Answer::Rows(SampledRows { rows: rows.clone(), sample }));
    }
}
