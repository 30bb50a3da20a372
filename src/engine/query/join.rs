//! Joins with any `ON`. The pairs that meet all of it are found first, and only then are unmatched rows added.

use polars::prelude::{
    Column, DataFrame, IdxCa, IntoLazy, JoinArgs, JoinType, LazyFrame, MaintainOrderJoin, PlSmallStr, col, len,
};

use super::{Runner, Stage, column_name};
use crate::error::{Result, fail};
use crate::plan::{Comparison, Expr, JoinKind, Node};
use crate::text::grouped;

const MAX_PAIRS: u64 = 200_000_000;
const PAIRS_AT_ONCE: u64 = 4_000_000;
const LEFT: &str = "left";
const RIGHT: &str = "right";

fn is_over(expr: &Expr, frames: &[&DataFrame]) -> bool {
    let present = |name: PlSmallStr| frames.iter().any(|frame| frame.column(&name).is_ok());
    !expr.has_subquery() && expr.columns().into_iter().map(column_name).all(present)
}

impl Runner<'_> {
    pub(super) fn join<'e, 'w: 'e>(
        &mut self,
        kind: JoinKind,
        left: DataFrame,
        right: DataFrame,
        mut terms: Vec<&'e Expr>,
        pending: &mut Vec<&'w Expr>,
    ) -> Result<DataFrame> {
        // A term that can fail must stay behind those before it.
        let mut blocked = false;
        pending.retain(|term| {
            let usable = is_over(term, &[&left, &right]) && !(blocked && term.can_fail());
            terms.extend(usable.then_some(*term));
            blocked |= !usable;
            !usable
        });
        let mut pairs: Vec<(Option<u32>, Option<u32>)> =
            self.pairs(&left, &right, terms)?.into_iter().map(|(left, right)| (Some(left), Some(right))).collect();
        let unmatched = |height: usize, matched: &mut dyn Iterator<Item = u32>| {
            let mut lone = vec![true; height];
            matched.for_each(|row| lone[row as usize] = false);
            (0..height as u32).filter(move |row| lone[*row as usize])
        };
        if matches!(kind, JoinKind::Left | JoinKind::Full) {
            let lone = unmatched(left.height(), &mut pairs.iter().filter_map(|pair| pair.0));
            pairs.extend(lone.map(|row| (Some(row), None)));
            pairs.sort_by_key(|pair| pair.0);
        }
        if matches!(kind, JoinKind::Right | JoinKind::Full) {
            let lone = unmatched(right.height(), &mut pairs.iter().filter_map(|pair| pair.1));
            pairs.extend(lone.map(|row| (None, Some(row))));
        }
        let rows: [IdxCa; 2] = [pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect()];
        side_by_side([&left, &right], [&rows[0], &rows[1]])
    }

    fn pairs(&mut self, left: &DataFrame, right: &DataFrame, terms: Vec<&Expr>) -> Result<Vec<(u32, u32)>> {
        let (mut one_sided, mut keys, mut rest) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()], Vec::new());
        for term in terms {
            let early = rest.is_empty() && keys[0].is_empty();
            match &term.node {
                _ if is_over(term, &[left]) && (early || !term.can_fail()) => one_sided[0].push(term),
                _ if is_over(term, &[right]) && (early || !term.can_fail()) => one_sided[1].push(term),
                Node::Compare(comparison @ (Comparison::Equal | Comparison::NotDistinct), a, b)
                    if [[a, b], [b, a]].iter().any(|[a, b]| is_over(a, &[left]) && is_over(b, &[right])) =>
                {
                    let sides = if is_over(a, &[left]) && is_over(b, &[right]) { [a, b] } else { [b, a] };
                    for (keys, key) in keys.iter_mut().zip(sides) {
                        keys.push((&**key, *comparison == Comparison::Equal));
                    }
                }
                _ => rest.push(term),
            }
        }
        let [left_terms, right_terms] = one_sided;
        let left_keys = self.key_frame(left, LEFT, left_terms, &keys[0])?;
        let right_keys = self.key_frame(right, RIGHT, right_terms, &keys[1])?;
        let by: Vec<_> = (0..keys[0].len().max(1)).map(|index| col(index.to_string())).collect();
        let matched = |left: LazyFrame, right: LazyFrame| {
            let args = JoinArgs {
                nulls_equal: true,
                maintain_order: MaintainOrderJoin::LeftRight,
                ..JoinArgs::new(JoinType::Inner)
            };
            left.join(right, &by, &by, args).collect()
        };
        let sizes = |keys: &DataFrame, name: &str| keys.clone().lazy().group_by(&by).agg([len().alias(name)]);
        let sizes = matched(sizes(&left_keys, LEFT), sizes(&right_keys, RIGHT))?;
        let total: u64 = numbered_pairs(&sizes)?.iter().map(|(a, b)| u64::from(*a) * u64::from(*b)).sum();
        if total > MAX_PAIRS {
            fail!(
                "a join would form {} rows, and the limit is {}",
                grouped(total),
                grouped(MAX_PAIRS),
                help = "join on equal keys"
            );
        }
        let step = left_keys.height().div_ceil(total.div_ceil(PAIRS_AT_ONCE).max(1) as usize).max(1);
        let mut pairs = Vec::new();
        for start in (0..left_keys.height()).step_by(step) {
            self.progress.check()?;
            let mut found = matched(left_keys.slice(start as i64, step).lazy(), right_keys.clone().lazy())?;
            if !rest.is_empty() {
                let rows = [found.column(LEFT)?, found.column(RIGHT)?];
                let both = side_by_side([left, right], [rows[0].idx()?, rows[1].idx()?])?;
                let mut stage = Stage::new(both.hstack(&rows.map(Column::clone))?);
                self.keep(&mut stage, rest.clone())?;
                found = stage.frame;
            }
            pairs.extend(numbered_pairs(&found)?);
        }
        Ok(pairs)
    }

    /// The rows of one side that can match at all: their keys, and their numbers under `name`.
    fn key_frame(
        &mut self,
        side: &DataFrame,
        name: &str,
        terms: Vec<&Expr>,
        keys: &[(&Expr, bool)],
    ) -> Result<DataFrame> {
        let numbers = Column::new(name.into(), Vec::from_iter(0..side.height() as u32));
        let mut stage = Stage::new(side.hstack(&[numbers])?);
        let present = keys.iter().filter(|(_, strict)| *strict).map(|(key, _)| Expr::clone(key).null_test().negated());
        let present: Vec<Expr> = present.collect();
        self.keep(&mut stage, terms.into_iter().chain(&present).collect())?;
        let constant = Expr::all([]);
        let exprs = keys.iter().map(|(key, _)| *key).chain(keys.is_empty().then_some(&constant));
        let columns = self.evaluate(&mut stage, exprs)?.into_iter().enumerate();
        let named = columns.map(|(index, key)| key.with_name(index.to_string().into()));
        Ok(DataFrame::new(stage.frame.height(), named.chain([stage.frame.column(name)?.clone()]).collect())?)
    }
}

fn numbered_pairs(frame: &DataFrame) -> Result<Vec<(u32, u32)>> {
    Ok(frame.column(LEFT)?.idx()?.into_no_null_iter().zip(frame.column(RIGHT)?.idx()?.into_no_null_iter()).collect())
}

/// A NULL row number gives a row of NULLs.
fn side_by_side(frames: [&DataFrame; 2], rows: [&IdxCa; 2]) -> Result<DataFrame> {
    let mut columns = Vec::new();
    for (frame, rows) in frames.into_iter().zip(rows) {
        for column in frame.columns() {
            columns.push(take_or_null(column, rows)?);
        }
    }
    Ok(DataFrame::new(rows[0].len(), columns)?)
}

pub fn take_or_null(column: &Column, rows: &IdxCa) -> Result<Column> {
    if column.is_empty() {
        return Ok(Column::full_null(column.name().clone(), rows.len(), column.dtype()));
    }
    Ok(column.as_materialized_series().take(rows)?.into())
}
