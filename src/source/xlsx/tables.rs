//! The tables that a workbook declares, which say exactly where on a sheet the data is.

use std::collections::BTreeSet;
use std::io::BufReader;
use std::ops::RangeInclusive;

use calamine::DataRef;
use quick_xml::events::{BytesStart, Event};

use super::archive::damaged;
use super::cells::{Workbook, each_cell};
use crate::error::Result;
use crate::source::bytes::Bytes;
use crate::source::context::ReadContext;
use crate::source::names::quoted;
use crate::text::counted;

/// Rows and columns count from 0.
#[derive(Clone)]
pub struct DeclaredTable {
    pub name: String,
    pub sheet: String,
    /// From the header to the last row of data.
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<u32>,
    totals_rows: u32,
}

/// What a sheet holds outside a table.
#[derive(Default)]
pub struct Outside {
    cells: u64,
    /// The rows with enough of those cells to be data, and not a title or a remark.
    pub data_rows: u64,
}

/// Those with a header, from the top of their sheet down. The library gives a table's range only with all its cells.
pub fn declared_tables(workbook: &mut Workbook, bytes: &Bytes) -> Result<Vec<DeclaredTable>> {
    let mut archive = zip::ZipArchive::new(BufReader::new(bytes.reader())).map_err(damaged)?;
    let mut tables = Vec::new();
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        if name.contains("/tables/") && name.ends_with(".xml") {
            tables.extend(read_table(quick_xml::Reader::from_reader(BufReader::new(part))));
        }
    }
    // The cells can be read even if the declarations can't.
    if tables.is_empty() || workbook.load_tables().is_err() {
        return Ok(Vec::new());
    }
    let sheets = calamine::Reader::sheet_names(workbook);
    tables.retain_mut(|table| {
        let holder = sheets.iter().find(|sheet| workbook.table_names_in_sheet(sheet).contains(&&table.name));
        holder.inspect(|sheet| table.sheet.clone_from(sheet)).is_some()
    });
    tables.sort_by_key(|table| (*table.rows.start(), *table.columns.start()));
    Ok(tables)
}

fn read_table(mut xml: quick_xml::Reader<impl std::io::BufRead>) -> Option<DeclaredTable> {
    let mut buffer = Vec::new();
    loop {
        match xml.read_event_into(&mut buffer).ok()? {
            Event::Start(root) | Event::Empty(root) => return table_of(&root),
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn table_of(root: &BytesStart) -> Option<DeclaredTable> {
    let attribute = |name: &str| Some(root.try_get_attribute(name).ok()??.value.into_owned());
    let count = |name: &str, default: u32| attribute(name).map_or(Some(default), |count| count.parse().ok());
    let range = attribute("ref")?;
    let (first, last) = range.split_once(':')?;
    let ((top, left), (bottom, right)) = (cell_position(first)?, cell_position(last)?);
    let totals_rows = count("totalsRowCount", 0)?;
    let (rows, columns) = (top..=bottom.checked_sub(totals_rows)?, left..=right);
    let is_usable = count("headerRowCount", 1)? == 1 && !rows.is_empty() && !columns.is_empty();
    is_usable.then_some(DeclaredTable {
        name: attribute("displayName")?,
        sheet: String::new(),
        rows,
        columns,
        totals_rows,
    })
}

/// The row and column of a name such as `AB12`.
fn cell_position(name: &str) -> Option<(u32, u32)> {
    let (letters, digits) = name.split_at(name.find(|character: char| !character.is_ascii_uppercase())?);
    let letters = Some(letters).filter(|letters| letters.len() <= 3)?;
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

/// A sentence, a footnote, or a label with its text.
fn is_remark(text: &str) -> bool {
    text.split_whitespace().count() > 3 || text.starts_with('*') || text.contains(": ") || text.ends_with(':')
}

impl DeclaredTable {
    /// Takes in the rows and named columns that touch the table, since a program that appends them often leaves the
    /// declared range as it was.
    pub fn grow(&mut self, workbook: &mut Workbook, context: &ReadContext) -> Result<Outside> {
        let (top, sheet) = (*self.rows.start(), self.sheet.clone());
        let (mut named, mut outside) = (BTreeSet::new(), Outside::default());
        let (mut current_row, mut outside_in_row) = (0, 0);
        let mut last_data_row = None;
        each_cell(workbook, &sheet, context, |row, column, value| {
            if row == top {
                named.insert(column);
                return Ok(());
            }
            if row > top && !named.is_empty() {
                self.take_in_columns(&std::mem::take(&mut named));
            }
            let bottom = *self.rows.end();
            if self.columns.contains(&column) && row > top && row <= bottom.saturating_add(self.totals_rows.max(1)) {
                self.rows = top..=if self.totals_rows == 0 { bottom.max(row) } else { bottom };
                return Ok(());
            }
            (current_row, outside_in_row) = (row, if row == current_row { outside_in_row + 1 } else { 1 });
            let width = self.columns.end() - self.columns.start() + 1;
            outside.cells += 1;
            let is_wide = outside_in_row == if row < top { width.max(3) } else { width.min(2) };
            let is_remark = match value {
                DataRef::String(text) => is_remark(text),
                DataRef::SharedString(text) => is_remark(text),
                _ => false,
            };
            // Below the table, one value may be a row whose other fields are NULL.
            let is_data = is_wide || row > bottom && self.columns.contains(&column) && !is_remark;
            outside.data_rows += u64::from(is_data && last_data_row.replace(row) != Some(row));
            Ok(())
        })?;
        Ok(outside)
    }

    fn take_in_columns(&mut self, named: &BTreeSet<u32>) {
        let (mut left, mut right) = self.columns.clone().into_inner();
        while left > 0 && named.contains(&(left - 1)) {
            left -= 1;
        }
        while named.contains(&(right + 1)) {
            right += 1;
        }
        self.columns = left..=right;
    }

    pub fn note(&self, outside: &Outside) -> Option<String> {
        let totals = (self.totals_rows > 0).then(|| "its totals row".to_owned());
        let cells = (outside.cells > 0).then(|| format!("the {} round it", counted(outside.cells, "cell")));
        let left_out: Vec<String> = totals.into_iter().chain(cells).collect();
        let (name, left_out) = (quoted(&self.name), left_out.join(" and "));
        (!left_out.is_empty()).then(|| format!("read the sheet's table {name}, without {left_out} (read.skip_rows)"))
    }

    pub fn caveat(&self, outside: &Outside) -> Option<String> {
        (outside.data_rows > 0).then(|| {
            format!(
                "the sheet has {} outside its table {}, left out; name the table in read.sheet if that is right",
                counted(outside.data_rows, "row"),
                quoted(&self.name)
            )
        })
    }
}
