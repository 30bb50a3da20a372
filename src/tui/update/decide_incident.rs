//! One decision on all the checks that a folded line stands for.

use std::sync::Arc;

use super::decide;
use crate::error::Result;
use crate::outcome::Triage;
use crate::run::CheckRun;
use crate::text::counted;
use crate::triage::Change;
use crate::tui::state::{App, Pane};

/// Acknowledges what is active in all checks of the cursor's folded line, as one decision. `None` on any other line.
pub fn acknowledge(app: &mut App) -> Option<Result<()>> {
    let incident = app.board.folded_incident().filter(|_| app.focus == Pane::Checks && app.overlay.is_none())?;
    let entries = incident.members.iter().map(|member| &app.board.entries[member.index]);
    let mut chosen: Vec<(Arc<CheckRun>, Vec<usize>)> =
        entries.filter_map(|entry| Some((entry.run.clone()?, entry.active().collect()))).collect();
    chosen.retain(|(_, active)| !active.is_empty());
    let Some(id) = chosen.first().map(|(check, _)| check.outcome.id.clone()) else {
        app.tell("Every anomaly of these checks has a status already");
        return Some(Ok(()));
    };
    let now = app.now();
    Some(decide::write(app, id, move |store, progress| {
        let chosen: Vec<(&CheckRun, &[usize])> = chosen.iter().map(|(check, active)| (&**check, &active[..])).collect();
        let undo = store.decide(&chosen, &Change { status: Some(Triage::Acknowledged), note: None }, now, progress)?;
        Ok((undo, format!("Acknowledged {}", counted(chosen.len() as u64, "check"))))
    }))
}
