//! A decision goes by the rows that it was made on, where the numbers and the flags stay the same.

use super::{acknowledge, record, statuses, suite};
use crate::support::Folder;

fn decided(cap: usize, dataset: &str, check: &str, csv: &str) -> Folder {
    let folder = Folder::new().with("rowcall.yaml", suite(cap, &format!("key: [id]\n    {dataset}"), check));
    record(&folder, csv);
    acknowledge(&folder);
    folder
}

#[test]
fn a_decision_on_a_computed_flag_ends_when_the_fields_behind_it_change() {
    let rows = |total: &str, note: &str| format!("id,total,note\n1,{total},{note}\n2,5,b\n");
    let computed = "computed: {low: total < 0, bad: low OR id < 0}";
    for (cap, check) in [
        (100, "{id: c, rule: expression, expression: NOT bad}"),
        (0, "{id: c, rule: valid_values, field: low, allowed: [false]}"),
        (100, "{id: c, rule: expression, expression: NOT bad, group_by: [id]}"),
    ] {
        let folder = decided(cap, computed, check, &rows("-1", "a"));
        assert_eq!(statuses(&folder, &rows("-1.0", "edited")), ["acknowledged"], "{check}");
        assert_eq!(statuses(&folder, &rows("-9999", "a")), ["active"], "{check}");
        record(&folder, &rows("-9999", "a"));
        assert_eq!(statuses(&folder, &rows("-9999", "a")), ["active"], "{check}");
    }
}

#[test]
fn a_decision_on_a_group_covers_no_other_rows_of_it() {
    // Shop a has ids 1 to 4, on one day. Shop b always lacks the `x` of its row 5.
    let rows = |missing: &[u32]| {
        let row = |id: u32| {
            let (shop, day) = if id < 5 { ("a", 1) } else { ("b", 2) };
            format!(
                "{id},{shop},2025-12-0{day} 23:30:00,{}\n",
                if id == 5 || missing.contains(&id) { "" } else { "ok" }
            )
        };
        format!("id,shop,at,x\n{}", (1..=6).map(row).collect::<String>())
    };
    for check in [
        "rule: not_null, group_by: [shop]",
        "rule: null_count, every: day",
        "rule: not_null, every: hour, group_by: [shop]",
    ] {
        let time = "time: {field: at, timezone: Asia/Kolkata}";
        let folder = decided(100, time, &format!("{{id: c, field: x, {check}}}"), &rows(&[1, 2]));
        assert_eq!(statuses(&folder, &rows(&[2])), ["acknowledged", "acknowledged"], "{check}");
        assert_eq!(statuses(&folder, &rows(&[2, 3])), ["active", "acknowledged"], "{check}");
    }
    let folder = decided(0, "", "{id: c, rule: not_null, field: x, group_by: [shop]}", &rows(&[1, 2]));
    assert_eq!([statuses(&folder, &rows(&[1, 2])), statuses(&folder, &rows(&[2, 3]))], [["acknowledged"], ["active"]]);
}

#[test]
fn a_decision_on_a_groups_duplicates_covers_no_other_values() {
    let rows =
        |value: &str| format!("id,day,x\n1,2025-12-01,{value}\n2,2025-12-01,{value}\n3,2025-12-02,z\n4,2025-12-02,z\n");
    let folder = decided(100, "time: day", "{id: c, rule: duplicate_count, field: x, every: day}", &rows("p"));
    assert_eq!(statuses(&folder, &rows("p")), ["acknowledged", "acknowledged"]);
    assert_eq!(statuses(&folder, &rows("q")), ["active", "acknowledged"]);
}
