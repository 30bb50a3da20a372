//! Measures by group. Each part finds its own groups, and the parts' totals are merged in the parts' order, so
//! that memory follows the groups and no result depends on which thread came first.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use polars::prelude::{BooleanChunked, Column};
use polars_arrow::array::BinaryArray;
use polars_arrow::bitmap::Bitmap;
use roaring::RoaringBitmap;

use super::frequencies::{PartCounts, RowSample, ValueCounts, row_hashes};
use super::lower::truths;
use super::numbering::{Members, number_groups};
use super::statistic::Partial;
use super::values::{encoded, indices, to_values};
use crate::backend::mismatch;
use crate::error::Result;
use crate::plan::{AggregateFunction, Aggregation, Expr, Measure, Rows, Total, Type, Value};

/// The group of a row outside the scope.
const NO_GROUP: u32 = u32::MAX;

/// A measure that each part can answer by itself. `E` is an expression, and inside a pass its number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum GroupMeasure<E = Expr> {
    /// The rows that meet the condition, or all.
    Count(Option<E>),
    Statistic(AggregateFunction, E),
    Frequencies(E),
    Repeats(Vec<E>),
}

impl GroupMeasure {
    pub fn of(measure: &Measure) -> Option<Self> {
        match measure {
            Measure::Count(Rows::All) => Some(Self::Count(None)),
            Measure::Count(Rows::Where(condition)) => Some(Self::Count(Some(condition.clone()))),
            Measure::Count(_) => None,
            Measure::Statistic(function, value) => Some(Self::Statistic(*function, value.clone())),
            Measure::Frequencies(value) => Some(Self::Frequencies(value.clone())),
            Measure::Repeats(keys) => Some(Self::Repeats(keys.clone())),
        }
    }

    pub fn numbered(self, mut number: impl FnMut(Expr) -> usize) -> GroupMeasure<usize> {
        match self {
            Self::Count(condition) => GroupMeasure::Count(condition.map(number)),
            Self::Statistic(function, value) => GroupMeasure::Statistic(function, number(value)),
            Self::Frequencies(value) => GroupMeasure::Frequencies(number(value)),
            Self::Repeats(keys) => GroupMeasure::Repeats(keys.into_iter().map(number).collect()),
        }
    }
}

impl<E> GroupMeasure<E> {
    pub fn exprs(&self) -> &[E] {
        match self {
            Self::Count(condition) => condition.as_slice(),
            Self::Statistic(_, value) | Self::Frequencies(value) => std::slice::from_ref(value),
            Self::Repeats(keys) => keys,
        }
    }
}

/// An evaluated expression of a part, by its number.
pub type Evaluated<'a> = dyn Fn(usize) -> Result<(Column, Type)> + 'a;

/// The groups of one part.
pub struct PartGroups {
    /// For each row.
    group_of: Vec<u32>,
    members: Members,
    /// For each group.
    keys: Vec<(Column, Type)>,
    encoded_keys: BinaryArray<i64>,
}

/// One measure's running total for each group.
enum Running {
    Counts(Vec<u64>),
    Statistics(Vec<Partial>),
    Frequencies(Vec<ValueCounts>),
    Repeats(Vec<RowSample>),
}

/// One measure of each group of a part.
enum PartMeasure {
    Counts(Vec<u64>),
    Statistics(Vec<Partial>),
    Frequencies(Vec<PartCounts>, Column, Type),
    RowHashes(Vec<Vec<u64>>),
}

pub struct PartTotals {
    groups: PartGroups,
    measures: Vec<PartMeasure>,
}

impl PartGroups {
    fn find(keys: Vec<(Column, Type)>, scope: &Bitmap) -> Result<Self> {
        let (group_of, firsts) = if scope.unset_bits() == 0 {
            number_groups(&Vec::from_iter(keys.iter().map(|(key, _)| key.clone())), scope.len())?
        } else {
            let mask = BooleanChunked::from_bitmap(Default::default(), scope.clone());
            let columns = keys.iter().map(|(key, _)| key.filter(&mask)).collect::<Result<Vec<Column>, _>>()?;
            let rows: Vec<u32> = scope.true_idx_iter().map(|row| row as u32).collect();
            let (numbers, firsts) = number_groups(&columns, rows.len())?;
            let mut group_of = vec![NO_GROUP; scope.len()];
            rows.iter().zip(numbers).for_each(|(row, group)| group_of[*row as usize] = group);
            (group_of, firsts.into_iter().map(|first| rows[first as usize]).collect())
        };
        let in_scope = (0..).zip(group_of.iter().copied()).filter(|(_, group)| *group != NO_GROUP);
        let (members, firsts) = (Members::new(in_scope, firsts.len()), indices(firsts));
        let keys = keys.into_iter().map(|(key, ty)| Ok((key.take(&firsts)?, ty))).collect::<Result<Vec<_>>>()?;
        let columns: Vec<Column> = keys.iter().map(|(key, _)| key.clone()).collect();
        Ok(Self { group_of, members, keys, encoded_keys: encoded(&columns)? })
    }

    fn measure(&self, measure: &GroupMeasure<usize>, scope: &Bitmap, evaluated: &Evaluated) -> Result<PartMeasure> {
        Ok(match measure {
            GroupMeasure::Count(None) => {
                PartMeasure::Counts(self.members.iter().map(|rows| rows.len() as u64).collect())
            }
            GroupMeasure::Count(Some(condition)) => {
                PartMeasure::Counts(self.count(&truths(&evaluated(*condition)?.0)?, scope))
            }
            GroupMeasure::Statistic(function, value) => {
                let (column, ty) = evaluated(*value)?;
                PartMeasure::Statistics(Partial::by_group(*function, &column, ty, &self.members)?)
            }
            GroupMeasure::Frequencies(value) => {
                let (column, ty) = evaluated(*value)?;
                PartMeasure::Frequencies(PartCounts::by_group(&column, &self.members)?, column, ty)
            }
            GroupMeasure::Repeats(keys) => {
                let columns = keys.iter().map(|key| Ok(evaluated(*key)?.0)).collect::<Result<Vec<_>>>()?;
                let hashes = row_hashes(&columns, scope.len())?;
                let of_group = |rows: &[u32]| rows.iter().map(|row| hashes[*row as usize]).collect();
                PartMeasure::RowHashes(self.members.iter().map(of_group).collect())
            }
        })
    }

    /// Most conditions hold for nearly all rows or nearly none, so it counts whichever are fewer.
    fn count(&self, met: &Bitmap, scope: &Bitmap) -> Vec<u64> {
        let met = met & scope;
        let is_common = 2 * met.set_bits() > scope.set_bits();
        let mut counts = vec![0; self.members.groups()];
        let fewer = if is_common { &met ^ scope } else { met };
        fewer.true_idx_iter().for_each(|row| counts[self.group_of[row] as usize] += 1);
        if is_common {
            counts.iter_mut().zip(self.members.iter()).for_each(|(count, rows)| *count = rows.len() as u64 - *count);
        }
        counts
    }
}

impl PartTotals {
    pub fn of(keys: &[usize], measures: &[GroupMeasure<usize>], scope: &Bitmap, evaluated: &Evaluated) -> Result<Self> {
        let groups = PartGroups::find(keys.iter().map(|key| evaluated(*key)).collect::<Result<_>>()?, scope)?;
        let measures =
            measures.iter().map(|measure| groups.measure(measure, scope, evaluated)).collect::<Result<_>>()?;
        Ok(Self { groups, measures })
    }
}

/// The totals of the parts so far.
#[derive(Default)]
pub struct GroupTable {
    positions: HashMap<Vec<u8>, u32>,
    keys: Vec<Vec<Value>>,
    measures: Vec<Running>,
    /// Each source row's group, where that is wanted.
    group_of: Option<Vec<u32>>,
    /// Parts that came before their turn, each with its first row.
    waiting: BTreeMap<usize, Option<(u32, PartTotals)>>,
    next_part: usize,
}

/// What a [`GroupTable`] ends with.
pub struct GroupTotals {
    pub keys: Vec<Vec<Value>>,
    /// For each measure, its total in each group.
    pub totals: Vec<Vec<Total>>,
    group_of: Vec<u32>,
}

impl GroupTable {
    /// `rows` is the size of the dataset, where [`GroupTotals::count_by_group`] will be called.
    pub fn new(rows: Option<usize>) -> Self {
        Self { group_of: rows.map(|rows| vec![NO_GROUP; rows]), ..Self::default() }
    }

    /// Every part must be added, with `None` where it has no totals.
    pub fn add(&mut self, part: usize, totals: Option<(u32, PartTotals)>) -> Result<()> {
        self.waiting.insert(part, totals);
        while let Some(next) = self.waiting.remove(&self.next_part) {
            self.next_part += 1;
            if let Some((first_row, totals)) = next {
                self.merge(first_row, totals)?;
            }
        }
        Ok(())
    }

    fn merge(&mut self, first_row: u32, PartTotals { groups, measures }: PartTotals) -> Result<()> {
        let positions = self.place(&groups)?;
        if let Some(group_of) = &mut self.group_of {
            for (own, group) in group_of[first_row as usize..].iter_mut().zip(&groups.group_of) {
                *own = positions.get(*group as usize).map_or(NO_GROUP, |position| *position as u32);
            }
        }
        for (index, part) in measures.into_iter().enumerate() {
            if index == self.measures.len() {
                self.measures.push(Running::empty(&part));
            }
            self.measures[index].merge(part, &positions)?;
        }
        Ok(())
    }

    /// The position of each of a part's groups. New groups are added at the end.
    fn place(&mut self, groups: &PartGroups) -> Result<Vec<usize>> {
        let (mut positions, mut new) = (Vec::new(), Vec::new());
        for (group, key) in groups.encoded_keys.values_iter().enumerate() {
            let next = self.positions.len() as u32;
            let position = *self.positions.entry_ref(key).or_insert(next);
            new.extend((position == next).then_some(group as u32));
            positions.push(position as usize);
        }
        if self.positions.len() > Aggregation::MAX_GROUPS {
            self.positions.clear();
            self.next_part = usize::MAX;
            return Err(Aggregation::too_many_groups());
        }
        let (known, new) = (self.keys.len(), indices(new));
        self.keys.resize(self.positions.len(), Vec::new());
        for (column, ty) in &groups.keys {
            let values = to_values(&column.take(&new)?, *ty)?;
            self.keys[known..].iter_mut().zip(values).for_each(|(key, value)| key.push(value));
        }
        Ok(positions)
    }

    pub fn finish(self, measures: usize) -> Result<GroupTotals> {
        let mut totals = self.measures.into_iter().map(Running::finish).collect::<Result<Vec<_>>>()?;
        totals.resize(measures, Vec::new());
        Ok(GroupTotals { keys: self.keys, totals, group_of: self.group_of.unwrap_or_default() })
    }
}

impl Running {
    fn empty(part: &PartMeasure) -> Self {
        match part {
            PartMeasure::Counts(_) => Self::Counts(Vec::new()),
            PartMeasure::Statistics(_) => Self::Statistics(Vec::new()),
            PartMeasure::Frequencies(..) => Self::Frequencies(Vec::new()),
            PartMeasure::RowHashes(_) => Self::Repeats(Vec::new()),
        }
    }

    fn merge(&mut self, part: PartMeasure, positions: &[usize]) -> Result<()> {
        /// New groups come in the order of their positions.
        fn slot<T: Default>(all: &mut Vec<T>, position: usize) -> &mut T {
            all.resize_with(all.len().max(position + 1), T::default);
            &mut all[position]
        }
        let positions = positions.iter().copied();
        match (self, part) {
            (Self::Counts(all), PartMeasure::Counts(part)) => {
                positions.zip(part).for_each(|(at, count)| *slot(all, at) += count)
            }
            (Self::Statistics(all), PartMeasure::Statistics(part)) => {
                for (at, partial) in positions.zip(part) {
                    match all.get_mut(at) {
                        Some(earlier) => earlier.merge(&partial),
                        None => all.push(partial),
                    }
                }
            }
            (Self::Frequencies(all), PartMeasure::Frequencies(part, column, ty)) => {
                positions.zip(part).try_for_each(|(at, counts)| slot(all, at).add(counts, &column, ty))?
            }
            (Self::Repeats(all), PartMeasure::RowHashes(part)) => {
                positions.zip(part).for_each(|(at, hashes)| slot(all, at).add(&hashes))
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<Total>> {
        Ok(match self {
            Self::Counts(counts) => counts.into_iter().map(Total::count).collect(),
            Self::Statistics(partials) => {
                partials.iter().map(|partial| partial.value().map(Total::Value)).collect::<Result<_>>()?
            }
            Self::Frequencies(counts) => counts.into_iter().map(|counts| Total::Frequencies(counts.finish())).collect(),
            Self::Repeats(samples) => samples.into_iter().map(|sample| Total::count(sample.repeats())).collect(),
        })
    }
}

impl GroupTotals {
    /// How many of these source rows each group has.
    pub fn count_by_group(&self, rows: &RoaringBitmap) -> Vec<Total> {
        let mut counts = vec![0; self.keys.len()];
        rows.iter().for_each(|row| counts[self.group_of[row as usize] as usize] += 1);
        counts.into_iter().map(Total::count).collect()
    }
}
