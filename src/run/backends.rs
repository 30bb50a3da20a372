//! Which back end holds each dataset, and probes that span two of them.

use std::collections::HashMap;
use std::sync::Arc;

use super::bridge::{self, Bridged};
use super::diff;
use super::place::Place;
use crate::backend::{Answer, Backend};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::plan::{Probe, Rows, Scope, Selection};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::sql::print::Style;
use crate::warehouse::Warehouse;

/// Where a dataset's checks run, and how their SQL is printed.
#[derive(Clone)]
pub struct Home {
    pub backend: Arc<dyn Backend>,
    pub style: Style,
}

pub struct Backends {
    pub files: Arc<Engine>,
    /// That of the SQL for files.
    pub style: Style,
    /// By dataset.
    pub warehouses: HashMap<String, Arc<Warehouse>>,
}

impl Backends {
    pub fn home(&self, dataset: &str) -> Home {
        match self.warehouses.get(dataset) {
            Some(warehouse) => Home { backend: warehouse.backend(), style: warehouse.style() },
            None => Home { backend: self.files.clone(), style: self.style },
        }
    }

    pub fn places(&self, scopes: [&Scope; 2]) -> [Place; 2] {
        scopes.map(|scope| self.place(&scope.table.name))
    }

    fn place(&self, dataset: &str) -> Place {
        self.warehouses.get(dataset).map_or(Place::Files(self.files.clone()), |found| Place::Warehouse(found.clone()))
    }

    /// A dataset that the probe needs and that lives somewhere else than its own.
    fn remote_dataset<'p>(&self, probe: &'p Probe) -> Option<&'p str> {
        let own = self.place(&probe.scope().table.name);
        probe.tables().into_iter().map(|other| other.name.as_str()).find(|other| !self.place(other).is_same_as(&own))
    }

    fn diff_places(&self, selection: &Selection) -> Option<[Place; 2]> {
        let Rows::Differences { target, .. } = &selection.rows else { return None };
        Some(self.places([&selection.scope, target]))
    }

    /// A probe for the dataset's own back end, or the answer to one that it can't give alone.
    fn bridged(&self, dataset: &str, probe: &Probe, progress: &Progress) -> Result<Bridged> {
        if let Probe::Rows(selection, sample) = probe
            && let Some(places) = self.diff_places(selection)
        {
            return diff::answer(selection, sample, &places, progress).map(Bridged::Answered);
        }
        match self.remote_dataset(probe) {
            Some(other) => bridge::bridged(probe, other, &[self.place(dataset), self.place(other)], progress),
            None => Ok(Bridged::Local(probe.clone())),
        }
    }

    pub fn measure(&self, dataset: &str, probes: &[Probe], progress: &Progress) -> Vec<Result<Answer>> {
        let own = self.home(dataset).backend;
        let bridged =
            Vec::from_iter(probes.iter().map(|probe| contain_panic(|| self.bridged(dataset, probe, progress))));
        let local = |each: &Bridged| if let Bridged::Local(probe) = each { Some(probe.clone()) } else { None };
        let asked: Vec<Probe> = bridged.iter().flatten().filter_map(local).collect();
        let answers =
            contain_panic(|| Ok(own.measure(&asked, progress))).unwrap_or_else(|error| vec![Err(error); asked.len()]);
        let mut answers = answers.into_iter();
        let answer = |each: Result<Bridged>| match each? {
            Bridged::Local(_) => answers.next().unwrap_or(Err(Error::cancelled())),
            Bridged::Answered(answer) => Ok(answer),
        };
        bridged.into_iter().map(answer).collect()
    }

    pub fn statements(&self, dataset: &str, probes: &[Probe]) -> Vec<Result<String>> {
        let (mut local, mut of_diffs, mut is_bridged) = (Vec::new(), Vec::new(), false);
        for probe in probes {
            match probe {
                Probe::Rows(selection, _) if let Some(places) = self.diff_places(selection) => {
                    of_diffs.extend(diff::statement(selection, &places));
                }
                _ if self.remote_dataset(probe).is_some() => is_bridged = true,
                _ => local.push(probe.clone()),
            }
        }
        let mut statements =
            self.warehouses.get(dataset).map(|warehouse| warehouse.statements(&local)).unwrap_or_default();
        statements.extend(of_diffs);
        let note = "-- Also a reference across two places, whose queries depend on the keys that it finds.";
        statements.extend(is_bridged.then(|| Ok(note.to_owned())));
        statements
    }
}
