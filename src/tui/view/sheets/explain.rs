//! The segments in which the failures gather: each one's share of them, against its share of all rows.
//! For a period, also the segments that moved: each one's number, against its usual one.

use ratatui::style::Style;

use super::paragraph::{paragraph, waiting};
use crate::error::Result;
use crate::insight::percent;
use crate::text::{counted, grouped};
use crate::tui::paint::{Spans, bar, gap, hanging, left, plain, right, span, text_width, wrap};
use crate::tui::state::{App, Sheet};

pub fn sheet(app: &App, room: usize) -> Result<Sheet> {
    let (theme, id) = (&app.theme, &app.board.finished()?.outcome.id);
    let Some(explanation) = app.explanation() else {
        let words = if app.grouped_chart().is_some() {
            "Looking for the segment that moved…"
        } else {
            "Comparing the failed rows with all rows…"
        };
        return Ok(waiting(app, id, words, room));
    };
    let explanation = explanation.as_ref().map_err(Clone::clone)?;
    let room = room.min(92);
    let mut sheet = paragraph(vec![span(explanation.summary(), Style::new().bold())], room);
    sheet.title = vec![plain(id)];
    sheet.corner = vec![span(counted(explanation.failed_rows, "failed row"), theme.dim)];
    let comparison = explanation.comparison.as_ref();
    if let Some(comparison) = comparison {
        sheet.corner = vec![span(&comparison.place, theme.dim)];
        sheet.lines.splice(0..0, wrap(&[plain(&comparison.finding)], room));
        sheet.lines.extend(comparison.basis().into_iter().flat_map(|basis| wrap(&[span(basis, theme.dim)], room)));
    } else if explanation.segments.is_empty() {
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
        if let Some(change) = segment.change.filter(|_| comparison.is_some_and(|comparison| comparison.cells.is_none()))
        {
            let ([value, usual], largest) = (change.shown(), change.value.abs().max(change.usual.abs()));
            sheet.lines.extend(wrap(&[span(segment.label(), theme.key)], room));
            for (label, number, shown, style) in
                [("this period", change.value, value, theme.fail), ("usual", change.usual, usual, theme.dim)]
            {
                let width = room.saturating_sub(28);
                let bar = left(vec![span(bar(number.abs() / largest, width), style)], width);
                sheet.lines.push(
                    [left(vec![gap(2), span(label, theme.dim)], 14), bar, right(vec![plain(shown)], 14)].concat(),
                );
            }
            sheet.choices.push(first..sheet.lines.len());
            continue;
        }
        let usual =
            segment.change.map(|change| format!(", against a usual {}%", change.shown()[1])).unwrap_or_default();
        let rate = format!("  {} of these rows fail{usual}", percent(segment.failed_rows, segment.rows));
        let rate =
            if text_width(&segment.label()) + rate.len() > room { rate.replace(" of these rows", "") } else { rate };
        sheet.lines.extend(wrap(&[span(segment.label(), theme.key), span(rate, theme.dim)], room));
        sheet.lines.push(share("failed rows", segment.failed_rows, explanation.failed_rows, theme.fail));
        sheet.lines.push(share("all rows", segment.rows, explanation.rows, theme.dim));
        for other in &segment.also {
            let words = [plain(other.label_with_rate())];
            sheet.lines.extend(hanging(vec![gap(2), span("fits too", theme.dim)], 14, &words, room));
        }
        sheet.choices.push(first..sheet.lines.len());
    }
    Ok(sheet)
}
