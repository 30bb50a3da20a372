//! One file in the making, whatever its format. Any thread may encode a batch, and one at a time writes them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Seek, Write};

use super::batch::{Batch, Cells};
use super::options::{Format, Options, Written};
use super::parquet::{ParquetFile, RowGroup};
use super::sink::{Sink, write_error};
use super::{fit, text};
use crate::error::{Error, Result};
use crate::plan::{Decimal, Field, Type, Value};

/// Values are gathered into a row group until it has this many.
const GROUP_CELLS: usize = 1_000_000;

#[derive(Clone, Copy)]
pub struct Encoder<'a> {
    pub fields: &'a [Field],
    pub options: Options,
}

pub struct Encoded {
    rows: usize,
    content: Content,
}

enum Content {
    Lines(text::Lines),
    RowGroup(RowGroup),
}

impl Encoder<'_> {
    pub fn encode(&self, batch: Batch) -> Result<Encoded> {
        let rows = batch.rows;
        batch.admit()?;
        if self.options.format != Format::Parquet {
            return Ok(Encoded { rows, content: Content::Lines(text::lines(&batch, self.fields, self.options)?) });
        }
        let series = |(cells, field): (Cells, &Field)| match cells {
            Cells::Series(series) | Cells::Json(series) => Ok(series),
            Cells::Values(values) => fit::to_series(field, &values),
        };
        let columns = batch.columns.into_iter().zip(self.fields).map(series).collect::<Result<_>>()?;
        Ok(Encoded { rows, content: Content::RowGroup(RowGroup::encode(self.fields, columns, rows)?) })
    }
}

pub struct Writer<'a, 'o> {
    encoder: Encoder<'a>,
    target: Target<'a, 'o>,
    written: Written,
    /// The columns with a decimal that was too long for rowcall's, and so came as a float.
    rounded: BTreeSet<usize>,
}

enum Target<'a, 'o> {
    Lines(&'a mut Sink<'o>),
    Parquet(Box<ParquetFile<&'a mut Sink<'o>>>),
    /// Parquet from values, whose types are known only after the last row.
    Draft(&'a mut Sink<'o>, Box<Draft>),
}

struct Draft {
    /// The type of each column so far.
    stored: Vec<Field>,
    gathered: Vec<Vec<Value>>,
    /// `None` once a type has changed, after which the rows are only looked at.
    file: Option<(File, ParquetFile<File>)>,
}

impl<'a, 'o> Writer<'a, 'o> {
    /// For batches that are encoded from whole columns.
    pub fn for_columns(encoder: Encoder<'a>, out: &'a mut Sink<'o>) -> Result<Self> {
        let mut written = Written::default();
        let target = if encoder.options.format == Format::Parquet {
            Target::Parquet(Box::new(ParquetFile::new(out)))
        } else {
            let header = text::header(encoder.fields, encoder.options)?;
            written.guarded_cells = header.guarded_cells;
            out.send(&header.bytes)?;
            Target::Lines(out)
        };
        Ok(Self { encoder, target, written, rounded: BTreeSet::new() })
    }

    /// For [`Writer::write_values`].
    pub fn for_values(encoder: Encoder<'a>, out: &'a mut Sink<'o>) -> Result<Self> {
        if encoder.options.format != Format::Parquet {
            return Self::for_columns(encoder, out);
        }
        let draft = Draft::new(encoder.fields.iter().map(|field| fit::stored_as(field, &[])).collect())?;
        Ok(Self {
            encoder,
            target: Target::Draft(out, Box::new(draft)),
            written: Written::default(),
            rounded: BTreeSet::new(),
        })
    }

    pub fn rows(&self) -> u64 {
        self.written.rows
    }

    pub fn write(&mut self, Encoded { rows, content }: Encoded) -> Result<()> {
        let is_first = self.written.rows == 0;
        self.written.rows += rows as u64;
        match (&mut self.target, content) {
            (Target::Lines(out), Content::Lines(mut lines)) => {
                if is_first && rows > 0 && self.encoder.options.format == Format::Json {
                    lines.bytes[0] = b'[';
                }
                self.written.guarded_cells += lines.guarded_cells;
                out.send(&lines.bytes)
            }
            (Target::Parquet(file), Content::RowGroup(group)) => file.write(group),
            _ => Err(Error::internal("a batch does not fit its file")),
        }
    }

    pub fn write_values(&mut self, batch: Batch) -> Result<()> {
        let is_rounded = |value: &Value| matches!(value, Value::Float(number) if number.is_finite());
        for (column, (cells, field)) in batch.columns.iter().zip(self.encoder.fields).enumerate() {
            if let (Cells::Values(values), Type::Decimal(_)) = (cells, field.ty) {
                self.rounded.extend(values.iter().any(is_rounded).then_some(column));
            }
        }
        let Target::Draft(_, draft) = &mut self.target else { return self.write(self.encoder.encode(batch)?) };
        self.written.rows += batch.rows as u64;
        draft.add(batch)
    }

    /// Whether a late value needed a wider type. All the rows must then be given once more.
    pub fn restart_if_widened(&mut self) -> Result<bool> {
        let Target::Draft(_, draft) = &mut self.target else { return Ok(false) };
        draft.flush()?;
        if draft.file.is_some() {
            return Ok(false);
        }
        log::debug!("a late value needs a wider Parquet type, so the rows are read again");
        **draft = Draft::new(std::mem::take(&mut draft.stored))?;
        self.written.rows = 0;
        Ok(true)
    }

    pub fn finish(mut self) -> Result<Written> {
        let fields = self.encoder.fields;
        match self.target {
            Target::Lines(out) => out.send(text::footer(self.encoder.options.format, self.written.rows).as_bytes())?,
            Target::Parquet(mut file) => {
                if !file.is_started() {
                    file.write(row_group(fields, &vec![Vec::new(); fields.len()])?)?;
                }
                file.finish()?;
            }
            Target::Draft(out, draft) => {
                for (field, stored) in
                    fields.iter().zip(&draft.stored).filter(|(own, stored)| own.ty.name() != stored.ty.name())
                {
                    let Field { name, ty, .. } = field;
                    let note =
                        format!("'{name}' is written as {}, since Parquet's {ty} can't hold all its values", stored.ty);
                    self.written.notes.push(note);
                }
                draft.copy_to(out)?;
            }
        }
        for column in self.rounded {
            let (name, most) = (&fields[column].name, Decimal::MAX_DIGITS);
            self.written.notes.push(format!("'{name}' has numbers of over {most} digits, which are rounded to floats"));
        }
        Ok(self.written)
    }
}

fn row_group(fields: &[Field], columns: &[Vec<Value>]) -> Result<RowGroup> {
    let series = fields.iter().zip(columns).map(|(field, values)| fit::to_series(field, values));
    RowGroup::encode(fields, series.collect::<Result<_>>()?, columns.first().map_or(0, Vec::len))
}

impl Draft {
    fn new(stored: Vec<Field>) -> Result<Self> {
        let file = tempfile::tempfile().and_then(|file| Ok((file.try_clone()?, ParquetFile::new(file))));
        let file = file.map_err(|error| Error::io("can't make a temporary file", &error))?;
        Ok(Self { gathered: vec![Vec::new(); stored.len()], stored, file: Some(file) })
    }

    fn add(&mut self, batch: Batch) -> Result<()> {
        for (gathered, cells) in self.gathered.iter_mut().zip(batch.columns) {
            let Cells::Values(values) = cells else { return Err(Error::internal("a batch does not fit its file")) };
            gathered.extend(values);
        }
        if self.gathered.iter().map(Vec::len).sum::<usize>() >= GROUP_CELLS { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let columns = std::mem::replace(&mut self.gathered, vec![Vec::new(); self.stored.len()]);
        let needed: Vec<Field> =
            self.stored.iter().zip(&columns).map(|(field, values)| fit::stored_as(field, values)).collect();
        self.file.take_if(|(_, file)| file.is_started() && needed != self.stored);
        self.stored = needed;
        self.file.iter_mut().try_for_each(|(_, file)| file.write(row_group(&self.stored, &columns)?))
    }

    fn copy_to(self, out: &mut impl Write) -> Result<()> {
        let (mut file, parquet) = self.file.ok_or_else(|| Error::internal("a Parquet file was left unfinished"))?;
        parquet.finish()?;
        file.rewind().and_then(|()| std::io::copy(&mut file, out)).map(drop).map_err(|error| write_error(&error))
    }
}

#[cfg(test)]
mod tests {
    use polars::prelude::{DataType, ParquetReader, SerReader};

    use super::*;

    #[test]
    fn a_value_that_misfits_after_a_row_group_widens_the_whole_column() {
        let (fields, mut bytes) = ([Field::new("n", Type::Integer)], Vec::new());
        let encoder = Encoder { fields: &fields, options: Options { format: Format::Parquet, ..Options::default() } };
        let mut out = Sink::new(&mut bytes);
        let (mut writer, mut readings) = (Writer::for_values(encoder, &mut out).unwrap(), 0);
        let late = Value::Decimal(Decimal::parse("9223372036854775808").unwrap());
        while readings == 0 || writer.restart_if_widened().unwrap() {
            for values in [vec![Value::Integer(1); GROUP_CELLS], vec![late.clone()]] {
                writer.write_values(Batch { rows: values.len(), columns: vec![Cells::Values(values)] }).unwrap();
            }
            readings += 1;
        }
        let written = writer.finish().unwrap();
        assert_eq!((readings, written.rows, written.notes.len()), (2, GROUP_CELLS as u64 + 1, 1));
        let frame = ParquetReader::new(std::io::Cursor::new(bytes)).finish().unwrap();
        let column = frame.column("n").unwrap().cast(&DataType::String).unwrap();
        let cells = [0, GROUP_CELLS].map(|row| column.str().unwrap().get(row).unwrap().to_owned());
        assert_eq!((frame.height(), cells), (GROUP_CELLS + 1, ["1".to_owned(), late.to_string()]));
    }
}
