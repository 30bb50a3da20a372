//! Statuses, notes, undo and history.

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::outcome::Triage;

fn stored(driver: &Driver) -> Vec<Triage> {
    let outcome = &driver.app.board.finished().unwrap().outcome;
    driver.app.store.as_ref().unwrap().marks(outcome).unwrap().iter().map(|mark| mark.status).collect()
}

#[test]
fn decisions_are_stored_shown_undone_and_there_next_time() {
    use Triage::{Acknowledged, Active, Invalid};
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    driver.press("3").hurry("a").lacks("ack Record").wait().shows(&["ack Record row 7", "2 left", "u undoes it"]);
    driver.press("j Space Space").shows(&["2 marked", "● active Record row 17"]);
    driver.press("t").shows(&["2 anomalies of reachable"]).press("j j j Enter").shows(&["invalid Record row 27"]);
    assert_eq!(stored(&driver), [Acknowledged, Invalid, Invalid]);
    driver.press("u").shows(&["Undid", "active Record row 27"]);
    assert_eq!(stored(&driver), [Acknowledged, Active, Active]);
    driver.press("t j j j Enter m").answer("a test account").press("A");
    assert_eq!(stored(&driver), [Acknowledged, Acknowledged, Invalid], "a whole check keeps its other statuses");

    let mut driver = Driver::open(driver.folder);
    driver.shows(&["decided", "ack Record row 17"]).press("3 G").shows(&["✎ invalid", "Note: a test account"]);
    driver.press("u").shows(&["no decision to undo"]);
}

#[test]
fn the_next_run_leads_with_what_nobody_has_decided_on() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE, "{id: placed, rule: not_null, field: country}"]);
    driver.press("a").shows(&["▸✗ reachable"]);
    Driver::open(driver.folder).shows(&["▸✗ placed", "✗ reachable"]);
}

#[test]
fn a_row_is_decided_by_its_own_anomaly_in_any_order() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    driver.press("4 0 o o a");
    assert_eq!(stored(&driver), [Triage::Active, Triage::Active, Triage::Acknowledged]);
    driver.press("v k a").shows(&["no anomaly of its own"]);
}

#[test]
fn quick_keys_are_carried_out_in_their_order_before_quitting() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    driver.hurry("3 a j a u j a q");
    assert!(driver.app.quitting && driver.app.is_writing());
    assert_eq!(stored(driver.wait()), [Triage::Acknowledged, Triage::Active, Triage::Acknowledged]);
}

#[test]
fn a_later_run_tells_new_open_and_gone() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    driver.lacks("new").press("a");
    std::fs::write(driver.path("t.csv"), customers(50).replace("Customer 7,,", "Customer 7,a@b.c,")).unwrap();
    driver.press("r").shows(&[
        "2 new, 0 still open, 2 decided, 1 gone",
        "2 new · 0 open · 2 decided · 1 gone",
        "▄▅ 2 new",
    ]);
    driver.shows(&["ack Record row 27", "▸ new Record row 37", "▸ 37 new 1037"]);
    driver.press("i").shows(&["History ▄▅", "UTC ✗ 4", "UTC ✗ 3"]);
}

#[test]
fn a_damaged_store_is_reported_and_no_decision_is_shown() {
    let text = suite("", &[REACHABLE]);
    let damage = "this is no database ".repeat(20);
    let files = [("t.csv", &*customers(30)), ("rowcall.yaml", &*text), (".rowcall/state.db", &*damage)];
    let mut driver = Driver::open(folder_with(&files));
    driver.shows(&["this run is not recorded", "▸✗ reachable"]);
    driver.hurry("a q").wait().shows(&["nothing was decided", "active Record row 7"]);
    assert!(!driver.app.quitting, "the error must be seen");
    assert_eq!(std::fs::read_to_string(driver.path(".rowcall/state.db")).unwrap(), damage);
}
