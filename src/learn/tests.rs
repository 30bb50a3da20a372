//! Learned bands, on made-up daily series.

use chrono::NaiveDateTime;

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
fn a_load_that_comes_every_third_day_is_missed_on_that_day_only() {
    let mut values = about_a_thousand(64);
    values.iter_mut().enumerate().filter(|(day, _)| day % 3 > 0).for_each(|(_, value)| *value = 0.0);
    for (last, is_unusual) in [(1000.0, false), (0.0, true), (3000.0, true)] {
        values[63] = last;
        assert_eq!(
            Vec::from_iter(unusual(&values).into_iter().filter(|day| *day > 30)).len(),
            usize::from(is_unusual),
            "{last}"
        );
    }
}

#[test]
fn two_weeks_without_a_gap_end_a_schedule_of_idle_days() {
    let mut values = about_a_thousand(62);
    values.iter_mut().take(42).enumerate().filter(|(day, _)| day % 7 > 4).for_each(|(_, value)| *value = 0.0);
    assert!(!unusual(&values).contains(&61));
    values[61] = 0.0;
    assert!(unusual(&values).contains(&61));
}

/// Whether the last day's sum is unusual, where each row has this share of its usual value on that day.
fn is_unusual_sum(rows: &[f64], factor: f64) -> bool {
    let last = rows.len() - 1;
    let value = |day: usize| 40.0 * rows[day] * if day == last { factor } else { 1.0 };
    let measured = |day: usize| Some(Measured { value: value(day), rows: rows[day], slack: 0.0 });
    days(rows.len()).bands(Model { kind: Kind::Sum, ..COUNT }, measured)[last].unwrap().is_unusual()
}

#[test]
fn neither_a_batch_nor_a_trickle_widens_the_band_of_other_days_sums() {
    let (mut batched, mut trickling) = (about_a_thousand(92), about_a_thousand(92));
    batched.iter_mut().skip(4).step_by(14).for_each(|rows| *rows *= 8.0);
    (0..92).filter(|day| day % 7 % 2 == 1).for_each(|day| trickling[day] = [1.0, 4.0, 2.0, 9.0, 1.0][day % 5]);
    for rows in [batched, trickling] {
        assert_eq!([0.4, 1.0, 2.5].map(|factor| is_unusual_sum(&rows, factor)), [true, false, true]);
    }
}

#[test]
fn a_load_on_a_weekday_that_has_only_a_trickle_is_unusual() {
    let rows = |day: usize| if day.is_multiple_of(7) { 200.0 } else { [1.0, 4.0, 0.0, 5.0, 2.0][day % 5] };
    let before = Vec::from_iter((0..64).map(rows));
    assert!(!unusual(&before).contains(&63));
    assert!(unusual(&[&before[..], &[200.0]].concat()).contains(&64));
}

#[test]
fn a_field_that_is_mostly_null_can_still_lose_its_values() {
    let model = Model { kind: Kind::Share, relative_slack: 12.0, slack_limit: 0.17, counts_faults: true, ..COUNT };
    for (last, rows, is_unusual) in [(1.0, 2000.0, true), (0.96, 2000.0, false), (1.0, 20.0, false)] {
        let measured = |day: usize| Some(Measured { value: if day == 30 { last } else { 0.92 }, rows, slack: 0.03 });
        assert_eq!(days(31).bands(model, measured)[30].unwrap().is_unusual(), is_unusual, "{last} of {rows}");
    }
}

#[test]
fn an_average_that_swings_far_up_can_still_fall_too_far() {
    for sign in [1.0, -1.0] {
        for (last, is_unusual) in [(1.5, true), (60.0, false)] {
            let value = |day: usize| {
                if day == 50 { last } else { [90.0, 300.0, 110.0, 150.0, 420.0, 100.0][day * day % 11 % 6] }
            };
            let measured = |day: usize| Some(Measured { value: sign * value(day), rows: 100.0, slack: 0.0 });
            let band = days(51).bands(Model { kind: Kind::Level, ..COUNT }, measured)[50].unwrap();
            assert_eq!(band.is_unusual(), is_unusual, "{band:?}");
        }
    }
}

#[test]
fn one_sum_of_nothing_does_not_hide_the_next() {
    let value = |day: usize| {
        if day % 30 == 20 { 0.0 } else { [900.0, 2000.0, 300.0, 1500.0, 2600.0, 400.0][day * day % 11 % 6] }
    };
    let measured = |day: usize| Some(Measured { value: value(day), rows: 100.0, slack: 0.0 });
    assert!(days(51).bands(Model { kind: Kind::Sum, ..COUNT }, measured)[50].unwrap().is_unusual());
}

#[test]
fn a_sum_that_is_sometimes_negative_keeps_a_plain_scale() {
    let net =
        |day: usize| if day == 30 { -50.0 } else { [500.0, 900.0, 40.0, 700.0, 120.0, 400.0][day * day % 11 % 6] };
    for (last, is_unusual) in [(-60.0, false), (5000.0, true)] {
        let measured = |day| Some(Measured { value: if day == 50 { last } else { net(day) }, rows: 100.0, slack: 0.0 });
        assert_eq!(days(51).bands(Model { kind: Kind::Sum, ..COUNT }, measured)[50].unwrap().is_unusual(), is_unusual);
    }
}

#[test]
fn a_fault_does_not_pass_for_a_launch_by_coming_with_more_rows() {
    let rows = |day: usize| [200.0, 380.0, 450.0, 400.0][day.saturating_sub(7)];
    let measured = |day: usize| Some(Measured { value: if day > 7 { 0.5 } else { 0.0 }, rows: rows(day), slack: 0.05 });
    assert!(days(11).bands(Model { kind: Kind::Share, ..COUNT }, measured)[10].unwrap().is_unusual());
}

#[test]
fn a_hundredfold_sum_or_average_is_unusual_however_often_it_came() {
    let mut values = about_a_thousand(61);
    [11, 23, 33, 50, 60].into_iter().for_each(|day| values[day] *= 100.0);
    for (kind, rows, is_unusual) in [(Kind::Sum, 500.0, true), (Kind::Level, 500.0, true), (Kind::Sum, 3.0, false)] {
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
    assert_eq!(unusual(&[vec![20.0; 30], vec![0.0; 12], vec![1.0; 3], vec![20.0; 3]].concat()), Vec::from_iter(30..45));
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
