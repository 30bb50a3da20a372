//! Opens the sheets, moves in them, and fetches what they show.

use std::sync::Arc;

use super::{columns, decide, drafts, narrowed, navigate, rows};
use crate::backend::RowSet;
use crate::error::Result;
use crate::insight;
use crate::outcome::Triage;
use crate::plan::{Rows, Selection};
use crate::tui::jobs::{Lane, Worker};
use crate::tui::keys::{Action, Motion};
use crate::tui::state::{Answer, App, ChartState, Failing, Fetch, Overlay, Pane, RowsKind, Topic, moved};
use crate::tui::view;

pub fn explain(app: &mut App) -> Result<()> {
    app.board.finished()?.evidence()?;
    if let Some(entry) = app.board.selected().map(|index| &mut app.board.entries[index]) {
        entry.explanation.take_if(|explanation| explanation.is_err());
    }
    app.records.grid_mut().into_iter().for_each(|grid| drop(grid.explanation.take_if(|found| found.is_err())));
    app.records.chart.iter_mut().for_each(ChartState::forget_failed_explanations);
    app.toggle_sheet(Topic::Explain);
    Ok(())
}

/// Whether the open sheet took the action. If not, the sheet stays only for those that it makes sense under.
pub fn act(app: &mut App, action: Action) -> Result<bool> {
    let Some(topic) = app.overlay.as_ref().map(|overlay| overlay.topic) else { return Ok(false) };
    match (action, topic) {
        (Action::Move(Motion::Left), Topic::Detail) => navigate::step(app, Pane::Rows, Motion::Up),
        (Action::Move(Motion::Right), Topic::Detail) => navigate::step(app, Pane::Rows, Motion::Down),
        (Action::Move(motion @ (Motion::Left | Motion::Right)), Topic::Profile) => navigate::step_sideways(app, motion),
        (Action::Move(motion), _) => {
            scroll(app, motion);
            return Ok(true);
        }
        (Action::Open, _) => choose(app)?,
        (Action::Back | Action::Quit, _) => app.overlay = None,
        (_, Topic::Statuses | Topic::Draft) => {}
        (Action::Search, Topic::Columns) => return Ok(false),
        (Action::NextPane | Action::PreviousPane | Action::Digit(_) | Action::Zoom | Action::FailingOnly, _)
        | (Action::NextCheck | Action::PreviousCheck | Action::Search | Action::Narrow | Action::Mark, _)
        | (Action::NextMatch | Action::PreviousMatch | Action::AllRows | Action::MarkAll | Action::NarrowToStatus, _)
        | (Action::FailedRows | Action::OtherChart, _) => {
            app.overlay = None;
            return Ok(false);
        }
        _ => {
            app.refresh_sheet();
            return Ok(false);
        }
    }
    app.refresh_sheet();
    Ok(true)
}

fn height(app: &App) -> usize {
    usize::from(app.layout.body.height.saturating_sub(2)).max(1)
}

fn scroll(app: &mut App, motion: Motion) {
    let height = height(app);
    let Some(Overlay { sheet: Some(sheet), top, choice, .. }) = &mut app.overlay else { return };
    if sheet.choices.is_empty() {
        *top = moved(*top, motion, (sheet.lines.len() + 1).saturating_sub(height), height);
    } else {
        *choice = moved(*choice, motion, sheet.choices.len(), height / 2);
    }
}

pub fn choose(app: &mut App) -> Result<()> {
    let Some(overlay) = &app.overlay else { return Ok(()) };
    let explanation = app.explanation().and_then(|found| found.as_ref().ok());
    match (overlay.topic, &overlay.answer, explanation) {
        (Topic::Draft, ..) => drafts::choose(app, overlay.choice)?,
        (Topic::Statuses, ..) => {
            let status = Triage::ALL[overlay.choice];
            app.overlay = None;
            decide::apply_decision(app, Some(status), None)?;
        }
        (Topic::Explain, _, Some(explanation)) if overlay.choice < explanation.segments.len() => {
            rows::narrow_to_segment(app, explanation.subject.clone(), explanation.segments[overlay.choice].clone());
        }
        (Topic::Profile, Some(Ok(Answer::Profile(profile, _))), _) if overlay.choice < profile.bars.len() => {
            let bar = &profile.bars[overlay.choice];
            let words = format!("{} {}", profile.field.name, bar.predicate);
            rows::narrow(app, bar.condition.clone(), words)?;
        }
        (Topic::Columns, ..) => columns::jump(app)?,
        (Topic::Detail, ..) if overlay.asked.is_none() => ask_other_checks(app),
        _ => app.overlay = None,
    }
    Ok(())
}

pub fn settle(app: &mut App) {
    if !narrowed::seek_explanation(app) {
        seek_explanation(app);
    }
    app.draft.take_if(|_| app.overlay.as_ref().is_none_or(|overlay| overlay.topic != Topic::Draft));
    let Some(overlay) = &mut app.overlay else { return app.jobs.abandon(Lane::Sheet) };
    let subject = app.records.grid().and_then(|grid| match overlay.topic {
        Topic::Detail => grid.current().map(|_| (grid.id, grid.cursor.at)),
        Topic::Columns => Some((grid.id, 0)),
        Topic::Profile => Some((grid.id, grid.field()?)),
        _ => None,
    });
    if overlay.asked != subject {
        if overlay.asked.is_some() {
            (overlay.asked, overlay.answer, overlay.sheet, overlay.choice) = (None, None, None, 0);
        }
        app.jobs.abandon(Lane::Sheet);
        match overlay.topic {
            Topic::Profile => ask_for_profile(app),
            Topic::Columns => {
                if let Some((subject, summarise)) = subject.zip(columns::summaries(app)) {
                    ask(app, subject, "describing the columns", move |worker| summarise(&worker.progress));
                }
            }
            Topic::Detail if !app.board.is_remote() => ask_other_checks(app),
            _ => {}
        }
    }
    let fresh = app.overlay.as_ref().filter(|overlay| overlay.sheet.is_none()).map(|open| view::sheet(app, open));
    let height = height(app);
    let Some(overlay) = &mut app.overlay else { return };
    let sheet = overlay.sheet.get_or_insert_with(|| fresh.unwrap_or_default());
    if let Some(lines) = sheet.choices.get(overlay.choice) {
        let first = if overlay.choice == 0 { 0 } else { lines.start };
        overlay.top = overlay.top.min(first).max(lines.end.saturating_sub(height));
    }
    overlay.top = overlay.top.min(sheet.lines.len().saturating_sub(height));
}

/// For a file it is sought unasked, once the rows are on screen. In a warehouse it waits to be wanted.
fn seek_explanation(app: &mut App) {
    let asked = app.overlay.as_ref().is_some_and(|overlay| overlay.topic == Topic::Explain);
    let chart = app.records.chart.as_ref().map(|state| (state.chart.clone(), state.at));
    let shown = match &chart {
        Some((chart, at)) => chart.line_fails(*at) && chart.has_rows(*at),
        None => app.records.grid().is_some_and(|grid| grid.fetch == Fetch::Allowed && !grid.pages.is_empty()),
    };
    let free = shown && !app.board.is_remote() && !app.is_running() && !app.quitting;
    let is_needed = app.explanation().is_none() && (asked || free);
    let check = app.board.run().filter(|check| is_needed && check.evidence.is_some()).cloned();
    let wanted = check.as_ref().map(|check| (check.index, chart.as_ref().map(|(_, at)| *at)));
    if std::mem::replace(&mut app.explaining, wanted) == wanted {
        return;
    }
    let Some((check, (index, point))) = check.zip(wanted) else { return app.jobs.abandon(Lane::Explain) };
    let work = move |worker: &Worker<App>| match chart {
        Some((chart, at)) => insight::explain_point(&chart, at, &worker.progress),
        None => insight::explain(&check, &worker.progress),
    };
    app.jobs.replace(Lane::Explain, "looking for a pattern", work, move |app, explanation| {
        app.explaining = None;
        match (point, &mut app.records.chart) {
            (None, _) => app.board.entries[index].explanation = Some(explanation),
            (Some(at), Some(state)) if state.chart.check.index == index => state.keep_explanation(at, explanation),
            _ => {}
        }
    });
}

fn ask(
    app: &mut App,
    subject: (u64, usize),
    label: &'static str,
    work: impl FnOnce(&Worker<App>) -> Result<Answer> + Send + 'static,
) {
    app.overlay.iter_mut().for_each(|overlay| overlay.asked = Some(subject));
    app.jobs.replace(Lane::Sheet, label, work, move |app, answer| {
        if let Some(overlay) = app.overlay.as_mut().filter(|overlay| overlay.asked == Some(subject)) {
            overlay.answer = Some(answer);
        }
    });
}

fn ask_for_profile(app: &mut App) {
    let Some((grid, field)) = app.records.grid().and_then(|grid| Some((grid, grid.field()?))) else { return };
    let evidence = app.board.any_evidence();
    let evidence = evidence.filter(|_| grid.content.kind != RowsKind::Target);
    let (content, backend) = (grid.content.clone(), evidence.map(|evidence| evidence.backend.clone()));
    // All rows of one group or period are compared with those of the others.
    let is_whole_group = content.point.is_some() && content.kind == RowsKind::Value;
    let grouping = app.board.run().and_then(|run| run.grouping.as_ref()).filter(|_| is_whole_group);
    let scope = grouping.map_or(&content.rows.selection().scope, |grouping| &grouping.scope).clone();
    ask(app, (grid.id, field), "profiling", move |worker| {
        let selection = content.rows.selection();
        let whole = content.trail.is_empty();
        let (heading, first, all) = match (content.kind, &content.failing, backend) {
            (RowsKind::All, Failing::Among(failed), _) if whole => {
                ("failed rows", failed.clone(), Some(content.unsorted))
            }
            (RowsKind::All, ..) if whole => ("all rows", content.unsorted, None),
            (.., Some(backend)) if selection.is_source_rows() => {
                let all = backend.select(Selection::new(scope, Rows::All), &worker.progress)?;
                (if whole && !is_whole_group { "failed rows" } else { "these rows" }, content.unsorted, Some(all))
            }
            _ => ("these rows", content.unsorted, None),
        };
        Ok(Answer::Profile(Box::new(insight::profile(&*first, all.as_deref(), field, &worker.progress)?), heading))
    });
}

fn ask_other_checks(app: &mut App) {
    let Some((grid, (row, _))) = app.records.grid().and_then(|grid| Some((grid, grid.current()?))) else { return };
    let selection = grid.content.rows.selection();
    let is_comparable = |rows: &Arc<dyn RowSet>| {
        let other = rows.selection();
        selection.is_source_rows() && other.is_source_rows() && other.scope.table.name == selection.scope.table.name
    };
    let failed = app.board.entries.iter().filter_map(|entry| {
        let check = entry.run.as_ref()?;
        Some((check.index, check.evidence.as_ref()?.rows.clone()))
    });
    let failed: Vec<_> = failed.filter(|(_, rows)| rows.count() > 0 && is_comparable(rows)).collect();
    let row = [row.clone()];
    ask(app, (grid.id, grid.cursor.at), "asking the other checks", move |worker| {
        let mut fails = Vec::new();
        for (index, rows) in failed {
            worker.progress.check()?;
            match rows.holds(&row, &worker.progress) {
                Ok(held) if !held.contains(&true) => {}
                Err(error) if error.is_cancelled() => return Err(error),
                held => fails.push((index, held.map(drop))),
            }
        }
        Ok(Answer::Fails(fails))
    });
}
