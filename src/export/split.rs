//! Writes the two sides of a split from one reading of the dataset, with its values as the source has them.

use std::io::Write;
use std::time::Instant;

use polars::prelude::{BooleanChunked, IntoSeries, StringChunked};
use polars_arrow::bitmap::MutableBitmap;
use roaring::RoaringBitmap;

use super::batch::{Batch, Cells};
use super::in_order;
use super::options::{Format, Options, Written};
use super::sink::Sink;
use super::writer::{Encoder, Writer};
use crate::backend::{Frames, mismatch};
use crate::error::{Error, Result, fail};
use crate::outcome::Row;
use crate::plan::{Field, Split, SplitSide, Type, Value};
use crate::run::SplitRows;
use crate::runtime::Progress;

const SIDES: [SplitSide; 2] = [SplitSide::Passed, SplitSide::Failed];

pub struct Destination<'a> {
    /// For an error.
    pub name: String,
    pub format: Format,
    pub out: &'a mut (dyn Write + Send),
}

/// The passed side comes first, here and in the result.
pub fn write_split(rows: &SplitRows, destinations: [Destination; 2], progress: &Progress) -> Result<[Written; 2]> {
    let (split, started) = (&rows.split, Instant::now());
    let mut fields =
        SIDES.map(|side| Vec::from_iter(split.columns(side).iter().map(|at| split.table.fields[*at].clone())));
    fields[1].push(Field::new(Split::COLUMN, Type::Text));
    let options = |side: usize| Options { format: destinations[side].format, raw: true, ..Options::default() };
    let encoders = [0, 1].map(|side| Encoder { fields: &fields[side], options: options(side) });
    let [(passed_name, mut passed), (failed_name, mut failed)] =
        destinations.map(|each| (each.name, Sink::new(each.out)));
    let result = match rows.all.frames() {
        Some(frames) => of_frames(rows, frames, encoders, (&mut passed, &mut failed), progress),
        None => of_values(rows, encoders, (&mut passed, &mut failed), progress),
    };
    for (name, sink) in [(passed_name, passed), (failed_name, failed)] {
        sink.finish().map_err(|error| Error::io(format_args!("can't write {name}"), &error))?;
    }
    log::debug!("split {} in {:.3?}", split.table.name, started.elapsed());
    result
}

fn of_frames(
    rows: &SplitRows,
    frames: &dyn Frames,
    encoders: [Encoder; 2],
    (passed, failed): (&mut Sink, &mut Sink),
    progress: &Progress,
) -> Result<[Written; 2]> {
    let (split, columns) = (&rows.split, SIDES.map(|side| rows.split.columns(side)));
    let checks = rows.failed.iter().map(|rows| rows.row_numbers().ok_or_else(mismatch));
    let checks: Vec<(&str, &RoaringBitmap)> =
        split.checks.iter().map(|(id, _)| id.as_str()).zip(checks.collect::<Result<Vec<_>>>()?).collect();
    let encode = |part: usize| {
        let numbers = frames.numbers(part);
        if numbers.is_empty() {
            return Ok(None);
        }
        let (has_failed, ids) = marks(&numbers, &checks)?;
        let read = |side: usize| {
            Batch::original(frames, part, &split.table.fields, numbers.len(), encoders[side].options.format)
        };
        let mut batch = read(0)?;
        let passed = encoders[0].encode(batch.filtered(&columns[0], &!&has_failed)?)?;
        if encoders[1].options.format != encoders[0].options.format {
            batch = read(1)?;
        }
        let mut failed = batch.filtered(&columns[1], &has_failed)?;
        failed.columns.push(Cells::Series(ids.into_series()));
        Ok(Some((passed, encoders[1].encode(failed)?)))
    };
    let (mut passed, mut failed) =
        (Writer::for_columns(encoders[0], passed)?, Writer::for_columns(encoders[1], failed)?);
    progress.begin(format!("splitting {}", split.table.name), frames.parts() as u64);
    in_order::for_each(frames.parts(), progress, encode, |sides| {
        sides.into_iter().try_for_each(|sides| passed.write(sides.0).and_then(|()| failed.write(sides.1)))
    })?;
    Ok([passed.finish()?, failed.finish()?])
}

/// Which of these rows break a check, and for each of those the checks' ids.
fn marks(numbers: &[u32], checks: &[(&str, &RoaringBitmap)]) -> Result<(BooleanChunked, StringChunked)> {
    let (first, last) = (numbers[0], numbers[numbers.len() - 1]);
    let mut broken: Vec<(u32, usize)> = Vec::new();
    for (check, (_, rows)) in checks.iter().enumerate() {
        broken.extend(rows.range(first..=last).map(|number| (number, check)));
    }
    broken.sort();
    let (mut has_failed, mut ids) = (MutableBitmap::from_len_zeroed(numbers.len()), Vec::new());
    for of_row in broken.chunk_by(|a, b| a.0 == b.0) {
        has_failed.set(numbers.binary_search(&of_row[0].0).map_err(|_| mismatch())?, true);
        ids.push(Vec::from_iter(of_row.iter().map(|(_, check)| checks[*check].0)).join(","));
    }
    Ok((BooleanChunked::from_bitmap(Default::default(), has_failed.freeze()), ids.iter().map(String::as_str).collect()))
}

fn of_values(
    rows: &SplitRows,
    encoders: [Encoder; 2],
    (passed, failed): (&mut Sink, &mut Sink),
    progress: &Progress,
) -> Result<[Written; 2]> {
    let (split, kept) = (&rows.split, rows.split.columns(SplitSide::Failed));
    let (mut passed, mut failed) = (Writer::for_values(encoders[0], passed)?, Writer::for_values(encoders[1], failed)?);
    let mut is_wanted = [true; 2];
    while is_wanted.contains(&true) {
        let (mut count, mut mark_bytes) = (0, 0);
        progress.begin(format!("splitting {}", split.table.name), rows.all.count());
        rows.backend.stream_marked(split, progress, &mut |page| {
            count += page.len() as u64;
            progress.advance(page.len() as u64);
            let mut sides = [Vec::new(), Vec::new()];
            for mut row in page {
                let Some(Value::Text(marks)) = row.cells.pop() else { return Err(mismatch()) };
                mark_bytes += marks.len() as u64;
                let Some(ids) = marks.strip_prefix(',') else {
                    sides[0].push(row);
                    continue;
                };
                let cells = kept.iter().map(|column| std::mem::take(&mut row.cells[*column]));
                sides[1].push(Row { place: None, cells: cells.chain([Value::Text(ids.to_owned())]).collect() });
            }
            let [of_passed, of_failed] = sides;
            if is_wanted[0] {
                passed.write_values(Batch::of_rows(of_passed, encoders[0].fields))?;
            }
            if is_wanted[1] {
                failed.write_values(Batch::of_rows(of_failed, encoders[1].fields))?;
            }
            Ok(())
        })?;
        // An id may hold commas, so the marks are measured and not counted.
        let expected =
            split.checks.iter().zip(&rows.failed).map(|((id, _), rows)| (id.len() as u64 + 1) * rows.count());
        if count != rows.all.count() || mark_bytes != expected.sum::<u64>() {
            fail!("the rows of '{}' have changed since they were checked", split.table.name, help = "split it again");
        }
        is_wanted = [passed.restart_if_widened()?, failed.restart_if_widened()?];
    }
    Ok([passed.finish()?, failed.finish()?])
}
