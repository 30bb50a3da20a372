//! The answers that a run has so far, by their probes.

use std::collections::HashMap;
use std::sync::Arc;

use super::backends::Backends;
use crate::backend::{Answer, Backend, SampledRows, mismatch};
use crate::error::Result;
use crate::outcome::fingerprint;
use crate::plan::{AggregateTable, Probe, Sample};
use crate::runtime::Progress;

#[derive(Default)]
pub struct Answers(HashMap<Probe, Result<Answer>>);

impl Answers {
    /// The probes are all about this dataset.
    pub fn ask(&mut self, backends: &Backends, dataset: &str, mut probes: Vec<Probe>, progress: &Progress) {
        probes.retain(|probe| !self.has(probe));
        if probes.is_empty() {
            return;
        }
        let mut answers = backends.measure(dataset, &probes, progress);
        fill_samples(&mut answers, &*backends.home(dataset).backend, progress);
        self.0.extend(probes.into_iter().zip(answers));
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
fn fill_samples(answers: &mut [Result<Answer>], backend: &dyn Backend, progress: &Progress) {
    let mut wanted = Vec::new();
    for (position, answer) in answers.iter_mut().enumerate() {
        let Ok(Answer::Rows(SampledRows { rows, sample })) = answer else { continue };
        if sample.iter().any(|row| fingerprint::lacks_key(rows.selection(), row)) {
            let columns = Vec::from_iter(0..sample[0].cells.len());
            wanted.push((position, rows.clone(), Sample { rows: sample.len(), columns }));
            // The narrower rows go first, so that both are never in memory.
            sample.clear();
        }
    }
    let sets: Vec<_> = wanted.iter().map(|(_, rows, sample)| (&**rows, sample)).collect();
    for ((position, rows, _), sample) in wanted.iter().zip(backend.first_rows(&sets, progress)) {
        answers[*position] = sample.map(|sample| Answer::Rows(SampledRows { rows: rows.clone(), sample }));
    }
}
