//! A scanned file of delimited rows, and the reading of its parts.

use polars::prelude::Series;

use super::batch::{Layout, RowBatch};
use super::details::FormatDetails;
use super::quoting::Quoting;
use super::scan::{Scan, Scanned, Scanner, with_bytes};
use crate::error::Result;
use crate::plan::EmptyIsNull;
use crate::runtime::processor::with_newer_instructions;
use crate::source::bytes::{Bytes, changed};
use crate::source::context::ReadContext;
use crate::source::typing::{Builder, Cell, Decided, Quotes, Spellings, Style, Tally};

pub type DoubtfulCells = std::collections::BTreeMap<usize, (u32, String)>;

pub struct DelimitedTable {
    pub bytes: Bytes,
    pub layout: Layout,
    pub scan: Scan,
    pub details: FormatDetails,
    pub names: Vec<String>,
    pub style: Style,
    /// Whether `""` was taken for NULL because the file has no other way to write it.
    pub quotes_everything: bool,
    /// What the file has besides these rows that may be data too.
    pub caveats: Vec<String>,
    /// For a column of a workbook, the sheet's first row whose cell may not be a value, and why.
    pub doubtful_cells: DoubtfulCells,
}

impl DelimitedTable {
    /// Over a copy with commas between its cells, quotes round its text, and its data from `start` on.
    pub fn of_copy(
        bytes: Bytes,
        start: u64,
        names: Vec<String>,
        details: FormatDetails,
        context: &ReadContext,
    ) -> Result<Self> {
        let quotes = if matches!(details, FormatDetails::Workbook(_)) { Quotes::MarkText } else { Quotes::MarkStrings };
        let trim = context.options.trim == Some(true);
        let layout = Layout { delimiter: b',', quoting: Quoting::STANDARD, width: names.len().max(1), trim, quotes };
        let mut forced = context.forced_types(&names);
        forced.resize(layout.width, None);
        let Scanned::Whole(scan) =
            Scanner { bytes: &bytes, layout, forced, watch_spaces: false, watch_quotes: false, header: None, context }
                .scan(start)?
        else {
            return Err(changed());
        };
        // A bare empty cell is the format's own null.
        let empty =
            context.options.empty_is_null.filter(|empty| *empty == EmptyIsNull::All).unwrap_or(EmptyIsNull::Bare);
        let style = Style { trim, empty, quotes };
        Ok(Self {
            bytes,
            layout,
            scan: *scan,
            details,
            names,
            style,
            quotes_everything: false,
            caveats: Vec::new(),
            doubtful_cells: DoubtfulCells::new(),
        })
    }

    pub fn part_rows(&self) -> Vec<usize> {
        self.scan.chunks.iter().map(|chunk| chunk.rows).collect()
    }

    pub fn tally(&self, column: usize) -> &Tally {
        &self.scan.tallies[column]
    }

    pub fn has_semicolons(&self) -> bool {
        self.layout.delimiter == b';'
    }

    /// Whether the column has cells that are `''` if it is text.
    pub fn has_blanks(&self, column: usize) -> bool {
        let (tally, Style { trim, empty, .. }) = (self.tally(column), self.style);
        tally.quoted_empty && empty != EmptyIsNull::All
            || tally.bare_empty && empty == EmptyIsNull::None
            || tally.only_spaces && (!trim || empty == EmptyIsNull::None)
    }

    /// Whether the column holds lists or objects, and whether it holds anything else.
    pub fn nesting(&self, column: usize) -> (bool, bool) {
        match &self.details {
            FormatDetails::Json(details) => (details.columns[column].has_nested, details.columns[column].has_scalars),
            _ => (false, self.tally(column).values() > 0),
        }
    }

    pub fn visit_rows(&self, mut visit: impl FnMut(&[Cell]) -> Result<()>) -> Result<()> {
        for chunk in &self.scan.chunks {
            with_bytes(&self.bytes, chunk.bytes.clone(), |bytes| {
                let (mut batch, mut left) = (RowBatch::new(bytes, self.layout), chunk.rows);
                while left > 0 {
                    if batch.advance(left).is_err() || batch.rows() == 0 {
                        return Err(changed());
                    }
                    (0..batch.rows()).try_for_each(|row| visit(&batch.row(row).collect::<Vec<_>>()))?;
                    left -= batch.rows();
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn read(
        &self,
        part: usize,
        columns: &[(usize, &Decided)],
        rows: Option<&[u32]>,
        spellings: &Spellings,
    ) -> Result<Vec<Series>> {
        let chunk = &self.scan.chunks[part];
        if columns.is_empty() {
            return self.bytes.verify().map(|()| Vec::new());
        }
        let height = rows.map_or(chunk.rows, <[u32]>::len);
        let needed = rows.map_or(chunk.rows, |rows| rows.last().map_or(0, |last| *last as usize + 1));
        let mut builders: Vec<_> =
            columns.iter().map(|(_, column)| Builder::new(column, spellings, self.style, height)).collect();
        with_bytes(&self.bytes, chunk.bytes.clone(), |bytes| {
            simdutf8::basic::from_utf8(bytes).map_err(|_| changed())?;
            let mut batch = RowBatch::new(bytes, self.layout);
            let (mut done, mut ahead) = (0, rows);
            while done < needed {
                if batch.advance(needed - done).is_err() || batch.rows() == 0 {
                    return Err(changed());
                }
                done += batch.rows();
                let selected = ahead.map(|rows| rows.split_at(rows.partition_point(|row| (*row as usize) < done)));
                ahead = selected.map(|(_, later)| later);
                for (builder, (column, _)) in builders.iter_mut().zip(columns) {
                    let built = match selected {
                        Some((rows, _)) => builder.extend(batch.selected(*column, rows)),
                        None => with_newer_instructions(
                            #[inline(always)]
                            || builder.extend(batch.column(*column)),
                        ),
                    };
                    built.ok_or_else(changed)?;
                }
            }
            Ok(())
        })?;
        Ok(builders.into_iter().map(Builder::finish).collect())
    }
}

/// Appends text as a quoted cell of a copy.
pub fn push_quoted(row: &mut Vec<u8>, text: &str) {
    row.push(b'"');
    for (index, piece) in text.split('"').enumerate() {
        row.extend_from_slice(if index > 0 { b"\"\"" } else { b"" });
        row.extend_from_slice(piece.as_bytes());
    }
    row.push(b'"');
}
