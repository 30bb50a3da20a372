//! A check's series as shapes. Places are percentages of the picture, so that it fits any width.

use std::fmt::Write;

use crate::insight::{Chart, ChartPoint};
use crate::outcome::Point;
use crate::plan::Value;
use crate::text::{counted, printable, shortened};

const MOST_STEPS: usize = 400;
const MOST_LINES: usize = 3;
const MOST_BARS: usize = 12;

pub struct Timeline {
    pub title: String,
    /// Paths: the values, and the area in which they pass.
    pub line: String,
    pub band: String,
    pub failures: Vec<Dot>,
    /// The greatest and the least value of the scale, and the first and the last step.
    pub top: String,
    pub bottom: String,
    pub first: String,
    pub last: String,
}

pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub title: String,
}

#[derive(Default)]
pub struct GroupBars {
    pub bars: Vec<GroupBar>,
    /// Says how many groups it leaves out.
    pub more: Option<String>,
}

pub struct GroupBar {
    pub label: String,
    pub length: f64,
    pub figure: String,
    pub fails: bool,
}

fn number(point: &Point) -> Option<f64> {
    point.value.as_f64().filter(|number| number.is_finite())
}

/// The line that failed last, and then others that fail.
pub fn timelines(chart: &Chart) -> Vec<Timeline> {
    if chart.suits_bars() || chart.last_step() == 0 {
        return Vec::new();
    }
    let at = chart.latest_failure();
    let others = chart.lines_by_strength(at).into_iter().chain(0..chart.lines.len());
    let lines: indexmap::IndexSet<usize> =
        [at.line].into_iter().chain(others.filter(|line| !chart.lines[*line].failing_steps.is_empty())).collect();
    lines.into_iter().filter_map(|line| timeline(chart, ChartPoint { line, ..at })).take(MOST_LINES).collect()
}

/// `None` without a number to draw, as where they are masked.
fn timeline(chart: &Chart, at: ChartPoint) -> Option<Timeline> {
    let end = (at.step + MOST_STEPS / 4).max(MOST_STEPS).min(chart.last_step() + 1);
    let steps = end.saturating_sub(MOST_STEPS)..end;
    let points = || steps.clone().filter_map(|step| Some((step, chart.point(ChartPoint { step, ..at })?)));
    let values = || points().filter_map(|(_, point)| number(point));
    let (least, greatest) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
    // A limit that is far away would flatten the line.
    let reach = (greatest - least).max(greatest.abs() / 10.0);
    let limits = points().flat_map(|(_, point)| [point.limits.low, point.limits.high]).flatten();
    let near = limits.filter(|limit| (least - reach..=greatest + reach).contains(limit));
    let (bottom, top) = near.fold((least, greatest), |(low, high), limit| (low.min(limit), high.max(limit)));
    let width = 100.0 / steps.len() as f64;
    let x = |step: usize| ((step - steps.start) as f64 + 0.5) * width;
    let y = |value: f64| {
        if top > bottom { (96.0 - 92.0 * (value - bottom) / (top - bottom)).clamp(0.0, 100.0) } else { 50.0 }
    };

    let (mut line, mut band, mut failures, mut has_gap) = (String::new(), String::new(), Vec::new(), true);
    for (step, point) in points() {
        if let Some(value) = number(point) {
            let _ = write!(
                line,
                "{}{:.2} {:.2}{}",
                if has_gap { 'M' } else { 'L' },
                x(step),
                y(value),
                if has_gap { "h0" } else { "" }
            );
        }
        has_gap = number(point).is_none();
        if point.limits.low.or(point.limits.high).is_some() {
            let (upper, lower) = (point.limits.high.map_or(0.0, y), point.limits.low.map_or(100.0, y));
            let (left, right) = (x(step) - width / 2.0, x(step) + width / 2.0);
            let _ = write!(band, "M{left:.2} {upper:.2}H{right:.2}V{lower:.2}H{left:.2}Z");
        }
        if point.passed == Some(false) {
            let title = printable(&chart.describe(ChartPoint { step, ..at })).into_owned();
            failures.push(Dot { x: x(step), y: number(point).map_or(96.0, y), title });
        }
    }
    let group = if chart.has_groups() { format!(", for {}", chart.group_words(at.line)) } else { String::new() };
    let title = printable(&format!("{}, by {}{group}", chart.series(at.line).subject, chart.step_noun())).into_owned();
    let [top, bottom] = [top, bottom].map(|value| chart.value_words(at.line, &Value::Float(value)));
    Some(Timeline {
        title,
        line,
        band,
        failures,
        top,
        bottom,
        first: chart.step_words(steps.start),
        last: chart.step_words(end - 1),
    })
}

pub fn group_bars(chart: &Chart) -> GroupBars {
    let lines = if chart.suits_bars() { chart.lines.len() } else { 0 };
    let points = || (0..lines.min(MOST_BARS)).filter_map(|line| Some((line, chart.series(line).points.last()?)));
    let longest =
        points().filter_map(|(_, point)| number(point)).fold(f64::MIN_POSITIVE, |most, own| most.max(own.abs()));
    let bar = |(line, point): (usize, &Point)| GroupBar {
        label: printable(&shortened(&chart.group_label(line), 60)).into_owned(),
        length: number(point).map_or(0.0, |value| 100.0 * value.abs() / longest),
        figure: chart.value_words(line, &point.value),
        fails: point.passed == Some(false),
    };
    let more = (lines > MOST_BARS).then(|| format!("and {}", counted((lines - MOST_BARS) as u64, "more group")));
    GroupBars { bars: points().map(bar).collect(), more }
}
