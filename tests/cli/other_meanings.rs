//! Checks whose words have another meaning than their author gave them.

use serde_json::json;

use crate::doubtful_passes::outcome;
use crate::support::{Folder, assert_has};

fn sql(key: &str, text: &str) -> String {
    format!("rule: {}, {key}: {}", if key == "query" { "custom_sql" } else { key }, json!(text))
}

#[test]
fn a_time_without_an_offset_is_not_taken_for_utc_in_silence_among_local_ones() {
    let folder =
        Folder::new().with("t.csv", "at,day,v\n2026-01-01 00:30:00,2025-12-31,-1\n2025-06-01 12:00:00,2025-06-01,1\n");
    for (check, status) in [
        ("rule: range, field: at, must_be: {below: 2026-01-01}", "warn:"),
        ("rule: max_value, field: at, must_be: {at_most: '2025-12-31 23:59:59'}", "warn:"),
        ("rule: valid_values, field: at, disallowed: ['2026-01-01 00:30:00']", "warn:"),
        ("rule: range, field: v, must_be: {above: 0}, filter: at >= '2026-01-01'", "warn:"),
        (&sql("expression", "CAST(at AS DATE) = day"), "warn:"),
        (&sql("query", "SELECT * FROM (SELECT at FROM t) WHERE YEAR(at) > 2025"), "warn:"),
        (&sql("query", "SELECT 1 FROM t HAVING MAX(at) >= '2026-01-01'"), "warn:"),
        (&sql("query", "SELECT 1 FROM t GROUP BY CAST(at AS DATE) HAVING COUNT(*) > 1"), "warn:"),
        (&sql("query", "SELECT 1 FROM t HAVING MAX(at) >= '2026-02-01'"), "pass:"),
        ("rule: range, field: at, must_be: {below: 2026-02-01}", "pass:"),
        ("rule: range, field: at, must_be: {below: '2026-01-01 00:00:00Z'}", "pass:"),
        ("rule: range, field: at, must_be: {below: '2026-01-01 00:00:00+01:00'}", "fail:"),
        (&sql("expression", "at <= NOW()"), "pass:"),
        (&sql("expression", "at < CURRENT_DATE"), "warn:"),
        (&sql("expression", "at < CURRENT_DATE + 2"), "pass:"),
        (&sql("expression", "at <= NOW() AND at < '2026-01-01'"), "warn:"),
        (&sql("expression", "at AT TIME ZONE 'Europe/Berlin' < '2026-01-01'"), "fail:"),
        (&sql("expression", "at AT TIME ZONE 'UTC' < '2026-01-01'"), "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv, read: {timezone: Europe/Berlin}", check), &[status]);
    }
}

#[test]
fn a_results_name_hides_a_column_where_the_dialect_says_so() {
    let folder = Folder::new().with("t.csv", "email,rank\nAnn@x.org,1\nann@x.org,1\n");
    let grouped = "SELECT LOWER(email) AS email, COUNT(*) AS n FROM t GROUP BY email HAVING n > 1";
    let ranked = "SELECT email, ROW_NUMBER() OVER (ORDER BY email) AS rank FROM t QUALIFY rank > 1";
    for (query, dialect, status) in [
        (grouped, "bigquery", "fail:"),
        (grouped, "databricks", "pass:"),
        (ranked, "bigquery", "fail:"),
        (ranked, "databricks", "fail:"),
        (ranked, "duckdb", "pass:"),
    ] {
        let check = format!("written_for: {dialect}, {}", sql("query", query));
        assert_has(&outcome(&folder, "path: t.csv", &check), &[status]);
    }
}

#[test]
fn a_dialects_quotes_and_casts_do_not_pass_in_silence() {
    let folder = Folder::new().with("t.csv", "name,note,at\n,123-45,2025-01-01 10:00\n");
    for (dialect, text, status) in [
        ("bigquery", r#""name" IS NOT NULL"#, "warn:"),
        ("databricks", "`name` IS NOT NULL", "fail:"),
        ("databricks", r"note NOT RLIKE '\d{3}'", "warn:"),
        ("databricks", r"note NOT RLIKE '\\d{3}'", "fail:"),
        ("databricks", r"note NOT RLIKE r'\d{4}'", "pass:"),
        ("bigquery", "SAFE_CAST(`at` AS TIMESTAMP) IS NOT NULL", "error:"),
    ] {
        let check = format!("written_for: {dialect}, {}", sql("expression", text));
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {at: text}}", &check), &[status]);
    }
}

#[test]
fn not_in_meets_no_null_in_silence_whatever_its_subquery() {
    let folder =
        Folder::new().with("t.csv", "id,r\n99,1\n").with("u.jsonl", "{\"k\":1,\"r\":1}\n{\"k\":null,\"r\":1}\n");
    for (subquery, status) in [
        ("SELECT k FROM u WHERE r IN (SELECT r FROM t)", "warn:"),
        ("SELECT k FROM u JOIN t AS other USING (r)", "warn:"),
        ("SELECT k FROM u WHERE u.r = t.r", "warn:"),
        ("SELECT k + 98 FROM u WHERE u.r = t.r AND k > 0", "pass:"),
        ("SELECT MAX(k) + 98 FROM u", "pass:"),
    ] {
        let check = sql("query", &format!("SELECT * FROM t WHERE id NOT IN ({subquery})"));
        assert_has(&outcome(&folder, "path: t.csv", &check), &[status]);
    }
    let of_query = "query: SELECT * FROM u WHERE r + 1 NOT IN (SELECT k FROM u)";
    assert_has(&outcome(&folder, of_query, "rule: row_count, must_be: {equal: 0}, on_empty: pass"), &["warn:"]);
}

#[test]
fn a_variable_that_is_not_filled_in_or_is_a_list_is_told() {
    let folder = Folder::new().with("t.csv", "r,v\neu,\n");
    for (filter, status) in [
        ("r = '$region'", "warn"),
        ("r = '{{ region }}'", "warn"),
        ("r IN ('${regions}')", "warn"),
        ("r NOT IN ('${regions}') AND v IS NOT NULL OR r = 'us'", "warn"),
        ("r IN ('${region}')", "fail"),
        ("r = '${region}' AND r = '$region'", "warn"),
    ] {
        let check = format!("{{rule: not_null, field: v, filter: {}}}", json!(filter));
        let vars = "vars: {region: eu, regions: 'eu,us'}";
        folder
            .write("rowcall.yaml", format!("version: 1\n{vars}\ndatasets:\n  t: {{path: t.csv, checks: [{check}]}}\n"));
        assert_eq!(folder.report()["checks"][0]["status"], status, "{filter}");
    }
}

#[test]
fn a_diff_does_not_pass_over_what_may_have_changed() {
    let folder = Folder::new().with("t.csv", "id,state\n1,paid\n2,paid\n");
    let check = "rule: data_diff, target: {dataset: u}, key: [id], changes: [changed], filter: state = 'paid'";
    for (second, status) in [
        (r#"{"id":2,"state":"void"}"#, "warn:"),
        (r#"{"id":3,"state":"void"}"#, "pass:"),
        (r#"{"id":1,"state":"void"}"#, "pass:"),
    ] {
        folder.write("u.jsonl", format!("{{\"id\":1,\"state\":\"paid\"}}\n{second}\n"));
        assert_has(&outcome(&folder, "path: t.csv", check), &[status]);
    }
    folder.write("t.csv", "id,day\n1,2025-12-10\n2,2025-12-10\n");
    for (old, status) in [(2, "warn:"), (3, "pass:")] {
        folder.write(
            "u.jsonl",
            format!("{{\"id\":1,\"day\":\"2025-12-10\"}}\n{{\"id\":{old},\"day\":\"2025-12-01\"}}\n"),
        );
        let recent = check.replace("filter: state = 'paid'", "recent: 1d");
        assert_has(&outcome(&folder, "path: t.csv, time: day", &recent), &[status]);
    }
    folder.write("u.jsonl", "{\"id\":1,\"state\":\"paid\",\"order_total\":10}\n");
    for (other, status) in [("Order Total", "warn:"), ("ann@x.org", "warn:"), ("@timestamp", "pass:")] {
        folder.write("t.csv", format!("id,state,{other}\n1,paid,1\n"));
        assert_has(&outcome(&folder, "path: t.csv", "rule: data_diff, target: {dataset: u}, key: [id]"), &[status]);
    }
}

#[test]
fn cents_are_not_put_down_to_the_error_of_floats_in_silence() {
    let folder = Folder::new().with("u.jsonl", "{\"g\":1,\"v\":123000000000.25}\n{\"g\":1,\"v\":0.5}\n");
    for (total, status) in [("123000000000.80", "warn:"), ("123000000000.75", "pass:")] {
        folder.write("t.csv", format!("g,v\n1,{total}\n"));
        assert_has(
            &outcome(&folder, "path: t.csv", "rule: sum, field: v, must_be: {equal: 123000000000.75}"),
            &[status],
        );
        for groups in ["", ", group_by: [g]"] {
            let check = format!("rule: sum_reconciliation, field: v, target: {{dataset: u}}{groups}");
            assert_has(&outcome(&folder, "path: t.csv", &check), &[status]);
        }
    }
}

#[test]
fn numbers_dates_and_null_tests_are_read_as_they_are_typed() {
    let folder = Folder::new().with("t.csv", "v,d,n\n500,2024-06-30,20240101\n");
    for (key, text, status) in [
        ("query", "SELECT * FROM (SELECT v - 1_000 FROM t) AS a(rest) WHERE rest = -500", "fail:"),
        ("expression", "v * 2.001 BETWEEN 1_000.25 AND 1_000.75", "pass:"),
        ("query", "SELECT * FROM (SELECT v ISNULL, v NOTNULL FROM t) AS a(b, c) WHERE c AND NOT b", "fail:"),
        ("expression", "18_24 >= 0", "error:"),
        ("query", "SELECT * FROM t WHERE v < (SELECT 1_000_00)", "error:"),
        ("expression", "d >= '01/01/25'", "error:"),
        ("expression", "d >= DATE '31-12-24'", "error:"),
        ("expression", "n >= 2025-01-01", "warn:"),
        ("expression", "d >= '2024-01-01' AND v = 2025-1525", "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", &sql(key, text)), &[status]);
    }
}

#[test]
fn a_local_time_that_is_read_as_utc_is_not_fresh_in_silence() {
    let folder = Folder::new().with("t.csv", "at\n2026-01-01 03:00:00\n");
    let (dataset, check) =
        ("path: t.csv, time: {field: at, timezone: Asia/Tokyo}", "rule: freshness, field: at, max_age: 1h");
    assert_has(&outcome(&folder, dataset, check), &["warn:", "read.timezone"]);
    assert_has(&outcome(&folder, &format!("{dataset}, read: {{timezone: Asia/Tokyo}}"), check), &["fail:"]);
    assert_has(&outcome(&folder, &dataset.replace("Asia/Tokyo", "America/Lima"), check), &["pass:"]);
    folder.write("t.csv", "at\n2026-01-01 00:00:02\n");
    assert_has(&outcome(&folder, dataset, check), &["pass:"]);
}

#[test]
fn a_stray_row_of_today_does_not_hide_a_load_at_local_midnight() {
    let rows = format!("at,v\n{}2026-01-01 00:00:00,1\n", "2025-12-31 00:00:00,\n".repeat(20));
    let dataset = "path: t.csv, time: {field: at, timezone: Europe/Berlin}, read: {timezone: Europe/Berlin}";
    assert_has(
        &outcome(&Folder::new().with("t.csv", rows), dataset, "rule: not_null, field: v, recent: 1d"),
        &["warn:"],
    );
}

#[test]
fn a_tolerance_is_not_applied_to_text_that_has_been_rounded() {
    let folder = Folder::new().with("t.csv", "id,v\n1,10\n");
    let check = "rule: data_diff, target: {dataset: u}, key: [id], tolerance: {v: 0.01}";
    for (text, status) in [("10.49", "fail:"), ("10.01", "pass:")] {
        folder.write("u.jsonl", format!("{{\"id\":1,\"v\":\"{text}\"}}\n"));
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {v: decimal}}", check), &[status]);
    }
}

#[test]
fn a_cast_drops_no_offset_in_silence() {
    let folder = Folder::new().with("t.csv", "id,at\n1,2025-12-31T23:30:00+09:00\n");
    for (sql, status) in [
        ("CAST(at AS TIMESTAMP)", "warn:"),
        ("STRPTIME(at, ''%Y-%m-%dT%H:%M:%S%z'')", "fail:"),
        ("CAST(LEFT(at, 19) AS TIMESTAMP)", "pass:"),
    ] {
        let dataset = format!("path: t.csv, read: {{types: {{at: text}}}}, computed: {{seen: '{sql}'}}");
        assert_has(&outcome(&folder, &dataset, "rule: freshness, field: seen, max_age: 2h"), &[status]);
    }
    for (day, status) in [("2025-12-31 20:00:00", "warn:"), ("2020-01-01", "pass:")] {
        let check = sql("expression", &format!("CAST(at AS TIMESTAMP) > '{day}'"));
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {at: text}}", &check), &[status]);
    }
    for (offset, status) in [("+09:00", "warn:"), ("+0530", "warn:"), ("-00:30", "warn:"), ("+00:10", "pass:")] {
        folder.write("t.csv", format!("id,at\n1,2025-12-31T23:30:00{offset}\n"));
        let windows = ["2025-12-31 14:30", "2025-12-31 18:00", "2026-01-01 00:00"].map(|start| {
            format!("CAST(at AS TIMESTAMP) NOT BETWEEN '{start}' AND TIMESTAMP '{start}' + INTERVAL 1 MINUTE")
        });
        let check = sql("expression", &windows.join(" AND "));
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {at: text}}", &check), &[status]);
    }
}

#[test]
fn a_number_or_a_pattern_that_cannot_mean_its_field_is_told() {
    let folder = Folder::new().with("t.csv", "note,2024\na test order,-5\n");
    for (check, status) in [
        (&*sql("expression", "2024 >= 0"), "warn:"),
        (&sql("expression", "\"2024\" >= 0"), "fail:"),
        (&sql("expression", "2025 >= 0"), "pass:"),
        (r"rule: regex, field: note, not_pattern: '\\btest\\b'", "warn:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", check), &[status]);
    }
}

#[test]
fn a_long_id_in_text_is_not_the_float_that_it_became_in_silence() {
    let folder = Folder::new().with("t.csv", "id,v\n1,1234567890123456768\n2,1.1e25\n");
    for (text, status) in [("1234567890123456789", "warn:"), ("1.234567890123456768e18", "pass:")] {
        folder.write("u.jsonl", format!("{{\"id\":1,\"v\":\"{text}\"}}\n{{\"id\":2,\"v\":\"1.1e25\"}}\n"));
        let check = "rule: data_diff, target: {dataset: u}, key: [id]";
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {v: float}}", check), &[status]);
    }
}

#[test]
fn a_timestamp_keeps_or_loses_its_zone_on_every_way_to_at_time_zone() {
    let folder = Folder::new().with("t.csv", "zoned,plain\n2026-01-09T22:00:00Z,2026-01-09 22:00:00\n");
    let dataset = "path: t.csv, computed: {instant: plain AT TIME ZONE 'UTC', clock: zoned AT TIME ZONE 'UTC'}";
    // In UTC, New York's clock shows 17:00 at that instant, and shows 22:00 at 03:00.
    for (value, hour) in [
        ("zoned", 17),
        ("instant", 17),
        ("COALESCE(zoned, NULL) + INTERVAL 1 DAY", 17),
        ("(SELECT MAX(zoned) FROM t)", 17),
        ("DATE_TRUNC('day', NOW())", 19),
        ("plain", 3),
        ("clock", 3),
        ("zoned::timestamp", 3),
        ("CASE WHEN zoned IS NOT NULL THEN plain END", 3),
        ("CASE zoned WHEN zoned THEN plain END", 3),
        ("MAX(plain) OVER (PARTITION BY zoned ORDER BY zoned)", 3),
        ("STRPTIME('2026-01-09 23:00 +0100', '%Y-%m-%d %H:%M %z')", 17),
        ("DATE '2026-01-09'", 5),
        ("DATE '2026-01-09' + INTERVAL 1 DAY", 5),
    ] {
        let is_other = |value: &str| format!("HOUR(({value}) AT TIME ZONE 'America/New_York') <> {hour}");
        let inner = format!("SELECT {value} AS v FROM t");
        let mut queries = vec![format!("SELECT 1 FROM (SELECT {} AS odd FROM t) WHERE odd", is_other(value))];
        for inner in [inner.clone(), format!("SELECT * FROM ({inner} UNION ALL {inner})")] {
            queries.push(format!("SELECT 1 FROM ({inner}) WHERE {}", is_other("v")));
        }
        for query in queries {
            assert!(outcome(&folder, dataset, &sql("query", &query)).starts_with("pass:"), "{query}");
        }
    }
    folder.write("t.jsonl", r#"{"event": {"at": "2026-01-09T22:00:00Z"}}"#);
    for (dataset, field) in [(dataset, "instant"), ("path: t.jsonl", "event.at")] {
        let check = sql("expression", &format!("HOUR({field} AT TIME ZONE 'America/New_York') = 17"));
        assert_has(&outcome(&folder, dataset, &check), &["pass:"]);
    }
}

#[test]
fn habits_from_other_tools_are_no_pass() {
    let folder = Folder::new().with("t.csv", "n,v\n1,bob9\n900,\n");
    for (check, status) in [
        ("rule: percentile, field: n, at: 0.95, must_be: {below: 100}", "warn:"),
        ("rule: percentile, field: n, at: 0.95%, must_be: {below: 100}", "pass:"),
        ("rule: percentile, field: n, at: 0.5, must_be: {above: 0}", "pass:"),
        ("rule: valid_values, field: v, disallowed: [null, x]", "warn:"),
        ("rule: valid_values, field: v, disallowed: [null, x], nulls: pass", "pass:"),
        (&sql("expression", "v NOT LIKE '%[0-9]%'"), "warn:"),
        (&sql("expression", "v NOT LIKE '%[test]%'"), "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", check), &[status]);
    }
}
