//! What a file has in place of a missing value, or of its rows.

use polars::prelude::*;
use rust_xlsxwriter::{Format, Workbook, Worksheet};

use crate::doubtful_passes::outcome;
use crate::input::parquet;
use crate::support::{Folder, assert_has};

const DROPPED: &str = "though earlier files have it";
const RENAMED: &str = "may be the same column";
const NOT_NULL: &str = "rule: not_null, field: v";

#[test]
fn a_mark_for_null_is_no_value_in_silence() {
    for (name, text, listed) in
        [("t.json", r#"[{"v": "Ann"}, {"v": NaN}]"#, "NaN"), ("t.csv", "id,v\n1,Ann\n2,\\N\n", r"\N")]
    {
        let folder = Folder::new().with(name, text);
        assert_has(&outcome(&folder, &format!("path: {name}"), NOT_NULL), &["warn:", "read.null_values"]);
        assert_has(
            &outcome(&folder, &format!("path: {name}, read: {{null_values: ['{listed}']}}"), NOT_NULL),
            &["fail:"],
        );
    }
    let folder = Folder::new().with("t.csv", "v,w\nC:\\New,\\N\n");
    assert_has(&outcome(&folder, "path: t.csv", NOT_NULL), &["pass:"]);
}

#[test]
fn a_listed_null_in_another_spelling_is_no_value_in_silence() {
    for (listed, written, other) in [
        ("1900-01-01", "1900-01-01 00:00:00", "2025-01-01 10:00:00"),
        ("1900-01-01", "01.01.1900", "31.12.2025"),
        ("-999", "-999,0", "1,5"),
        ("-999.0", "-999", "1"),
        ("-999", "-9.990000000000000000e+02", "1.5"),
    ] {
        let dataset = format!("path: t.csv, read: {{null_values: ['{listed}']}}");
        let folder = Folder::new().with("t.csv", format!("id;v\n1;{written}\n2;{other}\n"));
        assert_has(&outcome(&folder, &dataset, NOT_NULL), &["warn:", "another spelling"]);
        folder.write("t.csv", format!("id;v\n2;{other}\n"));
        assert_has(&outcome(&folder, &dataset, NOT_NULL), &["pass:"]);
    }
    let zeros = Folder::new().with("t.csv", "day,v\n00000000,0\n");
    assert_has(&outcome(&zeros, "path: t.csv, read: {null_values: ['00000000']}", NOT_NULL), &["pass:"]);
}

#[test]
fn a_page_or_a_refusal_is_no_row_in_silence() {
    let some_rows = "rule: row_count, must_be: {above: 0}";
    for (name, body, status) in [
        ("t.json", "{}", "warn:"),
        ("t.json", r#"{"status": "ok", "data": {}}"#, "warn:"),
        ("t.json", r#"{"success": false, "reason": "expired"}"#, "warn:"),
        ("t.json", r#"{"orders": [], "warnings": [{"code": 1}]}"#, "warn:"),
        ("t.jsonl", r#"{"count": 0, "data": []}"#, "warn:"),
        ("t.json", r#"{"page": "/home", "user": {"id": 1}}"#, "pass:"),
        ("t.json", r#"{"job": "load", "success": true}"#, "pass:"),
        ("t.json", r#"{"details": [{"line": 1}]}"#, "pass:"),
        ("t.json", r#"{"id": 1, "success": true, "data": {"a": 1}}"#, "pass:"),
    ] {
        assert_has(&outcome(&Folder::new().with(name, body), &format!("path: {name}"), some_rows), &[status]);
    }
    let page = |number: u32| format!(r#"{{"status": "ok", "page": {number}, "orders": []}}"#);
    let folder = Folder::new().with("t/1.json", page(1)).with("t/2.json", page(2));
    assert_has(&outcome(&folder, "path: t", some_rows), &["warn:", "a page of an answer"]);
    assert_has(&outcome(&folder, "path: t, read: {records: orders}", some_rows), &["fail:"]);
    assert_has(&outcome(&folder, "path: t, read: {records: none}", some_rows), &["pass:"]);
}

#[test]
fn a_time_past_the_end_of_its_day_is_not_made_null_in_silence() {
    const HOUR: i64 = 3_600_000_000_000;
    let times = Int64Chunked::from_slice("v".into(), &[HOUR, 2 * HOUR]).into_time().into_column();
    let mut bytes = Vec::new();
    IpcWriter::new(&mut bytes).finish(&mut DataFrame::new(2, vec![times.clone()]).unwrap()).unwrap();
    let at = bytes.windows(8).position(|own| own == (2 * HOUR).to_le_bytes()).unwrap();
    bytes[at..at + 8].copy_from_slice(&(30 * HOUR).to_le_bytes());
    let folder =
        Folder::new().with("t.arrow", bytes).with("t.parquet", parquet(DataFrame::new(2, vec![times]).unwrap(), None));
    let check = "rule: range, field: v, must_be: {at_most: '10:00:00'}";
    assert_has(&outcome(&folder, "path: t.arrow", check), &["warn:", "24 hours or more"]);
    assert_has(&outcome(&folder, "path: t.parquet", check), &["pass:"]);
    assert_has(&folder.run(&["diff", "t.arrow", "t.parquet"]).stdout, &["24 hours or more"]);
}

#[test]
fn what_is_no_row_or_holds_a_whole_one_is_no_pass() {
    let check = "rule: row_count, must_be: {above: 0}";
    for (text, status) in [
        ("id,name,v\n1,a,1\n2,b,2\n3;c;5000\n", "warn:"),
        ("id,name,v\n1,a,1\n\"2,b,5000\"\n", "warn:"),
        ("id,name\n--,----\n", "warn:"),
        ("id,name\nid,name\n", "warn:"),
        ("id,name,v\n1,a,1\n2\n3,c,3\n", "pass:"),
        ("id,name\n-,-\n", "pass:"),
        ("id,name\n1,a\n\"Smith, Jo\"\n2,b\n", "pass:"),
    ] {
        assert_has(&outcome(&Folder::new().with("t.csv", text), "path: t.csv", check), &[status]);
    }
    for (text, status) in [("\"id\",\"v\"\n1,\"a\"\n2,\"\"\n", "warn:"), ("id,v\n1,\"a\"\n2,\"\"\n", "pass:")] {
        assert_has(&outcome(&Folder::new().with("t.csv", text), "path: t.csv", NOT_NULL), &[status]);
    }
}

#[test]
fn one_odd_value_does_not_settle_how_all_others_are_read() {
    for (separator, usual, odd, option) in [
        (',', "\"45,250\"", "\"12,50\"", "decimal_comma: true"),
        (';', "45.250", "12.5", "decimal_comma: false"),
        (',', "06/01/2025", "13/05/2025", "date_format: '%d/%m/%Y'"),
    ] {
        let rows = |odd_rows: usize| {
            let row = |value: &str| format!("1{separator}{value}\n");
            Folder::new()
                .with("t.csv", format!("id{separator}v\n{}{}", row(usual).repeat(100), row(odd).repeat(odd_rows)))
        };
        let check = "rule: unique_count, field: v, must_be: {equal: 2}";
        assert_has(&outcome(&rows(1), "path: t.csv", check), &["warn:", "reads in two ways"]);
        assert_has(&outcome(&rows(1), &format!("path: t.csv, read: {{{option}}}"), check), &["pass:"]);
        assert_has(&outcome(&rows(40), "path: t.csv", check), &["pass:"]);
    }
}

#[test]
fn nan_is_listed_in_either_spelling_and_a_blank_string_is_no_integer() {
    let folder = Folder::new().with("t.csv", "id,v\n1,nan\n2,1.5\n").with("t.jsonl", "{\"v\": \"\"}\n{\"v\": 1}\n");
    assert_has(&outcome(&folder, "path: t.csv, read: {null_values: [NaN]}", NOT_NULL), &["fail:"]);
    assert_has(
        &outcome(&folder, "path: t.jsonl", "rule: schema, columns: {v: integer}"),
        &["warn:", "an empty string"],
    );
}

#[test]
fn json_that_has_changed_its_keys_is_no_pass() {
    let (old, new) = ("{\"id\": 1, \"v\": 1, \"items\": [1]}\n", "{\"id\": 2, \"w\": -1, \"lines\": [-1]}\n");
    let folder = Folder::new().with("t/1.jsonl", old.repeat(2)).with("t/2.jsonl", new.repeat(2));
    let positive = |field: &str| format!("rule: range, field: {field}, must_be: {{above: 0}}");
    assert_has(&outcome(&folder, "path: t", &positive("v")), &["warn:", "may be the same column"]);
    assert_has(&outcome(&folder, "path: t, unnest: items", &positive("items")), &["warn:", "'items' is not in"]);
    let records = Folder::new().with("t/1.jsonl", old).with("t/2.jsonl", new);
    assert_has(&outcome(&records, "path: t", &positive("v")), &["pass:"]);
    assert_has(&outcome(&records, "path: t, unnest: items", &positive("items")), &["pass:"]);
    let declared = "path: t, unnest: items, read: {types: {items: nested}}";
    assert_has(&outcome(&folder, declared, "rule: not_null, field: items"), &["pass:"]);
    folder.write("t/2.jsonl", "{\"id\": 2, \"w\": -1}\n{\"id\": 3}\n");
    assert_has(&outcome(&folder, "path: t", &positive("v")), &["warn:", DROPPED]);
}

#[test]
fn nan_is_no_text_in_silence_inside_an_object_or_a_list() {
    let folder = Folder::new()
        .with("t.jsonl", "{\"p\": {\"v\": \"a\"}, \"v\": [\"a\", NaN]}\n{\"p\": {\"v\": NaN}, \"v\": []}\n");
    assert_has(&outcome(&folder, "path: t.jsonl", "rule: not_null, field: p.v"), &["warn:", "NaN among"]);
    assert_has(
        &outcome(&folder, "path: t.jsonl, read: {null_values: [NaN]}", "rule: not_null, field: p.v"),
        &["fail:"],
    );
    assert_has(&outcome(&folder, "path: t.jsonl, unnest: v", NOT_NULL), &["warn:", "NaN among"]);
}

#[test]
fn a_programs_word_for_null_is_no_value_in_silence() {
    let as_text = ", read: {types: {v: text}}";
    for (csv, read, status) in [
        ("id,v\n1,5\n2,NA\n", "", "warn:"),
        ("id,v\n1,2025-01-01\n2,-\n", "", "warn:"),
        ("id,v\n1,Ann\n2,NULL\n", "", "warn:"),
        ("n,v\n1,Ann\nNA,NA\n", "", "warn:"),
        ("id,v\n1,Ann\n2,\\N  \n", "", "warn:"),
        ("id,v\n1,Ann\n2,N/A  \n", ", read: {null_values: [N/A]}", "warn:"),
        ("id,v\n1,Ann\n2,N/A  \n", ", read: {null_values: [N/A], trim: true}", "fail:"),
        ("id,v\n1,Ann\n2,Bo  \n", ", read: {null_values: [N/A]}", "pass:"),
        ("id,v\n1,DE\n2,NA\n", "", "pass:"),
        ("id,v\n1,Null\n2,NULL VALUE\n", "", "pass:"),
        ("n,v\n1,red\nunknown,unknown\n", "", "pass:"),
        ("n,v\n1,DE\nNA,NA\n", as_text, "pass:"),
        ("id,v\n1,Ann\n2,NULL\n", as_text, "pass:"),
    ] {
        let folder = Folder::new().with("t.csv", csv);
        assert_has(&format!("{csv} {}", outcome(&folder, &format!("path: t.csv{read}"), NOT_NULL)), &[status]);
    }
    let folder = Folder::new().with("t.csv", "id,v\n1,5\n2,NA\n");
    let dataset = "path: t.csv, computed: {n: TRY_CAST(v AS INT)}";
    for (check, status) in [
        ("rule: null_percentage, field: v, must_be: {at_most: 10}", "warn:"),
        ("rule: unique_count, field: v, must_be: {at_least: 2}", "warn:"),
        ("rule: not_null, field: v, filter: id = 1", "pass:"),
        ("rule: valid_values, field: v, allowed: ['5', NA]", "pass:"),
        ("rule: average, field: n, must_be: {equal: 5}", "pass:"),
    ] {
        assert_has(&format!("{check} {}", outcome(&folder, dataset, check)), &[status]);
    }
}

#[test]
fn a_column_of_lists_does_not_settle_anothers_decimal_mark() {
    let folder = Folder::new().with("t.csv", "tags,v\n\"3,7\",\"1,250\"\n\"1,2\",\"2,500\"\n");
    let check = "rule: range, field: v, must_be: {at_most: 100}";
    assert_has(&outcome(&folder, "path: t.csv", check), &["warn:", "decimal_comma"]);
    assert_has(&outcome(&folder, "path: t.csv, read: {decimal_comma: false}", check), &["fail:"]);
    folder.write("t.csv", "price;v\n3,7;1,250\n1,2;2,500\n");
    assert_has(&outcome(&folder, "path: t.csv", check), &["pass:"]);
}

#[test]
fn a_renamed_column_is_told_wherever_it_has_moved() {
    let check = "rule: range, field: amount, must_be: {at_least: 0}";
    for (old, new, status) in [
        ("id,amount\n1,5\n", "total,id\n-5,2\n", RENAMED),
        ("id,amount,a\n1,5,x\n", "amount_eur,b,id\n-5,y,2\n", RENAMED),
        ("id,amount,a\n1,5,x\n", "weight,b,id\n-5,y,2\n", DROPPED),
    ] {
        let folder = Folder::new().with("t/1.csv", old).with("t/2.csv", new);
        assert_has(&outcome(&folder, "path: t", check), &[status]);
    }
}

#[test]
fn a_rename_is_told_across_a_file_with_both_names_and_a_second_rename() {
    let check = "rule: range, field: amount, must_be: {at_least: 0}";
    for (second, third, status) in [
        ("id,amount,total\n2,5,5\n", "id,total\n3,-5\n", RENAMED),
        ("id,net\n2,-5\n", "id,total\n3,-5\n", RENAMED),
        ("id,amount,total\n2,5,-5\n", "id\n3\n", DROPPED),
        ("id\n2\n", "id,total\n3,-5\n", DROPPED),
        ("id\n2\n", "id,amount\n3,5\n", "pass:"),
    ] {
        let folder = Folder::new().with("t/1.csv", "id,amount\n1,5\n").with("t/2.csv", second).with("t/3.csv", third);
        assert_has(&outcome(&folder, "path: t", check), &[status]);
    }
}

#[test]
fn a_word_for_null_counts_in_a_folders_name_and_in_a_column_of_nothing_else() {
    for (word, status) in [("NA", "warn:"), ("2025", "pass:")] {
        let folder = Folder::new().with("t/v=2024/a.csv", "id\n1\n").with(&format!("t/v={word}/a.csv"), "id\n2\n");
        assert_has(&outcome(&folder, "path: t", NOT_NULL), &[status]);
    }
    for (values, read, status) in
        [("NA\nNA", "", "warn:"), ("NA\nNA", "types: {v: text}", "pass:"), ("NA\nEU", "", "pass:")]
    {
        let folder = Folder::new().with("t.csv", format!("v\n{values}\n"));
        assert_has(&outcome(&folder, &format!("path: t.csv, read: {{{read}}}"), NOT_NULL), &[status]);
    }
}

#[test]
fn a_filter_that_would_lose_a_word_for_null_matters_only_where_fewer_rows_can_fail() {
    let folder = Folder::new().with("t.csv", "id,v\n1,a\n2,NULL\n");
    for (check, status) in [
        ("rule: row_count, must_be: {at_least: 2}, filter: v IS NOT NULL", "warn:"),
        ("rule: not_null, field: id, filter: v IS NOT NULL", "pass:"),
        ("rule: row_count, must_be: {equal: 1}, filter: v = 'NULL'", "pass:"),
        ("rule: not_null, field: v, filter: v <> 'NULL'", "pass:"),
    ] {
        assert_has(&outcome(&folder, "path: t.csv", check), &[status]);
    }
}

#[test]
fn headers_titles_and_messages_are_no_rows_in_silence() {
    let check = "rule: row_count, must_be: {above: 0}";
    for (text, status) in [
        ("id,v\n1,a\nid,v\n2,b\n", "warn:"),
        ("\u{feff}id,v\r\n1,a\r\n\u{feff}id,v\r\n", "warn:"),
        ("id,v\n1,a\npaid,v\nid,vat\n", "pass:"),
        ("Sales,,\nid,name,v\n", "warn:"),
        ("Sales\nid;name;v\n", "warn:"),
        ("tags\na;b;c\nd;e;f\n", "pass:"),
        ("id,name,v\nNo data available,,\n", "warn:"),
        ("id,name,v\nERROR:\nORA-00942: no such table\n", "warn:"),
        ("id,name,v\n1,,\n", "pass:"),
    ] {
        assert_has(&outcome(&Folder::new().with("t.csv", text), "path: t.csv", check), &[status]);
    }
    let empty = r#"{"total": 0, "orders": []}"#;
    assert_has(&outcome(&Folder::new().with("t/1.json", empty).with("t/2.json", empty), "path: t", check), &["warn:"]);
}

#[test]
fn a_sheets_merged_cells_and_empty_strings_are_no_pass() {
    let sheet = |fill: &dyn Fn(&mut Worksheet)| {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.merge_range(0, 0, 1, 0, "Sales", &Format::new()).unwrap();
        sheet.write_row(3, 0, ["v", "n"]).unwrap().write_column(4, 1, [1, -1]).unwrap();
        fill(sheet);
        Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap())
    };
    let check = "rule: range, field: n, must_be: {above: 0}, filter: v = 'EU'";
    let merged = sheet(&|sheet| _ = sheet.merge_range(4, 0, 5, 0, "EU", &Format::new()).unwrap());
    assert_has(&outcome(&merged, "path: t.xlsx", check), &["warn:", "in row 5", "merged"]);
    assert_has(&outcome(&merged, "path: t.xlsx, read: {types: {v: text}}", check), &["pass:"]);
    let plain = sheet(&|sheet| _ = sheet.write_column(4, 0, ["EU", "US"]).unwrap());
    assert_has(&outcome(&plain, "path: t.xlsx", check), &["pass:"]);

    let blank = sheet(&|sheet| {
        sheet.set_formula_result_default("").write(4, 0, "EU").unwrap();
        sheet.write_formula(5, 0, r#"="""#).unwrap();
    });
    assert_has(&outcome(&blank, "path: t.xlsx", NOT_NULL), &["warn:", "read.empty_is_null"]);
    assert_has(&outcome(&blank, "path: t.xlsx, read: {empty_is_null: all}", NOT_NULL), &["fail:"]);
}

#[test]
fn a_32_bit_float_is_not_absent_from_wider_ones_in_silence() {
    let check = "rule: not_exists_in, field: v, target: {dataset: u}";
    for (own, status) in [(0.1f32, "warn:"), (7.0, "pass:")] {
        let folder = Folder::new()
            .with("t.parquet", parquet(df!("v" => [own]).unwrap(), None))
            .with("u.jsonl", "{\"v\": 0.1}\n");
        assert_has(&outcome(&folder, "path: t.parquet", check), &[status]);
    }
}

#[test]
fn a_word_among_a_members_numbers_is_no_value_in_silence() {
    let folder =
        Folder::new().with("t.jsonl", r#"{"p": {"v": 1}, "xs": [{"v": 1}]} {"p": {"v": "NA"}, "xs": [{"v": "NA"}]}"#);
    for (dataset, field) in [("path: t.jsonl", "p.v"), ("path: t.jsonl, unnest: xs", "xs.v")] {
        let check =
            |read: &str, rule: &str| outcome(&folder, &format!("{dataset}{read}"), &format!("field: {field}, {rule}"));
        assert_has(&check("", "rule: not_null"), &["warn:", "read.null_values"]);
        assert_has(&check(", read: {null_values: [NA]}", "rule: not_null"), &["fail:"]);
        assert_has(&check("", "rule: valid_values, allowed: ['1', NA]"), &["pass:"]);
    }
}

#[test]
fn empty_quotes_are_no_value_among_unsettled_dates_or_above_a_footer() {
    for csv in [
        "v,w\n01/02/2025,\n\"\",a\n",
        "\"v\",\"w\"\n\"a\",\"b\"\n\"\",\"c\"\nEnd\n",
        &format!("\"v\",\"w\"\n{}Total,20\n", "\"\",\"b\"\n".repeat(20)),
    ] {
        let (folder, check) = (Folder::new().with("t.csv", csv), format!("{NOT_NULL}, filter: w IS NOT NULL"));
        assert_has(&outcome(&folder, "path: t.csv", &check), &["warn:", "read.empty_is_null"]);
        assert_has(&outcome(&folder, "path: t.csv, read: {empty_is_null: all}", &check), &["fail:"]);
    }
}

#[test]
fn a_year_among_dates_is_no_serial_date_in_silence() {
    for (number, status) in [("2024", "warn:"), ("202501", "warn:"), ("45658", "pass:")] {
        let folder = Folder::new().with("t.csv", format!("v\n2025-01-31\n{number}\n"));
        assert_has(&outcome(&folder, "path: t.csv, read: {types: {v: date}}", NOT_NULL), &[status]);
    }
}

#[test]
fn a_sheet_tells_of_a_second_header_and_of_its_empty_rows() {
    for (third, status) in [(["v", "w"], "warn:"), (["v", "x"], "pass:")] {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row_matrix(0, 0, [["v", "w"], ["a", "b"]]).unwrap();
        sheet.write_row_matrix(4, 0, [third, ["c", "d"]]).unwrap();
        let folder = Folder::new().with("t.xlsx", workbook.save_to_buffer().unwrap());
        assert_has(&outcome(&folder, "path: t.xlsx", NOT_NULL), &[status]);
        assert_has(&folder.report()["datasets"].to_string(), &["2 empty rows left out"]);
    }
}

#[test]
fn a_doubt_holds_however_far_down_the_file_its_cause_is() {
    let csv = format!("\"id\",\"v\"\n{}2,\"\"\n", "1,\"word\"\n".repeat(5000));
    let folder = Folder::new().with("t.csv", &csv);
    let counted = "rule: custom_sql, returns: number, must_be: {equal: 0}, query: SELECT COUNT(*) - COUNT(v) FROM t";
    for check in [NOT_NULL, counted] {
        assert_has(&outcome(&folder, "path: t.csv", check), &["warn:", "read.empty_is_null"]);
    }
    folder.write("t.csv", format!("{csv}3,\n"));
    assert_has(&outcome(&folder, "path: t.csv", &format!("{NOT_NULL}, filter: id < 3")), &["pass:"]);
    for (later, status) in [("Paid_By", "warn:"), ("paidBy", "warn:"), ("_paid_by", "pass:")] {
        folder.write("t.jsonl", "{\"paid_by\": \"card\"}\n".repeat(5000) + &format!("{{\"{later}\": \"x\"}}\n"));
        assert_has(
            &outcome(&folder, "path: t.jsonl", "rule: valid_values, field: paid_by, allowed: [card]"),
            &[status],
        );
    }
}

#[test]
fn more_words_for_none_are_no_value_in_silence() {
    let many = "1\n".repeat(20);
    for (values, word) in [
        ("2025-01-01\nNaN\nNaN", "NaN"),
        ("True\nnan", "nan"),
        ("007\nNaN", "NaN"),
        ("1\n(blank)", "(blank)"),
        ("Ann\n[NULL]", "[NULL]"),
        ("Ann\n\\\\N", r"\\N"),
        (&format!("{many}12a\nNA"), "NA"),
    ] {
        let folder = Folder::new().with("t.csv", format!("v,w\n{},a\n", values.replace('\n', ",a\n")));
        assert_has(&outcome(&folder, "path: t.csv", NOT_NULL), &["warn:", "read.null_values"]);
        assert_has(&outcome(&folder, &format!("path: t.csv, read: {{null_values: ['{word}']}}"), NOT_NULL), &["fail:"]);
    }
}

#[test]
fn one_mark_for_null_does_not_hide_another() {
    let folder = Folder::new().with("t.csv", "id,v\n1,[NULL]\n2,NULL\n3,Ann\n");
    for dataset in ["path: t.csv", "path: t.csv, read: {null_values: ['[NULL]']}"] {
        assert_has(&outcome(&folder, dataset, &format!("{NOT_NULL}, filter: id > 1")), &["warn:"]);
    }
}

#[test]
fn lines_that_are_no_rows_of_the_table_are_no_pass() {
    for (csv, doubt) in [
        ("v,email,phone\n1,a,b\n\"v\",\"email\",\"phone\"\n", "repeats the header"),
        ("v,email,phone\n1,a,b\nV,phone,email\n", "repeats the header"),
        ("v,\"a, b\"\n1,a\nv,\"a, b\"\n", "repeats the header"),
        ("v,n,x\n1,a,5.5\n2,a,5.5\n3,a,5.5\n4;a;-5,5\n", "another separator"),
        ("v;n;x\n1;a;1\n2,b,-1;;\n3;c;1\n", "a whole row"),
        ("v|n|x\n1|a|1\n2|a|1\nTRAILER|2\n", "footer"),
        ("v,n,x\nTRAILER,0,\n", "footer"),
    ] {
        assert_has(&outcome(&Folder::new().with("t.csv", csv), "path: t.csv", NOT_NULL), &["warn:", doubt]);
    }
    for csv in
        ["v,email\n1,a\nemail,email\nv,email me\n", "v,n,x\nA,1,x\nT,123456\n", "v,n,x\n1984,,\n\"a, b, c\",1,2\n"]
    {
        assert_has(&outcome(&Folder::new().with("t.csv", csv), "path: t.csv", NOT_NULL), &["pass:"]);
    }
}

#[test]
fn the_first_page_of_an_answer_is_no_pass() {
    for (paging, status) in [
        (r#""next": "/orders?page=2""#, "warn:"),
        (r#""meta": {"has_more": true}"#, "warn:"),
        (r#""done": false, "nextRecordsUrl": "/q/2000""#, "warn:"),
        (r#""next": null, "next_page": -1, "done": false, "next_cursor": """#, "pass:"),
        (r#""has_more": false, "next_cursor": "abc""#, "pass:"),
    ] {
        let folder = Folder::new().with("t.json", format!(r#"{{{paging}, "data": [{{"v": 1}}]}}"#));
        assert_has(&outcome(&folder, "path: t.json", NOT_NULL), &[status]);
        assert_has(&outcome(&folder, "path: t.json, read: {records: data}", NOT_NULL), &["pass:"]);
    }
}

#[test]
fn a_folder_of_a_day_does_not_drop_its_files_time_in_silence() {
    for (own, status) in [("2025-01-01 18:00:00", "warn:"), ("2025-01-01 00:00:00", "pass:"), ("2025-01-01", "pass:")] {
        let folder = Folder::new().with("t/v=2025-01-01/a.csv", format!("v,w\n{own},1\n"));
        assert_has(&outcome(&folder, "path: t", NOT_NULL), &[status]);
    }
}

#[test]
fn a_bare_na_among_quoted_text_is_no_value_in_silence() {
    for (csv, status) in [
        ("\"id\",\"v\"\n1,\"DE\"\n2,NA\n", "warn:"),
        ("\"id\",\"v\"\n1,\"DE\"\n2,\"NA\"\n", "pass:"),
        ("\"id\",\"v\"\n1,DE\n2,NA\n", "pass:"),
        ("id,v\n1,\"D, E\"\n2,NA\n", "pass:"),
    ] {
        assert_has(&outcome(&Folder::new().with("t.csv", csv), "path: t.csv", NOT_NULL), &[status]);
    }
}
