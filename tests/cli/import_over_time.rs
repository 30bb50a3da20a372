//! `rowcall import`: Soda's checks on groups and earlier scans, and Elementary's anomaly tests.

use crate::import_verdicts::{import, verdicts};
use crate::support::{Folder, assert_has};

#[test]
fn a_group_by_check_judges_each_group() {
    let folder = Folder::new().with("t.csv", "land,n\nDE,1\nDE,3\nFR,50\n");
    let output = import(
        &folder,
        "checks for t:
  - group by:
      query: SELECT land, AVG(n) AS mean, COUNT(*) AS size, SUM(n) / 2 AS half FROM t WHERE n > 0 GROUP BY land
      fields: [land]
      checks:
        - mean: {warn: when > 10, fail: when > 60}
        - size >= 2
        - half < 26
  - group by:
      query: SELECT land, MAX(n) AS most FROM t GROUP BY land HAVING COUNT(*) > 1
      fields: [land]
      checks: [most = 3, most > 3]
",
    );
    assert_has(&output.stdout, &["rule: average", "group_by: [land]", "rule: custom_sql"]);
    let expected = ["mean pass", "mean.warn warn", "size fail", "half pass", "most pass", "most_2 fail"];
    assert_eq!(verdicts(&folder), expected.map(|verdict| format!("t.group_by.{verdict}")));
    let query = "SELECT land, SUM(n) AS total FROM t GROUP BY land";
    import(
        &folder,
        &format!(
            "dataset: a/t\nchecks:\n  - group_by:\n      query: {query}\n      fields: [land]\n      threshold: {{must_be_less_than: 50}}\n"
        ),
    );
    assert_eq!(verdicts(&folder), ["t.group_by fail"]);
}

#[test]
fn a_change_is_from_the_last_recorded_run() {
    let folder = Folder::new().with("t.csv", "n\n1\n2\n3\n4\n");
    let output = import(
        &folder,
        "checks for t:
  - change for row_count between -1 and +2
  - change avg last 7 percent for sum(n):
      warn: when > 50%
      fail: when > 200 %
  - anomaly detection for row_count: {model: {type: prophet}}
  - schema: {fail: {when schema changes: any}}
",
    );
    assert_has(&output.stdout, &["Soda compares with `avg last 7`", "must_be: usual", "check --record"]);
    folder.run(&["check", "--record", "--now", "2025-12-31T00:00:00Z"]);
    folder.write("t.csv", "n,extra\n16,x\n");
    let expected = [
        "t.change.row_count fail",
        "t.change.sum.n pass",
        "t.change.sum.n.warn warn",
        "t.anomaly.row_count warn",
        "t.schema.changes fail",
    ];
    assert_eq!(verdicts(&folder), expected);
}

/// December's events, with `last` changing those of the 31st.
fn events(last: impl Fn(u32, String) -> String) -> String {
    let mut csv = String::from("at,seen,kind,amount,note\n");
    for (day, row) in (1..=31).flat_map(|day| (0..120).map(move |row| (day, row))) {
        let (kind, amount) = (["a", "b"][row as usize % 2], 10 + (row * 7 + day) % 20);
        let line =
            format!("2025-12-{day:02} 10:{:02}:{:02},2025-12-{day:02} 12:00:00,{kind},{amount},ok\n", row / 2, row % 2);
        csv += &if day == 31 { last(row, line) } else { line };
    }
    csv
}

#[test]
fn elementarys_tests_find_their_incidents() {
    let folder = Folder::new().with("t.csv", events(|_, line| line));
    let output = import(
        &folder,
        "models:
  - name: t
    config: {elementary: {timestamp_column: seen}}
    tests:
      - elementary.volume_anomalies: {name: volume, anomaly_direction: drop, seasonality: day_of_week}
      - elementary.volume_threshold: {name: threshold, config: {severity: warn}}
      - elementary.dimension_anomalies: {name: kinds, arguments: {dimensions: [kind]}}
      - elementary.all_columns_anomalies: {name: columns, exclude_prefix: a}
      - elementary.freshness_anomalies: {name: fresh}
      - elementary.event_freshness_anomalies: {name: delay, event_timestamp_column: at, update_timestamp_column: seen}
      - elementary.schema_changes: {name: same}
      - elementary.schema_changes_from_baseline: {name: baseline}
      - elementary.volume_anomalies: {timestamp_column: at}
      - elementary.volume_anomalies: {time_bucket: {period: hour, count: 4}}
    columns:
      - name: note
        data_type: varchar
        tests:
          - elementary.column_anomalies: {name: note, column_anomalies: [null_percent, max_length, average]}
",
    );
    assert_has(&output.stderr, &["made seen the time", "its time_bucket", "left out 3"]);
    assert_has(&output.stdout, &["time: {field: seen", "settings are not used: seasonality", "direction: down"]);
    let failing = |csv: String| {
        folder.write("t.csv", csv);
        let verdicts = verdicts(&folder).into_iter().filter(|verdict| !verdict.ends_with(" pass"));
        verdicts.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(failing(events(|_, line| line)), "");
    assert_eq!(
        failing(events(|_, line| line.replace(",ok", ","))),
        "columns fail, note.null_percent fail, note.max_length fail"
    );
    assert_has(&failing(events(|_, line| line.replace("31 10:", "29 10:"))), &["delay fail"]);
    for lost in [events(|row, line| if row % 4 == 0 { line } else { String::new() }), events(|_, _| String::new())] {
        assert_has(&failing(lost), &["volume fail", "threshold warn", "kinds fail", "fresh fail"]);
    }
}

#[test]
fn elementarys_default_monitors_find_a_few_odd_rows() {
    let table = |odd: &str| {
        let row = |row: usize| format!("2025-12-{:02} 10:00:00,{}\n", 1 + row / 300, 10 + row % 300 % 91);
        format!("seen,v\n{}2025-12-31 10:00:00,{odd}\n", String::from_iter((0..31 * 300).map(row)))
    };
    let folder = Folder::new().with("t.csv", table("50"));
    let test = "elementary.column_anomalies: {name: v, timestamp_column: seen}";
    import(&folder, &format!("models: [{{name: t, columns: [{{name: v, tests: [{{{test}}}]}}]}}]\n"));
    assert!(verdicts(&folder).iter().all(|verdict| verdict.ends_with(" pass")));
    folder.write("t.csv", table("-500"));
    assert!(verdicts(&folder).contains(&"v.min fail".to_owned()));
}

#[test]
fn elementarys_default_monitors_leave_a_column_its_type() {
    let rows = String::from_iter((1..=31).map(|day| format!("2025-12-{day:02} 10:00:00,1\n").repeat(20)));
    let folder = Folder::new().with("t.csv", format!("seen,v\n{rows}"));
    for other in [
        "accepted_values: {values: [true, false]}",
        "dbt_expectations.expect_column_value_lengths_to_equal: {value: 1}",
    ] {
        let tests = format!("[{{elementary.column_anomalies: {{timestamp_column: seen}}}}, {{{other}}}]");
        std::fs::remove_file(folder.join("rowcall.yaml")).ok();
        import(&folder, &format!("models: [{{name: t, columns: [{{name: v, tests: {tests}}}]}}]\n"));
        assert!(verdicts(&folder).iter().all(|verdict| verdict.ends_with(" pass")), "{:?}", verdicts(&folder));
    }
}
