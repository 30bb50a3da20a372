//! A check's series, put in order for charts, and tied to its anomalies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use crate::outcome::{Anomaly, Group, Limits, Point, Series, Signal};
use crate::plan::{Calendar, Value};
use crate::rules::approximate;
use crate::run::CheckRun;
use crate::text::counted;

/// A step is a position on the time axis: a period, or else a run. The current run is the last step.
pub struct Chart {
    pub check: Arc<CheckRun>,
    /// For each step: its period's label in microseconds, or minus the number of runs since.
    times: Vec<i64>,
    /// The worst group first. A group's lines are together, and so are those of one field.
    pub lines: Vec<Line>,
    /// The rows of the map: the lines of one group and field.
    pub map_rows: Vec<Range<usize>>,
    groups: Vec<Range<usize>>,
    /// By group and step.
    anomalies: BTreeMap<(usize, usize), usize>,
    /// The steps at which any line fails, in order.
    pub failing_steps: Vec<usize>,
}

pub struct Line {
    series: usize,
    pub group: usize,
    pub map_row: usize,
    /// In order.
    pub failing_steps: Vec<usize>,
}

/// One line at one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChartPoint {
    pub line: usize,
    pub step: usize,
}

fn time_of(series: &Series, index: usize) -> i64 {
    let runs_since = series.points.len() - 1 - index;
    series.points[index].period.as_ref().and_then(Value::as_micros).unwrap_or(-(runs_since as i64))
}

fn field_of(series: &Series) -> Option<&str> {
    series.signal.as_ref()?.1.as_deref()
}

/// How far a point lies outside its limits. It is negative within them.
fn excess(point: &Point) -> f64 {
    match (point.passed, point.value.as_f64().filter(|value| !value.is_nan())) {
        (Some(false), None) => f64::INFINITY,
        (Some(_), Some(value)) => {
            let sides = [point.limits.low.map(|low| low - value), point.limits.high.map(|high| value - high)];
            sides.into_iter().flatten().reduce(f64::max).unwrap_or(0.0)
        }
        _ => f64::NEG_INFINITY,
    }
}

impl Chart {
    /// Whether there is anything to draw. One run of one number is not enough.
    pub fn exists_for(check: &CheckRun) -> bool {
        let least = if check.grouping.is_some() { 1 } else { 2 };
        check.outcome.series.iter().any(|series| series.points.len() >= least)
    }

    pub fn of(check: &Arc<CheckRun>) -> Option<Self> {
        if !Self::exists_for(check) {
            return None;
        }
        let all = &check.outcome.series;
        let mut times: Vec<i64> =
            all.iter().flat_map(|series| (0..series.points.len()).map(move |index| time_of(series, index))).collect();
        times.sort_unstable();
        times.dedup();
        let mut chart = Self {
            check: check.clone(),
            times,
            lines: Vec::new(),
            map_rows: Vec::new(),
            groups: Vec::new(),
            anomalies: BTreeMap::new(),
            failing_steps: Vec::new(),
        };
        let drawn: Vec<usize> = (0..all.len()).filter(|index| !all[*index].points.is_empty()).collect();
        let mut groups: Vec<_> =
            drawn.chunk_by(|a, b| all[*a].group == all[*b].group).map(|group| (chart.severity(group), group)).collect();
        groups.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        for (_, group) in groups {
            chart.add_group(group);
        }
        chart.failing_steps = chart.lines.iter().flat_map(|line| &line.failing_steps).copied().collect();
        chart.failing_steps.sort_unstable();
        chart.failing_steps.dedup();
        chart.anomalies = chart.locate_anomalies();
        Some(chart)
    }

    fn steps_failing_in(&self, series: &Series) -> Vec<usize> {
        let failing = (0..series.points.len()).filter(|index| series.points[*index].passed == Some(false));
        failing.map(|index| self.times.partition_point(|time| *time < time_of(series, index))).collect()
    }

    /// When some series last failed, and by how much. Groups that pass go by how near they are to a bound now.
    fn severity(&self, group: &[usize]) -> (Option<i64>, f64) {
        let all = &self.check.outcome.series;
        let last_failure = |index: &usize| {
            let series = &all[*index];
            let failing = series.points.iter().rposition(|point| point.passed == Some(false))?;
            Some((Some(time_of(series, failing)), excess(&series.points[failing])))
        };
        let latest = group.iter().filter_map(last_failure).max_by_key(|(time, _)| *time);
        let now = all[group[0]].points.last().filter(|_| self.calendar().is_none());
        latest.unwrap_or((None, now.map_or(0.0, excess)))
    }

    /// The table's own signals come first, and then the fields that failed last.
    fn add_group(&mut self, group: &[usize]) {
        let check = self.check.clone();
        let all = &check.outcome.series;
        let mut sorted = group.to_vec();
        sorted.sort_by_key(|index| field_of(&all[*index]));
        let mut fields: Vec<&[usize]> = sorted.chunk_by(|a, b| field_of(&all[*a]) == field_of(&all[*b])).collect();
        fields.sort_by_cached_key(|field| (field_of(&all[field[0]]).is_some(), Reverse(self.severity(field).0)));
        let group_start = self.lines.len();
        for field in fields {
            let row_start = self.lines.len();
            for series in field {
                let failing_steps = self.steps_failing_in(&all[*series]);
                self.lines.push(Line {
                    series: *series,
                    group: self.groups.len(),
                    map_row: self.map_rows.len(),
                    failing_steps,
                });
            }
            self.map_rows.push(row_start..self.lines.len());
        }
        self.groups.push(group_start..self.lines.len());
    }

    fn locate_anomalies(&self) -> BTreeMap<(usize, usize), usize> {
        let failing = self.lines.iter().enumerate().filter(|(_, line)| !line.failing_steps.is_empty());
        let groups: HashMap<&Group, usize> =
            failing.map(|(index, line)| (&self.series(index).group, line.group)).collect();
        let locate = |anomaly: &Anomaly| {
            let Some(failure) = &anomaly.group else {
                return self.check.grouping.is_none().then_some((0, self.last_step()));
            };
            // A change of columns is a signal without a series, so its group may have no failing line.
            let among_all = || self.groups.iter().position(|lines| self.series(lines.start).group == failure.group);
            let group = groups.get(&failure.group).copied().or_else(among_all)?;
            let time = failure.period.as_ref().and_then(Value::as_micros).unwrap_or(0);
            Some((group, self.times.binary_search(&time).ok()?))
        };
        let anomalies = self.check.outcome.anomalies.iter().enumerate();
        anomalies.filter_map(|(index, anomaly)| Some((locate(anomaly)?, index))).collect()
    }

    pub fn calendar(&self) -> Option<&Calendar> {
        self.check.grouping.as_ref()?.calendar.as_ref()
    }

    pub fn has_groups(&self) -> bool {
        !self.series(0).group.is_empty()
    }

    pub fn has_signals(&self) -> bool {
        self.series(0).signal.is_some()
    }

    /// Whether it is best shown as a bar for each group.
    pub fn suits_bars(&self) -> bool {
        self.has_groups() && self.calendar().is_none() && !self.has_signals()
    }

    pub fn last_step(&self) -> usize {
        self.times.len() - 1
    }

    /// `day`, `run`.
    pub fn step_noun(&self) -> &'static str {
        self.calendar().map_or("run", |calendar| calendar.every.name())
    }

    pub fn period(&self, step: usize) -> Option<i64> {
        self.calendar().map(|calendar| calendar.of_label(self.times[step]))
    }

    pub fn step_of(&self, period: i64) -> Option<usize> {
        self.times.binary_search(&self.calendar()?.label(period).as_micros()?).ok()
    }

    pub fn series(&self, line: usize) -> &Series {
        &self.check.outcome.series[self.lines[line].series]
    }

    pub fn field(&self, line: usize) -> Option<&str> {
        field_of(self.series(line))
    }

    pub fn lines_of_group(&self, line: usize) -> Range<usize> {
        self.groups[self.lines[line].group].clone()
    }

    /// `None` before a group's first step.
    pub fn point(&self, at: ChartPoint) -> Option<&Point> {
        let (series, time) = (self.series(at.line), Some(self.times[at.step]));
        if self.calendar().is_none() {
            return series.points.iter().rev().nth(self.last_step() - at.step);
        }
        let found = series.points.binary_search_by_key(&time, |point| point.period.as_ref().and_then(Value::as_micros));
        found.ok().map(|index| &series.points[index])
    }

    pub fn line_fails(&self, at: ChartPoint) -> bool {
        self.lines[at.line].failing_steps.binary_search(&at.step).is_ok()
    }

    /// Whether its group fails at its step, in any signal.
    pub fn group_fails(&self, at: ChartPoint) -> bool {
        let has_anomaly = || self.check.grouping.is_some() && self.anomaly(at).is_some();
        self.lines_of_group(at.line).any(|line| self.line_fails(ChartPoint { line, ..at })) || has_anomaly()
    }

    /// The position of the anomaly for its group and step. The empty periods at the end share one.
    pub fn anomaly(&self, at: ChartPoint) -> Option<usize> {
        let group = self.lines[at.line].group;
        let ((_, step), anomaly) = self.anomalies.range((group, 0)..=(group, at.step)).next_back()?;
        let is_empty = |step: usize| self.point(ChartPoint { step, ..at }).is_none_or(|point| point.rows == 0);
        (*step == at.step || (*step..=self.last_step()).all(is_empty)).then_some(*anomaly)
    }

    /// The anomalies with their groups and steps, the latest first and then the worst.
    pub fn anomalies_latest_first(&self) -> Vec<usize> {
        let mut located: Vec<_> = self.anomalies.iter().collect();
        located.sort_by_key(|((group, step), _)| (Reverse(*step), *group));
        located.into_iter().map(|(_, anomaly)| *anomaly).collect()
    }

    /// On its strongest signal.
    pub fn point_of_anomaly(&self, anomaly: usize) -> Option<ChartPoint> {
        let ((group, step), _) = self.anomalies.iter().find(|(_, own)| **own == anomaly)?;
        Some(self.strongest(ChartPoint { line: self.groups[*group].start, step: *step }))
    }

    /// The worst group at a step, on its strongest signal.
    pub fn worst_at(&self, step: usize) -> ChartPoint {
        let failing = (0..self.lines.len()).map(|line| ChartPoint { line, step }).filter(|at| self.line_fails(*at));
        let size = |at: &ChartPoint| self.point(*at).map_or(0.0, excess);
        let worst = failing.min_by(|a, b| size(b).total_cmp(&size(a)));
        self.strongest(worst.unwrap_or(ChartPoint { line: 0, step }))
    }

    /// The latest failure, or else the end.
    pub fn latest_failure(&self) -> ChartPoint {
        let of_anomaly = self.anomalies_latest_first().first().and_then(|anomaly| self.point_of_anomaly(*anomaly));
        of_anomaly.unwrap_or_else(|| self.worst_at(self.failing_steps.last().copied().unwrap_or(self.last_step())))
    }

    /// The signals of its group and step, the strongest first.
    pub fn signals(&self, at: ChartPoint) -> &[Signal] {
        let failure = self.anomaly(at).and_then(|anomaly| self.check.outcome.anomalies[anomaly].group.as_ref());
        failure.map_or(&[], |failure| &failure.signals)
    }

    fn signal_rank(&self, at: ChartPoint) -> Option<usize> {
        let (name, field) = self.series(at.line).signal.as_ref().filter(|_| self.line_fails(at))?;
        self.signals(at).iter().position(|signal| signal.name == *name && signal.field == *field)
    }

    /// The signal that this line gives at this step.
    pub fn signal(&self, at: ChartPoint) -> Option<&Signal> {
        self.signals(at).get(self.signal_rank(at)?)
    }

    /// Its group's lines. Those that fail at its step come first, the strongest first.
    pub fn lines_by_strength(&self, at: ChartPoint) -> Vec<usize> {
        let mut lines: Vec<usize> = self.lines_of_group(at.line).collect();
        lines.sort_by_cached_key(|line| {
            let own = ChartPoint { line: *line, ..at };
            (!self.line_fails(own), self.signal_rank(own))
        });
        lines
    }

    pub fn strongest(&self, at: ChartPoint) -> ChartPoint {
        ChartPoint { line: self.lines_by_strength(at)[0], ..at }
    }

    /// `country = 'FR', source is NULL`.
    pub fn group_words(&self, line: usize) -> String {
        let term = |(name, value): &(String, Value)| {
            if value.is_null() { format!("{name} is NULL") } else { format!("{name} = {}", value.quoted()) }
        };
        Vec::from_iter(self.series(line).group.iter().map(term)).join(", ")
    }

    /// The values alone: `FR, NULL`.
    pub fn group_label(&self, line: usize) -> String {
        let label = |(_, value): &(String, Value)| match value.as_text() {
            Some(text) if text.is_empty() || text == "NULL" || text.trim() != text => value.quoted(),
            _ if value.is_null() => "NULL".to_owned(),
            _ => value.to_string(),
        };
        Vec::from_iter(self.series(line).group.iter().map(label)).join(", ")
    }

    /// `2025-12-01`, `3 runs ago`.
    pub fn step_words(&self, step: usize) -> String {
        match self.calendar().zip(self.period(step)) {
            Some((calendar, period)) => calendar.describe(period),
            None if step == self.last_step() => "this run".to_owned(),
            None => format!("{} ago", counted((self.last_step() - step) as u64, "run")),
        }
    }

    /// `2025-12-01, country = 'FR'`.
    pub fn place_words(&self, at: ChartPoint) -> String {
        match (self.has_groups(), self.calendar().is_none() && at.step == self.last_step()) {
            (false, _) => self.step_words(at.step),
            (true, true) => self.group_words(at.line),
            (true, false) => format!("{}, {}", self.step_words(at.step), self.group_words(at.line)),
        }
    }

    /// One of a line's numbers, with its unit.
    pub fn value_words(&self, line: usize, value: &Value) -> String {
        let unit = if self.series(line).is_percentage { "%" } else { "" };
        match (value, value.as_f64()) {
            (Value::Null, _) => "none".to_owned(),
            (Value::Integer(_), Some(number)) => approximate(number, 1.0) + unit,
            (_, Some(number)) if number.is_finite() => approximate(number, (number.abs() / 10.0).min(10.0)) + unit,
            _ => value.to_string(),
        }
    }

    /// `0% to 3%`, `at most 5`.
    pub fn limit_words(&self, line: usize, limits: Limits) -> Option<String> {
        let show = |limit: f64| self.value_words(line, &Value::Float(limit));
        match (limits.low, limits.high) {
            (Some(low), Some(high)) if low == high => Some(show(low)),
            (Some(low), Some(high)) => Some(format!("{} to {}", show(low), show(high))),
            (Some(low), None) => Some(format!("from {}", show(low))),
            (None, Some(high)) => Some(format!("up to {}", show(high))),
            (None, None) => None,
        }
    }

    /// What there is to say of a point, as a sentence that starts with its place.
    pub fn describe(&self, at: ChartPoint) -> String {
        let place = self.place_words(at);
        let anomaly = self.anomaly(at).map(|anomaly| &self.check.outcome.anomalies[anomaly]);
        let Some(point) = self.point(at) else { return format!("{place}: no rows") };
        if let Some(signal) = self.signal(at).filter(|_| point.rows > 0) {
            return format!("{place}: {}", signal.message);
        }
        if let Some(anomaly) = anomaly.filter(|_| self.line_fails(at)) {
            return anomaly.message.clone();
        }
        let verdict = match (point.passed, self.limit_words(at.line, point.limits)) {
            (None, _) => "not judged".to_owned(),
            (Some(true), Some(limits)) => format!("passes: {limits}"),
            (Some(false), Some(limits)) => format!("fails: {limits} would pass"),
            (Some(true), None) => "passes".to_owned(),
            (Some(false), None) => "fails".to_owned(),
        };
        format!("{place}: {} is {} ({verdict})", self.series(at.line).subject, self.value_words(at.line, &point.value))
    }
}
