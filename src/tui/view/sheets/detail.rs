//! One row: every check that it fails, and every field in full.

use ratatui::style::Style;

use super::paragraph::waiting;
use crate::error::Result;
use crate::text::grouped;
use crate::tui::cell;
use crate::tui::paint::{Spans, gap, hanging, left, plain, span, text_width, wrap};
use crate::tui::state::{Answer, App, Overlay, Sheet};
use crate::tui::view::{frame, words};

pub fn sheet(app: &App, overlay: &Overlay, room: usize) -> Result<Sheet> {
    let (theme, grid) = (&app.theme, app.grid()?);
    let Some((row, fails)) = grid.current() else { return Ok(waiting(app, "", "Fetching the row…", room)) };
    let mut lines = Vec::new();
    if let Some((entry, anomaly)) = app.board.current().zip(app.row_anomaly()) {
        let mut status = words::triage(entry, anomaly, true, theme);
        let first_seen = entry.review.marks.get(anomaly).and_then(|mark| mark.first_seen);
        status.extend(first_seen.map(|at| span(format!(", first seen {}", words::moment(at)), theme.dim)));
        let condition = entry.review.marks.get(anomaly).and_then(|mark| mark.condition.as_ref());
        status.extend(
            condition.map(|condition| span(format!("\nBy the standing decision on rows where {condition}"), theme.dim)),
        );
        status.extend(entry.note(anomaly).map(|note| span(format!("\nNote: {note}"), theme.number)));
        lines.extend(wrap(&[span(&entry.anomalies()[anomaly].message, Style::new().bold())], room));
        lines.extend(wrap(&status, room));
    }
    let mut after = Vec::new();
    if grid.content.rows.selection().is_source_rows() {
        let labelled = |text: &Spans| hanging(vec![span("Fails", theme.dim)], 6, text, room);
        let mut fails = labelled(&failed_checks(app, overlay));
        if fails.len() > 4 {
            let pointer = labelled(&vec![span("many checks, listed after the fields", theme.fail)]);
            after = [vec![Vec::new()], std::mem::replace(&mut fails, pointer)].concat();
        }
        lines.extend(fails);
        lines.push(Vec::new());
    }
    let names = grid.fields.iter().map(|field| text_width(&field.name)).max().unwrap_or(0).min(room / 3);
    let types = if room >= 60 { 11 } else { 0 };
    // A diff's last columns only say which cells are marked.
    let shown = app.shown_diff().map_or(grid.fields.len(), |(diff, _)| diff.exported_columns());
    for (index, (field, value)) in grid.fields.iter().zip(&row.cells).enumerate().take(shown) {
        let violates = fails && grid.content.highlight.marks(index, &row.cells);
        let mut label = left(vec![span(&field.name, theme.accent)], names);
        if text_width(&field.name) > names {
            lines.extend(wrap(&[span(&field.name, theme.accent)], room));
            label = vec![gap(names)];
        }
        label.extend(left(vec![gap(2), span(field.type_name(), theme.dim)], types));
        for mut line in wrap(&cell::full(value, theme), room.saturating_sub(names + types + 3).max(1)) {
            let edge = |mark| if violates { span(mark, theme.violation_edge) } else { gap(1) };
            if violates {
                line.iter_mut().for_each(|piece| piece.style = piece.style.patch(theme.violation).not_dim());
            }
            let label = std::mem::replace(&mut label, vec![gap(names + types)]);
            lines.push([label, vec![gap(1), edge("▐")], line, vec![edge("▌")]].concat());
        }
    }
    lines.extend(after);
    let place = row.place.as_ref().map(|place| plain(format!("{} of {}", grouped(place.row), place.file)));
    let corner = frame::position(grid.cursor.at, grid.len(), theme);
    Ok(Sheet { title: place.into_iter().collect(), corner, lines, width: 68, ..Sheet::default() })
}

fn failed_checks(app: &App, overlay: &Overlay) -> Spans {
    let theme = &app.theme;
    let fails = match &overlay.answer {
        Some(Ok(Answer::Fails(fails))) if fails.is_empty() => return vec![span("no check", theme.pass)],
        Some(Ok(Answer::Fails(fails))) => fails,
        Some(Err(error)) => return vec![span(error.to_string(), theme.fail)],
        _ if overlay.asked.is_none() => return vec![span("Enter asks the warehouse, once for each check", theme.dim)],
        _ => return vec![span("…", theme.dim)],
    };
    let each = fails.iter().map(|(index, known)| {
        let entry = &app.board.entries[*index];
        match (known, entry.is_failing()) {
            (Err(error), _) => vec![span(format!("{} (not known: {error})", entry.id), theme.dim)],
            (Ok(()), true) => vec![span(&entry.id, theme.status(entry.status()).1)],
            (Ok(()), false) => vec![plain(&entry.id), span(" (tolerated)", theme.dim)],
        }
    });
    each.collect::<Vec<_>>().join(&span(", ", theme.dim))
}
