//! Cells that look wrong, with the check that selects them.

use crate::plan::Value;
use crate::suggest::column_sample::ColumnSample;
use crate::suggest::idea::{Idea, Topic};
use crate::suggest::naming::slug;
use crate::suggest::sample::Sample;

/// A column and a row of the sample.
pub type Cell = (u32, u32);

pub struct Finding {
    pub idea: Idea,
    pub cells: Vec<Cell>,
    /// From 0 to 1: how often such a finding is a real fault. It only ranks them.
    pub likelihood: f64,
}

/// The distinct values of one column that look wrong, whichever row they are in.
pub struct Suspects {
    pub column: usize,
    /// By position among the column's counts.
    flags: Vec<bool>,
    /// Each misspelling with its right value.
    pub corrections: Vec<(String, String)>,
}

impl Finding {
    pub fn into_idea(self, sample: &Sample) -> Idea {
        let mut rows: Vec<u32> = self.cells.iter().map(|(_, row)| *row).collect();
        rows.sort_unstable();
        rows.dedup();
        let expected_rows = (rows.len() as f64 * sample.scale()).round() as u64;
        let tolerance = self.idea.tolerance.max(3 * expected_rows + (10.0 * sample.scale()) as u64);
        Idea { tolerance, expected_rows, likelihood: Some(self.likelihood), ..self.idea }
    }
}

/// A check on one column, named after it and the fault.
pub fn idea(column: &ColumnSample, rule: &'static str, fault: &str) -> Idea {
    let name = Some(format!("{}_{fault}", slug(&column.field.name)));
    Idea { name, ..Idea::new(Topic::Values, rule, &[column]) }.certain_if(false)
}

impl Suspects {
    pub fn none(sample: &Sample, column: usize) -> Self {
        Self { column, flags: vec![false; sample.columns[column].counts.len()], corrections: Vec::new() }
    }

    pub fn has(&self, code: u32) -> bool {
        self.flags.get(code as usize).is_some_and(|flag| *flag)
    }

    pub fn is_empty(&self) -> bool {
        !self.flags.contains(&true)
    }

    /// The column's other values with their counts, the commonest first.
    pub fn others<'a>(&self, column: &'a ColumnSample) -> Vec<(&'a Value, u64)> {
        let counts = column.counts.iter().zip(&self.flags);
        counts.filter(|(_, is_suspect)| !**is_suspect).map(|((value, count), _)| (value, *count)).collect()
    }

    pub fn other_texts<'a>(&self, column: &'a ColumnSample) -> Vec<(&'a str, u64)> {
        column.texts().zip(&self.flags).filter(|(_, is_suspect)| !**is_suspect).map(|(text, _)| text).collect()
    }

    /// Adds the values that the idea's check fails. There is no finding unless one of them is new.
    pub fn accuse(
        &mut self,
        sample: &Sample,
        idea: Idea,
        likelihood: f64,
        fails: impl Fn(&Value) -> bool,
    ) -> Option<Finding> {
        let column = &sample.columns[self.column];
        let failing: Vec<bool> = column.counts.iter().map(|(value, _)| fails(value)).collect();
        failing.iter().zip(&self.flags).find(|(fails, is_known)| **fails && !**is_known)?;
        self.flags.iter_mut().zip(&failing).for_each(|(flag, fails)| *flag |= fails);
        let rows = (0..).zip(&column.codes).filter(|(_, code)| failing.get(**code as usize) == Some(&true));
        Some(Finding { idea, cells: rows.map(|(row, _)| (self.column as u32, row)).collect(), likelihood })
    }
}

/// How many rows have the texts that pass the test.
pub fn count(texts: &[(&str, u64)], test: impl Fn(&str) -> bool) -> u64 {
    texts.iter().filter(|(text, _)| test(text)).map(|(_, count)| count).sum()
}
