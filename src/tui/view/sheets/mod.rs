//! The sheets that lie over the panes. Each is laid out as lines, which one routine scrolls and draws.

mod about;
mod columns;
mod detail;
mod draft;
mod explain;
mod help;
mod paragraph;
mod profile;
mod sql;
mod statuses;
mod summary;

use ratatui::buffer::Buffer;
use ratatui::layout::Margin;

use self::paragraph::paragraph;
use super::frame::{self, Captions};
use crate::error::Result;
use crate::tui::paint::{fill, put, span, width};
use crate::tui::state::{App, Overlay, Sheet, Topic};

pub fn sheet(app: &App, overlay: &Overlay) -> Sheet {
    let room = app.layout.sheet_room();
    let (name, laid_out): (&str, Result<Sheet>) = match overlay.topic {
        Topic::Help => ("Keys", Ok(help::sheet(app, room))),
        Topic::Sql => ("SQL", sql::sheet(app, room)),
        Topic::Detail => ("Row", detail::sheet(app, overlay, room)),
        Topic::Explain => ("Explain", explain::sheet(app, room)),
        Topic::Profile => ("Profile", profile::sheet(app, overlay, room)),
        Topic::Columns => ("Columns", columns::sheet(app, overlay, room)),
        Topic::About => ("Check", about::sheet(app, room)),
        Topic::Summary => ("Summary", Ok(summary::sheet(app, room))),
        Topic::Draft => (draft::name(app), Ok(draft::sheet(app, room))),
        Topic::Statuses => ("Set status", Ok(statuses::sheet(app))),
    };
    let mut sheet = laid_out.unwrap_or_else(|error| paragraph(vec![span(error.to_string(), app.theme.fail)], room));
    if !sheet.title.is_empty() {
        sheet.title.insert(0, span(" ─ ", app.theme.accent));
    }
    sheet.title.insert(0, span(name, app.theme.key));
    let captions = width(&sheet.title) + width(&sheet.corner) + 4;
    sheet.width = sheet.lines.iter().map(|line| width(line)).fold(sheet.width.max(captions), usize::max).min(room);
    sheet
}

pub fn draw(buffer: &mut Buffer, app: &App, overlay: &Overlay) {
    let (theme, Some(sheet)) = (&app.theme, &overlay.sheet) else { return };
    let area = app.layout.sheet(sheet.width, sheet.lines.len());
    // The panes fade, so that the sheet stands out.
    buffer.set_style(app.layout.body, theme.base.patch(theme.border).not_bold().not_reversed());
    for position in app.layout.body.positions() {
        buffer[position].bg = theme.base.bg.unwrap_or_default();
    }
    // A wide character just outside would spill onto the border.
    fill(buffer, area.outer(Margin::new(1, 0)).intersection(app.layout.body), theme.base);
    let captions = Captions { title: sheet.title.clone(), top_right: sheet.corner.clone(), ..Captions::default() };
    frame::border(buffer, area, theme.accent, captions, theme);
    let inside = area.inner(Margin::new(1, 1));
    let chosen = sheet.choices.get(overlay.choice);
    for (row, index) in inside.rows().zip(overlay.top..sheet.lines.len()) {
        let sign = frame::cursor_line(buffer, row, chosen.is_some_and(|lines| lines.contains(&index)), true, theme);
        if chosen.is_some_and(|lines| lines.start == index) {
            put(buffer, row, sign);
        }
        put(buffer, row.inner(Margin::new(1, 0)), sheet.lines[index].clone());
    }
    frame::scroll_bar(buffer, inside, overlay.top, sheet.lines.len(), theme.accent);
}
