//! The back end that runs plans inside a warehouse, by SQL over ADBC.

use std::sync::Arc;

use crate::backend::Backend;
use crate::error::{Result, fail};
use crate::plan::{Connection, Field, Probe};
use crate::sql::print::Style;
use crate::watch::Watch;

pub struct Warehouse {}

impl Warehouse {
    pub fn connect(connection: &Connection, _style: Style, _watch: &Watch) -> Result<Self> {
        fail!("the connection '{}' can't be used: this build checks files only", connection.name)
    }

    /// The columns of a table, named as in the suite's `table`, and notes on how they were read.
    pub fn describe(&self, _table: &str, _watch: &Watch) -> Result<(Vec<Field>, Vec<String>)> {
        todo!()
    }

    /// The statements that measuring these probes would send.
    pub fn statements(&self, _probes: &[Probe]) -> Vec<Result<String>> {
        todo!()
    }

    pub fn style(&self) -> Style {
        todo!()
    }

    pub fn backend(&self) -> Arc<dyn Backend> {
        todo!()
    }
}
