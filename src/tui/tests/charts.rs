//! Checks over time and by group: the timeline, the map and the bars.

use super::driver::{Driver, folder_with, suite};
use crate::outcome::Triage;

const MONITOR: &str = "{id: watch, rule: monitor}";
const BY_DEPOT: &str = "{id: vans, rule: null_percentage, field: van, group_by: [depot], must_be: {at_most: 1}}";

/// Sixty parcels a day through October and November. The north depot loses its vans on 10 November, the 17th has no
/// rows, and the south depot weighs in grams on the 24th.
fn parcels() -> String {
    let mut csv = String::from("day,depot,size,van,kilos\n");
    let days = (1..=31).map(|day| (10, day)).chain((1..=30).map(|day| (11, day)));
    for (month, day) in days.filter(|date| *date != (11, 17)) {
        for n in 0..60 {
            let depot = ["north", "south", "west"][n % 3];
            let van = if (month, day, depot) == (11, 10, "north") {
                String::new()
            } else {
                format!("V{}", 10 + (n / 3 + day) % 20)
            };
            let kilos = (5 + (n * 7 + day) % 11) * if (month, day, depot) == (11, 24, "south") { 1000 } else { 1 };
            csv += &format!("2025-{month}-{day:02},{depot},{},{van},{kilos}\n", ["S", "L"][n % 2]);
        }
    }
    csv
}

fn open(checks: &[&str]) -> Driver {
    Driver::open(folder_with(&[("t.csv", &parcels()), ("rowcall.yaml", &suite("time: day", checks))]))
}

/// The starts of the acknowledged anomalies' messages, as the store has them.
fn acknowledged(driver: &Driver) -> Vec<String> {
    let outcome = &driver.app.board.finished().unwrap().outcome;
    let marks = driver.app.store.as_ref().unwrap().marks(outcome).unwrap();
    let decided = outcome.anomalies.iter().zip(marks).filter(|(_, mark)| mark.status == Triage::Acknowledged);
    decided.map(|(anomaly, _)| anomaly.message.split(':').next().unwrap().to_owned()).collect()
}

#[test]
fn the_timeline_starts_on_the_latest_unusual_period_and_names_the_segment() {
    let mut driver = open(&[MONITOR]);
    driver.shows(&["4 Timeline", "✗ 2025-11-24:", "◆ only depot = 'south' moved", "●", "▲", "signal 1 of"]);
    driver.press("4 ↓").shows(&["signal 2 of"]);
    driver.press("PgUp").shows(&["✗ 2025-11-17:", "2025-11-17 has no rows"]);
    assert!(!driver.footer().contains("copy SQL") && !driver.footer().contains("Enter"), "{}", driver.footer());
    driver.press("Enter").shows(&["4 Timeline", "• 2025-11-17 has no rows"]);
    driver.press("PgUp").shows(&["33% of 'van' is NULL", "◆ the NULLs are all from depot = 'north'"]);
    let sql = driver.copy("y");
    assert!(sql.contains("2025-11-10") && !sql.contains("2025-11-24"), "{sql}");
    driver.press("Enter").shows(&["60 rows of 2025-11-10", "▐NULL"]);
    assert_eq!(driver.copy("y"), sql);
    driver.press("Esc ←").shows(&["✓ 2025-11-09:"]).press("Enter").shows(&["60 rows of 2025-11-09"]).lacks("▐");
    driver.press("Esc → e Enter").shows(&["20 rows of 2025-11-10 where depot = 'north'"]);
}

#[test]
fn a_decision_covers_the_period_on_screen_and_no_other() {
    let mut driver = open(&[MONITOR]);
    driver.press("4 ← a").shows(&["2025-11-23 does not fail"]);
    driver.press("F a").shows(&["not those of one group or period"]).press("Esc");
    assert!(acknowledged(&driver).is_empty());
    driver.press("→ s a").shows(&["Acknowledged 2025-11-24 of watch"]).press("Esc").shows(&["○"]);
    assert_eq!(acknowledged(&driver), ["2025-11-24"]);
    driver.press("Enter 3 g").shows(&["60 rows of 2025-11-10"]).press("4 a");
    assert_eq!(acknowledged(&driver), ["2025-11-10", "2025-11-24"]);
    driver.press("r").shows(&["60 rows of 2025-11-10"]).press("3 ↓").shows(&["4 Timeline", "✗ 2025-11-17:"]);
    Driver::open(driver.folder).shows(&["✗ 2025-11-17:"]);
}

#[test]
fn the_map_shows_each_field_that_moved_and_only_cells_are_orange() {
    let mut driver = open(&[MONITOR]);
    driver.press("M").shows(&["4 Map", "(rows) ", "kilos ", "van ", "■"]);
    driver.press("G PgUp PgUp").shows(&["✗ 2025-11-10:"]).press("M").resize(160, 48).wait().shows(&[
        "4 Timeline",
        "(rows) ",
        "■",
    ]);
    let theme = driver.app.theme.clone();
    assert!(
        driver
            .buffer()
            .content
            .iter()
            .all(|cell| Some(cell.fg) != theme.violation_edge.fg && Some(cell.bg) != theme.violation.bg)
    );
    driver.resize(80, 24).press("T T").shows(&["░", "●"]);
}

#[test]
fn groups_are_bars_with_the_worst_first_and_each_opens_its_rows() {
    let mut driver = open(&[BY_DEPOT]);
    driver.shows(&["4 Groups", "▸✗ north", "✓ south", "up to 1%"]);
    driver.press("4 Enter").shows(&["20 failed rows of depot = 'north'", "▐NULL"]);
    driver.press("Esc ↓ Enter").shows(&["1,200 rows of depot = 'south'"]).press("a").shows(&["does not fail"]);
    driver.press("Esc").click("north").press("a");
    assert_eq!(acknowledged(&driver), ["depot = 'north'"]);
}

#[test]
fn with_groups_and_periods_each_group_has_its_line() {
    let mut driver = open(&["{id: vans, rule: not_null, field: van, group_by: [depot], every: day}"]);
    driver.shows(&["✗ 2025-11-10, depot = 'north'", "1 of 3"]).press("4 ↓").shows(&["✓ 2025-11-10, depot = 'south'"]);
    driver.press("M ↑ Enter").shows(&["20 failed rows of 2025-11-10, depot = 'north'"]);
}

#[test]
fn a_check_that_learns_from_runs_charts_them() {
    let mut driver = open(&["{id: size, rule: row_count, must_change: {at_most: 0}}"]);
    driver.press("r").shows(&["it has 0 recorded runs"]);
    // As `check --record` does: the interface's own runs teach nothing.
    let (saved, progress) = (driver.app.suite.clone().unwrap(), crate::runtime::Progress::default());
    let options = crate::run::Options::new(driver.app.fixed_clock.unwrap(), vec![0]);
    let mut run = crate::run::run(&saved, &options, &progress, &mut |_| {});
    crate::triage::Store::of(&saved).record(&mut run, &progress).unwrap();
    std::fs::write(driver.path("t.csv"), parcels() + "2025-11-30,west,S,V10,5\n").unwrap();
    driver.app.fixed_clock = driver.app.fixed_clock.map(|now| now + crate::plan::MICROS_PER_DAY);
    driver.press("r").shows(&["4 Timeline", "✗ The row count is 3"]);
    driver.press("4 ←").shows(&["1 run ago: The row count is 3,600", "only its numbers were recorded"]);
    driver.press("→ Enter").shows(&["3,601 rows of this run"]);
}

#[test]
fn every_chart_survives_every_key_in_the_smallest_windows() {
    let mut driver = open(&[MONITOR, BY_DEPOT, "{rule: duplicate_count, field: van, every: week, group_by: [size]}"]);
    for _ in 0..3 {
        for (width, height) in [(0, 0), (1, 9), (12, 5), (13, 8), (30, 3), (47, 12), (200, 60)] {
            driver.resize(width, height).hurry("4 0 ← ↑ PgDn M $ → G ↓ Ctrl-U g Ctrl-D M");
        }
        driver.press("Enter Enter Esc Esc e").lacks("internal error").press("Esc ]");
    }
}
