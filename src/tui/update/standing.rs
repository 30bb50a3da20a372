//! Drafts, keeps and withdraws standing decisions.

use super::decide;
use crate::error::{Result, fail};
use crate::outcome::Triage;
use crate::text::counted;
use crate::triage::{self, AppliedDecision, Reach, StandingDecision};
use crate::tui::jobs::{Lane, Worker};
use crate::tui::state::{App, Choice, Draft, Menu, MenuItem, Prompt, Question, StandingDraft};

/// Lists the check's standing decisions, or starts one for the rows on screen where it has none.
pub fn open(app: &mut App) -> Result<()> {
    app.decisions()?;
    let check = app.board.finished()?.clone();
    let saved = app.board.current().map_or(&[][..], |entry| &entry.review.coverage.standing);
    let mut items: Vec<MenuItem> = saved.iter().map(item).collect();
    let condition = triage::own_failed_rows(&check).and_then(|_| app.shown_condition());
    if items.is_empty() {
        return match condition? {
            Some(condition) => start(app, StandingDecision::new(&check.outcome, &condition)),
            None => {
                (app.overlay, app.prompt) = (None, Some(Prompt::new(Question::StandingCondition, "")));
                Ok(())
            }
        };
    }
    match condition {
        Ok(Some(condition)) => {
            let choice = Choice::OpenStanding(StandingDecision::new(&check.outcome, &condition));
            items.insert(0, MenuItem::new("A new one…", format!("where {condition}"), choice));
        }
        _ => items.push(MenuItem::new("A new one…", "", Choice::Ask(Question::StandingCondition, String::new()))),
    }
    app.open_draft(Draft::Menu(Menu { name: "Standing decisions", subject: check.outcome.id.clone(), items }));
    Ok(())
}

fn item(applied: &AppliedDecision) -> MenuItem {
    let StandingDecision { condition, status, note, last_day, .. } = &applied.decision;
    let mut words = vec![status.name().to_owned()];
    words.push(match &applied.reach {
        Reach::Rows(rows, _) => format!("covers {}", counted(rows.count(), "row")),
        Reach::NothingFails => "covers no row now".to_owned(),
        Reach::Ended => "has ended".to_owned(),
        Reach::Broken(_) => "can't be applied".to_owned(),
    });
    words.extend(last_day.map(|day| format!("last day {day}")).into_iter().chain(note.clone()));
    MenuItem::new(condition, words.join(" · "), Choice::OpenStanding(applied.decision.clone()))
}

pub fn start(app: &mut App, decision: StandingDecision) -> Result<()> {
    let check = app.board.finished()?.clone();
    let mut all = app.board.current().into_iter().flat_map(|entry| &entry.review.coverage.standing);
    let saved =
        all.find(|applied| applied.decision.condition == decision.condition).map(|applied| applied.decision.clone());
    let decision = saved.clone().unwrap_or(decision);
    app.open_draft(Draft::Standing(Box::new(StandingDraft { check, decision, saved, rows: None })));
    count(app);
    Ok(())
}

fn draft(app: &mut App) -> Option<&mut StandingDraft> {
    if let Some(Draft::Standing(draft)) = &mut app.draft { Some(draft) } else { None }
}

fn count(app: &mut App) {
    let Some(own) = draft(app) else { return };
    let (check, decision) = (own.check.clone(), own.decision.clone());
    own.rows = None;
    let work = move |worker: &Worker<App>| Ok(decision.select(&check, &worker.progress)?.0.count());
    app.jobs.replace(Lane::Sheet, "counting", work, |app, rows| {
        draft(app).into_iter().zip([rows]).for_each(|(draft, rows)| draft.rows = Some(rows))
    });
}

/// Takes what was typed in one of its prompts.
pub fn answer(app: &mut App, question: Question, text: &str) -> Result<()> {
    let (text, now) = (text.trim(), app.now());
    if question == Question::StandingCondition {
        let check = app.board.finished()?.clone();
        crate::sql::bind::narrowing(text, triage::own_failed_rows(&check)?.selection(), app.clock)?;
        if draft(app).is_none() {
            return start(app, StandingDecision::new(&check.outcome, text));
        }
    }
    let Some(StandingDraft { decision, .. }) = draft(app) else { return Ok(()) };
    match question {
        Question::StandingNote => decision.note = Some(text.to_owned()).filter(|note| !note.is_empty()),
        Question::LastDay => {
            let mut changed = decision.clone();
            changed.last_day = (!text.is_empty()).then(|| triage::parse_day(text)).transpose()?;
            if changed.has_ended(now) {
                fail!("{text} is over", help = "give a later day, or none");
            }
            *decision = changed;
        }
        _ => {
            text.clone_into(&mut decision.condition);
            count(app);
        }
    }
    app.overlay.iter_mut().for_each(|overlay| (overlay.choice, overlay.sheet) = (0, None));
    Ok(())
}

pub fn next_status(app: &mut App) {
    const STATUSES: [Triage; 4] = [Triage::Acknowledged, Triage::Invalid, Triage::Duplicate, Triage::Discarded];
    if let Some(StandingDraft { decision, .. }) = draft(app) {
        let current = STATUSES.iter().position(|status| *status == decision.status).unwrap_or(0);
        decision.status = STATUSES[(current + 1) % STATUSES.len()];
    }
}

pub fn keep(app: &mut App) -> Result<()> {
    let now = app.now();
    let Some(StandingDraft { check, decision, saved, rows }) = draft(app) else { return Ok(()) };
    let Some(rows) = rows else { fail!("its rows are still being counted") };
    rows.clone()?;
    let (check, decision) = (check.clone(), decision.clone());
    let replaced = saved.clone().filter(|saved| saved.condition != decision.condition);
    app.overlay = None;
    decide::write(app, check.outcome.id.clone(), move |store, progress| {
        let (mut undo, rows) = store.decide_standing(&check, &decision, now, progress)?;
        if let Some(replaced) = replaced {
            undo = undo.and(store.withdraw_standing(&[replaced], now)?);
        }
        let until = decision.last_day.map_or("from now on".to_owned(), |day| format!("until {day}"));
        let (status, rows) = (decision.status.name(), counted(rows, "row"));
        Ok((undo, format!("Rows where {} are {status} {until}: {rows} now", decision.condition)))
    })
}

pub fn withdraw(app: &mut App) -> Result<()> {
    let now = app.now();
    let Some(saved) = draft(app).and_then(|draft| draft.saved.clone()) else { return Ok(()) };
    app.overlay = None;
    decide::write(app, saved.check.clone(), move |store, _| {
        let account = format!("Withdrew the standing decision on rows where {}", saved.condition);
        Ok((store.withdraw_standing(&[saved], now)?, account))
    })
}
