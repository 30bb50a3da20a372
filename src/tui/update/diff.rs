//! The key for differences: it leads from a reconciliation to them, and narrows them to one kind.

use super::rows;
use crate::error::{Result, fail};
use crate::plan::{Change, Diff, OWN};
use crate::tui::state::{App, GridContent, RowsKind};

pub fn act(app: &mut App) -> Result<()> {
    if app.shown_diff().is_some() { narrow(app) } else { open_reconciled(app) }
}

/// In a column that has changes, to the rows in which it changed. Elsewhere, to the row's kind of change.
fn narrow(app: &mut App) -> Result<()> {
    let (Some((diff, summary)), grid, row) = (app.shown_diff(), app.grid()?, app.row()?) else { return Ok(()) };
    let has_changes = |field: &usize| summary.counts.cells[*field] > 0;
    let field = grid.field().and_then(|column| diff.field_at(column)).filter(has_changes);
    let (condition, words) = match (field, Change::of_cell(&row.cells[Diff::CHANGE_COLUMN])) {
        (Some(field), _) => (diff.is_changed_in(field), format!("{} changed", diff.fields[field].names[OWN])),
        (None, Some(change)) => (diff.is(change), format!("{} = '{}'", diff.change.name, change.name())),
        (None, None) => return Ok(()),
    };
    if grid.content.trail.contains(&words) {
        return Ok(());
    }
    rows::narrow(app, condition, words)
}

fn open_reconciled(app: &mut App) -> Result<()> {
    let Some(sides) = app.board.finished()?.sides.clone() else {
        fail!("this key is for a reconciliation or a diff, which compare two datasets");
    };
    app.records.leave_derived();
    rows::show(app, "comparing the two sides", false, 0, move |progress| {
        let found = sides.differences(progress)?;
        let content = GridContent::new(RowsKind::Value, found.rows, found.highlight);
        Ok(GridContent { diff: Some(found.summary.into()), ..content })
    });
    Ok(())
}
