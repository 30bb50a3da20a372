//! Files that hold less than their author believes, or hold it in another place.

use rust_xlsxwriter::{Format, Workbook};

use crate::containers::zipped;
use crate::doubtful_passes::outcome;
use crate::near_misses::assert_statuses;
use crate::support::{Folder, assert_has};

const POSITIVE: &str = "rule: range, field: v, must_be: {above: 0}";
const SOME_ROWS: &str = "rule: row_count, must_be: {above: 0}";

#[test]
fn a_page_that_counts_more_than_it_has_is_no_pass() {
    for (paging, status) in [
        (r#""page": 1, "total_pages": 5"#, "warn"),
        (r#""page": 1, "total_pages": 1"#, "pass"),
        (r#""startAt": 0, "total": 80"#, "warn"),
        (r#""startAt": 0, "total": 2"#, "pass"),
        (r#""meta": {"totalCount": 3}"#, "warn"),
        (r#""total": 80"#, "pass"),
        (r#""isLast": false"#, "warn"),
        (r#""next": "/2", "facets": {"more": false}"#, "warn"),
        (r#""meta": {"has_more": false}, "links": {"next": "/2"}"#, "pass"),
        (r#""has_more": false, "meta": {"next": "/2"}"#, "pass"),
        (r#""isLast": true, "offset": 0"#, "pass"),
        (r#""offset": "itr7""#, "warn"),
        (r#""meta": {"page": 1, "pages": 5}"#, "warn"),
        (r#""paging": {"next": {"after": "2"}}"#, "warn"),
        (r#""page": 1, "summary": {"total": 80}"#, "pass"),
        (r#""LastEvaluatedKey": {"id": {"N": "2"}}"#, "warn"),
    ] {
        let folder = Folder::new().with("t.json", format!(r#"{{{paging}, "data": [{{"v": 1}}, {{"v": 2}}]}}"#));
        assert_statuses(&folder, "path: t.json", &[(POSITIVE, status)]);
        assert_statuses(&folder, "path: t.json, read: {records: data}", &[(POSITIVE, "pass")]);
    }
}

#[test]
fn a_load_of_nothing_is_no_row() {
    for (name, text, status) in
        [("t.json", "[{}]", "warn"), ("t.csv", "k,v\nTotal,0.00\n", "warn"), ("t.csv", "k,v\ntotal,5\n", "pass")]
    {
        assert_statuses(&Folder::new().with(name, text), &format!("path: {name}"), &[(SOME_ROWS, status)]);
    }
}

#[test]
fn a_workbook_that_is_read_from_another_sheet_than_its_siblings_is_no_pass() {
    let workbook = |sheets: &[(&str, [&str; 2])]| {
        let mut workbook = Workbook::new();
        for (name, header) in sheets {
            let sheet = workbook.add_worksheet().set_name(*name).unwrap();
            sheet.write_row(0, 0, *header).unwrap().write_row(1, 0, [1, 2]).unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    let (data, pivot) = (("Data", ["id", "v"]), ("Pivot", ["id", "Sum of v"]));
    let folder = Folder::new().with("t/a.xlsx", workbook(&[pivot, data])).with("t/b.xlsx", workbook(&[data]));
    assert_has(&outcome(&folder, "path: t", SOME_ROWS), &["warn:", "the sheet 'Pivot' was read, and not 'Data'"]);
    assert_statuses(&folder, "path: t, read: {sheet: Data}", &[(SOME_ROWS, "pass")]);
    folder.write("t/a.xlsx", workbook(&[data, pivot]));
    assert_statuses(&folder, "path: t", &[(SOME_ROWS, "pass")]);
}

#[test]
fn a_cell_that_its_neighbour_spans_is_no_null_in_silence() {
    for (first_column, status) in [(1, "warn"), (0, "pass")] {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row(0, 0, ["id", "k", "v"]).unwrap().write_row(1, 0, [1, 2, 3]).unwrap();
        sheet.merge_range(2, first_column, 2, 2, "-5", &Format::new()).unwrap().write_row(3, 0, [4, 5, 6]).unwrap();
        let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
        assert_statuses(&folder, "path: t.xlsx", &[(POSITIVE, status)]);
    }
}

#[test]
fn files_without_a_header_are_not_matched_in_silence_where_their_widths_differ() {
    let folder = Folder::new().with("t/a.csv", "1,5\n").with("t/b.csv", "2,7,-5\n");
    let check = "rule: range, field: column_2, must_be: {above: 0}";
    assert_statuses(&folder, "path: t, read: {header: false}", &[(check, "warn")]);
    assert_statuses(&folder, "path: t, read: {header: false, types: {column_3: integer}}", &[(check, "pass")]);
}

#[test]
fn values_that_joining_or_saving_has_spoiled_are_no_pass() {
    let mut late_utf8 = b"v\nK\xf6ln\nM\xfcnster\nD\xfcren\n".to_vec();
    late_utf8.extend("Köln\n".bytes());
    for (text, read, status) in [
        (&late_utf8[..], "", "warn"),
        (b"v\nK\xf6ln\nS\xc3O\n", "", "pass"),
        ("v\n1\n2\n3\n\u{feff}1\n".as_bytes(), "", "warn"),
        (b"v\n4.00638E+12\n4006381333931\n", "", "warn"),
        (b"v\n4.00638E+12\n4006381333931\n", "types: {v: float}", "pass"),
        (b"v\n4.00638E+12\n1.5\n", "", "pass"),
        (b"v\n2019001\n2019002\n2025-01-01\n", "types: {v: date}", "warn"),
    ] {
        let folder = Folder::new().with("t.csv", text);
        assert_statuses(&folder, &format!("path: t.csv, read: {{{read}}}"), &[("rule: unique, field: v", status)]);
    }
}

#[test]
fn a_database_is_not_read_from_a_zip_file_without_its_log() {
    let folder = Folder::new().with("t.zip", zipped(&[("t.db", "SQLite format 3"), ("t.db-wal", "frames")]));
    assert_has(&outcome(&folder, "path: t.zip, read: {member: t.db}", SOME_ROWS), &["error:", "its latest rows"]);
}

#[test]
fn a_folder_without_a_value_is_null_unless_it_is_said_to_be_a_blank() {
    for (other, blanks) in [("a", 1), ("7", 0)] {
        let folders = [other, "", "__HIVE_DEFAULT_PARTITION__"].map(|value| format!("t/v={value}/a.csv"));
        let folder = folders.iter().fold(Folder::new(), |folder, name| folder.with(name, "id\n1\n"));
        let check = format!("rule: null_count, field: v, must_be: {{equal: {}}}", 2 - blanks);
        assert_statuses(&folder, "path: t, read: {empty_is_null: none}", &[(&check, "pass")]);
    }
    let folder = Folder::new().with("t/v=a/a.csv", "id\n1\n").with("t/v=/a.csv", "id\n2\n");
    let (filled, not_blank) = ("rule: not_null, field: v", "rule: expression, expression: \"v <> ''\"");
    for (read, null, blank) in
        [("", "fail", "warn"), ("empty_is_null: all", "fail", "pass"), ("empty_is_null: none", "pass", "fail")]
    {
        assert_statuses(&folder, &format!("path: t, read: {{{read}}}"), &[(filled, null), (not_blank, blank)]);
    }
    for (filter, status) in [("v IS NULL", "fail"), ("v IN ('a', '')", "warn")] {
        let dataset = format!("path: t, filter: \"{filter}\"");
        assert_statuses(&folder, &dataset, &[("rule: expression, expression: id < 2", status)]);
    }
}

#[test]
fn a_column_is_dropped_only_where_the_names_tell_the_later_file() {
    for (with, without, status) in [
        ("part9", "part10", "warn"),
        ("part10", "part9", "pass"),
        ("eu", "us", "pass"),
        ("2024-12-31", "2025-01-02", "warn"),
        ("01-02-2025", "12-31-2024", "pass"),
        ("02012025", "31122024", "pass"),
        ("12-31-2024", "01-02-2025", "warn"),
        ("v2/2024", "v2/2025", "warn"),
        ("Q4_2024", "Q1_2025", "warn"),
        ("11999", "12000", "warn"),
        ("2026-02-02_2000", "2026-02-03_2000", "warn"),
        ("day=2026-01-02/f3a", "day=2026-01-03/0bc", "warn"),
        ("day=2026-01-03/f3a", "day=2026-01-02/0bc", "pass"),
        ("day=2026-01-03/f3a", "day=2026-01-03/0bc", "pass"),
        ("day=2026-01-02/r=eu/a", "day=2026-01-03/r=us/a", "pass"),
        ("o_2026-01-02_ff", "o_2026-01-03_ab", "warn"),
    ] {
        let folder =
            Folder::new().with(&format!("t/{with}.csv"), "id,v\n2,5\n").with(&format!("t/{without}.csv"), "id\n1\n");
        assert_statuses(&folder, "path: t", &[(POSITIVE, status)]);
    }
}

#[test]
fn a_glob_that_ends_in_two_stars_has_the_files_at_every_depth() {
    let folder =
        ["t/a.csv", "t/b/a.csv", "t/b/c/a.csv"].iter().fold(Folder::new(), |all, name| all.with(name, "v\n1\n"));
    folder.write("t/README.md", "v\n1\n");
    for (path, rows) in [("t/**", 3), ("t/**/", 3), ("t/b*/**", 2), ("t/**/*.csv", 3)] {
        let check = format!("rule: row_count, must_be: {{equal: {rows}}}");
        assert_statuses(&folder, &format!("path: '{path}'"), &[(&check, "pass")]);
    }
}

#[test]
fn a_broken_row_or_a_last_line_of_error_is_no_pass() {
    for (last_rows, status) in [
        ("9,Bob,one\ntwo,-5\n", "warn"),
        ("9,Bob,one\ntwo\nthree,-5\n", "warn"),
        ("9,Bob,one\n10,Eve,two\n", "pass"),
        ("ORA-01555: snapshot too old\n", "warn"),
        ("ERROR:  canceling statement\n", "warn"),
        ("Source: the shop\n", "pass"),
        ("Terror Bay,Nunavut\n", "pass"),
        ("Standard error,2\n", "pass"),
        ("ERROR: over 1,000,000 rows\n", "warn"),
        ("9,Bob,call back\n,-5\n", "warn"),
    ] {
        let folder = Folder::new().with("t.csv", format!("id,name,note,v\n{}{last_rows}", "1,Ann,a,5\n".repeat(8)));
        assert_statuses(&folder, "path: t.csv", &[(POSITIVE, status)]);
    }
}

#[test]
fn a_letter_that_the_guessed_encoding_lacks_is_not_missed_in_silence() {
    let folder = Folder::new().with("t.csv", b"v\nBia\xb3ystok\n");
    let without = |city: &str| format!("rule: valid_values, field: v, disallowed: [{city}]");
    assert_statuses(&folder, "path: t.csv", &[(&without("Białystok"), "warn"), (&without("Köln"), "pass")]);
    assert_statuses(&folder, "path: t.csv, read: {encoding: windows-1250}", &[(&without("Białystok"), "fail")]);
}

#[test]
fn a_diff_of_workbooks_says_which_sheets_it_left_out() {
    let folder = Folder::new();
    for (name, second) in [("a.xlsx", 1), ("b.xlsx", 2)] {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write_row(0, 0, ["id", "v"]).unwrap().write_row(1, 0, [1, 2]).unwrap();
        workbook.add_worksheet().write_row(0, 0, ["k", "w"]).unwrap().write_row(1, 0, [1, second]).unwrap();
        workbook.add_worksheet();
        folder.write(name, workbook.save_to_buffer().unwrap());
    }
    let diff = |flags: &[&str]| folder.run(&[&["diff", "a.xlsx", "b.xlsx", "--strict"], flags].concat());
    assert_has(&diff(&[]).stdout, &["not compared: 'Sheet2';"]);
    assert_eq!([diff(&[]).code, diff(&["--read", "sheet=1"]).code, diff(&["--read", "sheet=2"]).code], [1, 0, 1]);
}

#[test]
fn a_databases_word_for_null_counts_in_a_sheet_and_in_lower_case() {
    for (word, status) in [("NULL", "warn"), ("null", "warn"), ("Null", "pass"), ("annulled", "pass")] {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write_column(0, 0, ["v", "Ann", word]).unwrap();
        let folder =
            Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap()).with("t.csv", format!("v\nAnn\n{word}\n"));
        for path in ["path: t.xlsx", "path: t.csv"] {
            assert_statuses(&folder, path, &[("rule: not_null, field: v", status)]);
        }
    }
}

#[test]
fn json_lines_that_end_in_a_refusal_are_no_pass() {
    for (last, status) in [
        (r#"{"error":{"code":429}}"#, "warn"),
        (r#"{"message":"Rate limit exceeded","status":429}"#, "warn"),
        (r#"{"id":3,"error":"card declined"}"#, "pass"),
        (r#"{"error":null}"#, "pass"),
    ] {
        let folder = Folder::new().with("t.jsonl", format!("{{\"id\":1,\"v\":5}}\n{last}\n"));
        assert_statuses(&folder, "path: t.jsonl", &[(POSITIVE, status)]);
        assert_statuses(&folder, "path: t.jsonl, read: {records: none}", &[(POSITIVE, "pass")]);
    }
}

#[test]
fn short_rows_that_add_up_by_chance_are_whole() {
    for (rows, read, status) in
        [("1,5\n2,5\n", "", "pass"), ("a,5\nb,5\n", "", "warn"), ("a,5\nb,5\n", "quote: '\"'", "pass")]
    {
        let folder = Folder::new().with("t.csv", format!("id,v,note\n{0}{rows}{0}", "1,5,x\n".repeat(4)));
        assert_statuses(&folder, &format!("path: t.csv, read: {{{read}}}"), &[(POSITIVE, status)]);
    }
}

#[test]
fn a_folder_of_pages_is_doubted_where_one_failed_or_more_should_follow() {
    let row = r#""data": [{"v": 1}]"#;
    for (first, last, status) in [
        (r#""has_more": true"#, format!(r#"{row}, "has_more": false"#), "pass"),
        (r#""has_more": true"#, format!(r#"{row}, "has_more": true"#), "warn"),
        (r#""next": "a""#, format!(r#"{row}, "next": "b", "is_last": true"#), "pass"),
        (r#""next_page": 2"#, format!(r#"{row}, "next_page": 3, "total_pages": 2"#), "pass"),
        (r#""has_more": true"#, format!(r#"{row}, "has_more": true, "total_pages": 2"#), "warn"),
        (r#""total_pages": 2"#, format!(r#"{row}, "total_pages": 2"#), "pass"),
        (r#""total_pages": 5"#, format!(r#"{row}, "total_pages": 5"#), "warn"),
        (r#""error": false"#, r#""data": [], "error": false, "status": "ok""#.to_owned(), "pass"),
        (r#""error": null"#, r#""data": [], "error": "rate limited""#.to_owned(), "warn"),
        (r#""error": null"#, r#""data": [], "error": {"code": 429}"#.to_owned(), "warn"),
        (r#""success": true"#, r#""data": [], "success": false"#.to_owned(), "warn"),
        (r#""status": "ok""#, r#""data": [], "status": "error""#.to_owned(), "warn"),
    ] {
        let folder =
            Folder::new().with("t/1.json", format!("{{{row}, {first}}}")).with("t/2.json", format!("{{{last}}}"));
        assert_statuses(&folder, "path: t", &[(POSITIVE, status)]);
        assert_statuses(&folder, "path: t, read: {records: data}", &[(POSITIVE, "pass")]);
    }
}
