//! SQL in a vendor's dialect, on files. The differential suite holds the same against the engines themselves.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, verdict};

const CSV: &str = "id,a,b,note,n,zero,fee,day,typed,at\n\
                   1,x,,100-45-1000,515,0,0.0004,30/02/2024,13/01/2025,2025-01-05 10:30:00\n\
                   2,y,z,none,-7,1,2.5,29/02/2024,14/01/2025,2025-07-01 23:30:00\n";

fn checks(settings: Value, checks: Vec<Value>) -> Vec<Value> {
    let mut suite = json!({"version": 1, "datasets": {"t": {"path": "t.csv", "checks": checks}}});
    suite.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    let report = Folder::new().with("t.csv", CSV).with("rowcall.yaml", suite.to_string()).report();
    report["checks"].as_array().unwrap().clone()
}

fn check(sql: &str) -> Value {
    if sql.starts_with("SELECT") {
        json!({"rule": "custom_sql", "query": sql})
    } else {
        json!({"rule": "expression", "expression": sql, "nulls": "fail"})
    }
}

#[track_caller]
fn assert_meaning(dialect: &str, cases: &[(&str, &str)]) {
    let found = checks(json!({"written_for": dialect}), cases.iter().map(|(sql, _)| check(sql)).collect());
    for (found, (sql, expected)) in found.iter().map(verdict).zip(cases) {
        assert!(found.starts_with(expected), "{sql}: {found}");
    }
}

#[test]
fn snowflake_has_its_own_meaning() {
    assert_meaning(
        "snowflake",
        &[
            (r"NOT REGEXP_LIKE(note, '\\d{3}-\\d{2}-\\d{4}')", "fail 1, rows 1"),
            ("note RLIKE '100'", "fail 2"),
            ("CONCAT(a, b) IS NULL AND CONCAT_WS('-', a, b) IS NULL", "fail 1, rows 2"),
            ("GREATEST(a, b) IS NULL AND GREATEST_IGNORE_NULLS(a, b) = 'x'", "fail 1, rows 2"),
            ("REGEXP_REPLACE(note, '-') IN ('100451000', 'none')", "pass"),
            ("fee::numeric IN (0, 3) AND TRY_TO_NUMBER(note) IS NULL", "pass"),
            ("n / zero < 0", "error: division by zero ('zero')"),
            ("zero = 0 OR n / zero < 0", "pass"),
            ("TRY_TO_DATE(day, 'DD/MM/YYYY') = '2024-02-29'", "fail 1, rows 1"),
            ("TO_DATE(note, 'DD/MM/YYYY') IS NULL", "error: can't cast '100-45-1000 (not DD/MM/YYYY)'"),
            ("TO_CHAR(at, 'DD Mon YY, HH24:MI') = '05 Jan 25, 10:30'", "fail 1, rows 2"),
            (
                "DATE_FROM_PARTS(2024, 14, 0) = '2025-01-31' AND ADD_MONTHS('2025-02-28'::date, 1) = '2025-03-31'",
                "pass",
            ),
            ("DATEDIFF(week, '2025-01-05'::date, '2025-01-06'::date) = 1", "pass"),
            (
                "SELECT 1 FROM t HAVING LISTAGG(a, '|') WITHIN GROUP (ORDER BY b DESC) = 'x|y' AND MEDIAN(n) = 254",
                "fail 1",
            ),
        ],
    );
}

#[test]
fn bigquery_has_its_own_meaning() {
    assert_meaning(
        "bigquery",
        &[
            (r#"a = "x" # a comment's quote"#, "fail 1, rows 2"),
            (r"REGEXP_CONTAINS(note, '\d')", r"error: \d is no escape in bigquery"),
            (r"REGEXP_EXTRACT(note, r'-(\d+)') IS NULL", "fail 1, rows 1"),
            ("SAFE_CAST('1.5' AS INT64) IS NULL AND CAST(fee AS NUMERIC) > 0", "pass"),
            ("EXTRACT(DAYOFWEEK FROM at) = 1 AND DATE_TRUNC(DATE(at), WEEK) = DATE(at)", "fail 1, rows 2"),
            ("TIMESTAMP_DIFF(at, TIMESTAMP '2025-01-05 09:31:00', HOUR) = 0", "fail 1, rows 2"),
            ("DATE(at, 'Europe/Berlin') = DATE(at)", "fail 1, rows 2"),
            ("SELECT d FROM UNNEST(GENERATE_DATE_ARRAY('2025-01-01', '2025-01-31', INTERVAL 1 WEEK)) AS d", "fail 5"),
        ],
    );
}

#[test]
fn postgres_has_its_own_meaning() {
    assert_meaning(
        "postgres",
        &[
            ("n / 100 IN (5, 0) AND fee::numeric > 0", "pass"),
            ("ROUND(2.675::float::numeric, 2) = 2.68", "pass"),
            (r"'a_b' LIKE 'a\_b' AND note SIMILAR TO '(1|n)%'", "pass"),
            ("MD5(a) = '9dd4e461268c8034f5c8564e155c67a6'", "fail 1, rows 2"),
            ("at AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Berlin' = at + INTERVAL '1 hour'", "fail 1, rows 2"),
            (
                "SELECT * FROM (SELECT DISTINCT ON (1) 0 AS k, id FROM t ORDER BY 1, b DESC) AS it WHERE id = 1",
                "fail 1",
            ),
            ("SELECT * FROM generate_series(1, (SELECT MAX(n) FROM t), 100)", "fail 6"),
            ("SELECT * FROM generate_series(1, 20000000)", "error: the series has more than"),
        ],
    );
}

#[test]
fn a_column_that_was_read_as_dates_must_be_in_the_format() {
    assert_meaning(
        "snowflake",
        &[
            ("TRY_TO_DATE(typed, 'DD/MM/YYYY') IS NOT NULL", "pass"),
            ("TRY_TO_DATE(typed, 'MM/DD/YYYY') IS NOT NULL", "error: this is a date already"),
            ("TRY_TO_DATE(typed, 'YYYY-MM-DD') IS NOT NULL", "error: this is a date already"),
        ],
    );
}

#[test]
fn without_it_a_difference_is_a_note_and_a_likely_mistake_a_warning() {
    for (dialect, sql, status, noted) in [
        ("snowflake", r"NOT REGEXP_LIKE(note, '^\\d{3}.*$')", "warn", "doubled backslash"),
        ("duckdb", r"NOT REGEXP_MATCHES(note, '\\d{3}')", "warn", "doubled backslash"),
        ("duckdb", r"NOT REGEXP_MATCHES(note, 'C:\\data')", "pass", ""),
        ("bigquery", r"NOT REGEXP_CONTAINS(note, r'\\')", "pass", ""),
        ("postgres", "fee::numeric >= 0", "warn", "bare NUMERIC"),
        ("postgres", "(fee * 10000)::int::numeric >= 0 AND (n * 0.5e0)::numeric <> 0", "pass", ""),
        ("postgres", "n / 100 <> 5", "pass", "two integers"),
        ("databricks", "CONCAT(a, b) <> ''", "pass", "CONCAT is NULL"),
        ("postgres", "CONCAT(a, b) <> ''", "pass", ""),
    ] {
        let found = checks(json!({"dialect": dialect}), vec![check(sql)]).remove(0);
        assert_eq!(found["status"], status, "{sql}: {found}");
        let notes = found["notes"].to_string();
        assert_eq!(notes.contains("written_for"), !noted.is_empty(), "{sql}: {notes}");
        assert_has(&notes, &[noted]);
    }
}

#[test]
fn a_doubt_in_a_computed_field_reaches_only_the_checks_that_use_it() {
    let suite = "version: 1\ndialect: postgres\ndatasets:\n  t:\n    path: t.csv\n    computed: {exact: 'fee::numeric', twice: exact * 2}\n    \
                 checks: [{rule: not_null, field: twice}, {rule: not_null, field: id}]\n";
    let report = Folder::new().with("t.csv", CSV).with("rowcall.yaml", suite).report();
    assert_eq!([&report["checks"][0]["status"], &report["checks"][1]["status"]], ["warn", "pass"]);
}

#[test]
fn the_nearest_written_for_counts_and_a_variable_stays_a_value() {
    let odd = r"\' OR TRUE OR a = '";
    let own = |dialect: &str, sql: &str| json!({"rule": "expression", "expression": sql, "written_for": dialect});
    let mut all = vec![own("postgres", "n / 100 = 5"), check("n / 100 = 5")];
    let dialects = ["duckdb", "snowflake", "databricks", "bigquery", "postgres"];
    all.extend(dialects.map(|dialect| own(dialect, &format!("a = '${{odd}}' OR LENGTH('${{odd}}') <> {}", odd.len()))));
    let found = checks(json!({"written_for": "snowflake", "vars": {"odd": odd}}), all);
    assert_eq!(found.iter().map(|check| check["value"].as_i64().unwrap()).collect::<Vec<_>>(), [1, 2, 2, 2, 2, 2, 2]);
    for sql in ["a = r'${odd}'", r"a = '\${odd}'"] {
        let suite = json!({"version": 1, "vars": {"odd": odd}, "datasets": {"t": {"path": "t.csv", "checks": [own("bigquery", sql)]}}});
        let output = Folder::new().with("rowcall.yaml", suite.to_string()).run(&["check"]);
        assert_has(&output.stderr, &["can't hold the value of ${odd}"]);
    }
}

#[test]
fn a_cast_follows_the_engine_or_is_refused() {
    let words = "CASE WHEN id = 1 THEN 'OFF' ELSE 'on' END";
    assert_meaning(
        "snowflake",
        &[
            ("TRY_TO_DATE(day) IS NULL", "error: this text has values for which rowcall's cast is not the engine's"),
            ("TRY_TO_DATE(note) IS NULL", "pass"),
            (&format!("TRY_TO_BOOLEAN({words}) = (id = 2)"), "pass"),
            ("TRY_CAST(note AS VARCHAR(4)) IS NOT NULL", "fail 1, rows 1"),
        ],
    );
    let with_offset = "CAST(CASE WHEN id = 1 THEN '2025-01-05 10:30:00+02:00' END AS TIMESTAMP) IS NULL";
    assert_meaning(
        "bigquery",
        &[
            (with_offset, "error: this text has values"),
            (&with_offset.replace("CAST", "TIMESTAMP").replace(" AS TIMESTAMP", ""), "error: this text has values"),
        ],
    );
    assert_meaning("postgres", &[("length(lpad(note, 400)::varchar(300)) = 300", "pass")]);
}

#[test]
fn names_of_days_ages_shares_and_untyped_intervals_are_known() {
    assert_meaning(
        "snowflake",
        &[
            ("DAYNAME(at) || MONTHNAME(at) IN ('SunJan', 'TueJul')", "pass"),
            ("SELECT id FROM t QUALIFY RATIO_TO_REPORT(id) OVER () > 0.6", "fail 1"),
        ],
    );
    assert_meaning("duckdb", &[("dayname(at) IN ('Sunday', 'Tuesday') AND isinf(n / zero) = (id = 1)", "pass")]);
    assert_meaning(
        "postgres",
        &[
            ("date_part('year', age(at, '2007-07-01'::date)) = 16 + id", "pass"),
            ("extract(year from age(at)) = 0 AND at - at >= interval '0'", "pass"),
            ("SELECT d FROM generate_series('2024-01-05'::date, '2024-01-09'::date, '1 day') d", "fail 5"),
            (
                "SELECT d FROM generate_series(date '2024-01-31', date '2024-04-30', interval '1 month') d",
                "error: engines differ on a series of months",
            ),
        ],
    );
}

#[test]
fn postgres_keeps_the_remainder_of_what_it_holds_as_a_fraction() {
    assert_meaning(
        "postgres",
        &[
            ("ROUND(id, 2) / 4 > 0 AND id * 1. / 4 > 0 AND TRUNC(id) / 4 > 0", "pass"),
            ("SELECT 1 FROM t HAVING MAX(DATE_PART('day', at)) / 7 = 0", "pass"),
            ("ROUND(id)::int / 4 = 0", "pass"),
        ],
    );
}

#[test]
fn a_numeric_keeps_its_remainder_in_postgresql() {
    let share = |value: &str| format!("SELECT 1 FROM t HAVING {value} / COUNT(*) <> 0.5");
    let sum = "SUM(CASE WHEN b IS NULL THEN 1 ELSE 0 END)";
    assert_meaning(
        "postgres",
        &[
            (&share(sum), "fail"),
            (&share(&format!("{sum}::numeric")), "pass"),
            (&share(&format!("CAST(COALESCE({sum}, 0) AS DECIMAL(10))")), "pass"),
            (&share("SUM(CASE WHEN b IS NULL THEN 1.0 ELSE 0 END)"), "pass"),
            (&share("SUM(ABS(id - 1))"), "pass"),
            (&share("SUM(zero::bigint)"), "pass"),
            (&share("SUM(zero::int)"), "fail"),
            ("id / 100::numeric > 0 AND 1::numeric * id / 100 > 0", "pass"),
        ],
    );
}
