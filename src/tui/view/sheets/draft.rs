//! A menu, a standing decision or a change to the suite, with what it would do above the lines to choose from.

use ratatui::style::Style;

use crate::outcome::CheckOutcome;
use crate::suite::CheckEdit;
use crate::text::{counted, grouped, shortened};
use crate::tui::paint::{Spans, gap, hanging, plain, span, text_width, wrap};
use crate::tui::state::{App, Draft, EditDraft, Sheet, StandingDraft};
use crate::tui::view::words;

const LABELS: usize = 7;
/// More would push the count off a small screen.
const MOST_CHANGED_LINES: usize = 10;

pub fn name(app: &App) -> &'static str {
    match &app.draft {
        Some(Draft::Menu(menu)) => menu.name,
        Some(Draft::Standing(_)) => "Standing decision",
        Some(Draft::Edit(draft)) => match draft.edit {
            CheckEdit::Add { .. } => "New check",
            CheckEdit::Drop(_) => "Drop the check",
            _ => "Change the check",
        },
        None => "",
    }
}

pub fn sheet(app: &App, room: usize) -> Sheet {
    let (Some(draft), room) = (&app.draft, room.min(100)) else { return Sheet::default() };
    let (subject, mut lines) = match draft {
        Draft::Menu(menu) => (&menu.subject, Vec::new()),
        Draft::Standing(draft) => (&draft.check.outcome.id, standing(app, draft, room)),
        Draft::Edit(draft) => (&draft.id, edit(app, draft, room)),
    };
    let (items, mut choices) = (draft.items(), Vec::new());
    let labels = items.iter().map(|item| text_width(&item.label)).max().unwrap_or(0).min(room / 2) + 2;
    let detail_style = if matches!(draft, Draft::Standing(_)) { Style::new() } else { app.theme.dim };
    for item in &items {
        let (first, detail) = (lines.len(), [span(shortened(&item.detail, 240), detail_style)]);
        let label = crate::tui::paint::cut(vec![span(&item.label, app.theme.accent)], labels - 2);
        lines.extend(hanging(label, labels, &detail, room));
        choices.push(first..lines.len());
    }
    Sheet { title: vec![plain(subject)], lines, choices, width: 56, ..Sheet::default() }
}

fn standing(app: &App, draft: &StandingDraft, room: usize) -> Vec<Spans> {
    let failed = counted(draft.check.outcome.failed_rows.unwrap_or(0), "failed row");
    let words = match (&draft.rows, draft.decision.last_day.filter(|_| draft.decision.has_ended(app.now()))) {
        (Some(Err(error)), _) => span(error.to_string(), app.theme.fail),
        (_, Some(day)) => span(format!("It ended on {day}, and covers nothing."), app.theme.warn),
        (Some(Ok(rows)), None) => span(
            format!("It covers {} of the {failed}, and any that meet it later.", grouped(*rows)),
            Style::new().bold(),
        ),
        (None, None) => span("Counting…", app.theme.dim),
    };
    [wrap(&[words], room), vec![Vec::new()]].concat()
}

fn edit(app: &App, draft: &EditDraft, room: usize) -> Vec<Spans> {
    let theme = &app.theme;
    let mut lines = Vec::new();
    let (removed, added) = changed_lines(&draft.before.text, &draft.after.text);
    let indent =
        removed.iter().chain(&added).map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    for (sign, style, changed) in [("−", theme.fail, removed), ("+", theme.pass, added)] {
        for line in changed {
            lines.extend(hanging(vec![span(sign, style)], 2, &[span(&line[indent..], style)], room));
        }
    }
    if lines.len() > MOST_CHANGED_LINES {
        let more = lines.split_off(MOST_CHANGED_LINES - 1).len() as u64;
        lines.push(vec![gap(2), span(format!("and {}", counted(more, "more line")), theme.dim)]);
    }
    lines.push(Vec::new());
    let now = draft.edit.check().and_then(|check| app.board.entries.get(check)?.run.as_ref());
    let after = match &draft.trial {
        _ if matches!(draft.edit, CheckEdit::Drop(_)) => None,
        Some(Ok(outcome)) => Some(result(app, outcome)),
        Some(Err(error)) => Some(vec![span(error.to_string(), theme.fail)]),
        None => Some(vec![span("Counting…", theme.dim)]),
    };
    for (label, words) in [("Now", now.map(|run| result(app, &run.outcome))), ("After", after)] {
        lines.extend(words.iter().flat_map(|words| hanging(vec![span(label, theme.dim)], LABELS, words, room)));
    }
    lines.push(Vec::new());
    lines
}

/// `✗ fails: 39 of 1,200 rows`.
fn result(app: &App, outcome: &CheckOutcome) -> Spans {
    let (sign, style) = app.theme.status(Some(outcome.status));
    let mut spans = vec![span(format!("{sign} {}", words::verb(outcome.status)), style.bold()), gap(2)];
    spans.push(plain(outcome.error.as_ref().map_or_else(|| words::figures(&outcome.shown_value), ToString::to_string)));
    if outcome.shown_value.starts_with(&format!("{} of ", grouped(outcome.failed_rows.unwrap_or(0))))
        && outcome.series.is_empty()
    {
        spans.push(plain(" rows fail"));
    }
    spans.extend(outcome.shown_bound.iter().map(|bound| span(format!("  ({})", words::figures(bound)), app.theme.dim)));
    spans
}

/// Those that only the text before has, and those that only the text after has.
fn changed_lines<'a>(before: &'a str, after: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let (before, after) = (Vec::from_iter(before.lines()), Vec::from_iter(after.lines()));
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (before, after) = (&before[start..before.len() - end], &after[start..after.len() - end]);
    let only = |own: &[&'a str], other: &[&str]| {
        own.iter().copied().filter(|line| !other.contains(line) && !line.trim().is_empty()).collect()
    };
    (only(before, after), only(after, before))
}
