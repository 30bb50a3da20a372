//! What goes to a table's owner: the HTML report, and rows as a workbook.

use std::io::Read;

use calamine::{Data, Reader};

use crate::support::{Folder, assert_has};

const CSV: &str = "id,<b>name</b>,day,big\n1,</pre><script>alert(1)</script>,2025-01-31,12345678901234567\n2,=1+1,,1\n3,ok,2025-02-01,2\n";
const CHECK: &str = "{id: 'a\"<i>', rule: regex, field: <b>name</b>, pattern: '^ok$', description: <img src=x>}";

#[test]
fn in_html_all_text_stays_text_and_nothing_is_fetched() {
    let page = Folder::with_checks(CSV, &[CHECK]).run(&["check", "--format", "html"]).stdout;
    assert_has(
        &page,
        &["1 of 1 check failed", "2 of 3 rows", "the expected format", "<mark>=1+1</mark>", "default-src 'none'"],
    );
    for markup in ["<script>alert", "<img", "<b>name", "\"<i>", "://"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn the_samples_page_has_causes_incidents_charts_and_sql() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data");
    let page = Folder::new().run(&["check", sample, "--format", "html"]).stdout;
    assert_has(&page, &["What stands out", "kiosk", "One incident", "<svg", "class=\"copy\"", "WHERE email IS NULL"]);
}

#[test]
fn one_run_writes_several_reports_and_replaces_earlier_ones() {
    let folder = Folder::with_checks(CSV, &[CHECK]).with("a.json", "old");
    let output = folder.run(&["check", "--report", "json=a.json", "--report", "html=a.html", "--report", "text=a.txt"]);
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!((output.code, output.stdout), (1, read("a.txt")));
    assert_eq!(read("a.json"), folder.run(&["check", "--format", "json"]).stdout);
    assert!(read("a.html").starts_with("<!doctype html>"));
    for (report, cause) in
        [("pdf=a.pdf", "markdown, html"), ("json=t.csv", "is read by this run"), ("json=no/a.json", "can't write")]
    {
        let output = folder.run(&["check", "--report", report]);
        assert_eq!((output.code, &*output.stdout), (2, ""));
        assert_has(&output.stderr, &[cause]);
    }
}

#[test]
fn a_workbook_has_text_as_text_and_the_cells_at_fault_in_orange() {
    let folder = Folder::with_checks(CSV, &[CHECK]);
    assert_eq!(folder.run(&["rows", "a\"<i>", "--output", "rows.xlsx"]).code, 0);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(folder.join("rows.xlsx")).unwrap();
    let sheet = workbook.worksheet_range("Sheet1").unwrap();
    let text = |text: &str| Data::String(text.to_owned());
    assert_eq!(
        [&sheet[(2, 1)], &sheet[(1, 3)], &sheet[(2, 0)]],
        [&text("=1+1"), &text("12345678901234567"), &Data::Float(2.0)]
    );
    assert!(matches!(sheet[(1, 2)], Data::DateTime(day) if day.as_f64() == 45688.0) && sheet.height() == 3);
    assert!(workbook.worksheet_formula("Sheet1").unwrap().is_empty());

    let mut archive = zip::ZipArchive::new(std::fs::File::open(folder.join("rows.xlsx")).unwrap()).unwrap();
    let [styles, cells] = ["xl/styles.xml", "xl/worksheets/sheet1.xml"].map(|name| {
        let mut xml = String::new();
        archive.by_name(name).unwrap().read_to_string(&mut xml).unwrap();
        xml
    });
    let formats = Vec::from_iter(styles.split("<cellXfs").nth(1).unwrap().split("<xf ").skip(1));
    let cell = regex::Regex::new(r#"<c r="(\w+)" s="(\d+)""#).unwrap();
    let filled =
        cell.captures_iter(&cells).filter(|cell| !formats[cell[2].parse::<usize>().unwrap()].contains("fillId=\"0\""));
    assert_eq!(Vec::from_iter(filled.map(|cell| cell[1].to_owned())), ["B2", "B3"]);
    assert_has(&styles, &["FFFFB366"]);
}
