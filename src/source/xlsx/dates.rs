//! Dates that were typed as text, in a column of date cells. They are rewritten as the date cells are spelled.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use polars::prelude::IntoColumn;

use crate::error::Result;
use crate::plan::{ReadOptions, Storage, Type};
use crate::source::bytes::Bytes;
use crate::source::context::ReadContext;
use crate::source::delimited::{DelimitedTable, push_quoted};
use crate::source::names::quoted;
use crate::source::typing::{Builder, Candidate, Cell, Spellings, Tally, decide};
use crate::source::values::to_values;

/// Longer text is no date.
const LONGEST_DATE: usize = 64;

/// The date cells of a column, and its other cells.
#[derive(Default)]
struct MixedColumn {
    texts: IndexSet<String>,
    has_long_text: bool,
    has_date_cells: bool,
    /// Whether a date cell's day could not be a month.
    has_late_day: bool,
}

/// A copy of the table's rows with the dates in these columns respelled, if any of them has such dates.
pub fn respelled(
    table: &DelimitedTable,
    columns: &BTreeSet<usize>,
    context: &ReadContext,
    notes: &mut Vec<String>,
) -> Result<Option<Bytes>> {
    let forced = context.forced_types(&table.names);
    let may_be_dates = |column: &usize| forced.get(*column).is_some_and(|ty| ty.is_none_or(Type::is_temporal));
    let mut mixed: Vec<_> =
        columns.iter().copied().filter(may_be_dates).map(|at| (at, MixedColumn::default())).collect();
    if mixed.is_empty() {
        return Ok(None);
    }
    table.visit_rows(|cells| {
        mixed.iter_mut().for_each(|(at, column)| column.add(cells[*at]));
        context.progress.check()
    })?;
    // The zone is applied later, to all the cells alike.
    let spellings = Spellings::new(&ReadOptions { timezone: None, ..context.options.clone() })?;
    let mut dates = HashMap::new();
    for (at, column) in mixed {
        if let Some(respelled) = column.dates(&table.names[at], table, &spellings, notes)? {
            dates.insert(at, respelled);
        }
    }
    if dates.is_empty() {
        return Ok(None);
    }
    let (mut copy, mut line) = (context.spool.writer(&table.bytes), Vec::new());
    table.visit_rows(|cells| {
        line.clear();
        for (at, cell) in cells.iter().enumerate() {
            match dates.get(&at).filter(|_| cell.quoted).and_then(|dates| dates.get(&cell.to_text())) {
                Some(date) => line.extend_from_slice(date.as_bytes()),
                None if cell.quoted => push_quoted(&mut line, &cell.to_text()),
                None => line.extend_from_slice(cell.text()),
            }
            line.push(if at + 1 < cells.len() { b',' } else { b'\n' });
        }
        copy.push(&line)
    })?;
    copy.finish().map(Some)
}

/// The day of text that starts as `2025-12-31`.
fn iso_day(text: &[u8]) -> Option<&[u8]> {
    let [_, _, _, _, b'-', _, _, b'-', _, _] = text.get(..10)? else { return None };
    text[..4].iter().all(u8::is_ascii_digit).then_some(&text[8..10])
}

impl MixedColumn {
    fn add(&mut self, cell: Cell) {
        match (cell.quoted, iso_day(cell.text())) {
            (false, Some(day)) => {
                self.has_date_cells = true;
                self.has_late_day |= day > b"12".as_slice();
            }
            (true, None) if cell.len > LONGEST_DATE => self.has_long_text = true,
            (true, None) if !self.has_long_text => _ = self.texts.insert(cell.to_text()),
            _ => {}
        }
    }

    /// Each text with its new spelling, if all are dates by the rules for any other column.
    fn dates(
        self,
        name: &str,
        table: &DelimitedTable,
        spellings: &Spellings,
        notes: &mut Vec<String>,
    ) -> Result<Option<HashMap<String, String>>> {
        if !self.has_date_cells || self.has_long_text {
            return Ok(None);
        }
        let cells = || self.texts.iter().map(|text| Cell::of(Some(text), true));
        let mut tally = Tally::default();
        tally.add(cells(), 0, (spellings, table.style, None));
        let candidate = Candidate {
            name: name.to_owned(),
            tally,
            forced: None,
            has_blanks: false,
            has_semicolons: false,
            by_separator: None,
        };
        let mut guesses = Vec::new();
        let decided = decide(vec![candidate], spellings, &[], &mut guesses)?.remove(0);
        if !decided.field.ty.is_temporal() || decided.field.storage == Storage::Zoned {
            return Ok(None);
        }
        let mut builder = Builder::new(&decided, spellings, table.style, self.texts.len());
        let Some(()) = builder.extend(cells()) else { return Ok(None) };
        let values = to_values(&builder.finish().into_column(), decided.field.ty)?;
        notes.extend(guesses);
        // A spreadsheet that expects the other order takes 03/04 for a date, wrongly, and leaves 22/04 as text.
        let doubt = if self.has_late_day {
            ""
        } else {
            "; no date cell has a day above 12, so the spreadsheet may have swapped their days and months"
        };
        notes.push(format!("{}: some dates are text and others are date cells{doubt}", quoted(name)));
        let dates = self.texts.into_iter().zip(values).filter(|(_, value)| !value.is_null());
        Ok(Some(dates.map(|(text, value)| (text, value.to_string())).collect()))
    }
}
