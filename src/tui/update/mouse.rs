//! Clicks and the wheel. A click selects, and a second one on the same line opens it.

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Margin, Position};

use super::actions::act;
use super::{chart, navigate, rows, sheets};
use crate::error::Result;
use crate::tui::keys::{Action, Motion};
use crate::tui::state::{App, Overlay, Pane};
use crate::tui::view::footer;

const WHEEL_LINES: usize = 3;

pub fn handle(app: &mut App, event: MouseEvent) -> Result<()> {
    let at = Position::new(event.column, event.row);
    let shifted = event.modifiers.contains(KeyModifiers::SHIFT);
    let motion = match (event.kind, shifted) {
        (MouseEventKind::Down(MouseButton::Left), _) => return click(app, at),
        (MouseEventKind::ScrollUp, false) => Motion::Up,
        (MouseEventKind::ScrollDown, false) => Motion::Down,
        (MouseEventKind::ScrollUp | MouseEventKind::ScrollLeft, _) => Motion::Left,
        (MouseEventKind::ScrollDown | MouseEventKind::ScrollRight, _) => Motion::Right,
        _ => return Ok(()),
    };
    let sideways = matches!(motion, Motion::Left | Motion::Right);
    let reading = app.overlay.as_ref().and_then(|open| open.sheet.as_ref()).map(|sheet| sheet.choices.is_empty());
    match (reading, app.layout.pane_at(at)) {
        _ if app.prompt.is_some() => {}
        (Some(_), _) if sideways => {}
        (Some(reading), _) => {
            (0..if reading { WHEEL_LINES } else { 1 }).try_for_each(|_| act(app, Action::Move(motion)))?
        }
        (None, Some(Pane::Rows)) if app.shown_chart().is_some() => chart::step(app, motion),
        (None, Some(Pane::Rows)) if sideways => navigate::step_sideways(app, motion),
        (None, Some(Pane::Rows)) => (0..WHEEL_LINES).for_each(|_| navigate::step(app, Pane::Rows, motion)),
        (None, Some(pane)) if !sideways => navigate::step(app, pane, motion),
        _ => {}
    }
    Ok(())
}

fn click(app: &mut App, at: Position) -> Result<()> {
    app.notice = None;
    if app.layout.footer.contains(at) {
        let offer = footer::offers(app).into_iter().find(|offer| offer.area.contains(at));
        return offer.map_or(Ok(()), |offer| act(app, offer.action));
    }
    if app.prompt.is_some() {
        return Ok(());
    }
    if app.overlay.is_some() {
        return click_sheet(app, at);
    }
    let Some(pane) = app.layout.pane_at(at) else { return Ok(()) };
    let (list, (cursor, length)) = (app.layout.list(pane), app.cursor(pane));
    let mut again = app.focus == pane;
    navigate::focus(app, pane);
    if pane == Pane::Rows && app.shown_chart().is_some() {
        return chart::click(app, at, again);
    }
    let on_header = at.y + 1 == list.y && app.layout.inside(pane).contains(at);
    if let Some(grid) = app.records.grid_mut().filter(|_| pane == Pane::Rows && (on_header || list.contains(at))) {
        let x = usize::from(at.x - list.x);
        let slots = grid.slots(list.width.into());
        if let Some(slot) = slots.columns.iter().find(|slot| (slot.x..slot.x + slot.width).contains(&x)) {
            again &= grid.column == slot.column;
            (grid.column, grid.aimed) = (slot.column, true);
            if on_header {
                return rows::sort(app);
            }
        }
    }
    match list.contains(at).then(|| cursor.top + usize::from(at.y - list.y)).filter(|line| *line < length) {
        Some(line) if again && line == cursor.at => navigate::open(app)?,
        Some(line) => navigate::go_to(app, pane, line),
        None => {}
    }
    Ok(())
}

fn click_sheet(app: &mut App, at: Position) -> Result<()> {
    let Some(Overlay { sheet: Some(sheet), top, choice, .. }) = &mut app.overlay else { return Ok(()) };
    let frame = app.layout.sheet(sheet.width, sheet.lines.len());
    if !frame.contains(at) {
        app.overlay = None;
        return Ok(());
    }
    let line = frame.inner(Margin::new(1, 1)).contains(at).then(|| *top + usize::from(at.y - frame.y - 1));
    match line.and_then(|line| sheet.choices.iter().position(|lines| lines.contains(&line))) {
        Some(clicked) if clicked == *choice => return sheets::choose(app),
        Some(clicked) => *choice = clicked,
        None => {}
    }
    Ok(())
}
