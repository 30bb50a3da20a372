//! Exact sets of keys that all cores fill at once. Their memory follows the distinct keys, not the rows.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use foldhash::quality::RandomState;
use polars::chunked_array::ops::row_encode::_get_rows_encoded_unordered;
use polars::prelude::{Column, DataType};
use polars_arrow::array::BinaryArray;
use polars_arrow::bitmap::{Bitmap, MutableBitmap};
use roaring::RoaringBitmap;

use super::parallel::locked;
use super::shard::{Key, Shard};
use crate::error::Result;

const SHARDS: usize = 64;
/// A set of integers becomes a bitmap where that takes no more bits than this for each.
const DENSE_BITS_PER_KEY: u64 = 128;

/// The keys of one part's rows. NULL equals NULL, and NaN equals NaN.
pub struct Keys {
    encoded: Encoded,
    /// The rows without a NULL in any key; `None` when that is all of them.
    pub complete: Option<Bitmap>,
}

enum Encoded {
    /// A single integer, date or timestamp stands for itself.
    Words(Vec<i64>),
    Bytes(BinaryArray<i64>),
}

impl Keys {
    pub fn of(columns: &[Column]) -> Result<Self> {
        let with_nulls = columns.iter().filter(|column| column.has_nulls());
        let complete = with_nulls.filter_map(Column::rechunk_validity).reduce(|a, b| &a & &b);
        let encoded = match columns {
            [column] if matches!(column.dtype().to_physical(), DataType::Int64 | DataType::Int32) => {
                let words = column.to_physical_repr().cast(&DataType::Int64)?;
                Encoded::Words(words.i64()?.data_views().collect::<Vec<_>>().concat())
            }
            _ => Encoded::Bytes(_get_rows_encoded_unordered(columns)?.into_array()),
        };
        Ok(Self { encoded, complete })
    }

    #[inline]
    fn key(&self, row: u32) -> Key<'_> {
        match &self.encoded {
            Encoded::Words(words) => Key::Word(words[row as usize] as u64),
            Encoded::Bytes(bytes) => Key::Bytes(bytes.value(row as usize)),
        }
    }

    /// As [`Shard::warm`], for the keys themselves.
    #[inline]
    fn warm(&self, rows: &[(u64, u32)]) {
        let touch = |row: u32| match self.key(row) {
            Key::Word(word) => word,
            Key::Bytes(bytes) => bytes.first().copied().unwrap_or_default().into(),
        };
        std::hint::black_box(rows.iter().fold(0, |sum, (_, row)| sum ^ touch(*row)));
    }

    /// The chosen rows with their hashes, by shard, so that each shard is locked once. The last list holds the rows
    /// whose word is NULL.
    fn sharded(&self, chosen: &Bitmap, hasher: &RandomState) -> Vec<Vec<(u64, u32)>> {
        let room = chosen.set_bits() / SHARDS * 9 / 8;
        let mut sharded: Vec<Vec<(u64, u32)>> = (0..=SHARDS).map(|_| Vec::with_capacity(room)).collect();
        let mut place = |hash: u64, row: usize| sharded[hash as usize % SHARDS].push((hash, row as u32));
        match (&self.encoded, &self.complete) {
            (Encoded::Bytes(bytes), _) => each_set_bit(chosen, |row| place(hasher.hash_one(bytes.value(row)), row)),
            (Encoded::Words(words), None) => each_set_bit(chosen, |row| place(hasher.hash_one(words[row] as u64), row)),
            (Encoded::Words(words), Some(complete)) => {
                each_set_bit(&(chosen & complete), |row| place(hasher.hash_one(words[row] as u64), row));
                each_set_bit(&(chosen & &!complete), |row| sharded[SHARDS].push((hasher.hash_one(0u64), row as u32)));
            }
        }
        sharded
    }
}

#[inline]
fn each_set_bit(mask: &Bitmap, mut visit: impl FnMut(usize)) {
    let mut words = mask.fast_iter_u64();
    let mut start = 0;
    let mut visit_word = |mut word: u64| {
        while word != 0 {
            visit(start + word.trailing_zeros() as usize);
            word &= word - 1;
        }
        start += 64;
    };
    for word in words.by_ref() {
        visit_word(word);
    }
    for word in words.remainder().0 {
        visit_word(word);
    }
}

/// Keys on their way in.
pub struct KeyTable {
    hasher: RandomState,
    shards: Vec<Mutex<Shard>>,
}

/// What is left of a [`KeyTable`] once its keys are dropped.
pub struct Grouping {
    pub first_rows: Arc<RoaringBitmap>,
    /// For each key that occurs more than once, its first row and its count, by row.
    pub repeats: Vec<(u32, u32)>,
    pub repeated_rows: Arc<RoaringBitmap>,
}

/// A complete set of keys, none of them NULL, to look others up in.
pub enum KeySet {
    /// A bit for each integer from `least` up, which is how most ids lie.
    Dense {
        least: i64,
        present: Bitmap,
    },
    Hashed {
        hasher: RandomState,
        shards: Vec<Shard>,
    },
}

impl KeyTable {
    /// For a dataset of this many rows.
    pub fn new(rows: usize) -> Self {
        let shards = (0..=SHARDS).map(|_| Mutex::new(Shard::new(rows / SHARDS)));
        Self { hasher: RandomState::default(), shards: shards.collect() }
    }

    /// Adds the chosen rows of a part that starts at `first_row`, and gives the rows now known to share their key.
    pub fn add(&self, keys: &Keys, chosen: &Bitmap, first_row: u32) -> RoaringBitmap {
        let mut repeated_here = MutableBitmap::from_len_zeroed(chosen.len());
        let mut repeated_firsts = Vec::new();
        let sharded = keys.sharded(chosen, &self.hasher);
        // Threads start at different shards, or they would queue behind each other all the way.
        let start = self.hasher.hash_one(first_row) as usize % sharded.len();
        for index in (start..sharded.len()).chain(0..start) {
            let mut shard = locked(&self.shards[index]);
            let words = matches!(keys.encoded, Encoded::Words(_)).then_some(&self.hasher);
            shard.reserve(if index == SHARDS { 1 } else { sharded[index].len() }, words);
            for rows in sharded[index].chunks(Shard::WARMED_AT_ONCE) {
                shard.warm(rows);
                keys.warm(rows);
                for &(hash, row) in rows {
                    let slot =
                        shard.insert(hash, if index == SHARDS { Key::Word(0) } else { keys.key(row) }, first_row + row);
                    if slot.count > 1 {
                        repeated_here.set(row as usize, true);
                        if slot.count == 2 {
                            repeated_firsts.push(slot.first_row);
                        }
                        slot.first_row = slot.first_row.min(first_row + row);
                    }
                }
            }
        }
        repeated_firsts.sort_unstable();
        row_numbers(&repeated_here.freeze(), first_row) | repeated_firsts.into_iter().collect::<RoaringBitmap>()
    }

    fn into_shards(self) -> impl Iterator<Item = Shard> {
        self.shards.into_iter().map(|shard| shard.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner))
    }

    pub fn into_grouping(self, rows: usize, repeated_rows: RoaringBitmap) -> Grouping {
        let mut first_rows = MutableBitmap::from_len_zeroed(rows);
        let mut repeats = Vec::new();
        for shard in self.into_shards() {
            for slot in shard.slots() {
                first_rows.set(slot.first_row as usize, true);
                if slot.count > 1 {
                    repeats.push((slot.first_row, slot.count));
                }
            }
        }
        repeats.sort_unstable();
        Grouping {
            first_rows: Arc::new(row_numbers(&first_rows.freeze(), 0)),
            repeats,
            repeated_rows: Arc::new(repeated_rows),
        }
    }

    pub fn into_set(self) -> KeySet {
        let hasher = self.hasher.clone();
        let shards: Vec<Shard> = self.into_shards().collect();
        let words = || shards.iter().flat_map(Shard::words);
        match (words().min(), words().max()) {
            (Some(least), Some(most)) if most.abs_diff(least) / DENSE_BITS_PER_KEY < words().count() as u64 => {
                let mut present = MutableBitmap::from_len_zeroed(most.abs_diff(least) as usize + 1);
                words().for_each(|word| present.set(word.abs_diff(least) as usize, true));
                KeySet::Dense { least, present: present.freeze() }
            }
            _ => KeySet::Hashed { hasher, shards },
        }
    }
}

impl KeySet {
    /// Those of the chosen rows whose key it lacks. None of them may have a NULL key.
    pub fn missing(&self, keys: &Keys, chosen: &Bitmap) -> Bitmap {
        let mut missing = MutableBitmap::from_len_zeroed(chosen.len());
        match self {
            Self::Dense { least, present } => each_set_bit(chosen, |row| {
                let Key::Word(word) = keys.key(row as u32) else { return missing.set(row, true) };
                if present.get(word.wrapping_sub(*least as u64) as usize) != Some(true) {
                    missing.set(row, true);
                }
            }),
            Self::Hashed { hasher, shards } => {
                for (shard, rows) in shards.iter().zip(keys.sharded(chosen, hasher)) {
                    for rows in rows.chunks(Shard::WARMED_AT_ONCE) {
                        shard.warm(rows);
                        keys.warm(rows);
                        let absent = rows.iter().filter(|(hash, row)| !shard.contains(*hash, keys.key(*row)));
                        absent.for_each(|(_, row)| missing.set(*row as usize, true));
                    }
                }
            }
        }
        missing.freeze()
    }
}

/// The set bits, counted from `first_row`.
pub fn row_numbers(mask: &Bitmap, first_row: u32) -> RoaringBitmap {
    let mut rows = RoaringBitmap::new();
    let (bytes, offset, length) = mask.as_slice();
    let whole_bytes = if offset == 0 && mask.set_bits() > length / 64 { length / 8 } else { 0 };
    if mask.unset_bits() == 0 {
        rows.insert_range(first_row..first_row + length as u32);
        return rows;
    } else if whole_bytes > 0 {
        rows = RoaringBitmap::from_lsb0_bytes(first_row, &bytes[..whole_bytes]);
    }
    let done = whole_bytes * 8;
    rows.extend(mask.clone().sliced(done, length - done).true_idx_iter().map(|row| first_row + (done + row) as u32));
    rows
}

/// Numbers the distinct keys from 0 as they first appear. Gives each row's number, and each number's first row.
pub fn number_groups(columns: &[Column], height: usize) -> Result<(Vec<u32>, Vec<u32>)> {
    if columns.is_empty() {
        return Ok((vec![0; height], (0..height.min(1) as u32).collect()));
    }
    let encoded = _get_rows_encoded_unordered(columns)?.into_array();
    let mut numbers = hashbrown::HashMap::new();
    let mut firsts = Vec::new();
    let number = |(row, key)| {
        *numbers.entry(key).or_insert_with(|| {
            firsts.push(row as u32);
            firsts.len() as u32 - 1
        })
    };
    let groups = encoded.values_iter().enumerate().map(number).collect();
    Ok((groups, firsts))
}

#[cfg(test)]
mod tests {
    use super::super::values::to_column;
    use super::*;
    use crate::plan::Value;

    #[test]
    fn row_numbers_are_right_at_any_offset_and_density() {
        for (first_row, length, step) in
            [(0, 70_001, 1), (3, 70_001, 2), (65_533, 131_075, 3), (9, 999, 400), (5, 7, 2)]
        {
            let mask: Bitmap = (0..length).map(|row| row % step == 0).collect();
            let expected: RoaringBitmap = (0..length).step_by(step as usize).map(|row| row + first_row).collect();
            assert_eq!(row_numbers(&mask, first_row), expected);
        }
    }

    #[test]
    fn parts_may_arrive_in_any_order() {
        let numbers = [Some(7), None, Some(0), Some(7), None, Some(9)];
        let words = numbers.map(|number| number.map_or(Value::Null, Value::Integer));
        let texts = numbers.map(|number| number.map_or(Value::Null, |number| Value::Text(number.to_string())));
        for values in [words, texts] {
            let table = KeyTable::new(6);
            let mut repeated = RoaringBitmap::new();
            for start in [4, 2, 0] {
                let keys = Keys::of(&[to_column(&values[start..start + 2], values[0].ty())]).unwrap();
                repeated |= table.add(&keys, &Bitmap::new_with_value(true, 2), start as u32);
            }
            let grouping = table.into_grouping(6, repeated);
            assert_eq!(grouping.repeats, [(0, 2), (1, 2)]);
            assert_eq!(Vec::from_iter(&*grouping.first_rows), [0, 1, 2, 5]);
            assert_eq!(Vec::from_iter(&*grouping.repeated_rows), [0, 1, 3, 4]);
        }
    }

    #[test]
    fn look_ups_are_exact_in_dense_sparse_and_text_sets_that_have_grown() {
        let spellings: [fn(i64) -> Value; 3] = [
            |n| Value::Integer(n - 9),
            |n| Value::Integer(n.wrapping_mul(1 << 45)),
            |n| Value::Text(format!("key {n}")),
        ];
        for spell in spellings {
            let keys = |numbers: &[i64]| {
                let values: Vec<Value> = numbers.iter().copied().map(spell).collect();
                Keys::of(&[to_column(&values, values[0].ty())]).unwrap()
            };
            let (table, known) = (KeyTable::new(100), Vec::from_iter((0..60_000).step_by(3)));
            for part in known.chunks(999) {
                assert!(table.add(&keys(part), &Bitmap::new_with_value(true, part.len()), 0).is_empty());
            }
            let asked = Vec::from_iter(-70..60_070);
            let missing = table.into_set().missing(&keys(&asked), &Bitmap::new_with_value(true, asked.len()));
            assert!(missing.iter().eq(asked.iter().map(|n| n % 3 != 0 || !(0..60_000).contains(n))));
        }
    }
}
