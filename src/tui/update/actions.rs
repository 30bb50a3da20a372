//! Carries out an action, from a key or from the mouse.

use super::search::{self, Direction};
use super::{
    across, chart, check_menus, columns, decide, drafts, incidents, navigate, revise, rows, runs, sheets, standing,
    take, undo,
};
use crate::error::Result;
use crate::suite::CheckEdit;
use crate::tui::jobs::Lane;
use crate::tui::keys::{Action, Motion};
use crate::tui::state::{App, Effect, Pane, Prompt, Question, Topic};

pub fn act(app: &mut App, action: Action) -> Result<()> {
    if !matches!(action, Action::Interrupt | Action::Suspend | Action::Redraw) {
        if app.prompt.is_some() {
            return act_in_prompt(app, action);
        }
        if app.overlay.is_some() && sheets::act(app, action)? {
            return Ok(());
        }
    }
    if action == Action::Acknowledge
        && let Some(decided) = super::decide_incident::acknowledge(app)
    {
        return decided;
    }
    if matches!(
        action,
        Action::Mark
            | Action::Acknowledge
            | Action::AcknowledgeCheck
            | Action::SetStatus
            | Action::Note
            | Action::MarkAll
            | Action::Standing
            | Action::TuneCheck
            | Action::DropCheck
    ) {
        across::require_one_check(app)?;
    }
    match action {
        Action::Search if columns::is_open(app) => app.prompt = Some(Prompt::new(Question::Column, "")),
        Action::AllRows if app.board.current().is_none() && app.records.grid().is_none() => across::browse(app)?,
        Action::Fold => incidents::toggle(app)?,
        Action::WorstRows => across::toggle_worst(app)?,
        Action::FollowReference => across::follow_reference(app)?,
        Action::Columns => columns::toggle_sheet(app)?,
        Action::HideColumn => columns::toggle_hidden(app)?,
        Action::PinColumn => columns::toggle_pinned(app)?,
        Action::Move(motion) => navigate::step(app, app.focus, motion),
        Action::NextPane => navigate::cycle(app, 1),
        Action::PreviousPane => navigate::cycle(app, Pane::ALL.len() - 1),
        Action::Digit(pane) => navigate::focus(app, Pane::ALL[pane]),
        Action::Zoom => app.zoomed = !app.zoomed,
        Action::Open => navigate::open(app)?,
        Action::Back => navigate::back(app),
        Action::NextCheck => navigate::step_check(app, Motion::Down),
        Action::PreviousCheck => navigate::step_check(app, Motion::Up),
        Action::CopySql => take::copy_sql(app)?,
        Action::NextDialect => take::next_dialect(app),
        Action::CopyCell => take::copy_cell(app)?,
        Action::CopyRow => take::copy_row(app)?,
        Action::Export => take::ask_for_file(app)?,
        Action::Search => app.prompt = Some(Prompt::new(Question::Search, "")),
        Action::NextMatch => search::find(app, Direction::Forwards)?,
        Action::PreviousMatch => search::find(app, Direction::Backwards)?,
        Action::Narrow => app.prompt = Some(app.grid().map(|_| Prompt::new(Question::Condition, ""))?),
        Action::NarrowToCell => rows::narrow_to_cell(app)?,
        Action::Sort => rows::sort(app)?,
        Action::AllRows => rows::toggle_all(app)?,
        Action::FailedRows => chart::open_failed_rows(app)?,
        Action::Differences => super::diff::act(app)?,
        Action::OtherChart => chart::switch_view(app)?,
        Action::FailingOnly => {
            app.board.failing_only = !app.board.failing_only;
            app.board.list(app.board.selected());
        }
        Action::ShowSql => app.sql_subject().map(drop).map(|()| app.toggle_sheet(Topic::Sql))?,
        Action::Profile => app.grid().map(drop).map(|()| app.toggle_sheet(Topic::Profile))?,
        Action::Explain => sheets::explain(app)?,
        Action::About => app.toggle_sheet(Topic::About),
        Action::Summary => app.toggle_sheet(Topic::Summary),
        Action::Help => app.toggle_sheet(Topic::Help),
        Action::Mark => decide::mark(app)?,
        Action::MarkAll => decide::mark_all(app)?,
        Action::Acknowledge => decide::acknowledge(app, app.decision_scope()?)?,
        Action::AcknowledgeCheck => decide::acknowledge_check(app)?,
        Action::Standing => standing::open(app)?,
        Action::NarrowToStatus => rows::narrow_to_status(app)?,
        Action::TuneCheck => check_menus::tune(app)?,
        Action::AddCheck => check_menus::add(app)?,
        Action::DropCheck => revise::propose(app, CheckEdit::Drop(check_menus::selected_check(app)?))?,
        Action::SetStatus => decide::ask_for_status(app)?,
        Action::Note => decide::ask_for_note(app)?,
        Action::Undo => undo::undo(app),
        Action::Rerun => runs::start(app, None),
        Action::Edit => runs::edit(app)?,
        Action::Save => runs::save(app, None)?,
        Action::Reveal => super::reveal::toggle(app)?,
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
    for lane in [Lane::Run, Lane::Query, Lane::Follow, Lane::Sheet, Lane::Explain, Lane::Incidents] {
        app.jobs.abandon(lane);
    }
    app.recording.iter().for_each(crate::runtime::Progress::cancel);
}

/// An answer that is refused stays in the prompt, to be fixed.
fn act_in_prompt(app: &mut App, action: Action) -> Result<()> {
    let Some(prompt) = &mut app.prompt else { return Ok(()) };
    let text = prompt.text();
    match (action, prompt.question) {
        (Action::NextPane, question) if question.is_condition() => {
            let fields = app.records.grid().map_or(&[][..], |grid| &grid.fields);
            let possible = prompt.complete(fields.iter().map(|field| field.name.as_str()));
            if possible.len() > 1 {
                let names = possible.join("  ");
                app.tell(names);
            }
            return Ok(());
        }
        (Action::Move(motion @ (Motion::Up | Motion::Down)), question) if question.is_condition() => {
            prompt.recall(&app.conditions, motion == Motion::Up);
            return Ok(());
        }
        (Action::Open, question @ (Question::StandingNote | Question::LastDay)) => {
            drafts::answer(app, question, &text)?
        }
        (Action::Open, Question::Note) => decide::apply_decision(app, None, Some(text))?,
        (Action::Back, _) => {}
        (Action::Open, _) if text.is_empty() => {}
        (Action::Open, Question::Search) => {
            (app.search, app.prompt) = (Some(text.to_lowercase()), None);
            search::find(app, Direction::FromHere)?;
        }
        (Action::Open, Question::Column) => columns::jump_by_name(app, &text)?,
        (Action::Open, question @ (Question::Condition | Question::StandingCondition)) => {
            if question == Question::Condition {
                rows::narrow_by_text(app, &text)?
            } else {
                drafts::answer(app, question, &text)?
            }
            app.conditions.retain(|earlier| *earlier != text);
            app.conditions.push(text);
        }
        (Action::Open, question @ (Question::Setting | Question::NewCheck)) => drafts::answer(app, question, &text)?,
        (Action::Open, Question::Export) => take::export(app, &text)?,
        (Action::Open, Question::Save) => runs::save(app, Some(&text))?,
        _ => return Ok(()),
    }
    app.prompt = None;
    Ok(())
}
