//! Keeps other panes true to a grid that is narrowed or sorted: its explanation, and the row of the selected anomaly.

use crate::error::{Result, fail};
use crate::insight::{self, Explanation};
use crate::plan::{Rows, Selection};
use crate::run::{CheckRun, Evidence};
use crate::runtime::Progress;
use crate::triage::RowReader;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, GridContent, RowsKind, Topic};

/// Whether the explanation is that of a narrowed grid. It is sought only when asked for.
pub fn seek_explanation(app: &mut App) -> bool {
    let is_asked = app.overlay.as_ref().is_some_and(|overlay| overlay.topic == Topic::Explain);
    let grid = app.explained_grid();
    let is_narrowed = grid.is_some();
    let wanted = grid.filter(|grid| is_asked && grid.explanation.is_none()).map(|grid| (grid.id, grid.content.clone()));
    let id = wanted.as_ref().map(|(id, _)| *id);
    if std::mem::replace(&mut app.explaining_grid, id) == id {
        return is_narrowed;
    }
    app.explaining = None;
    app.jobs.abandon(Lane::Explain);
    if let Some(((id, content), check)) = wanted.zip(app.board.run().cloned()) {
        let work = move |worker: &Worker<App>| explain(&check, &content, &worker.progress);
        app.jobs.replace(Lane::Explain, "looking for a pattern", work, move |app, explanation| {
            app.explaining_grid = None;
            if let Some(grid) = app.records.grid_mut().filter(|grid| grid.id == id) {
                grid.explanation = Some(explanation);
            }
        });
    }
    is_narrowed
}

/// The narrowing goes for the rows that pass too, or it would itself be named as the cause.
fn explain(check: &CheckRun, content: &GridContent, progress: &Progress) -> Result<Explanation> {
    let (evidence, shown) = (check.evidence()?, content.unsorted.selection());
    let failed = if content.kind == RowsKind::Failed { shown } else { evidence.rows.selection() };
    let mut rows = match (&failed.rows, shown.narrowing.clone()) {
        (Rows::Where(_) | Rows::Orphaned { .. }, Some(narrowing)) if !narrowing.can_fail() => {
            let scope = failed.scope.narrowed(narrowing);
            evidence.backend.select(Selection::new(scope, failed.rows.clone()), progress)?
        }
        _ if failed.repeated_rows().is_some() => {
            fail!("only all of the duplicated values can be explained", help = "take the narrowing off with Esc")
        }
        _ if content.kind == RowsKind::Failed => content.unsorted.clone(),
        (_, Some(narrowing)) if failed.is_source_rows() => evidence.rows.narrowed(narrowing, progress)?,
        _ => fail!("these are not the check's failed rows", help = "go back to those with v"),
    };
    if let Some(file) = &content.file {
        rows = rows.within_file(file)?;
    }
    insight::explain(&CheckRun { evidence: Some(Evidence { rows, ..evidence.clone() }), ..check.clone() }, progress)
}

/// Moves the grid's cursor to the row of the selected Record anomaly, wherever the order has put it.
pub fn follow_anomaly(app: &mut App) {
    let (anomaly, is_remote) = (app.board.anomaly.at, app.board.is_remote());
    let Some((check, grid)) = app.board.run().cloned().zip(app.records.grid_mut()) else { return };
    if !matches!(grid.content.kind, RowsKind::Failed | RowsKind::All) {
        return;
    }
    if let Some(position) = grid.position_of(anomaly) {
        grid.cursor.at = position;
        return app.jobs.abandon(Lane::Follow);
    }
    let (id, rows, is_complete) = (grid.id, grid.content.rows.clone(), grid.is_complete());
    let done = move |app: &mut App, found: Result<Option<usize>>| {
        let Some(grid) = app.records.grid_mut().filter(|grid| grid.id == id && app.board.anomaly.at == anomaly) else {
            return;
        };
        match found {
            Ok(Some(position)) => grid.cursor.at = position,
            Ok(None) => app.tell("Its row is not among those on screen. Enter takes the narrowing off"),
            Err(error) => app.show_error(error),
        }
    };
    if is_complete {
        return done(app, Ok(None));
    }
    // In a warehouse, each step would fetch rows.
    if is_remote && app.focus != crate::tui::state::Pane::Rows {
        return app.tell("Its row has not been fetched. Enter finds it");
    }
    let work = move |worker: &Worker<App>| RowReader::new(&check)?.find(&*rows, anomaly, &worker.progress);
    app.jobs.replace(Lane::Follow, "finding its row", work, done);
}
