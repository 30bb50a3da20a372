//! The top line: what is open, the work under way, and the verdicts so far.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::words;
use crate::tui::paint::{Spans, cut, gap, put, put_right, span, width};
use crate::tui::state::App;

/// Work that ends sooner would only flicker.
const NOTICEABLE: Duration = Duration::from_millis(120);

pub fn draw(buffer: &mut Buffer, app: &App) {
    let (theme, area) = (&app.theme, app.layout.header);
    let room = usize::from(area.width);
    let mut left = vec![span(" rowcall ", theme.badge), gap(1)];
    left.extend(cut(vec![span(name(app), Style::new().bold())], room / 4));
    let flags = [
        (app.suggestion.is_some(), "suggested checks", theme.warn),
        (app.store_error.is_some(), "not recorded", theme.warn),
        (app.watching, "watching", theme.dim),
    ];
    left.extend(flags.into_iter().filter(|flag| flag.0).flat_map(|(_, word, style)| [gap(2), span(word, style)]));
    left.extend(progress(app));
    let right = |in_words| {
        let tally = words::tally(app.board.tally(None, None), in_words, theme);
        [tally, vec![gap(3), span(app.dialect().name(), theme.dim), gap(1)]].concat()
    };
    let right = right(width(&left) + width(&right(true)) + 2 <= room);
    put(buffer, Rect { width: room.saturating_sub(width(&right) + 1) as u16, ..area }, left);
    put_right(buffer, area, right);
}

/// The suite's file, or its folder where the file has the usual name.
fn name(app: &App) -> String {
    let last = |path: &std::path::Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if let Some(suggestion) = &app.suggestion {
        return suggestion.data.iter().map(|path| last(path)).collect::<Vec<_>>().join(", ");
    }
    let file = std::path::absolute(&app.file).unwrap_or_default();
    match file.parent().filter(|folder| folder.file_name().is_some() && file.ends_with("rowcall.yaml")) {
        Some(folder) => last(folder),
        None => last(&app.file),
    }
}

fn progress(app: &App) -> Spans {
    const SPINNER: [&str; 8] = ["⠋", "⠙", "⠸", "⢰", "⣠", "⣄", "⡆", "⠇"];
    const CELLS: usize = 8;
    let theme = &app.theme;
    let noticeable = |(.., age): &(_, _, Duration)| *age >= NOTICEABLE || app.is_running();
    let Some((label, progress, age)) = app.jobs.foremost().filter(noticeable) else { return Vec::new() };
    let (stage, fraction) = progress.state();
    let stage = match stage {
        _ if app.quitting => format!("{label}, then quitting"),
        _ if progress.is_cancelled() => "cancelling".to_owned(),
        stage if stage.is_empty() || label != "running" => label.to_owned(),
        stage => stage,
    };
    let mut spans = vec![gap(2), span(SPINNER[(age.as_millis() / 80) as usize % SPINNER.len()], theme.accent), gap(1)];
    if let Some(fraction) = fraction {
        let done = (fraction * CELLS as f64).round() as usize;
        spans.extend([span("━".repeat(done), theme.accent), span("─".repeat(CELLS - done), theme.border), gap(1)]);
    }
    spans.push(span(stage, theme.dim));
    if age.as_secs() >= 2 {
        spans.push(span(format!(" {}s", age.as_secs()), theme.dim));
    }
    spans
}
