//! Quartiles, and the bins of a histogram that fit where most of the rows lie.

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

use super::axis::{Axis, Span};
use crate::backend::RowSet;
use crate::error::Result;
use crate::plan::{Type, Value};
use crate::runtime::Progress;

pub const BINS: usize = 12;
const DAY: f64 = 86_400.0;
/// A value this many interquartile ranges outside the quartiles gets no say in the bins.
const FAR: f64 = 3.0;

/// The values of one column in order, without its NULLs and NaNs.
pub struct Ranked<'a> {
    rows: std::sync::Arc<dyn RowSet>,
    column: usize,
    count: u64,
    progress: &'a Progress,
}

impl<'a> Ranked<'a> {
    /// `count` is at least 1. NaN and NULL sort after those.
    pub fn new(rows: &dyn RowSet, column: usize, count: u64, progress: &'a Progress) -> Result<Self> {
        Ok(Self { rows: rows.sorted(column, false, progress)?, column, count, progress })
    }

    /// Between two numbers it is interpolated, and between two moments it is the earlier.
    pub fn at(&self, share: f64) -> Result<Value> {
        let rank = share * (self.count - 1) as f64;
        let rows = self.rows.page(rank.floor() as u64..rank.ceil() as u64 + 1, self.progress)?;
        let [below, above] = [rows.first(), rows.last()].map(|row| row.map(|row| &row.cells[self.column]));
        let between =
            below.and_then(Value::as_f64).zip(above.and_then(Value::as_f64)).filter(|(low, high)| low != high);
        let between = between.and_then(|(low, high)| Axis::of(Type::Float)?.value(low + (high - low) * rank.fract()));
        Ok(between.or(below.cloned()).unwrap_or_default())
    }

    /// The stretch from `least` to `greatest` that is left without the outliers.
    pub fn bulk(
        &self,
        axis: Axis,
        quartiles: &[Value; 3],
        [least, greatest]: [&Value; 2],
    ) -> Result<Option<(f64, f64)>> {
        let mut middle = axis.position(&quartiles[0]).zip(axis.position(&quartiles[2]));
        if middle.is_some_and(|(low, high)| low == high) {
            middle = axis.position(&self.at(0.02)?).zip(axis.position(&self.at(0.98)?));
        }
        let (least, greatest) = (axis.position(least), axis.position(greatest));
        let Some((low, high)) = middle.filter(|(low, high)| low < high) else { return Ok(least.zip(greatest)) };
        let (low, high) = (low - FAR * (high - low), high + FAR * (high - low));
        let least = if least.is_some_and(|least| least >= low) { least } else { self.beside(axis, low, 0)? };
        let greatest = if greatest.is_some_and(|most| most <= high) { greatest } else { self.beside(axis, high, 1)? };
        Ok(least.zip(greatest))
    }

    /// The position of the first value from `fence` upwards, or of the one so many places before that.
    fn beside(&self, axis: Axis, fence: f64, before: u64) -> Result<Option<f64>> {
        let Some(below) = axis.value(fence) else { return Ok(None) };
        let is_below = Span { from: None, below: Some(below) }.condition(&self.rows.selection().column(self.column)?);
        let rank = self.rows.count_where(&[is_below], self.progress)?[0].saturating_sub(before);
        Ok(self
            .rows
            .page(rank..rank + 1, self.progress)?
            .first()
            .and_then(|row| axis.position(&row.cells[self.column])))
    }
}

/// Spans in order that hold every value once. The first and the last are open, for what lies outside the stretch.
pub fn spans(ty: Type, axis: Axis, (low, high): (f64, f64)) -> Vec<Span> {
    let ticks = match (high - low) / DAY {
        _ if !ty.is_temporal() => axis.ticks(low, high, BINS, 0.0),
        ..2.0 => axis.ticks(low, high, 2 * BINS, 0.0),
        ..32.0 => axis.ticks(low, high, 32, DAY),
        ..92.0 => axis.ticks(low, high, 14, 7.0 * DAY),
        _ => month_starts(low, high).unwrap_or_else(|| axis.ticks(low, high, BINS, DAY)),
    };
    let mut ends: Vec<Option<Value>> = ticks.into_iter().filter_map(|tick| axis.value(tick)).map(Some).collect();
    ends.dedup();
    let ends = [vec![None], ends, vec![None]].concat();
    ends.windows(2).map(|pair| Span { from: pair[0].clone(), below: pair[1].clone() }).collect()
}

/// Of months, quarters or years, from one at or before `low` to one after `high`.
fn month_starts(low: f64, high: f64) -> Option<Vec<f64>> {
    let month =
        |seconds: f64| DateTime::from_timestamp(seconds as i64, 0).map(|at| at.year() * 12 + at.month0() as i32);
    let (first, last) = (month(low)?, month(high)?);
    let step = [1, 3, 12, 24, 60, 120, 600, 1200, 12_000].into_iter().find(|step| (last - first) / step < 18)?;
    let start = |month: i32| {
        let day = NaiveDate::from_ymd_opt(month.div_euclid(12), month.rem_euclid(12) as u32 + 1, 1)?;
        Some(day.and_time(NaiveTime::MIN).and_utc().timestamp() as f64)
    };
    (first.div_euclid(step)..=last.div_euclid(step) + 1).map(|index| start(index * step)).collect()
}
