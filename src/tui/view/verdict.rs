//! What stands in for the grid when a check has no rows: its number against its bound, two sides, or its error.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;

use super::frame::{self, Captions};
use super::words;
use crate::outcome::{CheckOutcome, Status};
use crate::tui::paint::{Spans, gap, put_lines, span, wrap};
use crate::tui::state::{App, Pane};

/// A figure, and a line that says what it is.
struct Card {
    title: &'static str,
    figure: Spans,
    caption: String,
}

pub fn draw(buffer: &mut Buffer, app: &App) {
    let (theme, area) = (&app.theme, app.layout.inside(Pane::Rows));
    let entry = app.board.current();
    let outcome = entry.and_then(|entry| entry.run.as_ref()).map(|run| &run.outcome);
    let name = match outcome {
        Some(outcome) if outcome.status == Status::Error => "Error",
        Some(outcome) if outcome.reconciled.is_some() => "Reconciliation",
        Some(_) => "Measurement",
        None => "Source records",
    };
    let subject = outcome.map(|outcome| outcome.reconciled.as_ref().map_or(&outcome.dataset, |sides| &sides.metric));
    let title = subject.map(|subject| span(subject, Style::new())).into_iter().collect();
    frame::pane(buffer, app, Pane::Rows, name, Captions { title, ..Captions::default() });
    let Some((entry, outcome)) = entry.zip(outcome) else {
        let waiting = entry.is_some() && app.is_running();
        return frame::remark(
            buffer,
            area,
            vec![span(if waiting { "Waiting for the result…" } else { "" }, theme.dim)],
        );
    };
    if let Some(error) = &outcome.error {
        return frame::remark(
            buffer,
            area,
            vec![span("This check could not run.\n", theme.dim), span(error.to_string(), theme.fail)],
        );
    }

    let area = area.inner(Margin::new(1, 0));
    let mut cards = cards(app, outcome);
    if entry.review.history.len() > 1 && (cards.len() < 3 || area.width >= 110) {
        let runs = entry.review.history.len().min(20);
        cards.push(Card {
            title: "History",
            figure: words::history(entry, runs, theme),
            caption: format!("last {runs} runs"),
        });
    }
    let [row, below] = Layout::vertical([Constraint::Length(4), Constraint::Fill(1)]).areas(area);
    let row = Rect { width: row.width.min(38 * cards.len() as u16), ..row };
    let places = Layout::horizontal(vec![Constraint::Fill(1); cards.len()]).spacing(1).split(row);
    for (card, place) in cards.into_iter().zip(places.iter()) {
        let captions = Captions { title: vec![span(card.title, theme.dim)], ..Captions::default() };
        frame::border(buffer, *place, theme.border, captions, theme);
        put_lines(buffer, place.inner(Margin::new(2, 1)), [card.figure, vec![span(card.caption, theme.dim)]]);
    }
    let why = match outcome.failed_rows {
        Some(_) => "This check passes, so it has no failed rows and no SQL.",
        None if outcome.reconciled.is_some() => "This check compares two numbers. D shows where its sides differ.",
        None => "This check measures one number, so it has no failed rows and no SQL.",
    };
    let notes = outcome.notes.iter().map(|note| span(format!("\nNote: {note}"), theme.warn));
    let words: Spans = [span(why, theme.dim)].into_iter().chain(notes).collect();
    let below = below.inner(Margin::new(1, 0));
    frame::put_clipped(buffer, below, wrap(&words, below.width.into()));
}

fn cards(app: &App, outcome: &CheckOutcome) -> Vec<Card> {
    let (sign, style) = app.theme.status(Some(outcome.status));
    let value = vec![span(sign, style), gap(1), span(words::figures(&outcome.shown_value), style.bold())];
    let figure = |text: String| vec![span(text, Style::new().bold())];
    let bound = words::figures(outcome.shown_bound.as_deref().unwrap_or_default());
    if let Some(sides) = &outcome.reconciled {
        let side = |title, value, dataset: &str| Card {
            title,
            figure: figure(words::number(value)),
            caption: dataset.to_owned(),
        };
        return vec![
            side("Source", &sides.source_value, &outcome.dataset),
            side("Target", &sides.target_value, &sides.target_dataset),
            Card { title: "Difference", figure: value, caption: format!("must be {bound}") },
        ];
    }
    let measured = match &outcome.fields[..] {
        [] => outcome.rule.to_owned(),
        fields => format!("{} of {}", outcome.rule, fields.join(", ")),
    };
    let over = outcome.evaluated_rows.map(|rows| format!("over {}", crate::text::counted(rows, "row")));
    vec![
        Card { title: "Value", figure: value, caption: measured },
        Card { title: "Must be", figure: figure(bound), caption: over.unwrap_or_default() },
    ]
}
