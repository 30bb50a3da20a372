//! Rows and values that no check would see, and what becomes of a pass over them.

use rust_xlsxwriter::Workbook;

use crate::groups::{summary, write_suite};
use crate::support::{Folder, assert_has};

const POSITIVE: &str = "rule: range, field: v, must_be: {at_least: 0}";

/// The check's summary, then its notes.
fn outcome(folder: &Folder, dataset: &str, check: &str) -> String {
    write_suite(folder, dataset, &[check]);
    let check = &folder.report()["checks"][0];
    format!("{} {}", summary(check), check["notes"])
}

/// Thirty rows on each of December's first days.
fn december(days: usize) -> String {
    (1..=days).fold("day,g,v\n".to_owned(), |csv, day| csv + &format!("2025-12-{day:02},a,1\n").repeat(30))
}

#[test]
fn a_load_without_usable_times_is_no_pass() {
    let check = format!("{POSITIVE}, recent: 1d");
    for time in ["", "2052-12-04", "1970-01-01", "1970-01-21", "1900-01-01", "0001-01-01"] {
        let with = |rows| Folder::new().with("t.csv", december(3) + &format!("{time},a,-1\n").repeat(rows));
        assert_has(&outcome(&with(30), "    time: day", &check), &["warn 0", "a whole load", "30 rows"]);
        assert_has(&outcome(&with(2), "    time: day", "rule: not_null, field: v, recent: 1d"), &["pass 0"]);
        assert_has(&outcome(&with(30), "    time: day\n    filter: v > 0", &check), &["pass 0"]);
    }
    let history = december(3) + "1960-01-01,a,1\n" + &"1970-01-01,a,1\n".repeat(30);
    assert_has(&outcome(&Folder::new().with("t.csv", history), "    time: day", &check), &["pass 0"]);
}

#[test]
fn a_reconciliation_by_period_minds_the_rows_without_a_time() {
    let check = "rule: row_count_reconciliation, target: {dataset: u}, every: day";
    let (dataset, timeless) = ("    time: day\n  u: {path: u.csv}", december(1) + ",a,1\n");
    let folder = Folder::new().with("t.csv", december(1)).with("u.csv", &timeless);
    assert_has(&outcome(&folder, dataset, check), &["warn 0", "0 rows here and 1 row in the target"]);
    folder.write("t.csv", &timeless);
    assert_has(&outcome(&folder, dataset, check), &["pass 0"]);
}

#[test]
fn the_running_period_fails_once_no_row_can_save_it() {
    let folder = Folder::new().with("t.csv", "day,v,w\n2025-12-31,5,1\n2026-01-01,-1,\n2026-01-01,20,\n");
    for (check, expected) in [
        ("rule: null_count, field: w", "fail 1 2026-01-01"),
        ("rule: row_count, must_be: {between: [1, 1]}", "fail 1 2026-01-01"),
        ("rule: min_value, field: v, must_be: {at_least: 0}", "fail 1 2026-01-01"),
        ("rule: max_value, field: v, must_be: {below: 20}", "fail 1 2026-01-01"),
        ("rule: row_count, must_be: {not_equal: 2}", "pass 0"),
        ("rule: row_count, must_be: {at_least: 3}", "fail 1 2025-12-31"),
        ("rule: min_value, field: v, filter: v > 0, must_be: {at_most: 5}", "pass 0"),
        ("rule: max_value, field: v, filter: v < 9, must_be: {at_least: 5}", "pass 0"),
        ("rule: sum, field: v, must_be: {at_most: 5}", "pass 0"),
    ] {
        assert_has(&outcome(&folder, "    time: day", &format!("{check}, every: day")), &[&format!("{expected} [")]);
    }
    let monitor = outcome(&folder, "    time: day", "rule: monitor");
    assert_has(&monitor, &["2026-01-01 has not ended, so its row count is not judged yet"]);
}

#[test]
fn a_group_that_stops_is_seen() {
    let with_b = |rows_of: fn(usize) -> usize, last: usize| {
        let rows = (1..=last).map(|day| format!("2025-12-{day:02},b,1\n").repeat(rows_of(day)));
        Folder::new().with("t.csv", december(31) + &rows.collect::<String>())
    };
    let stale = "rule: freshness, field: day, max_age: 3d, group_by: g, recent: 1d";
    assert_has(&outcome(&with_b(|_| 4, 20), "    time: day", stale), &["fail 1 b"]);
    let usual = "rule: row_count, group_by: g, every: day, must_be: usual";
    assert_has(&outcome(&with_b(|_| 4, 30), "    time: day", usual), &["fail 1 2025-12-31/b"]);
    let uneven = |day| [4, 1, 6, 3, 0, 5, 4, 7, 2, 4, 5][day % 11];
    assert_has(&outcome(&with_b(uneven, 30), "    time: day", usual), &["pass 0"]);
    assert_has(&outcome(&with_b(uneven, 21), "    time: day", usual), &["fail 1 2025-12-2"]);
}

#[test]
fn values_under_another_name_are_no_pass() {
    let parts = Folder::new().with("t/a.csv", "id,v\n1,1\n").with("t/b.csv", "3,-1\n4,-5\n");
    assert_has(&outcome(&parts, "    path: t", POSITIVE), &["warn 0", "no column in common"]);
    parts.write("t/b.csv", "id,w,note\n4,-5,new\n");
    assert_has(&outcome(&parts, "    path: t", POSITIVE), &["warn 0", "may be the same column"]);
    assert_has(&outcome(&parts, "    path: t", "rule: null_count, field: v, must_be: {equal: 1}"), &["warn 1"]);
    assert_has(&outcome(&parts, "    path: t\n    read: {types: {v: integer}}", POSITIVE), &["pass 0"]);
    for other in ["id,w\n4,word\n", "id\n4\n"] {
        parts.write("t/b.csv", other);
        assert_has(&outcome(&parts, "    path: t", POSITIVE), &["pass 0"]);
    }

    let events = Folder::new().with("t.jsonl", "{\"v\":1}\n{\"V\":-1}\n");
    assert_has(&outcome(&events, "    path: t.jsonl", POSITIVE), &["warn 0", "some records have 'v' and others 'V'"]);
    events.write("t.jsonl", "{\"v\":1,\"V\":-1}\n");
    assert_has(&outcome(&events, "    path: t.jsonl", POSITIVE), &["pass 0"]);
}

#[test]
fn another_sheet_with_the_same_header_is_no_pass() {
    let book = |second_name: &str| {
        let mut workbook = Workbook::new();
        for (sheet, name, value) in [("Jan", "v", 1), ("Feb", second_name, -1)] {
            let sheet = workbook.add_worksheet().set_name(sheet).unwrap();
            sheet.write_row(0, 0, ["id", name]).unwrap().write_row(1, 0, [1, value]).unwrap();
        }
        Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap())
    };
    assert_has(
        &outcome(&book("v"), "    path: t.xlsx", POSITIVE),
        &["warn 0", "same header or columns as 'Jan': 'Feb'"],
    );
    assert_has(&outcome(&book("v"), "    path: t.xlsx\n    read: {sheet: Jan}", POSITIVE), &["pass 0"]);
    assert_has(&outcome(&book("w"), "    path: t.xlsx", POSITIVE), &["pass 0"]);
}

#[test]
fn a_file_with_another_separator_settles_no_spelling() {
    let folder = |german: &str, american: &str| {
        Folder::new().with("t/de.csv", format!("id;v\n1;{german}\n")).with("t/us.csv", format!("id,v\n2,{american}\n"))
    };
    let early = "rule: expression, expression: v < DATE '2025-06-01'";
    for (german, american, check, expected) in [
        ("1,5", "\"1,234\"", POSITIVE, "reads in two ways"),
        ("2.000", "1.5", POSITIVE, "reads in two ways"),
        ("25/01/2025", "12/01/2025", early, "reads in two ways"),
        ("1,5", "7", POSITIVE, "pass 0"),
        ("7", "1.25", POSITIVE, "pass 0"),
        ("25/01/2025", "26/01/2025", early, "pass 0"),
        ("2025-01-02", "2025-01-03", early, "pass 0"),
    ] {
        assert_has(&outcome(&folder(german, american), "    path: t", check), &[expected]);
    }
}

#[test]
fn a_few_rows_of_today_do_not_hide_yesterdays_load() {
    let with = |later: &str| Folder::new().with("t.csv", format!("day,v\n{}{later}", "2025-12-31,-1\n".repeat(30)));
    for (every, status) in [("", "warn"), (", every: day", "fail")] {
        let check = format!("{POSITIVE}, recent: 1d{every}");
        for stray in ["2026-01-01,1\n", "2026-01-02,1\n"] {
            assert!(outcome(&with(stray), "    time: day", &check).starts_with(status), "{check} {stray}");
        }
        assert!(outcome(&with(&"2026-01-01,1\n".repeat(20)), "    time: day", &check).starts_with("pass"), "{check}");
    }
    // They may as well be a short load, which yesterday's rows must not pad.
    let volume = "rule: row_count, recent: 1d, must_be: {at_least: 20}";
    assert_has(&outcome(&with("2026-01-01,1\n"), "    time: day", volume), &["fail 1"]);
}

#[test]
fn a_check_on_the_time_field_sees_the_rows_far_ahead_or_without_a_time() {
    let folder = Folder::new().with("t.csv", "day,v\n2025-12-31,1\n2062-01-09,-1\n,-1\n");
    let dataset = "    time: day\n    recent: 7d\n    computed: {years: YEAR(day)}";
    let on_time = [
        "rule: expression, expression: day <= current_date",
        "rule: expression, expression: day IS NOT NULL",
        "rule: row_count, filter: day > current_date, must_be: {equal: 0}",
        "rule: range, field: years, must_be: {below: 2030}",
        "rule: range, field: day, must_be: {below: 2030-01-01}",
    ];
    for found in on_time.map(|check| outcome(&folder, dataset, check)) {
        assert!(found.starts_with("fail 1") && !found.contains("ahead"), "{found}");
    }
    assert_has(&outcome(&folder, dataset, POSITIVE), &["warn 0", "more than a day ahead", "would fail"]);
}

#[test]
fn a_file_outside_the_partitions_that_has_their_field_is_no_pass() {
    let folder = Folder::new().with("d/land=US/a.csv", "v\n1\n").with("d/backfill.csv", "v,land\n-1,US\n");
    assert_has(
        &outcome(&folder, "    path: d\n    filter: land = 'US'", POSITIVE),
        &["warn 0", "backfill.csv", "'land'"],
    );
}

#[test]
fn finding_nothing_in_an_empty_dataset_is_no_pass() {
    let folder = Folder::new().with("t.csv", "v\n1\n").with("u.csv", "v\n");
    for check in ["rule: custom_sql, query: SELECT * FROM u", "rule: not_exists_in, field: v, target: {dataset: u}"] {
        assert_has(&outcome(&folder, "  u: {path: u.csv}", check), &["warn 0", "u: the dataset is empty"]);
        assert_has(&outcome(&folder, "  u: {path: u.csv, on_empty: pass}", check), &["pass 0"]);
        assert_has(
            &outcome(&folder, "  u: {path: t.csv, filter: v > 1}", check),
            &["warn 0", "u: the dataset is empty"],
        );
    }
}

#[test]
fn a_file_without_rows_is_a_group_of_its_own() {
    let folder = Folder::new().with("d/north.csv", "v\n1\n").with("d/south.csv", "v\n");
    let check = "rule: row_count, group_by: [_file], must_be: {at_least: 1}";
    assert_has(&outcome(&folder, "    path: d", check), &["fail 1", "south.csv"]);
}

#[test]
fn a_frame_that_pandas_wrote_as_one_object_is_no_pass() {
    for json in
        [r#"{"v": {"0": null}, "w": {"0": 2}}"#, r#"{"v": [null], "w": [2]}"#, r#"{"0": {"v": null}, "1": {"v": 2}}"#]
    {
        let folder = Folder::new().with("t.json", json);
        assert_has(
            &outcome(&folder, "    path: t.json", "rule: row_count, must_be: {above: 0}"),
            &["warn 1", "orient='records'"],
        );
    }
}

#[test]
fn a_stray_word_of_weeks_ago_does_not_blind_the_monitor() {
    let table = |last: fn(usize) -> String| {
        let row = |(day, row): (usize, usize)| match (day, row) {
            (1, 0) => "2025-12-01,tbd\n".to_owned(),
            (31, _) => format!("2025-12-31,{}\n", last(row)),
            _ => format!("2025-12-{day:02},{}.5\n", 10 + row),
        };
        let rows = (1..=31).flat_map(|day| (0..60).map(move |row| (day, row))).map(row);
        Folder::new().with("t.csv", format!("day,v\n{}", String::from_iter(rows)))
    };
    type Night = fn(usize) -> String;
    let nights: [(Night, &str); 4] = [
        (|row| format!("{}.5", 10 + row), "pass"),
        (|row| format!("{}5", 10 + row), "fail"),
        (|row| format!("-{}.5", 10 + row), "fail"),
        (|row| format!("${}.5", 10 + row), "fail"),
    ];
    for (last, status) in nights {
        let found = outcome(&table(last), "    time: day", "rule: monitor, recent: 1d");
        assert!(found.starts_with(status), "{}: {found}", last(0));
    }
}

#[test]
fn a_whole_stand_in_is_null_in_a_column_of_floats_too() {
    let folder = Folder::new().with("t.csv", "v\n-999.0\n3.5\n");
    assert_has(&outcome(&folder, "    read: {null_values: [-999]}", "rule: not_null, field: v"), &["fail 1"]);
}

#[test]
fn a_monitor_sees_a_skipped_day_whether_or_not_days_are_due() {
    let csv = december(27) + &"2025-12-31,a,1\n".repeat(30);
    for time in ["day", "{field: day, due: 6h}"] {
        let found =
            outcome(&Folder::new().with("t.csv", &csv), &format!("    time: {time}"), "rule: monitor, recent: 1d");
        assert_has(&found, &["fail 3 2025-12-28"]);
    }
}

#[test]
fn dates_at_midnight_are_not_pushed_out_of_recent_either() {
    let csv = "day,v\n".to_owned() + &"2025-12-31 00:00:00,-1\n".repeat(30) + "2026-01-01 00:00:00,1\n";
    let found = outcome(&Folder::new().with("t.csv", csv), "    time: day", &format!("{POSITIVE}, recent: 1d"));
    assert_has(&found, &["warn 0", "yesterday's 30 rows"]);
}

#[test]
fn a_check_on_the_time_sees_its_stand_ins_under_recent() {
    let folder = Folder::new().with("t.csv", december(3) + "1970-01-01,a,1\n");
    let check = "rule: range, field: day, must_be: {at_least: 2020-01-01}";
    assert_has(&outcome(&folder, "    time: day\n    recent: 1d", check), &["fail 1"]);
}

#[test]
fn a_split_fails_the_rows_that_are_in_no_period() {
    let folder = Folder::new().with("t.csv", "day,v\n2025-12-01,1\n,-1\n2062-01-01,-2\n");
    write_suite(&folder, "    time: day", &[&format!("{POSITIVE}, every: day")]);
    folder.run(&["split", "t", "--passed", "good.csv", "--failed", "bad.csv"]);
    assert_eq!(std::fs::read_to_string(folder.join("good.csv")).unwrap(), "day,v\n2025-12-01,1\n");
}
