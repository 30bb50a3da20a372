//! What the panes and sheets share: a border with words in it, a scroll bar and a cursor line.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};

use crate::tui::paint::{Spans, cut, gap, plain, put, put_lines, put_right, span, width, wrap};
use crate::tui::state::{App, Cursor, Pane};
use crate::tui::theme::Theme;

/// The words in a border's four corners.
#[derive(Default)]
pub struct Captions {
    pub title: Spans,
    pub top_right: Spans,
    pub bottom_left: Spans,
    pub bottom_right: Spans,
}

pub fn border(buffer: &mut Buffer, area: Rect, style: Style, captions: Captions, theme: &Theme) {
    Block::bordered().border_type(BorderType::Rounded).border_style(style).render(area, buffer);
    let inside = area.inner(Margin::new(1, 0));
    let mut caption = |line: Option<Rect>, left: Spans, right: Spans, left_first: bool| {
        let Some(line) = line else { return };
        let room = usize::from(line.width);
        let padded = |spans: Spans, room: usize| match cut(spans, room.saturating_sub(2)) {
            spans if spans.is_empty() => spans,
            spans => [vec![gap(1)], spans, vec![gap(1)]].concat(),
        };
        let reserved = if left_first || right.is_empty() { 0 } else { width(&right) + 3 };
        let left = padded(left, room.saturating_sub(reserved));
        let right = padded(right, room.saturating_sub(width(&left) + 1));
        // The border's own style would otherwise show through.
        let clear = |spans: Spans| spans.into_iter().map(|s| span(s.content, theme.text().not_dim().patch(s.style)));
        put(buffer, line, clear(left).collect());
        put_right(buffer, line, clear(right).collect());
    };
    caption(inside.rows().next(), captions.title, captions.top_right, true);
    caption(inside.rows().skip(1).last(), captions.bottom_left, captions.bottom_right, false);
}

pub fn pane(buffer: &mut Buffer, app: &App, pane: Pane, name: &str, mut captions: Captions) {
    let theme = &app.theme;
    let (line, name_style) = if app.has_keys(pane) { (theme.accent, theme.key) } else { (theme.border, Style::new()) };
    let mut title = vec![span(format!("{} ", pane as usize + 1), theme.dim), span(name, name_style)];
    if !captions.title.is_empty() {
        title.push(span(" ─ ", line));
    }
    captions.title.splice(0..0, title);
    border(buffer, app.layout.pane(pane), line, captions, theme);
}

/// A thumb on the border to the right of `lines`, where not all of them show.
pub fn scroll_bar(buffer: &mut Buffer, lines: Rect, top: usize, length: usize, style: Style) {
    let height = usize::from(lines.height);
    if length <= height || lines.is_empty() {
        return;
    }
    let size = (height * height / length).max(1);
    let start = (top * (height - size) + (length - height) / 2) / (length - height);
    for row in lines.rows().skip(start).take(size) {
        put(buffer, Rect { x: row.right(), width: 1, ..row }, vec![span("┃", style)]);
    }
}

/// Shades the cursor's line, and gives the sign for a line's first cell.
pub fn cursor_line(buffer: &mut Buffer, line: Rect, current: bool, has_keys: bool, theme: &Theme) -> Spans {
    if !current {
        return vec![gap(1)];
    }
    buffer.set_style(line, if has_keys { theme.line } else { theme.resting_line });
    vec![span("▸", if has_keys { theme.key } else { theme.dim })]
}

pub fn list(buffer: &mut Buffer, app: &App, pane: Pane, cursor: Cursor, length: usize, item: impl Fn(usize) -> Spans) {
    let area = app.layout.list(pane);
    for (line, index) in area.rows().zip(cursor.visible(length, area.height.into())) {
        let sign = cursor_line(buffer, line, index == cursor.at, app.has_keys(pane), &app.theme);
        put(buffer, line, [sign, item(index)].concat());
    }
    scroll_bar(buffer, area, cursor.top, length, if app.has_keys(pane) { app.theme.accent } else { app.theme.dim });
}

/// A few words in place of a pane's list.
pub fn remark(buffer: &mut Buffer, area: Rect, words: Spans) {
    let area = area.inner(Margin::new(1, 0));
    put_clipped(buffer, area, wrap(&words, area.width.into()));
}

/// Ends in an ellipsis where there are more lines than fit.
pub fn put_clipped(buffer: &mut Buffer, area: Rect, mut lines: Vec<Spans>) {
    let height = usize::from(area.height);
    if height > 0 && lines.len() > height {
        lines[height - 1].push(plain(" …"));
    }
    put_lines(buffer, area, lines);
}

/// `3 of 14`.
pub fn position(at: usize, length: usize, theme: &Theme) -> Spans {
    let count = |number: usize| crate::text::grouped(number as u64);
    if length == 0 { Vec::new() } else { vec![span(format!("{} of {}", count(at + 1), count(length)), theme.dim)] }
}
