//! Marks, statuses and notes. The screen shows a decision only as the store gives it back.

use std::sync::PoisonError;

use super::navigate;
use crate::error::{Result, fail};
use crate::outcome::Triage;
use crate::runtime::Progress;
use crate::text::counted;
use crate::triage::{Change, Chosen, Store, Undo};
use crate::tui::jobs::{Lane, Worker};
use crate::tui::keys::Motion;
use crate::tui::state::{
    App, ChartView, Choice, DecisionScope, Draft, Menu, MenuItem, Overlay, Pane, Prompt, Question, Topic, Undoable,
};

pub fn mark(app: &mut App) -> Result<()> {
    app.whole_check()?;
    let pane = if app.focus == Pane::Rows { Pane::Rows } else { Pane::Anomalies };
    let (anomalies, rows) = match pane {
        Pane::Rows => app.cursor_scope().map(|scope| (scope.anomalies, scope.rows))?,
        _ => (vec![app.board.anomaly.at], Vec::new()),
    };
    app.records.stack.iter_mut().for_each(|grid| grid.is_marked = false);
    for anomaly in anomalies {
        if !app.board.marked.insert(anomaly) {
            app.board.marked.remove(&anomaly);
        }
    }
    for row in rows {
        match app.board.marked_rows.iter().position(|marked| *marked == row) {
            Some(position) => drop(app.board.marked_rows.remove(position)),
            None => app.board.marked_rows.push(row),
        }
    }
    navigate::focus(app, pane);
    let has_periods = app.shown_chart().is_some_and(|state| state.view != ChartView::Bars);
    if pane == Pane::Anomalies || !has_periods {
        navigate::step(app, pane, Motion::Down);
    }
    Ok(())
}

pub fn mark_all(app: &mut App) -> Result<()> {
    app.rows_on_screen()?;
    let was_marked = app.grid()?.is_marked;
    app.clear_marks();
    app.records.grid_mut().into_iter().for_each(|grid| grid.is_marked = !was_marked);
    navigate::focus(app, Pane::Rows);
    Ok(())
}

/// Of a whole check, a segment or the rows on screen, it leaves alone what has another status.
pub fn acknowledge(app: &mut App, scope: DecisionScope) -> Result<()> {
    let scope = app.active_part(scope);
    if scope.is_whole && scope.anomalies.is_empty() {
        app.tell("Every anomaly of this check has a status already. t sets another");
        return Ok(());
    }
    save(app, scope, Change { status: Some(Triage::Acknowledged), note: None }, true)
}

/// Where the screen shows only a part of the check, it first asks which is meant.
pub fn acknowledge_check(app: &mut App) -> Result<()> {
    let whole = app.whole_check()?;
    let part = match (app.chosen_segment(), app.narrowed_grid()) {
        (Some(_), _) => app.decision_scope().ok().map(|scope| ("This segment", scope)),
        (None, Some(_)) => app.rows_on_screen().ok().map(|scope| ("The rows on screen", scope)),
        (None, None) => return acknowledge(app, whole),
    };
    let mut items = Vec::new();
    if let Some((label, scope)) = part.filter(|(_, scope)| scope.set.is_some()) {
        items.push(MenuItem::new(label, counted(scope.count(), "row"), Choice::Acknowledge(scope)));
    }
    let all = match whole.check.outcome.failed_rows.filter(|_| whole.check.grouping.is_none()) {
        Some(rows) => format!("all {}", counted(rows, "failed row")),
        None => app.active_part(whole.clone()).words(),
    };
    let subject = whole.check.outcome.id.clone();
    let standing = app.shown_condition().ok().flatten().filter(|_| !items.is_empty()).map(|condition| {
        let decision = crate::triage::StandingDecision::new(&whole.check.outcome, &condition);
        MenuItem::new("Such rows from now on…", format!("where {condition}"), Choice::OpenStanding(decision))
    });
    items.push(MenuItem::new("The whole check", all, Choice::Acknowledge(whole)));
    items.extend(standing);
    app.open_draft(Draft::Menu(Menu { name: "Acknowledge", subject, items }));
    Ok(())
}

pub fn ask_for_status(app: &mut App) -> Result<()> {
    let scope = app.decision_scope()?;
    let current = app.board.current().zip(scope.anomalies.first()).map(|(entry, first)| entry.triage(*first));
    let choice = Triage::ALL.iter().position(|status| Some(*status) == current).unwrap_or(0);
    (app.deciding_on, app.overlay) = (Some(scope), Some(Overlay { choice, ..Overlay::new(Topic::Statuses) }));
    Ok(())
}

pub fn ask_for_note(app: &mut App) -> Result<()> {
    let scope = app.decision_scope()?;
    let note = app.board.current().and_then(|entry| scope.anomalies.iter().find_map(|anomaly| entry.note(*anomaly)));
    (app.prompt, app.deciding_on) = (Some(Prompt::new(Question::Note, note.unwrap_or_default())), Some(scope));
    Ok(())
}

/// Decides on [`App::deciding_on`].
pub fn apply_decision(app: &mut App, status: Option<Triage>, note: Option<String>) -> Result<()> {
    app.deciding_on.take().map_or(Ok(()), |scope| save(app, scope, Change { status, note }, false))
}

fn save(app: &mut App, scope: DecisionScope, change: Change, only_active: bool) -> Result<()> {
    let (now, id) = (app.now(), scope.check.outcome.id.clone());
    let has_standing = app.board.current().is_some_and(|entry| entry.review.coverage.selecting().next().is_some());
    app.clear_marks();
    write(app, id, move |store, progress| {
        let (undo, words) = if scope.set.is_none() && scope.rows.is_empty() {
            (store.decide(&[(&scope.check, &scope.anomalies)], &change, now, progress)?, scope.words())
        } else {
            let set = scope.set.as_ref().map(|set| match &set.segment {
                Some(segment) => segment.narrow(&*set.rows, progress),
                None => Ok(set.rows.clone()),
            });
            let chosen = Chosen {
                anomalies: scope.anomalies.clone(),
                rows: scope.rows.clone(),
                set: set.transpose()?,
                only_active,
            };
            let (undo, rows) = store.decide_rows(&scope.check, &chosen, &change, now, progress)?;
            if rows == 0 {
                fail!("each of these rows has a status already", help = "t sets another");
            }
            (undo, scope.words_for(rows + scope.anomalies.len() as u64))
        };
        let account = match (change.status, &change.note) {
            (Some(Triage::Acknowledged), _) => format!("Acknowledged {words}"),
            (Some(status @ (Triage::Active | Triage::Resolved)), _) if has_standing => {
                format!("Set {words} to {}. The standing decisions under L still apply", status.name())
            }
            (Some(status), _) => format!("Set {words} to {}", status.name()),
            (None, Some(note)) if note.trim().is_empty() => format!("Removed the note from {words}"),
            (None, _) => format!("Noted on {words}"),
        };
        Ok((undo, account))
    })
}

/// Makes a decision on the store's worker. `decide` gives what undoes it, and says what it did.
pub fn write(
    app: &mut App,
    id: String,
    decide: impl FnOnce(&Store, &Progress) -> Result<(Undo, String)> + Send + 'static,
) -> Result<()> {
    let (store, steps) = (app.decisions()?, app.undo.clone());
    let work = move |worker: &Worker<App>| {
        let (undo, account) = decide(&store, &worker.progress)?;
        let mut steps = steps.lock().unwrap_or_else(PoisonError::into_inner);
        steps.push(Undoable::Decision(id.clone(), undo));
        Ok((id, account, steps.len()))
    };
    app.moved = true;
    app.jobs.queue(Lane::Store, "saving the decision", work, |app, decided| match decided {
        Ok((id, account, undoable)) => show_marks(app, &id, undoable, format!("{account}. u undoes it")),
        Err(error) => app.show_error(error.within("nothing was decided")),
    });
    Ok(())
}

/// Reads a check's statuses back from the store, then gives the account.
pub fn show_marks(app: &mut App, id: &str, undoable: usize, account: String) {
    // One decision may cover all the checks of an incident.
    let mut incidents = app.board.incidents.found.iter().map(|incident| &incident.members);
    let members = incidents.find(|members| members.iter().any(|member| member.id == id)).cloned().unwrap_or_default();
    for other in members.iter().filter(|member| member.id != id) {
        read_marks(app, &other.id, undoable, account.clone());
    }
    read_marks(app, id, undoable, account);
}

fn read_marks(app: &mut App, id: &str, undoable: usize, account: String) {
    app.undoable = undoable;
    let check = app.board.entries.iter().find(|entry| entry.id == id).and_then(|entry| entry.run.clone());
    let (Some(check), Some(store)) = (check, app.store.clone()) else { return app.confirm(account) };
    let work = move |worker: &Worker<App>| Ok((store.decided(&check, &worker.progress)?, check));
    app.jobs.queue(Lane::Store, "saving the decision", work, move |app, review| match review {
        Ok((review, check)) => {
            // A run that has ended meanwhile was recorded after the decision, and shows it already.
            let entry = app.board.entries.get_mut(check.index);
            if let Some(entry) =
                entry.filter(|entry| entry.id == check.outcome.id && entry.anomalies() == check.outcome.anomalies)
            {
                let standing = [&entry.review, &review].map(|review| {
                    Vec::from_iter(review.coverage.standing.iter().map(|applied| applied.decision.clone()))
                });
                entry.review.update(review);
                if standing[0] != standing[1] {
                    app.forget_pages(check.index);
                }
            }
            app.confirm(account);
        }
        Err(error) => app.show_error(error),
    });
}
