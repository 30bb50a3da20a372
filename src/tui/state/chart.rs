//! A check's chart on screen: which one shows, its cursor, and where its parts lie.

use std::collections::VecDeque;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::cursor::{Cursor, moved};
use crate::error::Result;
use crate::insight::{Chart, ChartPoint, Explanation};
use crate::report::plot::{Scale, TimeAxis};
use crate::tui::keys::{ChartView, Motion};
use crate::tui::paint::text_width;

const EXPLANATIONS_KEPT: usize = 32;
/// For the values left of a timeline.
const VALUE_WIDTH: usize = 10;

pub struct ChartState {
    pub chart: Arc<Chart>,
    pub view: ChartView,
    pub at: ChartPoint,
    /// Until the user moves the cursor, it goes to the anomaly that needs a decision most.
    pub is_moved: bool,
    /// The timeline's leftmost step.
    first_step: usize,
    /// Among the rows of the map, or the bars.
    pub list: Cursor,
    pub bar_scale: Scale,
    longest_label: usize,
    explanations: VecDeque<(ChartPoint, Result<Explanation>)>,
}

/// From the top. A part that is not shown has no height.
pub struct ChartLayout {
    pub finding: Rect,
    pub plot: Rect,
    pub dates: Rect,
    /// The map or the bars.
    pub list: Rect,
    pub explanation: Rect,
    /// The columns left of the time axis or the bars.
    pub indent: usize,
    pub axis: TimeAxis,
}

impl ChartState {
    pub fn new(chart: Chart) -> Self {
        let view = if chart.suits_bars() { ChartView::Bars } else { ChartView::Timeline };
        let mut state = Self {
            view,
            at: chart.latest_failure(),
            is_moved: false,
            first_step: chart.last_step(),
            list: Cursor::default(),
            bar_scale: Scale::of_bars(&chart),
            longest_label: 0,
            explanations: VecDeque::new(),
            chart: Arc::new(chart),
        };
        let labels = (0..state.chart.map_rows.len()).take(1000).map(|row| text_width(&state.row_label(row)));
        state.longest_label = labels.max().unwrap_or(0);
        state
    }

    /// Shows what the chart of an earlier run showed, as far as it is still there. Returns whether the cursor was kept.
    pub fn follow(&mut self, old: &Self) -> bool {
        let (chart, before) = (self.chart.clone(), old.chart.series(old.at.line));
        if self.views().contains(&old.view) {
            self.view = old.view;
        }
        let in_group = || (0..chart.lines.len()).filter(|line| chart.series(*line).group == before.group);
        let line = in_group().find(|line| chart.series(*line).subject == before.subject).or_else(|| in_group().next());
        let step = old.chart.period(old.at.step).map_or(Some(chart.last_step()), |period| chart.step_of(period));
        if let Some((line, step)) = line.zip(step).filter(|_| old.is_moved) {
            (self.at, self.is_moved) = (ChartPoint { line, step }, true);
        }
        self.is_moved
    }

    fn views(&self) -> Vec<ChartView> {
        let chart = &self.chart;
        match (chart.suits_bars(), chart.last_step() > 0) {
            (true, true) => vec![ChartView::Bars, ChartView::Timeline],
            (true, false) => vec![ChartView::Bars],
            _ if chart.has_signals() || chart.has_groups() => vec![ChartView::Timeline, ChartView::Map],
            _ => vec![ChartView::Timeline],
        }
    }

    pub fn other_view(&self) -> Option<ChartView> {
        self.views().into_iter().find(|view| *view != self.view)
    }

    /// `tailnum`, `FR`, `FR · tailnum`.
    pub fn row_label(&self, row: usize) -> String {
        let (chart, line) = (&self.chart, self.chart.map_rows[row].start);
        let field = chart.has_signals().then(|| chart.field(line).unwrap_or("(rows)").to_owned());
        Vec::from_iter(chart.has_groups().then(|| chart.group_label(line)).into_iter().chain(field)).join(" · ")
    }

    /// A tall timeline has the map under it, on the same axis.
    pub fn layout(&self, area: Rect) -> ChartLayout {
        let (steps, rows) = (self.chart.last_step() + 1, self.chart.map_rows.len());
        let mut left = area.height;
        let mut take = |wanted: u16| {
            let given = wanted.min(left);
            left -= given;
            given
        };
        let finding = take(if area.width < 110 && area.height >= 10 { 2 } else { 1 });
        let dates = take(u16::from(self.view != ChartView::Bars && area.height >= 4));
        let explanation = take(u16::from(area.height >= 5));
        let list = match self.view {
            ChartView::Timeline if left >= 12 && rows > 1 => rows.min(usize::from(left) * 2 / 5) as u16,
            ChartView::Timeline => 0,
            ChartView::Map | ChartView::Bars => rows.min(left.into()) as u16,
        };
        let plot = if self.view == ChartView::Timeline { left - list } else { 0 };
        let labelled = if list > 0 { (self.longest_label + 4).min(usize::from(area.width) / 3) } else { 0 };
        let indent = labelled.max(VALUE_WIDTH);
        let room = usize::from(area.width).saturating_sub(indent + 1);
        let shown = if self.view == ChartView::Timeline { steps.min(room.max(1)) } else { steps };
        let first = self.first_step.min(steps - shown);
        let mut y = area.y;
        let [finding, plot, dates, list] = [finding, plot, dates, list].map(|height| {
            y += height;
            Rect { y: y - height, height, ..area }
        });
        let explanation = Rect { y: area.bottom() - explanation, height: explanation, ..area };
        ChartLayout { finding, plot, dates, list, explanation, indent, axis: TimeAxis::new(first..first + shown, room) }
    }

    /// Scrolls to the cursor.
    pub fn reveal(&mut self, area: Rect) {
        let layout = self.layout(area);
        if self.view == ChartView::Timeline {
            let (shown, step) = (layout.axis.steps.len(), self.at.step);
            let first = layout.axis.steps.start;
            self.first_step = match first {
                // What came before a point is what it was judged by, so a jump leaves most of the room to that.
                _ if step + 1 < first || step > first + shown => step.saturating_sub(shown * 3 / 4),
                _ => first.min(step.saturating_sub(shown / 8)).max((step + 1).saturating_sub(shown)),
            };
        }
        self.list.at = self.chart.lines[self.at.line].map_row;
        self.list.reveal(self.chart.map_rows.len(), layout.list.height.into());
    }

    /// In a row of the map: the strongest line at this step.
    pub fn in_row(&self, row: usize, step: usize) -> ChartPoint {
        let lines = &self.chart.map_rows[row];
        let ranked = self.chart.lines_by_strength(ChartPoint { line: lines.start, step });
        ChartPoint { line: ranked.into_iter().find(|line| lines.contains(line)).unwrap_or(lines.start), step }
    }

    /// The line stays, unless the step fails in another signal.
    pub fn at_step(&self, step: usize) -> ChartPoint {
        let at = ChartPoint { step, ..self.at };
        let other = match self.view {
            ChartView::Map => self.in_row(self.chart.lines[at.line].map_row, step),
            _ => self.chart.strongest(at),
        };
        if !self.chart.line_fails(at) && self.chart.line_fails(other) { other } else { at }
    }

    /// Where a motion leads.
    pub fn after(&self, motion: Motion, area: Rect) -> ChartPoint {
        let (chart, at, layout) = (&self.chart, self.at, self.layout(area));
        let (last, half) = (chart.last_step(), usize::from(area.width) / 2);
        let in_list = || moved(chart.lines[at.line].map_row, motion, chart.map_rows.len(), layout.list.height.into());
        let failing_at = |step: Option<&usize>| match step.map(|step| self.at_step(*step)) {
            Some(own) if chart.line_fails(own) => chart.strongest(own),
            Some(own) => chart.worst_at(own.step),
            None => at,
        };
        match (self.view, motion) {
            (ChartView::Bars, _) => self.in_row(in_list(), last),
            (_, Motion::Left) => self.at_step(at.step.saturating_sub(1)),
            (_, Motion::Right) => self.at_step((at.step + 1).min(last)),
            (_, Motion::HalfUp) => self.at_step(at.step.saturating_sub(half)),
            (_, Motion::HalfDown) => self.at_step((at.step + half).min(last)),
            (_, Motion::FirstColumn) => self.at_step(0),
            (_, Motion::LastColumn) => self.at_step(last),
            (_, Motion::PageUp) => failing_at(chart.failing_steps.iter().rfind(|step| **step < at.step)),
            (_, Motion::PageDown) => failing_at(chart.failing_steps.iter().find(|step| **step > at.step)),
            (ChartView::Map, _) | (_, Motion::Top | Motion::Bottom) => self.in_row(in_list(), at.step),
            (ChartView::Timeline, Motion::Up | Motion::Down) => self.next_line(motion == Motion::Down),
        }
    }

    /// Through the step's signals from the strongest, then the group's other lines, then the next group's.
    fn next_line(&self, is_down: bool) -> ChartPoint {
        let (chart, at) = (&self.chart, self.at);
        let (ranked, group) = (chart.lines_by_strength(at), chart.lines_of_group(at.line));
        let place = ranked.iter().position(|line| *line == at.line).unwrap_or(0);
        let of_group = |line: usize| chart.lines_by_strength(ChartPoint { line, ..at });
        let line = match (is_down, ranked.get(place + 1)) {
            (true, Some(next)) => Some(*next),
            (true, None) => (group.end < chart.lines.len()).then(|| of_group(group.end)[0]),
            (false, _) if place > 0 => Some(ranked[place - 1]),
            (false, _) => group.start.checked_sub(1).and_then(|line| of_group(line).pop()),
        };
        ChartPoint { line: line.unwrap_or(at.line), ..at }
    }

    pub fn explanation(&self) -> Option<&Result<Explanation>> {
        self.explanations.iter().find(|(at, _)| *at == self.at).map(|(_, explanation)| explanation)
    }

    pub fn keep_explanation(&mut self, at: ChartPoint, explanation: Result<Explanation>) {
        self.explanations.truncate(EXPLANATIONS_KEPT - 1);
        self.explanations.push_front((at, explanation));
    }

    /// So that they are tried again.
    pub fn forget_failed_explanations(&mut self) {
        self.explanations.retain(|(_, explanation)| explanation.is_ok());
    }
}
