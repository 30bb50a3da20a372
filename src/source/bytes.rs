//! Positional reads of a file that must not change, or of its unpacked copy in a temporary file.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use crate::error::io_cause;
use crate::error::{Error, Result, fail};

const BLOCK: usize = 1 << 20;

pub fn changed() -> Error {
    Error::new("the file changed while it was being read").with_help("run the checks again once it is complete")
}

/// An I/O error in the project's words. One that began as an [`Error`] comes back as it was.
pub fn io_error(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| Error::new(format!("can't read it: {}", io_cause(&error))))
}

#[derive(Clone, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    inode: u64,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self { size: metadata.len(), modified: metadata.modified().ok(), inode: metadata.ino() }
    }
}

/// It holds no handle of its own, since a dataset may have more files than a process may open.
#[derive(Clone)]
pub struct Bytes {
    path: PathBuf,
    stamp: Stamp,
    len: u64,
    /// Where each [`BLOCK`] of the copy lies, if the content is a copy.
    copy: Option<(Arc<Spool>, Vec<u64>)>,
}

impl Bytes {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(io_error)?;
        if !metadata.is_file() {
            fail!("it is a pipe or a device, which can't be read twice", help = "save its content to a file first");
        }
        Ok(Self { path: path.to_owned(), stamp: Stamp::of(&metadata), len: metadata.len(), copy: None })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Fills `buffer`, whose old content need not be cleared.
    pub fn read_into(&self, range: Range<u64>, buffer: &mut Vec<u8>) -> Result<()> {
        if range.start > range.end || range.end > self.len {
            fail!("it is cut off or damaged: it refers to data past its own end");
        }
        let length = (range.end - range.start) as usize;
        if length > buffer.capacity() {
            // Fresh memory is zero already, and growing would copy what is about to be overwritten.
            *buffer = vec![0; length];
        }
        buffer.resize(length, 0);
        self.fill(range.start, buffer)
    }

    /// A range past the end is cut short.
    pub fn read_up_to(&self, start: u64, length: usize) -> Result<Vec<u8>> {
        let mut buffer = vec![0; self.len.saturating_sub(start).min(length as u64) as usize];
        self.fill(start, &mut buffer)?;
        Ok(buffer)
    }

    pub fn verify(&self) -> Result<()> {
        if self.path.metadata().is_ok_and(|now| Stamp::of(&now) == self.stamp) { Ok(()) } else { Err(changed()) }
    }

    fn fill(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        let read = match &self.copy {
            None => File::open(&self.path).and_then(|file| file.read_exact_at(buffer, start)),
            Some((spool, blocks)) => spool.fill(blocks, start, buffer),
        };
        // After the read, so that a change during it is seen too.
        self.verify()?;
        read.map_err(io_error)
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { bytes: self, at: 0 }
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
        let length = self.bytes.len.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        self.bytes.fill(self.at, &mut buffer[..length]).map_err(io::Error::other)?;
        self.at += length as u64;
        Ok(length)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.bytes.len.checked_add_signed(by),
            SeekFrom::Current(by) => self.at.checked_add_signed(by),
        };
        self.at = at.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.at)
    }
}

/// One unlinked temporary file for all the copies of a dataset, made on first use.
#[derive(Default)]
pub struct Spool {
    file: OnceLock<io::Result<File>>,
    end: AtomicU64,
}

impl Spool {
    /// Starts a copy that stands for `original`.
    pub fn writer(self: &Arc<Self>, original: &Bytes) -> SpoolWriter {
        SpoolWriter { spool: self.clone(), original: original.clone(), blocks: Vec::new(), pending: Vec::new(), len: 0 }
    }

    fn file(&self) -> io::Result<&File> {
        self.file.get_or_init(tempfile::tempfile).as_ref().map_err(|error| error.kind().into())
    }

    fn append(&self, block: &[u8]) -> Result<u64> {
        let at = self.end.fetch_add(block.len() as u64, Relaxed);
        match self.file().and_then(|file| file.write_all_at(block, at)) {
            Ok(()) => Ok(at),
            Err(error) => fail!(
                "can't unpack it into {}: {}",
                std::env::temp_dir().display(),
                io_cause(&error),
                help = "set TMPDIR to a writable folder with enough room"
            ),
        }
    }

    fn fill(&self, blocks: &[u64], start: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        let mut at = start as usize;
        while !buffer.is_empty() {
            let (piece, rest) = buffer.split_at_mut(buffer.len().min(BLOCK - at % BLOCK));
            self.file()?.read_exact_at(piece, blocks[at / BLOCK] + (at % BLOCK) as u64)?;
            at += piece.len();
            buffer = rest;
        }
        Ok(())
    }
}

pub struct SpoolWriter {
    spool: Arc<Spool>,
    original: Bytes,
    blocks: Vec<u64>,
    pending: Vec<u8>,
    len: u64,
}

impl SpoolWriter {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.len += bytes.len() as u64;
        while let Some((fitting, rest)) = bytes.split_at_checked(BLOCK - self.pending.len()) {
            self.pending.extend_from_slice(fitting);
            self.blocks.push(self.spool.append(&self.pending)?);
            self.pending.clear();
            bytes = rest;
        }
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Bytes> {
        self.blocks.push(self.spool.append(&self.pending)?);
        Ok(Bytes { len: self.len, copy: Some((self.spool, self.blocks)), ..self.original })
    }
}

impl Write for SpoolWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
