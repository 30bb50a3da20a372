//! Finds the rows that are unlike their peers. Keys and values become numbers as the parts are read, so that a row
//! takes 4 bytes to compare with the commonest value, and 16 to put in order.

use std::hash::BuildHasher;
use std::sync::Mutex;

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};
use polars::prelude::{BooleanChunked, Column, DataType};
use polars_arrow::bitmap::Bitmap;
use rayon::slice::ParallelSliceMut;
use roaring::RoaringBitmap;

use super::keys::row_numbers;
use super::numbering::number_groups;
use super::parallel::{self, locked};
use super::values::{encoded, encoded_in_order, indices};
use crate::backend::mismatch;
use crate::error::{Result, invalid};
use crate::plan::{Expr, NullRows, PeerTest, Peers, Table, Type, Value};
use crate::runtime::Progress;
use crate::source::Source;

/// [`Peers`] as a task. `E` is an expression, and inside a pass its number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PeerTask<E = Expr> {
    /// The partition, then the value.
    pub columns: Vec<E>,
    groups: usize,
    test: PeerTest,
    nulls: NullRows,
    tie_breakers: Vec<usize>,
}

/// What the parts have given so far.
#[derive(Default)]
pub struct PeerState {
    partitions: Mutex<Interner>,
    votes: Mutex<Votes>,
    points: Mutex<Vec<Point>>,
    incomplete: Mutex<RoaringBitmap>,
}

#[derive(Default)]
struct Votes {
    /// Each distinct partition and value is a candidate.
    numbers: Interner,
    candidates: Vec<Candidate>,
    /// For each part, its rows and their candidates.
    parts: Vec<(RoaringBitmap, Vec<u32>)>,
}

struct Candidate {
    partition: u32,
    /// NULL has none.
    votes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    partition: u32,
    /// For a float, bits that sort as it does.
    value: i64,
    row: u32,
}

/// Numbers distinct byte strings from 0.
#[derive(Default)]
struct Interner {
    hasher: RandomState,
    table: HashTable<u32>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Interner {
    fn number(&mut self, key: &[u8]) -> u32 {
        let Self { hasher, table, bytes, ends } = self;
        let known = |number: &u32| {
            let number = *number as usize;
            &bytes[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]]
        };
        let entry = table.entry(hasher.hash_one(key), |own| known(own) == key, |own| hasher.hash_one(known(own)));
        let number = *entry.or_insert(ends.len() as u32).get();
        if number as usize == ends.len() {
            bytes.extend(key);
            ends.push(bytes.len());
        }
        number
    }
}

impl PeerTask {
    pub fn new(peers: &Peers, table: &Table) -> Self {
        Self {
            columns: peers.partition().chain([&peers.value]).cloned().collect(),
            groups: peers.groups.len(),
            test: peers.test.clone(),
            nulls: peers.nulls,
            tie_breakers: Peers::tie_breakers(table),
        }
    }

    pub fn numbered(self, number: impl FnMut(Expr) -> usize) -> PeerTask<usize> {
        let Self { columns, groups, test, nulls, tie_breakers } = self;
        PeerTask { columns: columns.into_iter().map(number).collect(), groups, test, nulls, tie_breakers }
    }
}

impl PeerTask<usize> {
    /// Takes in a part, with one column for each of its own.
    pub fn add(&self, state: &PeerState, columns: &[Column], scope: &Bitmap, first_row: u32) -> Result<()> {
        let required = &columns[self.groups..columns.len() - usize::from(self.nulls == NullRows::WithKnownValue)];
        let chosen = required.iter().filter_map(Column::rechunk_validity).fold(scope.clone(), |a, b| &a & &b);
        if self.nulls == NullRows::All {
            *locked(&state.incomplete) |= row_numbers(&(scope ^ &chosen), first_row);
        }
        let (rows, mask) = (row_numbers(&chosen, first_row), BooleanChunked::from_bitmap(Default::default(), chosen));
        if rows.is_empty() {
            return Ok(());
        }
        let columns = columns.iter().map(|column| Ok(column.filter(&mask)?)).collect::<Result<Vec<Column>>>()?;
        let (value, partition) = columns.split_last().ok_or_else(mismatch)?;
        let grouped = if self.test == PeerTest::Commonest { &columns[..] } else { partition };
        let (locals, firsts) = number_groups(grouped, value.len())?;
        let partitions = state.partitions_at(partition, &firsts)?;
        if self.test != PeerTest::Commonest {
            let point = |((local, value), row): ((&u32, i64), u32)| Point {
                partition: partitions[*local as usize],
                value,
                row,
            };
            let points: Vec<Point> = locals.iter().zip(in_order(value)?).zip(&rows).map(point).collect();
            locked(&state.points).extend(points);
            return Ok(());
        }
        let values = value.take(&indices(firsts))?;
        let (present, encoded) = (values.rechunk_validity(), encoded(&[values])?);
        let mut counts = vec![0; partitions.len()];
        locals.iter().for_each(|local| counts[*local as usize] += 1);
        let (mut votes, mut key, mut numbers) = (locked(&state.votes), Vec::new(), Vec::new());
        for (local, partition) in partitions.into_iter().enumerate() {
            key.clear();
            key.extend(partition.to_le_bytes().iter().chain(encoded.value(local)));
            let number = votes.numbers.number(&key);
            if number as usize == votes.candidates.len() {
                votes.candidates.push(Candidate { partition, votes: 0 });
            }
            if present.as_ref().is_none_or(|present| present.get_bit(local)) {
                votes.candidates[number as usize].votes += counts[local];
            }
            numbers.push(number);
        }
        votes.parts.push((rows, locals.iter().map(|local| numbers[*local as usize]).collect()));
        Ok(())
    }

    pub fn finish(
        &self,
        state: PeerState,
        ty: Type,
        source: &dyn Source,
        progress: &Progress,
    ) -> Result<RoaringBitmap> {
        let selected = match &self.test {
            PeerTest::Commonest => locked(&state.votes).outvoted(locked(&state.partitions).ends.len()),
            PeerTest::Step(step) => self.out_of_step(&mut locked(&state.points), step, ty, source, progress)?,
        };
        Ok(selected | &*locked(&state.incomplete))
    }

    fn out_of_step(
        &self,
        points: &mut [Point],
        step: &Value,
        ty: Type,
        source: &dyn Source,
        progress: &Progress,
    ) -> Result<RoaringBitmap> {
        let follows = |before: i64, value: i64| match step.as_decimal() {
            Some(step) if ty != Type::Float => i128::from(value) - i128::from(before) == step.units,
            _ => {
                let [before, value] = [before, value].map(|bits| f64::from_bits(sortable(bits) as u64));
                let bound = |share: f64| step.as_f64().unwrap_or_default() * (1.0 + share * Peers::FLOAT_SLACK);
                (bound(-1.0)..=bound(1.0)).contains(&(value - before))
            }
        };
        points.par_sort_unstable();
        // Of equal values that are in step, only the first passes. `tied` has their rows, each with the run's number.
        let (mut failed, mut tied, mut before) = (Vec::new(), Vec::new(), None::<Point>);
        for (number, run) in points.chunk_by(|a, b| (a.partition, a.value) == (b.partition, b.value)).enumerate() {
            let earlier = before.replace(run[0]).filter(|before| before.partition == run[0].partition);
            let is_in_step = earlier.is_none_or(|before| follows(before.value, run[0].value));
            if !is_in_step || run.len() > 1 {
                failed.extend(run.iter().map(|point| point.row));
            }
            if is_in_step && run.len() > 1 {
                tied.extend(run.iter().map(|point| (point.row, number as u32)));
            }
        }
        failed.par_sort_unstable();
        tied.par_sort_unstable();
        Ok(RoaringBitmap::from_iter(failed) - self.first_of_each_run(&tied, source, progress)?)
    }

    /// `tied` has rows, which ascend, and their runs.
    fn first_of_each_run(
        &self,
        tied: &[(u32, u32)],
        source: &dyn Source,
        progress: &Progress,
    ) -> Result<RoaringBitmap> {
        let firsts: Mutex<HashMap<u32, (Vec<u8>, u32)>> = Mutex::default();
        let mut stored = self.tie_breakers.clone();
        stored.sort_unstable();
        parallel::map(&Vec::from_iter(source.parts().iter().enumerate()), progress, |&(index, part)| {
            let start = |row: u64| tied.partition_point(|(own, _)| u64::from(*own) < row);
            let own = &tied[start(part.first_row)..start(part.first_row + part.rows as u64)];
            if own.is_empty() {
                return Ok(());
            }
            let rows: Vec<u32> = own.iter().map(|(row, _)| row - part.first_row as u32).collect();
            let frame = source.read_rows(index, &stored, &rows)?;
            let column = |position: &usize| Ok(frame.column(&source.fields()[*position].name)?.clone());
            let columns = self.tie_breakers.iter().map(column).collect::<Result<Vec<Column>>>()?;
            let [descending, nulls_last] = [false, true].map(|flag| vec![flag; columns.len()]);
            let encoded = encoded_in_order(&columns, &descending, &nulls_last)?;
            let mut firsts = locked(&firsts);
            for ((row, run), key) in own.iter().zip(encoded.values_iter()) {
                if firsts.get(run).is_none_or(|(least, first)| (key, row) < (&least[..], first)) {
                    firsts.insert(*run, (key.to_vec(), *row));
                }
            }
            Ok(())
        })?;
        Ok(locked(&firsts).values().map(|(_, row)| *row).collect())
    }
}

impl PeerState {
    /// The numbers of the partitions of these rows.
    fn partitions_at(&self, partition: &[Column], rows: &[u32]) -> Result<Vec<u32>> {
        if partition.is_empty() {
            return Ok(vec![locked(&self.partitions).number(&[]); rows.len()]);
        }
        let rows = indices(rows.to_vec());
        let columns = partition.iter().map(|column| Ok(column.take(&rows)?)).collect::<Result<Vec<Column>>>()?;
        let encoded = encoded(&columns)?;
        let mut partitions = locked(&self.partitions);
        Ok(encoded.values_iter().map(|key| partitions.number(key)).collect())
    }
}

impl Votes {
    fn outvoted(&self, partitions: usize) -> RoaringBitmap {
        // For each partition, the most votes and how many candidates have them.
        let mut leaders = vec![(0, 0); partitions];
        for &Candidate { partition, votes } in &self.candidates {
            let (most, count) = &mut leaders[partition as usize];
            if votes > *most {
                (*most, *count) = (votes, 0);
            }
            *count += u32::from(votes == *most);
        }
        let has_lost = |own: &Candidate| leaders[own.partition as usize] != (own.votes, 1);
        let lost: Vec<bool> = self.candidates.iter().map(has_lost).collect();
        let of_part = |(rows, candidates): &(RoaringBitmap, Vec<u32>)| -> RoaringBitmap {
            rows.iter()
                .zip(candidates)
                .filter(|(_, candidate)| lost[**candidate as usize])
                .map(|(row, _)| row)
                .collect()
        };
        roaring::MultiOps::union(self.parts.iter().map(of_part))
    }
}

/// Between a float's bits and an integer that sorts as the float does. It is its own inverse.
fn sortable(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// The values of a column without NULLs, as [`Point`] holds them.
fn in_order(column: &Column) -> Result<Vec<i64>> {
    if let Ok(floats) = column.f64() {
        let canonical = |number: f64| if number.is_nan() { f64::NAN.abs() } else { number + 0.0 };
        return Ok(floats.into_no_null_iter().map(|number| sortable(canonical(number).to_bits() as i64)).collect());
    }
    let words = column.to_physical_repr().cast(&DataType::Int64)?;
    if words.has_nulls() {
        return Err(invalid!(
            "a value has over 18 digits, too many for a sequence",
            help = "round it in a computed field"
        ));
    }
    Ok(words.i64()?.into_no_null_iter().collect())
}
