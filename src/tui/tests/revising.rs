//! Dropping, tuning and adding checks from the screen.

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::tui::Subject;

const KNOWN: &str =
    "id: known # ours\n        rule: valid_values\n        field: country\n        allowed: [FR] # so far";
const SMALL: &str = "{id: small, rule: range, field: id, must_be: {at_most: 1010}}   # for now";

fn text(driver: &Driver) -> String {
    std::fs::read_to_string(driver.path("rowcall.yaml")).unwrap()
}

#[test]
fn a_change_shows_its_count_first_keeps_the_comments_and_is_undone() {
    let mut driver = Driver::on(&customers(30), &[KNOWN, SMALL]);
    let before = text(&driver);
    driver.press("b").shows(&["Allow 'DE'"]).press("Enter");
    driver.shows(&["+ allowed: [FR, DE] # so far", "Now ✗ failed 10 of 30 rows fail", "After ✓ passed 0 of 30"]);
    assert_eq!(text(&driver), before);
    driver.press("Enter").shows(&["Changed known in rowcall.yaml", "▸✓ known"]);
    driver
        .press("k b j Enter")
        .shows(&["Set must_be: {at_most: 1010}"])
        .press("Ctrl-U")
        .answer("must_be: {at_mots: 1}");
    driver
        .shows(&["at_most"])
        .press("Ctrl-U")
        .answer("must_be: {at_most: 1025}")
        .shows(&["After ✗ failed 5 of 30"])
        .press("Enter");
    assert_eq!(text(&driver), before.replace("[FR]", "[FR, DE]").replace("1010", "1025"));
    driver.press("b Enter").shows(&["After ✗ failed 4 of 29"]).press("Esc b G k k Enter Enter").shows(&["▸! small"]);
    driver.press("-").shows(&["Drop the check", "− - {id: small"]).press("Enter").lacks("! small");
    driver.press("u u u u").shows(&["Undid the change to known", "▸✗ known"]);
    assert_eq!(text(&driver), before);
}

#[test]
fn checks_are_made_from_a_column_and_from_the_narrowing() {
    let mut driver = Driver::on(&customers(30), &[REACHABLE]);
    driver.press("4 $ +").shows(&["source is never NULL", "source is never 'kiosk'", "source keeps its 2 values"]);
    driver
        .press("G Enter")
        .shows(&["allowed: [web, kiosk]", "After ✓ passed"])
        .press("Enter")
        .shows(&["▸✓ valid_values.source"]);
    driver
        .press("[ v &")
        .answer("id > 1027")
        .press("+ Enter")
        .shows(&["NOT (id > 1027)", "3 of 30 rows fail"])
        .press("Enter");
    assert!(
        text(&driver).ends_with("      - {rule: expression, expression: 'NOT (id > 1027)'}\n"),
        "{}",
        text(&driver)
    );
    let before = text(&driver);
    driver
        .press("+")
        .click("Write one")
        .click("Write one")
        .answer("not_null, field: nmae")
        .shows(&["did you mean 'name'"]);
    driver.press("Enter").shows(&["nothing was changed"]);
    assert_eq!(text(&driver), before);
}

#[test]
fn an_edit_made_elsewhere_is_never_overwritten() {
    let mut driver = Driver::on(&customers(30), &[KNOWN, SMALL]);
    let edit = |driver: &Driver| {
        std::fs::write(driver.path("rowcall.yaml"), text(driver) + "# mine\n").unwrap();
        text(driver)
    };
    driver.press("-");
    let edited = edit(&driver);
    driver.press("Enter").shows(&["changed meanwhile"]);
    assert_eq!(text(&driver), edited);
    driver.press("r - Enter").shows(&["Dropped known"]);
    let edited = edit(&driver);
    driver.press("u").shows(&["changed meanwhile"]);
    assert_eq!(text(&driver), edited);
}

#[test]
fn suggested_checks_are_changed_before_they_are_saved() {
    let folder = folder_with(&[("t.csv", &customers(20))]);
    let (file, data) = (folder.path().join("rowcall.yaml"), vec![folder.path().join("t.csv")]);
    let write = Box::new(|_: &_| Ok(suite("", &[KNOWN, SMALL, REACHABLE])));
    let mut driver = Driver::launch(folder, Some(Subject::Suggested { file, data, write }));
    driver.begin().wait().shows(&["- drop", "b tune"]).press("- Enter - Enter u").shows(&["▸✗ small"]).lacks("✗ known");
    assert!(!driver.path("rowcall.yaml").exists());
    assert_eq!(text(driver.press("w")), suite("", &[SMALL, REACHABLE]));
}
