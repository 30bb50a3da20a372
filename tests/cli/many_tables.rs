//! Templates, included files, and choosing checks by globs.

use crate::support::{Folder, assert_has};

fn project() -> Folder {
    let root = "version: 1\ninclude: [shared.yaml, 'teams/*.yaml', '*.yaml']\nvars: {least: 1}\n\
                datasets:\n  orders: {path: t.csv, use: [keyed], checks: [{rule: not_null, field: n, tags: [slow]}]}\n";
    let shared = "vars: {least: 9}\ntemplates:\n  keyed:\n    - {id: key, rule: unique, field: id}\n    \
                  - {rule: expression, expression: 'id >= ${least}'}\n";
    let team = "version: 1\nwritten_for: postgres\ndatasets:\n  order_lines:\n    path: t.csv\n    use: keyed\n    \
                checks: [{id: half, rule: expression, expression: id / 2 = 0}]\n";
    let folder = Folder::new().with("rowcall.yaml", root).with("shared.yaml", shared).with("teams/sales.yaml", team);
    folder.with("t.csv", "id,n\n1,1\n2,2\n").with("teams/t.csv", "id\n1\n1\n")
}

fn results(folder: &Folder, flags: &[&str]) -> Vec<String> {
    let report = folder.run(&[&["check", "--format", "json"], flags].concat()).json();
    let line = |check: &serde_json::Value| format!("{} {}", check["id"].as_str().unwrap(), check["value"]);
    report["checks"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_included_file_keeps_its_own_folder_and_dialect() {
    let all = [
        "orders.not_null.n 0",
        "orders.key 0",
        "orders.expression 0",
        "half 0",
        "order_lines.key 2",
        "order_lines.expression 0",
    ];
    assert_eq!(results(&project(), &[]), all);
    assert_eq!(results(&project(), &["./rowcall.yaml"]), all);
}

#[test]
fn globs_select_and_exclude() {
    let folder = project();
    assert_eq!(results(&folder, &["--select", "*.key"]), ["orders.key 0", "order_lines.key 2"]);
    assert_eq!(
        results(&folder, &["--select", "order?", "--exclude", "tag:s*", "--exclude", "*.key"]),
        ["orders.expression 0"]
    );
    for (flags, words) in
        [(["--exclude", "ordr*"], "--exclude 'ordr*' selects no check"), (["--exclude", "*"], "leaves no check")]
    {
        let output = folder.run(&[&["check"], &flags[..]].concat());
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, &[words]);
    }
}

#[test]
fn a_fault_is_shown_in_the_file_that_has_it() {
    for (text, words) in [
        ("datasets:\n  orders: {path: t.csv}\n", &["teams/x.yaml:2", "rowcall.yaml:5"][..]),
        ("datasets:\n  x: {path: t.csv, use: keyd}\n", &["teams/x.yaml:2", "did you mean 'keyed'?"]),
        ("include: gone.yaml\n", &["teams/x.yaml:1", "no file 'gone.yaml'"]),
        ("templates: {keyed: []}\n", &["'keyed' is among the templates of shared.yaml:3"]),
        (
            "templates: {bad: [{rule: nul}]}\ndatasets: {x: {path: t.csv, use: bad}}\n",
            &["teams/x.yaml:1", "dataset 'x'"],
        ),
        (
            "datasets: {x: {path: t.csv, checks: [{id: half, rule: unique, field: id}]}}\n",
            &["line 7 of teams/sales.yaml"],
        ),
    ] {
        let output = project().with("teams/x.yaml", text).run(&["check"]);
        assert_eq!(output.code, 2, "{output:?}");
        assert_has(&output.stderr, words);
    }
}

#[test]
fn a_cap_on_bytes_is_a_size_and_only_for_bigquery() {
    for (connection, words) in
        [("postgresql, max_bytes_billed: 1GB", "only BigQuery"), ("bigquery, max_bytes_billed: 0", "a size above 0")]
    {
        let suite = format!("version: 1\nconnections: {{prod: {{driver: {connection}}}}}\ndatasets: {{}}\n");
        assert_has(&Folder::new().with("rowcall.yaml", suite).run(&["check"]).stderr, &[words]);
    }
}

#[test]
fn a_template_keeps_the_dialect_of_its_file() {
    let shared =
        "written_for: postgres\ntemplates:\n  k: [{id: dozens, rule: expression, expression: n / 12 * 12 = n}]\n";
    let root = "version: 1\ninclude: [shared.yaml]\ndatasets:\n  t: {path: t.csv, use: [k]}\n";
    let folder = Folder::new().with("rowcall.yaml", root).with("shared.yaml", shared).with("t.csv", "n\n18\n");
    assert_eq!(results(&folder, &[]), ["t.dozens 1"]);
}

#[test]
fn a_variable_in_a_list_of_values_is_refused() {
    let check = "{rule: valid_values, field: r, disallowed: ['${r}']}";
    let suite = format!("version: 1\nvars: {{r: EU}}\ndatasets:\n  t: {{path: t.csv, checks: [{check}]}}\n");
    let output = Folder::new().with("rowcall.yaml", suite).with("t.csv", "r\nEU\n").run(&["check"]);
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, &["names a variable", "`expression`"]);
}
