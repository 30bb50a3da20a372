//! One column among the failed rows, beside the same column among all rows.

use super::axis::{Axis, Span};
use super::count_each;
use crate::backend::{RowSet, Summary};
use crate::error::Result;
use crate::plan::{Expr, Field, Type, Value};
use crate::watch::Watch;

const BARS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub field: Field,
    pub failed: Side,
    pub all: Option<Side>,
    /// Whether the bars are spans in their order, rather than the commonest values.
    pub histogram: bool,
    /// NULL has none.
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    pub rows: u64,
    pub nulls: u64,
    /// `None` for nested values, which not every engine can compare.
    pub distinct: Option<u64>,
    pub min: Value,
    pub max: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    /// For [`RowSet::narrowed`].
    pub condition: Expr,
    pub failed: u64,
    pub all: Option<u64>,
}

/// `column` is a position among the fields of `failed`, which `all` shares.
pub fn profile(failed: &dyn RowSet, all: Option<&dyn RowSet>, column: usize, watch: &Watch) -> Result<Profile> {
    let selection = failed.selection();
    let (field, expr) = (selection.fields().swap_remove(column), selection.column(column)?);
    let (failed_side, failed_top) = side(failed, &expr, watch)?;
    let (all_side, all_top) = all.map(|all| side(all, &expr, watch)).transpose()?.unzip();

    let spans = histogram(&expr, all_side.as_ref().unwrap_or(&failed_side));
    let is_histogram = spans.is_some();
    let (labels, conditions): (Vec<String>, Vec<Expr>) =
        spans.unwrap_or_else(|| commonest(&expr, failed_top, all_top.unwrap_or_default())).into_iter().unzip();
    let failed_counts = count_each(failed, &conditions, watch)?;
    let all_counts = all.map(|all| count_each(all, &conditions, watch)).transpose()?;
    let bars = labels.into_iter().zip(conditions).enumerate().map(|(index, (label, condition))| Bar {
        label,
        condition,
        failed: failed_counts[index],
        all: all_counts.as_ref().map(|counts| counts[index]),
    });
    let mut bars: Vec<Bar> = bars.collect();
    if is_histogram {
        bars.pop_if(|last| last.failed == 0 && last.all.unwrap_or(0) == 0);
    } else {
        bars.sort_by_key(|bar| std::cmp::Reverse((bar.failed, bar.all)));
    }
    Ok(Profile { field, failed: failed_side, all: all_side, histogram: is_histogram, bars })
}

fn side(rows: &dyn RowSet, expr: &Expr, watch: &Watch) -> Result<(Side, Vec<Value>)> {
    let is_comparable = !matches!(expr.ty, Type::Nested | Type::Null);
    let Summary { nulls, distinct, min, max, top } = if is_comparable {
        rows.summarise(std::slice::from_ref(expr), BARS, watch)?.remove(0)
    } else {
        Summary { nulls: rows.count_where(&[expr.clone().null_test()], watch)?[0], ..Summary::default() }
    };
    let side = Side { rows: rows.count(), nulls, distinct: (expr.ty != Type::Nested).then_some(distinct), min, max };
    Ok((side, top.into_iter().map(|(value, _)| value).collect()))
}

/// The failed rows' commonest values, with room left for those of all rows.
fn commonest(expr: &Expr, mut values: Vec<Value>, of_all: Vec<Value>) -> Vec<(String, Expr)> {
    let rarer = values.split_off(values.len().min(BARS * 2 / 3));
    for value in of_all.into_iter().chain(rarer) {
        if values.len() < BARS && !values.contains(&value) {
            values.push(value);
        }
    }
    values.into_iter().map(|value| (value.quoted(), expr.clone().having_value(value))).collect()
}

/// `None` where the values are few, or lie on no line.
fn histogram(expr: &Expr, side: &Side) -> Option<Vec<(String, Expr)>> {
    let axis = Axis::of(expr.ty).filter(|_| side.distinct > Some(BARS as u64))?;
    let ticks = axis.ticks(axis.position(&side.min)?, axis.position(&side.max)?, BARS, 0.0);
    let mut ends: Vec<Option<Value>> = ticks.into_iter().map(|tick| axis.value(tick)).collect();
    ends.dedup();
    let spans = ends.windows(2).map(|pair| Span { from: pair[0].clone(), below: pair[1].clone() });
    let label = |span: &Span| span.describe().trim_start_matches("from ").trim_start_matches(['=', ' ']).to_owned();
    let mut bars: Vec<_> = spans.map(|span| (label(&span), span.condition(expr))).collect();
    if expr.ty == Type::Float {
        bars.push(("NaN".to_owned(), Expr::call(crate::plan::Function::IsNan, vec![expr.clone()], Type::Boolean)));
    }
    (bars.len() > 1).then_some(bars)
}
