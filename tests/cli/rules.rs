//! What each rule means.

use serde_json::{Value, json};

use crate::support::{Folder, assert_verdicts};

const MEMBERS: &str = "\
id,mail,fax,score,paid,plan,remark
1,x@example.com,,0,false,gold,
2,,,,,gold,Prefers post
3,\"\",,4,,free,
4,,,,,free,\"\"
5,N/A,555-0100,9,true,,
6,,,2,,gold,
";

const PARCELS: &str = "\
id,code,kg,boxes,sent,depot
1,P-1,2.5,1,2025-12-30,7
2,p-2,NaN,0,2025-12-31,8
3,P-٢,-1.0,12,9999-12-31,7
4,,4.0,,2025-11-01,
5,\" \",,3,,99
6,P-1,0.1,3,2025-12-01,
";

fn table(csv: &str) -> Folder {
    Folder::new().with("t.csv", csv).with("depots.csv", "depot,open\n7,true\n8,false\n,true\n")
}

const DEPOTS: &str = "  depots: {path: depots.csv}\n";

fn messages(report: &Value, check: usize) -> Vec<&str> {
    report["checks"][check]["anomalies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["message"].as_str().unwrap())
        .collect()
}

#[test]
fn any_not_null_takes_only_null_as_missing() {
    let report = assert_verdicts(
        &table(MEMBERS),
        "    computed: {real: \"NULLIF(NULLIF(mail, ''), 'N/A')\"}\n",
        &[
            ("rule: any_not_null, fields: [mail, fax]", "fail 3, rows 2 4 6"),
            ("rule: any_not_null, fields: [score, paid]", "fail 2, rows 2 4"),
            ("rule: any_not_null, fields: [real, fax]", "fail 4, rows 2 3 4 6"),
            ("rule: any_not_null, fields: [' MAIL', id]", "pass 0"),
            ("rule: any_not_null, fields: [fax, mail], filter: plan <> 'gold' OR id = 6", "fail 2, rows 4 6"),
            ("rule: any_not_null, fields: [mial, fax]", "error: no field 'mial'; did you mean 'mail'?"),
        ],
    );
    let first = &report["checks"][0];
    assert_eq!((&first["id"], &first["evaluated_rows"]), (&json!("t.any_not_null.mail+fax"), &json!(6)));
    assert_eq!(
        (&first["anomalies"][0]["fields"], &first["anomalies"][0]["file"]),
        (&json!(["mail", "fax"]), &json!("t.csv"))
    );
    assert_eq!(messages(&report, 0)[0], "None of the fields 'mail, fax' have a value assigned");
    assert_eq!(
        messages(&report, 4)[0],
        "None of the fields 'fax, mail' have a value assigned [filter: plan <> 'gold' OR id = 6]"
    );
}

#[test]
fn a_tolerance_is_met_exactly_and_gives_one_shape_anomaly() {
    let report = assert_verdicts(
        &table(MEMBERS),
        "",
        &[
            ("rule: any_not_null, fields: [mail, fax], coverage: 50.1%", "fail 3"),
            ("rule: any_not_null, fields: [mail, fax], coverage: 0.5", "pass 3"),
            ("rule: any_not_null, fields: [mail, fax], coverage: 0.6, filter: id < 6", "pass 2"),
            ("rule: any_not_null, fields: [mail, fax], coverage: 0.34, filter: plan = 'gold'", "fail 2"),
            ("rule: any_not_null, fields: [mail, fax], max_failures: 3", "pass 3"),
            ("rule: any_not_null, fields: [mail, fax], max_failures: 2, severity: warn", "warn 3"),
            ("rule: any_not_null, fields: [mail, fax], coverage: 100%", "fail 3, rows 2 4 6"),
        ],
    );
    assert_eq!(
        messages(&report, 0),
        ["For the fields 'mail, fax', 50.000% of 6 records (3) have no value set for any field"]
    );
    assert_eq!(
        messages(&report, 3),
        [
            "For the fields 'mail, fax', 66.667% of 3 records (2) have no value set for any field [filter: plan = 'gold']"
        ]
    );
    assert_eq!((messages(&report, 1).len(), &report["checks"][1]["failed_rows"]), (0, &json!(3)));
}

#[test]
fn record_anomalies_roll_up_past_the_cap_and_may_take_a_fields_message() {
    let report = assert_verdicts(
        &table(MEMBERS),
        "max_record_anomalies: 2\n",
        &[
            ("rule: any_not_null, fields: [mail, fax], anomaly_message_field: remark", "fail 3, rows 2 4"),
            ("rule: any_not_null, fields: [score, paid], anomaly_message_field: nowhere", "fail 2, rows 2 4"),
        ],
    );
    let standard = "None of the fields 'mail, fax' have a value assigned";
    let shape = "For the fields 'mail, fax', 50.000% of 6 records (3) have no value set for any field";
    assert_eq!(messages(&report, 0), ["Prefers post", standard, shape]);
    assert_eq!(messages(&report, 1).len(), 2);
    assert!(report["checks"][1]["notes"][0].as_str().unwrap().contains("no field 'nowhere'"));
}

#[test]
fn row_rules_name_the_bad_value() {
    let report = assert_verdicts(
        &table(PARCELS),
        DEPOTS,
        &[
            ("rule: not_null, fields: [code, kg, depot]", "fail 3, rows 4 5 6"),
            ("rule: valid_values, field: code, allowed: [P-1]", "fail 3, rows 2 3 5"),
            (r"rule: regex, field: code, pattern: '^P-\d$'", "fail 3, rows 2 3 5"),
            ("rule: string_length, field: code, must_be: {equal: 3}", "fail 1, rows 5"),
            ("rule: range, field: kg, must_be: {above: 0}", "fail 2, rows 2 3"),
            ("rule: reference, field: depot, target: {dataset: depots}", "fail 1, rows 5"),
            ("rule: unique, field: code", "fail 2, rows 1 6"),
            ("rule: expression, expression: boxes < depot", "fail 1, rows 3"),
        ],
    );
    let first: Vec<&str> = (0..8).map(|check| messages(&report, check)[0]).collect();
    let expected = [
        "The fields 'code, depot' have no value assigned",
        "The field 'code' has the value 'p-2', which is not one of 'P-1'",
        r"The field 'code' has the value 'p-2', which does not match the pattern '^P-\d$'",
        "The field 'code' has the value ' ', which does not have a length equal to 3",
        "The field 'kg' has the value NaN, which is not above 0",
        "The field 'depot' has the value 99, with no match in 'depot' of depots",
        "The field 'code' has the value 'P-1', as another record does",
        "The expression 'boxes < depot' does not hold for boxes = 12, depot = 7",
    ];
    assert_eq!(first, expected);
    assert_eq!(report["checks"][0]["anomalies"][1]["fields"], json!(["kg"]));
}

#[test]
fn row_rules_at_their_edges() {
    assert_verdicts(
        &table(PARCELS),
        DEPOTS,
        &[
            ("rule: expected_values, field: boxes, allowed: [1, 3.0], nulls: fail", "fail 3, rows 2 3 4"),
            ("rule: valid_values, field: kg, disallowed: [NaN, 0.1]", "fail 2, rows 2 6"),
            ("rule: valid_values, field: sent, disallowed: [9999-12-31]", "fail 1, rows 3"),
            (
                "rule: valid_values, field: boxes, allowed: [many]",
                "error: 'boxes' is integer, but the listed value 'many'",
            ),
            ("rule: regex, field: code, not_pattern: 'P|P-1', full_match: true", "fail 2, rows 1 6"),
            ("rule: regex, field: boxes, pattern: '1'", "error: regex needs a text field, but 'boxes' is integer"),
            ("rule: range, field: kg, must_be: {not_equal: 4}", "fail 2, rows 2 4"),
            ("rule: range, field: kg, must_be: {between: [0.1, 4]}, nulls: fail", "fail 3, rows 2 3 5"),
            ("rule: range, field: boxes, must_be: {at_least: 0.5}", "fail 1, rows 2"),
            ("rule: range, field: sent, must_be: {above: 2025-11-30 12:00:00, below: 2026-01-01}", "fail 2, rows 3 4"),
            ("rule: range, field: sent, must_be: {above: 5}", "error: 'sent' is date, but the bound 5 is integer"),
            (
                "rule: exists_in, field: depot, target: {dataset: depots, filter: open}, nulls: fail",
                "fail 4, rows 2 4 5 6",
            ),
            ("rule: reference, fields: [id, boxes], target: {dataset: t, fields: [boxes, id]}", "fail 4, rows 2 3 5 6"),
            (
                "rule: reference, field: code, target: {dataset: depots, field: depot}",
                "error: 'code' is text, but 'depot'",
            ),
            ("rule: unique, field: depot", "fail 4, rows 1 3 4 6"),
            ("rule: unique, field: depot, ignore_nulls: true", "fail 2, rows 1 3"),
            ("rule: unique, fields: [code, boxes]", "pass 0"),
            ("rule: unique, field: code, filter: id > 1", "pass 0"),
            ("rule: expression, expression: boxes < depot, nulls: fail", "fail 3, rows 3 4 6"),
        ],
    );
}

#[test]
fn metric_rules() {
    let report = assert_verdicts(
        &table(PARCELS),
        "",
        &[
            ("rule: null_percentage, field: depot, must_be: {at_most: 5}", "fail 33.333333333333336"),
            ("rule: min_value, field: boxes, must_be: {at_least: 2}", "fail 0"),
            ("rule: max_value, field: boxes, must_be: {at_least: 12}", "pass 12"),
            ("rule: freshness, field: sent, max_age: 23h59m", "fail 86400"),
            ("rule: schema, columns: {id: integer, kg: text, gone: any, CODE: any}, allow_extra: false", "fail 5"),
            ("rule: null_count, field: depot, must_be: {at_most: 2}", "pass 2"),
            ("rule: blank_count, field: code", "pass 0"),
            ("rule: blank_percentage, field: code, trim: true, filter: id > 2", "fail 25.0"),
            ("rule: max_value, field: kg, must_be: {at_least: 0}", "fail null"),
            ("rule: average, field: boxes, must_be: {equal: 3.8}", "pass 3.8"),
            ("rule: sum, field: kg, filter: id > 2, must_be: {equal: 3.1}", "pass 3.1"),
            ("rule: standard_deviation, field: boxes, filter: id > 4, must_be: {equal: 0}", "pass 0.0"),
            ("rule: unique_count, field: depot, must_be: {above: 3}", "fail 3"),
            ("rule: duplicate_count, field: depot", "fail 2"),
            ("rule: duplicate_count, field: depot, ignore_nulls: true", "fail 1"),
            ("rule: row_count, filter: kg > 0, must_be: {equal: 4}", "pass 4"),
            ("rule: field_count, must_be: {not_equal: 6}", "fail 6"),
            ("rule: sum, field: code, must_be: {above: 0}", "error: sum needs a numeric field, but 'code' is text"),
        ],
    );
    assert_eq!(messages(&report, 0), ["The share of NULLs in 'depot' is 33.333%, but must be at most 5%"]);
    assert_eq!(messages(&report, 3), ["The age of the latest 'sent' (2025-12-31) is 1d, but must be at most 23h 59m"]);
    assert!(messages(&report, 4)[0].contains("'kg' is float, not text; 'gone' is missing; 'boxes' is not expected"));
    let checks = &report["checks"];
    assert_eq!(checks[3]["notes"], json!(["left out 1 value more than a day ahead"]));
    let rows_and_sql = |check: usize| (checks[check]["failed_rows"].as_u64(), checks[check]["sql"].is_string());
    assert_eq!([1, 2, 3, 5].map(rows_and_sql), [(Some(2), true), (Some(0), false), (None, false), (Some(2), true)]);
}

#[test]
fn sums_are_exact_and_floats_agree_to_twelve_digits() {
    let csv = "big,small\n9223372036854775807,0.1\n9223372036854775807,0.2\n";
    let folder = table(csv);
    assert_verdicts(
        &folder,
        "",
        &[
            ("rule: sum, field: small, must_be: {equal: 0.3}", "pass 0.30000000000000004"),
            ("rule: sum, field: small, must_be: {above: 0.3}", "fail 0.30000000000000004"),
            ("rule: sum, field: big, must_be: {equal: 18446744073709551614}", "pass 18446744073709551614"),
            ("rule: sum, field: big, must_be: {equal: 18446744073709551615}", "fail 18446744073709551614"),
            ("rule: max_value, field: big, must_be: {at_most: 9223372036854775806}", "fail 9223372036854775807"),
        ],
    );
}

#[test]
fn an_empty_load_does_not_look_healthy() {
    assert_verdicts(
        &table("id,kg\n"),
        "",
        &[
            ("rule: not_null, field: id", "warn 0"),
            ("rule: range, field: kg, must_be: {above: 0}, on_empty: fail", "fail 0"),
            ("rule: regex, field: kg, pattern: x, on_empty: pass", "pass 0"),
            ("rule: sum, field: kg, must_be: {equal: 0}", "warn 0"),
            ("rule: custom_sql, query: SELECT * FROM t", "warn 0"),
            ("rule: average, field: kg, must_be: {above: 0}", "fail null"),
            ("rule: freshness, field: kg, max_age: 1d", "fail null"),
            ("rule: field_count, must_be: {equal: 2}", "pass 2"),
        ],
    );
    let unmatched = [("rule: not_null, field: code, filter: id < 0", "pass 0")];
    let report = assert_verdicts(&table(PARCELS), "", &unmatched);
    assert_eq!(report["checks"][0]["notes"], json!(["no rows were evaluated: the filter matches nothing"]));
    assert_verdicts(&table(PARCELS), "    on_empty: fail\n", &[(unmatched[0].0, "fail 0")]);
    assert_verdicts(&table(PARCELS), "    filter: id < 0\n", &[("rule: not_null, field: code", "warn 0")]);
}

#[test]
fn reconciliations() {
    let folder = table("id,v,f\n1,100,1.1\n2,100,0.0\n3,200,0.0\n4,0,0.0\n")
        .with("copy.csv", "id,w,f\n1,100,0.2\n2,100,0\n3,204,0\n");
    let report = assert_verdicts(
        &folder,
        "  copy: {path: copy.csv}\n",
        &[
            ("rule: row_count_reconciliation, target: {dataset: copy}", "fail 1"),
            ("rule: row_count_reconciliation, target: {dataset: copy}, max_difference: 25%", "pass 25.0"),
            ("rule: row_count_reconciliation, target: {dataset: copy}, filter: id < 3", "pass 0"),
            (
                "rule: sum_reconciliation, field: v, target: {dataset: copy, field: w}, max_difference: 0.99%",
                "fail 1.0",
            ),
            (
                "rule: sum_reconciliation, field: f, target: {dataset: copy}, max_difference: 0.9",
                "pass 0.9000000000000001",
            ),
            (
                "rule: sum_reconciliation, field: v, filter: id = 4, target: {dataset: copy, field: w}, max_difference: 1%",
                "pass 0.0",
            ),
            (
                "rule: sum_reconciliation, field: v, filter: id = 4, target: {dataset: copy, field: w, filter: id = 1}, max_difference: 900%",
                "fail null",
            ),
            (
                "rule: average_reconciliation, field: v, filter: id = 4, target: {dataset: copy, field: w}, max_difference: 5",
                "fail null",
            ),
            ("rule: duplicate_count_reconciliation, field: v, target: {dataset: copy, field: w}", "pass 0"),
            (
                "rule: unique_count_reconciliation, field: v, target: {dataset: copy}",
                "error: in the target 'copy': no field 'v'",
            ),
        ],
    );
    assert_eq!((&report["checks"][0]["source_value"], &report["checks"][0]["target_value"]), (&json!(4), &json!(3)));
    assert_eq!(
        messages(&report, 0),
        ["The row count is 4 here and 3 in copy: the difference is 1, but must be at most 0"]
    );
}

#[test]
fn grouped_values_are_the_failed_rows_of_the_counts() {
    let checks = [
        "{id: twice, rule: duplicate_count, field: depot}",
        "{id: kinds, rule: unique_count, field: depot, must_be: {equal: 1}}",
    ];
    let folder = Folder::with_checks(PARCELS, &checks);
    let rows = |id| folder.run(&["rows", id, "--format", "json"]).json();
    assert_eq!(rows("twice"), json!([{"depot": 7, "duplicate_count": 2}, {"depot": null, "duplicate_count": 2}]));
    assert_eq!(rows("kinds"), json!([{"depot": 7}, {"depot": 8}, {"depot": 99}]));
}

#[test]
fn floats_that_cancel_sum_to_zero() {
    let table = "entry,other,off\n100.10,300.30,100.10\n200.20,-300.30,200.20\n-300.30,,-300.29\n";
    let cases = [
        ("rule: sum, field: entry, must_be: {equal: 0}", "pass 0.0"),
        ("rule: sum, field: entry, must_be: {below: 0}", "fail 0.0"),
        ("rule: average, field: entry, must_be: {not_equal: 0}", "fail 0.0"),
        ("rule: sum, field: off, must_be: {equal: 0.01}", "pass 0.01"),
        ("rule: sum_reconciliation, field: entry, target: {dataset: t, field: other}", "pass 0.0"),
        ("rule: sum_reconciliation, field: entry, target: {dataset: t, field: off}", "fail 0.01"),
    ];
    assert_verdicts(&Folder::new().with("t.csv", table), "", &cases);
}
