//! The periods or runs of one group, on which any number of series can be judged.

use chrono::NaiveDateTime;

use super::band::{Band, Model, bands};
use super::series::{Cadence, Kind, Sample};

pub struct Timeline {
    pub cadence: Cadence,
    /// In order.
    pub moments: Vec<Moment>,
    pub sensitivity: Sensitivity,
    /// Whether it is one of several groups, which together have more chances to stray.
    pub is_one_of_many: bool,
}

/// A period, or a run.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub step: i64,
    pub slot: usize,
    /// Against the average period.
    pub length: f64,
    /// On the clocks of the dataset's zone.
    pub start: NaiveDateTime,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Teaches,
    Judged,
    /// It has not ended, so it is judged only on what does not grow with its rows.
    Unfinished,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sensitivity {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measured {
    pub value: f64,
    /// How many rows it was measured on.
    pub rows: f64,
    /// A change of this much never matters.
    pub slack: f64,
}

impl Kind {
    pub fn grows_with_rows(self) -> bool {
        matches!(self, Self::Count | Self::Sum | Self::Extreme)
    }
}

impl Role {
    pub fn is_judged_on(self, kind: Kind) -> bool {
        self == Self::Judged || self == Self::Unfinished && !kind.grows_with_rows()
    }
}

impl Timeline {
    /// Whether the later of these two moments comes so soon after the earlier that it may only repeat it.
    pub fn could_be_retry(&self, earlier: usize, later: usize) -> bool {
        const HOURS: i64 = 12;
        (self.moments[later].start - self.moments[earlier].start).num_hours() < HOURS
    }

    /// For each moment that has a finite value and enough history.
    pub fn bands(&self, model: Model, measured: impl Fn(usize) -> Option<Measured>) -> Vec<Option<Band>> {
        let width = match self.sensitivity {
            Sensitivity::Low => 1.5,
            Sensitivity::Normal => 1.0,
            Sensitivity::High => 0.7,
        };
        let model = Model {
            threshold: width * (model.threshold + if self.is_one_of_many { 0.7 } else { 0.0 }),
            relative_slack: width * model.relative_slack,
            slack_limit: width * model.slack_limit,
            ..model
        };
        let length = |moment: &Moment| if matches!(model.kind, Kind::Count | Kind::Sum) { moment.length } else { 1.0 };
        let sample = |(index, moment): (usize, &Moment)| {
            let is_partial = moment.role == Role::Unfinished && model.kind.grows_with_rows();
            let Measured { value, rows, slack } = measured(index).filter(|it| it.value.is_finite() && !is_partial)?;
            Some((
                index,
                Sample {
                    step: moment.step,
                    slot: moment.slot,
                    value: value / length(moment),
                    rows,
                    slack: width * slack,
                },
            ))
        };
        let (positions, samples): (Vec<usize>, Vec<Sample>) =
            self.moments.iter().enumerate().filter_map(sample).unzip();
        let mut all = vec![None; self.moments.len()];
        for (position, band) in positions.into_iter().zip(bands(&samples, self.cadence, &model)) {
            let length = length(&self.moments[position]);
            all[position] = band.map(|band| Band {
                low: band.low * length,
                expected: band.expected * length,
                high: band.high * length,
                ..band
            });
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: Model = Model {
        kind: Kind::Count,
        threshold: 3.5,
        relative_slack: 0.05,
        slack_limit: f64::INFINITY,
        can_be_fixed: false,
        counts_faults: false,
    };

    fn days(count: usize) -> Timeline {
        let moment =
            |step| Moment { step, slot: step as usize % 7, length: 1.0, start: NaiveDateTime::MIN, role: Role::Judged };
        let moments = (0..count as i64).map(moment).collect();
        Timeline { cadence: Cadence::Daily, moments, sensitivity: Sensitivity::Normal, is_one_of_many: false }
    }

    fn daily(values: &[f64]) -> Vec<Option<Band>> {
        days(values.len()).bands(COUNT, |day| Some(Measured { value: values[day], rows: values[day], slack: 0.0 }))
    }

    fn unusual(values: &[f64]) -> Vec<usize> {
        let bands = daily(values);
        (0..values.len()).filter(|day| bands[*day].is_some_and(|band| band.is_unusual())).collect()
    }

    /// Growth, a weekly cycle with an empty day, and noise of about 4%.
    fn healthy(days: usize, seed: u64) -> Vec<f64> {
        let mut state = seed;
        let mut uniform = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 11) as f64 / (1u64 << 53) as f64
        };
        let mut day = |day: usize| {
            let noise = (0..12).map(|_| uniform()).sum::<f64>() - 6.0;
            (2000.0 * [1.0, 1.1, 1.2, 1.1, 0.9, 0.4, 0.0][day % 7] * (0.004 * day as f64 + 0.04 * noise).exp()).round()
        };
        (0..days).map(&mut day).collect()
    }

    #[test]
    fn healthy_series_are_seldom_unusual() {
        let alarms: usize = (0..10).map(|seed| unusual(&healthy(200, seed)).len()).sum();
        assert!(alarms <= 10, "{alarms} of 2,000 days");
    }

    #[test]
    fn incidents_are_seen_and_barely_move_the_band() {
        let (clean, mut spoiled) = (healthy(80, 1), healthy(80, 1));
        (spoiled[70], spoiled[71], spoiled[76]) = (clean[70] / 2.0, 0.0, 300.0);
        assert_eq!(unusual(&spoiled), [70, 71, 76]);
        let (before, after) = (daily(&clean), daily(&spoiled));
        for day in [72, 77, 78] {
            let (before, after) = (before[day].unwrap(), after[day].unwrap());
            assert!(
                (after.low / before.low - 1.0).abs() < 0.06 && (after.high / before.high - 1.0).abs() < 0.06,
                "{before:?} {after:?}"
            );
        }
    }

    #[test]
    fn a_lasting_change_becomes_usual_and_so_does_its_end() {
        let values = [vec![1000.0; 60], vec![2000.0; 12], vec![1000.0; 10]].concat();
        assert_eq!(unusual(&values), Vec::from_iter(60..67));
    }

    #[test]
    fn what_lies_between_an_old_level_and_a_new_one_is_unusual() {
        let values = [vec![1000.0; 60], vec![4000.0; 15], vec![2000.0, 4000.0, 1000.0]].concat();
        assert_eq!(unusual(&values), Vec::from_iter((60..67).chain([75])));
    }

    #[test]
    fn the_way_down_from_a_passing_peak_is_usual() {
        let values = [vec![300.0; 50], vec![900.0; 10], vec![700.0, 500.0, 400.0, 300.0]].concat();
        assert_eq!(unusual(&values), Vec::from_iter(50..57));
    }

    #[test]
    fn a_fault_that_was_mended_is_unusual_when_it_returns() {
        let values = [vec![1.0; 40], vec![0.0; 15], vec![1.0]].concat();
        let timeline = days(values.len());
        for counts_faults in [true, false] {
            let model = Model { kind: Kind::Share, counts_faults, ..COUNT };
            let bands = timeline.bands(model, |day| Some(Measured { value: values[day], rows: 500.0, slack: 0.0 }));
            assert_eq!(bands[55].unwrap().is_unusual(), counts_faults);
        }
    }

    #[test]
    fn a_count_of_faults_may_come_back_with_the_rows() {
        for (lull, is_unusual) in [(100.0, false), (0.0, true)] {
            let values = [vec![300.0; 40], vec![lull; 15], vec![300.0]].concat();
            let measured = |day: usize| Some(Measured { value: values[day], rows: 1000.0, slack: 0.0 });
            let bands = days(values.len()).bands(Model { counts_faults: true, ..COUNT }, measured);
            assert_eq!(bands[55].unwrap().is_unusual(), is_unusual, "{lull}");
        }
    }

    fn about_a_thousand(days: u32) -> Vec<f64> {
        Vec::from_iter((0..days).map(|day| 1000.0 + f64::from(day * 7 % 5) * 9.0))
    }

    #[test]
    fn in_a_short_history_one_incident_does_not_hide_the_next() {
        for bad_days in [vec![10, 17], vec![12, 13, 14, 16, 20], Vec::from_iter(14..21)] {
            let mut values = about_a_thousand(21);
            bad_days.iter().for_each(|day| values[*day] = 100.0);
            assert_eq!(unusual(&values), bad_days);
        }
    }

    #[test]
    fn in_a_short_history_a_new_weekly_habit_is_learned_from_two_weeks() {
        let mut values = about_a_thousand(34);
        values.iter_mut().skip(10).step_by(7).for_each(|value| *value *= 3.0);
        assert_eq!(unusual(&values), [10, 17]);
    }

    #[test]
    fn a_load_on_an_idle_day_is_unusual_however_much_the_others_swing() {
        let load = |day: u32| if day % 7 > 4 { 0.0 } else { [60.0, 100.0, 150.0, 80.0][day as usize * 5 / 3 % 4] };
        let values = Vec::from_iter((0..62).map(load).chain([100.0]));
        assert!(unusual(&values).contains(&62));
    }

    #[test]
    fn a_load_that_comes_every_other_day_is_held_against_the_others() {
        let mut values = about_a_thousand(57);
        values.iter_mut().skip(1).step_by(2).for_each(|value| *value = 0.0);
        assert!(!unusual(&values).contains(&56));
        values[56] = 100.0;
        assert!(unusual(&values).contains(&56));
    }

    #[test]
    fn a_hundredfold_sum_or_average_is_unusual_however_often_it_came() {
        let mut values = about_a_thousand(61);
        [11, 23, 33, 50, 60].into_iter().for_each(|day| values[day] *= 100.0);
        for (kind, rows, is_unusual) in [(Kind::Sum, 500.0, true), (Kind::Level, 500.0, true), (Kind::Sum, 3.0, false)]
        {
            let measured = |day: usize| Some(Measured { value: values[day], rows, slack: 0.0 });
            let bands = days(values.len()).bands(Model { kind, ..COUNT }, measured);
            assert_eq!(bands[60].unwrap().is_unusual(), is_unusual, "{kind:?} of {rows}");
        }
    }

    #[test]
    fn the_first_days_of_a_feed_do_not_widen_its_band() {
        let ramp = [2.0, 5.0, 10.0, 25.0, 50.0, 100.0, 200.0, 300.0, 400.0];
        let steady = (0..12).map(|day| 500.0 + f64::from(day * 7 % 5) * 6.0);
        let before = Vec::from_iter(ramp.into_iter().chain(steady));
        for (last, is_unusual) in [(505.0, false), (200.0, true), (1200.0, true)] {
            assert_eq!(unusual(&[&before[..], &[last]].concat()).contains(&before.len()), is_unusual, "{last}");
        }
    }

    #[test]
    fn a_feed_that_stops_never_becomes_usual() {
        let bands = daily(&[vec![1000.0; 30], vec![0.0; 90]].concat());
        assert!(bands[30..].iter().all(|band| band.is_some_and(|band| band.is_unusual())));
    }

    #[test]
    fn an_outage_teaches_nothing_once_rows_come_again() {
        assert_eq!(
            unusual(&[vec![20.0; 30], vec![0.0; 12], vec![1.0; 3], vec![20.0; 3]].concat()),
            Vec::from_iter(30..45)
        );
        assert_eq!(unusual(&[vec![1.0], vec![0.0; 58], vec![20.0; 20]].concat()), Vec::<usize>::new());
    }

    #[test]
    fn a_flat_history_allows_small_changes_and_later_values_change_nothing() {
        let mut values = [vec![100.0; 20], vec![103.0, 50.0]].concat();
        assert_eq!(unusual(&values), [21]);
        let before = daily(&values);
        values.extend([5000.0; 30]);
        assert_eq!(daily(&values)[..22], before);
        assert!(before[6].is_none() && before[7].is_some());
    }
}
