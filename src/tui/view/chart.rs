//! A check over time or by group: the timeline, the map of fields or groups against periods, and the bars.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::frame::{self, Captions};
use crate::insight::ChartPoint;
use crate::outcome::Triage;
use crate::report::plot::{self, Glyph, Ink};
use crate::text::{counted, grouped, shortened};
use crate::tui::jobs::Lane;
use crate::tui::paint::{Spans, append, gap, left, plain, put, put_lines, right, span, wrap};
use crate::tui::state::{App, ChartLayout, ChartState, ChartView, Pane};
use crate::tui::theme::{Choice, Theme};

pub fn draw(buffer: &mut Buffer, app: &App, state: &ChartState) {
    let layout = state.layout(app.layout.inside(Pane::Rows));
    let name = match state.view {
        ChartView::Timeline => "Timeline",
        ChartView::Map => "Map",
        ChartView::Bars => "Groups",
    };
    frame::pane(buffer, app, Pane::Rows, name, captions(app, state, &layout));
    let padded = |area: Rect| area.inner(Margin::new(1, 0));
    let area = padded(layout.finding);
    let words = finding(app, state);
    frame::put_clipped(buffer, area, if area.height > 1 { wrap(&words, area.width.into()) } else { vec![words] });
    put_lines(buffer, layout.plot, timeline(app, state, &layout));
    let mut dates = vec![gap(layout.indent)];
    for symbol in layout.axis.labels(&state.chart, state.at.step).chars() {
        append(&mut dates, symbol.encode_utf8(&mut [0; 4]), if symbol == '▲' { app.theme.key } else { app.theme.dim });
    }
    put(buffer, layout.dates, dates);
    let count = state.chart.map_rows.len();
    for (area, row) in layout.list.rows().zip(state.list.visible(count, layout.list.height.into())) {
        let sign = frame::cursor_line(buffer, area, row == state.list.at, app.has_keys(Pane::Rows), &app.theme);
        let line = match state.view {
            ChartView::Bars => bar(app, state, &layout, row),
            _ => map_row(app, state, &layout, row),
        };
        put(buffer, area, [sign, line].concat());
    }
    frame::scroll_bar(buffer, layout.list, state.list.top, count, app.theme.dim);
    put(buffer, padded(layout.explanation), explanation(app, state));
}

fn captions(app: &App, state: &ChartState, layout: &ChartLayout) -> Captions {
    let (chart, at, dim) = (&state.chart, state.at, app.theme.dim);
    let (series, noun) = (chart.series(at.line), chart.step_noun());
    let subject = match state.view {
        ChartView::Map if chart.has_signals() => format!("fields by {noun}"),
        ChartView::Bars => {
            let fields = Vec::from_iter(series.group.iter().map(|(name, _)| name.as_str())).join(", ");
            format!("{}, by {fields}", series.subject)
        }
        _ => series.subject.clone(),
    };
    let failing = |line: &usize| chart.line_fails(ChartPoint { line: *line, ..at });
    let signals: Vec<usize> = chart.lines_by_strength(at).into_iter().filter(failing).collect();
    let top_right = match signals.iter().position(|line| *line == at.line) {
        Some(place) if chart.has_signals() => vec![span(format!("signal {} of {}", place + 1, signals.len()), dim)],
        _ if chart.has_groups() && !chart.has_signals() => frame::position(at.line, chart.lines.len(), &app.theme),
        _ => Vec::new(),
    };
    let before = chart.failing_steps.partition_point(|step| *step < layout.axis.steps.start);
    let after = chart.failing_steps.len() - chart.failing_steps.partition_point(|step| *step < layout.axis.steps.end);
    let out_of_sight = |count: usize| counted(count as u64, &format!("more failing {noun}"));
    let more = match (before, after) {
        (0, 0) => None,
        (_, 0) => Some(format!("← {}", out_of_sight(before))),
        (0, _) => Some(format!("{} →", out_of_sight(after))),
        _ => Some(format!("← {} · {} →", grouped(before as u64), out_of_sight(after))),
    };
    let rows = chart.point(at).map_or(0, |point| point.rows);
    let rows = if rows == 0 { "no rows".to_owned() } else { counted(rows, "row") };
    // A notice lies on the lower border.
    let below = |words: Option<String>| words.filter(|_| app.notice.is_none()).map(|words| span(words, dim));
    Captions {
        title: vec![plain(format!("{} · {subject}", chart.check.outcome.dataset))],
        top_right,
        bottom_left: below(Some(rows)).into_iter().collect(),
        bottom_right: below(more).into_iter().collect(),
    }
}

/// Whether someone has decided on the point's anomaly.
fn is_decided(app: &App, state: &ChartState, at: ChartPoint) -> bool {
    let status = app.board.current().zip(state.chart.anomaly(at)).map(|(entry, anomaly)| entry.triage(anomaly));
    status.is_some_and(|status| status != Triage::Active)
}

/// The colour of the check's own verdict, which is never orange.
fn failure_style(app: &App, state: &ChartState, at: ChartPoint) -> Style {
    if is_decided(app, state, at) {
        app.theme.number
    } else {
        app.theme.status(Some(state.chart.check.outcome.status)).1
    }
}

fn verdict_sign(app: &App, state: &ChartState, at: ChartPoint) -> Spans {
    vec![match state.chart.point(at).and_then(|point| point.passed) {
        Some(false) => span("✗ ", failure_style(app, state, at)),
        Some(true) => span("✓ ", app.theme.pass),
        None => span("· ", app.theme.dim),
    }]
}

fn finding(app: &App, state: &ChartState) -> Spans {
    [verdict_sign(app, state, state.at), vec![plain(shortened(&state.chart.describe(state.at), 500))]].concat()
}

/// The line under the chart: what moved, or else what there is to know of the point.
fn explanation(app: &App, state: &ChartState) -> Spans {
    let (theme, chart, at) = (&app.theme, &state.chart, state.at);
    let headline = state.explanation().and_then(|found| found.as_ref().ok()?.headline());
    if let Some(headline) = headline.filter(|_| chart.line_fails(at)) {
        return vec![span(format!("◆ {headline}"), theme.accent)];
    }
    let is_unjudged = chart.point(at).is_some_and(|point| point.passed.is_none());
    let words = match (chart.signals(at).first(), state.explanation()) {
        (Some(strongest), _) if !chart.line_fails(at) => format!("It fails in another signal: {}", strongest.message),
        _ if !chart.has_rows(at) => chart.rows(at).err().map(|reason| reason.to_string()).unwrap_or_default(),
        (_, Some(Err(error))) => format!("It could not be explained: {error}"),
        _ if app.jobs.is_busy(Lane::Explain) => "Looking for the segment that moved…".to_owned(),
        _ if is_unjudged => chart.check.outcome.notes.last().map(|note| format!("Note: {note}")).unwrap_or_default(),
        _ => String::new(),
    };
    vec![span(words, theme.dim)]
}

fn paint(spans: &mut Spans, glyph: Glyph, failure: Style, theme: &Theme) {
    let style = match glyph.ink {
        Ink::Blank => theme.dim,
        Ink::Value => theme.accent,
        Ink::Failure => failure.bold(),
        Ink::Bound => Style::new().bold(),
    };
    let is_shaded = glyph.in_band && glyph.symbol == ' ' && theme.choice == Choice::Mono;
    let symbol = if is_shaded { plot::BAND } else { glyph.symbol };
    append(spans, symbol.encode_utf8(&mut [0; 4]), if glyph.in_band { style.patch(theme.band) } else { style });
}

fn timeline(app: &App, state: &ChartState, layout: &ChartLayout) -> Vec<Spans> {
    let (theme, axis) = (&app.theme, &layout.axis);
    let plot = plot::timeline(&state.chart, state.at, axis, layout.plot.height.into());
    let line = |(label, glyphs): (String, Vec<Glyph>)| {
        let tick = if label.is_empty() { " │" } else { " ┤" };
        let mut spans =
            [right(vec![span(label, theme.dim)], layout.indent - 2), vec![span(tick, theme.border)]].concat();
        for (column, mut glyph) in glyphs.into_iter().enumerate() {
            let mut failure = theme.fail;
            if glyph.ink == Ink::Failure {
                let at = ChartPoint { step: axis.steps_at(column).start, ..state.at };
                failure = failure_style(app, state, at);
                glyph.symbol = if glyph.symbol == '●' && is_decided(app, state, at) { '○' } else { glyph.symbol };
            } else if glyph.ink == Ink::Blank && column == axis.column(state.at.step) {
                glyph.symbol = '┊';
            }
            paint(&mut spans, glyph, failure, theme);
        }
        spans
    };
    plot.labels.into_iter().zip(plot.rows).map(line).collect()
}

/// Where a column holds several steps, it shows the latest failure among them.
fn map_row(app: &App, state: &ChartState, layout: &ChartLayout, row: usize) -> Spans {
    let (theme, chart, lines) = (&app.theme, &state.chart, &state.chart.map_rows[row]);
    let mut spans = [left(vec![gap(1), plain(state.row_label(row))], layout.indent - 2), vec![gap(1)]].concat();
    for column in 0..layout.axis.width {
        let steps = layout.axis.steps_at(column);
        let last_failure = |line: usize| {
            let failing = &chart.lines[line].failing_steps;
            let step = *failing[..failing.partition_point(|step| *step < steps.end)].last()?;
            steps.contains(&step).then_some(ChartPoint { line, step })
        };
        let is_judged = || {
            chart
                .point(ChartPoint { line: lines.start, step: steps.end - 1 })
                .is_some_and(|point| point.passed.is_some())
        };
        let (symbol, style) = match lines.clone().filter_map(last_failure).max_by_key(|at| at.step) {
            Some(at) if is_decided(app, state, at) => ("○", theme.number),
            Some(at) => ("■", failure_style(app, state, at)),
            None if is_judged() => ("·", theme.border),
            None => (" ", theme.border),
        };
        let is_cursor = row == state.list.at && column == layout.axis.column(state.at.step);
        append(&mut spans, symbol, if is_cursor { theme.cursor } else { style });
    }
    spans
}

fn bar(app: &App, state: &ChartState, layout: &ChartLayout, line: usize) -> Spans {
    const VALUE: usize = 12;
    const LIMITS: usize = 18;
    let (theme, chart) = (&app.theme, &state.chart);
    let at = ChartPoint { line, step: chart.last_step() };
    let Some(point) = chart.point(at) else { return Vec::new() };
    let mut spans =
        [verdict_sign(app, state, at), left(vec![plain(state.row_label(line))], layout.indent - 3)].concat();
    let width = usize::from(layout.list.width).saturating_sub(layout.indent + VALUE + LIMITS).min(80);
    for glyph in plot::bar(point, state.bar_scale, width) {
        paint(&mut spans, glyph, failure_style(app, state, at), theme);
    }
    let value = if point.rows == 0 { "no rows".to_owned() } else { chart.value_words(line, &point.value) };
    let limits = match point.passed {
        Some(_) => chart.limit_words(line, point.limits).unwrap_or_default(),
        None => "not judged".to_owned(),
    };
    [spans, right(vec![plain(value)], VALUE), vec![gap(2), span(limits, theme.dim)]].concat()
}
