//! The signal that a period has the rows of the one before it, as when a source was not refreshed before it was loaded.

use std::collections::HashSet;

use super::plan::Monitor;
use super::profile::Profile;
use crate::learn::{Band, Measured, Role, Timeline};
use crate::outcome::{Limits, Signal};

const SIGNAL: &str = "repeated_load";
const LEAST_ROWS: u64 = 20;
/// With so many values, a field does not measure the same twice by chance.
const MANY_VALUES: usize = 10;
/// In standard deviations, how far the average of a run of ids lies at least from that of the run before.
const APART: f64 = 3.0;
/// Copies on more weekdays than a weekend has make a habit of any.
const USUAL_COPIES: usize = 3;

/// With what tells it from all other signals.
pub(super) fn signal() -> (Signal, String) {
    let signal = Signal {
        name: SIGNAL,
        field: None,
        value: 1.0,
        limits: Limits { low: Some(0.0), high: Some(0.0) },
        message: "The numbers and text measure the same as in the load before, so it may be a copy".to_owned(),
        strength: Band::FARTHEST,
        cells: None,
    };
    (signal, SIGNAL.to_owned())
}

impl Monitor {
    /// The moments that are copies, where copies are no habit. Runs never are, since any file may be checked twice.
    pub(super) fn unusual_copies(&self, timeline: &Timeline, profiles: &[Profile]) -> Vec<usize> {
        let loads = Vec::from_iter((0..profiles.len()).filter(|index| self.has_periods && profiles[*index].rows > 0));
        let (moment, profile) = (|load: usize| &timeline.moments[loads[load]], |load: usize| &profiles[loads[load]]);
        let is_copy =
            Vec::from_iter((0..loads.len()).map(|load| load > 0 && self.are_alike([profile(load - 1), profile(load)])));
        let cycle = timeline.cadence.cycle(0);
        let place = |load: usize| if cycle > 1 { moment(load).slot % cycle } else { load };
        let is_unusual = |copy: usize| {
            let original = (0..copy).rfind(|load| !is_copy[*load])?;
            let oldest = moment(original).step - timeline.cadence.window();
            let first = (0..original).find(|load| moment(*load).step >= oldest)?;
            let history = || first..=original;
            // A weekend may always repeat Friday.
            let is_habit = history().rfind(|load| place(*load) == place(copy)).is_some_and(|load| is_copy[load])
                || HashSet::<usize>::from_iter(history().filter(|load| is_copy[*load]).map(place)).len()
                    >= USUAL_COPIES;
            // Where loads that lie apart are alike too, the values only follow from the number of rows.
            let has_twin = |load: usize| (first..load).any(|other| self.are_alike([profile(other), profile(load)]));
            Some(
                moment(copy).role == Role::Judged
                    && moment(original).step - moment(first).step + 1 >= timeline.cadence.least_history()
                    && !is_habit
                    && self.has_stopped_changing([original - 1, original, copy].map(profile))
                    && !history().any(|load| !is_copy[load] && has_twin(load)),
            )
        };
        (0..loads.len())
            .filter(|load| is_copy[*load] && is_unusual(*load) == Some(true))
            .map(|load| loads[load])
            .collect()
    }

    /// In all fields but those that a load fills anew: its own times and ids.
    fn are_alike(&self, pair @ [earlier, later]: [&Profile; 2]) -> bool {
        let has_moved_on = |field: usize| {
            let mut levels = self.readings(field, pair).filter(|(signal, _)| *signal == "level");
            levels.any(
                |(_, both)| matches!(both, [Some(old), Some(new)] if (new.value - old.value).abs() > APART * old.slack),
            )
        };
        let is_all_new = |field: usize| match pair.map(|profile| &profile.mixes[field]) {
            [Some(old), Some(new)] => old.shares.keys().all(|value| !new.shares.contains_key(value)),
            _ => false,
        };
        let agrees = |field| {
            has_moved_on(field)
                || self.has_same_readings(field, pair) && (has_same_mix(field, pair) || is_all_new(field))
        };
        earlier.rows == later.rows && later.rows >= LEAST_ROWS && (0..self.mixes.len()).all(agrees)
    }

    /// Whether a field of many values changed up to the original, and then not at all.
    fn has_stopped_changing(&self, [before, original, copy]: [&Profile; 3]) -> bool {
        self.mixes.iter().zip(&original.mixes).enumerate().any(|(field, (gauge, mix))| {
            let has_many = mix.as_ref().is_some_and(|mix| match mix.is_partial {
                true => gauge.field.ty.is_numeric(),
                false => mix.shares.len() >= MANY_VALUES,
            });
            let stays = |pair| self.has_same_readings(field, pair) && has_same_mix(field, pair);
            has_many && stays([original, copy]) && !stays([before, original])
        })
    }

    fn has_same_readings(&self, field: usize, pair: [&Profile; 2]) -> bool {
        self.readings(field, pair).all(|(_, both)| match both {
            // Floats that are added in another order differ in their last digits.
            [Some(old), Some(new)] => (old.value - new.value).abs() <= 1e-9 * old.value.abs().max(old.slack).max(1e-3),
            [old, new] => old.is_none() == new.is_none(),
        })
    }

    /// A field goes by the position of its mix.
    fn readings(&self, field: usize, pair: [&Profile; 2]) -> impl Iterator<Item = (&str, [Option<Measured>; 2])> {
        let both = move |gauge: usize| (self.gauges[gauge].signal, pair.map(|profile| profile.readings[gauge]));
        self.mixes[field].gauges.clone().map(both)
    }
}

/// Where only the common values are known, their counts may be a little short, and are not compared.
fn has_same_mix(field: usize, pair: [&Profile; 2]) -> bool {
    let [old, new] =
        pair.map(|profile| profile.mixes[field].as_ref().filter(|mix| !mix.is_partial).map(|mix| &mix.shares));
    old == new
}
