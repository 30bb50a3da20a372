//! Keys spill without changing an answer, and what can't spill is an error on its own check.

use crate::support::{Folder, assert_has, verdict};

fn verdicts(folder: &Folder, memory: &str) -> (Vec<String>, String) {
    let output = folder.run(&["check", "--format", "json", "--memory", memory, "--debug"]);
    (output.json()["checks"].as_array().unwrap().iter().map(verdict).collect(), output.stderr)
}

#[test]
fn keys_on_disk_give_the_answers_of_keys_in_memory_whichever_side_of_a_reference_is_larger() {
    let many: String = (1..=900).map(|id| format!("{id},code {id}\n")).collect();
    let suite = "version: 1
datasets:
  many:
    path: many.csv
    checks:
      - {id: a, rule: unique, field: id}
      - {id: b, rule: unique, field: code}
      - {id: c, rule: unique_count, field: code, must_be: {at_least: 1}}
      - {id: d, rule: reference, field: code, filter: id < 4, target: {dataset: few, field: code}}
  few:
    path: few.csv
    checks:
      - {id: e, rule: reference, field: id, target: {dataset: many, field: id}}
      - {id: f, rule: reference, field: code, target: {dataset: many, field: code}}
      - {id: g, rule: reference, fields: [id, code], target: {dataset: many, fields: [id, code]}}
      - {id: h, rule: reference, field: id, filter: id > 2, target: {dataset: many, field: id}}
";
    let folder = Folder::new()
        .with("many.csv", format!("id,code\n{many}7,code 8\n"))
        .with("few.csv", "id,code\n2,code 2\n0,code 3\n,\n900,code 0\n7,code 8\n901,code 900\n")
        .with("rowcall.yaml", suite);
    let expected = [
        "fail 2, rows 7 901",
        "fail 2, rows 8 901",
        "pass 900",
        "fail 1, rows 1",
        "fail 2, rows 2 6",
        "fail 1, rows 4",
        "fail 3, rows 2 4 6",
        "fail 1, rows 6",
    ];
    for (memory, spills) in [("1GB", false), ("0MB", true)] {
        let (found, log) = verdicts(&folder, memory);
        assert_eq!(found, expected);
        assert_eq!(log.contains("to look others up in went to disk"), spills, "{log}");
    }
}

#[test]
fn a_query_past_the_memory_is_an_error_and_the_other_checks_stand() {
    let doubled = |step: &str| {
        let ctes = (1..40).map(|n| format!(", c{n} AS ({})", step.replace("LAST", &format!("c{}", n - 1))));
        format!("WITH c0 AS (SELECT id, note FROM t){} SELECT * FROM c39", String::from_iter(ctes))
    };
    let queries = [
        "SELECT a.id, b.id AS other, c.id AS third FROM t a, t b, t c".to_owned(),
        doubled("SELECT * FROM LAST UNION ALL SELECT * FROM LAST"),
        doubled("SELECT id, note || note AS note FROM LAST"),
        "SELECT COUNT(DISTINCT page) AS n FROM t, long".to_owned(),
    ];
    let check = |(index, query)| format!("      - {{id: q{index}, rule: custom_sql, query: '{query}'}}\n");
    let checks: String = queries.iter().enumerate().map(check).collect();
    let rows: String = (0..120).map(|id| format!("{id},{}\n", "a note ".repeat(40))).collect();
    let suite = format!(
        "version: 1\ndatasets:\n  long: {{path: long.csv}}\n  t:\n    path: t.csv\n    checks:\n{checks}      - {{rule: unique, field: id}}\n"
    );
    let folder = Folder::new()
        .with("t.csv", format!("id,note\n{rows}"))
        .with("long.csv", format!("page\n{}\n", "x".repeat(1 << 20)))
        .with("rowcall.yaml", suite);
    let (mut found, _) = verdicts(&folder, "30MB");
    assert_eq!(found.pop().unwrap(), "pass 0");
    assert_eq!(found.len(), queries.len());
    found.iter().for_each(|verdict| assert_has(verdict, &["error: ", "of the 30 MiB of memory", "--memory"]));
}

#[test]
fn a_size_without_its_unit_is_refused() {
    let output = Folder::with_checks("a\n1\n", &["{rule: unique, field: a}"]).run(&["check", "--memory", "512"]);
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, &["--memory", "512MB"]);
}

#[test]
fn the_failed_rows_of_all_checks_on_a_dataset_are_read_and_held_once() {
    let checks = ["{rule: not_null, field: a}", "{rule: not_null, field: b}", "{rule: not_null, field: c}"];
    let (found, log) = verdicts(&Folder::with_checks("id,a,b,c\n1,,,x\n2,x,,\n", &checks), "1GB");
    assert_eq!(found, ["fail 1, rows 1", "fail 2, rows 1 2", "fail 1, rows 2"]);
    assert_has(&log, &["reading 2 first rows for 3 sets"]);
}

#[test]
fn anomalies_keep_only_their_own_cells_of_a_wide_row() {
    const WIDTH: usize = 150;
    let row = |number: usize| {
        Vec::from_iter((0..WIDTH).map(|column| if column == number % WIDTH { "" } else { "1" })).join(",")
    };
    let header = Vec::from_iter((0..WIDTH).map(|column| format!("c{column}"))).join(",");
    let csv = Vec::from_iter([header].into_iter().chain((0..50 * WIDTH).map(row))).join("\n");
    let checks = Vec::from_iter((0..WIDTH).map(|column| format!("{{rule: not_null, field: c{column}}}")));
    let folder = Folder::with_checks(&(csv + "\n"), &Vec::from_iter(checks.iter().map(String::as_str)));
    let (verdicts, _) = verdicts(&folder, "32MB");
    assert!(
        verdicts.len() == WIDTH && verdicts.iter().all(|verdict| verdict.starts_with("fail 50")),
        "{}",
        verdicts[0]
    );
}
