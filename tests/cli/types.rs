//! Text that is not what it seems: dates in many spellings, measures that are text, and codes that read as numbers.

use polars::prelude::*;
use serde_json::{Value, json};

use crate::input::{parquet, suite};
use crate::support::{Folder, assert_has, assert_verdicts};

/// A file of one row, with a column for each cell.
fn row_of(cells: &[&str], read: &str) -> Folder {
    let names: Vec<String> = (0..cells.len()).map(|index| format!("c{index}")).collect();
    let table = format!("{}\n\"{}\"\n", names.join(","), cells.join("\",\""));
    Folder::new().with("t.csv", table).with("rowcall.yaml", suite("t.csv", read, &[]))
}

fn rows(folder: &Folder) -> Value {
    folder.run(&["rows", "all", "--format", "json"]).json()
}

fn notes(folder: &Folder) -> String {
    folder.report()["datasets"][0]["notes"].to_string()
}

#[track_caller]
fn assert_read(cases: &[(&str, &str)], read: &str) {
    let found = rows(&row_of(&Vec::from_iter(cases.iter().map(|(written, _)| *written)), read));
    for (index, (written, expected)) in cases.iter().enumerate() {
        assert_eq!(found[0][format!("c{index}")], *expected, "{written}");
    }
}

#[test]
fn dates_are_read_as_people_and_programs_write_them() {
    let dates = "15.03.18|15. 3. 2018|15 Mar 18|15MAR2018|15/Mar/2018|15th March 2018|15th of March, 2018|15. March 2018|\
        Mar. 15, 2018|March 15th, 2018|Thursday, March 15, 2018|Thu 15/03/2018|Mar-15-2018|2018-Mar-15|2018年3月15日";
    let local = "15.03.18 13:00|2018-03-15 01:00 PM|3/15/2018, 1:00:00\u{202f}PM|March 15, 2018 at 1pm|Mar 15 2018  1:00PM|\
        Thu Mar 15 13:00:00 2018|15MAR2018:13:00:00|15-MAR-18 01.00.00.000000 PM|2018-03-15-13.00.00|2018:03:15 13:00:00|\
        2018-03-15 13:00:00,000|20180315T130000|15/03/2018 1:00 p.m.";
    let zoned = "Thu, 15 Mar 2018 14:00:00 +0100|Thu, 15 Mar 2018 13:00:00 GMT|Thu, 15 Mar 2018 06:00:00 -0700 (PDT)|\
        15/Mar/2018:14:00:00 +0100|Thu Mar 15 13:00:00 +0000 2018|Thu Mar 15 09:00:00 EDT 2018|03/15/2018 01:00:00 PM +0000|\
        Thu Mar 15 2018 14:00:00 GMT+0100 (Central European Time)|2018-03-15 14:00:00 +0100 CET|15.03.2018 18:30 GMT+5:30|\
        2018-03-15T14:00+01:00[Europe/Berlin]|20180315T130000Z";
    let kinds = [
        (dates, "2018-03-15"),
        (local, "2018-03-15 13:00:00"),
        (zoned, "2018-03-15 13:00:00+00:00"),
        ("1:00 PM|01:00:00 pm|1PM|1.00 p.m.|13:00:00,0", "13:00:00"),
        ("12:00 AM|12am", "00:00:00"),
    ];
    let cases = kinds.iter().flat_map(|(all, expected)| all.split('|').map(move |written| (written, *expected)));
    assert_read(&Vec::from_iter(cases), "");
}

#[test]
fn what_only_resembles_a_date_stays_as_it_is() {
    let texts =
        "1.2.10|30.02.18|13:00 PM|2018-03-15-05:00|2018-03-15 13:00 CST|15 Mars 2018|1.02.03|18-03-15|Mar 15 13:00:00";
    assert_read(&Vec::from_iter(texts.split('|').map(|text| (text, text))), "");
}

#[test]
fn the_century_of_two_digits_is_noted_or_given() {
    assert_read(&[("25/03/57", "2057-03-25"), ("25-Mar-69", "1969-03-25")], "");
    assert_has(&notes(&row_of(&["25/03/57"], "")), &["1969 to 2068", "read.century_start"]);
    assert_has(&notes(&row_of(&["570325"], "date_format: '%y%m%d'")), &["read.century_start"]);
    let cases = [("25/03/26", "1926-03-25"), ("25/03/25", "2025-03-25"), ("25~03~57", "1957-03-25")];
    assert_read(&cases, "century_start: 1926, date_format: '%d~%m~%y'");
    assert!(!notes(&row_of(&["25/03/57"], "century_start: 1926")).contains("century_start"));
    assert_has(&row_of(&["1"], "century_start: 26").run(&["check"]).stderr, &["century_start", "four digits"]);
}

#[test]
fn numbers_are_serial_dates_where_the_types_say_dates() {
    let cases = [
        ("45658", "2025-01-01"),
        ("45658.5625", "2025-01-01 13:30:00"),
        ("59", "1900-02-28"),
        ("61.0", "1900-03-01"),
        ("20250131", "2025-01-31"),
    ];
    assert_read(&cases, "types: {c0: date, c1: timestamp, c2: date, c3: date, c4: date}");
    let mixed = Folder::new()
        .with("t.csv", "a\n45658\n31.01.2025\n")
        .with("rowcall.yaml", suite("t.csv", "types: {a: date}", &[]));
    assert_eq!(rows(&mixed), json!([{"a": "2025-01-01"}, {"a": "2025-01-31"}]));
    assert_has(&notes(&mixed), &["serial dates"]);
    for (number, cause) in
        [("45658.5", "time of day"), ("60", "read.types"), ("2024", "not likely"), ("250131", "not likely")]
    {
        assert_has(row_of(&[number], "types: {c0: date}").report()["checks"][0]["error"].as_str().unwrap(), &[cause]);
    }
}

#[test]
fn text_that_looks_like_measures_has_no_order() {
    let table =
        "id,a,b,size,month,name\n1,03/2024,12/2023,9 kg,2025-12,May\n2,04/2024,01/2025,10 kg,2025-01,Bob\n3,,,,,Al\n";
    let (dates, sizes) =
        ("error: 'a' is text that looks like dates or times", "error: 'size' is text that looks like quantities");
    let cases = [
        ("rule: expression, expression: a <= b", dates),
        ("rule: expression, expression: a BETWEEN '01/2024' AND '12/2024'", dates),
        ("rule: expression, expression: 'GREATEST(a, b) = b'", dates),
        ("rule: expression, expression: size < '5 kg'", sizes),
        ("rule: expression, expression: TRIM(a) <= b", "error: the text made from 'a' looks like dates"),
        ("rule: expression, expression: \"SPLIT_PART(size, ' ', 1) > '5'\"", "error: the text made from 'size'"),
        ("rule: custom_sql, query: SELECT MAX(a) FROM t", dates),
        ("rule: custom_sql, query: SELECT id FROM t ORDER BY size LIMIT 1", sizes),
        ("rule: custom_sql, query: SELECT id FROM t QUALIFY RANK() OVER (ORDER BY a) = 1", dates),
        ("rule: custom_sql, query: WITH u AS (SELECT a AS x FROM t) SELECT MIN(x) FROM u", dates),
        ("rule: custom_sql, query: SELECT a FROM t UNION SELECT b FROM t ORDER BY 1 LIMIT 1", dates),
        ("rule: custom_sql, query: SELECT id FROM t WHERE '05/2024' < (SELECT a FROM t WHERE id = 1)", dates),
        ("rule: expression, expression: month >= '2025-9'", "error: 'month' is text that looks like dates"),
        ("rule: custom_sql, query: SELECT id FROM t WHERE id > 5 ORDER BY a", "pass 0"),
        ("rule: expression, expression: a <> b", "pass 0"),
        ("rule: expression, expression: month >= '2025-06'", "fail 1, rows 2"),
        ("rule: expression, expression: month >= '2025'", "pass 0"),
        ("rule: expression, expression: name < 'M'", "fail 1, rows 1"),
        ("rule: expression, expression: \"RIGHT(a, 4) || '-' || LEFT(a, 2) < '2024-04'\"", "fail 1, rows 2"),
    ];
    let folder = Folder::new().with("t.csv", table);
    assert_verdicts(&folder, "", &cases);
    assert_verdicts(&folder, "    read: {types: {a: text, b: text}}\n", &[(cases[0].0, "fail 1, rows 2")]);
}

#[test]
fn stored_text_is_looked_at_too() {
    let frame = df!("a" => ["15/03/18"], "b" => ["20/02/18"], "iso" => ["2018-03-15T10:00:00"], "n" => ["9"]).unwrap();
    let folder = Folder::new().with("t.csv", parquet(frame, None));
    let cases = [
        ("rule: expression, expression: b >= a", "error: 'b' is text that looks like dates"),
        ("rule: expression, expression: CAST(b AS DATE) >= CAST(a AS DATE)", "error: 'b' has dates such as '20/02/18'"),
        ("rule: expression, expression: n >= '10'", "error: 'n' is text that looks like quantities"),
        ("rule: expression, expression: iso >= '2018-03-15 11:00:00'", "error: 'iso' is text that looks like dates"),
        ("rule: expression, expression: iso >= '2018-03-16'", "fail 1, rows 1"),
    ];
    assert_verdicts(&folder, "    read: {format: parquet}\n", &cases);
    assert_verdicts(
        &folder,
        "    read: {format: parquet, types: {a: date, b: date}}\n",
        &[(cases[0].0, "fail 1, rows 1")],
    );
}

#[test]
fn no_verdict_rests_on_two_spellings_of_a_number() {
    let table = "ver,lone,price,part,plain\n1.1,1.10,9.90,1E5,1.1\n1.10,1.9,1.10,10E4,1.9\n1.2,2,2.25,2E3,2\n";
    let both = "error: 'ver' in t has '1.1' and '1.10', which are one number";
    let lone = "error: 'lone' in t has '1.10' and ";
    let cases = [
        ("rule: valid_values, field: price, allowed: [9.9, 1.1, 2.25]", "pass 0"),
        ("rule: unique, field: ver", both),
        ("rule: unique_count, field: ver, must_be: {equal: 2}", both),
        ("rule: custom_sql, query: SELECT ver FROM t GROUP BY ver HAVING COUNT(*) > 2", both),
        ("rule: custom_sql, query: SELECT COUNT(DISTINCT v) FROM (SELECT ver AS v FROM t) u", both),
        ("rule: valid_values, field: lone, allowed: [1.1, 1.9, 2]", lone),
        ("rule: expression, expression: 'lone IN (1.1, 1.9, 2)'", lone),
        ("rule: expression, expression: lone = plain", lone),
        ("rule: reference, field: lone, target: {dataset: t, field: plain}", lone),
        ("rule: valid_values, field: lone, allowed: [1.10, 1.9, 2.0]", "pass 0"),
        ("rule: unique, field: lone", "pass 0"),
        ("rule: range, field: ver, must_be: {below: 1.2}", "fail 1, rows 3"),
        ("rule: expression, expression: price <> 9.9", "fail 1, rows 1"),
        ("rule: unique, field: part", "pass 0"),
    ];
    let folder = Folder::new().with("t.csv", table);
    let report = assert_verdicts(&folder, "", &cases);
    assert_has(&report["checks"][0]["notes"].to_string(), &["'9.90'", "'9.9'", "one number"]);
    assert_verdicts(&folder, "    read: {types: {ver: text}}\n", &[(cases[1].0, "pass 0")]);
    assert_verdicts(&folder, "    read: {types: {ver: float}}\n", &[(cases[1].0, "fail 2, rows 1 2")]);
    assert_verdicts(
        &folder,
        "    key: [ver]\n",
        &[("rule: not_null, field: part", "error: dataset 't': in the key: 'ver'")],
    );

    folder.write("rowcall.yaml", suite("t.csv", "", &[]));
    assert_eq!(folder.run(&["rows", "all"]).stdout.lines().nth(2), Some("1.10,1.9,1.1,10E4,1.9"));
    assert_has(&notes(&folder), &["'ver', 'lone'", "if they are codes"]);
}

#[test]
fn a_text_cell_stays_text_where_a_number_would_change_it() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let cells = [["ver", "part", "sign", "n"], ["1.10", "1e5", "+1", "12"], ["1.11", "2e5", "+2", "1.5"]];
    workbook.add_worksheet().write_row_matrix(0, 0, cells).unwrap();
    let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
    folder.write("rowcall.yaml", suite("t.xlsx", "", &[]));
    assert_eq!(rows(&folder)[0], json!({"ver": "1.10", "part": "1e5", "sign": "+1", "n": 12.0}));
    folder.write("rowcall.yaml", suite("t.xlsx", "types: {ver: float}", &[]));
    assert_eq!(rows(&folder)[0]["ver"], 1.1);
}

#[test]
fn durations_meet_in_one_unit() {
    let durations = |name: &str, counts: [i64; 2], unit| Series::new(name.into(), counts).into_duration(unit).into();
    let frame = |columns| parquet(DataFrame::new(2, columns).unwrap(), None);
    let wait = durations("wait", [5_000_000, 90_000_000], TimeUnit::Microseconds);
    let allowed = || durations("allowed", [60_000, 60_000], TimeUnit::Milliseconds);
    let folder = Folder::new().with("t.csv", frame(vec![wait, allowed()]));
    let second = "fail 1, rows 2";
    let cases = [
        ("rule: expression, expression: wait <= allowed", second),
        ("rule: expression, expression: wait / 1000 <= allowed", second),
        ("rule: expression, expression: wait <= allowed * 2", "pass 0"),
        ("rule: expression, expression: allowed - wait > 0", second),
        ("rule: expression, expression: wait / allowed < 1", second),
        ("rule: expression, expression: 'LEAST(wait, allowed) = wait'", second),
        ("rule: expression, expression: wait < INTERVAL 1 MINUTE", second),
        ("rule: range, field: allowed, must_be: {equal: 60000}", "pass 0"),
        ("rule: custom_sql, query: SELECT 1 FROM t HAVING MIN(wait) > (SELECT MAX(allowed) FROM t)", "pass 0"),
        (
            "rule: custom_sql, query: SELECT wait FROM t EXCEPT SELECT allowed FROM t",
            "error: 'wait' is in microseconds",
        ),
        ("rule: reference, field: wait, target: {dataset: t, field: allowed}", "error: 'wait' is in microseconds"),
    ];
    assert_verdicts(&folder, "    read: {format: parquet}\n", &cases);

    folder.write("d/1.parquet", frame(vec![allowed()]));
    folder.write("d/2.parquet", frame(vec![durations("allowed", [1, 2], TimeUnit::Microseconds)]));
    folder.write("rowcall.yaml", suite("d", "", &[]));
    assert_eq!(folder.run(&["rows", "all"]).stdout, "allowed\n60000000\n60000000\n1\n2\n");
    assert_has(&notes(&folder), &["'allowed' is a duration", "microseconds"]);
}

#[test]
fn debug_says_why_a_column_has_its_type_without_its_values() {
    let folder = Folder::with_checks("day,n\n15.03.18,1\n16.03.18,secret\n", &["{rule: not_null, field: n}"]);
    let log = folder.run(&["check", "--debug"]).stderr;
    assert_has(&log, &["column 'day' is date: %d.%m.%y fits its 2 values", "column 'n' is text", "row 2 has '***'"]);
    assert!(!log.contains("secret"), "{log}");
}
