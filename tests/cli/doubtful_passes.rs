//! Checks that would pass on only a part of what their author had in mind.

use polars::prelude::*;
use rust_xlsxwriter::{Formula, Workbook};

use crate::input::parquet;
use crate::support::{Folder, assert_has};

/// The status of the one check, then its error, notes and messages.
fn outcome(folder: &Folder, dataset: &str, check: &str) -> String {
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
    }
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
    assert_has(&outcome(&folder, "path: t.xlsx", "rule: not_null, field: owner"), &["warn:", "#N/A, first in row 3"]);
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
