//! The one step that changes the state: a message becomes an action, and then the state is settled for drawing.

mod decide;
mod mouse;
mod navigate;
mod rows;
pub mod runs;
mod search;
mod sheets;
mod take;

use crossterm::event::{Event, KeyEvent, KeyEventKind};
use ratatui::layout::Rect;

use super::jobs::{Lane, Reply};
use super::keys::{self, Action, Motion};
use super::state::{App, Effect, Fetch, Layout, Needs, Pane, Prompt, Question, Topic};
use super::view;
use crate::error::Result;
use search::Way;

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
            sheets::refresh(app);
            Ok(())
        }
        _ => Ok(()),
    };
    outcome.unwrap_or_else(|error| app.complain(error));
}

pub fn reply(app: &mut App, reply: Reply<App>) {
    if let Some(change) = app.jobs.accept(reply) {
        change(app);
        sheets::refresh(app);
    }
}

fn press(app: &mut App, key: KeyEvent) -> Result<()> {
    if app.prompt.as_mut().is_some_and(|prompt| prompt.edit(key)) {
        return Ok(());
    }
    keys::action(key).map_or(Ok(()), |action| act(app, action))
}

fn act(app: &mut App, action: Action) -> Result<()> {
    if !matches!(action, Action::Interrupt | Action::Suspend | Action::Redraw) {
        if app.prompt.is_some() {
            return act_in_prompt(app, action);
        }
        if app.overlay.is_some() && sheets::act(app, action)? {
            return Ok(());
        }
    }
    match action {
        Action::Move(motion) => navigate::step(app, app.focus, motion),
        Action::NextPane => navigate::cycle(app, 1),
        Action::PreviousPane => navigate::cycle(app, Pane::ALL.len() - 1),
        Action::Digit(pane) => navigate::focus(app, Pane::ALL[pane]),
        Action::Zoom => app.zoomed = !app.zoomed,
        Action::Open => navigate::open(app),
        Action::Back => navigate::back(app),
        Action::NextCheck => navigate::step_check(app, Motion::Down),
        Action::PreviousCheck => navigate::step_check(app, Motion::Up),
        Action::CopySql => take::copy_sql(app)?,
        Action::NextDialect => take::next_dialect(app),
        Action::CopyCell => take::copy_cell(app)?,
        Action::CopyRow => take::copy_row(app)?,
        Action::Export => take::ask_for_file(app)?,
        Action::Search => app.prompt = Some(Prompt::new(Question::Search, "")),
        Action::NextMatch => search::find(app, Way::Forwards)?,
        Action::PreviousMatch => search::find(app, Way::Backwards)?,
        Action::Narrow => app.prompt = Some(app.grid().map(|_| Prompt::new(Question::Condition, ""))?),
        Action::NarrowToCell => rows::narrow_to_cell(app)?,
        Action::Sort => rows::sort(app)?,
        Action::AllRows => rows::toggle_all(app)?,
        Action::FailingOnly => {
            app.board.failing_only = !app.board.failing_only;
            app.board.list(app.board.selected());
        }
        Action::ShowSql => app.grid().map(drop).map(|()| sheets::toggle(app, Topic::Sql))?,
        Action::Profile => app.grid().map(drop).map(|()| sheets::toggle(app, Topic::Profile))?,
        Action::Explain => sheets::explain(app)?,
        Action::About => sheets::toggle(app, Topic::About),
        Action::Summary => sheets::toggle(app, Topic::Summary),
        Action::Help => sheets::toggle(app, Topic::Help),
        Action::Mark => decide::mark(app)?,
        Action::Acknowledge => decide::acknowledge(app, false)?,
        Action::AcknowledgeCheck => decide::acknowledge(app, true)?,
        Action::SetStatus => decide::ask_for_status(app)?,
        Action::Note => decide::ask_for_note(app)?,
        Action::Undo => decide::undo(app)?,
        Action::Rerun => runs::start(app, None),
        Action::Edit => runs::edit(app)?,
        Action::Save => runs::save(app, None)?,
        Action::NextTheme => app.theme = app.theme.next(),
        Action::Redraw => app.effects.push(Effect::Redraw),
        Action::Suspend => app.effects.push(Effect::Suspend),
        Action::Interrupt if app.quitting => app.effects.push(Effect::Abort),
        Action::Quit | Action::Interrupt => quit(app),
    }
    Ok(())
}

pub fn quit(app: &mut App) {
    app.quitting = true;
    for lane in [Lane::Run, Lane::Query, Lane::Sheet, Lane::Explain] {
        app.jobs.abandon(lane);
    }
    app.recording.iter().for_each(crate::runtime::Progress::cancel);
}

/// An answer that is refused stays in the prompt, to be fixed.
fn act_in_prompt(app: &mut App, action: Action) -> Result<()> {
    let Some(prompt) = &mut app.prompt else { return Ok(()) };
    let text = prompt.text();
    match (action, prompt.question) {
        (Action::NextPane, Question::Condition) => {
            let fields = app.records.grid().map_or(&[][..], |grid| &grid.fields);
            let possible = prompt.complete(fields.iter().map(|field| field.name.as_str()));
            if possible.len() > 1 {
                let names = possible.join("  ");
                app.tell(names);
            }
            return Ok(());
        }
        (Action::Open, Question::Note) => decide::settle_target(app, None, Some(text))?,
        (Action::Back, _) => {}
        (Action::Open, _) if text.is_empty() => {}
        (Action::Open, Question::Search) => {
            (app.search, app.prompt) = (Some(text.to_lowercase()), None);
            search::find(app, Way::FromHere)?;
        }
        (Action::Open, Question::Condition) => rows::narrow_by_text(app, &text)?,
        (Action::Open, Question::Export) => take::export(app, &text)?,
        (Action::Open, Question::Save) => runs::save(app, Some(&text))?,
        _ => return Ok(()),
    }
    app.prompt = None;
    Ok(())
}

/// Makes the layout, the scrolling and the jobs follow from the selection. It reads no data.
pub fn settle(app: &mut App) {
    if app.board.unlisted {
        app.board.list(app.board.selected().filter(|_| app.moved));
    }
    follow_selection(app);
    let longest = app.board.datasets.iter().map(|dataset| super::paint::text_width(&dataset.name)).max();
    let needs = Needs {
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
            (Pane::Rows, None) => {}
        }
    }
    rows::load_pages(app);
    sheets::settle(app);
}

fn follow_selection(app: &mut App) {
    let (selected, is_remote) = (app.board.selected(), app.board.is_remote());
    let has_come = app.records.stack.is_empty() && app.board.evidence().is_some();
    if selected != app.records.owner || has_come {
        let fetch = if is_remote { Fetch::Held } else { Fetch::Allowed };
        app.records.turn_to(selected, app.board.evidence(), fetch);
        app.jobs.abandon(Lane::Query);
        app.board.marked.clear();
        let row = app.records.grid().filter(|grid| grid.is_plain()).map_or(0, |grid| grid.cursor.at);
        let is_record = app.board.anomalies().get(row).is_some_and(|anomaly| anomaly.record.is_some());
        app.board.anomaly.at = if is_record { row } else { 0 };
        navigate::lead_with_news(app);
        sheets::refresh(app);
    }
}
