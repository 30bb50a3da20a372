//! Opens all the files of a dataset, and makes one table of them.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use polars::prelude::IdxSize;
use rayon::prelude::*;

use super::context::Context;
use super::file::{Content, File};
use super::locate::locate;
use super::names::{Union, listed};
use super::partition::Partitions;
use super::typing::Spellings;
use super::{Keep, Part, Source, SourceFile, check_rows, limits, schema};
use crate::error::{Error, Result, fail};
use crate::plan::{Field, ReadOptions, resolve_name};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::text::counted;

pub fn open(base: &Path, path: &str, options: &ReadOptions, keep: &Keep, progress: &Progress) -> Result<Source> {
    let spellings = Spellings::new(options)?;
    let context = Context { options, spellings: &spellings, spool: Arc::default(), progress };
    let located = locate(base, path, options.format)?;
    let mut notes = located.notes;
    let partitions = match located.is_collection {
        true => Partitions::of(&located.files, &context, &mut notes).map_err(|error| error.within(path))?,
        false => Partitions::default(),
    };
    let values_of = |file: usize| partitions.columns.iter().map(move |series| super::columnar::value_at(series, file));
    let is_kept = |file: &usize| {
        partitions.fields.is_empty()
            || keep(&partitions.fields.iter().cloned().zip(values_of(*file)).collect::<Vec<_>>())
    };
    let mut kept: Vec<usize> = (0..located.files.len()).filter(is_kept).collect();
    if kept.is_empty() {
        kept.push(0);
    }
    let found: Vec<_> = kept.iter().map(|file| &located.files[*file]).collect();
    let file_names: Vec<Arc<str>> = found.iter().map(|file| file.name.as_str().into()).collect();

    let size = found.iter().filter_map(|file| file.absolute.metadata().ok()).map(|metadata| metadata.len()).sum();
    progress.begin(format!("reading {path}"), size);
    let open = |file: &&super::locate::Found| {
        contain_panic(|| File::open(&file.absolute, &context)).map_err(|error| error.within(&file.name))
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
    let names =
        match_columns(&mut opened, &partitions.fields, &file_names, &mut notes).map_err(|error| error.within(path))?;
    let columns =
        schema::columns(&names, &opened, &file_names, &context, &mut notes).map_err(|error| error.within(path))?;
    let fields: Vec<Field> = columns.iter().map(schema::Column::field).chain(&partitions.fields).cloned().collect();
    for (name, _) in &options.types {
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
    check_rows(first_row).map_err(|error| error.within(path))?;
    let file = |(name, file): (Arc<str>, &usize)| SourceFile {
        name,
        partition: (columns.len()..).zip(values_of(*file)).collect(),
    };
    let files = file_names.into_iter().zip(&kept).map(file).collect();
    let kept: Vec<IdxSize> = kept.iter().map(|file| *file as IdxSize).collect();
    let partition_values =
        partitions.columns.iter().map(|series| series.take_slice(&kept).map_err(|error| Error::new(error.to_string())));
    let cut = schema::cut_columns(&names, &columns, &opened, &context);
    Ok(Source {
        cut: cut.into_iter().map(|column| (column, Default::default())).collect(),
        fields,
        columns,
        partition_values: partition_values.collect::<Result<_>>()?,
        partitions_suit_duckdb: partitions.suits_duckdb,
        notes,
        files,
        opened,
        parts,
        first_parts,
        spellings,
    })
}

fn is_text(file: &File) -> bool {
    matches!(file.content, Content::Text(_))
}

/// A note that all files share is given once, and any other with the files that earned it.
fn gather_notes(files: &[File], names: &[Arc<str>], notes: &mut Vec<String>) {
    const MOST: usize = 20;
    let mut earned: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (file, name) in files.iter().zip(names) {
        file.notes.iter().for_each(|note| earned.entry(note).or_default().push(name));
    }
    for (note, by) in earned.iter().take(MOST) {
        notes.push(if by.len() == files.len() { (*note).to_owned() } else { format!("{}: {note}", listed(by)) });
    }
    if earned.len() > MOST {
        notes.push(format!("{} on single files not shown", counted((earned.len() - MOST) as u64, "more note")));
    }
}

/// Sets each file's `columns`, and gives the names that they follow.
fn match_columns(
    files: &mut [File],
    keys: &[Field],
    file_names: &[Arc<str>],
    notes: &mut Vec<String>,
) -> Result<Vec<String>> {
    let mut union = Union::default();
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
