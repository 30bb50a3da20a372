//! Reads of stored bytes, each of which fails if the content has changed since it was opened.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::source::{ByteSource, Version};
use crate::error::{Error, Result, fail, invalid};

const BLOCK: usize = 1 << 20;

pub fn changed() -> Error {
    invalid!("the file changed while it was being read", help = "run the checks again once it is complete")
}

#[derive(Clone)]
pub struct Bytes {
    pub(super) source: Arc<dyn ByteSource>,
    /// As it was opened.
    pub(super) version: Version,
    pub(super) len: u64,
}

impl Bytes {
    pub fn new(source: impl ByteSource + 'static) -> Result<Self> {
        Ok(Self { version: source.version().ok_or_else(changed)?, len: source.len(), source: Arc::new(source) })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The same bytes, as if they ended here.
    pub fn up_to(&self, end: u64) -> Self {
        Self { len: self.len.min(end), ..self.clone() }
    }

    /// How much to read at a time when looking for small things that lie apart, such as page headers.
    pub fn read_ahead(&self) -> usize {
        self.source.merge_gap() as usize
    }

    /// Fills `buffer`, whose old content need not be cleared.
    pub fn read_into(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        self.check_range(&range)?;
        let length = (range.end - range.start) as usize;
        if length > buffer.capacity() {
            // Fresh memory is zero already, and growing would copy what is about to be overwritten.
            *buffer = vec![0; length];
        }
        buffer.resize(length, 0);
        self.fill(range.start, buffer)
    }

    /// The bytes of each range. Ranges that follow one another closely are read together.
    pub fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        ranges.iter().try_for_each(|range| self.check_range(range))?;
        self.verified(self.source.read_ranges(ranges))
    }

    /// Has a server start on these, all at once.
    pub fn prefetch(&self, ranges: &[Range<u64>]) {
        self.source.prefetch(ranges);
    }

    pub fn prefetch_all(&self) {
        self.prefetch(std::slice::from_ref(&(0..self.len)));
    }

    /// A range past the end is cut short.
    pub fn read_up_to(&self, start: u64, length: usize) -> Result<Vec<u8>> {
        let mut buffer = vec![0; self.len().saturating_sub(start).min(length as u64) as usize];
        self.fill(start, &mut buffer)?;
        Ok(buffer)
    }

    pub fn verify(&self) -> Result<()> {
        if self.source.version() == Some(self.version) { Ok(()) } else { Err(changed()) }
    }

    fn check_range(&self, range: &Range<u64>) -> Result<()> {
        if range.start > range.end || range.end > self.len() {
            fail!("it is cut off or damaged: it refers to data past its own end");
        }
        Ok(())
    }

    fn fill(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        self.verified(self.source.read_at(start, buffer))
    }

    /// Checks after the read, so that a change during it is seen too, and is named as the cause if the read failed.
    fn verified<T>(&self, read: Result<T>) -> Result<T> {
        self.verify().and(read)
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { bytes: self, at: 0 }
    }

    /// The offset of the first occurrence from `start` on.
    pub fn find(&self, needle: &[u8], start: u64) -> Result<Option<u64>> {
        for at in (start..self.len).step_by(BLOCK) {
            if let Some(found) = memchr::memmem::find(&self.read_up_to(at, BLOCK + needle.len())?, needle) {
                return Ok(Some(at + found as u64));
            }
        }
        Ok(None)
    }

    /// The line, from 1, that holds this byte.
    pub fn line_at(&self, offset: u64) -> Result<u64> {
        let (mut line, mut after_return) = (1, false);
        for start in (0..offset).step_by(BLOCK) {
            let block = self.read_up_to(start, BLOCK.min((offset - start) as usize))?;
            line += count_lines(&block) - u64::from(after_return && block.first() == Some(&b'\n'));
            after_return = block.last() == Some(&b'\r');
        }
        Ok(line)
    }
}

/// Line ends of all three kinds.
pub fn count_lines(bytes: &[u8]) -> u64 {
    let lone_returns = memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

pub struct Reader<'a> {
    bytes: &'a Bytes,
    at: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.len().saturating_sub(self.at).min(buffer.len() as u64) as usize;
        self.bytes.fill(self.at, &mut buffer[..length]).map_err(io::Error::other)?;
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.bytes.len().checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.at)
    }
}
