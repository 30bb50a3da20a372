//! Checks by group and by period, `recent`, `due` and `must_change`.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has};

const ORDERS: &str = "id,day,land,mail,total\n\
    1,2025-11-01,NL,a,10\n2,2025-11-01,BE,,20\n3,2025-11-02,NL,a,30\n4,2025-11-04,NL,c,900\n\
    5,2025-11-04,,,5\n6,2025-11-05,BE,d,40\n7,2025-11-05,BE,d,1\n";

/// A check's status and value, then the period and group of each anomaly.
pub fn summary(check: &Value) -> String {
    if let Some(error) = check["error"].as_str() {
        return format!("error: {error}");
    }
    let place = |anomaly: &Value| {
        let values = anomaly["group"].as_object().into_iter().flatten().map(|(_, value)| value);
        let parts = anomaly["period"].as_str().map(str::to_owned).into_iter();
        Vec::from_iter(parts.chain(values.map(|value| value.to_string().replace('"', "")))).join("/")
    };
    let places: Vec<String> = check["anomalies"].as_array().unwrap().iter().map(place).collect();
    format!("{} {} {}", check["status"].as_str().unwrap(), check["value"], places.join(" ")).trim_end().to_owned()
}

/// The checks have the ids `c0`, `c1` and so on. `dataset` has the rest of the dataset's keys, and other datasets.
pub fn write_suite(folder: &Folder, dataset: &str, checks: &[&str]) {
    let checks: String =
        checks.iter().enumerate().map(|(index, check)| format!("      - {{id: c{index}, {check}}}\n")).collect();
    let path = if dataset.contains("    path:") { "" } else { "    path: t.csv\n" };
    folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  t:\n    checks:\n{checks}{path}{dataset}\n"));
}

#[track_caller]
fn assert_summaries(folder: &Folder, dataset: &str, cases: &[(&str, &str)]) -> Vec<Value> {
    write_suite(folder, dataset, &Vec::from_iter(cases.iter().map(|(check, _)| *check)));
    let checks = folder.report()["checks"].as_array().unwrap().clone();
    for (check, (text, expected)) in checks.iter().zip(cases) {
        let found = summary(check);
        assert!(
            found == *expected || expected.starts_with("error: ") && found.starts_with(expected),
            "{text}: {found}"
        );
    }
    checks
}

fn rows(folder: &Folder, check: &str) -> Value {
    folder.run(&["rows", check, "--format", "json"]).json()
}

fn ids(folder: &Folder, check: &str) -> Vec<i64> {
    rows(folder, check).as_array().unwrap().iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

#[test]
fn every_kind_of_rule_judges_each_group_by_itself() {
    let folder = Folder::new().with("t.csv", ORDERS).with("u.csv", "id,land,total\n1,NL,940\n2,BE,60\n9,LU,1\n");
    let checks = assert_summaries(
        &folder,
        "  u: {path: u.csv}",
        &[
            ("rule: null_percentage, field: mail, group_by: land, must_be: {at_most: 25}", "fail 2 BE null"),
            ("rule: null_count, field: mail, group_by: land, min_rows: 2", "fail 1 BE"),
            ("rule: average, field: total, group_by: land, must_be: {below: 100}", "fail 1 NL"),
            ("rule: min_value, field: total, group_by: land, must_be: {above: 5}", "fail 2 BE null"),
            ("rule: not_null, field: mail, coverage: 0.5, group_by: land", "fail 1 null"),
            ("rule: unique, field: mail, group_by: land, ignore_nulls: true", "fail 2 BE NL"),
            ("rule: duplicate_count, field: mail, group_by: [land, day]", "fail 1 2025-11-05/BE"),
            ("rule: unique_count, field: mail, group_by: land, must_be: {equal: 2}", "fail 2 BE null"),
            ("rule: reference, field: id, target: {dataset: u}, group_by: land, max_failures: 1", "fail 2 BE NL"),
            ("rule: sum_reconciliation, field: total, target: {dataset: u}, group_by: land", "fail 3 BE LU null"),
            ("rule: row_count, group_by: land, must_be: {above: 0}", "pass 0"),
            ("rule: row_count, group_by: land, min_rows: 9, must_be: {above: 0}", "warn 0"),
            ("rule: row_count, group_by: lend, must_be: {above: 0}", "error: in 'group_by': no field 'lend'"),
        ],
    );
    let failed = ["c0", "c1", "c2", "c3", "c4", "c5", "c8", "c9", "c10"].map(|check| ids(&folder, check));
    let expected: [&[i64]; 9] =
        [&[2, 5], &[2], &[1, 3, 4], &[5, 7], &[5], &[1, 3, 6, 7], &[3, 4, 6, 7], &[2, 5, 6, 7], &[]];
    assert_eq!(failed, expected);
    assert_eq!(rows(&folder, "c6"), json!([{"land": "BE", "day": "2025-11-05", "mail": "d", "duplicate_count": 2}]));
    let anomaly = &checks[2]["anomalies"][0];
    assert_eq!(anomaly["message"], "land = 'NL': The average of 'total' is 313.333, but must be below 100");
    assert_eq!(checks[2]["series"].as_array().unwrap().len(), 3);
}

#[test]
fn periods_without_rows_are_judged_and_a_group_that_vanishes_is_seen() {
    let folder = Folder::new().with("t.csv", ORDERS);
    let checks = assert_summaries(
        &folder,
        "    time: day",
        &[
            ("rule: row_count, every: day, must_be: {above: 0}", "fail 1 2025-11-03"),
            ("rule: sum, field: total, every: day, must_be: {below: 100}", "fail 1 2025-11-04"),
            (
                "rule: row_count, every: day, group_by: land, must_be: {above: 0}",
                "fail 6 2025-11-02/BE 2025-11-03/BE 2025-11-03/NL 2025-11-04/BE 2025-11-05/NL 2025-11-05/null",
            ),
            ("rule: row_count, every: week, must_be: {equal: 4}", "fail 1 2025-10-27"),
            ("rule: row_count, every: month, must_be: {equal: 4}", "fail 1 2025-11-01"),
            (
                "rule: sum, field: total, every: day, must_change: {between: [-50%, 50%]}",
                "fail 3 2025-11-03 2025-11-04 2025-11-05",
            ),
            ("rule: row_count, every: day, must_change: {at_most: 1}", "fail 1 2025-11-04"),
            ("rule: row_count, every: day, must_be: usual", "warn 0"),
            ("rule: row_count, every: hour, must_be: {above: 0}", "error: 'day' is a date, so it has no hours"),
        ],
    );
    assert_eq!(ids(&folder, "c1"), [4, 5]);
    assert_has(&checks[7]["notes"].to_string(), &["too little history", "at most 4 earlier days", "needs 7"]);
    let fingerprints =
        checks[2]["anomalies"].as_array().unwrap().iter().map(|anomaly| anomaly["fingerprint"].to_string());
    assert_eq!(std::collections::HashSet::<String>::from_iter(fingerprints).len(), 6);
}

#[test]
fn recent_judges_only_the_latest_rows_or_their_periods() {
    let folder = Folder::new().with("t.csv", ORDERS);
    let checks = assert_summaries(
        &folder,
        "    time: day\n    recent: 2d",
        &[
            ("rule: null_count, field: mail", "fail 1"),
            ("rule: sum, field: total, every: day, recent: 1d, must_be: {below: 100}", "pass 0"),
            ("rule: row_count, every: day, recent: 3d, must_be: {above: 0}", "fail 1 2025-11-03"),
            (
                "rule: row_count, every: day, recent: 1d, group_by: land, must_be: {above: 0}",
                "fail 2 2025-11-05/NL 2025-11-05/null",
            ),
            ("rule: sum, field: total, every: day, recent: 1d, must_change: {at_least: 0}", "fail 1 2025-11-05"),
            ("rule: field_count, must_be: {equal: 5}", "pass 5"),
            ("rule: freshness, field: day, group_by: land, max_age: 57d, filter: id <> 4", "fail 2 NL null"),
        ],
    );
    assert_eq!((&checks[0]["evaluated_rows"], &checks[4]["evaluated_rows"]), (&json!(4), &json!(2)));
    assert_has(checks[0]["sql"].as_str().unwrap(), &["> DATE '2025-11-03'"]);
}

#[test]
fn a_load_that_never_came_is_one_anomaly_and_another_each_day() {
    let folder = Folder::new().with("t.csv", "id,day\n1,2025-12-26\n2,2025-12-27\n");
    let check = "rule: row_count, every: day, must_be: {above: 0}";
    let today = assert_summaries(&folder, "    time: {field: day, due: 6h}", &[(check, "fail 1 2025-12-28")]).remove(0);
    assert_has(&today["anomalies"][0]["message"].to_string(), &["2025-12-28 to 2025-12-30, 3 days without rows"]);
    let at = |now| folder.run(&["check", "--format", "json", "--now", now]).json()["checks"][0].clone();
    assert_ne!(at("2026-01-01T06:00:00Z")["anomalies"][0]["fingerprint"], today["anomalies"][0]["fingerprint"]);
    assert_eq!([summary(&at("2025-12-29T05:59:00Z")), summary(&at("2090-01-01"))], ["pass 0", "fail 1 2025-12-28"]);
    folder.write("t.csv", "id,day\n");
    assert_eq!(summary(&at("2026-01-01T06:00:00Z")), "fail 1 2025-12-31");
}

#[test]
fn days_and_hours_follow_the_zone_through_a_change_of_clocks() {
    let times = [
        "2025-10-25T21:59:59Z",
        "2025-10-25T22:00:00Z",
        "2025-10-26T00:30:00Z",
        "2025-10-26T01:30:00Z",
        "2025-10-26T22:59:59Z",
        "2025-10-26T23:00:00Z",
    ];
    let lines: String = times.iter().enumerate().map(|(id, time)| format!("{id},{time}\n")).collect();
    let folder = Folder::new().with("t.csv", format!("id,at\n{lines}"));
    let cases = [
        ("rule: row_count, every: day, must_be: {equal: 1}", "fail 1 2025-10-26"),
        ("rule: row_count, every: hour, must_be: {at_most: 1}", "pass 0"),
    ];
    assert_summaries(&folder, "    time: {field: at, timezone: Europe/Amsterdam}", &cases);
    assert_eq!(ids(&folder, "c0"), [1, 2, 3, 4]);
}

#[test]
fn odd_times_are_noted_and_the_running_period_waits() {
    let csv = "id,day,total\n1,1970-01-01,1\n2,,1\n3,2025-12-30,1\n4,2025-12-31,1\n5,2026-01-01,-5\n6,9999-12-31,1\n";
    let folder = Folder::new().with("t.csv", csv);
    let checks = assert_summaries(
        &folder,
        "    time: day",
        &[
            ("rule: sum, field: total, every: day, must_be: {above: 0}", "pass 0"),
            ("rule: average, field: total, every: day, must_be: {above: 0}", "fail 1 2026-01-01"),
            ("rule: row_count, every: day, recent: 1d, must_be: {above: 1}", "fail 1 2025-12-31"),
            ("rule: sum, field: id, every: day, must_change: {equal: 1}", "pass 0"),
            ("rule: standard_deviation, field: id, every: day, recent: 1d, must_be: {above: 0}", "warn 0"),
        ],
    );
    let notes = ["1 row without a 'day'", "more than a day ahead", "from 1970-01-01", "2026-01-01 has not ended"];
    assert_has(&checks[0]["notes"].to_string(), &notes);
    folder.write("t.csv", "id,day\n1,9999-12-31\n");
    assert_summaries(&folder, "    time: day", &[("rule: not_null, field: id, recent: 1d", "warn 0")]);
    assert_summaries(
        &folder,
        "    time: id",
        &[("rule: not_null, field: id, recent: 1d", "error: 'time' needs a date or timestamp")],
    );
}

#[test]
fn past_the_cap_the_latest_periods_stay_and_past_the_limit_it_is_an_error() {
    let folder = Folder::new().with("t.csv", ORDERS);
    let check = "rule: row_count, every: day, must_be: {above: 5}";
    assert_summaries(&folder, "    time: day\nmax_record_anomalies: 2", &[(check, "fail 5 2025-11-04 2025-11-05")]);
    assert_has(&folder.report()["checks"][0]["anomalies"][2]["message"].to_string(), &["3 more days fail"]);
    folder.write("t.csv", format!("id\n{}", (0..100_001).map(|id| format!("{id}\n")).collect::<String>()));
    assert_summaries(
        &folder,
        "",
        &[("rule: row_count, group_by: id, must_be: {above: 0}", "error: there are more than 100,000 groups")],
    );
}

#[test]
fn the_source_file_is_a_group() {
    let folder = Folder::new().with("t/a.csv", "id,x\n1,1\n2,2\n").with("t/b.csv", "id,x\n3,\n4,4\n");
    let cases = [
        ("rule: null_count, field: x, group_by: _file", "fail 1 t/b.csv"),
        ("rule: field_count, must_be: {equal: 2}", "pass 2"),
    ];
    let checks = assert_summaries(&folder, "    path: t", &cases);
    assert_eq!(rows(&folder, "c0"), json!([{"id": 3, "x": null, "_file": "t/b.csv"}]));
    assert_has(checks[0]["sql"].as_str().unwrap(), &["'t/b.csv' AS \"_file\"", "WHERE _file = 't/b.csv'"]);
}

#[test]
fn keys_that_cannot_work_are_refused_with_their_line() {
    for (check, words) in [
        ("rule: row_count, every: day, must_be: usual", "'every' needs to know each row's time"),
        ("rule: not_null, field: id, recent: 1d", "'recent' needs to know each row's time"),
        ("rule: row_count, min_rows: 3, must_be: usual", "'min_rows' is for groups and periods"),
        ("rule: row_count, must_be: {above: 0}, direction: up", "is for `must_be: usual`"),
        ("rule: row_count, must_change: {between: [-5%, 20]}", "must be a percentage"),
        ("rule: range, field: id, must_be: usual", "must be bounds"),
        ("rule: row_count", "needs the key 'must_be'"),
    ] {
        let folder = Folder::new().with("t.csv", ORDERS);
        write_suite(&folder, "", &[check]);
        let output = folder.run(&["check"]);
        assert_eq!(output.code, 2, "{check}");
        assert_has(&output.stderr, &["rowcall.yaml:5", words]);
    }
}

#[test]
fn recent_reads_only_the_partitions_that_it_needs() {
    let folder = Folder::new();
    (1..=20).for_each(|day| folder.write(&format!("t/day=2025-11-{day:02}/part.csv"), "id,x\n1,\n"));
    write_suite(&folder, "    path: t\n    time: day", &["rule: null_count, field: x, recent: 2d"]);
    let output = folder.run(&["check", "--format", "json", "--debug"]);
    assert_eq!(output.json()["checks"][0]["value"], 2);
    assert_has(&output.stderr, &["reading 5 of 20 files", "read 2 of 5 parts"]);
}

#[test]
fn recent_hides_neither_a_missing_time_nor_the_rows_before_one_from_the_future() {
    let csv = "id,at,x\n1,2025-12-31T20:00:00Z,\n2,2026-01-01T23:00:00Z,1\n3,,1\n";
    let cases = [("rule: null_count, field: x", "fail 1"), ("rule: null_count, field: at", "fail 1")];
    assert_summaries(&Folder::new().with("t.csv", csv), "    time: at\n    recent: 1d", &cases);
}

#[test]
fn no_change_is_measured_from_a_period_that_min_rows_skips() {
    let change = "rule: row_count, every: day, min_rows: 1, must_change: {between: [-50%, 50%]}";
    for (on_monday, expected) in [(1, "fail 1 2025-11-10"), (4, "pass 0")] {
        let csv = format!("day\n{}{}", "2025-11-07\n".repeat(4), "2025-11-10\n".repeat(on_monday));
        assert_summaries(&Folder::new().with("t.csv", csv), "    time: day", &[(change, expected)]);
    }
}
