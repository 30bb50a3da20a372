//! A file's unpacked, converted or fetched content, kept in a temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::handle::Bytes;
use super::source::{ByteSource, Version};
use crate::error::{Error, Result};

const BLOCK: usize = 1 << 20;

/// One unlinked temporary file for all the copies of a dataset, made on first use.
#[derive(Default)]
pub struct Spool {
    file: OnceLock<io::Result<File>>,
    end: AtomicU64,
}

impl Spool {
    /// Starts a copy that stands for `original`.
    pub fn writer(self: &Arc<Self>, original: &Bytes) -> SpoolWriter {
        SpoolWriter { original: Some(original.clone()), ..self.writer_of_stream() }
    }

    /// Starts a copy of what can't be looked at again.
    pub fn writer_of_stream(self: &Arc<Self>) -> SpoolWriter {
        SpoolWriter { spool: self.clone(), original: None, blocks: Vec::new(), pending: Vec::new(), len: 0 }
    }

    fn file(&self) -> io::Result<&File> {
        self.file.get_or_init(tempfile::tempfile).as_ref().map_err(|error| error.kind().into())
    }

    /// Gives the start of this many bytes that nothing else uses.
    pub fn reserve(&self, length: u64) -> u64 {
        self.end.fetch_add(length, Relaxed)
    }

    pub fn write_at(&self, at: u64, bytes: &[u8]) -> Result<()> {
        self.file().and_then(|file| file.write_all_at(bytes, at)).map_err(|error| {
            Error::io(format_args!("can't unpack it into {}", std::env::temp_dir().display()), &error)
                .with_help("set TMPDIR to a writable folder with enough room")
        })
    }

    pub fn read_at(&self, at: u64, buffer: &mut [u8]) -> Result<()> {
        self.file().and_then(|file| file.read_exact_at(buffer, at)).map_err(|error| Error::io("can't read it", &error))
    }

    fn append(&self, block: &[u8]) -> Result<u64> {
        let at = self.reserve(block.len() as u64);
        self.write_at(at, block).map(|()| at)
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

struct SpooledCopy {
    spool: Arc<Spool>,
    original: Option<Arc<dyn ByteSource>>,
    /// Where each [`BLOCK`] lies in the spool.
    blocks: Vec<u64>,
    len: u64,
}

impl ByteSource for SpooledCopy {
    fn len(&self) -> u64 {
        self.len
    }

    /// A copy is out of date once its original changes.
    fn version(&self) -> Option<Version> {
        self.original.as_ref().map_or(Some(Version::of(())), |original| original.version())
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        self.spool.fill(&self.blocks, start, buffer).map_err(|error| Error::io("can't read it", &error))
    }

    fn merge_gap(&self) -> u64 {
        4 << 10
    }
}

pub struct SpoolWriter {
    spool: Arc<Spool>,
    original: Option<Bytes>,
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
        let Self { spool, original, blocks, len, .. } = self;
        let version = original.as_ref().map_or(Version::of(()), |original| original.version);
        let original = original.map(|original| original.source);
        Ok(Bytes { source: Arc::new(SpooledCopy { spool, original, blocks, len }), version, len })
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
