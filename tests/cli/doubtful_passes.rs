//! Checks that would pass on only a part of what their author had in mind.

use polars::prelude::*;
use rust_xlsxwriter::{Formula, Workbook};

use crate::input::parquet;
use crate::support::{Folder, assert_has};

/// The status of the one check, then its error, notes and messages.
pub fn outcome(folder: &Folder, dataset: &str, check: &str) -> String {
    let suite = format!("version: 1\ndatasets:\n  u: {{path: u.jsonl}}\n  t: {{{dataset}, checks: [{{{check}}}]}}\n");
    folder.write("rowcall.yaml", suite);
    let check = &folder.report()["checks"][0];
    format!("{}: {} {} {}", check["status"].as_str().unwrap(), check["error"], check["notes"], check["anomalies"])
}

#[test]
fn a_group_that_the_filter_empties_is_no_pass() {
    let folder = Folder::new().with("t.csv", "g,paid,v\na,true,1\nb,false,1\n");
    let by_group = |rest: &str| outcome(&folder, "path: t.csv", &format!("group_by: [g], {rest}"));
    for metric in ["rule: row_count", "rule: sum, field: v"] {
        let check = format!("{metric}, must_be: {{at_least: 1}}");
        assert_has(&by_group(&format!("{check}, filter: paid")), &["warn:", "no row in 1 group"]);
        for meant in ["filter: paid, min_rows: 1", "filter: g = 'a'", "filter: v > 0"] {
            assert_has(&by_group(&format!("{check}, {meant}")), &["pass:"]);
        }
        assert_has(&by_group(&format!("{metric}, must_be: {{at_most: 5}}, filter: paid")), &["pass:"]);
        assert_has(&by_group(&format!("{check}, filter: g <> 'test' AND paid")), &["warn:"]);
        assert_has(&by_group(&format!("{check}, filter: g <> 'b' AND paid")), &["pass:"]);
    }
    assert_has(&by_group("rule: required_values, field: v, values: [1], filter: paid"), &["warn:"]);
    for (filter, status) in [("", "warn:"), (", filter: g <> 'c'", "pass:")] {
        let check = format!("rule: row_count, must_be: {{at_least: 1}}, group_by: [g]{filter}");
        assert_has(&outcome(&folder, "path: t.csv, filter: \"g IN ('a', 'c')\"", &check), &[status]);
    }
    assert_has(&by_group("rule: average, field: v, must_be: {at_least: 1}, filter: paid"), &["pass:"]);
}

#[test]
fn a_partition_without_rows_is_a_group() {
    let folder = Folder::new().with("t/g=a/1.csv", "v,w\n1,2\n").with("t/g=b/1.csv", "v,w\n");
    let check = "rule: row_count, must_be: {at_least: 1}, group_by";
    for group_by in ["[g]", "[_file]", "[g, _file]"] {
        assert_has(&outcome(&folder, "path: t", &format!("{check}: {group_by}")), &["fail:", "b"]);
    }
    assert_has(&outcome(&folder, "path: t, filter: g = 'a'", &format!("{check}: [g]")), &["pass:"]);
    assert_has(&outcome(&folder, "path: t", &format!("{check}: [g], filter: g <> 'b'")), &["pass:"]);
    assert_has(&outcome(&folder, "path: t, filter: g <> 'c'", &format!("{check}: [g]")), &["fail:"]);
    folder.write("t/g=b/2.csv", "v,w\n1,2\n");
    assert_has(&outcome(&folder, "path: t", &format!("{check}: [g]")), &["pass:"]);
}

#[test]
fn a_code_is_not_matched_by_the_number_that_it_became() {
    let numbers = parquet(df!("zip" => [2134i64], "month" => [2i64]).unwrap(), None);
    let folder = Folder::new().with("t.parquet", numbers).with("t.jsonl", "{\"zip\": 2134, \"month\": 2}\n");
    for dataset in ["path: t.parquet", "path: t.jsonl"] {
        for check in [
            "rule: valid_values, field: zip, allowed: ['02134']",
            "rule: expression, expression: zip = '02134'",
            "rule: expression, expression: \"zip IN ('10001', '02134')\"",
        ] {
            assert_has(&outcome(&folder, dataset, check), &["error:", "'02134'"]);
        }
        assert_has(&outcome(&folder, dataset, "rule: valid_values, field: month, allowed: [01, 02]"), &["pass:"]);
        let as_text = format!("{dataset}, read: {{types: {{zip: text}}}}");
        assert_has(&outcome(&folder, &as_text, "rule: valid_values, field: zip, allowed: ['02134']"), &["fail:"]);
    }
}

#[test]
fn a_spreadsheets_error_is_not_taken_for_a_value_in_silence() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row_matrix(0, 0, [["item", "owner"], ["nut", "stores"]]).unwrap();
    sheet.write(2, 0, "bolt").unwrap().write(2, 1, Formula::new("=NA()").set_result("#N/A")).unwrap();
    let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
    assert_has(&outcome(&folder, "path: t.xlsx", "rule: not_null, field: owner"), &["warn:", "row 3", "error #N/A"]);
    assert_has(&outcome(&folder, "path: t.xlsx", "rule: not_null, field: item"), &["pass:"]);
    let declared = "path: t.xlsx, read: {null_values: ['#N/A']}";
    assert_has(&outcome(&folder, declared, "rule: not_null, field: owner"), &["fail:"]);
}

#[test]
fn files_that_differ_in_their_columns_or_members_are_told_apart() {
    let with_members = |members: DataFrame| {
        parquet(DataFrame::new(1, vec![members.into_struct("p".into()).into_column()]).unwrap(), None)
    };
    let folder = Folder::new()
        .with("json/a.jsonl", "{\"id\": 1, \"p\": {\"x\": 1, \"y\": null}}\n")
        .with("json/b.jsonl", "{\"p\": {\"x\": 2}}\n")
        .with("structs/a.parquet", with_members(df!("x" => [1], "y" => [1]).unwrap()))
        .with("structs/b.parquet", with_members(df!("x" => [2]).unwrap()));
    for dataset in ["path: json", "path: structs"] {
        assert_has(&outcome(&folder, dataset, "rule: schema, columns: {p.y: any}"), &["fail:", "missing from", "/b."]);
        assert_has(&outcome(&folder, dataset, "rule: schema, columns: {p.x: integer}"), &["pass:"]);
    }
    assert_has(
        &outcome(&folder, "path: json", "rule: field_count, must_be: {equal: 2}"),
        &["warn:", "'id' is missing"],
    );
    assert_has(&outcome(&folder, "path: structs", "rule: field_count, must_be: {equal: 1}"), &["pass:"]);
}

#[test]
fn a_column_that_hides_a_member_is_no_pass() {
    let folder = Folder::new().with("t.jsonl", "{\"p.qty\": 1}\n{\"p\": {\"qty\": -1, \"n\": 1}}\n");
    let at_least_0 =
        |field| outcome(&folder, "path: t.jsonl", &format!("rule: range, field: {field}, must_be: {{at_least: 0}}"));
    assert_has(&at_least_0("p.qty"), &["warn:", "hides a member"]);
    assert_has(&at_least_0("p.n"), &["pass:"]);
}

#[test]
fn a_diff_by_members_says_when_those_are_not_all() {
    let record = |members: usize, last: u8| {
        let others: String = (1..members).map(|member| format!("\"m{member}\": 0, ")).collect();
        format!("{{\"id\": 1, \"p\": {{{others}\"last\": {last}}}}}\n")
    };
    let check = "rule: data_diff, key: [id], target: {dataset: u}, ignore: [p.m1]";
    for (members, last, more, expected) in
        [(3, 0, "", "pass:"), (3, 1, "", "fail:"), (250, 1, "", "warn:"), (3, 1, ", sensitive: [p]", "warn:")]
    {
        let folder = Folder::new().with("t.jsonl", record(members, 0)).with("u.jsonl", record(members, last));
        assert_has(&outcome(&folder, &format!("path: t.jsonl{more}"), check), &[expected]);
    }
}

#[test]
fn ids_that_a_float_has_rounded_are_no_pass() {
    let folder = Folder::new()
        .with("t.csv", "k,id\n1,9007199254740993\n2,1e+05\n")
        .with("u.jsonl", "{\"k\": 1, \"id\": 9007199254740992}\n{\"k\": 2, \"id\": 100000}\n");
    for check in [
        "rule: data_diff, key: [k], target: {dataset: u}",
        "rule: reference, field: id, target: {dataset: u, field: id}",
    ] {
        assert_has(&outcome(&folder, "path: t.csv", check), &["warn:", "round its whole numbers"]);
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {id: integer}}", check), &["fail:"]);
    }
}

#[test]
fn a_query_that_always_has_one_row_must_say_what_it_returns() {
    let folder = Folder::new().with("t.csv", "v\n-1\n-2\n-3\n");
    let query = |rest: &str| {
        outcome(&folder, "path: t.csv", &format!("rule: custom_sql, must_be: {{at_most: 2}}, query: {rest}"))
    };
    assert_has(&query("SELECT COUNT(*) FROM t"), &["error:", "returns: number"]);
    assert_has(&query("SELECT (SELECT COUNT(*) FROM t)"), &["error:", "returns: number"]);
    assert_has(&query("SELECT COUNT(*) FROM t, returns: number"), &["fail:"]);
    for few in [
        "SELECT COUNT(*) FROM t HAVING COUNT(*) > 1",
        "SELECT * FROM t LIMIT 2",
        "WITH c AS (SELECT COUNT(*) AS n FROM t) SELECT n FROM c WHERE n > 0",
    ] {
        assert_has(&query(few), &["error:", "returns at most"]);
    }
    assert_has(&query("SELECT * FROM t LIMIT 3"), &["fail:"]);
}

#[test]
fn a_workbook_says_what_it_has_not_calculated_or_not_read() {
    let mut workbook = Workbook::new();
    for (month, header) in [("January", ["id", "price", "margin"]), ("February", ["ID", "margin", "price "])] {
        let sheet = workbook.add_worksheet();
        sheet.write_row(0, 0, ["Month:", month]).unwrap().write_row(2, 0, header).unwrap();
        sheet.write_row(3, 0, [1, 10]).unwrap().write(3, 2, Formula::new("=B4-15")).unwrap();
    }
    let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
    let first = "path: t.xlsx, read: {sheet: Sheet1, skip_rows: 2}";
    let margin = "rule: range, field: margin, must_be: {at_least: 0}";
    for check in [margin, "rule: custom_sql, query: SELECT id FROM t WHERE margin < 0"] {
        assert_has(&outcome(&folder, first, check), &["warn:", "may never have been calculated"]);
    }
    assert_has(&outcome(&folder, &format!("{first}, filter: margin >= 0"), "rule: not_null, field: id"), &["warn:"]);
    assert_has(&outcome(&folder, first, "rule: custom_sql, query: SELECT * FROM t WHERE id < 0"), &["pass:"]);
    assert_has(
        &outcome(&folder, "path: t.xlsx, read: {skip_rows: 2}", "rule: not_null, field: id"),
        &["warn:", "'Sheet2'"],
    );
}

#[test]
fn a_json_path_that_leads_nowhere_is_no_pass() {
    let folder = Folder::new().with("t.jsonl", "{\"p\": {\"user\": {\"age\": 5}, \"Kind\": \"x\"}}\n");
    for (sql, expected) in [
        ("p['usr']['age']::int >= 0", "warn:"),
        ("p ->> 'kind' <> 'x'", "warn:"),
        ("p['user']['age']::int >= 0", "pass:"),
        ("(p ->> 'error') IS NULL", "pass:"),
    ] {
        for check in [
            format!("rule: expression, expression: \"{sql}\""),
            format!("rule: custom_sql, query: \"SELECT 1 FROM t WHERE NOT ({sql})\""),
        ] {
            assert_has(&outcome(&folder, "path: t.jsonl", &check), &[expected]);
        }
    }
}

#[test]
fn an_empty_answer_is_not_counted_by_its_links_or_errors() {
    for answer in [r#"{"results": [], "links": [{"rel": "self"}]}"#, r#"{"data": [], "errors": [{"code": 401}]}"#] {
        let folder = Folder::new().with("t.json", answer);
        assert_has(&outcome(&folder, "path: t.json", "rule: row_count, must_be: {above: 0}"), &["fail:"]);
    }
}

#[test]
fn a_partition_key_hides_no_value_and_no_file() {
    let folder = Folder::new().with("t/g=7/1.csv", "id,g\n1,7\n");
    assert_has(&outcome(&folder, "path: t", "rule: not_null, field: g"), &["pass:"]);
    for rows in ["id,g\n1,7\n2,\n", "id,g\n1,8\n"] {
        folder.write("t/g=7/1.csv", rows);
        assert_has(&outcome(&folder, "path: t", "rule: not_null, field: g"), &["warn:", "its own column"]);
        assert_has(&outcome(&folder, "path: t", "rule: not_null, field: id"), &["pass:"]);
    }
    let folder = Folder::new().with("t/g=7/1.csv", "id,v\n1,1\n").with("t/late.csv", "id,v\n,1\n");
    assert_has(&outcome(&folder, "path: t, filter: g > 0", "rule: not_null, field: id"), &["warn:", "late.csv"]);
    let folder = Folder::new().with("t/1.csv", "id,v\n1,1\n").with("t/2.csv", "ERROR 1045: access denied\n");
    assert_has(&outcome(&folder, "path: t", "rule: not_null, field: id"), &["warn:", "2.csv"]);
}

#[test]
fn a_listed_number_is_found_however_the_file_writes_it() {
    let folder = Folder::new().with("t.csv", "v,w\n0.00,-999.90\nNA,1.25\n12.50,2.25\n");
    assert_has(&outcome(&folder, "path: t.csv", "rule: valid_values, field: v, disallowed: [0]"), &["error:", "'NA'"]);
    assert_has(&outcome(&folder, "path: t.csv", "rule: valid_values, field: v, disallowed: [7]"), &["pass:"]);
    assert_has(&outcome(&folder, "path: t.csv, read: {null_values: [-999.9]}", "rule: not_null, field: w"), &["fail:"]);
    folder.write("t.csv", "v;w\n1;-999,00\n2;1,25\n");
    let with_commas = "path: t.csv, read: {null_values: [-999], decimal_comma: true}";
    assert_has(&outcome(&folder, with_commas, "rule: not_null, field: w"), &["fail:"]);
}

#[test]
fn an_infinite_total_reconciles_with_nothing() {
    let folder = Folder::new().with("t.csv", "v\ninf\n1\n").with("u.jsonl", "{\"v\": 5}\n");
    let check = "rule: sum_reconciliation, field: v, target: {dataset: u, field: v}, max_difference: 1%";
    assert_has(&outcome(&folder, "path: t.csv", check), &["fail:"]);
}

#[test]
fn a_query_does_not_hide_that_its_input_is_empty() {
    let suite = "version: 1\ndatasets:\n  refunds: {path: refunds.csv}\n  refunded: {query: SELECT id FROM refunds}\n  \
        orders: {path: orders.csv, checks: [{rule: not_exists_in, field: id, target: {dataset: refunded, field: id}}]}\n  \
        both: {query: SELECT o.id FROM orders o LEFT JOIN refunds r ON r.id = o.id, checks: [{rule: not_null, field: id}]}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("orders.csv", "id,v\n1,1\n");
    for (refunds, expected) in [("id,v\n", "warn"), ("id,v\n2,1\n", "pass")] {
        folder.write("refunds.csv", refunds);
        let checks = &folder.report()["checks"];
        assert_eq!([&checks[0]["status"], &checks[1]["status"]], [expected; 2]);
    }
}

#[test]
fn mistakes_on_the_way_to_a_check_are_refused() {
    let folder = Folder::with_checks("s\nok\n", &["{rule: not_null, field: s}"]).with("a.csv", "s\n\n");
    assert_eq!(folder.run(&["check", "--path", "t="]).code, 2);
    assert_eq!(folder.run(&["check", "--path", "t=a.csv", "--path", "t=t.csv"]).code, 2);
    for check in [
        "rule: valid_values, field: s, disallowed: ['${bad}']",
        "rule: valid_values, field: s, corrections: {'${bad}': good}",
        "rule: regex, field: s, not_pattern: \"\\bok\"",
    ] {
        folder.write(
            "rowcall.yaml",
            format!("version: 1\nvars: {{bad: }}\ndatasets: {{t: {{path: t.csv, checks: [{{{check}}}]}}}}\n"),
        );
        let output = folder.run(&["check", "--var", "bad=ok"]);
        assert_eq!(output.code, 2, "{check}");
        assert!(output.stderr.contains("names a variable") || output.stderr.contains("backspace"), "{output:?}");
    }
}

#[test]
fn an_answer_without_records_is_not_one_row() {
    let has_rows = "rule: row_count, must_be: {above: 0}";
    for (json, status) in [
        (r#"{"data": null}"#, "warn:"),
        (r#"{"data": null, "errors": [{"message": "denied"}]}"#, "warn:"),
        (r#"{"data": {"orders": []}}"#, "warn:"),
        (r#"{"orders": []}"#, "warn:"),
        (r#"{"columns": [{"name": "id"}], "rows": [[1]]}"#, "warn:"),
        (r#"{"orders": [{"id": 1}], "errors": [], "next": null}"#, "pass:"),
        (r#"{"id": 1, "note": null, "tags": []}"#, "pass:"),
    ] {
        assert_has(&outcome(&Folder::new().with("t.json", json), "path: t.json", has_rows), &[status]);
    }
    let folder = Folder::new()
        .with("t/1.json", r#"{"price": 5, "features": ["wifi"]}"#)
        .with("t/2.json", r#"{"price": -1, "features": []}"#);
    let priced = "rule: range, field: price, must_be: {above: 0}";
    assert_has(&outcome(&folder, "path: t", priced), &["warn:", "2.json"]);
    assert_has(&outcome(&folder, "path: t, read: {records: none}", priced), &["fail:"]);
}

#[test]
fn a_group_that_is_named_and_has_no_row_is_no_pass() {
    let folder = Folder::new().with("t/g=a/1.csv", "v\n1\n").with("t/g=b/_SUCCESS", "").with("t.csv", "g,v\na,1\n");
    let check = "rule: row_count, must_be: {at_least: 1}, group_by: [g]";
    assert_has(&outcome(&folder, "path: t", check), &["warn:", "no files"]);
    assert_has(&outcome(&folder, "path: t", &check.replace("[g]", "[_file]")), &["pass:"]);
    for (filter, status) in [("g IN ('a', 'b')", "warn:"), ("g LIKE 'x%'", "warn:"), ("g IN ('a')", "pass:")] {
        assert_has(&outcome(&folder, "path: t.csv", &format!("{check}, filter: \"{filter}\"")), &[status]);
    }
}

#[test]
fn a_sheet_that_was_passed_over_is_named() {
    let with_sheets = |sheets: &[&[[&str; 3]]]| {
        let mut workbook = Workbook::new();
        sheets.iter().for_each(|rows| _ = workbook.add_worksheet().write_row_matrix(0, 0, rows.to_vec()).unwrap());
        Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap())
    };
    let has_rows = "rule: row_count, must_be: {above: 0}";
    let indexed: &[[&str; 3]] = &[["", "item", "owner"], ["0", "nut", "stores"]];
    assert_has(&outcome(&with_sheets(&[indexed, indexed]), "path: t.xlsx", has_rows), &["warn:", "Sheet2"]);
    let stacked: &[[&str; 3]] = &[["part", "part", "kept"], ["id", "name", "by"], ["n1", "nut", "stores"]];
    let two_rows = "path: t.xlsx, read: {header_rows: 2}";
    assert_has(&outcome(&with_sheets(&[stacked, stacked]), two_rows, has_rows), &["warn:", "Sheet2"]);
    let bare: &[[&str; 3]] = &[["order", "total", "day"]];
    assert_has(&outcome(&with_sheets(&[bare, indexed]), "path: t.xlsx", has_rows), &["warn:", "no rows"]);
}

#[test]
fn rows_that_are_left_out_do_not_help_a_check_pass() {
    let folder = Folder::new().with("t.csv", format!("v,day\na,2025-12-01\na,\n{}", ",2025-12-01\n".repeat(98)));
    let unique = "rule: unique, field: v, ignore_nulls: true, coverage: 90%";
    assert_has(&outcome(&folder, "path: t.csv", unique), &["fail:"]);
    let daily = |check: &str| outcome(&folder, "path: t.csv, time: day", &format!("{check}, every: day"));
    assert_has(&daily("rule: not_null, field: day"), &["warn:", "in no period"]);
    assert_has(&daily("rule: not_null, field: day, filter: v IS NULL"), &["pass:"]);
    assert_has(&daily("rule: expression, expression: day > '2020-01-01'"), &["pass:"]);
    assert_has(&daily("rule: row_count, must_be: {above: 0}"), &["pass:"]);
}

#[test]
fn joined_parquet_files_are_refused() {
    let file = |rows: i64| parquet(df!("v" => Vec::from_iter(0..rows)).unwrap(), Some(700));
    let has_few = "rule: row_count, must_be: {at_most: 5000}";
    for (first, second) in [(5000, 5000), (1, 5000), (5000, 1), (5000, 0)] {
        let folder = Folder::new().with("t.parquet", [file(first), file(second)].concat());
        assert_has(&outcome(&folder, "path: t.parquet", has_few), &["error:", "several Parquet files"]);
    }
}

#[test]
fn a_32_bit_float_keeps_its_precision_through_a_choice_of_values() {
    let folder = Folder::new().with("t.parquet", parquet(df!("v" => [Some(0.1f32), None]).unwrap(), None));
    for value in ["COALESCE(v, 0)", "ABS(NULLIF(v, 1))", "CASE WHEN v > 0 THEN v ELSE 0.5 END"] {
        let check = format!("rule: expression, expression: '{value} <> 0.1'");
        assert_has(&outcome(&folder, "path: t.parquet", &check), &["fail:"]);
    }
}

#[test]
fn labels_above_two_columns_are_no_rows() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["Month:", "January"]).unwrap().write_row(2, 0, ["item", "price"]).unwrap();
    sheet.write(3, 0, "nut").unwrap().write(3, 1, 5).unwrap();
    let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
    folder.write("t.csv", "Month:,January\n\nitem,price\nnut,5\n");
    for dataset in ["path: t.xlsx", "path: t.csv"] {
        assert_has(&outcome(&folder, dataset, "rule: row_count, must_be: {above: 1}"), &["fail:"]);
    }
    folder.write("t.csv", "Question:,Answer\nName,Ada\nAge,36\nFloor,2\n");
    assert_has(&outcome(&folder, "path: t.csv", "rule: row_count, must_be: {equal: 3}"), &["pass:"]);
}

#[test]
fn a_partitions_value_is_trimmed_like_any_other() {
    let folder = Folder::new().with("t/g=a%20/1.csv", "v,w\n1,2\n");
    assert_has(&outcome(&folder, "path: t, read: {trim: true}", "rule: expression, expression: g <> 'a'"), &["fail:"]);
}

#[test]
fn a_date_in_two_spellings_is_no_pass_as_a_key() {
    let folder = Folder::new().with("t/a.csv", "id,day\n1,2025-01-31\n").with("t/b.csv", "id,day\n1,1/31/2025\n");
    let unique = "rule: unique, fields: [id, day]";
    assert_has(&outcome(&folder, "path: t", unique), &["warn:", "in several ways"]);
    assert_has(&outcome(&folder, "path: t, read: {types: {day: text}}", unique), &["pass:"]);
}

#[test]
fn json_that_is_text_only_in_some_rows_is_not_text_to_schema() {
    for (other, status) in [(r#"{"street": "1 Main"}"#, "warn:"), ("12", "warn:"), ("null", "pass:")] {
        let folder = Folder::new().with("t.jsonl", format!("{{\"v\": \"1 Main\"}}\n{{\"v\": {other}}}\n"));
        assert_has(&outcome(&folder, "path: t.jsonl", "rule: schema, columns: {v: text}"), &[status]);
    }
}

#[test]
fn a_sheet_that_goes_on_without_a_header_is_named() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_row(0, 0, ["id", "v"]).unwrap().write_row_matrix(1, 0, vec![[1, 5]; 1000]).unwrap();
    workbook.add_worksheet().write_row_matrix(0, 0, [[2024, 2025], [3, 5]]).unwrap();
    workbook.add_worksheet().write_row_matrix(0, 0, [[2, -5], [3, 5]]).unwrap();
    let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
    assert_has(
        &outcome(&folder, "path: t.xlsx", "rule: range, field: v, must_be: {above: 0}"),
        &["warn:", "'Sheet1': 'Sheet3';"],
    );
}

#[test]
fn codes_in_text_are_not_equal_to_numbers_in_silence() {
    for (texts, numbers, status) in [
        (["1.10", "1.9"], [1.1, 1.9], "warn:"),
        (["12E3", "7.5"], [12e3, 7.5], "warn:"),
        (["1.10", "1.90"], [1.1, 1.9], "pass:"),
    ] {
        let rows = format!("{{\"id\": 1, \"v\": {}}}\n{{\"id\": 2, \"v\": {}}}\n", numbers[0], numbers[1]);
        let folder = Folder::new().with("t.parquet", parquet(df!("id" => [1i64, 2], "v" => texts).unwrap(), None));
        let diff = "rule: data_diff, key: [id], target: {dataset: u}";
        assert_has(&outcome(&folder.with("u.jsonl", rows), "path: t.parquet", diff), &[status]);
    }
}

#[test]
fn a_failing_row_without_a_time_is_no_pass() {
    for (time, value, status) in [("", -5, "warn:"), ("2062-01-01", -5, "warn:"), ("", 5, "pass:")] {
        let folder = Folder::new().with("t.csv", format!("day,v\n2025-12-30,1\n{time},{value}\n"));
        for division in ["every: day", "recent: 1d", "every: day, recent: 1d"] {
            let check = format!("rule: range, field: v, must_be: {{above: 0}}, {division}");
            assert_has(&outcome(&folder, "path: t.csv, time: day", &check), &[status]);
            let filtered = format!("{check}, filter: day < '2030-01-01'");
            assert_has(&outcome(&folder, "path: t.csv, time: day", &filtered), &["pass:"]);
        }
    }
}

#[test]
fn a_row_without_a_time_is_compared_too() {
    for (value, status) in [(5, "pass:"), (5000, "warn:")] {
        let rows = format!(r#"{{"id": 1, "day": "2025-12-30", "v": 1}} {{"id": 2, "v": {value}}}"#);
        let folder = Folder::new().with("t.csv", "id,day,v\n1,2025-12-30,1\n2,,5\n").with("u.jsonl", rows);
        let check = "rule: data_diff, key: [id], target: {dataset: u}, recent: 1d";
        assert_has(&outcome(&folder, "path: t.csv, time: day", check), &[status]);
    }
}

#[test]
fn a_filtered_dataset_on_a_file_that_was_left_in_place_is_no_pass() {
    let suite = "version: 1\ndatasets:\n  t: {path: t.csv}\n  paid:\n    path: t.csv\n    filter: v > 0\n    checks:\n    \
        - {rule: not_null, field: v}\n    - {rule: reference, field: v, target: {dataset: t}}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("t.csv", "v\n1\n").with("u.csv", "v\n1\n");
    let report = folder.run(&["check", "--format", "json", "--path", "t=u.csv"]).json();
    assert_eq!([0, 1].map(|check| report["checks"][check]["status"].as_str().unwrap()), ["warn", "pass"]);
}

#[test]
fn a_row_without_a_time_is_looked_up_too() {
    for (value, statuses) in [(1, ["pass:", "pass:"]), (2, ["pass:", "warn:"]), (3, ["warn:", "pass:"])] {
        let folder = Folder::new()
            .with("t.csv", format!("day,v\n2025-12-30,1\n,{value}\n"))
            .with("u.jsonl", "{\"known\": 1, \"banned\": 2}\n{\"known\": 2, \"banned\": 9}\n");
        for ((rule, field), status) in [("reference", "known"), ("not_exists_in", "banned")].into_iter().zip(statuses) {
            for division in ["every: day", "recent: 1d"] {
                let check = format!("rule: {rule}, field: v, target: {{dataset: u, field: {field}}}, {division}");
                assert_has(&outcome(&folder, "path: t.csv, time: day", &check), &[status]);
            }
        }
    }
}

#[test]
fn a_check_that_reads_other_data_than_it_seems_to_is_no_pass() {
    let suite = "version: 1\nvars: {r: eu}\ntemplates:\n  sound: [{rule: custom_sql, query: SELECT * FROM t WHERE id < 0}]\n\
        datasets:\n  t: {path: t.jsonl, use: [sound], checks: [{rule: not_null, field: id, filter: \"r = '${r}'\"}]}\n  \
        lines: {path: t.jsonl, unnest: v, checks: [{rule: not_null, field: v}]}\n  u: {path: u.jsonl, use: [sound]}\n";
    let row = "{\"id\": 1, \"r\": \"eu\", \"v\": [1]}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("t.jsonl", row).with("u.jsonl", row);
    let warned = |flags: &[&str]| {
        let report = folder.run(&[&["check", "--format", "json"], flags].concat()).json();
        let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "warn");
        Vec::from_iter(checks.map(|check| format!("{} {}", check["dataset"], check["rule"]).replace('"', "")))
    };
    assert_eq!(warned(&[]), ["u custom_sql"]);
    assert_eq!(warned(&["--path", "t=u.jsonl"]), ["lines not_null", "u custom_sql"]);
    assert_eq!(warned(&["--path", "t=u.jsonl", "--path", "lines=u.jsonl"]), ["u custom_sql"]);
    for value in ["r=${REGION}", "r=$REGION", "r={{ params.region }}"] {
        assert_eq!(warned(&["--var", value]), ["t not_null", "u custom_sql"], "{value}");
    }
}

#[test]
fn a_daily_sequence_goes_by_local_clocks() {
    let folder = Folder::new().with("t.csv", "v\n2025-03-29 00:00\n2025-03-30 00:00\n2025-03-31 00:00\n");
    let dataset = "path: t.csv, read: {timezone: Europe/Berlin}";
    assert_has(&outcome(&folder, dataset, "rule: sequence, field: v, step: 1d"), &["pass:"]);
    assert_has(&outcome(&folder, dataset, "rule: sequence, field: v, step: 24h"), &["fail:"]);
    folder.write("t.csv", "v\n2025-01-01 00:00\n2025-02-01 00:00\n2025-03-01 00:00\n2025-03-31 00:00\n");
    assert_has(&outcome(&folder, dataset, "rule: sequence, field: v, step: 1mo"), &["fail:"]);
}

#[test]
fn a_diff_does_not_take_codes_for_the_other_sides_text_in_silence() {
    let folder = Folder::new()
        .with("t.csv", "id,v\n1,1.10\n2,1.9\n")
        .with("u.jsonl", "{\"id\": 1, \"v\": \"1.1\"}\n{\"id\": 2, \"v\": \"1.9\"}\n");
    let check = "rule: data_diff, target: {dataset: u}, key: [id]";
    assert_has(&outcome(&folder, "path: t.csv", check), &["warn:", "uneven zeros"]);
    assert_has(&outcome(&folder, "path: t.csv, read: {types: {v: text}}", check), &["fail:"]);
}
