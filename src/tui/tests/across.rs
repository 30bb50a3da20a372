//! The views across checks: incidents, worst rows, columns, references and profiles.

use super::driver::{Driver, folder_with, suite};

fn not_null(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| format!("{{id: has_{name}, rule: not_null, field: {name}}}")).collect()
}

fn on(csv: &str, checks: &[String]) -> Driver {
    Driver::on(csv, &Vec::from_iter(checks.iter().map(String::as_str)))
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

/// Row 5 lacks a, b and c, and rows 8 and 9 lack d.
fn stray_row() -> Driver {
    let line = |n| match n {
        5 => format!("{n},,,,x"),
        8 | 9 => format!("{n},x,x,x,"),
        _ => format!("{n},x,x,x,x"),
    };
    on(&format!("id,a,b,c,d\n{}", lines(40, line)), &not_null(&["a", "b", "d", "c"]))
}

#[test]
fn checks_that_fail_on_one_row_are_one_line_until_it_is_unfolded() {
    let mut driver = stray_row();
    driver.shows(&["✗ ◆ 3 checks fail on row 5 of t", "1 of 2", "below, 1 of 3: has_a", "Enter unfold"]);
    driver.press("Enter j j").shows(&["3 of 4", "▸✗│has_c"]);
    driver.press("I").shows(&["1 of 2", "below, 1 of 3: has_c"]);
    driver.press("/").answer("has_b").shows(&["▸✗│has_b"]);
    driver.press("G I").shows(&["no other check fails on the same rows"]);
}

#[test]
fn one_decision_and_one_undo_cover_the_checks_of_a_folded_line_and_no_other() {
    let mut driver = stray_row();
    let active = |driver: &Driver| Vec::from_iter(driver.app.board.entries.iter().map(|entry| entry.active().count()));
    assert_eq!(active(driver.press("a").shows(&["Acknowledged 3 checks"])), [0, 0, 2, 0]);
    assert_eq!(active(driver.press("u")), [1, 1, 2, 1]);
    assert_eq!(active(driver.press("Enter a")), [0, 1, 2, 1]);
}

#[test]
fn worst_rows_are_ranked_with_all_their_cells_at_fault() {
    let csv = "id,a,b,k\n1,,x,p\n2,x,x,q\n3,,,r\n4,x,,r\n5,x,x,s\n6,,x,t\n";
    let checks = [
        "{id: has_a, rule: not_null, field: a, filter: id < 6}",
        "{id: has_b, rule: not_null, field: b}",
        "{id: once, rule: unique, field: k}",
    ];
    let mut driver = Driver::on(csv, &checks);
    driver.resize(100, 30).press("W");
    driver.shows(&["3 rows that fail a check", "▸ 3 3 3 │▐NULL▌▐NULL▌▐r▌ has_a · has_b · once", "4 4 2 │ x ▐NULL▌▐r▌"]);
    driver.shows(&["1 1 1 │▐NULL▌ x p has_a"]).lacks("6 6 ");
    let sql = driver.copy("y");
    assert!(["id < 6", "b IS NULL", "k = 'r'"].iter().all(|part| sql.contains(part)), "{sql}");
    driver.press("a").shows(&["these rows are not those of one check"]);
    driver.press("W").shows(&["failed row"]).lacks("that fail a check");
}

fn shop() -> Driver {
    let checks = [
        "{id: known, rule: reference, field: customer, target: {dataset: customers, field: number}}",
        "{id: sold, rule: reference, field: sku, target: {dataset: customers, field: likes}}",
    ];
    let text = suite("key: [id]", &checks) + "  customers: {path: c.csv}\n  notes: {path: n.csv}\n";
    let customers = format!("number,likes\n{}", lines(30, |n| format!("{},item-{n}", n * 10)));
    let orders = "id,customer,sku\n1,20,ITEM-17\n2,148,item-3\n3,30,item-4\n";
    let files = [("t.csv", orders), ("c.csv", &customers), ("n.csv", "note\nfirst\nsecond\n"), ("rowcall.yaml", &text)];
    let mut driver = Driver::open(folder_with(&files));
    driver.resize(100, 40);
    driver
}

#[test]
fn a_reference_leads_to_the_targets_row_or_its_nearest_keys() {
    let mut driver = shop();
    driver.press("4").shows(&["J target"]).press("J");
    driver.shows(&["8 rows where number is near 148", "No row of customers has this key", "▸ 15 │ 150", "11 │ 110"]);
    driver.press("Esc v j J").shows(&["1 row where number = 30", "item-3"]);
    assert!(driver.copy("y").contains("number = 30"));
    driver.press("2 j 4 J").shows(&["likes is near 'ITEM-17'", "▸ 17 │ 170 item-17"]);
}

#[test]
fn a_dataset_without_checks_can_be_browsed() {
    let mut driver = shop();
    driver.press("1 G").shows(&["All 2 rows", "second"]).press("k").shows(&["All 30 rows"]).lacks("second");
    driver.press("4 &").answer("number > 280").shows(&["2 rows where number > 280"]);
    driver.press("Esc Esc").shows(&["All 30 rows"]).press("K").shows(&["Columns ─ customers", "10 to 300"]);
    driver.press("Esc 1 g").shows(&["1 failed row"]);
}

#[test]
fn copies_sit_together() {
    let csv = "id,a,b\n1,x,1\n2,x,2\n3,y,1\n4,x,1\n5,x,2\n6,y,1\n";
    let mut driver = Driver::on(csv, &["{rule: unique, fields: [a, b]}"]);
    driver.resize(80, 40).wait();
    let heights = [1, 4, 2, 5, 3, 6].map(|id| driver.find(&format!(" {id} │▐")).1);
    assert!(heights.is_sorted(), "{}", driver.text());
}

#[test]
fn the_sheet_of_columns_describes_jumps_hides_and_pins() {
    let line = |n: usize| format!("{n},{},{},town {}", n * 2, if n.is_multiple_of(4) { "" } else { "x" }, n % 3);
    let mut driver = on(&format!("id,size,a,town\n{}", lines(40, line)), &not_null(&["a"]));
    driver.press("K").shows(&["Columns ─ t", "40 rows", "id key integer 0% 40", "2 to 80", "a text 25% 1", "✗ has_a"]);
    driver.press("H").shows(&["'a' has cells at fault"]);
    driver.press("k H").shows(&["size hidden"]).press("G P").shows(&["town pinned"]);
    driver.press("Esc").shows(&["id town │ a", "1 hidden"]).lacks("size");
    driver.press("v").shows(&["id town │ a"]);
    driver.press("K /").answer("nothing").shows(&["no column's name holds"]);
    driver.press("Ctrl-U").answer("SI").shows(&["id town │ size a"]);
    assert_eq!(driver.copy("c"), "8");
}

#[test]
fn a_profile_counts_null_on_the_same_scale_with_the_failure_rate() {
    let line = |n: usize| if n.is_multiple_of(10) { format!("{n},") } else { format!("{n},v{n}") };
    let mut driver = on(&format!("id,a\n{}", lines(2000, line)), &not_null(&["a"]));
    driver.resize(100, 30).press("4 p").shows(&["NULL 200 100% ▆▆▆▆", "200 10% ▆▆ 100%"]);
    driver.shows(&["any value 0 0% 1,800 90% ▆▆"]).press("Enter").shows(&["200 failed rows where a IS NULL"]);
}

#[test]
fn a_profiles_bins_fit_the_rows_despite_an_outlier_and_after_drilling_in() {
    let line = |n: usize| {
        let speed = if n == 1000 { 1_000_000.0 } else { n as f64 / 25.0 };
        format!("{n},{speed},2025-0{}-{:02} 08:30:00", 1 + n % 6, 1 + n / 6 % 20)
    };
    let csv = format!("id,speed,seen\n{}", lines(1000, line));
    let mut driver = Driver::on(&csv, &["{rule: row_count, must_be: {at_least: 1}}"]);
    driver.resize(100, 48).press("4 l p").shows(&["25% 10.03", "median 20.02", "75% 30.01"]);
    driver.shows(&["10 to under 15 125 12%", "≥ 40 1 0.1%"]);
    driver.press("j j Enter p").shows(&["median 12.48", "10 to under 10.5 13 10%"]);
    driver.press("Esc Esc $ p").shows(&["2025-02-01 to 2025-02-28"]);
    driver.press("Enter p").shows(&["2025-01-20 8"]);
}
