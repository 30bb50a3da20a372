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
    /// The failed rows of the checks seen last, so that going back reads nothing again.
    parked: VecDeque<(usize, Grid)>,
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

    pub fn turn_to(&mut self, owner: Option<usize>, check: Option<&Arc<CheckRun>>, fetch: Fetch) {
        self.leave_derived();
        if let (Some(previous), Some(grid)) = (self.owner, self.stack.pop()) {
            self.parked.truncate(PARKED - 1);
            self.parked.push_front((previous, grid));
        }
        if let Some(chart) = self.chart.take() {
            self.parked_charts.truncate(PARKED - 1);
            self.parked_charts.push_front(chart);
        }
        self.owner = owner;
        let parked = self.parked_charts.iter().position(|state| Some(state.chart.check.index) == owner);
        let parked = parked.and_then(|index| self.parked_charts.remove(index));
        self.chart = parked.or_else(|| Chart::of(check?).map(ChartState::new));
        let evidence = check.and_then(|check| check.evidence.as_ref()).filter(|_| self.chart.is_none());
        let parked = self.parked.iter().position(|(check, _)| Some(*check) == owner);
        let parked = parked.and_then(|index| self.parked.remove(index)).map(|(_, grid)| grid);
        let content =
            |evidence: &Evidence| GridContent::new(RowsKind::Failed, evidence.rows.clone(), evidence.highlight.clone());
        self.stack.extend(parked.or_else(|| evidence.map(|evidence| Grid::new(content(evidence), fetch.clone()))));
        self.stack.iter_mut().for_each(|grid| grid.fetch = fetch.clone());
    }
}
