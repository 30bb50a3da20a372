//! How much rowcall reads. Each limit is far above real use, and keeps a damaged file from exhausting the machine.

use crate::error::{Error, Result, fail, invalid};
use crate::text::grouped;

pub const COLUMNS: usize = 20_000;
/// Row numbers are kept in 32 bits.
pub const ROWS: u64 = u32::MAX as u64;
/// Of a CSV row or a JSON record, and so of any field in it.
pub const RECORD_BYTES: usize = 32 << 20;
/// Of all parts of a workbook together.
pub const WORKBOOK_BYTES: u64 = 4 << 30;

const PART_ROWS: usize = 250_000;
const PART_CELLS: usize = 8_000_000;

/// The most rows in a part of a table this wide.
pub fn part_rows(columns: usize) -> usize {
    (PART_CELLS / columns.max(1)).clamp(1, PART_ROWS)
}

/// The most that this many compressed bytes may unpack to.
pub fn unpacked_bytes(packed: u64) -> u64 {
    packed.saturating_mul(500).max(256 << 20)
}

/// The most for each part of a workbook this big that is held in memory, which is all but the sheets.
pub fn workbook_part_bytes(packed: u64) -> u64 {
    packed.saturating_mul(50).clamp(64 << 20, 512 << 20)
}

pub fn check_columns(columns: usize) -> Result<()> {
    if columns > COLUMNS {
        fail!("it has more than {} columns, which is the limit", grouped(COLUMNS as u64));
    }
    Ok(())
}

pub fn long_record(line: u64) -> Error {
    invalid!(
        "the row that starts on line {line} is longer than {}, which is the limit",
        size(RECORD_BYTES as u64),
        help = "look there for an unclosed quote"
    )
}

pub fn size(bytes: u64) -> String {
    if bytes >= 1 << 30 { format!("{} GiB", bytes >> 30) } else { format!("{} MiB", bytes >> 20) }
}

pub fn check_rows(rows: u64) -> Result<()> {
    if rows > ROWS {
        fail!(
            "it has more than {} rows, which is the limit",
            grouped(ROWS),
            help = "check it in parts, or in a warehouse"
        );
    }
    Ok(())
}
