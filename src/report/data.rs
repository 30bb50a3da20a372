//! All that a report says, as plain data. It is gathered once, so that a renderer reads no rows and can't fail.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::excerpt::{self, Excerpt, Room};
use super::figure::{FigureLine, figure};
use crate::error::Result;
use crate::insight::{self, Chart, Incident};
use crate::outcome::{CheckOutcome, DatasetOutcome, Status, Tally};
use crate::run::{CheckRun, Run};
use crate::runtime::Progress;

/// What to gather besides the outcomes. In a warehouse, each check's rows cost a query.
#[derive(Clone, Copy, Debug)]
pub struct Contents {
    pub rows: bool,
    pub sql: bool,
}

pub struct Report<'a> {
    pub tally: Tally,
    pub datasets: &'a [DatasetOutcome],
    /// In suite order.
    pub checks: Vec<CheckReport<'a>>,
    pub incidents: Vec<Incident>,
}

pub struct CheckReport<'a> {
    pub outcome: &'a CheckOutcome,
    /// The statement for its failed rows. `None` for a check that has no such rows, or if SQL was not asked for.
    pub sql: Option<Result<String>>,
    /// A few failed rows, for the first checks that have any.
    pub excerpt: Option<Result<Excerpt>>,
    /// A small chart, for a failing check that has series. It comes with the rows.
    pub figure: Vec<FigureLine>,
}

impl<'a> Report<'a> {
    pub fn gather(run: &'a Run, contents: Contents, progress: &Progress) -> Self {
        Self::with_room(run, contents, Room::TERMINAL, progress)
    }

    pub(super) fn with_room(run: &'a Run, contents: Contents, room: Room, progress: &Progress) -> Self {
        let started = Instant::now();
        let is_charted =
            |check: &&CheckRun| contents.rows && check.outcome.status != Status::Pass && Chart::exists_for(check);
        let chart = |check: &CheckRun| Some((check.index, Chart::of(&Arc::new(check.clone()))?));
        let charts: HashMap<usize, Chart> = run.checks.iter().filter(is_charted).filter_map(chart).collect();
        let mut excerpts =
            if contents.rows { excerpt::of_failures(run, &charts, room, progress) } else { Default::default() };
        log::debug!("read the rows to show for {} checks in {:.3?}", excerpts.len(), started.elapsed());
        let check = |check: &'a CheckRun| CheckReport {
            outcome: &check.outcome,
            sql: check.evidence.as_ref().filter(|_| contents.sql).map(|evidence| evidence.sql(evidence.style)),
            excerpt: excerpts.remove(&check.index),
            figure: charts.get(&check.index).map(figure).unwrap_or_default(),
        };
        let incidents = insight::incidents(&Vec::from_iter(&run.checks), &run.datasets, progress);
        Self { tally: run.tally(), datasets: &run.datasets, checks: run.checks.iter().map(check).collect(), incidents }
    }

    /// The checks that do not pass, the worst first, and then those that do.
    pub fn failing_and_passing(&self) -> (Vec<&CheckReport<'a>>, Vec<&CheckReport<'a>>) {
        let mut checks: Vec<&CheckReport> = self.checks.iter().collect();
        checks.sort_by_key(|check| check.outcome.status);
        checks.into_iter().partition(|check| check.outcome.status != Status::Pass)
    }
}
