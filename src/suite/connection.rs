//! A suite's connections to warehouses.

use std::time::Duration;

use crate::error::Result;
use crate::plan::{Connection, Dialect};
use crate::yaml::{Item, Key, Shape};

const DEFAULT_TIMEOUT_SECONDS: i64 = 30 * 60;
pub const DIALECTS: Shape = Shape::Choice(&["duckdb", "snowflake", "databricks", "bigquery", "postgres"]);

pub const CONNECTION: &[Key] = &[
    Key::required(
        "driver",
        Shape::Choice(&["snowflake", "bigquery", "databricks", "spark", "postgresql", "duckdb"]),
        "`snowflake`, `bigquery`, `databricks`, `spark`, `postgresql` or `duckdb`.",
    ),
    Key::optional("uri", Shape::Text, "The driver's address. `${NAME}` reads the environment."),
    Key::optional(
        "options",
        Shape::Named(&Shape::Scalar),
        "The driver's own options. `${NAME}` reads the environment.",
    ),
    Key::optional("dialect", DIALECTS, "Where it differs from the driver's."),
    Key::optional("timeout", Shape::Text, "For each query, such as `90s`; by default `30m`."),
];

pub fn read(item: Item) -> Result<Connection> {
    // What is wrong may be a secret, so no message here repeats a value.
    let plain = |item: &Item| item.spelling().map_err(|_| item.invalid(format_args!("'{}' must be text", item.name)));
    let map = |item: Item<'_>| {
        if item.node.entries().is_none() {
            return Err(item.invalid(format_args!("'{}' must be a map of keys", item.name)));
        }
        // A comma inside { } ends a value, and turns the rest of it into a key.
        match item.entries()?.iter().find(|key| key.node.is_null() && key.node.text().is_none_or(str::is_empty)) {
            Some(bare) => Err(bare
                .invalid(format_args!("a key in '{}' has no value", item.name))
                .with_help("give it one, or put quotes round the value before it if that has a comma")),
            None => Ok(()),
        }
    };
    map(item)?;
    let item = item.with_keys(CONNECTION)?;
    let named = item.require("driver")?;
    if !named.text()?.chars().all(|character| character.is_alphanumeric() || character == '_') {
        return Err(named
            .invalid("'driver' is a name such as postgresql")
            .with_help("a library's path goes in ROWCALL_DRIVER_<NAME>"));
    }
    let (driver, own_dialect) = named.choice(&Connection::DRIVERS.map(|driver| (driver.0, driver)))?;
    item.get("options").map(map).transpose()?;
    let options = item.read("options", Item::entries)?.unwrap_or_default();
    let timeout = item.read("timeout", Item::duration)?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
    Ok(Connection {
        name: item.name.to_owned(),
        driver,
        dialect: item.read("dialect", dialect)?.unwrap_or(own_dialect),
        uri: item.read("uri", plain)?,
        options: options.iter().map(|item| Ok((item.name.to_owned(), plain(item)?))).collect::<Result<_>>()?,
        timeout: Duration::from_secs(timeout.unsigned_abs()),
    })
}

pub fn dialect(item: &Item) -> Result<Dialect> {
    Dialect::named(&item.text()?)
        .map_or_else(|| item.choice(&Dialect::ALL.map(|dialect| (dialect.name(), dialect))), Ok)
}
