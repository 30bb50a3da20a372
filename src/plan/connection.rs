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
}

impl Connection {
    pub const DRIVERS: [(&str, Dialect); 6] = [
        ("snowflake", Dialect::Snowflake),
        ("bigquery", Dialect::BigQuery),
        ("databricks", Dialect::Databricks),
        ("spark", Dialect::Databricks),
        ("postgresql", Dialect::Postgres),
        ("duckdb", Dialect::DuckDb),
    ];
}
