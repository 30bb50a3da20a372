//! How the failed-rows SQL reads. The differential suite proves what it returns.

use crate::support::{Folder, Output, assert_has};

const CSV: &str = "id,email,phone,qty,price,seen,order\n1,,,2,NaN,2025-12-01T10:00:00+02:00,a\n1,a@b,5,0,1.5,,b\n";

fn printed(check: &str, dialect: &str) -> Output {
    let suite = format!(
        "version: 1\ndatasets:\n  t:\n    path: t.csv\n    table: crm.people\n    computed: {{tidy: \"NULLIF(email, '')\"}}\n    \
         checks: [{{id: it, {check}}}]\n  u: {{path: t.csv}}\n"
    );
    Folder::new().with("t.csv", CSV).with("rowcall.yaml", suite).run(&["sql", "it", "--dialect", dialect])
}

fn sql(check: &str, dialect: &str) -> String {
    let output = printed(check, dialect);
    assert_eq!(output.code, 0, "{output:?}");
    output.stdout.trim_end().trim_end_matches(';').to_owned()
}

/// A filter as it is translated.
fn condition(filter: &str, dialect: &str) -> String {
    let check = format!("rule: not_null, field: id, filter: {}", serde_json::Value::from(filter));
    let sql = sql(&check, dialect);
    sql.strip_prefix("SELECT *\nFROM crm.people\nWHERE ")
        .unwrap()
        .strip_suffix("\n  AND id IS NULL")
        .unwrap()
        .to_owned()
}

#[test]
fn a_simple_rule_reads_the_same_in_every_dialect() {
    for dialect in ["duckdb", "snowflake", "databricks", "bigquery", "postgres"] {
        assert_eq!(
            sql("rule: any_not_null, fields: [tidy, phone], filter: qty BETWEEN 1 AND 5", dialect),
            "SELECT *\nFROM crm.people\nWHERE qty BETWEEN 1 AND 5\n  AND NULLIF(email, '') IS NULL\n  AND phone IS NULL"
        );
    }
}

#[test]
fn guards_and_parentheses_appear_only_where_they_matter() {
    assert_eq!(condition("((qty + 1) * 2) / 4 > (qty % id)", "duckdb"), "(qty + 1) * 2 / 4 > qty % NULLIF(id, 0)");
    assert_eq!(condition("qty / 4 > 1", "postgres"), "CAST(qty AS DOUBLE PRECISION) / 4 > 1");
    assert_eq!(condition("price > 1 OR price < -1", "bigquery"), "(price > 1 OR IS_NAN(price) OR price < -1)");
    assert_eq!(condition("LOWER(email) = 'a@b'", "databricks"), "LOWER(email) = 'a@b'");
}

#[test]
fn values_and_names_stay_what_they_are() {
    let filter = "\"order\" = 'it''s \\ \n'";
    assert_eq!(condition(filter, "duckdb"), r#""order" = 'it''s \ ' || CHR(10)"#);
    assert_eq!(condition(filter, "postgres"), r#""order" = E'it''s \\ \n'"#);
    assert_eq!(condition(filter, "snowflake"), r#""order" = 'it''s \\ \n'"#);
    assert_eq!(condition(filter, "bigquery"), r"`order` = 'it\'s \\ \n'");
    assert_eq!(condition(filter, "databricks"), r"`order` = 'it\'s \\ \n'");
}

#[test]
fn the_clock_is_a_literal_and_no_session_zone_matters() {
    assert_eq!(condition("seen < CURRENT_TIMESTAMP", "postgres"), "seen < TIMESTAMPTZ '2026-01-01 00:00:00+00'");
    assert_eq!(condition("EXTRACT(HOUR FROM seen) = 8", "bigquery"), "EXTRACT(HOUR FROM DATETIME(seen, 'UTC')) = 8");
}

#[test]
fn an_earlier_condition_shields_a_cast() {
    assert_eq!(
        condition("(id = 2 AND CAST(email AS BIGINT) > 0) IS NOT NULL", "duckdb"),
        "CASE WHEN NOT (id = 2) THEN FALSE ELSE id = 2 AND CAST(email AS BIGINT) > 0 END IS NOT NULL"
    );
}

#[test]
fn keyed_rules_use_what_the_dialect_has() {
    let unique = "rule: unique, field: id";
    assert_eq!(sql(unique, "snowflake"), "SELECT *\nFROM crm.people\nQUALIFY COUNT(*) OVER (PARTITION BY id) > 1");
    assert_eq!(
        sql(unique, "postgres"),
        "SELECT id, email, phone, qty, price, seen, \"order\"\nFROM (\n  SELECT *, COUNT(*) OVER (PARTITION BY id) AS copies\n  \
         FROM crm.people\n) AS result\nWHERE copies > 1"
    );
    assert_eq!(
        sql("rule: reference, field: qty, target: {dataset: u, fields: [id]}", "postgres"),
        "SELECT *\nFROM crm.people AS t\nWHERE t.qty IS NOT NULL\n  AND NOT EXISTS (SELECT 1 FROM u WHERE u.id = t.qty)"
    );
}

#[test]
fn a_query_binds_only_the_datasets_that_need_it() {
    assert_eq!(
        sql("rule: custom_sql, query: 'select t.id from t join u on t.tidy = u.email'", "snowflake"),
        "WITH t AS (\n  SELECT *, NULLIF(email, '') AS tidy\n  FROM crm.people\n)\nSELECT t.id\nFROM t\nJOIN u ON t.tidy = u.email"
    );
}

#[test]
fn what_a_dialect_cannot_say_is_named() {
    let output = printed("rule: expression, expression: price % 2 = 0", "postgres");
    assert!(output.code >= 2 && output.stdout.is_empty(), "{output:?}");
    assert_has(&output.stderr, &["PostgreSQL", "the remainder (% or MOD) of a float"]);
}
