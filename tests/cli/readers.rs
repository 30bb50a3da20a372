//! Files in which rows could go missing, and layouts beyond one header row and doubled quotes.

use polars::prelude::df;
use rust_xlsxwriter::{ExcelDateTime, Format, Table, Workbook, Worksheet};
use serde_json::{Value, json};

use crate::input::{parquet, suite};
use crate::support::{Folder, assert_has};

const SOME_ROWS: &str = "{id: some, rule: row_count, must_be: {above: 0}}";

fn file(name: &str, content: impl AsRef<[u8]>, read: &str) -> Folder {
    Folder::new().with(name, content).with("rowcall.yaml", suite(name, read, &[SOME_ROWS]))
}

#[track_caller]
fn rows(folder: &Folder) -> Value {
    folder.run(&["rows", "all", "--format", "json"]).json()
}

/// The last check's status, then its error or its notes.
fn outcome(folder: &Folder) -> String {
    let report = folder.report();
    let check = report["checks"].as_array().unwrap().last().unwrap();
    format!("{}: {} {}", check["status"].as_str().unwrap(), check["error"], check["notes"])
}

fn notes(folder: &Folder) -> String {
    folder.report()["datasets"][0]["notes"].to_string()
}

fn sql(folder: &Folder) -> String {
    folder.run(&["sql", "all"]).stdout
}

#[test]
fn a_quote_that_swallows_rows_is_an_error_until_the_option_says_what_it_is() {
    let text = "id|title|year\n0|First|1999\n1|\"Open|2001\n2|Plain|-5\n3|Twelve 12\"|2003\n";
    for (name, separator) in [("t.tsv", "\t"), ("t.csv", ","), ("t.csv", ";"), ("t.csv", "|")] {
        let text = text.replace('|', separator);
        assert_has(&outcome(&file(name, &text, "")), &["error:", "line 3", "read.quote"]);
        let bare = file(name, &text, "quote: none");
        assert_eq!((&rows(&bare)[1]["title"], &rows(&bare)[2]["year"]), (&json!("\"Open"), &json!(-5)));
        assert_has(&sql(&bare), &["quote = ''", "escape = ''"]);
        assert_eq!(rows(&file(name, &text, "quote: '\"'")).as_array().unwrap().len(), 2);
    }
    for text in ["a\tb\tc\n1\t\"x\t12\"\n", "a\tb\tc\n1\t\"x\n2\t12\"\n", "a\n\"x\ny\n12\"\n"] {
        assert_has(&outcome(&file("t.tsv", text, "")), &["error:", "line 2", "read.quote"]);
    }
    let code = file("t.tsv", "id\tcode\n1\t\"if x:\n\tstop\"\n", "");
    assert_eq!(rows(&code), json!([{"id": 1, "code": "if x:\n\tstop"}]));
    let address = file("t.csv", "id,address\n1,\"5 Elm St\nLeeds, UK\"\n", "");
    assert_eq!(rows(&address), json!([{"id": 1, "address": "5 Elm St\nLeeds, UK"}]));
}

#[test]
fn other_quotes_and_escapes_are_undone() {
    let cases = [
        (r#""3\" wide, \\""#, "", r#"3" wide, \"#),
        (r#""say \"hi\"""#, "", r#"say "hi""#),
        (r#""C:\dir\""#, "", r"C:\dir\"),
        (r#""a\\b""#, "", r"a\\b"),
        (r#""a\\b\n""#, r"escape: '\'", r"a\b\n"),
        (r#"'it''s, "so"'"#, "quote: \"'\"", r#"it's, "so""#),
        ("\"a\\,b\\\nc\\\\", r"quote: none, escape: '\'", "\"a,b\nc\\"),
    ];
    for (written, read, value) in cases {
        let folder = file("t.csv", format!("id,text\n1,{written}\n2,last\n"), read);
        assert_eq!(rows(&folder), json!([{"id": 1, "text": value}, {"id": 2, "text": "last"}]), "{written}");
    }
    let detected = file("t.csv", "a\n\"3\\\" wide\"\n", "");
    assert_has(&notes(&detected), &["read.escape"]);
    assert_has(&sql(&detected), &[r"escape = '\'"]);
    assert_has(&sql(&file("t.csv", "a,b\nx\\,y,1\n", r"quote: none, escape: '\'")), &["escaped characters outside"]);
    let dump = file("t.tsv", "a\tb\n\\N\t\\N\n1\tx\n", r"quote: none, escape: '\', null_values: ['\N']");
    assert_eq!(rows(&dump), json!([{"a": null, "b": null}, {"a": 1, "b": "x"}]));
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    for read in ["quote: ab", "quote: ';', delimiter: ';'", "header_rows: 0", "header_rows: 2, header: false"] {
        assert_eq!(file("t.csv", "a\n1\n", read).run(&["check"]).code, 2, "{read}");
    }
    assert_has(&outcome(&file("t.csv", "a\n1\n", "header_rows: 3")), &["error:", "read.header_rows"]);
}

#[test]
fn the_header_is_found_below_a_title_but_a_row_of_data_is_never_taken_for_it() {
    let years = "Source,Example,,\n\nname,code,1960,1961\nA,x,1.5,\nB,y,2.5,3\n";
    assert_eq!(rows(&file("t.csv", years, ""))[1], json!({"name": "B", "code": "y", "1960": 2.5, "1961": 3}));
    let label = file("t.csv", "Printed:,27 Dec,\nname,qty,city\na,1,x\n", "");
    assert_eq!(rows(&label), json!([{"name": "a", "qty": 1, "city": "x"}]));
    let unnamed = file("t.csv", ",,city,qty\na,b,x,NA\nc,d,y,1\ne,f,z,2\n", "");
    assert_eq!(rows(&unnamed).as_array().unwrap().len(), 3);
}

#[test]
fn a_header_of_two_rows_is_joined() {
    let table = "Area,Robbery,,Burglary,\n,Count,Rate,Count,Rate\nx,1,2,3,4\n";
    let expected =
        json!([{"Area": "x", "Robbery Count": 1, "Robbery Rate": 2, "Burglary Count": 3, "Burglary Rate": 4}]);
    for above in ["", "Crime\n", "Crime\n\n"] {
        assert_eq!(rows(&file("t.csv", format!("{above}{table}"), "header_rows: 2")), expected, "{above}");
    }
    assert_has(&sql(&file("t.csv", table, "header_rows: 2")), &["header = false", "skip = 2"]);
    assert_has(&sql(&file("t.csv", "a,b\nc,d", "header_rows: 2")), &["skip = 2"]);
    for text in [table, "name,length,weight\n,cm,kg\nx,1,2\n"] {
        assert_has(&notes(&file("t.csv", text, "")), &["read.header_rows"]);
    }
    let sparse = file("t.csv", ",Sales,\nShop,Q1,Q2\nx,1,2\n", "header_rows: 2");
    assert_eq!(rows(&sparse), json!([{"Shop": "x", "Sales Q1": 1, "Sales Q2": 2}]));
}

#[test]
fn a_code_fence_is_no_row() {
    for text in ["```csv\na,b\n1,2\n```\n", "```\r\na,b\r\n1,2\r\n```", "Here, as asked:\n\n```csv\na,b\n1,2\n```\n\n"]
    {
        let folder = file("t.csv", text, "");
        assert_eq!(rows(&folder), json!([{"a": 1, "b": 2}]), "{text}");
        assert_has(&outcome(&folder), &["pass:"]);
    }
    assert_has(&outcome(&file("t.csv", "```csv\na,b\n1,2\n```\n3,4\n", "")), &["warn:", "after the Markdown"]);
    assert_has(&outcome(&file("t.json", "```json\n[]\n```\n", "")), &["error:", "Markdown code fence"]);
    assert_has(&outcome(&file("t.csv", "```csv\na,b\n1,2\n", "")), &["error:", "never closed"]);
    assert_eq!(rows(&file("t.csv", "a\n\"x\n```csv\ny\n```\n\"\n", "")), json!([{"a": "x\n```csv\ny\n```\n"}]));
}

#[test]
fn a_total_is_noted_under_any_usual_label() {
    for (last, is_total) in
        [("Transactions Total,x,3", true), ("Total due,,3", true), ("9,TOTAL:,3", true), ("Total Recall,x,3", false)]
    {
        let notes = notes(&file("t.csv", format!("a,b,c\nx,y,1\nEast total,z,2\n{last}\n"), ""));
        assert_eq!(notes.contains("looks like a total"), is_total, "{last}");
    }
}

fn workbook(read: &str, fill: impl FnOnce(&mut Worksheet)) -> Folder {
    let mut workbook = Workbook::new();
    fill(workbook.add_worksheet());
    file("t.xlsx", workbook.save_to_buffer().unwrap(), read)
}

#[test]
fn a_declared_table_is_read_without_what_is_round_it() {
    let stock = |sheet: &mut Worksheet, has_totals: bool| {
        sheet.write_row(0, 0, ["Stock", "as of today"]).unwrap();
        let columns = ["item", "place"].map(|name| rust_xlsxwriter::TableColumn::new().set_header(name));
        let table = Table::new().set_name("Stock").set_columns(&columns).set_total_row(has_totals);
        sheet.add_table(1, 1, 2 + u32::from(has_totals), 2, &table).unwrap();
        sheet.write_row(2, 1, ["nut", "A"]).unwrap();
        sheet.write_row(3, 1, ["bolt", "B"]).unwrap();
    };
    let with_totals = workbook("", |sheet| stock(sheet, true));
    assert_eq!(rows(&with_totals), json!([{"item": "nut", "place": "A"}]));
    assert_has(&outcome(&with_totals), &["pass:"]);
    assert_eq!(rows(&workbook("", |sheet| stock(sheet, false)))[1], json!({"item": "bolt", "place": "B"}));

    let with_more = |sheet: &mut Worksheet| {
        stock(sheet, false);
        sheet.write_row(6, 1, ["screw", "C"]).unwrap();
    };
    assert_has(&outcome(&workbook("", with_more)), &["warn:", "1 row outside its table 'Stock'"]);
    assert_has(&outcome(&workbook("sheet: Stock", with_more)), &["pass:"]);
    assert_eq!(rows(&workbook("skip_rows: 1", with_more)).as_array().unwrap().len(), 3);
}

#[test]
fn dates_typed_as_text_join_the_date_cells() {
    let born = |typed: &'static str| {
        move |sheet: &mut Worksheet| {
            sheet.write_column(0, 0, ["born", typed]).unwrap();
            let date = ExcelDateTime::from_ymd(2002, 4, 3).unwrap();
            sheet.write_with_format(2, 0, &date, &Format::new().set_num_format("dd/mm/yyyy")).unwrap();
        }
    };
    let plain = workbook("", born("22/05/2000"));
    assert_eq!(rows(&plain), json!([{"born": "2000-05-22"}, {"born": "2002-04-03"}]));
    assert_has(&notes(&plain), &["swapped their days and months"]);
    assert_eq!(rows(&workbook("", born("01/05/2000")))[0]["born"], "01/05/2000");
    assert_eq!(rows(&workbook("date_format: '%d/%m/%Y'", born("01/05/2000")))[0]["born"], "2000-05-01");
}

#[test]
fn a_parquet_geometry_is_read_as_bytes() {
    let mut bytes = parquet(df!("id" => [1], "shape" => ["AB"]).unwrap(), None);
    // After the name come the converted type and the logical type STRING. GEOMETRY takes the same number of bytes.
    let (string, geometry) = (b"shape\x25\x00\x4c\x1c\x00\x00", b"shape\x6c\x0c\x22\x00\x00\x00");
    let at = bytes.windows(string.len()).position(|window| window == string).unwrap();
    bytes.splice(at..at + string.len() + 1, *geometry);
    let length = bytes.len() - 8;
    bytes[length] -= 1;
    let folder = file("t.parquet", bytes, "");
    assert_eq!(rows(&folder), json!([{"id": 1, "shape": "0x4142"}]));
    assert_has(&sql(&folder), &["ST_AsWKB(\"shape\")"]);
}

#[test]
fn a_file_that_is_left_out_keeps_every_reader_of_the_dataset_from_passing() {
    let checks = "
      - {rule: reference, field: id, target: {dataset: t, field: id}}
      - {id: query, rule: custom_sql, query: SELECT id FROM u WHERE id NOT IN (SELECT id FROM t)}
      - {rule: not_null, field: id}\n";
    let other = format!("  u:\n    path: u.csv\n    checks:{checks}");
    let folder = Folder::new()
        .with("t/a.csv", "id\n1\n")
        .with("t/README.txt", "About")
        .with("t/done", "")
        .with("u.csv", "id\n1\n")
        .with("rowcall.yaml", suite("t", "", &["{rule: schema, columns: {id: any}}", SOME_ROWS]) + &other);
    let statuses = || {
        let report = folder.report();
        let checks = report["checks"].as_array().unwrap().iter();
        checks.map(|check| check["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(statuses(), "fail pass pass pass pass pass");
    for name in ["b.csv.bz2", "000001_0", "b.txt"] {
        folder.write(&format!("t/{name}"), "id\n2\n");
        assert_eq!(statuses(), "fail warn warn warn warn pass");
        let junit = folder.run(&["check", "--select", "query", "--strict", "--format", "junit"]);
        assert_eq!(junit.code, 1);
        assert_has(&junit.stdout, &["<failure", name]);
        std::fs::remove_file(folder.join(&format!("t/{name}"))).unwrap();
    }
}

#[test]
fn nothing_inside_a_table_with_a_log_passes() {
    let folder = Folder::new()
        .with("delta/_delta_log/0.json", "{\"add\": 1}")
        .with("delta/p=a/1.csv", "id\n1\n")
        .with("ice/metadata/00001-abc.metadata.json", "{}")
        .with("ice/data/1.csv", "id\n1\n");
    std::os::unix::fs::symlink("delta/p=a", folder.join("link")).unwrap();
    let cases = [
        ("delta/p=a", "error:", "Delta"),
        ("delta/**/*.csv", "error:", "Delta"),
        ("link", "error:", "Delta"),
        ("delta/p=a/1.csv", "warn:", "Delta"),
        ("delta/_delta_log/*.json", "pass:", ""),
        ("ice", "error:", "Iceberg"),
        ("ice/data", "error:", "Iceberg"),
        ("ice/data/*.csv", "warn:", "Iceberg"),
        ("ice/data/1.csv", "warn:", "Iceberg"),
    ];
    for (path, status, format) in cases {
        folder.write("rowcall.yaml", suite(path, "", &[SOME_ROWS]));
        let outcome = outcome(&folder);
        assert!(
            outcome.starts_with(status) && outcome.contains(format) && !outcome.contains("glob"),
            "{path}: {outcome}"
        );
    }
}

#[test]
fn schema_misses_a_column_that_one_file_lacks() {
    let folder = Folder::new()
        .with("t/1.csv", "id,amount\n1,5\n")
        .with("t/2.csv", "ID,amt\n2,6\n")
        .with("rowcall.yaml", suite("t", "", &["{rule: schema, columns: {id: integer, amount: any}}"]));
    let check = folder.report()["checks"][1].take();
    assert_eq!((&check["status"], &check["value"]), (&json!("fail"), &json!(1)));
    assert_has(&check["anomalies"].to_string(), &["'amount' is missing from 't/2.csv'"]);
}

#[test]
fn one_file_in_place_of_a_folder_keeps_the_partition_fields() {
    let folder = Folder::new().with("run=1/t/dt=2025-01-02/a.csv", "id\n1\n");
    let rows_of = |own: &str, other: &str| {
        folder.write("run=1/rowcall.yaml", suite(own, "", &[]));
        folder.run(&["rows", "all", "run=1", "--format", "json", "--path", &format!("t=run=1/{other}")]).json()
    };
    let (file, partitioned) = ("t/dt=2025-01-02/a.csv", json!([{"id": 1, "dt": "2025-01-02"}]));
    for (own, other) in [("t", file), ("t/*/*.csv", file), ("elsewhere", file), ("t", "t/dt=2025-01-02")] {
        assert_eq!(rows_of(own, other), partitioned, "{own}");
    }
    assert_eq!(rows_of("today.csv", file), json!([{"id": 1}]));
}

#[test]
fn read_options_on_the_command_line_reach_the_suggested_suite() {
    let folder = Folder::new().with("t.tsv", "id\ttitle\tzip\n1\t\"Open\t10\n2\t-\t20\n3\t?\t30\n");
    let read = ["quote=none", "null_values=-", "null_values=?", "types.zip=text"].map(|pair| ["--read", pair]).concat();
    assert_eq!(folder.run(&[&["t.tsv"], &read[..]].concat()).code, 0);
    assert_eq!(folder.run(&[&["init", "t.tsv", "-o", "rowcall.yaml"], &read[..]].concat()).code, 0);
    assert_has(&std::fs::read_to_string(folder.join("rowcall.yaml")).unwrap(), &["quote: none", "zip: text", "?"]);
    assert_eq!(folder.run(&["check"]).code, 0);
    let listed = ["quote=\"", "escape=\\", "null_values=[a, b]", "types={id: text}", "header_rows=1", "trim=true"];
    let listed = listed.map(|pair| ["--read", pair]).concat();
    folder.write("u.csv", "id\n1\n");
    let suite = folder.run(&[&["init", "u.csv"], &listed[..]].concat()).stdout;
    assert_has(&suite, &["null_values: [a, b]", "types: {id: text}", "header_rows: 1", "trim: true", "escape: "]);
    assert_has(&folder.run(&["init", "t.tsv", "--read", "qoute=none"]).stderr, &["--read", "'quote'"]);
    assert_has(&folder.run(&["rowcall.yaml", "--read", "quote=none"]).stderr, &["--read", "suite"]);
}

#[test]
fn a_file_that_is_left_out_changes_no_suggestion() {
    let rows: String = (1..=40).map(|id| format!("{id}\n")).collect();
    let folder = Folder::new().with("t/1.csv", format!("id\n{rows}"));
    let suggested = || {
        let suite = folder.run(&["init", "t"]).stdout;
        suite.lines().filter(|line| !line.trim().starts_with('#')).collect::<Vec<_>>().join("\n")
    };
    let whole = suggested();
    assert_has(&whole, &["unique"]);
    folder.write("t/2.csv.bz2", "packed");
    assert_eq!(suggested(), whole);
}

#[test]
fn a_quote_that_may_swallow_rows_keeps_a_check_from_passing() {
    let real = "1,\"a\nb\",1\n".repeat(3);
    let doubtful = [
        "id,v,note\n1,1,\"Hello, world\n2,-1,plain\n3,-1,plain\n4,1,TV 32\"\n5,1,x\n",
        &format!("id,note,v\n{real}4,\"Bob,1\n5,Al,-1\n6,x,-1\n7,Cy 5\",3\n"),
        "email\na@b.c\n\"x@y.z\nbad\nfoo@x.y\"\nq@w.e\n",
        "id,body\n1,\"Hi Bob\nThanks, Al\"\n2,\"x\n3,5 kg\"\n",
    ];
    for text in doubtful {
        assert_has(&outcome(&file("t.csv", text, "")), &["warn:", "may be separate rows", "read.quote"]);
        assert_has(&outcome(&file("t.csv", text, "quote: '\"'")), &["pass:"]);
    }
    assert_has(&outcome(&file("t.csv", format!("id,note,v\n{real}2,\"Hi, Bob\nBye, Al\",2\n"), "")), &["pass:"]);
}

#[test]
fn a_title_that_looks_like_data_keeps_a_check_from_passing() {
    let table = format!("\nid,v,w\n{}", "1,2,3\n".repeat(12));
    for above in ["id,v\nx,y\n", "1,-5\n2,-6\n", "name,score\na,1\nb,2\nc,3\n"] {
        let text = format!("{above}{table}");
        assert_has(&outcome(&file("t.csv", &text, "")), &["warn:", "looks like data"]);
        assert_has(&outcome(&file("t.csv", &text, &format!("skip_rows: {}", above.lines().count()))), &["pass:"]);
    }
    for above in ["Sales\n2025-01-31\n", "Account,123\nOwner,Ann\nBalance,5.50\n", "From:,1\nTo:,2\nPages:,3\n"] {
        assert_has(&outcome(&file("t.csv", format!("{above}{table}"), "")), &["pass:"]);
    }
}

#[test]
fn one_value_below_a_declared_table_is_a_row_unless_it_is_a_remark() {
    for (below, expected) in [("7", "warn:"), ("Ann Lee", "warn:"), ("Source: the shop", "pass:")] {
        let folder = workbook("", |sheet| {
            sheet.add_table(0, 0, 1, 1, &Table::new()).unwrap();
            sheet.write_row(1, 0, [1, 2]).unwrap();
            sheet.write(3, 0, below).unwrap();
        });
        assert_has(&outcome(&folder), &[expected]);
    }
}

#[test]
fn signs_of_dead_rows_in_a_folder_keep_a_check_from_passing() {
    let rows = "id\n1\n";
    let cases = [
        ("t/a.csv", "t/_committed_2", r#"{"added":["b.csv"],"removed":["a.csv"]}"#, "warn:"),
        ("t/a.csv", "t/_committed_2", r#"{"added":["a.csv"],"removed":["gone.csv"]}"#, "pass:"),
        ("t/part-0-tid-2-a.csv", "t/_started_2", "", "warn:"),
        ("t/p=1/a.csv", "t/_spark_metadata/0", "v1", "warn:"),
        ("t/base_0000001/a.csv", "t/delete_delta_0000002_0000002/a.csv", rows, "warn:"),
        ("t/base_0000002/a.csv", "t/delta_0000002_0000002/a.csv", rows, "warn:"),
        ("t/base_0000001/a.csv", "t/delta_0000002_0000002/a.csv", rows, "pass:"),
    ];
    for (data, other, content, expected) in cases {
        for path in ["t", "t/**/*.csv"] {
            let folder = Folder::new().with(data, rows).with(other, content);
            let outcome = outcome(&folder.with("rowcall.yaml", suite(path, "", &[SOME_ROWS])));
            assert!(outcome.starts_with(expected), "{other} in {path}: {outcome}");
        }
    }
}
