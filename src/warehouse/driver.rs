//! Finds an ADBC driver, and opens its database with the options that keep types whole and the data unchanged. What
//! is special to one driver is here; what is special to a dialect of SQL is in `sql::print`.

use std::time::Duration;

use adbc_core::error::{Error as DriverError, Status};
use adbc_core::options::{AdbcVersion, OptionDatabase, OptionStatement, OptionValue};
use adbc_core::{Driver, LOAD_FLAG_ALLOW_RELATIVE_PATHS, LOAD_FLAG_DEFAULT, Statement};
use adbc_driver_manager::{ManagedDatabase, ManagedDriver};

use super::secrets::Settings;
use crate::error::{Result, fail};

pub fn load(name: &str) -> Result<ManagedDriver> {
    let variable = format!("ROWCALL_DRIVER_{}", name.to_uppercase());
    let entrypoint = (name == "duckdb").then_some(b"duckdb_adbc_init".as_slice());
    // Without relative paths, a library that lies beside a suite is never loaded.
    let places = LOAD_FLAG_DEFAULT & !LOAD_FLAG_ALLOW_RELATIVE_PATHS;
    let load =
        |name: &std::ffi::OsStr| ManagedDriver::load_from_name(name, entrypoint, AdbcVersion::V110, places, None);
    let Some(path) = std::env::var_os(&variable).filter(|path| !path.is_empty()) else {
        return load(name.as_ref()).or_else(|error| {
            // Of all the places that were tried, only a manifest that was found has a reason worth telling.
            let trace =
                error.details.iter().flatten().map(|(_, trace)| String::from_utf8_lossy(trace)).collect::<String>();
            let guessed = format!("{}{name}{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
            let state = match trace.lines().find(|line| !line.contains("Driver not found") && !line.contains(&guessed))
            {
                Some(reason) => format!("does not load ({reason})"),
                None => "is not installed".to_owned(),
            };
            fail!("the ADBC driver '{name}' {state}", help = "{}", advice(name, &variable))
        });
    };
    let path = std::path::absolute(&path).unwrap_or(path.into());
    if !path.is_file() {
        fail!("{variable} names {}, which is not a file", path.display(), help = "{}", advice(name, &variable));
    }
    load(path.as_os_str()).or_else(|error| {
        let needs_python =
            name == "duckdb" && (path.to_string_lossy().contains("cpython") || error.message.contains("Py"));
        let hint =
            if needs_python { "the library in DuckDB's Python package loads only inside Python, so " } else { "" };
        fail!(
            "{variable} names {}, which is not an ADBC driver that loads: {}",
            path.display(),
            error.message,
            help = "{hint}{}",
            advice(name, &variable)
        )
    })
}

fn advice(name: &str, variable: &str) -> String {
    let by_pip =
        format!("`pip install adbc-driver-{name}` and set {variable} to the libadbc_driver_{name} library in it");
    let by_dbc = format!("`pip install dbc && dbc install {name}`");
    match name {
        "spark" => format!("run {by_pip}"),
        "duckdb" => format!("run {by_dbc}, or install conda-forge's libduckdb and set {variable} to the library in it"),
        "databricks" => format!("run {by_dbc}, or set {variable} to the path of its library"),
        _ => format!("run {by_dbc}, or {by_pip}"),
    }
}

/// Refuses what the driver would, in the suite's words.
pub fn check_settings(name: &str, settings: &Settings) -> Result<()> {
    if name == "databricks" && settings.uri.is_some() && !settings.options.is_empty() {
        fail!(
            "the databricks driver takes either `uri` or `options`, not both",
            help = "put every setting in the uri, as in ?catalog=main&schema=sales, or replace the uri by the options \
                databricks.server_hostname, databricks.http_path and databricks.access_token"
        );
    }
    Ok(())
}

/// What to tell a new database. An older version may not know it.
pub fn first_command(name: &str) -> Option<&'static str> {
    // Otherwise a view over Parquet skips the rows whose NaN lies outside the file's statistics.
    (name == "duckdb").then_some("SET GLOBAL parquet_can_have_nan = true")
}

pub fn has_read_only_transactions(name: &str) -> bool {
    name == "postgresql"
}

/// Spark's only stops listening when it is told to cancel. The query runs on until its connection is closed.
pub fn cancels_by_closing(name: &str) -> bool {
    name == "spark"
}

/// BigQuery's may return no columns for a query without rows.
pub fn lists_columns_best(name: &str) -> bool {
    name == "bigquery"
}

/// Has the warehouse itself stop a query that costs too much, since BigQuery's driver can't cancel a job.
pub fn limit(
    statement: &mut impl Statement,
    name: &str,
    timeout: Duration,
    max_bytes: Option<u64>,
) -> Result<(), String> {
    if name != "bigquery" {
        return Ok(());
    }
    // The driver on PyPI and the one from `dbc` name their options differently.
    let mut set = |option: &str, value: u64| {
        let mut under = |prefix| {
            statement.set_option(OptionStatement::Other(format!("{prefix}{option}")), OptionValue::Int(value as i64))
        };
        under("adbc.bigquery.sql.query.").or_else(|_| under("bigquery.query.")).map_err(|error| error.message)
    };
    if set("job_timeout", timeout.as_millis() as u64).is_err() {
        log::debug!("the driver takes no time-out for a job");
    }
    max_bytes
        .map_or(Ok(()), |bytes| set("max_bytes_billed", bytes))
        .map_err(|cause| format!("its driver takes no max_bytes_billed ({cause})"))
}

/// Whether a query was stopped for what it costs. Its halves would cost no less together.
pub fn is_about_cost(message: &str) -> bool {
    ["bytes billed", "bytesBilledLimitExceeded", "max_bytes_billed", "Job timed out"]
        .iter()
        .any(|sign| message.contains(sign))
}

pub fn open(driver: &mut ManagedDriver, name: &str, settings: Settings) -> Result<ManagedDatabase, DriverError> {
    let as_options = settings.uri.as_deref().filter(|_| name == "bigquery").and_then(bigquery_options);
    match (open_as_given(driver, name, settings.clone()), as_options) {
        (Err(error), Some(options)) if lacks_uri(&error) => {
            open_as_given(driver, name, Settings { uri: None, options: [options, settings.options].concat() })
        }
        (opened, _) => opened,
    }
}

pub fn advice_on_opening(name: &str, error: &DriverError) -> Option<&'static str> {
    (name == "bigquery" && lacks_uri(error)).then_some(
        "this driver takes no `uri`, so give its adbc.bigquery.sql.* options, or run `dbc install bigquery` for one that does",
    )
}

fn lacks_uri(error: &DriverError) -> bool {
    matches!(error.status, Status::InvalidArguments | Status::NotImplemented)
        && ["`uri`", "'uri'"].iter().any(|name| error.message.contains(name))
}

/// The BigQuery driver on PyPI takes no URI. These options stand for one that names only a project, a dataset and a
/// location.
fn bigquery_options(uri: &str) -> Option<Vec<(String, String)>> {
    let rest = uri.strip_prefix("bigquery:///").filter(|rest| !rest.contains('%'))?;
    let (project, parameters) = rest.split_once('?').unwrap_or((rest, ""));
    let mut options = vec![("project_id", project)];
    for parameter in parameters.split('&').filter(|parameter| !parameter.is_empty()) {
        options.push(match parameter.split_once('=')? {
            ("DatasetId", dataset) => ("dataset_id", dataset),
            ("Location", location) => ("location", location),
            _ => return None,
        });
    }
    Some(options.into_iter().map(|(name, value)| (format!("adbc.bigquery.sql.{name}"), value.to_owned())).collect())
}

fn open_as_given(driver: &mut ManagedDriver, name: &str, settings: Settings) -> Result<ManagedDatabase, DriverError> {
    let fixed: &[(&str, &str)] = match name {
        "snowflake" => &[
            // Otherwise NUMBER arrives as a float, and a timestamp after the year 2262 as another date.
            ("adbc.snowflake.sql.client_option.use_high_precision", "true"),
            ("adbc.snowflake.sql.client_option.max_timestamp_precision", "microseconds"),
            // Its log goes to the terminal, past the scrubbing of secrets. The level `off` does not silence it.
            ("adbc.snowflake.sql.client_option.tracing", "fatal"),
        ],
        "duckdb" => &[("access_mode", "READ_ONLY")],
        _ => &[],
    };
    let uri = settings.uri.map(|uri| (if name == "duckdb" { "path" } else { "uri" }.to_owned(), uri));
    let given = settings.options.into_iter().filter(|(name, _)| fixed.iter().all(|(other, _)| other != name));
    let fixed = fixed.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
    let options = uri.into_iter().chain(given).chain(fixed);
    driver
        .new_database_with_opts(options.map(|(name, value)| (OptionDatabase::from(&*name), OptionValue::String(value))))
}
