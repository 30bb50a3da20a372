//! Finds the segments whose number moved in one period, against the same number in usual periods.
//!
//! A field explains a change when some of its values moved the same way, and its other rows stayed as they were.

use std::ops::Range;

use super::axis::{Axis, Span};
use super::chance::Count;
use super::segment::{Change, Segment, SegmentKind};
use crate::backend::{Backend, Summary};
use crate::error::Result;
use crate::learn::median_of;
use crate::plan::{
    AggregateFunction, Aggregation, Calendar, CountHandle, Expr, Probe, Rows, Scope, Selection, Totals, Type, Value,
    ValueHandle,
};
use crate::runtime::Progress;

/// The values of one field that are counted by themselves, and those of all fields together.
const VALUES_OF_FIELD: usize = 30;
const MOST_SEGMENTS: usize = 300;
/// About how many spans a number with many values is cut into.
const SPANS: usize = 12;
/// A field with more values than this names rows, and not kinds of row.
const MOST_DISTINCT: u64 = 300;
/// How many times its own noise a segment must move.
const THRESHOLD: f64 = 4.0;
/// How far the other rows may move, as a part of the whole change.
const STEADY: f64 = 0.35;

/// The number that is compared.
#[derive(Clone)]
pub enum Quantity {
    Rows,
    Statistic(AggregateFunction, Expr),
}

/// One period and the usual ones that it is compared with.
pub struct Periods<'a> {
    pub backend: &'a dyn Backend,
    /// Their rows.
    pub scope: Scope,
    pub calendar: &'a Calendar,
    pub own: i64,
    pub progress: &'a Progress,
}

pub enum Movement {
    /// Values of one field, the largest change first. `in_rows` says that their row counts moved, whatever was asked.
    Segments {
        segments: Vec<Segment>,
        in_rows: bool,
    },
    Alike,
    /// The segments moved unevenly, and no field accounts for it.
    Scattered,
    NoFields,
    NoUsualPeriods,
}

/// One segment in one period.
#[derive(Clone, Copy)]
struct Reading {
    rows: f64,
    /// `None` where a statistic has no values.
    value: Option<f64>,
}

/// The readings of all segments: in the period itself, and in each usual one.
struct Readings {
    own: Vec<Reading>,
    usual: Vec<Vec<Reading>>,
    /// Whether the segments' values add up to the whole, as rows and sums do.
    adds_up: bool,
    /// Of single values in a usual period.
    deviation: f64,
}

/// A field's segments, as positions among all. The last holds its rarer values, and has no name.
struct Field {
    name: String,
    segments: Range<usize>,
    has_spans: bool,
}

impl Periods<'_> {
    /// One query gives the measures for the period itself, and for each usual period that the data still has.
    pub fn measure(&self, mut aggregation: Aggregation) -> Result<(Totals, Vec<(i64, Totals)>)> {
        aggregation.groups = vec![self.calendar.key()];
        let table = self.backend.measure(&[Probe::Aggregate(aggregation)], self.progress).remove(0)?.into_table()?;
        let numbered = table
            .iter()
            .filter_map(|(keys, totals)| Some((self.calendar.of_key(keys[0].as_micros()?), totals.clone())));
        let (mut own, mut usual): (Vec<_>, Vec<_>) = numbered.partition(|(period, _)| *period == self.own);
        usual.sort_by_key(|(period, _)| *period);
        Ok((own.pop().map(|(_, totals)| totals).unwrap_or_default(), usual))
    }

    /// `mixed` is a field whose mix of values is known to have moved. It also gives the usual periods that were found.
    pub fn movement(
        &self,
        quantity: &Quantity,
        columns: &[(usize, Expr)],
        mixed: Option<&str>,
    ) -> Result<(Movement, Vec<i64>)> {
        let (fields, segments) = self.segments(quantity, columns, mixed)?;
        let mut aggregation = Aggregation::new(self.scope.clone());
        let mut handles: Vec<(CountHandle, Option<ValueHandle>)> = Vec::new();
        for (_, condition) in &segments {
            let value = match quantity {
                Quantity::Rows => None,
                Quantity::Statistic(function, value) => {
                    Some(aggregation.statistic(*function, value.clone().only_where(Some(condition.clone()))))
                }
            };
            handles.push((aggregation.count(Rows::Where(condition.clone())), value));
        }
        let deviation = match quantity {
            Quantity::Rows => None,
            Quantity::Statistic(_, value) => {
                Some(aggregation.statistic(AggregateFunction::StdDevSample, value.clone()))
            }
        };
        let (own, usual) = self.measure(aggregation)?;
        let periods = Vec::from_iter(usual.iter().map(|(period, _)| *period));
        if usual.is_empty() {
            return Ok((Movement::NoUsualPeriods, periods));
        }
        let number = |totals: &Totals, handle| totals.value(handle).as_f64().filter(|number| number.is_finite());
        let readings = |in_rows: bool| {
            let read = |totals: &Totals| {
                let reading = |(count, value): &(CountHandle, Option<ValueHandle>)| {
                    let rows = totals.count(*count) as f64;
                    Reading {
                        rows,
                        value: value.filter(|_| !in_rows).map_or(Some(rows), |value| number(totals, value)),
                    }
                };
                Vec::from_iter(handles.iter().map(reading))
            };
            let deviations = usual.iter().filter_map(|(_, totals)| number(totals, deviation.filter(|_| !in_rows)?));
            Readings {
                own: read(&own),
                usual: usual.iter().map(|(_, totals)| read(totals)).collect(),
                adds_up: in_rows || matches!(quantity, Quantity::Statistic(AggregateFunction::Sum, _)),
                deviation: median(deviations).unwrap_or(0.0),
            }
        };
        let in_rows = matches!(quantity, Quantity::Rows);
        let mut movement = readings(in_rows).movement(&fields, &segments, mixed, in_rows);
        if !in_rows && matches!(movement, Movement::Scattered) {
            // An average also moves when a segment with its own level comes or goes.
            let of_rows = readings(true).movement(&fields, &segments, None, true);
            movement = if matches!(of_rows, Movement::Segments { .. }) { of_rows } else { movement };
        }
        Ok((movement, periods))
    }

    /// The common values of each field that has few. Rows are also counted by spans of the other numbers.
    fn segments(
        &self,
        quantity: &Quantity,
        columns: &[(usize, Expr)],
        mixed: Option<&str>,
    ) -> Result<(Vec<Field>, Vec<Candidate>)> {
        let columns: Vec<_> = columns.iter().filter(|(_, expr)| !expr.ty.is_temporal()).collect();
        if columns.is_empty() {
            return Ok(Default::default());
        }
        let rows = self.backend.select(Selection::new(self.scope.clone(), Rows::All), self.progress)?;
        let exprs: Vec<Expr> = columns.iter().map(|(_, expr)| expr.clone()).collect();
        let summaries = rows.outline(&exprs, VALUES_OF_FIELD, self.progress)?;
        let name = |position: usize| self.scope.table.field(position).name.as_str();
        let mut outlined: Vec<_> = columns.into_iter().zip(summaries).collect();
        outlined.sort_by_key(|((position, _), summary)| (Some(name(*position)) != mixed, summary.distinct));
        let (mut fields, mut segments): (Vec<Field>, Vec<Candidate>) = Default::default();
        for ((position, expr), summary) in outlined {
            let most = if expr.ty == Type::Text { MOST_DISTINCT } else { VALUES_OF_FIELD as u64 };
            let has_spans = summary.distinct > most.min(rows.count() / 5) && Some(name(*position)) != mixed;
            let kinds = match (has_spans, quantity) {
                (false, _) => common_values(summary),
                (true, Quantity::Rows) => spans(expr.ty, &summary).unwrap_or_default(),
                (true, Quantity::Statistic(..)) => Vec::new(),
            };
            if kinds.len() < 2 || segments.len() + kinds.len() > MOST_SEGMENTS {
                continue;
            }
            let first = segments.len();
            for kind in kinds {
                let segment = Segment::new(kind, Some((name(*position).to_owned(), expr.clone())), Count::default());
                let condition = Expr::all(segment.condition());
                segments.push((Some(segment), condition));
            }
            let listed = Expr::any(segments[first..].iter().map(|(_, condition)| condition.clone()));
            segments.push((None, listed.truth_test().negated()));
            fields.push(Field { name: name(*position).to_owned(), segments: first..segments.len(), has_spans });
        }
        Ok((fields, segments))
    }
}

/// A segment, unless it is the rest of a field, and the condition for its rows.
type Candidate = (Option<Segment>, Expr);

fn common_values(summary: Summary) -> Vec<SegmentKind> {
    let values = summary.top.into_iter().map(|(value, _)| value).chain((summary.nulls > 0).then_some(Value::Null));
    values.filter(|value| !value.is_nan()).map(SegmentKind::Value).collect()
}

/// Even spans from the least value to the greatest.
fn spans(ty: Type, summary: &Summary) -> Option<Vec<SegmentKind>> {
    let axis = Axis::of(ty)?;
    let ticks = axis.ticks(axis.position(&summary.min)?, axis.position(&summary.max)?, SPANS, 0.0);
    let ends: Vec<Value> = ticks.into_iter().map(|tick| axis.value(tick)).collect::<Option<_>>()?;
    let span = |pair: &[Value]| SegmentKind::Span(Span { from: Some(pair[0].clone()), below: Some(pair[1].clone()) });
    Some(ends.windows(2).map(span).collect())
}

pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    (!values.is_empty()).then(|| median_of(values))
}

impl Readings {
    /// The number of several segments together. For other statistics than sums, it is their average by rows.
    fn combined(&self, period: &[Reading], segments: &[usize]) -> Option<f64> {
        let known = || segments.iter().filter_map(|index| Some((period[*index].value?, period[*index].rows)));
        if self.adds_up {
            return Some(known().map(|(value, _)| value).sum());
        }
        let rows: f64 = known().map(|(_, rows)| rows).sum();
        (rows > 0.0).then(|| known().map(|(value, rows)| value * rows).sum::<f64>() / rows)
    }

    fn usual_values(&self, segments: &[usize]) -> impl Iterator<Item = f64> {
        self.usual.iter().filter_map(move |period| self.combined(period, segments))
    }

    fn usual_rows(&self, segments: &[usize]) -> f64 {
        median_of(self.usual.iter().map(|period| segments.iter().map(|index| period[*index].rows).sum::<f64>()))
    }

    /// Their number in the period, and their usual one. Segments that are new are compared with the whole field.
    fn change(&self, segments: &[usize], whole: &[usize]) -> Option<Change> {
        let usual = median(self.usual_values(segments)).or_else(|| median(self.usual_values(whole)))?;
        Some(Change { value: self.combined(&self.own, segments)?, usual })
    }

    /// Comparable between segments of any size: a factor for numbers that add up, and otherwise a difference.
    fn size(&self, change: Change) -> f64 {
        let difference = change.value - change.usual;
        if self.adds_up { difference / change.usual.abs().max(change.value.abs()).max(1e-12) } else { difference }
    }

    /// Whether a segment's number is further from `expected` than chance and ordinary periods account for.
    fn differs(&self, segment: usize, change: Change, expected: f64) -> bool {
        let errors = self.usual_values(&[segment]).map(|value| (value - change.usual).abs()).collect::<Vec<_>>();
        let between_periods = 1.5 * median(errors.into_iter()).unwrap_or(0.0);
        let (rows, usual_rows) = (self.own[segment].rows, self.usual_rows(&[segment]));
        let by_chance = if self.adds_up {
            let rows = rows.max(usual_rows).max(1.0);
            let largest = change.value.abs().max(expected.abs());
            (0.7 * largest / rows.sqrt()).max(0.5 * self.deviation * rows.sqrt()).max(0.02 * largest)
        } else {
            (self.deviation / rows.max(1.0).sqrt()).max(1e-9 * expected.abs())
        };
        (change.value - expected).abs() > THRESHOLD * by_chance.max(between_periods)
    }

    /// A month or a batch's id has one value in each period, and changes by design.
    fn names_the_period(&self, whole: &[usize]) -> bool {
        let has_one_value =
            |period: &Vec<Reading>| whole.iter().filter(|index| period[**index].rows > 0.0).count() <= 1;
        has_one_value(&self.own) && self.usual.iter().all(has_one_value)
    }

    fn movement(&self, fields: &[Field], candidates: &[Candidate], mixed: Option<&str>, in_rows: bool) -> Movement {
        let mut best: Option<(f64, Vec<(usize, Change)>)> = None;
        let (mut has_fields, mut are_alike, mut have_most_moved) = (false, true, false);
        for field in fields {
            let whole: Vec<usize> = field.segments.clone().collect();
            let is_mixed = Some(field.name.as_str()) == mixed;
            let Some(total) = self.change(&whole, &whole).filter(|_| is_mixed || !self.names_the_period(&whole)) else {
                continue;
            };
            has_fields = true;
            let named =
                whole[..whole.len() - 1].iter().filter_map(|index| Some((*index, self.change(&[*index], &whole)?)));
            let mut moved: Vec<(usize, Change)> = named.collect();
            // The spans of an id come and go by design.
            are_alike &= field.has_spans || moved.iter().all(|(index, change)| self.follows(*index, *change, total));
            moved.retain(|(index, change)| {
                self.differs(*index, *change, change.usual) || is_mixed && change.has_vanished()
            });
            let positions = Vec::from_iter(moved.iter().map(|(index, _)| *index));
            have_most_moved |= self.usual_rows(&positions) > self.usual_rows(&whole) / 2.0;
            let score = if is_mixed { Some(f64::INFINITY) } else { self.keep_causes(&mut moved, &whole, total) };
            if let Some(score) =
                score.filter(|score| !moved.is_empty() && best.as_ref().is_none_or(|(best, _)| score > best))
            {
                let weight = |(index, change): &(usize, Change)| {
                    let difference = change.value - change.usual;
                    let rows = if self.adds_up { 1.0 } else { self.own[*index].rows };
                    (is_mixed && difference < 0.0, difference.abs() * rows)
                };
                moved.sort_by(|a, b| weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal));
                best = Some((score, moved));
            }
        }
        let segment = |(index, change): (usize, Change)| {
            let rows = self.own[index].rows as u64;
            Some(Segment { failed_rows: rows, rows, change: Some(change), ..candidates[index].0.clone()? })
        };
        match best {
            Some((_, moved)) => {
                Movement::Segments { segments: moved.into_iter().filter_map(segment).collect(), in_rows }
            }
            None if !has_fields => Movement::NoFields,
            None if are_alike && have_most_moved => Movement::Alike,
            None => Movement::Scattered,
        }
    }

    /// Whether a segment moved about as the whole did, by the same factor or the same amount. Small ones say too little.
    fn follows(&self, segment: usize, change: Change, total: Change) -> bool {
        let all_rows: f64 = self.own.iter().map(|reading| reading.rows).fold(0.0, f64::max);
        let scaled = (total.usual != 0.0).then(|| change.usual * total.value / total.usual);
        let shifted = (!self.adds_up).then_some(change.usual + total.value - total.usual);
        let is_near = |expected: f64| {
            (change.value - expected).abs() <= 0.6 * (expected - change.usual).abs()
                || !self.differs(segment, change, expected)
        };
        self.own[segment].rows.max(self.usual_rows(&[segment])) < 0.05 * all_rows
            || scaled.into_iter().chain(shifted).any(is_near)
    }

    /// Keeps the segments that moved with the whole, and scores them if the field's other rows stayed steady.
    fn keep_causes(&self, moved: &mut Vec<(usize, Change)>, whole: &[usize], total: Change) -> Option<f64> {
        const LEAST_REST: f64 = 0.03;
        let total_size = self.size(total);
        moved.retain(|(_, change)| self.size(*change) / total_size > STEADY);
        let (causes, rest): (Vec<usize>, Vec<usize>) =
            whole.iter().partition(|index| moved.iter().any(|(own, _)| own == *index));
        let rest_size = self.size(self.change(&rest, whole)?);
        let is_steady = rest_size.abs() <= STEADY * total_size.abs();
        let has_rest = self.usual_rows(&rest) >= (LEAST_REST * self.usual_rows(whole)).max(3.0);
        // The sharpest change is nearest to the cause. Among equals, fewer values say more.
        let sharpness = self.size(self.change(&causes, whole)?) / total_size;
        let score = sharpness * (1.0 - (rest_size / total_size).abs()) / (1.0 + 0.02 * causes.len() as f64);
        (is_steady && has_rest && total_size != 0.0).then_some(score)
    }
}
