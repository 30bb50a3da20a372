//! How to reach a warehouse.

use std::time::Duration;

use super::Dialect;

/// `uri` and the options' values are as typed: `${NAME}` is read from the environment only on connecting.
#[derive(Clone, PartialEq, Eq)]
pub struct Connection {
    pub name: String,
    /// One of [`Connection::DRIVERS`].
    pub driver: &'static str,
    pub dialect: Dialect,
    pub uri: Option<String>,
    pub options: Vec<(String, String)>,
    /// For each query.
    pub timeout: Duration,
    /// For each query, on BigQuery.
    pub max_bytes_billed: Option<u64>,
}

impl Connection {
    /// With the driver's own dialect, and no other setting.
    pub fn new(name: &str, (driver, dialect): (&'static str, Dialect)) -> Self {
        let (name, timeout) = (name.to_owned(), Duration::from_secs(30 * 60));
        Self { name, driver, dialect, uri: None, options: Vec::new(), timeout, max_bytes_billed: None }
    }

    pub const DRIVERS: [(&str, Dialect); 6] = [
        ("snowflake", Dialect::Snowflake),
        ("bigquery", Dialect::BigQuery),
        ("databricks", Dialect::Databricks),
        ("spark", Dialect::Databricks),
        ("postgresql", Dialect::Postgres),
        ("duckdb", Dialect::DuckDb),
    ];
}
