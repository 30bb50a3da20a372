//! Rows as a workbook, with the cells at fault in orange. Text is always written as text, and never as a formula.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rust_xlsxwriter::{Color, Format, Workbook, Worksheet, XlsxError};

use super::batch::as_exported;
use super::options::Written;
use super::sink::Sink;
use crate::backend::RowSet;
use crate::error::{Error, Result, fail};
use crate::outcome::Highlight;
use crate::plan::{Field, MICROS_PER_DAY, Storage, Value, WrittenNumbers};
use crate::runtime::Progress;
use crate::text::{grouped, shortened};

/// Below the header.
const MOST_ROWS: u64 = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const MOST_CHARACTERS: usize = 32_767;
/// A workbook is built in memory.
const MOST_CELLS: u64 = 20_000_000;
/// A spreadsheet keeps fifteen digits.
const EXACT_BELOW: u128 = 1_000_000_000_000_000;
const ORANGE: Color = Color::RGB(0xff_b3_66);
/// The number that a spreadsheet gives to 1970-01-01.
const EPOCH: f64 = 25_569.0;
/// From March 1900, before which its calendar is wrong, to the end of 9999.
const DAYS: std::ops::Range<f64> = 61.0..2_958_466.0;

#[derive(Clone, Copy)]
enum Shown {
    General,
    Whole,
    Date,
    Timestamp,
    Time,
}

enum Cell<'a> {
    Blank,
    Boolean(bool),
    Number(f64, Shown),
    Text(Cow<'a, str>),
}

fn failed(error: XlsxError) -> Error {
    Error::new("can't write the rows as xlsx: ").quoting(error)
}

pub fn write(
    rows: &dyn RowSet,
    highlight: &Highlight,
    limit: Option<u64>,
    out: &mut Sink,
    progress: &Progress,
) -> Result<Written> {
    let selection = rows.selection();
    // A computed field is no part of an export, unless it is the one at fault.
    let columns: BTreeSet<usize> = (0..selection.exported_columns()).chain(highlight.columns()).collect();
    let (fields, count) = (selection.fields(), rows.count().min(limit.unwrap_or(u64::MAX)));
    let most = MOST_ROWS.min(MOST_CELLS / columns.len().max(1) as u64);
    if count > most || columns.len() > MOST_COLUMNS {
        fail!(
            "{} rows of {} columns are too many for a sheet",
            grouped(count),
            grouped(columns.len() as u64),
            help = "pass --limit {most}, or write CSV or Parquet"
        );
    }
    let plain = ["General", "0", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss"]
        .map(|code| Format::new().set_num_format(code));
    let styles = [plain.clone(), plain.map(|style| style.set_background_color(ORANGE))];
    let (mut sheet, mut written, mut cut) = (Worksheet::new(), Written::default(), BTreeSet::new());
    for (at, field) in (0..).zip(columns.iter().map(|column| &fields[*column])) {
        sheet.write_string_with_format(0, at, &field.name, &Format::new().set_bold()).map_err(failed)?;
    }
    let tested = highlight.marks.iter().flat_map(|mark| &mark.when).map(|(column, _)| *column);
    let wanted = Vec::from_iter(columns.iter().copied().chain(tested).collect::<BTreeSet<_>>());
    rows.stream(&wanted, progress, &mut |mut page| {
        page.truncate((count - written.rows) as usize);
        let numbers: Option<Vec<u64>> = page.iter().map(|row| Some(row.place.as_ref()?.index)).collect();
        for (at, &column) in (0..).zip(&columns) {
            let field = &fields[column];
            let mut values = Vec::from_iter(page.iter().map(|row| as_exported(row.cells[column].clone(), field)));
            let spelled =
                WrittenNumbers::of_field(&selection.scope.table, field).filter(|_| selection.is_source_rows());
            let codes = spelled.filter(WrittenNumbers::is_uneven).zip(numbers.as_ref());
            codes.iter().try_for_each(|(column, numbers)| column.restore(numbers, values.iter_mut()))?;
            for (line, (row, value)) in (written.rows as u32 + 1..).zip(page.iter().zip(&values)) {
                let style = |shown: Shown| &styles[usize::from(highlight.marks(column, &row.cells))][shown as usize];
                match cell(value, field, codes.is_some()) {
                    Cell::Blank => sheet.write_blank(line, at, style(Shown::General)),
                    Cell::Boolean(flag) => sheet.write_boolean_with_format(line, at, flag, style(Shown::General)),
                    Cell::Number(number, shown) => sheet.write_number_with_format(line, at, number, style(shown)),
                    Cell::Text(text) => {
                        let kept = shortened(&text, MOST_CHARACTERS);
                        cut.extend((kept != text).then_some(&field.name));
                        sheet.write_string_with_format(line, at, kept, style(Shown::General))
                    }
                }
                .map_err(failed)?;
            }
        }
        written.rows += page.len() as u64;
        Ok(if written.rows < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    sheet.set_freeze_panes(1, 0).map_err(failed)?.set_autofit_max_width(360).autofit();
    sheet.autofilter(0, 0, written.rows as u32, columns.len().saturating_sub(1) as u16).map_err(failed)?;
    let mut workbook = Workbook::new();
    workbook.push_worksheet(sheet);
    out.send(&workbook.save_to_buffer().map_err(failed)?)?;
    let most = grouped(MOST_CHARACTERS as u64);
    written
        .notes
        .extend(cut.into_iter().map(|name| format!("'{name}' has text that is cut to a cell's {most} characters")));
    Ok(written)
}

/// What a spreadsheet would change is written as text.
fn cell<'a>(value: &'a Value, field: &Field, may_be_code: bool) -> Cell<'a> {
    let day =
        value.as_micros().map(|micros| EPOCH + micros as f64 / MICROS_PER_DAY as f64).filter(|day| DAYS.contains(day));
    match (value, day) {
        (Value::Null, _) => Cell::Blank,
        (Value::Boolean(flag), _) => Cell::Boolean(*flag),
        (Value::Text(text) | Value::Nested(text), _) => Cell::Text(Cow::Borrowed(text)),
        (Value::Integer(number), _) if u128::from(number.unsigned_abs()) < EXACT_BELOW => {
            Cell::Number(*number as f64, Shown::Whole)
        }
        (Value::Decimal(number), _) if !may_be_code && number.reduced().units.unsigned_abs() < EXACT_BELOW => {
            Cell::Number(number.to_f64(), Shown::General)
        }
        (Value::Float(number), _) if number.is_finite() => Cell::Number(*number, Shown::General),
        (Value::Date(_), Some(day)) => Cell::Number(day, Shown::Date),
        (Value::Timestamp(_), _) if field.storage == Storage::Zoned => Cell::Text(format!("{value}+00:00").into()),
        (Value::Timestamp(micros), Some(day)) if micros % 1000 == 0 => Cell::Number(day, Shown::Timestamp),
        (Value::Time(micros), _) if micros % 1000 == 0 => {
            Cell::Number(*micros as f64 / MICROS_PER_DAY as f64, Shown::Time)
        }
        _ => Cell::Text(value.to_string().into()),
    }
}
