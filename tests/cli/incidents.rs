//! Checks that fail on the same rows are reported as one incident, and no others are.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has};

fn checks_of(report: &Value) -> Vec<String> {
    let ids = |incident: &Value| {
        Vec::from_iter(incident["checks"].as_array().unwrap().iter().map(|id| id.as_str().unwrap())).join(" ")
    };
    report["incidents"].as_array().unwrap().iter().map(ids).collect()
}

/// 100 rows, with a column and a `not_null` check for each rule, which is NULL where the rule holds.
fn with_nulls(rules: &[fn(usize) -> bool]) -> Folder {
    let names = Vec::from_iter((0..rules.len()).map(|column| format!("c{column}")));
    let line = |row: usize| {
        let cells = rules.iter().map(|rule| if rule(row) { "" } else { "x" });
        format!("{row},{}\n", Vec::from_iter(cells).join(","))
    };
    let csv = format!("n,{}\n{}", names.join(","), String::from_iter((1..=100).map(line)));
    let checks = Vec::from_iter(names.iter().map(|name| format!("{{id: {name}, rule: not_null, field: {name}}}")));
    Folder::with_checks(&csv, &Vec::from_iter(checks.iter().map(String::as_str)))
}

#[test]
fn many_checks_that_fail_on_one_row_are_one_finding() {
    let folder = with_nulls(&[(|row| row == 7) as fn(usize) -> bool; 6]);
    let incident = json!({
        "checks": ["c0", "c1", "c2", "c3", "c4", "c5"], "datasets": ["t"], "rows": 1,
        "summary": "6 checks fail on row 7 of t",
    });
    assert_eq!(folder.report()["incidents"], json!([incident]));
    let text = folder.run(&["check"]);
    assert_eq!((text.code, text.stdout.matches('✗').count()), (1, 1), "{text:?}");
    assert_has(&text.stdout, &["✗ 6 checks fail on row 7 of t", "failed: c0, c1, c2, c3, c4, c5", "6 failed"]);
    let markdown = folder.run(&["check", "--format", "markdown"]).stdout;
    assert_eq!(markdown.matches("###").count(), 1);
    assert_has(&markdown, &["### ✗ `6 checks fail on row 7 of t`", "| ✗ | `c5` |"]);
}

#[test]
fn rows_must_largely_coincide_both_ways_and_beyond_chance() {
    let near = with_nulls(&[|row| row <= 20, |row| (3..=21).contains(&row), |row| row <= 5, |row| row > 80]);
    let report = near.report();
    assert_eq!(checks_of(&report), ["c0 c1"]);
    assert_eq!(report["incidents"][0]["summary"], "2 checks fail on largely the same 20 rows of t");
    let text = near.run(&["check"]).stdout;
    assert_has(&text, &["◆ 2 checks fail on largely the same 20 rows of t:\n✗ c0 ", "\n✗ c1 "]);

    let unrelated = with_nulls(&[|row| row % 10 != 0, |row| row > 10]);
    assert_eq!(unrelated.report()["incidents"], json!([]));
}

/// Orders 10, 20 and 30 lack a total, and the lines of `bad` orders lack a price.
fn shop(key: &str, link: &str, reference: &str, bad: [usize; 3]) -> Value {
    let order = |n: usize| format!("{n},{}\n", if [10, 20, 30].contains(&n) { "" } else { "5" });
    let line = |n: usize| format!("{},{}\n", 100 - n / 2, if bad.contains(&(100 - n / 2)) { "" } else { "5" });
    let suite = format!(
        "version: 1\ndatasets:\n  orders: {{path: o.csv, key: [{key}], checks: [{{id: total, rule: not_null, field: total}}]}}\n  \
         lines: {{path: l.csv, checks: [{{id: price, rule: not_null, field: price}}{reference}]}}\n"
    );
    let folder = Folder::new().with("rowcall.yaml", suite);
    folder.write("o.csv", format!("{key},total\n{}", String::from_iter((1..=100).map(order))));
    folder.write("l.csv", format!("{link},price\n{}", String::from_iter((0..200).map(line))));
    folder.report()
}

#[test]
fn a_reference_or_a_shared_key_links_datasets() {
    let reference = ", {rule: reference, field: parent, target: {dataset: orders, field: id}}";
    let by_reference = shop("id", "parent", reference, [10, 20, 30]);
    assert_eq!(checks_of(&by_reference), ["total price"]);
    assert_eq!(by_reference["incidents"][0]["summary"], "2 checks fail on rows with the same 3 values of id");
    assert_eq!(checks_of(&shop("order_id", "order_id", "", [10, 20, 30])), ["total price"]);

    assert_eq!(shop("id", "parent", reference, [10, 21, 31])["incidents"], json!([]));
    assert_eq!(shop("id", "parent", "", [10, 20, 30])["incidents"], json!([]));
    // Any two datasets may each have an `id`.
    assert_eq!(shop("id", "id", "", [10, 20, 30])["incidents"], json!([]));
}

#[test]
fn repeated_values_join_the_rows_that_have_them() {
    let csv = format!("a\n{}3\n9\n", String::from_iter((1..=60).map(|n| format!("{n}\n"))));
    let checks = ["{id: rows, rule: unique, field: a}", "{id: values, rule: duplicate_count, field: a}"];
    assert_eq!(checks_of(&Folder::with_checks(&csv, &checks).report()), ["rows values"]);
}

#[test]
fn the_samples_double_charges_are_its_overpaid_orders() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data");
    let report = Folder::new().run(&["check", sample, "--format", "json"]).json();
    assert!(checks_of(&report).contains(&"charged_once paid_in_full".to_owned()), "{}", report["incidents"]);
}

#[test]
fn a_diff_links_its_two_sides() {
    let table = |lost: &[usize]| {
        String::from_iter((1..=90).map(|n| format!("{n},{}\n", if lost.contains(&n) { "" } else { "5" })))
    };
    let suite = "version: 1\ndatasets:\n  \
        a: {path: a.csv, checks: [{id: same, rule: data_diff, key: [n], target: {dataset: b}}]}\n  \
        b: {path: b.csv, checks: [{id: filled, rule: not_null, field: v}]}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("a.csv", format!("n,v\n{}", table(&[])));
    assert_eq!(checks_of(&folder.with("b.csv", format!("n,v\n{}", table(&[4, 40]))).report()), ["same filled"]);
}
