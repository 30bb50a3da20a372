//! A sheet that lies over the panes.

use std::ops::Range;

use crate::error::Result;
use crate::insight::{ColumnSummary, Profile};
use crate::tui::paint::Spans;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Help,
    Sql,
    Detail,
    Explain,
    Profile,
    Columns,
    About,
    Summary,
    Statuses,
    /// Whatever `App::draft` holds.
    Draft,
}

pub struct Overlay {
    pub topic: Topic,
    pub top: usize,
    pub choice: usize,
    /// Laid out again whenever what it shows may have changed.
    pub sheet: Option<Sheet>,
    /// The grid, and its row or column, that `answer` is or will be about.
    pub asked: Option<(u64, usize)>,
    pub answer: Option<Result<Answer>>,
}

pub enum Answer {
    /// With the heading of its first side.
    Profile(Box<Profile>, &'static str),
    /// With the number of rows that they describe.
    Columns(Vec<ColumnSummary>, u64),
    /// The checks that the row fails, by their positions in the suite, and those that could not be asked.
    Fails(Vec<(usize, Result<()>)>),
}

#[derive(Default)]
pub struct Sheet {
    pub title: Spans,
    pub corner: Spans,
    pub lines: Vec<Spans>,
    pub width: usize,
    /// The lines of each thing that Enter can choose.
    pub choices: Vec<Range<usize>>,
}

impl Overlay {
    pub fn new(topic: Topic) -> Self {
        Self { topic, top: 0, choice: 0, sheet: None, asked: None, answer: None }
    }
}
