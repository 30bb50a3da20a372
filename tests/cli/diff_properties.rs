//! Edits planted in random tables of every type come back exactly, whatever the order, the format or the memory.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::Folder;

/// Each column's name, its type, and values that all differ, as CSV spells them. The first is NULL.
const COLUMNS: [(&str, &str, &[&str]); 8] = [
    ("n", "integer", &["", "0", "-1", "9007199254740993", "9007199254740992"]),
    ("x", "float", &["", "0", "NaN", "inf", "0.1", "0.10000000000000002"]),
    ("d", "decimal", &["", "0.00", "12345678901234567890.01", "12345678901234567890.02"]),
    ("s", "text", &["", "\"\"", "a", "A", "a ", "é日", "a text of over twelve bytes", "a text of over twelve byteS"]),
    ("b", "boolean", &["", "true", "false"]),
    ("day", "date", &["", "1970-01-01", "2025-12-31"]),
    ("at", "timestamp", &["", "1970-01-01 00:00:00", "2025-12-31 23:59:59.999999", "2025-12-31 23:59:59.999998"]),
    ("clock", "time", &["", "00:00:00", "23:59:59"]),
];

#[derive(Clone, Debug)]
enum Edit {
    None,
    Remove,
    Add,
    Repeat,
    /// Of a column, by this many places among its values.
    Change(usize, usize),
}

/// A row's key, its values as positions, and what happens to it.
type Planted = (usize, [usize; 8], Edit);

fn tables() -> impl Strategy<Value = Vec<Planted>> {
    let edit = prop_oneof![
        8 => Just(Edit::None),
        1 => Just(Edit::Remove),
        1 => Just(Edit::Add),
        1 => Just(Edit::Repeat),
        4 => (0..8usize, 0..8usize).prop_map(|(column, step)| Edit::Change(column, 1 + step % (COLUMNS[column].2.len() - 1))),
    ];
    let numbered =
        |rows: Vec<_>| Vec::from_iter(rows.into_iter().zip(1..).map(|((cells, edit), id)| (id, cells, edit)));
    prop::collection::vec((prop::array::uniform8(0..840usize), edit), 20..300).prop_map(numbered).prop_shuffle()
}

fn csv(rows: impl Iterator<Item = (usize, [usize; 8])>) -> String {
    let line = |(id, cells): (usize, [usize; 8])| {
        let cells = COLUMNS.iter().zip(cells).map(|((.., values), cell)| values[cell % values.len()]);
        format!("{id},{}\n", Vec::from_iter(cells).join(","))
    };
    format!("id,{}\n{}", COLUMNS.map(|(name, ..)| name).join(","), rows.map(line).collect::<String>())
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(15), failure_persistence: None, max_shrink_iters: 10, ..Config::default() })]

    #[test]
    fn planted_edits_come_back_exactly(rows in tables()) {
        let old = rows.iter().filter(|(.., edit)| !matches!(edit, Edit::Add)).map(|(id, cells, _)| (*id, *cells));
        let (mut new, mut expected) = (Vec::new(), BTreeMap::new());
        for (id, mut cells, edit) in rows.iter().rev().cloned() {
            let (copies, found) = match edit {
                Edit::None => (1, None),
                Edit::Remove => (0, Some("Removed".to_owned())),
                Edit::Add => (1, Some("Added".to_owned())),
                Edit::Repeat => (2, Some("Repeated".to_owned())),
                Edit::Change(column, step) => {
                    cells[column] += step;
                    (1, Some(format!("Changed {0} {0}_target", COLUMNS[column].0)))
                }
            };
            new.extend(std::iter::repeat_n((id, cells), copies));
            expected.extend(found.map(|found| (id, found)));
        }
        let types = COLUMNS.map(|(name, ty, _)| format!("{name}: {ty}")).join(", ");
        let dataset = |name: &str, more: &str| {
            format!("  {name}:\n    path: {name}.csv\n    key: [id]\n    read: {{types: {{{types}}}}}\n    checks:\n      - {{id: {name}, rule: expression, expression: 'FALSE'}}\n{more}")
        };
        let diffs = "      - {id: keyed, rule: data_diff, target: {dataset: new}}\n      - {id: whole, rule: data_diff, target: {dataset: new}, key: []}\n";
        let suite = format!("version: 1\nmax_record_anomalies: 1000\ndatasets:\n{}{}", dataset("old", diffs), dataset("new", ""));
        let folder = Folder::new().with("rowcall.yaml", suite).with("old.csv", csv(old)).with("new.csv", csv(new.into_iter()));
        for name in ["old", "new"] {
            prop_assert_eq!(folder.run(&["rows", name, "--output", &format!("{name}.parquet")]).code, 0);
        }

        let whole_rows: usize = expected.values().map(|found| if found.starts_with("Changed") { 2 } else { 1 }).sum();
        for (old, new, memory) in [("csv", "csv", "2GB"), ("csv", "parquet", "0MB"), ("parquet", "parquet", "0MB")] {
            let paths = [format!("old=old.{old}"), format!("new=new.{new}")];
            let arguments = ["check", "--format", "json", "--select", "keyed", "--select", "whole", "--path", &paths[0], "--path", &paths[1]];
            let output = folder.command(&arguments).args(["--memory", memory]).output().unwrap();
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            let (keyed, whole) = (&report["checks"][0], &report["checks"][1]);
            prop_assert_eq!(&keyed["error"], &Value::Null);
            let found = keyed["anomalies"].as_array().unwrap().iter().map(|anomaly| {
                let kind = anomaly["message"].as_str().unwrap().split(':').take(1);
                let cells = anomaly["fields"].as_array().unwrap().iter().filter_map(Value::as_str);
                (anomaly["key"]["id"].as_u64().unwrap() as usize, Vec::from_iter(kind.chain(cells)).join(" "))
            });
            prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(expected.clone()), "{} and {}", old, new);
            prop_assert_eq!(&keyed["diff"]["same"], &json!(rows.len() - expected.len()));
            prop_assert_eq!(&whole["value"], &json!(whole_rows), "{} and {}", old, new);
        }
    }
}
