//! What is on screen, and in which colours.

use crossterm::event::MouseEventKind;
use ratatui::style::{Color, Modifier};

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::tui::keys;
use crate::tui::state::Pane;
use crate::tui::theme::{Choice, Theme};

/// By its hue, whatever the theme calls it.
fn is_orange(colour: Color) -> bool {
    let [red, green, blue] = match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Indexed(index @ 16..232) => {
            [36, 6, 1].map(|step| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / step % 6)])
        }
        _ => return false,
    }
    .map(f64::from);
    red - blue > 40.0 && green > blue && (15.0..45.0).contains(&(60.0 * (green - blue) / (red - blue)))
}

#[test]
fn the_first_screen_shows_the_first_failing_checks_rows() {
    let checks = ["{id: named, rule: not_null, field: name}", REACHABLE];
    let mut driver = Driver::on(&customers(200), &checks);
    driver.shows(&["✗ 1 failed ✓ 1 passed", "▸✗ reachable", "20 of 200", "1 of 20", "200 rows"]);
    driver.shows(&["active Record row 7 None of the fields", "7 1007 │ Customer 7 ▐NULL ▌▐NULL ▌ DE kiosk"]);
    driver.shows(&["all have source = 'kiosk', against 10% of all rows"]);
    assert!(driver.find("✗ reachable").1 < driver.find("✓ named").1);
    assert_eq!(driver.cell_at("✗ reachable", 0).fg, driver.app.theme.fail.fg.unwrap());
    assert_eq!(driver.cell_at("✓ named", 0).fg, driver.app.theme.pass.fg.unwrap());
    for offer in ["e explain", "y copy SQL", "a acknowledge", "↓ next", "? help", "q quit"] {
        assert!(driver.footer().contains(offer), "{}", driver.footer());
    }
}

#[test]
fn violating_cells_and_nothing_else_are_orange_in_every_palette() {
    let mut driver = Driver::on(&customers(40), &[REACHABLE]);
    driver.press("4 /").answer("customer 7").press("l");
    for (choice, true_colour) in
        [(Choice::Dark, true), (Choice::Dark, false), (Choice::Light, true), (Choice::Light, false)]
    {
        driver.app.theme = Theme::new(choice, true_colour);
        driver.draw();
        let mut outlined = 0;
        for y in 0..24 {
            let mut inside = false;
            for cell in (0..80).map(|x| &driver.buffer()[(x, y)]) {
                match cell.symbol() {
                    "▐" | "▌" => {
                        assert!(is_orange(cell.fg), "{choice:?} {cell:?}");
                        inside = !inside;
                        outlined += usize::from(inside);
                    }
                    _ if inside => assert!(is_orange(cell.bg), "{choice:?} {cell:?}"),
                    _ => assert!(!is_orange(cell.fg) && !is_orange(cell.bg), "{choice:?} {cell:?}"),
                }
                assert_eq!(matches!(cell.bg, Color::Rgb(..)), true_colour || cell.bg == Color::Reset);
            }
        }
        assert_eq!(outlined, 8);
        let (x, y) = driver.find("Customer 7 ");
        let edge = (x..80).find(|x| driver.buffer()[(*x, y)].symbol() == "▐").unwrap();
        assert_ne!(driver.buffer()[(edge + 1, y)].bg, driver.buffer()[(edge + 1, y + 1)].bg, "the cursor shows too");
        assert_eq!(driver.cell_at("▌ NULL", 2).fg, driver.app.theme.dim.fg.unwrap(), "another field's NULL is dim");
    }
}

#[test]
fn without_colour_the_marks_and_the_cursor_remain() {
    let mut driver = Driver::on(&customers(10), &[REACHABLE]);
    driver.press("T T 4").shows(&["▸ 7 1007 │ Customer 7 ▐NULL ▌▐NULL ▌"]);
    assert!(driver.buffer().content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(driver.cell_at("▐NULL ▌▐", 1).modifier.contains(Modifier::REVERSED));
    assert!(!driver.cell_at("▐NULL ▌", 1).modifier.contains(Modifier::REVERSED));
}

#[test]
fn not_null_marks_only_the_null_ones() {
    let mut driver = Driver::on("id,a,b\n1,x,\n2,,y\n", &["{rule: not_null, fields: [a, b]}"]);
    driver.shows(&["1 1 │ x ▐NULL▌", "2 2 │▐NULL▌ y"]);
}

#[test]
fn awkward_text_is_shown_as_symbols_and_stays_aligned() {
    let csv = "id,\"a\x1b[2J\",n\n1,\"\",1\n2,NULL,22\n3,\" x\t\",333\n4,日本語👩‍🔬,4\n5,\"\x1b]0;x\x07\ny\",5\n6,,6\n";
    let mut driver = Driver::on(csv, &["{id: \"c\\e[1m\", rule: range, field: n, must_be: {below: 0}}"]);
    driver.press("4 z").shows(&["a␛[2J", "│ '' ▐", "│ 'NULL' ▐", "│ ·x⇥ ▐", "␛]0;x␇↵y", "│ NULL ▐", "▐ 22▌", "▐333▌"]);
    let edges: Vec<_> = driver.buffer().area.positions().filter(|at| driver.buffer()[*at].symbol() == "▐").collect();
    assert!(edges.len() == 6 && edges.iter().all(|at| at.x == edges[0].x), "{}", driver.text());
    for keys in ["z", "j j j j Enter", "Esc s", "i", "S", "p", "Esc c"] {
        assert!(!driver.press(keys).text().replace('\n', "").contains(char::is_control));
    }
}

#[test]
fn checks_without_rows_show_their_numbers_or_their_error() {
    let checks = [
        "{id: mean, rule: average, field: id, must_be: {below: 5}}",
        "{id: same, rule: row_count_reconciliation, target: {dataset: copy}}",
        "{id: typo, rule: not_null, field: emial}",
        "{rule: not_null, field: id}",
    ];
    let text = suite("", &checks) + "  copy: {path: copy.csv}\n";
    let files = [("t.csv", &*customers(1200)), ("copy.csv", &*customers(1150)), ("rowcall.yaml", &*text)];
    let mut driver = Driver::open(folder_with(&files));
    driver.shows(&["Measurement", "✗ 1,600.5", "< 5", "no failed rows and no SQL"]);
    driver.press("y").shows(&["has no failed rows and no SQL: average"]);
    assert!(driver.app.effects.is_empty());
    driver.press("v").shows(&["All 1,200 rows"]).lacks("▐");
    driver.press("]").shows(&["Source", "Target", "Difference", "│ 1,200 │ │ 1,150 │ │ ✗ 50"]);
    driver.shows(&["1,200 here and 1,150 in"]).press("]").shows(&["could not run", "did you mean 'email'?", "E edit"]);
    driver.press("S").shows(&["By dataset", "By dimension", "consistency", "2 active, 0 decided"]);
}

#[test]
fn a_wide_table_keeps_its_key_and_brings_the_violations_into_sight() {
    let names: Vec<String> = (1..2000).map(|n| format!("c{n}")).collect();
    let cells: Vec<&str> = (1..2000).map(|n| if n == 900 || n == 1700 { "" } else { "value" }).collect();
    let csv = format!("{},id\n{},77\n", names.join(","), cells.join(","));
    let mut driver = Driver::on(&csv, &["{rule: not_null, fields: [c900, c1700]}"]);
    driver.shows(&["row id │ c900 c1700 c1 c2", "1 77 │▐NULL▌▐NULL ▌ value"]);
    driver.press("4 $").shows(&["row id │", "c1999", "1 77 │ value", "← 1,99"]);
    driver.press("Enter G").shows(&["c1999 text value"]);
}

#[test]
fn a_rows_detail_has_every_field_in_full_and_every_check_that_it_fails() {
    let long = "word ".repeat(40) + "end";
    let checks =
        ["{id: has_a, rule: not_null, field: a}", "{id: short, rule: string_length, field: b, must_be: {below: 9}}"];
    let mut driver = Driver::on(&format!("id,a,b\n1,,{long}\n2,,b\n"), &checks);
    driver.lacks("word end").press("Enter Enter Enter").shows(&[
        "Row ─ 1 of t.csv",
        "Fails has_a, short",
        "▐NULL▌",
        "end",
    ]);
    assert_eq!(driver.text().matches("word").count(), 40);
    driver.press("l").shows(&["Row ─ 2 of t.csv", "Fails has_a │"]);
}

#[test]
fn the_help_lists_every_key() {
    let mut driver = Driver::on(&customers(10), &[REACHABLE]);
    driver.resize(160, 100).press("?");
    for binding in keys::bindings() {
        driver.shows(&[&format!("{} {}", binding.keys, binding.help.chars().take(20).collect::<String>().trim_end())]);
    }
    driver.resize(80, 24).lacks("quit from anywhere").press("G").shows(&["quit from anywhere"]);
    assert!(!driver.press("q").app.quitting && driver.press("q").app.quitting);
}

#[test]
fn every_view_survives_the_smallest_windows() {
    let mut driver = Driver::on(&customers(60), &[REACHABLE, "{rule: row_count, must_be: {equal: 0}}"]);
    for keys in ["1", "3", "4", "Enter", "s", "e", "p", "i", "S", "?", "t", "Esc m", "Esc ] y"] {
        driver.press(keys);
        for (width, height) in [(1, 1), (0, 0), (2, 2), (3, 7), (200, 1), (1, 60), (9, 4), (48, 15), (80, 24)] {
            driver.resize(width, height).wait();
        }
        driver.shows(&["rowcall", "2 failed"]);
    }
    driver.press("[ 4").resize(40, 8).shows(&["Source records", "1007", "q quit"]).lacks("Datasets");
}

#[test]
fn the_mouse_selects_opens_sorts_and_scrolls() {
    let mut driver = Driver::on(&customers(300), &[REACHABLE, "{id: placed, rule: not_null, field: country}"]);
    driver.click("placed").shows(&["▸✗ placed", "1 of 100"]);
    assert_eq!(driver.click("Customer 5 ").copy("c"), "Customer 5");
    driver.click("Customer 5 ").shows(&["Row ─ 5 of t.csv"]).click("rowcall").lacks("Row ─");
    driver.click("name").click("name").shows(&["↓ name", "▸ 98 1098"]);
    let grid = driver.find("1098");
    driver.press("2").mouse(MouseEventKind::ScrollDown, grid).shows(&["4 of 100"]);
    assert_eq!(driver.app.focus, Pane::Checks);
    driver.click("? help").shows(&["Find the cause"]);
}
