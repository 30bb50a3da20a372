//! A few failed rows of each failing check, with the columns that say most about them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::error::Result;
use crate::insight::Chart;
use crate::outcome::{Row, Status};
use crate::plan::{Expr, Sample, Value};
use crate::run::{Evidence, Run};
use crate::runtime::Progress;
use crate::text::{printable, shortened};

/// How much of the failed rows a report has room for.
#[derive(Clone, Copy)]
pub struct Room {
    pub rows: usize,
    pub columns: usize,
    pub cell_characters: usize,
}

impl Room {
    pub const TERMINAL: Self = Self { rows: 3, columns: 6, cell_characters: 32 };
    pub const PAGE: Self = Self { rows: 8, columns: 10, cell_characters: 80 };
}

/// In a warehouse each excerpt is a query, and nobody reads more of them than this.
const CHECKS: usize = 50;

#[derive(Clone)]
pub struct Excerpt {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// The failed rows that it leaves out.
    pub more: u64,
}

#[derive(Clone)]
pub struct Cell {
    /// Safe for a terminal.
    pub text: String,
    pub at_fault: bool,
    pub numeric: bool,
}

/// By the check's position in the suite.
pub fn of_failures(
    run: &Run,
    charts: &HashMap<usize, Chart>,
    room: Room,
    progress: &Progress,
) -> HashMap<usize, Result<Excerpt>> {
    let mut failing: Vec<_> = run.checks.iter().filter(|check| check.outcome.status != Status::Pass).collect();
    failing.sort_by_key(|check| check.outcome.status);
    let with_rows = failing
        .into_iter()
        .filter_map(|check| Some((check.index, check.evidence.as_ref().filter(|found| found.rows.count() > 0)?)));
    let mut excerpts = HashMap::new();
    let mut by_backend: HashMap<*const (), Vec<(usize, Evidence, Sample)>> = HashMap::new();
    let mut totals = HashMap::new();
    for (index, all) in with_rows.take(CHECKS) {
        match charts.get(&index).map_or(Ok(Some(all.clone())), |chart| of_latest_failure(chart, all, progress)) {
            Ok(Some(evidence)) => {
                let tested = evidence.highlight.marks.iter().flat_map(|mark| &mark.when).map(|(tested, _)| *tested);
                let columns: BTreeSet<usize> = tested.chain(columns_to_show(&evidence, room)).collect();
                let sample = Sample::new(room.rows, Vec::from_iter(columns));
                totals.insert(index, all.rows.count());
                by_backend.entry(Arc::as_ptr(&evidence.backend).cast()).or_default().push((index, evidence, sample));
            }
            Ok(None) => {}
            Err(error) => _ = excerpts.insert(index, Err(error)),
        }
    }
    for checks in by_backend.into_values() {
        let wanted: Vec<_> = checks.iter().map(|(_, evidence, sample)| (&*evidence.rows, sample)).collect();
        for ((index, evidence, _), rows) in checks.iter().zip(checks[0].1.backend.first_rows(&wanted, progress)) {
            let width = evidence.rows.selection().fields().len();
            let rows = rows.map(|rows| Vec::from_iter(rows.iter().map(|row| row.to_row(width))));
            excerpts.insert(
                *index,
                rows.map(|rows| excerpt(evidence, &columns_to_show(evidence, room), &rows, totals[index], room)),
            );
        }
    }
    excerpts
}

/// The rows with cells at fault in the group and period that the report leads with. `None` if no cell is at fault, as
/// for a row count: three of its rows would say nothing.
fn of_latest_failure(chart: &Chart, all: &Evidence, progress: &Progress) -> Result<Option<Evidence>> {
    let (at, selection) = (chart.latest_failure(), all.rows.selection());
    let Some(within) = chart.condition(at, &[at.step]).filter(|_| selection.is_source_rows()) else {
        return Ok(Some(all.clone()));
    };
    let Ok(own) = chart.rows(at) else { return Ok(None) };
    let mut conditions = vec![within];
    if !own.are_failed_rows() {
        let Some((column, test)) = chart.signal(at).and_then(|signal| signal.cells.as_ref()) else { return Ok(None) };
        conditions.push(test.condition(selection.column(*column)?));
    }
    let rows = all.rows.narrowed(Expr::all(conditions), progress)?;
    Ok((rows.count() > 0).then(|| Evidence { rows, highlight: own.highlight, ..all.clone() }))
}

/// The key and the cells at fault, then the first of the others.
fn columns_to_show(evidence: &Evidence, room: Room) -> Vec<usize> {
    let selection = evidence.rows.selection();
    let key = selection.key().into_iter();
    let mut columns: BTreeSet<usize> = key.chain(evidence.highlight.columns()).take(2 * room.columns).collect();
    for position in (0..selection.fields().len()).filter(|_| selection.diff().is_none()) {
        if columns.len() < room.columns {
            columns.insert(position);
        }
    }
    columns.into_iter().collect()
}

fn excerpt(evidence: &Evidence, columns: &[usize], page: &[Row], failed_rows: u64, room: Room) -> Excerpt {
    let fields = evidence.rows.selection().fields();
    let placed = page.iter().any(|row| row.place.is_some());
    let several_files = evidence.rows.count_by_file().len() > 1;
    let rows = page.iter().map(|row| {
        let place = row.place.as_ref().map(|place| {
            let text =
                if several_files { format!("{}:{}", printable(&place.file), place.row) } else { place.row.to_string() };
            Cell { text, at_fault: false, numeric: true }
        });
        let cell = |position: &usize| {
            let value = &row.cells[*position];
            Cell {
                text: shown(value, room),
                at_fault: evidence.highlight.marks(*position, &row.cells),
                numeric: fields[*position].ty.is_numeric(),
            }
        };
        place.into_iter().chain(columns.iter().map(cell)).collect()
    });
    let names = columns
        .iter()
        .map(|position| printable(&shortened(&fields[*position].name, room.cell_characters)).into_owned());
    Excerpt {
        header: placed.then(|| "row".to_owned()).into_iter().chain(names).collect(),
        rows: rows.collect(),
        more: failed_rows.saturating_sub(page.len() as u64),
    }
}

/// Text gets quotes where it could be taken for NULL or has spaces that would not show.
fn shown(value: &Value, room: Room) -> String {
    let text = printable(&shortened(&value.to_string(), room.cell_characters)).into_owned();
    let unclear = value.as_text().is_some_and(|text| text.is_empty() || text == "NULL" || text.trim() != text);
    if unclear { format!("'{text}'") } else { text }
}
