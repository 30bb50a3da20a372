//! `rowcall import`: each check keeps its tool's verdict, and nothing is dropped in silence.

use std::collections::BTreeMap;

use crate::support::{Folder, Output, assert_has};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/import");

/// Imports into a folder of its own, and gives each check's name (its description, else its id) with its status.
fn import(file: &str) -> (Output, BTreeMap<String, String>) {
    let folder = Folder::new();
    let output = folder.run(&["import", file, "--data", FIXTURES, "--output", "rowcall.yaml"]);
    assert_eq!(output.code, 0, "{output:?}");
    let suite: serde_yaml::Value =
        serde_yaml::from_slice(&std::fs::read(folder.join("rowcall.yaml")).unwrap()).unwrap();
    let datasets = suite["datasets"].as_mapping().unwrap().values();
    let written = datasets.filter_map(|dataset| dataset["checks"].as_sequence()).flatten();
    let mut verdicts = BTreeMap::<String, String>::new();
    for (check, result) in written.zip(folder.report()["checks"].as_array().unwrap()) {
        let name = check["description"].as_str().or(check["id"].as_str()).unwrap().trim_end_matches(".warn");
        let status = result["error"].as_str().or(result["status"].as_str()).unwrap();
        // A check with two levels became two, and has the worse of their statuses.
        let verdict = verdicts.entry(name.to_owned()).or_insert("pass".into());
        if verdict == "pass" || !["pass", "warn"].contains(&status) {
            *verdict = status.to_owned();
        }
    }
    (output, verdicts)
}

fn import_text(text: &str) -> (Output, BTreeMap<String, String>) {
    let folder = Folder::new().with("checks.yml", text);
    import(folder.join("checks.yml").to_str().unwrap())
}

#[test]
fn each_check_has_the_verdict_that_its_name_starts_with() {
    for (file, checks) in [("dbt.yml", 71), ("sodacl.yml", 72), ("soda_contract.yml", 21), ("odcs.yml", 16)] {
        let (output, mut verdicts) = import(&format!("{FIXTURES}/{file}"));
        assert!(!output.stderr.contains("not imported"), "{output:?}");
        verdicts.retain(|name, verdict| {
            !["orders.schema", "orders.number.id"].contains(&name.as_str()) || verdict != "pass"
        });
        let wrong: Vec<_> = verdicts.iter().filter(|(name, verdict)| !name.starts_with(*verdict)).collect();
        assert!(wrong.is_empty(), "{file}: {wrong:#?}");
        assert_eq!(verdicts.len(), checks, "{file}");
    }
}

#[track_caller]
fn assert_verdicts(verdicts: &BTreeMap<String, String>, expected: &[&str]) {
    assert_eq!(verdicts.iter().map(|(name, verdict)| format!("{name} {verdict}")).collect::<Vec<_>>(), expected);
}

#[test]
fn reads_dbts_older_forms_sources_and_constraints() {
    let (_, verdicts) = import_text(
        r#"
sources:
  - name: crm
    freshness: {warn_after: {count: 36, period: hour}}
    tables:
      - {name: people, identifier: customers, freshness: null}
      - {name: orders, loaded_at_field: placed_at}
models:
  - name: tiers
    constraints: [{type: primary_key, columns: [plan, starts]}, {type: check, expression: starts < ends}]
    tests:
      - {name: flat, test_name: accepted_values, column_name: plan, values: [a], where: starts < 0}
    columns:
      - name: ends
        tests:
          - not_null
          - relationships: {to: "source('crm', 'people')", field: id, severity: warn, tags: nightly}
"#,
    );
    assert_verdicts(
        &verdicts,
        &[
            "flat pass",
            "orders.freshness.placed_at warn",
            "tiers.check fail",
            "tiers.not_null.ends pass",
            "tiers.primary_key.plan+starts pass",
            "tiers.primary_key.plan+starts_2 pass",
            "tiers.relationships.ends warn",
        ],
    );
}

#[test]
fn reads_what_an_odcs_schema_promises() {
    let (_, verdicts) = import_text(
        "kind: DataContract
apiVersion: v3.1.0
schema:
  - name: customers
    properties: [{name: id, id: who, primaryKey: true}, {name: email, unique: true, required: true}]
  - name: orders
    relationships: [{from: [orders.region], to: [customers.region]}]
    properties:
      - {name: customer_id, relationships: [{to: schema/customers/properties/who}]}
      - {name: status, logicalType: number}
      - {name: code, logicalTypeOptions: {minLength: 4, maxLength: 4, pattern: '-'}}
      - {name: total, logicalType: number, logicalTypeOptions: {exclusiveMinimum: -5, maximum: 100, multipleOf: 0.1}}
slaProperties: [{property: latency, value: 4, unit: d, element: orders.placed_at}]
",
    );
    assert_verdicts(
        &verdicts,
        &[
            "customers.primary_key.id pass",
            "customers.required.email fail",
            "customers.required.id fail",
            "customers.schema pass",
            "customers.unique.email pass",
            "orders.exclusiveMinimum.total fail",
            "orders.latency.placed_at fail",
            "orders.maxLength.code fail",
            "orders.maximum.total pass",
            "orders.minLength.code pass",
            "orders.multipleOf.total pass",
            "orders.number.status fail",
            "orders.number.total pass",
            "orders.pattern.code pass",
            "orders.relationship.customer_id fail",
            "orders.relationship.region pass",
            "orders.schema pass",
        ],
    );
}

#[test]
fn what_is_left_out_is_listed_with_its_line_in_both_places() {
    let dbt = "models:
  - name: orders
    columns:
      - name: id
        tests:
          - unique
          - my_package.is_odd
          - not_null: {where: \"id > {{ var('least') }}\"}
          - not_null: {config: {fail_calc: sum(id)}}
          - not_null: {config: {enabled: false}}
          - dbt_utils.not_accepted_values: {values: [\"var('banned')\"]}
";
    let soda = "checks for orders:
  - row_count > 0
  - distribution_difference(id) < 5
  - invalid_count(code) = 0:
      valid regex: (?<=A)B
  - row_count > 0:
      filter: id = ${unknown}
discover datasets:
  datasets: ['%']
";
    let folder = Folder::new().with("a.yml", dbt).with("b.yml", soda).with("c.yml", "version: 2\nexposures: []\n");
    let output = folder.run(&["import", "a.yml", "b.yml", "c.yml"]);
    for text in [&output.stdout, &output.stderr] {
        assert_has(
            text,
            &["a.yml:7: my_package.is_odd", "a.yml:8: not_null", "Jinja", "a.yml:9", "fail_calc", "a.yml:10"],
        );
        assert_has(
            text,
            &[
                "b.yml:3: distribution_difference",
                "b.yml:4",
                "look-",
                "b.yml:6",
                "${unknown}",
                "b.yml:8: discover datasets",
            ],
        );
    }
    assert_has(&output.stderr, &["Imported 2 checks, and left out 9", "no file for orders"]);
    assert!(output.stdout.starts_with("# yaml-language-server: $schema=rowcall.schema.json\n"));
    assert_eq!(folder.with("rowcall.yaml", output.stdout).with("orders.csv", "id\n1\n").run(&["check"]).code, 0);
}

#[test]
fn awkward_names_and_values_stay_what_they_are() {
    let dbt = r#"
models:
  - name: order
    columns:
      - name: "it's: #1"
        quote: true
        tests:
          - accepted_values: {values: ["NO", "02", "a'b", "${x}"], where: "\"select\" <> '${y}' -- why", error_if: "= 1"}
      - name: select
        tests: [{unique: {error_if: not between 0 and 1, warn_if: "< 0"}}, dbt_utils.not_constant]
"#;
    let folder = Folder::new()
        .with("s.yml", dbt)
        .with("data/deep/Order.csv", "it's: #1,select\nNO,a\n02,a\na'b,b\n${x},c\nbad,${y}\n");
    std::fs::create_dir(folder.join("suite")).unwrap();
    assert_eq!(folder.run(&["import", "s.yml", "--data", "data", "--output", "suite/rowcall.yaml"]).code, 0);
    let report = folder.run(&["check", "suite", "--format", "json"]).json();
    assert_eq!(report["summary"], serde_json::json!({"pass": 4, "warn": 0, "fail": 0, "error": 0}), "{report:#}");
}

#[test]
fn soda_takes_a_date_for_the_end_of_its_day_and_rounds_percentages() {
    let soda = "checks for t:\n  - freshness(day) < 1h\n  - missing_percent(x) = 0\n";
    let csv = format!("day,x\n2025-12-31,\n{}", "2025-12-01,a\n".repeat(25_000));
    let folder = Folder::new().with("s.yml", soda).with("t.csv", csv);
    folder.run(&["import", "s.yml", "--output", "rowcall.yaml"]);
    assert_eq!(folder.run(&["check", "--now", "2026-01-01T00:59:00Z"]).code, 0);
    assert_eq!(folder.run(&["check", "--now", "2026-01-01T01:01:00Z"]).code, 1);
}

#[test]
fn bad_input_is_refused_and_no_file_is_replaced_unasked() {
    let folder = Folder::new().with("ok.yml", "checks for t:\n  - row_count > 0\n").with("mine.yaml", "mine");
    for (content, words) in [
        ("a: [1\n", "bad.yml:"),
        ("", "no format"),
        ("version: 1\ndatasets: {}\n", "no format"),
        ("models: [{name: t}]\n", "no check to import"),
        ("kind: DataContract\napiVersion: v2.2.2\n", "only version 3"),
    ] {
        folder.write("bad.yml", content);
        let output = folder.run(&["import", "bad.yml"]);
        assert_eq!((output.code, output.stdout.as_str()), (2, ""));
        assert_has(&output.stderr, &[words]);
    }
    assert_has(&folder.run(&["import", "nope.yml"]).stderr, &["can't read nope.yml"]);
    assert_has(&folder.run(&["import", "ok.yml", "--data", "nope"]).stderr, &["nope is not a folder"]);
    assert_has(&folder.run(&["import", "ok.yml", "--output", "mine.yaml"]).stderr, &["--force"]);
    assert_eq!(std::fs::read_to_string(folder.join("mine.yaml")).unwrap(), "mine");
    assert_eq!(folder.run(&["import", "ok.yml", "--output", "mine.yaml", "--force"]).code, 0);
}

fn statuses_after_import(folder: &Folder, checks: &str) -> Vec<String> {
    folder.write("checks.yml", checks);
    assert_eq!(folder.run(&["import", "checks.yml", "--output", "rowcall.yaml", "--force"]).code, 0);
    let report = folder.report();
    report["checks"].as_array().unwrap().iter().map(|check| check["status"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_table_is_not_held_against_itself_for_its_namesake() {
    let folder = Folder::new().with("raw/orders.csv", "id\n1\n2\n3\n").with("staging/orders.csv", "id\n1\n2\n");
    let checks = "checks for staging.orders:
  - row_count = 2
  - row_count same as raw.orders
  - values in (id) must exist in raw.orders (id)
  - failed rows: {fail query: SELECT id FROM raw.orders EXCEPT SELECT id FROM staging.orders}
  - row_count same as orders in production
";
    assert_eq!(statuses_after_import(&folder, checks), ["pass", "fail", "pass", "fail", "error"]);
    // The bare name finds the file of `raw`, which can't then be both tables.
    assert_eq!(statuses_after_import(&folder, "checks for orders:\n  - row_count same as raw.orders\n"), ["error"]);
}

#[test]
fn clean_codes_are_checked_as_text() {
    let checks = "checks for t:
  - invalid_count(zip) = 0: {valid length: 5}
  - max_length(code) = 2
  - missing_count(quantity) = 0: {missing values: [NA]}
  - avg(price) = 2
";
    let folder = Folder::new().with("t.csv", "zip,code,quantity,price\n75001,12,3,2\n");
    assert_eq!(statuses_after_import(&folder, checks), ["pass"; 4]);
}

#[test]
fn a_tables_file_is_not_picked_by_chance() {
    let soda = "checks for orders:\n  - missing_count(v) = 0\n";
    let twice =
        Folder::new().with("archive/orders.csv", "v\n1\n").with("current/orders.csv", "v\n\"\"\n").with("s.yml", soda);
    assert_has(
        &twice.run(&["import", "s.yml"]).stdout,
        &["path: orders.csv", "several files or folders have this name"],
    );
    let dbt = "sources:\n- name: shop\n  tables:\n  - {name: orders, identifier: raw_orders, columns: [{name: v, tests: [not_null]}]}\n";
    let aliased = Folder::new().with("orders.csv", "v\n1\n").with("raw_orders.csv", "v\n1\n").with("s.yml", dbt);
    assert_has(&aliased.run(&["import", "s.yml"]).stdout, &["path: raw_orders.csv"]);
}
