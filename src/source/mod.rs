//! Files to Polars frames: detection, types, and parts that can be read in any order.

mod bytes;
mod columnar;
mod context;
mod delimited;
mod duckdb;
mod encoding;
mod file;
mod format;
mod limits;
mod locate;
mod names;
mod open;
mod partition;
mod schema;
#[cfg(test)]
mod tests;
mod typing;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use polars::prelude::{self as pl, DataFrame, IntoColumn, Series};

use self::columnar::Target;
pub use self::columnar::{dtype_of, value_at};
use self::file::{Content, File};
pub use self::format::of_name as format_of_name;
use self::schema::Column;
use self::typing::{Decided, Spellings};
use crate::error::{Error, Result, fail};
use crate::outcome::Place;
use crate::plan::{Field, ReadOptions, Value};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::text::grouped;

/// A dataset's files, with their final types and row counts known.
pub struct Source {
    /// The files' columns, then the partitions' keys.
    fields: Vec<Field>,
    columns: Vec<Column>,
    /// For each partition key, its value in each file.
    partition_values: Vec<Series>,
    partitions_suit_duckdb: bool,
    notes: Vec<String>,
    files: Vec<SourceFile>,
    opened: Vec<File>,
    parts: Vec<Part>,
    /// For each file, the position of its first part.
    first_parts: Vec<usize>,
    spellings: Spellings,
    /// The columns that may have digits below the microsecond, and whether they do, once that is known.
    cut: Vec<(usize, OnceLock<bool>)>,
}

/// Whether a file with these Hive partition values is wanted.
pub type Keep<'a> = dyn Fn(&[(Field, Value)]) -> bool + 'a;

/// Consecutive rows of one file, few enough to hold in memory.
#[derive(Clone, Debug)]
pub struct Part {
    /// Among the rows of all files, from 0.
    pub first_row: u64,
    pub rows: usize,
    /// Among [`Source::files`].
    pub file: usize,
}

pub struct SourceFile {
    /// As the suite would name it.
    pub name: Arc<str>,
    /// Hive partition values, by position among the fields.
    pub partition: Vec<(usize, Value)>,
}

impl Source {
    /// `path` is a file, folder or glob, relative to `base`. Files whose Hive partition values `keep` turns down are
    /// not opened, but for one that gives the columns where it turns down all.
    pub fn open(base: &Path, path: &str, options: &ReadOptions, keep: &Keep, progress: &Progress) -> Result<Self> {
        contain_panic(|| open::open(base, path, options, keep, progress))
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// In order, and none of them empty.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The words such as `NA` that alone keep this field from being numbers or dates.
    pub fn missing_words(&self, field: usize) -> &[String] {
        match self.columns.get(field) {
            Some(Column::Read(decided)) => &decided.missing_words,
            _ => &[],
        }
    }

    /// The `date_format` and `decimal_comma` that this data needs, and that a smaller load might leave ambiguous.
    pub fn detected_options(&self) -> ReadOptions {
        typing::detected_options(self.columns.iter().filter_map(decided))
    }

    /// The times that may have lost digits, without `read.types` asking for that.
    pub fn cut_columns(&self) -> Vec<&str> {
        self.cut.iter().map(|(field, _)| self.fields[*field].name.as_str()).collect()
    }

    /// Whether one of [`Source::cut_columns`] really has. Many writers store whole seconds in nanoseconds.
    pub fn has_lost_digits(&self, name: &str, progress: &Progress) -> Result<bool> {
        let Some((field, known)) = self.cut.iter().find(|(field, _)| self.fields[*field].name == name) else {
            return Ok(false);
        };
        if let Some(known) = known.get() {
            return Ok(*known);
        }
        for (file, named) in self.opened.iter().zip(&self.files) {
            let lost = match (&file.content, file.columns[*field]) {
                (Content::Typed(columnar), Some(own)) => columnar.has_nanosecond_digits(own, progress),
                (_, held) => Ok(held.is_some()),
            };
            if lost.map_err(|error| error.within(&named.name))? {
                return Ok(*known.get_or_init(|| true));
            }
        }
        Ok(*known.get_or_init(|| false))
    }

    /// These columns of one part, named as their fields, and of the part's height even when there are none.
    pub fn read(&self, part: usize, columns: &[usize]) -> Result<DataFrame> {
        self.frame(part, columns, None)
    }

    /// As [`Source::read`], but only these rows, which ascend and count from the part's first.
    pub fn read_rows(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        self.frame(part, columns, Some(rows))
    }

    fn frame(&self, part: usize, columns: &[usize], rows: Option<&[u32]>) -> Result<DataFrame> {
        let index = self.parts[part].file;
        let (file, own_part) = (&self.opened[index], part - self.first_parts[index]);
        let height = rows.map_or(self.parts[part].rows, <[u32]>::len);
        let held = columns.iter().filter_map(|field| Some(((*file.columns.get(*field)?)?, &self.columns[*field])));
        let read = contain_panic(|| match &file.content {
            Content::Text(sheet) => {
                let wanted: Vec<_> = held.filter_map(|(own, column)| Some((own, decided(column)?))).collect();
                sheet.read(own_part, &wanted, rows, &self.spellings)
            }
            Content::Typed(columnar) => {
                let wanted: Vec<_> = held.map(|(own, column)| (own, target(column))).collect();
                columnar.read(own_part, &wanted, rows, &self.spellings)
            }
        });
        let mut read = read.map_err(|error| error.within(&self.files[index].name))?.into_iter();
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

    pub fn place(&self, index: u64) -> Place {
        let part = self.parts.partition_point(|part| part.first_row <= index).saturating_sub(1);
        let file = self.parts[part].file;
        let row = index - self.parts[self.first_parts[file]].first_row + 1;
        Place { file: self.files[file].name.clone(), row, index }
    }

    /// For [`crate::plan::Origin::Files`].
    pub fn duckdb_relation(&self) -> Result<String> {
        let calls = self.opened.iter().zip(&self.files).map(|(file, named)| {
            let call = self.duckdb_call(file, named).map_err(|error| error.within(&named.name))?;
            Ok((file.path.as_path(), call))
        });
        duckdb::relation(&self.fields, calls.collect::<Result<_>>()?)
    }

    fn duckdb_call(&self, file: &File, named: &SourceFile) -> Result<duckdb::Call> {
        // A column that a partition key overrides is read as text and not used.
        let spare: Vec<Column> = file.names().iter().map(|name| Column::Read(Box::new(Decided::text(name)))).collect();
        let mut own: Vec<&Column> = spare.iter().collect();
        for (column, held) in self.columns.iter().zip(&file.columns) {
            held.inspect(|held| own[*held] = column);
        }
        let mut call = match &file.content {
            Content::Text(sheet) => {
                sheet.duckdb_call(&own.into_iter().filter_map(decided).collect::<Vec<_>>(), &self.spellings)?
            }
            Content::Typed(columnar) => {
                columnar.duckdb_call(&own.into_iter().map(target).collect::<Vec<_>>(), &self.spellings)?
            }
        };
        call.has_other_columns |= !file.columns.iter().copied().eq((0..spare.len()).map(Some));
        let value = |(held, field): (&Option<usize>, &Field)| match held {
            Some(held) => call.values[*held].clone(),
            None if field.ty == crate::plan::Type::Nested => "NULL".to_owned(),
            None => duckdb::constant(&Value::Null, field),
        };
        call.values = file.columns.iter().zip(&self.fields).map(value).collect();
        let keys = &self.fields[self.columns.len()..];
        let uses_hive =
            self.partitions_suit_duckdb && !keys.is_empty() && file.columns.iter().flatten().count() == spare.len();
        if uses_hive {
            let types = keys.iter().map(|key| format!("{}: '{}'", duckdb::literal(&key.name), duckdb::type_name(key)));
            call.option("hive_partitioning", true);
            call.option("hive_types", format!("{{{}}}", types.collect::<Vec<_>>().join(", ")));
            // DuckDB sorts the keys by name.
            call.has_other_columns |= keys.len() > 1;
        }
        for (key, (_, value)) in keys.iter().zip(&named.partition) {
            call.values.push(if uses_hive { duckdb::identifier(&key.name) } else { duckdb::constant(value, key) });
        }
        Ok(call)
    }
}

fn decided(column: &Column) -> Option<&Decided> {
    if let Column::Read(decided) = column { Some(decided) } else { None }
}

fn target(column: &Column) -> Target<'_> {
    match column {
        Column::Stored(field) => Target::Own(field),
        Column::Read(decided) => Target::Reread(decided),
    }
}

fn check_rows(rows: u64) -> Result<()> {
    if rows > limits::ROWS {
        fail!(
            "it has more than {} rows, which is the limit",
            grouped(limits::ROWS),
            help = "check it in parts, or in a warehouse"
        );
    }
    Ok(())
}
