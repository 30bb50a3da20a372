//! Takes back the last decision or change to the suite.

use std::sync::PoisonError;

use super::{decide, revise};
use crate::error::{Error, Result, fail};
use crate::suite::replace_text;
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Undoable};

pub fn undo(app: &mut App) {
    let (store, steps) = (app.decisions(), app.undo.clone());
    let file = app.suggestion.is_none().then(|| app.file.clone());
    let work = move |_: &Worker<App>| {
        let mut steps = steps.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(step) = steps.last().cloned() else { fail!("there is no decision to undo, and no change") };
        // A step that has been overtaken is dropped, or it would block those before it.
        let undone: Result<()> = match (&step, file) {
            (Undoable::Decision(id, undo), _) => match store?.undo(undo)? {
                0 => Err(Error::new(format!("the last decision on '{id}' has been changed since, so it stays"))),
                _ => Ok(()),
            },
            (Undoable::Edit { before, after, .. }, Some(file)) => replace_text(&file, after, before),
            (Undoable::Edit { .. }, None) => Ok(()),
        };
        steps.pop();
        Ok((undone.map(|()| step), steps.len()))
    };
    app.jobs.queue(Lane::Store, "undoing", work, |app, undone| match undone {
        Ok((Ok(Undoable::Decision(id, _)), left)) => {
            decide::show_marks(app, &id, left, format!("Undid the last decision on {id}"))
        }
        Ok((Ok(Undoable::Edit { id, before, .. }), left)) => {
            app.undoable = left;
            revise::take_in(app, before, format!("Undid the change to {id}"), id);
        }
        Ok((Err(error), left)) => {
            app.undoable = left;
            app.show_error(error);
        }
        Err(error) => app.show_error(error),
    });
}
