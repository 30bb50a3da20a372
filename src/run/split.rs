//! Runs a dataset's checks, and finds the rows that break its row rules.

use std::sync::Arc;

use super::datasets::Opener;
use super::runner::{Options, run_on};
use super::{CheckRun, Run};
use crate::backend::{Backend, RowSet, mismatch};
use crate::error::{Result, fail};
use crate::outcome::Status;
use crate::plan::{Probe, Rows, Sample, Scope, Selection, Split, Table};
use crate::rules::Family;
use crate::runtime::Progress;
use crate::sql::bind::Datasets;
use crate::sql::print::Style;
use crate::suite::Suite;

/// A split with its rows.
pub struct SplitRows {
    pub split: Split,
    pub all: Arc<dyn RowSet>,
    /// For each of the split's checks.
    pub failed: Vec<Arc<dyn RowSet>>,
    pub backend: Arc<dyn Backend>,
    pub style: Style,
}

/// Under `is_strict`, the rules that only warn fail their rows too. There is no split if any check has an error.
pub fn split(
    suite: &Suite,
    options: &Options,
    dataset: &str,
    is_strict: bool,
    progress: &Progress,
) -> (Run, Result<SplitRows>) {
    // It is told of no checks, so that `recent` leaves no partition unopened.
    let opener = Opener::new(suite, &[], options.now, progress);
    let run = run_on(&opener, suite, options, progress, &mut |_| {});
    let rows = || {
        if let Some(check) = run.checks.iter().find(|check| check.outcome.status == Status::Error) {
            check.evidence()?;
        }
        let (table, backends) = (opener.table(dataset)?, opener.backends());
        let divides = |check: &&CheckRun| {
            let written = &suite.checks[check.index];
            written.rule.family == Family::Row && (is_strict || written.on_failure == Status::Fail)
        };
        let select = |selection: Selection| {
            let probe = Probe::Rows(selection, Sample::default());
            Result::<_>::Ok(backends.measure(dataset, &[probe], progress).remove(0)?.into_rows()?.rows)
        };
        let all = select(Selection::new(Scope::whole(&table), Rows::All))?;
        let (mut checks, mut failed) = (Vec::new(), Vec::new());
        for check in run.checks.iter().filter(divides) {
            let rows = match &check.grouping {
                // Its evidence has only the groups that fail, and not those in which the rows are tolerated.
                Some(grouping) => {
                    let rows = grouping.failed_rows.clone().ok_or_else(mismatch)?;
                    // Rows without a usable time are in no period, but they break the rule all the same.
                    let mut scope = grouping.scope.clone();
                    if suite.checks[check.index].division.recent.is_none() {
                        scope.table = Arc::new(Table { filter: table.filter.clone(), ..Table::clone(&scope.table) });
                    }
                    select(Selection::new(scope, rows).within_groups(&grouping.keys()))?
                }
                None => check.evidence()?.rows.clone(),
            };
            // A diff fails keys, which need not be in this dataset.
            if !rows.selection().is_source_rows() {
                continue;
            }
            let place = |name: &str| backends.warehouses.get(name).map(Arc::as_ptr);
            let elsewhere =
                rows.selection().rows.tables().into_iter().find(|other| place(&other.name) != place(dataset));
            if let Some(other) = elsewhere.filter(|_| place(dataset).is_some()) {
                fail!(
                    "the check '{}' needs more keys of '{}' than one query to the warehouse can list",
                    check.outcome.id,
                    other.name,
                    help = "load that dataset into the warehouse, or leave the check out with --select"
                );
            }
            checks.push((check.outcome.id.clone(), rows.selection().clone()));
            failed.push(rows);
        }
        let home = backends.home(dataset);
        Ok(SplitRows { split: Split { table, checks }, all, failed, backend: home.backend, style: home.style })
    };
    let rows = rows();
    (run, rows)
}
