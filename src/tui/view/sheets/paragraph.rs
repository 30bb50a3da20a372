//! Sheets that hold only a few words.

use crate::tui::paint::{Spans, plain, span, wrap};
use crate::tui::state::{App, Sheet};

pub fn paragraph(words: Spans, room: usize) -> Sheet {
    Sheet { lines: wrap(&words, room.min(80)), ..Sheet::default() }
}

/// While a worker finds what the sheet will show.
pub fn waiting(app: &App, subject: &str, words: &str, room: usize) -> Sheet {
    Sheet { title: vec![plain(subject)], width: 68, ..paragraph(vec![span(words, app.theme.dim)], room) }
}
