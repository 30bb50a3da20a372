//! Arrow IPC files and streams.

use std::io::BufReader;
use std::sync::Arc;

use polars::prelude::{ArrowField, ArrowSchema, IdxArr, IdxSize, PolarsResult, polars_ensure};
use polars_arrow::array::Array;
use polars_arrow::io::ipc::read::{self, Dictionaries, FileMetadata, FileReader, StreamReader, StreamState};
use polars_arrow::io::ipc::write::{FileWriter, WriteOptions};
use polars_arrow::record_batch::RecordBatchT;
use polars_utils::bool::UnsafeBool;

use super::convert::{Stored, plain_array, plain_dtype};
use super::damage::decoding;
use super::messages::{check_message, check_stream};
use crate::error::{Result, fail};
use crate::source::bytes::Bytes;
use crate::source::context::ReadContext;
use crate::source::limits;

type Batch = RecordBatchT<Box<dyn Array>>;

pub struct Footer {
    metadata: FileMetadata,
    dictionaries: Dictionaries,
    /// As the original file has it.
    schema: Arc<ArrowSchema>,
    pub batch_rows: Vec<usize>,
}

impl Footer {
    /// A stream, or a file with batches too big for a part, is first copied into a file of smaller ones.
    pub fn read(bytes: Bytes, context: &ReadContext) -> Result<(Bytes, Self)> {
        let mut reader = BufReader::new(bytes.reader());
        let (schema, batches): (_, Box<dyn Iterator<Item = PolarsResult<Batch>>>) = match &bytes.read_up_to(0, 6)?[..] {
            b"ARROW1" => {
                let footer = Self::of_file(&bytes)?;
                if footer.batch_rows.iter().all(|rows| *rows <= limits::part_rows(footer.schema.len())) {
                    return Ok((bytes.clone(), footer));
                }
                (footer.schema, Box::new(FileReader::new(reader, footer.metadata, None, None)))
            }
            [0xff, 0xff, 0xff, 0xff, ..] => {
                decoding(&bytes, || check_stream(&bytes))?;
                let metadata = decoding(&bytes, || read::read_stream_metadata(&mut reader))?;
                let schema = Arc::new(metadata.schema.clone());
                let batch = |state: PolarsResult<StreamState>| match state? {
                    StreamState::Some(batch) => Ok(batch),
                    StreamState::Waiting => Err(polars::prelude::polars_err!(ComputeError: "it ends early")),
                };
                (schema, Box::new(StreamReader::new(reader, metadata, None).map(batch)))
            }
            _ => fail!("it is not an Arrow IPC file or stream", help = "set read.format to what it is"),
        };
        let copy = copy_in_parts(&bytes, &schema, batches, context)?;
        let footer = Self { schema, ..Self::of_file(&copy)? };
        Ok((copy, footer))
    }

    fn of_file(bytes: &Bytes) -> Result<Self> {
        decoding(bytes, || {
            let reader = &mut bytes.reader();
            let metadata = read::read_file_metadata(reader)?;
            for block in metadata.blocks.iter().chain(metadata.dictionaries.iter().flatten()) {
                check_message(bytes, block.offset as u64)?;
            }
            let dictionaries = read::read_file_dictionaries(reader, &metadata, &mut Vec::new(), UnsafeBool::default())?;
            let rows =
                metadata.blocks.chunks(1).map(|block| Ok(read::get_row_count_from_blocks(reader, block)? as usize));
            let batch_rows = rows.collect::<PolarsResult<_>>()?;
            Ok(Self { schema: metadata.schema.clone(), metadata, dictionaries, batch_rows })
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.schema.iter_names().map(ToString::to_string).collect()
    }

    pub fn dtype(&self, column: usize) -> &polars::prelude::ArrowDataType {
        self.schema.get_at_index(column).map_or(&polars::prelude::ArrowDataType::Null, |(_, field)| &field.dtype)
    }

    pub fn stored(&self) -> Result<Vec<Stored>> {
        if self.metadata.ipc_schema.fields.len() != self.schema.len() {
            fail!("two columns have the same name", help = "export it with a name for each");
        }
        self.schema.iter_values().map(|field| Stored::of(&field.name, &field.dtype)).collect()
    }

    pub fn decode(
        &self,
        bytes: &Bytes,
        batch: usize,
        column: usize,
        wanted: Option<&[usize]>,
    ) -> Result<Box<dyn Array>> {
        decoding(bytes, || {
            let (reader, projection) = (&mut bytes.reader(), Some(&[column][..]));
            let (message, data, checked) = (&mut Vec::new(), &mut Vec::new(), UnsafeBool::default());
            let batch = read::read_batch(
                reader,
                &self.dictionaries,
                &self.metadata,
                projection,
                None,
                batch,
                false,
                message,
                data,
                checked,
            )?;
            let array = plain_array(batch.into_arrays().remove(0))?;
            let Some(wanted) = wanted else { return Ok(array) };
            polars_ensure!(wanted.iter().all(|row| *row < array.len()), ComputeError: "a column has too few rows");
            let rows = IdxArr::from_vec(wanted.iter().map(|row| *row as IdxSize).collect());
            let series = super::convert::series(vec![array])?.take(&rows.into())?;
            Ok(series.rechunk().to_arrow(0, polars::prelude::CompatLevel::newest()))
        })
    }
}

fn copy_in_parts(
    original: &Bytes,
    schema: &ArrowSchema,
    mut batches: impl Iterator<Item = PolarsResult<Batch>>,
    context: &ReadContext,
) -> Result<Bytes> {
    let plain = |field: &ArrowField| ArrowField::new(field.name.clone(), plain_dtype(&field.dtype), true);
    let schema: Arc<ArrowSchema> = Arc::new(schema.iter_values().map(plain).collect());
    let step = limits::part_rows(schema.len());
    let mut copy = context.spool.writer(original);
    let options = WriteOptions { compression: None };
    let mut writer = decoding(original, || FileWriter::try_new(&mut copy, schema.clone(), None, options))?;
    while let Some(batch) = decoding(original, || batches.next().transpose())? {
        context.progress.check()?;
        limits::check_rows(batch.height() as u64)?;
        decoding(original, || {
            let height = batch.height();
            let arrays = batch.into_arrays().into_iter().map(plain_array).collect::<PolarsResult<Vec<_>>>()?;
            (0..height).step_by(step).try_for_each(|start| {
                let rows = step.min(height - start);
                let slices = arrays.iter().map(|array| array.sliced(start, rows)).collect();
                writer.write(&Batch::try_new(rows, schema.clone(), slices)?, None)
            })
        })?;
    }
    decoding(original, || writer.finish())?;
    drop(writer);
    copy.finish()
}
