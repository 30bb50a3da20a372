//! `rowcall split`, and `rowcall sql --passed` and `--failed`. The differential suite tries them on real engines.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

use polars::prelude::{self as pl, DataType, IntoSeries, NamedFrom, SerReader, Series};
use proptest::prelude::*;

use crate::support::{Folder, assert_has};

const CSV: [&str; 6] = ["split", "t", "--passed", "out/ok.csv", "--failed", "out/bad.csv"];

const CHECKS: [&str; 12] = [
    "rule: not_null, field: a",
    "rule: range, field: a, must_be: {below: 3}, max_failures: 99",
    "rule: unique, field: b, filter: a > 0",
    "rule: unique, fields: [a, b], ignore_nulls: true",
    "rule: unique, field: b, group_by: [a], max_failures: 2",
    "rule: reference, field: b, target: {dataset: t, field: a}",
    "rule: expression, expression: a <> b, nulls: fail, severity: warn",
    "rule: valid_values, field: b, allowed: [1, 2], group_by: [a]",
    "rule: not_exists_in, field: a, target: {dataset: t, field: b, filter: id > 9}",
    "rule: dependency, field: b, determined_by: [a]",
    "rule: sequence, field: b, step: 1, filter: a < 2",
    "rule: null_count, field: b",
];

fn read(folder: &Folder, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

fn files(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.join("out")).unwrap();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn folder(csv: &str, checks: &[&str], dataset: &str) -> Folder {
    let folder = Folder::with_checks(csv, checks);
    std::fs::create_dir(folder.join("out")).unwrap();
    let suite = read(&folder, "rowcall.yaml");
    folder.with("rowcall.yaml", format!("{suite}    {dataset}\n"))
}

/// The statement's rows as CSV lines, by SQLite, which reads PostgreSQL's SQL for rules on whole numbers.
fn selected(lines: &[String], sql: &str) -> Vec<String> {
    let database = rusqlite::Connection::open_in_memory().unwrap();
    database.execute_batch("CREATE TABLE t (id INTEGER, a INTEGER, b INTEGER)").unwrap();
    for line in lines {
        let cells = line.split(',').map(|cell| cell.parse::<i64>().ok());
        database.execute("INSERT INTO t VALUES (?, ?, ?)", rusqlite::params_from_iter(cells)).unwrap();
    }
    let mut statement = database.prepare(&format!("SELECT * FROM ({sql}) ORDER BY id")).unwrap();
    let width = statement.column_count();
    let line = |row: &rusqlite::Row| {
        let cell = |column| match row.get(column).unwrap() {
            rusqlite::types::Value::Integer(number) => number.to_string(),
            rusqlite::types::Value::Text(text) => text,
            _ => String::new(),
        };
        Ok(Vec::from_iter((0..width).map(cell)).join(","))
    };
    statement.query_map([], line).unwrap().map(Result::unwrap).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 20, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_sides_are_the_input_the_failed_one_is_the_union_of_the_checks_and_the_sql_agrees(
        cells in prop::collection::vec((prop::option::weighted(0.85, 0..4u8), prop::option::weighted(0.85, 0..6u8)), 0..25),
        chosen in prop::sample::subsequence(CHECKS.to_vec(), 1..6),
        is_strict: bool,
        first_id in 0..3usize,
    ) {
        let text = |cell: Option<u8>| cell.map(|cell| cell.to_string()).unwrap_or_default();
        let cells = [(Some(1), Some(2))].into_iter().chain(cells).enumerate();
        let lines = Vec::from_iter(cells.map(|(id, (a, b))| format!("{id},{},{}", text(a), text(b))));
        let (csv, filter) = (format!("id,a,b\n{}\n", lines.join("\n")), format!("filter: id >= {first_id}"));
        let with = |change: &dyn Fn(&str) -> String| {
            let checks = Vec::from_iter(chosen.iter().enumerate().map(|(at, check)| format!("{{id: c{at}, {}}}", change(check))));
            folder(&csv, &Vec::from_iter(checks.iter().map(String::as_str)), &filter)
        };
        let (folder, strict) = (with(&str::to_owned), if is_strict { &["--strict"][..] } else { &[] });

        // Without tolerances, a check's anomalies or rows are all that break it.
        let exact = with(&|check| check.split(", max_failures").next().unwrap().to_owned());
        let divides = |check: &str| !check.contains("null_count") && (is_strict || !check.contains("warn"));
        let dividing = chosen.iter().enumerate().filter(|(_, check)| divides(check)).map(|(at, _)| format!("c{at}"));
        let broken = Vec::from_iter(dividing.map(|id| (exact.run(&["rows", &id]).stdout, id)));
        let mut expected = [Vec::new(), Vec::new()];
        for line in lines.iter().skip(first_id) {
            let ids = broken.iter().filter(|(rows, _)| rows.lines().any(|row| row == line)).map(|(_, id)| id.as_str());
            match Vec::from_iter(ids).join(",") {
                ids if ids.is_empty() => expected[0].push(line.clone()),
                ids => expected[1].push(format!("{line},{ids}")),
            }
        }

        let output = folder.run(&[&CSV[..], strict].concat());
        prop_assert_eq!(output.code, folder.run(&[&["check"], strict].concat()).code, "{:?}", output);
        for ((file, side), expected) in [("out/ok.csv", "--passed"), ("out/bad.csv", "--failed")].into_iter().zip(expected) {
            let written = read(&folder, file).replace('"', "");
            prop_assert_eq!(&Vec::from_iter(written.lines().skip(1)), &expected);
            if chosen.iter().any(|check| !check.contains("null_count")) {
                let sql = folder.run(&[&["sql", side, "t", "--dialect", "postgres"], strict].concat()).stdout;
                prop_assert_eq!(selected(&lines, &sql), expected, "{}", sql);
            }
        }
    }
}

#[test]
fn values_go_out_as_the_source_has_them() {
    let csv = "id,phone,price,day,paid,n\n1,+1 555,1.50,31/01/2025,TRUE,NA\n,=x,2e3,01/02/2025,false,7\n";
    let folder = folder(csv, &["{id: c, rule: not_null, field: id}"], "read: {null_values: [NA]}");
    assert_eq!(folder.run(&CSV).code, 1);
    assert_eq!(read(&folder, "out/ok.csv"), "id,phone,price,day,paid,n\n1,+1 555,1.50,31/01/2025,TRUE,NA\n");
    assert_eq!(
        read(&folder, "out/bad.csv"),
        "id,phone,price,day,paid,n,_failed_checks\n,=x,2e3,01/02/2025,false,7,c\n"
    );
    folder.run(&["split", "t", "--passed", "out/ok.jsonl", "--failed", "out/bad.parquet"]);
    let json = r#"{"id": 1, "phone": "+1 555", "price": 1.50, "day": "31/01/2025", "paid": true, "n": null}"#;
    assert_eq!(read(&folder, "out/ok.jsonl").trim_end(), json);
    let again =
        folder.run(&["split", "t", "--path", "t=out/bad.parquet", "--passed", "/dev/null", "--failed", "/dev/stdout"]);
    assert_eq!(again.stdout, "id,phone,price,day,paid,n,_failed_checks\n,=x,2000.0,2025-02-01,false,7,c\n");
}

#[test]
fn parquet_keeps_its_own_types_and_its_nested_columns() {
    let id = Series::new("id".into(), [Some(1i16), None, Some(3)]);
    let tags = Series::new(
        "tags".into(),
        [Series::new("".into(), ["a", "b"]), Series::new("".into(), [""; 0]), Series::new("".into(), ["c"])],
    );
    let inner =
        pl::StructChunked::from_series("inner".into(), 3, [id.clone(), tags.clone()].iter()).unwrap().into_series();
    let nanos = Series::new("at".into(), [1i64, 2, 1_700_000_000_123_456_789])
        .into_datetime(pl::TimeUnit::Nanoseconds, Some(pl::TimeZone::UTC));
    let price = Series::new("price".into(), ["1.50", "2.00", "0.05"]).cast(&DataType::Decimal(5, 2)).unwrap();
    let mut frame = pl::DataFrame::new(3, [id, tags, inner, nanos, price].map(pl::Column::from).to_vec()).unwrap();
    let folder = folder("", &["{id: c, rule: not_null, field: id}"], "");
    pl::ParquetWriter::new(std::fs::File::create(folder.join("t.parquet")).unwrap()).finish(&mut frame).unwrap();
    folder.run(&["split", "t", "--path", "t=t.parquet", "--passed", "out/ok.parquet", "--failed", "out/bad.jsonl"]);
    let passed = pl::ParquetReader::new(std::fs::File::open(folder.join("out/ok.parquet")).unwrap()).finish().unwrap();
    let expected = frame.filter(&frame.column("id").unwrap().is_not_null()).unwrap();
    assert!(passed.schema() == expected.schema() && passed.equals_missing(&expected), "{passed}");
    assert_has(
        &read(&folder, "out/bad.jsonl"),
        &[r#""inner": {"id":null,"tags":[]}"#, "00:00:00.000000002", r#""price": 2.00"#],
    );
}

#[test]
fn many_parts_keep_their_order_and_recent_drops_none() {
    let folder = folder("", &["{id: c, rule: range, field: n, must_be: {above: 0}, recent: 1d}"], "time: day");
    (1..=9).for_each(|day| folder.write(&format!("days/day=2025-12-0{day}/part.csv"), format!("n\n{day}\n-{day}\n")));
    folder.run(&[&CSV[..], &["--path", "t=days"]].concat());
    let expected =
        (1..=9).flat_map(|day| [day, -day]).filter(|n| *n != -9).map(|n: i32| format!("{n},2025-12-0{}\n", n.abs()));
    assert_eq!(read(&folder, "out/ok.csv"), format!("n,day\n{}", String::from_iter(expected)));
    assert_eq!(read(&folder, "out/bad.csv"), "n,day,_failed_checks\n-9,2025-12-09,c\n");
}

#[test]
fn a_check_with_an_error_writes_nothing() {
    let folder = folder("a\n1\n", &["{rule: not_null, field: a}", "{rule: sum, field: gone, must_be: {above: 0}}"], "");
    let output = folder.run(&CSV);
    assert_eq!((output.code, files(&folder)), (3, vec![]));
    assert_has(&output.stderr, &["nothing was split", "no field 'gone'"]);
}

#[test]
fn no_file_is_replaced_unasked_or_written_twice_or_read_and_written() {
    let folder = folder("a\n1\n", &["{rule: not_null, field: a}"], "").with("out/bad.csv", "mine");
    for (passed, failed, cause) in [
        ("out/ok.csv", "out/bad.csv", "--force"),
        ("out/ok.csv", "out/../out/ok.csv", "two outputs"),
        ("t.csv", "out/other.csv", "is read by this run"),
        ("out/ok.csv", "out/bad.txt", "names no format"),
        ("out/ok.csv", "gone/bad.csv", "can't write gone/bad.csv"),
    ] {
        let output = folder.run(&["split", "t", "--passed", passed, "--failed", failed]);
        assert_eq!((output.code, files(&folder)), (2, vec!["bad.csv".to_owned()]));
        assert_has(&output.stderr, &[cause]);
    }
}

/// Nearly all of its rows fail, and both files are there already.
fn with_earlier_files() -> Folder {
    let csv = format!("a\n{}", String::from_iter((0..100_000).map(|number| format!("{number}\n"))));
    folder(&csv, &["{rule: range, field: a, must_be: {below: 5}}"], "")
        .with("out/ok.csv", "mine")
        .with("out/bad.csv", "mine")
}

#[track_caller]
fn assert_unharmed(folder: &Folder) {
    assert_eq!(files(folder), ["bad.csv", "ok.csv"]);
    assert_eq!([read(folder, "out/ok.csv"), read(folder, "out/bad.csv")], ["mine", "mine"]);
}

#[test]
fn without_room_for_one_side_neither_appears() {
    let folder = with_earlier_files();
    let mut command = folder.command(&[&CSV[..], &["--force"]].concat());
    // SAFETY: `setrlimit` may be called between `fork` and `exec`, and only reads its argument.
    unsafe {
        command.pre_exec(|| {
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 4096, rlim_max: 4096 });
            Ok(())
        })
    };
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["can't write out/bad.csv"]);
    assert_unharmed(&folder);
}

#[test]
fn after_a_signal_neither_side_appears() {
    let folder = with_earlier_files();
    let mut child = folder.command(&[&CSV[..], &["--force"]].concat()).stdout(Stdio::null()).spawn().unwrap();
    while files(&folder).len() < 4 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be signalled");
        std::thread::yield_now();
    }
    // SAFETY: it touches no memory.
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGTERM) }, 0);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_unharmed(&folder);
}

#[test]
fn a_failing_check_that_keeps_no_row_back_is_named() {
    let checks = ["{rule: not_null, field: id}", "{id: few, rule: null_count, field: v, must_be: {equal: 0}}"];
    let folder = Folder::with_checks("id,v\n1,\n", &checks);
    let output = folder.run(&["split", "t", "--passed", "good.csv", "--failed", "bad.csv"]);
    assert_has(&output.stderr, &["wrote 1 row to good.csv", "few fails, but is no row rule"]);
}
