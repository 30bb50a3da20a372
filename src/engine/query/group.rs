//! `GROUP BY` and aggregates.

use std::collections::HashSet;

use indexmap::IndexSet;
use polars::prelude::{Column, DataFrame};

use super::super::statistic::Accumulator;
use super::super::values::{indices, to_column, to_values};
use super::{Runner, Stage, number_groups, numbers_column};
use crate::error::Result;
use crate::plan::{Aggregate, AggregateFunction, Expr, Node, Value};

impl Runner<'_> {
    /// Leaves one row for each group, with a column for each aggregate in `late`. That row is the group's first,
    /// so the keys can be calculated from it as before.
    pub(super) fn group<'e>(
        &mut self,
        stage: &mut Stage,
        keys: &[Expr],
        late: impl Iterator<Item = &'e Expr>,
        domain: Option<DataFrame>,
    ) -> Result<()> {
        let (groups, frame) = if keys.is_empty() {
            // Without keys there is a group even where there are no rows.
            (stage.domain()?, domain.unwrap_or(DataFrame::new(1, Vec::new())?))
        } else {
            let columns = [self.evaluate(stage, keys)?, vec![numbers_column(&stage.domain()?)]].concat();
            let (groups, firsts) = number_groups(&columns, stage.frame.height())?;
            (groups, stage.frame.take(&indices(firsts))?)
        };
        let mut grouped = Stage::new(frame);
        let mut aggregates = IndexSet::new();
        for expr in late {
            expr.visit(&mut |part| {
                if let Node::Aggregate(aggregate) = &part.node {
                    aggregates.insert((part, aggregate));
                }
            });
        }
        let every_row = Expr::all([]);
        for (expr, aggregate) in aggregates {
            let argument = aggregate.argument.as_ref().unwrap_or(&every_row);
            let column = self.evaluate(stage, [argument])?.remove(0);
            if aggregate.function == AggregateFunction::Join {
                let texts = joined(
                    aggregate,
                    &column,
                    &self.order(stage, None, &aggregate.order_by)?.0,
                    &groups,
                    grouped.frame.height(),
                )?;
                self.remember(&mut grouped, expr, texts)?;
                continue;
            }
            let mut totals = vec![Accumulator::new(aggregate.function, argument.ty); grouped.frame.height()];
            let mut seen = HashSet::new();
            const STEP: usize = 1 << 16;
            for (index, groups) in groups.chunks(STEP).enumerate() {
                for (group, value) in
                    groups.iter().zip(to_values(&column.slice((index * STEP) as i64, STEP), argument.ty)?)
                {
                    if !aggregate.distinct || seen.insert((*group, value.clone())) {
                        totals[*group as usize].add(&value);
                    }
                }
            }
            let values = totals.iter().map(Accumulator::value).collect::<Result<Vec<Value>>>()?;
            self.remember(&mut grouped, expr, to_column(&values, expr.ty))?;
        }
        *stage = grouped;
        Ok(())
    }
}

/// Each of `count` groups' texts as one, taken in the order of `rows`.
fn joined(aggregate: &Aggregate, texts: &Column, rows: &[u32], groups: &[u32], count: usize) -> Result<Column> {
    let (texts, mut seen) = (texts.str()?.rechunk(), HashSet::new());
    let mut results: Vec<Option<String>> = vec![None; count];
    for (group, text) in rows.iter().filter_map(|row| Some((groups[*row as usize], texts.get(*row as usize)?))) {
        match &mut results[group as usize] {
            _ if aggregate.distinct && !seen.insert((group, text)) => {}
            Some(result) => result.extend([aggregate.separator.as_str(), text]),
            empty => *empty = Some(text.to_owned()),
        }
    }
    Ok(Column::new(Default::default(), results))
}
