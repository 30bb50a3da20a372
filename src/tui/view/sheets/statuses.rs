//! The menu of statuses.

use crate::outcome::Triage;
use crate::tui::paint::{left, plain, span};
use crate::tui::state::{App, DecisionScope, Sheet};

pub fn sheet(app: &App) -> Sheet {
    let lines = Triage::ALL.map(|status| {
        let meaning = match status {
            Triage::Active => "nobody has looked",
            Triage::Acknowledged => "known, and being handled",
            Triage::Resolved => "fixed; active again if it returns",
            Triage::Invalid => "dismissed: the data is right",
            Triage::Duplicate => "dismissed: another anomaly covers it",
            Triage::Discarded => "dismissed: not worth fixing",
        };
        [left(vec![plain(status.name())], 14), vec![span(meaning, app.theme.dim)]].concat()
    });
    Sheet {
        title: app.deciding_on.iter().map(DecisionScope::words).map(plain).collect(),
        choices: (0..lines.len()).map(|line| line..line + 1).collect(),
        lines: lines.into(),
        ..Sheet::default()
    }
}
