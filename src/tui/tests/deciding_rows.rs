//! Deciding on rows that have no anomaly of their own, on the rows on screen, and by a condition.

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};

const NO_EMAIL: &str = "{id: mailable, rule: null_count, field: email}";

fn capped(cap: usize, count: usize, check: &str) -> Driver {
    let text = suite("key: [id]", &[check]) + &format!("max_record_anomalies: {cap}\n");
    Driver::open(folder_with(&[("t.csv", &customers(count)), ("rowcall.yaml", &text)]))
}

fn is_decided(driver: &Driver) -> bool {
    driver.app.board.current().unwrap().is_decided()
}

#[test]
fn the_rows_on_screen_are_decided_past_the_cap_and_the_check_once_all_are() {
    for (cap, check) in [(2, REACHABLE), (100, NO_EMAIL)] {
        let mut driver = capped(cap, 90, check);
        driver
            .press("4 &")
            .answer("country = 'FR'")
            .press("A")
            .shows(&["The rows on screen 3 rows", "The whole check all 9 failed rows"]);
        driver.press("Enter").shows(&["Acknowledged 3 rows"]).press("Esc").shows(&["27 ack 1027", "17 1017"]);
        assert!(!is_decided(&driver));

        let mut driver = Driver::open(driver.folder);
        driver.press("4 U").shows(&["6 failed rows where nobody has decided"]).lacks("1027");
        assert!(driver.copy("y").contains("id IN (1027, 1057, 1087)"));
        driver.press("* t j j j Enter").shows(&["share one", "acknowledged for 3 other rows"]);
        driver.press("*").shows(&["6 marked"]).press("a");
        assert!(is_decided(&driver) && is_decided(driver.press("r")));
        driver.press("G t g Enter r").shows(&["77 ack 1077"]).lacks("ack 1087");
        assert!(!is_decided(&driver), "one row is active again");
        assert!(is_decided(driver.press("u")));
    }
}

#[test]
fn a_row_without_an_anomaly_is_decided_alone_and_so_are_marked_ones() {
    let mut driver = capped(100, 50, NO_EMAIL);
    driver.press("4").shows(&["a ack row"]).press("a").shows(&[
        "Acknowledged 1 row of mailable",
        "7 ack 1007",
        "17 1017",
    ]);
    driver.press("j Space Space").shows(&["17● 1017", "a ack marked 2"]).press("a").shows(&["27 ack 1027", "37 1037"]);
    assert!(!is_decided(&driver));
    driver.press("u u").lacks("ack 10");
}

#[test]
fn a_duplicated_value_is_decided_from_its_rows_and_no_other_with_it() {
    let mut driver = Driver::on("id,a\n1,x\n2,x\n3,y\n4,y\n", &["{rule: duplicate_count, field: a}"]);
    driver.press("4 Enter a").shows(&["Acknowledged 1 row"]).press("Esc").shows(&["1 ack│"]);
    assert!(!is_decided(&driver) && is_decided(driver.press("j a")));
}

#[test]
fn some_rows_of_a_group_do_not_decide_the_group() {
    let mut driver = capped(100, 90, "{id: c, rule: not_null, field: email, group_by: [source]}");
    driver.press("4 Enter &").answer("id < 1050").press("A Enter").shows(&["Acknowledged 5 rows"]);
    assert!(!is_decided(&driver));
    assert!(is_decided(driver.press("Esc * a")));
}

#[test]
fn the_grid_narrows_to_the_active_rows_and_then_the_new_ones() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    driver.press("4 a");
    std::fs::write(driver.path("t.csv"), customers(40)).unwrap();
    driver.press("r U").shows(&["3 failed rows where nobody has decided"]).lacks("1007");
    driver
        .press("U")
        .shows(&["1 failed row where the failure is new", "37 new 1037"])
        .press("U")
        .shows(&["7 ack 1007"]);
}

#[test]
fn a_standing_decision_is_made_from_a_narrowing_and_covers_later_rows() {
    let mut driver = capped(2, 90, REACHABLE);
    driver
        .press("4 &")
        .answer("country = 'FR'")
        .press("L")
        .shows(&["It covers 3 of the 9 failed rows", "Rows where country = 'FR'"]);
    driver.press("j j j Enter").answer("a test shop").press("G Enter").answer("2025-01-01").shows(&["is over"]);
    driver
        .press("Ctrl-U")
        .answer("2026-02-01")
        .press("Enter")
        .shows(&["are acknowledged until 2026-02-01: 3 rows now"]);
    driver.press("Esc").shows(&["27 ack 1027", "17 1017"]);
    std::fs::write(driver.path("t.csv"), customers(120)).unwrap();
    driver.press("r G").shows(&["117 ack 1117"]).press("U").shows(&["8 failed rows"]).press("Esc");
    driver
        .press("L")
        .shows(&["acknowledged · covers 4 rows · last day 2026-02-01"])
        .press("Enter G Enter")
        .shows(&["Withdrew"])
        .lacks("ack 1117");
    driver.press("u").shows(&["117 ack 1117"]).press("u").lacks("ack 1117");
    assert!(driver.app.store.as_ref().unwrap().standing_decisions().unwrap().is_empty());
}

#[test]
fn a_standing_decision_is_made_from_a_segment() {
    let mut driver = Driver::on(&customers(300), &[REACHABLE]);
    driver.press("e L").shows(&["It covers 30 of the 30", "source = 'kiosk'"]).press("Enter");
    assert!(is_decided(&driver));
    driver.press("3").shows(&["Standing: source = 'kiosk'"]);
}

#[test]
fn a_standing_decision_from_a_groups_rows_keeps_to_that_group() {
    let csv = "id,shop,land,v\n1,a,US,\n2,a,US,\n3,b,US,\n4,a,NL,\n";
    let mut driver = Driver::on(csv, &["{id: c, rule: not_null, field: v, group_by: [shop]}"]);
    driver.press("4 Enter &").answer("land = 'US'").press("L").shows(&["It covers 2 of the 4", "shop = 'a'"]);
}

#[test]
fn a_decision_says_how_many_rows_share_it() {
    let text = suite("key: [id]", &["{id: c, rule: not_null, field: v}"]);
    let mut driver = Driver::open(folder_with(&[("t.csv", "id,s,v\n1,a,\n1,b,\n2,a,\n"), ("rowcall.yaml", &text)]));
    driver.press("4 &").answer("s = 'b'").press("* a").shows(&["Acknowledged 2 rows"]);
}

#[test]
fn a_note_on_a_row_without_an_anomaly_keeps_those_on_the_others() {
    let mut driver = capped(100, 50, NO_EMAIL);
    driver.press("4 m").answer("moved abroad").press("j m").answer("opted out");
    driver.press("3").shows(&["Note: moved abroad; opted out"]);
}
