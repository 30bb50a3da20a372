//! Rows as Parquet. A batch becomes a row group, compressed by the core that made it.

use std::io::Write;

use polars::prelude::{ArrowDataType, ArrowField, ArrowSchema, CompatLevel, DataType, PolarsError, Series};
use polars_arrow::array::{Array, DictionaryArray, PrimitiveArray, Utf8ViewArray};
use polars_parquet::parquet::schema::types::{GroupConvertedType, GroupLogicalType};
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter, ParquetType,
    SchemaDescriptor, StatisticsOptions, Version, WriteOptions, array_to_columns, compress,
    fallible_streaming_iterator, to_parquet_leaves, to_parquet_type,
};

use crate::error::{Error, Result};
use crate::plan::{Field, Original};

/// A column gets a dictionary if its values repeat this often on average.
const LEAST_REPEATS: usize = 4;
/// So many values show whether they do.
const SAMPLE: usize = 8192;

pub struct RowGroup {
    schema: ArrowSchema,
    types: Vec<ParquetType>,
    rows: usize,
    /// The pages of each leaf column.
    columns: Vec<Vec<CompressedPage>>,
}

/// It starts with its first row group, which has the schema.
pub struct ParquetFile<W: Write> {
    unstarted: Option<W>,
    writer: Option<FileWriter<W>>,
}

fn options() -> WriteOptions {
    WriteOptions {
        statistics: StatisticsOptions::default(),
        version: Version::V1,
        compression: CompressionOptions::Snappy,
        data_page_size: None,
    }
}

fn failed(error: PolarsError) -> Error {
    Error::from(error).within("can't write the rows as Parquet")
}

impl RowGroup {
    pub fn encode(fields: &[Field], columns: Vec<Series>, rows: usize) -> Result<Self> {
        let mut group = Self { schema: ArrowSchema::default(), types: Vec::new(), rows, columns: Vec::new() };
        fields.iter().zip(columns).try_for_each(|(field, series)| group.add(&field.name, series)).map_err(failed)?;
        Ok(group)
    }

    fn add(&mut self, name: &str, series: Series) -> Result<(), PolarsError> {
        // Few readers know Parquet's NULL type.
        let series = if series.dtype().is_null() { series.cast(&DataType::String)? } else { series.rechunk() };
        let array = series.to_arrow(0, CompatLevel::newest());
        // The file names the older Arrow types, which every reader knows. Parquet stores both kinds alike.
        let mut field = ArrowField::new(name.into(), series.dtype().to_arrow(CompatLevel::oldest()), true);
        let is_map = series.name() == Original::MAP && require_keys(&mut field.dtype);
        let stored = to_parquet_type(&field)?;
        self.types.push(if is_map { as_map(&mut field, stored.clone()) } else { stored.clone() });
        self.schema.insert(name.into(), field);
        if self.rows == 0 {
            return Ok(());
        }
        let dictionary = array.as_any().downcast_ref().and_then(dictionary_of_text);
        let has_dictionary = dictionary.is_some() || !array.dtype().is_view() && has_few_values(&series)?;
        let encoding = if has_dictionary { Encoding::RleDictionary } else { Encoding::Plain };
        let encodings = vec![encoding; to_parquet_leaves(stored.clone()).len()];
        for pages in array_to_columns(dictionary.unwrap_or(array), stored, options(), &encodings)? {
            let compressed = pages.map(|page| Ok(compress(page?, Vec::new(), options().compression)?));
            self.columns.push(compressed.collect::<Result<_, PolarsError>>()?);
        }
        Ok(())
    }
}

/// Makes a list of keys and values one whose pages are those of a map. It is false for any other type.
fn require_keys(list: &mut ArrowDataType) -> bool {
    let ArrowDataType::LargeList(entry) = list else { return false };
    let ArrowDataType::Struct(members) = &mut entry.dtype else { return false };
    (members[0].is_nullable, entry.is_nullable) = (false, false);
    true
}

/// Declares such a list to be a map, in which the repeated group holds the key and the value itself.
fn as_map(field: &mut ArrowField, mut list: ParquetType) -> ParquetType {
    if let ArrowDataType::LargeList(entry) = &field.dtype
        && let ParquetType::GroupType { logical_type, converted_type, fields, .. } = &mut list
        && let [ParquetType::GroupType { field_info, fields: repeated, .. }] = &mut fields[..]
        && let [ParquetType::GroupType { fields: members, .. }] = &repeated[..]
    {
        (*logical_type, *converted_type) = (Some(GroupLogicalType::Map), Some(GroupConvertedType::Map));
        (field_info.name, *repeated) = ("key_value".into(), members.clone());
        field.dtype = ArrowDataType::Map(entry.clone(), false);
    }
    list
}

fn has_few_values(series: &Series) -> Result<bool, PolarsError> {
    let is_whole_number = series.dtype().is_integer() || series.dtype().is_date();
    let sample = series.slice(0, SAMPLE / 8);
    Ok(is_whole_number && sample.n_unique()? * LEAST_REPEATS <= sample.len() - sample.null_count())
}

/// Polars would hash all values twice, even where the first few show that they don't repeat.
fn dictionary_of_text(array: &Utf8ViewArray) -> Option<Box<dyn Array>> {
    // The view of a short text is that text.
    let mut short: hashbrown::HashMap<u128, u32> = hashbrown::HashMap::new();
    let mut long: hashbrown::HashMap<&str, u32> = hashbrown::HashMap::new();
    let (mut values, mut keys) = (Vec::new(), Vec::with_capacity(array.len()));
    let most = (array.len() - array.null_count()) / LEAST_REPEATS;
    for (row, view) in array.views().iter().enumerate() {
        if array.is_null(row) {
            keys.push(0);
            continue;
        }
        let next = values.len() as u32;
        let key = *if view.is_inline() {
            short.entry(view.as_u128()).or_insert(next)
        } else {
            long.entry(array.value(row)).or_insert(next)
        };
        if key == next {
            values.push(array.value(row));
            if values.len() > most || values.len() > SAMPLE && values.len() * 3 > row * 2 {
                return None;
            }
        }
        keys.push(key);
    }
    let keys = PrimitiveArray::new(ArrowDataType::UInt32, keys.into(), array.validity().cloned());
    let values = Some(values).filter(|values| !values.is_empty()).map(Utf8ViewArray::from_slice_values)?;
    Some(DictionaryArray::<u32>::try_from_keys(keys, values.boxed(), false).ok()?.boxed())
}

impl<W: Write> ParquetFile<W> {
    pub fn new(out: W) -> Self {
        Self { unstarted: Some(out), writer: None }
    }

    pub fn is_started(&self) -> bool {
        self.writer.is_some()
    }

    pub fn write(&mut self, group: RowGroup) -> Result<()> {
        if let Some(out) = self.unstarted.take() {
            let types = SchemaDescriptor::new("root".into(), group.types.clone());
            self.writer = Some(FileWriter::new_with_parquet_schema(out, group.schema.clone(), types, options()));
        }
        let Some(writer) = self.writer.as_mut().filter(|_| group.rows > 0) else { return Ok(()) };
        if *writer.schema() != group.schema {
            return Err(Error::internal("two row groups have different types"));
        }
        let columns = group.columns.iter().map(|pages| {
            Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert(pages.iter().map(Ok::<_, PolarsError>))))
        });
        writer.write(group.rows as u64, DynIter::new(columns)).map_err(failed)
    }

    pub fn finish(self) -> Result<()> {
        self.writer.into_iter().try_for_each(|mut writer| writer.end(None).map(drop).map_err(failed))
    }
}
