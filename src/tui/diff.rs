//! How a diff's rows are shown: one column for each field, with the old value beside the new where they differ.

use ratatui::style::Style;

use super::cell;
use super::paint::{Spans, cut, span, width};
use super::theme::Theme;
use crate::outcome::{Highlight, Row};
use crate::plan::{Change, Diff, OWN, TARGET, Value};

const ARROW: &str = " → ";
const ARROW_WIDTH: usize = 3;

/// The columns to show, and how many of them stay put. The fields with changes come first, the most changed ahead.
pub fn order(diff: &Diff, highlight: &Highlight) -> (Vec<usize>, usize) {
    let changed = highlight.columns().into_iter().filter_map(|column| diff.field_at(column));
    let fields: indexmap::IndexSet<usize> = changed.chain(0..diff.fields.len()).collect();
    let columns = diff.identity().into_iter().chain(fields.into_iter().map(|field| diff.value_column(field, OWN)));
    (columns.collect(), if diff.is_keyed { diff.identity().len() } else { 1 })
}

/// The column whose value is on screen in this one: the target's, in a row that the dataset lacks.
pub fn shown_column(diff: &Diff, row: &Row, column: usize) -> usize {
    match (diff.field_at(column), Change::of_cell(&row.cells[Diff::CHANGE_COLUMN])) {
        (Some(field), Some(Change::Added)) => diff.value_column(field, TARGET),
        (Some(field), Some(Change::Repeated)) if row.cells[column].is_null() => diff.value_column(field, TARGET),
        _ => column,
    }
}

/// The old and the new value in this column, if they differ.
pub fn changed_values<'r>(diff: &Diff, row: &'r Row, column: usize) -> Option<[&'r Value; 2]> {
    let field = diff.field_at(column).filter(|field| row.cells[diff.flag_column(*field)] == Value::Boolean(true))?;
    Some([OWN, TARGET].map(|side| &row.cells[diff.value_column(field, side)]))
}

/// A cell, made to fit this room where that keeps what has changed in sight.
pub fn brief(diff: &Diff, row: &Row, column: usize, room: usize, theme: &Theme) -> Spans {
    let change = Change::of_cell(&row.cells[Diff::CHANGE_COLUMN]);
    if let (Diff::CHANGE_COLUMN, Some(change)) = (column, change) {
        let (sign, style) = match change {
            Change::Changed => ('~', Style::new()),
            Change::Removed => ('−', theme.fail),
            Change::Added => ('+', theme.pass),
            Change::Repeated => ('!', theme.warn),
        };
        return vec![span(format!("{sign} {}", change.name()), style)];
    }
    let Some(values) = changed_values(diff, row, column) else {
        let value = &row.cells[shown_column(diff, row, column)];
        // The rows of a repeated key have no one value, which is not the same as NULL.
        let is_unknown = change == Some(Change::Repeated) && value.is_null() && diff.field_at(column).is_some();
        return if is_unknown { Spans::new() } else { cell::brief(value, theme) };
    };
    let [mut old, mut new] = values.map(|value| cell::brief(value, theme));
    let room = room.saturating_sub(ARROW_WIDTH);
    if width(&old) + width(&new) > room {
        [old, new] = from_first_difference(values).map_or([old, new], |ends| ends.map(|end| cell::brief(&end, theme)));
        old = cut(old, (room / 2).max(room.saturating_sub(width(&new))));
        new = cut(new, room.saturating_sub(width(&old)));
    }
    [old, vec![span(ARROW, Style::new())], new].concat()
}

/// Both values without most of a long start that they share.
fn from_first_difference(values: [&Value; 2]) -> Option<[Value; 2]> {
    const KEPT: usize = 3;
    let [old, new] = values.map(cell::text_of);
    let shared = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let dropped = shared.checked_sub(KEPT).filter(|dropped| *dropped > 1)?;
    Some([old, new].map(|text| Value::Text(format!("…{}", String::from_iter(text.chars().skip(dropped))))))
}

/// Makes room for the cells as they are shown.
pub fn widen(diff: &Diff, rows: &[Row], widths: &mut [usize]) {
    let theme = Theme::new(super::theme::Choice::Mono, false);
    let fields = (0..diff.fields.len()).map(|field| diff.value_column(field, OWN));
    for column in fields.chain([Diff::CHANGE_COLUMN]).filter(|_| !rows.is_empty()) {
        widths[column] = rows.iter().map(|row| width(&brief(diff, row, column, usize::MAX, &theme))).max().unwrap_or(0);
    }
}
