//! How far the mix of a field's values has moved. One series serves all its values, so that a field whose values come
//! and go every day learns that this is usual.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::learn::{Cadence, Measured, Moment, Timeline, median_of};
use crate::plan::{Frequencies, Value};

/// The earlier periods with which a mix is compared: the latest, and a longer stretch that outlasts a change.
const BASELINES: [i64; 2] = [13, 28];
/// On the scale of [`angle`], a shift that never matters.
pub const SLACK: f64 = 0.12;
const FEW_VALUES: f64 = 20.0;

/// The steps between the periods of a baseline, and how many each of the two takes. Nights may have another mix than
/// days, so an hour is compared with the same hour of the last days.
fn baselines(cadence: Cadence) -> (i64, [i64; 2]) {
    if cadence == Cadence::Hourly { (24, [3, 7]) } else { (1, BASELINES) }
}

/// How many periods back a baseline reaches.
pub fn reach(cadence: Cadence) -> i64 {
    let (stride, [_, longer]) = baselines(cadence);
    stride * longer
}

/// The shares of a field's values in one period, from 0 to 1.
#[derive(Clone, Default)]
pub struct Mix {
    pub shares: IndexMap<Value, f64, foldhash::fast::FixedState>,
    pub filled: f64,
    /// Whether only the common values are known.
    pub is_partial: bool,
}

/// How far a value's share has moved.
pub struct Shift {
    pub value: Value,
    pub share: f64,
    pub usual_share: f64,
    /// On the scale of [`angle`].
    pub size: Measured,
    /// Whether no earlier period had the value.
    pub is_new: bool,
}

/// On this scale, chance moves every share alike.
pub fn angle(share: f64) -> f64 {
    share.clamp(0.0, 1.0).sqrt().asin()
}

pub fn share_at(angle: f64) -> f64 {
    angle.clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2)
}

impl Mix {
    /// Rarer values are left to the gauges of a field's shape.
    const LEAST_SHARE: f64 = 0.005;

    pub fn of(frequencies: &Frequencies, filled: u64) -> Self {
        let shares = frequencies.counts.iter().map(|(value, count)| (value.clone(), *count as f64 / filled as f64));
        let shares = shares.filter(|(_, share)| *share >= Self::LEAST_SHARE).collect();
        Self { shares, filled: filled as f64, is_partial: frequencies.is_partial }
    }

    pub fn only_value(&self) -> Option<&Value> {
        self.shares.first().filter(|(_, share)| **share == 1.0).map(|(value, _)| value)
    }
}

/// For each moment that has values, and some before it that had: the value that moved most, and then the others that
/// are new or gone. The shares of the rest move with those.
pub fn shifts(timeline: &Timeline, mixes: &[Option<&Mix>]) -> Vec<Option<Vec<Shift>>> {
    let (moments, (stride, spans)) = (&timeline.moments, baselines(timeline.cadence));
    let shift = |index: usize| {
        let own = mixes[index]?;
        let earlier = |span: i64| {
            let first = moments.partition_point(|moment| moment.step < moments[index].step - span * stride);
            let is_taken = |at: &usize| (moments[index].step - moments[*at].step) % stride == 0;
            Vec::from_iter((first..index).filter(is_taken).filter_map(|at| mixes[at]))
        };
        let [mut latest, mut longer] = spans.map(earlier);
        // The shares of a few rows are mostly chance.
        let is_comparable = |mix: &&Mix| mix.filled >= (own.filled / 10.0).min(FEW_VALUES);
        if longer.iter().any(is_comparable) {
            [&mut latest, &mut longer].into_iter().for_each(|mixes| mixes.retain(is_comparable));
        }
        let latest = if latest.is_empty() { &longer } else { &latest };
        let is_partial = own.is_partial || latest.iter().any(|mix| mix.is_partial);
        // A share that may have gone unlisted is known only to be below this.
        let floor = if is_partial { 1.0 / Frequencies::COMMON as f64 } else { 0.0 };
        let share = |mix: &Mix, value: &Value| mix.shares.get(value).copied().unwrap_or(0.0);
        // A value that has a usual share is in most of the earlier periods, so three of them will name it.
        let looked_at = [0, latest.len() / 2, latest.len().checked_sub(1)?].map(|position| latest[position]);
        let mut values: IndexMap<&Value, ()> = IndexMap::new();
        values.extend([own].into_iter().chain(looked_at).flat_map(|mix| mix.shares.keys()).map(|value| (value, ())));
        let slack = f64::max(if is_partial { 0.2 } else { SLACK }, 2.0 / own.filled.sqrt());
        let is_new = |value: &Value| !is_partial && longer.iter().all(|mix| share(mix, value) == 0.0);
        let (mut largest, mut others) = ((0.0, &Value::Null, 0.0), Vec::new());
        for value in values.into_keys() {
            let distance = |usual: f64| (angle(share(own, value).max(floor)) - angle(usual.max(floor))).abs();
            let usual = |mixes: &[&Mix]| median_of(mixes.iter().map(|mix| share(mix, value)));
            let usual_lately = usual(latest);
            if distance(usual_lately) > f64::min(largest.0, slack) {
                let moved = (distance(usual_lately).min(distance(usual(&longer))), value, usual_lately);
                largest = if moved.0 > largest.0 { moved } else { largest };
                others.extend((share(own, value) == 0.0 || is_new(value)).then_some(moved));
            }
        }
        others.retain(|(_, value, _)| *value != largest.1);
        let shift = |(size, value, usual_share): (f64, &Value, f64)| Shift {
            value: value.clone(),
            share: share(own, value),
            usual_share,
            size: Measured { value: size, rows: own.filled, slack },
            is_new: is_new(value),
        };
        Some([largest].into_iter().chain(others).map(shift).collect())
    };
    (0..moments.len()).map(shift).collect()
}

/// The values that this moment lacks, though its weekday or hour had them in each of the last weeks, with their least
/// shares then. They are those that most periods lack, so no baseline has them.
pub fn missed_at_their_time<'a>(timeline: &Timeline, mixes: &[Option<&'a Mix>], index: usize) -> Vec<(&'a Value, f64)> {
    const WEEKS: i64 = 4;
    const LEAST_SHARE: f64 = 0.05;
    let (moments, week) = (&timeline.moments, timeline.cadence.cycle(i64::MAX) as i64);
    let whole = |at: usize| mixes[at].filter(|mix| !mix.is_partial);
    let before = |steps: i64| whole(moments.binary_search_by_key(&(moments[index].step - steps), |own| own.step).ok()?);
    let weeks: Option<Vec<&Mix>> = (1..=WEEKS).map(|weeks| before(weeks * week)).collect();
    let (Some(own), Some(weeks), true) = (whole(index), weeks, week > 1) else { return Vec::new() };
    let least_share = |value| weeks.iter().map(|mix| mix.shares.get(value).copied().unwrap_or(0.0)).fold(1.0, f64::min);
    let is_periodic = |value: &Value| {
        let (stride, [latest, _]) = baselines(timeline.cadence);
        let others = (1..=latest).filter_map(|nth| before(nth * stride));
        median_of(others.map(|mix| f64::from(mix.shares.contains_key(value)))) < 1.0
    };
    // Where values come and go by chance, as in a rota, some are there for several weeks running.
    let is_steady = weeks
        .iter()
        .flat_map(|mix| &mix.shares)
        .all(|(value, share)| *share < 2.0 * LEAST_SHARE || least_share(value) > 0.0);
    let absent = weeks[0].shares.keys().filter(|value| is_steady && !own.shares.contains_key(*value));
    let missed = absent.map(|value| (value, least_share(value)));
    missed
        .filter(|(value, share)| *share >= LEAST_SHARE && share * own.filled >= FEW_VALUES && is_periodic(value))
        .collect()
}

/// The moments of the baseline and this one with their values, if each has only one value.
fn only_values<'a>(moments: &[Moment], mixes: &[Option<&'a Mix>], index: usize) -> Option<Vec<(usize, &'a Value)>> {
    let first = moments.partition_point(|moment| moment.step < moments[index].step - BASELINES[1]);
    let with_values = (first..=index).filter_map(|at| Some((at, mixes[at]?)));
    with_values.map(|(at, mix)| Some((at, mix.only_value()?))).collect()
}

/// Whether a field has one value in each period, and often another, as a batch's id or a day's exchange rate does.
pub fn changes_each_period(moments: &[Moment], mixes: &[Option<&Mix>], index: usize) -> bool {
    const LEAST_VALUES: usize = 4;
    let distinct =
        |values: Vec<(usize, &Value)>| HashSet::<&Value>::from_iter(values.into_iter().map(|(_, value)| value)).len();
    only_values(moments, mixes, index).map_or(0, distinct) >= LEAST_VALUES
}

/// Whether a field spells a part of its period's date, as a month or a weekday does.
pub fn names_its_period(moments: &[Moment], mixes: &[Option<&Mix>], index: usize) -> bool {
    const PARTS: &str =
        "%Y %y %q Q%q %m %-m %b %B %Y-%m %Y%m %Y/%m %Y-Q%q %V %-V %Y-W%V %d %-d %-j %Y%m%d %u %w %a %A %H %-H";
    let values = only_values(moments, mixes, index).unwrap_or_default();
    let spells =
        |part: &str| values.iter().all(|(at, value)| moments[*at].start.format(part).to_string() == value.to_string());
    !values.is_empty() && PARTS.split(' ').any(spells)
}
