//! A hash table of keys with their counts. It is no general one because, for millions of keys, waiting for memory is
//! the whole cost: here a key takes one cache line, and the lines for a batch of keys can be fetched together.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

/// For bytes, a slot's key is the top of their hash, then this many bits for where they are stored.
const OFFSET_BITS: u32 = 36;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Word(u64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy, Default)]
pub struct Slot {
    key: u64,
    pub first_row: u32,
    /// 0 in an empty slot.
    pub count: u32,
}

/// Open addressing with linear probing. All its keys are of one kind.
pub struct Shard {
    slots: Vec<Slot>,
    used: usize,
    /// The slots that it needs if every row has a key of its own.
    likely_most: usize,
    /// Each key's length in four bytes, then the key.
    bytes: Vec<u8>,
}

fn room_for(keys: usize) -> usize {
    keys + keys / 3 + 1
}

impl Shard {
    pub const WARMED_AT_ONCE: usize = 256;

    pub fn new(rows: usize) -> Self {
        Self { slots: vec![Slot::default()], used: 0, likely_most: room_for(rows + rows / 20 + 100), bytes: Vec::new() }
    }

    /// Positions rise with the hash, so that moving to a larger table reads and writes in order.
    #[inline]
    fn home(&self, hash: u64) -> usize {
        (((hash >> OFFSET_BITS) * self.slots.len() as u64) >> (64 - OFFSET_BITS)) as usize
    }

    /// The first slot from the hash's own that is empty or that `matches`.
    #[inline]
    fn probe(&self, hash: u64, matches: impl Fn(u64) -> bool) -> usize {
        let mut index = self.home(hash);
        while self.slots[index].count != 0 && !matches(self.slots[index].key) {
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
        index
    }

    #[inline]
    fn find(&self, hash: u64, key: Key) -> usize {
        match key {
            Key::Word(word) => self.probe(hash, |own| own == word),
            Key::Bytes(bytes) => self.probe(hash, |own| (own ^ hash) >> OFFSET_BITS == 0 && self.stored(own) == bytes),
        }
    }

    fn stored(&self, key: u64) -> &[u8] {
        let (length, rest) = self.bytes[(key & OFFSET_MASK) as usize..].split_at(4);
        &rest[..u32::from_le_bytes([length[0], length[1], length[2], length[3]]) as usize]
    }

    /// Makes room for this many more keys. `words` is their hasher, if they are words.
    pub fn reserve(&mut self, more: usize, words: Option<&RandomState>) {
        let needed = room_for(self.used + more);
        if needed <= self.slots.len() {
            return;
        }
        let size = if needed <= self.likely_most { (3 * needed).min(self.likely_most) } else { 2 * needed };
        for slot in std::mem::replace(&mut self.slots, vec![Slot::default(); size]) {
            if slot.count != 0 {
                let index = self.probe(words.map_or(slot.key, |hasher| hasher.hash_one(slot.key)), |_| false);
                self.slots[index] = slot;
            }
        }
    }

    /// Reads each hash's slot. Nothing depends on these reads, so the processor overlaps them.
    #[inline]
    pub fn warm(&self, rows: &[(u64, u32)]) {
        let last = self.slots.len() - 1;
        let touch = |home: usize| self.slots[home].count ^ self.slots[(home + 2).min(last)].count;
        std::hint::black_box(rows.iter().fold(0, |sum, (hash, _)| sum ^ touch(self.home(*hash))));
    }

    /// Counts the key once more. There must be room for it.
    #[inline]
    pub fn insert(&mut self, hash: u64, key: Key, row: u32) -> &mut Slot {
        let index = self.find(hash, key);
        if self.slots[index].count == 0 {
            let key = match key {
                Key::Word(word) => word,
                Key::Bytes(bytes) => {
                    let offset = self.bytes.len() as u64;
                    self.bytes.extend((bytes.len() as u32).to_le_bytes());
                    self.bytes.extend_from_slice(bytes);
                    hash & !OFFSET_MASK | offset
                }
            };
            self.slots[index] = Slot { key, first_row: row, count: 0 };
            self.used += 1;
        }
        self.slots[index].count += 1;
        &mut self.slots[index]
    }

    #[inline]
    pub fn contains(&self, hash: u64, key: Key) -> bool {
        self.slots[self.find(hash, key)].count != 0
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.count != 0)
    }

    /// Its keys, if they are words.
    pub fn words(&self) -> impl Iterator<Item = i64> {
        self.slots().filter(|_| self.bytes.is_empty()).map(|slot| slot.key as i64)
    }
}
