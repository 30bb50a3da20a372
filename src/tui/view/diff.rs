//! The words round a diff's grid.

use crate::tui::paint::{Spans, plain, span};
use crate::tui::state::App;

/// `orders → loaded · 285 changed · 3 removed`.
pub fn title(app: &App) -> Option<Spans> {
    let ((_, summary), grid) = app.shown_diff().zip(app.records.grid())?;
    let sides = plain(format!("{} → {}", grid.content.rows.selection().scope.table.name, summary.target_dataset));
    let counts = summary.counts.words().into_iter().map(|count| span(format!(" · {count}"), app.theme.dim));
    Some([sides].into_iter().chain(counts).collect())
}

/// How the field under the cursor has changed, or else the most changed one. `explained` is told with its own field.
pub fn headline(app: &App, explained: Option<&str>) -> Option<Spans> {
    let ((diff, summary), grid) = app.shown_diff().zip(app.records.grid())?;
    let under_cursor = grid.field().and_then(|column| diff.field_at(column));
    let field = summary.fields.iter().find(|field| Some(field.position) == under_cursor);
    let words = match (field.map(|field| field.sentence.to_string()), explained) {
        _ if !grid.content.trail.is_empty() => return None,
        (Some(sentence), Some(explained)) if !explained.starts_with(&sentence) => sentence,
        (_, Some(explained)) => explained.to_owned(),
        (sentence, None) => sentence.or_else(|| Some(summary.fields.first()?.sentence.to_string()))?,
    };
    Some(vec![span(format!("◆ {words}"), app.theme.accent)])
}
