//! An opened Parquet or Arrow file: its parts, and their columns in the types of a plan.

use std::ops::Range;

use polars::prelude::*;
use polars_arrow::array::Array;
use polars_arrow::bitmap::{Bitmap, BitmapBuilder};
use roaring::RoaringBitmap;

use super::codes::Codes;
use super::convert::{self, Stored};
use super::damage::decoding;
use super::pruning::{Members, as_stored};
use super::{ipc, parquet};
use crate::error::{Result, fail};
use crate::plan::{self, EmptyIsNull, Format, Type};
use crate::runtime::Progress;
use crate::source::bytes::{Bytes, changed};
use crate::source::column::ColumnReading;
use crate::source::context::ReadContext;
use crate::source::table::Coded;
use crate::source::typing::{Builder, Cell, Quotes, Spellings, Style, Tally};
use crate::source::{limits, names};

/// Small row groups are read together until a part has this many rows.
const LEAST_PART_ROWS: usize = 50_000;

pub struct ColumnarTable {
    bytes: Bytes,
    pub(super) container: Container,
    /// For each part, its rows in each row group or record batch.
    pub(super) parts: Vec<Vec<(usize, Range<usize>)>>,
    /// For each part that has deleted rows, the others. It is empty where the file has none.
    pub(super) live_rows: Vec<Option<RoaringBitmap>>,
    pub(super) deleted_rows: RoaringBitmap,
    pub(super) is_compressed: bool,
    pub names: Vec<String>,
    pub stored: Vec<Stored>,
    pub style: Style,
}

pub(super) enum Container {
    Parquet(parquet::Footer),
    Ipc(ipc::Footer),
}

impl ColumnarTable {
    pub fn open(
        bytes: Bytes,
        format: Format,
        is_compressed: bool,
        context: &ReadContext,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let (bytes, container, written, stored, groups) = if format == Format::Parquet {
            let footer = parquet::Footer::read(&bytes, notes)?;
            let (written, stored, groups) = (footer.names(), footer.stored()?, footer.group_rows());
            (bytes, Container::Parquet(footer), written, stored, groups)
        } else {
            let (bytes, footer) = ipc::Footer::read(bytes, context)?;
            let (written, stored, groups) = (footer.names(), footer.stored()?, footer.batch_rows.clone());
            (bytes, Container::Ipc(footer), written, stored, groups)
        };
        limits::check_columns(written.len())?;
        limits::check_rows(groups.iter().fold(0, |sum: u64, rows| sum.saturating_add(*rows as u64)))?;
        let empty =
            context.options.empty_is_null.filter(|empty| *empty == EmptyIsNull::All).unwrap_or(EmptyIsNull::None);
        let style = Style { trim: context.options.trim == Some(true), empty, quotes: Quotes::MarkText };
        let parts = plan_parts(&groups, limits::part_rows(written.len()));
        let mut file = Self {
            bytes,
            container,
            parts,
            live_rows: Vec::new(),
            deleted_rows: RoaringBitmap::new(),
            is_compressed,
            names: names::usable(&written, notes),
            stored,
            style,
        };
        for column in 0..file.stored.len() {
            if file.stored[column].may_overflow {
                file.settle_width(column, context)?;
            }
        }
        let fine: Vec<_> = file
            .names
            .iter()
            .zip(&file.stored)
            .filter(|(_, stored)| stored.has_nanoseconds)
            .map(|(name, _)| name)
            .collect();
        if !fine.is_empty() {
            notes.push(format!("{}: stored in nanoseconds, and read to the microsecond", names::listed(&fine)));
        }
        Ok(file)
    }

    /// Unsigned 64-bit integers are plain ones unless a value needs the top bit.
    fn settle_width(&mut self, column: usize, context: &ReadContext) -> Result<()> {
        for part in 0..self.parts.len() {
            context.progress.check()?;
            let series = self.decode(part, column, None)?;
            if series.u64().is_ok_and(|values| values.max() > Some(i64::MAX as u64)) {
                (self.stored[column].ty, self.stored[column].storage) = (Type::Decimal(0), plan::Storage::WideInteger);
                break;
            }
        }
        Ok(())
    }

    /// Reads the column until it finds digits below the microsecond.
    pub fn has_nanosecond_digits(&self, column: usize, progress: &Progress) -> Result<bool> {
        for part in (0..self.parts.len()).filter(|_| self.stored[column].has_nanoseconds) {
            progress.check()?;
            let nanos = self.decode(part, column, None)?.to_physical_repr().into_owned();
            if nanos.i64().is_ok_and(|nanos| nanos.iter().flatten().any(|count| count % 1000 != 0)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Polars makes NULL of such a time.
    pub fn has_time_outside_day(&self, column: usize, progress: &Progress) -> Result<bool> {
        for part in (0..self.parts.len()).filter(|_| self.stored[column].ty == Type::Time) {
            progress.check()?;
            let arrays = self.arrays(part, (column, &[]), None)?;
            let nulls: usize = arrays.iter().map(|array| array.null_count()).sum();
            if decoding(&self.bytes, || convert::series(arrays))?.null_count() > nulls {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn part_rows(&self) -> Vec<usize> {
        let rows = |part: usize| match self.live_rows(part) {
            Some(live) => live.len() as usize,
            None => self.parts[part].iter().map(|(_, rows)| rows.len()).sum(),
        };
        (0..self.parts.len()).map(rows).collect()
    }

    fn live_rows(&self, part: usize) -> Option<&RoaringBitmap> {
        self.live_rows.get(part)?.as_ref()
    }

    /// Has a server start on these columns of a part, and gives their size.
    pub fn prefetch(&self, part: usize, columns: &[(usize, &Members)]) -> u64 {
        let Container::Parquet(footer) = &self.container else { return 0 };
        let mut ranges = Vec::new();
        for (column, members) in columns {
            let members = as_stored(members, self.stored[*column].logged_shape.as_deref());
            ranges.extend(self.parts[part].iter().flat_map(|(group, _)| footer.byte_ranges(*group, *column, &members)));
        }
        self.bytes.prefetch(&ranges);
        ranges.iter().map(|range| range.end.saturating_sub(range.start).min(self.bytes.len())).sum()
    }

    /// Reads the whole column, as text.
    pub fn tally(&self, column: usize, forced: Option<Type>, context: &ReadContext) -> Result<Tally> {
        let (mut tally, mut first_row) = (Tally::default(), 0);
        for part in 0..self.parts.len() {
            context.progress.check()?;
            let text = self.text(self.decode(part, column, None)?, column)?;
            tally.add(self.cells(&text, column), first_row, (context.spellings, self.style, forced));
            first_row += text.len() as u64;
        }
        Ok(tally)
    }

    pub fn read(
        &self,
        part: usize,
        columns: &[(usize, &ColumnReading, &Members)],
        rows: Option<&[u32]>,
        spellings: &Spellings,
    ) -> Result<Vec<Series>> {
        self.bytes.verify()?;
        let read = |&(column, reading, members): &(usize, &ColumnReading, &Members)| {
            let series = self.decode_members(part, (column, members), rows)?;
            match reading {
                ColumnReading::Stored(field) => decoding(&self.bytes, || {
                    let series = self.stored[column].convert(series, field, spellings.timezone)?;
                    convert::without(series, spellings.stored_nulls(field), field)
                }),
                ColumnReading::Parsed(decided) => {
                    let text = self.text(series, column)?;
                    let mut builder = Builder::new(decided, spellings, self.style, text.len());
                    builder.extend(self.cells(&text, column)).ok_or_else(changed)?;
                    Ok(builder.finish())
                }
            }
        };
        columns.iter().map(read).collect()
    }

    pub fn read_coded(&self, (part, column): (usize, usize), field: &plan::Field) -> Option<Coded> {
        let (Container::Parquet(footer), [(group, range)]) = (&self.container, &self.parts[part][..]) else {
            return None;
        };
        if field.ty != Type::Text || self.live_rows(part).is_some() {
            return None;
        }
        let Codes { entries, codes, has_nulls } = footer.decode_coded(&self.bytes, (*group, column), range.clone())?;
        Some(Coded {
            entries: StringChunked::with_chunk(PlSmallStr::EMPTY, entries).into_column(),
            codes: IdxCa::from_vec(PlSmallStr::EMPTY, codes),
            has_nulls,
        })
    }

    pub fn read_validity(&self, (part, column): (usize, usize)) -> Option<Bitmap> {
        let Container::Parquet(footer) = &self.container else { return None };
        if self.stored[column].ty == Type::Null || self.live_rows(part).is_some() {
            return None;
        }
        let mut valid = BitmapBuilder::new();
        for (group, range) in &self.parts[part] {
            valid.extend_from_bitmap(&footer.validity(&self.bytes, (*group, column), range)?);
        }
        Some(valid.freeze())
    }

    /// `None` where that is not how the column is meant, as with the bytes of a UUID.
    pub fn stored_type(&self, column: usize) -> Option<ArrowDataType> {
        let dtype = convert::plain_dtype(match &self.container {
            Container::Parquet(footer) => &footer.fields[column].dtype,
            Container::Ipc(footer) => footer.dtype(column),
        });
        let is_text = matches!(dtype, ArrowDataType::Utf8 | ArrowDataType::LargeUtf8 | ArrowDataType::Utf8View);
        let Stored { ty, storage, is_utc, shape, logged_shape, .. } = &self.stored[column];
        match ty {
            Type::Null => None,
            _ if *is_utc && *storage != plan::Storage::Zoned || logged_shape.is_some() && logged_shape != shape => None,
            Type::Text => is_text.then_some(ArrowDataType::Utf8View),
            _ => Some(dtype),
        }
    }

    /// Refuses a column whose bytes would be written without the type that gives them their meaning.
    pub fn require_writable(&self, column: usize) -> Result<()> {
        if let Container::Parquet(footer) = &self.container
            && footer.as_bytes.iter().any(|name| footer.fields[column].name == *name)
        {
            fail!(
                "{} is an interval or a decimal of over 38 digits, which rowcall can't write unchanged",
                names::quoted(&self.names[column]),
                help = "export it as text"
            );
        }
        Ok(())
    }

    /// In Polars' nearest type to the file's own.
    pub fn read_stored(&self, part: usize, column: usize, rows: Option<&[u32]>) -> Result<Series> {
        self.bytes.verify()?;
        let is_map = match &self.container {
            Container::Parquet(footer) => footer.is_map(column),
            Container::Ipc(footer) => matches!(footer.dtype(column), ArrowDataType::Map(..)),
        };
        let series = self.decode(part, column, rows)?.with_name(if is_map { plan::Original::MAP } else { "" }.into());
        let physical = || series.to_physical_repr().into_owned();
        Ok(match (self.stored[column].storage, series.dtype()) {
            (plan::Storage::Zoned, DataType::Datetime(unit, _)) => physical().into_datetime(*unit, Some(TimeZone::UTC)),
            (plan::Storage::Duration(0), _) => (physical() * 1000).into_duration(TimeUnit::Milliseconds),
            (plan::Storage::Duration(3), _) => physical().into_duration(TimeUnit::Milliseconds),
            (plan::Storage::Duration(6), _) => physical().into_duration(TimeUnit::Microseconds),
            (plan::Storage::Duration(_), _) => physical().into_duration(TimeUnit::Nanoseconds),
            _ => series,
        })
    }

    /// As text with all its digits, if the column has nanoseconds.
    pub fn read_nanoseconds(&self, part: usize, column: usize, rows: Option<&[u32]>) -> Result<Option<Series>> {
        let read = || Ok(self.text(self.decode(part, column, rows)?, column)?.into_series());
        self.stored[column].has_nanoseconds.then(read).transpose()
    }

    fn text(&self, series: Series, column: usize) -> Result<StringChunked> {
        decoding(&self.bytes, || self.stored[column].to_text(series))
    }

    fn cells<'a>(&self, text: &'a StringChunked, column: usize) -> impl ExactSizeIterator<Item = Cell<'a>> {
        let quoted = self.stored[column].ty == Type::Text;
        text.iter().map(|value| Cell::of(value, quoted)).collect::<Vec<_>>().into_iter()
    }

    /// One column of a part, in Polars' nearest type.
    fn decode(&self, part: usize, column: usize, rows: Option<&[u32]>) -> Result<Series> {
        self.decode_members(part, (column, &[]), rows)
    }

    fn decode_members(&self, part: usize, column: (usize, &Members), rows: Option<&[u32]>) -> Result<Series> {
        let arrays = self.arrays(part, column, rows)?;
        decoding(&self.bytes, || convert::series(arrays))
    }

    fn arrays(
        &self,
        part: usize,
        (column, members): (usize, &Members),
        rows: Option<&[u32]>,
    ) -> Result<Vec<Box<dyn Array>>> {
        self.prefetch(part, &[(column, members)]);
        let members = as_stored(members, self.stored[column].logged_shape.as_deref());
        let live: Option<Vec<u32>> = self.live_rows(part).map(|live| match rows {
            Some(rows) => rows.iter().filter_map(|row| live.select(*row)).collect(),
            None => live.iter().collect(),
        });
        let rows = live.as_deref().or(rows);
        let mut arrays: Vec<Box<dyn Array>> = Vec::new();
        let (mut first, mut height) = (0, 0);
        for (group, range) in &self.parts[part] {
            let wanted = rows.map(|rows| {
                let within = rows.partition_point(|row| (*row as usize) < first)
                    ..rows.partition_point(|row| (*row as usize) < first + range.len());
                rows[within].iter().map(|row| *row as usize - first + range.start).collect::<Vec<_>>()
            });
            first += range.len();
            height += wanted.as_ref().map_or(range.len(), Vec::len);
            if wanted.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            arrays.extend(match &self.container {
                Container::Parquet(footer) => {
                    footer.decode(&self.bytes, *group, (column, &members), range.clone(), wanted.as_deref())?
                }
                Container::Ipc(footer) => vec![footer.decode(&self.bytes, *group, column, wanted.as_deref())?],
            });
        }
        decoding(&self.bytes, || {
            let length: usize = arrays.iter().map(|array| array.len()).sum();
            polars_ensure!(length == height, ComputeError: "a column has the wrong number of rows");
            Ok(arrays)
        })
    }
}

fn plan_parts(groups: &[usize], most_rows: usize) -> Vec<Vec<(usize, Range<usize>)>> {
    let mut parts: Vec<Vec<(usize, Range<usize>)>> = Vec::new();
    let mut filled = usize::MAX;
    for (group, &rows) in groups.iter().enumerate().filter(|(_, rows)| **rows > 0) {
        let step = rows.div_ceil(rows.div_ceil(most_rows));
        for start in (0..rows).step_by(step) {
            let slice = start..rows.min(start + step);
            match parts.last_mut() {
                Some(last) if filled < LEAST_PART_ROWS && filled + slice.len() <= most_rows => {
                    filled += slice.len();
                    last.push((group, slice));
                }
                _ => {
                    filled = slice.len();
                    parts.push(vec![(group, slice)]);
                }
            }
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_groups_join_and_big_ones_split_evenly() {
        let parts = plan_parts(&[3, 0, 4, 25], 10);
        assert_eq!(parts, [vec![(0, 0..3), (2, 0..4)], vec![(3, 0..9)], vec![(3, 9..18)], vec![(3, 18..25)]]);
    }
}
