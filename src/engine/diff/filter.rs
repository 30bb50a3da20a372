//! A Bloom filter of one side's rows.
//!
//! A row of the other side that it lacks will have to be compared, so that row is kept at once, which saves reading its
//! part again. No verdict rests on it: an error either way only costs time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::hash::mixed;

const ROWS_PER_WORD: u64 = 2;
const BITS_PER_ROW: u32 = 6;

pub struct RowFilter(Vec<AtomicU64>);

impl RowFilter {
    pub fn new(rows: u64, most_bytes: usize) -> Self {
        let words = ((rows / ROWS_PER_WORD) as usize).min(most_bytes / 8).max(1);
        Self((0..words).map(|_| AtomicU64::new(0)).collect())
    }

    /// A row's word, and its bits there.
    #[inline(always)]
    fn place(&self, hash: u128) -> (&AtomicU64, u64) {
        let mixed = mixed(hash);
        let word = ((mixed >> 36) * self.0.len() as u64) >> 28;
        (&self.0[word as usize], (0..BITS_PER_ROW).fold(0, |bits, index| bits | 1 << (mixed >> (6 * index) & 63)))
    }

    /// It takes no lock, so that many words can be on their way from memory. Two threads may lose each other's bits.
    pub fn add(&self, hashes: &[u128]) {
        for hash in hashes {
            let (word, bits) = self.place(*hash);
            word.store(word.load(Relaxed) | bits, Relaxed);
        }
    }

    /// The positions of the rows that it lacks.
    pub fn missing(&self, hashes: &[u128]) -> Vec<u32> {
        let is_missing = |(_, hash): &(u32, &u128)| {
            let (word, bits) = self.place(**hash);
            word.load(Relaxed) & bits != bits
        };
        (0..).zip(hashes).filter(is_missing).map(|(row, _)| row).collect()
    }
}
