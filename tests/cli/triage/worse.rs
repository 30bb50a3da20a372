//! A decision covers a failure only while it is no worse by any measure, and only on the occasion it was made on.
//! Each case holds in the store and in its exported baseline alike.

use super::{NOT_NULL, acknowledge, listed, record, record_with, recorded, set, statuses, statuses_with, suite, table};
use crate::support::{Folder, assert_has};

const NEXT_DAY: [&str; 2] = ["--now", "2026-01-02T00:00:00Z"];

/// Row 1 has no `x`, and so many others have one.
fn with_good_rows(count: u32) -> String {
    format!("id,x\n1,\n{}", (0..count).map(|id| format!("{},ok\n", id + 2)).collect::<String>())
}

#[test]
fn a_greater_share_of_failing_rows_is_active() {
    for check in [
        "{id: c, rule: null_percentage, field: x}",
        "{id: c, rule: null_count, field: x}",
        "{id: c, rule: not_null, field: x, coverage: 99.9%}",
    ] {
        let folder = recorded(100, check, &with_good_rows(99));
        acknowledge(&folder);
        for (good, status) in [(99, "acknowledged"), (200, "acknowledged"), (98, "active"), (0, "active")] {
            assert_eq!(statuses(&folder, &with_good_rows(good)), [status], "{check} {good}");
        }
    }
}

#[test]
fn a_decision_on_a_row_does_not_cover_the_loss_of_most_others() {
    for check in [NOT_NULL, "{id: c, rule: custom_sql, query: SELECT id FROM t WHERE x IS NULL}"] {
        let folder = recorded(100, check, &with_good_rows(99));
        acknowledge(&folder);
        assert_eq!(statuses(&folder, &with_good_rows(60)), ["acknowledged"]);
        assert_eq!(statuses(&folder, &with_good_rows(0)), ["active"]);
        assert_has(&record(&folder, &with_good_rows(0)).stderr, &["1 new"]);
        assert_eq!(listed(&folder, "status"), ["active"]);
        record(&folder, &with_good_rows(99));
        assert_eq!(listed(&folder, "status"), ["acknowledged"]);
    }
}

#[test]
fn a_value_that_hides_the_data_covers_only_the_same_data() {
    let column = |values: &str| format!("id,x\n{}", values.split(' ').map(|x| format!("1,{x}\n")).collect::<String>());
    for check in [
        "{id: c, rule: average, field: x, must_be: {at_most: 10}}",
        "{id: c, rule: sum, field: x, must_be: {at_most: 10}}",
        "{id: c, rule: custom_sql, returns: number, query: SELECT SUM(x) FROM t, must_be: {at_most: 10}}",
    ] {
        for odd in ["NaN", "inf"] {
            let folder = recorded(100, check, &column(&format!("1.5 {odd} 2.5")));
            acknowledge(&folder);
            assert_eq!(
                statuses_with(&folder, &column(&format!("{odd} 2.5 1.5")), &NEXT_DAY),
                ["acknowledged"],
                "{check}"
            );
            for worse in [format!("1.5 {odd} 99999.5"), format!("1.5 {odd} {odd}")] {
                assert_eq!(statuses(&folder, &column(&worse)), ["active"], "{check} {worse}");
            }
        }
    }
}

#[test]
fn a_sum_whose_values_are_lost_is_not_better() {
    let folder = recorded(100, "{id: c, rule: sum, field: x, must_be: {above: 0}}", "id,x\n1,5\n2,-15\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\n1,5\n2,-6\n"), ["acknowledged"]);
    assert_eq!(statuses(&folder, "id,x\n1,\n2,\n"), ["active"]);
    let at_least = |least: u32| format!("{{id: c, rule: sum, field: x, must_be: {{at_least: {least}}}}}");
    let folder = recorded(100, &at_least(9), "id,x\n1,0\n");
    acknowledge(&folder);
    folder.write("rowcall.yaml", suite(100, "key: [id]", &at_least(5)));
    assert_eq!(statuses(&folder, "id,x\n1,0\n"), ["acknowledged"]);
}

#[test]
fn one_empty_day_does_not_cover_the_next() {
    for (check, empty) in [
        ("{id: c, rule: row_count, must_be: {above: 0}}", "id,x\n"),
        ("{id: c, rule: not_null, field: x, on_empty: fail}", "id,x\n"),
        ("{id: c, rule: row_count_reconciliation, target: {dataset: t, filter: id = 2}}", "id,x\n1,a\n"),
        ("{id: c, rule: row_count, filter: \"CURRENT_DATE > DATE '2000-01-01'\", must_be: {above: 5}}", "id,x\n1,a\n"),
    ] {
        let folder = recorded(100, check, empty);
        acknowledge(&folder);
        assert_eq!(statuses_with(&folder, empty, &["--now", "2026-01-01T23:00:00Z"]), ["acknowledged"], "{check}");
        assert_eq!(statuses_with(&folder, empty, &NEXT_DAY), ["active"], "{check}");
    }
}

const OLD_ROWS: &str = "id,x\n1,2025-12-01\n2,2025-12-02\n";

/// Its computed fields read the clock and the variable `day`, the second of each through the first.
fn with_time_in_computed_fields(cap: usize, check: &str, flags: &[&str]) -> Folder {
    let dataset = "key: [id]\n    computed: {cutoff: CURRENT_DATE, late: x < cutoff, \
        load: \"DATE '${day}'\", early: x < load}";
    let folder = Folder::new().with("rowcall.yaml", suite(cap, dataset, check) + "vars: {day: 2025-12-10}\n");
    record_with(&folder, OLD_ROWS, flags);
    set(&folder, &[&["acknowledged", "--check", "c"], flags].concat());
    folder
}

#[track_caller]
fn assert_all(statuses: &[String], expected: &str, check: &str) {
    assert!(!statuses.is_empty() && statuses.iter().all(|status| status == expected), "{check}: {statuses:?}");
}

#[test]
fn a_check_that_reads_the_clock_is_decided_for_one_day() {
    for (cap, check) in [
        (100, "custom_sql, query: SELECT MAX(x) AS m FROM t HAVING MAX(x) < CURRENT_DATE"),
        (100, "custom_sql, returns: number, query: SELECT COUNT(*) FROM t WHERE x = TODAY(), must_be: {above: 0}"),
        (100, "expression, expression: x >= CURRENT_DATE"),
        (1, "expression, expression: NOT late"),
        (100, "expression, expression: NOT late, group_by: [id]"),
        (100, "row_count, filter: late, must_be: {above: 5}"),
        (1, "row_count, filter: late, group_by: [id], must_be: {above: 5}"),
        (100, "unique_count, field: id, filter: late, must_be: {above: 5}"),
        (100, "row_count_reconciliation, target: {dataset: t, filter: id = 1 AND x < CURRENT_DATE}"),
    ] {
        let folder = with_time_in_computed_fields(cap, &format!("{{id: c, rule: {check}}}"), &[]);
        assert_all(&statuses_with(&folder, OLD_ROWS, &["--now", "2026-01-01T23:00:00Z"]), "acknowledged", check);
        assert_all(&statuses_with(&folder, OLD_ROWS, &NEXT_DAY), "active", check);
        record_with(&folder, OLD_ROWS, &NEXT_DAY);
        assert_all(&listed(&folder, "status"), "active", check);
        acknowledge(&folder);
        assert_all(&statuses_with(&folder, OLD_ROWS, &NEXT_DAY), "acknowledged", check);
    }
}

#[test]
fn a_row_keeps_its_decision_where_the_clock_does_not_test_it() {
    for check in ["expression, expression: id > 1", "expression, expression: id > 1, filter: late AND early"] {
        let folder = with_time_in_computed_fields(100, &format!("{{id: c, rule: {check}}}"), &[]);
        let later = [&NEXT_DAY[..], &["--var", "day=2025-12-11"]].concat();
        assert_eq!(statuses_with(&folder, OLD_ROWS, &later), ["acknowledged"], "{check}");
    }
}

#[test]
fn a_check_that_reads_a_dated_variable_is_decided_for_that_date() {
    let [first, second] = ["day=2025-12-11", "day=2025-12-12"].map(|day| ["--var", day]);
    for check in [
        "custom_sql, query: \"SELECT COUNT(*) AS n FROM t WHERE x = '${day}' HAVING COUNT(*) = 0\"",
        "expression, expression: \"x >= '${day}'\"",
        "expression, expression: NOT early",
        "unique_count, field: id, filter: early, must_be: {above: 5}",
    ] {
        let folder = with_time_in_computed_fields(100, &format!("{{id: c, rule: {check}}}"), &first);
        assert_all(&statuses_with(&folder, OLD_ROWS, &first), "acknowledged", check);
        assert_all(&statuses_with(&folder, OLD_ROWS, &second), "active", check);
    }
}

#[test]
fn one_outage_does_not_cover_a_shorter_one_later() {
    let folder = recorded(100, "{id: c, rule: freshness, field: x, max_age: 1h}", OLD_ROWS);
    acknowledge(&folder);
    assert_eq!(statuses(&folder, OLD_ROWS), ["acknowledged"]);
    for now in ["2026-01-01T12:00:00Z", "2026-01-20T00:00:00Z"] {
        assert_eq!(statuses_with(&folder, "id,x\n1,2026-01-01\n", &["--now", now]), ["active"]);
    }
}

#[test]
fn sides_that_are_further_apart_by_number_or_by_share_are_active() {
    // The target lacks the second row.
    let sides = |both: u32, lost: u32| format!("id,x,shop\n1,{both},a\n2,{lost},a\n");
    for setting in ["max_difference: 0", "max_difference: 0.1%", "group_by: [shop]"] {
        let check =
            format!("{{id: c, rule: sum_reconciliation, field: x, target: {{dataset: t, filter: id = 1}}, {setting}}}");
        let folder = recorded(100, &check, &sides(895, 5));
        acknowledge(&folder);
        for (both, lost, status) in
            [(895, 5, "acknowledged"), (999, 4, "acknowledged"), (1, 5, "active"), (9000, 40, "active")]
        {
            assert_eq!(statuses(&folder, &sides(both, lost)), [status], "{setting} {both} {lost}");
        }
    }
}

fn folder_of_files(check: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new().with("rowcall.yaml", suite(100, "key: [id]", check).replace("t.csv", "parts"));
    for (name, content) in files {
        folder.write(&format!("parts/{name}"), content);
    }
    folder.run(&["check", "--record"]);
    acknowledge(&folder);
    folder
}

#[test]
fn a_schema_fault_covers_no_other_file_and_no_other_type() {
    let check = "{id: c, rule: schema, columns: {x: integer}}";
    for (name, later) in [("a.csv", "id\n1\n"), ("c.csv", "id\n3\n")] {
        let folder = folder_of_files(check, &[("a.csv", "id,x\n1,1\n"), ("b.csv", "id\n2\n")]);
        let gate = || folder.run(&["check", "--fail-on", "active"]).code;
        folder.write("parts/d.csv", "id,x\n4,1\n");
        assert_eq!(gate(), 0);
        std::fs::remove_file(folder.join("parts/d.csv")).unwrap();
        folder.write(&format!("parts/{name}"), later);
        assert_eq!(gate(), 1, "{name}");
    }
    let folder = recorded(100, check, "id,x\n1,1.5\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\n1,2.5\n"), ["acknowledged"]);
    assert_eq!(statuses(&folder, "id,x\n1,abc\n"), ["active"]);
}

#[test]
fn no_decision_hides_another_unread_file_from_a_strict_gate() {
    let (failing, passing) = (("a.csv", "id,x\n1,\n"), ("a.csv", "id,x\n1,ok\n"));
    for (check, files) in [
        (NOT_NULL, &[failing][..]),
        ("{id: c, rule: null_count, field: x}", &[failing][..]),
        (NOT_NULL, &[passing, ("b.csv.bz2", "xx")][..]),
    ] {
        let folder = folder_of_files(check, files);
        let gates = || {
            [&[][..], &["--strict"][..]]
                .map(|flags| folder.run(&[&["check", "--fail-on", "active"], flags].concat()).code)
        };
        assert_eq!(gates(), [0, 0], "{check}");
        folder.write("parts/c.csv.bz2", "xx");
        assert_eq!(gates(), [0, 1], "{check}");
    }
}

#[test]
fn a_failure_that_has_rows_to_show_stays_covered_on_later_days() {
    for check in [NOT_NULL, "{id: c, rule: row_count, must_be: {above: 50}}", "{id: c, rule: null_count, field: x}"] {
        let folder = recorded(100, check, &table(&[2]));
        acknowledge(&folder);
        assert_eq!(statuses_with(&folder, &table(&[2]), &NEXT_DAY), ["acknowledged"], "{check}");
    }
}

#[test]
fn texts_that_spell_one_number_are_different_rows() {
    let rows = |key: &str| format!("id,x\nfirst,ok\n{key},\n");
    for (cap, check) in [(100, NOT_NULL), (0, NOT_NULL), (100, "{id: c, rule: null_count, field: x}")] {
        for (decided, other) in [("1.10", "1.1"), ("1.1", "1.10"), ("0", "0.0"), ("True", "true")] {
            let folder = recorded(cap, check, &rows(decided));
            acknowledge(&folder);
            assert_eq!(statuses(&folder, &rows(decided)), ["acknowledged"], "{check} {decided}");
            assert_eq!(statuses(&folder, &rows(other)), ["active"], "{check} {decided}");
        }
    }
    let folder = recorded(100, NOT_NULL, &rows("1.10"));
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\nfirst,ok\n1.1,\n1.10,\n"), ["active", "acknowledged"]);
}

#[test]
fn keys_that_are_read_as_one_number_are_different_rows() {
    let rows = |key: &str, other: &str| format!("id,x\n{other},ok\n{key},\n");
    for (cap, check) in [(100, NOT_NULL), (0, NOT_NULL), (100, "{id: c, rule: null_count, field: x}")] {
        for (decided, later) in [("1.10", "1.1"), ("1.1", "1.10")] {
            let folder = recorded(cap, check, &rows(decided, "1.9"));
            acknowledge(&folder);
            assert_eq!(statuses(&folder, &rows(decided, "1.20")), ["acknowledged"], "{check} {decided}");
            assert_eq!(statuses(&folder, &rows(later, "1.9")), ["active"], "{check} {decided}");
        }
    }
}

#[test]
fn a_spelling_past_the_cap_keeps_its_decision() {
    let folder = recorded(1, NOT_NULL, "id,x\na,\n1.10,\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\na,ok\n1.1,\n"), ["active"]);
    for _ in 0..2 {
        record(&folder, "id,x\na,ok\n1.10,\n");
        assert_eq!(statuses(&folder, "id,x\na,ok\n1.10,\n"), ["acknowledged"]);
    }
    assert_eq!(statuses(&folder, "id,x\na,ok\n1.1,\n"), ["active"]);
}

#[test]
fn a_field_that_highlight_leaves_out_still_counts() {
    let check = "{id: c, rule: expression, expression: x <= id, highlight: [id]}";
    let folder = recorded(100, check, "id,x\n10,11\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\n10,11\n"), ["acknowledged"]);
    assert_eq!(statuses(&folder, "id,x\n10,99999\n"), ["active"]);
}

#[test]
fn more_rows_with_a_value_that_must_not_occur_are_active() {
    let check = "{id: c, rule: unique_count, field: x, filter: x <> 'ok', must_be: {equal: 0}}";
    let folder = recorded(100, check, "id,x\n1,odd\n2,ok\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\n1,odd\n2,ok\n3,ok\n"), ["acknowledged"]);
    assert_eq!(statuses(&folder, "id,x\n1,odd\n2,odd\n"), ["active"]);
}

#[test]
fn a_decision_on_a_gap_does_not_cover_a_wider_one() {
    let rows = |values: &str| values.split(' ').fold("id,x,g\n".to_owned(), |csv, x| format!("{csv}{x},{x},a\n"));
    for (cap, more) in [(100, ""), (0, ""), (100, ", group_by: [g]"), (100, ", filter: x > 0")] {
        let folder = recorded(cap, &format!("{{id: c, rule: sequence, field: x{more}}}"), &rows("1 2 3 5 6"));
        acknowledge(&folder);
        assert_eq!(statuses(&folder, &rows("2 3 5 6 7")), ["acknowledged"], "{cap} {more}");
        assert_eq!(statuses(&folder, &rows("1 2 5 6 7")), ["active"], "{cap} {more}");
    }
    let months = |days: &str| days.split(' ').fold("id,x\n".to_owned(), |csv, day| format!("{csv}{day},2025-{day}\n"));
    let folder = recorded(100, "{id: c, rule: sequence, field: x, step: 1mo}", &months("01-31 02-28 04-30"));
    acknowledge(&folder);
    assert_eq!(statuses(&folder, &months("01-31 02-27 04-30")), ["acknowledged"]);
    assert_eq!(statuses(&folder, &months("01-31 04-30 05-31")), ["active"]);
}

#[test]
fn a_decision_on_a_repeated_key_does_not_cover_more_copies() {
    for cap in [100, 0] {
        let suite = suite(cap, "key: [id]", "{id: c, rule: data_diff, target: {dataset: u}}")
            + "  u: {query: SELECT DISTINCT * FROM t}\n";
        let folder = Folder::new().with("rowcall.yaml", suite);
        record(&folder, "id,x\n1,a\n1,a\n2,b\n");
        acknowledge(&folder);
        assert_eq!(statuses(&folder, "id,x\n3,c\n1,a\n1,a\n"), ["acknowledged"]);
        assert_eq!(statuses(&folder, "id,x\n1,a\n1,a\n1,a\n2,b\n"), ["active"]);
    }
}

#[test]
fn a_decision_on_a_querys_row_keeps_to_its_day_and_its_file() {
    let with_query = |query: &str| {
        let check = "{id: c, rule: range, field: n, must_be: {at_least: 5}}";
        let suite =
            format!("version: 1\ndatasets:\n  t: {{path: t.csv}}\n  q: {{query: '{query}', checks: [{check}]}}\n");
        Folder::new().with("rowcall.yaml", suite)
    };
    let (folder, csv) = (with_query("SELECT COUNT(*) AS n FROM t WHERE x = CURRENT_DATE"), "id,x\n1,2025-01-01\n");
    record(&folder, csv);
    acknowledge(&folder);
    assert_eq!([statuses(&folder, csv), statuses_with(&folder, csv, &NEXT_DAY)], [["acknowledged"], ["active"]]);

    let folder = with_query("SELECT COUNT(*) AS n FROM t").with("2025-12-01.csv", csv).with("2025-12-02.csv", csv);
    folder.run(&["check", "--record", "--path", "t=2025-12-01.csv"]);
    set(&folder, &["acknowledged", "--check", "c", "--path", "t=2025-12-01.csv"]);
    let code = |path| folder.run(&["check", "--fail-on", "active", "--path", path]).code;
    assert_eq!([code("t=2025-12-01.csv"), code("t=2025-12-02.csv")], [0, 1]);
}

#[test]
fn a_metrics_decision_goes_by_its_value_and_not_only_by_its_bound() {
    let at_least = |bound: u32| format!("{{id: c, rule: row_count, must_be: {{at_least: {bound}}}}}");
    let folder = recorded(100, &at_least(100), &with_good_rows(59));
    acknowledge(&folder);
    folder.write("rowcall.yaml", suite(100, "key: [id]", &at_least(70)));
    assert_eq!([59, 40].map(|rows| statuses(&folder, &with_good_rows(rows))), [["acknowledged"], ["active"]]);

    let check = "{id: c, rule: sum, field: x, every: day, must_change: {at_most: 10%}}";
    let folder = Folder::new().with("rowcall.yaml", suite(100, "time: day", check));
    let ending_at = |total: u32| format!("day,x\n2025-12-01,0\n2025-12-02,{total}\n");
    record(&folder, &ending_at(5));
    acknowledge(&folder);
    assert_eq!([5, 5000].map(|total| statuses(&folder, &ending_at(total))), [["acknowledged"], ["active"]]);
}

#[test]
fn a_decision_on_a_dependency_goes_by_what_determines_the_field() {
    let rows = |zip: u32| format!("id,zip,x\n1,{zip},B\n2,1,A\n3,1,A\n4,2,C\n5,2,C\n");
    let folder = recorded(100, "{id: c, rule: dependency, field: x, determined_by: [zip]}", &rows(1));
    acknowledge(&folder);
    assert_eq!([1, 2].map(|zip| statuses(&folder, &rows(zip))), [["acknowledged"], ["active"]]);
}

#[test]
fn a_decision_on_a_short_load_does_not_cover_a_later_one() {
    let folder = recorded(100, "{id: c, rule: row_count, must_be: {at_least: 100}}", &with_good_rows(50));
    acknowledge(&folder);
    assert_eq!(statuses(&folder, &with_good_rows(60)), ["acknowledged"]);
    let later = [50, 60].map(|rows| statuses_with(&folder, &with_good_rows(rows), &NEXT_DAY));
    assert_eq!(later, [["acknowledged"], ["active"]]);
}

#[test]
fn a_decision_on_a_repeat_does_not_cover_a_gap() {
    let folder = recorded(100, "{id: c, rule: sequence, field: x}", "id,x\n1,1\n2,2\n3,3\n4,3\n");
    acknowledge(&folder);
    assert_eq!(statuses(&folder, "id,x\n1,1\n2,2\n3,3\n4,3\n"), ["acknowledged"]);
    assert_eq!(statuses(&folder, "id,x\n1,0\n2,1\n4,3\n"), ["active"]);
}

#[test]
fn a_count_of_forbidden_rows_covers_only_the_same_rows() {
    for bound in ["equal: 0", "below: 1"] {
        let check = format!("{{id: c, rule: row_count, filter: x < 0, must_be: {{{bound}}}}}");
        let folder = recorded(100, &check, "id,x\n1,-5\n2,5\n");
        acknowledge(&folder);
        assert_eq!(statuses_with(&folder, "id,x\n1,-5\n2,6\n3,7\n", &NEXT_DAY), ["acknowledged"]);
        assert_eq!(statuses(&folder, "id,x\n1,5\n2,-5\n"), ["active"]);
    }
}
