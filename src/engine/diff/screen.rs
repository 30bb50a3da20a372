//! Clears the rows that both sides have, by their hashes.
//!
//! Rows meet by some 40 bits of their key's hash. Where two keys share those, their rows are just not cleared, so
//! only the 128-bit hash of the whole row is ever trusted.

use std::collections::HashMap;

use polars::prelude::{Column, DataFrame};
use roaring::RoaringBitmap;

use super::filter::RowFilter;
use super::hash::{Factors, mixed};
use super::side::SideReader;
use crate::engine::parallel;
use crate::engine::spill::{self, Kept, Spill};
use crate::engine::values::indices;
use crate::error::{Result, fail};
use crate::plan::{Diff, OWN, TARGET};
use crate::runtime::Progress;

/// A row's hash, 32 bits of its key's hash, and its number.
const ENTRY_BYTES: usize = 24;
/// The hashes of this many rows stay in the processor's cache while each column is added to them.
const ROWS_AT_ONCE: usize = 16_384;
const ROWS_PER_BUCKET: u64 = 1 << 16;
const SAMPLES_PER_RANGE: usize = 32;
/// A part keeps up to one in this many of its rows. More are as quickly read again.
const MOST_FORESEEN: usize = 8;

pub struct Screened {
    /// The pairs of rows that were cleared.
    pub same: u64,
    /// The numbers of the other rows, on each side.
    pub uncleared: [RoaringBitmap; 2],
    /// The keys of evenly spread rows of both sides, a column for each.
    pub samples: Vec<DataFrame>,
    /// By side and part: the rows that were expected to be left, by their positions there.
    pub foreseen: HashMap<(usize, usize), (Vec<u32>, Kept<DataFrame>)>,
}

struct HashedPart {
    run: Run,
    sample: DataFrame,
    foreseen: Option<(Vec<u32>, Kept<DataFrame>)>,
}

/// The entries of one part, in order of their buckets.
struct Run {
    side: usize,
    entries: Kept<Vec<u8>>,
    /// Where each bucket starts, and then where the last one ends, in entries.
    starts: Vec<u32>,
}

/// The rows whose keys look alike.
struct Group {
    hash: u128,
    key: u32,
    rows: [u32; 2],
    is_mixed: bool,
}

pub fn screen(sides: &[SideReader; 2], diff: &Diff, range_rows: usize, progress: &Progress) -> Result<Screened> {
    let sizes = sides.each_ref().map(|side| side.parts().iter().map(|part| part.rows as u64).sum::<u64>());
    if sizes.iter().any(|rows| *rows > u64::from(u32::MAX)) {
        fail!("a side has more than 4 billion rows", help = "compare its partitions a few at a time, with `filter`");
    }
    let rows = sizes[0] + sizes[1];
    let columns = diff.keys.len() + diff.fields.iter().map(|field| field.forms.len()).sum::<usize>();
    let hasher = Hasher {
        factors: (0..columns).map(|_| Factors::random()).collect(),
        keys: diff.keys.len(),
        buckets: (rows / ROWS_PER_BUCKET).clamp(4, 2048).next_power_of_two() as usize,
        sample_step: (range_rows / SAMPLES_PER_RANGE).max(rows as usize >> 16).max(1),
        filter: RowFilter::new(sizes[OWN], spill::budget() / 8),
        spill: Spill::for_rows(),
        foreseen: Spill::for_rows(),
    };
    progress.begin(format!("reading {} and {}", sides[0].name, sides[1].name), rows);
    let (mut runs, mut samples, mut foreseen) = (Vec::new(), Vec::new(), HashMap::new());
    for side in [OWN, TARGET] {
        let hashed = parallel::map(&Vec::from_iter(0..sides[side].parts().len()), progress, |&part| {
            let hashed = hasher.hash_part(&sides[side], side, part);
            progress.advance(sides[side].parts()[part].rows as u64);
            hashed
        })?;
        for (part, hashed) in hashed.into_iter().enumerate().filter_map(|(part, hashed)| Some((part, hashed?))) {
            runs.push(hashed.run);
            samples.push(hashed.sample);
            foreseen.extend(hashed.foreseen.map(|rows| ((side, part), rows)));
        }
    }
    log::debug!(
        "hashed {rows} rows into {} buckets, with {} bytes on disk",
        hasher.buckets,
        hasher.spill.bytes_on_disk()
    );

    progress.begin("pairing rows", hasher.buckets as u64);
    let uncleared = std::sync::Mutex::new([RoaringBitmap::new(), RoaringBitmap::new()]);
    let cleared = parallel::map(&Vec::from_iter(0..hasher.buckets), progress, |&bucket| {
        let (same, rows) = clear_bucket(&runs, bucket, !diff.is_keyed && diff.counts_copies)?;
        parallel::locked(&uncleared).iter_mut().zip(rows).for_each(|(all, more)| *all |= more);
        progress.advance(1);
        Ok(same)
    })?;
    let uncleared = std::mem::take(&mut *parallel::locked(&uncleared));
    Ok(Screened { same: cleared.into_iter().sum(), uncleared, samples, foreseen })
}

struct Hasher {
    /// For the keys, and then for each form of each field.
    factors: Vec<Factors>,
    keys: usize,
    /// A power of two.
    buckets: usize,
    sample_step: usize,
    filter: RowFilter,
    spill: Spill,
    /// These outlive the entries.
    foreseen: Spill,
}

impl Hasher {
    fn hash_part(&self, reader: &SideReader, side: usize, part: usize) -> Result<Option<HashedPart>> {
        let Some((inputs, kept)) = reader.read(part)? else { return Ok(None) };
        let (height, keys) = (inputs.height(), &inputs.columns()[..self.keys]);
        let forms = reader.forms(&inputs)?;
        let (mut hashes, mut key_hashes) = (vec![0u128; height], Vec::with_capacity(height));
        for (index, hashes) in hashes.chunks_mut(ROWS_AT_ONCE).enumerate() {
            let add = |columns: &[Column], factors: &[Factors], hashes: &mut [u128]| {
                let rows = |column: &Column, length| column.slice((index * ROWS_AT_ONCE) as i64, length);
                columns.iter().zip(factors).try_for_each(|(column, own)| own.add(&rows(column, hashes.len()), hashes))
            };
            add(keys, &self.factors, hashes)?;
            key_hashes.extend(hashes.iter().map(|hash| mixed(*hash)));
            add(&forms, &self.factors[self.keys..], hashes)?;
        }

        let position = |index: u32| kept.as_ref().map_or(index, |rows| rows[index as usize]);
        let mut foreseen = None;
        if side == OWN {
            self.filter.add(&hashes);
        } else if let missing = self.filter.missing(&hashes)
            && (1..=height / MOST_FORESEEN).contains(&missing.len())
        {
            let positions = missing.iter().copied().map(position).collect();
            foreseen = Some((positions, self.foreseen.keep_frame(take_rows(inputs.columns(), missing)?)?));
        }

        let bucket_of = |key_hash: u64| (key_hash >> 32) as usize & (self.buckets - 1);
        let mut starts = vec![0u32; self.buckets + 1];
        key_hashes.iter().for_each(|key_hash| starts[bucket_of(*key_hash) + 1] += 1);
        (0..self.buckets).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        let (mut next, mut bytes) = (starts.clone(), vec![0u8; height * ENTRY_BYTES]);
        let (entries, first_row) = (bytes.as_chunks_mut::<ENTRY_BYTES>().0, reader.parts()[part].first_row as u32);
        for (index, (hash, key_hash)) in hashes.iter().zip(&key_hashes).enumerate() {
            let row = first_row + position(index as u32);
            let place = &mut next[bucket_of(*key_hash)];
            let entry = &mut entries[*place as usize];
            entry[..16].copy_from_slice(&hash.to_ne_bytes());
            entry[16..20].copy_from_slice(&(*key_hash as u32).to_ne_bytes());
            entry[20..].copy_from_slice(&row.to_ne_bytes());
            *place += 1;
        }

        let sample = spill::compacted(&take_rows(keys, (0..height as u32).step_by(self.sample_step).collect())?)?;
        Ok(Some(HashedPart { run: Run { side, entries: self.spill.keep_bytes(bytes)?, starts }, sample, foreseen }))
    }
}

pub fn take_rows(columns: &[Column], rows: Vec<u32>) -> Result<DataFrame> {
    let rows = indices(rows);
    Ok(DataFrame::new(rows.len(), columns.iter().map(|column| column.take(&rows)).collect::<Result<_, _>>()?)?)
}

/// Hands over the side, the row's hash, the key's hash and the row's number of each entry in a bucket.
#[inline(always)]
fn each_entry(runs: &[Run], bucket: usize, mut visit: impl FnMut(usize, u128, u32, u32)) -> Result<()> {
    for run in runs {
        let [start, end] = [bucket, bucket + 1].map(|index| run.starts[index] as usize * ENTRY_BYTES);
        for entry in run.entries.read(start..end)?.as_chunks::<ENTRY_BYTES>().0 {
            let word = |at: usize| u32::from_ne_bytes([entry[at], entry[at + 1], entry[at + 2], entry[at + 3]]);
            visit(run.side, entry.first_chunk().map_or(0, |hash| u128::from_ne_bytes(*hash)), word(16), word(20));
        }
    }
    Ok(())
}

/// How many pairs of rows it cleared, and the rows that it did not.
fn clear_bucket(runs: &[Run], bucket: usize, counts_copies: bool) -> Result<(u64, [RoaringBitmap; 2])> {
    // A key that millions of rows share takes one group, so the room to start with has a limit.
    let entries: usize = runs.iter().map(|run| (run.starts[bucket + 1] - run.starts[bucket]) as usize).sum();
    let mut groups = Groups::with_room((entries * 9 / 16).min(1 << 20));
    each_entry(runs, bucket, |side, hash, key, _| {
        let group = groups.find_or_add(key, hash);
        group.rows[side] += 1;
        group.is_mixed |= group.hash != hash;
    })?;
    let is_cleared =
        |group: &Group| !group.is_mixed && group.rows[0] == group.rows[1] && (counts_copies || group.rows[0] == 1);
    let same = groups.all.iter().filter(|group| is_cleared(group)).map(|group| u64::from(group.rows[0])).sum();

    // They are usually few, so a table of their own is quick to look in.
    let mut left = Groups::with_room(1024);
    groups.all.iter().filter(|group| !is_cleared(group)).for_each(|group| _ = left.find_or_add(group.key, 0));
    let mut rows = [Vec::new(), Vec::new()];
    if !left.all.is_empty() {
        each_entry(runs, bucket, |side, _, key, row| {
            if left.places[left.place(key)] != Groups::EMPTY {
                rows[side].push(row);
            }
        })?;
    }
    Ok((same, rows.map(RoaringBitmap::from_iter)))
}

/// By open addressing. The keys are hashes already.
struct Groups {
    all: Vec<Group>,
    places: Vec<u32>,
}

impl Groups {
    const EMPTY: u32 = u32::MAX;

    fn with_room(groups: usize) -> Self {
        Self { all: Vec::with_capacity(groups), places: vec![Self::EMPTY; (4 * groups).max(4).next_power_of_two()] }
    }

    #[inline(always)]
    fn place(&self, key: u32) -> usize {
        let last = self.places.len() - 1;
        let mut place = key as usize & last;
        while self.places[place] != Self::EMPTY && self.all[self.places[place] as usize].key != key {
            place = (place + 1) & last;
        }
        place
    }

    #[inline(always)]
    fn find_or_add(&mut self, key: u32, hash: u128) -> &mut Group {
        if 2 * self.all.len() >= self.places.len() {
            self.grow();
        }
        let place = self.place(key);
        if self.places[place] == Self::EMPTY {
            self.places[place] = self.all.len() as u32;
            self.all.push(Group { hash, key, rows: [0, 0], is_mixed: false });
        }
        &mut self.all[self.places[place] as usize]
    }

    #[cold]
    fn grow(&mut self) {
        self.places = vec![Self::EMPTY; 2 * self.places.len()];
        for index in 0..self.all.len() {
            let place = self.place(self.all[index].key);
            self.places[place] = index as u32;
        }
    }
}
