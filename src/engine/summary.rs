//! Counts of a column's values, taken for each part and then combined.

use polars::prelude::{Column, DataType};

use super::keys::number_groups;
use super::values::{indices, sorted_order, to_values};
use crate::backend::Summary;
use crate::error::Result;
use crate::plan::{Type, Value};

/// Distinct values that are not NULL, and how often each occurs.
pub struct Tally {
    values: Column,
    counts: Vec<u64>,
    nulls: u64,
}

pub fn concatenated(pieces: impl IntoIterator<Item = Column>) -> Result<Option<Column>> {
    let mut pieces = pieces.into_iter();
    let Some(mut all) = pieces.next() else { return Ok(None) };
    for piece in pieces {
        all.append_owned(piece)?;
    }
    Ok(Some(all))
}

fn weighed(values: &Column, weights: impl Iterator<Item = u64>, nulls: u64) -> Result<Tally> {
    let (groups, firsts) = number_groups(std::slice::from_ref(values), values.len())?;
    let mut counts = vec![0; firsts.len()];
    groups.iter().zip(weights).for_each(|(group, weight)| counts[*group as usize] += weight);
    Ok(Tally { values: values.take(&indices(firsts))?, counts, nulls })
}

pub fn tally(column: &Column) -> Result<Tally> {
    weighed(&column.drop_nulls(), std::iter::repeat(1), column.null_count() as u64)
}

pub fn combine(tallies: Vec<&Tally>, ty: Type, top: usize) -> Result<Summary> {
    let nulls = tallies.iter().map(|tally| tally.nulls).sum();
    let values = concatenated(tallies.iter().map(|tally| tally.values.clone()))?;
    let Some(values) = values.filter(|values| !values.is_empty()) else {
        return Ok(Summary { nulls, ..Summary::default() });
    };
    let all = weighed(&values, tallies.iter().flat_map(|tally| tally.counts.iter().copied()), nulls)?;
    let counts = Column::new(Default::default(), &all.counts);
    let mut order = sorted_order(&[counts, all.values.clone()], vec![true, false], vec![true, true])?;
    order.truncate(top);
    let commonest = to_values(&all.values.take(&indices(order.clone()))?, ty)?;
    let numbers = match all.values.dtype() {
        DataType::Float64 => all.values.filter(&all.values.is_not_nan()?)?,
        _ => all.values.clone(),
    };
    let value = |scalar: polars::prelude::Scalar| -> Result<Value> {
        Ok(to_values(&scalar.into_column(Default::default()), ty)?.remove(0))
    };
    Ok(Summary {
        nulls,
        distinct: all.counts.len() as u64,
        min: value(numbers.min_reduce()?)?,
        max: value(numbers.max_reduce()?)?,
        top: commonest.into_iter().zip(order.iter().map(|index| all.counts[*index as usize])).collect(),
    })
}
