//! Every column on a line or two: its type, NULLs, distinct values, shape, range and checks.

use ratatui::style::Style;

use super::paragraph::waiting;
use crate::error::Result;
use crate::insight::{ColumnSummary, SKETCH_BARS, percent};
use crate::outcome::Status;
use crate::text::{counted, grouped};
use crate::tui::cell;
use crate::tui::paint::{Spans, cut, gap, left, plain, right, span, text_width};
use crate::tui::state::{Answer, App, CheckState, Grid, Overlay, Sheet};

/// With less room than this, the range and the checks get a line of their own.
const ONE_LINE: usize = 110;

pub fn sheet(app: &App, overlay: &Overlay, room: usize) -> Result<Sheet> {
    let theme = &app.theme;
    let Some(grid) = app.records.grid() else { return Ok(waiting(app, "", "Opening the rows…", room)) };
    let (summaries, rows, corner) = match &overlay.answer {
        Some(Ok(Answer::Columns(summaries, rows))) => (&summaries[..], *rows, span(counted(*rows, "row"), theme.dim)),
        Some(Err(error)) => (&[][..], 0, span(error.to_string(), theme.fail)),
        _ => (&[][..], 0, span("counting…", theme.dim)),
    };
    let is_wide = room >= ONE_LINE;
    let names = grid.fields.iter().map(|field| text_width(&field.name)).fold(12, usize::max);
    let names = names.min(if is_wide { 24 } else { room.saturating_sub(48).max(8) });
    let range_width = if is_wide { ((room - names - 48) * 7 / 10).min(42) } else { 42.min(room.saturating_sub(4)) };
    let facts = |[name, state, ty, nulls, distinct, sketch]: [Spans; 6]| {
        let cells = [left(name, names), left(state, 6), left(ty, 9), right(nulls, 5), right(distinct, 11)];
        [cells.join(&gap(1)), vec![gap(2)], left(sketch, SKETCH_BARS)].concat()
    };
    let heading = |text: &str| vec![span(text, theme.dim)];
    let mut lines = vec![facts(["column", "", "type", "NULLs", "distinct", "shape"].map(heading))];
    if is_wide {
        lines[0].extend([vec![gap(1)], left(heading("range"), range_width), vec![gap(1)], heading("checks")].concat());
    }
    let mut choices = Vec::new();
    for (position, field) in grid.fields.iter().enumerate() {
        let (summary, first) = (summaries.get(position), lines.len());
        let known = |words: &dyn Fn(&ColumnSummary) -> Spans| summary.map(words).unwrap_or_default();
        let state = state_of(app, grid, position);
        let line = facts([
            vec![span(&field.name, if state == "hidden" { theme.dim } else { Style::new().bold() })],
            vec![span(state, theme.number)],
            heading(field.type_name()),
            known(&|own| vec![span(percent(own.nulls, rows), if own.nulls == 0 { theme.dim } else { Style::new() })]),
            known(&distinct),
            known(&|own| vec![span(sketch(&own.sketch), theme.accent)]),
        ]);
        let rest = [left(known(&|own| range(app, own, range_width)), range_width), checks(app, grid, &field.name)];
        if is_wide {
            lines.push([line, vec![gap(1)], rest.join(&gap(1))].concat());
        } else {
            lines.extend([line, [vec![gap(2)], rest.join(&gap(1))].concat()]);
        }
        choices.push(first..lines.len());
    }
    let title = vec![plain(&grid.content.rows.selection().scope.table.name)];
    Ok(Sheet { title, corner: vec![corner], lines, choices, width: room })
}

fn state_of(app: &App, grid: &Grid, position: usize) -> &'static str {
    let (selection, name) = (grid.content.rows.selection(), &grid.fields[position].name);
    match app.column_choices.get(&selection.scope.table.name) {
        Some(choices) if choices.hidden.contains(name) => "hidden",
        Some(choices) if choices.pinned.contains(name) => "pinned",
        _ if selection.is_source_rows() && selection.scope.table.key.contains(&position) => "key",
        _ => "",
    }
}

fn distinct(column: &ColumnSummary) -> Spans {
    let sign = if column.may_have_more { "≥" } else { "" };
    column.distinct.map(|distinct| plain(format!("{sign}{}", grouped(distinct)))).into_iter().collect()
}

fn range(app: &App, column: &ColumnSummary, room: usize) -> Spans {
    let end = |value| cut(cell::brief(value, &app.theme), room.saturating_sub(4) / 2);
    match column.distinct {
        _ if column.min.is_null() => Vec::new(),
        Some(1) => cell::brief(&column.min, &app.theme),
        _ => [end(&column.min), vec![span(" to ", app.theme.dim)], end(&column.max)].concat(),
    }
}

/// From zero. A step without rows is blank.
fn sketch(counts: &[u64]) -> String {
    const LEVELS: [char; 8] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇'];
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    counts.iter().map(|count| LEVELS[(count * 7).div_ceil(most) as usize]).collect()
}

/// Those that don't pass by name, and then how many do.
fn checks(app: &App, grid: &Grid, field: &str) -> Spans {
    let (theme, selection) = (&app.theme, grid.content.rows.selection());
    let is_on_field = |entry: &&CheckState| {
        let Some(run) = entry.run.as_ref().filter(|_| selection.is_source_rows()) else { return false };
        run.outcome.dataset == selection.scope.table.name && run.outcome.fields.iter().any(|own| own == field)
    };
    let (failing, passing): (Vec<&CheckState>, Vec<&CheckState>) =
        app.board.entries.iter().filter(is_on_field).partition(|entry| entry.is_failing());
    let named = failing.iter().map(|entry| {
        let (sign, style) = theme.status(entry.status());
        // A default id repeats the dataset and the field.
        let name = if entry.id.contains(&format!(".{}", entry.rule)) { entry.rule } else { &entry.id };
        vec![span(format!("{sign} {name}"), style)]
    });
    let (sign, style) = theme.status(Some(Status::Pass));
    let passed = (!passing.is_empty()).then(|| vec![span(format!("{sign} {}", passing.len()), style)]);
    Vec::from_iter(named.chain(passed)).join(&gap(1))
}
