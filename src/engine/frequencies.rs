//! A group's values and repeated rows, counted in memory that does not follow its rows.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashMap;
use polars::prelude::{Column, DataType};

use super::numbering::Members;
use super::values::to_values;
use crate::error::Result;
use crate::plan::{Frequencies, Type, Value};

/// Fixed, so that a run gives the same estimate each time.
const HASHER: FixedState = FixedState::with_seed(0);
const NULL_WORD: u64 = 0x9e37_79b9_7f4a_7c15;

/// A word for each row, equal for equal values. Text and decimals go by a hash.
pub fn words(column: &Column) -> Result<Vec<u64>> {
    fn each<T>(cells: impl Iterator<Item = Option<T>>, word: impl Fn(T) -> u64) -> Vec<u64> {
        cells.map(|cell| cell.map_or(NULL_WORD, &word)).collect()
    }
    let column = column.to_physical_repr().rechunk();
    Ok(match column.dtype() {
        DataType::String => each(column.str()?.downcast_as_array().iter(), |text| HASHER.hash_one(text.as_bytes())),
        DataType::Binary => each(column.binary()?.downcast_as_array().iter(), |bytes| HASHER.hash_one(bytes)),
        DataType::Int128 => each(column.i128()?.downcast_as_array().iter(), |units| HASHER.hash_one(units)),
        // Adding zero makes -0.0 and 0.0 alike.
        DataType::Float64 => each(column.f64()?.downcast_as_array().iter(), |number| {
            if number.is_nan() { f64::NAN.to_bits() } else { (number + 0.0).to_bits() }
        }),
        _ => each(column.cast(&DataType::Int64)?.i64()?.downcast_as_array().iter(), |number| *number as u64),
    })
}

/// One group's values in one part: each one's word, its count, and a row that has it.
#[derive(Default)]
pub struct PartCounts {
    values: Vec<(u64, u32, u32)>,
    filled: u64,
    is_partial: bool,
}

impl PartCounts {
    /// One for each group.
    pub fn by_group(column: &Column, groups: &Members) -> Result<Vec<Self>> {
        let (words, validity) = (words(column)?, column.rechunk_validity());
        let (mut positions, mut values) = (HashMap::<u64, u32>::new(), Vec::new());
        let count = |rows: &[u32]| {
            positions.clear();
            values.clear();
            let mut filled = 0;
            for row in rows.iter().filter(|row| validity.as_ref().is_none_or(|valid| valid.get_bit(**row as usize))) {
                let word = words[*row as usize];
                let position = *positions.entry(word).or_insert_with(|| {
                    values.push((word, 0, *row));
                    values.len() as u32 - 1
                });
                values[position as usize].1 += 1;
                filled += 1;
            }
            let is_partial = values.len() > Frequencies::MOST_VALUES;
            let is_kept = |count: u32| !is_partial || count > 1 && u64::from(count) * 5 * Frequencies::COMMON >= filled;
            Self {
                values: values.iter().copied().filter(|(_, count, _)| is_kept(*count)).collect(),
                filled,
                is_partial,
            }
        };
        Ok(groups.iter().map(count).collect())
    }
}

/// Exact up to [`Frequencies::MOST_VALUES`]. Past that, the rare values make way.
#[derive(Default)]
pub struct ValueCounts {
    values: HashMap<u64, (Value, u64)>,
    filled: u64,
    is_partial: bool,
}

impl ValueCounts {
    const KEPT_WHEN_FULL: usize = 32;

    /// `column` is the part's own.
    pub fn add(&mut self, part: PartCounts, column: &Column, ty: Type) -> Result<()> {
        self.filled += part.filled;
        self.is_partial |= part.is_partial;
        for (word, count, row) in part.values {
            match self.values.get_mut(&word) {
                Some((_, total)) => *total += u64::from(count),
                None if self.is_partial && count == 1 => {}
                None => drop(
                    self.values.insert(word, (to_values(&column.slice(row.into(), 1), ty)?.remove(0), count.into())),
                ),
            }
        }
        if self.values.len() > Frequencies::MOST_VALUES {
            let mut values = Vec::from_iter(std::mem::take(&mut self.values));
            values.sort_unstable_by_key(|(word, (_, count))| (std::cmp::Reverse(*count), *word));
            self.values.extend(values.into_iter().take(Self::KEPT_WHEN_FULL));
            self.is_partial = true;
        }
        Ok(())
    }

    pub fn finish(self) -> Frequencies {
        let is_listed = |(_, count): &(Value, u64)| !self.is_partial || count * Frequencies::COMMON >= self.filled;
        Frequencies::new(self.values.into_values().filter(is_listed).collect(), self.is_partial)
    }
}

/// A hash of each row's cells.
pub fn row_hashes(columns: &[Column], height: usize) -> Result<Vec<u64>> {
    let mut hashes = vec![0; height];
    for column in columns {
        hashes.iter_mut().zip(words(column)?).for_each(|(hash, word)| *hash = HASHER.hash_one((*hash, word)));
    }
    Ok(hashes)
}

/// The hashes of a group's rows, with their counts. Once there are many, it keeps those that start with some zeros:
/// copies of a row are then all in the sample or all out of it.
#[derive(Default)]
pub struct RowSample {
    hashes: Vec<(u64, u64)>,
    zeros: u32,
    rows: u64,
}

impl RowSample {
    const MOST_HASHES: usize = 8192;

    pub fn add(&mut self, hashes: &[u64]) {
        self.rows += hashes.len() as u64;
        for hash in hashes {
            if self.hashes.len() == 2 * Self::MOST_HASHES {
                self.compact();
            }
            if hash.leading_zeros() >= self.zeros {
                self.hashes.push((*hash, 1));
            }
        }
    }

    fn compact(&mut self) {
        self.hashes.sort_unstable_by_key(|(hash, _)| *hash);
        self.hashes.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0 };
            later.0 == earlier.0
        });
        while self.hashes.len() > Self::MOST_HASHES {
            self.zeros += 1;
            self.hashes.truncate(self.hashes.partition_point(|(hash, _)| hash.leading_zeros() >= self.zeros));
        }
    }

    /// From the distinct rows, which a sample estimates well even where one row has most of the copies.
    pub fn repeats(mut self) -> u64 {
        self.compact();
        let (distinct, sampled) = (self.hashes.len() as u64, self.hashes.iter().map(|(_, count)| count).sum::<u64>());
        let by_distinct = self.rows.saturating_sub(distinct << self.zeros);
        let by_copies = ((sampled - distinct) as f64 / sampled.max(1) as f64 * self.rows as f64) as u64;
        // The copies in the sample are the better guide to few repeats, and are exact where there are none.
        if self.zeros > 0 && by_distinct.abs_diff(by_copies) < self.rows / 16 { by_copies } else { by_distinct }
    }
}

#[cfg(test)]
mod tests {
    use super::super::values::to_column;
    use super::*;

    fn counted(numbers: impl Iterator<Item = i64>, part_rows: usize) -> Frequencies {
        let mut counts = ValueCounts::default();
        for part in Vec::from_iter(numbers.map(Value::Integer)).chunks(part_rows) {
            let column = to_column(part, Type::Integer);
            let part = PartCounts::by_group(&column, &Members::of_all_rows(&vec![0; part.len()], 1)).unwrap().remove(0);
            counts.add(part, &column, Type::Integer).unwrap();
        }
        counts.finish()
    }

    #[test]
    fn few_values_are_all_counted_and_of_many_the_common_ones() {
        for part_rows in [10, 500, 5000] {
            let few = counted((0..3000).map(|row| row % 100), part_rows);
            assert_eq!((few.is_partial, few.counts.len(), &few.counts[99]), (false, 100, &(Value::Integer(99), 30)));
            let many = counted((0..3000).map(|row| if row >= 2000 && row % 2 == 0 { -1 } else { row }), part_rows);
            assert_eq!(many, Frequencies { counts: vec![(Value::Integer(-1), 500)], is_partial: true });
        }
    }

    #[test]
    fn repeats_are_exact_in_a_small_group_and_near_in_a_large_one() {
        let repeats = |rows: u64, key: fn(u64) -> u64| {
            let mut sample = RowSample::default();
            sample.add(&Vec::from_iter((0..rows).map(|row| HASHER.hash_one(key(row)))));
            sample.repeats()
        };
        assert_eq!([repeats(5000, |row| row % 4321), repeats(200_000, |row| row)], [679, 0]);
        assert_eq!(repeats(200_000, |row| row / 2), 100_000);
        assert!(repeats(200_000, |row| row.min(100_000)).abs_diff(100_000) < 6000);
    }
}
