//! Exit codes, selection, and the commands that print one thing.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, assert_has};

fn folder() -> Folder {
    Folder::with_checks(
        "id,name\n1,\n2,b\n3,\n",
        &[
            "{id: passes, rule: not_null, field: id, tags: [quick]}",
            "{id: fails, rule: not_null, field: name}",
            "{id: warns, rule: null_count, field: name, severity: warn, tags: [quick]}",
            "{id: breaks, rule: not_null, field: nowhere}",
            "{id: mean, rule: average, field: id, must_be: {above: 5}}",
            "{id: least, rule: min_value, field: id, must_be: {below: 2}}",
        ],
    )
}

#[test]
fn the_exit_code_gives_the_verdict() {
    let folder = folder();
    for (arguments, code) in [
        ("check --select passes", 0),
        ("check --select tag:quick", 0),
        ("check --select tag:quick --strict", 1),
        ("check --select passes --select fails", 1),
        ("check --select t", 3),
        ("check --select passes --select tag:slow", 2),
        ("check --format yaml", 2),
        ("check --now yesterday", 2),
        ("check missing.yaml", 2),
        ("rowcall.yaml", 3),
        ("chek", 2),
        ("rows fails", 0),
        ("sql fails", 0),
        ("rows breaks", 3),
        ("sql breaks", 3),
        ("rows mean", 2),
        ("sql nothing", 2),
    ] {
        assert_eq!(folder.run(&Vec::from_iter(arguments.split(' '))).code, code, "{arguments}");
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2, "nothing is written");
}

#[test]
fn a_missing_file_is_an_error_on_its_own_checks() {
    let check = "checks: [{rule: row_count, must_be: {above: 0}}]";
    let suite = format!(
        "version: 1\ndatasets:\n  a: {{path: gone.csv, {check}}}\n  b: {{path: t.csv, {check}}}\n  c: {{path: t.csv}}\n"
    );
    let report = folder().with("rowcall.yaml", suite).report();
    assert_eq!(report["summary"], json!({"pass": 1, "warn": 0, "fail": 0, "error": 1}));
    assert_has(report["checks"][0]["error"].as_str().unwrap(), &["gone.csv"]);
    assert_eq!([0, 1, 2].map(|dataset| report["datasets"][dataset]["rows"].as_u64()), [None, Some(3), None]);
    assert_eq!(
        report["datasets"][1]["fields"],
        json!([{"name": "id", "type": "integer"}, {"name": "name", "type": "text"}])
    );
}

#[test]
fn rows_and_sql_say_when_there_are_none() {
    let folder = folder();
    assert_eq!(folder.run(&["rows", "fails"]).stdout, "id,name\n1,\n3,\n");
    assert_eq!(
        folder.run(&["rows", "fails", "--limit", "1", "--format", "json"]).json(),
        json!([{"id": 1, "name": null}])
    );
    assert_eq!(folder.run(&["rows", "least"]).stdout, "id,name\n");
    assert_eq!(folder.run(&["sql", "fails", "--dialect", "postgres"]).stdout, "SELECT *\nFROM t\nWHERE name IS NULL\n");
    assert_has(&folder.run(&["sql", "mean"]).stderr, &["has no failed rows and no SQL"]);
    assert_has(&folder.run(&["sql", "least"]).stderr, &["passes, so it has no failed rows"]);
    assert_has(&folder.run(&["sql", "fials"]).stderr, &["no check 'fials'; did you mean 'fails'?"]);
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let folder = folder();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        folder.command(&["check", "--select", "fails"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(1), 0));
}

#[test]
fn the_references_come_from_the_rules() {
    let folder = Folder::new();
    assert_has(&folder.run(&["rules"]).stdout, &["Row rules", "any_not_null", "sum_reconciliation"]);
    assert_has(&folder.run(&["rules", "matches_pattern"]).stdout, &["regex\n", "full_match", "coverage"]);
    assert_has(&folder.run(&["rules", "uniqe"]).stderr, &["did you mean 'unique'?"]);
    assert_has(&folder.run(&["completions", "bash"]).stdout, &["--fail-on", "rowcall"]);
    let rules = folder.run(&["schema"]).json()["definitions"]["check"]["allOf"].clone();
    assert_eq!(rules[3]["if"]["properties"]["rule"]["enum"], json!(["regex", "matches_pattern"]));
    assert_eq!(rules[3]["then"]["properties"]["full_match"]["type"], "boolean");
}
