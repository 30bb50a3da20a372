//! The key table, in two columns where there is room.

use ratatui::style::Style;

use crate::tui::keys::TABLE;
use crate::tui::paint::{Spans, gap, hanging, left, plain, span};
use crate::tui::state::{App, Sheet};

const KEYS_WIDTH: usize = 15;

pub fn sheet(app: &App, room: usize) -> Sheet {
    let columns = if room >= 110 { 2 } else { 1 };
    let each = (room - (columns - 1) * 3) / columns;
    let groups = TABLE.iter().map(|(name, bindings)| {
        let keys = bindings.iter().flat_map(|binding| {
            hanging(vec![span(binding.keys, app.theme.key)], KEYS_WIDTH, &[plain(binding.help)], each)
        });
        [vec![span(*name, Style::new().bold().underlined())]].into_iter().chain(keys).chain([Vec::new()]).collect()
    });
    let groups: Vec<Vec<Spans>> = groups.collect();
    let height = |split: &usize| groups[..*split].concat().len().max(groups[*split..].concat().len());
    let split = if columns == 1 { groups.len() } else { (1..groups.len()).min_by_key(height).unwrap_or(1) };
    let (mut lines, second) = (groups[..split].concat(), groups[split..].concat());
    lines.resize(lines.len().max(second.len()), Vec::new());
    for (line, beside) in lines.iter_mut().zip(second) {
        *line = [left(std::mem::take(line), each), vec![gap(3)], beside].concat();
    }
    let mouse = "The mouse clicks and scrolls. Hold Shift to select text with it.";
    lines.extend(crate::tui::paint::wrap(&[span(mouse, app.theme.dim)], room));
    Sheet {
        lines,
        corner: vec![span(concat!("rowcall ", env!("CARGO_PKG_VERSION")), app.theme.dim)],
        ..Sheet::default()
    }
}
