//! The grids of the selected check: its failed rows, and each step taken from there.

use std::collections::VecDeque;

use super::{Fetch, Grid, Kind, Lens};
use crate::run::Evidence;

const PARKED: usize = 8;

#[derive(Default)]
pub struct Records {
    /// The check that they belong to, by its position in the suite.
    pub owner: Option<usize>,
    /// The last is on screen, and Esc leads to the one before.
    pub stack: Vec<Grid>,
    /// The grid and the page that a worker is loading.
    pub loading: Option<(u64, usize)>,
    /// The failed rows of the checks seen last, so that going back reads nothing again.
    parked: VecDeque<(usize, Grid)>,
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
        self.grid().is_some_and(|grid| grid.lens.kind != Kind::Failed || self.stack.len() > 1)
    }

    pub fn leave_derived(&mut self) {
        while self.is_derived() {
            self.stack.pop();
        }
    }

    pub fn turn_to(&mut self, owner: Option<usize>, evidence: Option<&Evidence>, fetch: Fetch) {
        self.leave_derived();
        if let (Some(previous), Some(grid)) = (self.owner, self.stack.pop()) {
            self.parked.truncate(PARKED - 1);
            self.parked.push_front((previous, grid));
        }
        self.owner = owner;
        let parked = self.parked.iter().position(|(check, _)| Some(*check) == owner);
        let parked = parked.and_then(|index| self.parked.remove(index)).map(|(_, grid)| grid);
        let lens = |evidence: &Evidence| Lens::new(Kind::Failed, evidence.rows.clone(), evidence.highlight.clone());
        self.stack.extend(parked.or_else(|| evidence.map(|evidence| Grid::new(lens(evidence), fetch.clone()))));
        self.stack.iter_mut().for_each(|grid| grid.fetch = fetch.clone());
    }
}
