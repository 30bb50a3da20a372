//! Standing decisions: they cover the failed rows that their condition selects, until their last day, and no others.

use super::{NOT_NULL, acknowledge, listed, record, set, statuses, statuses_with, suite};
use crate::support::{Folder, assert_has};

const ACK: &str = "acknowledged";
const SJU: &str = "dest = 'SJU'";

/// One row that passes, and one without an `x` for each of these destinations. Ids start at `first`.
fn flights(first: usize, failing: &[&str]) -> String {
    let rows = failing.iter().enumerate().map(|(index, dest)| format!("{},{dest},\n", first + index));
    format!("id,dest,x\n0,JFK,ok\n{}", rows.collect::<String>())
}

fn known(cap: usize, check: &str, flags: &[&str]) -> Folder {
    let folder = Folder::new().with("rowcall.yaml", suite(cap, "key: [id]", check)).with("t.csv", flights(1, &["SJU"]));
    set(&folder, &[&[ACK, "--check", "c", "--where", SJU], flags].concat());
    folder
}

#[test]
fn it_covers_later_rows_but_none_for_which_it_is_false_or_null() {
    let folder = known(100, NOT_NULL, &[]);
    assert_eq!(statuses(&folder, &flights(50, &["SJU", "SJU"])), [ACK, ACK]);
    assert_eq!(statuses(&folder, &flights(50, &["BQN", "SJU", ""])), ["active", ACK, "active"]);
    assert_eq!(statuses(&folder, "id,dest,x\n1,SJU,\n1,BQN,\n"), [ACK, "active"], "the two share a fingerprint");
    folder.write("october.csv", flights(90, &["SJU"]));
    assert_eq!(folder.run(&["check", "--fail-on", "active", "--path", "t=october.csv"]).code, 0);
    assert_eq!(folder.run(&["check", "--path", "t=october.csv"]).code, 1);
}

#[test]
fn a_shape_is_covered_only_when_each_of_its_rows_is() {
    for (cap, check) in [(1, NOT_NULL), (100, "{id: c, rule: null_count, field: x}")] {
        let folder = known(cap, check, &[]);
        let last = |failing: &[&str]| statuses(&folder, &flights(1, failing)).pop().unwrap();
        assert_eq!(
            [last(&["SJU"; 5]), last(&["SJU", "SJU", "BQN"]), last(&["SJU", "SJU", ""])],
            [ACK, "active", "active"]
        );
        record(&folder, &flights(1, &["SJU", "BQN", "SJU"]));
        acknowledge(&folder);
        assert_eq!(last(&["SJU", "BQN", "SJU", "SJU", "SJU"]), ACK, "the other row has a decision of its own");
        assert_eq!(last(&["SJU", "SJU", "SJU", "BQN", "SJU"]), "active");
    }
}

#[test]
fn it_ends_with_its_last_day() {
    let folder = known(100, NOT_NULL, &["--until", "2026-01-31"]);
    let on = |now: &str| statuses_with(&folder, &flights(7, &["SJU"]), &["--now", now]);
    assert_eq!([on("2026-01-31T23:59:59Z"), on("2026-02-01T00:00:00Z")], [[ACK], ["active"]]);
    assert_has(&folder.run(&["check", "--now", "2026-02-01"]).stdout, &["ended on 2026-01-31"]);
    folder.run(&["check", "--record"]);
    assert_eq!(listed(&folder, "status"), [ACK]);
    let later = folder.run(&["triage", "list", "--format", "json", "--now", "2026-02-01"]).json();
    assert_eq!((&later["anomalies"][0]["status"], &later["standing"][0]["ended"]), (&"active".into(), &true.into()));
}

#[test]
fn it_covers_no_failure_that_its_rows_do_not_cause() {
    let folder = known(100, "{id: c, rule: null_count, field: x, must_be: {at_least: 5}}", &[]);
    assert_eq!(statuses(&folder, &flights(1, &["SJU"])), ["active"]);
    let folder = known(100, "{id: c, rule: not_null, field: x, on_empty: fail}", &[]);
    assert_eq!(statuses(&folder, "id,dest,x\n"), ["active"]);
    assert_eq!(statuses(&folder, "id,x\n1,\n"), ["active"]);
    assert_has(&folder.run(&["check"]).stdout, &["is not applied", "dest"]);
}

#[test]
fn it_covers_the_groups_whose_failed_rows_it_all_selects() {
    let folder = known(100, "{id: c, rule: not_null, field: x, group_by: [id]}", &[]);
    assert_eq!(statuses(&folder, "id,dest,x\n1,SJU,\n1,BQN,ok\n2,SJU,\n2,BQN,\n3,,\n"), [ACK, "active", "active"]);
}

#[test]
fn it_selects_among_the_rows_of_a_query() {
    let folder = known(100, "{id: c, rule: custom_sql, query: 'SELECT id, dest FROM t WHERE x IS NULL'}", &[]);
    assert_eq!(statuses(&folder, &flights(5, &["SJU", "SJU"])), [ACK]);
    assert_eq!(statuses(&folder, &flights(5, &["SJU", ""])), ["active"]);
}

#[test]
fn it_stays_with_its_variables() {
    let folder = known(100, NOT_NULL, &[]);
    let check = "{id: c, rule: not_null, field: x, filter: \"'${region}' <> ''\"}";
    folder.write("rowcall.yaml", suite(100, "key: [id]", check) + "vars: {region: eu}\n");
    let of = |region: &str| statuses_with(&folder, &flights(1, &["SJU"]), &["--var", region]);
    assert_eq!([of("region=eu"), of("region=us")], [[ACK], ["active"]]);
}

#[test]
fn it_is_listed_withdrawn_and_imported() {
    let folder = Folder::new().with("rowcall.yaml", suite(100, "key: [id]", NOT_NULL));
    record(&folder, &flights(1, &["SJU", "BQN"]));
    let made = folder.run(&["triage", "set", "invalid", "--check", "c", "--where", SJU, "--note", "not in the list"]);
    assert_has(&made.stdout, &["covers 1 of 2 failed rows"]);
    assert_eq!(listed(&folder, "status"), ["invalid", "active"]);
    assert_has(&folder.run(&["triage", "list"]).stdout, &["Standing decisions", "covers 1 ", "note: not in the list"]);
    let baseline = folder.run(&["triage", "export"]).stdout;
    let clone = Folder::new().with("rowcall.yaml", suite(100, "key: [id]", NOT_NULL)).with("known", &baseline);
    assert_has(&clone.run(&["triage", "import", "known"]).stdout, &["Imported 1 decision"]);
    assert_eq!(clone.run(&["triage", "export"]).stdout, baseline);

    set(&clone, &["active", "--check", "c", "--where", SJU]);
    assert_has(&clone.run(&["triage", "import", "known"]).stdout, &["Imported 0"]);
    assert_eq!(statuses(&clone, &flights(1, &["SJU"])), ["active"]);
}

#[test]
fn what_cannot_be_kept_is_refused() {
    let checks = format!("{NOT_NULL}, {{id: n, rule: row_count, group_by: [dest], must_be: {{above: 5}}}}");
    let folder = Folder::new().with("rowcall.yaml", suite(100, "", &checks)).with("t.csv", flights(1, &["SJU"]));
    for (arguments, words) in [
        (&[ACK, "--check", "c", "--where", "dset = 1"][..], "did you mean 'dest'"),
        (&[ACK, "--check", "c", "--check", "n", "--where", SJU], "no failed rows for a condition"),
        (&[ACK, "--check", "c", "--where", SJU, "--until", "2025-12-31"], "is over"),
        (&[ACK, "--check", "c", "--where", SJU, "--until", "31.12.2026"], "year first"),
        (&[ACK, "--check", "c", "--until", "2026-12-31"], "--where"),
        (&[ACK, "--fingerprint", "ab", "--where", SJU], "--where"),
        (&["resolved", "--check", "c", "--where", SJU], "not resolved"),
        (&["active", "--check", "c", "--where", SJU], "has no standing decision"),
    ] {
        let output = folder.run(&[&["triage", "set"], arguments].concat());
        assert_eq!(output.code, 2, "{output:?}");
        assert_has(&output.stderr, &[words]);
    }
    assert!(!folder.join(".rowcall").exists());
}

#[test]
fn format_3_stays_readable() {
    let folder = Folder::new();
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/store-v3");
    for (from, to) in [("state.db", super::store::STORE), ("rowcall.yaml", "rowcall.yaml")] {
        folder.write(to, std::fs::read(fixture.join(from)).unwrap());
    }
    assert_eq!(listed(&folder, "status"), ["invalid", "active"]);
    assert_eq!(
        folder.run(&["triage", "export"]).stdout,
        std::fs::read_to_string(fixture.join("baseline.jsonl")).unwrap()
    );
    assert_eq!(statuses(&folder, &flights(8, &["SJU", "BQN"])), ["invalid", "active"]);
}
