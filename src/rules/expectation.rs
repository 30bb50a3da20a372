//! What is expected of a metric: fixed bounds, a usual band, or a bounded change.

use super::bounds::{BOUND_KEYS, Bounds, Quantity};
use super::metric::{Metric, Reading, Source, Unit, approximate};
use super::verdict::{Judgement, Verdict};
use crate::error::Result;
use crate::learn::{Band, Cadence, Kind, Measured, Model, Role, Sensitivity, Timeline};
use crate::outcome::{Breach, Limits};
use crate::plan::{Rows, Value};
use crate::yaml::{Item, Key, Shape};

pub const SENSITIVITY: Key = Key::optional(
    "sensitivity",
    Shape::Choice(&["low", "normal", "high"]),
    "How narrow the usual band is: `low`, `normal` (the default) or `high`.",
);

/// For the rules whose `must_be` bounds a metric.
pub const EXPECTATION_KEYS: &[Key] = &[
    Key::optional(
        "must_change",
        Shape::Map(BOUND_KEYS),
        "Bounds on the change from the previous period, or else the previous recorded run, such as `{between: [-5%, 20%]}`.",
    ),
    SENSITIVITY,
    Key::optional(
        "direction",
        Shape::Choice(&["both", "up", "down"]),
        "Which way an unusual value fails: `both` (the default), `up` or `down`.",
    ),
];

/// All of its parts must hold.
#[derive(Clone, Default)]
pub struct Expectation {
    pub bounds: Option<Bounds>,
    usual: Option<Direction>,
    change: Option<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Both,
    Up,
    Down,
}

#[derive(Clone)]
struct Change {
    bounds: Bounds,
    is_relative: bool,
}

/// A metric in one period or run.
pub struct Observed {
    pub reading: Reading,
    pub rows: u64,
    /// Whether it has fewer rows than `min_rows`, so that no change is measured from it.
    pub is_skipped: bool,
}

pub fn sensitivity(check: &Item) -> Result<Sensitivity> {
    let choices = [("low", Sensitivity::Low), ("normal", Sensitivity::Normal), ("high", Sensitivity::High)];
    Ok(check.read("sensitivity", |item| item.choice(&choices))?.unwrap_or_default())
}

/// Whether the check has `must_be: usual`.
pub fn wants_usual(check: &Item) -> bool {
    check.get("must_be").and_then(|item| item.node.text()).is_some_and(|text| text.eq_ignore_ascii_case("usual"))
}

impl From<Bounds> for Expectation {
    fn from(bounds: Bounds) -> Self {
        Self { bounds: Some(bounds), ..Self::default() }
    }
}

impl Expectation {
    /// With neither `must_be` nor `must_change`, the metric must be 0.
    pub fn read(check: &Item, bounded: Quantity) -> Result<Self> {
        let change = check.read("must_change", |item| {
            let limits = item.entries()?.into_iter().flat_map(|bound| bound.items());
            let is_relative = limits.filter_map(|limit| limit.node.text()).any(|text| text.trim_end().ends_with('%'));
            let quantity = if is_relative { Quantity::RelativeChange } else { Quantity::Number };
            Ok(Change { bounds: Bounds::read(*item, quantity)?, is_relative })
        })?;
        if wants_usual(check) {
            let choices = [("both", Direction::Both), ("up", Direction::Up), ("down", Direction::Down)];
            let direction = check.read("direction", |item| item.choice(&choices))?;
            return Ok(Self { bounds: None, usual: Some(direction.unwrap_or(Direction::Both)), change });
        }
        if let Some(unused) = check.get("sensitivity").or(check.get("direction")) {
            return Err(unused
                .invalid(format_args!("'{}' is for `must_be: usual`", unused.name))
                .with_help("remove it"));
        }
        let bounds = check.read("must_be", |item| Bounds::read(*item, bounded))?;
        Ok(Self { bounds: bounds.or(change.is_none().then(Bounds::zero)), usual: None, change })
    }

    pub fn is_usual(&self) -> bool {
        self.usual.is_some()
    }

    /// Whether any one of the metric's failed rows is enough to break its fixed bounds.
    pub fn fails_by_one_row(&self, metric: &Metric) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| match metric.kind {
            Kind::Extreme => {
                bounds.has_lower_limit() == metric.only_falls && bounds.limits().low.xor(bounds.limits().high).is_some()
            }
            Kind::Count => bounds.stays_broken(&Value::Integer(1), &Breach::High),
            Kind::Share => bounds.limits().high == Some(0.0),
            _ => false,
        })
    }

    pub fn has_change(&self) -> bool {
        self.change.is_some()
    }

    /// `≤ 5%`, `usual`, `change ≥ -5%`.
    pub fn shown(&self, unit: Unit) -> String {
        let fixed = self.bounds.as_ref().map(|bounds| bounds.described(true, |limit| unit.show(limit)));
        let change = self.change.as_ref().map(|change| format!("change {}", change.described(true)));
        Vec::from_iter(fixed.into_iter().chain(self.usual.map(|_| "usual".to_owned())).chain(change)).join(", ")
    }

    /// Where a period that has not ended is past a fixed bound already, and can't come back.
    fn settled_failure(&self, metric: &Metric, reading: &Reading) -> Option<Verdict> {
        let (bounds, breach) = self.bounds.as_ref().zip(metric.lasting_breach())?;
        bounds
            .stays_broken(&reading.value, &breach)
            .then(|| Verdict::against(bounds, metric, reading))
            .filter(|verdict| verdict.excess.is_some())
    }

    /// One for each of the timeline's moments, as `observed` is.
    pub fn judge(&self, metric: &Metric, timeline: &Timeline, observed: &[Observed]) -> Vec<Judgement> {
        let usual = self.usual.map(|direction| Usual::learn(metric, direction, timeline, observed));
        let judge = |(index, own): (usize, &Observed)| {
            let band = usual.as_ref().and_then(|usual| usual.bands[index]);
            let limits = usual.as_ref().zip(band).map(|(usual, band)| usual.limits(band)).unwrap_or_default();
            let role = timeline.moments[index].role;
            if !role.is_judged_on(metric.kind) || role == Role::Unfinished && own.reading.value.is_null() {
                let verdict = self.settled_failure(metric, &own.reading).filter(|_| role == Role::Unfinished);
                let limits = verdict.as_ref().map_or(limits, |verdict| verdict.limits);
                return Judgement { limits, verdict, ..Judgement::default() };
            }
            let previous = || {
                // A stray date long before is not the previous period.
                let oldest = timeline.moments[index].step - timeline.cadence.window();
                let earlier = observed[timeline.moments.partition_point(|moment| moment.step < oldest)..index].iter();
                last_value(earlier)
            };
            let parts = [
                self.bounds.as_ref().map(|bounds| Some(Verdict::against(bounds, metric, &own.reading))),
                usual.as_ref().map(|usual| usual.verdict(index, own)),
                self.change.as_ref().map(|change| Some(change.verdict(metric, &own.reading, previous()?))),
            ];
            let lacks_history = parts.iter().any(|part| matches!(part, Some(None)));
            // The first that fails, else the first.
            let mut verdicts = Vec::from_iter(parts.into_iter().flatten().flatten());
            verdicts.sort_by_key(|verdict| verdict.excess.is_none());
            // A decision on one way of failing must not cover the other.
            let verdict = verdicts.into_iter().reduce(|mut first, other| {
                for breach in other.breaches.into_iter().filter(|_| other.excess.is_some()) {
                    first.breaches.push(if first.breaches.contains(&breach) { Breach::ChangeToo } else { breach });
                }
                first
            });
            let has_passed = verdict.as_ref().is_none_or(|verdict| verdict.excess.is_none());
            let repeated = self.change.as_ref().filter(|_| has_passed).and_then(|change| {
                let failure =
                    |reading, before| Some(change.verdict(metric, reading, before)).filter(|own| own.excess.is_some());
                let steps = repeated_steps(timeline, &observed[..=index]).into_iter();
                steps
                    .filter(|(reading, before)| failure(reading, before).is_some())
                    .find_map(|(_, before)| failure(&own.reading, before))
            });
            let (is_retry, verdict) = (repeated.is_some(), repeated.or(verdict));
            let limits = verdict.as_ref().map_or(limits, |verdict| verdict.limits);
            let is_still_stopped = has_passed
                && !is_retry
                && self.change.as_ref().is_some_and(|change| change.hides_stop(metric, &observed[..=index]));
            Judgement { limits, verdict, lacks_history, is_retry, is_still_stopped }
        };
        observed.iter().enumerate().map(judge).collect()
    }
}

/// Where the last run nearly repeats the numbers of those in the hours before it: the value that each of them had,
/// and the one before that.
fn repeated_steps<'a>(timeline: &Timeline, observed: &'a [Observed]) -> Vec<(&'a Reading, &'a Value)> {
    let Some((last, earlier)) = observed.split_last().filter(|_| timeline.cadence != Cadence::Hourly) else {
        return Vec::new();
    };
    let is_near =
        |a: Option<f64>, b: Option<f64>| a == b || a.zip(b).is_some_and(|(a, b)| (a - b).abs() <= 0.01 * b.abs());
    let is_repeated = |index: &usize| {
        let own = &earlier[*index];
        timeline.could_be_retry(*index, earlier.len())
            && is_near(Some(own.rows as f64), Some(last.rows as f64))
            && is_near(own.reading.value.as_f64(), last.reading.value.as_f64())
    };
    let repeated = (0..earlier.len()).rev().take_while(is_repeated);
    let steps = repeated.filter_map(|index| Some((&earlier[index].reading, last_value(earlier[..index].iter())?)));
    // A table that grows on from there is no retry, however slowly it grows.
    let gap = |a: &Value, b: &Value| a.as_f64().zip(b.as_f64()).map_or(0.0, |(a, b)| (a - b).abs());
    steps.filter(|(own, before)| 10.0 * gap(&last.reading.value, &own.value) <= gap(&own.value, before)).collect()
}

fn last_value<'a>(observed: impl DoubleEndedIterator<Item = &'a Observed>) -> Option<&'a Value> {
    observed.rev().filter(|own| !own.is_skipped).map(|own| &own.reading.value).find(|value| is_number(value))
}

fn is_number(value: &Value) -> bool {
    value.as_f64().is_some_and(f64::is_finite)
}

struct Usual<'a> {
    metric: &'a Metric,
    direction: Direction,
    /// In the metric's unit.
    bands: Vec<Option<Band>>,
    /// For each moment, whether it would usually have rows, or where it has some, a value. `None` with too little history.
    expects_value: Vec<Option<bool>>,
}

impl<'a> Usual<'a> {
    const THRESHOLD: f64 = 3.5;

    fn learn(metric: &'a Metric, direction: Direction, timeline: &Timeline, observed: &[Observed]) -> Self {
        let (relative_slack, slack) = match metric.kind {
            _ if matches!(metric.source, Source::Columns(_)) => (0.0, 0.0),
            Kind::Count | Kind::Sum => (0.05, 0.0),
            Kind::Share => (0.0, 0.005),
            Kind::Size => (0.1, 0.0),
            Kind::Level | Kind::Extreme => (0.02, 0.0),
        };
        let can_be_fixed = matches!(&metric.failed_rows, Some(own) if matches!(own.rows, Rows::DistinctValues { .. }));
        let model = Model {
            kind: metric.kind,
            threshold: Self::THRESHOLD,
            relative_slack,
            slack_limit: f64::INFINITY,
            can_be_fixed,
            counts_faults: metric.failed_rows.is_some() && !can_be_fixed,
        };
        let factor = if metric.kind == Kind::Share { 100.0 } else { 1.0 };
        let rows = |index: usize| observed[index].rows as f64;
        let bands = timeline.bands(model, |index| {
            let value =
                observed[index].reading.value.as_f64().filter(|_| rows(index) > 0.0 || metric.kind != Kind::Share)?;
            Some(Measured { value: value / factor, rows: rows(index), slack })
        });
        let in_unit = |band: Band| Band { low: band.low * factor, high: band.high * factor, ..band };
        let has_value = |index: usize| is_number(&observed[index].reading.value);
        let mut expects_value = vec![None; observed.len()];
        if (0..observed.len()).any(|index| rows(index) == 0.0 || !has_value(index)) {
            // The rows that gave a value, which are a count like any other.
            let filled = |index: usize| if has_value(index) { rows(index) } else { 0.0 };
            let counts =
                Model { kind: Kind::Count, relative_slack: 0.0, can_be_fixed: false, counts_faults: false, ..model };
            let bands = timeline
                .bands(counts, |index| Some(Measured { value: filled(index), rows: filled(index), slack: 0.0 }));
            expects_value = bands.into_iter().map(|band| Some(band?.low > 0.0)).collect();
        }
        Self { metric, direction, bands: bands.into_iter().map(|band| band.map(in_unit)).collect(), expects_value }
    }

    fn limits(&self, band: Band) -> Limits {
        Limits {
            low: Some(band.low).filter(|_| self.direction != Direction::Up),
            high: Some(band.high).filter(|_| self.direction != Direction::Down),
        }
    }

    /// Whether the last few moments all had a value that could be judged.
    fn has_had_values(&self, index: usize) -> bool {
        const FEW: usize = 5;
        index >= FEW && self.bands[index - FEW..index].iter().all(Option::is_some)
    }

    /// `None` with too little history.
    fn verdict(&self, index: usize, Observed { reading, rows, .. }: &Observed) -> Option<Verdict> {
        let mut verdict = Verdict::passing(self.metric, reading);
        let opening = Verdict::opening(self.metric, reading, &verdict.shown_value);
        let Some(value) = reading.value.as_f64().filter(|value| value.is_finite()) else {
            if !reading.value.is_null() || self.expects_value[index]? || *rows > 0 && self.has_had_values(index) {
                verdict.fail(f64::INFINITY, Breach::NoValue, format!("{opening}, which is not usual"));
            }
            return Some(verdict);
        };
        let may_be_empty = self.metric.kind == Kind::Sum && self.expects_value[index] == Some(false);
        if *rows == 0 && (self.metric.kind == Kind::Share || may_be_empty) {
            return Some(verdict);
        }
        let band = self.bands[index]?;
        let (limits, unit) = (self.limits(band), if self.metric.unit == Unit::Percent { "%" } else { "" });
        let show = |limit: f64| format!("{}{unit}", approximate(limit, band.high - band.low));
        let range = match self.direction {
            Direction::Both if band.low == band.high => show(band.low),
            Direction::Both => format!("{} to {}", show(band.low), show(band.high)),
            Direction::Up => format!("at most {}", show(band.high)),
            Direction::Down => format!("at least {}", show(band.low)),
        };
        let beyond = if value < band.low.midpoint(band.high) {
            limits.low.zip(Some(Breach::Low))
        } else {
            limits.high.zip(Some(Breach::High))
        };
        if let Some((limit, breach)) = beyond.filter(|_| band.is_unusual()) {
            verdict.fail((value - limit).abs(), breach, format!("{opening}, where {range} is usual{}", reading.detail));
        }
        Some(Verdict { limits, is_learned: true, shown_bound: Some(format!("usually {range}")), ..verdict })
    }
}

impl Change {
    fn described(&self, symbols: bool) -> String {
        self.bounds.described(symbols, |limit| format!("{limit}{}", if self.is_relative { "%" } else { "" }))
    }

    /// Whether the last of these has no rows, and would fail against the last that had some.
    fn hides_stop(&self, metric: &Metric, observed: &[Observed]) -> bool {
        let Some(own) = observed.last().filter(|own| own.rows == 0) else { return false };
        let loaded = last_value(observed.iter().filter(|earlier| earlier.rows > 0));
        loaded.is_some_and(|loaded| self.verdict(metric, &own.reading, loaded).excess.is_some())
    }

    fn verdict(&self, metric: &Metric, reading: &Reading, previous: &Value) -> Verdict {
        let mut verdict = Verdict::passing(metric, reading);
        let opening = Verdict::opening(metric, reading, &verdict.shown_value);
        let (before, shown_before) = (previous.as_f64().unwrap_or_default(), metric.unit.show(previous));
        let exact = reading
            .value
            .as_decimal()
            .zip(previous.as_decimal())
            .and_then(|(now, then)| now.checked_add(then.negated()));
        let difference = exact.map(|exact| exact.to_f64()).or(reading.value.as_f64().map(|now| now - before));
        let difference =
            difference.map(|size| if size.abs() <= 1e-13 * before.abs() && exact.is_none() { 0.0 } else { size });
        let one_percent = if self.is_relative { before.abs() / 100.0 } else { 1.0 };
        let change =
            difference.map_or(Value::Null, |size| Value::Float(if size == 0.0 { 0.0 } else { size / one_percent }));
        if let Some(excess) = self.bounds.excess(&change, true) {
            let size = match change.as_f64() {
                Some(size) if size.is_finite() => {
                    let sign = if size > 0.0 { "+" } else { "" };
                    format!(
                        ", a change of {sign}{}{}",
                        Unit::Number.show(&change),
                        if self.is_relative { "%" } else { "" }
                    )
                }
                _ => String::new(),
            };
            let message =
                format!("{opening} and was {shown_before}{size}, but its change must be {}", self.described(false));
            verdict.fail(excess, self.bounds.breaches(&change).pop().unwrap_or(Breach::NoValue), message);
        }
        let (Limits { low, high }, reached) = (self.bounds.limits(), |limit: f64| before + limit * one_percent);
        let limits = Limits { low: low.map(reached), high: high.map(reached) };
        let shown_bound = Some(format!("change {} from {shown_before}", self.described(true)));
        Verdict { limits, is_learned: true, shown_bound, ..verdict }
    }
}
