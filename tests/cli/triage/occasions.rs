//! Failures that look alike on other data, so that a decision must not outlast its occasion.

use super::{acknowledge, record, recorded, statuses, statuses_with};
use crate::support::Folder;

const NEXT_DAY: [&str; 2] = ["--now", "2026-01-02T00:00:00Z"];

#[test]
fn a_clock_in_the_filter_of_what_is_summed_up_or_looked_in_ends_a_decision() {
    let (today, csv) = ("filter: day >= CURRENT_DATE", "id,day\n1,2025-12-31\n2,2026-01-02\n");
    for datasets in [
        format!(
            "t: {{path: t.csv, {today}}}, \
             q: {{query: SELECT COUNT(*) AS n FROM t, checks: [{{id: c, rule: range, field: n, must_be: {{above: 5}}}}]}}"
        ),
        format!("t: {{path: t.csv, checks: [{{id: c, rule: reference, field: id, target: {{dataset: t, {today}}}}}]}}"),
    ] {
        let folder = Folder::new().with("rowcall.yaml", format!("version: 1\ndatasets: {{{datasets}}}\n"));
        record(&folder, csv);
        acknowledge(&folder);
        assert_eq!(statuses(&folder, csv), ["acknowledged"]);
        assert_eq!(statuses_with(&folder, csv, &NEXT_DAY), ["active"], "{datasets}");
    }
}

#[test]
fn a_sum_of_zero_and_a_groups_forbidden_rows_are_covered_for_one_day() {
    for (check, later) in [
        ("{id: c, rule: sum, field: x, must_be: {above: 0}}", "id,x\n7,\n"),
        ("{id: c, rule: row_count, filter: x <= 0, group_by: [id], must_be: {equal: 0}}", "id,x\n1,-9\n"),
    ] {
        let folder = recorded(100, check, "id,x\n1,0\n");
        acknowledge(&folder);
        assert_eq!(statuses(&folder, "id,x\n1,0\n"), ["acknowledged"]);
        assert_eq!(statuses_with(&folder, later, &NEXT_DAY), ["active"], "{check}");
    }
}

#[test]
fn a_count_that_may_be_one_is_not_of_forbidden_rows() {
    for (bound, status) in [("at_most: 1", "acknowledged"), ("below: 1", "active")] {
        for groups in ["", ", group_by: [id]"] {
            let check = format!("{{id: c, rule: row_count, must_be: {{{bound}}}{groups}}}");
            let folder = recorded(100, &check, "id,x\n1,1\n1,2\n1,3\n");
            acknowledge(&folder);
            assert_eq!(statuses_with(&folder, "id,x\n1,8\n1,9\n", &NEXT_DAY), [status], "{check}");
        }
    }
}

#[test]
fn a_decision_on_unjudged_groups_does_not_cover_more_of_them() {
    let folder = recorded(100, "{id: c, rule: not_null, field: x, group_by: [id], min_rows: 5}", "id,x\n1,1\n");
    acknowledge(&folder);
    assert_eq!(statuses_with(&folder, "id,x\n1,1\n", &["--strict"]), ["acknowledged"]);
    assert_eq!(statuses_with(&folder, "id,x\n1,\n2,\n", &["--strict"]), ["active"]);
}

#[test]
fn a_decided_new_value_hides_no_other_that_is_new_or_gone() {
    let table = |last_day: &str| {
        let day = |day: usize| {
            let values = Vec::from_iter(if day == 20 { last_day } else { "web app shop" }.split(' '));
            (0..300).map(move |row| format!("{},2025-12-{day:02},{}\n", 1000 * day + row, values[row % values.len()]))
        };
        format!("id,day,x\n{}", (1..=20).flat_map(day).collect::<String>())
    };
    let suite = "version: 1\ndatasets: {t: {path: t.csv, time: day, checks: [{id: c, rule: monitor, fields: [x], recent: 1d}]}}";
    let (folder, decided) = (Folder::new().with("rowcall.yaml", suite), "web web app app shop shop tel tel tel tel");
    record(&folder, &table(decided));
    acknowledge(&folder);
    assert_eq!(statuses(&folder, &table(decided)), ["acknowledged"]);
    for worse in ["web app shop shop fax fax tel tel tel tel", "web web web web shop shop tel tel tel tel"] {
        assert_eq!(statuses(&folder, &table(worse)), ["active"], "{worse}");
    }
}
