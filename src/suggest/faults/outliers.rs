//! Numbers and dates that a wide gap sets apart from all the others.

use chrono::Datelike;

use super::finding::{Finding, Suspects, idea};
use super::stand_ins::OPEN_ENDED;
use crate::plan::{MICROS_PER_DAY, Value};
use crate::suggest::ranges::round_up;
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

const LEAST_VALUES: usize = 20;
/// On each side, the outliers are among this share.
const TAIL: f64 = 0.1;
const MICROS_PER_YEAR: f64 = 365.25 * MICROS_PER_DAY as f64;

pub fn find(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    let column = &sample.columns[suspects.column];
    let is_moment = column.field.ty.is_temporal();
    let number = |value: &Value| value.as_f64().or_else(|| Some(value.as_micros()? as f64));
    if column.is_personal
        || column.is_called_id()
        || column.is_called("zip postcode postal")
        || !is_moment && !column.field.ty.is_numeric()
    {
        return None;
    }
    let others = suspects.others(column);
    let repeated =
        others.iter().filter_map(|(value, count)| Some(std::iter::repeat_n(number(value)?, *count as usize)));
    let mut numbers: Vec<f64> = repeated.flatten().filter(|number| number.is_finite()).collect();
    if numbers.len() < LEAST_VALUES {
        return None;
    }
    numbers.sort_by(f64::total_cmp);
    let is_open_end = is_moment && column.is_called(OPEN_ENDED);
    let high = gap_above(&numbers).filter(|_| !is_open_end);
    let mirrored: Vec<f64> = numbers.iter().rev().map(|number| -number).collect();
    let low = gap_above(&mirrored)
        .map(|(usual, wild)| (-usual, -wild))
        .or_else(|| gap_towards_zero(&numbers).filter(|_| !is_moment));
    let bound = |gap: (f64, f64)| if is_moment { new_year_within(gap) } else { round_number_within(gap) };
    let (low, high) = (low.and_then(bound), high.and_then(bound));
    let sides = [("at_least", &low), ("at_most", &high)];
    let bounds = sides.into_iter().filter_map(|(key, bound)| Some((key, Yaml::plain(&bound.as_ref()?.1))));
    let idea = idea(column, "range", "outliers").with("must_be", Yaml::map(bounds));
    let (low, high) = (low.map_or(f64::NEG_INFINITY, |low| low.0), high.map_or(f64::INFINITY, |high| high.0));
    let is_wild = |value: &Value| number(value).is_some_and(|number| number < low || number > high);
    suspects.accuse(sample, idea.because("A wide gap sets a few values apart from the rest"), 0.7, is_wild)
}

/// The last usual value and the first wild one, among numbers that ascend.
fn gap_above(numbers: &[f64]) -> Option<(f64, f64)> {
    let place = |share: f64| ((numbers.len() - 1) as f64 * share) as usize;
    let (low, median, high) = (numbers[place(TAIL)], numbers[place(0.5)], numbers[place(1.0 - TAIL)]);
    // Where most values are the same, as with rainfall, the others say nothing about what is usual.
    if high == median && (median == low || median == 0.0) {
        return None;
    }
    // Among amounts that spread over orders of magnitude, wide gaps at the top are ordinary.
    let factor = if high - median > 4.0 * (median - low) { 20.0 } else { 4.0 };
    let is_gap = |pair: &&[f64]| pair[1] - median > factor * (pair[0] - median).max(high - low);
    numbers[place(1.0 - TAIL)..].windows(2).find(is_gap).map(|pair| (pair[0], pair[1]))
}

/// Among positive amounts that keep together, some that are a small part of the least: a wrong unit, or 0 for none.
fn gap_towards_zero(numbers: &[f64]) -> Option<(f64, f64)> {
    let (tail, high) = (numbers.len() / 20, numbers[numbers.len() * 9 / 10]);
    let is_gap = |pair: &&[f64]| pair[0] >= 0.0 && pair[1] > 10.0 * pair[0] && pair[1] > 5.0 && pair[1] * 4.0 > high;
    numbers[..=tail].windows(2).find(is_gap).map(|pair| (pair[1], pair[0]))
}

/// A bound that leaves the usual values room, and how the suite spells it.
fn round_number_within((usual, wild): (f64, f64)) -> Option<(f64, String)> {
    let aim = usual + (wild - usual) * if wild.abs() > 20.0 * usual.abs() { 0.1 } else { 0.4 };
    let rounded = |digits: usize| format!("{aim:.digits$e}").parse::<f64>().ok();
    let candidates = [round_up(aim.abs()) * aim.signum()].into_iter().chain((0..12).filter_map(rounded));
    let mut candidates = candidates.filter(|bound| (0.02..0.8).contains(&((bound - usual) / (wild - usual))));
    candidates.next().filter(|bound| bound.abs() < 1e18).map(|bound| (bound, bound.to_string()))
}

/// As far as can be from the usual dates, which later loads move on.
fn new_year_within((usual, wild): (f64, f64)) -> Option<(f64, String)> {
    let aim = wild - (wild - usual).signum() * MICROS_PER_YEAR.max((wild - usual).abs() / 2.0);
    let year = Value::Timestamp(aim as i64).as_datetime()?.year();
    let day = chrono::NaiveDate::from_ymd_opt(year, 1, 1)
        .filter(|_| (wild - usual).abs() > 5.0 * MICROS_PER_YEAR && (1000..10_000).contains(&year))?;
    Some((day.and_hms_opt(0, 0, 0)?.and_utc().timestamp_micros() as f64, day.to_string()))
}
