//! Changes the suite from the screen: tries a change on the data, then keeps it.

use std::sync::{Arc, PoisonError};

use super::runs;
use crate::error::{Error, Result, fail};
use crate::history::History;
use crate::run;
use crate::suite::{CheckEdit, Revision, replace_text};
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Draft, EditDraft, Undoable};

/// Shows the lines that would change, and runs the changed check.
pub fn propose(app: &mut App, edit: CheckEdit) -> Result<()> {
    let before = app.shown_suite()?.clone();
    let Revision { suite, check } = before.revised(&edit, &app.overrides)?;
    if suite.text == before.text {
        fail!("that changes nothing");
    }
    let dropped = edit.check().map(|check| &before.checks[check]);
    let id = check.map(|check| &suite.checks[check]).or(dropped).map(|check| check.id.clone()).unwrap_or_default();
    let (after, now) = (Arc::new(suite), app.now());
    app.open_draft(Draft::Edit(Box::new(EditDraft { edit, before, after: after.clone(), id, trial: None })));
    let Some(check) = check else { return Ok(()) };
    let work = move |worker: &Worker<App>| {
        let options = run::Options {
            history: History::load(&after, &[check], now).into(),
            ..run::Options::new(now, vec![check])
        };
        let mut run = run::run(&after, &options, &worker.progress, &mut |_| {});
        worker.progress.check()?;
        run.checks.pop().map(|check| check.outcome).ok_or_else(|| Error::internal("the check did not run"))
    };
    app.jobs.replace(Lane::Sheet, "trying the check", work, |app, trial| {
        if let Some(Draft::Edit(draft)) = &mut app.draft {
            draft.trial = Some(trial);
        }
    });
    Ok(())
}

pub fn keep(app: &mut App) -> Result<()> {
    let Some(Draft::Edit(draft)) = &app.draft else { return Ok(()) };
    let verb = match (&draft.edit, &draft.trial) {
        (CheckEdit::Drop(_), _) => "Dropped",
        (_, None) => fail!("its failures are still being counted"),
        (_, Some(Err(error))) => return Err(error.clone()),
        (_, Some(Ok(outcome))) if outcome.error.is_some() => {
            fail!("the check could not run like this, so nothing was changed", help = "change it, or press Esc")
        }
        (CheckEdit::Add { .. }, _) => "Added",
        _ => "Changed",
    };
    let (id, before, after) = (draft.id.clone(), draft.before.text.clone(), draft.after.text.clone());
    let is_overtaken = app.suggestion.as_ref().is_some_and(|suggestion| suggestion.text.as_ref() != Some(&before));
    if is_overtaken || app.jobs.is_busy(Lane::Store) {
        fail!("the last change is still being taken in", help = "try again when the run has ended");
    }
    let (file, steps) = (app.suggestion.is_none().then(|| app.file.clone()), app.undo.clone());
    let place = file.as_ref().and_then(|file| file.file_name()).map(|name| format!(" in {}", name.display()));
    let account = format!("{verb} {id}{}. u undoes it", place.unwrap_or_default());
    let work = move |_: &Worker<App>| {
        file.iter().try_for_each(|file| replace_text(file, &before, &after))?;
        let mut steps = steps.lock().unwrap_or_else(PoisonError::into_inner);
        steps.push(Undoable::Edit { id: id.clone(), before, after: after.clone() });
        Ok((id, after, steps.len()))
    };
    (app.overlay, app.moved) = (None, true);
    app.jobs.queue(Lane::Store, "saving the suite", work, |app, saved| match saved {
        Ok((id, text, undoable)) => {
            app.undoable = undoable;
            take_in(app, text, account, id);
        }
        Err(error) => app.show_error(error),
    });
    Ok(())
}

/// Runs the suite that now has this text, and then selects the check with this id.
pub fn take_in(app: &mut App, text: String, account: String, id: String) {
    app.suggestion.iter_mut().zip([text]).for_each(|(suggestion, text)| suggestion.text = Some(text));
    app.confirm(account.clone());
    (app.account, app.wanted_check) = (Some(account), Some(id));
    if !app.quitting {
        runs::start(app, None);
    }
}
