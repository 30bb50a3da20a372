//! Exact sets of keys that all cores fill at once. Their memory follows the distinct keys, not the rows.

use std::hash::BuildHasher;
use std::sync::{Arc, RwLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use polars::chunked_array::ops::row_encode::_get_rows_encoded_unordered;
use polars::prelude::{Column, DataType};
use polars_arrow::array::BinaryArray;
use polars_arrow::bitmap::{Bitmap, MutableBitmap};
use roaring::RoaringBitmap;

use crate::error::Result;

const SHARD_BITS: u32 = 6;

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
        let complete = columns
            .iter()
            .filter(|column| column.has_nulls())
            .filter_map(Column::rechunk_validity)
            .reduce(|a, b| &a & &b);
        let encoded = match columns {
            [column] if matches!(column.dtype().to_physical(), DataType::Int64 | DataType::Int32) => {
                let words = column.to_physical_repr().cast(&DataType::Int64)?;
                Encoded::Words(words.i64()?.data_views().collect::<Vec<_>>().concat())
            }
            _ => Encoded::Bytes(_get_rows_encoded_unordered(columns)?.into_array()),
        };
        Ok(Self { encoded, complete })
    }
}

#[derive(Clone, Copy)]
struct Slot {
    /// The key itself, or where its bytes start in the shard.
    key: u64,
    first_row: u32,
    count: u32,
}

#[derive(Default)]
struct Shard {
    slots: HashTable<Slot>,
    /// Each key's length in four bytes, then the key.
    bytes: Vec<u8>,
}

fn stored(bytes: &[u8], start: u64) -> &[u8] {
    let (length, rest) = bytes[start as usize..].split_at(4);
    &rest[..u32::from_le_bytes([length[0], length[1], length[2], length[3]]) as usize]
}

pub struct KeyTable {
    hasher: RandomState,
    /// The last holds only the NULL of a key that is a word.
    shards: Vec<RwLock<Shard>>,
}

/// What is left of a [`KeyTable`] once its keys are dropped.
pub struct Grouping {
    pub first_rows: Arc<RoaringBitmap>,
    /// For each key that occurs more than once, its first row and its count, by row.
    pub repeats: Vec<(u32, u32)>,
    pub repeated_rows: Arc<RoaringBitmap>,
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { hasher: RandomState::default(), shards: (0..=1 << SHARD_BITS).map(|_| RwLock::default()).collect() }
    }
}

impl KeyTable {
    /// The chosen rows with their hashes, by shard, so that each shard is locked once and stays in the cache.
    fn sharded(&self, keys: &Keys, chosen: &Bitmap) -> Vec<Vec<(u64, u32)>> {
        let room = (chosen.set_bits() >> SHARD_BITS) * 9 / 8;
        let mut sharded: Vec<Vec<(u64, u32)>> = self.shards.iter().map(|_| Vec::with_capacity(room)).collect();
        for row in chosen.true_idx_iter() {
            let hash = match &keys.encoded {
                Encoded::Words(_) if keys.complete.as_ref().is_some_and(|complete| !complete.get_bit(row)) => {
                    sharded[1 << SHARD_BITS].push((self.hasher.hash_one(0u64), row as u32));
                    continue;
                }
                Encoded::Words(words) => self.hasher.hash_one(words[row] as u64),
                Encoded::Bytes(bytes) => self.hasher.hash_one(bytes.value(row)),
            };
            // The table itself uses the lowest and the highest bits.
            sharded[(hash >> 40) as usize % (1 << SHARD_BITS)].push((hash, row as u32));
        }
        sharded
    }

    /// Adds the chosen rows of a part that starts at `first_row`, and gives the rows now known to share their key.
    pub fn add(&self, keys: &Keys, chosen: &Bitmap, first_row: u32) -> RoaringBitmap {
        let mut repeated_here = MutableBitmap::from_len_zeroed(chosen.len());
        let mut repeated_firsts = Vec::new();
        for (index, rows) in self.sharded(keys, chosen).into_iter().enumerate() {
            let mut shard = self.shards[index].write().unwrap_or_else(std::sync::PoisonError::into_inner);
            let Shard { slots, bytes } = &mut *shard;
            for (hash, row) in rows {
                let (entry, key) = match &keys.encoded {
                    Encoded::Words(words) => {
                        let word = if index >> SHARD_BITS == 0 { words[row as usize] as u64 } else { 0 };
                        (slots.entry(hash, |slot| slot.key == word, |slot| self.hasher.hash_one(slot.key)), word)
                    }
                    Encoded::Bytes(encoded) => {
                        let (key, start) = (encoded.value(row as usize), bytes.len() as u64);
                        let rehash = |slot: &Slot| self.hasher.hash_one(stored(bytes, slot.key));
                        let entry = slots.entry(hash, |slot| stored(bytes, slot.key) == key, rehash);
                        if matches!(entry, Entry::Vacant(_)) {
                            bytes.extend((key.len() as u32).to_le_bytes());
                            bytes.extend_from_slice(key);
                        }
                        (entry, start)
                    }
                };
                let slot = entry.or_insert(Slot { key, first_row: first_row + row, count: 0 }).into_mut();
                slot.count += 1;
                if slot.count > 1 {
                    repeated_here.set(row as usize, true);
                    if slot.count == 2 {
                        repeated_firsts.push(slot.first_row);
                    }
                    slot.first_row = slot.first_row.min(first_row + row);
                }
            }
        }
        repeated_firsts.sort_unstable();
        row_numbers(&repeated_here.freeze(), first_row) | repeated_firsts.into_iter().collect::<RoaringBitmap>()
    }

    /// Those of the chosen rows whose key it lacks. None of them may have a NULL key.
    pub fn missing(&self, keys: &Keys, chosen: &Bitmap) -> Bitmap {
        let mut missing = MutableBitmap::from_len_zeroed(chosen.len());
        for (shard, rows) in self.shards.iter().zip(self.sharded(keys, chosen)) {
            let shard = shard.read().unwrap_or_else(std::sync::PoisonError::into_inner);
            for (hash, row) in rows {
                let row = row as usize;
                let found = match &keys.encoded {
                    Encoded::Words(words) => shard.slots.find(hash, |slot| slot.key == words[row] as u64),
                    Encoded::Bytes(encoded) => {
                        shard.slots.find(hash, |slot| stored(&shard.bytes, slot.key) == encoded.value(row))
                    }
                };
                if found.is_none() {
                    missing.set(row, true);
                }
            }
        }
        missing.freeze()
    }

    pub fn into_grouping(self, rows: usize, repeated_rows: RoaringBitmap) -> Grouping {
        let mut first_rows = MutableBitmap::from_len_zeroed(rows);
        let mut repeats = Vec::new();
        for shard in self.shards {
            for slot in shard.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner).slots {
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
            let table = KeyTable::default();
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
}
