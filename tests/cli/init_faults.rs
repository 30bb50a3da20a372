//! `rowcall init` finds wrong cells, highlights just those, and keeps personal values out of the suite.

use std::collections::BTreeMap;

use crate::support::{Folder, assert_has};

const HEADER: &str = "id,shop,city,region,status,weight,price,units,total,opened,label";
const CITIES: [&str; 8] = ["Bergen", "Lyon", "Porto", "Ghent", "Malmö", "Graz", "Turku", "Cork"];
const REGIONS: [&str; 4] = ["NW", "SE", "NE", "SW"];

fn row(id: usize) -> Vec<String> {
    let (shop, cents, units) = (id * 7 % 40, 150 + id * 131 % 900, 1 + id * 5 % 7);
    let line = format!(
        "{id},S{shop:03},{},{},{},{},{:.2},{units},{:.2},{}-{:02}-{:02},item {}",
        CITIES[shop % 8],
        REGIONS[shop % 4],
        ["pending", "shipped", "returned"][id % 3],
        400 + id * 37 % 310,
        cents as f64 / 100.0,
        (cents * units) as f64 / 100.0,
        2001 + id % 19,
        1 + id % 12,
        1 + id % 28,
        ["café", "tea", "mug", "crème", "tray"][id % 5].to_owned() + &"s".repeat(id % 11),
    );
    line.split(',').map(String::from).collect()
}

/// A table of 400 rows, with some cells replaced: their rows from 1, their column, and the text.
fn table(changes: &[(&[usize], &str, &str)]) -> Folder {
    let mut rows: Vec<Vec<String>> = (1..=400).map(row).collect();
    for (numbers, column, text) in changes {
        let position = HEADER.split(',').position(|name| name == *column).unwrap();
        numbers.iter().for_each(|number| {
            let cell = &mut rows[number - 1][position];
            *cell = text.replace("{}", cell);
        });
    }
    let lines: Vec<String> = rows.iter().map(|cells| cells.join(",") + "\n").collect();
    Folder::new().with("t.csv", format!("{HEADER}\n{}", lines.concat()))
}

/// The suite, and the first message on each highlighted cell.
#[track_caller]
fn highlighted(folder: &Folder) -> (String, BTreeMap<(usize, String), String>) {
    let suite = folder.run(&["init", "t.csv"]).stdout;
    folder.write("rowcall.yaml", format!("{suite}max_record_anomalies: 1000\n"));
    let output = folder.run(&["check", "--format", "json"]);
    assert_eq!(output.code, 0, "{suite}");
    let mut cells = BTreeMap::new();
    for check in output.json()["checks"].as_array().unwrap() {
        for anomaly in check["anomalies"].as_array().unwrap().iter().filter(|anomaly| anomaly["kind"] == "record") {
            for field in anomaly["fields"].as_array().unwrap() {
                let cell = (anomaly["row"].as_u64().unwrap() as usize, field.as_str().unwrap().to_owned());
                cells.entry(cell).or_insert(anomaly["message"].as_str().unwrap().to_owned());
            }
        }
    }
    (suite, cells)
}

/// Requires that exactly the changed cells are highlighted, and that the suite or the messages have the words.
#[track_caller]
fn assert_found(changes: &[(&[usize], &str, &str)], words: &[&str]) {
    let (suite, cells) = highlighted(&table(changes));
    let changed = changes.iter().flat_map(|(rows, column, _)| rows.iter().map(|row| (*row, column.to_string())));
    let mut changed: Vec<(usize, String)> = changed.collect();
    changed.sort();
    assert_eq!(Vec::from_iter(cells.keys().cloned()), changed, "{suite}");
    assert_has(&(suite + &Vec::from_iter(cells.into_values()).join("\n")), words);
}

#[test]
fn a_clean_table_has_no_likely_faults() {
    let (suite, cells) = highlighted(&table(&[]));
    assert_eq!(cells, BTreeMap::new(), "{suite}");
    assert!(!suite.contains("Likely faults") && !suite.contains("sensitive"), "{suite}");
}

#[test]
fn a_valid_value_in_the_wrong_row_and_a_missing_one_are_found_by_their_peers() {
    let changes: [(&[usize], _, _); 2] = [(&[8, 50, 93], "city", "Cork"), (&[20, 21, 22, 23, 24, 25, 26], "city", "")];
    assert_found(&changes, &["rule: dependency", "shop = 'S016' mostly have 'Bergen'"]);
}

#[test]
fn typos_letter_case_and_spaces_get_their_right_value() {
    assert_found(
        &[(&[1, 4], "status", "shiped"), (&[3], "status", "PENDING"), (&[5], "status", "returned ")],
        &["'shiped', which should be 'shipped'", "'PENDING', which should be 'pending'"],
    );
}

#[test]
fn stand_ins_are_found_however_frequent() {
    let many = Vec::from_iter((1..=400).step_by(3));
    assert_found(&[(&many, "weight", "N/A"), (&[5, 6], "label", "-")], &["'N/A' stands for no value"]);
    assert_found(&[(&many, "weight", "-999"), (&[7], "opened", "1900-01-01")], &["disallowed: [1900-01-01]"]);
    assert_found(&[(&many, "label", "[NULL]")], &["'[NULL]' stands for no value"]);
}

#[test]
fn a_minority_format_is_found() {
    let some = Vec::from_iter((1..=400).step_by(5));
    assert_found(&[(&some, "weight", "{} g"), (&[9], "label", "cafÃ©")], &["like '1 g'", "Broken accents"]);
    assert_found(&[(&[3, 30, 300], "opened", "March 3 2004")], &["opened"]);
    assert_found(&[(&[3, 30, 300], "opened", "23/03/2004")], &["opened"]);
}

#[test]
fn a_value_in_the_column_before_its_own_is_found_with_the_gap_it_left() {
    assert_found(&[(&[4, 44, 88], "city", "{} NW"), (&[4, 44, 88], "region", "")], &["is at the end of 'city'"]);
}

#[test]
fn outliers_and_wrong_products_are_found_in_their_own_cell() {
    assert_found(
        &[(&[10, 200], "weight", "{}000"), (&[11], "opened", "2204-05-06"), (&[1, 77], "total", "20.00")],
        &["total is price * units", "total = 20.0, expected_total = 16.86"],
    );
}

#[test]
fn the_likeliest_fault_comes_first() {
    let (suite, _) = highlighted(&table(&[(&[2], "units", ""), (&[10], "weight", "90000"), (&[9], "label", "cafÃ©")]));
    let places = ["Likely faults", "label_accents", "weight_outliers", "field: units", "row_count"];
    assert!(places.map(|words| suite.find(words).expect(&suite)).is_sorted(), "{suite}");
}

#[test]
fn personal_columns_are_sensitive_and_lend_no_value() {
    let row = |id: usize| {
        let surname = if id == 7 { "Lindqvsit" } else { ["Lindqvist", "Okafor", "Marchetti"][id % 3] };
        format!("{id},{surname},{}-45-{},user{id}@example.org,B{:04}\n", 100 + id, 1000 + id, id * 7)
    };
    let rows: String = (0..300).map(row).collect();
    let (suite, _) = highlighted(&Folder::new().with("t.csv", format!("id,last_name,a,b,badge\n{rows}")));
    assert_has(&suite, &["sensitive: [last_name, a, b]", "is: email", "like B0000"]);
    assert!(["Lindq", "Okafor", "-45-", "example.org"].iter().all(|value| !suite.contains(value)), "{suite}");
}

#[test]
fn silly_checks_are_not_suggested() {
    let rows: String =
        (0..60).map(|n| format!("{}.5,\"\",{},title of {n}\n", n % 7, if n < 25 { "Yes" } else { "" })).collect();
    let suite = Folder::new().with("t.csv", format!("size,blank,seen,title\n{rows}")).run(&["init", "t.csv"]).stdout;
    assert_has(&suite, &["rule: unique, field: title"]);
    assert!(
        ["allowed: ['']", "regex, field: seen", "no key was found"].iter().all(|words| !suite.contains(words)),
        "{suite}"
    );
}

#[test]
fn people_in_a_role_are_personal_and_teams_are_not() {
    let row = |id: usize| {
        let name = ["Ana Okafor", "Jon Lindqvist", "Mia Marchetti"][id % 3];
        format!("{id},{name},{},AB{:06}C\n", ["sales", "support"][id % 2], 100_000 + id)
    };
    let (suite, _) = highlighted(
        &Folder::new().with("t.csv", format!("id,approved_by,owner,nino\n{}", String::from_iter((0..300).map(row)))),
    );
    assert_has(&suite, &["sensitive: [approved_by, nino]", "allowed: [sales, support]"]);
    assert!(!suite.contains("Okafor") && !suite.contains("AB1"), "{suite}");
}
