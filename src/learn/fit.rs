//! Splits a stretch of history into a trend, a cycle, a level and the errors that are left. Each is a median, so an
//! incident moves none of them.

use super::robust::{median, median_of};
use super::series::Sample;

pub struct Fit {
    /// The step at which the levels hold.
    origin: i64,
    slope: f64,
    /// For each place in the cycle, how far each of its samples lay from the level of its own cycle.
    deviations: Vec<Vec<f64>>,
    /// That of the latest samples, and that of all. After a change, going back to the old one is no incident.
    levels: [f64; 2],
    /// Whether the latest level was the level half its span ago too, so that it is no passing peak.
    pub is_settled: bool,
    /// How far each sample lay from what those before it foretold, with its position.
    pub errors: Vec<(usize, f64)>,
}

pub struct Forecast {
    pub expected: f64,
    /// The least and the greatest value that the latest level suggests.
    pub latest: [f64; 2],
    /// The same for the level of the whole history.
    pub overall: [f64; 2],
}

impl Forecast {
    pub fn exactly(value: f64) -> Self {
        Self { expected: value, latest: [value; 2], overall: [value; 2] }
    }
}

impl Fit {
    /// The samples' values are scaled already, and all lie before `origin`.
    pub fn new(samples: &[Sample], origin: i64, cycle: usize, level_span: usize) -> Self {
        // Most of what `monitor` measures never moves at all.
        if let Some(first) = samples.first().filter(|first| samples.iter().all(|sample| sample.value == first.value)) {
            let errors = (2..samples.len()).map(|index| (index, 0.0)).collect();
            return Self {
                origin,
                slope: 0.0,
                deviations: vec![Vec::new()],
                levels: [first.value; 2],
                is_settled: true,
                errors,
            };
        }
        let slope = slope(samples, cycle);
        let flat: Vec<f64> =
            samples.iter().map(|sample| sample.value + slope * (origin - sample.step) as f64).collect();
        let (deviations, offsets) = cycle_offsets(samples, &flat, origin, cycle);
        let steady: Vec<f64> = flat.iter().zip(offsets).map(|(value, offset)| value - offset).collect();
        let mut buffer = Vec::new();
        let mut level_before = |end: usize| {
            buffer.clear();
            buffer.extend(&steady[end.saturating_sub(level_span)..end]);
            median(&mut buffer)
        };
        // Hours are judged up to a day after their fit, and one level for several of them also saves time.
        let stride = if cycle > 7 { 24 } else { 1 };
        let mut errors = Vec::with_capacity(steady.len());
        for start in (stride.max(2)..steady.len()).step_by(stride) {
            let level = level_before(start);
            errors.extend((start..steady.len().min(start + stride)).map(|index| (index, steady[index] - level)));
        }
        let levels = [level_before(steady.len()), median_of(steady.iter().copied())];
        let earlier = level_before(steady.len().saturating_sub(level_span / 2 + 1));
        let is_settled = 4.0 * (earlier - levels[0]).abs() < (levels[1] - levels[0]).abs();
        Self { origin, slope, deviations, levels, is_settled, errors }
    }

    pub fn forecast(&self, step: i64, slot: usize) -> Forecast {
        let seen = &self.deviations[slot % self.deviations.len()];
        let offset = median_of(seen.iter().copied());
        // Of so few samples, any might have been an incident.
        let others = match seen[..] {
            [only] => [only, 0.0],
            [first, second] => [first, second],
            _ => [offset; 2],
        };
        let trend = self.slope * (step - self.origin) as f64;
        let offsets = [others[0].min(others[1]), others[0].max(others[1])];
        let [latest, overall] = self.levels.map(|level| offsets.map(|offset| level + offset + trend));
        Forecast { expected: self.levels[0] + offset + trend, latest, overall }
    }
}

/// For each step, from samples that lie whole cycles apart. A change of level touches only a few of those pairs.
fn slope(samples: &[Sample], cycle: usize) -> f64 {
    const LEAST_PAIRS: usize = 5;
    let lag = cycle as i64 * if samples.len() >= 6 * cycle.max(2) { 2 } else { 1 };
    let rise = |later: &Sample| {
        let earlier = samples.binary_search_by_key(&(later.step - lag), |sample| sample.step).ok()?;
        Some((later.value - samples[earlier].value) / lag as f64)
    };
    let mut rises: Vec<f64> = samples.iter().filter_map(rise).collect();
    if rises.len() < LEAST_PAIRS { 0.0 } else { median(&mut rises) }
}

/// A median polish of cycles against places in the cycle. It gives the deviations at each place, and each sample's
/// offset. That comes from the other cycles alone, or the errors would look smaller than they will be.
fn cycle_offsets(samples: &[Sample], values: &[f64], origin: i64, cycle: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut deviations = vec![Vec::new(); cycle];
    if cycle == 1 {
        return (deviations, vec![0.0; samples.len()]);
    }
    let turn = |sample: &Sample| (origin - 1 - sample.step) / cycle as i64;
    let mut offsets = vec![0.0; cycle];
    let mut buffer = Vec::new();
    for _ in 0..2 {
        deviations.iter_mut().for_each(Vec::clear);
        let mut start = 0;
        for members in samples.chunk_by(|a, b| turn(a) == turn(b)) {
            let own = members.iter().zip(&values[start..]);
            buffer.clear();
            buffer.extend(own.clone().map(|(sample, value)| value - offsets[sample.slot % cycle]));
            let level = median(&mut buffer);
            own.for_each(|(sample, value)| deviations[sample.slot % cycle].push(value - level));
            start += members.len();
        }
        for (offset, seen) in offsets.iter_mut().zip(&deviations) {
            buffer.clone_from(seen);
            *offset = median(&mut buffer);
        }
    }
    let mut passed = vec![0; cycle];
    let from_others = |sample: &Sample| {
        let place = sample.slot % cycle;
        buffer.clone_from(&deviations[place]);
        buffer.swap_remove(passed[place]);
        passed[place] += 1;
        median(&mut buffer)
    };
    let offsets = samples.iter().map(from_others).collect();
    (deviations, offsets)
}
