//! Some rows of an export, a column at a time, with their values in the form that the export promises.

use polars::prelude::{BooleanChunked, IntoColumn, IntoSeries, Series, StringChunked, TimeUnit, TimeZone};

use super::options::Format;
use crate::backend::Frames;
use crate::error::Result;
use crate::outcome::Row;
use crate::plan::{Field, JsonStyle, Original, Storage, Table, Type, Value, WrittenNumbers, wall_clock};
use crate::source::{admit_texts, to_values};

#[derive(Clone, Default)]
pub struct Batch {
    pub rows: usize,
    pub columns: Vec<Cells>,
}

#[derive(Clone)]
pub enum Cells {
    /// In its field's type, or as its file has it.
    Series(Series),
    /// Text that is JSON already.
    Json(Series),
    /// A warehouse's may not all be of their field's type.
    Values(Vec<Value>),
}

impl Batch {
    pub fn of_rows(rows: Vec<Row>, fields: &[Field]) -> Self {
        let (count, mut columns) = (rows.len(), vec![Vec::with_capacity(rows.len()); fields.len()]);
        for row in rows {
            for ((column, field), cell) in columns.iter_mut().zip(fields).zip(row.cells) {
                column.push(as_exported(cell, field));
            }
        }
        Self { rows: count, columns: columns.into_iter().map(Cells::Values).collect() }
    }

    /// With the values that the checks saw.
    pub fn typed(frames: &dyn Frames, part: usize, fields: &[Field], rows: usize) -> Result<Self> {
        let read = frames.read(part, &Vec::from_iter(0..fields.len()))?.into_iter().zip(fields);
        Ok(Self { rows, columns: read.map(|(series, field)| typed_cells(series, field)).collect::<Result<_>>()? })
    }

    /// With the values as the source has them, as far as the format can hold those.
    pub fn original(frames: &dyn Frames, part: usize, fields: &[Field], rows: usize, format: Format) -> Result<Self> {
        let form = if format == Format::Parquet { Original::Stored } else { Original::Text };
        let originals = frames.read_original(part, &Vec::from_iter(0..fields.len()), form)?;
        if originals.iter().flatten().any(|series| series.len() != rows) {
            return Err(crate::error::Error::internal("a column as its file has it has other rows than were checked"));
        }
        // In JSON, the type says which text is a number or NULL.
        let is_json = matches!(format, Format::Json | Format::Jsonl);
        let wanted = Vec::from_iter((0..fields.len()).filter(|column| is_json || originals[*column].is_none()));
        let mut typed = frames.read(part, &wanted)?.into_iter();
        let cells = |(original, field): (Option<Series>, &Field)| match original {
            Some(original) if !is_json => Ok(Cells::Series(original)),
            Some(text) => spelled_in_json(&text, typed.next().unwrap_or_default(), field),
            None => typed_cells(typed.next().unwrap_or_default(), field),
        };
        Ok(Self { rows, columns: originals.into_iter().zip(fields).map(cells).collect::<Result<_>>()? })
    }

    /// Numbers that may be codes get the digits that their file has. `numbers` are those of the rows.
    pub fn restore_spellings(&mut self, table: &Table, numbers: &[u64]) -> Result<()> {
        for (cells, field) in self.columns.iter_mut().zip(&table.fields) {
            let Some(column) = WrittenNumbers::of_field(table, field) else { continue };
            if field.number_style.is_some_and(|style| style.has_uneven_zeros()) {
                let mut values = std::mem::replace(cells, Cells::Values(Vec::new())).into_values(field)?;
                column.restore(numbers, values.iter_mut())?;
                *cells = Cells::Values(values);
            }
        }
        Ok(())
    }

    /// Fails where its text would not fit in memory once it is written out.
    pub fn admit(&self) -> Result<()> {
        let column = |cells: &Cells| match cells {
            Cells::Series(series) | Cells::Json(series) => Some(series.clone().into_column()),
            Cells::Values(_) => None,
        };
        admit_texts(&Vec::from_iter(self.columns.iter().filter_map(column)))
    }

    pub fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        for cells in &mut self.columns {
            match cells {
                Cells::Series(series) | Cells::Json(series) => *series = series.slice(0, self.rows),
                Cells::Values(values) => values.truncate(self.rows),
            }
        }
    }

    /// These columns, in the rows that are kept.
    pub fn filtered(&self, columns: &[usize], is_kept: &BooleanChunked) -> Result<Self> {
        let filter = |column: &usize| {
            Ok(match &self.columns[*column] {
                Cells::Series(series) => Cells::Series(series.filter(is_kept)?),
                Cells::Json(series) => Cells::Json(series.filter(is_kept)?),
                Cells::Values(values) => {
                    let kept = values.iter().zip(is_kept.iter()).filter(|(_, is_kept)| *is_kept == Some(true));
                    Cells::Values(kept.map(|(value, _)| value.clone()).collect())
                }
            })
        };
        Ok(Self { rows: is_kept.num_trues(), columns: columns.iter().map(filter).collect::<Result<_>>()? })
    }
}

impl Cells {
    fn into_values(self, field: &Field) -> Result<Vec<Value>> {
        match self {
            Self::Series(series) | Self::Json(series) => to_values(&series.into_column(), field.ty),
            Self::Values(values) => Ok(values),
        }
    }
}

/// A local time goes back to the one that the source has, and that its SQL returns.
pub fn as_exported(cell: Value, field: &Field) -> Value {
    match (cell, field.storage) {
        (Value::Timestamp(micros), Storage::Local(zone)) => {
            Value::Timestamp(wall_clock(micros, zone).unwrap_or(micros))
        }
        (cell, _) => cell,
    }
}

fn typed_cells(series: Series, field: &Field) -> Result<Cells> {
    let micros = || series.to_physical_repr().into_owned();
    Ok(Cells::Series(match field.storage {
        _ if !series.dtype().is_datetime() => series,
        Storage::Zoned => micros().into_datetime(TimeUnit::Microseconds, Some(TimeZone::UTC)),
        Storage::Local(zone) => {
            let local =
                micros().i64()?.iter().map(|at| at.map(|at| wall_clock(at, zone).unwrap_or(at))).collect::<Series>();
            local.into_datetime(TimeUnit::Microseconds, None)
        }
        _ => series,
    }))
}

/// A number keeps its digits where JSON allows them, and a date or time keeps its text.
fn spelled_in_json(text: &Series, typed: Series, field: &Field) -> Result<Cells> {
    if field.ty.is_temporal() || field.ty == Type::Time {
        let nulls = Series::full_null(Default::default(), text.len(), text.dtype());
        return Ok(Cells::Series(text.zip_with(&typed.is_not_null(), &nulls)?));
    }
    if !matches!(field.ty, Type::Float | Type::Decimal(_)) {
        return typed_cells(typed, field);
    }
    let literal = |(text, value): (Option<&str>, Value)| {
        let number = value.as_f64()?;
        let is_same =
            |text: &&str| text.parse() == Ok(number) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
        Some(text.map(str::trim).filter(is_same).map_or_else(|| value.to_json(JsonStyle::EXPORT), str::to_owned))
    };
    let cells = text.str()?.iter().zip(to_values(&typed.into_column(), field.ty)?);
    Ok(Cells::Json(cells.map(literal).collect::<StringChunked>().into_series()))
}
