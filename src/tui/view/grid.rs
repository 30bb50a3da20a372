//! The source records, with their violating cells outlined in orange.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::frame::{self, Captions};
use super::{chart, diff, verdict, words};
use crate::outcome::Row;
use crate::text::{counted, grouped, shortened};
use crate::tui::cell;
use crate::tui::paint::{Spans, gap, left, plain, put, right, span, width};
use crate::tui::state::{App, ColumnLayout, Failing, Fetch, Grid, Pane, RowsKind, ShownColumn};

pub fn draw(buffer: &mut Buffer, app: &App) {
    if let Some(state) = app.shown_chart() {
        return chart::draw(buffer, app, state);
    }
    let Some(grid) = app.records.grid() else { return verdict::draw(buffer, app) };
    let (inside, area) = (app.layout.inside(Pane::Rows), app.layout.list(Pane::Rows));
    let slots = grid.slots(area.width.into());
    let name = if app.shown_diff().is_some() { "Differences" } else { "Source records" };
    frame::pane(buffer, app, Pane::Rows, name, captions(app, grid, &slots));
    let mut above = inside.rows().take(usize::from(area.y - inside.y)).collect::<Vec<_>>();
    if let Some(line) = above.pop() {
        header(buffer, line, app, grid, &slots);
    }
    if let Some(line) = above.pop() {
        put(buffer, line, [vec![gap(1)], headline(app, grid)].concat());
    }
    if let Some(words) = placeholder(app, grid) {
        return frame::remark(buffer, area, words);
    }
    for (line, position) in area.rows().zip(grid.cursor.visible(grid.len(), area.height.into())) {
        let sign = frame::cursor_line(buffer, line, position == grid.cursor.at, app.has_keys(Pane::Rows), &app.theme);
        let row = grid.row(position);
        let number = row.map(|(row, _)| grouped(row.place.as_ref().map_or(position as u64 + 1, |place| place.row)));
        let number = vec![span(number.unwrap_or("…".to_owned()), app.theme.dim)];
        let is_marked = grid.is_marked
            || grid.key(position).and_then(|key| key.listed).is_some_and(|anomaly| app.board.marked.contains(&anomaly))
            || row.is_some_and(|(row, _)| app.board.marked_rows.contains(row));
        let mark = vec![if is_marked { span("●", app.theme.key) } else { gap(1) }];
        let status = app.board.current().map(|entry| words::row_status(entry, grid, position, &app.theme));
        put(buffer, line, [sign, right(number, slots.number_width), mark, status.unwrap_or_default()].concat());
        put(buffer, part(line, slots.divider, 1), vec![span("│", app.theme.border)]);
        let Some(row) = row else { continue };
        for slot in &slots.columns {
            let on_cursor = position == grid.cursor.at && slot.column == grid.column && app.focus == Pane::Rows;
            draw_cell(buffer, part(line, slot.x, slot.width), app, grid, slot, row, on_cursor);
        }
    }
    let thumb = if app.has_keys(Pane::Rows) { app.theme.accent } else { app.theme.dim };
    frame::scroll_bar(buffer, area, grid.cursor.top, grid.len(), thumb);
}

fn part(line: Rect, x: usize, width: usize) -> Rect {
    Rect { x: line.x.saturating_add(x as u16), width: width as u16, ..line }.intersection(line)
}

fn aligned(grid: &Grid, slot: &ShownColumn, spans: Spans) -> Spans {
    let align = if grid.fields[grid.order[slot.column]].ty.is_numeric() { right } else { left };
    align(spans, slot.width.saturating_sub(2))
}

fn draw_cell(
    buffer: &mut Buffer,
    area: Rect,
    app: &App,
    grid: &Grid,
    slot: &ShownColumn,
    row: (&Row, bool),
    on_cursor: bool,
) {
    let (theme, field) = (&app.theme, grid.order[slot.column]);
    let Some(value) = row.0.cells.get(field) else { return };
    let violates = row.1 && grid.content.highlight.marks(field, &row.0.cells);
    let found = app.search.as_ref().is_some_and(|needle| cell::holds(value, needle));
    let over = match (violates, on_cursor) {
        (true, true) => theme.violation_cursor,
        (true, false) if found => theme.violation.underlined(),
        (true, false) => theme.violation,
        (false, true) => theme.cursor,
        (false, false) if found => theme.found,
        (false, false) => Style::new(),
    };
    let shown = grid.content.shown_cell(row, field);
    let mut spans = match grid.content.rows.selection().diff() {
        Some(diff) => crate::tui::diff::brief(diff, row.0, field, slot.width.saturating_sub(2), theme),
        None => cell::brief(&shown, theme),
    };
    // The points of a column's numbers stand in line, where there is room for that.
    let padding = grid.fractions[field].saturating_sub(cell::fraction_width(&shown));
    if shown.ty().is_numeric() && width(&spans) + padding + 2 <= slot.width {
        spans.push(gap(padding));
    }
    let mut spans = aligned(grid, slot, spans);
    if over != Style::new() {
        spans.iter_mut().for_each(|piece| piece.style = piece.style.patch(over).not_dim());
    }
    let edge = |mark| if violates { span(mark, theme.violation_edge) } else { span(" ", over.not_underlined()) };
    put(buffer, area, [vec![edge("▐")], spans, vec![edge("▌")]].concat());
}

fn header(buffer: &mut Buffer, line: Rect, app: &App, grid: &Grid, slots: &ColumnLayout) {
    let theme = &app.theme;
    let selection = grid.content.rows.selection();
    let numbered = selection.is_source_rows() && !app.board.is_remote();
    put(buffer, line, right(vec![span(if numbered { "row" } else { "#" }, theme.dim)], slots.number_width + 1));
    put(buffer, part(line, slots.divider, 1), vec![span("│", theme.border)]);
    let computed_from = selection.exported_columns();
    for slot in &slots.columns {
        let field = grid.order[slot.column];
        let style = if slot.column == grid.column && app.focus == Pane::Rows { theme.key } else { Style::new().bold() };
        let style = if field >= computed_from { style.italic() } else { style };
        let mut name = vec![span(&grid.fields[field].name, style)];
        if let Some((_, descending)) = grid.content.sort.filter(|(column, _)| *column == field) {
            name.insert(0, span(if descending { "↓ " } else { "↑ " }, theme.accent));
        }
        put(buffer, part(line, slot.x + 1, slot.width.saturating_sub(2)), aligned(grid, slot, name));
    }
}

fn captions(app: &App, grid: &Grid, slots: &ColumnLayout) -> Captions {
    let theme = &app.theme;
    let scrolling = &slots.columns[slots.pinned..];
    let before = scrolling.first().map_or(0, |slot| slot.column - slots.pinned);
    let after = scrolling.last().map_or(0, |slot| grid.order.len() - slot.column - usize::from(slot.whole));
    let more = match (before, after) {
        (0, 0) => Vec::new(),
        (0, _) => vec![span(format!("{} →", counted(after as u64, "more column")), theme.dim)],
        (_, 0) => vec![span(format!("← {}", counted(before as u64, "more column")), theme.dim)],
        _ => vec![span(format!("← {} · {} →", grouped(before as u64), counted(after as u64, "column")), theme.dim)],
    };
    let hidden = grid.hidden_columns();
    let hidden =
        (hidden > 0).then(|| span(format!("{hidden} hidden{}", if more.is_empty() { "" } else { " · " }), theme.dim));
    let more: Spans = hidden.into_iter().chain(more).collect();
    let place = grid.current().and_then(|(row, _)| row.place.as_ref());
    // A notice lies on the lower border.
    let (place, more) = if app.notice.is_some() { (None, Vec::new()) } else { (place, more) };
    Captions {
        title: diff::title(app).unwrap_or_else(|| vec![plain(&grid.content.rows.selection().scope.table.name)]),
        top_right: [reveal_hint(grid, theme), frame::position(grid.cursor.at, grid.len(), theme)].concat(),
        bottom_left: place.map(|place| span(&*place.file, theme.dim)).into_iter().collect(),
        bottom_right: more,
    }
}

fn reveal_hint(grid: &Grid, theme: &crate::tui::theme::Theme) -> Spans {
    let effect = if crate::error::masking::is_revealed() { " masks · " } else { " reveals · " };
    grid.content.rows.unmasked().map(|_| vec![span("R", theme.key), span(effect, theme.dim)]).unwrap_or_default()
}

/// What the rows are, or what they have in common.
fn headline(app: &App, grid: &Grid) -> Spans {
    let theme = &app.theme;
    let (count, content) = (grid.len() as u64, &grid.content);
    // A narrow list of anomalies cuts their messages short, and this line has more room.
    let is_cramped = app.focus == Pane::Anomalies && app.layout.pane(Pane::Anomalies).width < 100;
    if let Some(anomaly) =
        app.board.current_anomaly().filter(|_| is_cramped && content.point.is_none() && app.board.anomalies().len() > 1)
    {
        return vec![plain(shortened(&words::message(anomaly), 500))];
    }
    let explained = app.explanation().and_then(|found| found.as_ref().ok()?.headline());
    if let Some(words) = diff::headline(app, explained.as_deref()) {
        return words;
    }
    if let Some(words) = explained.as_ref().filter(|_| !app.records.is_derived()) {
        return vec![span("◆ ", theme.accent), span(words, theme.accent)];
    }
    let passes = app.board.current().is_some_and(|entry| !entry.is_failing());
    let noun = match (content.kind, content.rows.shape()) {
        (_, crate::plan::RowShape::Value { noun }) => noun,
        (_, crate::plan::RowShape::Difference) => "difference",
        (RowsKind::Failed, _) if passes && count > 0 => "tolerated row",
        (RowsKind::Failed, _) => "failed row",
        _ => "row",
    };
    let all = if content.kind == RowsKind::All && content.trail.is_empty() { "All " } else { "" };
    let mut words = vec![span(format!("{all}{}", counted(count, noun)), theme.dim)];
    if content.kind == RowsKind::Worst {
        words.push(span(if count == 1 { " that fails a check" } else { " that fail a check" }, theme.dim));
        if let Some(checks) =
            grid.current().and_then(|(row, _)| row.cells.last()?.as_text()).filter(|_| content.trail.is_empty())
        {
            words.extend([span(". This one fails ", theme.dim), plain(checks)]);
        }
    }
    let point = app.records.chart.as_ref().zip(content.point);
    if let Some((state, at)) = point {
        words.extend([span(" of ", theme.dim), plain(state.chart.place_words(at))]);
    }
    if let Some(explained) =
        explained.filter(|_| content.trail.is_empty() && point.is_some_and(|(state, at)| state.at == at))
    {
        words.push(span(format!("  ◆ {explained}"), theme.accent));
    }
    for (index, step) in content.trail.iter().enumerate() {
        words.extend([span(if index == 0 { " where " } else { " and " }, theme.dim), span(step, theme.accent)]);
    }
    if let Failing::Among(failed) = &content.failing
        && content.trail.is_empty()
    {
        let count = if failed.count() == 0 { "none".to_owned() } else { grouped(failed.count()) };
        words.push(span(format!(", {count} of them failed"), theme.dim));
    }
    words
}

/// Why there are no rows to draw.
fn placeholder(app: &App, grid: &Grid) -> Option<Spans> {
    let theme = &app.theme;
    let enter = |words: &str| [span("Enter", theme.key), span(words, theme.dim)];
    match &grid.fetch {
        _ if grid.len() == 0 && grid.content.point.is_some() && grid.content.trail.is_empty() => {
            Some(vec![span("None of its rows are in this dataset now. Esc goes back.", theme.dim)])
        }
        _ if grid.len() == 0 && app.records.is_derived() => Some(vec![span("No row fits. Esc goes back.", theme.dim)]),
        _ if grid.len() == 0 => Some(vec![span("✓ ", theme.pass), span("No row fails this check.", theme.dim)]),
        _ if grid.current().is_some() => None,
        Fetch::Allowed => None,
        Fetch::Held => Some(enter(" fetches these rows from the warehouse.").into()),
        Fetch::Failed(error) => Some([&[span(format!("{error}\n"), theme.fail)], &enter(" tries again.")[..]].concat()),
    }
}
