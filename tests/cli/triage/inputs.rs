//! Which runs share a decision: those on other paths and variables, and those with a baseline.

use super::{NOT_NULL, acknowledge, listed, record, record_with, recorded, set, statuses, statuses_with, suite, table};
use crate::support::{Folder, assert_has};

/// The variables choose nothing, so that each run can be given its rows in `t.csv`.
fn with_variables(check: &str) -> Folder {
    let dataset = "key: [id]\n    filter: \"'${region}${day}' <> ''\"";
    Folder::new().with("rowcall.yaml", suite(100, dataset, check) + "vars: {region: eu, day: 2025-12-01}\n")
}

#[test]
fn each_region_has_its_own_anomalies() {
    let us = ["--var", "region=us"];
    for check in [NOT_NULL, "{id: c, rule: null_count, field: x}"] {
        let folder = with_variables(check);
        record_with(&folder, &table(&[2]), &[]);
        acknowledge(&folder);
        assert_eq!(statuses_with(&folder, &table(&[2]), &us), ["active"]);
        record_with(&folder, &table(&[2]), &us);
        assert_eq!(listed(&folder, "status"), ["acknowledged", "active"]);
        set(&folder, &[&["invalid", "--check", "c"], &us[..]].concat());
        assert_eq!(statuses_with(&folder, &table(&[2]), &us), ["invalid"]);
        assert_has(&folder.run(&["triage", "list"]).stdout, &["with inputs"]);

        record_with(&folder, &table(&[]), &us);
        assert_eq!(listed(&folder, "status"), ["acknowledged", "resolved"]);
        assert_eq!(statuses(&folder, &table(&[2])), ["acknowledged"]);
    }
}

#[test]
fn another_days_load_shares_its_rows_decisions_but_not_its_numbers() {
    let [second, third] = ["day=2025-12-02", "day=2025-12-03"].map(|day| ["--var", day]);
    for (check, on_third) in [
        (NOT_NULL, "acknowledged"),
        ("{id: c, rule: null_count, field: x}", "acknowledged"),
        ("{id: c, rule: row_count, must_be: {above: 50}}", "active"),
    ] {
        let folder = with_variables(check);
        record_with(&folder, &table(&[2]), &second);
        acknowledge(&folder);
        assert_eq!(statuses_with(&folder, &table(&[2]), &third), [on_third], "{check}");
        record_with(&folder, &table(&[2]), &third);
        set(&folder, &[&["acknowledged", "--check", "c"], &third[..]].concat());
        for day in [second, third] {
            assert_eq!(statuses_with(&folder, &table(&[2]), &day), ["acknowledged"], "{check}");
        }
    }
}

#[test]
fn another_file_has_a_history_of_its_own() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    folder.write("other.csv", table(&[2, 3]));
    let other = folder.run(&["check", "--record", "--path", "t=other.csv"]);
    assert_eq!(other.stderr.trim(), "Recorded.");
    assert_eq!(listed(&folder, "status"), ["acknowledged", "active", "active"]);
    assert_has(&record(&folder, &table(&[2])).stderr, &["0 new, 1 still open, 0 gone"]);
    assert_eq!(statuses_with(&folder, &table(&[2]), &["--path", "t=t.csv"]), ["acknowledged"]);
}

#[test]
fn moving_a_file_in_the_suite_loses_no_decision() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    folder.write("data/t.csv", table(&[2]));
    folder.write("rowcall.yaml", suite(100, "key: [id]", NOT_NULL).replace("t.csv", "data/t.csv"));
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 0);
}

#[test]
fn a_baselines_line_ends_with_a_fix_that_a_store_has_seen() {
    for cap in [100, 1] {
        let laptop = recorded(cap, NOT_NULL, &table(&[2, 5]));
        acknowledge(&laptop);
        let pipeline = Folder::new().with("rowcall.yaml", suite(cap, "key: [id]", NOT_NULL));
        pipeline.write("known", laptop.run(&["triage", "export"]).stdout);
        let gate = |csv: &str, day: &str| {
            pipeline.write("t.csv", csv);
            pipeline.run(&["check", "--record", "--baseline", "known", "--fail-on", "active", "--now", day]).code
        };
        assert_eq!(gate(&table(&[2, 5]), "2026-01-02"), 0);
        assert_eq!(gate(&table(&[5]), "2026-01-03"), 0);
        assert_eq!(gate(&table(&[2, 5]), "2026-01-04"), 1);
        assert_has(&pipeline.run(&["triage", "import", "known"]).stdout, &["left"]);
        assert_eq!(gate(&table(&[2, 5]), "2026-01-05"), 1);

        set(&laptop, &["acknowledged", "--check", "c", "--now", "2026-01-06"]);
        pipeline.write("known", laptop.run(&["triage", "export"]).stdout);
        assert_eq!(gate(&table(&[2, 5]), "2026-01-07"), 0);
    }
}

#[test]
fn an_import_can_withdraw_what_its_baseline_has_dropped() {
    let (theirs, ours) = (recorded(100, NOT_NULL, &table(&[1])), recorded(100, NOT_NULL, &table(&[1])));
    let pass_on = |flags: &[&str]| {
        ours.write("shared", theirs.run(&["triage", "export"]).stdout);
        ours.run(&[&["triage", "import", "shared"], flags].concat()).stdout
    };
    acknowledge(&theirs);
    assert_eq!(pass_on(&["--replace"]), "Imported 1 decision\n");
    set(&theirs, &["active", "--check", "c"]);
    assert_has(&pass_on(&[]), &["Kept 1 decision", "--replace"]);
    assert_eq!(listed(&ours, "status"), ["acknowledged"]);
    assert_has(&pass_on(&["--replace"]), &["Withdrew 1 decision"]);
    assert_eq!(listed(&ours, "status"), ["active"]);
}

#[test]
fn a_decision_for_one_date_leaves_the_rows_of_another() {
    let folder = Folder::new().with("rowcall.yaml", suite(100, "key: [id]", NOT_NULL));
    let paths = [1, 2].map(|day| {
        folder.write(&format!("2026-01-0{day}.csv"), table(&[day]));
        format!("t=2026-01-0{day}.csv")
    });
    paths.iter().for_each(|path| _ = folder.run(&["check", "--record", "--path", path]));
    set(&folder, &["acknowledged", "--check", "c", "--path", &paths[0]]);
    assert_eq!(paths.map(|path| folder.run(&["check", "--fail-on", "active", "--path", &path]).code), [0, 1]);
}
