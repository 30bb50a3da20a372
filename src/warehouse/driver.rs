//! Finds an ADBC driver, and opens its database with the options that keep types whole and the data unchanged.

use adbc_core::options::{AdbcVersion, OptionDatabase, OptionValue};
use adbc_core::{Driver, LOAD_FLAG_ALLOW_RELATIVE_PATHS, LOAD_FLAG_DEFAULT};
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
        fail!("{variable} names {}, which is not an ADBC driver that loads: {}", path.display(), error.message)
    })
}

fn advice(name: &str, variable: &str) -> String {
    let by_pip =
        format!("`pip install adbc-driver-{name}` and set {variable} to the libadbc_driver_{name} library in it");
    let by_dbc = format!("`pip install dbc && dbc install {name}`");
    match name {
        "spark" => format!("run {by_pip}"),
        "duckdb" | "databricks" => format!("run {by_dbc}, or set {variable} to the path of its library"),
        _ => format!("run {by_dbc}, or {by_pip}"),
    }
}

pub fn open(driver: &mut ManagedDriver, name: &str, settings: Settings) -> adbc_core::error::Result<ManagedDatabase> {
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
