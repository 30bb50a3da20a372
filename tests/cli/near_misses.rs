//! Checks that are valid as written, and just miss the rows that they were written for.

use crate::doubtful_passes::outcome;
use crate::support::{Folder, assert_has};

pub fn assert_statuses(folder: &Folder, dataset: &str, cases: &[(&str, &str)]) {
    for (check, status) in cases {
        let found = outcome(folder, dataset, check);
        assert!(found.starts_with(status), "{check}: {found}");
    }
}

#[test]
fn floats_do_not_hide_a_cent() {
    let folder = Folder::new().with("t.csv", "total,paid\n11.91,11.90\n5.25,5.25\n");
    let checks = [
        "rule: expression, expression: ABS(total - paid) < 0.01",
        "rule: custom_sql, query: SELECT * FROM t WHERE total - paid >= 0.01",
        "rule: range, field: gap, must_be: {below: 0.01}",
        "rule: max_value, field: gap, must_be: {below: 0.01}",
    ];
    let dataset = |ty: &str| format!("path: t.csv, computed: {{gap: total - paid}}, read: {{types: {{{ty}}}}}");
    for (types, status) in
        [("", "warn"), ("total: decimal, paid: decimal", "fail"), ("total: float, paid: float", "pass")]
    {
        assert_statuses(&folder, &dataset(types), &checks.map(|check| (check, status)));
    }
    for csv in ["total,paid\n0.000001,0.0002\n", "total,paid\n0.123456789,1.0\n"] {
        let check = "rule: expression, expression: total * paid > 0 AND total * 1 = total";
        assert_statuses(&Folder::new().with("t.csv", csv), "path: t.csv", &[(check, "pass")]);
    }
    let wider = ["<= 0.01", "< 0.02"].map(|bound| format!("rule: expression, expression: ABS(total - paid) {bound}"));
    assert_statuses(&folder, &dataset(""), &[(&wider[0], "pass"), (&wider[1], "pass")]);
}

#[test]
fn a_date_does_not_cut_its_own_day_off_in_silence() {
    let folder = Folder::new().with("t.csv", "at,v\n2020-12-01 08:00:00,1\n2020-12-30 10:00:00,-1\n");
    for (filter, status) in [
        ("at BETWEEN '2020-12-01' AND '2020-12-30'", "warn"),
        ("at = '2020-12-30' OR v = 1", "warn"),
        ("DATE '2020-12-30' >= at", "warn"),
        ("at IN ('2020-12-29', '2020-12-30') OR v = 1", "warn"),
        ("at <= '2020-12-29'", "pass"),
        ("at < '2020-12-30'", "pass"),
        ("at::DATE = at OR v = 1", "pass"),
        ("at <= '2020-12-30 00:00'", "pass"),
        ("at::DATE <= '2020-12-30'", "fail"),
    ] {
        let check = format!("rule: range, field: v, must_be: {{above: 0}}, filter: \"{filter}\"");
        assert_statuses(&folder, "path: t.csv", &[(&check, status)]);
    }
    let bounds = [
        ("rule: range, field: at, must_be: {above: 2020-12-01}", "pass"),
        ("rule: min_value, field: at, must_be: {above: 2020-12-01}", "pass"),
        ("rule: expression, expression: at > '2020-12-01'", "pass"),
    ];
    assert_statuses(&folder, "path: t.csv", &bounds);
}

#[test]
fn bounds_that_were_meant_for_a_querys_value_are_no_pass() {
    let folder = Folder::new().with("t.csv", "id,v\n1,-500\n2,-700\n");
    for (query, bounds, status) in [
        ("SELECT ABS(v - (SELECT COUNT(*) FROM t)) FROM t", "at_most: 10", "warn"),
        ("SELECT v FROM t ORDER BY id DESC LIMIT 1", "above: 0", "warn"),
        ("SELECT v FROM t WHERE id = 1", "at_least: 0", "warn"),
        ("WITH a AS (SELECT SUM(v) AS n FROM t) SELECT a.n FROM a JOIN a AS b ON 1 = 1", "at_least: 1", "error"),
        ("SELECT id FROM t WHERE v < 0", "at_most: 10", "pass"),
        ("SELECT id FROM t WHERE v < 0 LIMIT 1", "at_least: 1", "pass"),
        ("SELECT 1 FROM t", "at_most: 10", "pass"),
    ] {
        let check = format!("rule: custom_sql, query: '{query}', must_be: {{{bounds}}}");
        assert_statuses(&folder, "path: t.csv", &[(&check, status), (&format!("{check}, returns: rows"), "pass")]);
    }
}

#[test]
fn a_search_for_orphans_that_can_find_none_is_no_pass() {
    let folder = Folder::new().with("t.csv", "id\n99\n").with("u.jsonl", r#"{"id": 1} {"id": null}"#);
    for (condition, status) in [
        ("NOT EXISTS (SELECT 1 FROM u WHERE u.id = id)", "warn"),
        ("NOT (id IS NULL OR id IN (SELECT id FROM u))", "warn"),
        ("NOT EXISTS (SELECT 1 FROM u WHERE u.id = t.id)", "fail"),
    ] {
        let check = format!("rule: custom_sql, query: SELECT * FROM t WHERE {condition}");
        assert_statuses(&folder, "path: t.csv", &[(&check, status)]);
    }
}

#[test]
fn a_backspace_or_a_class_of_signs_is_not_taken_for_a_pattern() {
    let folder = Folder::new().with("t.csv", "s\na test_row!\n");
    let check = |dialect: &str, sql: &str| {
        format!("rule: expression, written_for: {dialect}, expression: '{}'", sql.replace('\'', "''"))
    };
    for (dialect, sql, status) in [
        ("postgres", r"s !~ '\ba\b'", "warn"),
        ("postgres", r"s !~ '\ya\y'", "fail"),
        ("postgres", r"s <> 'C:\bin'", "pass"),
        ("databricks", r"s NOT RLIKE '\ba\b'", "warn"),
        ("bigquery", r"NOT REGEXP_CONTAINS(s, '\ba\b')", "warn"),
        ("bigquery", r"NOT REGEXP_CONTAINS(s, r'\bb\b')", "pass"),
        ("duckdb", "s NOT LIKE '%[_]%'", "warn"),
        ("duckdb", "s NOT LIKE '%[!@#]%'", "warn"),
        ("duckdb", "s NOT LIKE '%[test]%' AND s NOT LIKE '[%' AND s NOT LIKE '%[]%'", "pass"),
    ] {
        assert_statuses(&folder, "path: t.csv", &[(&check(dialect, sql), status)]);
    }
    let folder =
        Folder::with_checks("s\na\n", &[r#"{rule: expression, expression: "NOT REGEXP_MATCHES(s, '\ba\b')"}"#]);
    assert_has(&folder.run(&["check"]).stderr, &["backspace", "expression: |"]);
}

#[test]
fn forbidden_values_that_yaml_has_joined_are_no_pass() {
    let folder = Folder::new().with("t.csv", "s\ntest\n");
    for (list, status) in [
        ("\n- test, dummy", "warn"),
        ("\n- dummy\n  - test", "warn"),
        (" [test\n  dummy]", "warn"),
        ("\n- \"test, dummy\"", "pass"),
        ("\n- Paris, Texas\n- test run", "pass"),
    ] {
        let head =
            "version: 1\ndatasets:\n  t:\n    path: t.csv\n    checks:\n    - rule: valid_values\n      field: s\n";
        folder.write("rowcall.yaml", format!("{head}      disallowed:{}\n", list.replace('\n', "\n        ")));
        assert_eq!(folder.report()["checks"][0]["status"], status, "{list}");
    }
}

#[test]
fn a_stray_word_does_not_turn_a_filter_off() {
    let folder = Folder::new().with("t.csv", "a,n,v\nTRUE,1.0,-1\nFALSE,2.0,1\nNA,NA,1\n");
    for (filter, status) in [("a = 'true'", "warn"), ("n IN ('1')", "warn"), ("a = 'true' OR a = 'TRUE'", "fail")] {
        let check = format!("rule: range, field: v, must_be: {{above: 0}}, filter: {filter}");
        assert_statuses(&folder, "path: t.csv", &[(&check, status)]);
        assert_statuses(&folder, "path: t.csv, read: {null_values: [NA]}", &[(&check, "fail")]);
    }
}

#[test]
fn two_spellings_of_a_day_or_a_number_are_not_unique() {
    for (values, status) in [
        ("02/02/2025\n2/2/2025", "warn"),
        ("\"1,234\"\n1234", "warn"),
        ("2025-01-13\n2025-01-14\n20250113", "warn"),
        ("2025-01-13\n2025-01-14\n45670", "warn"),
        ("01/02/2025\n10/11/2025", "pass"),
        ("1/2/2025\n10/11/2025", "pass"),
        ("1/02/2025\n3/04/2025", "pass"),
    ] {
        let folder = Folder::new().with("t.csv", format!("v,w\n{},a\n", values.replace('\n', ",a\n")));
        assert_statuses(&folder, "path: t.csv", &[("rule: unique, field: v", status)]);
    }
}

#[test]
fn points_that_may_mark_thousands_are_no_pass() {
    let check = "rule: range, field: v, must_be: {at_most: 1000}";
    for (values, read, status) in [
        ("1.200\n950", "", "warn"),
        ("1.200\n950", "decimal_comma: true", "fail"),
        ("1.200\n950", "decimal_comma: false", "pass"),
        ("1.200\n950.000", "", "pass"),
        ("1.234\n950", "", "pass"),
        ("1.250\n0", "", "pass"),
    ] {
        let folder = Folder::new().with("t.tsv", format!("v\tw\n{}\ta\n", values.replace('\n', "\ta\n")));
        assert_statuses(&folder, &format!("path: t.tsv, read: {{{read}}}"), &[(check, status)]);
    }
}

#[test]
fn one_value_that_files_write_in_two_ways_is_no_pass() {
    let positive = "rule: range, field: v, must_be: {above: 0}";
    for (files, rest, check) in [
        ([("t/a.csv", "id,v\n1,5\n"), ("t/b.csv", "id,currency,price\n2,EUR,-5\n")], "", positive),
        ([("t/a.csv", "v\n20250101\n"), ("t/b.csv", "v\n2025-01-01\n")], "", "rule: unique, field: v"),
        ([("t/m=07/a.csv", "v\n1\n"), ("t/m=7/a.csv", "v\n-1\n")], ", filter: m = '07'", positive),
        (
            [("t/a.csv", "v\nZoë\n"), ("t/b.csv", "v\nAnn\n")],
            ", read: {encoding: windows-1252}",
            "rule: unique, field: v",
        ),
        (
            [("t/a.jsonl", r#"{"id": 1, "o": {"net_sum": 1}}"#), ("t/b.jsonl", r#"{"id": 2, "o": {"netSum": -1}}"#)],
            "",
            "rule: range, field: o.net_sum, must_be: {above: 0}",
        ),
    ] {
        let folder = files.iter().fold(Folder::new(), |folder, (name, text)| folder.with(name, text));
        assert_statuses(&folder, &format!("path: t{rest}"), &[(check, "warn")]);
    }
    let folder = Folder::new().with("t/a.csv", b"v\nZo\xeb\n").with("t/b.csv", "v\nAnn\n");
    assert_statuses(&folder, "path: t, read: {encoding: windows-1252}", &[("rule: unique, field: v", "pass")]);
}

#[test]
fn milliseconds_are_not_taken_for_seconds_in_silence() {
    for (time, status) in [("1420070400000", "warn"), ("1420070400", "fail")] {
        let folder = Folder::new().with("t.csv", format!("v\n{time}\n"));
        let check = "rule: range, field: v, must_be: {at_least: 2025-01-01}";
        assert_statuses(&folder, "path: t.csv, read: {date_format: '%s'}", &[(check, status)]);
    }
}

#[test]
fn a_day_that_is_counted_back_to_is_a_whole_day_too() {
    let folder = Folder::new().with("t.csv", "at,v\n2025-12-28 10:00:00,-5\n");
    for (filter, status) in [
        ("at = DATE '2025-12-29' - 1", "warn"),
        ("at <= DATE '2025-12-29' - INTERVAL 1 DAY", "warn"),
        ("at <= DATE '2025-11-29' + INTERVAL 1 MONTH - INTERVAL 1 DAY", "warn"),
        ("at <= DATE '2025-12-27' + 1", "pass"),
        ("at <= DATE '2025-12-27' + INTERVAL 1 DAY", "pass"),
    ] {
        let check = format!("rule: expression, expression: v > 0, filter: {filter}");
        assert_statuses(&folder, "path: t.csv", &[(&check, status)]);
    }
}

#[test]
fn a_word_for_null_does_not_hide_any_spelling_of_a_value() {
    for (value, sought) in [("1", "true"), ("1", "01"), ("1e+05", "100000")] {
        let folder = Folder::new().with("t.csv", format!("m,v\n{value},-1\n0,1\nNA,1\n"));
        let check = format!("rule: expression, expression: v > 0, filter: m = '{sought}'");
        assert_statuses(&folder, "path: t.csv", &[(&check, "warn")]);
    }
}

#[test]
fn a_template_may_read_its_dataset_through_a_query() {
    let suite = "version: 1\ntemplates:\n  sound: [{rule: custom_sql, query: SELECT * FROM q WHERE id < 0}]\n\
        datasets:\n  t: {path: t.csv, use: [sound]}\n  q: {query: SELECT id FROM t}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("t.csv", "id\n1\n");
    assert_eq!(folder.report()["checks"][0]["status"], "pass");
}

#[test]
fn a_target_that_ends_at_midnight_is_doubted_only_where_that_could_help_a_pass() {
    let rows = "{\"v\": 1, \"at\": \"2020-12-29 09:00:00\"}\n{\"v\": 2, \"at\": \"2020-12-30 09:00:00\"}\n";
    for (rule, value, status) in [("reference", 1, "pass"), ("reference", 2, "fail"), ("not_exists_in", 2, "warn")] {
        let folder = Folder::new().with("t.csv", format!("v\n{value}\n")).with("u.jsonl", rows);
        let check = format!("rule: {rule}, field: v, target: {{dataset: u, filter: at <= '2020-12-30'}}");
        assert_statuses(&folder, "path: t.csv", &[(&check, status)]);
    }
}
