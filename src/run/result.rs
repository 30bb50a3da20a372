//! A run's outcomes, with the handles for browsing the rows behind them.

use std::sync::Arc;

use super::diff::ReconciledSides;
use crate::backend::{Backend, RowSet};
use crate::error::{Result, fail};
use crate::outcome::{CheckOutcome, DatasetOutcome, Highlight, Tally};
use crate::plan::Grouping;
use crate::sql::print::{self, Style};

#[derive(Clone)]
pub struct Run {
    pub now: i64,
    /// All of the suite's.
    pub datasets: Vec<DatasetOutcome>,
    /// The selected ones, in suite order. Those that a cancelled run did not finish are errors.
    pub checks: Vec<CheckRun>,
    pub cancelled: bool,
}

#[derive(Clone)]
pub struct CheckRun {
    /// Its position among the suite's checks.
    pub index: usize,
    pub outcome: CheckOutcome,
    /// `None` in an error, for rules without failed rows, and for a minimum, maximum or unique count that passes.
    pub evidence: Option<Evidence>,
    /// What such a passing check counted instead, which gives an empty export its columns.
    pub counted: Option<Arc<dyn RowSet>>,
    /// The rows that it looked at, none of them highlighted. `None` in an error, and for rules that read no rows.
    pub evaluated: Option<Evidence>,
    /// The names of all that it read, some more than once. Empty in an error.
    pub datasets: Vec<String>,
    /// Where it has groups or periods: how to select the rows of one.
    pub grouping: Option<Grouping>,
    /// For a reconciliation: how to find the rows in which its sides differ.
    pub sides: Option<ReconciledSides>,
}

#[derive(Clone)]
pub struct Evidence {
    /// All the failed rows.
    pub rows: Arc<dyn RowSet>,
    pub highlight: Highlight,
    /// For other selections on the same data, such as all evaluated rows.
    pub backend: Arc<dyn Backend>,
    /// The suite's style, or that of the dataset's warehouse.
    pub style: Style,
}

impl Run {
    pub fn tally(&self) -> Tally {
        self.checks.iter().map(|check| check.outcome.status).collect()
    }
}

impl CheckRun {
    /// Its evidence, or why it has none.
    pub fn evidence(&self) -> Result<&Evidence> {
        let CheckOutcome { id, rule, error, failed_rows, .. } = &self.outcome;
        match (&self.evidence, error, failed_rows) {
            (Some(evidence), ..) => Ok(evidence),
            (None, Some(error), _) => fail!("the check '{id}' could not run: {error}"),
            (None, None, Some(_)) => fail!("the check '{id}' passes, so it has no failed rows and no SQL"),
            (None, None, None) => fail!("the check '{id}' has no failed rows and no SQL: {rule} measures one number"),
        }
    }
}

impl Evidence {
    pub fn sql(&self, style: Style) -> Result<String> {
        print::selection(self.rows.selection(), style)
    }
}
