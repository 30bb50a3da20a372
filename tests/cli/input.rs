//! Files as people save them.

use std::io::{Cursor, Write};

use polars::prelude::*;
use serde_json::{Value, json};

use crate::support::{Folder, assert_has, assert_verdicts};

/// A dataset `t` with a check `all` that every row fails, and any further checks.
pub fn suite(path: &str, read: &str, checks: &[&str]) -> String {
    let checks: String = checks.iter().map(|check| format!(", {check}")).collect();
    let all = "{id: all, rule: expression, expression: '1 = 0'}";
    format!("version: 1\ndatasets:\n  t: {{path: '{path}', read: {{{read}}}, checks: [{all}{checks}]}}\n")
}

fn file(name: &str, content: impl AsRef<[u8]>, read: &str) -> Folder {
    Folder::new().with(name, content).with("rowcall.yaml", suite(name, read, &[]))
}

fn csv(content: impl AsRef<[u8]>, read: &str) -> Folder {
    file("t.csv", content, read)
}

#[track_caller]
fn rows(folder: &Folder) -> Value {
    folder.run(&["rows", "all", "--format", "json"]).json()
}

#[track_caller]
fn notes(folder: &Folder) -> String {
    let notes = folder.report()["datasets"][0]["notes"].take();
    notes.as_array().unwrap().iter().map(|note| note.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn types(folder: &Folder) -> String {
    let fields = folder.report()["datasets"][0]["fields"].take();
    fields.as_array().unwrap().iter().map(|field| field["type"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// That of the last check.
#[track_caller]
fn error(folder: &Folder) -> String {
    let output = folder.run(&["check", "--format", "json"]);
    assert_eq!(output.code, 3, "{output:?}");
    output.json()["checks"].as_array().unwrap().last().unwrap()["error"].as_str().unwrap().to_owned()
}

pub fn parquet(mut frame: DataFrame, group_rows: Option<usize>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let writer = ParquetWriter::new(&mut bytes).with_row_group_size(group_rows).with_data_page_size(Some(40_000));
    writer.finish(&mut frame).unwrap();
    bytes
}

#[test]
fn plain_csv_has_its_types_and_earns_no_note() {
    let folder = csv(
        "i,f,b,d,s,t,z,x\n1,1e3,TRUE,2025-01-31,2025-01-31T10:00:00+02:00,09:30,007,NA\n 2 ,NaN,false,,2025-02-01 00:00Z,,010, b \n",
        "",
    );
    assert_eq!(types(&folder), "integer float boolean date timestamp time text text");
    assert_eq!(notes(&folder), "");
    let first = json!({"i": 1, "f": 1000.0, "b": true, "d": "2025-01-31", "s": "2025-01-31 08:00:00+00:00", "t": "09:30:00", "z": "007", "x": "NA"});
    assert_eq!((&rows(&folder)[0], &rows(&folder)[1]["x"]), (&first, &json!(" b ")));
}

#[test]
fn each_guess_is_noted_with_the_option_that_overrides_it() {
    let expected = json!([{"a": "é", "b": 1.5}]);
    let guesses: [(&[u8], &str); 8] = [
        ("a;b\né;1.5\n".as_bytes(), "read.delimiter"),
        ("sep=:\na:b\né:1.5\n".as_bytes(), "sep= line"),
        (b"a,b\n\xe9,1.5\n", "read.encoding"),
        ("Report,,,\n,,,\na,b,,\né,1.5,,\n".as_bytes(), "no name and no values"),
        ("Report\n\na,b\né,1.5\n".as_bytes(), "read.skip_rows"),
        ("a, b\né, 1.5\n".as_bytes(), "read.trim"),
        ("a\tb\né\t1,5\n".as_bytes(), "read.decimal_comma"),
        ("a,b\né,1.5\n,\n,\n".as_bytes(), "read.keep_empty_rows"),
    ];
    for (content, note) in guesses {
        let folder = csv(content, "");
        assert_eq!(rows(&folder), expected, "{note}");
        assert_has(&notes(&folder), &[note]);
    }
}

#[test]
fn a_fraction_that_a_float_would_round_is_read_exactly() {
    let folder = csv(
        "fine,money,float\n1.000000000000000001,99999999999999.99,10.357019999999999\n2,1,1.50000000000000000000\n",
        "",
    );
    assert_eq!(
        folder.run(&["rows", "all"]).stdout.lines().nth(1),
        Some("1.000000000000000001,99999999999999.99,10.357019999999999")
    );
    let report = folder.report();
    assert_eq!(
        [0, 1, 2].map(|at| report["datasets"][0]["fields"][at]["type"].clone()),
        ["decimal", "decimal", "float"]
    );
    assert_has(&notes(&csv("x\n1.000000000000000001\nNaN\n", "")), &["round the longest values"]);
}

#[test]
fn options_override_the_guesses() {
    let cases = [
        ("a;b\n1;2\n", "delimiter: ','", json!([{"a;b": "1;2"}])),
        ("x,y\n1,2\n", "header: false, skip_rows: 1", json!([{"column_1": 1, "column_2": 2}])),
        (
            "x,\na,b\n1,2\n",
            "skip_rows: 0, types: {column_2: text}",
            json!([{"x": "a", "column_2": "b"}, {"x": "1", "column_2": "2"}]),
        ),
        ("a, b\nx, y\n", "trim: false", json!([{"a": "x", " b": " y"}])),
        ("a,b\n1,2\n,\n", "keep_empty_rows: true", json!([{"a": 1, "b": 2}, {"a": null, "b": null}])),
        ("a\n\"1,234\"\n", "decimal_comma: true", json!([{"a": 1.234}])),
        ("a\n\"1,234\"\n", "decimal_comma: false", json!([{"a": 1234}])),
        ("a\n01/02/2025\n", "date_format: '%d/%m/%Y'", json!([{"a": "2025-02-01"}])),
        ("a\n2025-07-01 12:00\n", "timezone: Europe/Berlin", json!([{"a": "2025-07-01 12:00:00"}])),
        ("a,b\n -999, -999\n 5,x\n", "null_values: [-999]", json!([{"a": null, "b": " -999"}, {"a": 5, "b": "x"}])),
        ("a,b,c\n007,1,y\n", "types: {a: integer, b: text, c: boolean}", json!([{"a": 7, "b": "1", "c": true}])),
        ("a,b\nNA,\"NA\"\n1,x\n", "null_values: [NA]", json!([{"a": null, "b": null}, {"a": 1, "b": "x"}])),
        ("a,b,c\n,\"\",1\n", "empty_is_null: none", json!([{"a": "", "b": "", "c": 1}])),
        ("a,b,c\n,\"\",1\n", "empty_is_null: all", json!([{"a": null, "b": null, "c": 1}])),
    ];
    for (content, read, expected) in cases {
        assert_eq!(rows(&csv(content, read)), expected, "{read}");
    }
    assert_eq!(rows(&csv(b"a\n\xc4\xe0\n", "encoding: windows-1251")), json!([{"a": "Да"}]));
}

#[test]
fn faults_in_the_data_are_not_repaired() {
    let cases = [
        (
            "a,b\n\"\",\"\"\nx,1\n,\ny,2\n",
            json!([{"a": "", "b": null}, {"a": "x", "b": 1}, {"a": null, "b": null}, {"a": "y", "b": 2}]),
        ),
        ("a\n1\n\n2\n", json!([{"a": 1}, {"a": null}, {"a": 2}])),
        ("a,b\n1\n\n2,5\" pipe\n", json!([{"a": 1, "b": null}, {"a": 2, "b": "5\" pipe"}])),
        ("a, b\n1, x\n2,y \n", json!([{"a": 1, " b": " x"}, {"a": 2, " b": "y "}])),
        ("a,b\n1,\"x \"\n", json!([{"a": 1, "b": "x "}])),
        ("a\n2025-01-31\n31/01/2025\n", json!([{"a": "2025-01-31"}, {"a": "31/01/2025"}])),
        (
            "a,b,c\n+4930123456,612 345 678,10.100.200.250\n",
            json!([{"a": "+4930123456", "b": "612 345 678", "c": "10.100.200.250"}]),
        ),
        ("a,a,\n1,2,3\n", json!([{"a": 1, "a_2": 2, "column_3": 3}])),
    ];
    for (content, expected) in cases {
        assert_eq!(rows(&csv(content, "")), expected, "{content}");
    }
    let long = "a,b,c\n12345678901234567890123,9007199254740993,1234567890123456789012345678901234567890\n1,0.5,1\n";
    assert_eq!(types(&csv(long, "")), "integer decimal text");
    assert_eq!(
        csv(long, "").run(&["rows", "all"]).stdout.lines().nth(1),
        Some("12345678901234567890123,9007199254740993.0,1234567890123456789012345678901234567890")
    );
}

#[test]
fn what_is_ambiguous_names_the_row_the_value_and_the_option() {
    let minimum = "{rule: min_value, field: a, must_be: {above: 0}}";
    let cases = [
        ("a\n1\n2\nNA\n", minimum, ["row 3", "'NA'", "null_values"]),
        ("a\n1\n2\noops\n", "{rule: expression, expression: \"a > '1'\"}", ["row 3", "'oops'", "null_values"]),
        ("a\n$5\n$10\n", minimum, ["row 1", "'$5'", "computed"]),
        ("a\n5\n\"1,234\"\n", minimum, ["row 2", "'1,234'", "decimal_comma"]),
        ("a\n2\n2\n0\n3\n\"2,2\"\n", minimum, ["row 5", "'2,2'", "decimal_comma"]),
        ("a;b\n5;x\n1.234;y\n", minimum, ["row 2", "'1.234'", "decimal_comma"]),
        ("a\n01/02/2025\n", "{rule: freshness, field: a, max_age: 1d}", ["row 1", "'01/02/2025'", "date_format"]),
        ("\"a\"\n\"\"\n\"x\"\n", "{rule: blank_count, field: a}", ["quotes every field", "'a'", "empty_is_null"]),
    ];
    for (content, check, words) in cases {
        assert_has(&error(&Folder::with_checks(content, &[check])), &words);
    }
    assert_has(&notes(&csv("a,b\nx,1\nTotal,1\n", "")), &["looks like a total"]);
    assert_has(&notes(&csv("a\n1\nNA\n", "")), &["would be numbers but for 'NA'", "null_values"]);
    assert_has(&error(&csv("a\n1\n1.5\n", "types: {a: integer}")), &["row 2", "'1.5'", "read.types"]);
    assert_has(&error(&csv("zip\n1\n", "types: {zpi: text}")), &["read.types", "'zpi'", "zip"]);
}

#[test]
fn a_broken_file_is_an_error_with_its_line() {
    let cases: [(&str, &[u8], &[&str]); 16] = [
        ("t.csv", b"a,b\n1,\"x\ny\"\n2,3,4\n", &["line 4 has 3 fields"]),
        ("t.csv", b"a,b\n1,2\n3,4,\n5,6\n", &["line 3 has 3 fields"]),
        ("t.csv", b"name\nSmith, John\nDoe, Jane\n", &["line 2 has 2 fields", "read.delimiter"]),
        ("t.csv", b"a,b\n1,2\n3,\"x\n5,6\n", &["line 3", "never closed"]),
        ("t.csv", b"a,b\n1,\"x\n2,\"y\"\n", &["line 2", "not closed"]),
        ("t.csv", b"a,b,c\n1,2,3\n4,5", &["cut off", "line 3"]),
        ("t.csv", b"a\n\xc3\xa9\xc3\xa9\n\xff\n", &["line 3", "UTF-8"]),
        ("t.csv", b"a\n\xcc\xee\xf1\xea\xe2\xe0\n", &["line 2", "read.encoding"]),
        ("t.csv", b"<!DOCTYPE html>\n<p>Not found</p>\n", &["web page"]),
        ("t.csv", b"", &["empty"]),
        ("t.parquet", b"", &["empty"]),
        ("t.parquet", b"a,b\n1,2\n", &["not a Parquet file"]),
        ("t.json", b"[{\"a\": 1},\n{\"a\": 2,}]", &["line 2", "trailing comma"]),
        ("t.json", b"[[1, 2]]", &["line 1", "object"]),
        ("t.jsonl", b"{\"a\": 1}\n{\"a\": 1, \"a\": 2}\n", &["line 2", "repeats the key 'a'"]),
        ("t.jsonl", b"{\"a\": 1}\n{\"a\": ", &["cut off", "line 2"]),
    ];
    for (name, content, words) in cases {
        assert_has(&error(&file(name, content, "")), &[words, &[name]].concat());
    }
}

#[test]
fn a_broken_file_spares_the_other_datasets() {
    let suite = suite("t.csv", "", &[]) + "  u: {path: u.csv, checks: [{rule: not_null, field: a}]}\n";
    let report = Folder::new().with("t.csv", "").with("u.csv", "a\n1\n").with("rowcall.yaml", suite).report();
    assert_eq!((&report["checks"][0]["status"], &report["checks"][1]["status"]), (&json!("error"), &json!("pass")));
}

#[test]
fn json_keeps_strings_apart_from_numbers_and_nulls() {
    let folder = file(
        "t.jsonl",
        "{\"s\": \"12\", \"n\": [1, {\"a\": null}]}\n{}\n{\"s\": \"\", \"late\": NaN, \"d\": \"2025-01-31\"}\n",
        "",
    );
    assert_eq!(types(&folder), "text nested float date");
    let expected = json!([
        {"s": "12", "n": [1, {"a": null}], "late": null, "d": null},
        {"s": null, "n": null, "late": null, "d": null},
        {"s": "", "n": null, "late": "NaN", "d": "2025-01-31"},
    ]);
    assert_eq!(rows(&folder), expected);
}

#[test]
fn a_workbook_gives_its_first_table_or_the_sheet_asked_for() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().set_name("About").unwrap().write_column(0, 0, ["Notes", "Draft"]).unwrap();
    let sheet = workbook.add_worksheet().set_name("Data").unwrap();
    sheet.write_row(2, 1, ["zip", "amount"]).unwrap().write(3, 1, "007").unwrap().write(3, 2, 1.234).unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    let folder = file("t.xlsx", &bytes, "decimal_comma: true");
    assert_eq!(rows(&folder), json!([{"zip": "007", "amount": 1.234}]));
    assert_has(&notes(&folder), &["'Data'", "read.sheet"]);
    assert_has(&folder.run(&["sql", "all"]).stdout, &["--", "xlsx"]);
    assert_eq!(rows(&file("t.xlsx", &bytes, "sheet: 1")), json!([{"Notes": "Draft"}]));
    assert_has(&error(&file("t.xlsx", &bytes, "sheet: Dta")), &["did you mean 'Data'"]);
}

#[test]
fn a_stray_cell_in_the_far_corner_adds_one_row() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, [["a"], ["b"]]).unwrap().write(1_048_575, 999, "x").unwrap();
    let report = file("t.xlsx", workbook.save_to_buffer().unwrap(), "").report();
    assert_eq!(report["datasets"][0]["rows"], 2);
}

#[test]
fn parquet_and_arrow_give_the_same_values() {
    let nanoseconds =
        Series::new("at".into(), [Some(1_500i64), None]).into_datetime(TimeUnit::Nanoseconds, Some(TimeZone::UTC));
    let list = Series::new("list".into(), [Some(Series::new("".into(), ["a\"b"])), None]);
    let kind = Series::new("kind".into(), ["x", "y"]).cast(&DataType::from_categories(Categories::global())).unwrap();
    let mut frame = df!("big" => [u64::MAX, 1], "single" => [0.1f32, 2.0]).unwrap();
    frame.hstack_mut(&[nanoseconds.into(), list.into(), kind.into()]).unwrap();
    let (mut arrow, mut stream) = (Vec::new(), Vec::new());
    IpcWriter::new(&mut arrow).with_compression(Some(IpcCompression::LZ4)).finish(&mut frame).unwrap();
    IpcStreamWriter::new(&mut stream).finish(&mut frame).unwrap();
    let expected = json!([
        {"big": u64::MAX, "single": 0.1, "at": "1970-01-01 00:00:00.000001+00:00", "list": ["a\"b"], "kind": "x"},
        {"big": 1, "single": 2.0, "at": null, "list": null, "kind": "y"},
    ]);
    for (name, bytes) in [("t.parquet", parquet(frame, None)), ("t.arrow", arrow), ("t.bin", stream)] {
        let folder = file(name, bytes, "");
        assert_eq!(rows(&folder), expected, "{name}");
        assert_eq!(types(&folder), "integer float timestamp nested text");
    }
}

#[test]
fn a_local_time_is_checked_as_its_instant() {
    let folder = Folder::new().with("t.csv", "a\n2025-07-01 12:00\n");
    let check = ("rule: range, field: a, must_be: {equal: '2025-07-01 10:00:00'}", "pass 0");
    assert_verdicts(&folder, "    read: {timezone: Europe/Berlin}\n", &[check]);
}

#[test]
fn listed_null_values_hold_for_stored_numbers() {
    let frame = df!("n" => [-999i64, 2], "x" => [0.1f32, -999.0]).unwrap();
    let folder = file("t.parquet", parquet(frame, None), "null_values: [-999, 0.1, 1.5, NA]");
    assert_eq!(rows(&folder), json!([{"n": null, "x": null}, {"n": 2, "x": null}]));
}

#[test]
fn text_is_never_compared_as_if_it_were_its_numbers_or_dates() {
    let table = "month,cap,mixed,day,both\n01,010,9,13/12/2025,01/02/2025\n\
        11,012,open,14/12/2025,01/02/2025\n07,012,open,TBD,02/01/2025\n";
    let cases = [
        ("rule: expression, expression: month >= '07'", "fail 1, rows 1"),
        ("rule: expression, expression: month >= '7'", "error: 'month' is text, since row 1 has '01'"),
        ("rule: expression, expression: month <= cap", "error: 'month' is text"),
        ("rule: expression, expression: mixed >= '10'", "error: 'mixed' mixes numbers and words (row 2 has 'open')"),
        ("rule: expression, expression: mixed < 'p'", "pass 0"),
        ("rule: range, field: mixed, must_be: {above: 0}", "error: 'mixed' mixes numbers and words (row 2"),
        ("rule: not_null, field: cap, filter: day = '2025-12-13'", "error: in the filter: 'day' is text, since row 3"),
        ("rule: expression, expression: day NOT IN ('2025-12-13')", "error: 'day' is text"),
        ("rule: valid_values, field: day, disallowed: [2025-12-13]", "error: 'day' is text"),
        ("rule: valid_values, field: day, disallowed: [TBD]", "fail 1, rows 3"),
        ("rule: reference, field: both, target: {dataset: t}", "error: 'both' is text, since its dates read both"),
        ("rule: custom_sql, query: SELECT t.both FROM t EXCEPT SELECT t.both FROM t", "error: 'both' is text"),
    ];
    assert_verdicts(&Folder::new().with("t.csv", table), "", &cases);
}

#[test]
fn a_formula_without_its_value_is_no_null() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["a", "b"]).unwrap().write(1, 0, 2).unwrap().write_formula(1, 1, "=A2*2").unwrap();
    let mut saved = ::zip::ZipArchive::new(Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
    let mut stripped = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..saved.len() {
        let part = saved.by_index(index).unwrap();
        stripped
            .start_file(String::from_utf8_lossy(part.name_raw()), ::zip::write::SimpleFileOptions::default())
            .unwrap();
        stripped
            .write_all(std::io::read_to_string(part).unwrap().replace("</f><v>0</v>", "</f><v/>").as_bytes())
            .unwrap();
    }
    let report = file("t.xlsx", stripped.finish().unwrap().into_inner(), "").report();
    assert_has(report["checks"][0]["error"].as_str().unwrap(), &["a formula in row 2", "without its value"]);
}

#[test]
fn no_verdict_rests_on_dropped_nanoseconds() {
    const NOON: i64 = 1_735_732_800_000_000_000;
    let column = |name: &str, nanos: [i64; 3]| {
        Series::new(name.into(), nanos.map(|nanos| NOON + nanos)).into_datetime(TimeUnit::Nanoseconds, None).into()
    };
    let columns =
        vec![column("at", [100, 200, 5_000]), column("whole", [0, 0, 9_000]), column("far", [1, 7_001, 8_001])];
    let stored = parquet(DataFrame::new(3, columns).unwrap(), None);
    let written = "at,whole,far\n\
        2025-01-01 12:00:00.0000001,2025-01-01 12:00:00,2025-01-01 12:00:00.000000001\n\
        2025-01-01 12:00:00.0000002,2025-01-01 12:00:00,2025-01-01 12:00:00.000007001\n\
        2025-01-01 12:00:00.000005,2025-01-01 12:00:00.000009,2025-01-01 12:00:00.000008001\n";
    let unsure = "error: 'at' in t has digits below the microsecond";
    for (format, bytes) in [("parquet", stored), ("csv", written.into())] {
        let folder = Folder::new().with("t.csv", bytes);
        let read = |more: &str| format!("    read: {{format: {format}{more}}}\n");
        let cases = [
            ("rule: range, field: at, must_be: {at_most: '2025-01-01 12:00:00'}", unsure),
            ("rule: range, field: at, must_be: {at_most: '2025-01-01 12:00:00.000001'}", "fail 1, rows 3"),
            ("rule: range, field: at, must_be: {at_least: '2025-01-01 12:00:00'}", "pass 0"),
            ("rule: expression, expression: at <= whole", unsure),
            ("rule: expression, expression: CAST(at AS DATE) = CAST(whole AS DATE)", "pass 0"),
            ("rule: not_null, field: far, filter: at > '2025-01-01 12:00:00'", unsure),
            ("rule: unique, field: at", unsure),
            ("rule: unique, field: far", "pass 0"),
            ("rule: unique, field: whole", "fail 2, rows 1 2"),
            ("rule: unique_count, field: at, must_be: {equal: 2}", unsure),
            ("rule: reference, field: whole, target: {dataset: t, field: at}", unsure),
            ("rule: custom_sql, query: 'SELECT at FROM t GROUP BY at HAVING COUNT(*) > 1'", unsure),
            ("rule: custom_sql, query: 'SELECT * FROM t WHERE at IS NULL'", "pass 0"),
        ];
        assert_verdicts(&folder, &read(""), &cases);
        assert_verdicts(&folder, &read(", types: {at: timestamp}"), &[("rule: unique, field: at", "fail 2, rows 1 2")]);
        let exact = [
            ("rule: unique, field: at", "pass 0"),
            ("rule: valid_values, field: at, disallowed: ['2025-01-01 12:00:00.0000002']", "fail 1, rows 2"),
        ];
        assert_verdicts(&folder, &read(", types: {at: text}"), &exact);
    }
}

#[test]
fn rows_keep_their_places_across_huge_and_tiny_row_groups() {
    let ids: Vec<i64> = (1..=600_000).collect();
    let marks: Vec<Option<String>> = ids.iter().map(|id| (id % 149_999 != 0).then(|| (id % 10).to_string())).collect();
    let mut frame = df!("id" => ids, "mark" => marks).unwrap();
    let mut arrow = Vec::new();
    IpcWriter::new(&mut arrow).with_record_batch_size(Some(600_000)).finish(&mut frame).unwrap();
    for bytes in [parquet(frame.clone(), Some(600_000)), parquet(frame, Some(7_000)), arrow] {
        let checks = "version: 1\ndatasets: {t: {path: t, checks: [{id: all, rule: not_null, field: mark}]}}";
        let folder = Folder::new().with("t", bytes).with("rowcall.yaml", checks);
        assert_eq!(folder.run(&["rows", "all"]).stdout, "id,mark\n149999,\n299998,\n449997,\n599996,\n");
    }
}

#[test]
fn a_folder_is_one_table_with_its_partitions_as_fields() {
    let folder = Folder::new()
        .with("d/day=2025-01-02/city=a%2Fb/1.csv", "B;a\nx;2,5\n")
        .with("d/day=2025-01-01/city=__HIVE_DEFAULT_PARTITION__/1.csv", "a\n1\n")
        .with("d/_SUCCESS", "")
        .with("d/README.md", "# Data")
        .with("rowcall.yaml", suite("d", "", &[]));
    let expected = json!([{"a": 1.0, "B": null, "day": "2025-01-01", "city": null}, {"a": 2.5, "B": "x", "day": "2025-01-02", "city": "a/b"}]);
    assert_eq!(rows(&folder), expected);
    assert_eq!(types(&folder), "float text date text");
    assert_has(&notes(&folder), &["no column 'B'", "README.md"]);

    folder.write("d/day=2025-01-03/city=c/1.csv", "");
    assert_has(&error(&folder), &["d/day=2025-01-03/city=c/1.csv", "empty"]);
    folder.write("rowcall.yaml", suite("d", "", &[]).replace("read: {}", "filter: \"day < '2025-01-03'\""));
    assert_eq!(rows(&folder), expected);
}

#[test]
fn a_path_that_gives_no_one_table_is_an_error() {
    let folder = Folder::new()
        .with("orders.csv", "a\n1\n")
        .with("mixed/1.csv", "a\n1\n")
        .with("mixed/2.json", "[]")
        .with("delta/_delta_log/0.json", "{}")
        .with("unlike/1.parquet", parquet(df!("a" => [1]).unwrap(), None))
        .with("unlike/2.parquet", parquet(df!("a" => ["x"]).unwrap(), None));
    let cases = [
        ("order.csv", "did you mean 'orders.csv'"),
        ("*.parquet", "matches no file"),
        ("mixed", "both csv and json"),
        ("delta", "Delta table"),
        ("unlike", "integer in unlike/1.parquet but text in unlike/2.parquet"),
        ("/dev/null", "a device"),
    ];
    for (path, words) in cases {
        folder.write("rowcall.yaml", suite(path, "", &[]));
        assert_has(&error(&folder), &[words]);
    }
    folder.write("rowcall.yaml", suite("unlike", "types: {a: text}", &[]));
    assert_eq!(rows(&folder), json!([{"a": "1"}, {"a": "x"}]));
}

#[test]
fn past_a_limit_the_refusal_names_it() {
    let packed = |start: &str, fill: u8, mebibytes: usize| {
        let block = zstd::encode_all(&vec![fill; 1 << 20][..], 1).unwrap();
        [zstd::encode_all(start.as_bytes(), 1).unwrap(), block.repeat(mebibytes)].concat()
    };
    assert_has(&error(&csv(",a".repeat(20_000), "")), &["20,000 columns"]);
    assert_has(&error(&csv(packed("a,b\n1,\"", b'x', 50), "")), &["line 2", "32 MiB"]);
    assert_has(&error(&file("t.json", packed("[\n{\"a\": \"", b'x', 40), "")), &["line 2", "32 MiB"]);
    assert_has(&error(&csv(packed("a\n", b'\n', 1100), "")), &["unpacks to more than 256 MiB"]);

    let mut bytes = rust_xlsxwriter::Workbook::new().save_to_buffer().unwrap();
    let directory = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[directory + 24..][..4].copy_from_slice(&(600u32 << 20).to_le_bytes());
    assert_has(&error(&file("t.xlsx", bytes, "")), &["unpacks to more than 64 MiB"]);
}

#[test]
fn checks_on_a_parquet_dictionary_give_what_they_give_on_the_values() {
    let codes =
        Vec::from_iter((0..999).map(|row| [Some("7"), Some("a long code, with a tail"), None, Some("B")][row % 7 % 4]));
    let lines = codes
        .iter()
        .enumerate()
        .map(|(id, code)| format!("{id},{}\n", code.map_or(String::new(), |code| format!("\"{code}\""))));
    let frame = DataFrame::new(
        999,
        vec![Column::new("id".into(), Vec::from_iter(0..999i64)), Column::new("code".into(), &codes)],
    );
    let checks = [
        "{rule: not_null, field: code}",
        "{rule: valid_values, field: code, allowed: [B], nulls: fail}",
        "{rule: regex, field: code, pattern: '^[a-z]', filter: id > 900}",
        "{rule: expression, expression: \"LOWER(code) <> 'b' OR code IS NULL\"}",
        "{rule: expression, expression: CAST(code AS INT) > 7, filter: \"code = '7'\"}",
        "{rule: expression, expression: CAST(code AS INT) > 7}",
        "{rule: expression, expression: LENGTH(code) < id}",
        "{rule: unique_count, field: code, must_be: {below: 0}}",
        "{rule: row_count, group_by: [code], must_be: {above: 200}}",
    ];
    let folder = Folder::with_checks(&format!("id,code\n{}", String::from_iter(lines)), &checks);
    folder.write("t.parquet", parquet(frame.unwrap(), None));
    let verdicts = |path: &str| {
        let report = folder.run(&["check", "--format", "json", "--path", path]).json();
        Vec::from_iter(report["checks"].as_array().unwrap().iter().map(crate::support::verdict))
    };
    let expected = verdicts("t=t.csv");
    assert_eq!(expected.iter().filter(|verdict| verdict.starts_with("fail")).count(), 8, "{expected:?}");
    assert_eq!(verdicts("t=t.parquet"), expected);
}

#[test]
fn tests_for_null_agree_with_the_values_in_every_kind_of_page() {
    const ROWS: i64 = 40_000;
    let text = |row: i64| {
        (row % 7 != 3 && !(9_000..9_500).contains(&row))
            .then(|| format!("{:x}", row.wrapping_mul(0x5851_f42d_4c95_7f2d)))
    };
    let mut frame = df!("id" => Vec::from_iter(0..ROWS), "x" => Vec::from_iter((0..ROWS).map(text))).unwrap();
    let nulls = (0..ROWS).filter(|row| text(*row).is_none()).count();
    for compression in [
        ParquetCompression::Snappy,
        ParquetCompression::Zstd(None),
        ParquetCompression::Uncompressed,
        ParquetCompression::Lz4Raw,
    ] {
        let mut bytes = Vec::new();
        let writer = ParquetWriter::new(&mut bytes).with_row_group_size(Some(19_999)).with_data_page_size(Some(50_000));
        writer.with_compression(compression).finish(&mut frame).unwrap();
        let folder = Folder::new().with("t.parquet", bytes);
        let listed = format!("null_values: ['{}']", text(1).unwrap());
        for (read, expected, first_row) in [("", nulls, 4), (listed.as_str(), nulls + 1, 2)] {
            let checks =
                ["{rule: not_null, field: x}", "{rule: not_null, field: x, filter: id % 7 <> 3 AND id > 9499}"];
            folder.write("rowcall.yaml", suite("t.parquet", read, &checks));
            let checks = &folder.report()["checks"];
            assert_eq!(
                [&checks[1]["value"], &checks[1]["anomalies"][0]["row"], &checks[2]["value"]],
                [expected, first_row, 0]
            );
        }
    }
}
