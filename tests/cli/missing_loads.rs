//! A load that came empty, came short or never came does not pass by being out of a check's sight.

use crate::support::{Folder, assert_has};

fn suite(dataset: &str, check: &str) -> String {
    format!("version: 1\nvars: {{region: eu}}\ndatasets:\n  t: {{{dataset}, checks: [{{{check}}}]}}\n")
}

fn status(folder: &Folder, now: &str, flags: &[&str]) -> String {
    let report = folder.run(&[&["check", "--format", "json", "--now", now], flags].concat()).json();
    report["checks"][0]["status"].as_str().unwrap().to_owned()
}

#[test]
fn a_load_past_the_latest_row_is_missed() {
    let folder = Folder::new().with("t/day=2025-12-01/1.csv", "v\n1\n").with("t/day=2025-12-02/1.csv", "v\n");
    for (time, check, by_day) in [
        ("day", "rule: row_count, must_be: {above: 0}, every: day", ["pass", "warn"]),
        ("day", "rule: row_count, must_be: {above: 0}, every: day, filter: day < '2025-12-02'", ["pass", "pass"]),
        ("day", "rule: row_count, must_be: {above: 0}, recent: 1d", ["pass", "warn"]),
        ("{field: day, due: 2h}", "rule: row_count, must_be: {above: 0}, recent: 1d", ["pass", "warn"]),
        ("{field: day, due: 2h}", "rule: row_count, must_be: {above: 0}, every: day", ["pass", "fail"]),
        ("{field: day, due: 2h}", "rule: not_null, field: v, recent: 1d", ["pass", "pass"]),
    ] {
        folder.write("rowcall.yaml", suite(&format!("path: t, time: {time}"), check));
        let found = ["2025-12-02T12:00:00Z", "2025-12-03T12:00:00Z"].map(|now| status(&folder, now, &[]));
        assert_eq!(found, by_day, "{time} {check}");
    }
}

#[test]
fn a_retry_does_not_turn_a_change_green() {
    let check = "id: c, rule: row_count, must_change: {at_least: -10%}";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv", check));
    for (now, rows, expected) in [
        ("01T06:00", 900, "warn"),
        ("02T06:00", 900, "pass"),
        ("02T06:01", 900, "pass"),
        ("03T06:00", 400, "fail"),
        ("03T06:01", 400, "warn"),
        ("03T06:02", 401, "warn"),
        ("04T06:00", 401, "pass"),
    ] {
        folder.write("t.csv", format!("v\n{}", "1\n".repeat(rows)));
        assert_eq!(status(&folder, &format!("2025-12-{now}:00Z"), &["--record"]), expected, "{now}");
    }
    folder.write("t.csv", "v\n");
    let gate = |now: &str| folder.run(&["check", "--record", "--strict", "--fail-on", "active", "--now", now]).code;
    assert_eq!([gate("2025-12-05T06:00:00Z"), gate("2025-12-05T06:01:00Z")], [1, 1]);
    folder.run(&["triage", "set", "acknowledged", "--check", "c"]);
    assert_eq!(gate("2025-12-05T06:02:00Z"), 0);
}

#[test]
fn a_variable_that_is_empty_or_given_twice_is_told() {
    let check = "rule: not_null, field: v, filter: \"r = '${region}'\"";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv", check)).with("t.csv", "r,v\neu,\nus,1\n");
    let found = ["region=", "region=apac"].map(|var| status(&folder, "2025-12-01T00:00:00Z", &["--var", var]));
    assert_eq!(found, ["warn", "pass"]);
    assert_has(&folder.run(&["check", "--var", "region=eu", "--var", "region=us"]).stderr, &["given twice"]);
    folder.write(
        "rowcall.yaml",
        suite("path: t.csv", "rule: custom_sql, query: \"SELECT * FROM t WHERE r = '${region}'\""),
    );
    assert_eq!(status(&folder, "2025-12-01T00:00:00Z", &["--var", "region="]), "warn");
    folder.write("rowcall.yaml", suite("path: t.csv", check).replace("{region: eu}", "{home: eu, region: '${home}'}"));
    assert_has(&folder.run(&["check"]).stderr, &["'home' is not filled in"]);
}

#[test]
fn a_standing_decision_on_late_rows_does_not_cover_an_empty_side() {
    let datasets =
        "u: {path: u.csv}, t: {path: t.csv, key: [id], checks: [{id: d, rule: data_diff, target: {dataset: u}}]}";
    let folder = Folder::new().with("t.csv", "id\n1\n").with("u.csv", "id\n1\n2\n");
    folder.write("rowcall.yaml", format!("version: 1\ndatasets: {{{datasets}}}\n"));
    folder.run(&["triage", "set", "acknowledged", "--check", "d", "--where", "change = 'added'"]);
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 0);
    folder.write("t.csv", "id\n");
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 1);
}

#[test]
fn a_filter_does_not_move_the_recent_periods() {
    let rows = "at,kind,v\n2025-12-01 08:00:00,refund,\n2025-12-01 20:00:00,sale,1\n2025-12-02 09:00:00,refund,1\n";
    let check = "rule: not_null, field: v, every: day, recent: 1d, filter: kind = 'refund'";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv, time: at", check));
    for (rows, expected) in [(rows, "fail"), (&rows.replace("20:00", "08:30"), "pass")] {
        folder.write("t.csv", rows);
        assert_eq!(status(&folder, "2025-12-09T00:00:00Z", &[]), expected);
    }
}

#[test]
fn a_check_that_needs_rows_and_judges_none_is_no_pass() {
    let folder = Folder::new()
        .with("t/day=2025-12-01/1.csv", "kind,v\nsale,1\n")
        .with("t/day=2025-12-02/1.csv", "kind,v\nsale,1\n");
    for (check, expected) in [
        ("rule: row_count, must_be: {above: 0}, every: day, filter: kind = 'web'", "warn"),
        ("rule: average, field: v, must_be: {above: 0}, group_by: [day], filter: kind = 'web'", "warn"),
        ("rule: null_count, field: v, every: day, filter: kind = 'web'", "pass"),
        ("rule: row_count, must_be: usual, every: day, on_empty: pass, filter: kind = 'web'", "pass"),
    ] {
        folder.write("rowcall.yaml", suite("path: t, time: day", check));
        assert_eq!(status(&folder, "2025-12-02T12:00:00Z", &[]), expected, "{check}");
    }
    folder.write("t/day=2025-11-30/1.csv", "kind,v\n");
    folder.write("rowcall.yaml", suite("path: t, time: day", "rule: row_count, must_be: {above: 0}, every: day"));
    assert_eq!(status(&folder, "2025-12-02T12:00:00Z", &[]), "warn");
    folder.write(
        "rowcall.yaml",
        suite("path: t/day=2025-11-30/1.csv, on_empty: pass", "rule: row_count, must_be: usual"),
    );
    assert_eq!(status(&folder, "2025-12-02T12:00:00Z", &[]), "warn");
}

#[test]
fn an_empty_file_of_the_latest_date_is_a_missing_load() {
    for path in ["t/dt=2025-12-{}/1.csv", "t/orders_202512{}.csv", "t/year=2025/month=12/day={}/1.csv"] {
        let folder = Folder::new();
        (10..24)
            .for_each(|day| folder.write(&path.replace("{}", &day.to_string()), format!("at,v\n2025-12-{day},1\n")));
        for check in [
            "rule: row_count, must_be: {above: 0}, recent: 1d",
            "rule: row_count, every: day, must_be: usual",
            "rule: monitor",
        ] {
            folder.write("rowcall.yaml", suite("path: t, time: at", check));
            let last = |text: &str| {
                folder.write(&path.replace("{}", "24"), text);
                status(&folder, "2025-12-25T06:00:00Z", &[])
            };
            assert_eq!([last("at,v\n2025-12-24,1\n"), last("at,v\n")], ["pass", "warn"], "{path} {check}");
        }
    }
    let folder = Folder::new().with("t/2025-12-01/1.csv", "at\n2025-12-01\n").with("t/2025-12-01/2.csv", "at\n");
    folder.write("rowcall.yaml", suite("path: t, time: at", "rule: row_count, must_be: {above: 0}, recent: 1d"));
    assert_eq!(status(&folder, "2025-12-02T06:00:00Z", &[]), "pass");
}

#[test]
fn a_message_in_place_of_the_data_is_no_row() {
    for (text, expected) in [
        ("a,b\n\nno rows selected\n", "warn"),
        ("a,b\n1,2\n\n1 row selected.\n", "warn"),
        ("a,b\nNo data found\n", "warn"),
        (r#"{"error": "unauthorized", "code": 401}"#, "warn"),
        (r#"{"message": "Not Found"}"#, "warn"),
        (r#"{"error": null, "message": "done"}"#, "pass"),
        (r#"{"errors": 0, "rows": 5}"#, "pass"),
        ("a,b\n1,2\n", "pass"),
    ] {
        let folder = Folder::new().with("t.csv", text);
        folder.write("rowcall.yaml", suite("path: t.csv", "rule: row_count, must_be: {above: 0}"));
        assert_eq!(status(&folder, "2025-12-02T06:00:00Z", &[]), expected, "{text}");
    }
}

#[test]
fn a_change_that_dated_files_can_never_show_is_no_pass() {
    let check = "rule: row_count, must_be: {above: 0}, must_change: {at_least: -10%}";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv", check));
    folder.write("t.csv", "v\n1\n");
    folder.write("2025-12-02.csv", "v\n1\n");
    assert_eq!(status(&folder, "2025-12-01T06:00:00Z", &["--record"]), "warn");
    assert_eq!(status(&folder, "2025-12-02T06:00:00Z", &[]), "pass");
    for now in ["2025-12-02T06:00:00Z", "2025-12-02T07:00:00Z"] {
        assert_eq!(status(&folder, now, &["--record", "--path", "t=2025-12-02.csv"]), "warn");
    }
}

#[test]
fn flags_on_both_sides_of_the_command_count_and_an_emptied_path_warns() {
    let folder = Folder::new().with("t/eu/1.csv", "v\n1\n").with("t/us/1.csv", "v\n9\n");
    let text = suite("path: 't/${region}'", "rule: expression, expression: 'v < ${most}'");
    folder.write("rowcall.yaml", text.replace("region: eu", "region: eu, most: 5"));
    assert_eq!(folder.run(&["--var", "region=us", "check", "--var", "most=6"]).code, 1);
    assert_eq!(folder.run(&["--var", "most=10", "check", "--var", "region=us"]).code, 0);
    assert_eq!(status(&folder, "2025-12-02T06:00:00Z", &["--var", "region=", "--var", "most=10"]), "warn");
}

#[test]
fn a_weekday_that_is_usually_empty_is_no_missing_load() {
    let folder = Folder::new().with("rowcall.yaml", suite("path: t, time: at", "rule: monitor, recent: 1d"));
    let load = |day: u32, has_rows: bool| {
        let rows = format!("2025-12-{day:02},1\n").repeat(usize::from(has_rows));
        folder.write(&format!("t/2025-12-{day:02}.csv"), format!("at,v\n{rows}"));
    };
    (1..=21).for_each(|day| load(day, day % 7 != 0));
    assert_eq!(status(&folder, "2025-12-22T06:00:00Z", &[]), "pass");
    load(22, false);
    assert_eq!(["2025-12-22T06:00:00Z", "2025-12-23T06:00:00Z"].map(|now| status(&folder, now, &[])), ["pass", "warn"]);
}

#[test]
fn a_run_is_a_retry_only_of_one_that_failed() {
    for (bounds, counts, expected) in [
        ("at_least: 0", [2000, 1990, 1990, 2001], ["warn", "fail", "warn", "pass"]),
        ("between: [0, 10]", [2000, 1999, 2008, 2017], ["warn", "fail", "pass", "pass"]),
        ("between: [0, 10]", [2000, 2006, 2012, 2018], ["warn", "pass", "pass", "pass"]),
    ] {
        let check = format!("rule: row_count, must_change: {{{bounds}}}");
        let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv", &check));
        for (hour, (rows, expected)) in counts.into_iter().zip(expected).enumerate() {
            folder.write("t.csv", format!("v\n{}", "1\n".repeat(rows)));
            assert_eq!(
                status(&folder, &format!("2025-12-01T0{hour}:00:00Z"), &["--record"]),
                expected,
                "{bounds} {hour}"
            );
        }
    }
}

#[test]
fn a_decision_on_a_querys_zero_or_an_empty_target_holds_for_one_day() {
    for check in [
        "rule: custom_sql, returns: number, query: SELECT COUNT(v) FROM t, must_be: {above: 0}",
        "rule: not_exists_in, field: id, target: {dataset: u}",
    ] {
        let datasets = format!("u: {{path: u.csv}}, t: {{path: t.csv, checks: [{{id: c, {check}}}]}}");
        let folder = Folder::new().with("t.csv", "id,v\n1,\n").with("u.csv", "id\n");
        folder.write("rowcall.yaml", format!("version: 1\ndatasets: {{{datasets}}}\n"));
        folder.run(&["check", "--record", "--now", "2025-12-01T08:00:00Z"]);
        folder.run(&["triage", "set", "acknowledged", "--check", "c", "--now", "2025-12-01T08:00:00Z"]);
        let gate = |now| folder.run(&["check", "--strict", "--fail-on", "active", "--now", now]).code;
        assert_eq!([gate("2025-12-01T09:00:00Z"), gate("2025-12-02T09:00:00Z")], [0, 1], "{check}");
    }
}

#[test]
fn any_clean_run_after_a_baselines_decision_ends_it() {
    let folder = Folder::with_checks("id,v\n1,\n", &["{id: c, rule: not_null, field: v}"]);
    folder.run(&["check", "--record", "--now", "2025-12-10T09:00:00Z"]);
    folder.run(&["triage", "set", "acknowledged", "--check", "c", "--now", "2025-12-10T09:00:00Z"]);
    folder.write("base", folder.run(&["triage", "export"]).stdout);
    std::fs::remove_dir_all(folder.join(".rowcall")).unwrap();
    for (day, value, code) in [("09", "", 0), ("10", "1", 0), ("11", "1", 0), ("12", "", 1)] {
        folder.write("t.csv", format!("id,v\n1,{value}\n"));
        let now = format!("2025-12-{day}T00:00:00Z");
        let output = folder.run(&["check", "--record", "--baseline", "base", "--fail-on", "active", "--now", &now]);
        assert_eq!(output.code, code, "{day}");
    }
}

#[test]
fn a_stray_row_does_not_hide_a_load_at_the_midnight_of_its_files_zone() {
    let csv = format!("at,v\n{}2025-12-10 00:00:00,1\n", "2025-12-09 00:00:00,\n".repeat(20));
    let folder = Folder::new().with("t.csv", csv);
    let dataset = "path: t.csv, time: at, read: {timezone: America/New_York}";
    folder.write("rowcall.yaml", suite(dataset, "rule: not_null, field: v, recent: 1d"));
    assert_eq!(status(&folder, "2025-12-10T08:00:00Z", &[]), "warn");
}

#[test]
fn a_group_that_a_filter_names_after_or_is_missed() {
    let folder = Folder::new().with("t.csv", "g,v\na,1\nb,1\n");
    for (other, expected) in [("b", "pass"), ("c", "warn")] {
        let check = format!("rule: row_count, group_by: [g], must_be: {{above: 0}}, filter: g = 'a' OR g = '{other}'");
        folder.write("rowcall.yaml", suite("path: t.csv", &check));
        assert_eq!(status(&folder, "2025-12-10T08:00:00Z", &[]), expected);
    }
}

#[test]
fn a_field_that_is_lost_again_and_again_never_becomes_usual() {
    let day = |back: u64| {
        let date = chrono::NaiveDate::from_ymd_opt(2025, 12, 9).unwrap() - chrono::Days::new(back);
        format!("{date},{}\n", if back.is_multiple_of(10) { "" } else { "x" }).repeat(50)
    };
    let folder = Folder::new().with("t.csv", format!("at,v\n{}", String::from_iter((0..58).rev().map(day))));
    for check in ["rule: monitor", "rule: null_percentage, field: v, every: day, must_be: usual"] {
        folder.write("rowcall.yaml", suite("path: t.csv, time: at", &format!("{check}, recent: 1d")));
        assert_eq!(status(&folder, "2025-12-10T08:00:00Z", &[]), "fail", "{check}");
    }
}

#[test]
fn a_query_does_not_hide_an_empty_partition() {
    let keyed = [("t/dt=2025-12-01/1.csv", "v\n1\n"), ("t/dt=2025-12-02/1.csv", "v\n")];
    let folder = keyed.into_iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
    for (query, expected) in [
        ("SELECT v, dt AS day FROM t", "warn"),
        ("SELECT * FROM renamed WHERE v > 0", "warn"),
        ("WITH own AS (SELECT dt FROM t) SELECT dt AS day FROM own GROUP BY dt HAVING COUNT(*) > 0", "warn"),
        ("SELECT dt AS day FROM t WHERE dt = (SELECT MAX(dt) FROM t)", "warn"),
        ("SELECT dt AS day FROM t WHERE dt < '2025-12-02'", "pass"),
        ("SELECT * FROM renamed WHERE day < '2025-12-02'", "pass"),
        ("SELECT DATE '2025-12-01' AS day FROM t", "pass"),
    ] {
        for division in ["every: day", "group_by: [day]"] {
            let others = "  t: {path: t}\n  renamed: {query: 'SELECT dt AS day, v FROM t'}\n";
            let check = format!("{{rule: row_count, must_be: {{above: 0}}, {division}}}");
            let own = format!("  q: {{query: \"{query}\", time: day, checks: [{check}]}}\n");
            folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n{others}{own}"));
            assert_eq!(status(&folder, "2025-12-03T12:00:00Z", &[]), expected, "{query} {division}");
        }
    }
}

#[test]
fn a_query_does_not_hide_an_empty_latest_file() {
    let folder = Folder::new().with("t/20251201.csv", "at\n2025-12-01\n").with("t/20251202.csv", "at\n");
    let own = "q: {query: SELECT * FROM t, time: at, checks: [{rule: row_count, must_be: {above: 0}, every: day}]}";
    folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  t: {{path: t}}\n  {own}\n"));
    let found = ["2025-12-02T12:00:00Z", "2025-12-03T12:00:00Z"].map(|now| status(&folder, now, &[]));
    assert_eq!(found, ["pass", "warn"]);
}

/// Rows of the groups `a` and `b` on the first 20 days of December, where `has_row` says so.
fn december(has_row: impl Fn(u32, &str) -> bool) -> Folder {
    let cells =
        (1..=20).flat_map(|day| ["a", "b"].map(|group| (day, group))).filter(|(day, group)| has_row(*day, group));
    let rows = String::from_iter(cells.map(|(day, group)| format!("2025-12-{day:02},{group},{day}\n")));
    Folder::new().with("t.csv", format!("day,g,batch\n{rows}"))
}

fn status_on_the_21st(folder: &Folder, dataset: &str, check: &str) -> String {
    folder.write("rowcall.yaml", suite(&format!("path: t.csv, time: day{dataset}"), check));
    status(folder, "2025-12-21T06:00:00Z", &[])
}

#[test]
fn a_group_that_stopped_before_recent_is_missed() {
    let folder = december(|day, group| group == "a" || day < 15);
    for (check, expected) in [
        ("rule: row_count, must_be: {above: 0}, group_by: [g]", "warn"),
        ("rule: max_value, field: day, must_be: {at_least: 2025-12-20}, group_by: [g]", "warn"),
        ("rule: row_count, must_be: {above: 0}, group_by: [g], min_rows: 1", "pass"),
        ("rule: row_count, must_be: {above: 0}, group_by: [g], filter: g <> 'b'", "pass"),
        ("rule: row_count, must_be: {above: 0}, group_by: [batch]", "pass"),
        ("rule: row_count, must_be: {below: 5}, group_by: [g]", "pass"),
        ("rule: row_count, must_change: {at_least: -25%}, group_by: [g], every: day", "warn"),
        ("rule: row_count, must_change: {at_least: -25%}, group_by: [g], every: day, min_rows: 1", "pass"),
        ("rule: row_count, must_change: {at_most: 25%}, group_by: [g], every: day", "pass"),
    ] {
        assert_eq!(status_on_the_21st(&folder, ", recent: 1d", check), expected, "{check}");
    }
    let check = "rule: row_count, must_be: {above: 0}, group_by: [g]";
    for (last_day, expected) in [(20, "pass"), (19, "pass"), (17, "warn")] {
        let closed_weekly = december(|day, group| group == "a" || day <= last_day && (day % 7 != 6 || day == last_day));
        assert_eq!(status_on_the_21st(&closed_weekly, ", recent: 1d", check), expected, "{last_day}");
    }
}

#[test]
fn a_filter_for_the_last_days_does_not_hide_the_empty_ones_at_its_start() {
    let (folder, check) =
        (december(|day, _| !(12..19).contains(&day)), "rule: row_count, must_be: {above: 0}, every: day");
    for (filter, expected) in [
        ("day >= CURRENT_DATE - 7", "warn"),
        ("day BETWEEN '2025-12-18' AND '2025-12-20'", "warn"),
        ("day > '2025-12-18'", "pass"),
    ] {
        let filter = format!(", filter: \"{filter}\"");
        assert_eq!(status_on_the_21st(&folder, "", &format!("{check}{filter}")), expected, "{filter}");
        assert_eq!(status_on_the_21st(&folder, &filter, check), expected, "{filter}");
    }
    for check in [check, &check.replace("every: day", "every: week")] {
        assert_eq!(status_on_the_21st(&december(|_, _| true), ", filter: day >= '2025-07-01'", check), "pass");
    }
}

#[test]
fn a_decision_on_a_bound_does_not_cover_a_change_on_the_same_side() {
    let check =
        "id: c, rule: sum, field: v, every: day, recent: 1d, must_be: {at_most: 100}, must_change: {at_most: 50%}";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv, time: day", check));
    let gate = |before: u32| {
        folder.write("t.csv", format!("day,v\n2025-12-01,{before}\n2025-12-02,110\n"));
        folder.run(&["check", "--record", "--fail-on", "active", "--now", "2025-12-03T06:00:00Z"]).code
    };
    assert_eq!(gate(90), 1);
    folder.run(&["triage", "set", "acknowledged", "--check", "c"]);
    assert_eq!([gate(90), gate(1)], [0, 1]);
    folder.run(&["triage", "set", "acknowledged", "--check", "c"]);
    assert_eq!(gate(1), 0);
}

#[test]
fn a_retry_many_hours_later_does_not_turn_a_change_green() {
    let late_in_the_day = [(9, 2, "fail"), (9, 15, "fail"), (9, 22, "fail"), (10, 1, "warn")];
    let next_morning = [(9, 18, "fail"), (10, 9, "warn")];
    for short_runs in [&late_in_the_day[..], &next_morning] {
        let check = "rule: row_count, must_change: {at_least: -30%}";
        let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv", check));
        let run = |day: u32, hour: u32, rows: usize| {
            folder.write("t.csv", format!("v\n{}", "1\n".repeat(rows)));
            status(&folder, &format!("2025-12-{day:02}T{hour:02}:00:00Z"), &["--record"])
        };
        (1..=8).for_each(|day| drop(run(day, short_runs[0].1, 200)));
        for (day, hour, expected) in short_runs {
            assert_eq!(run(*day, *hour, 40), *expected, "{day} {hour}");
        }
    }
}

#[test]
fn a_run_that_comes_hours_early_is_held_against_yesterdays() {
    let folder =
        Folder::new().with("rowcall.yaml", suite("path: t.csv", "rule: row_count, must_change: {at_least: 1}"));
    for day in 1..=9 {
        folder.write("t.csv", format!("v\n{}", "1\n".repeat(100 * day)));
        status(&folder, &format!("2025-12-{day:02}T06:00:00Z"), &["--record"]);
    }
    assert_eq!(status(&folder, "2025-12-10T01:00:00Z", &[]), "fail");
}

#[test]
fn the_first_day_of_a_rolling_extract_is_judged_where_it_is_recent() {
    let check = "rule: row_count, must_be: usual, every: day, recent: 3d";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv, time: day", check));
    let night = |day: usize, first: usize| {
        let rows = [(day - 2, first), (day - 1, 200), (day, 200)]
            .map(|(day, rows)| format!("2025-12-{day:02}\n").repeat(rows));
        folder.write("t.csv", format!("day\n{}", rows.concat()));
        status(&folder, &format!("2025-12-{:02}T06:00:00Z", day + 1), &["--record"])
    };
    (3..14).for_each(|day| drop(night(day, 200)));
    assert_eq!([night(14, 200), night(15, 120)], ["pass", "fail"]);
}

#[test]
fn a_decision_on_a_missing_load_does_not_cover_the_short_one_that_comes_late() {
    let check = "id: c, rule: row_count, must_be: {at_least: 3}, every: day";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv, time: {field: day, due: 1h}", check));
    let gate = |late: &str| {
        folder.write("t.csv", format!("day\n{}{late}", "2025-12-01\n".repeat(3)));
        folder.run(&["check", "--record", "--fail-on", "active", "--now", "2025-12-03T06:00:00Z"]).code
    };
    assert_eq!(gate(""), 1);
    folder.run(&["triage", "set", "acknowledged", "--check", "c"]);
    assert_eq!([gate(""), gate("2025-12-02\n")], [0, 1]);
}

#[test]
fn a_file_that_looks_half_a_day_back_does_not_shrink_the_recorded_day() {
    let check = "rule: row_count, must_be: usual, every: day, recent: 1d";
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv, time: day", check));
    let night = |day: usize, rows: usize| {
        let of = |day: usize, rows: usize| format!("2025-12-{day:02}\n").repeat(rows);
        folder.write("t.csv", format!("day\n{}{}", of(day - 1, [90, 130, 170][day % 3]), of(day, rows)));
        status(&folder, &format!("2025-12-{:02}T06:00:00Z", day + 1), &["--record"])
    };
    (2..21).for_each(|day| drop(night(day, 200 + day % 4)));
    assert_eq!([night(21, 200), night(22, 110)], ["pass", "fail"]);
}

#[test]
fn a_day_that_one_side_of_a_reconciliation_skipped_is_still_judged() {
    let folder = december(|day, _| day != 19);
    for whole in ["u.csv", "v.csv"] {
        folder.write(whole, std::fs::read_to_string(december(|_, _| true).join("t.csv")).unwrap());
    }
    for (own, other, expected) in [("t", "u", "fail"), ("u", "t", "fail"), ("u", "v", "pass")] {
        let check = "rule: row_count_reconciliation, target: {dataset: other}, every: day, recent: 1d";
        let own = suite(&format!("path: {own}.csv, time: {{field: day, due: 1h}}"), check);
        folder.write("rowcall.yaml", format!("{own}  other: {{path: {other}.csv}}\n"));
        assert_eq!(status(&folder, "2025-12-21T06:00:00Z", &[]), expected, "{own}");
    }
}

#[test]
fn a_day_that_no_run_has_seen_is_told_on_the_next_night_unless_it_is_usually_empty() {
    let folder = Folder::new().with("rowcall.yaml", suite("path: t.csv, time: day", "rule: monitor, recent: 1d"));
    let night = |day: u32| {
        folder.write("t.csv", format!("day\n{}", format!("2025-12-{day:02}\n").repeat(50)));
        status(&folder, &format!("2025-12-{:02}T06:00:00Z", day + 1), &["--record"])
    };
    (1..=13).filter(|day| day % 7 > 0).for_each(|day| drop(night(day)));
    assert_eq!([15, 17, 18].map(night), ["pass", "warn", "pass"]);
}

#[test]
fn an_extract_of_the_last_hours_is_not_judged_on_the_day_that_it_cuts() {
    let folder = Folder::new()
        .with("rowcall.yaml", suite("path: t.csv, time: at", "rule: row_count, must_be: usual, every: day"));
    let night = |day: u32| {
        let hours = (24 * day - 30..24 * day + 24)
            .map(|hour| format!("2025-12-{:02} {:02}:30\n", hour / 24, hour % 24).repeat(10));
        folder.write("t.csv", format!("at\n{}", String::from_iter(hours)));
        status(&folder, &format!("2025-12-{:02}T06:00:00Z", day + 1), &["--record"])
    };
    (3..16).for_each(|day| drop(night(day)));
    assert_eq!(night(16), "pass");
}
