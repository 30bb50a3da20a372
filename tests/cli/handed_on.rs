//! What guards a file's column still guards it behind a query, an `unnest` or a `target`.

use polars::prelude::*;

use crate::input::parquet;
use crate::support::{Folder, assert_has};

/// The status, error and notes of a check on the query, which reads the dataset `d`.
fn behind(folder: &Folder, source: &str, query: &str, check: &str) -> String {
    let checked = format!("{{query: \"{query}\", checks: [{{{check}}}]}}");
    folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  d: {{{source}}}\n  q: {checked}\n"));
    let check = &folder.report()["checks"][0];
    format!("{}: {} {}", check["status"].as_str().unwrap(), check["error"], check["notes"])
}

const WAYS: [&str; 3] = [
    "SELECT * FROM d",
    "WITH t AS (SELECT * FROM d) SELECT * FROM (SELECT * FROM t) AS inner_t",
    "SELECT * FROM d WHERE FALSE UNION ALL SELECT * FROM d",
];

#[test]
fn members_are_read_by_the_options_of_their_files() {
    let folder = Folder::new().with("d.jsonl", r#"{"u": {"n": "NA", "t": "2025-12-01 09:00:00"}}"#);
    let source = "path: d.jsonl, read: {null_values: [NA], timezone: Asia/Tokyo}";
    for query in WAYS {
        assert_has(&behind(&folder, source, query, "rule: not_null, field: u.n"), &["fail:"]);
        let in_utc = "rule: expression, expression: \"u.t > TIMESTAMP '2025-12-01 01:00:00'\"";
        assert_has(&behind(&folder, source, query, in_utc), &["fail:"]);
    }
}

#[test]
fn codes_blanks_and_nanoseconds_keep_their_guards() {
    let nanoseconds =
        Series::new("at".into(), [1_001i64, 1_002]).cast(&DataType::Datetime(TimeUnit::Nanoseconds, None));
    let folder = Folder::new()
        .with("codes.csv", "v\n1.1\n1.10\n")
        .with("quoted.csv", "\"id\",\"s\"\n\"1\",\"a\"\n\"2\",\"\"\n")
        .with("fine.parquet", parquet(nanoseconds.unwrap().into_frame(), None));
    for query in WAYS {
        let one = "rule: unique_count, field: v, must_be: {equal: 1}";
        assert_has(&behind(&folder, "path: codes.csv", query, one), &["error:", "one number"]);
        assert_has(&behind(&folder, "path: quoted.csv", query, "rule: blank_count, field: s"), &["error:"]);
        let one = "rule: unique_count, field: at, must_be: {equal: 1}";
        assert_has(&behind(&folder, "path: fine.parquet", query, one), &["error:", "microsecond"]);
        assert_has(
            &behind(&folder, "path: codes.csv", query, "rule: range, field: v, must_be: {above: 2}"),
            &["fail:"],
        );
    }
}

#[test]
fn a_path_that_leads_nowhere_is_no_pass() {
    let folder = Folder::new().with("d.jsonl", r#"{"p": {"Amount": -1}}"#);
    let query = |key: &str| format!("SELECT CAST(p ->> '{key}' AS INT) AS n FROM d");
    let check = "rule: range, field: n, must_be: {above: 0}";
    assert_has(&behind(&folder, "path: d.jsonl", &query("amount"), check), &["warn:", "$.amount"]);
    assert_has(&behind(&folder, "path: d.jsonl", &query("Amount"), check), &["fail:"]);
    let source = "path: d.jsonl, computed: {n: \"CAST(p ->> 'amount' AS INT)\"}";
    let absent = "rule: not_exists_in, field: n, target: {dataset: d}";
    assert_has(&behind(&folder, source, "SELECT -1 AS n", absent), &["warn:", "$.amount"]);
}

#[test]
fn a_column_that_its_folder_overrides_warns_under_unnest_and_as_the_time() {
    let folder = Folder::new().with("t/day=2025-12-01/1.jsonl", r#"{"day": "2025-11-01", "xs": [1]}"#);
    let outcome = |dataset, check| crate::doubtful_passes::outcome(&folder, dataset, check);
    assert_has(&outcome("path: t, unnest: xs", "rule: not_null, field: day"), &["warn:", "folder's name"]);
    assert_has(&outcome("path: t, time: day", "rule: not_null, field: xs, recent: 1d"), &["warn:", "folder's name"]);
}

#[test]
fn a_doubt_about_a_value_holds_wherever_the_value_is_tested() {
    for (csv, read, condition) in [
        ("id,v\n1,a\n2,NULL\n", "", "v IS NULL"),
        ("id,v\n1,5\n2,NA\n", "", "v IS NULL"),
        ("\"id\",\"v\"\n1,\"a\"\n2,\"\"\n", "", "v IS NULL"),
        ("id,v\n2,2025-01-02 00:30:00\n", "timezone: Europe/Berlin", "v >= '2025-01-02'"),
    ] {
        let (folder, source) = (Folder::new().with("d.csv", csv), format!("path: d.csv, read: {{{read}}}"));
        let number = format!("SELECT SUM(CASE WHEN {condition} THEN 1 ELSE 0 END) FROM t");
        for check in [
            format!("rule: range, field: id, must_be: {{at_most: 1}}, filter: {condition}"),
            format!("rule: row_count, must_be: {{equal: 0}}, filter: {condition}"),
            format!("rule: not_exists_in, field: id, target: {{dataset: t, filter: {condition}}}"),
            format!("rule: custom_sql, query: SELECT * FROM t WHERE {condition}"),
            format!("rule: custom_sql, returns: number, must_be: {{equal: 0}}, query: {number}"),
        ] {
            assert_has(&crate::doubtful_passes::outcome(&folder, &source, &check), &["warn:"]);
        }
        for query in WAYS {
            let check = format!("rule: expression, expression: NOT {condition}");
            assert_has(&behind(&folder, &source, query, &check), &["warn:"]);
            assert_has(&behind(&folder, &source, query, "rule: unique, field: id"), &["pass:"]);
        }
        let none = "rule: row_count, must_be: {equal: 0}, on_empty: pass";
        assert_has(&behind(&folder, &source, &format!("SELECT id FROM d WHERE {condition}"), none), &["warn:"]);
    }
}

#[test]
fn only_the_columns_that_a_check_uses_of_a_query_bring_their_doubts() {
    let folder = Folder::new().with("d.csv", "id,v,at\n1,5,2025-01-02 00:30:00\n2,NA,2025-01-03 00:30:00\n");
    let source = "path: d.csv, read: {timezone: Europe/Berlin}";
    let query = "SELECT id, UPPER(v) AS v, CASE WHEN v = 'NA' THEN '0' ELSE v END AS filled, at::date AS day FROM d";
    for (field, status) in [("id", "pass:"), ("filled", "pass:"), ("v", "warn:"), ("day", "warn:")] {
        assert_has(&behind(&folder, source, query, &format!("rule: unique, field: {field}")), &[status]);
    }
    let counted = "SELECT SUM(CASE WHEN v IS NULL THEN 1 ELSE 0 END) AS n, MAX(id) AS id FROM d";
    for (field, status) in [("n", "warn:"), ("id", "pass:")] {
        let check = format!("rule: range, field: {field}, must_be: {{at_most: 2}}");
        assert_has(&behind(&folder, source, counted, &check), &[status]);
    }
}

#[test]
fn doubts_about_sql_and_variables_reach_the_checks_behind_a_second_query() {
    let folder = Folder::new().with("d.csv", "id,s,v\n1,eu,1.23456\n");
    for (inner, var, doubt) in [
        ("SELECT * FROM d WHERE s <> '${region}'", "region=", "given no value"),
        ("SELECT * FROM d WHERE s NOT IN ('${region}')", "region=eu,us", "one text"),
        ("SELECT v::NUMERIC AS id FROM d WHERE s = '${region}'", "region=eu", "NUMERIC"),
    ] {
        let outer = "{query: SELECT id FROM first, checks: [{rule: range, field: id, must_be: {above: 0}}]}";
        let datasets = format!("{{d: {{path: d.csv}}, first: {{query: \"{inner}\"}}, second: {outer}}}");
        folder.write(
            "rowcall.yaml",
            format!("version: 1\ndialect: postgres\nvars: {{region: us}}\ndatasets: {datasets}\n"),
        );
        let output = folder.run(&["check", "--strict", "--var", var]);
        assert_eq!(output.code, 1, "{inner}: {}", output.stderr);
        assert_has(&output.stdout, &[doubt]);
    }
}

#[test]
fn a_star_hands_on_the_doubt_about_a_computed_fields_path() {
    let folder = Folder::new().with("d.jsonl", r#"{"id": 1, "p": {"amount": -1}}"#);
    let source = "path: d.jsonl, computed: {n: \"CAST(p ->> 'amt' AS INT)\"}";
    for (field, status) in [("n", "warn:"), ("id", "pass:")] {
        let check = format!("rule: range, field: {field}, must_be: {{above: 0}}");
        assert_has(&behind(&folder, source, "SELECT * FROM d", &check), &[status]);
    }
}

#[test]
fn a_name_that_two_different_columns_share_is_no_pass() {
    let folder = Folder::new().with("d.csv", "id,v\n1,50\n");
    for (query, field, status) in [
        ("SELECT *, v * 3 AS v FROM d", "v", "warn:"),
        ("SELECT *, v * 3 AS v FROM d", "id", "pass:"),
        ("SELECT * FROM d JOIN d AS e ON d.id = e.id", "v", "warn:"),
        ("SELECT * FROM d JOIN d AS e ON d.id = e.id", "id", "pass:"),
    ] {
        let check = format!("rule: range, field: {field}, must_be: {{at_most: 100}}");
        assert_has(&behind(&folder, "path: d.csv", query, &check), &[status]);
    }
}

#[test]
fn a_query_of_one_total_is_still_one_row_as_a_dataset() {
    let check = "rule: custom_sql, query: SELECT total FROM q, must_be: {at_most: 10}";
    let folder = Folder::new().with("d.csv", "v\n50\n");
    assert_has(&behind(&folder, "path: d.csv", "SELECT SUM(v) AS total FROM d", check), &["error:", "returns: number"]);
}
