//! The rows of an export as every format gets them, and the account of what was written.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::options::{Format, Options};
use crate::backend::RowSet;
use crate::error::Result;
use crate::outcome::Row;
use crate::plan::{Decimal, Field, Selection, Storage, Type, Value, WrittenNumbers};
use crate::runtime::Progress;
use crate::text::counted;

#[derive(Debug, Default)]
pub struct Written {
    pub rows: u64,
    /// The CSV cells that got a leading `'`.
    pub guarded_cells: u64,
    /// The other ways in which the export differs from the source.
    pub notes: Vec<String>,
}

impl Written {
    pub fn guarded_cells_note(&self) -> Option<String> {
        let cells = counted(self.guarded_cells, "cell");
        (self.guarded_cells > 0).then(|| format!("{cells} got a leading ', so that a spreadsheet runs no formula"))
    }
}

pub struct Export<'a> {
    pub rows: &'a dyn RowSet,
    pub fields: &'a [Field],
    pub options: Options,
    pub progress: &'a Progress,
    pub written: Written,
}

impl Export<'_> {
    pub fn each_batch(&mut self, mut receive: impl FnMut(Vec<Row>) -> Result<()>) -> Result<()> {
        let limit = self.options.limit.unwrap_or(u64::MAX);
        if limit == 0 {
            return Ok(());
        }
        let columns: Vec<usize> = (0..self.fields.len()).collect();
        let mut rounded = BTreeSet::new();
        self.rows.stream(&columns, self.progress, &mut |mut batch| {
            batch.truncate((limit - self.written.rows).try_into().unwrap_or(usize::MAX));
            let count = batch.len() as u64;
            for (column, field) in self.fields.iter().enumerate() {
                if let Storage::Local(zone) = field.storage {
                    batch.iter_mut().for_each(|row| to_wall_clock(&mut row.cells[column], zone));
                }
                if matches!(field.ty, Type::Decimal(_)) && batch.iter().any(|row| is_rounded(&row.cells[column])) {
                    rounded.insert(column);
                }
            }
            if self.options.format != Format::Parquet {
                restore_spellings(&mut batch, self.rows.selection())?;
            }
            receive(batch)?;
            self.written.rows += count;
            Ok(if self.written.rows < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        for column in rounded {
            let (name, most) = (&self.fields[column].name, Decimal::MAX_DIGITS);
            self.written.notes.push(format!("'{name}' has numbers of over {most} digits, which are rounded to floats"));
        }
        Ok(())
    }
}

/// A warehouse's decimal that is too long for rowcall's arrives as a float.
fn is_rounded(decimal: &Value) -> bool {
    matches!(decimal, Value::Float(number) if number.is_finite())
}

/// Numbers that may be codes go out with the digits that their file has.
fn restore_spellings(batch: &mut [Row], selection: &Selection) -> Result<()> {
    let rows: Option<Vec<u64>> = batch.iter().map(|row| Some(row.place.as_ref()?.index)).collect();
    let Some(rows) = rows.filter(|_| selection.is_source_rows()) else { return Ok(()) };
    let table = &selection.scope.table;
    for (position, field) in table.fields.iter().enumerate() {
        if let Some(column) = WrittenNumbers::of_field(table, field) {
            column.restore(&rows, batch.iter_mut().map(|row| &mut row.cells[position]))?;
        }
    }
    Ok(())
}

/// Back to the time that the source has, and that its SQL returns.
fn to_wall_clock(cell: &mut Value, zone: chrono_tz::Tz) {
    if let Some(instant) = cell.as_datetime() {
        *cell = Value::Timestamp(instant.and_utc().with_timezone(&zone).naive_local().and_utc().timestamp_micros());
    }
}

pub fn is_instant(field: &Field) -> bool {
    field.storage == Storage::Zoned
}

/// A time that had a zone is written in UTC, and says so.
pub fn offset(value: &Value, field: &Field) -> &'static str {
    if is_instant(field) && matches!(value, Value::Timestamp(_)) { "+00:00" } else { "" }
}
