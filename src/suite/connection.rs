//! A suite's connections to warehouses.

use std::time::Duration;

use crate::error::Result;
use crate::plan::{Connection, Dialect};
use crate::yaml::{Item, Key, Shape, Yaml};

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
    Key::optional("max_bytes_billed", Shape::Text, "BigQuery refuses a query that would cost more, such as `10GB`."),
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
    if let Some(cap) = item.get("max_bytes_billed").filter(|_| driver != "bigquery") {
        return Err(cap
            .invalid("only BigQuery has a limit on the bytes billed")
            .with_help("bound the cost with `timeout`"));
    }
    let plain_connection = Connection::new(item.name, (driver, own_dialect));
    let timeout = item.read("timeout", Item::duration)?.map(|seconds| Duration::from_secs(seconds.unsigned_abs()));
    Ok(Connection {
        dialect: item.read("dialect", dialect)?.unwrap_or(own_dialect),
        uri: item.read("uri", plain)?,
        options: options.iter().map(|item| Ok((item.name.to_owned(), plain(item)?))).collect::<Result<_>>()?,
        timeout: timeout.unwrap_or(plain_connection.timeout),
        max_bytes_billed: item.read("max_bytes_billed", bytes)?,
        ..plain_connection
    })
}

/// As a suite has it, without the settings that are the default.
pub fn as_yaml(connection: &Connection) -> Yaml {
    let own = Connection::DRIVERS.into_iter().find(|(driver, _)| *driver == connection.driver);
    let plain = Connection::new("", own.unwrap_or((connection.driver, connection.dialect)));
    let options = connection.options.iter().map(|(name, value)| (name.clone(), Yaml::text(value)));
    let keys = [
        ("driver", Some(Yaml::plain(connection.driver))),
        ("uri", connection.uri.as_deref().map(Yaml::text)),
        ("options", (!connection.options.is_empty()).then(|| Yaml::Block(options.collect()))),
        ("dialect", (connection.dialect != plain.dialect).then(|| Yaml::plain(connection.dialect.name()))),
        (
            "timeout",
            (connection.timeout != plain.timeout).then(|| Yaml::plain(format!("{}s", connection.timeout.as_secs()))),
        ),
        ("max_bytes_billed", connection.max_bytes_billed.map(Yaml::plain)),
    ];
    let keys = keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    Yaml::Block(vec![(connection.name.clone(), Yaml::Block(keys.collect()))])
}

/// `500MB`, `1.5 TiB` or a plain count. BigQuery would take 0 for no limit.
fn bytes(item: &Item) -> Result<u64> {
    let text = item.text()?.to_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let base: f64 = if unit.ends_with("IB") { 1024.0 } else { 1000.0 };
    let power = ["", "K", "M", "G", "T", "P"]
        .iter()
        .position(|prefix| ["", "B", "IB"].iter().any(|end| unit == format!("{prefix}{end}")));
    let count = number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * base.powi(power as i32));
    let count = count.filter(|count| (1.0..9e18).contains(count));
    count.map(|count| count as u64).ok_or_else(|| item.expected("a size above 0, such as 500MB or 1TiB"))
}

pub fn dialect(item: &Item) -> Result<Dialect> {
    Dialect::named(&item.text()?)
        .map_or_else(|| item.choice(&Dialect::ALL.map(|dialect| (dialect.name(), dialect))), Ok)
}
