//! Which back end holds each dataset, and probes that span two of them.

use std::collections::HashMap;
use std::sync::Arc;

use super::bridge;
use crate::backend::{Answer, Backend};
use crate::error::{Error, Result};
use crate::plan::{Probe, Table};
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
    pub files: Home,
    /// By dataset.
    pub warehouses: HashMap<String, Arc<Warehouse>>,
}

impl Backends {
    pub fn home(&self, dataset: &str) -> Home {
        match self.warehouses.get(dataset) {
            Some(warehouse) => Home { backend: warehouse.backend(), style: warehouse.style() },
            None => self.files.clone(),
        }
    }

    /// A dataset that the probe needs and that lives somewhere else than its own.
    fn remote_dataset<'p>(&self, probe: &'p Probe) -> Option<&'p str> {
        let place = |table: &Table| self.warehouses.get(&table.name).map(Arc::as_ptr);
        probe
            .tables()
            .into_iter()
            .find(|other| place(other) != place(&probe.scope().table))
            .map(|other| other.name.as_str())
    }

    pub fn measure(&self, dataset: &str, probes: &[Probe], progress: &Progress) -> Vec<Result<Answer>> {
        let own = self.home(dataset).backend;
        let local = |probe: &Probe| match self.remote_dataset(probe) {
            Some(other) => {
                contain_panic(|| bridge::localised(probe, other, &*own, &*self.home(other).backend, progress))
            }
            None => Ok(probe.clone()),
        };
        let local: Vec<Result<Probe>> = probes.iter().map(local).collect();
        let asked: Vec<Probe> = local.iter().flatten().cloned().collect();
        let answers =
            contain_panic(|| Ok(own.measure(&asked, progress))).unwrap_or_else(|error| vec![Err(error); asked.len()]);
        let mut answers = answers.into_iter();
        local.into_iter().map(|probe| probe.and_then(|_| answers.next().unwrap_or(Err(Error::cancelled())))).collect()
    }

    pub fn statements(&self, dataset: &str, probes: &[Probe]) -> Vec<Result<String>> {
        let (bridged, local): (Vec<&Probe>, Vec<&Probe>) =
            probes.iter().partition(|probe| self.remote_dataset(probe).is_some());
        let local: Vec<Probe> = local.into_iter().cloned().collect();
        let mut statements =
            self.warehouses.get(dataset).map(|warehouse| warehouse.statements(&local)).unwrap_or_default();
        let note = "-- Also a reference across two places, whose queries depend on the keys that it finds.";
        statements.extend((!bridged.is_empty()).then(|| Ok(note.to_owned())));
        statements
    }
}
