//! Checks whose spelling would keep them from seeing what they were written for.

use crate::support::{Folder, assert_has};

fn statuses(folder: &Folder) -> Vec<String> {
    let report = folder.report();
    report["checks"].as_array().unwrap().iter().map(|check| check["status"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_comment_may_not_swallow_a_folded_line() {
    let folder = Folder::new().with("t.csv", "amt,s\n-1,a\n5,b\n");
    let check = |style: &str, first: &str| {
        let head = "version: 1\ndatasets:\n  t:\n    path: t.csv\n    checks:\n      - rule: expression\n";
        let sql = format!("        expression: {style}\n          {first}\n          AND amt > 0 -- floor\n");
        folder.write("rowcall.yaml", format!("{head}{sql}"));
        folder.run(&["check"])
    };
    for style in [">", ">-", ""] {
        let output = check(style, "amt < 100 -- cap");
        assert_eq!(output.code, 2, "{style}");
        assert_has(&output.stderr, &["swallows", "expression: |"]);
        assert_eq!(check(style, "s <> '--'").code, 1, "{style}");
    }
    assert_eq!(check("|", "amt < 100 -- cap").code, 1);
}

#[test]
fn a_dialects_own_comment_may_not_swallow_a_folded_line_either() {
    let folder = Folder::new().with("t.csv", "amt,s\n-1,a\n");
    let check = |dialect: &str, sql: &str| {
        let head = format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n    written_for: {dialect}\n    checks:\n");
        let sql = sql.replace('\n', "\n          ");
        folder.write("rowcall.yaml", format!("{head}      - rule: expression\n        expression: {sql}\n"));
        folder.run(&["check"])
    };
    for (dialect, mark) in [("snowflake", "//"), ("bigquery", "#"), ("duckdb", "--")] {
        for sql in [
            ">\ns = 'a' M cap\nAND amt > 0",
            "'s = ''a'' M it''s a\nAND amt > 0'",
            "\"s = 'a' M \\\"a\\\"\nAND amt > 0\"",
        ] {
            assert_has(&check(dialect, &sql.replace('M', mark)).stderr, &["swallows"]);
        }
        assert_has(&check(dialect, &format!("\"s <> '\\t' {mark} c\nAND amt > 0\"")).stderr, &["swallows"]);
        assert_eq!(check(dialect, &format!(">\namt > 0 {mark} one\n{mark} two")).code, 1, "{dialect}");
    }
}

#[test]
fn a_forbidden_pattern_does_not_gain_a_space_between_its_lines() {
    let folder = Folder::new().with("t.csv", "s\ndummy row\n");
    let check = |pattern: &str| {
        let head = "version: 1\ndatasets:\n  t:\n    path: t.csv\n    checks:\n      - rule: regex\n        field: s\n";
        folder.write("rowcall.yaml", format!("{head}        not_pattern: {}\n", pattern.replace('\n', "\n          ")));
        folder.run(&["check"])
    };
    for pattern in [">-\ntest|\ndummy", "|-\ntest|\ndummy", "'test|\ndummy'", "test\n|dummy"] {
        assert_has(&check(pattern).stderr, &["between the pattern's lines"]);
    }
    for pattern in [">-\n(?ix)test|\ndummy", "test|dummy\nrow", "'test | dummy|row'"] {
        assert_eq!(check(pattern).code, 1, "{pattern}");
    }
}

#[test]
fn a_pattern_in_a_block_and_minutes_for_months_are_refused() {
    let folder = Folder::new().with("t.csv", "s,d\ndummy,15/11/2025\n");
    for (rest, expected) in [
        (
            "checks:\n      - rule: regex\n        field: s\n        not_pattern: |\n          test|dummy\n",
            "line break",
        ),
        ("read: {date_format: '%d/%M/%Y'}\n    checks: [{rule: not_null, field: d}]\n", "months and minutes"),
    ] {
        folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n    {rest}"));
        let output = folder.run(&["check"]);
        assert!(output.code >= 2, "{output:?}");
        assert_has(&format!("{}{}", output.stdout, output.stderr), &[expected]);
    }
}

#[test]
fn a_name_that_is_both_the_tables_field_and_a_member_is_refused() {
    let suite = r#"version: 1
datasets:
  items:
    path: t.jsonl
    unnest: items
    checks:
      - {rule: expression, expression: items.total > 0}
      - {rule: custom_sql, query: SELECT * FROM items WHERE items.total < 0}
      - {rule: expression, expression: '"items.total" > 0'}
      - {rule: expression, expression: items.id > 0}
"#;
    let folder = Folder::new().with("t.jsonl", r#"{"id":1,"total":5,"items":[{"total":-1},{"total":6}]}"#);
    assert_eq!(statuses(&folder.with("rowcall.yaml", suite)), ["error", "error", "fail", "pass"]);
}

#[test]
fn a_query_of_one_row_needs_to_say_what_it_returns() {
    let with = "WITH b AS (SELECT COUNT(*) n FROM t WHERE amt < 0), a AS (SELECT COUNT(*) n FROM t)";
    let checks = [
        format!("{{rule: custom_sql, query: '{with} SELECT 100.0 * b.n / a.n FROM b, a', must_be: {{at_most: 5}}}}"),
        "{rule: custom_sql, query: SELECT amt FROM t ORDER BY amt LIMIT 1, must_be: {at_least: 0}}".to_owned(),
        format!("{{rule: custom_sql, query: '{with} SELECT b.n FROM b, a WHERE b.n > a.n'}}"),
        "{rule: custom_sql, query: SELECT amt FROM t WHERE amt < 0 LIMIT 1}".to_owned(),
    ];
    let folder = Folder::with_checks("amt\n-1\n5\n", &checks.each_ref().map(String::as_str));
    assert_eq!(statuses(&folder), ["error", "error", "pass", "fail"]);
}

#[test]
fn a_row_that_forty_ctes_each_join_to_itself_is_still_one_row() {
    let ctes: String = (0..40).map(|n| format!(", c{} AS (SELECT a.v FROM c{n} a, c{n} b)", n + 1)).collect();
    let query = format!("WITH c0 AS (SELECT COUNT(*) v FROM t){ctes} SELECT * FROM c40");
    let check = format!("{{rule: custom_sql, query: '{query}', must_be: {{at_most: 5}}}}");
    let report = Folder::with_checks("v\n1\n", &[&check]).report();
    assert_has(&report["checks"][0]["error"].to_string(), &["always returns one row"]);
}

#[test]
fn recent_opens_the_partitions_of_a_target_query_and_of_a_stand_in() {
    let folder = Folder::new().with("p/dt=1970-01-01/a.csv", "id\n1\n");
    for day in 20..=30 {
        folder.write(&format!("p/dt=2025-12-{day}/a.csv"), format!("id\n{}\n", 20 + day % 10));
    }
    for check in [
        "rule: not_exists_in, field: id, target: {dataset: earlier}",
        "rule: range, field: dt, must_be: {at_least: 2025-01-01}",
    ] {
        let earlier = "earlier: {query: \"SELECT id FROM t WHERE dt < '2025-12-25'\"}";
        let own = format!("t: {{path: p, time: dt, checks: [{{{check}, recent: 1d}}]}}");
        folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n  {own}\n  {earlier}\n"));
        assert_eq!(folder.run(&["check", "--now", "2025-12-31T12:00:00Z"]).code, 1, "{check}");
    }
}

#[test]
fn a_skipped_day_is_judged_once_the_next_has_come() {
    let suite = "version: 1\ndatasets:\n  t:\n    path: t.csv\n    time: {field: d, due: 6h}\n    \
        checks: [{rule: row_count, every: day, recent: 1d, must_be: {above: 0}}]\n";
    let folder = Folder::new().with("rowcall.yaml", suite);
    for (day, code) in [(29, 0), (26, 1)] {
        folder.write("t.csv", format!("d\n2025-12-27\n2025-12-28\n2025-12-{day}\n2025-12-30\n"));
        assert_eq!(folder.run(&["check", "--now", "2025-12-31T12:00:00Z"]).code, code, "{day}");
    }
}

#[test]
fn codes_differ_from_the_numbers_that_they_became() {
    let suite = "version: 1
datasets:
  new: {path: new.csv, checks: [{rule: valid_values, field: region, allowed: ['01', '02']}]}
  old:
    path: old.csv
    checks:
      - {rule: data_diff, target: {dataset: new}, key: [id]}
      - {rule: data_diff, target: {dataset: new}, key: [id], tolerance: {zip: 0.5}}
";
    let folder = Folder::new().with("rowcall.yaml", suite).with("old.csv", "id,region,zip\n1,1,02134\n2,2,90210\n");
    assert_eq!(
        statuses(&folder.with("new.csv", "id,region,zip\n1,1,2134.0\n2,2,90210.0\n")),
        ["error", "fail", "fail"]
    );
}

#[test]
fn a_doubt_about_a_column_goes_through_ctes_and_unions() {
    let suite = r#"version: 1
datasets:
  t:
    path: t.jsonl
    checks:
      - {rule: custom_sql, query: "WITH a AS (SELECT * FROM t) SELECT * FROM a WHERE p ->> 'Qty' = '0'"}
      - {rule: custom_sql, query: "WITH a AS (SELECT * FROM t) SELECT * FROM a WHERE p ->> 'qty' = '0'"}
      - {rule: custom_sql, query: "SELECT * FROM (SELECT * FROM u UNION ALL SELECT * FROM u) a WHERE id < 0"}
      - {rule: custom_sql, query: "SELECT * FROM (SELECT * FROM u UNION ALL SELECT * FROM u) a WHERE k < 0"}
  u: {path: u.csv}
"#;
    let folder = Folder::new().with("t.jsonl", r#"{"id":1,"p":{"qty":1}}"#).with("rowcall.yaml", suite);
    assert_eq!(
        statuses(&folder.with("u.csv", "k,id\n1,9007199254740993\n2,1e+05\n")),
        ["warn", "pass", "warn", "pass"]
    );
}
