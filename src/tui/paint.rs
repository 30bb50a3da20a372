//! Measures, cuts, wraps and writes styled text. All text reaches the screen through [`put`], which makes it safe.

use ratatui::buffer::{Buffer, CellWidth};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_segmentation::UnicodeSegmentation;

use crate::text::printable;

pub type Spans = Vec<Span<'static>>;

pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

pub fn plain(text: impl Into<String>) -> Span<'static> {
    Span::raw(text.into())
}

pub fn gap(cells: usize) -> Span<'static> {
    plain(" ".repeat(cells))
}

pub fn text_width(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    printable(text).graphemes(true).map(|grapheme| usize::from(grapheme.cell_width())).sum()
}

pub fn width(spans: &[Span]) -> usize {
    spans.iter().map(|span| text_width(&span.content)).sum()
}

/// Appends to the last span where the style is the same.
pub fn append(spans: &mut Spans, text: &str, style: Style) {
    match spans.last_mut() {
        Some(last) if last.style == style => last.content.to_mut().push_str(text),
        _ => spans.push(span(text, style)),
    }
}

/// At most `room` cells, the last of them an ellipsis if any were cut.
pub fn cut(spans: Spans, room: usize) -> Spans {
    if width(&spans) <= room {
        return spans;
    }
    let Some(mut left) = room.checked_sub(1) else { return Vec::new() };
    let mut kept = Spans::new();
    for piece in &spans {
        for grapheme in printable(&piece.content).graphemes(true) {
            let Some(rest) = left.checked_sub(grapheme.cell_width().into()) else {
                append(&mut kept, "…", piece.style);
                return kept;
            };
            left = rest;
            append(&mut kept, grapheme, piece.style);
        }
    }
    kept
}

/// Exactly `room` cells, aligned left.
pub fn left(spans: Spans, room: usize) -> Spans {
    let mut spans = cut(spans, room);
    spans.push(gap(room.saturating_sub(width(&spans))));
    spans
}

/// Exactly `room` cells, aligned right.
pub fn right(spans: Spans, room: usize) -> Spans {
    let mut spans = cut(spans, room);
    spans.insert(0, gap(room.saturating_sub(width(&spans))));
    spans
}

/// Breaks at line feeds, and after a space where it can. No character is dropped.
pub fn wrap(spans: &[Span], room: usize) -> Vec<Spans> {
    let mut lines = vec![Spans::new()];
    let mut used = 0;
    for piece in spans {
        for (number, paragraph) in piece.content.split('\n').enumerate() {
            if number > 0 {
                lines.push(Spans::new());
                used = 0;
            }
            for word in printable(paragraph).split_inclusive(' ') {
                let needed = text_width(word.trim_end_matches(' '));
                let mut fresh_line = used + needed > room && needed <= room;
                for grapheme in word.graphemes(true) {
                    let cells = usize::from(grapheme.cell_width());
                    if used > 0 && (fresh_line || used + cells > room + usize::from(grapheme == " ")) {
                        lines.push(Spans::new());
                        used = 0;
                    }
                    fresh_line = false;
                    used += cells;
                    lines.last_mut().into_iter().for_each(|line| append(line, grapheme, piece.style));
                }
            }
        }
    }
    // A space that ends a full line hangs over its edge, where it would earn an ellipsis.
    for line in lines.iter_mut().filter(|line| width(line) > room) {
        line.last_mut().filter(|last| last.content.ends_with(' ')).map(|last| last.content.to_mut().pop());
    }
    lines
}

/// A label, and text that wraps in its own column beside it.
pub fn hanging(label: Spans, indent: usize, text: &[Span], room: usize) -> Vec<Spans> {
    let mut label = Some(left(label, indent));
    let lines = wrap(text, room.saturating_sub(indent).max(1));
    lines.into_iter().map(|line| [label.take().unwrap_or_else(|| vec![gap(indent)]), line].concat()).collect()
}

/// Writes on the area's first line, and keeps the colours that the spans don't set.
pub fn put(buffer: &mut Buffer, area: Rect, spans: Spans) {
    let area = area.intersection(buffer.area);
    if area.is_empty() {
        return;
    }
    let mut x = area.x;
    for piece in cut(spans, area.width.into()) {
        let room = usize::from(area.right().saturating_sub(x));
        x = buffer.set_stringn(x, area.y, printable(&piece.content), room, piece.style).0;
    }
}

pub fn put_right(buffer: &mut Buffer, area: Rect, spans: Spans) {
    let cells = width(&spans).min(area.width.into()) as u16;
    put(buffer, Rect { x: area.right() - cells, width: cells, ..area }, spans);
}

pub fn put_lines(buffer: &mut Buffer, area: Rect, lines: impl IntoIterator<Item = Spans>) {
    for (row, line) in area.rows().zip(lines) {
        put(buffer, row, line);
    }
}

/// Blanks the area, in this style.
pub fn fill(buffer: &mut Buffer, area: Rect, style: Style) {
    for position in area.intersection(buffer.area).positions() {
        buffer[position].reset();
        buffer[position].set_style(style);
    }
}

/// A share of `room` cells, in blocks low enough to leave a gap between lines. Any share above nothing shows.
pub fn bar(share: f64, room: usize) -> String {
    match (share.clamp(0.0, 1.0) * room as f64).round() as usize {
        0 if share > 0.0 => "▖".to_owned(),
        cells => "▆".repeat(cells),
    }
}

/// From zero, with the median at half height unless another value is over twice that. So a steady line looks the same
/// at any size, and a change of over 1% shows. A run without a value is a dot.
pub fn sparkline(values: &[Option<f64>]) -> String {
    const LEVELS: [char; 7] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇'];
    let finite = |value: &Option<f64>| value.filter(|value| value.is_finite());
    let known = || values.iter().filter_map(finite);
    let mut sorted: Vec<f64> = known().collect();
    sorted.sort_by(f64::total_cmp);
    let median = sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
    let (low, high) =
        (known().fold((2.0 * median).min(0.0), f64::min), known().fold((2.0 * median).max(0.0), f64::max));
    let step = |value: f64| (((value - low) / (high - low) * 6.0).round() as usize).clamp(usize::from(value > low), 6);
    let level = |value: f64| match value - median {
        change if change > median.abs() / 100.0 => LEVELS[step(value).max(step(median) + 1).min(6)],
        change if change < -median.abs() / 100.0 => LEVELS[step(value).min(step(median).saturating_sub(1))],
        _ => LEVELS[step(value)],
    };
    values.iter().map(|value| finite(value).map_or('·', level)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(spans: &[Span]) -> String {
        spans.iter().map(|span| &*span.content).collect()
    }

    #[test]
    fn wide_characters_are_cut_whole() {
        assert_eq!(text(&left(vec![plain("日本語")], 4)), "日… ");
        assert_eq!(text(&right(vec![plain("👩‍🔬")], 3)), " 👩‍🔬");
        assert_eq!(text(&cut(vec![plain("ab")], 0)), "");
    }

    #[test]
    fn wrapping_prefers_spaces_and_splits_long_words() {
        let lines = wrap(&[plain("one two three\nabcdefghij\x1b")], 7);
        assert_eq!(lines.iter().map(|line| text(line)).collect::<Vec<_>>(), ["one two", "three", "abcdefg", "hij␛"]);
    }

    #[test]
    fn charts_show_every_value() {
        assert_eq!([bar(0.0, 4), bar(0.001, 4), bar(0.55, 4), bar(1.0, 4)], ["", "▖", "▆▆", "▆▆▆▆"]);
        assert_eq!(sparkline(&[Some(0.0), Some(1.0), None, Some(f64::NAN), Some(60.0)]), "▁▂··▇");
        assert_eq!([sparkline(&[Some(0.0); 2]), sparkline(&[Some(5.0); 2])], ["▁▁", "▄▄"]);
    }
}
