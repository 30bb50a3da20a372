//! Exports a set of rows, with the values that its checks saw.

use std::io::{ErrorKind, Write};
use std::ops::ControlFlow;
use std::time::Instant;

use super::batch::Batch;
use super::options::{Format, Options, Written};
use super::sink::{Sink, write_error};
use super::writer::{Encoder, Writer};
use super::{in_order, xlsx};
use crate::backend::{Frames, RowSet};
use crate::error::{Result, fail};
use crate::outcome::Highlight;
use crate::runtime::Progress;

/// A closed pipe ends it without an error. Only xlsx shows the highlight.
pub fn write(
    rows: &dyn RowSet,
    highlight: &Highlight,
    options: Options,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> Result<Written> {
    let (rows, started) = (rows.unmasked().unwrap_or(rows), Instant::now());
    if options.to_terminal && options.format.is_binary() {
        fail!("{:?} is binary", options.format, help = "write it with --output FILE, or pipe it");
    }
    let mut fields = rows.selection().fields();
    fields.truncate(rows.selection().exported_columns());
    let (encoder, mut out) = (Encoder { fields: &fields, options }, Sink::new(out));
    let result = match rows.frames() {
        _ if options.format == Format::Xlsx => xlsx::write(rows, highlight, options.limit, &mut out, progress),
        Some(frames) => of_frames(rows, frames, encoder, &mut out, progress),
        None => of_values(rows, encoder, &mut out, progress),
    };
    log::debug!("wrote the rows as {:?} in {:.3?}", options.format, started.elapsed());
    match out.finish() {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(result.unwrap_or_default()),
        Err(error) => Err(write_error(&error)),
        Ok(()) => result,
    }
}

fn restores_spellings(rows: &dyn RowSet, encoder: Encoder) -> bool {
    encoder.options.format != Format::Parquet && rows.selection().is_source_rows()
}

fn of_frames(
    rows: &dyn RowSet,
    frames: &dyn Frames,
    encoder: Encoder,
    out: &mut Sink,
    progress: &Progress,
) -> Result<Written> {
    // Each part that has rows, and how many of them the limit leaves.
    let (mut parts, mut left) = (Vec::new(), encoder.options.limit.unwrap_or(u64::MAX));
    for part in 0..frames.parts() {
        let count = if left > 0 { left.min(frames.numbers(part).len() as u64) } else { 0 };
        parts.extend((count > 0).then_some((part, count as usize)));
        left -= count;
    }
    let encode = |index: usize| {
        let (part, count) = parts[index];
        let numbers = frames.numbers(part);
        let mut batch = Batch::typed(frames, part, encoder.fields, numbers.len())?;
        if restores_spellings(rows, encoder) {
            batch.restore_spellings(
                &rows.selection().scope.table,
                &Vec::from_iter(numbers.into_iter().map(u64::from)),
            )?;
        }
        batch.truncate(count);
        encoder.encode(batch)
    };
    let mut writer = Writer::for_columns(encoder, out)?;
    progress.begin("writing the rows", parts.len() as u64);
    in_order::for_each(parts.len(), progress, encode, |encoded| writer.write(encoded))?;
    writer.finish()
}

fn of_values(rows: &dyn RowSet, encoder: Encoder, out: &mut Sink, progress: &Progress) -> Result<Written> {
    let (limit, columns) = (encoder.options.limit.unwrap_or(u64::MAX), Vec::from_iter(0..encoder.fields.len()));
    let mut writer = Writer::for_values(encoder, out)?;
    loop {
        if limit > 0 {
            rows.stream(&columns, progress, &mut |mut page| {
                page.truncate((limit - writer.rows()).try_into().unwrap_or(usize::MAX));
                let numbers: Option<Vec<u64>> = page.iter().map(|row| Some(row.place.as_ref()?.index)).collect();
                let mut batch = Batch::of_rows(page, encoder.fields);
                if let Some(numbers) = numbers.filter(|_| restores_spellings(rows, encoder)) {
                    batch.restore_spellings(&rows.selection().scope.table, &numbers)?;
                }
                writer.write_values(batch)?;
                Ok(if writer.rows() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            })?;
        }
        if !writer.restart_if_widened()? {
            return writer.finish();
        }
    }
}
