//! The five dialects. All that is special to one of them is in its file, as its [`Traits`] and its [`Syntax`].

mod bigquery;
mod databricks;
mod duckdb;
mod nesting;
mod postgres;
mod snowflake;
mod syntax;
mod traits;

pub use syntax::Syntax;
pub use traits::{Folding, Traits};

use crate::plan::Dialect;

pub fn syntax(dialect: Dialect) -> &'static dyn Syntax {
    match dialect {
        Dialect::DuckDb => &duckdb::DuckDb,
        Dialect::Snowflake => &snowflake::Snowflake,
        Dialect::Databricks => &databricks::Databricks,
        Dialect::BigQuery => &bigquery::BigQuery,
        Dialect::Postgres => &postgres::Postgres,
    }
}
