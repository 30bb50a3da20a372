//! Seeded tests of the readers as a whole: one table written in many ways, and files damaged at random.

mod bounds;
mod damage;
mod detection;

use std::path::Path;

use super::{FileSource, Source, to_values};
use crate::error::Result;
use crate::plan::{ReadOptions, Value};
use crate::runtime::Progress;

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    // The variable is for longer runs.
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

fn open(folder: &Path, name: &str, content: &[u8]) -> Result<FileSource> {
    std::fs::write(folder.join(name), content).unwrap();
    FileSource::open(folder, name, &ReadOptions::default(), &|_| true, &Progress::default())
}

/// Every row, having checked that picking rows gives the same values as reading all.
fn rows(source: &dyn Source) -> Result<Vec<Vec<Value>>> {
    let columns: Vec<usize> = (0..source.fields().len()).collect();
    let values = |frame: polars::prelude::DataFrame| -> Vec<Vec<Value>> {
        let typed = frame.columns().iter().zip(source.fields());
        let columns: Vec<Vec<Value>> = typed.map(|(column, field)| to_values(column, field.ty).unwrap()).collect();
        let row = |row: usize| columns.iter().map(|column| column[row].clone()).collect();
        (0..frame.height()).map(row).collect()
    };
    let mut rows = Vec::new();
    for (index, part) in source.parts().iter().enumerate() {
        assert_eq!(part.first_row, rows.len() as u64);
        let all = values(source.read(index, &columns)?);
        assert_eq!(all.len(), part.rows);
        let odd: Vec<u32> = (1..part.rows as u32).step_by(2).collect();
        assert!(values(source.read_rows(index, &columns, &odd)?).iter().eq(all.iter().skip(1).step_by(2)));
        rows.extend(all);
    }
    Ok(rows)
}

#[test]
fn a_file_that_changes_after_it_was_opened_is_an_error_and_not_other_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    let changes: [&dyn Fn(); 4] = [
        &|| std::fs::write(&path, "a\n").unwrap(),
        &|| std::fs::remove_file(&path).unwrap(),
        &|| {
            std::fs::write(&path, "a\n2\n").unwrap();
            std::fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        },
        &|| {
            let (other, modified) = (folder.path().join("new"), path.metadata().unwrap().modified().unwrap());
            std::fs::write(&other, "a\n2\n").unwrap();
            std::fs::File::options().write(true).open(&other).unwrap().set_modified(modified).unwrap();
            std::fs::rename(other, &path).unwrap();
        },
    ];
    for change in changes {
        let source = open(folder.path(), "t.csv", b"a\n1\n").unwrap();
        assert_eq!(rows(&source).unwrap(), [[Value::Integer(1)]]);
        change();
        assert!(rows(&source).unwrap_err().to_string().starts_with("t.csv: the file changed"));
    }
}

#[test]
fn a_fault_far_into_a_file_has_its_own_line_and_row() {
    let folder = tempfile::tempdir().unwrap();
    let start = format!("id,note\r\n{}", "1,\"two\r\nlines\"\r\n".repeat(700));
    let error = open(folder.path(), "t.csv", format!("{start}2,a,b\r\n").as_bytes()).err().unwrap();
    assert!(error.to_string().contains("line 1402 has 3 fields"), "{error}");
    let source = open(folder.path(), "t.csv", format!("{start}oops,a\r\n").as_bytes()).unwrap();
    assert!(source.fields()[0].type_issue.as_ref().unwrap().error().to_string().contains("row 701 has 'oops'"));
    assert_eq!(source.place(700).row, 701);
}

#[test]
fn escapes_and_stray_quotes_are_seen_across_the_segments_of_a_scan() {
    let folder = tempfile::tempdir().unwrap();
    let expected: Vec<_> = (0..400).map(|id| vec![Value::Integer(id), Value::Text("a\"\n1,b\\".to_owned())]).collect();
    for (written, quote) in [("\"a\\\"\n1,b\\\\\"", Some(b'"')), ("a\"\\\n1\\,b\\\\", None)] {
        let text: String = (0..400).map(|id| format!("{id},{written}\n")).collect();
        std::fs::write(folder.path().join("t.csv"), format!("id,text\n{text}")).unwrap();
        let options = ReadOptions { quote: Some(quote), escape: Some(Some(b'\\')), ..ReadOptions::default() };
        let source = FileSource::open(folder.path(), "t.csv", &options, &|_| true, &Progress::default()).unwrap();
        assert_eq!(rows(&source).unwrap(), expected);
    }
    let plain = "1\tplain\n".repeat(300);
    let stray = format!("id\ttext\n{plain}2\t\"open\n{plain}3\t12\"\n{plain}");
    let error = open(folder.path(), "t.tsv", stray.as_bytes()).err().unwrap();
    assert!(error.to_string().contains("a quote on line 302"), "{error}");
}

#[test]
fn json_gives_the_same_rows_and_faults_across_the_segments_of_its_copy() {
    let folder = tempfile::tempdir().unwrap();
    let text = |text: &str| Value::Text(text.to_owned());
    let record = |id: i64| match id % 97 {
        5 => (format!(r#"{{"note": "}},{{\"id\":", "id": {id}}}"#), vec![text("},{\"id\":"), Value::Null, Value::Null]),
        9 => (format!(r#"{{ "id" : {id} }}"#), vec![Value::Null; 3]),
        20 => (format!(r#"{{"id":{id},"note":"é","x":-1.5e1}}"#), vec![text("é"), Value::Float(-15.0), Value::Null]),
        60 => (format!(r#"{{"id":{id},"x":Infinity}}"#), vec![Value::Null, Value::Float(f64::INFINITY), Value::Null]),
        80 if id > 400 => (
            format!(r#"{{"id":{id},"late":[{{"id":1}}, {{"id":2}}]}}"#),
            vec![Value::Null, Value::Null, Value::Nested(r#"[{"id":1},{"id":2}]"#.to_owned())],
        ),
        _ => (format!(r#"{{"id":{id},"note":"plain","x":null}}"#), vec![text("plain"), Value::Null, Value::Null]),
    };
    let records = Vec::from_iter((0..600).map(|id| record(id).0));
    let expected = Vec::from_iter((0..600).map(|id| [vec![Value::Integer(id)], record(id).1].concat()));
    for (name, start, separator, end) in
        [("t.jsonl", "", "\r\n", ""), ("t.json", "[", ",", "]"), ("t.json", "[\n", ",\n", "\n]")]
    {
        let file = |records: &[String]| format!("{start}{}{end}", records.join(separator));
        assert_eq!(rows(&open(folder.path(), name, file(&records).as_bytes()).unwrap()).unwrap(), expected);
        let faults = [
            r#"{"id":01}"#,
            r#"{"id":1,"id":2}"#,
            r#"{"id":1,}"#,
            r#"{"id":1.}"#,
            r#"{"id":nulll}"#,
            r#"{"note":"\ud800"}"#,
            "{\"note\":\"\t\"}",
            "7",
        ];
        for (fault, position) in faults.into_iter().zip((330..).step_by(3)) {
            let mut records = records.clone();
            records[position] = fault.to_owned();
            let line = 1 + start.matches('\n').count() + position * separator.matches('\n').count();
            let error = open(folder.path(), name, file(&records).as_bytes()).err().unwrap().to_string();
            assert!(error.contains(&format!("line {line} ")), "{fault}: {error}");
        }
    }
}
