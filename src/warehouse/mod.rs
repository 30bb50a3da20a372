//! The back end that runs plans inside a warehouse, by SQL over ADBC.

mod batch;
mod cancel;
mod client;
mod columns;
mod driver;
mod first_rows;
mod frequencies;
mod inspect;
mod measure;
mod message;
mod nested;
mod pruning;
mod question;
mod rows;
mod sample;
mod secrets;
mod session;
mod stream;

use std::sync::Arc;

pub use client::Warehouse;
pub use inspect::Unsent;
pub use secrets::{address, with_variables_for_secrets};

use crate::backend::{Answer, Backend, RowSet};
use crate::error::Result;
use crate::outcome::{Row, SampledRow};
use crate::plan::{Field, Probe, Sample, Split};
use crate::runtime::Progress;
use crate::text::printable;

impl Warehouse {
    /// The columns of a table, named as in the suite's `table`, and notes on how they were read.
    pub fn describe(&self, table: &str, progress: &Progress) -> Result<(Vec<Field>, Vec<String>)> {
        progress.begin(format!("reading the columns of {table}"), 0);
        columns::describe(self, table, progress).map_err(|error| error.within(format_args!("the table {table}")))
    }

    /// The statements that measuring these probes would send.
    pub fn statements(&self, probes: &[Probe]) -> Vec<Result<String>> {
        let sent = self.session.preliminaries.lock().map(|mut sent| std::mem::take(&mut *sent)).unwrap_or_default();
        let heading = (!sent.is_empty())
            .then(|| "-- Sent already, for columns and their types. These read no rows:\n".to_owned());
        let lines = sent
            .iter()
            .map(|sql| format!("--   {}\n", printable(&sql.split_whitespace().collect::<Vec<_>>().join(" "))));
        let mut statements = measure::statements(probes, self.style);
        if let Some(first) = statements.iter_mut().flatten().next() {
            first.insert_str(0, &String::from_iter(heading.into_iter().chain(lines)));
        }
        statements
    }

    pub fn backend(&self) -> Arc<dyn Backend> {
        Arc::new(self.clone())
    }
}

impl Backend for Warehouse {
    fn first_rows(&self, wanted: &[(&dyn RowSet, &Sample)], progress: &Progress) -> Vec<Result<Vec<Arc<SampledRow>>>> {
        first_rows::of_sets(self, wanted, progress)
    }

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
