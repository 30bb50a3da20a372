//! Opens all the files of a dataset, and makes one table of them.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use polars::prelude::{IdxSize, IntoColumn};
use rayon::prelude::*;

use super::column::ColumnReading;
use super::context::ReadContext;
use super::file::{Content, OpenFile};
use super::files::FileSource;
use super::locate::locate;
use super::names::{ColumnUnion, listed};
use super::partition::Partitions;
use super::table::Part;
use super::typing::Spellings;
use super::values::to_values;
use super::{limits, schema};
use crate::error::{Error, Result, fail};
use crate::plan::{Field, ReadOptions, Value, resolve_name};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::text::counted;

const MOST_FILE_NOTES: usize = 20;

/// Whether a file with these Hive partition values is wanted.
pub type Keep<'a> = dyn Fn(&[(Field, Value)]) -> bool + 'a;

impl FileSource {
    /// `path` is a file, folder or glob, relative to `base`. Files whose Hive partition values `keep` turns down are
    /// not opened, but for one that gives the columns where it turns down all.
    pub fn open(base: &Path, path: &str, options: &ReadOptions, keep: &Keep, progress: &Progress) -> Result<Self> {
        let started = Instant::now();
        let source = contain_panic(|| open(base, path, options, keep, progress))?;
        log::debug!("{path}: ready in {:.1?}, in {}", started.elapsed(), counted(source.parts.len() as u64, "part"));
        Ok(source)
    }
}

fn open(base: &Path, path: &str, options: &ReadOptions, keep: &Keep, progress: &Progress) -> Result<FileSource> {
    let spellings = Spellings::new(options)?;
    let located = locate(base, path, options)?;
    let context = ReadContext { options, spellings: &spellings, spool: Arc::default(), progress };
    let mut notes = located.notes;
    let partitions = Partitions::of(&located.files, &context, &mut notes).map_err(|error| error.within(path))?;
    let mut kept = kept_files(&partitions, located.files.len(), keep)?;
    if kept.is_empty() {
        kept.push(0);
    }
    log::debug!("{path}: reading {} of {}", kept.len(), counted(located.files.len() as u64, "file"));
    let found: Vec<_> = kept.iter().map(|file| &located.files[*file]).collect();
    let file_names: Vec<Arc<str>> = found.iter().map(|file| file.name.as_str().into()).collect();

    let size = found.iter().filter_map(|file| file.absolute.metadata().ok()).map(|metadata| metadata.len()).sum();
    progress.begin(format!("reading {path}"), size);
    let open = |file: &&super::locate::FoundFile| {
        contain_panic(|| OpenFile::open(&file.absolute, located.files.len() == 1, &context))
            .map_err(|error| error.within(&file.name))
    };
    let mut opened = found.par_iter().map(open).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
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
    caveats.extend(super::strays::caveats(&opened, &file_names));
    notes.extend(caveats.iter().cloned());
    let columns =
        schema::columns(&names, &opened, &file_names, &context, &mut notes).map_err(|error| error.within(path))?;
    let mut fields: Vec<Field> = columns.iter().map(ColumnReading::field).chain(&partitions.fields).cloned().collect();
    for (position, field) in fields.iter_mut().enumerate() {
        let has_it = |file: usize| match position.checked_sub(columns.len()) {
            Some(key) => partitions.is_in_file[key][kept[file]],
            // JSON without records names no columns.
            None => opened[file].columns[position].is_some() || opened[file].names().is_empty(),
        };
        let lacking: Vec<_> = (0..opened.len()).filter(|file| !has_it(*file)).map(|file| &file_names[file]).collect();
        field.missing_from = (!lacking.is_empty()).then(|| listed(&lacking));
    }
    let is_member = |name: &str| {
        let mut columns = name.match_indices('.').map(|(dot, _)| &name[..dot]);
        columns.any(|column| resolve_name(column, "field", fields.iter().map(|field| field.name.as_str())).is_ok())
    };
    for (name, _) in options.types.iter().filter(|(name, _)| !is_member(name)) {
        resolve_name(name, "field", fields.iter().map(|field| field.name.as_str()))
            .map_err(|error| error.within("read.types").within(path))?;
    }

    let (mut parts, mut first_parts, mut first_row) = (Vec::new(), Vec::new(), 0);
    for (file, opened) in opened.iter().enumerate() {
        first_parts.push(parts.len());
        for rows in opened.part_rows() {
            parts.push(Part { first_row, rows, file });
            first_row += rows as u64;
        }
    }
    limits::check_rows(first_row).map_err(|error| error.within(path))?;
    let kept: Vec<IdxSize> = kept.iter().map(|file| *file as IdxSize).collect();
    let partition_values = partitions.columns.iter().map(|series| series.take_slice(&kept).map_err(Error::internal));
    let cut = schema::cut_columns(&names, &columns, &opened, &context);
    Ok(FileSource {
        cut: cut.into_iter().map(|column| (column, Default::default())).collect(),
        shapes: schema::shapes(&columns, &opened),
        fields,
        columns,
        partition_values: partition_values.collect::<Result<_>>()?,
        partitions_suit_duckdb: partitions.suits_duckdb,
        notes,
        caveats,
        file_names,
        opened,
        parts,
        first_parts,
        spellings,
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
        partitions.fields.is_empty() || keep(&cells.collect::<Vec<_>>())
    };
    Ok((0..files).filter(is_kept).collect())
}

fn is_text(file: &OpenFile) -> bool {
    matches!(file.content, Content::Delimited(_))
}

/// A note that all files share is given once, and any other with the files that have it.
fn gather_notes(files: &[OpenFile], names: &[Arc<str>], notes: &mut Vec<String>) {
    let mut by_note: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (file, name) in files.iter().zip(names) {
        file.notes.iter().for_each(|note| by_note.entry(note).or_default().push(name));
    }
    for (note, by) in by_note.iter().take(MOST_FILE_NOTES) {
        notes.push(if by.len() == files.len() { (*note).to_owned() } else { format!("{}: {note}", listed(by)) });
    }
    if by_note.len() > MOST_FILE_NOTES {
        notes.push(format!(
            "{} on single files not shown",
            counted((by_note.len() - MOST_FILE_NOTES) as u64, "more note")
        ));
    }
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
