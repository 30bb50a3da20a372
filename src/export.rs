//! Failed rows as CSV, JSON or Parquet.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, ErrorKind, Write};
use std::ops::ControlFlow;
use std::path::Path;

use polars::prelude::{
    AnyValue, DataFrame, DataType, IntoColumn, ParquetWriter, PolarsResult, Series, TimeUnit, TimeZone,
};

use crate::backend::RowSet;
use crate::error::io_cause;
use crate::error::{Error, Result, fail};
use crate::outcome::Row;
use crate::plan::{Field, Storage, Value};
use crate::runtime::Progress;
use crate::source::dtype_of;
use crate::text::{printable, printable_json};

/// A Parquet row group is written once it has this many cells.
const GROUP_CELLS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Csv,
    Json,
    Parquet,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub format: Format,
    pub limit: Option<u64>,
    /// Leave CSV text that a spreadsheet would run as it is.
    pub raw: bool,
    /// The output is a terminal, which control characters must not reach.
    pub to_terminal: bool,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of_path(path: &Path) -> Option<Self> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}

/// Gives the number of rows written. A closed pipe ends it without an error.
pub fn write(rows: &dyn RowSet, options: Options, out: &mut (dyn Write + Send), progress: &Progress) -> Result<u64> {
    let mut fields = rows.selection().fields();
    fields.truncate(rows.selection().exported_columns());
    let mut out = Outlet { out, failure: None };
    let mut export = Export { rows, fields: &fields, options, progress, written: 0 };
    let result = match options.format {
        Format::Csv => export.csv(&mut out),
        Format::Json => export.json(&mut out),
        Format::Parquet if options.to_terminal => {
            fail!("Parquet is binary", help = "write it with --output FILE, or pipe it")
        }
        Format::Parquet => export.parquet(&mut out),
    };
    _ = out.flush();
    match out.failure {
        Some(error) if error.kind() == ErrorKind::BrokenPipe => Ok(export.written),
        Some(error) => fail!("can't write the rows: {}", io_cause(&error)),
        None => result.map(|()| export.written),
    }
}

/// Keeps the first error, which the Parquet writer would otherwise wrap beyond recognition.
struct Outlet<'a> {
    out: &'a mut (dyn Write + Send),
    failure: Option<io::Error>,
}

impl Outlet<'_> {
    fn keep(&mut self, error: io::Error) -> io::Error {
        let kind = error.kind();
        self.failure.get_or_insert(error);
        kind.into()
    }

    fn send(&mut self, text: &str) -> Result<()> {
        self.write_all(text.as_bytes()).map_err(|error| Error::new(io_cause(&error)))
    }
}

impl Write for Outlet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes).map(|()| bytes.len()).map_err(|error| self.keep(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| self.keep(error))
    }
}

struct Export<'a> {
    rows: &'a dyn RowSet,
    fields: &'a [Field],
    options: Options,
    progress: &'a Progress,
    written: u64,
}

impl Export<'_> {
    fn each_batch(&mut self, mut receive: impl FnMut(Vec<Row>) -> Result<()>) -> Result<()> {
        let limit = self.options.limit.unwrap_or(u64::MAX);
        if limit == 0 {
            return Ok(());
        }
        let columns: Vec<usize> = (0..self.fields.len()).collect();
        self.rows.stream(&columns, self.progress, &mut |mut batch| {
            batch.truncate((limit - self.written).try_into().unwrap_or(usize::MAX));
            let count = batch.len() as u64;
            for (column, field) in self.fields.iter().enumerate() {
                if let Storage::Local(zone) = field.storage {
                    batch.iter_mut().for_each(|row| to_wall_clock(&mut row.cells[column], zone));
                }
            }
            receive(batch)?;
            self.written += count;
            Ok(if self.written < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })
    }

    fn csv(&mut self, out: &mut Outlet) -> Result<()> {
        let (fields, options) = (self.fields, self.options);
        let push_row = |text: &mut String, cells: &[Value]| {
            for (index, (cell, field)) in cells.iter().zip(fields).enumerate() {
                text.push_str(if index > 0 { "," } else { "" });
                match cell {
                    Value::Null => {}
                    Value::Text(cell) | Value::Nested(cell) => push_csv_text(text, cell, options),
                    other => _ = write!(text, "{other}{}", offset(other, field)),
                }
            }
            text.push('\n');
        };
        let mut text = String::new();
        push_row(&mut text, &fields.iter().map(|field| Value::Text(field.name.clone())).collect::<Vec<_>>());
        out.send(&text)?;
        self.each_batch(|batch| {
            text.clear();
            batch.iter().for_each(|row| push_row(&mut text, &row.cells));
            out.send(&text)
        })
    }

    fn json(&mut self, out: &mut Outlet) -> Result<()> {
        let fields = self.fields;
        let keys: Vec<String> = fields.iter().map(|field| json_string(&field.name)).collect();
        let mut before = "[\n";
        self.each_batch(|batch| {
            let mut text = String::new();
            for row in batch {
                text.extend([std::mem::replace(&mut before, ",\n"), "  {"]);
                for (index, ((cell, field), key)) in row.cells.iter().zip(fields).zip(&keys).enumerate() {
                    text.extend([if index > 0 { ", " } else { "" }, key, ": ", &json_value(cell, field)]);
                }
                text.push('}');
            }
            out.send(&text)
        })?;
        out.send(if self.written == 0 { "[]\n" } else { "\n]\n" })
    }

    fn parquet(&mut self, out: &mut Outlet) -> Result<()> {
        let fields = self.fields;
        let failed =
            |error: polars::prelude::PolarsError| Error::new(format!("can't write the rows as Parquet: {error}"));
        let empty = frame(fields, &[]).map_err(failed)?;
        let mut writer = ParquetWriter::new(out).batched(empty.schema()).map_err(failed)?;
        let mut write = |group: &mut Vec<Row>| {
            frame(fields, &std::mem::take(group)).and_then(|frame| writer.write_batch(&frame)).map_err(failed)
        };
        let mut group = Vec::new();
        self.each_batch(|batch| {
            group.extend(batch);
            if group.len() * fields.len() >= GROUP_CELLS { write(&mut group) } else { Ok(()) }
        })?;
        write(&mut group)?;
        writer.finish().map(drop).map_err(failed)
    }
}

/// Back to the time that the source has, and that its SQL returns.
fn to_wall_clock(cell: &mut Value, zone: chrono_tz::Tz) {
    if let Some(instant) = cell.as_datetime() {
        *cell = Value::Timestamp(instant.and_utc().with_timezone(&zone).naive_local().and_utc().timestamp_micros());
    }
}

fn is_instant(field: &Field) -> bool {
    field.storage == Storage::Zoned
}

/// A time that had a zone is written in UTC, and says so.
fn offset(value: &Value, field: &Field) -> &'static str {
    if is_instant(field) && matches!(value, Value::Timestamp(_)) { "+00:00" } else { "" }
}

fn push_csv_text(line: &mut String, text: &str, options: Options) {
    let would_run = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if would_run && !options.raw { "'" } else { "" };
    let text = if options.to_terminal { printable(text) } else { Cow::Borrowed(text) };
    // A spreadsheet may split at semicolons or tabs, and so find a formula further in.
    if text.is_empty() || text.contains([',', '"', '\n', '\r', ';', '\t']) || text.starts_with([' ', '\u{feff}']) {
        line.extend(["\"", guard, &text.replace('"', "\"\""), "\""]);
    } else {
        line.extend([guard, &text]);
    }
}

/// Numbers keep every digit. JSON has no NaN or infinity, so those are strings.
fn json_value(value: &Value, field: &Field) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::Float(number) if number.is_infinite() => {
            json_string(if *number > 0.0 { "Infinity" } else { "-Infinity" })
        }
        Value::Boolean(_) | Value::Integer(_) | Value::Decimal(_) | Value::Float(_) if !value.is_nan() => {
            value.to_string()
        }
        Value::Nested(json) if serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok() => printable_json(json),
        Value::Text(text) => json_string(text),
        other => json_string(&format!("{other}{}", offset(other, field))),
    }
}

fn json_string(text: &str) -> String {
    printable_json(&serde_json::Value::from(text).to_string())
}

fn frame(fields: &[Field], rows: &[Row]) -> PolarsResult<DataFrame> {
    let column = |(index, field): (usize, &Field)| {
        let cells: Vec<AnyValue> = rows.iter().map(|row| any_value(&row.cells[index])).collect();
        // Few readers know Parquet's NULL type.
        let dtype = Some(dtype_of(field)).filter(|dtype| !dtype.is_null()).unwrap_or(DataType::String);
        let mut series = Series::from_any_values_and_dtype(field.name.as_str().into(), &cells, &dtype, false)?;
        if is_instant(field) && dtype.is_datetime() {
            series = series.to_physical_repr().into_owned().into_datetime(TimeUnit::Microseconds, Some(TimeZone::UTC));
        }
        Ok(series.into_column())
    };
    DataFrame::new(rows.len(), fields.iter().enumerate().map(column).collect::<PolarsResult<_>>()?)
}

fn any_value(value: &Value) -> AnyValue<'_> {
    match value {
        Value::Null => AnyValue::Null,
        Value::Boolean(flag) => AnyValue::Boolean(*flag),
        Value::Integer(number) => AnyValue::Int64(*number),
        Value::Decimal(decimal) => AnyValue::Decimal(decimal.units, 38, decimal.scale.into()),
        Value::Float(number) => AnyValue::Float64(*number),
        Value::Text(text) | Value::Nested(text) => AnyValue::String(text),
        Value::Date(days) => AnyValue::Date(*days),
        Value::Timestamp(micros) => AnyValue::Datetime(*micros, TimeUnit::Microseconds, None),
        Value::Time(micros) => AnyValue::Time(micros * 1000),
        Value::Binary(bytes) => AnyValue::Binary(bytes),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_symbols_for_control_characters() {
        let mut line = String::new();
        push_csv_text(&mut line, "a\x1b[2J\nb", Options { to_terminal: true, ..Options::default() });
        assert_eq!(line, "a␛[2J↵b");
        assert_eq!(json_string("\x1b\x7f\u{9b}"), r#""\u001b\u007f\u009b""#);
    }
}
