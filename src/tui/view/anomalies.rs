//! The selected check's anomalies, with their statuses and notes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::frame::{self, Captions};
use super::words;
use crate::outcome::{Anomaly, Status, Triage};
use crate::text::grouped;
use crate::tui::paint::{Spans, cut, gap, hanging, left, span, text_width, width};
use crate::tui::state::{App, CheckState, Pane};

pub fn draw(buffer: &mut Buffer, app: &App) {
    let (theme, board) = (&app.theme, &app.board);
    let (anomalies, area) = (board.anomalies(), app.layout.list(Pane::Anomalies));
    let since = board.current().and_then(|entry| entry.review.since).filter(|since| *since != Default::default());
    let note = board.current().and_then(|entry| entry.note(board.anomaly.at));
    let marked = (!board.marked.is_empty()).then(|| span(format!("{} marked", board.marked.len()), theme.key));
    let captions = Captions {
        title: since.map(|since| words::since(since, theme)).unwrap_or_default(),
        top_right: frame::position(board.anomaly.at, anomalies.len(), theme),
        bottom_left: note.map(|note| span(format!("Note: {note}"), theme.number)).into_iter().collect(),
        bottom_right: marked.into_iter().collect(),
    };
    frame::pane(buffer, app, Pane::Anomalies, "Anomalies", captions);
    let Some(entry) = board.current() else { return };
    if anomalies.is_empty() {
        return frame::remark(buffer, area, none(app, entry));
    }

    let is_wide = area.width >= 100;
    let status = |index| words::triage(entry, index, is_wide, theme);
    let visible = board.anomaly.visible(anomalies.len(), area.height.into());
    let status_width = visible.clone().map(|index| width(&status(index))).fold(6, usize::max);
    let place_width = visible.map(|index| text_width(&place(&anomalies[index]))).max().unwrap_or(0).min(28);
    let lead = |index: usize| {
        let anomaly = &anomalies[index];
        let mark = match (board.marked.contains(&index), entry.note(index)) {
            (true, _) => span("●", theme.key),
            (false, Some(_)) => span("✎", theme.number),
            (false, None) => gap(1),
        };
        let kind = if anomaly.record.is_some() { "Record" } else { "Shape " };
        let mut spans =
            [vec![mark, gap(1)], left(status(index), status_width), vec![gap(1), span(kind, theme.dim)]].concat();
        if place_width > 0 {
            spans.extend(
                [vec![gap(1)], left(vec![span(place(anomaly), theme.dim)], place_width), vec![gap(1)]].concat(),
            );
        }
        spans.push(gap(1));
        spans
    };
    let message = |index: usize| {
        let style = if entry.triage(index) == Triage::Active { Style::new() } else { theme.dim };
        vec![span(crate::text::shortened(&anomalies[index].message, 2000), style)]
    };
    if anomalies.len() > 1 {
        return frame::list(buffer, app, Pane::Anomalies, board.anomaly, anomalies.len(), |index| {
            [lead(index), message(index)].concat()
        });
    }
    // A lone anomaly has the pane to itself, so its message wraps.
    let room = usize::from(area.width).saturating_sub(1);
    let lead = cut(lead(0), room / 2);
    let lines = hanging(lead.clone(), width(&lead), &message(0), room);
    frame::list(buffer, app, Pane::Anomalies, board.anomaly, 1, |_| Vec::new());
    frame::put_clipped(buffer, Rect { x: area.x + 1, width: room as u16, ..area }, lines);
}

fn place(anomaly: &Anomaly) -> String {
    let Some(record) = &anomaly.record else { return String::new() };
    match &record.place {
        Some(place) => format!("row {}", grouped(place.row)),
        None => record.key.iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(", "),
    }
}

fn none(app: &App, entry: &CheckState) -> Spans {
    let Some(run) = &entry.run else { return Vec::new() };
    let reason = match run.outcome.status {
        Status::Pass => "None: the check passes.",
        Status::Error => "None are known: the check could not run.",
        Status::Fail | Status::Warn => "None.",
    };
    let notes = run.outcome.notes.iter().map(|note| span(format!("\nNote: {note}"), app.theme.warn));
    [span(reason, app.theme.dim)].into_iter().chain(notes).collect()
}
