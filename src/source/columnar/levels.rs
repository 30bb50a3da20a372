//! Which rows of a Parquet page are NULL. A page says so at its start, so its values need not be unpacked.

use std::io::Read;

use polars_arrow::bitmap::BitmapBuilder;
use polars_parquet::parquet::compression::Compression;
use polars_parquet_format::{Encoding, PageHeader};

/// Zstandard unpacks a whole block at a time.
const ZSTD_BLOCK: usize = 132 << 10;

/// How much of a page is enough for the levels of so many rows, as writers encode them.
pub fn bytes_needed(rows: usize, compression: Compression) -> usize {
    rows / 2 + 1024 + if compression == Compression::Zstd { ZSTD_BLOCK } else { 0 }
}

/// Adds a bit for each row of a flat, optional column, set where it has a value. `start` is the start of the page after
/// its header. `None` where that is too short or in any way unusual, and the page must be decoded as usual.
pub fn add_validity(
    header: &PageHeader,
    start: &[u8],
    compression: Compression,
    valid: &mut BitmapBuilder,
) -> Option<()> {
    if let Some(page) = &header.data_page_header_v2 {
        let length = usize::try_from(page.definition_levels_byte_length).ok();
        let levels = start.get(..length.filter(|_| page.repetition_levels_byte_length == 0)?)?;
        return add_levels(levels, page.num_values.try_into().ok()?, valid);
    }
    let page = header.data_page_header.as_ref().filter(|page| page.definition_level_encoding == Encoding::RLE)?;
    let rows = usize::try_from(page.num_values).ok()?;
    let length = u32::from_le_bytes(unpacked(start, compression, 4)?.try_into().ok()?) as usize;
    if length > bytes_needed(rows, Compression::Uncompressed) {
        return None;
    }
    add_levels(&unpacked(start, compression, 4 + length)?[4..], rows, valid)
}

/// Runs of one repeated bit, and runs of packed bits.
fn add_levels(mut levels: &[u8], mut rows: usize, valid: &mut BitmapBuilder) -> Option<()> {
    while rows > 0 {
        let header = varint(&mut levels)?;
        let is_packed = header & 1 == 1;
        let bytes = levels.split_off(..if is_packed { header >> 1 } else { 1 })?;
        let run = rows.min(if is_packed { 8 * bytes.len() } else { header >> 1 });
        match bytes {
            _ if is_packed => valid.extend_from_slice(bytes, 0, run),
            [level @ (0 | 1)] => valid.extend_constant(run, *level == 1),
            _ => return None,
        }
        rows -= run;
    }
    Some(())
}

fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().take(5).position(|byte| *byte < 0x80)? + 1;
    Some(bytes.split_off(..length)?.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)))
}

/// The first `length` bytes of the page.
fn unpacked(start: &[u8], compression: Compression, length: usize) -> Option<Vec<u8>> {
    match compression {
        Compression::Uncompressed => Some(start.get(..length)?.to_vec()),
        Compression::Snappy => snappy_start(start, length),
        Compression::Zstd => {
            let mut bytes = vec![0; length];
            zstd::Decoder::with_buffer(start).ok()?.read_exact(&mut bytes).ok().map(|()| bytes)
        }
        _ => None,
    }
}

/// The `snap` crate can't stop early.
fn snappy_start(mut input: &[u8], wanted: usize) -> Option<Vec<u8>> {
    fn number(input: &mut &[u8], bytes: usize) -> Option<usize> {
        Some(input.split_off(..bytes)?.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }
    varint(&mut input).filter(|whole| *whole >= wanted)?;
    let mut output = Vec::with_capacity(wanted);
    while output.len() < wanted {
        let (tag, left) = (number(&mut input, 1)?, wanted - output.len());
        let (length, distance) = match (tag & 3, tag >> 2) {
            (0, size) => {
                let length = 1 + if size < 60 { size } else { number(&mut input, size - 59)? };
                output.extend_from_slice(input.split_off(..length.min(left))?);
                continue;
            }
            (1, size) => (4 + (size & 7), (size >> 3) << 8 | number(&mut input, 1)?),
            (kind, size) => (1 + size, number(&mut input, 2 * kind - 2)?),
        };
        let from = output.len().checked_sub(distance).filter(|_| distance > 0)?;
        (from..from + length.min(left)).for_each(|at| output.push(output[at]));
    }
    Some(output)
}

#[cfg(test)]
mod tests {
    use polars_parquet::parquet::compression::{CompressionOptions, compress};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_start_of_a_page_is_that_of_the_whole(
            runs in prop::collection::vec((prop::collection::vec(any::<u8>(), 1..90), 1..40usize), 1..20),
            share in 0..=100usize,
        ) {
            let whole: Vec<u8> = runs.iter().flat_map(|(bytes, times)| bytes.repeat(*times)).collect();
            let wanted = whole.len() * share / 100;
            for options in [CompressionOptions::Snappy, CompressionOptions::Zstd(None)] {
                let mut packed = Vec::new();
                compress(options, &whole, &mut packed).unwrap();
                prop_assert_eq!(unpacked(&packed, options.into(), wanted).unwrap(), &whole[..wanted]);
                prop_assert_eq!(unpacked(&packed, options.into(), whole.len() + 1), None);
            }
        }
    }

    #[test]
    fn levels_that_end_early_or_are_no_bits_are_refused() {
        let read = |levels: &[u8], rows| {
            let mut valid = BitmapBuilder::new();
            add_levels(levels, rows, &mut valid).map(|()| Vec::from_iter(valid.freeze().iter().map(u8::from)))
        };
        assert_eq!(read(&[4, 1, 2, 0, 3, 0b101], 6), Some(vec![1, 1, 0, 1, 0, 1]));
        assert_eq!(read(&[4, 1], 3), None);
        assert_eq!(read(&[4, 2], 2), None);
        assert_eq!(read(&[5, 1], 9), None);
    }
}
