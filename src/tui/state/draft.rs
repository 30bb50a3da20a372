//! What the user is putting together and has not kept yet: a choice, a standing decision or a change to the suite.

use std::sync::Arc;

use super::decision::DecisionScope;
use super::prompt::Question;
use crate::error::Result;
use crate::outcome::CheckOutcome;
use crate::run::CheckRun;
use crate::suite::{CheckEdit, Suite};
use crate::triage::{StandingDecision, Undo};

pub enum Draft {
    Menu(Menu),
    Standing(Box<StandingDraft>),
    Edit(Box<EditDraft>),
}

pub struct Menu {
    pub name: &'static str,
    pub subject: String,
    pub items: Vec<MenuItem>,
}

#[derive(Clone)]
pub struct MenuItem {
    pub label: String,
    pub detail: String,
    pub choice: Choice,
}

/// What Enter does on a line of a draft.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a draft has only a few lines")]
pub enum Choice {
    Acknowledge(DecisionScope),
    /// Opens a prompt with this text in it.
    Ask(Question, String),
    OpenStanding(StandingDecision),
    NextStatus,
    KeepStanding,
    Withdraw,
    Propose(CheckEdit),
    KeepEdit,
}

pub struct StandingDraft {
    pub check: Arc<CheckRun>,
    pub decision: StandingDecision,
    /// As the store has it, where it is there already.
    pub saved: Option<StandingDecision>,
    /// The failed rows that it selects, once they are counted.
    pub rows: Option<Result<u64>>,
}

pub struct EditDraft {
    pub edit: CheckEdit,
    pub before: Arc<Suite>,
    pub after: Arc<Suite>,
    /// Of the check that is added, changed or dropped.
    pub id: String,
    /// Its result under the change, once it has run. A check that is dropped never has one.
    pub trial: Option<Result<CheckOutcome>>,
}

/// What `u` takes back.
#[derive(Clone)]
pub enum Undoable {
    /// With the id of its check.
    Decision(String, Undo),
    /// The texts of the suite.
    Edit { id: String, before: String, after: String },
}

impl MenuItem {
    pub fn new(label: impl Into<String>, detail: impl Into<String>, choice: Choice) -> Self {
        Self { label: label.into(), detail: detail.into(), choice }
    }
}

impl Draft {
    /// Its lines to choose from.
    pub fn items(&self) -> Vec<MenuItem> {
        match self {
            Self::Menu(menu) => menu.items.clone(),
            Self::Standing(draft) => draft.items(),
            Self::Edit(draft) => draft.items(),
        }
    }
}

impl StandingDraft {
    fn items(&self) -> Vec<MenuItem> {
        let StandingDecision { condition, status, note, last_day, .. } = &self.decision;
        let asking = |label: &str, question, text: Option<String>| {
            let shown = text.clone().unwrap_or("none".to_owned());
            MenuItem::new(label, shown, Choice::Ask(question, text.unwrap_or_default()))
        };
        let mut items = vec![
            MenuItem::new("Keep it", "for this run and later ones", Choice::KeepStanding),
            asking("Rows where", Question::StandingCondition, Some(condition.clone())),
            MenuItem::new("Status", status.name(), Choice::NextStatus),
            asking("Note", Question::StandingNote, note.clone()),
            asking("Last day", Question::LastDay, last_day.map(|day| day.to_string())),
        ];
        items.extend(
            self.saved.iter().map(|_| MenuItem::new("Withdraw it", "its rows are active again", Choice::Withdraw)),
        );
        items
    }
}

impl EditDraft {
    fn items(&self) -> Vec<MenuItem> {
        let verb = if matches!(self.edit, CheckEdit::Drop(_)) { "Drop it" } else { "Keep it" };
        let again = match &self.edit {
            CheckEdit::Add { keys, .. } => Some(Choice::Ask(Question::NewCheck, keys.flow())),
            CheckEdit::Set { key, value: Some(value), .. } => {
                Some(Choice::Ask(Question::Setting, format!("{key}: {}", value.flow())))
            }
            _ => None,
        };
        let again = again.map(|choice| MenuItem::new("Change it", "and count again", choice));
        [MenuItem::new(verb, "u undoes it", Choice::KeepEdit)].into_iter().chain(again).collect()
    }
}
