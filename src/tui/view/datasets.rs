//! The datasets, each with its worst verdict, and under them the chosen one's dimensions.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::frame::{self, Captions};
use super::words;
use crate::outcome::{Status, Tally};
use crate::text::{counted, grouped};
use crate::tui::paint::{Spans, gap, left, put_lines, span, width};
use crate::tui::state::{App, Pane};

pub fn draw(buffer: &mut Buffer, app: &App) {
    let (theme, board) = (&app.theme, &app.board);
    let own = board.chosen_dataset().or(board.current().map(|entry| entry.dataset));
    let counted_in =
        board.datasets.iter().enumerate().filter(|(index, _)| board.chosen_dataset().is_none_or(|own| own == *index));
    let rows = counted_in.filter_map(|(_, dataset)| dataset.outcome.as_ref()?.rows).reduce(|sum, rows| sum + rows);
    let bottom_right = rows.map(|rows| span(counted(rows, "row"), theme.dim)).into_iter().collect();
    frame::pane(buffer, app, Pane::Datasets, "Datasets", Captions { bottom_right, ..Captions::default() });
    let area = app.layout.list(Pane::Datasets);
    let room = usize::from(area.width).saturating_sub(2);
    frame::list(buffer, app, Pane::Datasets, board.dataset, board.dataset_lines.len(), |line| {
        let dataset = board.dataset_lines[line];
        let (name, style) = match dataset {
            Some(index) if dataset == own => (board.datasets[index].name.as_str(), theme.accent),
            Some(index) => (board.datasets[index].name.as_str(), Style::new()),
            None => ("all", Style::new().italic()),
        };
        let tally = board.tally(dataset, None);
        let waiting = board.of_dataset(dataset).any(|(_, entry)| entry.run.is_none());
        let failing = tally.fail + tally.error + tally.warn;
        let count = if failing > 0 { grouped(failing as u64) } else { String::new() };
        line_of(app, worst(tally, waiting), vec![span(name, style)], count, room)
    });

    let used = board.dataset_lines.len() as u16;
    let dimensions = board.dimensions(board.chosen_dataset());
    if dimensions.is_empty() || room < 18 || usize::from(area.height) <= board.dataset_lines.len() + dimensions.len() {
        return;
    }
    let lines = dimensions.into_iter().map(|dimension| {
        let tally = board.tally(board.chosen_dataset(), Some(dimension));
        let all = board.of_dataset(board.chosen_dataset()).filter(|(_, entry)| entry.dimension == dimension).count();
        let status = worst(tally, words::counts(tally).map(|(_, count)| count).sum::<usize>() < all);
        let name = vec![span(dimension.name(), theme.dim)];
        [vec![gap(1)], line_of(app, status, name, format!("{}/{all} ✓", tally.pass), room)].concat()
    });
    let rule = vec![gap(1), span("dimensions ", theme.dim), span("─".repeat(room.saturating_sub(11)), theme.border)];
    let lines: Vec<Spans> = [rule].into_iter().chain(lines).collect();
    let above = used.max(area.height - lines.len() as u16);
    put_lines(buffer, Rect { y: area.y + above, height: area.height - above, ..area }, lines);
}

/// Nothing counts as passed while some of it has yet to run.
fn worst(tally: Tally, waiting: bool) -> Option<Status> {
    words::counts(tally).next().map(|(status, _)| status).filter(|status| !waiting || *status != Status::Pass)
}

fn line_of(app: &App, status: Option<Status>, name: Spans, count: String, room: usize) -> Spans {
    let (sign, style) = app.theme.status(status);
    let count = if count.is_empty() { Vec::new() } else { vec![gap(1), span(count, app.theme.dim)] };
    [vec![span(sign, style), gap(1)], left(name, room.saturating_sub(2 + width(&count))), count].concat()
}
