//! An incident's line among the checks.

use ratatui::style::Style;

use crate::insight::Incident;
use crate::text::grouped;
use crate::tui::paint::{Spans, gap, left, span, text_width, width};
use crate::tui::state::App;

/// What its checks share, how far their triage has come, and their ids as far as there is room.
pub fn line(app: &App, incident: &Incident, room: usize) -> Spans {
    let theme = &app.theme;
    let entries = || incident.members.iter().map(|member| &app.board.entries[member.index]);
    let (sign, style) = theme.status(entries().filter_map(|entry| entry.status()).min());
    let new: usize = entries().map(|entry| entry.active().filter(|anomaly| entry.is_new(*anomaly)).count()).sum();
    let undecided = entries().filter(|entry| !entry.is_decided()).count();
    let progress = match (new, undecided) {
        (1.., _) => vec![gap(2), span(format!("{} new", grouped(new as u64)), theme.key)],
        (0, 0) => vec![gap(2), span("decided", theme.number)],
        _ if undecided < incident.members.len() => vec![gap(2), span(format!("{undecided} left"), theme.number)],
        _ => Vec::new(),
    };
    let ids = Vec::from_iter(incident.members.iter().map(|member| member.id.as_str())).join(", ");
    let strong = if undecided > 0 { Style::new().bold() } else { Style::new() };
    let mut words = vec![span(sign, style), span(" ◆ ", theme.accent)];
    let room = room.saturating_sub(width(&progress));
    if incident.members.len() == 2 && text_width(&ids) < room * 2 / 3 {
        words.extend([span(ids, strong), gap(2), span(&incident.summary, theme.dim)]);
    } else {
        words.push(span(&incident.summary, strong));
        if width(&words) + 12 < room {
            words.extend([gap(2), span(ids, theme.dim)]);
        }
    }
    [left(words, room), progress].concat()
}

/// Under the list: which check the other panes show while its incident is folded, or else what it is a part of.
pub fn caption(app: &App) -> Option<Spans> {
    let (check, entry) = app.board.selected().zip(app.board.current())?;
    let incident = app.board.incidents.of(check)?;
    Some(match app.board.incidents.folded(check) {
        Some(_) => vec![span(format!("below, 1 of {}: {}", incident.members.len(), entry.id), app.theme.dim)],
        None => vec![span(format!("◆ {}", incident.summary), app.theme.dim)],
    })
}
