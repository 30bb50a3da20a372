//! Parquet's footer, and the decoding of one column of one row group.

use std::collections::HashMap;
use std::io::Cursor;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use polars::prelude::{ArrowField, polars_ensure, polars_err};
use polars_arrow::array::{Array, PrimitiveArray};
use polars_arrow::bitmap::{Bitmap, MutableBitmap};
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use polars_parquet::parquet::compression::Compression;
use polars_parquet::parquet::read::PageMetaData;
use polars_parquet::parquet::schema::types::{GroupConvertedType, GroupLogicalType};
use polars_parquet::parquet::statistics::Statistics;
use polars_parquet::read::schema::{SchemaInferenceOptions, infer_schema, parquet_to_arrow_schema_with_options};
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, Filter, PageReader, ParquetType, PhysicalType,
    PrimitiveConvertedType, PrimitiveLogicalType, column_iter_to_arrays, read_metadata,
};

use super::codes::{self, Codes};
use super::convert::{PANDAS_PERIOD, Stored};
use super::damage::{decoding, follows_another_file};
use super::logical::{NewerColumn, without_newer_types};
use super::page::{pages_holding, unpacked_chunk};
use super::pages::{Pages, have_sound_counts};
use super::pruning::{Members, pruned};
use crate::error::{Result, fail};
use crate::runtime::panic::contain_panic;
use crate::source::bytes::Bytes;
use crate::source::names::{listed, quoted};
use crate::source::shape::Shape;

type KnownPages = HashMap<(usize, usize), Option<Arc<Pages>>>;

pub struct Footer {
    metadata: FileMetadata,
    /// From Parquet's own types, as DuckDB goes by them, and not from any Arrow schema that the writer added.
    pub fields: Vec<ArrowField>,
    /// Those with a logical type that is read as what stores it.
    pub newer: Vec<NewerColumn>,
    /// The intervals and long decimals, which are read as bytes.
    pub as_bytes: Vec<String>,
    /// By row group and column, for those of which only some pages are read.
    pages: Mutex<KnownPages>,
}

impl Footer {
    pub fn read(bytes: &Bytes, notes: &mut Vec<String>) -> Result<Self> {
        match (&bytes.read_up_to(0, 4)?[..], &bytes.read_up_to(bytes.len().saturating_sub(4), 4)?[..]) {
            (b"PAR1", b"PAR1") => {}
            (_, b"PARE") => fail!("the Parquet file is encrypted", help = "export it without encryption"),
            (b"PAR1", _) => {
                fail!("the Parquet file is cut off, or still being written", help = "fetch or export it again")
            }
            _ => fail!("it is not a Parquet file", help = "set read.format to what it is"),
        }
        let (metadata, newer) = match decoding(bytes, || read_metadata(&mut bytes.reader())) {
            Ok(metadata) => (metadata, Vec::new()),
            Err(error) => {
                let (footer, newer) = contain_panic(|| Ok(without_newer_types(bytes))).ok().flatten().ok_or(error)?;
                let names: Vec<_> = newer.iter().map(|column| &column.name).collect();
                notes.push(format!(
                    "{}: a geometry or another newer type is read as it is stored, and takes null checks only",
                    listed(&names)
                ));
                (decoding(bytes, || read_metadata(&mut Cursor::new(footer)))?, newer)
            }
        };
        if follows_another_file(bytes, &metadata)? {
            fail!(
                "it is several Parquet files joined into one, and only the last could be read",
                help = "keep them as separate files in a folder"
            );
        }
        // Nanoseconds would wrap round outside the years 1678 to 2262.
        let options = Some(SchemaInferenceOptions { int96_coerce_to_timeunit: TimeUnit::Microsecond });
        let mut fields: Vec<ArrowField> = Vec::new();
        let mut names = std::collections::HashSet::new();
        for column in metadata.schema().fields() {
            if !names.insert(column.name()) {
                fail!("two columns are called {}", quoted(column.name()), help = "export it with a name for each");
            }
            fields.push(decoding(bytes, || {
                let schema = parquet_to_arrow_schema_with_options(std::slice::from_ref(column), &options);
                schema.into_iter_values().next().ok_or_else(|| polars_err!(ComputeError: "a group has no columns"))
            })?);
        }
        let mut as_bytes = Vec::new();
        for (field, column) in fields.iter_mut().zip(metadata.schema().fields()) {
            let ParquetType::PrimitiveType(primitive) = column else { continue };
            field.dtype = match (primitive.logical_type, primitive.physical_type) {
                _ if field.dtype.is_nested() => continue,
                (Some(PrimitiveLogicalType::Float16), _) => ArrowDataType::Float16,
                (Some(PrimitiveLogicalType::Unknown), _) => ArrowDataType::Null,
                (_, PhysicalType::FixedLenByteArray(size)) if Stored::of("", &field.dtype).is_err() => {
                    as_bytes.push(field.name.to_string());
                    ArrowDataType::FixedSizeBinary(size)
                }
                _ => continue,
            };
        }
        if !as_bytes.is_empty() {
            notes.push(format!(
                "{}: an interval, or a decimal of over 38 digits, is read as bytes and takes null checks only",
                listed(&as_bytes)
            ));
        }
        Ok(Self { metadata, fields, newer, as_bytes, pages: Mutex::default() })
    }

    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.to_string()).collect()
    }

    pub fn stored(&self) -> Result<Vec<Stored>> {
        // Parquet has no durations, so only the writer's Arrow schema tells them from integers.
        let has_integers = self.fields.iter().any(|field| field.dtype == ArrowDataType::Int64);
        let arrow = has_integers.then(|| contain_panic(|| Ok(infer_schema(&self.metadata).ok())).ok()?).flatten();
        let stored = |(field, column): (&ArrowField, &ParquetType)| {
            let written = arrow.as_ref().and_then(|schema| schema.get(&field.name));
            let dtype = match written.filter(|_| field.dtype == ArrowDataType::Int64).map(|written| &written.dtype) {
                Some(period @ ArrowDataType::Extension(own)) if own.name == PANDAS_PERIOD => period,
                Some(written) if matches!(written.to_storage(), ArrowDataType::Duration(_)) => written.to_storage(),
                _ => &field.dtype,
            };
            let mut stored = Stored::of(&field.name, dtype)?;
            stored.shape.iter_mut().for_each(|shape| mark_maps(Arc::make_mut(shape), column));
            let ParquetType::PrimitiveType(primitive) = column else { return Ok(stored) };
            Ok(match (primitive.logical_type, primitive.converted_type) {
                _ if stored.ty != crate::plan::Type::Binary => stored,
                (Some(PrimitiveLogicalType::Uuid), _) => Stored::text(true),
                (Some(PrimitiveLogicalType::Enum | PrimitiveLogicalType::Json), _)
                | (_, Some(PrimitiveConvertedType::Enum | PrimitiveConvertedType::Json)) => Stored::text(false),
                _ => stored,
            })
        };
        self.fields.iter().zip(self.metadata.schema().fields()).map(stored).collect()
    }

    /// Whether DuckDB gives the column a type of its own, such as `UUID` or `JSON`, where rowcall has text.
    pub fn is_special_text(&self, column: usize) -> bool {
        self.fields[column].dtype != ArrowDataType::Utf8View
    }

    /// Of its columns and their fields, at any depth.
    pub fn names_by_id(&self) -> HashMap<i64, String> {
        let (mut names, mut pending) = (HashMap::new(), Vec::from_iter(self.metadata.schema().fields()));
        while let Some(field) = pending.pop() {
            names.extend(field.get_field_info().id.map(|id| (i64::from(id), field.name().to_owned())));
            if let ParquetType::GroupType { fields, .. } = field {
                pending.extend(fields);
            }
        }
        names
    }

    /// A column of a row group, with only what these members need of it.
    fn leaves(&self, group: usize, column: usize, members: &Members) -> (ArrowField, Vec<&ColumnChunkMetadata>) {
        let (members, mut kept) = (Vec::from_iter(members.iter().map(Vec::as_slice)), Vec::new());
        let field = pruned(&self.fields[column], &members, &[], &mut kept);
        let is_kept = |chunk: &&ColumnChunkMetadata| {
            let path = &chunk.descriptor().path_in_schema;
            kept.iter().any(|start| path.iter().zip(start).all(|(own, wanted)| own.as_str() == wanted))
        };
        let chunks = self.metadata.row_groups[group].columns_under_root_iter(&field.name).into_iter().flatten();
        let chunks = chunks.filter(is_kept).collect();
        (field, chunks)
    }

    /// Where that lies. A damaged footer gives nothing here, and an error when it is decoded.
    pub fn byte_ranges(&self, group: usize, column: usize, members: &Members) -> Vec<Range<u64>> {
        let (_, chunks) = self.leaves(group, column, members);
        contain_panic(|| Ok(chunks.iter().map(|chunk| chunk.byte_range()).collect())).unwrap_or_default()
    }

    pub fn is_map(&self, column: usize) -> bool {
        let ParquetType::GroupType { logical_type, converted_type, .. } = &self.metadata.schema().fields()[column]
        else {
            return false;
        };
        *logical_type == Some(GroupLogicalType::Map) || *converted_type == Some(GroupConvertedType::Map)
    }

    pub fn group_rows(&self) -> Vec<usize> {
        self.metadata.row_groups.iter().map(|group| group.num_rows()).collect()
    }

    /// The least and the greatest date or timestamp of a row group, by its statistics. Empty if all are NULL.
    pub fn time_extremes(&self, group: usize, column: usize) -> Option<Box<dyn Array>> {
        fn array<T: polars_arrow::types::NativeType + Ord>(
            dtype: &ArrowDataType,
            extremes: Option<(T, T)>,
            is_all_null: bool,
        ) -> Option<Box<dyn Array>> {
            let values = match extremes {
                Some((least, greatest)) if least <= greatest => vec![least, greatest],
                None if is_all_null => Vec::new(),
                _ => return None,
            };
            Some(PrimitiveArray::from_vec(values).to(dtype.clone()).boxed())
        }
        let (group, ArrowField { name, dtype, .. }) = (&self.metadata.row_groups[group], &self.fields[column]);
        let chunk = group.columns_under_root_iter(name)?.next()?;
        let rows = Some(group.num_rows() as i64);
        // The old INT96 timestamps have no defined order, so their statistics mean nothing.
        match (dtype, chunk.statistics(&self.metadata.footer_buf)?.ok()?) {
            (ArrowDataType::Date32, Statistics::Int32(known)) => {
                array(dtype, known.min_value.zip(known.max_value), known.null_count == rows)
            }
            (ArrowDataType::Timestamp(..), Statistics::Int64(known)) => {
                array(dtype, known.min_value.zip(known.max_value), known.null_count == rows)
            }
            _ => None,
        }
    }

    /// The least and the greatest value of a column of text in each row group whose statistics give them.
    pub fn text_extremes(&self, column: usize) -> impl Iterator<Item = [String; 2]> {
        self.metadata.row_groups.iter().filter_map(move |group| {
            let chunk = group.columns_under_root_iter(&self.fields[column].name)?.next()?;
            let Statistics::Binary(known) = chunk.statistics(&self.metadata.footer_buf)?.ok()? else { return None };
            Some([String::from_utf8(known.min_value?).ok()?, String::from_utf8(known.max_value?).ok()?])
        })
    }

    /// A column of text as codes and their dictionary, where that is small and all the pages use it.
    pub fn decode_coded(&self, bytes: &Bytes, (group, column): (usize, usize), range: Range<usize>) -> Option<Codes> {
        const LARGEST_DICTIONARY: i64 = 256 << 10;
        let (field, chunks) = self.leaves(group, column, &[]);
        let (ArrowDataType::Utf8View, [chunk]) = (&field.dtype, &chunks[..]) else { return None };
        let levels = &chunk.descriptor().descriptor;
        let dictionary_bytes = chunk.data_page_offset().checked_sub(chunk.dictionary_page_offset()?)?;
        if !(1..LARGEST_DICTIONARY).contains(&dictionary_bytes) || levels.max_rep_level > 0 || levels.max_def_level > 1
        {
            return None;
        }
        let (buffers, first_row) = self.read_pages(bytes, (group, column), (&field, &chunks), &range).ok()?;
        let rows = range.start - first_row..range.end - first_row;
        contain_panic(|| Ok(codes::decode(&buffers[0], chunk.compression(), levels.max_def_level == 1, rows))).ok()?
    }

    /// Which of these rows have a value. `None` unless the column is flat, and large enough for this to save time.
    pub fn validity(&self, bytes: &Bytes, (group, column): (usize, usize), range: &Range<usize>) -> Option<Bitmap> {
        const LEAST_BYTES: u64 = 64 << 10;
        let (field, chunks) = self.leaves(group, column, &[]);
        let [chunk] = chunks[..] else { return None };
        let (place, levels) = (chunk.byte_range(), &chunk.descriptor().descriptor);
        if field.dtype.is_nested() || levels.max_rep_level > 0 || place.end - place.start < LEAST_BYTES {
            return None;
        }
        let pages = self.pages(bytes, (group, column), &place)?;
        match levels.max_def_level {
            0 => Some(Bitmap::new_with_value(true, range.len())),
            1 => pages.validity(bytes, chunk.compression(), range),
            _ => None,
        }
    }

    fn pages(&self, bytes: &Bytes, (group, column): (usize, usize), chunk: &Range<u64>) -> Option<Arc<Pages>> {
        let mut known = self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || Pages::find(bytes, chunk.clone(), self.metadata.row_groups[group].num_rows()).map(Arc::new);
        known.entry((group, column)).or_insert_with(find).clone()
    }

    /// The rows of `range`, or those of them that are `wanted`.
    pub fn decode(
        &self,
        bytes: &Bytes,
        group: usize,
        (column, members): (usize, &Members),
        range: Range<usize>,
        wanted: Option<&[usize]>,
    ) -> Result<Vec<Box<dyn Array>>> {
        let (field, chunks) = self.leaves(group, column, members);
        let (mut buffers, mut first_row) = self.read_pages(bytes, (group, column), (&field, &chunks), &range)?;
        let mut readers: Vec<PageMetaData> =
            decoding(bytes, || Ok(chunks.iter().map(|chunk| (*chunk).into()).collect()))?;
        if let ([buffer], [reader]) = (&mut buffers[..], &mut readers[..])
            && !field.dtype.is_nested()
        {
            let ends = wanted.and_then(|wanted| wanted.first().zip(wanted.last()));
            let rows = ends.map_or(range.clone(), |(first, last)| *first..last + 1);
            let counted_from = |first_row: usize| rows.start - first_row..rows.end - first_row;
            let packed = pages_holding(buffer, &counted_from(first_row))
                .filter(|_| reader.compression != Compression::Uncompressed);
            if let Some((pages, skipped)) = packed
                && let Some(plain) = unpacked_chunk(&pages, reader.compression)
            {
                (*buffer, reader.compression, first_row) = (plain, Compression::Uncompressed, first_row + skipped);
            }
            if reader.compression == Compression::Uncompressed && reader.descriptor.max_def_level == 1 {
                let (pages, _) = pages_holding(buffer, &counted_from(first_row)).unwrap_or_default();
                decoding(bytes, || {
                    polars_ensure!(!pages.iter().any(codes::lacks_codes), ComputeError: "a page lacks some of its values");
                    Ok(())
                })?;
            }
        }
        let filter = match wanted {
            Some(wanted) => {
                let mut mask = MutableBitmap::from_len_zeroed(self.metadata.row_groups[group].num_rows() - first_row);
                wanted.iter().for_each(|row| mask.set(row - first_row, true));
                Filter::Mask(mask.freeze())
            }
            None => Filter::Range(range.start - first_row..range.end - first_row),
        };
        decoding(bytes, || {
            let pages = readers.into_iter().zip(buffers).map(|(reader, buffer)| {
                let pages = PageReader::new_with_page_meta(Cursor::new(buffer.into()), reader, Vec::new(), usize::MAX);
                BasicDecompressor::new(pages, Vec::new())
            });
            let types = chunks.iter().map(|chunk| &chunk.descriptor().descriptor.primitive_type).collect();
            Ok(column_iter_to_arrays(pages.collect(), types, field.clone(), Some(filter))?.0)
        })
    }

    /// For each chunk, the pages that hold these rows, and then the first row of those pages.
    fn read_pages(
        &self,
        bytes: &Bytes,
        (group, column): (usize, usize),
        (field, chunks): (&ArrowField, &[&ColumnChunkMetadata]),
        range: &Range<usize>,
    ) -> Result<(Vec<Vec<u8>>, usize)> {
        let rows = self.metadata.row_groups[group].num_rows();
        let whole: Vec<_> = decoding(bytes, || Ok(chunks.iter().map(|chunk| chunk.byte_range()).collect()))?;
        let is_split = range.len() < rows && !field.dtype.is_nested();
        let pages = whole.first().filter(|_| is_split).and_then(|chunk| self.pages(bytes, (group, column), chunk));
        let (buffers, first_row) = match pages {
            Some(pages) => {
                let (own, first_row) = pages.holding(range);
                let mut pieces = bytes.read_ranges(&[pages.dictionary.clone(), own])?;
                pieces.retain(|piece| !piece.is_empty());
                (if pieces.len() == 1 { pieces } else { vec![pieces.concat()] }, first_row)
            }
            None => (bytes.read_ranges(&whole)?, 0),
        };
        decoding(bytes, || {
            for (chunk, buffer) in chunks.iter().zip(&buffers) {
                let values = chunk.num_values();
                let is_flat = chunk.descriptor().descriptor.max_rep_level == 0;
                let fits = if is_flat { values == rows as i64 } else { (0..=i64::from(u32::MAX)).contains(&values) };
                polars_ensure!(fits && have_sound_counts(buffer, values), ComputeError: "its counts of values disagree");
            }
            Ok(())
        })?;
        Ok((buffers, first_row))
    }
}

/// The decoder gives a map as a list of its entries, but to SQL it is a map.
fn mark_maps(shape: &mut Shape, declared: &ParquetType) {
    let ParquetType::GroupType { logical_type, converted_type, fields, .. } = declared else { return };
    let is_map = matches!(logical_type, Some(GroupLogicalType::Map))
        || matches!(converted_type, Some(GroupConvertedType::Map | GroupConvertedType::MapKeyValue));
    match (&mut *shape, &fields[..]) {
        (Shape::Struct(children), _) => {
            children.iter_mut().zip(fields).for_each(|(child, own)| mark_maps(&mut child.shape, own))
        }
        (Shape::List(entry) | Shape::Map(entry), [entries]) if is_map => {
            mark_maps(entry, entries);
            *shape = Shape::Map(entry.clone());
        }
        // A list's element is the one field of a repeated group.
        (Shape::List(element), [ParquetType::GroupType { fields, .. }]) if fields.len() == 1 => {
            mark_maps(element, &fields[0])
        }
        _ => {}
    }
}
