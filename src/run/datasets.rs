//! Opens each dataset once, when a check first needs it, and knows which back end holds it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::backends::Backends;
use super::recent_files;
use crate::engine::{self, Engine};
use crate::error::{Error, Result, fail};
use crate::plan::{Expr, Field, Inspector, Origin, Rows, Scope, Selection, Table, Value, WrittenNumbers, resolve_name};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::source::{FileSource, Keep, Source};
use crate::sql::bind::{self, Datasets, Setting};
use crate::suite::{Check, Dataset, Location, Suite};
use crate::warehouse::{Unsent, Warehouse};

pub struct Opener<'a> {
    suite: &'a Suite,
    /// The positions of those that are run.
    checks: &'a [usize],
    now: i64,
    progress: &'a Progress,
    datasets: Vec<OnceLock<Result<Opened>>>,
    warehouses: Vec<OnceLock<Result<Arc<Warehouse>>>>,
    /// Set in a dry run.
    pub unsent: Option<Unsent>,
}

pub struct Opened {
    pub table: Arc<Table>,
    pub notes: Vec<String>,
    /// Why its rows may not be all of its data, or may be more than it.
    caveats: Vec<String>,
    reader: Reader,
}

enum Reader {
    Files(Arc<FileSource>),
    Warehouse(Arc<Warehouse>),
}

impl Opened {
    /// Its rows, where they are known without a scan.
    pub fn known_rows(&self) -> Option<u64> {
        let (Reader::Files(source), None) = (&self.reader, &self.table.filter) else { return None };
        Some(source.parts().iter().map(|part| part.rows as u64).sum())
    }
}

impl Datasets for Opener<'_> {
    fn names(&self) -> Vec<&str> {
        self.suite.datasets.iter().map(|dataset| dataset.name.as_str()).collect()
    }

    fn table(&self, name: &str) -> Result<Arc<Table>> {
        let index = resolve_name(name, "dataset", self.names().into_iter())?;
        let opened = self.datasets[index].get_or_init(|| contain_panic(|| self.open(index)));
        Ok(opened.as_ref().map_err(Error::clone)?.table.clone())
    }

    fn is_unique(&self, scope: &Scope, keys: Vec<Expr>) -> Result<bool> {
        let repeated = Selection::new(scope.clone(), Rows::Duplicated { keys, ignore_nulls: false });
        Ok(self.backends().home(&scope.table.name).backend.select(repeated, self.progress)?.count() == 0)
    }
}

/// The same datasets, where those in files also have the column `_file`.
pub struct WithFileColumns<'a>(pub &'a Opener<'a>);

impl Datasets for WithFileColumns<'_> {
    fn names(&self) -> Vec<&str> {
        self.0.names()
    }

    fn table(&self, name: &str) -> Result<Arc<Table>> {
        let table = self.0.table(name)?;
        let opened = self.0.already_opened(resolve_name(name, "dataset", self.names().into_iter())?);
        Ok(match opened.map(|opened| &opened.reader) {
            Some(Reader::Files(source)) if table.position(Table::FILE_COLUMN).is_err() => {
                Arc::new(table.with_file_column(Origin::Files { duckdb: source.duckdb_relation(true) }))
            }
            _ => table,
        })
    }
}

impl<'a> Opener<'a> {
    pub fn new(suite: &'a Suite, checks: &'a [usize], now: i64, progress: &'a Progress) -> Self {
        let datasets = suite.datasets.iter().map(|_| OnceLock::new()).collect();
        Self {
            suite,
            checks,
            now,
            progress,
            datasets,
            warehouses: suite.connections.iter().map(|_| OnceLock::new()).collect(),
            unsent: None,
        }
    }

    pub fn already_opened(&self, dataset: usize) -> Option<&Opened> {
        self.datasets[dataset].get()?.as_ref().ok()
    }

    /// Those of the opened datasets with these names.
    pub fn caveats(&self, names: &[&str]) -> Vec<String> {
        let opened = (0..self.datasets.len()).filter_map(|index| self.already_opened(index));
        let named = opened.filter(|opened| names.contains(&opened.table.name.as_str()));
        named
            .flat_map(|opened| opened.caveats.iter().map(|caveat| format!("{}: {caveat}", opened.table.name)))
            .collect()
    }

    /// A table's SQL was probably written for its own warehouse.
    pub fn setting_for(&self, dataset: &Dataset) -> Setting {
        let dialect =
            dataset.connection().map_or(self.suite.style.dialect, |index| self.suite.connections[index].dialect);
        Setting { dialect, written_for: dataset.written_for, now: self.now }
    }

    pub fn setting_for_check(&self, check: &Check) -> Setting {
        Setting { written_for: check.written_for, ..self.setting_for(&self.suite.datasets[check.dataset]) }
    }

    fn open(&self, index: usize) -> Result<Opened> {
        let dataset = &self.suite.datasets[index];
        self.progress.check()?;
        let setting = self.setting_for(dataset);
        let bare = |origin, fields| Table {
            name: dataset.name.clone(),
            origin,
            fields,
            computed: Vec::new(),
            filter: None,
            key: Vec::new(),
            inspector: Inspector::default(),
            public: Default::default(),
        };
        let mut caveats = Vec::new();
        let (mut table, mut notes, reader) = match &dataset.location {
            Location::Files { path, table } => {
                let keep = |partition: &[(Field, Value)]| {
                    let Some(filter) = &dataset.filter else { return true };
                    let fields = partition.iter().map(|(field, _)| field.clone()).collect();
                    let table = bare(Origin::Named(String::new()), fields);
                    engine::could_meet(&bind::terms_over(&filter.text, &table, setting), partition)
                };
                let open =
                    |keep: &Keep| FileSource::open(self.suite.folder(), path, &dataset.read, keep, self.progress);
                // Finding the partitions opens a file, which is not worth it where the path can have none.
                let time = dataset.time.as_ref().filter(|_| !self.suite.folder().join(path).is_file());
                let recent = match time.zip(recent_files::days_needed(self.suite, self.checks, index)) {
                    Some((time, days)) => recent_files::open(&open, &time.field, days, self.now)?,
                    None => None,
                };
                let note = recent.is_some().then(|| "older partitions than `recent` needs were not opened".to_owned());
                let source = recent.map_or_else(|| open(&keep), Ok)?;
                let notes = source.notes().iter().cloned().chain(note).collect();
                caveats = source.caveats().to_vec();
                let origin = table
                    .clone()
                    .map_or_else(|| Origin::Files { duckdb: source.duckdb_relation(false) }, Origin::Named);
                (bare(origin, source.fields().to_vec()), notes, Reader::Files(Arc::new(source)))
            }
            Location::Warehouse { connection, table } => {
                let (index, name) = (*connection, table.clone());
                let connect = || {
                    Warehouse::connect(&self.suite.connections[index], self.suite.style, self.progress).map(Arc::new)
                };
                let warehouse = self.warehouses[index].get_or_init(connect).clone()?;
                let (fields, notes) = warehouse.describe(&name, self.progress)?;
                (bare(Origin::Named(name), fields), notes, Reader::Warehouse(warehouse))
            }
        };
        table.inspector = match &reader {
            Reader::Files(source) => engine::inspector(source.clone(), &dataset.read, self.progress),
            Reader::Warehouse(warehouse) => {
                warehouse.inspector(&table, &dataset.read, self.unsent.clone(), self.progress)?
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
        if let (Reader::Warehouse(warehouse), Some(_)) = (&reader, &table.filter) {
            table.inspector = warehouse.inspector(&table, &dataset.read, self.unsent.clone(), self.progress)?;
        }
        let key = dataset.key.iter().map(|name| {
            let position = table.position(name)?;
            WrittenNumbers::of(&table, &table.expr(position)?)
                .iter()
                .try_for_each(WrittenNumbers::require_one_spelling)?;
            Ok(position)
        });
        table.key = key.collect::<Result<_>>().map_err(|error| within(error.within("in the key")))?;
        let time = dataset.time.as_ref().map(|time| time.field.as_str());
        table.mark_sensitive(&dataset.sensitive, time).map_err(within)?;
        Ok(Opened { table: Arc::new(table), notes, caveats, reader })
    }

    /// For the datasets opened so far.
    pub fn backends(&self) -> Backends {
        let (mut sources, mut warehouses) = (HashMap::new(), HashMap::new());
        for opened in (0..self.datasets.len()).filter_map(|index| self.already_opened(index)) {
            let name = opened.table.name.clone();
            match &opened.reader {
                Reader::Files(source) => drop(sources.insert(name, source.clone() as Arc<dyn Source>)),
                Reader::Warehouse(warehouse) => drop(warehouses.insert(name, warehouse.clone())),
            }
        }
        Backends { files: Arc::new(Engine::new(sources)), style: self.suite.style, warehouses }
    }
}
