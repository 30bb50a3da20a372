//! `sensitive` and `--no-values`: planted markers reach no output, and no verdict changes.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, assert_has};

/// In every sensitive text, in every sensitive number and in every sensitive date.
const MARKERS: [&str; 4] = ["zqx", "7319", "7,319", "1961"];

const SENSITIVE: &str = "sensitive: [name, pay, born, kind, mixed, payload]";

/// Checks that fail on the sensitive fields. Every rule must be among them.
const CHECKS: &[&str] = &[
    "rule: any_not_null, fields: [name, note]",
    "rule: not_null, field: note, anomaly_message_field: name",
    "rule: not_null, field: note, group_by: [kind]",
    "rule: valid_values, field: name, allowed: [a]",
    "rule: regex, field: shout, pattern: '^a'",
    "rule: string_length, field: name, must_be: {at_most: 1}",
    "rule: range, field: pay, must_be: {at_most: 0}",
    "rule: range, field: pay, must_be: {at_most: 0}, group_by: [kind, born]",
    "rule: range, field: mixed, must_be: {at_most: 0}",
    "rule: reference, field: name, target: {dataset: other}",
    "rule: unique, field: kind",
    "rule: expression, expression: pay < id",
    "rule: expression, expression: CAST(note || name AS INTEGER) > 0",
    "rule: null_count, field: note",
    "rule: null_percentage, field: note, every: day, group_by: [kind], must_be: {at_most: 0}",
    "rule: blank_count, field: name, must_be: {above: 0}",
    "rule: blank_percentage, field: name, must_be: {above: 0}",
    "rule: min_value, field: pay, must_be: {at_most: 0}",
    "rule: max_value, field: pay, must_be: {at_most: 0}",
    "rule: max_value, field: pay, must_be: {above: 0}",
    "rule: max_value, field: pay, every: day, must_be: usual",
    "rule: max_value, field: pay, must_change: {above: 1}",
    "rule: average, field: pay, group_by: [kind], must_be: {at_most: 0}",
    "rule: standard_deviation, field: pay, must_be: {below: 0}",
    "rule: sum, field: pay, filter: id = 1, must_be: {at_most: 0}",
    "rule: unique_count, field: name, must_be: {at_most: 1}",
    "rule: duplicate_count, fields: [kind, born]",
    "rule: freshness, field: born, max_age: 1d",
    "rule: row_count, group_by: [kind], must_change: {above: 1}",
    "rule: field_count, must_be: {equal: 1}",
    "rule: schema, columns: {name: integer}",
    "rule: custom_sql, query: 'SELECT id, lower(name) AS who, pay + 1 AS more FROM t'",
    "rule: custom_sql, query: 'SELECT id FROM (SELECT name AS id FROM t) AS renamed'",
    "rule: custom_sql, query: 'SELECT CAST(id AS INTEGER) AS n FROM (SELECT name AS id FROM t) AS renamed'",
    "rule: custom_sql, query: 'SELECT (SELECT max(name) FROM t) AS last'",
    "rule: custom_sql, query: 'SELECT max(pay) AS most FROM t', returns: number, must_be: {at_most: 0}",
    "rule: row_count_reconciliation, group_by: [kind], target: {dataset: other}",
    "rule: average_reconciliation, field: pay, target: {dataset: other}",
    "rule: sum_reconciliation, field: pay, filter: id = 1, target: {dataset: other, filter: id = 0}",
    "rule: duplicate_count_reconciliation, field: kind, target: {dataset: other}",
    "rule: unique_count_reconciliation, field: name, target: {dataset: other}",
    "rule: format, field: name, is: email",
    "rule: not_exists_in, field: name, target: {dataset: t}",
    "rule: dependency, field: mixed, determined_by: [kind]",
    "rule: dependency, field: note, determined_by: [born]",
    "rule: sequence, field: pay, step: 1, group_by: [kind]",
    "rule: required_values, field: kind, values: [a]",
    "rule: median, field: pay, must_be: {at_most: 0}",
    "rule: percentile, field: pay, at: 99, every: week, must_be: {at_most: 0}",
    "rule: max_value, field: born, must_be: {above: 2000-01-01}",
    "rule: data_diff, key: [id], target: {dataset: other}",
    "rule: data_diff, key: [name], fields: [pay, born], target: {dataset: other}",
    "rule: monitor",
    "rule: monitor, group_by: [born], fields: [kind]",
];

/// Forty days, of which the last has another kind, higher pay and no notes.
fn table() -> String {
    let row = |id: usize| {
        let (day, is_odd) = (id / 12, id / 12 == 39);
        let at = chrono::NaiveDate::from_ymd_opt(2025, 11, 21).unwrap() + chrono::Days::new(day as u64);
        let kind = if is_odd { "zqx-new" } else { ["zqx-a", "zqx-b"][id % 2] };
        let (pay, note) = if is_odd { (731_900_000 + id % 3, "") } else { (731_900 + id % 3, "fine") };
        let mixed = if id == 7 { "zqx".to_owned() } else { format!("7319{id}") };
        format!("{id},{at},O'zqx{id} 'x' zqx,{pay},1961-03-04,{kind},{mixed},{note},\"{{\"\"a\"\":\"\"zqx\"\"}}\"\n")
    };
    format!("id,day,name,pay,born,kind,mixed,note,payload\n{}", String::from_iter((0..480).map(row)))
}

fn folder(sensitive: &str) -> Folder {
    let checks: String =
        CHECKS.iter().enumerate().map(|(at, check)| format!("      - {{id: c{at}, {check}}}\n")).collect();
    let suite = format!(
        "version: 1\nmax_record_anomalies: 3\ndatasets:\n  other:\n    path: other.csv\n    {sensitive}\n  t:\n    \
         path: t.csv\n    key: [name]\n    time: day\n    computed: {{shout: lower(name) || '!'}}\n    {sensitive}\n    \
         checks:\n{checks}"
    );
    let other = "id,name,pay,born,kind,mixed,payload\n1,zqx,731955,1961-01-01,zqx-c,1,x\n";
    Folder::new().with("t.csv", table()).with("other.csv", other).with("rowcall.yaml", suite)
}

#[track_caller]
fn assert_no_marker(place: &str, text: &str) {
    // A hash or a timing may have a marker's digits by chance.
    let chance = regex::Regex::new(r"[0-9a-f]{16,}|\d\.\d+[mµ]?s\b").unwrap();
    let text = chance.replace_all(text, "");
    let shown = text.lines().find(|line| MARKERS.iter().any(|marker| line.to_lowercase().contains(marker)));
    assert_eq!(shown, None, "{place} shows a sensitive value");
}

fn assert_nothing_shows(folder: &Folder, flags: &[&str]) {
    let run = |arguments: &[&str]| {
        let output = folder.run(&[arguments, flags, &["--debug"]].concat());
        assert!(!output.stderr.contains("internal error") && !output.stderr.contains("Usage"), "{output:?}");
        assert_no_marker(&arguments.join(" "), &format!("{}{}", output.stdout, output.stderr));
        output
    };
    run(&["check", "--record"]);
    let help = folder.run(&["check", "--format", "?"]).stderr;
    let formats = help.split("possible values: ").nth(1).unwrap().split(']').next().unwrap();
    for format in formats.split(", ") {
        assert_has(&run(&["check", "--format", format]).stdout, &["***"]);
    }
    for check in (0..CHECKS.len()).map(|at| format!("c{at}")) {
        run(&["sql", &check]);
        run(&["explain", &check, "--format", "json"]);
    }
    let listed = run(&["triage", "list", "--format", "json"]).json();
    let checks =
        BTreeSet::from_iter(listed["anomalies"].as_array().unwrap().iter().map(|each| each["check"].to_string()));
    let flags = Vec::from_iter(checks.iter().map(|check| format!("--check={}", check.trim_matches('"'))));
    assert_eq!(
        run(&[&["triage", "set", "acknowledged"][..], &Vec::from_iter(flags.iter().map(String::as_str))].concat()).code,
        0
    );
    assert!(run(&["triage", "export"]).stdout.lines().count() > CHECKS.len());

    let store = rusqlite::Connection::open(folder.join(".rowcall/state.db")).unwrap();
    let mut tables = store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap) {
        let mut select = store.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let (width, mut rows) = (select.column_count(), select.query([]).unwrap());
        while let Some(row) = rows.next().unwrap() {
            for cell in (0..width).map(|column| row.get_ref_unwrap(column)) {
                let text =
                    cell.as_bytes().map_or_else(|_| format!("{cell:?}"), |bytes| String::from_utf8_lossy(bytes).into());
                assert_no_marker(&format!("the store's table {table}"), &text);
            }
        }
    }
}

#[test]
fn every_rule_is_tried() {
    let schema = Folder::new().run(&["schema"]).json();
    let rules = schema["definitions"]["check"]["allOf"].as_array().unwrap().iter();
    let names = rules.map(|rule| rule["if"]["properties"]["rule"]["enum"][0].as_str().unwrap());
    let is_tried = |name: &&str| CHECKS.iter().any(|check| check.split(',').next() == Some(&format!("rule: {name}")));
    assert_eq!(Vec::from_iter(names.filter(|name| !is_tried(name))), [""; 0]);
}

#[test]
fn a_marker_in_a_sensitive_field_is_in_no_output_and_not_in_the_store() {
    assert_nothing_shows(&folder(SENSITIVE), &[]);
}

#[test]
fn no_values_does_the_same_for_every_field() {
    assert_nothing_shows(&folder(""), &["--no-values"]);
}

#[test]
fn masking_changes_no_verdict_and_no_fingerprint() {
    let verdicts = |report: &Value| {
        let verdict = |check: &Value| {
            let anomalies = check["anomalies"].as_array().unwrap().iter().map(|anomaly| &anomaly["fingerprint"]);
            format!("{} {} {} {:?}", check["id"], check["status"], check["failed_rows"], Vec::from_iter(anomalies))
        };
        Vec::from_iter(report["checks"].as_array().unwrap().iter().map(verdict))
    };
    let (plain, masked) = (folder("").report(), folder(SENSITIVE).report());
    assert_eq!(verdicts(&plain), verdicts(&masked));
    assert_has(&plain.to_string(), &["zqx", "7319", "1961"]);
}

fn small(dataset: &str, checks: &[&str]) -> Folder {
    let folder = Folder::with_checks("id,ssn,pay\n1,078-05,500\n2,,70\n3,219-09,70\n", checks);
    let suite = std::fs::read_to_string(folder.join("rowcall.yaml")).unwrap();
    folder.with("rowcall.yaml", format!("{suite}    {dataset}\n"))
}

#[test]
fn nulls_and_other_fields_stay_visible_and_exports_keep_the_values() {
    let folder = small("sensitive: [ssn]", &["{id: c, rule: range, field: pay, must_be: {above: 600}}"]);
    assert_has(&folder.run(&["check"]).stdout, &["***", "NULL", "[500]", "has the value 500"]);
    assert_has(&folder.run(&["rows", "c", "--no-values"]).stdout, &["1,078-05,500"]);
}

#[test]
fn a_misspelled_name_is_an_error() {
    let output = small("sensitive: [sn]", &["{rule: unique, field: pay}"]).run(&["check"]);
    assert!(output.code == 3 && !output.stdout.contains("219"), "{output:?}");
    assert_has(&output.stdout, &["in 'sensitive': no field 'sn'", "ssn"]);
}

#[test]
fn sql_keeps_the_suites_own_values_and_masks_those_of_groups() {
    let checks = ["{id: c, rule: range, field: pay, must_be: {at_most: 100}, group_by: [ssn], filter: pay > 3}"];
    let folder = small("sensitive: [ssn, pay]", &checks);
    assert_has(&folder.run(&["sql", "c"]).stdout, &["-- Values are masked", "ssn = \"***\"", "pay > 3", "100"]);
    assert_has(&folder.run(&["sql", "c", "--reveal"]).stdout, &["ssn = '078-05'"]);
}

#[test]
fn a_decision_on_a_masked_number_covers_it_and_no_worse_one() {
    let folder = small("sensitive: [pay]", &["{id: c, rule: average, field: pay, must_be: {at_most: 1}}"]);
    folder.run(&["check", "--record"]);
    folder.run(&["triage", "set", "acknowledged", "--check", "c"]);
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 0);
    folder.write("t.csv", "id,ssn,pay\n1,078-05,501\n2,,70\n3,219-09,70\n");
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 1);
}

#[test]
fn runs_with_and_without_values_share_decisions_and_history() {
    let checks = [
        "{id: c, rule: sum, field: pay, must_be: {at_most: 1}}",
        "{id: d, rule: row_count, group_by: [ssn], must_change: {equal: 0}}",
    ];
    let folder = small("key: [ssn]", &checks);
    folder.run(&["check", "--record", "--no-values", "--select", "d"]);
    folder.run(&["check", "--record", "--select", "c"]);
    folder.run(&["triage", "set", "acknowledged", "--check", "c"]);
    assert!(!folder.run(&["triage", "list", "--no-values"]).stdout.contains("640"));
    let later = ["check", "--strict", "--fail-on", "active", "--now", "2026-01-01T06:00:00Z"];
    assert_eq!([folder.run(&later).code, folder.run(&[&later[..], &["--no-values"]].concat()).code], [0, 0]);
    folder.write("t.csv", "id,ssn,pay\n1,078-05,570\n2,,70\n");
    assert_has(&folder.run(&later).stdout, &["1 of 3 groups", "ssn = ***: The row count is 0 and was 1"]);
}

#[test]
fn a_nested_member_is_masked_with_its_parents_and_in_queries_but_not_its_siblings() {
    let line = |id| {
        format!(r#"{{"id": {id}, "payload": {{"user": {{"email": "zqx{id}", "plan": "gold"}}}}, "items": ["a"]}}"#)
    };
    let suite = "version: 1\ndatasets:\n  t:\n    path: t.jsonl\n    sensitive: [payload.user.email]\n    checks:\n      \
        - {rule: valid_values, field: payload.user.email, allowed: [a]}\n      \
        - {rule: valid_values, field: payload.user.plan, allowed: [a]}\n      \
        - {rule: expression, expression: 'payload.user IS NULL'}\n      \
        - {rule: range, field: payload.user.email, must_be: {above: 0}}\n      \
        - {rule: custom_sql, query: 'SELECT payload.user.email AS e, payload AS p FROM t'}\n  \
        made:\n    query: SELECT payload AS whole, upper(payload.user.email) AS loud FROM t\n    checks:\n      \
        - {rule: valid_values, field: loud, allowed: [a]}\n      \
        - {rule: valid_values, field: whole.user.email, allowed: [a]}\n";
    let folder = Folder::new().with("t.jsonl", format!("{}\n{}\n", line(1), line(2))).with("rowcall.yaml", suite);
    for format in ["text", "json", "html"] {
        let output = folder.run(&["check", "--format", format]);
        assert_no_marker(format, &(output.stdout.clone() + &output.stderr));
        assert_has(&output.stdout, &["gold"]);
    }
    folder.write("rowcall.yaml", suite.replace("[payload.user.email]", "[payload.user.mail]"));
    let output = folder.run(&["check"]);
    assert_no_marker("a misspelled member", &output.stdout);
}

#[test]
fn a_suggested_suite_and_a_diff_hold_no_values() {
    let folder = folder("");
    // Or else `rowcall t.csv` would use it.
    std::fs::remove_file(folder.join("rowcall.yaml")).unwrap();
    folder.write("new.csv", table().replace("zqx-a", "zqx-c"));
    for arguments in [
        &["init", "t.csv"][..],
        &["t.csv"],
        &["diff", "t.csv", "new.csv"],
        &["diff", "t.csv", "new.csv", "--key", "name"],
    ] {
        let output = folder.run(&[arguments, &["--no-values"]].concat());
        assert!(output.code < 2, "{output:?}");
        assert_no_marker(arguments[0], &(output.stdout + &output.stderr));
    }
}
