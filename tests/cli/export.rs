//! `rowcall rows`.

use std::process::Stdio;

use serde_json::json;

use crate::input::suite;
use crate::support::{Folder, assert_has};

const TABLE: &str = "id,text,amount,day,at,time,flag,big,nothing\n\
    1,\"a,\"\"b\"\"\nc\",-1.5,2025-01-31,2025-01-31 10:00:00.5+00:00,09:30:00,true,12345678901234567890123,\n\
    2,\"\",NaN,,,,,,\n\
    3,,inf,,,,,,\n";

fn folder(table: &str) -> Folder {
    Folder::new().with("t.csv", table).with("rowcall.yaml", suite("t.csv", "", &[]))
}

#[test]
fn csv_gives_the_rows_as_the_source_has_them_without_computed_fields() {
    let folder =
        folder(TABLE).with("rowcall.yaml", suite("t.csv", "", &[]).replace("read: {}", "computed: {more: id + 1}"));
    assert_eq!(folder.run(&["rows", "all"]).stdout, TABLE);
}

#[test]
fn every_format_reads_back_as_the_same_rows() {
    for name in ["out.csv", "out.parquet"] {
        let folder = folder(TABLE);
        let format = name.strip_prefix("out.").unwrap();
        assert_eq!(folder.run(&["rows", "all", "--format", format, "--output", name]).code, 0);
        assert_eq!(folder.run(&["rows", "all", "--path", &format!("t={name}")]).stdout, TABLE);
    }
}

#[test]
fn json_keeps_every_digit_and_stays_valid() {
    let output = folder(TABLE).run(&["rows", "all", "--format", "json"]);
    assert_has(&output.stdout, &["\"big\": 12345678901234567890123,"]);
    let rows = output.json();
    assert_eq!([&rows[1]["text"], &rows[2]["text"]], [&json!(""), &json!(null)]);
    assert_eq!([&rows[1]["amount"], &rows[2]["amount"]], ["NaN", "Infinity"]);
}

#[test]
fn text_that_a_spreadsheet_would_run_is_guarded_unless_raw() {
    let table = "=name,n\n=1+1,-1\n+x,2\n-y,3\n@z,4\n\"a;=b\",5\n";
    assert_eq!(folder(table).run(&["rows", "all"]).stdout, "'=name,n\n'=1+1,-1\n'+x,2\n'-y,3\n'@z,4\n\"a;=b\",5\n");
    assert_eq!(folder(table).run(&["rows", "all", "--raw"]).stdout, table);
}

#[test]
fn a_guarded_cell_is_reported_wherever_the_rows_go() {
    let folder = folder("phone,n\n+1 555 0100,-1\n+1 555 0101,2\nnone,3\n");
    for output in [&[][..], &["--output", "out.csv"]] {
        assert_has(&folder.run(&[&["rows", "all"], output].concat()).stderr, &["2 cells got a leading '", "--raw"]);
    }
    for unchanged in ["--raw", "--format=json", "--limit=0"] {
        assert_eq!(folder.run(&["rows", "all", unchanged]).stderr, "");
    }
}

#[test]
fn a_limit_cuts_the_rows_and_leaves_the_format_whole() {
    let folder = folder("a\n1\n2\n3\n");
    assert_eq!(folder.run(&["rows", "all", "--limit", "2"]).stdout, "a\n1\n2\n");
    assert_eq!(folder.run(&["rows", "all", "--limit", "0", "--format", "json"]).json(), json!([]));
    folder.run(&["rows", "all", "--limit", "0", "--format", "parquet", "--output", "none.parquet"]);
    assert_eq!(folder.run(&["rows", "all", "--path", "t=none.parquet"]).stdout, "a\n");
}

#[test]
fn no_file_is_replaced_without_force() {
    let folder = folder("a\n1\n").with("out.csv", "mine");
    let refused = folder.run(&["rows", "all", "--output", "out.csv"]);
    assert_eq!((refused.code, std::fs::read_to_string(folder.join("out.csv")).unwrap()), (2, "mine".to_owned()));
    assert_has(&refused.stderr, &["--force"]);
    folder.run(&["rows", "all", "--output", "out.csv", "--force"]);
    assert_eq!(std::fs::read_to_string(folder.join("out.csv")).unwrap(), "a\n1\n");
}

#[test]
fn a_reader_that_stops_early_is_no_error() {
    let folder =
        folder(&format!("a\n{}", (0..50_000).map(|n| format!("{}\n", n * 7919 % 100_003)).collect::<String>()));
    for format in ["csv", "json", "parquet"] {
        let mut command = folder.command(&["rows", "all", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{format}");
    }
}

#[test]
fn a_name_that_promises_another_format_is_refused() {
    let folder = Folder::with_checks("a,b\n,1\n", &["{id: c, rule: not_null, field: a}"]);
    for name in ["out.arrow", "out.tsv", "out.csv.gz"] {
        let output = folder.run(&["rows", "c", "--output", name]);
        assert!(output.code == 2 && !folder.join(name).exists(), "{output:?}");
        assert_has(&output.stderr, &[name, "--format"]);
    }
    assert_eq!(folder.run(&["rows", "c", "--output", "out.txt"]).code, 0);
}
