//! Rows that rowcall holds itself, in memory or spilled: a result, or a copy of a warehouse's rows.

use std::sync::Arc;

use polars::prelude::{Column, DataFrame, PlSmallStr, Series};
use roaring::RoaringBitmap;

use super::parts::Parts;
use super::spill::{Kept, Spill};
use super::values::{indices, to_column};
use crate::error::{Error, Message, Result, fail};
use crate::plan::{Field, Type, Value, Width, convert};
use crate::runtime::Progress;
use crate::source::{Part, Source, dtype_of};

pub struct StoredRows {
    fields: Vec<Field>,
    frames: Vec<Kept<DataFrame>>,
    parts: Vec<Part>,
}

impl StoredRows {
    pub fn new(fields: Vec<Field>) -> Self {
        Self { fields, frames: Vec::new(), parts: Vec::new() }
    }

    pub fn count(&self) -> u64 {
        self.parts.last().map_or(0, |part| part.first_row + part.rows as u64)
    }

    /// Adds a frame of this many rows, with a column for each field.
    pub fn push(&mut self, frame: Kept<DataFrame>, rows: usize) -> Result<()> {
        if self.count() + rows as u64 > u64::from(u32::MAX) {
            fail!("there are more than 4 billion rows to keep", help = "narrow them with a filter");
        }
        if rows > 0 {
            self.parts.push(Part { first_row: self.count(), rows, file: 0 });
            self.frames.push(frame);
        }
        Ok(())
    }

    pub fn all_rows(&self) -> RoaringBitmap {
        let mut rows = RoaringBitmap::new();
        rows.insert_range(0..self.count() as u32);
        rows
    }

    fn columns(&self, part: usize, columns: &[usize], rows: Option<&[u32]>) -> Result<DataFrame> {
        let frame = self.frames[part].load()?;
        let taken = rows.filter(|rows| rows.len() < frame.height()).map(|rows| indices(rows.to_vec()));
        let column = |position: &usize| {
            let whole = &frame.columns()[*position];
            taken.as_ref().map_or_else(|| Ok(whole.clone()), |rows| whole.take(rows))
        };
        let height = rows.map_or(frame.height(), <[u32]>::len);
        Ok(DataFrame::new(height, columns.iter().map(column).collect::<Result<_, _>>()?)?)
    }
}

impl Parts for StoredRows {
    fn parts(&self) -> &[Part] {
        &self.parts
    }

    fn fetch(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        self.columns(part, columns, Some(rows))
    }
}

/// It has no files, so its rows have no places.
impl Source for StoredRows {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn parts(&self) -> &[Part] {
        &self.parts
    }

    fn files(&self) -> &[Arc<str>] {
        &[]
    }

    fn read(&self, part: usize, columns: &[usize]) -> Result<DataFrame> {
        self.columns(part, columns, None)
    }

    fn read_rows(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        self.columns(part, columns, Some(rows))
    }

    fn read_as_written(&self, _part: usize, _field: usize, _rows: Option<&[u32]>) -> Result<Series> {
        Err(Error::internal("stored rows have no spellings"))
    }

    fn bounds(&self, _part: usize, _field: usize) -> Option<(Value, Value)> {
        None
    }

    fn cut_columns(&self) -> Vec<&str> {
        Vec::new()
    }

    fn has_lost_digits(&self, _name: &str, _progress: &Progress) -> Result<bool> {
        Ok(false)
    }
}

/// Gathers rows of values, as a warehouse sends them, into [`StoredRows`].
pub struct RowWriter {
    stored: StoredRows,
    spill: Spill,
    /// A list of cells for each field.
    waiting: Vec<Vec<Value>>,
    /// Whether a decimal with more places than its field is rounded. Otherwise it is an error.
    may_round: bool,
}

impl RowWriter {
    const CELLS_AT_ONCE: usize = 1 << 19;

    pub fn new(fields: Vec<Field>, may_round: bool) -> Self {
        let waiting = vec![Vec::new(); fields.len()];
        Self { stored: StoredRows::new(fields), spill: Spill::for_rows(), waiting, may_round }
    }

    /// Cells past the last field are dropped.
    pub fn push(&mut self, row: Vec<Value>) -> Result<()> {
        for ((cells, field), cell) in self.waiting.iter_mut().zip(&self.stored.fields).zip(row) {
            cells.push(if cell.is_null() || cell.ty() == field.ty {
                cell
            } else {
                fitted(&cell, field, self.may_round)?
            });
        }
        if self.waiting[0].len() * self.waiting.len() >= Self::CELLS_AT_ONCE { self.flush() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<StoredRows> {
        self.flush()?;
        log::debug!("kept {} rows, with {} bytes on disk", self.stored.count(), self.spill.bytes_on_disk());
        Ok(self.stored)
    }

    fn flush(&mut self) -> Result<()> {
        let rows = self.waiting[0].len();
        let column = |(cells, field): (&mut Vec<Value>, &Field)| {
            let mut column: Column = to_column(&std::mem::take(cells), field.ty);
            if field.ty == Type::Float {
                column = column.cast(&dtype_of(field))?;
            }
            Ok(column.with_name(PlSmallStr::from(field.name.as_str())))
        };
        let columns = self.waiting.iter_mut().zip(&self.stored.fields).map(column).collect::<Result<_>>()?;
        self.stored.push(self.spill.keep_frame(DataFrame::new(rows, columns)?)?, rows)
    }
}

/// A warehouse's number may have more digits than its column's type here, or be a NaN among decimals.
fn fitted(cell: &Value, field: &Field, may_round: bool) -> Result<Value> {
    if field.ty == Type::Nested {
        return Ok(Value::Nested(cell.to_string()));
    }
    let is_kept =
        |same: &Value| may_round || cell.as_decimal().is_some() && same.compare(cell).is_some_and(|it| it.is_eq());
    convert::cast(cell, field.ty, Width::Full).filter(is_kept).ok_or_else(|| {
        let message = Message::from(format!("'{}' holds ", field.name)).value(Some(&field.name), cell.quoted());
        Error::new(message.text(", which rowcall can't keep exactly"))
            .with_help("CAST it to DOUBLE or to a DECIMAL with places in a computed field, or leave it out")
    })
}
