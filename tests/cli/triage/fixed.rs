//! Fixes that leave no rows behind, after which a failure is a new one.

use super::{NOT_NULL, acknowledge, record, recorded, statuses, table};
use crate::support::Folder;

#[test]
fn an_empty_table_is_the_fix_where_there_must_be_no_rows() {
    let folder = recorded(100, "{id: c, rule: row_count, must_be: {equal: 0}, on_empty: pass}", "id,x\n1,1\n2,2\n");
    acknowledge(&folder);
    record(&folder, "id,x\n");
    assert_eq!(statuses(&folder, "id,x\n3,3\n"), ["active"]);
}

#[test]
fn a_group_that_had_too_many_rows_is_fixed_by_having_none() {
    let check = "{id: c, rule: row_count, filter: x < 0, group_by: [id], must_be: {equal: 0}}";
    let folder = recorded(100, check, "id,x\n1,-1\n2,2\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\n1,-1\n2,2\n"), ["acknowledged"]);
    record(&folder, "id,x\n1,1\n2,2\n");
    assert_eq!(statuses(&folder, "id,x\n1,-999\n2,2\n"), ["active"]);
}

#[test]
fn a_decision_on_a_bound_does_not_cover_a_change() {
    let check = "{id: c, rule: average, field: x, must_be: {at_most: 100}, must_change: {at_least: -20%}}";
    let folder = recorded(100, check, "id,x\n1,200\n");
    acknowledge(&folder);
    let gate = |csv: &str| {
        folder.write("t.csv", csv);
        folder.run(&["check", "--fail-on", "active", "--now", "2026-01-01T06:00:00Z"]).code
    };
    assert_eq!([gate("id,x\n1,190\n"), gate("id,x\n1,101\n")], [0, 1]);
}

#[test]
fn a_fix_ends_a_baselines_line_for_longer_than_its_runs_are_kept() {
    let origin = recorded(100, NOT_NULL, &table(&[2]));
    acknowledge(&origin);
    let folder = Folder::new()
        .with("rowcall.yaml", std::fs::read(origin.join("rowcall.yaml")).unwrap())
        .with("known", origin.run(&["triage", "export"]).stdout);
    let gate = |failing: &[u32]| {
        folder.write("t.csv", table(failing));
        folder.run(&["check", "--record", "--baseline", "known", "--fail-on", "active"]).code
    };
    assert_eq!([gate(&[2]), gate(&[])], [0, 0]);
    let later_runs = "WITH RECURSIVE runs(run) AS (SELECT 3 UNION ALL SELECT run + 1 FROM runs WHERE run < 250)
        INSERT INTO results SELECT 'rowcall.yaml', 'c', run, 0, 'pass', 0, '', '' FROM runs";
    rusqlite::Connection::open(folder.join(".rowcall/state.db")).unwrap().execute_batch(later_runs).unwrap();
    assert_eq!([gate(&[]), gate(&[2])], [0, 1]);
}
