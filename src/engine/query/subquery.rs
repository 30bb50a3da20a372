//! `EXISTS`, `IN` and scalar subqueries, each as a column beside the enclosing query's rows.

use std::collections::HashSet;

use indexmap::IndexSet;
use polars::prelude::{BooleanChunked, Column, DataFrame, IdxCa, IntoColumn};

use super::join::take_or_null;
use super::{Output, Runner, Stage, column_name, indices, number_groups, numbers_column, widened};
use crate::error::{Result, fail};
use crate::plan::{Expr, Subquery};

impl Runner<'_> {
    pub(super) fn subquery(&mut self, stage: &mut Stage, subquery: &Subquery) -> Result<Column> {
        let query = subquery.query();
        let (mut inner, mut named) = (HashSet::new(), Vec::new());
        query.visit(&mut |query| {
            inner.extend(query.items().into_iter().map(|(_, alias)| alias));
            named.extend(query.exprs().into_iter().flat_map(Expr::columns));
        });
        named.retain(|column| column.relation.as_ref().is_some_and(|alias| !inner.contains(alias)));
        let outer: IndexSet<_> = named.into_iter().map(column_name).collect();
        let outer = outer.iter().map(|name| stage.frame.column(name).cloned()).collect::<Result<Vec<_>, _>>()?;

        let (places, firsts) = number_groups(&outer, stage.frame.height())?;
        let size = firsts.len();
        let mut domain = None;
        if !outer.is_empty() {
            let values = DataFrame::new(stage.frame.height(), outer)?.take(&indices(firsts))?;
            domain = Some(values.hstack(&[numbers_column(&Vec::from_iter(0..size as u32))])?);
        }
        let output = self.query(query, domain)?;
        // For each place in the domain, how many rows came back, and the last of them.
        let mut found = vec![(0usize, None); size.max(1)];
        for (row, place) in output.domain.iter().enumerate() {
            found[*place as usize] = (found[*place as usize].0 + 1, Some(row as u32));
        }
        match subquery {
            Subquery::Exists(_) => {
                let has_rows = Vec::from_iter(found.iter().map(|(rows, _)| *rows > 0));
                let answers = places.iter().map(|place| has_rows[*place as usize]).collect();
                Ok(BooleanChunked::from_bitmap(Default::default(), answers).into_column())
            }
            Subquery::Scalar(_) => {
                let found = places.iter().map(|place| found[*place as usize]);
                if let Some((rows, _)) = found.clone().find(|(rows, _)| *rows > 1) {
                    fail!(
                        "a subquery that stands for one value returned {rows} rows",
                        help = "aggregate it, or use IN or EXISTS"
                    );
                }
                take_or_null(&output.columns[0], &found.map(|(_, row)| row).collect::<IdxCa>())
            }
            Subquery::In(operand, _) => {
                let needles = self.evaluate(stage, [operand])?.remove(0);
                let values = widened(&output.columns[0], query.fields[0].ty, operand.ty)?;
                membership(&needles, &places, &Output { columns: vec![values], ..output }, size)
            }
        }
    }
}

/// TRUE on a match, FALSE against no rows, and otherwise NULL where either side has a NULL.
fn membership(needles: &Column, places: &[u32], output: &Output, domain_size: usize) -> Result<Column> {
    let mut values = output.columns[0].clone();
    let (mut any_row, mut any_null) = (vec![false; domain_size.max(1)], vec![false; domain_size.max(1)]);
    for (place, null) in output.domain.iter().zip(values.is_null().iter()) {
        any_row[*place as usize] = true;
        any_null[*place as usize] |= null == Some(true);
    }
    values.append(needles)?;
    let height = values.len();
    let within = (domain_size > 1).then(|| numbers_column(&[&output.domain[..], places].concat()));
    let (groups, firsts) = number_groups(&Vec::from_iter([values].into_iter().chain(within)), height)?;
    let listed = output.domain.len();
    let nulls = needles.is_null();
    let answers =
        groups[listed..].iter().zip(places).zip(nulls.iter()).map(|((group, place), null)| match *place as usize {
            place if !any_row[place] => Some(false),
            _ if null == Some(true) => None,
            _ if (firsts[*group as usize] as usize) < listed => Some(true),
            place => (!any_null[place]).then_some(false),
        });
    Ok(answers.collect::<BooleanChunked>().into_column())
}
