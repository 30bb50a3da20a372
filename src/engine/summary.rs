//! Counts of a column's values, taken for each part and then combined.

use polars::prelude::{Column, DataType, Scalar};
use polars_arrow::bitmap::Bitmap;

use super::lower::truths;
use super::numbering::number_groups;
use super::values::{indices, sorted_order, to_column, to_values};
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

/// For each list of positions among the conditions, how many of the rows meet all of those, and how many of `subset`.
/// Both lists of rows ascend.
pub fn count_combinations(
    conditions: &[Column],
    combinations: &[Vec<usize>],
    rows: &[u32],
    subset: impl Iterator<Item = u32>,
) -> Result<Vec<(u64, u64)>> {
    let mut subset = subset.peekable();
    let is_inside = |row: &u32| {
        while subset.next_if(|next| next < row).is_some() {}
        subset.peek() == Some(row)
    };
    let inside: Bitmap = rows.iter().map(is_inside).collect();
    let met = conditions.iter().map(truths).collect::<Result<Vec<Bitmap>>>()?;
    let count = |parts: &Vec<usize>| {
        let all = parts[1..].iter().fold(met[parts[0]].clone(), |all, part| &all & &met[*part]);
        (all.set_bits() as u64, all.num_intersections_with(&inside) as u64)
    };
    Ok(combinations.iter().map(count).collect())
}

/// NaN is left out.
fn extremes(values: &Column, ty: Type) -> Result<[Value; 2]> {
    let numbers =
        if *values.dtype() == DataType::Float64 { values.filter(&values.is_not_nan()?)? } else { values.clone() };
    let value = |scalar: Scalar| to_values(&scalar.into_column(Default::default()), ty).map(|mut one| one.remove(0));
    Ok([value(numbers.min_reduce()?)?, value(numbers.max_reduce()?)?])
}

impl Tally {
    /// Keeps the commonest values and the extremes, as copies, so that the part's own buffers are freed.
    pub fn thinned(self, ty: Type) -> Result<Self> {
        const KEPT: usize = 1000;
        let mut kept = Vec::from_iter(0..self.counts.len() as u32);
        let mut ends = Vec::new();
        if kept.len() > KEPT {
            kept.select_nth_unstable_by_key(KEPT, |index| (std::cmp::Reverse(self.counts[*index as usize]), *index));
            kept.truncate(KEPT);
            ends.extend(extremes(&self.values, ty)?);
        }
        let counts = kept.iter().map(|index| self.counts[*index as usize]).chain(ends.iter().map(|_| 0)).collect();
        let values = [to_values(&self.values.take(&indices(kept))?, ty)?, ends].concat();
        Ok(Self { values: to_column(&values, ty), counts, ..self })
    }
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
    let [min, max] = extremes(&all.values, ty)?;
    Ok(Summary {
        nulls,
        distinct: all.counts.len() as u64,
        min,
        max,
        top: commonest.into_iter().zip(order.iter().map(|index| all.counts[*index as usize])).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_common_values_the_nulls_and_the_extremes() {
        let value = |row: i64| match row % 10 {
            0 => Value::Null,
            1 => Value::Integer(7),
            _ => Value::Integer(if row == 4444 { -1 } else { row + 10 }),
        };
        let part =
            |start: i64| tally(&to_column(&Vec::from_iter((start..start + 5000).map(value)), Type::Integer)).unwrap();
        let parts = [0, 5000].map(|start| part(start).thinned(Type::Integer).unwrap());
        let found = combine(parts.iter().collect(), Type::Integer, 1).unwrap();
        assert_eq!((found.nulls, found.top), (1000, vec![(Value::Integer(7), 1000)]));
        assert_eq!((found.min, found.max), (Value::Integer(-1), Value::Integer(10_009)));
        assert!(found.distinct < 2010);
    }
}
