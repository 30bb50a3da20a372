//! `rowcall import`: which file each table gets, and which definitions its checks.

use crate::import_verdicts::{import, verdicts};
use crate::support::{Folder, assert_has};

const CLEAN: &str = "id,v\n1,1\n2,2\n";
const FAULTY: &str = "id,v\n1,\n3,2\n";

fn statuses(folder: &Folder) -> Vec<String> {
    verdicts(folder).iter().map(|verdict| verdict.rsplit(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn a_table_gets_its_own_file_and_all_of_its_parts() {
    for (table, clean, faulty) in [
        ("staging.orders", "raw/orders/part-0.csv", "staging/orders/part-0.csv"),
        ("staging.orders", "raw/orders.csv", "staging_orders.csv"),
        ("orders", "orders.2025-12-01.csv", "orders.csv"),
        ("orders", "orders/orders.csv", "orders/orders_2.csv"),
        ("orders", "tests/fixtures/orders.csv", "orders/part-0.csv"),
        ("orders", "orders/customers.csv", "orders/orders.csv"),
    ] {
        let folder = Folder::new().with(clean, CLEAN).with(faulty, FAULTY);
        import(&folder, &format!("checks for {table}:\n  - missing_count(v) = 0\n"));
        assert_eq!(statuses(&folder), ["fail"], "{faulty}");
    }
    let folder = Folder::new().with("orders.0.csv", CLEAN).with("orders.1.csv", FAULTY);
    assert_has(&import(&folder, "checks for orders:\n  - missing_count(v) = 0\n").stdout, &["several files"]);
}

#[test]
fn two_tables_never_share_a_file() {
    let tested = "columns: [{name: v, tests: [not_null]}]";
    let required = "properties: [{name: v, required: true}]";
    for (faulty, rules) in [
        (
            "raw/orders.csv",
            format!(
                "models: [{{name: orders}}]\nsources: [{{name: raw, tables: [{{name: o, identifier: orders, {tested}}}]}}]\n"
            ),
        ),
        (
            "orders_v2.csv",
            format!("models: [{{name: orders, versions: [{{v: 1, alias: orders}}, {{v: 2, {tested}}}]}}]\n"),
        ),
        (
            "orders_v2.csv",
            format!(
                "apiVersion: v3.1.0\nkind: DataContract\nschema: [{{name: orders, physicalName: orders_v2, {required}}}]\n"
            ),
        ),
        ("raw/orders.csv", "dataset: pg/shop/raw/orders\ncolumns: [{name: v, checks: [{missing: }]}]\n".to_owned()),
    ] {
        let folder = Folder::new().with("orders.csv", CLEAN).with(faulty, FAULTY);
        import(&folder, &rules);
        assert_eq!(statuses(&folder).last().unwrap(), "fail", "{rules}");
    }
}

#[test]
fn a_filter_or_a_configuration_keeps_to_its_file_and_its_schema() {
    let filtered = |id| format!("filter t [one]:\n  where: id = {id}\nchecks for t [one]:\n  - missing_count(v) = 0\n");
    let folder = Folder::new().with("t.csv", FAULTY).with("a.yml", filtered(1)).with("b.yml", filtered(3));
    folder.write("rowcall.yaml", folder.run(&["import", "a.yml", "b.yml"]).stdout);
    assert_eq!(statuses(&folder), ["fail", "pass"]);

    let configured = |schema, id| {
        format!(
            "configurations for {schema}.t:\n  valid values for id: [1, {id}]\nchecks for {schema}.t:\n  - invalid_count(id) = 0\n"
        )
    };
    let folder = Folder::new().with("a/t.csv", FAULTY).with("b/t.csv", FAULTY);
    import(&folder, &(configured("a", 2) + &configured("b", 3)));
    assert_eq!(statuses(&folder), ["fail", "pass"]);
}

#[test]
fn a_contracts_enum_types_and_units_are_not_dropped() {
    for property in [
        "name: s, enum: [{value: new}]",
        "name: s, logicalType: date, physicalType: varchar(10)",
        "name: s, physicalType: int",
        "name: v, quality: [{metric: nullValues, mustBeLessThan: 5, unit: '%'}]",
    ] {
        let folder = Folder::new().with("t.csv", "s,v\nnew,\nsoon,1\n");
        import(
            &folder,
            &format!("apiVersion: v3.1.0\nkind: DataContract\nschema: [{{name: t, properties: [{{{property}}}]}}]\n"),
        );
        assert_eq!(statuses(&folder).last().unwrap(), "fail", "{property}");
    }
}

#[test]
fn a_manifests_constraints_are_checks() {
    let manifest = r#"{"metadata": {"dbt_schema_version": "v12", "adapter_type": "duckdb"}, "nodes": {"model.p.t": {"name": "t",
        "resource_type": "model", "columns": {"v": {"name": "v", "constraints": [{"type": "not_null", "expression": null}]}}}}}"#;
    let folder = Folder::new().with("t.csv", FAULTY).with("manifest.json", manifest);
    folder.write("rowcall.yaml", folder.run(&["import", "manifest.json", "--data", "."]).stdout);
    assert_eq!(statuses(&folder), ["fail"]);
}

#[test]
fn two_soda_files_may_set_one_variable() {
    let file = |table: &str, limit: u32| {
        format!(
            "variables:\n  low: {limit}\nchecks for {table}:\n  - row_count > 0:\n      filter: v > ${{low}}\n  - missing_count(v) = 0\n"
        )
    };
    for (limit, has_filter) in [(1, true), (2, false)] {
        let folder = Folder::new().with("soda/a.yml", file("a", 1)).with("soda/b.yml", file("b", limit));
        let output = folder.run(&["import", "soda/a.yml", "soda/b.yml"]);
        assert_eq!(output.code, 0, "{output:?}");
        assert_eq!(output.stdout.contains("filter: 'v"), has_filter, "{limit}");
    }
}

#[test]
fn a_soda_variable_may_have_spaces_round_its_name() {
    let rules = "variables:\n  low: 5\nchecks for t:\n  - row_count = 0:\n      filter: v > ${ low }\n";
    for (value, status) in [(5, "pass"), (6, "fail")] {
        let folder = Folder::new().with("t.csv", format!("v\n{value}\n"));
        import(&folder, rules);
        assert_eq!(statuses(&folder), [status]);
    }
}

#[test]
fn a_schema_or_a_project_picks_its_own_table() {
    let tested = "columns: [{name: v, tests: [not_null]}]";
    let related = "columns: [{name: id, tests: [{relationships: {to: \"ref('raw', 'orders')\", field: id}}]}]";
    for rules in [
        format!("sources: [{{name: shop, schema: raw, tables: [{{name: orders, {tested}}}]}}]\n"),
        format!("models: [{{name: orders, config: {{schema: raw}}, {tested}}}]\n"),
        format!("models: [{{name: orders, {related}}}]\n"),
        "checks for orders: [row_count > 0]\nchecks for raw.orders:\n  - missing_count(v) = 0\n".to_owned(),
        "apiVersion: v3.1.0\nkind: DataContract\n\
         schema: [{name: orders, physicalName: raw.orders, properties: [{name: v, required: true}]}]\n"
            .to_owned(),
    ] {
        let folder = Folder::new().with("orders.csv", CLEAN).with("raw/orders.csv", FAULTY);
        import(&folder, &rules);
        assert_eq!(statuses(&folder).last().unwrap(), "fail", "{rules}");
    }
    let folder = Folder::new().with("orders.csv", FAULTY).with("raw/orders.csv", CLEAN);
    import(&folder, "checks for raw.orders: [row_count > 0]\nchecks for orders:\n  - missing_count(v) = 0\n");
    assert_eq!(statuses(&folder), ["pass", "fail"]);
}

#[test]
fn in_a_warehouse_each_table_keeps_its_own_name() {
    let connection = "version: 1\nconnections: {w: {driver: duckdb, uri: x.duckdb}}\n\
                      datasets: {a: {connection: w, table: a, checks: [{rule: not_null, field: x}]}}\n";
    let tested = "columns: [{name: v, tags: [nightly], tests: [not_null]}]";
    let source =
        format!("{{name: shop, database: lake, schema: raw, tables: [{{name: o, identifier: o_v2, {tested}}}]}}");
    for (rules, words) in [
        (format!("sources: [{source}]\n"), ["table: lake.raw.o_v2\n", "tags: [nightly]"]),
        (
            "checks for o: [row_count > 0]\nchecks for raw.o: [row_count > 0]\n".to_owned(),
            ["table: o\n", "table: raw.o\n"],
        ),
    ] {
        let folder = Folder::new().with("rowcall.yaml", connection).with("rules.yml", rules);
        assert_has(&folder.run(&["import", "rules.yml", "--connection", "w"]).stdout, &words);
    }
}

#[test]
fn a_suite_fits_the_data_that_comes_after_its_import() {
    let not_null = "checks for t:\n  - missing_count(v) = 0\n";
    let folder = Folder::new().with("t/day=1/t.csv", CLEAN);
    import(&folder, not_null);
    folder.write("t/day=2/t.csv", FAULTY);
    assert_eq!(statuses(&folder), ["fail"]);

    let folder = Folder::new().with("t.csv", "id,v\n1,a\n2,\\N\n");
    import(&folder, not_null);
    assert_eq!(statuses(&folder), ["fail"]);

    let folder = Folder::new().with("t.csv", CLEAN).with("u.csv", CLEAN);
    import(&folder, "models: [{name: t, tests: [{dbt_utils.equality: {compare_model: \"ref('u')\"}}]}]\n");
    folder.write("t.csv", "id,v,w\n1,1,a\n");
    folder.write("u.csv", "id,v,w\n1,1,b\n");
    assert_eq!(statuses(&folder), ["fail"]);
}

#[test]
fn a_schema_takes_no_other_tables_file() {
    let tested = "columns: [{name: v, tests: [not_null]}]";
    let source = |name: &str| format!("{{name: {name}, schema: public, tables: [{{name: users, {tested}}}]}}");
    for (faulty, clean, rules) in [
        (
            "orders.csv",
            ["stg_orders.csv", "other.csv"],
            format!("models: [{{name: orders, config: {{schema: stg}}, {tested}}}, {{name: stg_orders, {tested}}}]\n"),
        ),
        (
            "shop/users.csv",
            ["crm/users.csv", "public/users.csv"],
            format!("sources: [{}, {}]\n", source("shop"), source("crm")),
        ),
    ] {
        let folder = Folder::new().with(faulty, FAULTY).with(clean[0], CLEAN).with(clean[1], CLEAN);
        import(&folder, &rules);
        assert_eq!(statuses(&folder), ["fail", "pass"], "{rules}");
    }
    let folder = Folder::new().with("shop.orders.v1.csv", FAULTY);
    let object = "{name: o, physicalName: shop.orders.v1, properties: [{name: v, required: true}]}";
    import(&folder, &format!("apiVersion: v3.1.0\nkind: DataContract\nschema: [{object}]\n"));
    assert_eq!(statuses(&folder), ["pass", "fail"]);
}

#[test]
fn equality_notices_columns_that_come_and_go() {
    let folder = Folder::new().with("t.csv", "id\n1\n").with("u.csv", CLEAN);
    let test = "{dbt_utils.equality: {compare_model: \"ref('u')\", exclude_columns: [v]}}";
    import(&folder, &format!("models: [{{name: t, tests: [{test}]}}]\n"));
    folder.write("t.csv", "id,v,w\n1,1,a\n");
    for (other, status) in [("id,v,w\n1,2,a\n", "pass"), ("id,v,w\n1,1,b\n", "fail"), ("id,v,x\n1,1,a\n", "error")] {
        folder.write("u.csv", other);
        assert_eq!(folder.report()["checks"][0]["status"], status, "{other}");
    }
}

#[test]
fn what_dbt_settled_while_compiling_does_not_pass_for_ever() {
    let test = |name: &str, rest: &str| {
        format!(
            r#""test.p.{name}": {{"name": "{name}", "resource_type": "test", "attached_node": "model.p.t", {rest}}}"#
        )
    };
    let exists = r#""test_metadata": {"namespace": "dbt_expectations", "name": "expect_column_to_exist", "kwargs": {"column_name": "v"}}"#;
    let nodes = [
        r#""model.p.t": {"name": "t", "resource_type": "model", "relation_name": "main.t"}"#.to_owned(),
        test("constant", r#""compiled_code": "with found as (select 1 as n) select * from found where n = 0""#),
        test(
            "dated",
            r#""raw_code": "{{ run_started_at }}", "compiled_code": "select * from main.t where DATE '2025-12-01' is null""#,
        ),
        test("exists", &format!(r#"{exists}, "compiled_code": "select 1 where false""#)),
    ];
    let manifest = format!(r#"{{"metadata": {{"adapter_type": "duckdb"}}, "nodes": {{{}}}}}"#, nodes.join(", "));
    let folder = Folder::new().with("t.csv", CLEAN).with("manifest.json", manifest);
    let suite = folder.run(&["import", "manifest.json", "--data", "."]).stdout;
    assert_has(&suite, &["constant: its SQL reads no table", "dbt wrote 2025-12-01"]);
    folder.write("rowcall.yaml", suite);
    folder.write("t.csv", "id\n1\n");
    assert_eq!(statuses(&folder), ["pass", "fail"]);
}

#[test]
fn a_range_that_accepts_everything_is_listed() {
    let check = "{row_count: {threshold: {must_be_not_between: {greater_than: 1, less_than: 10}}}}";
    let folder =
        Folder::new().with("t.csv", CLEAN).with("c.yml", format!("dataset: a/b/t\ncolumns: []\nchecks: [{check}]\n"));
    assert_has(&folder.run(&["import", "c.yml"]).stderr, &["accepts every number"]);
}

#[test]
fn a_csv_column_gets_the_type_that_all_of_its_checks_need() {
    let folder = Folder::new().with("t.csv", "discount,total\n100.5,20\n");
    let blank = |column: &str| format!("  - missing_count({column}) = 0:\n      missing values: [N/A]\n");
    let ordered = "  - failed rows:\n      fail condition: discount > total\n";
    import(&folder, &format!("checks for t:\n{}{}{ordered}", blank("discount"), blank("total")));
    assert_eq!(folder.report()["checks"][2]["status"], "fail");

    for test in [
        "{not_null: {where: \"active = 'true'\", column_name: v}}",
        "{dbt_utils.not_accepted_values: {values: ['false']}}",
    ] {
        let folder = Folder::new().with("t.csv", "active,v\nt,\nf,1\n");
        import(&folder, &format!("models: [{{name: t, columns: [{{name: active, tests: [{test}]}}]}}]\n"));
        assert_eq!(statuses(&folder), ["fail"], "{test}");
    }

    let monitors = "{elementary.column_anomalies: {column_anomalies: [average, min_length]}}";
    let folder = Folder::new().with("t.csv", "id,v\n1,5\n2,\\N\n");
    let output = import(&folder, &format!("models: [{{name: t, columns: [{{name: v, tests: [{monitors}]}}]}}]\n"));
    assert_has(&output.stdout, &["rule: average", "the monitor min_length of v"]);
}

#[test]
fn nulls_and_blanks_are_read_as_the_warehouse_has_them() {
    let folder = Folder::new().with("t.csv", "id,v\n1,a\n");
    import(&folder, "seeds: [{name: t, columns: [{name: v, tests: [not_null]}]}]\n");
    folder.write("t.csv", "id,v\n1,NULL\n");
    assert_eq!(statuses(&folder), ["fail"]);

    let dump = Folder::new().with("t.csv", "id,v\n1,\\N\n2,\n3,a\n");
    import(&dump, "models: [{name: t, columns: [{name: v, tests: [dbt_utils.not_empty_string]}]}]\n");
    assert_eq!(statuses(&dump), ["fail"]);

    let mixed = Folder::new().with("t.csv", "n,v,w\n1,a,\\N\n,,b\n");
    import(&mixed, "models: [{name: t, columns: [{name: v, tests: [not_null]}]}]\n");
    assert_eq!(statuses(&mixed), ["fail"]);
}

#[test]
fn what_a_contract_has_in_the_wrong_place_is_listed() {
    let folder = Folder::new().with("t.csv", "id,v\n1,abc\n");
    let property = "{name: v, logicalType: string, physicalType: varchar(2), pattern: '^a$'}";
    let contract = format!(
        "apiVersion: v3.1.0\nkind: DataContract\nquality: [{{metric: rowCount, mustBe: 0}}]\n\
         schema: [{{name: t, properties: [{property}]}}]\n"
    );
    assert_has(&import(&folder, &contract).stderr, &["the pattern of v", "the length of v", "a quality rule"]);
}

#[test]
fn a_declared_text_type_does_not_switch_the_doubts_off() {
    let columns = "{name: id, data_type: varchar, tests: [not_null]}, {name: s, data_type: varchar, tests: [not_null]}";
    let rules = format!("version: 2\nmodels: [{{name: t, columns: [{columns}]}}]\n");
    let folder = Folder::new().with("t.csv", "id,s\n1,a\n2,b\n");
    import(&folder, &rules);
    folder.write("t.csv", "id,s\n1,a\n2,NULL\n");
    assert_eq!(statuses(&folder), ["pass", "warn"]);
    folder.write("t.csv", "id,s\n1,a\nNULL,NULL\n");
    import(&folder, &rules);
    assert_eq!(statuses(&folder), ["fail", "fail"]);
}

#[test]
fn a_path_with_a_date_and_a_count_with_a_percent_sign_are_told() {
    let folder = Folder::new().with("2026-01-01/t.csv", FAULTY);
    let property = "name: v, required: true, quality: [{metric: nullValues, mustBeLessThan: 10%}]";
    let rules =
        format!("apiVersion: v3.1.0\nkind: DataContract\nschema: [{{name: t, properties: [{{{property}}}]}}]\n");
    let output = import(&folder, &rules);
    assert_has(&(output.stdout + &output.stderr), &["one date's load", "its bound has a %"]);
}
