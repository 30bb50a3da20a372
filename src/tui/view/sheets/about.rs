//! All that is known of one check, with nothing cut short.

use ratatui::style::Style;

use crate::error::Result;
use crate::plan::Value;
use crate::text::counted;
use crate::tui::paint::{Spans, hanging, left, plain, span};
use crate::tui::state::{App, Sheet};
use crate::tui::view::words;

const LABELS: usize = 13;
const LISTED_RUNS: usize = 10;

pub fn sheet(app: &App, room: usize) -> Result<Sheet> {
    let (theme, check) = (&app.theme, app.board.finished()?);
    let (outcome, entry) = (&check.outcome, &app.board.entries[check.index]);
    let dataset = app.board.datasets[entry.dataset].outcome.as_ref();
    let (sign, style) = theme.status(Some(outcome.status));
    let mut lines = Vec::new();
    let mut fact = |label: &str, text: Spans| {
        if text.iter().any(|piece| !piece.content.is_empty()) {
            lines.extend(hanging(vec![span(label, theme.dim)], LABELS, &text, room.min(100)));
        }
    };
    let all = |texts: &[String], style: Style| vec![span(texts.join("\n"), style)];
    fact("Description", outcome.description.iter().map(|text| plain(text.trim_end())).collect());
    fact("Rule", vec![plain(outcome.rule), span(format!(" ({})", outcome.dimension.name()), theme.dim)]);
    fact("Dataset", vec![plain(&outcome.dataset)]);
    fact("Fields", vec![plain(entry.fields())]);
    fact(
        "As written",
        app.suite
            .as_ref()
            .and_then(|suite| suite.written(check.index))
            .map(|text| span(text, theme.accent))
            .into_iter()
            .collect(),
    );
    fact("Evaluated", outcome.evaluated_rows.iter().map(|rows| plain(counted(*rows, "row"))).collect());
    if let Some(sides) = &outcome.reconciled {
        let side = |value, dataset| {
            vec![plain(words::number(value)), span(format!(" ({} in {dataset})", sides.metric), theme.dim)]
        };
        fact("Source", side(&sides.source_value, &outcome.dataset));
        fact("Target", side(&sides.target_value, &sides.target_dataset));
    }
    match &outcome.error {
        Some(error) => fact("Error", vec![span(error.to_string(), theme.fail)]),
        None => fact("Value", vec![plain(words::figures(&outcome.shown_value))]),
    }
    fact("Must be", outcome.shown_bound.iter().map(|bound| plain(words::figures(bound))).collect());
    fact("Notes", all(&outcome.notes, theme.warn));
    fact("On reading", all(dataset.map_or(&[], |dataset| &dataset.notes), theme.warn));
    if let Some(anomaly) = app.board.current_anomaly() {
        let mut text = words::triage(entry, app.board.anomaly.at, true, theme);
        text.push(plain(format!(": {}", words::message(anomaly))));
        text.extend(entry.note(app.board.anomaly.at).map(|note| span(format!("\nNote: {note}"), theme.number)));
        fact("Anomaly", text);
    }
    fact("Since last", entry.since().map(|since| words::since(since, theme)).unwrap_or_default());
    if entry.review.history.len() > 1 {
        fact("History", words::history(entry, room.saturating_sub(LABELS), theme));
        for point in entry.review.history.iter().rev().take(LISTED_RUNS) {
            let (sign, style) = theme.status(Some(point.status));
            let value = point.value.map(|value| words::number(&Value::Float(value))).unwrap_or_default();
            let when = left(vec![span(words::moment(point.at), theme.dim)], 22);
            fact("", [when, vec![span(format!("{sign} "), style), plain(value)]].concat());
        }
    }
    let corner = vec![span(format!("{sign} {}", words::verb(outcome.status)), style)];
    Ok(Sheet { title: vec![plain(&outcome.id)], corner, lines, width: 60, ..Sheet::default() })
}
