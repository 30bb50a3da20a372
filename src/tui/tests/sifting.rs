//! Paging, search, sorting, narrowing, explaining, and what is copied or exported afterwards.

use crossterm::event::Event;

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::tui::state::{Effect, Fetch};

#[test]
fn all_failed_rows_can_be_reached_while_few_are_in_memory() {
    let csv = "id,a\n".to_owned() + &(1..=6000).map(|n| format!("{n},\n")).collect::<String>();
    let mut driver = Driver::on(&csv, &["{rule: not_null, field: a}"]);
    driver.resize(80, 200).press("4 z");
    for _ in 0..20 {
        driver.press("PgDn");
    }
    assert!(driver.app.records.grid().unwrap().pages.len() <= 8);
    driver.hurry("G").shows(&["6,000 of 6,000", "▸ … │"]).wait().shows(&["▸6,000 6000 │▐NULL▌"]);
}

#[test]
fn an_anomaly_and_its_row_move_together() {
    let mut driver = Driver::on(&customers(300), &[REACHABLE]);
    driver.press("Enter G").shows(&["▸297 1297"]);
    driver.press("4 k").shows(&["▸ active Record row 287"]);
    driver.press("0 o o").shows(&["▸297 1297"]).press("3 g Enter").shows(&["▸ 7 1007", "↓ id"]);
}

#[test]
fn search_sort_and_narrowing_cover_all_rows_and_the_sql_follows() {
    let mut driver = Driver::on(&customers(4000), &[REACHABLE]);
    let whole = driver.copy("y");
    assert!(whole.contains("email IS NULL") && whole.contains("phone IS NULL"), "{whole}");
    driver.press("/").answer("CUSTOMER 39").shows(&["▸ 397 1397"]).press("n").shows(&["▸3,907 4907"]);
    assert_eq!(driver.cell_at("Customer 3907", 0).bg, driver.app.theme.cursor.bg.unwrap());
    assert_eq!(driver.cell_at("Customer 3917", 0).bg, driver.app.theme.found.bg.unwrap());
    driver.press("N N").shows(&["▸3,997 4997"]).press("/").answer("nobody").shows(&["none of these rows holds"]);

    driver.press("Esc 0 o o").shows(&["↓ id", "▸3,997 4997", "1 of 400"]);
    driver.press("& c o u Tab").answer("= 'FR' AND id < 4000").shows(&["100 failed rows where country = 'FR' AND"]);
    driver.shows(&["▸2,997 3997"]);
    let narrowed = driver.copy("y");
    assert!(narrowed.contains("country = 'FR'") && narrowed.contains("email IS NULL"), "{narrowed}");
    let sorted = driver.press("=").shows(&["1 of 1 "]).press("Esc Esc").shows(&["1 of 400"]).copy("y");
    assert_eq!(sorted, whole + "\nORDER BY id DESC");
}

#[test]
fn a_bad_condition_stays_in_the_prompt_with_its_error() {
    let mut driver = Driver::on(&customers(50), &[REACHABLE]);
    driver.press("&").answer("contry = 'FR'").shows(&["did you mean 'country'?", "WHERE contry = 'FR'"]);
    driver.press("Ctrl-U").send(Event::Paste("id >\n9000\n".into())).press("Enter").shows(&["No row fits"]);
    driver.send(Event::Paste("aq".into())).wait().lacks("ack Record");
    assert!(!driver.app.quitting, "pasted text is never taken for keys");
}

#[test]
fn all_rows_keep_the_place_and_mark_only_the_failed_ones() {
    let check = "{rule: not_null, field: a, filter: id > 2}";
    let mut driver = Driver::on("id,a\n1,\n2,x\n3,\n4,y\n", &[check]);
    driver.press("v").shows(&["All 4 rows, 1 of them failed", "1 1 │ NULL", "▸ 3 3 │▐NULL▌"]);
    assert!(!driver.copy("y").contains("WHERE"));
    driver.press("v").shows(&["1 failed row"]).lacks("4 4 │");
}

#[test]
fn a_duplicated_value_opens_its_rows_within_the_filter() {
    let check = "{rule: duplicate_count, fields: [a, b], filter: id < 6}";
    let mut driver = Driver::on("id,a,b\n1,x,\n2,y,1\n3,x,\n4,y,1\n5,z,1\n6,x,\n", &[check]);
    driver.press("4").shows(&["2 duplicated values", "duplicate_count", "Enter its rows"]);
    driver.press("/").answer("x").press("Esc Enter");
    driver.shows(&["2 rows where a = 'x' AND b IS NULL", "1 1 │▐x▌▐NULL▌", "3 3 │▐x▌▐NULL▌"]).lacks("6 6 │");
    let sql = driver.copy("y");
    assert!(["id < 6", "a = 'x'", "b IS NULL"].iter().all(|part| sql.contains(part)), "{sql}");
    driver.press("Esc v").shows(&["All 6 rows, 4 of them failed", "4 4 │▐y▌"]);
}

#[test]
fn explain_and_profile_lead_to_their_rows() {
    let mut driver = Driver::on(&customers(300), &[REACHABLE, "{id: placed, rule: not_null, field: country}"]);
    driver.press("e").shows(&["source = 'kiosk' 100% of these rows fail", "failed rows 100% ▆▆▆", "30 of 300"]);
    assert_eq!(driver.cell_at("100% ▆", 5).fg, driver.app.theme.fail.fg.unwrap());
    driver.press("Enter").shows(&["30 failed rows where source = 'kiosk'"]);
    assert!(driver.copy("y").contains("source = 'kiosk'"));
    driver.press("] e").shows(&["No pattern"]).lacks("show these rows");
    driver.press("Esc 4 $ p").shows(&["Profile ─ source", "failed rows all rows", "rows 100 300", "'web' 90 90% ▆▆"]);
    driver.press("j Enter").shows(&["10 failed rows where source = 'kiosk'"]);
}

#[test]
fn sql_says_so_where_it_cannot_pick_out_a_file() {
    let rows =
        |from: usize, a: &str| (0..60).map(|n| format!("{},{a}\n", (n * 2 + from) * 37 % 120)).collect::<String>();
    let (good, bad) = (format!("id,a\n{}", rows(0, "x")), format!("id,a\n{}", rows(1, "")));
    let text = suite("", &["{rule: not_null, field: a}"]).replace("t.csv", "parts");
    let mut driver =
        Driver::open(folder_with(&[("parts/1.csv", &good), ("parts/2.csv", &bad), ("rowcall.yaml", &text)]));
    driver.press("e Enter").shows(&["where file parts/2.csv"]).press("y");
    let Some(Effect::Copy { text, caveat, .. }) = driver.app.effects.pop() else { panic!("nothing was copied") };
    assert!(text.starts_with("-- The rows on screen are those of one file") && caveat.unwrap().contains("2.csv"));
}

#[test]
fn the_sql_sheet_is_highlighted_and_changes_dialect() {
    let mut driver = Driver::on(&customers(10), &[REACHABLE]);
    driver.press("s").shows(&["SELECT *", "read_csv("]);
    assert_eq!(driver.cell_at("SELECT", 0).fg, driver.app.theme.symbol.fg.unwrap());
    driver.press("d").shows(&["FROM t"]).lacks("read_csv");
    assert_eq!(driver.cell_at("snowflake", 0).bg, driver.app.theme.badge.bg.unwrap());
    assert!(!driver.copy("y").contains("read_csv") && driver.line(0).contains("snowflake"));
}

#[test]
fn cells_and_rows_are_copied_as_they_are_and_exports_replace_nothing() {
    let mut driver = Driver::on("id,a,b\n1,,\" x\"\"\ty\"\n2,,z\n", &["{id: a/b, rule: not_null, field: a}"]);
    assert_eq!(driver.press("4 l").copy("c"), " x\"\ty");
    assert_eq!(driver.copy("C"), r#"{"id": 1, "a": null, "b": " x\"\ty"}"#);
    let (taken, fresh) = (driver.path("t.csv"), driver.path("out.csv"));
    driver.resize(200, 24).press("j = x").shows(&["Export to a-b.csv"]);
    driver.press("Ctrl-U").answer(taken.to_str().unwrap()).shows(&["exists already"]);
    driver.press("Ctrl-U").answer("out.xls").shows(&["end the name in .csv"]);
    driver.press("Ctrl-U").answer(fresh.to_str().unwrap()).shows(&["Wrote 1 row"]);
    assert_eq!(std::fs::read_to_string(fresh).unwrap(), "id,a,b\n2,,z\n");
}

#[test]
fn a_warehouses_rows_are_fetched_only_when_wanted() {
    let checks = [REACHABLE, "{id: placed, rule: not_null, field: country}"];
    let files = [("t.csv", &*customers(900)), ("rowcall.yaml", &*suite("key: [id]", &checks))];
    let mut driver = Driver::launch(folder_with(&files), None);
    driver.app.board.datasets[0].is_remote = true;
    driver.begin().wait().shows(&["1007", "90 failed rows"]).lacks("have source");
    assert!(driver.hurry("j").app.jobs.is_idle());
    driver.shows(&["Enter fetches these rows"]).hurry("Enter").shows(&["Esc cancel"]).hurry("Esc").wait();
    assert_eq!(driver.app.records.grid().unwrap().fetch, Fetch::Held);
    driver.press("4").shows(&["1002"]);
    assert!(driver.hurry("Enter").app.jobs.is_idle());
    driver.press("Enter").shows(&["Fails placed"]);
    assert!(driver.hurry("[").shows(&["1007"]).app.jobs.is_idle(), "what was paid for is kept");
    driver.press("e").shows(&["have source = 'kiosk'"]);
}
