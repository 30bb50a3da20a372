//! A dataset's opened files as one table.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use polars::prelude::{self as pl, DataFrame, IntoColumn, Series};
use polars_arrow::bitmap::Bitmap;

use super::column::ColumnReading;
use super::columnar::{ColumnarTable, Members};
use super::delimited::FormatDetails;
use super::duckdb::{self, ReadCall};
use super::file::{Content, OpenFile};
use super::names::listed;
use super::original::Originals;
use super::read_ahead::{self, ReadAhead};
use super::shape::Shape;
use super::table::{Coded, Part, Source};
use super::typing::{self, Decided, Spellings};
use super::values::{dtype_of, to_values};
use crate::error::{Error, Result};
use crate::plan::{Field, Original, ReadOptions, Step, Type, Value, Width, convert};
use crate::runtime::Progress;
use crate::runtime::panic::contain_panic;
use crate::sql::print::duckdb::{constant, identifier, literal, type_name};

type PartitionValues = Vec<(Field, Value)>;

pub struct FileSource {
    /// The files' columns, then the partitions' keys.
    pub(super) fields: Vec<Field>,
    pub(super) columns: Vec<ColumnReading>,
    /// One for each of `columns`.
    pub(super) shapes: Vec<Option<Shape>>,
    /// For each field that is a partition's key, its value in each file. A log puts those among the columns.
    pub(super) partition_values: Vec<Option<Series>>,
    /// DuckDB's function for the whole table, where listing its files would take too long.
    pub(super) table_function: Option<String>,
    /// Where the files are remote.
    pub(super) read_ahead: Option<ReadAhead>,
    pub(super) partitions_suit_duckdb: bool,
    /// False where a table's log says what all of its files have.
    pub(super) has_schema_per_file: bool,
    pub(super) notes: Vec<String>,
    pub(super) caveats: Vec<String>,
    pub(super) file_names: Vec<Arc<str>>,
    pub(super) empty_folders: Vec<PathBuf>,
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
        self.frame(part, columns, &[], None)
    }

    fn read_members(&self, part: usize, columns: &[usize], members: &[Vec<Vec<String>>]) -> Result<DataFrame> {
        self.frame(part, columns, members, None)
    }

    fn read_rows(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        self.frame(part, columns, &[], Some(rows))
    }

    fn read_coded(&self, part: usize, column: usize) -> Option<Coded> {
        let (table, own, field) = self.stored_locally(part, column)?;
        let coded = contain_panic(|| Ok(table.read_coded(own, field))).ok()??;
        Some(Coded { entries: coded.entries.with_name(self.fields[column].name.as_str().into()), ..coded })
    }

    fn read_validity(&self, part: usize, column: usize) -> Option<Bitmap> {
        let (table, own, field) = self.stored_locally(part, column)?;
        let has_stand_ins = !self.spellings.stored_nulls(field).is_empty();
        (!has_stand_ins).then(|| contain_panic(|| Ok(table.read_validity(own))).ok()?)?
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
        let own = Originals {
            shapes: &self.shapes,
            files: &self.opened,
            file: index,
            part: part - self.first_parts[index],
            rows,
        };
        contain_panic(|| own.read(columns, form)).map_err(|error| error.within(&self.file_names[index]))
    }

    fn bounds(&self, part: usize, field: usize) -> Option<(Value, Value)> {
        if !self.fields.get(field)?.ty.is_temporal() {
            return None;
        }
        let index = self.parts[part].file;
        if self.partition_values[field].is_some() {
            let value = self.partition_value(field, index).ok().filter(|value| !value.is_null())?;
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

    fn files_without(&self, field: usize, keys: &[String]) -> Option<String> {
        let path = Vec::from_iter(keys.iter().cloned().map(Step::Key));
        let has_it = |file: &OpenFile| match (&file.content, file.columns[field]) {
            (Content::Columnar(table), Some(own)) => {
                table.stored[own].shape.as_ref().is_some_and(|shape| shape.at(&path).is_some())
            }
            _ => false,
        };
        let files = self.opened.iter().zip(&self.file_names).filter(|_| self.has_schema_per_file);
        let lacking = Vec::from_iter(files.filter(|(file, _)| !has_it(file)).map(|(_, name)| name));
        (!lacking.is_empty()).then(|| listed(&lacking))
    }

    fn caveat(&self, field: usize, progress: &Progress) -> Result<Option<String>> {
        let mut found = [Self::overridden_values, Self::respelled_null, Self::lost_time].into_iter();
        found.find_map(|find| find(self, field, progress).transpose()).transpose()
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

    /// The sheets of its workbooks that have values and were not read, where `read.sheet` has not chosen.
    pub fn unread_sheets(&self) -> Option<String> {
        let workbooks =
            self.details().filter_map(|own| if let FormatDetails::Workbook(own) = own { Some(own) } else { None });
        let unread = workbooks.flat_map(|own| own.choices.iter().filter(|sheet| **sheet != own.sheet));
        let unread = Vec::from_iter(IndexSet::<&String>::from_iter(unread));
        (!unread.is_empty()).then(|| listed(&unread))
    }

    /// Whether some CSV file was read as Windows-1252 only because it is not UTF-8.
    pub fn has_guessed_encoding(&self) -> bool {
        self.details().any(|own| matches!(own, FormatDetails::Csv(csv) if csv.is_encoding_guessed))
    }

    fn details(&self) -> impl Iterator<Item = &FormatDetails> {
        self.opened.iter().filter_map(OpenFile::delimited).map(|table| &table.details)
    }

    /// The words such as `NA` that alone keep this field from being numbers or dates.
    pub fn missing_words(&self, field: usize) -> &[String] {
        self.columns.get(field).and_then(ColumnReading::parsed).map_or(&[], |decided| &decided.missing_words)
    }

    /// The `date_format` and `decimal_comma` that this data needs, and that a smaller load might leave ambiguous.
    pub fn detected_options(&self) -> ReadOptions {
        typing::detected_options(self.columns.iter().filter_map(ColumnReading::parsed))
    }

    /// Each file without rows, and without a name each partition without files, with its values of the partition keys.
    pub fn empty_files(&self) -> Result<Vec<(Option<Arc<str>>, PartitionValues)>> {
        let keys = || self.fields.iter().enumerate().filter(|(at, _)| self.partition_values[*at].is_some());
        let is_empty = |file: &usize| self.parts.get(self.first_parts[*file]).is_none_or(|part| part.file != *file);
        let describe = |file: usize| {
            let cells = keys().map(|(at, key)| Ok((key.clone(), self.partition_value(at, file)?)));
            Ok((Some(self.file_names[file].clone()), cells.collect::<Result<_>>()?))
        };
        let partition = |folder: &PathBuf| {
            let pairs = super::partition::segments(&folder.join("file"));
            let cell = |(_, key): (usize, &Field)| {
                let (_, text) = pairs.iter().rfind(|(own, _)| *own == key.name)?;
                Some((key.clone(), convert::cast(&Value::Text(text.clone()), key.ty, Width::Full)?))
            };
            let (name, cells) = (folder.file_name()?.to_str()?, Vec::from_iter(keys().filter_map(cell)));
            (name.contains('=') && !cells.is_empty()).then_some(Ok((None, cells)))
        };
        let files = (0..self.opened.len()).filter(is_empty).map(describe);
        files.chain(self.empty_folders.iter().filter_map(partition)).collect()
    }

    /// For a column that a local file holds in its field's type: the file, and its own part and column. A server is
    /// better asked for all the columns of a part at once.
    fn stored_locally(&self, part: usize, column: usize) -> Option<(&ColumnarTable, (usize, usize), &Field)> {
        let index = self.parts[part].file;
        let file =
            Some(&self.opened[index]).filter(|file| !file.is_remote && self.partition_values[column].is_none())?;
        let (Content::Columnar(table), ColumnReading::Stored(field)) = (&file.content, self.columns.get(column)?)
        else {
            return None;
        };
        Some((table, (part - self.first_parts[index], file.columns[column]?), field))
    }

    /// NULL for a field that is no partition's key.
    pub(super) fn partition_value(&self, field: usize, file: usize) -> Result<Value> {
        let Some(values) = &self.partition_values[field] else { return Ok(Value::Null) };
        Ok(to_values(&values.slice(file as i64, 1).into_column(), self.fields[field].ty)?.pop().unwrap_or_default())
    }

    /// Has a server start on these columns of a part, and of those that are likely to be read next.
    fn prefetch(&self, part: usize, columns: &[usize], members: &[Vec<Vec<String>>], is_whole: bool) {
        let Some(read_ahead) = self.read_ahead.as_ref().filter(|_| !columns.is_empty()) else { return };
        let mut bytes = 0;
        for part in (part..self.parts.len()).take(1 + read_ahead.parts_after(part, columns, is_whole)) {
            let index = self.parts[part].file;
            if let (Content::Columnar(columnar), true) = (&self.opened[index].content, bytes < read_ahead::MOST_BYTES) {
                let own = self.held(index, columns, members).map(|(own, _, members)| (own, members));
                bytes += columnar.prefetch(part - self.first_parts[index], &own.collect::<Vec<_>>());
            }
        }
    }

    /// Those of the columns that a file has: each one's position there, its reading, and the members wanted of it.
    fn held<'a>(
        &'a self,
        file: usize,
        columns: &'a [usize],
        members: &'a [Vec<Vec<String>>],
    ) -> impl Iterator<Item = (usize, &'a ColumnReading, &'a Members)> {
        columns.iter().enumerate().filter_map(move |(index, field)| {
            let own = (*self.opened[file].columns.get(*field)?)?;
            Some((own, &self.columns[*field], members.get(index).map_or(&[][..], Vec::as_slice)))
        })
    }

    fn frame(
        &self,
        part: usize,
        columns: &[usize],
        members: &[Vec<Vec<String>>],
        rows: Option<&[u32]>,
    ) -> Result<DataFrame> {
        let index = self.parts[part].file;
        let (file, own_part) = (&self.opened[index], part - self.first_parts[index]);
        let height = rows.map_or(self.parts[part].rows, <[u32]>::len);
        self.prefetch(part, columns, members, rows.is_none());
        let held = self.held(index, columns, members);
        let read = contain_panic(|| match &file.content {
            Content::Delimited(table) => {
                let wanted: Vec<_> = held.filter_map(|(own, column, _)| Some((own, column.parsed()?))).collect();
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
            let series = match &self.partition_values[position] {
                Some(values) => Some(values.new_from_index(index, height)),
                None => file.columns[position].and_then(|_| read.next()),
            };
            let series = series.unwrap_or_else(|| Series::full_null(pl::PlSmallStr::EMPTY, height, &dtype_of(field)));
            series.with_name(field.name.as_str().into()).into_column()
        };
        DataFrame::new(height, columns.iter().map(column).collect()).map_err(Error::internal)
    }

    /// For [`crate::plan::Origin::Files`].
    pub fn duckdb_relation(&self, with_file_name: bool) -> Result<String> {
        if let Some(function) = self.table_function.as_ref().filter(|_| !with_file_name) {
            return Ok(function.clone());
        }
        if self.opened.is_empty() {
            let item = |(position, field): (usize, &Field)| {
                format!("{} AS {}", self.constant(&Value::Null, position), identifier(&field.name))
            };
            let file_name = with_file_name.then(|| format!("'' AS {}", identifier(crate::plan::Table::FILE_COLUMN)));
            let items: Vec<String> = self.fields.iter().enumerate().map(item).chain(file_name).collect();
            return Ok(format!("(SELECT {} WHERE FALSE)", items.join(", ")));
        }
        let calls = self.opened.iter().enumerate().map(|(index, file)| {
            let mut call = self.duckdb_call(index).map_err(|error| error.within(&self.file_names[index]))?;
            call.values.extend(with_file_name.then(|| literal(&self.file_names[index])));
            Ok((file.path.as_path(), call))
        });
        let file_name = with_file_name.then(|| Field::new(crate::plan::Table::FILE_COLUMN, crate::plan::Type::Text));
        duckdb::relation(&[&self.fields, file_name.as_slice()].concat(), calls.collect::<Result<_>>()?)
    }

    fn constant(&self, value: &Value, position: usize) -> String {
        match (value, self.shape(position)) {
            (_, Some(shape)) => format!("CAST(NULL AS {})", duckdb::nested_type_name(shape)),
            _ if self.fields[position].ty == Type::Nested => "NULL".to_owned(),
            (Value::Binary(_), _) => format!("from_hex('{}')", value.to_string().trim_start_matches("0x")),
            _ => constant(value, &self.fields[position]),
        }
    }

    fn duckdb_call(&self, index: usize) -> Result<ReadCall> {
        let file = &self.opened[index];
        if let Some(obstacle) = file.obstacle {
            return Err(Error::new(obstacle));
        }
        // A column that a partition key overrides, or that a log has dropped, is read plainly and not used.
        let unused = |(column, name): (usize, &String)| match &file.content {
            Content::Columnar(columnar) => {
                ColumnReading::Stored(Box::new(Field::new(name, columnar.stored[column].ty)))
            }
            Content::Delimited(_) => ColumnReading::Parsed(Box::new(Decided::text(name))),
        };
        let spare: Vec<ColumnReading> = file.names().iter().enumerate().map(unused).collect();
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
        let value = |(position, held): (usize, &Option<usize>)| match held {
            Some(held) => Ok(call.values[*held].clone()),
            None => Ok(self.constant(&self.partition_value(position, index)?, position)),
        };
        call.values = file.columns.iter().enumerate().map(value).collect::<Result<_>>()?;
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
            let value = &self.partition_value(self.columns.len() + position, index)?;
            call.values.push(if uses_hive { identifier(&key.name) } else { constant(value, key) });
        }
        Ok(call)
    }
}
