//! Failed rows as CSV, JSON or Parquet. An export that changes a value says so.

mod csv;
mod json;
mod options;
mod parquet;
mod rows;
mod sink;

use std::io::{ErrorKind, Write};
use std::time::Instant;

pub use options::{Format, Options};
use rows::Export;
pub use rows::Written;
use sink::Sink;

use crate::backend::RowSet;
use crate::error::{Result, fail};
use crate::runtime::Progress;

/// A closed pipe ends it without an error.
pub fn write(
    rows: &dyn RowSet,
    options: Options,
    out: &mut (dyn Write + Send),
    progress: &Progress,
) -> Result<Written> {
    let (rows, started) = (rows.unmasked().unwrap_or(rows), Instant::now());
    let mut fields = rows.selection().fields();
    fields.truncate(rows.selection().exported_columns());
    let mut out = Sink::new(out);
    let mut export = Export { rows, fields: &fields, options, progress, written: Written::default() };
    let result = match options.format {
        Format::Csv => csv::write(&mut export, &mut out),
        Format::Json => json::write(&mut export, &mut out),
        Format::Parquet if options.to_terminal => {
            fail!("Parquet is binary", help = "write it with --output FILE, or pipe it")
        }
        Format::Parquet => parquet::write(&mut export, &mut out),
    };
    log::debug!("wrote {} rows as {:?} in {:.3?}", export.written.rows, options.format, started.elapsed());
    match out.finish() {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(export.written),
        Err(error) => Err(sink::write_error(&error)),
        Ok(()) => result.map(|()| export.written),
    }
}
