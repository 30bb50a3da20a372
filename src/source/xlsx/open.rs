//! Opens a sheet of a workbook by copying its cells into rows.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::ops::RangeInclusive;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::archive::{awaits_calculation, check_size, damaged};
use super::cells::{Workbook, each_cell, each_cell_with_formula, has_same_table, has_value, push_cell};
use super::dates;
use super::tables::{DeclaredTable, declared_tables};
use crate::error::{Result, fail};
use crate::plan::ReadOptions;
use crate::source::bytes::Bytes;
use crate::source::context::ReadContext;
use crate::source::delimited::{
    DelimitedTable, DoubtfulCells, FileStart, FormatDetails, Quoting, WorkbookDetails, crop,
};
use crate::source::typing::Tally;
use crate::source::{limits, names};
use crate::text::{counted, suggestion};

/// A title is never further above its table than this.
const TITLE_GAP: u32 = 20;

/// The rows and columns that hold values.
struct Extent {
    rows: u64,
    columns: RangeInclusive<u32>,
    cells: u64,
}

/// The cells that are read.
struct Area {
    sheet: String,
    rows: RangeInclusive<u32>,
    columns: RangeInclusive<u32>,
    /// Whether the workbook says that the first row is the header.
    is_declared: bool,
    caveat: Option<String>,
}

pub fn open(bytes: Bytes, context: &ReadContext, notes: &mut Vec<String>) -> Result<DelimitedTable> {
    let options = context.options;
    let has_merges = check_size(&bytes, context)?;
    let mut workbook: Workbook = Xlsx::new(BufReader::with_capacity(1 << 16, bytes.reader())).map_err(damaged)?;
    let area = choose_area(&mut workbook, &bytes, context, notes)?;
    log::debug!(
        "reading the sheet '{}' from row {}, in the columns {:?}",
        area.sheet,
        area.rows.start() + 1,
        area.columns
    );
    let CopiedCells { copy, mixed_columns, mut doubtful_cells, first_rows, empty_rows } =
        copy_cells(&mut workbook, &area, &bytes, context)?;
    if copy.len() == 0 {
        fail!("read.skip_rows leaves no rows");
    }
    let is_placed = area.is_declared || options.skip_rows.is_some();
    let rest = ReadOptions { delimiter: Some(b','), skip_rows: is_placed.then_some(0), ..options.clone() };
    let head = FileStart::read(&copy, 0, 0, (b',', Quoting::STANDARD), &rest)?;
    head.note_layout(options, notes);
    let mut written = head.written_names(options.trim == Some(true), options);
    let header = Vec::from_iter(written.iter().filter(|name| !name.trim().is_empty()).cloned());
    let names = names::usable(&written, &mut Vec::new());
    let repeated = repeats_header(&copy, &head, options)?.then(|| {
        "a row repeats the header, and is read as data; give each table of the sheet a sheet of its own".to_owned()
    });
    let choices = if options.sheet.is_none() { filled_sheets(&mut workbook) } else { Vec::new() };
    let details = FormatDetails::Workbook(WorkbookDetails { sheet: area.sheet.clone(), choices });
    let mut table = DelimitedTable::of_copy(copy, head.data_start(options), names, details, context)?;
    if let Some(copy) = dates::respelled(&table, &mixed_columns, context, notes)? {
        table = DelimitedTable::of_copy(copy, 0, table.names, table.details, context)?;
    }
    crop(&mut written, &mut table.scan, options, notes);
    table.names = names::usable(&written, notes);
    if workbook.has_1904_epoch() && table.scan.tallies.iter().any(Tally::has_serial_dates) {
        fail!(
            "the workbook counts its days from 1904, so read.types can't make dates of its numbers",
            help = "format those cells as dates in the spreadsheet"
        );
    }
    if empty_rows > 0 {
        notes.push(format!("{} left out (read.keep_empty_rows)", counted(empty_rows, "empty row")));
    }
    table.note_total(notes)?;
    if has_merges
        && let Some((_, first_row)) = first_rows.iter().find(|(offset, _)| *offset >= head.data_start(options))
    {
        let forced = context.forced_types(&table.names);
        for (row, column) in merged_cells(&mut workbook, &area, *first_row, table.scan.rows)? {
            let doubt = "merged cells, of which all but the first are read as NULL; unmerge and fill them, or give \
                         the column a type in read.types";
            if forced.get(column) == Some(&None) {
                doubtful_cells.entry(column).or_insert_with(|| (row + 1, doubt.to_owned()));
            }
        }
    }
    let alike = if options.sheet.is_none() {
        sheets_alike(&mut workbook, &area.sheet, (&header, table.scan.rows), options)
    } else {
        None
    };
    Ok(DelimitedTable {
        caveats: [area.caveat, head.caveat(options), repeated, alike].into_iter().flatten().collect(),
        doubtful_cells,
        ..table
    })
}

fn filled_sheets(workbook: &mut Workbook) -> Vec<String> {
    let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let mut names = Vec::from_iter(visible.map(|sheet| sheet.name.clone()));
    names.retain(|name| has_value(workbook, name).unwrap_or(false));
    names
}

/// As where tables were pasted one below the other.
fn repeats_header(copy: &Bytes, head: &FileStart, options: &ReadOptions) -> Result<bool> {
    let first = &head.sniffed.lines[0];
    if options.header == Some(false) || first.cells.len() < 2 {
        return Ok(false);
    }
    let line = copy.read_up_to(head.start + first.start as u64, first.end - first.start)?;
    Ok(copy.find(&[b"\n", line.trim_ascii_end(), b"\n"].concat(), head.data_start(options) - 1)?.is_some())
}

/// The sheet's row and the area's column of each cell of data that spans several rows, from the top, and of each one
/// that a neighbour spans. One that spans the whole table, or lies in its last row, is a heading or a remark.
fn merged_cells(workbook: &mut Workbook, area: &Area, first_row: u32, rows: u64) -> Result<BTreeSet<(u32, usize)>> {
    let (first, last) = area.columns.clone().into_inner();
    let mut found = BTreeSet::new();
    for cells in workbook.merge_cells_by_sheet_name(&area.sheet).map_err(damaged)? {
        let ((top, left), (bottom, right)) = (cells.start, cells.end);
        if (first_row..*area.rows.end()).contains(&top) && area.columns.contains(&left) {
            let is_remark = left == first && right >= last || u64::from(top - first_row) + 1 >= rows;
            let beside = (left + 1..=right.min(last)).filter(|_| !is_remark);
            let columns = (bottom > top).then_some(left).into_iter().chain(beside);
            found.extend(columns.map(|column| (top, (column - first) as usize)));
        }
    }
    Ok(found)
}

/// Other visible sheets with the same header, as where there is one for each month.
fn sheets_alike(
    workbook: &mut Workbook,
    sheet: &str,
    (header, rows): (&[String], u64),
    options: &ReadOptions,
) -> Option<String> {
    /// A shorter table is not carried on to another sheet.
    const LONG_TABLE: u64 = 1000;
    let visible = workbook.sheets_metadata().iter().filter(|other| other.visible == SheetVisible::Visible);
    let mut others: Vec<String> = visible.map(|other| other.name.clone()).filter(|other| other != sheet).collect();
    others.retain(|other| {
        has_same_table(workbook, other, header, (options.header_rows > Some(1), rows >= LONG_TABLE)).unwrap_or(false)
    });
    (!others.is_empty()).then(|| {
        let (others, sheet) = (names::listed(&others), names::quoted(sheet));
        format!(
            "not read, though with the same header or columns as {sheet}: {others}; give each sheet a dataset, with read.sheet"
        )
    })
}

/// The table that `read.sheet` names, else the sheet's first declared table, else the whole sheet.
fn choose_area(workbook: &mut Workbook, bytes: &Bytes, context: &ReadContext, notes: &mut Vec<String>) -> Result<Area> {
    let options = context.options;
    let mut tables = declared_tables(workbook, bytes)?;
    let skipped = u32::try_from(options.skip_rows.unwrap_or(0)).unwrap_or(u32::MAX - 1);
    let area_of = |table: &DeclaredTable, caveat| Area {
        sheet: table.sheet.clone(),
        rows: skipped.max(*table.rows.start())..=*table.rows.end(),
        columns: table.columns.clone(),
        is_declared: true,
        caveat,
    };
    let is_wanted = |name: &String| options.sheet.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(name));
    if !workbook.sheet_names().iter().any(is_wanted)
        && let Some(table) = tables.iter_mut().find(|table| is_wanted(&table.name))
    {
        table.grow(workbook, context)?;
        return Ok(area_of(table, None));
    }
    let (sheet, extent, passed_over) = choose_sheet(workbook, context, notes)?;
    tables.retain(|table| table.sheet == sheet);
    let is_layout_given = options.skip_rows.is_some()
        || options.header == Some(false)
        || options.header_rows.is_some_and(|rows| rows > 1);
    let is_only_table = tables.len() == 1;
    if let Some(table) = tables.first_mut().filter(|_| !is_layout_given) {
        let outside = table.grow(workbook, context)?;
        // A small table beside the data, such as a list of codes, is not what the sheet is about.
        let is_aside =
            is_only_table && outside.data_rows > u64::from(table.rows.end() - table.rows.start()).max(TITLE_GAP.into());
        if !is_aside {
            notes.extend(table.note(&outside));
            return Ok(area_of(table, table.caveat(&outside).or(passed_over)));
        }
    }
    Ok(Area { sheet, rows: skipped..=u32::MAX, columns: extent.columns, is_declared: false, caveat: passed_over })
}

/// Also gives a caveat where an earlier sheet may be the table, without its rows.
fn choose_sheet(
    workbook: &mut Workbook,
    context: &ReadContext,
    notes: &mut Vec<String>,
) -> Result<(String, Extent, Option<String>)> {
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
        return Ok((name.to_owned(), extent, None));
    }
    // The first visible sheet that holds a table rather than a few lines of notes, else the first with any values.
    let mut chosen: Option<(&str, Extent)> = None;
    let mut bare_header = None;
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let Some(extent) = measure(workbook, &sheet.name, context)? else { continue };
        let is_table = extent.rows > 1 && (extent.cells > extent.rows || extent.rows > 20);
        bare_header = bare_header.or((extent.rows == 1 && extent.cells > 2).then_some(&sheet.name));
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
    let passed_over = bare_header.filter(|other| *other != name).map(|other| {
        format!(
            "the earlier sheet {} has a header and no rows; name the one that is meant in read.sheet",
            names::quoted(other)
        )
    });
    Ok((name.to_owned(), extent, passed_over))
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

struct CopiedCells {
    copy: Bytes,
    /// The columns of the copy that have both date cells and text with digits.
    mixed_columns: BTreeSet<usize>,
    doubtful_cells: DoubtfulCells,
    /// For the rows among which the data starts, the offset in the copy and the sheet's row.
    first_rows: Vec<(u64, u32)>,
    /// Those between the table's rows that were left out.
    empty_rows: u64,
}

fn copy_cells(workbook: &mut Workbook, area: &Area, original: &Bytes, context: &ReadContext) -> Result<CopiedCells> {
    let (first, last) = area.columns.clone().into_inner();
    let (mut with_dates, mut with_digits) = (BTreeSet::new(), BTreeSet::new());
    // Empty rows are left out as blank lines are, but for a single column's NULLs, and those that set a title apart.
    let keeps_gaps = first == last || context.options.keep_empty_rows;
    let mut copy = context.spool.writer(original);
    let mut line = Vec::new();
    let mut at: Option<(u32, u32)> = None;
    let (mut in_table, mut is_labelled) = (false, false);
    let (mut filled, mut empty_rows) = (0, 0);
    let (mut doubtful_cells, mut first_rows) = (DoubtfulCells::new(), Vec::new());
    let end_row = |line: &mut Vec<u8>, column: u32| {
        line.extend(std::iter::repeat_n(b',', (last - column) as usize).chain([b'\n']))
    };
    let has_placeholders = awaits_calculation(original);
    each_cell_with_formula(workbook, &area.sheet, context, |row, column, value, is_formula| {
        if !area.rows.contains(&row) || !area.columns.contains(&column) {
            return Ok(());
        }
        let has_digits = |text: &str| text.bytes().any(|byte| byte.is_ascii_digit());
        match value {
            DataRef::Empty => fail!(
                "a formula in row {} of the sheet '{}' was saved without its value",
                row + 1,
                area.sheet,
                help = "open the workbook in a spreadsheet, and save it"
            ),
            DataRef::Error(error) if !context.options.null_values.contains(&error.to_string()) => {
                let doubt = || {
                    format!("the spreadsheet's error {error}, which was taken for a value; list it in read.null_values")
                };
                doubtful_cells.entry((column - first) as usize).or_insert_with(|| (row + 1, doubt()));
            }
            DataRef::Float(0.0) | DataRef::Int(0) if is_formula && has_placeholders => {
                let doubt =
                    "a formula whose 0 may never have been calculated; open the workbook in a spreadsheet, and save it";
                doubtful_cells.entry((column - first) as usize).or_insert_with(|| (row + 1, doubt.to_owned()));
            }
            DataRef::DateTime(_) => _ = with_dates.insert((column - first) as usize),
            DataRef::String(text) if has_digits(text) => _ = with_digits.insert((column - first) as usize),
            DataRef::SharedString(text) if has_digits(text) => _ = with_digits.insert((column - first) as usize),
            _ => {}
        }
        line.clear();
        let from = match at {
            Some((current, from)) if current == row => from,
            Some((current, from)) => {
                end_row(&mut line, from);
                in_table |= filled * 2 > last - first + 1 && !(is_labelled && filled == 2) || row - current > TITLE_GAP;
                filled = 0;
                if keeps_gaps || !in_table {
                    line.extend(std::iter::repeat_n(b'\n', (row - current - 1) as usize));
                } else {
                    empty_rows += u64::from(row - current - 1);
                }
                first
            }
            None => first,
        };
        if filled == 0 && copy.len() < FileStart::BYTES as u64 {
            first_rows.push((copy.len() + line.len() as u64, row));
        }
        line.extend(std::iter::repeat_n(b',', column.saturating_sub(from) as usize));
        push_cell(&mut line, value);
        is_labelled = if filled == 0 { line.ends_with(b":\"") } else { is_labelled && !line.ends_with(b":\"") };
        (at, filled) = (Some((row, column)), filled + 1);
        if copy.len() > limits::WORKBOOK_BYTES {
            fail!("the sheet unpacks to more than {}, which is the limit", limits::size(limits::WORKBOOK_BYTES));
        }
        copy.push(&line)
    })?;
    line.clear();
    at.inspect(|(_, column)| end_row(&mut line, *column));
    copy.push(&line)?;
    Ok(CopiedCells {
        copy: copy.finish()?,
        mixed_columns: &with_dates & &with_digits,
        doubtful_cells,
        first_rows,
        empty_rows,
    })
}
