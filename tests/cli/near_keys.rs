//! Values that a check looks for, and that the data has in another spelling or at another time of the day.

use polars::prelude::df;

use crate::doubtful_passes::outcome;
use crate::input::parquet;
use crate::near_misses::assert_statuses;
use crate::support::{Folder, assert_has};

const EXCLUDED: &str = "rule: not_exists_in, field: v, target: {dataset: u}";

#[test]
fn an_excluded_key_in_another_spelling_is_no_pass() {
    for (own, theirs, status) in [
        ("Bob@x.com", "bob@x.com", "warn"),
        ("ann ", "ann", "warn"),
        ("101.0", "101", "warn"),
        ("02134", "2134", "warn"),
        ("1.10", "1.1", "pass"),
        ("ann", "anne", "pass"),
        ("ann", "ann", "fail"),
    ] {
        let folder = Folder::new()
            .with("t.csv", format!("v\n{own}\nx\n"))
            .with("u.jsonl", format!("{{\"v\": \"{theirs}\"}}\n{{\"v\": \"y\"}}\n"));
        assert_statuses(&folder, "path: t.csv", &[(EXCLUDED, status)]);
        let as_meant = if status == "fail" { status } else { "pass" };
        assert_statuses(&folder, "path: t.csv, read: {types: {v: text}}", &[(EXCLUDED, as_meant)]);
    }
}

#[test]
fn a_number_with_and_without_its_zeros_is_not_unique_in_silence() {
    for (values, read, status) in [
        ("000001\n1", "", "warn"),
        ("000001\n1", "types: {v: text}", "pass"),
        ("000001\n2", "", "pass"),
        ("1000\n1000.0\n7\nTotal", "", "warn"),
    ] {
        let folder = Folder::new().with("t.csv", format!("v\n{values}\n"));
        assert_statuses(&folder, &format!("path: t.csv, read: {{{read}}}"), &[("rule: unique, field: v", status)]);
    }
}

#[test]
fn another_tables_date_does_not_end_at_its_midnight_in_silence() {
    let joined = "FROM t JOIN u ON t.v BETWEEN u.v AND u.v";
    let queries = [
        format!("query: SELECT t.* {joined}"),
        format!("query: SELECT COUNT(*) {joined}, returns: number, must_be: {{equal: 0}}"),
        format!("query: WITH found AS (SELECT t.v {joined}) SELECT * FROM found"),
        "query: SELECT * FROM t WHERE v IN (SELECT v FROM u)".to_owned(),
        "query: SELECT * FROM t WHERE v = (SELECT MAX(v) FROM u)".to_owned(),
        "query: SELECT * FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.v = t.v)".to_owned(),
    ];
    for (time, status) in [("2025-03-01 10:00", "warn"), ("2025-03-02 10:00", "pass"), ("2025-03-01 00:00", "fail")] {
        let folder = Folder::new()
            .with("t.csv", format!("v\n{time}\n2025-04-01 09:00\n"))
            .with("u.jsonl", r#"{"v": "2025-03-01"}"#);
        for check in queries.iter().map(|query| format!("rule: custom_sql, {query}")).chain([EXCLUDED.to_owned()]) {
            assert_statuses(&folder, "path: t.csv", &[(&check, status)]);
        }
    }
}

#[test]
fn a_filter_in_the_wrong_letter_case_is_no_pass() {
    let folder = Folder::new().with("t.csv", "s,v\npaid,\nnew,1\nNew,\n");
    let of = |filter: &str| format!("rule: not_null, field: v, filter: \"{filter}\"");
    let cases = [
        (of("s = 'Paid'"), "warn"),
        (of("s IN ('PAID', 'SENT')"), "warn"),
        (of("s IN ('new', 'PAID')"), "warn"),
        (of("s = 'sent'"), "pass"),
        (of("s = 'new'"), "pass"),
        (of("s = 'new' OR s = 'NEW' AND v = 1"), "pass"),
        ("rule: expression, expression: s <> 'Paid' OR v IS NOT NULL".to_owned(), "warn"),
        ("rule: custom_sql, query: SELECT * FROM t WHERE s = 'Paid' AND v IS NULL".to_owned(), "warn"),
        ("rule: expression, expression: s <> 'Paid'".to_owned(), "pass"),
        ("rule: valid_values, field: s, disallowed: [Paid]".to_owned(), "pass"),
    ];
    for (check, status) in &cases {
        assert_statuses(&folder, "path: t.csv", &[(check, status)]);
        assert_statuses(&folder, "path: t.csv, read: {types: {s: text}}", &[(check, "pass")]);
    }
}

#[test]
fn a_listed_number_or_boolean_does_not_miss_its_text_in_silence() {
    for (value, listed, status) in [
        ("t", "true", "warn"),
        ("True", "true", "warn"),
        ("0.00", "0", "warn"),
        ("f", "true", "pass"),
        ("F", "false", "pass"),
        ("7", "07", "pass"),
    ] {
        let folder = Folder::new().with("t.jsonl", format!("{{\"v\": \"{value}\"}}\n"));
        let check = format!("rule: valid_values, field: v, disallowed: [{listed}]");
        assert_statuses(&folder, "path: t.jsonl", &[(&check, status)]);
        assert_statuses(&folder, "path: t.jsonl, read: {types: {v: text}}", &[(&check, "pass")]);
    }
}

#[test]
fn a_word_for_null_in_parquet_is_no_value_in_silence() {
    for (numbers, read, status) in [
        (["1.5", "nan"], "", "warn"),
        (["2025-01-01", "nan"], "null_values: [x]", "warn"),
        (["1.5", "nan"], "null_values: [nan]", "fail"),
        (["1.5", "nan"], "types: {v: text, w: text}", "pass"),
        (["bread", "nan"], "", "pass"),
    ] {
        let folder = Folder::new().with("t.parquet", parquet(df!("v" => numbers, "w" => ["z", "nan"]).unwrap(), None));
        let checks = [("rule: not_null, field: v", status), ("rule: not_null, field: w", status)];
        assert_statuses(&folder, &format!("path: t.parquet, read: {{{read}}}"), &checks);
    }
}

#[test]
fn a_date_in_another_spelling_does_not_have_the_format_in_silence() {
    for (date, read, status) in [
        ("31/01/2025", "", "warn"),
        ("31/01/2025", "types: {v: date}", "pass"),
        ("31/01/2025", "types: {v: text}", "fail"),
        ("2025-01-31", "", "pass"),
        ("2025-01-31,a\n2025-1-2", "", "warn"),
    ] {
        let folder = Folder::new().with("t.csv", format!("v,w\n,a\n{date},a\n"));
        assert_statuses(
            &folder,
            &format!("path: t.csv, read: {{{read}}}"),
            &[("rule: format, field: v, is: date", status)],
        );
    }
}

#[test]
fn a_time_ahead_does_not_hide_stale_ones() {
    for (other, status) in [("2025-11-01 00:00", "warn"), ("2025-12-31 23:30", "pass")] {
        let folder = Folder::new().with("t.csv", format!("v\n2026-01-01 20:00\n{other}\n"));
        assert_statuses(&folder, "path: t.csv", &[("rule: freshness, field: v, max_age: 1h", status)]);
    }
}

#[test]
fn a_target_that_is_the_same_file_is_no_pass() {
    let folder = Folder::new().with("u.jsonl", "{\"v\": 1}\n").with("t.jsonl", "{\"v\": 1}\n");
    let check = "rule: data_diff, target: {dataset: u}";
    assert_has(&outcome(&folder, "path: u.jsonl", check), &["warn:", "the very data"]);
    assert_statuses(&folder, "path: t.jsonl", &[(check, "pass")]);
    assert_statuses(&folder, "path: u.jsonl, filter: v > 0", &[(check, "pass")]);
}

#[test]
fn a_day_that_is_added_to_a_date_is_meant_to_end_at_its_start() {
    let folder = Folder::new().with("t.csv", "v\n2025-03-02 10:00\n").with("u.jsonl", r#"{"v": "2025-03-01"}"#);
    let check = "rule: custom_sql, query: SELECT t.* FROM t JOIN u ON t.v BETWEEN u.v AND u.v + 1";
    assert_statuses(&folder, "path: t.csv", &[(check, "pass")]);
}

#[test]
fn an_excluded_member_in_another_letter_case_is_no_pass() {
    let folder = Folder::new().with("t.jsonl", r#"{"p": {"v": "AB"}}"#).with("u.jsonl", r#"{"p": {"v": "ab"}}"#);
    assert_statuses(&folder, "path: t.jsonl", &[("rule: not_exists_in, field: p.v, target: {dataset: u}", "warn")]);
}

#[test]
fn a_filter_on_a_member_in_the_wrong_letter_case_is_no_pass() {
    let folder = Folder::new().with("t.jsonl", r#"{"v": null, "p": {"r": "us"}}"#);
    let check = "rule: not_null, field: v, filter: p.r = 'US'";
    assert_statuses(&folder, "path: t.jsonl", &[(check, "warn")]);
    assert_statuses(&folder, "path: t.jsonl, read: {types: {p.r: text}}", &[(check, "pass")]);
}

#[test]
fn a_diff_does_not_repeat_the_mistake_of_a_cast() {
    for (text, typed, status) in [("15/03/18", "0015-03-18", "fail"), ("2018-03-15", "2018-03-15", "pass")] {
        let folder = Folder::new().with("t.csv", format!("id,v\n1,{text}\n"));
        folder.write("u.jsonl", format!(r#"{{"id": 1, "v": "{typed}"}}"#));
        let check = "rule: data_diff, key: [id], target: {dataset: u}";
        assert_statuses(&folder, "path: t.csv, read: {types: {v: text}}", &[(check, status)]);
    }
}
