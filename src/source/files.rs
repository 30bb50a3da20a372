//! A dataset's opened files as one table.

use std::sync::{Arc, OnceLock};

use polars::prelude::{self as pl, DataFrame, IntoColumn, Series};

use super::column::ColumnReading;
use super::duckdb::{self, ReadCall};
use super::file::{Content, OpenFile};
use super::original::Originals;
use super::shape::Shape;
use super::table::{Part, Source};
use super::typing::{self, Decided, Spellings};
use super::values::{dtype_of, to_values};
use crate::error::{Error, Result};
use crate::plan::{Field, Original, ReadOptions, Type, Value};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::sql::print::duckdb::{constant, identifier, literal, type_name};

pub struct FileSource {
    /// The files' columns, then the partitions' keys.
    pub(super) fields: Vec<Field>,
    pub(super) columns: Vec<ColumnReading>,
    /// One for each of `columns`.
    pub(super) shapes: Vec<Option<Shape>>,
    /// For each partition key, its value in each file.
    pub(super) partition_values: Vec<Series>,
    pub(super) partitions_suit_duckdb: bool,
    pub(super) notes: Vec<String>,
    pub(super) caveats: Vec<String>,
    pub(super) file_names: Vec<Arc<str>>,
    pub(super) opened: Vec<OpenFile>,
    pub(super) parts: Vec<Part>,
    /// For each file, the position of its first part.
    pub(super) first_parts: Vec<usize>,
    pub(super) spellings: Spellings,
    /// The columns that may have digits below the microsecond, and whether they do, once that is known.
    pub(super) cut: Vec<(usize, OnceLock<bool>)>,
}

impl Source for FileSource {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn parts(&self) -> &[Part] {
        &self.parts
    }

    fn files(&self) -> &[Arc<str>] {
        &self.file_names
    }

    fn read(&self, part: usize, columns: &[usize]) -> Result<DataFrame> {
        self.frame(part, columns, None)
    }

    fn read_rows(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        self.frame(part, columns, Some(rows))
    }

    fn read_as_written(&self, part: usize, field: usize, rows: Option<&[u32]>) -> Result<Series> {
        let index = self.parts[part].file;
        let file = &self.opened[index];
        let (Content::Delimited(table), Some(&Some(own))) = (&file.content, file.columns.get(field)) else {
            let height = rows.map_or(self.parts[part].rows, <[u32]>::len);
            return Ok(Series::full_null(pl::PlSmallStr::EMPTY, height, &pl::DataType::String));
        };
        let text = Decided::text(&self.fields[field].name);
        let read = table.read(part - self.first_parts[index], &[(own, &text)], rows, &self.spellings);
        Ok(read.map_err(|error| error.within(&self.file_names[index]))?.remove(0))
    }

    fn read_original(
        &self,
        part: usize,
        columns: &[usize],
        rows: Option<&[u32]>,
        form: Original,
    ) -> Result<Vec<Option<Series>>> {
        let index = self.parts[part].file;
        let own = Originals { files: &self.opened, file: index, part: part - self.first_parts[index], rows };
        contain_panic(|| own.read(columns, form)).map_err(|error| error.within(&self.file_names[index]))
    }

    fn bounds(&self, part: usize, field: usize) -> Option<(Value, Value)> {
        if !self.fields.get(field)?.ty.is_temporal() {
            return None;
        }
        let index = self.parts[part].file;
        if let Some(key) = field.checked_sub(self.columns.len()) {
            let value = self.partition_value(key, index).ok().filter(|value| !value.is_null())?;
            return Some((value.clone(), value));
        }
        let file = &self.opened[index];
        let (Content::Columnar(columnar), ColumnReading::Stored(stored)) = (&file.content, &self.columns[field]) else {
            return None;
        };
        columnar.bounds(part - self.first_parts[index], file.columns[field]?, stored, self.spellings.timezone)
    }

    fn shape(&self, field: usize) -> Option<&Shape> {
        self.shapes.get(field)?.as_ref()
    }

    fn cut_columns(&self) -> Vec<&str> {
        self.cut.iter().map(|(field, _)| self.fields[*field].name.as_str()).collect()
    }

    fn has_lost_digits(&self, name: &str, progress: &Progress) -> Result<bool> {
        let Some((field, known)) = self.cut.iter().find(|(field, _)| self.fields[*field].name == name) else {
            return Ok(false);
        };
        if let Some(known) = known.get() {
            return Ok(*known);
        }
        for (file, file_name) in self.opened.iter().zip(&self.file_names) {
            let lost = match (&file.content, file.columns[*field]) {
                (Content::Columnar(columnar), Some(own)) => columnar.has_nanosecond_digits(own, progress),
                (_, held) => Ok(held.is_some()),
            };
            if lost.map_err(|error| error.within(file_name))? {
                return Ok(*known.get_or_init(|| true));
            }
        }
        Ok(*known.get_or_init(|| false))
    }
}

impl FileSource {
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The notes which say that data may have been left out, or deleted rows read. They keep a check from passing.
    pub fn caveats(&self) -> &[String] {
        &self.caveats
    }

    /// The words such as `NA` that alone keep this field from being numbers or dates.
    pub fn missing_words(&self, field: usize) -> &[String] {
        self.columns.get(field).and_then(ColumnReading::parsed).map_or(&[], |decided| &decided.missing_words)
    }

    /// The `date_format` and `decimal_comma` that this data needs, and that a smaller load might leave ambiguous.
    pub fn detected_options(&self) -> ReadOptions {
        typing::detected_options(self.columns.iter().filter_map(ColumnReading::parsed))
    }

    fn partition_value(&self, key: usize, file: usize) -> Result<Value> {
        let cell = self.partition_values[key].slice(file as i64, 1).into_column();
        Ok(to_values(&cell, self.fields[self.columns.len() + key].ty)?.pop().unwrap_or_default())
    }

    fn frame(&self, part: usize, columns: &[usize], rows: Option<&[u32]>) -> Result<DataFrame> {
        let index = self.parts[part].file;
        let (file, own_part) = (&self.opened[index], part - self.first_parts[index]);
        let height = rows.map_or(self.parts[part].rows, <[u32]>::len);
        let held = columns.iter().filter_map(|field| Some(((*file.columns.get(*field)?)?, &self.columns[*field])));
        let read = contain_panic(|| match &file.content {
            Content::Delimited(table) => {
                let wanted: Vec<_> = held.filter_map(|(own, column)| Some((own, column.parsed()?))).collect();
                table.read(own_part, &wanted, rows, &self.spellings)
            }
            Content::Columnar(columnar) => {
                let wanted: Vec<_> = held.collect();
                columnar.read(own_part, &wanted, rows, &self.spellings)
            }
        });
        let mut read = read.map_err(|error| error.within(&self.file_names[index]))?.into_iter();
        let column = |&position: &usize| {
            let field = &self.fields[position];
            let series = match file.columns.get(position) {
                Some(held) => held.and_then(|_| read.next()),
                None => Some(self.partition_values[position - self.columns.len()].new_from_index(index, height)),
            };
            let series = series.unwrap_or_else(|| Series::full_null(pl::PlSmallStr::EMPTY, height, &dtype_of(field)));
            series.with_name(field.name.as_str().into()).into_column()
        };
        DataFrame::new(height, columns.iter().map(column).collect()).map_err(Error::internal)
    }

    /// For [`crate::plan::Origin::Files`].
    pub fn duckdb_relation(&self, with_file_name: bool) -> Result<String> {
        let calls = self.opened.iter().enumerate().map(|(index, file)| {
            let mut call = self.duckdb_call(index).map_err(|error| error.within(&self.file_names[index]))?;
            call.values.extend(with_file_name.then(|| literal(&self.file_names[index])));
            Ok((file.path.as_path(), call))
        });
        let file_name = with_file_name.then(|| Field::new(crate::plan::Table::FILE_COLUMN, crate::plan::Type::Text));
        duckdb::relation(&[&self.fields, file_name.as_slice()].concat(), calls.collect::<Result<_>>()?)
    }

    fn duckdb_call(&self, index: usize) -> Result<ReadCall> {
        let file = &self.opened[index];
        // A column that a partition key overrides is read as text and not used.
        let spare: Vec<ColumnReading> =
            file.names().iter().map(|name| ColumnReading::Parsed(Box::new(Decided::text(name)))).collect();
        let mut own: Vec<&ColumnReading> = spare.iter().collect();
        for (column, held) in self.columns.iter().zip(&file.columns) {
            held.inspect(|held| own[*held] = column);
        }
        let mut call = match &file.content {
            Content::Delimited(table) => table.duckdb_call(
                &own.into_iter().filter_map(ColumnReading::parsed).collect::<Vec<_>>(),
                file.compression,
                &self.spellings,
            )?,
            Content::Columnar(columnar) => columnar.duckdb_call(&own, &self.spellings)?,
        };
        call.has_other_columns |= !file.columns.iter().copied().eq((0..spare.len()).map(Some));
        let value = |(held, field): (&Option<usize>, &Field)| match held {
            Some(held) => call.values[*held].clone(),
            None if field.ty == Type::Nested => "NULL".to_owned(),
            None => constant(&Value::Null, field),
        };
        call.values = file.columns.iter().zip(&self.fields).map(value).collect();
        let keys = &self.fields[self.columns.len()..];
        let uses_hive =
            self.partitions_suit_duckdb && !keys.is_empty() && file.columns.iter().flatten().count() == spare.len();
        if uses_hive {
            let types = keys.iter().map(|key| format!("{}: '{}'", literal(&key.name), type_name(key)));
            call.option("hive_partitioning", true);
            call.option("hive_types", format!("{{{}}}", types.collect::<Vec<_>>().join(", ")));
            // DuckDB sorts the keys by name.
            call.has_other_columns |= keys.len() > 1;
        }
        for (position, key) in keys.iter().enumerate() {
            let value = &self.partition_value(position, index)?;
            call.values.push(if uses_hive { identifier(&key.name) } else { constant(value, key) });
        }
        Ok(call)
    }
}
