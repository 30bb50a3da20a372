//! Draws the state. It changes nothing and reads no data.

mod anomalies;
mod chart;
mod checks;
mod datasets;
mod diff;
pub mod footer;
mod frame;
mod grid;
mod header;
mod highlight;
mod incident;
mod sheets;
mod verdict;
mod words;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
pub use sheets::sheet;
pub use words::status_width;

use super::paint::{Spans, cut, fill, gap, hanging, put, span, width};
use super::state::{App, Notice, Pane, Tone};

pub fn draw(frame: &mut Frame, app: &App) {
    let buffer = frame.buffer_mut();
    fill(buffer, buffer.area, app.theme.base);
    header::draw(buffer, app);
    frame::put_clipped(buffer, app.layout.banner, banner_lines(app));
    let panes: [fn(&mut Buffer, &App); 4] = [datasets::draw, checks::draw, anomalies::draw, grid::draw];
    for (_, draw) in Pane::ALL.into_iter().zip(panes).filter(|(pane, _)| !app.layout.pane(*pane).is_empty()) {
        draw(buffer, app);
    }
    app.overlay.iter().for_each(|overlay| sheets::draw(buffer, app, overlay));
    app.notice.iter().for_each(|notice| draw_notice(buffer, app, notice));
    if let Some(cursor) = footer::draw(buffer, app) {
        frame.set_cursor_position(cursor);
    }
}

/// Where every check passes, how its file was read is what is left to doubt.
fn reading_notes(app: &App) -> Vec<Spans> {
    const MOST: usize = 3;
    let outcomes =
        app.board.datasets.iter().filter_map(|dataset| dataset.outcome.as_ref()).filter(|_| app.board.passes());
    let mut notes: Vec<String> =
        outcomes.flat_map(|own| own.notes.iter().map(|note| format!("{}: {note}", own.name))).collect();
    if notes.len() > MOST {
        let more = notes.split_off(MOST - 1).len();
        notes.push(format!("{more} more notes on reading; S shows them all"));
    }
    let (room, style) = (usize::from(app.screen.width.saturating_sub(1)), app.theme.warn);
    let lines =
        |note: &String| hanging(vec![span(" !", style.bold())], 3, &cut(vec![span(note, style)], room * 7 / 4), room);
    notes.iter().flat_map(lines).collect()
}

/// Why the suite can't be run, for as long as that lasts.
pub fn banner_lines(app: &App) -> Vec<Spans> {
    let Some(error) = &app.broken else { return reading_notes(app) };
    let mut words = vec![span(error.to_string().trim_end(), app.theme.fail)];
    if app.board.entries.iter().any(|entry| entry.run.is_some()) {
        words.push(span("\nThe results below are those of the last run.", app.theme.dim));
    }
    hanging(vec![span(" ✗", app.theme.fail.bold())], 3, &words, app.screen.width.saturating_sub(1).into())
}

/// It lies on the lowest border, so that the footer's keys stay in sight.
fn draw_notice(buffer: &mut Buffer, app: &App, notice: &Notice) {
    let theme = &app.theme;
    let (sign, style) = match notice.tone {
        Tone::Done => (" ✓", theme.pass),
        Tone::Plain => (" •", theme.accent),
        Tone::Error => (" ✗", theme.fail),
    };
    let area = app.layout.body.inner(Margin::new(1, 0));
    let words = [span(crate::text::shortened(&notice.text, 2000), style)];
    let lines = hanging(vec![span(sign, style.bold())], 3, &words, area.width.saturating_sub(1).into());
    let height = lines.len().min(usize::from(area.height / 2).max(1)).min(area.height.into()) as u16;
    let area = Rect { y: area.bottom() - height, height, ..area };
    for (row, line) in area.rows().zip(lines) {
        let covered = if height == 1 { row.width.min(width(&line) as u16 + 1) } else { row.width };
        fill(buffer, Rect { width: covered, ..row }, theme.base.patch(theme.resting_line));
        put(buffer, row, [line, vec![gap(1)]].concat());
    }
}
