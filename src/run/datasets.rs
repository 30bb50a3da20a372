//! Opens each dataset once, when a check first needs it, and knows which back end holds it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::backends::Backends;
use super::caveats::{SeenPartitions, Tested};
use super::contents::{self, Contents, Reader};
use super::recent_files;
use crate::engine::{self, Engine};
use crate::error::{Error, Result, fail, masking};
use crate::plan::{
    Expr, Field, Inspector, NumberStyle, Origin, Query, Rows, Scope, Selection, Table, Value, WrittenNumbers,
    resolve_name,
};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::source::{FileSource, FrameSource, Keep, Source, Upstream};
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
    files: Option<Arc<FileSource>>,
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
        Inputs { opener: self, waiting: &[] }.table(name)
    }

    fn is_unique(&self, scope: &Scope, keys: Vec<Expr>) -> Result<bool> {
        let repeated = Selection::new(scope.clone(), Rows::Duplicated { keys, ignore_nulls: false });
        Ok(self.backends().home(&scope.table.name).backend.select(repeated, self.progress)?.count() == 0)
    }
}

/// The datasets as the query of one of them sees them.
struct Inputs<'a> {
    opener: &'a Opener<'a>,
    /// The datasets that are being opened, each for the query of the one before it.
    waiting: &'a [usize],
}

impl Datasets for Inputs<'_> {
    fn names(&self) -> Vec<&str> {
        self.opener.names()
    }

    fn table(&self, name: &str) -> Result<Arc<Table>> {
        let index = resolve_name(name, "dataset", self.names().into_iter())?;
        if self.waiting.contains(&index) {
            fail!("the dataset '{name}' is made from itself", help = "give the query's dataset another name");
        }
        let open = || contain_panic(|| self.opener.open(index, &[self.waiting, &[index]].concat()));
        Ok(self.opener.datasets[index].get_or_init(open).as_ref().map_err(Error::clone)?.table.clone())
    }

    fn is_unique(&self, scope: &Scope, keys: Vec<Expr>) -> Result<bool> {
        self.opener.is_unique(scope, keys)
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
        Ok(match opened.and_then(|opened| opened.files.as_ref()) {
            Some(files) if table.position(Table::FILE_COLUMN).is_err() => {
                Arc::new(contents::with_file_column(&table, files.duckdb_relation(true)))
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

    /// Opens side by side the small files that the checks read, since each of those can use only one core.
    pub fn open_small_files(&self) {
        const SMALL_BYTES: u64 = 16 << 20;
        let read: BTreeSet<usize> =
            self.checks.iter().flat_map(|check| &self.suite.checks[*check].datasets_read).copied().collect();
        let is_small = |dataset: &&Dataset| {
            let Location::Files { path, .. } = &dataset.location else { return false };
            self.suite.folder().join(path).metadata().is_ok_and(|file| file.is_file() && file.len() < SMALL_BYTES)
        };
        let small = Vec::from_iter(read.into_iter().map(|index| &self.suite.datasets[index]).filter(is_small));
        if small.len() > 1 {
            // Each dataset keeps its error for the checks that need it.
            _ = engine::map_on_all_cores(&small, self.progress, |dataset| Ok(self.table(&dataset.name).is_ok()));
        }
    }

    /// Whether it is in files, and has too few rows to be shared among cores.
    pub fn is_one_part(&self, name: &str) -> bool {
        self.readers()
            .any(|(own, reader)| own == name && matches!(reader, Reader::Files(source) if source.parts().len() <= 1))
    }

    pub fn already_opened(&self, dataset: usize) -> Option<&Opened> {
        self.datasets[dataset].get()?.as_ref().ok()
    }

    /// For an opened dataset whose rows come straight from files.
    pub fn files_of(&self, name: &str) -> Option<&FileSource> {
        self.already_opened(self.suite.datasets.iter().position(|dataset| dataset.name == name)?)?.files.as_deref()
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

    fn warehouse(&self, connection: usize) -> Result<Arc<Warehouse>> {
        let connect = || Warehouse::connect(&self.suite.connections[connection], self.suite.style, self.progress);
        self.warehouses[connection].get_or_init(|| connect().map(Arc::new)).clone()
    }

    fn files(&self, index: usize, path: &str, table: Option<&String>) -> Result<Contents> {
        let dataset = &self.suite.datasets[index];
        let setting = self.setting_for(dataset);
        let terms = |fields: Vec<Field>| match &dataset.filter {
            Some(filter) => {
                bind::terms_over(&filter.text, &bare(dataset, Origin::Named(String::new()), fields), setting)
            }
            None => Vec::new(),
        };
        let seen = SeenPartitions::default();
        let keep = |partition: &[(Field, Value)]| {
            let terms = terms(partition.iter().map(|(field, _)| field.clone()).collect());
            let is_kept = terms.is_empty() || engine::could_meet(&terms, partition);
            seen.add(partition, is_kept);
            is_kept
        };
        let open = |keep: &Keep| {
            FileSource::open_where(self.suite.folder(), path, &dataset.read, (keep, &terms), self.progress)
        };
        // Finding the partitions opens a file, which is not worth it where the path can have none.
        let time =
            dataset.time.as_ref().filter(|_| !self.suite.folder().join(path).is_file() && dataset.unnest.is_empty());
        let recent = match time.zip(recent_files::days_needed(self.suite, self.checks, index)) {
            Some((time, days)) => recent_files::open(&open, &time.field, days, self.now)?,
            None => None,
        };
        let note = recent.is_some().then(|| "older partitions than `recent` needs were not opened".to_owned());
        let source = Arc::new(recent.map_or_else(|| open(&keep), Ok)?);
        let origin =
            table.cloned().map_or_else(|| Origin::Files { duckdb: source.duckdb_relation(false) }, Origin::Named);
        let missed = seen.caveat(terms, &dataset.read);
        Ok(Contents {
            table: bare(dataset, origin, source.fields().to_vec()),
            notes: source.notes().iter().cloned().chain(note).chain(missed.clone()).collect(),
            caveats: source.caveats().iter().cloned().chain(missed).collect(),
            reader: Reader::Files(source.clone()),
            files: Some(source),
        })
    }

    /// Over files the query runs now. In a warehouse it becomes a part of each statement.
    fn result(&self, dataset: &Dataset, query: Query) -> Result<Contents> {
        let names: Vec<&str> = query.tables().iter().map(|table| table.name.as_str()).collect();
        let backends = self.backends();
        let place = |name: &&str| backends.warehouses.get(*name);
        if let Some(other) = names.iter().find(|name| place(name).map(Arc::as_ptr) != place(&names[0]).map(Arc::as_ptr))
        {
            fail!("'{}' and '{other}' are in different places, and a query runs in one", names[0]);
        }
        let mut fields = query.fields.clone();
        fields.iter_mut().zip(query.sensitive_fields()).for_each(|(field, is_so)| field.is_sensitive = is_so);
        let reader = match names.first().and_then(place) {
            Some(warehouse) => Reader::Warehouse(warehouse.clone()),
            None => {
                let sources = self.sources();
                let upstream = Vec::from_iter((0..fields.len()).map(|field| self.upstream(&query, field, &sources)));
                fields.iter_mut().zip(&upstream).for_each(|(field, upstream)| keep_guards(field, upstream));
                let frame = Engine::new(sources).result(&query, self.progress)?;
                Reader::Files(Arc::new(FrameSource::new(&dataset.name, fields.clone(), upstream, frame)?))
            }
        };
        masking::hide_fields(fields.iter().filter(|field| field.is_sensitive).map(|field| field.name.clone()));
        let caveats = Vec::from_iter(self.caveats(&names).into_iter().chain(Tested::of_query(&query, true).caveats()?));
        let table = bare(dataset, Origin::Query(Arc::new(query)), fields);
        Ok(Contents { table, reader, files: None, notes: caveats.clone(), caveats })
    }

    fn upstream(&self, query: &Query, field: usize, sources: &HashMap<String, Arc<dyn Source>>) -> Vec<Upstream> {
        let column = |(table, field): (&Arc<Table>, usize)| {
            let options = self.suite.datasets.iter().find(|dataset| dataset.name == table.name)?.read.clone();
            Some(Upstream { source: sources.get(&table.name)?.clone(), field, options })
        };
        query.columns_behind(field).into_iter().filter_map(column).collect()
    }

    fn contents(&self, index: usize, waiting: &[usize]) -> Result<Contents> {
        let dataset = &self.suite.datasets[index];
        let in_query = |error: Error| error.within("in the query").within(format_args!("dataset '{}'", dataset.name));
        let (warehouse, (origin, fields, notes)) = match &dataset.location {
            Location::Files { path, table } => return self.files(index, path, table.as_ref()),
            Location::Query { connection: None, sql } => {
                let query = bind::query(&sql.text, &Inputs { opener: self, waiting }, self.setting_for(dataset));
                return query.and_then(|query| self.result(dataset, query)).map_err(in_query);
            }
            Location::Query { connection: Some(connection), sql } => {
                let text = bind::enclosable_query(&sql.text, self.setting_for(dataset).dialect).map_err(in_query)?;
                let warehouse = self.warehouse(*connection)?;
                let described = warehouse.describe_query(&dataset.name, &text, self.progress).map_err(in_query)?;
                (warehouse, described)
            }
            Location::Warehouse { connection, table } => {
                let warehouse = self.warehouse(*connection)?;
                let (fields, notes) = warehouse.describe(table, self.progress)?;
                (warehouse, (Origin::Named(table.clone()), fields, notes))
            }
        };
        let table = bare(dataset, origin, fields);
        Ok(Contents { table, reader: Reader::Warehouse(warehouse), files: None, notes, caveats: Vec::new() })
    }

    /// Those that may be members of this dataset's columns. Any check counts, so that `--select` changes no field.
    fn dotted_names(&self, index: usize) -> crate::plan::DottedNames {
        let mut names = self.suite.datasets[index].dotted_names.clone();
        for check in self.suite.checks.iter().filter(|check| check.datasets_read.contains(&index)) {
            names.extend(&check.dotted_names);
            let read = self.suite.read_by(check);
            read.filter(|other| other.query().is_some()).for_each(|other| names.extend(&other.dotted_names));
        }
        names
    }

    fn open(&self, index: usize, waiting: &[usize]) -> Result<Opened> {
        let dataset = &self.suite.datasets[index];
        self.progress.check()?;
        let setting = self.setting_for(dataset);
        let within = |error: Error| error.within(format_args!("dataset '{}'", dataset.name));
        let mut contents = self.contents(index, waiting)?;
        contents.look_inside(dataset, &self.dotted_names(index), self.progress).map_err(within)?;
        let Contents { mut table, reader, files, mut notes, caveats } = contents;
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
        Ok(Opened { table: Arc::new(table), notes, caveats, reader, files })
    }

    fn readers(&self) -> impl Iterator<Item = (String, &Reader)> {
        let opened = (0..self.datasets.len()).filter_map(|index| self.already_opened(index));
        opened.map(|opened| (opened.table.name.clone(), &opened.reader))
    }

    fn sources(&self) -> HashMap<String, Arc<dyn Source>> {
        let source = |(name, reader): (String, &Reader)| {
            if let Reader::Files(source) = reader { Some((name, source.clone())) } else { None }
        };
        self.readers().filter_map(source).collect()
    }

    /// For the datasets opened so far.
    pub fn backends(&self) -> Backends {
        let warehouse = |(name, reader): (String, &Reader)| {
            if let Reader::Warehouse(own) = reader { Some((name, own.clone())) } else { None }
        };
        let files = Arc::new(Engine::new(self.sources()));
        Backends { files, style: self.suite.style, warehouses: self.readers().filter_map(warehouse).collect() }
    }
}

/// What could make a check on a file's column pass wrongly still can, once a query has handed the column on.
fn keep_guards(field: &mut Field, upstream: &[Upstream]) {
    let theirs = || upstream.iter().map(|own| &own.source.fields()[own.field]);
    field.blanks_unknown = theirs()
        .find_map(|own| own.blanks_unknown.clone())
        .map(|doubt| doubt.within("in the dataset that the query reads"));
    field.blanks_may_be_null = theirs().any(|own| own.blanks_may_be_null);
    field.number_style = theirs().filter_map(|own| own.number_style).reduce(NumberStyle::with);
}

/// Without a filter, a key or computed fields.
fn bare(dataset: &Dataset, origin: Origin, fields: Vec<Field>) -> Table {
    Table {
        name: dataset.name.clone(),
        origin,
        fields,
        computed: Vec::new(),
        filter: None,
        key: Vec::new(),
        inspector: Inspector::default(),
        public: Default::default(),
    }
}
