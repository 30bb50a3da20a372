//! Values that a check was written to see, and that would reach it as NULL or as other values.

use polars::prelude::*;
use rust_xlsxwriter::Workbook;

use crate::doubtful_passes::outcome;
use crate::input::parquet;
use crate::support::{Folder, assert_has};

fn expression(sql: &str) -> String {
    format!("rule: expression, expression: \"{sql}\"")
}

#[test]
fn try_cast_does_not_drop_numbers_and_dates_in_silence() {
    for (odd, ty, low, status) in [
        ("\"1,250.00\"", "DOUBLE", "5", "warn:"),
        ("\"12,5\"", "DOUBLE", "5", "warn:"),
        ("$1250", "DOUBLE", "5", "warn:"),
        ("3000000000", "INT", "5", "warn:"),
        ("pending", "DOUBLE", "5", "pass:"),
        ("12/31/2035", "DATE", "'2025-12-01'", "warn:"),
        ("31 Dec 2035", "DATE", "'2025-12-01'", "warn:"),
        ("2025-02-30", "DATE", "'2025-12-01'", "pass:"),
    ] {
        let folder = Folder::new().with("t.csv", format!("id,v\n1,{}\n2,soon\n3,{odd}\n", low.trim_matches('\'')));
        let (dataset, cast) = ("path: t.csv, read: {types: {v: text}}", format!("TRY_CAST(v AS {ty})"));
        assert_has(&outcome(&folder, dataset, &expression(&format!("{cast} <= {low}"))), &[status]);
        let query = format!("rule: custom_sql, query: \"SELECT id FROM t WHERE {cast} > {low}\"");
        assert_has(&outcome(&folder, dataset, &query), &[status]);
        let computed = format!("{dataset}, computed: {{n: '{cast}'}}");
        assert_has(&outcome(&folder, &computed, &expression(&format!("n <= {low}"))), &[status]);
        assert_has(&outcome(&folder, dataset, &expression(&format!("COALESCE({cast}, {low}) <= {low}"))), &[status]);
    }
}

#[test]
fn a_test_for_blanks_warns_where_the_file_cannot_tell_them_from_null() {
    let folder = Folder::new().with("t.csv", "\"s\",\"full\"\n\"a\",\"x\"\n\"\",\"y\"\n");
    for (check, status) in [
        (&*expression("s <> ''"), "warn:"),
        ("rule: valid_values, field: s, disallowed: ['']", "warn:"),
        ("rule: string_length, field: s, must_be: {at_least: 1}", "warn:"),
        ("rule: custom_sql, query: \"SELECT * FROM t WHERE s = ''\"", "warn:"),
        ("rule: string_length, field: s, must_be: {at_most: 9}", "pass:"),
        ("rule: string_length, field: full, must_be: {at_least: 1}", "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", check), &[status]);
    }
    assert_has(&outcome(&folder, "path: t.csv, read: {empty_is_null: all}", &expression("s <> ''")), &["pass:"]);
}

#[test]
fn sql_that_cannot_fail_by_a_slip_is_no_pass() {
    let folder = Folder::new().with("t.csv", "id,name\n1,x9\n2,\n").with("u.jsonl", "{\"code\": 7}\n");
    for sql in ["name IN ('a', NULL)", "name <> NULL", "'name' IS NOT NULL", "'name' <> 'x9'", "'name' NOT LIKE 'x%'"] {
        assert_has(&outcome(&folder, "path: t.csv", &expression(sql)), &["warn:"]);
        let query = format!("rule: custom_sql, query: \"SELECT * FROM t WHERE NOT ({sql})\"");
        assert_has(&outcome(&folder, "path: t.csv", &query), &["warn:"]);
    }
    for sql in ["id IS DISTINCT FROM NULL", "COALESCE(id, NULL) > 0", "name <> 'name'", "'eu' IS NOT NULL"] {
        assert_has(&outcome(&folder, "path: t.csv", &expression(sql)), &["pass:"]);
    }
    let outer = "rule: custom_sql, query: SELECT * FROM t WHERE id NOT IN (SELECT id FROM u)";
    assert_has(&outcome(&folder, "path: t.csv", outer), &["error:", "outer row"]);
    assert_has(&outcome(&folder, "path: t.csv", r"rule: regex, field: name, not_pattern: '\\d'"), &["warn:"]);
}

#[test]
fn a_format_that_says_utc_or_has_a_fraction_is_read_so() {
    for (format, text, time) in [
        ("%d/%m/%Y %H:%M %Z", "01/12/2025 09:00 UTC", "09:00:00"),
        ("%d/%m/%Y %H:%MZ", "01/12/2025 09:00Z", "09:00:00"),
        ("%d/%m/%Y %H:%M MEZ", "01/12/2025 09:00 MEZ", "00:00:00"),
        ("%d/%m/%Y %H:%M", "01/12/2025 09:00", "00:00:00"),
        ("%d/%m/%Y %H:%M:%S,%f", "\"01/12/2025 09:00:00,25\"", "00:00:00.25"),
    ] {
        let folder = Folder::new().with("t.csv", format!("id,at\n1,{text}\n"));
        let dataset = format!("path: t.csv, read: {{timezone: Asia/Tokyo, date_format: '{format}'}}");
        assert_has(
            &outcome(&folder, &dataset, &expression(&format!("at = TIMESTAMP '2025-12-01 {time}'"))),
            &["pass:"],
        );
    }
}

#[test]
fn stored_values_of_another_spelling_or_type_are_told_apart() {
    let folder = Folder::new()
        .with("us.parquet", parquet(df!["day" => ["12/30/2025"], "iso" => ["2025-12-30"]].unwrap(), None))
        .with("t.csv", "k\n9007199254740993\n")
        .with("u.jsonl", "{\"k\": 9.007199254740992e15}\n{\"k\": 1e-3}\n")
        .with("mixed/1.parquet", parquet(df!["v" => [1i64]].unwrap(), None))
        .with("mixed/2.parquet", parquet(df!["v" => [1.5]].unwrap(), None));
    let forbidding = |field: &str| format!("rule: valid_values, field: {field}, disallowed: ['2025-12-30']");
    for check in [expression("day <> '2025-12-30'"), forbidding("day")] {
        assert_has(&outcome(&folder, "path: us.parquet", &check), &["error:", "12/30/2025"]);
    }
    assert_has(&outcome(&folder, "path: us.parquet", &forbidding("iso")), &["fail:"]);
    let found = "rule: reference, field: k, target: {dataset: u}";
    assert_has(&outcome(&folder, "path: t.csv", found), &["error:", "2^53"]);
    assert_has(&outcome(&folder, "path: mixed", "rule: schema, columns: {v: float}"), &["warn:", "1.parquet"]);
    assert_has(&outcome(&folder, "path: mixed", "rule: schema, columns: {v: any}"), &["pass:"]);
}

#[test]
fn a_conversion_by_a_format_or_to_a_narrow_type_does_not_drop_values_in_silence() {
    let folder = Folder::new().with("t.csv", "v,n\n2025-12-01,1\n12/01/2025,99999999999\nsoon,2\n");
    let (iso, us) = ("TRY_STRPTIME(v, '%Y-%m-%d')", "TRY_STRPTIME(v, '%m/%d/%Y')");
    for (sql, status) in [
        (format!("{iso} < '2026-01-01'"), "warn:"),
        (format!("{us} < '2026-01-01'"), "warn:"),
        (format!("COALESCE({iso}, {us}) < '2026-01-01'"), "pass:"),
        ("TRY_CAST(n AS INT) < 100".to_owned(), "warn:"),
        ("TRY_CAST(n AS DOUBLE) > 0".to_owned(), "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {v: text}}", &expression(&sql)), &[status]);
    }
}

#[test]
fn a_query_or_a_target_that_cannot_fail_is_no_pass() {
    let folder = Folder::new().with("t.csv", "id,boss\n1,9\n2,1\n").with("u.jsonl", "{\"k\": 1}\n{\"k\": null}\n");
    let query = |sql: &str| format!("rule: custom_sql, query: \"{sql}\"");
    let counts = query("SELECT COUNT(*) FROM t GROUP BY id") + ", must_be: {at_most: 5}";
    for (check, status) in [
        (&*query("SELECT * FROM t WHERE id NOT IN (SELECT k FROM u)"), "warn:"),
        (&query("SELECT * FROM t WHERE id = 1 AND id NOT IN (SELECT k FROM u WHERE k > 0)"), "pass:"),
        (&counts, "warn:"),
        (&format!("{counts}, returns: rows"), "pass:"),
        ("rule: reference, field: boss, target: {dataset: t}", "warn:"),
        ("rule: reference, field: boss, target: {dataset: t, field: id}", "fail:"),
        ("rule: data_diff, target: {dataset: t}", "warn:"),
        ("rule: row_count_reconciliation, target: {dataset: t}", "warn:"),
        ("rule: row_count_reconciliation, filter: id = 1, target: {dataset: t, filter: id = 2}", "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", check), &[status]);
    }
}

#[test]
fn what_an_export_writes_in_place_of_a_value_is_no_value_in_silence() {
    for (csv, check, status) in [
        ("\"v\",\"x\"\n\"a\",1.5\n\"\",\"\"\n", "rule: not_null, field: v", "warn:"),
        ("\"v\",\"x\"\n\"a\",1.5\n\"\",\n", "rule: not_null, field: v", "pass:"),
        ("id,v\n\n(0 rows affected)\n", "rule: row_count, must_be: {above: 0}", "warn:"),
        ("id,v\n1,true\n", "rule: valid_values, field: v, allowed: ['yes', 'no']", "warn:"),
        ("id,v\n1,TRUE\n", "rule: valid_values, field: v, allowed: [true]", "pass:"),
    ] {
        assert_has(&outcome(&Folder::new().with("t.csv", csv), "path: t.csv", check), &[status]);
    }
    let folder = Folder::new().with("t.csv", format!("\"v\",\"x\"\n{}\"\",\"\"\n", "\"a\",1.5\n".repeat(50)));
    assert_has(&folder.run(&["init", "t.csv"]).stdout, &["empty_is_null: all"]);
    let mut streams = Vec::new();
    for value in [1i64, -1] {
        IpcStreamWriter::new(&mut streams).finish(&mut df!["v" => [value]].unwrap()).unwrap();
    }
    let found = outcome(&Folder::new().with("t.arrow", streams), "path: t.arrow", "rule: not_null, field: v");
    assert_has(&found, &["error:", "another stream"]);
}

#[test]
fn a_diff_says_where_it_may_have_missed_a_change() {
    for (old, new, flags, words) in [
        ("id,v\n1,1.10\n2,1.9\n", "id,v\n1,1.1\n2,1.9\n", &[][..], "one number"),
        ("a,b,5\nc,d,6\n", "a,b,50\nc,d,60\n", &[], "no header"),
        ("visits,v\n1,a\n2,a\n", "visits,v\n1,a\n4,a\n", &["--changes", "changed"], "is a guess"),
    ] {
        let folder = Folder::new().with("a.csv", old).with("b.csv", new);
        let report = folder.run(&[&["diff", "a.csv", "b.csv", "--format", "json"], flags].concat()).json();
        assert_eq!(report["checks"][0]["status"], "warn", "{words}");
        assert_has(&report["checks"][0]["notes"].to_string(), &[words]);
    }
}

#[test]
fn a_lost_value_that_is_left_out_or_looked_at_is_no_doubt() {
    let folder = Folder::new().with("t.csv", "kind,v\nprice,5\nhost,10.0.0.1\nword,none\n");
    let (dataset, cast) = ("path: t.csv, computed: {n: TRY_CAST(v AS DOUBLE)}", "TRY_CAST(v AS DOUBLE)");
    let query = |sql: &str| format!("rule: custom_sql, query: \"{sql}\"");
    for check in [
        expression(&format!("{cast} > 0")) + ", filter: kind = 'price'",
        expression(&format!("{cast} IS NULL OR {cast} > 0")),
        query(&format!("SELECT * FROM t WHERE kind = 'price' AND {cast} < 0")),
        query(&format!("SELECT * FROM (SELECT {cast} AS m FROM t WHERE kind = 'price') AS p WHERE m < 0")),
        "rule: null_percentage, field: n, must_be: {below: 90}".to_owned(),
        "rule: range, field: n, must_be: {above: 0}, nulls: fail, max_failures: 2".to_owned(),
    ] {
        assert_has(&outcome(&folder, dataset, &check), &["pass:"]);
    }
    assert_has(&outcome(&folder, dataset, "rule: sum, field: n, must_be: {below: 9}"), &["warn:"]);
}

#[test]
fn a_phone_number_in_text_is_found_in_the_usual_groups() {
    let found = |text: &str| {
        let folder = Folder::new().with("t.csv", format!("note\nsee {text} now\n"));
        outcome(&folder, "path: t.csv", "rule: format, field: note, not_contains: [phone]").starts_with("fail")
    };
    for phone in
        ["020-7946-0958", "(020) 7946 0958", "079 123 45 67", "138 0013 8000", "98765 43210", "(11) 91234-5678"]
    {
        assert!(found(phone), "{phone}");
    }
    for other in ["01-12-2025", "01.12.2025 10:30", "1 250 000", "(2025) 1234567"] {
        assert!(!found(other), "{other}");
    }
}

#[test]
fn the_only_column_may_write_its_nulls_in_quotes() {
    let folder = Folder::new().with("t.csv", "city\nOslo\n\"\"\nLima\n");
    assert_has(&outcome(&folder, "path: t.csv", "rule: not_null, field: city"), &["warn:", "empty_is_null"]);
    assert_has(&outcome(&folder, "path: t.csv, read: {empty_is_null: all}", "rule: not_null, field: city"), &["fail:"]);
}

#[test]
fn blanks_among_data_that_is_all_in_quotes_may_be_nulls() {
    let folder = Folder::new().with("t.csv", "id,city\n\"1\",\"Oslo\"\n\"2\",\"\"\n");
    assert_has(&outcome(&folder, "path: t.csv", "rule: not_null, field: city"), &["warn:", "empty_is_null"]);
}

#[test]
fn a_member_of_an_object_that_was_written_as_a_string_is_not_null_in_silence() {
    let rows = [r#"{"v": 1}"#, r#""{\"v\": -1}""#];
    let folder = Folder::new().with("t.jsonl", rows.map(|u| format!("{{\"p\": {{\"u\": {u}}}}}\n")).concat());
    let check = "rule: range, field: p.u.v, must_be: {above: 0}";
    assert_has(&outcome(&folder, "path: t.jsonl", check), &["error:", "written as a string"]);
}

#[test]
fn what_only_looks_like_a_phone_number_is_none() {
    let is_phone = |text: &str| {
        let folder = Folder::new().with("t.csv", format!("v\n{text}\n+1 415 555 2671\n"));
        outcome(&folder, "path: t.csv", "rule: format, field: v, is: phone").starts_with("pass")
    };
    assert_eq!(["4155552672.0", "2025-01-31", "31.01.2025", "192.168.1.1"].map(is_phone), [false; 4]);
    assert_eq!(["415.555.2670", "32.12.34.56", "01.23.45.67.89", "2025-0131"].map(is_phone), [true; 4]);
}

#[test]
fn a_list_without_its_brackets_is_not_taken_for_one_value() {
    let folder = Folder::new().with("t.csv", "id,v\n1,none\n");
    let run = |dataset: &str, check: &str| {
        let check = format!("- rule: {check}\n        field: v\n        tags: gate, nightly");
        folder.write(
            "rowcall.yaml",
            format!("version: 1\ndatasets:\n  t:\n    path: t.csv\n{dataset}    checks:\n      {check}\n"),
        );
        folder.run(&["check", "--strict", "--select", "tag:nightly"])
    };
    assert_has(&run("", "valid_values\n        disallowed: N/A, none").stdout, &["put its values in [ ]"]);
    assert_eq!(run("", "valid_values\n        disallowed: 'N/A, none'").code, 0);
    assert_eq!(run("    read:\n      null_values: N/A, none\n", "not_null").code, 1);
}

#[test]
fn a_lost_value_is_found_behind_a_datasets_filter_a_subquery_and_a_union() {
    let folder = Folder::new().with("t.csv", "id,amt,j\n1,\"1,250.00\",{}\n2,none,{}\n3,150,{}\n");
    folder.write("u.jsonl", r#"{"id": 1, "j": "{\"k\": 1}"}"#.to_owned() + "\n{\"id\": null}\n");
    let filtered = "path: t.csv, filter: TRY_CAST(amt AS DOUBLE) > 100";
    assert_has(&outcome(&folder, filtered, "rule: not_null, field: id"), &["warn:", "a conversion makes NULL"]);
    let large = "WHERE TRY_CAST(amt AS DOUBLE) > 1000";
    let known = "SELECT id FROM t WHERE id > 3 AND id NOT IN (SELECT id FROM c)";
    for (query, status) in [
        (format!("WITH s AS (SELECT NULLIF(amt, 'none') AS amt FROM t) SELECT * FROM s {large}"), "warn:"),
        (format!("WITH s AS (SELECT TRIM(amt) AS amt FROM t WHERE id > 1) SELECT * FROM s {large}"), "pass:"),
        (format!("SELECT * FROM (SELECT amt FROM t WHERE id > 1 UNION ALL SELECT amt FROM t) {large}"), "warn:"),
        (format!("WITH c AS (SELECT * FROM u) {known}"), "warn:"),
        (format!("WITH c AS (SELECT * FROM u WHERE id IS NOT NULL) {known}"), "pass:"),
        (format!("WITH c AS (SELECT * FROM u WHERE id > 0) {known}"), "pass:"),
        (format!("WITH c AS (SELECT * FROM u ORDER BY id LIMIT 1) {known}"), "pass:"),
        (format!("WITH c AS (SELECT * FROM u WHERE id IN (SELECT id FROM t)) {known}"), "pass:"),
        (known.replace("FROM c", "FROM t UNION SELECT id FROM u"), "warn:"),
        (known.replace("FROM c", "FROM u QUALIFY ROW_NUMBER() OVER (PARTITION BY id) = 1"), "warn:"),
        (format!("SELECT * FROM (SELECT amt FROM t UNION ALL SELECT '0') {large}"), "warn:"),
        (
            "WITH a AS (SELECT * FROM t WHERE id = 3), b AS (SELECT * FROM t WHERE id = 1) \
             SELECT a.id FROM a, b WHERE TRY_CAST(b.amt AS DOUBLE) > 2 * TRY_CAST(a.amt AS DOUBLE)"
                .to_owned(),
            "warn:",
        ),
        ("SELECT * FROM (SELECT j FROM t UNION ALL SELECT j FROM u) WHERE j ->> 'k' = '2'".to_owned(), "pass:"),
        ("WITH s AS (SELECT PARSE_JSON(j) AS p FROM t) SELECT * FROM s WHERE p:k::int = 1".to_owned(), "warn:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", &format!("rule: custom_sql, query: \"{query}\"")), &[status]);
    }
}

#[test]
fn a_key_of_an_encoded_variant_is_not_taken_for_absent() {
    for (name, status) in [("metadata", "warn:"), ("other", "pass:")] {
        let inside = df!(name => [b"\x01".as_slice()], "value" => [b"\x02".as_slice()]).unwrap();
        let frame = DataFrame::new(1, vec![inside.into_struct("v".into()).into_column()]).unwrap();
        let folder = Folder::new().with("t.parquet", parquet(frame, None));
        assert_has(&outcome(&folder, "path: t.parquet", &expression("v:ssn IS NULL")), &[status]);
    }
}

#[test]
fn an_iso_date_is_not_sought_among_dates_without_dashes() {
    for (days, status) in [(["20250310", "20250311"], "error:"), (["20250310", "2025-03-10"], "pass:")] {
        let folder = Folder::new().with("t.parquet", parquet(df!("ds" => days, "v" => [1, 1]).unwrap(), None));
        for test in ["ds <> '2025-03-10'", "TRIM(ds) <> '2025-03-10'", "ds NOT LIKE '2025-03%'"] {
            assert_has(&outcome(&folder, "path: t.parquet", &expression(&format!("{test} OR v > 0"))), &[status]);
        }
    }
}

#[test]
fn a_folder_named_null_is_no_value_in_silence() {
    let folder = Folder::new().with("t/r=NULL/1.csv", "v,w\n1,2\n").with("t/r=eu/1.csv", "v,w\n1,2\n");
    for (read, status) in [("", "warn:"), ("null_values: ['NULL']", "fail:"), ("types: {r: text}", "pass:")] {
        assert_has(&outcome(&folder, &format!("path: t, read: {{{read}}}"), "rule: not_null, field: r"), &[status]);
    }
    assert_has(&outcome(&folder, "path: t, filter: r = 'eu'", "rule: not_null, field: r"), &["pass:"]);
    assert_has(&outcome(&folder, "path: t", "rule: null_count, field: r, must_be: {equal: 0}"), &["warn:"]);
}

#[test]
fn an_answers_errors_and_links_are_not_its_records() {
    for (body, read, status) in [
        (r#"{"success": false, "errors": [{"code": 1}]}"#, "", "warn:"),
        (r#"{"error": {"errors": [{"code": 1}]}}"#, "", "warn:"),
        (r#"{"orders": [], "links": [{"rel": "self"}]}"#, "", "warn:"),
        (r#"{"count": 0, "orders": null, "links": [{"rel": "self"}]}"#, "", "warn:"),
        (r#"{"detail": [{"loc": ["query"], "msg": "field required"}]}"#, "", "warn:"),
        (r#"{"code": 3, "message": "bad", "details": [{"reason": "x"}]}"#, "", "warn:"),
        (r#"{"statusCode": 401, "message": "Unauthorized"}"#, "", "warn:"),
        (r#"{"batch": 7, "details": [{"id": 1}]}"#, "", "pass:"),
        (r#"{"links": [{"url": "a"}]}"#, "records: links", "pass:"),
        (r#"{"orders": [{"id": 1}], "links": []}"#, "", "pass:"),
        (r#"{"messages": [{"id": 1}], "errors": []}"#, "", "pass:"),
        (r#"{"errors": [{"code": 1}]}"#, "records: errors", "pass:"),
    ] {
        let (folder, dataset) = (Folder::new().with("t.json", body), format!("path: t.json, read: {{{read}}}"));
        assert_has(&outcome(&folder, &dataset, "rule: row_count, must_be: {above: 0}"), &[status]);
    }
}

#[test]
fn a_member_that_is_text_only_in_some_rows_is_not_text_to_schema() {
    for (other, status) in [("12", "warn:"), ("[1]", "warn:"), (r#""12""#, "pass:"), ("null", "pass:")] {
        let rows = format!("{{\"c\": {{\"zip\": \"N1\"}}}}\n{{\"c\": {{\"zip\": {other}}}}}\n");
        let folder = Folder::new().with("t.jsonl", rows);
        assert_has(&outcome(&folder, "path: t.jsonl", "rule: schema, columns: {c.zip: text}"), &[status]);
    }
}

#[test]
fn a_serial_number_among_date_cells_is_no_pass_as_a_key() {
    let (mut workbook, format) = (Workbook::new(), rust_xlsxwriter::Format::new().set_num_format("yyyy-mm-dd"));
    let sheet = workbook.add_worksheet().write_row(0, 0, ["id", "d"]).unwrap().write_column(1, 0, [1, 2, 3]).unwrap();
    sheet.write_column_with_format(1, 1, [45658, 45659], &format).unwrap().write(3, 1, 45658).unwrap();
    let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
    assert_has(&outcome(&folder, "path: t.xlsx", "rule: unique, field: d"), &["warn:", "in several ways"]);
}

#[test]
fn bigquerys_date_diff_counts_whole_days_between_instants() {
    for (zone, status) in [("Z", "fail:"), ("", "pass:")] {
        let folder = Folder::new().with("t.csv", format!("a,b\n2025-01-01T23:00:00{zone},2025-01-02T01:00:00{zone}\n"));
        let by_type =
            "DATE_DIFF(CAST(b AS DATETIME), DATETIME(a), DAY) - DATE_DIFF(TIMESTAMP(b), TIMESTAMP(a), DAY) = 1";
        assert_has(&outcome(&folder, "path: t.csv, written_for: bigquery", &expression(by_type)), &["pass:"]);
        let check = expression("DATE_DIFF(b, a, DAY) = 1");
        assert_has(&outcome(&folder, "path: t.csv, written_for: bigquery", &check), &[status]);
    }
}

#[test]
fn a_result_that_comes_out_constant_can_stand_beside_a_column() {
    let folder = Folder::new().with("t.csv", "id,i\n1,1\n2,2\n");
    let query = "SELECT SUM(NULLIF(MONTH(DATE '2025-01-31'), COALESCE(2.5, i))) OVER (ORDER BY i, id) AS v FROM t";
    let check = format!("rule: custom_sql, query: \"SELECT * FROM ({query}) WHERE v NOT IN (1, 2)\"");
    assert_has(&outcome(&folder, "path: t.csv", &check), &["pass:"]);
}

#[test]
fn a_uuid_in_capitals_is_not_absent_in_silence() {
    let id = "0a1b2c3d-1111-4222-8333-44445555ffff";
    let folder = Folder::new().with("u.jsonl", format!("{{\"k\": \"{id}\"}}\n"));
    for (own, status) in [(id.to_uppercase(), "warn:"), (id.to_owned(), "fail:"), (id.replace('f', "e"), "pass:")] {
        folder.write("t.csv", format!("k\n{own}\n"));
        for dataset in ["path: t.csv", "path: t.csv, read: {types: {k: text}}"] {
            assert_has(&outcome(&folder, dataset, "rule: not_exists_in, field: k, target: {dataset: u}"), &[status]);
        }
    }
}
