//! Which format a file is in, by its content and then its name, and unpacking it if it is compressed.

use std::cell::Cell;
use std::io::{BufReader, Read};
use std::path::Path;

use super::bytes::Bytes;
use super::context::ReadContext;
use super::limits;
use crate::error::{Error, Result, fail, invalid};
use crate::plan::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

/// The format that a name gives, under any `.gz`, `.zst` or `.zip`.
pub fn of_name(path: &Path) -> Option<Format> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let name = [".gz", ".zst", ".zstd", ".zip"].iter().find_map(|packed| name.strip_suffix(packed)).unwrap_or(&name);
    match name.rsplit_once('.')?.1 {
        "tab" => Some(Format::Tsv),
        "pq" | "parq" => Some(Format::Parquet),
        "feather" | "arrows" => Some(Format::Ipc),
        // A database is no part of a folder's table.
        "sqlite" => None,
        "xlsm" => Some(Format::Xlsx),
        extension => Format::NAMED.iter().find(|(name, _)| *name == extension).map(|(_, format)| *format),
    }
}

pub fn name(format: Format) -> &'static str {
    Format::NAMED.iter().find(|(_, named)| *named == format).map_or("", |(name, _)| name)
}

pub fn detect(bytes: &Bytes, path: &Path, context: &ReadContext, notes: &mut Vec<String>) -> Result<Format> {
    if bytes.len() == 0 {
        fail!("the file is empty", help = "check the export or the transfer that made it");
    }
    let head = bytes.read_up_to(0, 4096)?;
    if head.starts_with(b"version https://git-lfs") {
        fail!("it is a Git LFS pointer, not the data", help = "fetch that with `git lfs pull`");
    }
    if head.starts_with(b"\xd0\xcf\x11\xe0") {
        fail!("it is an old .xls workbook, or one with a password", help = "save it as .xlsx without one, or as CSV");
    }
    if head.starts_with(b"\xfd7zXZ") || head.starts_with(b"BZh") && head.get(4..10) == Some(b"1AY&SY") {
        fail!("it is compressed with xz or bzip2", help = "unpack it, or compress it with gzip or zstd");
    }
    if let Some(format) = context.options.format {
        return Ok(format);
    }
    let named = of_name(path);
    let text = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head).trim_ascii_start();
    let opens_with =
        |start: &str| text.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start.as_bytes()));
    if ["<!doctype html", "<html", "<?xml"].into_iter().any(opens_with) {
        fail!("it is a web page or XML, not a table", help = "check the download or the export that made it");
    }
    let opens_object = |text: &[u8]| text.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii().starts_with(b"\""));
    let found = match &head[..] {
        // A header may start with these letters too, but has no control character after them.
        [b'P', b'A', b'R', b'1', next, ..] if named.is_none() || *next == 0x15 => Format::Parquet,
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => Format::Ipc,
        [b'P', b'K', 3, 4, ..] => Format::Xlsx,
        _ if head.starts_with(b"SQLite format 3\0") => Format::Sqlite,
        _ if opens_object(text) && !matches!(named, Some(Format::Json)) => Format::JsonLines,
        _ if text.strip_prefix(b"[").is_some_and(|rest| opens_object(rest.trim_ascii())) => Format::Json,
        _ => named.unwrap_or(Format::Csv),
    };
    let is_json = |format| matches!(format, Format::Json | Format::JsonLines);
    if named.is_some_and(|named| named != found && !(is_json(named) && is_json(found))) {
        notes.push(format!("read as {}, which its content is, whatever its name says (read.format)", name(found)));
    }
    Ok(found)
}

struct Counted<'a, R> {
    reader: R,
    taken: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.reader.read(buffer).inspect(|length| self.taken.update(|taken| taken + *length as u64))
    }
}

fn damaged(error: std::io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| {
        invalid!("the compressed file is cut off or damaged ({error})", help = "fetch or export it again")
    })
}

pub fn unpack(bytes: Bytes, context: &ReadContext) -> Result<(Bytes, Option<Compression>)> {
    let taken = Cell::new(0);
    let packed = BufReader::with_capacity(1 << 16, Counted { reader: bytes.reader(), taken: &taken });
    let (reader, compression): (Box<dyn Read>, _) = match bytes.read_up_to(0, 4)?[..] {
        [0x1f, 0x8b, ..] => (Box::new(flate2::bufread::MultiGzDecoder::new(packed)), Compression::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            (Box::new(zstd::Decoder::with_buffer(packed).map_err(damaged)?), Compression::Zstd)
        }
        _ => return Ok((bytes.clone(), None)),
    };
    bytes.prefetch_all();
    Ok((copy_unpacked(reader, &bytes, || taken.get(), context)?, Some(compression)))
}

/// `taken` gives how many of the original's bytes lie behind what the reader has given so far.
pub fn copy_unpacked(
    mut reader: impl Read,
    original: &Bytes,
    taken: impl Fn() -> u64,
    context: &ReadContext,
) -> Result<Bytes> {
    let mut copy = context.spool.writer(original);
    let mut buffer = vec![0; 1 << 18];
    loop {
        context.progress.check()?;
        match reader.read(&mut buffer).map_err(damaged)? {
            0 => return copy.finish(),
            length => copy.push(&buffer[..length])?,
        }
        // Going by what has been read so far refuses a bomb early, however big it is.
        let limit = limits::unpacked_bytes(taken());
        if copy.len() > limit {
            fail!(
                "it unpacks to more than {}, and more than 500 times its size, which is the limit",
                limits::size(limit),
                help = "unpack it yourself if that is right"
            );
        }
    }
}
