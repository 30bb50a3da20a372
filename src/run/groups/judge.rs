//! Judges each group's line, whatever the rule.

use std::collections::{BTreeMap, HashSet};

use super::grouped::cadence;
use super::layout::{Cell, Layout, Line};
use super::past::{CLOCK, Numbers, Origin, Past, ROWS, VALUE};
use super::restated::{Restatements, gap};
use crate::engine::map_on_all_cores;
use crate::error::Result;
use crate::history::History;
use crate::learn::{Cadence, Role, Timeline};
use crate::outcome::{Group, Limits, Observation, Point, Series};
use crate::plan::{CountHandle, Grouping, Totals, Value};
use crate::rules::{Expectation, Judgement, Metric, Monitor, Observed, Reading, RowPlan, Tolerance, Unit};
use crate::run::records::row_verdict;
use crate::runtime::Progress;
use crate::suite::Check;
use crate::text::counted;

/// Gives the moment at a position as numbers to record.
type ToNumbers<'a> = Box<dyn Fn(usize) -> Numbers + 'a>;

/// What is judged in each cell.
pub enum Subject<'a> {
    Rows(&'a RowPlan, Tolerance, CountHandle),
    Metric(&'a Metric, &'a Expectation, &'a (dyn Fn(&Totals, &Totals) -> Reading + Sync)),
    Monitor(&'a Monitor),
}

/// All the lines of a check, judged.
#[derive(Default)]
pub struct Lines {
    /// For each line of the layout, and each of its cells.
    pub judgements: Vec<Vec<Judgement>>,
    pub series: Vec<Series>,
    pub observations: Vec<Observation>,
    /// The caveat where most of the recorded periods have changed, or one has no rows.
    pub restated: Option<String>,
    /// The most moments that came before one which lacked history.
    history_at_hand: usize,
    /// Whether any moment is too long before the last to be a retry.
    looks_past_retries: bool,
}

impl Subject<'_> {
    pub fn past<'a>(&self, check: &'a Check, grouping: &'a Grouping, history: &'a History, now: i64) -> Past<'a> {
        let subject = if let Self::Metric(metric, ..) = self { &metric.subject } else { "" };
        Past::new(check, subject, grouping, history, now)
    }

    /// A judgement for each moment, and the series to chart.
    fn judge<'a>(
        &'a self,
        (line, min_rows): (&Line, u64),
        timeline: &Timeline,
        origins: &[Origin],
        recorded_by: impl Fn(i64) -> Option<&'a Numbers>,
    ) -> (Vec<Judgement>, Vec<Series>, ToNumbers<'a>) {
        let cell = |origin: &Origin| if let Origin::Cell(index) = origin { Some(&line.cells[*index]) } else { None };
        let series = |subject: &str, is_percentage, points| Series {
            group: Vec::new(),
            signal: None,
            subject: subject.to_owned(),
            is_percentage,
            points,
        };
        match self {
            Self::Rows(plan, tolerance, failures) => {
                let judge = |cell: &Cell| {
                    let limits = Limits { low: None, high: Some(tolerance.allowance(cell.rows()) as f64) };
                    let verdict = (cell.role != Role::Teaches)
                        .then(|| row_verdict(plan, *tolerance, cell.own.count(*failures), cell.rows()));
                    let judgement = Judgement { verdict, limits, ..Judgement::default() };
                    let point = point(&judgement, Value::count(cell.own.count(*failures)), cell.rows());
                    (judgement, point)
                };
                let (judgements, points) = origins.iter().filter_map(cell).map(judge).unzip();
                (judgements, vec![series("The number of failed rows", false, points)], Box::new(|_| Numbers::new()))
            }
            Self::Metric(metric, expectation, read) => {
                let observe = |origin: &Origin| {
                    let (reading, rows) = match origin {
                        Origin::Cell(index) => {
                            let cell = &line.cells[*index];
                            (read(cell.own, cell.target), cell.rows())
                        }
                        Origin::Recorded { numbers, .. } => {
                            let value = numbers.get(VALUE).map_or(Value::Null, |value| Value::Float(*value));
                            (Reading::exact(value), numbers[ROWS] as u64)
                        }
                    };
                    Observed { reading, rows, is_skipped: rows < min_rows }
                };
                let observed: Vec<Observed> = origins.iter().map(observe).collect();
                let judgements = expectation.judge(metric, timeline, &observed);
                let points = judgements
                    .iter()
                    .zip(&observed)
                    .map(|(judgement, own)| point(judgement, own.reading.value.clone(), own.rows));
                let series = series(&metric.subject, metric.unit == Unit::Percent, points.collect());
                let numbers = move |index: usize| {
                    let value = observed[index].reading.value.as_f64().filter(|value| value.is_finite());
                    Numbers::from_iter(value.map(|value| (VALUE.to_owned(), value)))
                };
                (judgements, vec![series], Box::new(numbers))
            }
            Self::Monitor(monitor) => {
                let profile = |origin: &Origin| match origin {
                    Origin::Cell(index) => {
                        let cell = &line.cells[*index];
                        monitor.profile(cell.own).with_columns_of(cell.period.and_then(&recorded_by))
                    }
                    Origin::Recorded { numbers, .. } => monitor.recorded(numbers, numbers[ROWS] as u64),
                };
                let mut profiles: Vec<_> = origins.iter().map(profile).collect();
                monitor.resolve_pseudonyms(&mut profiles);
                let (judgements, series) = monitor.judge(timeline, &profiles);
                (judgements, series, Box::new(move |index| monitor.to_numbers(&profiles[index])))
            }
        }
    }
}

fn point(judgement: &Judgement, value: Value, rows: u64) -> Point {
    Point {
        period: None,
        value,
        limits: judgement.limits,
        rows,
        passed: judgement.verdict.as_ref().map(|verdict| verdict.excess.is_none()),
    }
}

pub fn group_of(grouping: &Grouping, line: &Line) -> Group {
    grouping.fields.iter().map(|(name, _)| name.clone()).zip(line.values.iter().cloned()).collect()
}

/// Some of a check's lines, judged, with the numbers that they add to each period.
#[derive(Default)]
struct Batch {
    lines: Lines,
    recording: BTreeMap<Option<i64>, Numbers>,
    /// The periods whose recorded numbers are better than the data's.
    kept: HashSet<i64>,
    restatements: Restatements,
}

impl Batch {
    fn judge(
        subject: &Subject,
        (layout, some): (&Layout, &[Line]),
        grouping: &Grouping,
        past: &Past,
        learns: bool,
    ) -> Self {
        let Self { mut lines, mut recording, mut kept, mut restatements } = Self::default();
        for line in some {
            let (timeline, origins) = past.timeline(line, layout.span);
            lines.looks_past_retries |=
                !timeline.moments.is_empty() && !timeline.could_be_retry(0, timeline.moments.len() - 1);
            let recorded = past.by_period(&line.values);
            // A table's columns change in all its periods at once, so the earlier ones keep those that they had then.
            let last_ended = layout.span.map(|span| span.latest.min(span.current - 1));
            let recorded_by =
                |period| Some(recorded.range(..=period).next_back().filter(|_| Some(period) < last_ended)?.1);
            let (judgements, mut series, numbers) =
                subject.judge((line, layout.min_rows), &timeline, &origins, recorded_by);
            let period = |origin: &Origin| match origin {
                Origin::Cell(index) => line.cells[*index].period,
                Origin::Recorded { period, .. } => *period,
            };
            for one in &mut series {
                one.group = group_of(grouping, line);
                for (point, origin) in one.points.iter_mut().zip(&origins) {
                    point.period =
                        grouping.calendar.as_ref().zip(period(origin)).map(|(calendar, period)| calendar.label(period));
                }
            }
            lines.series.append(&mut series);
            let mut of_cells: Vec<Judgement> = line.cells.iter().map(|_| Judgement::default()).collect();
            let prefix = if learns { past.prefix(&line.values) } else { String::new() };
            for (index, (origin, judgement)) in origins.iter().zip(judgements).enumerate() {
                let Origin::Cell(position) = origin else {
                    kept.extend(period(origin));
                    continue;
                };
                let cell = &line.cells[*position];
                if judgement.lacks_history {
                    lines.history_at_hand = lines.history_at_hand.max(index);
                }
                if learns && is_worth_recording(cell, layout, timeline.cadence) {
                    let mut all = numbers(index);
                    all.insert(ROWS.to_owned(), cell.rows() as f64);
                    if let Some((period, then)) = cell.period.and_then(|period| recorded.get_key_value(&period))
                        && cell.rows() > 0
                    {
                        restatements.add(*period, then, &mut all);
                    }
                    recording
                        .entry(cell.period)
                        .or_default()
                        .extend(all.into_iter().map(|(name, number)| (format!("{prefix}{name}"), number)));
                }
                of_cells[*position] = judgement;
            }
            lines.judgements.push(of_cells);
        }
        Self { lines, recording, kept, restatements }
    }

    fn followed_by(mut self, later: Self) -> Self {
        self.lines.judgements.extend(later.lines.judgements);
        self.lines.series.extend(later.lines.series);
        self.restatements.merge(later.restatements);
        self.lines.history_at_hand = self.lines.history_at_hand.max(later.lines.history_at_hand);
        later
            .recording
            .into_iter()
            .for_each(|(period, numbers)| self.recording.entry(period).or_default().extend(numbers));
        self.lines.looks_past_retries |= later.lines.looks_past_retries;
        self.kept.extend(later.kept);
        self
    }
}

impl Lines {
    pub fn judge(
        subject: &Subject,
        (layout, grouping): (&Layout, &Grouping),
        past: &Past,
        (learns, now): (bool, i64),
        progress: &Progress,
    ) -> Result<Self> {
        const BATCH_LINES: usize = 256;
        let judge = |some: &[Line]| Batch::judge(subject, (layout, some), grouping, past, learns);
        let Batch { mut lines, recording, kept, restatements } = if layout.lines.len() <= BATCH_LINES {
            judge(&layout.lines)
        } else {
            let batches = Vec::from_iter(layout.lines.chunks(BATCH_LINES));
            map_on_all_cores(&batches, progress, |some| Ok(judge(some)))?
                .into_iter()
                .fold(Batch::default(), Batch::followed_by)
        };
        for (period, mut values) in
            recording.into_iter().filter(|(period, _)| period.is_none_or(|period| !kept.contains(&period)))
        {
            values.extend(period.is_none().then(|| (CLOCK.to_owned(), now as f64)));
            let period = grouping.calendar.as_ref().zip(period).map(|(calendar, period)| calendar.to_key(period));
            lines.observations.push(Observation { period, values });
        }
        // Rows may move from one group to another.
        let whole = layout.lines.first().filter(|_| learns && grouping.fields.is_empty());
        let gap = whole
            .zip(grouping.calendar.as_ref())
            .and_then(|(line, calendar)| gap(line, &past.by_period(&[]), calendar));
        Ok(Self { restated: restatements.caveat(&kept).or(gap), ..lines })
    }

    /// The caveat where `must_be` could be judged and `must_change` nowhere, or the other way round.
    pub fn unjudged_part(&self) -> Option<String> {
        let all = || self.judgements.iter().flatten();
        let is_whole = |own: &Judgement| own.verdict.is_some() && !own.lacks_history;
        (all().any(|own| own.lacks_history) && !all().any(is_whole))
            .then(|| "one of its bounds had too little history to be judged".to_owned())
    }

    /// The caveat where a load that stays away is no change.
    pub fn lasting_stop(&self) -> Option<String> {
        self.judgements.iter().flatten().any(|own| own.is_still_stopped).then(|| {
            "its rows have stopped, and from none to none is no change; add `must_be` to fail on that, or set \
             `min_rows: 1` if it is in order"
                .to_owned()
        })
    }

    /// Whether all of its failures are those of a retry.
    pub fn is_retry(&self) -> bool {
        let all = || self.judgements.iter().flatten();
        let fails = |own: &&Judgement| own.verdict.as_ref().is_some_and(|verdict| verdict.excess.is_some());
        all().any(|own| own.is_retry) && all().filter(fails).all(|own| own.is_retry)
    }

    /// Whether it knows of no earlier run, but for retries with the same values.
    pub fn knows_only_retries(&self) -> bool {
        let is_same = |pair: &[Point]| pair[0].value.as_f64() == pair[1].value.as_f64();
        !self.looks_past_retries && self.series.iter().all(|series| series.points.windows(2).all(is_same))
    }

    /// Says how much history there is and how much is needed, where some cell had too little.
    pub fn history_note(&self, grouping: &Grouping, expectation: Option<&Expectation>) -> Option<String> {
        let lacking = self.judgements.iter().flatten().filter(|judgement| judgement.lacks_history).count() as u64;
        let has = self.history_at_hand;
        let needs = |cadence: Cadence| if expectation.is_none_or(Expectation::is_usual) { cadence.least_history() } else { 1 } as u64;
        let Some(calendar) = &grouping.calendar else {
            let whose =
                if grouping.fields.is_empty() { String::new() } else { format!(" for {}", counted(lacking, "group")) };
            let (has, needs) = (counted(has as u64, "recorded run"), needs(Cadence::Plain));
            return (lacking > 0).then(|| {
                format!("too little history{whose}: it has {has} and needs {needs}; `check --record` keeps each run")
            });
        };
        let (unit, needs) = (calendar.every.name(), needs(cadence(calendar.every)));
        let whose = if grouping.fields.is_empty() { "" } else { " of single groups" };
        let (lacking_words, earlier) = (counted(lacking, unit) + whose, format!("earlier {unit}"));
        let has = counted((has as u64).min(needs.saturating_sub(1)), &earlier);
        (lacking > 0).then(|| {
            format!("too little history for {lacking_words}: at most {has} with values, where it needs {needs}")
        })
    }
}

/// Not a period that is still filling, nor one that is missing so far, nor one too old to teach.
fn is_worth_recording(cell: &Cell, layout: &Layout, cadence: Cadence) -> bool {
    layout.span.zip(cell.period).is_none_or(|(span, period)| {
        let oldest = span.first.max(span.latest - cadence.window() - Monitor::extra_history(cadence));
        (oldest..=span.latest).contains(&period) && period < span.current && (period < span.latest || span.has_rows)
    })
}
