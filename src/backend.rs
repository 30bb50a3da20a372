//! What every place that evaluates plans offers: Polars over files, or a warehouse.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use polars::prelude::Series;

use crate::error::{Error, Result};
use crate::outcome::{DiffSummary, Row, SampledRow};
use crate::plan::{AggregateTable, Expr, Original, Probe, RowShape, Sample, Selection, Split, Value};
use crate::runtime::Progress;

pub trait Backend: Send + Sync {
    /// An answer for each probe, in order, from as few scans as possible. One probe's error spares the others.
    fn measure(&self, probes: &[Probe], progress: &Progress) -> Vec<Result<Answer>>;

    /// The first rows of each of these sets, which it made itself.
    fn first_rows(&self, wanted: &[(&dyn RowSet, &Sample)], progress: &Progress) -> Vec<Result<Vec<Arc<SampledRow>>>> {
        wanted.iter().map(|(rows, sample)| rows.first_page(sample, progress)).collect()
    }

    /// Hands over each row of a split with one more cell, which has a comma and an id for each check that it breaks.
    /// It is for a back end whose rows have no [`RowSet::frames`].
    fn stream_marked(
        &self,
        _split: &Split,
        _progress: &Progress,
        _receive: &mut dyn FnMut(Vec<Row>) -> Result<()>,
    ) -> Result<()> {
        Err(mismatch())
    }

    fn select(&self, selection: Selection, progress: &Progress) -> Result<Arc<dyn RowSet>> {
        let probe = Probe::Rows(selection, Sample::default());
        Ok(self.measure(&[probe], progress).remove(0)?.into_rows()?.rows)
    }
}

#[derive(Clone)]
pub enum Answer {
    Rows(SampledRows),
    Table(Arc<AggregateTable>),
    /// The rows of a diff, with the counts of those that it leaves out.
    Differences(SampledRows, Arc<DiffSummary>),
}

#[derive(Clone)]
pub struct SampledRows {
    pub rows: Arc<dyn RowSet>,
    /// Shared, since many checks tend to fail on the same rows.
    pub sample: Vec<Arc<SampledRow>>,
}

impl Answer {
    /// The answer to a [`Probe::Rows`].
    pub fn into_rows(self) -> Result<SampledRows> {
        if let Self::Rows(rows) | Self::Differences(rows, _) = self { Ok(rows) } else { Err(mismatch()) }
    }

    /// The answer to a [`Probe::Aggregate`].
    pub fn into_table(self) -> Result<Arc<AggregateTable>> {
        if let Self::Table(table) = self { Ok(table) } else { Err(mismatch()) }
    }
}

pub fn mismatch() -> Error {
    Error::internal("an answer does not fit its question")
}

/// The rows of a selection, in a set order. Every call but the first three may read data, so none belongs on a
/// drawing thread. Expressions are made from [`Selection::column`], and positions are among [`Selection::fields`].
pub trait RowSet: std::any::Any + Send + Sync {
    fn selection(&self) -> &Selection;

    fn count(&self) -> u64;

    fn shape(&self) -> RowShape {
        self.selection().shape()
    }

    /// The same rows with their true values, where it masks some. Only exports ask.
    fn unmasked(&self) -> Option<&dyn RowSet> {
        None
    }

    /// The same rows as whole columns, where it has them so. Only exports ask, and the values are never masked.
    fn frames(&self) -> Option<&dyn Frames> {
        None
    }

    /// A range past the end is cut short.
    fn page(&self, range: Range<u64>, progress: &Progress) -> Result<Vec<Row>>;

    /// A sample with all cells, for a set that has no quicker way.
    fn first_page(&self, sample: &Sample, progress: &Progress) -> Result<Vec<Arc<SampledRow>>> {
        Ok(self.page(0..sample.rows as u64, progress)?.into_iter().map(|row| Arc::new(row.into())).collect())
    }

    /// Hands over all rows in order, a batch at a time. Cells outside `columns` may be NULL.
    fn stream(
        &self,
        columns: &[usize],
        progress: &Progress,
        receive: &mut dyn FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()>;

    /// Those for which the condition is TRUE, in the selection's own order.
    fn narrowed(&self, condition: Expr, progress: &Progress) -> Result<Arc<dyn RowSet>>;

    /// NULLs come last either way, and ties keep the selection's own order, but for copies, which stay together.
    fn sorted(&self, column: usize, descending: bool, progress: &Progress) -> Result<Arc<dyn RowSet>>;

    /// The position of the nearest row with a cell whose text holds `needle`, in any letter case. It starts at
    /// `from` itself and wraps round.
    fn find(&self, needle: &str, from: u64, backwards: bool, progress: &Progress) -> Result<Option<u64>>;

    /// Whether each of these rows, from a page of the same table, is among its own.
    fn holds(&self, rows: &[Row], progress: &Progress) -> Result<Vec<bool>>;

    /// For each expression, its `top` commonest values among these rows.
    fn summarise(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>>;

    /// As [`RowSet::summarise`], in memory that does not follow the distinct values. Where there are very many,
    /// `distinct` is too low, and a count in `top` may be short by a thousandth of the rows.
    fn outline(&self, exprs: &[Expr], top: usize, progress: &Progress) -> Result<Vec<Summary>> {
        self.summarise(exprs, top, progress)
    }

    /// For each condition, how many of these rows meet it.
    fn count_where(&self, conditions: &[Expr], progress: &Progress) -> Result<Vec<u64>>;

    /// For each list of positions among the conditions, how many of these rows meet all of those, and how many of
    /// `subset`, which lies within them. `None` where that is no quicker than [`RowSet::count_where`] on each.
    fn count_with_subset(
        &self,
        _subset: &dyn RowSet,
        _conditions: &[Expr],
        _combinations: &[Vec<usize>],
        _progress: &Progress,
    ) -> Result<Option<Vec<(u64, u64)>>> {
        Ok(None)
    }

    /// The index of each row's place, where they are rows of files.
    fn row_numbers(&self) -> Option<&roaring::RoaringBitmap> {
        None
    }

    /// How many of these rows each source file holds, in file order. Empty where there are no files.
    fn count_by_file(&self) -> Vec<(Arc<str>, u64)>;

    /// Those from one source file. Its selection can't say so, and its SQL would return more.
    fn within_file(&self, file: &str) -> Result<Arc<dyn RowSet>>;
}

/// A set's rows in parts, which can be read in any order and on any thread. Some parts may be empty.
pub trait Frames: Sync {
    fn parts(&self) -> usize;

    /// For each row of a part, its number as in [`RowSet::row_numbers`].
    fn numbers(&self, part: usize) -> Vec<u32>;

    /// These of the exported columns, each in the type of its field.
    fn read(&self, part: usize, columns: &[usize]) -> Result<Vec<Series>>;

    /// The same columns before rowcall gave them types. `None` for one that has no such form.
    fn read_original(&self, part: usize, columns: &[usize], form: Original) -> Result<Vec<Option<Series>>>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub nulls: u64,
    /// Of the values that are not NULL, as are the fields below.
    pub distinct: u64,
    /// NaN is left out of these two.
    pub min: Value,
    pub max: Value,
    /// The commonest first, and ties from the least value.
    pub top: Vec<(Value, u64)>,
}
