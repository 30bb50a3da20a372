//! The small chart that the text report shows under a check with groups or periods.

use unicode_width::UnicodeWidthStr;

use super::plot::{self, Glyph, Scale, TimeAxis};
use crate::insight::{Chart, ChartPoint};
use crate::text::{counted, printable, shortened};

const WIDTH: usize = 60;
const HEIGHT: usize = 4;
const BARS: usize = 5;
const BAR_WIDTH: usize = 30;
const LABEL_CHARACTERS: usize = 24;

/// Words, a part of the chart, and more words. All of it is safe for a terminal.
#[derive(Default)]
pub struct FigureLine {
    pub before: String,
    pub glyphs: Vec<Glyph>,
    pub after: String,
}

fn words(text: String) -> FigureLine {
    FigureLine { before: printable(&text).into_owned(), ..FigureLine::default() }
}

/// Empty where there is only one number.
pub fn figure(chart: &Chart) -> Vec<FigureLine> {
    match chart.last_step() {
        _ if chart.suits_bars() => bars(chart),
        0 => Vec::new(),
        _ => timeline(chart, chart.latest_failure()),
    }
}

/// What led up to the point, and a little of what came after.
fn timeline(chart: &Chart, at: ChartPoint) -> Vec<FigureLine> {
    let end = (at.step + WIDTH / 4).max(WIDTH).min(chart.last_step() + 1);
    let axis = TimeAxis::new(end.saturating_sub(WIDTH)..end, WIDTH);
    let plot = plot::timeline(chart, at, &axis, HEIGHT);
    let indent = plot.labels.iter().map(String::len).max().unwrap_or(0);
    let group = if chart.has_groups() { format!(", for {}", chart.group_words(at.line)) } else { String::new() };
    let mut lines = vec![words(format!("{}, by {}{group}", chart.series(at.line).subject, chart.step_noun()))];
    for (label, glyphs) in plot.labels.iter().zip(plot.rows) {
        let before = format!("{label:>indent$} {}", if label.is_empty() { '│' } else { '┤' });
        lines.push(FigureLine { before, glyphs, after: String::new() });
    }
    lines.push(words(format!("{:indent$}  {}", "", axis.labels(chart, at.step).trim_end())));
    lines
}

fn bars(chart: &Chart) -> Vec<FigureLine> {
    let (scale, shown) = (Scale::of_bars(chart), chart.lines.len().min(BARS));
    let label = |line| printable(&shortened(&chart.group_label(line), LABEL_CHARACTERS)).into_owned();
    let width = (0..shown).map(|line| label(line).width()).max().unwrap_or(0);
    let bar = |line: usize| {
        let point = chart.series(line).points.last()?;
        let sign = match point.passed {
            Some(true) => '✓',
            Some(false) => '✗',
            None => '·',
        };
        Some(FigureLine {
            before: format!("{sign} {}{} ", label(line), " ".repeat(width - label(line).width())),
            glyphs: plot::bar(point, scale, BAR_WIDTH),
            after: format!(" {}", printable(&chart.value_words(line, &point.value))),
        })
    };
    let more = (chart.lines.len() - shown) as u64;
    (0..shown)
        .filter_map(bar)
        .chain((more > 0).then(|| words(format!("and {}", counted(more, "more group")))))
        .collect()
}
