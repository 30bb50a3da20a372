//! Suite files: what is accepted, what is refused and where, ids and variables.

use serde_json::json;

use crate::support::{Folder, assert_has, verdict};

const CSV: &str = "id,code\n1,NO\n2,1.10\n3,it's\n4,NULL\n5,02\n";

fn ids(folder: &Folder) -> Vec<String> {
    folder.report()["checks"].as_array().unwrap().iter().map(|check| check["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_invalid_check_gives_its_line_its_cause_and_the_mend() {
    for (check, message) in [
        ("{rule: not_nul, field: id}", "unknown rule 'not_nul'; did you mean 'not_null'?"),
        ("{rule: not_null, feild: id}", "unknown key 'feild' in not_null; did you mean 'field'?"),
        ("{rul: not_null, field: id}", "a check needs the key 'rule', not 'rul'"),
        ("not_null", "a check is a map"),
        ("{rule: not_null}", "'not_null' needs 'field' or 'fields'"),
        ("{rule: not_null, field: id, fields: [code]}", "not both"),
        ("{rule: sum, fields: [id, code], must_be: {above: 0}}", "'sum' takes one field"),
        ("{rule: sum, field: id}", "'sum' needs the key 'must_be'"),
        ("{rule: sum, field: id, must_be: {}}", "'must_be' must be bounds"),
        ("{rule: sum, field: id, must_be: {at_lest: 1}}", "did you mean 'at_least'?"),
        ("{rule: sum, field: id, must_be: {above: lots}}", "'above' must be a number, but is 'lots'"),
        ("{rule: range, field: id, must_be: {between: [9, 1]}}", "the low bound comes first"),
        ("{rule: not_null, field: id, coverage: 95}", "'coverage' must be from 0 to 1, or a percentage"),
        ("{rule: not_null, field: id, max_failures: -1}", "'max_failures' must be a whole number"),
        ("{rule: not_null, field: id, severity: warning}", "unknown severity 'warning'; did you mean 'warn'?"),
        ("{rule: null_count, field: id, coverage: 0.5}", "unknown key 'coverage'"),
        ("{rule: regex, field: code, pattern: '('}", "unclosed group"),
        ("{rule: valid_values, field: code, allowed: []}", "'allowed' is empty"),
        ("{rule: freshness, field: id, max_age: 3}", "such as 90m or 1d6h"),
        ("{rule: reference, field: id, target: {dataset: tt}}", "unknown dataset 'tt'"),
        ("{rule: field_count, filter: id > 1, must_be: {above: 0}}", "unknown key 'filter'"),
        ("{rule: not_null, field: id, filter: id IN (1, 2)}", "put quotes round a value with a comma"),
        ("{rule: not_null, field: id, field: code}", "the key 'field' is repeated"),
        ("{rule: not_null, field: id, filter: 'id > ${least}'}", "no variable 'least'"),
        ("{id: first, rule: not_null, field: code}", "the id 'first' is taken by the check on line 6"),
    ] {
        let output = Folder::with_checks(CSV, &["{id: first, rule: not_null, field: id}", check]).run(&["check"]);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{check}");
        assert_has(&output.stderr, &["error: rowcall.yaml:7: ", message]);
    }
}

#[test]
fn an_invalid_file_is_refused_as_a_whole() {
    for (suite, message) in [
        ("", "rowcall.yaml:1: this is not a suite"),
        ("version: 2\nmodels: []\n", "rowcall.yaml:1: this rowcall reads suites of version 1, not '2'"),
        ("version: 1\ndataset: {}\n", "rowcall.yaml:2: unknown key 'dataset' in the suite; did you mean 'datasets'?"),
        ("version: 1\ndatasets:\n\tt: {path: t.csv}\n", "rowcall.yaml:3: a tab in the indentation"),
        ("version: 1\ndatasets:\n  t: {path: t.csv\n", "invalid YAML"),
        ("version: 1\ndatasets:\n  t: {table: x}\n", "rowcall.yaml:3: the dataset 't' needs a 'path'"),
        ("version: 1\ndatasets:\n  t: {path: t.csv}\n", "has no checks"),
        ("version: 1\ndatasets:\n  t: {path: a, read: {timezone: Europe/Berln}}\n", "did you mean 'Europe/Berlin'?"),
        ("version: 1\ndialect: snowflak\ndatasets: {}\n", "rowcall.yaml:2: unknown dialect 'snowflak'"),
        ("version: 1\nconnections: {a: {driver: ./evil.so}}\ndatasets: {}\n", "'driver' is a name such as postgresql"),
    ] {
        let output = Folder::new().with("rowcall.yaml", suite).run(&["check"]);
        assert_eq!(output.code, 2, "{suite}");
        assert_has(&output.stderr, &[message]);
    }
    assert_has(&Folder::new().run(&["check"]).stderr, &["there is no rowcall.yaml in this folder"]);
}

#[test]
fn a_suite_reads_the_same_however_it_is_typed() {
    let suite = "version: 1\nx-common: &common {field: code, severity: warn}\ndatasets:\n  t:\n    path: t.csv\n    checks:\n      \
                 - <<: *common\n        rule: valid_values\n        allowed: [NO, 1.10, NULL, 02]\n";
    let windows = format!("\u{feff}{}", suite.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [suite.as_bytes(), windows.as_bytes(), &wide] {
        let report = Folder::new().with("t.csv", CSV).with("rowcall.yaml", bytes).report();
        assert_eq!(verdict(&report["checks"][0]), "warn 1, rows 3");
    }
}

#[test]
fn no_id_depends_on_position_or_layout() {
    let (low, high) =
        ("{rule: range, field: id, must_be: {above: 0}}", "{rule: range, field: id, must_be: {below: 9}}");
    let alone = "{rule: exists_in, fields: [id, code], target: {dataset: t}}";
    let first = ids(&Folder::with_checks(CSV, &[low, high, alone, "{rule: row_count, must_be: {above: 0}}"]));
    assert_eq!(first, ["t.range.id.ff642b", "t.range.id.955316", "t.reference.id+code", "t.row_count"]);
    let reworded = "{must_be: {above: '0'}, description: Positive, fields: [id], rule: range, severity: warn}";
    assert_eq!(ids(&Folder::with_checks(CSV, &[high, reworded])), [first[1].clone(), first[0].clone()]);
    let copies = ids(&Folder::with_checks(CSV, &[low, low]));
    assert_ne!(copies[0], copies[1]);
}

#[test]
fn a_variable_is_a_value_and_never_code() {
    let suite = "version: 1\nvars: {word: x, least: 0, file: t}\ndatasets:\n  t:\n    path: ${file}.csv\n    checks:\n      \
                 - {rule: row_count, must_be: {equal: 1}, filter: \"code = '${word}' AND id > 0-${least} AND code <> '$${x}'\"}\n";
    let folder = Folder::new().with("t.csv", CSV).with("rowcall.yaml", suite);
    let count = |variable: &str| {
        folder.run(&["check", "--format", "json", "--var", variable]).json()["checks"][0]["value"].clone()
    };
    assert_eq!([count("word=it's"), count("word=x' OR 'a' = 'a")], [json!(1), json!(0)]);
    let both = |least| folder.run(&["check", "--var", "word=it's", "--var", least]).code;
    assert_eq!([both("least=-2"), both("least=-3")], [0, 1]);
    for (variable, message) in
        [("least=0 OR TRUE", "outside quotes ${least} must be a number"), ("wrod=a", "did you mean 'word'?")]
    {
        let output = folder.run(&["check", "--var", variable]);
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, &[message]);
    }
}

#[test]
fn paths_start_from_the_suite_but_an_override_from_the_current_folder() {
    let suite = "version: 1\ndatasets:\n  t: {path: t.csv, checks: [{rule: row_count, must_be: {equal: 1}}]}\n";
    let folder = Folder::new().with("checks/rowcall.yml", suite).with("checks/t.csv", CSV).with("one.csv", "id\n1\n");
    assert_eq!(folder.run(&["check", "checks"]).code, 1);
    assert_eq!(folder.run(&["check", "checks", "--path", "t=one.csv"]).code, 0);
    assert_has(&folder.run(&["check", "checks", "--path", "tt=one.csv"]).stderr, &["no dataset 'tt'"]);
}

#[test]
fn every_rules_own_example_is_a_valid_check() {
    let page = Folder::new().run(&["rules", "--markdown"]).stdout;
    let examples: Vec<&str> = page.lines().filter(|line| line.starts_with("- {rule: ")).collect();
    let others = "  customers: {path: a.csv}\n  warehouse_orders: {path: a.csv}\n  unsubscribed: {path: a.csv}\n";
    let suite = format!(
        "version: 1\ndatasets:\n{others}  orders:\n    path: a.csv\n    checks:\n    {}\n",
        examples.join("\n    ")
    );
    let csv = "order_id,line,customer_id,email,phone,country,city,status,sku,quantity,total,amount,currency,placed_at,shipped_at,\
               region,note,invoice_number,postcode,seconds\n\
               1,1,1,a,b,DE,c,new,d,1,2.5,2.5,EUR,2025-12-31,2025-12-31,north,e,1,f,1\n";
    let report = Folder::new().with("a.csv", csv).with("rowcall.yaml", suite).report();
    assert_eq!(
        (report["checks"].as_array().unwrap().len(), &report["summary"]["error"]),
        (examples.len(), &json!(0)),
        "{report:#}"
    );
}
