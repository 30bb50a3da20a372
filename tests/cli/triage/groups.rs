//! Decisions on groups and periods: each covers its own only, and only a period that passes is fixed.

use super::{acknowledge, listed, record, statuses, suite};
use crate::support::{Folder, assert_has};

const DAILY: &str = "{id: c, rule: range, field: x, must_be: {at_most: 100}, every: day}";

/// Each row is a day of December 2025, a shop and a number.
fn rows(rows: &[(u32, &str, i64)]) -> String {
    let lines = rows.iter().map(|(day, shop, x)| format!("2025-12-{day:02},{shop},{x}\n"));
    format!("day,shop,x\n{}", lines.collect::<String>())
}

fn decided(cap: usize, check: &str, csv: &str) -> Folder {
    let folder = Folder::new().with("rowcall.yaml", suite(cap, "time: day", check));
    record(&folder, csv);
    acknowledge(&folder);
    folder
}

#[test]
fn a_decision_on_one_period_covers_no_other_and_nothing_worse() {
    let then = [(1, "a", 101), (1, "a", 5), (2, "a", 5)];
    let folder = decided(100, DAILY, &rows(&then));
    assert_eq!(statuses(&folder, &rows(&[&then[..], &[(3, "a", 101)]].concat())), ["acknowledged", "active"]);
    for worse in [
        &[(1, "a", 99_999_999), (1, "a", 5), (2, "a", 5)][..],
        &[(1, "a", 101), (1, "a", 101), (2, "a", 5)],
        &[(1, "a", 101), (2, "a", 5)],
    ] {
        assert_eq!(statuses(&folder, &rows(worse)), ["active"], "{worse:?}");
    }
}

#[test]
fn a_decision_on_one_group_covers_no_other_and_nothing_worse() {
    let check = "{id: c, rule: average, field: x, must_be: {between: [0, 10]}, group_by: [shop]}";
    let folder = decided(100, check, &rows(&[(1, "a", 20), (1, "b", 5)]));
    assert_eq!(statuses(&folder, &rows(&[(1, "a", 15), (1, "b", 15)])), ["acknowledged", "active"]);
    for worse in [21, -1] {
        assert_eq!(statuses(&folder, &rows(&[(1, "a", worse), (1, "b", 5)])), ["active"]);
    }
    assert_has(&record(&folder, &rows(&[(1, "a", 5), (1, "b", 5)])).stderr, &["1 gone"]);
    assert_eq!(statuses(&folder, &rows(&[(1, "a", 15), (1, "b", 5)])), ["active"]);
}

#[test]
fn a_period_that_left_the_window_is_not_fixed() {
    let folder = decided(100, &DAILY.replace("every", "recent: 1d, every"), &rows(&[(1, "a", 101)]));
    assert_has(&record(&folder, &rows(&[(1, "a", 101), (2, "a", 5), (3, "a", 5)])).stderr, &["0 gone"]);
    assert_eq!(listed(&folder, "status"), ["acknowledged"]);
    assert_has(&record(&folder, &rows(&[(1, "a", 5)])).stderr, &["1 gone"]);
}

#[test]
fn a_period_past_the_cap_is_fixed_only_when_it_passes() {
    let folder = decided(1, DAILY, &rows(&[(1, "a", 101)]));
    assert_has(&record(&folder, &rows(&[(1, "a", 101), (2, "a", 101)])).stderr, &["0 gone"]);
    assert_has(&record(&folder, &rows(&[(1, "a", 101), (2, "a", 101), (3, "a", 101)])).stderr, &["0 gone"]);
    assert_eq!(listed(&folder, "status"), ["acknowledged", "active", "active", "active"]);
    assert_has(&record(&folder, &rows(&[(1, "a", 5), (2, "a", 101), (3, "a", 101)])).stderr, &["1 gone"]);
}

#[test]
fn a_decision_on_the_periods_past_the_cap_covers_them_as_they_were() {
    let then = [(1, "a", 101), (2, "a", 5), (3, "a", 101)];
    let folder = decided(1, DAILY, &rows(&then));
    assert_eq!(statuses(&folder, &rows(&then)), ["acknowledged", "acknowledged"]);
    for worse in [[(1, "a", 101), (2, "a", 101), (3, "a", 101)], [(1, "a", 999), (2, "a", 5), (3, "a", 101)]] {
        assert_eq!(statuses(&folder, &rows(&worse)), ["acknowledged", "active"], "{worse:?}");
    }
}

#[test]
fn a_decision_on_an_unusual_day_covers_its_signals_and_no_others() {
    // 200 rows a day. On the 30th, so many lack their `x`, and so many their `y`.
    let month = |no_x: u32, no_y: u32| {
        let mut csv = "day,x,y\n".to_owned();
        for (day, row) in (1..=30).flat_map(|day| (0..200).map(move |row| (day, row))) {
            let cell = |missing: u32, text: &'static str| if day == 30 && row < missing { "" } else { text };
            csv += &format!("2025-12-{day:02},{},{}\n", cell(no_x, "a"), cell(no_y, "b"));
        }
        csv
    };
    let folder = decided(100, "{id: c, rule: monitor, recent: 1d}", &month(120, 0));
    assert_eq!(statuses(&folder, &month(120, 0)), ["acknowledged"]);
    assert_eq!(statuses(&folder, &month(160, 0)), ["active"]);
    assert_eq!(statuses(&folder, &month(120, 60)), ["active"]);
    assert_has(&record(&folder, &month(0, 0)).stderr, &["1 gone"]);
}
