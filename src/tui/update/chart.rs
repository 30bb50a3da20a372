//! Moves a chart's cursor together with the anomalies and the rows, and opens the rows behind a point.

use ratatui::layout::Position;

use super::rows;
use crate::error::{Result, fail};
use crate::insight::ChartPoint;
use crate::tui::jobs::Lane;
use crate::tui::keys::Motion;
use crate::tui::state::{App, ChartState, ChartView, GridContent, Pane, RowsKind};

pub fn step(app: &mut App, motion: Motion) {
    let area = app.layout.inside(Pane::Rows);
    if let Some(to) = app.records.chart.as_ref().map(|state| state.after(motion, area)) {
        go_to(app, to);
    }
}

fn go_to(app: &mut App, to: ChartPoint) {
    let Some(state) = &mut app.records.chart else { return };
    // Rows that are still on their way would be those of the point just left.
    if state.at != to {
        app.jobs.abandon(Lane::Query);
    }
    (state.at, state.is_moved, app.moved) = (to, true, true);
    if let Some(anomaly) = state.chart.anomaly(to) {
        app.board.anomaly.at = anomaly;
    }
}

/// Goes to the selected anomaly. Rows that are open follow, but for a warehouse's, where each look is a query.
pub fn follow_anomaly(app: &mut App) {
    let Some(state) = &app.records.chart else { return };
    let Some(to) = state.chart.point_of_anomaly(app.board.anomaly.at) else { return };
    if state.chart.anomaly(state.at) == Some(app.board.anomaly.at) {
        return;
    }
    let stays_open = app.records.grid().is_some() && !app.board.is_remote();
    go_to(app, to);
    if !stays_open || load_rows(app).is_err() {
        app.records.stack.clear();
    }
}

/// Until the user moves, the cursors go to the latest new anomaly, else to the latest that is active.
pub fn go_to_latest_new(app: &mut App) {
    let (Some(state), Some(entry)) = (&mut app.records.chart, app.board.current()) else { return };
    if !state.is_moved {
        let all = state.chart.anomalies_latest_first();
        let active = || all.iter().copied().filter(|anomaly| entry.triage(*anomaly) == Default::default());
        let chosen = active().find(|anomaly| entry.is_new(*anomaly)).or_else(|| active().next());
        state.at = chosen.and_then(|anomaly| state.chart.point_of_anomaly(anomaly)).unwrap_or(state.at);
    }
    app.board.anomaly.at = state.chart.anomaly(state.at).unwrap_or(app.board.anomaly.at);
}

/// Puts the rows of the cursor's point in place of any grids, once they have come.
pub fn load_rows(app: &mut App) -> Result<()> {
    let Some(state) = &app.records.chart else { return Ok(()) };
    let (at, wanted) = (state.at, state.chart.rows(state.at)?);
    let kind = if wanted.are_failed_rows() { RowsKind::Failed } else { RowsKind::Value };
    rows::replace_grids(app, "opening its rows", move |progress| {
        let found = wanted.fetch(progress)?;
        Ok(GridContent { point: Some(at), ..GridContent::new(kind, found.rows, found.highlight) })
    });
    Ok(())
}

/// Enter on the chart or on an anomaly. The anomaly that stands for the unlisted ones opens all failed rows.
pub fn open_rows(app: &mut App) -> Result<()> {
    if app.focus == Pane::Anomalies && !app.board.anomalies().is_empty() {
        let is_located = |state: &ChartState| state.chart.point_of_anomaly(app.board.anomaly.at).is_some();
        if !app.records.chart.as_ref().is_some_and(is_located) {
            return open_failed_rows(app);
        }
        follow_anomaly(app);
    }
    app.records.chart.iter_mut().for_each(|state| state.is_moved = true);
    match load_rows(app) {
        Ok(()) => (app.focus, app.moved) = (Pane::Rows, true),
        Err(reason) => app.tell(reason.to_string()),
    }
    Ok(())
}

/// Those of all groups and periods that fail.
pub fn open_failed_rows(app: &mut App) -> Result<()> {
    let evidence = app.board.finished()?.evidence()?.clone();
    if app.records.chart.is_none() {
        rows::reset(app);
    } else {
        let content = GridContent::new(RowsKind::Failed, evidence.rows, evidence.highlight);
        rows::replace_grids(app, "opening the failed rows", move |_| Ok(content));
    }
    (app.focus, app.moved) = (Pane::Rows, true);
    Ok(())
}

/// From a grid it leads back to the chart.
pub fn switch_view(app: &mut App) -> Result<()> {
    let Some(state) = &mut app.records.chart else { fail!("this check has no groups or periods, so it has no chart") };
    app.jobs.abandon(Lane::Query);
    if app.records.stack.is_empty() {
        let Some(other) = state.other_view() else { fail!("this check has only this chart") };
        state.view = other;
        if other == ChartView::Bars {
            state.at.step = state.chart.last_step();
        }
    }
    app.records.stack.clear();
    (app.focus, app.moved) = (Pane::Rows, true);
    Ok(())
}

/// A click selects, and one on the cursor opens its rows if the chart had the keys already.
pub fn click(app: &mut App, position: Position, had_keys: bool) -> Result<()> {
    let (area, Some(state)) = (app.layout.inside(Pane::Rows), app.shown_chart()) else { return Ok(()) };
    let (layout, chart) = (state.layout(area), &state.chart);
    let column = usize::from(position.x.saturating_sub(area.x)).checked_sub(layout.indent);
    let steps = match column.filter(|column| *column < layout.axis.width && state.view != ChartView::Bars) {
        Some(column) => layout.axis.steps_at(column),
        None => state.at.step..state.at.step + 1,
    };
    let to = if layout.list.contains(position) {
        let row = (state.list.top + usize::from(position.y - layout.list.y)).min(chart.map_rows.len() - 1);
        let failing = steps.clone().map(|step| state.in_row(row, step)).rfind(|at| chart.line_fails(*at));
        failing.unwrap_or(state.in_row(row, steps.start))
    } else if layout.plot.contains(position) || layout.dates.contains(position) {
        state.at_step(steps.start)
    } else {
        return Ok(());
    };
    if had_keys && to == state.at {
        return open_rows(app);
    }
    go_to(app, to);
    Ok(())
}
