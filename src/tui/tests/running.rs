//! Starting, cancelling and repeating runs, and suggested suites.

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::tui::Subject;
use crate::tui::state::Effect;

#[test]
fn the_first_frame_needs_no_data_and_keys_work_during_a_run() {
    let checks = ["{id: named, rule: not_null, field: name}", "{id: fine, rule: not_null, field: id}", REACHABLE];
    let mut driver = Driver::launch(folder_with(&[("rowcall.yaml", &suite("", &checks))]), None);
    driver.shows(&["▸· named", "· reachable", "▸· t"]).lacks("✓");
    std::fs::write(driver.path("t.csv"), customers(20)).unwrap();
    driver.begin().hurry("j").shows(&["▸· fine", "waiting", "Esc cancel"]).hurry("y").shows(&["has not run yet"]);
    driver.wait().shows(&["▸✓ fine", "✗ reachable", "No row fails this check"]);
}

#[test]
fn a_cancelled_run_passes_nothing_and_blames_nothing() {
    let once_cancelled = |progress: &crate::runtime::Progress| {
        while !progress.is_cancelled() {
            std::thread::yield_now();
        }
        Ok(suite("", &[REACHABLE]))
    };
    let mut driver = suggested(&[("t.csv", &customers(20))], Box::new(once_cancelled));
    driver.begin().press("Esc").shows(&["Cancelled", "▸· reachable", "not run"]).lacks("passed").lacks("in error");
    driver.press("r").shows(&["1 failed"]);
}

#[test]
fn a_suite_broken_by_an_edit_shows_its_error_and_keeps_the_results() {
    let mut driver = Driver::on(&customers(20), &["{id: named, rule: not_null, field: name}", REACHABLE]);
    assert_eq!(driver.press("E").app.effects.pop(), Some(Effect::Edit { line: 8 }));
    let edit = |driver: &Driver, check| std::fs::write(driver.path("rowcall.yaml"), suite("", &[check])).unwrap();
    edit(&driver, "{rule: not_nul, field: id}");
    driver.resize(160, 30).press("r").shows(&["rowcall.yaml:7", "not_null", "those of the last run", "Customer 17"]);
    assert_eq!(driver.press("E").app.effects.pop(), Some(Effect::Edit { line: 7 }));
    edit(&driver, "{id: placed, rule: not_null, field: country}");
    driver.press("r").shows(&["▸✗ placed", "7 of 20"]).lacks("rowcall.yaml:").lacks("reachable");
}

#[test]
fn another_run_keeps_the_selection() {
    let mut driver = Driver::on(&customers(90), &[REACHABLE, "{id: placed, rule: not_null, field: country}"]);
    driver.press("j 4 j j r").shows(&["▸✗ placed", "▸ 8 1008", "▸ active Record row 8"]);
}

#[test]
fn another_run_keeps_the_narrowing_and_the_order_while_the_columns_stay() {
    let mut driver = Driver::on(&customers(90), &[REACHABLE]);
    driver.press("4 &").answer("id > 1050").press("0 o o").shows(&["id > 1050", "1 of 4", "▸ 87 1087"]);
    std::fs::write(driver.path("t.csv"), customers(99)).unwrap();
    driver.press("r").shows(&["id > 1050", "1 of 5", "▸ 97 new 1097"]);
    assert!(driver.copy("y").contains("id > 1050"));
    std::fs::write(driver.path("t.csv"), "id,email,phone\nA,,\n").unwrap();
    driver.press("r").shows(&["1 of 1"]).lacks("id > 1050");
}

#[test]
fn a_dataset_with_only_metrics_still_shows_its_rows() {
    let mut driver = Driver::on(&customers(20), &["{rule: average, field: id, must_be: {below: 5}}"]);
    driver.press("v").shows(&["1 of 20", "Customer 1"]);
}

#[test]
fn thousands_of_checks_can_be_filtered_and_searched() {
    let check = |n| format!("{{id: c{n}, rule: row_count, must_be: {{not_equal: {n}}}}}");
    let checks: Vec<String> = (0..2000).map(check).collect();
    let mut driver = Driver::on(&customers(20), &checks.iter().map(String::as_str).collect::<Vec<_>>());
    driver.shows(&["▸✗ c20", "1 of 2,000"]).press("/").answer("c1777").shows(&["▸✓ c1777"]);
    driver.press("f").shows(&["failing only", "▸✗ c20"]).lacks("✓ c");
}

fn suggested(files: &[(&str, &str)], write: crate::tui::Write) -> Driver {
    let folder = folder_with(files);
    let (file, data) = (folder.path().join("rowcall.yaml"), vec![folder.path().join("t.csv")]);
    Driver::launch(folder, Some(Subject::Suggested { file, data, write }))
}

#[test]
fn suggested_checks_write_nothing_until_one_key_saves_them() {
    let mut driver = suggested(&[("t.csv", &customers(20))], Box::new(|_| Ok(suite("", &[REACHABLE]))));
    driver.begin().wait().shows(&["t.csv suggested checks", "▸✗ reachable", "w save suite"]);
    driver.press("a").shows(&["press w to save"]);
    assert_eq!(std::fs::read_dir(driver.folder.path()).unwrap().count(), 1);
    driver.press("w").shows(&["Saved the suite"]).lacks("suggested").press("a").shows(&["ack Record"]);
    assert_eq!(std::fs::read_to_string(driver.path("rowcall.yaml")).unwrap(), suite("", &[REACHABLE]));
}

#[test]
fn saving_replaces_no_suite() {
    let files = [("t.csv", &*customers(20)), ("rowcall.yaml", "mine")];
    let mut driver = suggested(&files, Box::new(|_| Ok(suite("", &[REACHABLE]))));
    driver.begin().wait().press("w").shows(&["exists already", "Save as t.rowcall.yaml"]).press("Enter");
    assert_eq!(std::fs::read_to_string(driver.path("rowcall.yaml")).unwrap(), "mine");
    assert!(driver.path("t.rowcall.yaml").exists());
}

#[test]
fn escape_cancels_a_run_and_a_workers_panic_is_an_error_on_screen() {
    let endless = |progress: &crate::runtime::Progress| loop {
        progress.check()?;
        std::thread::yield_now();
    };
    let mut driver = suggested(&[], Box::new(endless));
    driver.begin().hurry("?").shows(&["Find the cause"]).hurry("Esc").shows(&["Reading the data", "Esc cancel"]);
    driver.press("Esc").shows(&["Cancelled"]).lacks("Esc cancel");
    suggested(&[], Box::new(|_| panic!("boom"))).begin().wait().shows(&["internal error, please report it: boom"]);
}
