//! Moving within and between the panes, drilling in and backing out.

use super::{chart, narrowed, rows};
use crate::error::Result;
use crate::tui::jobs::Lane;
use crate::tui::keys::Motion;
use crate::tui::state::{App, Fetch, Pane, Topic, moved};

pub fn step(app: &mut App, pane: Pane, motion: Motion) {
    let page = usize::from(app.layout.list(pane).height);
    match (pane, motion) {
        (Pane::Rows, _) if app.shown_chart().is_some() => chart::step(app, motion),
        (Pane::Datasets, Motion::Right) => focus(app, Pane::Checks),
        (Pane::Checks, Motion::Left) => focus(app, Pane::Datasets),
        (Pane::Anomalies, Motion::Left) => focus(app, Pane::Checks),
        (Pane::Checks | Pane::Anomalies, Motion::Right) => focus(app, Pane::Rows),
        (_, Motion::Left | Motion::Right | Motion::FirstColumn | Motion::LastColumn) => step_sideways(app, motion),
        _ => {
            let (cursor, length) = app.cursor(pane);
            go_to(app, pane, moved(cursor.at, motion, length, page));
        }
    }
}

pub fn step_sideways(app: &mut App, motion: Motion) {
    let Some(grid) = app.records.grid_mut() else { return chart::step(app, motion) };
    let along = match motion {
        Motion::Left => Motion::Up,
        Motion::Right => Motion::Down,
        Motion::FirstColumn => Motion::Top,
        _ => Motion::Bottom,
    };
    grid.column = moved(grid.column, along, grid.order.len(), 1);
    grid.aimed = true;
}

pub fn go_to(app: &mut App, pane: Pane, position: usize) {
    app.moved = true;
    place(app, pane, position);
}

/// Cursors that are still at the top go to the first new anomaly, else to the first that is active.
pub fn go_to_first_new(app: &mut App) {
    if app.records.chart.is_some() {
        return chart::go_to_latest_new(app);
    }
    let at_top =
        app.board.anomaly.at == 0 && app.records.grid().is_none_or(|grid| grid.cursor.at == 0 && grid.is_plain());
    let Some(entry) = app.board.current().filter(|_| at_top) else { return };
    let first = entry.active().find(|anomaly| entry.is_new(*anomaly)).or(entry.active().next()).unwrap_or(0);
    place(app, Pane::Anomalies, first);
    app.board.anomaly.top = first;
    app.records.grid_mut().into_iter().for_each(|grid| grid.cursor.top = grid.cursor.at);
}

/// An anomaly moves together with its row, or with its point of the chart.
fn place(app: &mut App, pane: Pane, position: usize) {
    let is_record = app.board.anomalies().get(position).is_some_and(|anomaly| anomaly.record.is_some());
    match pane {
        Pane::Datasets => app.board.choose_dataset(position),
        Pane::Checks => app.board.checks.at = position,
        Pane::Anomalies => {
            app.board.anomaly.at = position;
            chart::follow_anomaly(app);
            match app.records.grid_mut().filter(|_| is_record) {
                Some(grid) if grid.is_plain() => grid.cursor.at = position,
                Some(_) => narrowed::follow_anomaly(app),
                None => {}
            }
        }
        Pane::Rows => {
            let Some(grid) = app.records.grid_mut() else { return };
            grid.cursor.at = position;
            let anomaly = if is_record && grid.is_plain() { Some(position) } else { app.row_anomaly() };
            app.board.anomaly.at = anomaly.unwrap_or(app.board.anomaly.at);
            app.jobs.abandon(Lane::Follow);
        }
    }
}

pub fn focus(app: &mut App, pane: Pane) {
    app.moved = true;
    app.focus = pane;
    if let Some(grid) = app.records.grid_mut().filter(|grid| pane == Pane::Rows && grid.fetch == Fetch::Held) {
        grid.fetch = Fetch::Allowed;
    }
}

pub fn cycle(app: &mut App, steps: usize) {
    focus(app, Pane::ALL[(app.focus as usize + steps) % Pane::ALL.len()]);
}

/// The keys stay in their pane, so that the next one takes no more than it would have.
pub fn step_check(app: &mut App, motion: Motion) {
    step(app, Pane::Checks, motion);
    app.search = None;
    if !app.zoomed && app.focus == Pane::Datasets {
        app.focus = Pane::Checks;
    }
}

pub fn open(app: &mut App) -> Result<()> {
    if super::incidents::unfold_at_cursor(app) {
        return Ok(());
    }
    match app.focus {
        Pane::Datasets => focus(app, Pane::Checks),
        Pane::Checks if app.records.chart.is_some() => {
            focus(app, if app.board.anomalies().is_empty() { Pane::Rows } else { Pane::Anomalies });
        }
        Pane::Anomalies if app.records.chart.is_some() => chart::open_rows(app)?,
        Pane::Rows if app.shown_chart().is_some() => chart::open_rows(app)?,
        _ => open_in_grid(app),
    }
    Ok(())
}

fn open_in_grid(app: &mut App) {
    let Some(grid) = app.records.grid_mut() else { return app.toggle_sheet(Topic::About) };
    let was_fetching = std::mem::replace(&mut grid.fetch, Fetch::Allowed) == Fetch::Allowed;
    match app.focus {
        Pane::Checks if !app.board.anomalies().is_empty() => focus(app, Pane::Anomalies),
        Pane::Rows if was_fetching => rows::open_row(app),
        Pane::Anomalies if app.board.current_anomaly().is_some_and(|anomaly| anomaly.record.is_some()) => {
            focus(app, Pane::Rows);
            if app.records.is_derived() && app.row_anomaly() != Some(app.board.anomaly.at) {
                app.jobs.abandon(Lane::Query);
                app.records.leave_derived();
                app.tell("Back to all of the failed rows");
            }
            go_to(app, Pane::Anomalies, app.board.anomaly.at);
        }
        _ => focus(app, Pane::Rows),
    }
}

pub fn back(app: &mut App) {
    match app.cancellable() {
        Some(lane) => cancel(app, lane),
        None if app.has_marks() => app.clear_marks(),
        None if app.search.is_some() => app.search = None,
        None if app.records.is_derived() => drop(app.records.stack.pop()),
        None => match app.focus {
            Pane::Rows if !app.board.anomalies().is_empty() => focus(app, Pane::Anomalies),
            Pane::Rows | Pane::Anomalies => focus(app, Pane::Checks),
            _ if app.zoomed => app.zoomed = false,
            _ => focus(app, Pane::Datasets),
        },
    }
}

fn cancel(app: &mut App, lane: Lane) {
    match lane {
        // These two say for themselves how far they got.
        Lane::Run | Lane::Export if !app.jobs.has_waiting(lane) => return app.jobs.interrupt(lane),
        Lane::Page => app.records.grid_mut().into_iter().for_each(|grid| grid.fetch = Fetch::Held),
        _ => {}
    }
    app.jobs.abandon(lane);
    app.tell("Cancelled");
}
