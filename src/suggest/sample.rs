//! Rows from all over a dataset, few enough to hold as values.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use super::column_sample::ColumnSample;
use super::inputs::Input;
use super::{missing, naming, personal};
use crate::error::Result;
use crate::plan::{Computed, EmptyIsNull, Field, ReadOptions, Type, Value, resolve_name};
use crate::runtime::Progress;
use crate::source::{FileSource, Source, date_in, member_value, members, to_values};
use crate::suite::ReadFlags;

const MOST_ROWS: usize = 100_000;
const MOST_CELLS: usize = 1_500_000;
const MOST_PARTS: usize = 12;

pub struct Sample {
    pub input: Input,
    /// The options that the suite sets, and that the sample was read with.
    pub read: ReadOptions,
    /// Those of them that the user gave.
    pub given: ReadFlags,
    pub notes: Vec<String>,
    /// Of the whole dataset.
    pub rows: u64,
    pub columns: Vec<ColumnSample>,
    /// Whether its files are several, each with a date of its own and with rows.
    pub has_a_file_for_each_load: bool,
    first_file: String,
}

impl Sample {
    pub fn take(input: Input, given: &ReadFlags, progress: &Progress) -> Result<Self> {
        let mut sample = Self {
            input,
            read: given.options.clone(),
            given: given.clone(),
            notes: Vec::new(),
            rows: 0,
            columns: Vec::new(),
            has_a_file_for_each_load: false,
            first_file: String::new(),
        };
        let mut source = sample.fill(progress)?;
        if source.fields().iter().any(|field| field.blanks_may_be_null) {
            sample.read.empty_is_null = Some(EmptyIsNull::All);
            source = sample.fill(progress)?;
        }
        let among_typed: Vec<String> =
            (0..sample.columns.len()).flat_map(|column| source.missing_words(column).to_vec()).collect();
        let words = missing::null_values(&sample.columns, &among_typed);
        if !words.is_empty() && given.options.null_values.is_empty() {
            sample.read.null_values = words;
            source = sample.fill(progress)?;
        }
        let ReadOptions { date_format, decimal_comma, .. } = source.detected_options();
        sample.read.date_format = given.options.date_format.clone().or(date_format);
        sample.read.decimal_comma = given.options.decimal_comma.or(decimal_comma);
        // A load without leading zeros or letters would otherwise make numbers of them.
        let is_given = |name: &str| given.options.type_of(name).is_some();
        let codes = sample.columns.iter().filter(|column| column.is_numeric_code() && !is_given(&column.field.name));
        sample.read.types.extend(codes.map(|column| (column.field.name.clone(), Type::Text)));
        let nouns = sample.nouns();
        personal::mark(&mut sample.columns, &nouns);
        Ok(sample)
    }

    fn fill(&mut self, progress: &Progress) -> Result<FileSource> {
        let source = FileSource::open(Path::new("."), &self.input.typed, &self.read, &|_| true, progress)?;
        let (fields, parts) = (source.fields(), source.parts());
        self.rows = parts.iter().map(|part| part.rows as u64).sum();
        self.first_file = source.files().first().map(ToString::to_string).unwrap_or_default();
        let dates = HashSet::<_>::from_iter(source.files().iter().filter_map(|file| date_in(file)));
        self.has_a_file_for_each_load =
            dates.len() > 1 && dates.len() == source.files().len() && source.empty_files()?.is_empty();
        self.notes = source.notes().to_vec();
        let mut members = members(&source, (&Default::default(), &[]), &self.read, progress, &mut self.notes)?.fields;
        members.retain(|member| {
            member.expr.is_ok() && fields.iter().all(|own| !own.name.eq_ignore_ascii_case(&member.field.name))
        });
        let wanted = (MOST_CELLS / (fields.len() + members.len()).max(1)).min(MOST_ROWS);
        // Many small files are all worth reading. Of big parts, a few are enough.
        let chosen = (parts.len() as u64 * wanted as u64 / self.rows.max(1)) as usize;
        let chosen: Vec<usize> = spread(parts.len(), chosen.max(MOST_PARTS)).collect();
        let available: usize = chosen.iter().map(|part| parts[*part].rows).sum();
        let all: Vec<usize> = (0..fields.len()).collect();
        self.columns.clear();
        let mut cells = vec![Vec::new(); fields.len()];
        progress.begin(format!("profiling {}", self.input.name), chosen.len() as u64);
        for part in chosen {
            progress.check()?;
            let height = parts[part].rows;
            let rows: Vec<u32> = spread(height, (height * wanted).div_ceil(available)).map(|row| row as u32).collect();
            for (position, column) in source.read_rows(part, &all, &rows)?.columns().iter().enumerate() {
                cells[position].extend(to_values(column, fields[position].ty)?);
            }
            progress.advance(1);
        }
        for member in &members {
            cells.push(member_cells(member, fields, &cells)?);
        }
        let fields = Vec::from_iter(fields.iter().chain(members.iter().map(|member| &member.field)));
        self.columns =
            fields.par_iter().zip(cells).map(|(field, cells)| ColumnSample::new(field, cells, self.rows)).collect();
        log::debug!("sampled {} of the {} rows of {}", self.height(), self.rows, self.input.name);
        Ok(source)
    }

    pub fn is_partition_key(&self, column: &ColumnSample) -> bool {
        self.first_file.split('/').any(|folder| folder.split_once('=').is_some_and(|(key, _)| key == column.field.name))
    }

    /// How many rows the sample has.
    pub fn height(&self) -> u64 {
        self.columns.first().map_or(0, |column| column.cells.len() as u64)
    }

    /// How many rows of the dataset each one of the sample stands for.
    pub fn scale(&self) -> f64 {
        self.rows as f64 / self.height().max(1) as f64
    }

    /// What one row of the dataset is called: `customer` for `raw_customers`.
    pub fn nouns(&self) -> Vec<String> {
        const FILLERS: [&str; 9] = ["raw", "stg", "dim", "fact", "fct", "data", "export", "all", "list"];
        let words = naming::words(&self.input.name).into_iter();
        words.filter(|word| !FILLERS.contains(&word.as_str())).map(|word| naming::singular(&word)).collect()
    }
}

/// From the cells of the column that it is in.
fn member_cells(member: &Computed, fields: &[Field], cells: &[Vec<Value>]) -> Result<Vec<Value>> {
    let expr = member.expr.clone()?;
    let Some((path, holder)) = expr.as_member() else { return Ok(vec![Value::Null; cells[0].len()]) };
    let column = resolve_name(&holder.columns()[0].name, "field", fields.iter().map(|field| field.name.as_str()))?;
    let cell = |cell: &Value| match cell {
        Value::Nested(json) | Value::Text(json) => member_value(json, holder.ty, path, expr.ty),
        _ => Ok(Value::Null),
    };
    cells[column].iter().map(cell).collect()
}

/// Up to `count` of `0..total`, one from each of as many equal stretches. The place within a stretch varies, so that
/// data with a repeating pattern is not always sampled at the same point of it.
fn spread(total: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(total);
    (0..count).map(move |index| {
        let (start, end) = (index * total / count, (index + 1) * total / count);
        start + (index.wrapping_mul(0x9e37_79b9) >> 16) % (end - start)
    })
}
