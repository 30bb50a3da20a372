//! `rowcall init`.

use std::ops::Range;

use crate::support::{Folder, assert_has};

fn customers(ids: Range<u32>) -> String {
    let row = |id: u32| {
        let email = if id % 5 == 1 { String::new() } else { format!("c{id}@example.com") };
        let phone = if id % 5 == 2 { String::new() } else { format!("555-{:04}", id * 37 % 10_000) };
        format!("{id},{email},{phone},{},{:05}\n", ["gold", "silver", "NO"][id as usize % 3], id * 911 % 99_999)
    };
    format!("customer_id,email,phone,tier,zip\n{}", ids.map(row).collect::<String>())
}

fn orders(ids: Range<u32>) -> String {
    let row = |id: u32| {
        let (month, day) = (1 + id % 12, 1 + id % 20);
        let amount = f64::from(500 + id * 131 % 9000) / 100.0;
        format!("{id},{},{amount},2025-{month:02}-{day:02},2025-{month:02}-{:02}\n", 1 + id * 7 % 300, day + id % 5)
    };
    format!("order_id,customer_id,amount,ordered,shipped\n{}", ids.map(row).collect::<String>())
}

fn shop() -> Folder {
    Folder::new().with("data/customers.csv", customers(1..301)).with("data/orders.csv", orders(1..901))
}

#[track_caller]
fn init(folder: &Folder, data: &[&str]) -> String {
    let output = folder.run(&[&["init"], data].concat());
    assert_eq!(output.code, 0, "{output:?}");
    folder.write("rowcall.yaml", &output.stdout);
    output.stdout
}

/// Each check that does not pass, as `status id`.
fn findings(folder: &Folder) -> Vec<String> {
    let report = folder.report();
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "pass");
    checks.map(|check| format!("{} {}", check["status"].as_str().unwrap(), check["id"].as_str().unwrap())).collect()
}

#[test]
fn the_suite_passes_on_its_data_and_on_the_next_load() {
    let folder = shop();
    let suite = init(&folder, &["data"]);
    assert!(suite.starts_with("# yaml-language-server: $schema=rowcall.schema.json\n"));
    assert_has(
        &suite,
        &["key: [order_id]", "allowed: ['NO', gold, silver]", "'^[0-9]{3}-[0-9]{4}$'", "types: {zip: text}"],
    );
    assert_eq!(findings(&folder), [""; 0]);
    folder.write("data/customers.csv", customers(1..1400));
    folder.write("data/orders.csv", orders(99_000..101_000));
    assert_eq!(findings(&folder), [""; 0]);
}

#[test]
fn planted_damage_is_caught() {
    let damages = [
        ("orders", "1,1,5.5,2025-01-01,2025-01-02", "fail orders.unique.order_id"),
        ("orders", "901,1,,2025-01-01,2025-01-02", "fail orders.required"),
        ("orders", "901,999,5.5,2025-01-01,2025-01-02", "fail orders.reference.customer_id"),
        ("orders", "901,1,-5.5,2025-01-01,2025-01-02", "fail orders.range.amount"),
        ("orders", "901,1,99999,2025-01-01,2025-01-02", "warn orders.amount_plausible"),
        ("orders", "901,1,5.5,2025-01-03,2025-01-02", "fail orders.shipped_after_ordered"),
        ("orders", "901,1,5.5,2025-01-03,2052-01-02", "fail orders.shipped_in_the_past"),
        ("customers", "301,a@b.org,,bronze,00001", "fail customers.valid_values.tier"),
        ("customers", "301,a at b.org,,gold,00001", "fail customers.format.email"),
        ("customers", "301,,,gold,00001", "fail customers.any_not_null.email+phone"),
    ];
    let suite = init(&shop(), &["data/customers.csv", "data/orders.csv"]);
    for (table, row, finding) in damages {
        let (folder, name) = (shop().with("rowcall.yaml", &suite), format!("data/{table}.csv"));
        folder.write(&name, std::fs::read_to_string(folder.join(&name)).unwrap() + row + "\n");
        assert_eq!(findings(&folder), [finding]);
    }
}

#[test]
fn what_nearly_holds_is_a_warning() {
    let faults = "1,a@b.org,,gold,00001\n2,b@b.org,,Gold,00001\n3,c at b.org,,gold,\n";
    let folder = Folder::new().with("customers.csv", customers(1..1000) + faults);
    assert_has(&init(&folder, &["customers.csv"]), &["# Nearly all are unique; 6 rows fail now"]);
    let expected = ["unique.customer_id", "valid_values.tier", "format.email", "not_null.zip"];
    assert_eq!(findings(&folder), expected.map(|id| format!("warn customers.{id}")));
}

#[test]
fn without_an_id_a_repeated_row_is_still_caught() {
    let readings: String = (0..120)
        .map(|n| format!("{},2025-0{}-{:02},{}.5\n", ["a b", "c d"][n % 2], 1 + n / 40, 1 + n / 2 % 20, n % 9))
        .collect();
    let weights: String = (0..30).map(|n| format!("{n}.5,{}\n", n % 3)).collect();
    for (header, rows, finding) in
        [("site,day,level", readings, "fail t.unique.site+day"), ("kilos,arms", weights, "warn t.no_row_twice")]
    {
        let folder = Folder::new().with("t.csv", format!("{header}\n{rows}"));
        init(&folder, &["t.csv"]);
        folder.write("t.csv", format!("{header}\n{rows}{}\n", rows.lines().next().unwrap()));
        assert_eq!(findings(&folder), [finding]);
    }
}

#[test]
fn words_for_no_value_become_null_unless_they_are_codes_too() {
    let folder = Folder::new().with("a.csv", "n,sex\n1,male\nNA,NA\n").with("b.csv", "n,country\n1,DE\nNA,NA\n2,FR\n");
    assert_has(&init(&folder, &["a.csv"]), &["null_values: [NA]"]);
    assert!(!init(&folder, &["b.csv"]).contains("null_values: "));
}

#[test]
fn odd_names_and_values_stay_text() {
    let rows: String = (0..60)
        .map(|n| format!("{n},{},2025-01-{:02}\n", ["null", "\"a\nb: #\x1b\"", "1.10"][n % 3], 1 + n % 28))
        .collect();
    let folder = Folder::new()
        .with("${x} [1].csv", format!("select,\"a: b\n# c\",\"created \"\"at\"\"\"\n{rows}"))
        .with("none.csv", "a,b\n");
    let suite = init(&folder, &["${x} [1].csv"]);
    assert_has(&suite, &["valid_values", "in_the_past"]);
    assert!(!suite.contains('\x1b'));
    assert_eq!(findings(&folder), ["warn x_1.a_b_c_stand_ins", "warn x_1.required"]);
    init(&folder, &["none.csv"]);
    assert_eq!(folder.run(&["check"]).code, 0);
}

#[test]
fn the_output_file_has_paths_of_its_own_and_is_not_replaced_without_force() {
    let folder = shop().with("checks/shop.yaml", "mine");
    let arguments = ["init", "data/orders.csv", "--output", "checks/shop.yaml"];
    assert_eq!(folder.run(&arguments).code, 2);
    assert_eq!(std::fs::read_to_string(folder.join("checks/shop.yaml")).unwrap(), "mine");
    assert_eq!(folder.run(&[&arguments[..], &["--force"]].concat()).code, 0);
    assert_eq!(folder.run(&["check", "checks/shop.yaml"]).code, 0);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let output = Folder::new().with("t.csv", "a,b\n1,2,3\n4,5\n").run(&["init", "t.csv"]);
    assert_eq!((output.code, output.stdout.as_str()), (2, ""));
    assert_has(&output.stderr, &["t.csv", "line 2"]);
}

#[test]
fn dated_files_among_other_tables_are_one_dataset_that_takes_in_later_loads() {
    let rows = |first: u32| format!("id,v\n{}", String::from_iter((first..first + 30).map(|id| format!("{id},x\n"))));
    let folder = Folder::new().with("in/orders_items.csv", "a\n1\n");
    (1..=2).for_each(|day| folder.write(&format!("in/orders_2026-01-0{day}.csv"), rows(100 * day)));
    folder.run(&["init", "in", "--output", "rowcall.yaml"]);
    let failing = || {
        let report = folder.report();
        let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "pass");
        Vec::from_iter(failed.map(|check| check["id"].as_str().unwrap().to_owned()))
    };
    assert_eq!(failing(), [""; 0]);
    folder.write("in/orders_2026-01-03.csv", rows(200));
    assert_eq!(failing(), ["orders.unique.id"]);
    folder.write("in/orders_2026-01-03.csv", "id,v\n");
    assert_eq!(failing(), ["orders.no_empty_file"]);
}

#[test]
fn dated_snapshots_keep_their_id_unique_in_each_and_other_names_stay_apart() {
    let rows = format!("id,v\n{}", String::from_iter((1..=30).map(|id| format!("{id},x\n"))));
    let names = ["people_2026-01-01", "people_2026-01-02", "people_2026-01-02_rejects", "form_9_2026-01-01"];
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(&format!("in/{name}.csv"), &rows));
    let suite = folder.run(&["init", "in"]).stdout;
    assert_has(&suite, &["in/people_????-??-??.csv", "in/people_2026-01-02_rejects.csv", "one date's load"]);
    folder.write("rowcall.yaml", suite);
    for (more, code) in [("", 0), ("30,x\n", 1)] {
        folder.write("in/people_2026-01-03.csv", rows.clone() + more);
        assert_eq!(folder.run(&["check"]).code, code);
    }
}

#[test]
fn a_load_that_carries_todays_date_is_told_how_to_be_counted_at_once() {
    let rows = (1..=9).map(|day| format!("2026-01-0{day},x\n").repeat(30));
    let folder = Folder::new().with("t.csv", format!("loaded,v\n{}", String::from_iter(rows)));
    let is_told = |now: &str| {
        folder.run(&["init", "t.csv", "--now", now]).stdout.contains("{load_day: '\"loaded\" - INTERVAL 1 DAY'}")
    };
    assert_eq!(["2026-01-09T06:00:00Z", "2026-01-10T06:00:00Z"].map(is_told), [true, false]);
}
