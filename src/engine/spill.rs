//! Keeps intermediate results in memory while a budget lasts, and then in a temporary file.
//!
//! The budget is the process's, so that several checks together stay within it. The file has no name, so nothing is
//! left behind however the process ends.

use std::borrow::Cow;
use std::fs::File;
use std::io::Cursor;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use polars::prelude::{
    Column, DataFrame, IntoColumn, IpcStreamReader, IpcStreamWriter, SerReader, SerWriter, StringChunked,
};

use crate::error::{Error, Result, invalid};

const BUDGET_VARIABLE: &str = "ROWCALL_MEMORY_MB";
const DEFAULT_BUDGET_MB: usize = 512;

static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);

/// In bytes.
pub fn budget() -> Result<usize> {
    let typed = std::env::var(BUDGET_VARIABLE).ok().filter(|text| !text.is_empty());
    let megabytes = typed.map_or(Ok(DEFAULT_BUDGET_MB), |text| {
        text.parse().map_err(|_| invalid!("{BUDGET_VARIABLE} is '{text}'", help = "set it to a number of megabytes"))
    })?;
    Ok(megabytes.saturating_mul(1 << 20))
}

/// A place for things that are dropped at about the same time: its file lives as long as the last of them.
pub struct Spill {
    budget: usize,
    file: OnceLock<Result<Arc<File>>>,
    length: AtomicU64,
}

/// A share of the budget, which is given back when it is dropped.
pub struct Reserved(usize);

pub struct Written {
    file: Arc<File>,
    offset: u64,
    length: usize,
}

pub enum Kept<T> {
    InMemory { value: T, _share: Reserved },
    OnDisk(Written),
}

impl Spill {
    pub fn new() -> Result<Self> {
        Ok(Self { budget: budget()?, file: OnceLock::new(), length: AtomicU64::new(0) })
    }

    pub fn keep_bytes(&self, bytes: Vec<u8>) -> Result<Kept<Vec<u8>>> {
        match self.reserve(bytes.capacity()) {
            Some(_share) => Ok(Kept::InMemory { value: bytes, _share }),
            None => self.write(&bytes).map(Kept::OnDisk),
        }
    }

    pub fn keep_frame(&self, frame: DataFrame) -> Result<Kept<DataFrame>> {
        let mut frame = compacted(&frame)?;
        // Polars' estimate leaves out the 16 bytes that each text has besides its characters.
        let texts = frame.columns().iter().filter(|column| column.dtype().is_string()).count();
        if let Some(_share) = self.reserve(frame.estimated_size() + 16 * texts * frame.height() + 256 * frame.width()) {
            return Ok(Kept::InMemory { value: frame, _share });
        }
        let mut bytes = Vec::new();
        IpcStreamWriter::new(&mut bytes).finish(&mut frame)?;
        self.write(&bytes).map(Kept::OnDisk)
    }

    pub fn bytes_on_disk(&self) -> u64 {
        self.length.load(Relaxed)
    }

    fn reserve(&self, bytes: usize) -> Option<Reserved> {
        let held = HELD_BYTES.fetch_add(bytes, Relaxed) + bytes;
        Some(Reserved(bytes)).filter(|_| held <= self.budget)
    }

    fn write(&self, bytes: &[u8]) -> Result<Written> {
        let create = || tempfile::tempfile().map(Arc::new).map_err(|error| file_error("make", &error));
        let file = self.file.get_or_init(create).clone()?;
        let offset = self.length.fetch_add(bytes.len() as u64, Relaxed);
        file.write_all_at(bytes, offset).map_err(|error| file_error("write", &error))?;
        Ok(Written { file, offset, length: bytes.len() })
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.0, Relaxed);
    }
}

impl Written {
    fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        let read = self.file.read_exact_at(&mut bytes, self.offset + range.start as u64);
        read.map(|()| bytes).map_err(|error| file_error("read", &error))
    }
}

impl Kept<Vec<u8>> {
    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::InMemory { value, .. } => Ok(Cow::Borrowed(&value[range])),
            Self::OnDisk(written) => written.read(range).map(Cow::Owned),
        }
    }
}

impl Kept<DataFrame> {
    pub fn load(&self) -> Result<DataFrame> {
        match self {
            Self::InMemory { value, .. } => Ok(value.clone()),
            Self::OnDisk(written) => Ok(IpcStreamReader::new(Cursor::new(written.read(0..written.length)?)).finish()?),
        }
    }
}

/// A few texts taken from a large column would keep all of its characters alive.
pub fn compacted(frame: &DataFrame) -> Result<DataFrame> {
    let column = |column: &Column| {
        let Ok(texts) = column.str() else { return column.as_materialized_series().clone().into_column() };
        let chunks = texts.downcast_iter().map(|chunk| chunk.clone().gc());
        StringChunked::from_chunk_iter(column.name().clone(), chunks).into_column()
    };
    Ok(DataFrame::new(frame.height(), frame.columns().iter().map(column).collect())?)
}

fn file_error(verb: &str, cause: &std::io::Error) -> Error {
    let attempt = format!("can't {verb} a temporary file in {}", std::env::temp_dir().display());
    Error::io(attempt, cause).with_help(format!("point TMPDIR at a folder with room, or raise {BUDGET_VARIABLE}"))
}
