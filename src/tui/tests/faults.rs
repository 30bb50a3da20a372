//! Screens that once misled: each test holds what they must show instead.

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::outcome::Triage;
use crate::tui::state::{Effect, Pane};

const PLACED: &str = "{id: placed, rule: not_null, field: country}";

/// A copy of some of the sample's files, with these checks on one of them.
fn sample(file: &str, options: &str, checks: &[&str]) -> Driver {
    let csv = std::fs::read_to_string(format!("{}/sample-data/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    Driver::open(folder_with(&[("t.csv", &csv), ("rowcall.yaml", &suite(options, checks))]))
}

fn acknowledged(driver: &Driver) -> usize {
    let marks = |entry: &crate::tui::state::CheckState| {
        driver.app.store.as_ref().unwrap().marks(&entry.run.as_ref().unwrap().outcome)
    };
    let all = driver.app.board.entries.iter().flat_map(|entry| marks(entry).unwrap());
    all.filter(|mark| mark.status == Triage::Acknowledged).count()
}

#[test]
fn a_segment_is_acknowledged_without_the_other_rows() {
    let mut driver = sample("customers.csv", "key: [customer_id]", &[REACHABLE]);
    driver.shows(&["a acknowledge 47"]).press("e").shows(&["a ack these 43"]);
    driver.press("a").shows(&["Acknowledged 43 rows of reachable where source = 'kiosk'"]);
    assert_eq!(acknowledged(&driver), 43);
    driver.press("Esc").shows(&["4 left", "a acknowledge 4 "]);
}

#[test]
fn the_keys_stay_in_their_pane_on_the_next_check() {
    for pane in ["4", "3"] {
        let mut driver = Driver::on(&customers(60), &[REACHABLE, PLACED]);
        driver.press(pane).press("] a").shows(&["Acknowledged 1 anomaly of placed"]);
        assert!(acknowledged(&driver) == 1 && driver.app.focus != Pane::Checks);
    }
}

#[test]
fn an_explanation_is_about_the_rows_on_screen() {
    let mut driver = sample("customers.csv", "key: [customer_id]", &[REACHABLE]);
    driver
        .press("4 &")
        .answer("source <> 'kiosk'")
        .press("e")
        .shows(&["4 failed rows", "No pattern"])
        .lacks("= 'kiosk'");
    driver.press("a").shows(&["Acknowledged 4 rows"]);
    driver.press("Esc Esc e").shows(&["47 failed rows", "source = 'kiosk'"]);
}

#[test]
fn what_is_new_stays_new_until_it_is_decided() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    std::fs::write(driver.path("t.csv"), customers(50)).unwrap();
    driver.press("r").shows(&["2 new · 3 open"]).press("r").shows(&[
        "2 new · 3 open",
        "new Record row 37",
        "47 new 1047",
    ]);
    std::fs::write(driver.path("t.csv"), "half,a\nfile").unwrap();
    driver.press("r");
    std::fs::write(driver.path("t.csv"), customers(50)).unwrap();
    driver.press("r 3 G a r").shows(&["1 new · 3 open · 1 decided"]);
    Driver::open(driver.folder).shows(&["0 new · 4 open"]);
}

const ADDS_UP: &str = "{id: total_adds_up, rule: expression, expression: 'ABS(total - expected_total) < 0.005'}";
const ORDERS: &str = "key: [order_id]\n    computed: {expected_total: 'ROUND(subtotal - discount, 2)'}";

#[test]
fn copied_sql_has_the_screens_order_and_its_orange_columns() {
    let mut driver = sample("orders.csv", ORDERS, &[ADDS_UP, "{rule: unique, field: customer_id}"]);
    let plain = driver.copy("y");
    assert!(plain.contains("AS expected_total") && !plain.contains("ORDER BY"), "{plain}");
    let sorted = driver.press("4 o o").copy("y");
    assert!(sorted.contains("AS expected_total") && sorted.contains("ORDER BY total DESC"), "{sorted}");
    let nested = driver.press("] o").copy("y");
    assert!(nested.contains("ORDER BY customer_id") && !nested.contains("expected_total"), "{nested}");
}

#[test]
fn sql_for_a_workbook_says_what_it_needs() {
    let folder =
        folder_with(&[("rowcall.yaml", &suite("", &["{rule: not_null, field: b}"]).replace("t.csv", "t.xlsx"))]);
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row(0, 0, ["a", "b"]).unwrap().write(1, 0, 1).unwrap();
    workbook.save(folder.path().join("t.xlsx")).unwrap();
    let Some(Effect::Copy { caveat, .. }) = Driver::open(folder).press("y").app.effects.pop() else {
        panic!("nothing was copied")
    };
    assert!(caveat.unwrap().starts_with("It runs once the data is loaded as the table t"));
}

#[test]
fn steady_histories_look_alike_and_a_dip_shows() {
    let rows = |no_a: usize| {
        let cell = |is_missing: bool| if is_missing { "" } else { "x" };
        "id,a,b\n".to_owned()
            + &(0..99).map(|n| format!("{n},{},{}\n", cell(n < no_a), cell(n < 88))).collect::<String>()
    };
    let mut driver = Driver::on(&rows(47), &["{rule: not_null, field: a}", "{rule: not_null, field: b}"]);
    driver.press("r");
    std::fs::write(driver.path("t.csv"), rows(44)).unwrap();
    driver.press("r").shows(&["44 of 99 ▄▄▃", "88 of 99 ▄▄▄"]);
}

#[test]
fn a_sorted_and_narrowed_grid_follows_the_anomalies_and_outlasts_other_checks() {
    let mut driver = Driver::on(&customers(90), &[REACHABLE, PLACED]);
    driver.press("4 &").answer("id > 1020").press("0 o o j").shows(&["▸ 77 1077", "▸ active Record row 77"]);
    driver.press("3 k k").shows(&["▸ 57 1057", "↓ id", "4 of 7"]).press("Enter").shows(&[
        "▸ 57 1057",
        "↓ id",
        "id > 1020",
    ]);
    driver.press("] [").shows(&["▸ 57 1057", "↓ id", "where id > 1020", "▸ active Record row 57"]);
    driver.press("3 g").shows(&["not among those on screen"]).press("Enter").shows(&["▸ 7 1007", "Back to all"]);

    let mut driver = Driver::on(&customers(9000), &[REACHABLE]);
    driver.press("4 0 o o 3 j").shows(&["▸ 17 1017", "↓ id", "899 of 900"]);
}

#[test]
fn the_check_is_shown_as_written() {
    let check = "rule: regex # the shape\n        field: name\n        pattern: '^Client \\d+$'";
    Driver::on(&customers(9), &[check])
        .press("i")
        .shows(&["As written - rule: regex # the shape", "pattern: '^Client \\d+$'"]);
}

#[test]
fn tab_completes_quotes_and_cycles_and_up_recalls() {
    let csv = "id,Culmen Length (mm),Culmen Depth (mm),order,a\n1,39.1,18.7,1,\n";
    let mut driver = Driver::on(csv, &["{rule: not_null, field: a}"]);
    driver.press("& C u l m e n Space L Tab").shows(&["WHERE \"Culmen Length (mm)\""]).answer("> 1");
    driver
        .press("& C u l m e n Tab")
        .shows(&["WHERE \"Culmen Length (mm)\""])
        .press("Tab")
        .shows(&["WHERE \"Culmen Depth (mm)\""]);
    driver.answer("> 2").press("& o r Tab").shows(&["WHERE \"order\""]);
    driver
        .press("↑")
        .shows(&["WHERE \"Culmen Depth (mm)\" > 2"])
        .press("↑ ↑")
        .shows(&["WHERE \"Culmen Length (mm)\" > 1"]);
    driver.press("↓ ↓").shows(&["WHERE \"order\""]);
}

#[test]
fn a_suite_that_passes_shows_its_data_and_how_it_was_read() {
    let checks = ["{rule: not_null, field: id}", "{rule: row_count, must_be: {above: 0}}"];
    let folder = folder_with(&[("rowcall.yaml", &suite("", &checks))]);
    std::fs::write(folder.path().join("t.csv"), b"id,name\n1,Ren\xe9\n2,Ann\n").unwrap();
    let mut driver = Driver::open(folder);
    let note = driver.app.board.datasets[0].outcome.as_ref().unwrap().notes[0].clone();
    driver.shows(&["2 passed", "All 2 rows, none of them failed", "René", &format!("! t: {}", &note[..20])]);
    driver.press("j").shows(&["All 2 rows", "René"]).press("Esc").shows(&["Measurement"]);
}

#[test]
fn a_small_screen_shows_the_columns_that_explain_a_computed_field() {
    let mut driver = sample("orders.csv", ORDERS, &[ADDS_UP]);
    let header = driver.line(driver.find("order_id").1);
    assert!(["subtotal", "discount", " total", "expected_total"].iter().all(|name| header.contains(name)), "{header}");
    driver.shows(&["… total = "]).lacks("The expression");
}

#[test]
fn words_and_numbers_are_plain() {
    let rows = (1..=2600).map(|n| format!("{n},{}\n", ["12.658579999999999", "250.5", "7"][n.min(3) - 1]));
    let checks = [
        "{id: calm, rule: range, field: id, must_be: {at_most: 2597}}",
        "{id: many, rule: row_count, must_be: {below: 2000}}",
    ];
    let text =
        suite("read: {types: {x: float}}", &checks) + "  u: {path: u.csv, checks: [{rule: not_null, field: id}]}\n";
    let csv = "id,x\n".to_owned() + &rows.collect::<String>();
    let mut driver = Driver::open(folder_with(&[("t.csv", &csv), ("u.csv", "id\n1\n"), ("rowcall.yaml", &text)]));
    driver.resize(160, 48).shows(&[
        "2,601 rows",
        "exceeds the maximum of 2597",
        "2,600 (< 2,000)",
        "dimensions",
        "0/1 ✓",
    ]);
    driver.press("j").lacks("2600").press("v").shows(&["12.65858"]).lacks("999");
    let point = |number: &str| driver.find(number).0 + number.find('.').unwrap() as u16;
    assert!(point("12.65858") == point("250.5") && point("250.5") == point(" 7.0"), "{}", driver.text());
}

#[test]
fn a_search_for_null_lands_on_the_null_cell() {
    let mut driver = Driver::on("id,a,b\n1,x,0\n2,,0\n", &["{rule: range, field: b, must_be: {above: 0}}"]);
    assert_eq!(driver.press("4 /").answer("null").shows(&["▸ 2 2"]).app.cell().unwrap().0, 1);
}
