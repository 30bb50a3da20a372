//! A sheet's cells in order, and each one as text.

use std::collections::HashSet;
use std::io::{BufReader, Write};

use calamine::{DataRef, ExcelDateTime, Xlsx};

use super::archive::damaged;
use crate::error::Result;
use crate::source::context::ReadContext;
use crate::source::delimited::push_quoted;
use crate::source::{bytes, limits};

pub type Workbook<'a> = Xlsx<BufReader<bytes::Reader<'a>>>;

/// As many as Excel has.
const SHEET_ROWS: u32 = 1 << 20;

/// Calls `visit` with the row, column and value of each cell that has one, in order. A formula that was saved
/// without its value comes as an empty cell.
pub fn each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    context: &ReadContext,
    mut visit: impl FnMut(u32, u32, &DataRef) -> Result<()>,
) -> Result<()> {
    each_cell_with_formula(workbook, sheet, context, |row, column, value, _| visit(row, column, value))
}

/// The same, and whether the cell has a formula.
pub fn each_cell_with_formula(
    workbook: &mut Workbook,
    sheet: &str,
    context: &ReadContext,
    mut visit: impl FnMut(u32, u32, &DataRef, bool) -> Result<()>,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut last = None;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        let (row, column) = cell.pos;
        if last.replace((row, column)) >= Some((row, column)) || row >= SHEET_ROWS {
            return Err(damaged("its cells are out of order"));
        }
        limits::check_columns(column as usize + 1)?;
        context.progress.check()?;
        if !matches!(cell.value, DataRef::Empty) || cell.formula.is_some() {
            visit(row, column, &cell.value, cell.formula.is_some())?;
        }
    }
    Ok(())
}

pub fn has_value(workbook: &mut Workbook, sheet: &str) -> Result<bool> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        if !matches!(cell.get_value(), DataRef::Empty) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether one of the sheet's first rows has all of these names, or most and little else, and another row follows it.
/// Where their table `is_long`, a first row that is as wide and has numbers other than years goes on with it too.
pub fn has_same_table(
    workbook: &mut Workbook,
    sheet: &str,
    names: &[String],
    (is_stacked, is_long): (bool, bool),
) -> Result<bool> {
    const FIRST_ROWS: usize = 30;
    let names: HashSet<String> = names.iter().map(|name| name.trim().to_lowercase()).collect();
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut shared, mut width, mut at, mut rows) = (0, 0, 0, 0);
    let mut has_number = false;
    while let Some(cell) = cells.next_cell().map_err(damaged)?.filter(|_| rows <= FIRST_ROWS) {
        let mut text = Vec::new();
        push_cell(&mut text, cell.get_value());
        if text.is_empty() {
            continue;
        }
        if cell.get_position().0 != at {
            let goes_on = is_long && at == 0 && has_number && width == names.len() && width > 1;
            if goes_on || shared > 0 && 4 * shared >= 3 * names.len().max(width) || shared >= names.len().max(3) {
                return Ok(true);
            }
            (shared, width, at, rows) = (0, 0, cell.get_position().0, rows + 1);
        }
        let text = String::from_utf8_lossy(&text).trim_matches('"').trim().to_lowercase();
        // Under two header rows, a name ends with the lower one's cell.
        let ends_so = |name: &String| {
            is_stacked && name.strip_suffix(&text).is_some_and(|upper| upper.ends_with([' ', '_', '.']))
        };
        shared += usize::from(names.contains(&text) || names.iter().any(ends_so));
        has_number |= matches!(cell.get_value(), DataRef::Float(number) if !(1900.0..2100.0).contains(number));
        width += 1;
    }
    Ok(false)
}

pub fn push_cell(line: &mut Vec<u8>, value: &DataRef) {
    // Writing to a vector can't fail.
    _ = match value {
        DataRef::Int(number) => write!(line, "{number}"),
        DataRef::Float(number) if number.abs() < 1e18 && number.fract() == 0.0 => write!(line, "{}", *number as i64),
        DataRef::Float(number) => write!(line, "{number:?}"),
        DataRef::Bool(flag) => write!(line, "{flag}"),
        DataRef::DateTime(moment) => write!(line, "{}", spelled(moment)),
        DataRef::Error(error) => write!(line, "{error}"),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            return push_quoted(line, text);
        }
        DataRef::SharedString(text) => return push_quoted(line, text),
        DataRef::Empty => return,
    };
}

fn spelled(moment: &ExcelDateTime) -> String {
    /// The serial number of 10000-01-01.
    const END: f64 = 2_958_466.0;
    let serial = moment.as_f64();
    if !(0.0..END).contains(&serial) {
        return format!("{serial:?}");
    }
    let clock = |hour: u64, minute: u64, second: u64, milli: u64| match milli {
        0 => format!("{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{hour:02}:{minute:02}:{second:02}.{milli:03}"),
    };
    if moment.is_duration() || serial < 1.0 {
        let millis = (serial * 86_400_000.0).round() as u64;
        return clock(millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year:04}-{month:02}-{day:02} {}", clock(hour.into(), minute.into(), second.into(), milli.into()))
        }
    }
}
