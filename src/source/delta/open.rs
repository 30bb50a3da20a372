//! Opens the live files of a Delta table, and gives them the log's columns.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polars::prelude::{IdxSize, IntoColumn, Series, StringChunked};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use url::Url;

use super::kernel::{Log, LoggedFile};
use super::skipping::Statistics;
use crate::error::{Error, Result, fail, invalid};
use crate::plan::{Access, EmptyIsNull, Expr, Field, Format, Member, ReadOptions, Storage, Type, Value, json_string};
use crate::runtime::panic::contain_panic;
use crate::source::column::ColumnReading;
use crate::source::columnar::Stored;
use crate::source::context::ReadContext;
use crate::source::file::Content;
use crate::source::files::FileSource;
use crate::source::found::{DeltaPlace, FoundFile, Medium};
use crate::source::nested::member_column;
use crate::source::remote::Object;
use crate::source::shape::Child;
use crate::source::typing::to_utc;
use crate::source::values::{dtype_of, to_values};
use crate::source::{opening, schema};
use crate::sql::print::duckdb::literal;
use crate::text::counted;

/// Past either of these, the SQL leaves the log to DuckDB, and does not list the files and their deleted rows.
const LISTED_FILES: usize = 300;
const LISTED_DELETIONS: u64 = 10_000;
/// A deletion vector is small, so the wait for it counts for more than its bytes.
const DELETION_VECTORS_AT_ONCE: usize = 16;

type KeepPartition<'a> = dyn Fn(&[(Field, Value)]) -> bool + 'a;

/// What says that a file need not be opened.
pub struct Filter<'a> {
    /// Whether a file with these partition values is wanted.
    pub keep: &'a KeepPartition<'a>,
    /// Conditions over these fields, all of which each wanted row meets.
    pub terms: &'a dyn Fn(Vec<Field>) -> Vec<Expr>,
}

/// A column whose value the log gives for each file.
struct Partition {
    position: usize,
    field: Field,
    values: Series,
}

pub fn open(place: &DeltaPlace, filter: &Filter, context: &ReadContext) -> Result<FileSource> {
    context.progress.begin(format!("reading the log of {}", place.name), 0);
    let log = read_log(place, context)?;
    let mut live = log.files.iter().map(|file| Ok((found(place, file)?, file))).collect::<Result<Vec<_>>>()?;
    let is_whole = place.selection.is_all_of(&place.root);
    live.retain(|(found, _)| is_whole || place.selection.holds(&found.absolute));
    if live.is_empty() && !is_whole && place.selection.on_disk.is_empty() {
        fail!("it has no live file at that path", help = "name the table's own folder, and narrow it with a `filter`");
    }
    live.sort_by(|(a, _), (b, _)| a.absolute.cmp(&b.absolute));
    if let Some(pair) = live.windows(2).find(|pair| pair[0].0.absolute == pair[1].0.absolute) {
        fail!("its log has {} twice", pair[0].0.name);
    }

    let logged: Vec<&LoggedFile> = live.iter().map(|(_, file)| *file).collect();
    let mut partitions = partitions(&log, &logged, context)?;
    let kept = kept_files(&log, &logged, &partitions, filter, context.options)?;
    log::debug!(
        "{}: version {}, reading {} of {}",
        place.name,
        log.version,
        kept.len(),
        counted(live.len() as u64, "live file")
    );
    for partition in &mut partitions {
        partition.values = partition.values.take_slice(&Vec::from_iter(kept.iter().map(|file| *file as IdxSize)))?;
    }
    let (found, logged): (Vec<&FoundFile>, Vec<&LoggedFile>) =
        kept.iter().map(|file| (&live[*file].0, live[*file].1)).unzip();
    let file_names: Vec<Arc<str>> = found.iter().map(|file| file.name.as_str().into()).collect();

    let options = ReadOptions { format: Some(Format::Parquet), ..context.options.clone() };
    let parquet = ReadContext { options: &options, spool: context.spool.clone(), ..*context };
    let mut opened = opening::open_all(&place.name, &found, false, &parquet)?;
    let deletions = deleted_rows(&log, &logged, &file_names)?;
    for ((file, deleted), name) in opened.iter_mut().zip(&deletions).zip(&file_names) {
        let Content::Columnar(table) = &mut file.content else { fail!("{name} is no Parquet file") };
        file.columns = table.follow(&log.columns).map_err(|error| error.within(name))?;
        partitions.iter().for_each(|partition| file.columns[partition.position] = None);
        table.delete(deleted).map_err(|error| error.within(name))?;
    }

    let mut notes = vec![format!("version {} of a Delta table (read.version)", log.version)];
    let is_instant =
        |partition: &&Partition| partition.field.storage == Storage::Zoned && context.options.timezone.is_none();
    notes.extend(partitions.iter().filter(is_instant).map(|partition| {
        format!("'{}': times that the log has without a zone are read as UTC (read.timezone)", partition.field.name)
    }));
    opening::gather_notes(&opened, &file_names, &mut notes);
    let names: Vec<String> = log.columns.iter().map(|column| column.name.clone()).collect();
    let declared: Vec<Stored> = log.columns.iter().map(|column| Stored::declared(&column.shape)).collect();
    let mut columns = schema::columns(&names, &declared, &opened, &file_names, context, &mut notes)?;
    let mut partition_values = vec![None; names.len()];
    for Partition { position, field, values } in partitions {
        (columns[position], partition_values[position]) = (ColumnReading::Stored(Box::new(field)), Some(values));
    }
    let shape = |(column, reading): (&Child, &ColumnReading)| reading.is_stored_nested().then(|| column.shape.clone());
    let is_long =
        found.len() > LISTED_FILES || deletions.iter().map(RoaringBitmap::len).sum::<u64>() > LISTED_DELETIONS;
    let scan = format!("delta_scan({}, version = {})", literal(&place.root.to_string_lossy()), log.version);
    Ok(FileSource {
        shapes: log.columns.iter().zip(&columns).map(shape).collect(),
        table_function: Some(scan).filter(|_| is_long && is_whole && is_read_as_stored(context.options)),
        partition_values,
        notes,
        ..opening::assemble(columns, Vec::new(), opened, file_names, context)?
    })
}

fn read_log(place: &DeltaPlace, context: &ReadContext) -> Result<Log> {
    let no_url = || invalid!("its path can't be written as a URL");
    let (root, store) = match &place.store {
        None => (
            Url::from_directory_path(&place.root).map_err(|()| no_url())?,
            Arc::new(object_store::local::LocalFileSystem::new()) as _,
        ),
        Some(store) => {
            let mut url = Url::parse(&format!("{}/", store.root)).map_err(|_| no_url())?;
            let folders = place
                .root
                .strip_prefix(&store.root)
                .map_err(|_| no_url())?
                .iter()
                .map(|folder| folder.to_string_lossy());
            url.path_segments_mut().map_err(|()| no_url())?.pop_if_empty().extend(folders).push("");
            (url, store.separate_client()?)
        }
    };
    contain_panic(|| Log::read(root, store, context.options.version, context.progress))
}

fn found(place: &DeltaPlace, file: &LoggedFile) -> Result<FoundFile> {
    let elsewhere = || {
        let place = format!("{}://{}", file.url.scheme(), file.url.host_str().unwrap_or_default());
        invalid!(
            "its log names a file in {place}, as a shallow clone's does, and rowcall reads only the table's own store"
        )
    };
    let (absolute, medium) = match &place.store {
        None => (
            Some(&file.url)
                .filter(|url| url.scheme() == "file")
                .and_then(|url| url.to_file_path().ok())
                .ok_or_else(elsewhere)?,
            Medium::Disk,
        ),
        Some(store) if store.root.split_once("://").is_some_and(|(_, bucket)| bucket == file.url.authority()) => {
            let key = object_store::path::Path::from_url_path(file.url.path())
                .map_err(|_| invalid!("its log names a file by a path that is not valid"))?;
            let object = Object { store: store.clone(), key, size: file.size, version: None };
            (PathBuf::from(object.url()), Medium::Bucket(object))
        }
        Some(_) => return Err(elsewhere()),
    };
    let name = absolute.strip_prefix(&place.root).map_or(absolute.clone(), |inner| Path::new(&place.name).join(inner));
    Ok(FoundFile { name: name.to_string_lossy().into_owned(), absolute, partition_path: PathBuf::new(), medium })
}

fn partitions(log: &Log, files: &[&LoggedFile], context: &ReadContext) -> Result<Vec<Partition>> {
    let forced = context.forced_types(&Vec::from_iter(log.columns.iter().map(|column| column.name.clone())));
    let partition = |(position, column): (usize, &Child)| {
        let (declared, storage) = column.shape.ty();
        let ty = match (forced[position], declared) {
            (Some(Type::Decimal(least)), Type::Decimal(scale)) => Type::Decimal(scale.max(least)),
            (forced, _) => forced.unwrap_or(declared),
        };
        let mut field =
            Field { storage: if ty == declared { storage } else { Storage::Plain }, ..Field::new(&column.name, ty) };
        let mut member = Member::new(Vec::new(), Access::Text);
        // The format has no other way to write an empty text than as NULL.
        member.nulls = context.spellings.null_values.iter().cloned().chain([String::new()]).map(Value::Text).collect();
        if let Some(zone) =
            context.options.timezone.filter(|_| ty == Type::Timestamp && field.storage == Storage::Plain)
        {
            (member.storage, field.storage) = (Storage::Local(zone), Storage::Zoned);
        }
        let text = |file: &&LoggedFile| {
            let values = &file.partition_values;
            let alike = || {
                values.iter().find(|(name, _)| name.eq_ignore_ascii_case(&column.stored_name)).map(|(_, value)| value)
            };
            let text = values.get(&column.stored_name).or_else(alike)?;
            let text = if context.options.trim == Some(true) { text.trim_matches(' ') } else { text };
            let zone = context.options.timezone.filter(|_| storage == Storage::Zoned && ty == declared);
            Some(json_string(&zone.and_then(|zone| in_utc(text, zone)).unwrap_or_else(|| text.to_owned())))
        };
        let texts: StringChunked = files.iter().map(text).collect();
        let values = member_column(&texts.into_column(), Type::Nested, &member, ty);
        let values = values.map_err(|error| error.within(format_args!("in the partition column '{}'", column.name)))?;
        Ok(Partition { position, values: values.as_materialized_series().cast(&dtype_of(&field))?, field })
    };
    let is_partition = |(_, column): &(usize, &Child)| {
        log.partition_columns.iter().any(|name| name.eq_ignore_ascii_case(&column.name))
    };
    log.columns.iter().enumerate().filter(is_partition).map(partition).collect()
}

/// Older writers log an instant as their own clock showed it, and don't say where that was. `None` for other text.
fn in_utc(text: &str, zone: chrono_tz::Tz) -> Option<String> {
    let local = chrono::NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").ok()?;
    Some(Value::Timestamp(to_utc(local.and_utc().timestamp_micros(), zone)).to_string())
}

fn is_read_as_stored(options: &ReadOptions) -> bool {
    options.types.is_empty()
        && options.null_values.is_empty()
        && options.timezone.is_none()
        && options.trim != Some(true)
        && options.empty_is_null != Some(EmptyIsNull::All)
}

/// The positions of the files that may hold wanted rows.
fn kept_files(
    log: &Log,
    files: &[&LoggedFile],
    partitions: &[Partition],
    filter: &Filter,
    options: &ReadOptions,
) -> Result<Vec<usize>> {
    let values =
        partitions.iter().map(|partition| to_values(&partition.values.clone().into_column(), partition.field.ty));
    let values: Vec<Vec<Value>> = values.collect::<Result<_>>()?;
    let field =
        |column: &Child| Field { storage: column.shape.ty().1, ..Field::new(&column.name, column.shape.ty().0) };
    let terms =
        if is_read_as_stored(options) { (filter.terms)(log.columns.iter().map(field).collect()) } else { Vec::new() };
    let in_files =
        log.columns.iter().enumerate().filter(|(position, _)| partitions.iter().all(|own| own.position != *position));
    let stored_names = in_files.map(|(_, column)| (column.name.as_str(), column.stored_name.as_str())).collect();
    let mut verdicts = HashMap::new();
    let is_kept = |file: &usize| {
        let own: Vec<&Value> = values.iter().map(|values| &values[*file]).collect();
        let verdict = verdicts.entry(own).or_insert_with_key(|own| {
            let cells =
                partitions.iter().zip(own).map(|(partition, value)| (partition.field.clone(), (*value).clone()));
            partitions.is_empty() || (filter.keep)(&cells.collect::<Vec<_>>())
        });
        let statistics =
            Statistics { json: files[*file].statistics.as_deref().unwrap_or_default(), stored_names: &stored_names };
        *verdict && terms.iter().all(|term| statistics.could_match(term))
    };
    Ok((0..files.len()).filter(is_kept).collect())
}

fn deleted_rows(log: &Log, files: &[&LoggedFile], names: &[Arc<str>]) -> Result<Vec<RoaringBitmap>> {
    let threads = files.iter().filter(|file| file.has_deletions()).count().clamp(1, DELETION_VECTORS_AT_ONCE);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::internal)?;
    let read = |(file, name): (&&LoggedFile, &Arc<str>)| {
        contain_panic(|| log.deleted_rows(file)).map_err(|error| error.within(name))
    };
    pool.install(|| files.par_iter().zip(names).map(read).collect())
}
