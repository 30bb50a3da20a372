//! Opens a sheet of a workbook by copying its cells into rows.

use std::io::{BufReader, Read, Write};
use std::ops::RangeInclusive;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::bytes::{self, Bytes};
use super::context::ReadContext;
use super::delimited::{DelimitedTable, FileStart, FormatDetails, crop, push_quoted};
use super::{limits, names};
use crate::error::{Error, Result, fail, invalid};
use crate::plan::ReadOptions;
use crate::text::suggestion;

type Workbook<'a> = Xlsx<BufReader<bytes::Reader<'a>>>;

/// As many as Excel has.
const SHEET_ROWS: u32 = 1 << 20;

/// A title is never further above its table than this.
const TITLE_GAP: u32 = 20;

/// The rows and columns that hold values.
struct Extent {
    rows: u64,
    columns: RangeInclusive<u32>,
    cells: u64,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    invalid!("it is cut off, damaged or no xlsx workbook ({cause})", help = "save it again from the spreadsheet")
}

pub fn open(bytes: Bytes, context: &ReadContext, notes: &mut Vec<String>) -> Result<DelimitedTable> {
    let options = context.options;
    check_size(&bytes, context)?;
    let mut workbook: Workbook = Xlsx::new(BufReader::with_capacity(1 << 16, bytes.reader())).map_err(damaged)?;
    let (sheet, extent) = choose_sheet(&mut workbook, context, notes)?;
    let copy = copy_cells(&mut workbook, &sheet, &extent, &bytes, context)?;
    if copy.len() == 0 {
        fail!("read.skip_rows leaves no rows");
    }
    let rest = ReadOptions { delimiter: Some(b','), skip_rows: options.skip_rows.map(|_| 0), ..options.clone() };
    let head = FileStart::read(&copy, 0, b',', &rest)?;
    head.note_layout(options, notes);
    let mut written = head.written_names(options.trim == Some(true), options);
    let names = names::usable(&written, &mut Vec::new());
    let mut table = DelimitedTable::of_copy(copy, head.data_start(options), names, FormatDetails::Workbook, context)?;
    crop(&mut written, &mut table.scan, options, notes);
    table.names = names::usable(&written, notes);
    table.note_total(notes)?;
    Ok(table)
}

/// Unpacks every part once without keeping it, since the sizes that an archive declares can't be trusted.
fn check_size(bytes: &Bytes, context: &ReadContext) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::with_capacity(1 << 16, bytes.reader())).map_err(damaged)?;
    let whole_limit = limits::WORKBOOK_BYTES.min(limits::unpacked_bytes(bytes.len()));
    let (mut left, mut has_workbook) = (whole_limit, false);
    for index in 0..archive.len() {
        context.progress.check()?;
        let part = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        has_workbook |= name.contains("workbook");
        // Pictures and pivot caches are never unpacked.
        if ["/media/", "pivotcache", "/embeddings/"].iter().any(|unread| name.contains(unread)) {
            continue;
        }
        let limit =
            if name.contains("worksheets/") { left } else { left.min(limits::workbook_part_bytes(bytes.len())) };
        let declared = part.size();
        let size = if declared > limit { declared } else { unpacked_size(part.take(limit + 1), context)? };
        if size > limit {
            let limit = limits::size(if limit == left { whole_limit } else { limit });
            fail!("the workbook unpacks to more than {limit}, which is the limit", help = "save the sheet as CSV");
        }
        left -= size;
    }
    if !has_workbook {
        fail!("it is a zip archive, but no xlsx workbook", help = "unpack it, or save the sheet as xlsx or CSV");
    }
    Ok(())
}

fn unpacked_size(mut part: impl Read, context: &ReadContext) -> Result<u64> {
    let mut buffer = vec![0; 1 << 16];
    let (mut size, mut since_tag) = (0, 0);
    loop {
        context.progress.check()?;
        let length = part.read(&mut buffer).map_err(damaged)?;
        since_tag = memchr::memrchr(b'<', &buffer[..length]).map_or(since_tag + length, |tag| length - tag);
        if since_tag > limits::RECORD_BYTES {
            fail!("a cell is longer than {}, which is the limit", limits::size(limits::RECORD_BYTES as u64));
        }
        if length == 0 {
            return Ok(size);
        }
        size += length as u64;
    }
}

fn choose_sheet(workbook: &mut Workbook, context: &ReadContext, notes: &mut Vec<String>) -> Result<(String, Extent)> {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    let all = || sheets.iter().map(|sheet| sheet.name.as_str());
    if let Some(wanted) = &context.options.sheet {
        let by_name =
            all().find(|name| name == wanted).or_else(|| all().find(|name| name.eq_ignore_ascii_case(wanted)));
        let Some(name) = by_name.or_else(|| all().nth(wanted.parse::<usize>().ok()?.checked_sub(1)?)) else {
            fail!("it has no sheet '{wanted}'", help = "{}", suggestion(wanted, all()));
        };
        let Some(extent) = measure(workbook, name, context)? else { fail!("the sheet '{name}' is empty") };
        return Ok((name.to_owned(), extent));
    }
    // The first visible sheet that holds a table rather than a few lines of notes, else the first with any values.
    let mut chosen: Option<(&str, Extent)> = None;
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let Some(extent) = measure(workbook, &sheet.name, context)? else { continue };
        let is_table = extent.rows > 1 && (extent.cells > extent.rows || extent.rows > 20);
        if is_table || chosen.is_none() {
            chosen = Some((&sheet.name, extent));
        }
        if is_table {
            break;
        }
    }
    let Some((name, extent)) = chosen else { fail!("the workbook is empty: no visible sheet has any values") };
    let others: Vec<&str> = all().filter(|other| *other != name).collect();
    if !others.is_empty() {
        notes.push(format!("read the sheet {}, and not {} (read.sheet)", names::quoted(name), names::listed(&others)));
    }
    Ok((name.to_owned(), extent))
}

/// Calls `visit` with the row, column and value of each cell that has one, in order.
fn each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    context: &ReadContext,
    mut visit: impl FnMut(u32, u32, &DataRef) -> Result<()>,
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
        match cell.value {
            DataRef::Empty if cell.formula.is_some() => fail!(
                "a formula in row {} of the sheet '{sheet}' was saved without its value",
                row + 1,
                help = "open the workbook in a spreadsheet, and save it"
            ),
            DataRef::Empty => {}
            value => visit(row, column, &value)?,
        }
    }
    Ok(())
}

fn measure(workbook: &mut Workbook, sheet: &str, context: &ReadContext) -> Result<Option<Extent>> {
    let (mut rows, mut cells, mut last_row) = (0, 0, None);
    let (mut first, mut last) = (u32::MAX, 0);
    each_cell(workbook, sheet, context, |row, column, _| {
        rows += u64::from(last_row.replace(row) != Some(row));
        (cells, first, last) = (cells + 1, first.min(column), last.max(column));
        Ok(())
    })?;
    Ok((cells > 0).then_some(Extent { rows, columns: first..=last, cells }))
}

fn copy_cells(
    workbook: &mut Workbook,
    sheet: &str,
    extent: &Extent,
    original: &Bytes,
    context: &ReadContext,
) -> Result<Bytes> {
    let (first, last) = (*extent.columns.start(), *extent.columns.end());
    let skipped = context.options.skip_rows.unwrap_or(0);
    // Empty rows are left out as blank lines are, but for a single column's NULLs, and those that set a title apart.
    let keeps_gaps = first == last || context.options.keep_empty_rows;
    let mut copy = context.spool.writer(original);
    let mut line = Vec::new();
    let mut at: Option<(u32, u32)> = None;
    let mut in_table = false;
    let mut filled = 0;
    let end_row = |line: &mut Vec<u8>, column: u32| {
        line.extend(std::iter::repeat_n(b',', (last - column) as usize).chain([b'\n']))
    };
    each_cell(workbook, sheet, context, |row, column, value| {
        if (row as usize) < skipped {
            return Ok(());
        }
        line.clear();
        let from = match at {
            Some((current, from)) if current == row => from,
            Some((current, from)) => {
                end_row(&mut line, from);
                in_table |= filled * 2 > last - first + 1 || row - current > TITLE_GAP;
                filled = 0;
                if keeps_gaps || !in_table {
                    line.extend(std::iter::repeat_n(b'\n', (row - current - 1) as usize));
                }
                first
            }
            None => first,
        };
        line.extend(std::iter::repeat_n(b',', column.saturating_sub(from) as usize));
        push_cell(&mut line, value);
        (at, filled) = (Some((row, column)), filled + 1);
        if copy.len() > limits::WORKBOOK_BYTES {
            fail!("the sheet unpacks to more than {}, which is the limit", limits::size(limits::WORKBOOK_BYTES));
        }
        copy.push(&line)
    })?;
    line.clear();
    at.inspect(|(_, column)| end_row(&mut line, *column));
    copy.push(&line)?;
    copy.finish()
}

fn push_cell(line: &mut Vec<u8>, value: &DataRef) {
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
