//! The segments in which the failures gather: each one's share of them, against its share of all rows.

use ratatui::style::Style;

use super::{paragraph, waiting};
use crate::error::Result;
use crate::insight::percent;
use crate::text::{counted, grouped};
use crate::tui::paint::{Spans, bar, gap, left, plain, right, span, wrap};
use crate::tui::state::{App, Sheet};

pub fn sheet(app: &App, room: usize) -> Result<Sheet> {
    let (theme, id) = (&app.theme, &app.board.finished()?.outcome.id);
    let Some(explanation) = app.board.current().and_then(|entry| entry.explanation.as_ref()) else {
        return Ok(waiting(app, id, "Comparing the failed rows with all rows…", room));
    };
    let explanation = explanation.as_ref().map_err(Clone::clone)?;
    let room = room.min(92);
    let mut sheet = paragraph(vec![span(explanation.summary(), Style::new().bold())], room);
    sheet.title = vec![plain(id)];
    sheet.corner = vec![span(counted(explanation.failed_rows, "failed row"), theme.dim)];
    if explanation.segments.is_empty() {
        sheet.lines.extend(wrap(&[span("\np profiles a column, and & narrows the rows.", theme.dim)], room));
        return Ok(sheet);
    }
    let count_width = 2 * grouped(explanation.rows).len() + 4;
    let bar_width = room.saturating_sub(22 + count_width);
    let share = |label: &str, part: u64, whole: u64, style: Style| -> Spans {
        let bar = vec![span(bar(part as f64 / whole.max(1) as f64, bar_width), style)];
        let count = vec![span(format!("{} of {}", grouped(part), grouped(whole)), theme.dim)];
        let label = left(vec![gap(2), span(label, theme.dim)], 14);
        let share = right(vec![plain(percent(part, whole))], 5);
        [label, share, vec![gap(1)], left(bar, bar_width), right(count, count_width + 2)].concat()
    };
    for segment in &explanation.segments {
        sheet.lines.push(Vec::new());
        let first = sheet.lines.len();
        let rate = format!("  {} of these rows fail", percent(segment.failed_rows, segment.rows));
        sheet.lines.extend(wrap(&[span(segment.label(), theme.key), span(rate, theme.dim)], room));
        sheet.lines.push(share("failed rows", segment.failed_rows, explanation.failed_rows, theme.fail));
        sheet.lines.push(share("all rows", segment.rows, explanation.rows, theme.dim));
        sheet.choices.push(first..sheet.lines.len());
    }
    Ok(sheet)
}
