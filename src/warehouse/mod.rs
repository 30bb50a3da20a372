//! The back end that runs plans inside a warehouse, by SQL over ADBC.

mod batch;
mod columns;
mod driver;
mod measure;
mod rows;
mod secrets;
mod session;

use std::sync::Arc;

pub use secrets::address;
use session::Session;

use crate::backend::{Backend, Measurement};
use crate::error::Result;
use crate::plan::{Connection, Dialect, Field, Probe};
use crate::runtime::Progress;
use crate::sql::print::Style;

/// Clones share their connections.
#[derive(Clone)]
pub struct Warehouse {
    session: Arc<Session>,
    style: Style,
}

impl Warehouse {
    pub fn connect(connection: &Connection, style: Style, progress: &Progress) -> Result<Self> {
        progress.begin(format!("connecting to {}", connection.name), 0);
        let session = Session::open(connection, progress)?;
        // The names come from the warehouse itself, and in Snowflake only quotes keep a lower-case one as it is.
        let quote_identifiers = style.quote_identifiers || connection.dialect == Dialect::Snowflake;
        Ok(Self { session, style: Style { dialect: connection.dialect, quote_identifiers } })
    }

    /// That of the SQL it sends, in which failed-rows SQL for its tables belongs too.
    pub fn style(&self) -> Style {
        self.style
    }

    /// The columns of a table, named as in the suite's `table`, and notes on how they were read.
    pub fn describe(&self, table: &str, progress: &Progress) -> Result<(Vec<Field>, Vec<String>)> {
        progress.begin(format!("reading the columns of {table}"), 0);
        columns::describe(self, table, progress).map_err(|error| error.within(format_args!("the table {table}")))
    }

    /// The statements that measuring these probes would send.
    pub fn statements(&self, probes: &[Probe]) -> Vec<Result<String>> {
        measure::statements(probes, self.style)
    }

    pub fn backend(&self) -> Arc<dyn Backend> {
        Arc::new(self.clone())
    }
}

impl Backend for Warehouse {
    fn measure(&self, probes: &[Probe], progress: &Progress) -> Vec<Result<Measurement>> {
        measure::measure(self, probes, progress)
    }
}
