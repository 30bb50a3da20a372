//! Opens all the files of a dataset, and makes one table of them.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use polars::prelude::{IdxSize, IntoColumn};

use super::context::ReadContext;
use super::delta::{self, Filter};
use super::file::{Content, OpenFile};
use super::files::FileSource;
use super::found::{FoundFiles, Located};
use super::locate::locate;
use super::names::{ColumnUnion, listed};
use super::opening::{self, MOST_FILE_NOTES, gather_notes};
use super::partition::Partitions;
use super::remote::without_query;
use super::typing::Spellings;
use super::values::to_values;
use super::{limits, losses, schema};
use crate::error::{Result, fail};
use crate::plan::{Expr, Field, ReadOptions, Value};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::text::counted;

/// Whether a file with these Hive partition values is wanted.
pub type Keep<'a> = dyn Fn(&[(Field, Value)]) -> bool + 'a;

impl FileSource {
    /// `path` is a file, folder or glob, relative to `base`. Files whose Hive partition values `keep` turns down are
    /// not opened, but for one that gives the columns where it turns down all.
    pub fn open(base: &Path, path: &str, options: &ReadOptions, keep: &Keep, progress: &Progress) -> Result<Self> {
        Self::open_where(base, path, options, (keep, &|_| Vec::new()), progress)
    }

    /// The same, where `terms` gives conditions over the fields that every wanted row meets. A Delta table's files
    /// are not opened where their statistics rule one out.
    pub fn open_where(
        base: &Path,
        path: &str,
        options: &ReadOptions,
        (keep, terms): (&Keep, &dyn Fn(Vec<Field>) -> Vec<Expr>),
        progress: &Progress,
    ) -> Result<Self> {
        let (started, spellings, shown) = (Instant::now(), Spellings::new(options)?, without_query(path));
        let context = ReadContext { options, spellings: &spellings, spool: Arc::default(), progress };
        let source = contain_panic(|| match locate(base, path, options, progress)? {
            Located::Delta(place) => delta::open(&place, &Filter { keep, terms }, &context)
                .map_err(|error| error.within(format_args!("the Delta table {}", place.root.display()))),
            Located::Files(_) if options.version.is_some() => {
                fail!("{shown} is no Delta table, so it has no read.version")
            }
            Located::Files(located) => open(shown, located, keep, &context),
        })?;
        log::debug!("{shown}: ready in {:.1?}, in {}", started.elapsed(), counted(source.parts.len() as u64, "part"));
        Ok(source)
    }
}

fn open(path: &str, located: FoundFiles, keep: &Keep, context: &ReadContext) -> Result<FileSource> {
    let mut notes = located.notes;
    let partitions = Partitions::of(&located.files, context, &mut notes).map_err(|error| error.within(path))?;
    let mut kept = kept_files(&partitions, located.files.len(), keep)?;
    if kept.is_empty() {
        kept.push(0);
    }
    log::debug!("{path}: reading {} of {}", kept.len(), counted(located.files.len() as u64, "file"));
    let found: Vec<_> = kept.iter().map(|file| &located.files[*file]).collect();
    let file_names: Vec<Arc<str>> = found.iter().map(|file| file.name.as_str().into()).collect();

    let mut opened = opening::open_all(path, &found, located.files.len() == 1, context)?;
    if let Some(odd) = opened.iter().position(|file| is_text(file) != is_text(&opened[0])) {
        fail!(
            "{path}: {} and {} are in different formats",
            file_names[0],
            file_names[odd],
            help = "narrow the glob to one"
        );
    }
    gather_notes(&opened, &file_names, &mut notes);
    let mut caveats = located.caveats;
    let of_files = opened
        .iter()
        .zip(&file_names)
        .flat_map(|(file, name)| file.caveats().iter().map(move |caveat| format!("{name}: {caveat}")));
    caveats.extend(of_files.take(MOST_FILE_NOTES));
    let names =
        match_columns(&mut opened, &partitions.fields, &file_names, &mut notes).map_err(|error| error.within(path))?;
    for (key, is_in_file) in partitions.fields.iter().zip(&partitions.is_in_file) {
        let has_column = |file: usize| opened[file].names().iter().any(|name| name.eq_ignore_ascii_case(&key.name));
        let outside = (0..kept.len()).filter(|file| !is_in_file[kept[*file]] && has_column(*file));
        let outside = Vec::from_iter(outside.map(|file| &file_names[file]));
        caveats.extend((!outside.is_empty()).then(|| {
            format!("{}: the column '{1}' is NULL, since '{1}' comes from the folders' names; move the rows into those folders", listed(&outside), key.name)
        }));
    }
    caveats.extend(super::strays::caveats(&opened, &file_names, context.options));
    notes.extend(caveats.iter().cloned());
    let columns =
        schema::columns(&names, &[], &opened, &file_names, context, &mut notes).map_err(|error| error.within(path))?;
    let source = opening::assemble(columns, partitions.fields, opened, file_names, context);
    let mut source = source.map_err(|error| error.within(path))?;
    for (position, field) in source.fields.iter_mut().enumerate() {
        let has_it = |file: usize| match position.checked_sub(source.columns.len()) {
            Some(key) => partitions.is_in_file[key][kept[file]],
            // JSON without records names no columns.
            None => source.opened[file].columns[position].is_some() || source.opened[file].names().is_empty(),
        };
        let lacking: Vec<_> =
            (0..kept.len()).filter(|file| !has_it(*file)).map(|file| &source.file_names[file]).collect();
        field.missing_from = (!lacking.is_empty()).then(|| listed(&lacking));
        let errors = |(file, name): (&OpenFile, &Arc<str>)| {
            let (Content::Delimited(table), Some(Some(own))) = (&file.content, file.columns.get(position)) else {
                return None;
            };
            let (row, doubt) = table.doubtful_cells.get(own)?;
            Some(format!("in row {row} of {name}, '{}' has {doubt}", field.name))
        };
        field.caveat = source.opened.iter().zip(&source.file_names).find_map(errors).or(field.caveat.take());
        if let Some(files) = field.missing_from.as_ref().filter(|_| position >= source.columns.len()) {
            field.caveat = Some(format!(
                "'{}' is NULL in {files}, whose path has no such folder; move or leave out those files",
                field.name
            ));
        }
    }
    losses::mark(&mut source.fields, (&source.opened, &source.file_names), &context.forced_types(&names));
    let kept: Vec<IdxSize> = kept.iter().map(|file| *file as IdxSize).collect();
    for (values, of_all) in source.partition_values[source.columns.len()..].iter_mut().zip(&partitions.columns) {
        *values = Some(of_all.take_slice(&kept)?);
    }
    Ok(FileSource {
        partitions_suit_duckdb: partitions.suits_duckdb,
        has_schema_per_file: true,
        empty_folders: located.empty_folders,
        notes,
        caveats,
        ..source
    })
}

/// The positions of the files whose partition values are wanted.
fn kept_files(partitions: &Partitions, files: usize, keep: &Keep) -> Result<Vec<usize>> {
    let mut values = Vec::new();
    for (series, field) in partitions.columns.iter().zip(&partitions.fields) {
        values.push(to_values(&series.clone().into_column(), field.ty)?);
    }
    let is_kept = |file: &usize| {
        let cells = partitions.fields.iter().zip(&values).map(|(field, values)| (field.clone(), values[*file].clone()));
        // A file outside the partitions may have their field as a column.
        let is_outside = partitions.is_in_file.iter().any(|has_key| !has_key[*file]);
        partitions.fields.is_empty() || keep(&cells.collect::<Vec<_>>()) || is_outside
    };
    Ok((0..files).filter(is_kept).collect())
}

fn is_text(file: &OpenFile) -> bool {
    matches!(file.content, Content::Delimited(_))
}

/// Sets each file's `columns`, and gives the names that they follow.
fn match_columns(
    files: &mut [OpenFile],
    keys: &[Field],
    file_names: &[Arc<str>],
    notes: &mut Vec<String>,
) -> Result<Vec<String>> {
    let mut union = ColumnUnion::default();
    union.add(&keys.iter().map(|key| key.name.clone()).collect::<Vec<_>>());
    let positions: Vec<Vec<usize>> = files.iter().map(|file| union.add(file.names())).collect();
    limits::check_columns(union.names.len())?;
    let names = union.names.split_off(keys.len());
    let mut overridden = Vec::new();
    let mut lacking: IndexMap<Vec<&str>, Vec<&str>> = IndexMap::new();
    for ((file, positions), file_name) in files.iter_mut().zip(positions).zip(file_names) {
        file.columns = vec![None; names.len()];
        for (own, position) in positions.into_iter().enumerate() {
            match position.checked_sub(keys.len()) {
                Some(position) => file.columns[position] = Some(own),
                None if overridden.contains(&&keys[position].name) => {}
                None => overridden.push(&keys[position].name),
            }
        }
        let absent: Vec<&str> =
            names.iter().zip(&file.columns).filter(|(_, held)| held.is_none()).map(|(name, _)| name.as_str()).collect();
        if !absent.is_empty() {
            lacking.entry(absent).or_default().push(file_name);
        }
    }
    for (absent, files) in lacking.iter().take(10) {
        notes.push(format!("{}: no column {}, which is NULL there", listed(files), listed(absent)));
    }
    if !overridden.is_empty() {
        notes.push(format!("{}: taken from the folders' names, not from the files' own column", listed(&overridden)));
    }
    Ok(names)
}
