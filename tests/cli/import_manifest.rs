//! Importing a dbt project by its manifest.

use serde_json::{Value, json};

use crate::support::{Folder, assert_has, verdict};

const RELATION: &str = r#""shop"."marts"."fct_orders""#;

fn test(name: &str, kind: Option<(&str, Value)>, config: Value, sql: Option<&str>) -> (String, Value) {
    let metadata = kind.map(|(kind, kwargs)| {
        let (namespace, name) = kind.split_once('.').map_or((None, kind), |(package, name)| (Some(package), name));
        json!({"namespace": namespace, "name": name, "kwargs": kwargs})
    });
    let node = json!({
        "name": name, "resource_type": "test", "original_file_path": "models/schema.yml", "config": config,
        "attached_node": metadata.as_ref().map(|_| "model.shop.orders"), "test_metadata": metadata,
        "depends_on": {"nodes": ["model.shop.orders"]}, "compiled_code": sql.map(|sql| sql.replace("@", RELATION)),
    });
    (format!("test.shop.{name}"), node)
}

fn project() -> Folder {
    let status = |more: Value| {
        let mut kwargs = json!({"column_name": "status"});
        kwargs.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        kwargs
    };
    let model = json!({"name": "orders", "resource_type": "model", "alias": "fct_orders", "relation_name": RELATION});
    let nodes = [
        ("model.shop.orders".to_owned(), model),
        test("a_unique", Some(("unique", json!({"column_name": "id"}))), json!({"severity": "WARN"}), None),
        test(
            "b_values",
            Some(("accepted_values", status(json!({"values": ["new"]})))),
            json!({"where": "id / 2 = 0"}),
            None,
        ),
        test(
            "c_in_set",
            Some(("dbt_expectations.expect_column_values_to_be_in_set", status(json!({"value_set": ["new"]})))),
            json!({}),
            None,
        ),
        test(
            "d_rows",
            Some(("dbt_expectations.expect_table_row_count_to_be_between", json!({"min_value": 9}))),
            json!({}),
            None,
        ),
        test(
            "e_custom",
            Some(("is_even", json!({"column_name": "id"}))),
            json!({"error_if": ">2", "warn_if": "!= 0"}),
            Some("select * from @ where id % 2 = 1"),
        ),
        test(
            "f_singular",
            None,
            json!({"fail_calc": "sum(id)"}),
            Some("with orders as (select id from @) select * from orders;"),
        ),
        test("g_not_compiled", None, json!({}), None),
    ];
    let manifest = json!({"metadata": {"adapter_type": "postgres"}, "nodes": Value::from_iter(nodes)});
    let profiles = "shop:\n  target: dev\n  outputs:\n    dev: {type: postgres, host: \"{{ env_var('SHOP_HOST') }}\", user: ann, password: hunter2}\n";
    Folder::new()
        .with("dbt_project.yml", "name: shop\nprofile: shop\n")
        .with("profiles.yml", profiles)
        .with("target/manifest.json", manifest.to_string())
        .with("fct_orders.csv", "id,status\n1,odd\n1,odd\n2,\n4,new\n")
}

#[test]
fn each_check_has_the_count_that_dbt_takes() {
    let folder = project();
    let output = folder.run(&["import", ".", "--output", "rowcall.yaml"]);
    assert_has(&output.stderr, &["g_not_compiled: the manifest does not have its SQL", "dbt compile"]);
    let line = |check: &Value| {
        format!("{} {}: {}", check["id"].as_str().unwrap(), check["rule"].as_str().unwrap(), verdict(check))
    };
    let found: Vec<String> = folder.report()["checks"].as_array().unwrap().iter().map(line).collect();
    let expected = [
        "a_unique duplicate_count: warn 1",
        "b_values unique_count: fail 1",
        "c_in_set valid_values: fail 3, rows 1 2 3",
        "d_rows row_count: fail 4",
        "e_custom custom_sql: pass 2",
        "e_custom.warn custom_sql: warn 2",
        "f_singular custom_sql: fail 8",
    ];
    assert_eq!(found, expected);
}

#[test]
fn a_connection_comes_from_the_profile_without_its_password() {
    let folder = project();
    let mut command = folder.command(&["import", "target/manifest.json", "--connection", "prod"]);
    let output = command.env_remove("DBT_PROFILES_DIR").output().unwrap();
    let (suite, said) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_has(
        &suite,
        &["written_for: postgres", "driver: postgresql", "${SHOP_HOST}", "${PROD_PASSWORD}", "connection: prod"],
    );
    assert_has(&suite, &[&format!("select * from {RELATION} where id % 2 = 1")]);
    assert!(
        !suite.contains("hunter2") && !suite.contains("path:") && said.contains("set PROD_PASSWORD"),
        "{suite}{said}"
    );
}

#[test]
fn a_connection_to_another_warehouse_or_a_missing_manifest_is_refused() {
    let folder = project().with("other.yaml", "version: 1\nconnections: {prod: {driver: snowflake}}\n");
    let output = folder.run(&["import", ".", "--connection", "prod", "--suite", "other.yaml"]);
    assert_has(&output.stderr, &["is for postgres, but the connection 'prod' is to snowflake"]);
    std::fs::remove_file(folder.join("target/manifest.json")).unwrap();
    assert_has(&folder.run(&["import", "."]).stderr, &["target/manifest.json", "dbt compile"]);
}

#[test]
fn the_sql_that_an_importer_writes_is_in_the_dialect_of_the_users_own() {
    let soda = "checks for t:\n  - invalid_count(code) = 0:\n      valid regex: ^\\d+$\n      valid min length: 2\n      \
                filter: NOT REGEXP_LIKE(code, '\\\\w{4}')\n";
    let folder = Folder::new().with("t.csv", "code\n12\nx1\nabcd\n").with("checks.yml", soda);
    assert_eq!(folder.run(&["import", "checks.yml", "--written-for", "snowflake", "-o", "rowcall.yaml"]).code, 0);
    assert_eq!(verdict(&folder.report()["checks"][0]), "fail 1, rows 2");
}

#[test]
fn a_projects_own_version_of_a_published_test_keeps_its_sql() {
    let model = json!({"name": "orders", "resource_type": "model", "relation_name": RELATION});
    let sql = Some("select * from @ where status = 'odd'");
    for (called, dispatched, failed) in [
        ("dbt.test_not_null", "dbt.default__test_not_null", 0),
        ("dbt.test_not_null", "shop.default__test_not_null", 1),
        ("dbt_shop.test_not_null", "dbt.statement", 1),
    ] {
        let (id, mut node) = test("t", Some(("not_null", json!({"column_name": "status"}))), json!({}), sql);
        node["depends_on"]["macros"] = json!([format!("macro.{called}")]);
        let macros = json!({format!("macro.{called}"): {"depends_on": {"macros": [format!("macro.{dispatched}")]}}});
        let nodes = json!({"model.shop.orders": model, id: node});
        let manifest = json!({"metadata": {"adapter_type": "postgres"}, "nodes": nodes, "macros": macros});
        let folder = Folder::new().with("manifest.json", manifest.to_string()).with("fct_orders.csv", "status\nodd\n");
        folder.write("orders.csv", "status\nodd\n");
        folder.run(&["import", "manifest.json", "--output", "rowcall.yaml"]);
        assert_eq!(folder.report()["checks"][0]["value"], failed, "{called} {dispatched}");
    }
}

#[test]
fn a_where_that_the_project_rewrites_keeps_its_sql() {
    let model = json!({"name": "orders", "resource_type": "model", "relation_name": RELATION});
    let sql = Some("select * from @ where region = 'eu' and status is null");
    for (package, failed) in [("dbt", 0), ("shop", 1)] {
        let kind = Some(("not_null", json!({"column_name": "status"})));
        let (id, node) = test("t", kind, json!({"where": "region = '__home__'"}), sql);
        let macros = json!({format!("macro.{package}.get_where_subquery"): {}});
        let nodes = json!({"model.shop.orders": model, id: node});
        let manifest = json!({"metadata": {"adapter_type": "postgres"}, "nodes": nodes, "macros": macros});
        let folder = Folder::new().with("manifest.json", manifest.to_string());
        for name in ["orders.csv", "fct_orders.csv"] {
            folder.write(name, "region,status\neu,\n");
        }
        folder.run(&["import", "manifest.json", "--output", "rowcall.yaml"]);
        assert_eq!(folder.report()["checks"][0]["value"], failed, "{package}");
    }
}

#[test]
fn a_rendered_date_is_told_and_a_models_columns_are_its_baseline() {
    let columns = json!({"id": {"name": "id", "data_type": "integer"}});
    let model = json!({"name": "orders", "resource_type": "model", "relation_name": RELATION, "columns": columns});
    let mut dated =
        test("dated", Some(("not_null", json!({"column_name": "id"}))), json!({"where": "day = '2026-01-09'"}), None);
    dated.1["unrendered_config"] = json!({"where": "day = '{{ run_started_at.date() }}'"});
    let baseline = test("baseline", Some(("elementary.schema_changes_from_baseline", json!({}))), json!({}), None);
    let nodes = [("model.shop.orders".to_owned(), model), dated, baseline];
    let manifest = json!({"metadata": {"adapter_type": "postgres"}, "nodes": Value::from_iter(nodes)});
    let folder = Folder::new().with("manifest.json", manifest.to_string()).with("orders.csv", "id,day\n1,2026-01-09\n");
    assert_has(&folder.run(&["import", "manifest.json"]).stdout, &["dbt wrote 2026-01-09", "id: integer"]);
}

#[test]
fn a_model_does_not_get_the_file_of_a_source_without_tests() {
    let model = json!({"name": "orders", "resource_type": "model", "relation_name": RELATION, "schema": "shop_marts"});
    let source = json!({"name": "orders", "resource_type": "source", "source_name": "raw", "schema": "raw"});
    let unique = test("once", Some(("unique", json!({"column_name": "id"}))), json!({}), None);
    let nodes = Value::from_iter([("model.shop.orders".to_owned(), model), unique]);
    let manifest = json!({"metadata": {"adapter_type": "postgres"}, "nodes": nodes, "sources": {"source.shop.raw.orders": source}});
    let folder = Folder::new().with("manifest.json", manifest.to_string()).with("raw/orders.csv", "id\n1\n");
    folder.write("shop/marts/orders.csv", "id\n1\n1\n");
    assert_has(&folder.run(&["import", "manifest.json"]).stdout, &["path: shop/marts/orders.csv"]);
    let elsewhere = manifest.to_string().replace(r#""schema":"raw""#, r#""schema":"landing""#);
    folder.write("manifest.json", elsewhere);
    assert_has(&folder.run(&["import", "manifest.json"]).stdout, &["path: raw/orders.csv"]);
}

/// With one model, in this schema, and these tests.
fn compiled(schema: &str, tests: Vec<(String, Value)>) -> Folder {
    let model = json!({"name": "orders", "resource_type": "model", "relation_name": RELATION, "schema": schema});
    let nodes = Value::from_iter([("model.shop.orders".to_owned(), model)].into_iter().chain(tests));
    let metadata = json!({"adapter_type": "postgres", "generated_at": "2025-12-31T08:00:00Z"});
    let targets = "dev: {type: postgres, schema: shop_ann}, prod: {type: postgres, schema: shop}";
    let schema_file = "where: d = '{{ var(\"day\") }}'\nwhere: d > '2020-01-01'\n";
    Folder::new()
        .with("dbt_project.yml", "name: shop\nprofile: shop\n")
        .with("profiles.yml", format!("shop: {{target: dev, outputs: {{{targets}}}}}\n"))
        .with("models/schema.yml", schema_file)
        .with("target/manifest.json", json!({"metadata": metadata, "nodes": nodes}).to_string())
}

fn not_null(name: &str, config: Value) -> (String, Value) {
    test(name, Some(("not_null", json!({"column_name": "id"}))), config, None)
}

#[test]
fn a_manifest_for_another_target_is_refused() {
    for (schema, target, code) in [
        ("shop_ann", "prod", 2),
        ("shop", "dev", 2),
        ("shop_ann", "dev", 0),
        ("shop_marts", "prod", 0),
        ("marts", "prod", 0),
    ] {
        let folder = compiled(schema, vec![not_null("a", json!({}))]);
        let output =
            folder.command(&["import", ".", "--connection", target]).env_remove("DBT_PROFILES_DIR").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{schema} {target}: {said}");
        assert_eq!(said.contains(&format!("dbt compile --target {target}")), code == 2);
    }
}

#[test]
fn what_one_run_of_dbt_has_left_in_a_manifest_is_told() {
    let tests = vec![
        not_null("a", json!({"where": "d = '2025-12-30'"})),
        not_null("b", json!({"where": "d > '2020-01-01'"})),
        test("c", None, json!({}), Some("select * from @ where day_key = 20251231")),
        test("d", None, json!({}), Some("select * from (select * from @ where false limit 0) as t")),
    ];
    let folder = compiled("shop", tests);
    let output = folder.run(&["import", "."]);
    assert_has(&output.stdout, &["dbt wrote 2025-12-30", "dbt wrote 20251231"]);
    assert_has(&output.stderr, &["2 checks can give another verdict", "d: its SQL reads no rows", "left out 1"]);
    let schema_file = std::fs::File::options().write(true).open(folder.join("models/schema.yml")).unwrap();
    schema_file.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(60)).unwrap();
    assert_has(&folder.run(&["import", "."]).stderr, &["schema.yml: any change since the manifest was written"]);
}

#[test]
fn a_last_row_of_nulls_counts_and_a_unit_tests_fixture_does_not() {
    let folder = compiled("shop", vec![not_null("a", json!({}))])
        .with("tests/fixtures/orders.csv", "id,v\n1,a\n")
        .with("work/exports/today/orders.csv", "id,v\n1,a\n,\n");
    assert_eq!(folder.run(&["import", ".", "-o", "rowcall.yaml"]).code, 0);
    assert_eq!(verdict(&folder.report()["checks"][0]), "fail 1, rows 2");
}
