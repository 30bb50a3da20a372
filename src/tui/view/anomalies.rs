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

/// The first so many messages show what all have in common, so that scrolling rarely changes it.
const COMPARED: usize = 20;

pub fn draw(buffer: &mut Buffer, app: &App) {
    let (theme, board) = (&app.theme, &app.board);
    let (anomalies, area) = (board.anomalies(), app.layout.list(Pane::Anomalies));
    let since = board.current().and_then(|entry| entry.since()).filter(|since| *since != Default::default());
    let note = board.current().and_then(|entry| entry.note(board.anomaly.at));
    let marked = app.has_marks().then(|| app.decision_scope().ok()).flatten();
    let marked = marked.map(|scope| span(format!("{} marked", grouped(scope.count())), theme.key));
    let condition = board.current().and_then(|entry| entry.review.marks.get(board.anomaly.at)?.condition.as_ref());
    let remarks =
        [condition.map(|condition| format!("Standing: {condition}")), note.map(|note| format!("Note: {note}"))];
    let remarks: Vec<String> = remarks.into_iter().flatten().collect();
    let captions = Captions {
        title: since.map(|since| words::since(since, theme)).unwrap_or_default(),
        top_right: frame::position(board.anomaly.at, anomalies.len(), theme),
        bottom_left: (!remarks.is_empty()).then(|| span(remarks.join(" · "), theme.number)).into_iter().collect(),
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
    let place_width = visible.clone().map(|index| text_width(&place(&anomalies[index]))).max().unwrap_or(0).min(28);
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
    let records = anomalies.iter().take(COMPARED).chain(&anomalies[visible]).filter(|anomaly| anomaly.record.is_some());
    let room = usize::from(area.width).saturating_sub(width(&lead(board.anomaly.at.min(anomalies.len() - 1))) + 1);
    let skipped = shared_opening(&records.map(|anomaly| anomaly.message.as_str()).collect::<Vec<_>>(), room);
    let message = |index: usize| {
        let style = if entry.triage(index) == Triage::Active { Style::new() } else { theme.dim };
        let mut text = words::message(&anomalies[index]);
        if skipped > 0 && anomalies[index].record.is_some() {
            text.replace_range(..skipped, "… ");
        }
        vec![span(crate::text::shortened(&text, 2000), style)]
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

/// How many bytes to leave off the start of each message, where their common opening would hide what tells them apart.
fn shared_opening(messages: &[&str], room: usize) -> usize {
    let [first, others @ ..] = messages else { return 0 };
    let same = |other: &&str| first.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let shared = others.iter().map(same).min().unwrap_or(first.len());
    if shared == first.len() || shared + 8 <= room {
        return 0;
    }
    let words: Vec<usize> = first.match_indices(' ').map(|(at, _)| at + 1).take_while(|at| *at <= shared).collect();
    let fits = |at: &&usize| messages.iter().all(|message| text_width(&message[**at..]) + 2 <= room);
    // The last two words that they share name what follows, as in `total =`.
    let candidates = &words[..words.len().saturating_sub(2)];
    candidates.iter().find(fits).or(candidates.last()).copied().unwrap_or(0)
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
