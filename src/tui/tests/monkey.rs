//! Thousands of seeded random keys, clicks and resizes, with the workers' answers arriving in between.

use crossterm::event::{Event, KeyCode, MouseButton, MouseEventKind};

use super::driver::{Driver, REACHABLE, customers, folder_with, suite};
use crate::tui::keys;
use crate::tui::state::Question;

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit.max(1)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

#[test]
fn random_use_never_panics() {
    let checks = [
        REACHABLE,
        "{rule: not_null, field: country, coverage: 0.9}",
        "{rule: duplicate_count, field: source}",
        "{rule: unique, field: country}",
        "{rule: average, field: id, must_be: {below: 1}}",
        "{rule: row_count_reconciliation, target: {dataset: none}}",
        "{rule: not_null, field: missing}",
        "{rule: not_null, field: id}",
        "{rule: custom_sql, query: 'SELECT source, COUNT(*) AS n FROM t GROUP BY source'}",
    ];
    let text = suite("key: [id]", &checks) + "  none: {path: none.csv}\n";
    let csv = customers(330).replace("Customer 1", "日本\t👩‍🔬\u{301}\x1b ");
    let names: Vec<&str> = keys::bindings().flat_map(|binding| binding.keys.split(' ')).collect();
    let mut places = Vec::new();
    for seed in [1, 2] {
        let mut driver =
            Driver::launch(folder_with(&[("t.csv", &csv), ("none.csv", "id\n"), ("rowcall.yaml", &text)]), None);
        let mut dice = Dice(seed);
        driver.begin();
        for _ in 0..1500 {
            let area = driver.buffer().area;
            let at = (dice.below(usize::from(area.width) + 1) as u16, dice.below(usize::from(area.height) + 1) as u16);
            match (driver.app.prompt.as_ref().map(|prompt| prompt.question), dice.below(100)) {
                // Its answer would be a file outside the scratch folder.
                (Some(Question::Export), _) => driver.hurry("← Tab Esc"),
                (Some(_), ..15) => {
                    driver.send(Event::Key(KeyCode::Char(dice.pick(&['é', '日', '\u{301}', '"'])).into()))
                }
                (Some(_), ..50) => driver
                    .hurry("Ctrl-U")
                    .send(Event::Paste(dice.pick(&["id > 1100", "kiosk", "1"]).into()))
                    .hurry("Enter"),
                (Some(_), ..65) => driver.hurry("Esc"),
                (_, ..2) => driver.resize(dice.below(12) as u16, dice.below(9) as u16),
                (_, ..6) => driver.resize(30 + dice.below(100) as u16, 10 + dice.below(25) as u16),
                (_, ..16) => driver.mouse(MouseEventKind::Down(MouseButton::Left), at),
                (_, ..20) => driver.mouse(dice.pick(&[MouseEventKind::ScrollDown, MouseEventKind::ScrollRight]), at),
                (_, ..30) => driver.hurry(dice.pick(&["Enter", "]", "4"])),
                _ => driver.hurry(dice.pick(&names)),
            };
            for _ in 0..dice.below(4) {
                driver.step();
            }
            let said = [
                driver.app.broken.as_ref().map(ToString::to_string),
                driver.app.notice.as_ref().map(|notice| notice.text.clone()),
            ];
            assert!(!said.iter().flatten().any(|text| text.contains("internal error")), "{said:?}");
            driver.lacks("internal error");
            driver.app.quitting = false;
            if !places.contains(&driver.app.place()) {
                places.push(driver.app.place());
            }
        }
        driver.resize(80, 24).wait().press("Esc Esc").shows(&["rowcall"]);
    }
    assert_eq!(places.len(), 13, "it should get everywhere, and got to {places:?}");
}
