//! Carries out the line that is chosen in a draft, and takes the answers to its prompts.

use super::{check_menus, decide, revise, standing};
use crate::error::Result;
use crate::suite::CheckEdit;
use crate::tui::state::{App, Choice, Prompt, Question};

pub fn choose(app: &mut App, line: usize) -> Result<()> {
    let Some(item) = app.draft.as_ref().and_then(|draft| draft.items().into_iter().nth(line)) else { return Ok(()) };
    match item.choice {
        Choice::Acknowledge(scope) => {
            app.overlay = None;
            decide::acknowledge(app, scope)?;
        }
        Choice::Ask(question, text) => app.prompt = Some(Prompt::new(question, text)),
        Choice::OpenStanding(decision) => standing::start(app, decision)?,
        Choice::NextStatus => standing::next_status(app),
        Choice::KeepStanding => standing::keep(app)?,
        Choice::Withdraw => standing::withdraw(app)?,
        Choice::Propose(edit) => revise::propose(app, edit)?,
        Choice::KeepEdit => revise::keep(app)?,
    }
    app.refresh_sheet();
    Ok(())
}

pub fn answer(app: &mut App, question: Question, text: &str) -> Result<()> {
    match question {
        Question::Setting => revise::propose(app, CheckEdit::setting(check_menus::selected_check(app)?, text)?),
        Question::NewCheck => revise::propose(app, CheckEdit::adding(check_menus::selected_dataset(app)?, text)?),
        _ => standing::answer(app, question, text),
    }
}
