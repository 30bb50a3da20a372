//! Looks for incidents after a run, and folds and unfolds them.

use std::sync::Arc;

use crate::error::{Result, fail};
use crate::insight;
use crate::run::CheckRun;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, CheckState, Pane};

/// In files they are sought unasked. In a warehouse that takes queries, so it waits for the key.
pub fn settle(app: &mut App) {
    let has_results = app.board.entries.iter().any(|entry| entry.run.is_some());
    if has_results && !app.board.incidents.is_sought && !app.is_running() && !app.quitting {
        seek(app, false);
    }
}

fn seek(app: &mut App, in_warehouses: bool) {
    let Some(suite) = app.suite.clone() else { return };
    let board = &mut app.board;
    board.incidents.is_sought = true;
    let is_wanted = |entry: &&CheckState| in_warehouses || !board.datasets[entry.dataset].is_remote;
    let checks: Vec<Arc<CheckRun>> =
        board.entries.iter().filter(is_wanted).filter_map(|entry| entry.run.clone()).collect();
    let datasets = Vec::from_iter(board.datasets.iter().filter_map(|dataset| dataset.outcome.clone()));
    let work = move |worker: &Worker<App>| {
        Ok(insight::incidents(&Vec::from_iter(checks.iter().map(Arc::as_ref)), &datasets, &worker.progress))
    };
    app.jobs.replace(Lane::Incidents, "comparing the checks", work, move |app, found| match found {
        Ok(_) if !app.suite.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, &suite)) => {}
        Ok(found) => {
            if in_warehouses && found.is_empty() {
                app.tell("No two checks fail on the same rows");
            }
            if found != app.board.incidents.found {
                app.board.incidents.found = found;
                app.board.list(app.board.selected());
            }
        }
        Err(error) => app.show_error(error),
    });
}

pub fn toggle(app: &mut App) -> Result<()> {
    match app.board.selected().filter(|check| app.board.incidents.of(*check).is_some()) {
        Some(check) => {
            app.board.incidents.toggle(check);
            app.board.list(Some(check));
            (app.moved, app.focus) = (true, Pane::Checks);
        }
        None if app.board.is_remote() && !app.is_running() => seek(app, true),
        None => fail!("no other check fails on the same rows as this one"),
    }
    Ok(())
}

/// Whether the cursor was on an incident's line.
pub fn unfold_at_cursor(app: &mut App) -> bool {
    app.focus == Pane::Checks && app.board.folded_incident().is_some() && toggle(app).is_ok()
}

/// So that a search finds the checks inside them.
pub fn unfold_matching(app: &mut App, needle: &str) {
    let board = &mut app.board;
    let before = board.incidents.unfolded.len();
    for (check, entry) in board.entries.iter().enumerate() {
        let holds = || format!("{}\n{}\n{}", entry.id, entry.rule, entry.fields()).to_lowercase().contains(needle);
        if board.incidents.folded(check).is_some() && holds() {
            board.incidents.toggle(check);
        }
    }
    if board.incidents.unfolded.len() > before {
        board.list(board.selected());
    }
}
