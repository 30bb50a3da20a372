//! The one step that changes the state: a message becomes an action, and then the state is settled for drawing.

mod across;
mod actions;
mod chart;
mod check_menus;
mod columns;
mod decide;
mod decide_incident;
mod diff;
mod drafts;
mod incidents;
mod mouse;
mod narrowed;
mod navigate;
mod reveal;
mod revise;
mod rows;
pub mod runs;
mod search;
mod sheets;
mod standing;
mod take;
mod undo;

pub use actions::quit;
use crossterm::event::{Event, KeyEvent, KeyEventKind};
use ratatui::layout::Rect;

use super::jobs::{Lane, Reply};
use super::keys;
use super::state::{App, Fetch, Layout, Pane, PaneContents};
use super::view;
use crate::error::Result;
use crate::insight::Chart;

pub fn input(app: &mut App, event: Event) {
    settle(app);
    let outcome = match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            app.notice = None;
            press(app, key)
        }
        Event::Mouse(event) => mouse::handle(app, event),
        Event::Paste(text) => {
            app.prompt.iter_mut().for_each(|prompt| prompt.paste(&text));
            Ok(())
        }
        Event::Resize(width, height) => {
            app.screen = Rect::new(0, 0, width, height);
            app.refresh_sheet();
            Ok(())
        }
        _ => Ok(()),
    };
    outcome.unwrap_or_else(|error| app.show_error(error));
}

pub fn reply(app: &mut App, reply: Reply<App>) {
    if let Some(change) = app.jobs.accept(reply) {
        change(app);
        app.refresh_sheet();
    }
}

fn press(app: &mut App, key: KeyEvent) -> Result<()> {
    if app.prompt.as_mut().is_some_and(|prompt| prompt.edit(key)) {
        return Ok(());
    }
    keys::action(key).map_or(Ok(()), |action| actions::act(app, action))
}

/// Makes the layout, the scrolling and the jobs follow from the selection. It reads no data.
pub fn settle(app: &mut App) {
    if app.board.unlisted {
        app.board.list(app.board.selected().filter(|_| app.moved));
    }
    follow_selection(app);
    incidents::settle(app);
    across::settle(app);
    columns::settle(app);
    rows::offer_data(app);
    let statuses =
        app.board.current().zip(app.records.grid()).map_or(0, |(entry, grid)| view::status_width(entry, grid));
    app.records.grid_mut().into_iter().for_each(|grid| grid.status_width = statuses);
    let longest = app.board.datasets.iter().map(|dataset| super::paint::text_width(&dataset.name)).max();
    let needs = PaneContents {
        banner_lines: view::banner_lines(app).len(),
        datasets: app.board.dataset_lines.len(),
        longest_dataset: longest.unwrap_or(0),
        checks: app.board.entries.len(),
        focus: app.focus,
        zoomed: app.zoomed,
    };
    app.layout = Layout::new(app.screen, &needs);
    for pane in Pane::ALL.into_iter().filter(|pane| !app.layout.list(*pane).is_empty()) {
        let (area, (_, length)) = (app.layout.list(pane), app.cursor(pane));
        match (pane, app.records.grid_mut()) {
            (Pane::Datasets, _) => app.board.dataset.reveal(length, area.height.into()),
            (Pane::Checks, _) => app.board.checks.reveal(length, area.height.into()),
            (Pane::Anomalies, _) => app.board.anomaly.reveal(length, area.height.into()),
            (Pane::Rows, Some(grid)) => {
                grid.cursor.reveal(length, area.height.into());
                grid.reveal_column(area.width.into());
            }
            (Pane::Rows, None) => app.records.chart.iter_mut().for_each(|state| state.reveal(app.layout.inside(pane))),
        }
    }
    rows::load_pages(app);
    sheets::settle(app);
}

fn follow_selection(app: &mut App) {
    let (selected, is_remote) = (app.board.selected(), app.board.is_remote());
    let is_blank = app.records.stack.is_empty() && app.records.chart.is_none();
    let has_come = is_blank && app.board.run().is_some_and(|run| run.evidence.is_some() || Chart::exists_for(run));
    if selected != app.records.owner || has_come {
        let fetch = if is_remote { Fetch::Held } else { Fetch::Allowed };
        app.records.turn_to(selected, app.board.run(), fetch);
        app.jobs.abandon(Lane::Query);
        app.jobs.abandon(Lane::Follow);
        app.clear_marks();
        let plain = app.records.grid().filter(|grid| grid.is_plain()).map(|grid| grid.cursor.at);
        let row = plain.or(app.row_anomaly()).unwrap_or(0);
        let is_record = app.board.anomalies().get(row).is_some_and(|anomaly| anomaly.record.is_some());
        app.board.anomaly.at = if is_record { row } else { 0 };
        navigate::go_to_first_new(app);
        app.refresh_sheet();
    }
}
