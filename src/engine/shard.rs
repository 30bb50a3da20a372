//! One share of a set of keys. A hash table of millions of keys waits for memory on every row, so keys are only
//! appended here, and their repeats are merged now and then, a shard at a time, while it fits in the cache.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::spill::{Reserved, Spill, Written};
use crate::error::Result;

/// For bytes, an entry's key is the top of their hash, then this many bits for where they are stored.
const OFFSET_BITS: u32 = 36;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;
const FIRST_MERGE: usize = 2048;
const MOST_UNMERGED: usize = if cfg!(test) { 50 } else { 1 << 19 };
const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Word(u64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy)]
pub struct KeyEntry {
    key: u64,
    pub first_row: u32,
    pub count: u32,
}

/// All its keys are of one kind.
#[derive(Default)]
pub struct Shard {
    entries: Vec<KeyEntry>,
    /// Each key's length in four bytes, then the key. Empty for words.
    bytes: Vec<u8>,
    merge_at: usize,
    share: Reserved,
    /// What it held whenever the budget ran out: so many entries, and then their bytes.
    on_disk: Vec<(usize, Written)>,
}

/// Positions among a merged shard's entries, by open addressing.
pub struct Index(Vec<u32>);

impl Index {
    /// The first place from the hash's own that is empty or whose entry `matches`.
    #[inline(always)]
    fn find(&self, hash: u64, matches: impl Fn(usize) -> bool) -> usize {
        let last = self.0.len() - 1;
        let mut place = (hash >> OFFSET_BITS) as usize & last;
        while self.0[place] != EMPTY && !matches(self.0[place] as usize) {
            place = (place + 1) & last;
        }
        place
    }
}

fn stored(bytes: &[u8], key: u64) -> &[u8] {
    let (length, rest) = bytes[(key & OFFSET_MASK) as usize..].split_at(4);
    &rest[..u32::from_le_bytes([length[0], length[1], length[2], length[3]]) as usize]
}

/// Gives the entry's key.
fn store(bytes: &mut Vec<u8>, hash: u64, key: &[u8]) -> u64 {
    let offset = bytes.len() as u64;
    bytes.extend((key.len() as u32).to_le_bytes());
    bytes.extend_from_slice(key);
    hash & !OFFSET_MASK | offset
}

impl Key<'_> {
    pub fn hashed(self, hasher: &RandomState) -> u64 {
        match self {
            Self::Word(word) => hasher.hash_one(word),
            Self::Bytes(bytes) => hasher.hash_one(bytes),
        }
    }
}

impl KeyEntry {
    #[inline(always)]
    pub fn word(word: u64, row: u32) -> Self {
        Self { key: word, first_row: row, count: 1 }
    }
}

impl Shard {
    /// Makes room for more entries, by merging if it is time to. `most` is about how many it could ever get.
    pub fn prepare(&mut self, more: usize, most: usize, hasher: &RandomState, repeated: &impl Fn(u32)) {
        if self.entries.len() + more <= self.merge_at {
            return;
        }
        let before = self.entries.len();
        self.merge(hasher, repeated);
        // Memory stays within a multiple of the distinct keys, and a merge that found little is not soon repeated.
        let distinct = self.entries.len();
        let growth = match before - distinct {
            repeats if repeats < before / 64 => 24,
            repeats if repeats < before / 16 => 6,
            _ => 3,
        };
        let least = (distinct + more).max(FIRST_MERGE.min(most));
        self.merge_at = if least <= most { (distinct * growth).clamp(least, most) } else { 2 * least };
        self.entries.reserve_exact(self.merge_at - distinct);
    }

    pub fn extend(&mut self, words: impl Iterator<Item = KeyEntry>) {
        self.entries.extend(words);
    }

    pub fn push(&mut self, hash: u64, key: &[u8], row: u32) {
        self.entries.push(KeyEntry::word(store(&mut self.bytes, hash, key), row));
    }

    /// Moves what it holds to disk, if it has grown and the budget has no room for that.
    pub fn settle(&mut self, spill: &Spill) -> Result<()> {
        let needed = self.entries.capacity() * size_of::<KeyEntry>() + self.bytes.capacity();
        if needed <= self.share.bytes() {
            return Ok(());
        }
        self.share = Reserved::default();
        if let Some(share) = spill.reserve(needed) {
            self.share = share;
            return Ok(());
        }
        let (entries, bytes) = (std::mem::take(&mut self.entries), std::mem::take(&mut self.bytes));
        let mut run = Vec::with_capacity(entries.len() * size_of::<KeyEntry>() + bytes.len());
        for KeyEntry { key, first_row, count } in &entries {
            run.extend((u128::from(*key) << 64 | u128::from(*first_row) << 32 | u128::from(*count)).to_le_bytes());
        }
        run.extend(bytes);
        self.on_disk.push((entries.len(), spill.write(&run)?));
        self.merge_at = 0;
        Ok(())
    }

    pub fn has_spilled(&self) -> bool {
        !self.on_disk.is_empty()
    }

    /// What it has written to disk, read back a piece at a time.
    pub fn spilled(&self) -> impl Iterator<Item = Result<Self>> {
        self.on_disk.iter().map(|(count, written)| {
            let mut run = written.read_all()?;
            let bytes = run.split_off(count * size_of::<KeyEntry>());
            let entry =
                |bits: u128| KeyEntry { key: (bits >> 64) as u64, first_row: (bits >> 32) as u32, count: bits as u32 };
            let entries = run.as_chunks().0.iter().copied().map(u128::from_le_bytes).map(entry).collect();
            Ok(Self { entries, bytes, ..Self::default() })
        })
    }

    /// A copy with all its keys in memory, outside the budget, and still to be merged.
    pub fn loaded(&self, hasher: &RandomState, repeated: &impl Fn(u32)) -> Result<Self> {
        let mut whole = Self { entries: self.entries.clone(), bytes: self.bytes.clone(), ..Self::default() };
        for piece in self.spilled() {
            let piece = piece?;
            // One common key could otherwise fill the memory.
            if whole.entries.len() > whole.merge_at.max(MOST_UNMERGED) {
                whole.merge(hasher, repeated);
                whole.merge_at = 2 * whole.entries.len();
            }
            // Words have no bytes, and so stay as they are.
            let offset = whole.bytes.len() as u64;
            whole.entries.extend(piece.entries.iter().map(|entry| KeyEntry { key: entry.key + offset, ..*entry }));
            whole.bytes.extend(piece.bytes);
        }
        Ok(whole)
    }

    /// Each entry's key and first row.
    pub fn keys(&self) -> impl Iterator<Item = (Key<'_>, u32)> {
        let key = |key| if self.bytes.is_empty() { Key::Word(key) } else { Key::Bytes(stored(&self.bytes, key)) };
        self.entries.iter().map(move |entry| (key(entry.key), entry.first_row))
    }

    /// As [`Shard::merge`], but it gives no index, and is quicker where most keys are words that don't repeat.
    pub fn merge_last(&mut self, hasher: &RandomState, repeated: &impl Fn(u32)) {
        if !self.bytes.is_empty() {
            return drop(self.merge(hasher, repeated));
        }
        // Only the keys that share their bit with another need a table, and a wrong guess at a branch for each.
        let bits = (16 * self.entries.len()).next_power_of_two().max(64);
        let place = |entry: &KeyEntry| (hasher.hash_one(entry.key) >> 8) as u32 & (bits - 1) as u32;
        let places = Vec::from_iter(self.entries.iter().map(place));
        let mut flags = vec![[0u64; 2]; bits / 64];
        for place in &places {
            let ([once, twice], bit) = (&mut flags[*place as usize / 64], 1 << (place % 64));
            (*twice, *once) = (*twice | *once & bit, *once | bit);
        }
        let (mut shared, mut places) = (Self::default(), places.into_iter());
        let is_shared = |_: &mut KeyEntry| {
            places.next().is_some_and(|place| flags[place as usize / 64][1] >> (place % 64) & 1 == 1)
        };
        shared.entries.extend(self.entries.extract_if(.., is_shared));
        shared.merge(hasher, repeated);
        self.entries.append(&mut shared.entries);
    }

    /// Leaves one entry for each key. `repeated` hears of each row that shares its key.
    pub fn merge(&mut self, hasher: &RandomState, repeated: &impl Fn(u32)) -> Index {
        let mut index = Index(vec![EMPTY; (3 * self.entries.len()).next_power_of_two()]);
        let (entries, bytes) = (&mut self.entries, &self.bytes);
        let mut distinct = 0;
        for position in 0..entries.len() {
            let entry = entries[position];
            let place = if bytes.is_empty() {
                index.find(hasher.hash_one(entry.key), |other| entries[other].key == entry.key)
            } else {
                let same =
                    |key: u64| (key ^ entry.key) >> OFFSET_BITS == 0 && stored(bytes, key) == stored(bytes, entry.key);
                index.find(entry.key, |other| same(entries[other].key))
            };
            if index.0[place] == EMPTY {
                index.0[place] = distinct as u32;
                entries[distinct] = entry;
                distinct += 1;
                continue;
            }
            let first = &mut entries[index.0[place] as usize];
            repeated(entry.first_row);
            repeated(first.first_row);
            first.count += entry.count;
            first.first_row = first.first_row.min(entry.first_row);
        }
        if distinct < entries.len() && !bytes.is_empty() {
            let mut kept = Vec::new();
            entries[..distinct]
                .iter_mut()
                .for_each(|entry| entry.key = store(&mut kept, entry.key, stored(bytes, entry.key)));
            self.bytes = kept;
        }
        self.entries.truncate(distinct);
        index
    }

    /// `index` is that of its last merge.
    #[inline]
    pub fn contains(&self, index: &Index, hash: u64, key: Key) -> bool {
        let matches = |position: usize| match (self.entries[position].key, key) {
            (own, Key::Word(word)) => own == word,
            (own, Key::Bytes(bytes)) => (own ^ hash) >> OFFSET_BITS == 0 && stored(&self.bytes, own) == bytes,
        };
        index.0[index.find(hash, matches)] != EMPTY
    }

    pub fn entries(&self) -> &[KeyEntry] {
        &self.entries
    }

    /// Its keys, if they are words.
    pub fn words(&self) -> impl Iterator<Item = i64> {
        self.entries.iter().filter(|_| self.bytes.is_empty()).map(|entry| entry.key as i64)
    }
}
