//! Damaged files: the failures of the decoders in the project's words, and the damage that they don't see.

use polars::prelude::PolarsResult;
use polars_parquet::read::{ColumnChunkMetadata, FileMetadata};

use crate::error::{Error, Message, Result};
use crate::runtime::panic::contain_panic;
use crate::source::bytes::Bytes;
use crate::text::shortened;

/// Runs a library on a file's bytes. An error or a panic means that the file is damaged.
pub fn decoding<T>(bytes: &Bytes, work: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    let cause = match contain_panic(|| Ok(work())) {
        Ok(Ok(decoded)) => return Ok(decoded),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "its content contradicts itself, or has a rare encoding such as run ends".to_owned(),
    };
    bytes.verify()?;
    let cause = cause.lines().next().unwrap_or_default().rsplit(": ").next().unwrap_or_default();
    // The library's words may quote a value.
    let message = Message::from("the file is cut off or damaged (").value(None, shortened(cause, 100)).text(")");
    Err(Error::new(message).with_help("fetch or export it again"))
}

/// As after `cat a.parquet b.parquet`. The last footer counts from the start of its own file, so as many bytes as the
/// earlier files have seem to lie unused before it.
pub fn follows_another_file(bytes: &Bytes, metadata: &FileMetadata) -> Result<bool> {
    /// Some writers leave a little that the footer does not account for.
    const SLACK: u64 = 64 << 10;
    const SMALLEST_FILE: u64 = 64;
    let end = |chunk: &ColumnChunkMetadata| {
        let others = [
            chunk.bloom_filter_offset().zip(chunk.bloom_filter_length()),
            chunk.column_index_offset().zip(chunk.column_index_length()),
            chunk.offset_index_offset().zip(chunk.offset_index_length()),
        ];
        let ends = others.into_iter().flatten().map(|(start, length)| start.saturating_add(length.into()) as u64);
        ends.fold(chunk.byte_range().end, u64::max)
    };
    let chunks = metadata.row_groups.iter().flat_map(|group| group.parquet_columns());
    let Ok(used) = contain_panic(|| Ok(chunks.map(end).fold(4, u64::max))) else { return Ok(false) };
    let length = bytes.read_up_to(bytes.len().saturating_sub(8), 4)?.try_into().map_or(0, u32::from_le_bytes);
    let unused = bytes.len().saturating_sub(used.saturating_add(8 + u64::from(length)));
    if unused < SMALLEST_FILE {
        return Ok(false);
    }
    let start = unused.saturating_sub(SLACK);
    Ok(memchr::memmem::find(&bytes.read_up_to(start, (unused + 4 - start) as usize)?, b"PAR1PAR1").is_some())
}
