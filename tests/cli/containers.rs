//! Standard input and pipes, zip files and SQLite files.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::nested::assert_checks;
use crate::support::{Folder, assert_has, verdict};

const SUM: &str = "rule: sum, field: a, must_be: {above: 0}";

pub fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn standard_input_serves_every_dataset_that_names_it() {
    let dataset = format!("{{path: '-', checks: [{{{SUM}}}, {{rule: not_null, field: b}}]}}");
    let folder = Folder::new().with("rowcall.yaml", format!("version: 1\ndatasets:\n  t: {dataset}\n  u: {dataset}\n"));
    let run = |arguments: &[&str], input: &str| {
        String::from_utf8(
            assert_cmd::Command::from_std(folder.command(arguments)).write_stdin(input).output().unwrap().stdout,
        )
        .unwrap()
    };
    let report: serde_json::Value =
        serde_json::from_str(&run(&["check", "--format", "json", "--path", "u=/dev/stdin"], "a,b\n1,x\n2,\n")).unwrap();
    assert_eq!(
        Vec::from_iter(report["checks"].as_array().unwrap().iter().map(verdict)),
        ["pass 3", "fail 1, rows 2"].repeat(2)
    );
    assert_has(report["checks"][1]["sql"].as_str().unwrap(), &["read from a pipe"]);
    assert_has(&run(&["init", "-"], "{\"id\": 1}\n{\"id\": 2}\n"), &["path: '-'", "not_null"]);
    assert_has(&run(&["check"], ""), &["empty"]);
}

#[test]
fn a_named_pipe_is_read() {
    let folder = Folder::new();
    let pipe = folder.join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::spawn(move || std::fs::write(pipe, "a\n5\n"));
    assert_checks(&folder, "path: pipe", "", &[(SUM, "pass 5")]);
}

#[test]
fn a_zip_file_gives_its_one_data_file_or_the_member_named() {
    let several = zipped(&[("out/x.csv", "a\n1\n"), ("out/y.jsonl", "{\"a\": 2}")]);
    let folder = Folder::new()
        .with("one.zip", zipped(&[("README.md", "x"), ("__MACOSX/._t.csv", "x"), ("t.csv", "a\n7\n")]))
        .with("cut.zip", &several[..several.len() - 30])
        .with("several.zip", several)
        .with("t/1.csv", "a\n1\n")
        .with("t/2.csv.zip", zipped(&[("2.csv", "a\n2\n")]));
    for (dataset, expected) in [
        ("path: one.zip", "pass 7"),
        ("path: several.zip", "error: read.member"),
        ("path: several.zip; read: {member: y.jsonl}", "pass 2"),
        ("path: several.zip; read: {member: out/z.csv}", "error: no member"),
        ("path: cut.zip", "error: cut off"),
        ("path: t", "pass 3"),
    ] {
        assert_checks(&folder, dataset, "", &[(SUM, expected)]);
    }
}

#[test]
fn a_sqlite_table_is_read_with_its_latest_changes() {
    let folder = Folder::new();
    let database = rusqlite::Connection::open(folder.join("t.db")).unwrap();
    let script = "PRAGMA journal_mode = WAL; CREATE TABLE t (a INTEGER, x REAL, zip TEXT, day DATE, ok BOOLEAN);
        INSERT INTO t VALUES (1, 0.1 + 0.2, '12345', '2025-01-31', 1), (2, 2, '', NULL, 0); CREATE VIEW v AS SELECT 9 AS a";
    database.execute_batch(script).unwrap();
    let types = "rule: schema, columns: {a: integer, x: float, zip: text, day: date, ok: boolean}";
    assert_checks(
        &folder,
        "path: t.db",
        "",
        &[(types, "pass 0"), ("rule: range, field: a, must_be: {above: 5}, id: x", "fail 2, rows 1 2")],
    );
    let rows = json!([
        {"a": 1, "x": 0.1 + 0.2, "zip": "12345", "day": "2025-01-31", "ok": true},
        {"a": 2, "x": 2.0, "zip": "", "day": null, "ok": false},
    ]);
    assert_eq!(folder.run(&["rows", "x", "--format", "json"]).json(), rows);
    database.execute_batch("CREATE TABLE u (a INTEGER); INSERT INTO u VALUES (1), ('n/a')").unwrap();
    for (read, expected) in [
        ("{}", "error: read.table"),
        ("{table: v}", "pass 9"),
        ("{table: u}", "error: row 2"),
        ("{table: w}", "error: no table"),
    ] {
        assert_checks(&folder, &format!("path: t.db; read: {read}"), "", &[(SUM, expected)]);
    }
}
