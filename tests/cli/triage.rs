//! Statuses from run to run: what a decision covers, what is gone, and baselines.

mod fixed;
mod groups;
mod inputs;
mod named_rows;
mod occasions;
mod released;
mod standing;
mod store;
mod worse;

use serde_json::{Value, json};

use crate::support::{Folder, Output, assert_has};

const NOT_NULL: &str = "{id: c, rule: not_null, field: x}";

fn suite(cap: usize, key: &str, check: &str) -> String {
    format!(
        "version: 1\nmax_record_anomalies: {cap}\ndatasets:\n  t:\n    path: t.csv\n    {key}\n    checks: [{check}]\n"
    )
}

/// Rows 1 to 9, of which these have no `x`.
fn table(failing: &[u32]) -> String {
    let rows = (1..10).map(|id| format!("{id},{}\n", if failing.contains(&id) { "" } else { "ok" }));
    format!("id,x\n{}", rows.collect::<String>())
}

/// A folder in which one run is recorded.
fn recorded(cap: usize, check: &str, csv: &str) -> Folder {
    let folder = Folder::new().with("rowcall.yaml", suite(cap, "key: [id]", check));
    record(&folder, csv);
    folder
}

fn record(folder: &Folder, csv: &str) -> Output {
    folder.write("t.csv", csv);
    folder.run(&["check", "--record"])
}

fn record_with(folder: &Folder, csv: &str, flags: &[&str]) -> String {
    folder.write("t.csv", csv);
    folder.run(&[&["check", "--record"], flags].concat()).stderr
}

#[track_caller]
fn set(folder: &Folder, arguments: &[&str]) {
    let output = folder.run(&[&["triage", "set"], arguments].concat());
    assert_eq!(output.code, 0, "{output:?}");
}

fn acknowledge(folder: &Folder) {
    set(folder, &["acknowledged", "--check", "c"]);
}

fn column(anomalies: &Value, name: &str) -> Vec<String> {
    anomalies.as_array().unwrap().iter().map(|anomaly| anomaly[name].as_str().unwrap_or("-").to_owned()).collect()
}

fn listed(folder: &Folder, name: &str) -> Vec<String> {
    column(&folder.run(&["triage", "list", "--format", "json"]).json()["anomalies"], name)
}

/// The statuses that `check` reports for this data. A fresh checkout with the exported baseline must report the same.
#[track_caller]
fn statuses(folder: &Folder, csv: &str) -> Vec<String> {
    statuses_with(folder, csv, &[])
}

#[track_caller]
fn statuses_with(folder: &Folder, csv: &str, flags: &[&str]) -> Vec<String> {
    folder.write("t.csv", csv);
    let fresh = Folder::new()
        .with("t.csv", csv)
        .with("rowcall.yaml", std::fs::read(folder.join("rowcall.yaml")).unwrap())
        .with("known", folder.run(&["triage", "export"]).stdout);
    let check = [&["check", "--format", "json", "--fail-on", "active"], flags].concat();
    let outputs = [folder.run(&check), fresh.run(&[&check[..], &["--baseline", "known"]].concat())];
    let [local, in_ci] = outputs.each_ref().map(|output| column(&output.json()["checks"][0]["anomalies"], "status"));
    assert_eq!(local, in_ci);
    assert_eq!(outputs.map(|output| output.code), [i32::from(local.contains(&"active".into())); 2]);
    local
}

#[test]
fn a_decision_follows_its_row_and_spares_no_other() {
    let folder = recorded(100, NOT_NULL, &table(&[2, 5]));
    assert_eq!(statuses(&folder, &table(&[2, 5])), ["active", "active"]);
    set(&folder, &["acknowledged", "--check", "c", "--note", "asked the shop"]);
    assert_eq!(statuses(&folder, "x,extra,id\n,a,5\nok,b,1\n,c,2.0\n"), ["acknowledged", "acknowledged"]);
    assert_eq!(folder.run(&["check"]).code, 1);
    assert_eq!(statuses(&folder, &table(&[1, 5])), ["active", "acknowledged"]);
}

#[test]
fn what_is_fixed_resolves_itself_and_is_active_when_it_returns() {
    let folder = recorded(100, NOT_NULL, &table(&[2, 5]));
    set(&folder, &["invalid", "--check", "c", "--note", "kept"]);
    assert_has(&record(&folder, &table(&[5, 7])).stderr, &["1 new, 1 still open, 1 gone"]);
    assert_eq!(listed(&folder, "status"), ["resolved", "invalid", "active"]);
    assert_eq!(statuses(&folder, &table(&[2, 5])), ["active", "invalid"]);
    folder.run(&["check", "--record", "--now", "2026-03-04T05:06:07Z"]);
    let list = folder.run(&["triage", "list", "--format", "json", "--status", "active"]).json();
    let anomaly = &list["anomalies"][0];
    assert_eq!(
        ["location", "note", "first_seen", "last_seen"].map(|name| &anomaly[name]),
        ["id = 2", "kept", "2026-01-01T00:00:00Z", "2026-03-04T05:06:07Z"]
    );
    assert_has(&folder.run(&["triage", "list"]).stdout, &["id = 2", "note: kept", "1 active, 1 resolved, 1 invalid"]);
}

#[test]
fn what_is_called_resolved_but_still_fails_is_active() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    set(&folder, &["resolved", "--check", "c"]);
    assert_eq!(listed(&folder, "status"), ["resolved"]);
    assert_eq!(statuses(&folder, &table(&[2])), ["active"]);
    record(&folder, &table(&[2]));
    assert_eq!(listed(&folder, "status"), ["active"]);
}

#[test]
fn rows_that_share_a_fingerprint_are_decided_together_and_one_more_is_new() {
    let copies = |count| format!("id,x\n{}", "1,\n".repeat(count));
    let folder = Folder::new().with("rowcall.yaml", suite(100, "", NOT_NULL));
    record(&folder, &copies(2));
    set(&folder, &["duplicate", "--fingerprint", &listed(&folder, "fingerprint")[0][..6]]);
    assert_eq!(statuses(&folder, &copies(3)), ["duplicate", "duplicate", "active"]);
    assert_has(&record(&folder, &copies(3)).stderr, &["1 new, 2 still open, 0 gone"]);
    assert_eq!(listed(&folder, "status"), ["active"]);
    record(&folder, &copies(1));
    assert_eq!(statuses(&folder, &copies(2)), ["duplicate", "active"]);
}

#[test]
fn a_row_past_the_cap_is_gone_only_when_it_no_longer_fails() {
    let folder = recorded(2, NOT_NULL, &table(&[5, 6]));
    acknowledge(&folder);
    record(&folder, &table(&[1, 2, 6]));
    assert_eq!(listed(&folder, "status"), ["resolved", "acknowledged", "active", "active", "active"]);
}

#[test]
fn what_was_not_looked_at_is_not_gone() {
    let suite = "version: 1\nvars: {least: 0, unused: a}\ndatasets:\n  t:\n    path: t.csv\n    checks:\n      \
        - {id: c, rule: not_null, field: x, filter: 'id > ${least}'}\n      - {id: other, rule: unique, field: id}\n";
    let folder = Folder::new().with("rowcall.yaml", suite).with("clean.csv", table(&[]));
    record(&folder, &table(&[2]));
    acknowledge(&folder);
    for flags in [["--select", "other"], ["--var", "least=5"], ["--path", "t=clean.csv"]] {
        assert_eq!(folder.run(&[&["check", "--record"][..], &flags].concat()).code, 0);
        assert_eq!(listed(&folder, "status"), ["acknowledged"], "{flags:?}");
    }
    for unreadable_or_empty in ["id,y\n1,1\n", "id,x\n"] {
        record(&folder, unreadable_or_empty);
        assert_eq!(listed(&folder, "status")[0], "acknowledged");
    }
    folder.write("t.csv", table(&[]));
    folder.run(&["check", "--record", "--var", "unused=b"]);
    assert_eq!(listed(&folder, "status")[0], "resolved");
}

#[test]
fn a_shape_decision_covers_the_rows_that_failed_then() {
    for check in [
        "{id: c, rule: not_null, field: x, coverage: 0.99}",
        "{id: c, rule: null_count, field: x}",
        "{id: c, rule: custom_sql, query: SELECT id FROM t WHERE x IS NULL}",
    ] {
        let folder = recorded(100, check, &table(&[2, 5]));
        // The decision is on what was recorded, whatever the file holds by now.
        folder.write("t.csv", table(&[2, 6]));
        acknowledge(&folder);
        for (failing, status) in
            [(&[2, 5][..], "acknowledged"), (&[5], "acknowledged"), (&[2, 6], "active"), (&[2, 5, 6], "active")]
        {
            assert_eq!(statuses(&folder, &table(failing)), [status], "{check} {failing:?}");
        }
        assert_has(&record(&folder, &table(&[2, 6])).stderr, &["1 new, 0 still open"]);
        assert_eq!(listed(&folder, "status"), ["active"]);
    }
}

#[test]
fn a_shape_without_rows_is_active_once_it_is_further_from_its_bound() {
    let values = |x: &str| format!("id,x\n1,{x}\n");
    let folder = recorded(100, "{id: c, rule: average, field: x, must_be: {between: [0, 10]}}", &values("15"));
    acknowledge(&folder);
    for (x, status) in
        [("15", "acknowledged"), ("11", "acknowledged"), ("15.5", "active"), ("-6", "active"), ("", "active")]
    {
        assert_eq!(statuses(&folder, &values(x)), [status], "{x}");
    }
}

#[test]
fn one_kind_of_failure_does_not_cover_another() {
    const RECONCILED: &str = "{id: c, rule: sum_reconciliation, field: x, target: {dataset: t, filter: id = 2}}";
    for (check, decided, later) in [
        ("{id: c, rule: null_count, field: x, on_empty: fail}", "id,x\n1,\n", "id,x\n"),
        ("{id: c, rule: sum, field: x, must_be: {below: 5}, on_empty: fail}", "id,x\n1,9\n", "id,x\n"),
        ("{id: c, rule: average, field: x, must_be: {below: 5}}", "id,x\n", "id,x\n1,9\n"),
        ("{id: c, rule: min_value, field: x, must_be: {at_least: 0}}", "id,x\n1,-1\n", "id,x\n"),
        ("{id: c, rule: min_value, field: x, must_be: {at_least: 0}}", "id,x\n1,-1\n", "id,x\n1,\n"),
        ("{id: c, rule: average, field: x, must_be: {between: [5, 9]}}", "id,x\n1,99\n", "id,x\n1,4\n"),
        ("{id: c, rule: schema, columns: {x: any, y: any}}", "id,x\n1,1\n", "id,y\n1,1\n"),
        (RECONCILED, "id,x\n1,9\n2,1\n", "id,x\n1,2\n"),
    ] {
        let folder = recorded(100, check, decided);
        acknowledge(&folder);
        assert_eq!(statuses(&folder, decided), ["acknowledged"], "{check}");
        assert_eq!(statuses(&folder, later), ["active"], "{check}");
    }
}

#[test]
fn too_few_values_becoming_fewer_is_active() {
    let folder = recorded(100, "{id: c, rule: unique_count, field: id, must_be: {at_least: 5}}", "id\n1\n2\n3\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id\n3\n2\n1\n"), ["acknowledged"]);
    assert_eq!(statuses(&folder, "id\n1\n2\n"), ["active"]);
}

#[test]
fn fixing_listed_rows_does_not_wake_the_decided_ones_behind_the_cap() {
    let folder = recorded(2, NOT_NULL, &table(&[1, 2, 3, 4]));
    set(&folder, &["acknowledged", "--fingerprint", &listed(&folder, "fingerprint")[2]]);
    assert_eq!(statuses(&folder, &table(&[2, 3, 4])), ["active", "acknowledged", "acknowledged"]);
    record(&folder, &table(&[3, 4]));
    assert_eq!(statuses(&folder, &table(&[3, 4])), ["acknowledged", "acknowledged"]);
}

#[test]
fn a_fixed_row_is_active_when_it_returns_past_the_cap() {
    let folder = recorded(2, NOT_NULL, &table(&[1, 2, 3, 4]));
    acknowledge(&folder);
    record(&folder, &table(&[2, 3, 4]));
    let returned = "id,x\n2,\n3,\n4,\n1,\n";
    assert_eq!(statuses(&folder, returned), ["acknowledged", "acknowledged", "active"]);
    record(&folder, returned);
    assert_eq!(listed(&folder, "status")[0], "active");
}

#[test]
fn a_twin_past_the_cap_was_decided_with_its_shape() {
    let folder = recorded(2, "{id: c, rule: unique, field: id}", "id\n1\n2\n1\n2\n3\n3\n");
    acknowledge(&folder);
    let fewer = "id\n1\n1\n2\n3\n3\n";
    assert_eq!(statuses(&folder, fewer), ["acknowledged"; 3]);
    record(&folder, fewer);
    assert_eq!(listed(&folder, "status"), ["acknowledged", "resolved", "acknowledged"]);
}

#[test]
fn rows_without_their_key_go_by_their_values() {
    for check in ["{id: c, rule: not_null, field: id}", "{id: c, rule: null_count, field: id}"] {
        let folder = recorded(100, check, "id,x\n1,a\n,test\n");
        acknowledge(&folder);
        assert_eq!(statuses(&folder, "id,x\n,test\n2,b\n"), ["acknowledged"]);
        assert_eq!(statuses(&folder, "id,x\n1,a\n,real\n"), ["active"]);
    }
}

#[test]
fn a_stray_word_in_another_row_loses_no_decision() {
    let decided = "price,paid,at,x\n1.50,True,2025-01-01T10:00:00Z,\n";
    let folder = Folder::new().with("rowcall.yaml", suite(100, "", NOT_NULL));
    record(&folder, decided);
    acknowledge(&folder);
    assert_eq!(statuses(&folder, &format!("{decided}n/a,n/a,n/a,ok\n")), ["acknowledged"]);
}

#[test]
fn an_empty_dataset_in_a_query_proves_nothing_gone() {
    let check = "{id: c, rule: custom_sql, query: SELECT id FROM t JOIN u USING (id)}";
    let folder = Folder::new().with("rowcall.yaml", suite(100, "", check) + "  u: {path: u.csv}\n");
    for (others, status) in [("id\n1\n", "active"), ("id\n", "active"), ("id\n10\n", "resolved")] {
        folder.write("u.csv", others);
        record(&folder, &table(&[]));
        assert_eq!(listed(&folder, "status"), [status]);
    }
}

#[test]
fn a_header_alone_does_not_mend_a_columns_type() {
    let folder = recorded(100, "{id: c, rule: schema, columns: {x: integer}}", &table(&[]));
    record(&folder, "id,x\n");
    assert_eq!(listed(&folder, "status"), ["active"]);
}

#[test]
fn an_imported_baseline_survives_the_next_export() {
    let first = recorded(2, NOT_NULL, &table(&[1, 2, 3]));
    set(&first, &["invalid", "--check", "c", "--note", "theirs"]);
    let known = first.run(&["triage", "export"]).stdout;
    let second = Folder::new().with("rowcall.yaml", suite(2, "key: [id]", NOT_NULL)).with("known", &known);
    assert_eq!(second.run(&["triage", "import", "known"]).stdout, "Imported 3 decisions\n");
    assert_eq!(second.run(&["triage", "export"]).stdout, known);

    record(&second, &table(&[2, 9]));
    set(&second, &["acknowledged", "--check", "c", "--only-active", "--note", "mine"]);
    assert_has(&second.run(&["triage", "import", "known"]).stdout, &["Imported 1 decision; left 2"]);
    assert_eq!(statuses(&second, &table(&[2, 9])), ["invalid", "acknowledged"]);
    assert_eq!(statuses(&second, &table(&[1])), ["active"]);
    assert_has(&second.run(&["triage", "set", "discarded", "--check", "c"]).stderr, &["replaced 2 earlier decisions"]);
}

#[test]
fn a_renamed_suite_is_told_where_its_decisions_are() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    std::fs::rename(folder.join("rowcall.yaml"), folder.join("shop.yaml")).unwrap();
    assert_has(
        &folder.run(&["triage", "export", "shop.yaml"]).stderr,
        &["decisions for rowcall.yaml", "triage import"],
    );
}

#[test]
fn the_rows_of_a_large_dataset_are_read_when_they_are_decided_on() {
    let large = |failing| table(failing) + &"0,ok\n".repeat(100_000);
    let folder = recorded(1, NOT_NULL, &large(&[2, 5, 6]));
    let store = rusqlite::Connection::open(folder.join(".rowcall/state.db")).unwrap();
    assert_eq!(store.query_row("SELECT count(*) FROM row_sets", [], |row| row.get(0)), Ok(0));
    folder.write("t.csv", large(&[2, 5]));
    assert_has(
        &folder.run(&["triage", "set", "invalid", "--check", "c"]).stderr,
        &["have changed since it was recorded"],
    );
    folder.write("t.csv", large(&[3, 5, 6]));
    assert_eq!(folder.run(&["triage", "set", "invalid", "--check", "c"]).code, 2);
    assert_has(&record(&folder, &large(&[1, 2, 5])).stderr, &["0 gone"]);
    assert_has(&record(&folder, &large(&[3, 4, 5])).stderr, &["2 gone"]);
    acknowledge(&folder);
    assert_eq!(statuses(&folder, &large(&[3, 5, 6])), ["acknowledged", "active"]);
}

#[test]
fn a_baseline_is_sorted_text_without_data() {
    let folder = recorded(1, "{id: c, rule: valid_values, field: x, allowed: [ok]}", "id,x\n1,private\n2,private\n");
    set(&folder, &["acknowledged", "--check", "c", "--note", "two\nlines \u{9b}"]);
    let text = folder.run(&["triage", "export"]).stdout;
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines.len() == 3 && lines.is_sorted() && !text.contains("private") && !text.contains('\u{9b}'), "{text}");
    assert_eq!(serde_json::from_str::<Value>(lines[1]).unwrap()["note"], json!("two\nlines \u{9b}"));

    std::fs::remove_dir_all(folder.join(".rowcall")).unwrap();
    for (content, code, words) in [
        (format!("\u{feff}{}", text.replace('\n', "\r\n")), 0, ""),
        (format!("{text}<<<<<<< HEAD\n"), 2, "known:4: this is no decision"),
        (text.replace("acknowledged", "acknowleged"), 2, "did you mean 'acknowledged'"),
        (format!("{text}{}\n", lines[1]), 2, "decided twice"),
        (text.replace("format 2", "format 4"), 2, "upgrade"),
        (text.replace("format 2", "format 1"), 2, "known:2: this decision is of format 2"),
        (String::new(), 2, "known:1: this is no baseline"),
    ] {
        folder.write("known", content);
        let output = folder.run(&["check", "--fail-on", "active", "--baseline", "known"]);
        assert_eq!(output.code, code, "{output:?}");
        assert_has(&output.stderr, &[words]);
    }
}

#[test]
fn a_decision_on_nothing_is_refused_whole() {
    let folder = recorded(100, &format!("{NOT_NULL}, {{id: fine, rule: unique, field: id}}"), &table(&[2]));
    for (arguments, words) in [
        (&["acknowledged"][..], "--check"),
        (&["done", "--check", "c"], "acknowledged"),
        (&["invalid", "--check", "c", "--check", "fien"], "did you mean 'fine'"),
        (&["invalid", "--check", "c", "--check", "fine"], "no open anomaly"),
        (&["invalid", "--check", "c", "--fingerprint", "xyz"], "no recorded anomaly"),
    ] {
        let output = folder.run(&[&["triage", "set"], arguments].concat());
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, &[words]);
    }
    assert_eq!(listed(&folder, "status"), ["active"]);
}

#[test]
fn a_decision_never_hides_an_error() {
    let folder = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&folder);
    folder.write("t.csv", "id,y\n1,1\n");
    assert_eq!(folder.run(&["check", "--fail-on", "active"]).code, 3);
}

#[test]
fn a_decision_that_covers_only_a_past_day_says_so() {
    let folder = recorded(100, "{id: c, rule: row_count, must_be: {above: 0}}", "id,x\n");
    let decide = |now| folder.run(&["triage", "set", "acknowledged", "--check", "c", "--now", now]).stderr;
    assert_eq!(decide("2026-01-01T09:00:00Z"), "");
    assert_has(&decide("2026-01-02T09:00:00Z"), &["recorded on 2026-01-01", "that day only"]);
}
