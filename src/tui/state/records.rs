//! What the selected check shows: its chart or its failed rows, and each step taken from there.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{ChartState, Fetch, Grid, GridContent, RowsKind};
use crate::insight::Chart;
use crate::run::{CheckRun, Evidence};

const PARKED: usize = 8;

#[derive(Default)]
pub struct Records {
    /// The check that they belong to, by its position in the suite.
    pub owner: Option<usize>,
    /// Where the check has one, it lies under all grids.
    pub chart: Option<ChartState>,
    /// The last is on screen, and Esc leads to the one before.
    pub stack: Vec<Grid>,
    /// The grid and the page that a worker is loading.
    pub loading: Option<(u64, usize)>,
    /// The dataset without checks whose rows they are.
    pub browsed: Option<usize>,
    /// The last grid whose copies were brought together.
    pub gathered: Option<u64>,
    /// Whether the dataset's rows have been opened unasked, as they are where every check passes.
    pub has_offered_data: bool,
    /// The grids of the checks seen last, so that going back reads nothing again and finds them as they were.
    parked: VecDeque<(usize, Vec<Grid>)>,
    parked_charts: VecDeque<ChartState>,
}

impl Records {
    pub fn grid(&self) -> Option<&Grid> {
        self.stack.last()
    }

    pub fn grid_mut(&mut self) -> Option<&mut Grid> {
        self.stack.last_mut()
    }

    /// Whether there is a step to go back from.
    pub fn is_derived(&self) -> bool {
        if self.owner.is_none() {
            return self.stack.len() > 1;
        }
        self.grid()
            .is_some_and(|grid| grid.content.kind != RowsKind::Failed || self.stack.len() > 1 || self.chart.is_some())
    }

    pub fn leave_derived(&mut self) {
        while self.is_derived() {
            self.stack.pop();
        }
    }

    pub fn forget_pages(&mut self, check: usize) {
        let shown = (self.owner == Some(check)).then_some(&mut self.stack);
        let parked = self.parked.iter_mut().filter(|(owner, _)| *owner == check).map(|(_, stack)| stack);
        shown.into_iter().chain(parked).flatten().for_each(|grid| grid.pages.clear());
        self.loading = None;
    }

    pub fn turn_to(&mut self, owner: Option<usize>, check: Option<&Arc<CheckRun>>, fetch: Fetch) {
        let stack = std::mem::take(&mut self.stack);
        if let Some(previous) = self.owner.filter(|_| self.chart.is_none() && !stack.is_empty()) {
            self.parked.truncate(PARKED - 1);
            self.parked.push_front((previous, stack));
        }
        if let Some(chart) = self.chart.take() {
            self.parked_charts.truncate(PARKED - 1);
            self.parked_charts.push_front(chart);
        }
        (self.owner, self.has_offered_data) = (owner, false);
        let parked = self.parked_charts.iter().position(|state| Some(state.chart.check.index) == owner);
        let parked = parked.and_then(|index| self.parked_charts.remove(index));
        self.chart = parked.or_else(|| Chart::of(check?).map(ChartState::new));
        let evidence = check.and_then(|check| check.evidence.as_ref()).filter(|_| self.chart.is_none());
        let parked = self.parked.iter().position(|(check, _)| Some(*check) == owner);
        let parked = parked.and_then(|index| self.parked.remove(index)).map(|(_, stack)| stack);
        let content =
            |evidence: &Evidence| GridContent::new(RowsKind::Failed, evidence.rows.clone(), evidence.highlight.clone());
        self.stack =
            parked.unwrap_or_else(|| Vec::from_iter(evidence.map(|own| Grid::new(content(own), fetch.clone()))));
        self.stack.iter_mut().for_each(|grid| grid.fetch = fetch.clone());
    }
}
