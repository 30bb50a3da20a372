//! The checks, the most pressing first, with as many columns as there is room for.

use ratatui::buffer::Buffer;
use ratatui::style::Style;

use super::frame::{self, Captions};
use super::{incident, words};
use crate::outcome::Status;
use crate::text::grouped;
use crate::tui::paint::{Spans, gap, left, plain, right, span};
use crate::tui::state::{App, CheckState, Pane};

#[derive(Clone, Copy, PartialEq, Eq)]
enum ListColumn {
    Id,
    Dataset,
    Rule,
    Fields,
    Value,
    Bound,
    History,
    Triage,
}

const SHOWN: [ListColumn; 8] = {
    use ListColumn::*;
    [Id, Dataset, Rule, Fields, Value, Bound, History, Triage]
};

/// Room is given out in this order, each time up to this width. A column that can't have its first share gets none.
#[rustfmt::skip]
const SHARES: [(ListColumn, usize); 15] = {
    use ListColumn::*;
    [
        (Id, 22), (Value, 22), (Triage, 9), (History, 7), (Bound, 10), (Id, 30), (Rule, 12), (Rule, 16),
        (Fields, 14), (Dataset, 16), (Bound, 24), (Rule, 32), (Id, 60), (Fields, 40), (History, 20),
    ]
};

pub fn draw(buffer: &mut Buffer, app: &App) {
    let (theme, board) = (&app.theme, &app.board);
    let area = app.layout.list(Pane::Checks);
    let widths = widths(app, usize::from(area.width).saturating_sub(2));
    let captions = Captions {
        title: board.failing_only.then(|| span("failing only", theme.warn)).into_iter().collect(),
        top_right: frame::position(board.checks.at, board.listed.len(), theme),
        bottom_left: board
            .current()
            .map(|entry| {
                incident::caption(app).unwrap_or_else(|| purpose(app, entry, widths[ListColumn::Rule as usize] > 0))
            })
            .unwrap_or_default(),
        ..Captions::default()
    };
    frame::pane(buffer, app, Pane::Checks, "Checks", captions);
    if board.listed.is_empty() {
        let words = match (&app.suite, board.of_dataset(board.chosen_dataset()).next()) {
            (None, _) if app.is_running() => "Reading the data to suggest checks…",
            (_, Some(_)) => "No check fails here. f shows them all.",
            _ => "There are no checks here.",
        };
        return frame::remark(buffer, area, vec![span(words, theme.dim)]);
    }
    frame::list(buffer, app, Pane::Checks, board.checks, board.listed.len(), |line| {
        if let Some(folded) = board.incidents.folded(board.listed[line]) {
            return incident::line(app, folded, usize::from(area.width).saturating_sub(2));
        }
        let entry = &board.entries[board.listed[line]];
        let joint = if board.incidents.of(board.listed[line]).is_some() { span("│", theme.accent) } else { gap(1) };
        let (sign, style) = theme.status(entry.status());
        let columns = SHOWN.into_iter().zip(widths).filter(|(_, width)| *width > 0).map(|(column, width)| {
            let align = if matches!(column, ListColumn::Value | ListColumn::History) { right } else { left };
            align(content(app, entry, column, width), width)
        });
        [vec![span(sign, style), joint], columns.collect::<Vec<_>>().join(&gap(2))].concat()
    });
}

/// What the check asks: its description, and its rule where the list has no room for that.
fn purpose(app: &App, entry: &CheckState, rule_shows: bool) -> Spans {
    let description = entry.run.as_ref().and_then(|run| run.outcome.description.as_deref());
    let purpose = match (description.map(|text| text.trim_end().replace('\n', " ")), entry.fields()) {
        (description, _) if rule_shows => description,
        (Some(description), _) => Some(format!("{}: {description}", entry.rule)),
        (None, fields) if fields.is_empty() => Some(entry.rule.to_owned()),
        (None, fields) => Some(format!("{} on {fields}", entry.rule)),
    };
    purpose.map(|purpose| span(purpose, app.theme.dim)).into_iter().collect()
}

/// Its id. Among one dataset's checks, a default id leaves out the dataset that they all start with.
fn name<'a>(app: &App, entry: &'a CheckState) -> &'a str {
    let own = app.board.chosen_dataset().and_then(|index| entry.id.strip_prefix(&app.board.datasets[index].name));
    own.and_then(|rest| rest.strip_prefix('.')).filter(|rest| rest.starts_with(entry.rule)).unwrap_or(&entry.id)
}

fn widths(app: &App, room: usize) -> [usize; 8] {
    let board = &app.board;
    let mut wanted = [0; 8];
    // Passing checks far below don't take room from the failing ones, and short scrolls don't shift the columns.
    let visible = board.checks.visible(board.listed.len(), app.layout.list(Pane::Checks).height.into());
    let counts = |(line, entry): &(usize, &CheckState)| visible.contains(line) || (entry.is_failing() && *line < 100);
    for (_, entry) in board.listed.iter().map(|index| &board.entries[*index]).enumerate().filter(counts) {
        let outcome = entry.run.as_ref().map(|run| &run.outcome);
        let length =
            |text: &str| if text.is_ascii() { text.len() } else { unicode_width::UnicodeWidthStr::width(text) };
        let own = [
            length(name(app, entry)),
            if board.chosen_dataset().is_none() { length(&board.datasets[entry.dataset].name) } else { 0 },
            entry.rule.len(),
            outcome.map_or(0, |outcome| outcome.fields.iter().map(|field| length(field) + 2).sum::<usize>().max(2) - 2),
            outcome.map_or(0, |outcome| length(&words::figures(&outcome.shown_value))).max(7),
            outcome
                .and_then(|outcome| outcome.shown_bound.as_deref())
                .map_or(0, |bound| length(&words::figures(bound)) + 2),
            Some(entry.review.history.len()).filter(|runs| *runs > 1).unwrap_or(0),
            triage_progress(entry).map_or(0, |(word, _)| word.len()),
        ];
        wanted.iter_mut().zip(own).for_each(|(most, own)| *most = own.max(*most));
    }
    let (mut widths, mut left) = ([0; 8], room);
    for (column, share) in SHARES {
        let (width, more) = (widths[column as usize], wanted[column as usize].min(share));
        let (extra, between) = (more.saturating_sub(width), if width == 0 { 2 } else { 0 });
        let given = if width > 0 || column == ListColumn::Id { extra.min(left.saturating_sub(between)) } else { extra };
        if given > 0 && given + between <= left {
            widths[column as usize] += given;
            left -= given + between;
        }
    }
    widths
}

/// How far its triage has come, and whether that calls for a look.
fn triage_progress(entry: &CheckState) -> Option<(String, bool)> {
    let (all, active) = (entry.anomalies().len(), entry.active().count());
    match entry.active().filter(|anomaly| entry.is_new(*anomaly)).count() {
        0 if active == all => None,
        0 if active > 0 => Some((format!("{} left", grouped(active as u64)), false)),
        0 if (0..all).all(|anomaly| entry.triage(anomaly) == crate::outcome::Triage::Acknowledged) => {
            Some(("ack".to_owned(), false))
        }
        0 => Some(("decided".to_owned(), false)),
        new => Some((format!("{} new", grouped(new as u64)), true)),
    }
}

fn content(app: &App, entry: &CheckState, column: ListColumn, width: usize) -> Spans {
    let theme = &app.theme;
    let outcome = entry.run.as_ref().map(|run| &run.outcome);
    let quiet = !entry.is_failing() || entry.is_decided();
    vec![match column {
        ListColumn::Id if quiet => plain(name(app, entry)),
        ListColumn::Id => span(name(app, entry), Style::new().bold()),
        ListColumn::Dataset => span(&app.board.datasets[entry.dataset].name, theme.dim),
        ListColumn::Rule => span(entry.rule, theme.dim),
        ListColumn::Fields => span(entry.fields(), theme.dim),
        ListColumn::Value => match outcome {
            None => span(if app.is_running() { "waiting" } else { "not run" }, theme.dim),
            Some(outcome) if outcome.status == Status::Error => span("error", theme.status(entry.status()).1),
            Some(outcome) => span(
                words::figures(&outcome.shown_value),
                if quiet { theme.dim } else { theme.status(entry.status()).1 },
            ),
        },
        ListColumn::Bound => {
            let bound = outcome.and_then(|outcome| outcome.shown_bound.as_ref());
            span(bound.map(|bound| format!("({})", words::figures(bound))).unwrap_or_default(), theme.dim)
        }
        ListColumn::History => return words::history(entry, width, theme),
        ListColumn::Triage => match triage_progress(entry) {
            Some((word, calls)) => span(word, if calls { theme.key } else { theme.number }),
            None => gap(0),
        },
    }]
}
