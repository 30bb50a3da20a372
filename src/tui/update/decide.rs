//! Statuses, notes and undo. The screen shows a decision only as the store gives it back.

use std::sync::PoisonError;

use super::navigate;
use crate::error::{Error, Result, fail};
use crate::outcome::Triage;
use crate::triage::{Change, Store};
use crate::tui::jobs::{Lane, Worker};
use crate::tui::keys::{Motion, Place};
use crate::tui::state::{App, ChartView, DecisionScope, Overlay, Pane, Prompt, Question, Topic};

fn store(app: &App) -> Result<Store> {
    let unsaved = || Error::new("decisions are kept beside a suite").with_help("press w to save this one first");
    app.store.clone().ok_or_else(unsaved)
}

fn whole_check(app: &App) -> Result<DecisionScope> {
    store(app)?;
    let check = app.board.finished()?.clone();
    if check.outcome.anomalies.is_empty() {
        fail!("the check '{}' has no anomalies to decide on", check.outcome.id);
    }
    Ok(DecisionScope { anomalies: (0..check.outcome.anomalies.len()).collect(), check })
}

/// The anomalies that the cursor or the marks pick out. `None` where that is the check as a whole.
fn selected(app: &App) -> Result<Option<Vec<usize>>> {
    let has_records = app.board.anomalies().iter().any(|anomaly| anomaly.record.is_some());
    Ok(match app.place() {
        _ if !app.board.marked.is_empty() => Some(app.board.marked.iter().copied().collect()),
        Place::Anomalies => Some(vec![app.board.anomaly.at]),
        Place::Checks | Place::Datasets => None,
        // Under a sheet too: what is on screen is one group or period, so the whole check is never meant.
        place if app.grouped_chart().is_some() => match app.focus {
            Pane::Anomalies if place != Place::Explain => Some(vec![app.board.anomaly.at]),
            _ => Some(vec![point_anomaly(app)?]),
        },
        Place::Rows | Place::Detail if has_records => match app.row_anomaly() {
            Some(anomaly) => Some(vec![anomaly]),
            None => fail!("this row has no anomaly of its own", help = "press A to acknowledge the whole check"),
        },
        _ => None,
    })
}

/// The anomaly of the group and period on screen, or why there is none.
fn point_anomaly(app: &App) -> Result<usize> {
    let Some(state) = &app.records.chart else { fail!("this check has no groups or periods") };
    let chart = &state.chart;
    let Some(at) = (if app.place() == Place::Explain { Some(state.at) } else { app.shown_point() }) else {
        fail!(
            "these rows are not those of one group or period",
            help = "press Esc and choose one, or A to acknowledge the whole check"
        );
    };
    match chart.anomaly(at) {
        Some(anomaly) => Ok(anomaly),
        None if chart.group_fails(at) => {
            fail!("{} has no anomaly of its own", chart.place_words(at), help = "raise max_record_anomalies to list it")
        }
        None => fail!("{} does not fail, so there is nothing to decide", chart.place_words(at)),
    }
}

fn target(app: &App) -> Result<DecisionScope> {
    let whole = whole_check(app)?;
    Ok(DecisionScope { anomalies: selected(app)?.unwrap_or(whole.anomalies), check: whole.check })
}

pub fn mark(app: &mut App) -> Result<()> {
    whole_check(app)?;
    let (pane, anomaly) = match app.focus {
        Pane::Rows if app.records.chart.is_some() => (Pane::Rows, point_anomaly(app)?),
        Pane::Rows => (Pane::Rows, app.row_anomaly().ok_or(Error::new("this row has no anomaly of its own"))?),
        _ => (Pane::Anomalies, app.board.anomaly.at),
    };
    if !app.board.marked.insert(anomaly) {
        app.board.marked.remove(&anomaly);
    }
    navigate::focus(app, pane);
    let has_periods = app.shown_chart().is_some_and(|state| state.view != ChartView::Bars);
    if pane == Pane::Anomalies || !has_periods {
        navigate::step(app, pane, Motion::Down);
    }
    Ok(())
}

/// For a whole check, it leaves alone what has another status.
pub fn acknowledge(app: &mut App, whole: bool) -> Result<()> {
    let check = whole_check(app)?.check;
    let selected = if whole { None } else { selected(app)? };
    let anomalies = selected.unwrap_or_else(|| app.board.current().iter().flat_map(|entry| entry.active()).collect());
    if anomalies.is_empty() {
        app.tell("Every anomaly of this check has a status already. t sets another");
        return Ok(());
    }
    app.deciding_on = Some(DecisionScope { check, anomalies });
    apply_decision(app, Some(Triage::Acknowledged), None)
}

pub fn ask_for_status(app: &mut App) -> Result<()> {
    let target = target(app)?;
    let current = app.board.current().map(|entry| entry.triage(target.anomalies[0]));
    let choice = Triage::ALL.iter().position(|status| Some(*status) == current).unwrap_or(0);
    (app.deciding_on, app.overlay) = (Some(target), Some(Overlay { choice, ..Overlay::new(Topic::Statuses) }));
    Ok(())
}

pub fn ask_for_note(app: &mut App) -> Result<()> {
    let target = target(app)?;
    let note = app.board.current().and_then(|entry| target.anomalies.iter().find_map(|anomaly| entry.note(*anomaly)));
    (app.prompt, app.deciding_on) = (Some(Prompt::new(Question::Note, note.unwrap_or_default())), Some(target));
    Ok(())
}

/// Decides on [`App::deciding_on`].
pub fn apply_decision(app: &mut App, status: Option<Triage>, note: Option<String>) -> Result<()> {
    let Some(target) = app.deciding_on.take() else { return Ok(()) };
    let (store, undo, now, id) = (store(app)?, app.undo.clone(), app.now(), target.check.outcome.id.clone());
    let account = match (status, &note) {
        (Some(Triage::Acknowledged), _) => format!("Acknowledged {}", target.words()),
        (Some(status), _) => format!("Set {} to {}", target.words(), status.name()),
        (None, Some(note)) if note.trim().is_empty() => format!("Removed the note from {}", target.words()),
        (None, _) => format!("Noted on {}", target.words()),
    };
    let work = move |worker: &Worker<App>| {
        let DecisionScope { check, anomalies } = &target;
        let replaced = store.decide(&[(check, anomalies)], &Change { status, note }, now, &worker.progress)?;
        let mut undo = undo.lock().unwrap_or_else(PoisonError::into_inner);
        undo.push((check.outcome.id.clone(), replaced));
        Ok(undo.len())
    };
    app.moved = true;
    app.board.marked.clear();
    app.jobs.queue(Lane::Store, "saving the decision", work, move |app, decided| match decided {
        Ok(undoable) => show_marks(app, &id, undoable, format!("{account}. u undoes it")),
        Err(error) => app.show_error(error.within("nothing was decided")),
    });
    Ok(())
}

pub fn undo(app: &mut App) -> Result<()> {
    let (store, undo) = (store(app)?, app.undo.clone());
    let work = move |_: &Worker<App>| {
        let mut undo = undo.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((id, replaced)) = undo.last().cloned() else { fail!("there is no decision to undo") };
        let restored = store.undo(&replaced)?;
        undo.pop();
        Ok((id, restored, undo.len()))
    };
    app.jobs.queue(Lane::Store, "undoing", work, |app, undone| match undone {
        Ok((id, 0, undoable)) => {
            app.undoable = undoable;
            app.show_error(Error::new(format!("the last decision on '{id}' has been changed since, so it stays")));
        }
        Ok((id, _, undoable)) => show_marks(app, &id, undoable, format!("Undid the last decision on {id}")),
        Err(error) => app.show_error(error),
    });
    Ok(())
}

/// Reads a check's statuses back from the store, then gives the account.
fn show_marks(app: &mut App, id: &str, undoable: usize, account: String) {
    app.undoable = undoable;
    let check = app.board.entries.iter().find(|entry| entry.id == id).and_then(|entry| entry.run.clone());
    let (Some(check), Some(store)) = (check, app.store.clone()) else { return app.confirm(account) };
    let work = move |_: &Worker<App>| Ok((store.marks(&check.outcome)?, check));
    app.jobs.queue(Lane::Store, "saving the decision", work, move |app, marks| match marks {
        Ok((marks, check)) => {
            // A run that has ended meanwhile was recorded after the decision, and shows it already.
            let entry = app.board.entries.get_mut(check.index);
            if let Some(entry) =
                entry.filter(|entry| entry.id == check.outcome.id && entry.anomalies() == check.outcome.anomalies)
            {
                entry.review.marks = marks;
            }
            app.confirm(account);
        }
        Err(error) => app.show_error(error),
    });
}
