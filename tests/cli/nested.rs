//! Members of nested columns, JSON text in SQL, `unnest`, `read.records`, and datasets that a query defines.

use polars::prelude::*;
use serde_json::json;

use crate::input::parquet;
use crate::support::{Folder, assert_has, verdict};

const EVENTS: &str = r#"{"id":1,"p":{"n":1.5,"at":"2025-01-01T01:00:00+02:00","user":{"id":7},"zip":"00123","m":1},"items":[{"qty":1},{"qty":0}],"raw":"{\"a\": {\"b\": [5, \"x\"]}}"}
{"id":2,"p":{"n":-2,"at":"2025-01-01T01:00:00Z","user":{},"zip":"12345","m":"x"},"items":[{"qty":3},null],"raw":"{\"a\": null}"}
{"id":3,"p":null,"items":[],"raw":null}
"#;

/// Runs the checks on the dataset `t`, which has these keys. An expected error need only be a part of the real one.
#[track_caller]
pub fn assert_checks(folder: &Folder, dataset: &str, others: &str, cases: &[(&str, &str)]) -> serde_json::Value {
    let checks: String = cases.iter().map(|(check, _)| format!("      - {{{check}}}\n")).collect();
    let keys = dataset.replace("; ", "\n    ");
    folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  t:\n    {keys}\n    checks:\n{checks}  {others}\n"));
    let report = folder.report();
    assert_eq!(report["checks"].as_array().unwrap().len(), cases.len());
    for (found, (check, expected)) in report["checks"].as_array().unwrap().iter().map(verdict).zip(cases) {
        let is_error =
            expected.strip_prefix("error: ").is_some_and(|words| found.starts_with("error") && found.contains(words));
        assert!(is_error || found == *expected, "{dataset}: {check}\n   found {found}\n  wanted {expected}");
    }
    report
}

fn events() -> Folder {
    Folder::new().with("t.jsonl", EVENTS)
}

#[test]
fn a_member_goes_wherever_a_field_does() {
    let cases = [
        ("rule: not_null, field: p.user.id", "fail 2, rows 2 3"),
        ("rule: not_null, field: p.user", "fail 1, rows 3"),
        ("rule: range, field: p.n, must_be: {above: 0}", "fail 1, rows 2"),
        ("rule: regex, field: p.zip, pattern: '^0'", "fail 1, rows 2"),
        ("rule: expression, expression: t.p.at >= '2025-01-01'", "fail 1, rows 1"),
        ("rule: max_value, field: p.n, filter: p.user.id IS NULL, must_be: {below: 0}", "pass -2.0"),
        ("rule: schema, columns: {p.at: timestamp, p.user.id: integer, p.nope: any}", "fail 1"),
        ("rule: field_count, must_be: {equal: 4}", "pass 4"),
        ("rule: custom_sql, query: 'WITH a AS (SELECT * FROM t) SELECT * FROM a WHERE a.p.n < 0'", "fail 1"),
        ("rule: not_null, field: p.usr.id", "error: did you mean 'p.user.id'"),
        ("rule: not_null, field: items.qty", "error: unnest: items"),
        ("rule: range, field: p.m, must_be: {above: 0}", "error: row 2"),
    ];
    let report = assert_checks(&events(), "path: t.jsonl", "", &cases);
    assert_eq!(report["checks"][0]["anomalies"][0]["fields"], json!(["p.user.id"]));
    assert_has(report["checks"][0]["sql"].as_str().unwrap(), &["'$.user.id'"]);
}

#[test]
fn a_column_of_the_same_name_wins_and_exports_hold_no_members() {
    let folder = Folder::new().with("t.jsonl", "{\"a.b\":null,\"a\":{\"b\":1,\"c\":2}}\n");
    assert_checks(&folder, "path: t.jsonl", "", &[("rule: not_null, field: a.b, id: x", "fail 1, rows 1")]);
    assert_eq!(folder.run(&["rows", "x", "--format", "json"]).json(), json!([{"a.b": null, "a": {"b": 1, "c": 2}}]));
}

#[test]
fn a_named_key_is_found_among_thousands() {
    let line = |row: usize| format!("{{\"m\":{{\"k{row}\":{row}}}}}\n");
    let folder = Folder::new().with("t.jsonl", (0..2000).map(line).collect::<String>());
    let report =
        assert_checks(&folder, "path: t.jsonl", "", &[("rule: sum, field: m.k1999, must_be: {above: 0}", "pass 1999")]);
    assert_eq!(report["datasets"][0]["fields"].as_array().unwrap().len(), 2);
}

#[test]
fn a_struct_keeps_its_types() {
    let members = df!("f" => [0.1f32, 0.2], "zip" => ["00123", "12345"], "i" => [Some(1i8), None]).unwrap();
    let frame = DataFrame::new(2, vec![members.into_struct("s".into()).into_column()]).unwrap();
    let cases = [
        ("rule: expression, expression: s.f = 0.1", "fail 1, rows 2"),
        ("rule: string_length, field: s.zip, must_be: {equal: 5}", "pass 0"),
        ("rule: not_null, field: s.i", "fail 1, rows 2"),
    ];
    let report = assert_checks(&Folder::new().with("t.parquet", parquet(frame, None)), "path: t.parquet", "", &cases);
    assert_has(report["checks"][2]["sql"].as_str().unwrap(), &["s.i"]);
}

#[test]
fn each_dialects_spelling_reaches_into_json_text() {
    let fives = [
        "raw->'a'->'b'->>0",
        "raw->>'$.a.b[0]'",
        "raw::jsonb #>> '{a,b,0}'",
        "raw::jsonb#>>'{a,b,0}'",
        "raw#>'{a,b}'->>0",
        "raw:a.b[0]",
        "PARSE_JSON(raw):a.b[0]::string",
        "JSON_VALUE(raw, '$.a.b[0]')",
        "get_json_object(raw, '$.a.b[0]')",
        "json_extract_path_text(raw, 'a', 'b', '0')",
    ];
    let checks = fives.map(|sql| format!("rule: expression, expression: \"({sql}) <> '5'\""));
    let mut cases: Vec<(&str, &str)> = checks.iter().map(|check| (check.as_str(), "fail 1, rows 1")).collect();
    cases.extend([
        ("rule: expression, expression: \"JSON_VALUE(raw, '$.a') IS NULL\"", "pass 0"),
        ("rule: expression, expression: \"p.zip->>'a' IS NULL\"", "error: '00123' is not JSON"),
        ("rule: expression, expression: \"TRY_PARSE_JSON(p.zip) IS NOT NULL\"", "fail 2, rows 1 3"),
        ("rule: expression, expression: \"items[1] IS NULL\"", "error: from 0"),
        ("rule: expression, expression: \"raw->>'$.a[*]' IS NULL\"", "error: not supported"),
        ("rule: not_null, field: raw.a.b", "fail 2, rows 2 3"),
    ]);
    assert_checks(&events(), "path: t.jsonl", "", &cases);
}

#[test]
fn unnest_makes_a_row_of_each_element() {
    let cases = [
        ("rule: row_count, must_be: {above: 0}", "pass 4"),
        ("rule: range, field: items.qty, must_be: {above: 0}", "fail 1, rows 2"),
        ("rule: not_null, field: items", "fail 1, rows 4"),
        ("rule: sum, field: id, must_be: {above: 0}", "pass 6"),
    ];
    let report = assert_checks(&events(), "path: t.jsonl; unnest: items", "", &cases);
    assert_has(&report["datasets"][0]["notes"].to_string(), &["empty or NULL in 1 row"]);
    assert_checks(
        &events(),
        "path: t.jsonl; unnest: raw.a.b",
        "",
        &[("rule: unique_count, field: raw.a.b, must_be: {above: 0}", "pass 2")],
    );
    assert_checks(&events(), "path: t.jsonl; unnest: p", "", &[(cases[0].0, "error: 'p' is no list in row 1")]);
}

#[test]
fn records_are_found_inside_a_wrapper() {
    let folder = Folder::new()
        .with("one.json", r#"{"tags": ["]"], "page": {"users": [{"a": 1}, {"a": 2}]}}"#)
        .with("two.json", r#"{"x": [{"a": 1}], "y": [{"a": 1}, {"a": 2}, {"a": 3}]}"#)
        .with("empty.json", r#"{"data": []}"#)
        .with("cut.json", r#"{"data": [{"a": 1}], "more": "#)
        .with("one.jsonl", r#"{"id": 1, "items": [{"a": 1}, {"a": 2}]}"#)
        .with("pages.jsonl", "{\"data\": [{\"a\": 1}]}\n{\"data\": [{\"a\": 2}, {\"a\": 3}]}\n");
    for (dataset, expected) in [
        ("path: one.json", "pass 2"),
        ("path: one.json; read: {records: none}", "pass 1"),
        ("path: two.json", "warn 1"),
        ("path: two.json; read: {records: none}", "pass 1"),
        ("path: two.json; read: {records: y}", "pass 3"),
        ("path: two.json; read: {records: z}", "error: it has 'x', 'y'"),
        ("path: empty.json", "fail 0"),
        ("path: cut.json; read: {records: data}", "error: cut off"),
        ("path: one.jsonl", "pass 1"),
        ("path: pages.jsonl; read: {records: data}", "pass 3"),
    ] {
        assert_checks(&folder, dataset, "", &[("rule: row_count, must_be: {above: 0}", expected)]);
    }
}

#[test]
fn a_query_defines_a_dataset() {
    let others = "events: {path: t.jsonl, sensitive: [p.zip]}";
    let cases = [
        ("rule: range, field: twice, must_be: {above: 0}", "fail 1, rows 2"),
        ("rule: regex, field: code, pattern: x", "fail 2, rows 1 2"),
    ];
    let query = "query: SELECT id, p.n * 2 AS twice, p.zip AS code FROM events WHERE id < 3";
    let report = assert_checks(&events(), query, others, &cases);
    assert_has(report["checks"][0]["sql"].as_str().unwrap(), &["WITH events AS", "read_json"]);
    assert!(!report.to_string().contains("00123"));
    assert_checks(
        &events(),
        "query: SELECT * FROM u",
        "u: {query: SELECT * FROM t}",
        &[(cases[0].0, "error: made from itself")],
    );
}

#[test]
fn init_and_explain_see_members() {
    let line = |id: usize| {
        let (app, email) =
            if id.is_multiple_of(5) { ("ios", "null".to_owned()) } else { ("web", format!("\"u{id}@example.com\"")) };
        format!("{{\"id\":{id},\"p\":{{\"app\":\"{app}\",\"email\":{email}}}}}\n")
    };
    let folder = Folder::new().with("t.jsonl", (0..400).map(line).collect::<String>());
    assert_has(&folder.run(&["init", "t.jsonl"]).stdout, &["p.app", "ios"]);
    folder.write(
        "rowcall.yaml",
        "version: 1\ndatasets: {t: {path: t.jsonl, checks: [{id: x, rule: not_null, field: p.email}]}}",
    );
    assert_has(&folder.run(&["explain", "x"]).stdout, &["p.app", "ios"]);
}

#[test]
fn a_member_that_some_rows_hold_in_another_way_is_an_error() {
    let check = "rule: range, field: p.n, must_be: {above: 0}";
    for (other, error) in
        [(r#"{"N":-1}"#, "error: 'p.n' and others 'p.N'"), (r#"[{"n":-1}]"#, "error: a list in others")]
    {
        let folder = Folder::new().with("t.jsonl", format!("{{\"p\":{{\"n\":1}}}}\n{{\"p\":{other}}}\n"));
        assert_checks(&folder, "path: t.jsonl", "", &[(check, error), ("rule: not_null, field: p", "pass 0")]);
    }
}

#[test]
fn the_keys_of_a_sensitive_object_are_shown_only_where_the_suite_names_them() {
    let folder = Folder::new().with("t.jsonl", r#"{"id":null,"p":{"ann@example.org":1,"role":null}}"#);
    let cases = [("rule: not_null, field: id", "fail 1, rows 1"), ("rule: not_null, field: p.role", "fail 1, rows 1")];
    let report = assert_checks(&folder, "path: t.jsonl; sensitive: [p]", "", &cases);
    assert!(!(report.to_string() + &folder.run(&["check"]).stdout).contains("example.org"));
}

#[test]
fn a_diff_sees_nanoseconds_inside_a_struct() {
    let file = |nanos: i64| {
        let at = Series::new("at".into(), [nanos]).into_datetime(TimeUnit::Nanoseconds, None);
        let holder = StructChunked::from_series("p".into(), 1, [at].iter()).unwrap().into_column();
        parquet(DataFrame::new(1, vec![Column::new("id".into(), [1i64]), holder]).unwrap(), None)
    };
    let folder = Folder::new().with("a.parquet", file(123_456_789)).with("b.parquet", file(123_456_001));
    let output = folder.run(&["diff", "a.parquet", "b.parquet", "--key", "id", "--rows", "-"]);
    assert_has(&output.stdout, &["00:00:00.123456789", "00:00:00.123456001", ",1970-01-01 00:00:00.123456,"]);
}

#[test]
fn a_diffs_options_hold_for_members_and_their_column_alike() {
    let row = |n: &str, s: &str, k: u8| format!(r#"{{"id":1,"p":{{"n":{n},"s":"{s}","k":{k}}}}}"#);
    let cases: [(String, &[&str], i32); 6] = [
        (row("1.5", "b", 2), &["--ignore", "p"], 0),
        (row("1.5", "b", 1), &["--ignore", "p.s"], 0),
        (row("1.5", "b", 2), &["--ignore", "p.s"], 1),
        (row("1.505", "a", 1), &["--tolerance", "p.n=0.01"], 0),
        (row("1.6", "a", 1), &["--tolerance", "p.n=0.01"], 1),
        (row("1.5", " A", 1), &["--trim", "--ignore-case"], 0),
    ];
    for (new, flags, code) in cases {
        let folder = Folder::new().with("a.jsonl", row("1.5", "a", 1)).with("b.jsonl", &new);
        let output = folder.run(&[&["diff", "a.jsonl", "b.jsonl", "--key", "id"], flags].concat());
        assert_eq!(output.code, code, "{new} {flags:?}: {output:?}");
    }
}
