//! Warehouses, as far as they can be tried without a driver. The differential suite runs real ones.

use crate::support::{Folder, assert_has};

const SECRET: &str = "hunter2-s3cret";

fn folder(connection: &str) -> Folder {
    let suite = format!(
        "version: 1\nconnections:\n  prod: {connection}\ndatasets:\n  \
         orders: {{connection: prod, table: sales.orders, checks: [{{rule: not_null, field: id}}]}}\n  \
         t: {{path: t.csv, checks: [{{rule: not_null, field: id}}]}}\n"
    );
    Folder::new().with("t.csv", "id\n1\n").with("rowcall.yaml", suite)
}

/// The table's check must be an error that holds no secret, and the file's must pass all the same.
fn error_of(folder: &Folder, variables: &[(&str, &str)]) -> String {
    let mut command = folder.command(&["check", "--format", "json", "--debug"]);
    let output = command.env_clear().env("HOME", folder.path()).envs(variables.iter().copied()).output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout.clone(), output.stderr].concat()).into_owned();
    assert!(output.status.code() == Some(3) && !said.contains(SECRET), "{said}");
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!([&report["checks"][0]["status"], &report["checks"][1]["status"]], ["error", "pass"]);
    report["checks"][0]["error"].as_str().unwrap().to_owned()
}

#[test]
fn a_missing_driver_says_how_to_install_it() {
    let folder = folder("{driver: databricks, uri: 'databricks://token:${TOKEN}@localhost'}");
    let error = error_of(&folder, &[("TOKEN", SECRET)]);
    assert_has(&error, &["'prod'", "not installed", "dbc install databricks", "ROWCALL_DRIVER_DATABRICKS"]);
}

#[test]
fn a_driver_path_that_is_no_driver_is_named() {
    let folder = folder(&format!("{{driver: postgresql, uri: 'postgresql://ann:{SECRET}@localhost'}}"));
    assert_has(
        &error_of(&folder, &[("ROWCALL_DRIVER_POSTGRESQL", "gone.so")]),
        &["gone.so", "not a file", "pip install"],
    );
    assert_has(&error_of(&folder, &[("ROWCALL_DRIVER_POSTGRESQL", "t.csv")]), &["t.csv", "not an ADBC driver"]);
}

#[test]
fn a_manifest_whose_library_is_gone_is_reported() {
    let folder = folder("{driver: spark, uri: 'sc://localhost'}");
    folder.write("drivers/spark.toml", "[Driver]\nshared = '/nowhere/driver.so'\n");
    let drivers = folder.join("drivers");
    assert_has(&error_of(&folder, &[("ADBC_DRIVER_PATH", drivers.to_str().unwrap())]), &["/nowhere/driver.so"]);
}

#[test]
fn an_unset_variable_is_named() {
    assert_has(&error_of(&folder("{driver: postgresql, uri: '${PG_URI}'}"), &[]), &["PG_URI is not set"]);
}

#[test]
fn a_secret_that_a_comma_has_split_is_not_repeated() {
    for settings in [format!("uri: x://ann:a,{SECRET}@db/x"), format!("options: {{password: a,{SECRET}}}")] {
        let output = folder(&format!("{{driver: postgresql, {settings}}}")).run(&["check"]);
        assert!(output.code == 2 && !output.stderr.contains(SECRET), "{output:?}");
        assert_has(&output.stderr, &["rowcall.yaml:3", "put quotes round"]);
    }
}

#[test]
fn a_suite_cannot_name_a_library() {
    let output = folder("{driver: ./libdriver.so}").run(&["check"]);
    assert_eq!(output.code, 2);
    assert_has(&output.stderr, &["rowcall.yaml:3", "ROWCALL_DRIVER_"]);
}

#[test]
fn databricks_takes_a_uri_or_options() {
    let folder =
        folder(&format!("{{driver: databricks, uri: 'databricks://token:{SECRET}@localhost', options: {{a: b}}}}"));
    assert_has(&error_of(&folder, &[]), &["either `uri` or `options`", "databricks.http_path"]);
}
