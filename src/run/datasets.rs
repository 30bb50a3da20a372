//! Opens each dataset once, when a check first needs it, and knows which back end holds it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::bridge;
use crate::backend::{Backend, Measurement};
use crate::engine::{self, Engine};
use crate::error::{Error, Result, fail};
use crate::plan::{Field, Origin, Probe, Table, Value, resolve_name};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::source::{FileSource, Source};
use crate::sql::bind::{self, Datasets, Setting};
use crate::sql::print::Style;
use crate::suite::{Dataset, Suite};
use crate::warehouse::Warehouse;

pub struct Opener<'a> {
    suite: &'a Suite,
    now: i64,
    progress: &'a Progress,
    datasets: Vec<OnceLock<Result<Opened>>>,
    warehouses: Vec<OnceLock<Result<Arc<Warehouse>>>>,
}

pub struct Opened {
    pub table: Arc<Table>,
    pub notes: Vec<String>,
    location: Location,
}

enum Location {
    Files(Arc<dyn Source>),
    Warehouse(Arc<Warehouse>),
}

impl Opened {
    /// Its rows, where they are known without a scan.
    pub fn known_rows(&self) -> Option<u64> {
        let (Location::Files(source), None) = (&self.location, &self.table.filter) else { return None };
        Some(source.parts().iter().map(|part| part.rows as u64).sum())
    }
}

impl Datasets for Opener<'_> {
    fn names(&self) -> Vec<&str> {
        self.suite.datasets.iter().map(|dataset| dataset.name.as_str()).collect()
    }

    fn table(&self, name: &str) -> Result<Arc<Table>> {
        let index = resolve_name(name, "dataset", self.names().into_iter())?;
        let opened = self.datasets[index].get_or_init(|| contain_panic(|| self.open(&self.suite.datasets[index])));
        Ok(opened.as_ref().map_err(Error::clone)?.table.clone())
    }
}

impl<'a> Opener<'a> {
    pub fn new(suite: &'a Suite, now: i64, progress: &'a Progress) -> Self {
        let datasets = suite.datasets.iter().map(|_| OnceLock::new()).collect();
        Self { suite, now, progress, datasets, warehouses: suite.connections.iter().map(|_| OnceLock::new()).collect() }
    }

    pub fn already_opened(&self, dataset: usize) -> Option<&Opened> {
        self.datasets[dataset].get()?.as_ref().ok()
    }

    /// A table's SQL was probably written for its own warehouse.
    pub fn setting_for(&self, dataset: &Dataset) -> Setting {
        let dialect =
            dataset.connection.map_or(self.suite.style.dialect, |index| self.suite.connections[index].dialect);
        Setting { dialect, now: self.now }
    }

    fn open(&self, dataset: &Dataset) -> Result<Opened> {
        self.progress.check()?;
        let setting = self.setting_for(dataset);
        let bare = |origin, fields| Table {
            name: dataset.name.clone(),
            origin,
            fields,
            computed: Vec::new(),
            filter: None,
            key: Vec::new(),
        };
        let (mut table, mut notes, location) = match (&dataset.path, dataset.connection) {
            (Some(path), _) => {
                let keep = |partition: &[(Field, Value)]| {
                    let Some(filter) = &dataset.filter else { return true };
                    let fields = partition.iter().map(|(field, _)| field.clone()).collect();
                    let table = bare(Origin::Named(String::new()), fields);
                    engine::could_meet(&bind::terms_over(&filter.text, &table, setting), partition)
                };
                let source = FileSource::open(self.suite.folder(), path, &dataset.read, &keep, self.progress)?;
                let origin = dataset
                    .table
                    .clone()
                    .map_or_else(|| Origin::Files { duckdb: source.duckdb_relation() }, Origin::Named);
                (bare(origin, source.fields().to_vec()), source.notes().to_vec(), Location::Files(Arc::new(source)))
            }
            (None, index) => {
                let (index, name) = (index.unwrap_or_default(), dataset.table.clone().unwrap_or_default());
                let connect = || {
                    Warehouse::connect(&self.suite.connections[index], self.suite.style, self.progress).map(Arc::new)
                };
                let warehouse = self.warehouses[index].get_or_init(connect).clone()?;
                let (fields, notes) = warehouse.describe(&name, self.progress)?;
                (bare(Origin::Named(name), fields), notes, Location::Warehouse(warehouse))
            }
        };
        for (name, sql) in &dataset.computed {
            if let Some(taken) = table.all_fields().find(|field| field.name.to_lowercase() == name.to_lowercase()) {
                fail!(
                    "the computed field '{name}' would hide the field '{}' of {}",
                    taken.name,
                    dataset.name,
                    help = "give it another name"
                );
            }
            let computed = bind::computed(name, &sql.text, &table, setting);
            notes.extend(computed.expr.as_ref().err().map(Error::to_string));
            table.computed.push(computed);
        }
        let within = |error: Error| error.within(format_args!("dataset '{}'", dataset.name));
        table.filter =
            dataset.filter.as_ref().map(|filter| filter.filter_on(&table, setting)).transpose().map_err(within)?;
        let key = dataset
            .key
            .iter()
            .map(|name| table.position(name).and_then(|position| table.expr(position).map(|_| position)));
        table.key = key.collect::<Result<_>>().map_err(|error| within(error.within("in the key")))?;
        Ok(Opened { table: Arc::new(table), notes, location })
    }

    /// For the datasets opened so far.
    pub fn backends(&self) -> Backends {
        let (mut sources, mut warehouses) = (HashMap::new(), HashMap::new());
        for opened in (0..self.datasets.len()).filter_map(|index| self.already_opened(index)) {
            let name = opened.table.name.clone();
            match &opened.location {
                Location::Files(source) => drop(sources.insert(name, source.clone())),
                Location::Warehouse(warehouse) => drop(warehouses.insert(name, warehouse.clone())),
            }
        }
        Backends { files: Home { backend: Arc::new(Engine::new(sources)), style: self.suite.style }, warehouses }
    }
}

/// Where a dataset's checks run, and how their SQL is printed.
#[derive(Clone)]
pub struct Home {
    pub backend: Arc<dyn Backend>,
    pub style: Style,
}

pub struct Backends {
    files: Home,
    /// By dataset.
    warehouses: HashMap<String, Arc<Warehouse>>,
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

    pub fn measure(&self, dataset: &str, probes: &[Probe], progress: &Progress) -> Vec<Result<Measurement>> {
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
