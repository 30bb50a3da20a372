//! Compares the rows that hashes did not clear, as typed values.
//!
//! They are dealt into ranges of keys, each small enough for memory. The ranges' differences then follow each other in
//! order of their keys, with nothing to merge.

use polars::prelude::{ChunkApply, Column, DataFrame, IdxCa, IntoColumn, StringChunked};
use polars_arrow::array::BinaryArray;
use polars_arrow::bitmap::Bitmap;

use super::result::Differences;
use super::screen::{Screened, take_rows};
use super::side::SideReader;
use crate::engine::lower::{Errors, lower, select, truths};
use crate::engine::parallel;
use crate::engine::spill::{self, Kept, Spill};
use crate::engine::values::{encoded_in_order, indices, to_column};
use crate::error::Result;
use crate::outcome::DiffCounts;
use crate::plan::{Change, Diff, OWN, TARGET};
use crate::runtime::Progress;
use crate::source::dtype_of;

const MOST_RANGES: usize = 2048;
const ROWS_PER_FRAME: usize = 1 << 15;

/// About how many rows each core can compare at once.
pub fn rows_per_range(diff: &Diff) -> usize {
    const BYTES_PER_CELL: usize = 160;
    let row_bytes = BYTES_PER_CELL * (diff.inputs(OWN).count() + 1);
    (spill::budget() / parallel::cores() / row_bytes).clamp(64, 1 << 18)
}

/// One side's rows of one range, from one part. Each key is there once, with a last column for how many rows have it.
type Piece = (usize, Kept<DataFrame>);

pub fn pair(
    sides: &[SideReader; 2],
    diff: &Diff,
    screened: &Screened,
    range_rows: usize,
    progress: &Progress,
) -> Result<Differences> {
    let uncleared = &screened.uncleared;
    let total = uncleared[OWN].len() + uncleared[TARGET].len();
    let all_rows: usize = sides.iter().flat_map(SideReader::parts).map(|part| part.rows).sum();
    // The samples are of all rows, since the uncleared ones may lie anywhere among them.
    let ranges = if total <= range_rows as u64 { 1 } else { all_rows.div_ceil(range_rows).min(MOST_RANGES) };
    let limits = range_limits(&screened.samples, ranges)?;

    progress.begin("reading the rows that differ", total);
    let span = |side: usize, part: usize| {
        let part = &sides[side].parts()[part];
        part.first_row as u32..(part.first_row + part.rows as u64) as u32
    };
    let parts = (0..2).flat_map(|side| (0..sides[side].parts().len()).map(move |part| (side, part)));
    let parts: Vec<_> = parts.filter(|&(side, part)| uncleared[side].range_cardinality(span(side, part)) > 0).collect();
    let spill = Spill::for_rows();
    let dealt = parallel::map(&parts, progress, |&(side, part)| {
        let span = span(side, part);
        let rows: Vec<u32> = uncleared[side].range(span.clone()).map(|row| row - span.start).collect();
        let at_hand = screened.foreseen.get(&(side, part)).and_then(|(known, frame)| {
            let position = |row| known.binary_search(row).ok().map(|position| position as u32);
            Some((rows.iter().map(position).collect::<Option<Vec<u32>>>()?, frame))
        });
        let inputs = match at_hand {
            Some((positions, frame)) => take_rows(frame.load()?.columns(), positions)?,
            None => sides[side].read_rows(part, &rows)?,
        };
        let pieces = deal(&inputs, diff, &limits, &spill);
        progress.advance(rows.len() as u64);
        pieces
    })?;
    let mut ranges: Vec<std::sync::Mutex<Vec<Piece>>> = (0..=limits.len()).map(|_| Default::default()).collect();
    for (&(side, _), pieces) in parts.iter().zip(dealt) {
        pieces.into_iter().for_each(|(range, frame)| parallel::locked(&ranges[range]).push((side, frame)));
    }
    ranges.retain(|pieces| !parallel::locked(pieces).is_empty());
    log::debug!("dealt {total} rows into {} ranges, with {} bytes on disk", ranges.len(), spill.bytes_on_disk());

    progress.begin("comparing rows", ranges.len() as u64);
    let results = Spill::for_rows();
    let compared = parallel::map(&ranges, progress, |pieces| {
        let compared = compare(std::mem::take(&mut *parallel::locked(pieces)), diff, &results);
        progress.advance(1);
        compared
    })?;
    let mut found = Differences::none(diff);
    for Compared { counts, frames } in compared {
        found.counts.merge(&counts);
        frames.into_iter().try_for_each(|(frame, rows)| found.rows.push(frame, rows))?;
    }
    Ok(found)
}

/// Bytes for each row that compare as its keys do, with NULL last. All NaNs are equal, and so are both zeros.
fn encoded(keys: &[Column]) -> Result<BinaryArray<i64>> {
    encoded_in_order(keys, &vec![false; keys.len()], &vec![true; keys.len()])
}

/// The first key of each range but the first.
fn range_limits(samples: &[DataFrame], ranges: usize) -> Result<Vec<Vec<u8>>> {
    let mut keys = Vec::new();
    for sample in samples.iter().filter(|_| ranges > 1) {
        keys.extend(encoded(sample.columns())?.values_iter().map(<[u8]>::to_vec));
    }
    keys.sort_unstable();
    let mut limits: Vec<_> = (1..ranges).filter_map(|range| keys.get(range * keys.len() / ranges).cloned()).collect();
    limits.dedup();
    Ok(limits)
}

/// The rows' positions in order of their keys.
fn key_order(keys: &BinaryArray<i64>) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    // A stable sort merges the runs that are in order already.
    order.sort_by_key(|row| keys.value(*row as usize));
    order
}

fn take(columns: &[Column], rows: &IdxCa) -> Result<Vec<Column>> {
    Ok(columns.iter().map(|column| column.take(rows)).collect::<Result<_, _>>()?)
}

/// The pieces of some rows, by range.
fn deal(inputs: &DataFrame, diff: &Diff, limits: &[Vec<u8>], spill: &Spill) -> Result<Vec<(usize, Kept<DataFrame>)>> {
    let keys = encoded(&inputs.columns()[..diff.keys.len()])?;
    let key = |row: &u32| keys.value(*row as usize);
    let order = key_order(&keys);
    let distinct = order.chunk_by(|a, b| key(a) == key(b)).map(|copies| {
        (limits.partition_point(|limit| limit.as_slice() <= key(&copies[0])), copies[0], copies.len() as i64)
    });
    let piece = |rows: &[(usize, u32, i64)]| {
        let mut columns = take(inputs.columns(), &indices(rows.iter().map(|(_, row, _)| *row).collect()))?;
        // No input has the name of the change.
        columns.push(Column::new(diff.change.name.as_str().into(), Vec::from_iter(rows.iter().map(|row| row.2))));
        Ok((rows[0].0, spill.keep_frame(DataFrame::new(rows.len(), columns)?)?))
    };
    Vec::from_iter(distinct).chunk_by(|a, b| a.0 == b.0).map(piece).collect()
}

/// One key on both sides.
struct Pairing {
    /// A row that has it, counted through one side and then the other.
    row: u32,
    /// On each side, its row, if just one has it.
    only: [Option<u32>; 2],
    copies: [u64; 2],
}

struct Compared {
    counts: DiffCounts,
    /// Each with its number of rows.
    frames: Vec<(Kept<DataFrame>, usize)>,
}

fn compare(pieces: Vec<Piece>, diff: &Diff, results: &Spill) -> Result<Compared> {
    let [own, theirs] = [OWN, TARGET].map(|side| joined(&pieces, side, diff));
    let sides = [own?, theirs?];
    drop(pieces);
    let mut keys = Vec::new();
    for (own, theirs) in sides[OWN][..diff.keys.len()].iter().zip(&sides[TARGET]) {
        let mut both = own.clone();
        both.append(theirs)?;
        keys.push(without_negative_zero(both.rechunk()));
    }
    let pairings = pairings(&keys, &sides)?;
    let mut values = Vec::new();
    let rows = [OWN, TARGET].map(|side| pairings.iter().map(|pairing| pairing.only[side]).collect::<IdxCa>());
    for field in 0..diff.fields.len() {
        for side in [OWN, TARGET] {
            values.push(sides[side][diff.keys.len() + field].take(&rows[side])?);
        }
    }
    let values = DataFrame::new(pairings.len(), values)?;
    drop(sides);

    let mut counts = DiffCounts::new(diff.fields.len());
    let is_pair: Bitmap = pairings.iter().map(|pairing| pairing.copies == [1, 1]).collect();
    let mut is_changed = Bitmap::new_zeroed(pairings.len());
    let tests: Vec<_> = diff.fields.iter().map(|field| lower(&field.differs(), &Errors::Raise)).collect();
    for (cells, differs) in counts.cells.iter_mut().zip(select(&values, &tests)?) {
        let differs = &truths(&differs)? & &is_pair;
        *cells = differs.set_bits() as u64;
        is_changed = &is_changed | &differs;
    }

    let mut failing = Vec::new();
    for (index, (pairing, is_changed)) in pairings.iter().zip(is_changed.iter()).enumerate() {
        let [own, theirs] = pairing.copies.map(|copies| if diff.counts_copies { copies } else { copies.min(1) });
        let (change, rows) = match (own, theirs) {
            (2.., _) | (_, 2..) if diff.is_keyed => (Change::Repeated, 1),
            _ if is_changed => (Change::Changed, 1),
            _ => {
                counts.same += own.min(theirs);
                (if own > theirs { Change::Removed } else { Change::Added }, own.abs_diff(theirs))
            }
        };
        counts.count(change, rows);
        failing.extend((rows > 0 && diff.fails(change)).then_some((index as u32, change, rows)));
    }

    let mut frames = Vec::new();
    let mut rows = failing.iter().flat_map(|&(index, change, rows)| (0..rows).map(move |_| (index, change))).peekable();
    while rows.peek().is_some() {
        let (chosen, changes): (Vec<u32>, Vec<Change>) = rows.by_ref().take(ROWS_PER_FRAME).unzip();
        let changes: StringChunked = changes.iter().map(|change| Some(change.name())).collect();
        let mut columns = vec![changes.into_column().with_name(diff.change.name.as_str().into())];
        let key_rows = indices(chosen.iter().map(|index| pairings[*index as usize].row).collect());
        columns.extend(take(&keys[..diff.shown_keys], &key_rows)?);
        columns.extend(take(values.columns(), &indices(chosen))?);
        frames.push((results.keep_frame(DataFrame::new(key_rows.len(), columns)?)?, key_rows.len()));
    }
    Ok(Compared { counts, frames })
}

/// The columns of all of one side's pieces.
fn joined(pieces: &[Piece], side: usize, diff: &Diff) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    for (_, field) in diff.inputs(side) {
        columns.push(to_column(&[], field.ty).cast(&dtype_of(field))?.with_name(field.name.as_str().into()));
    }
    columns.push(Column::new(diff.change.name.as_str().into(), Vec::<i64>::new()));
    for (_, piece) in pieces.iter().filter(|(own, _)| *own == side) {
        for (all, more) in columns.iter_mut().zip(piece.load()?.into_columns()) {
            all.append_owned(more)?;
        }
    }
    Ok(columns.iter().map(Column::rechunk).collect())
}

/// Or else the order of the rows would decide which zero a key shows.
fn without_negative_zero(key: Column) -> Column {
    match (key.f64(), key.f32()) {
        (Ok(numbers), _) => numbers.apply_values(|number| number + 0.0).into_column(),
        (_, Ok(numbers)) => numbers.apply_values(|number| number + 0.0).into_column(),
        _ => key,
    }
}

/// In order of the keys. `keys` has one side's rows and then the other's.
fn pairings(keys: &[Column], sides: &[Vec<Column>; 2]) -> Result<Vec<Pairing>> {
    let mut copies = Vec::new();
    for columns in sides {
        copies.push(Vec::from_iter(columns[columns.len() - 1].i64()?.into_no_null_iter()));
    }
    let (keys, own_rows) = (encoded(keys)?, copies[OWN].len() as u32);
    let pairing = |rows: &[u32]| {
        let mut pairing = Pairing { row: rows[0], only: [None; 2], copies: [0; 2] };
        for row in rows {
            let (side, row) = row.checked_sub(own_rows).map_or((OWN, *row), |row| (TARGET, row));
            pairing.copies[side] += copies[side][row as usize].unsigned_abs();
            pairing.only[side] = Some(row).filter(|_| pairing.copies[side] == 1);
        }
        pairing
    };
    Ok(key_order(&keys).chunk_by(|a, b| keys.value(*a as usize) == keys.value(*b as usize)).map(pairing).collect())
}
