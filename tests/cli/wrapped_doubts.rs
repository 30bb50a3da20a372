//! A doubt holds wherever the doubtful test is written: in a target, a `CASE`, a group or a filter that skips files.

use crate::doubtful_passes::outcome;
use crate::near_misses::assert_statuses;
use crate::support::{Folder, assert_has};

const FILLED: &str = "rule: not_null, field: v";

fn statuses(folder: &Folder, datasets: &str) -> Vec<String> {
    folder.write("rowcall.yaml", format!("version: 1\ndatasets:\n{datasets}"));
    let report = folder.report();
    report["checks"].as_array().unwrap().iter().map(|check| check["status"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_filter_of_a_targets_dataset_is_doubted_like_its_own() {
    let folder = Folder::new().with("t.csv", "id,v\n1,5\n");
    folder.write("u.csv", "id,at,v\n1,2025-01-30 09:00,5\n2,2025-01-31 09:00,7\n");
    for (last_day, status) in [("2025-01-31", "warn"), ("2025-01-30 23:59", "pass")] {
        let datasets = format!(
            "  u: {{path: u.csv, filter: \"at <= '{last_day}'\"}}\n  t:\n    path: t.csv\n    checks:\n    \
             - {{rule: row_count_reconciliation, target: {{dataset: u}}}}\n    \
             - {{rule: sum_reconciliation, field: v, target: {{dataset: u}}}}\n    \
             - {{rule: reference, field: id, target: {{dataset: u}}}}\n"
        );
        assert_eq!(statuses(&folder, &datasets), [status, status, "pass"]);
    }
}

#[test]
fn a_renamed_column_is_doubted_under_any_rule() {
    let folder = Folder::new().with("t/1.csv", "id,v,w\n1,,a\n2,5,a\n").with("t/2.csv", "id,value,w\n3,7,b\n");
    folder.write("u.jsonl", r#"{"id":1,"w":"a"} {"id":2,"v":5,"w":"a"} {"id":3,"w":"b"}"#);
    let checks = [
        "rule: expression, expression: v IS NULL OR id = 2",
        "rule: dependency, field: w, determined_by: [v]",
        "rule: format, field: v, is: integer",
        "rule: data_diff, key: [id], target: {dataset: u}",
    ];
    assert_statuses(&folder, "path: t", &checks.map(|check| (check, "warn")));
    assert_statuses(&folder, "path: t, read: {types: {v: integer}}", &checks.map(|check| (check, "pass")));
}

#[test]
fn a_dropped_column_is_doubted_unless_the_check_allows_for_null() {
    let folder = Folder::new().with("t/1.csv", "id,v\n1,5\n").with("t/2.csv", "id\n3\n");
    let cases =
        [("rule: format, field: v, is: integer", "warn"), ("rule: expression, expression: v IS NULL OR v > 0", "pass")];
    assert_statuses(&folder, "path: t", &cases);
}

#[test]
fn a_partition_that_the_filter_just_misses_is_seen() {
    for (folders, filter, status) in [
        (["k=EU", "k=us"], "k IN ('eu', 'us')", "warn"),
        (["k=EU", "k=us"], "k = 'us'", "pass"),
        (["k=EU", "k=us"], "TRIM(k) IN ('eu', 'us')", "warn"),
        (["k=07", "k=10"], "k IN ('7', '10')", "warn"),
    ] {
        let [missed, kept] = folders.map(|name| format!("t/{name}/a.csv"));
        let folder = Folder::new().with(&missed, "id,v\n1,\n").with(&kept, "id,v\n2,5\n");
        assert_statuses(&folder, &format!("path: t, filter: \"{filter}\""), &[(FILLED, status)]);
    }
}

#[test]
fn a_partition_that_is_just_missed_stays_unopened() {
    let folder = Folder::new().with("t/k=eu/a.csv", "id,v\n1,5\n").with("t/k=EU/a.csv", "id,v\n\"cut off");
    assert_statuses(&folder, "path: t, filter: k = 'eu'", &[(FILLED, "pass")]);
    folder.write("t/k=US/a.csv", "id,v\n\"cut off");
    for (read, status) in [("", "warn"), ("types: {k: text}", "pass")] {
        assert_statuses(
            &folder,
            &format!("path: t, filter: \"k IN ('eu', 'us')\", read: {{{read}}}"),
            &[(FILLED, status)],
        );
    }
}

#[test]
fn an_older_partition_does_not_vouch_for_todays_spelling() {
    let files = ["t/day=1/k=EU/a.csv", "t/day=2/k=eu/a.csv", "t/day=2/k=US/a.csv"];
    let folder = files.iter().fold(Folder::new(), |folder, name| folder.with(name, "v\n1\n"));
    assert_statuses(&folder, "path: t, filter: \"k IN ('EU', 'US') AND day = 2\"", &[(FILLED, "warn")]);
}

#[test]
fn a_local_time_is_doubted_when_it_is_truncated() {
    let folder = Folder::new().with("t.csv", "at,v\n2025-02-01 00:30,\n2025-02-01 09:00,1\n");
    let check = format!("{FILLED}, filter: \"DATE_TRUNC('day', at) = '2025-02-01'\"");
    assert_statuses(&folder, "path: t.csv, read: {timezone: Europe/Berlin}", &[(&check, "warn")]);
}

#[test]
fn a_case_does_not_hide_a_number_that_a_cast_has_lost() {
    let folder = Folder::new().with("t.csv", "v\n\"-1,250.00\"\nn.a.\n5\n");
    let count = |first: &str| {
        format!(
            "rule: custom_sql, must_be: {{equal: 0}}, query: \"SELECT SUM(CASE {first} WHEN TRY_CAST(v AS DOUBLE) < 0 \
             THEN 1 ELSE 0 END) FROM t\", returns: number"
        )
    };
    assert_statuses(&folder, "path: t.csv", &[(&count(""), "warn"), (&count("WHEN v LIKE '%,%' THEN 0"), "pass")]);
    let read_again = count("").replace("ELSE 0", "ELSE COALESCE(0 * TRY_CAST(REPLACE(v, ',', '') AS DOUBLE), 0)");
    assert_statuses(&folder, "path: t.csv", &[(&read_again, "pass")]);
    assert_statuses(&folder, "path: t.csv", &[(&count("").replace("ELSE 0", "ELSE IF(v = '', 1, 0)"), "warn")]);
}

#[test]
fn a_default_does_not_hide_a_number_that_a_cast_has_lost() {
    let folder = Folder::new().with("t.csv", "v\n\"1,250.00\"\nn.a.\n5\n");
    let check =
        |choices: &str| format!("rule: expression, expression: \"COALESCE(TRY_CAST(v AS DOUBLE), {choices}) >= 0\"");
    let read_again = check("TRY_CAST(REPLACE(v, ',', '') AS DOUBLE), 0");
    assert_statuses(&folder, "path: t.csv", &[(&check("0"), "warn"), (&read_again, "pass")]);
    assert_statuses(&Folder::new().with("t.csv", "v\nn.a.\n5\n"), "path: t.csv", &[(&check("0"), "pass")]);
}

#[test]
fn letter_case_is_doubted_in_any_clause_and_inside_a_function() {
    let folder = Folder::new().with("t.csv", "id,s,v\n1,paid,\n");
    for filter in ["TRIM(s)", "COALESCE(s, '')", "LOWER(s)"] {
        assert_statuses(&folder, "path: t.csv", &[(&format!("{FILLED}, filter: \"{filter} = 'Paid'\""), "warn")]);
    }
    for (query, status) in [
        ("SELECT s FROM t GROUP BY s HAVING s = 'Paid' AND COUNT(v) = 0", "warn"),
        (
            "SELECT * FROM (SELECT *, RANK() OVER (ORDER BY id) n FROM t) WHERE n = 1 AND s = 'Paid' AND v IS NULL",
            "warn",
        ),
        ("SELECT * FROM t WHERE s = 'Paid'", "pass"),
    ] {
        assert_statuses(&folder, "path: t.csv", &[(&format!("rule: custom_sql, query: \"{query}\""), status)]);
    }
}

#[test]
fn a_day_is_cut_off_in_text_and_in_a_group_too() {
    let folder = Folder::new().with("t.csv", "at,v\n2025-01-31 09:00,\n");
    let latest = "rule: custom_sql, query: SELECT v FROM t GROUP BY v HAVING MAX(at) <= '2025-01-31'";
    assert_statuses(&folder, "path: t.csv", &[(latest, "warn")]);
    for (filter, status) in
        [("at <= '2025-01-31'", "warn"), ("at = '2025-01-31'", "warn"), ("at < '2025-01-31'", "pass")]
    {
        let check = format!("{FILLED}, filter: \"{filter}\"");
        assert_statuses(&folder, "path: t.csv, read: {types: {at: text}}", &[(&check, status)]);
    }
    folder.write("t.csv", "at,v\n2025-01-31-preview,\nnone,1\n");
    assert_statuses(
        &folder,
        "path: t.csv, read: {types: {at: text}}",
        &[(&format!("{FILLED}, filter: at = '2025-01-31'"), "pass")],
    );
}

#[test]
fn a_join_of_times_to_dates_is_doubted_by_the_times_alone() {
    let join = "rule: custom_sql, query: SELECT t.* FROM t JOIN u ON t.at = u.day";
    for (time, status) in [("10:00", "warn"), ("00:00", "pass")] {
        let folder = Folder::new().with("t.csv", format!("at\n2025-03-02 {time}\n"));
        folder.write("u.jsonl", r#"{"day": "2025-03-01"}"#);
        let of_others = format!("{join} WHERE t.at > '2025-03-03'");
        assert_statuses(&folder, "path: t.csv", &[(join, status), (&of_others, "pass")]);
    }
}

#[test]
fn repeated_values_are_counted_with_a_doubt_about_zeros() {
    let check = "rule: duplicate_count, field: v, must_be: {equal: 0}";
    for (other, status) in [("001001", "warn"), ("001002", "pass")] {
        let folder = Folder::new().with("t.csv", format!("v\n1001\n{other}\n7\n"));
        assert_statuses(&folder, "path: t.csv", &[(check, status)]);
    }
}

#[test]
fn a_template_in_a_filter_is_no_value() {
    let folder = Folder::new().with("t.csv", "k,v\na,1\n");
    let of = |operator: &str| format!("{FILLED}, filter: \"k {operator} '{{{{ run_id }}}}'\"");
    assert_has(&outcome(&folder, "path: t.csv", &of("=")), &["warn:", "nothing fills in {{ run_id }}"]);
    assert_statuses(&folder, "path: t.csv", &[(&of("!="), "pass")]);
}

#[test]
fn tomorrows_date_does_not_hide_a_stale_table() {
    let suite = "version: 1\ndatasets:\n  t: {path: t.csv, checks: [{rule: freshness, field: day, max_age: 1d}]}\n";
    for (before, now, status) in [("03-07", "06", "warn"), ("03-03", "20", "pass"), ("01-01", "20", "warn")] {
        let folder =
            Folder::new().with("rowcall.yaml", suite).with("t.csv", format!("day\n2025-{before}\n2025-03-10\n"));
        let report = folder.run(&["check", "--format", "json", "--now", &format!("2025-03-09T{now}:00:00Z")]).json();
        assert_eq!(report["checks"][0]["status"], status);
    }
}

#[test]
fn a_diff_does_not_drop_the_date_before_a_time() {
    let check = "rule: data_diff, key: [id], target: {dataset: u}";
    for (text, status) in [("2025-01-01 10:00:00", "fail"), ("10:00:00", "pass")] {
        let folder =
            Folder::new().with("t.csv", format!("id,v\n1,{text}\n")).with("u.jsonl", r#"{"id":1,"v":"10:00:00"}"#);
        assert_statuses(&folder, "path: t.csv, read: {types: {v: text}}", &[(check, status)]);
    }
}
