//! The zip archive that a workbook is, held against the limits before anything is read from it.

use std::io::{BufReader, Read};

use crate::error::{Error, Message, Result, fail};
use crate::source::bytes::Bytes;
use crate::source::context::ReadContext;
use crate::source::limits;

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    // The library's words may quote a cell.
    let message = Message::from("it is cut off, damaged or no xlsx workbook (").value(None, cause).text(")");
    Error::new(message).with_help("save it again from the spreadsheet")
}

/// Unpacks every part once without keeping it, since the sizes that an archive declares can't be trusted.
/// Tells whether any may have merged cells, which take another reading to find.
pub fn check_size(bytes: &Bytes, context: &ReadContext) -> Result<bool> {
    let mut archive = zip::ZipArchive::new(BufReader::with_capacity(1 << 16, bytes.reader())).map_err(damaged)?;
    let whole_limit = limits::WORKBOOK_BYTES.min(limits::unpacked_bytes(bytes.len()));
    let (mut left, mut has_workbook, mut has_merges) = (whole_limit, false, false);
    for index in 0..archive.len() {
        context.progress.check()?;
        let part = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        has_workbook |= name.contains("workbook");
        // Pictures and pivot caches are never unpacked.
        if ["/media/", "pivotcache", "/embeddings/"].iter().any(|unread| name.contains(unread)) {
            continue;
        }
        let limit =
            if name.contains("worksheets/") { left } else { left.min(limits::workbook_part_bytes(bytes.len())) };
        let declared = part.size();
        let size =
            if declared > limit { declared } else { unpacked_size(part.take(limit + 1), &mut has_merges, context)? };
        if size > limit {
            let limit = limits::size(if limit == left { whole_limit } else { limit });
            fail!("the workbook unpacks to more than {limit}, which is the limit", help = "save the sheet as CSV");
        }
        left -= size;
    }
    if !has_workbook {
        fail!("it is a zip archive, but no xlsx workbook", help = "unpack it, or save the sheet as xlsx or CSV");
    }
    Ok(has_merges)
}

/// Libraries that don't calculate save 0 for each formula, and ask the spreadsheet to calculate all when it loads.
pub fn awaits_calculation(bytes: &Bytes) -> bool {
    let Ok(mut archive) = zip::ZipArchive::new(BufReader::new(bytes.reader())) else { return false };
    let mut text = String::new();
    archive.by_name("xl/workbook.xml").is_ok_and(|mut part| part.read_to_string(&mut text).is_ok())
        && ["fullCalcOnLoad=\"1\"", "fullCalcOnLoad=\"true\""].iter().any(|flag| text.contains(flag))
}

fn unpacked_size(mut part: impl Read, has_merges: &mut bool, context: &ReadContext) -> Result<u64> {
    let mut buffer = vec![0; 1 << 16];
    let (mut size, mut since_tag) = (0, 0);
    loop {
        context.progress.check()?;
        let length = part.read(&mut buffer).map_err(damaged)?;
        // The word comes at least three times, so one that a buffer's end cuts does not matter.
        *has_merges |= memchr::memmem::find(&buffer[..length], b"mergeCell").is_some();
        since_tag = memchr::memrchr(b'<', &buffer[..length]).map_or(since_tag + length, |tag| length - tag);
        if since_tag > limits::RECORD_BYTES {
            fail!("a cell is longer than {}, which is the limit", limits::size(limits::RECORD_BYTES as u64));
        }
        if length == 0 {
            return Ok(size);
        }
        size += length as u64;
    }
}
