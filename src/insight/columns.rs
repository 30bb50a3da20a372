//! Every column of some rows at a glance.

use super::axis::{Axis, Span};
use super::sides::count_each;
use crate::backend::{RowSet, Summary};
use crate::error::Result;
use crate::plan::{Expr, Type, Value};
use crate::runtime::Progress;

pub const SKETCH_BARS: usize = 10;
/// Above this many cells, files give a lower bound for the distinct values, in memory that does not follow them.
const EXACT_CELLS: u64 = 20_000_000;
const SURELY_EXACT: u64 = 1000;

#[derive(Clone, Debug, Default)]
pub struct ColumnSummary {
    pub nulls: u64,
    /// `None` for values that not every engine can compare.
    pub distinct: Option<u64>,
    pub may_have_more: bool,
    pub min: Value,
    pub max: Value,
    /// Rows in even steps of a number or a date, or else with each of the commonest values.
    pub sketch: Vec<u64>,
}

/// One for each of the rows' fields. In a warehouse the commonest values cost a query for each, so they are left out.
pub fn summarise_columns(rows: &dyn RowSet, progress: &Progress) -> Result<Vec<ColumnSummary>> {
    let selection = rows.selection();
    let column = |position| selection.column(position).unwrap_or(Expr::null(Type::Null));
    let exprs: Vec<Expr> = (0..selection.fields().len()).map(column).collect();
    let is_comparable = |expr: &Expr| !matches!(expr.ty, Type::Null | Type::Nested | Type::Binary);
    let (compared, others): (Vec<Expr>, Vec<Expr>) = exprs.iter().cloned().partition(is_comparable);
    let is_in_files = !rows.count_by_file().is_empty();
    let is_rough = is_in_files && rows.count() * compared.len() as u64 > EXACT_CELLS;
    let top = if is_in_files { SKETCH_BARS } else { 0 };
    let summaries =
        if is_rough { rows.outline(&compared, top, progress) } else { rows.summarise(&compared, top, progress) };
    let mut summaries = summaries?.into_iter();
    let mut nulls = count_each(rows, &Vec::from_iter(others.into_iter().map(Expr::null_test)), progress)?.into_iter();
    let summary = |expr: &Expr| {
        if !is_comparable(expr) {
            return ColumnSummary { nulls: nulls.next().unwrap_or(0), ..ColumnSummary::default() };
        }
        let Summary { nulls, distinct, min, max, top } = summaries.next().unwrap_or_default();
        let (may_have_more, sketch) =
            (is_rough && distinct >= SURELY_EXACT, top.iter().map(|(_, rows)| *rows).collect());
        ColumnSummary { nulls, distinct: Some(distinct), may_have_more, min, max, sketch }
    };
    let mut columns: Vec<ColumnSummary> = exprs.iter().map(summary).collect();
    sketch_numbers(rows, &exprs, &mut columns, progress)?;
    Ok(columns)
}

/// Where outliers squeeze nearly all rows into one step, that step is divided again, and the outliers join its ends.
fn sketch_numbers(rows: &dyn RowSet, exprs: &[Expr], columns: &mut [ColumnSummary], progress: &Progress) -> Result<()> {
    let stretch = |(position, column): (usize, &ColumnSummary)| {
        let axis = Axis::of(exprs[position].ty).filter(|_| column.distinct > Some(2))?;
        Some((position, axis, axis.position(&column.min)?, axis.position(&column.max)?))
    };
    let mut waiting: Vec<(usize, Axis, f64, f64)> = columns.iter().enumerate().filter_map(stretch).collect();
    for _ in 0..3 {
        let cuts = |&(_, axis, low, high): &(usize, Axis, f64, f64)| {
            let at = |step: usize| low + (high / SKETCH_BARS as f64 - low / SKETCH_BARS as f64) * step as f64;
            let mut cuts: Vec<Value> = (1..SKETCH_BARS).filter_map(|step| axis.value(at(step))).collect();
            cuts.dedup();
            cuts.retain(|cut| axis.position(cut) > Some(low));
            cuts
        };
        let cuts: Vec<Vec<Value>> = waiting.iter().map(cuts).collect();
        let questions = waiting.iter().zip(&cuts).flat_map(|((position, ..), cuts)| {
            cuts.iter().map(|cut| Span { from: Some(cut.clone()), below: None }.condition(&exprs[*position]))
        });
        let mut counts = count_each(rows, &Vec::from_iter(questions), progress)?.into_iter();
        let mut squeezed = Vec::new();
        for ((position, axis, low, high), cuts) in waiting.into_iter().zip(cuts) {
            let valued = rows.count().saturating_sub(columns[position].nulls);
            let upwards: Vec<u64> = [valued].into_iter().chain(counts.by_ref().take(cuts.len())).chain([0]).collect();
            let sketch: Vec<u64> = upwards.windows(2).map(|pair| pair[0].saturating_sub(pair[1])).collect();
            if let Some(full) = sketch.iter().position(|rows| *rows as f64 > 0.95 * valued as f64) {
                let end = |cut: Option<usize>| axis.position(cuts.get(cut?)?);
                squeezed.push((
                    position,
                    axis,
                    end(full.checked_sub(1)).unwrap_or(low),
                    end(Some(full)).unwrap_or(high),
                ));
            }
            if sketch.len() > 1 {
                columns[position].sketch = sketch;
            }
        }
        waiting = squeezed;
    }
    Ok(())
}
