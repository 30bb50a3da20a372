//! Rows as CSV, JSON or JSON Lines. Each column is written by itself, and the columns are then woven into lines.

use std::borrow::Cow;
use std::io::Write;

use chrono::{Datelike, NaiveDate};
use polars::prelude::{DataType, IntoColumn, Series, TimeUnit};
use polars_compute::cast::SerPrimitive;

use super::batch::{Batch, Cells};
use super::options::{Format, Options};
use crate::error::Result;
use crate::plan::{Field, JsonStyle, MICROS_PER_DAY, MICROS_PER_SECOND, Storage, Type, Value, json_string};
use crate::source::to_values;
use crate::text::{printable, printable_json};

/// So many rows' text stays in the processor's cache until it is woven.
const ROWS_AT_ONCE: usize = 4096;
/// Between the objects of a JSON array. The first has `[` in place of the comma.
const NEXT_OBJECT: &str = ",\n  ";

#[derive(Default)]
pub struct Lines {
    pub bytes: Vec<u8>,
    pub guarded_cells: u64,
}

/// The text of some cells of one column.
struct Column<'a> {
    field: &'a Field,
    options: Options,
    is_json: bool,
    bytes: Vec<u8>,
    /// Where each cell starts, and then where the last one ends.
    ends: Vec<usize>,
    guarded_cells: u64,
}

pub fn header(fields: &[Field], options: Options) -> Result<Lines> {
    let names = fields.iter().map(|field| Cells::Values(vec![Value::Text(field.name.clone())]));
    match options.format {
        Format::Csv => lines(&Batch { rows: 1, columns: names.collect() }, fields, options),
        _ => Ok(Lines::default()),
    }
}

pub fn footer(format: Format, rows: u64) -> &'static str {
    match (format, rows) {
        (Format::Json, 0) => "[]\n",
        (Format::Json, _) => "\n]\n",
        _ => "",
    }
}

pub fn lines(batch: &Batch, fields: &[Field], options: Options) -> Result<Lines> {
    let is_json = options.format != Format::Csv;
    let (start, end) = match options.format {
        Format::Json => (format!("{NEXT_OBJECT}{{"), "}"),
        Format::Jsonl => ("{".to_owned(), "}\n"),
        _ => (String::new(), "\n"),
    };
    let before = |(index, field): (usize, &Field)| match (is_json, index) {
        (true, _) => format!("{}{}: ", if index > 0 { ", " } else { "" }, printable_json(&json_string(&field.name))),
        (false, 0) => String::new(),
        (false, _) => ",".to_owned(),
    };
    let before: Vec<String> = fields.iter().enumerate().map(before).collect();
    let column = |field| Column { field, options, is_json, bytes: Vec::new(), ends: Vec::new(), guarded_cells: 0 };
    let (mut columns, mut bytes) = (Vec::from_iter(fields.iter().map(column)), Vec::new());
    for first in (0..batch.rows).step_by(ROWS_AT_ONCE) {
        let rows = ROWS_AT_ONCE.min(batch.rows - first);
        columns.iter_mut().zip(&batch.columns).try_for_each(|(column, cells)| column.fill(cells, first, rows))?;
        for row in 0..rows {
            bytes.extend_from_slice(start.as_bytes());
            for (column, before) in columns.iter().zip(&before) {
                bytes.extend_from_slice(before.as_bytes());
                bytes.extend_from_slice(&column.bytes[column.ends[row]..column.ends[row + 1]]);
            }
            bytes.extend_from_slice(end.as_bytes());
        }
    }
    Ok(Lines { bytes, guarded_cells: columns.iter().map(|column| column.guarded_cells).sum() })
}

impl Column<'_> {
    fn fill(&mut self, cells: &Cells, first: usize, rows: usize) -> Result<()> {
        self.bytes.clear();
        self.ends.clear();
        self.ends.push(0);
        match cells {
            Cells::Series(series) => return self.series(&series.slice(first as i64, rows)),
            Cells::Json(series) => self.each(series.slice(first as i64, rows).str()?.iter(), Self::plain),
            Cells::Values(values) => self.each(values[first..first + rows].iter().map(Some), Self::value),
        }
        Ok(())
    }

    fn each<T>(&mut self, cells: impl Iterator<Item = Option<T>>, push: impl Fn(&mut Self, T)) {
        for cell in cells {
            match cell {
                Some(cell) => push(self, cell),
                None => self.null(),
            }
            self.ends.push(self.bytes.len());
        }
    }

    /// The common types are written directly, with the text that their values would give.
    fn series(&mut self, series: &Series) -> Result<()> {
        let physical = series.to_physical_repr();
        match series.dtype() {
            DataType::String if !(self.is_json && self.field.ty == Type::Nested) => {
                self.each(series.str()?.iter(), Self::text)
            }
            DataType::Int64 => {
                self.each(series.i64()?.iter(), |column, number| _ = i64::write(&mut column.bytes, number))
            }
            DataType::Float64 => self.each(series.f64()?.iter(), Self::float),
            DataType::Date => self.each(physical.i32()?.iter(), Self::date),
            DataType::Datetime(TimeUnit::Microseconds, _) => self.each(physical.i64()?.iter(), Self::timestamp),
            _ => self.each(to_values(&series.clone().into_column(), self.field.ty)?.iter().map(Some), Self::value),
        }
        Ok(())
    }

    fn plain(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    fn null(&mut self) {
        self.plain(if self.is_json { "null" } else { "" });
    }

    fn quote_in_json(&mut self) {
        self.plain(if self.is_json { "\"" } else { "" });
    }

    /// A time that had a zone is written in UTC, and says so.
    fn offset(&self) -> &'static str {
        if self.field.storage == Storage::Zoned { "+00:00" } else { "" }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.null(),
            Value::Text(text) => self.text(text),
            Value::Nested(text) if !self.is_json => self.text(text),
            // A line feed inside it would end a line of JSON Lines.
            Value::Nested(_) => {
                self.plain(&printable_json(&value.to_json(JsonStyle::EXPORT).replace(['\n', '\r', '\t'], " ")))
            }
            Value::Timestamp(_) => {
                self.quote_in_json();
                self.plain(&format!("{value}{}", self.offset()));
                self.quote_in_json();
            }
            _ if self.is_json => self.plain(&value.to_json(JsonStyle::EXPORT)),
            _ => _ = write!(self.bytes, "{value}"),
        }
    }

    fn float(&mut self, number: f64) {
        // Outside this range, the two ways to write a float take to exponents at different sizes.
        if !(1e-3..1e15).contains(&number.abs()) {
            return self.value(&Value::Float(number));
        }
        let start = self.bytes.len();
        f64::write(&mut self.bytes, number);
        // A long number with few binary places can lie halfway between two shortest spellings, and they round it apart.
        if self.bytes.len() - start > 15 && (number * f64::from(1 << 30)).fract() == 0.0 {
            self.bytes.truncate(start);
            self.value(&Value::Float(number));
        }
    }

    fn date(&mut self, days: i32) {
        let Some(date) = iso_date(days.into()) else { return self.value(&Value::Date(days)) };
        self.quote_in_json();
        self.bytes.extend_from_slice(&date);
        self.quote_in_json();
    }

    fn timestamp(&mut self, micros: i64) {
        let Some(date) = iso_date(micros.div_euclid(MICROS_PER_DAY)) else {
            return self.value(&Value::Timestamp(micros));
        };
        let clock = micros.rem_euclid(MICROS_PER_DAY);
        let (seconds, fraction) = ((clock / MICROS_PER_SECOND) as u32, clock % MICROS_PER_SECOND);
        let [[h1, h2], [m1, m2], [s1, s2]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
        self.quote_in_json();
        self.bytes.extend_from_slice(&date);
        self.bytes.extend_from_slice(&[b' ', h1, h2, b':', m1, m2, b':', s1, s2]);
        if fraction > 0 {
            let _ = write!(self.bytes, ".{fraction:06}");
            while self.bytes.pop_if(|last| *last == b'0').is_some() {}
        }
        self.plain(self.offset());
        self.quote_in_json();
    }

    fn text(&mut self, text: &str) {
        if self.is_json {
            let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
            return match is_plain {
                true => ["\"", text, "\""].into_iter().for_each(|piece| self.plain(piece)),
                false => self.plain(&printable_json(&json_string(text))),
            };
        }
        let would_run = || text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
        let is_guarded = !self.options.raw && would_run();
        self.guarded_cells += u64::from(is_guarded);
        let guard = if is_guarded { "'" } else { "" };
        let text = if self.options.to_terminal { printable(text) } else { Cow::Borrowed(text) };
        // A spreadsheet may split at semicolons or tabs, and so find a formula further in.
        let has_separator = text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t'));
        if has_separator || text.is_empty() || text.starts_with([' ', '\u{feff}']) {
            ["\"", guard, &text.replace('"', "\"\""), "\""].into_iter().for_each(|piece| self.plain(piece));
        } else {
            self.plain(guard);
            self.plain(&text);
        }
    }
}

fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

/// `None` for a year that does not have four digits.
fn iso_date(days: i64) -> Option<[u8; 10]> {
    let date = NaiveDate::from_epoch_days(days.try_into().ok()?)?;
    let year = u32::try_from(date.year()).ok().filter(|year| *year <= 9999)?;
    let [[c1, c2], [y1, y2], [m1, m2], [d1, d2]] = [year / 100, year % 100, date.month(), date.day()].map(two_digits);
    Some([c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2])
}

#[cfg(test)]
mod tests {
    use polars::prelude::NamedFrom;

    use super::*;

    fn written(cells: Cells, rows: usize, ty: Type, options: Options) -> String {
        let batch = Batch { rows, columns: vec![cells] };
        String::from_utf8(lines(&batch, &[Field::new("a", ty)], options).unwrap().bytes).unwrap()
    }

    #[test]
    fn no_control_character_reaches_a_terminal() {
        let text = || Cells::Values(vec![Value::Text("a\x1b[2J\n\u{9b}".to_owned())]);
        let options = |format| Options { format, to_terminal: true, ..Options::default() };
        assert_eq!(written(text(), 1, Type::Text, options(Format::Csv)), "a␛[2J↵�\n");
        assert_eq!(written(text(), 1, Type::Text, options(Format::Jsonl)), "{\"a\": \"a\\u001b[2J\\n\\u009b\"}\n");
    }

    proptest::proptest! {
        #[test]
        fn a_column_is_written_as_its_values_are(number in proptest::num::f64::ANY, small in -1e16..1e16, at: i64, shift in 0..64u32) {
            let (floats, micros) = (Series::new("".into(), [number, small, small / 1e18]), Series::new("".into(), [at >> shift]));
            let days = Series::new("".into(), [(at >> shift) as i32]).into_date();
            let columns = [(floats, Type::Float), (days, Type::Date), (micros.into_datetime(TimeUnit::Microseconds, None), Type::Timestamp)];
            for ((series, ty), format) in columns.iter().flat_map(|column| [(column, Format::Csv), (column, Format::Json)]) {
                let values = Cells::Values(to_values(&series.clone().into_column(), *ty).unwrap());
                let text = |cells| written(cells, series.len(), *ty, Options { format, ..Options::default() });
                assert_eq!(text(Cells::Series(series.clone())), text(values));
            }
        }
    }
}
