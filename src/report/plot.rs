//! Charts as rows of characters, without colours. The text report and the interface both draw with it.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::symbols::Marker;
use ratatui::widgets::Widget;
use ratatui::widgets::canvas::{Canvas, Line};

use crate::insight::{Chart, ChartPoint};
use crate::outcome::Point;
use crate::plan::Every;
use crate::rules::approximate;

/// The dots in a Braille character, across and down.
const DOTS: (usize, usize) = (2, 4);
const WIDEST_STEP: usize = 12;
/// How many times wider other failures may make the scale.
const FLATTENING: f64 = 4.0;
pub const BAND: char = '░';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Blank,
    /// A value that passes, or was not judged.
    Value,
    Failure,
    /// A bound on a bar.
    Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glyph {
    pub symbol: char,
    pub ink: Ink,
    /// Whether it lies between the limits.
    pub in_band: bool,
}

const BLANK: Glyph = Glyph { symbol: ' ', ink: Ink::Blank, in_band: false };

/// Spreads some steps evenly over columns. A column may hold several steps, or a step several columns.
#[derive(Clone, Debug)]
pub struct TimeAxis {
    pub steps: Range<usize>,
    pub width: usize,
}

/// A line over time, from its top row down.
pub struct Plot {
    /// For each row, its value or nothing.
    pub labels: Vec<String>,
    pub rows: Vec<Vec<Glyph>>,
}

/// The values that a chart spans.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    low: f64,
    high: f64,
}

impl TimeAxis {
    /// `steps` is not empty.
    pub fn new(steps: Range<usize>, room: usize) -> Self {
        Self { width: room.min(steps.len() * WIDEST_STEP), steps }
    }

    /// The middle of a step, when each column has this many parts.
    fn position(&self, step: usize, parts: usize) -> usize {
        (2 * step.saturating_sub(self.steps.start) + 1) * self.width * parts / (2 * self.steps.len())
    }

    pub fn column(&self, step: usize) -> usize {
        self.position(step, 1)
    }

    /// Never empty.
    pub fn steps_at(&self, column: usize) -> Range<usize> {
        let (count, width) = (self.steps.len(), self.width.max(1));
        if count <= width {
            let step = self.steps.start + ((2 * column + 1) * count / (2 * width)).min(count - 1);
            return step..step + 1;
        }
        let first = |column: usize| self.steps.start + ((2 * column * count + width - 1) / (2 * width)).min(count);
        first(column).min(self.steps.end - 1)..first(column + 1)
    }

    /// Dates at even distances, each after a tick, and `▲` under the cursor.
    pub fn labels(&self, chart: &Chart, cursor: usize) -> String {
        let (format, strides): (&str, &[usize]) = match chart.calendar().map(|calendar| calendar.every) {
            Some(Every::Hour) => ("%b %-d %H:%M", &[1, 3, 6, 12, 24, 48, 168]),
            Some(Every::Day) => ("%b %-d", &[1, 2, 7]),
            Some(Every::Week) => ("%b %-d", &[1]),
            Some(Every::Month) => ("%b %Y", &[1, 3, 6, 12]),
            None => ("", &[1, 2, 5]),
        };
        let label = |step: usize| match chart.calendar().zip(chart.period(step)) {
            Some((calendar, period)) => format!("╵{}", calendar.local_start(period).format(format)),
            None => format!("╵{}", chart.step_words(step)),
        };
        let needed = label(self.steps.start).chars().count() + 4;
        let longer = (1..40).map(|doublings| strides[strides.len() - 1] << doublings);
        let stride =
            strides.iter().copied().chain(longer).find(|stride| stride * self.width >= needed * self.steps.len());
        let mut line = vec![' '; self.width];
        let cursor = self.steps.contains(&cursor).then(|| self.column(cursor));
        for step in self.steps.clone().filter(|step| stride.is_some_and(|stride| step.is_multiple_of(stride))) {
            let text: Vec<char> = label(step).chars().collect();
            let place = self.column(step)..self.column(step) + text.len();
            if place.end <= line.len() && cursor.is_none_or(|cursor| cursor <= place.start || cursor >= place.end) {
                line[place].copy_from_slice(&text);
            }
        }
        if let Some(under_cursor) = cursor.and_then(|cursor| line.get_mut(cursor)) {
            *under_cursor = '▲';
        }
        line.into_iter().collect()
    }
}

fn finite_value(point: &Point) -> Option<f64> {
    point.value.as_f64().filter(|value| value.is_finite())
}

impl Scale {
    /// Takes in the points' values and limits.
    fn of<'a>(points: impl Iterator<Item = &'a Point>) -> Self {
        let numbers = points.flat_map(|point| [finite_value(point), point.limits.low, point.limits.high]).flatten();
        let ends = numbers.filter(|number| number.is_finite()).map(|number| (number, number));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Self { low, high }
    }

    /// Bars start at zero, so that their lengths can be compared.
    pub fn of_bars(chart: &Chart) -> Self {
        let own = Self::of((0..chart.lines.len()).filter_map(|line| chart.series(line).points.last()));
        Self { low: own.low.min(0.0), high: own.high.max(0.0) }
    }

    /// Which of so many places, from 0, a number falls on.
    fn place(self, number: f64, places: usize) -> usize {
        // Halves, so that the distance between two huge numbers is still finite.
        let share = if self.high > self.low {
            (number / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0)
        } else {
            0.0
        };
        (share.clamp(0.0, 1.0) * places.saturating_sub(1) as f64).round() as usize
    }

    /// In at most about seven characters.
    fn label(self, number: f64) -> String {
        let span = self.high - self.low;
        let units = [(1e12, "T"), (1e9, "B"), (1e6, "M")];
        let (size, unit) = units.into_iter().find(|(size, _)| number.abs() >= *size).unwrap_or((1.0, ""));
        approximate(number / size, span / size) + unit
    }
}

/// The line, the band between its limits, and the points that fail. One without a value is a cross.
/// Failures far beyond the cursor's would flatten the rest, so they are arrows at the edge.
pub fn timeline(chart: &Chart, at: ChartPoint, axis: &TimeAxis, height: usize) -> Plot {
    if height == 0 || axis.width == 0 {
        return Plot { labels: Vec::new(), rows: Vec::new() };
    }
    let point = |step: usize| chart.point(ChartPoint { step, ..at });
    let is_ordinary = |step: &usize| *step == at.step || !chart.line_fails(ChartPoint { step: *step, ..at });
    let whole = Scale::of(axis.steps.clone().filter_map(point));
    let near = Scale::of(axis.steps.clone().filter(is_ordinary).filter_map(point));
    let is_flattened = near.high > near.low && whole.high - whole.low > FLATTENING * (near.high - near.low);
    let mut scale = if is_flattened { near } else { whole };
    if scale.low > 0.0 && (scale.low < scale.high / 2.0 || scale.low == scale.high) {
        scale.low = 0.0;
    }
    let dot_row = |number: f64| scale.place(number, height * DOTS.1);
    let row_of = |number: f64| height - 1 - dot_row(number) / DOTS.1;
    let dot = |step: usize| Some((axis.position(step, DOTS.0) as f64, dot_row(finite_value(point(step)?)?) as f64));
    let dots: Vec<Option<(f64, f64)>> = axis.steps.clone().map(dot).collect();
    let mut rows = joined_dots(&dots, axis.width, height);
    for column in 0..axis.width {
        let limits = point(axis.steps_at(column).start).map(|point| point.limits).unwrap_or_default();
        if limits.low.or(limits.high).is_some() {
            let (top, bottom) = (limits.high.map_or(0, row_of), limits.low.map_or(height - 1, row_of));
            rows.iter_mut().take(bottom + 1).skip(top).for_each(|row| row[column].in_band = true);
        }
    }
    for step in axis.steps.clone() {
        let Some(failing) = point(step).filter(|point| point.passed == Some(false)) else { continue };
        let (row, symbol) = match finite_value(failing) {
            None => (height - 1, '×'),
            Some(value) if value > scale.high => (0, '↑'),
            Some(value) if value < scale.low => (height - 1, '↓'),
            Some(value) => (row_of(value), '●'),
        };
        let glyph = &mut rows[row][axis.column(step)];
        (glyph.symbol, glyph.ink) = (symbol, Ink::Failure);
    }
    let unit = if chart.series(at.line).is_percentage { "%" } else { "" };
    let mut labels = vec![String::new(); height];
    let middle = (height >= 7).then(|| scale.low.midpoint(scale.high));
    for number in middle.into_iter().chain([scale.high, scale.low]) {
        labels[row_of(number)] = scale.label(number) + unit;
    }
    Plot { labels, rows }
}

/// Each dot is joined to the one before it, if there is one.
fn joined_dots(dots: &[Option<(f64, f64)>], width: usize, height: usize) -> Vec<Vec<Glyph>> {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width as u16, height as u16));
    let canvas = Canvas::default()
        .marker(Marker::Braille)
        .x_bounds([0.0, (width * DOTS.0 - 1) as f64])
        .y_bounds([0.0, (height * DOTS.1 - 1) as f64])
        .paint(|context| {
            for (index, dot) in dots.iter().enumerate() {
                let Some((x2, y2)) = *dot else { continue };
                let (x1, y1) = dots[..index].last().copied().flatten().unwrap_or((x2, y2));
                context.draw(&Line { x1, y1, x2, y2, color: Default::default() });
            }
        });
    canvas.render(buffer.area, &mut buffer);
    let glyph = |cell: &ratatui::buffer::Cell| match cell.symbol().chars().next() {
        None | Some(' ' | '\u{2800}') => BLANK,
        Some(symbol) => Glyph { symbol, ink: Ink::Value, in_band: false },
    };
    buffer.content.chunks(width).map(|row| row.iter().map(glyph).collect()).collect()
}

/// A bar from zero to the value, with a line at each limit.
pub fn bar(point: &Point, scale: Scale, width: usize) -> Vec<Glyph> {
    let mut glyphs = vec![BLANK; width];
    let ink = if point.passed == Some(false) { Ink::Failure } else { Ink::Value };
    if let Some(value) = finite_value(point).filter(|value| *value != 0.0) {
        let [zero, end] = [0.0, value].map(|number| scale.place(number, width));
        let filled = glyphs.iter_mut().take(zero.max(end) + 1).skip(zero.min(end));
        filled.for_each(|glyph| *glyph = Glyph { symbol: '▆', ink, in_band: false });
    }
    for limit in point.limits.low.into_iter().chain(point.limits.high) {
        if let Some(glyph) = glyphs.get_mut(scale.place(limit, width)) {
            *glyph = Glyph { symbol: '│', ink: Ink::Bound, in_band: false };
        }
    }
    glyphs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_step_lies_in_its_own_column() {
        for (count, room) in [(1, 70), (7, 70), (50, 70), (70, 70), (71, 70), (365, 61), (9000, 140)] {
            let axis = TimeAxis::new(3..3 + count, room);
            for step in axis.steps.clone() {
                assert!(axis.column(step) < axis.width);
                assert!(axis.steps_at(axis.column(step)).contains(&step), "{step} of {count} in {room}");
            }
        }
    }
}
