//! The back end that runs plans inside a warehouse, by SQL over ADBC.

mod batch;
mod cancel;
mod client;
mod columns;
mod driver;
mod frequencies;
mod inspect;
mod measure;
mod message;
mod nested;
mod question;
mod rows;
mod secrets;
mod session;
mod stream;

use std::sync::Arc;

pub use client::Warehouse;
pub use inspect::Unsent;
pub use secrets::address;

use crate::backend::{Answer, Backend};
use crate::error::Result;
use crate::outcome::Row;
use crate::plan::{Field, Probe, Split};
use crate::runtime::Progress;

impl Warehouse {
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
    fn measure(&self, probes: &[Probe], progress: &Progress) -> Vec<Result<Answer>> {
        measure::measure(self, probes, progress)
    }

    fn stream_marked(
        &self,
        split: &Split,
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<()>,
    ) -> Result<()> {
        rows::stream_marked(self, split, progress, receive)
    }
}
