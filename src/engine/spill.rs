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

use super::values::held_bytes;
use crate::error::{Error, Result};
use crate::runtime::memory;

/// Rows are written and read back in large pieces, so holding more of them gains little time.
const MOST_FOR_ROWS: usize = 512 << 20;

static MOST_FOR_KEYS: AtomicUsize = AtomicUsize::new(usize::MAX);
static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);

/// In bytes. The rest of the limit is for the parts that are being read, and for the results.
fn budget_for_keys() -> usize {
    (memory::limit() / 4).min(MOST_FOR_KEYS.load(Relaxed))
}

/// For a process that tries many keys once, and should stay small whatever the machine has.
pub fn spill_early() {
    MOST_FOR_KEYS.store(64 << 20, Relaxed);
}

/// In bytes, for rows and their hashes.
pub fn budget() -> usize {
    budget_for_keys().min(MOST_FOR_ROWS)
}

/// A place for things that are dropped at about the same time: its file lives as long as the last of them.
pub struct Spill {
    budget: usize,
    file: OnceLock<Result<Arc<File>>>,
    length: AtomicU64,
}

/// A share of the budget, which is given back when it is dropped.
#[derive(Default)]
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
    pub fn for_rows() -> Self {
        Self::within(budget())
    }

    pub fn for_keys() -> Self {
        Self::within(budget_for_keys())
    }

    pub fn within(budget: usize) -> Self {
        Self { budget, file: OnceLock::new(), length: AtomicU64::new(0) }
    }

    pub fn keep_bytes(&self, bytes: Vec<u8>) -> Result<Kept<Vec<u8>>> {
        match self.reserve(bytes.capacity()) {
            Some(_share) => Ok(Kept::InMemory { value: bytes, _share }),
            None => self.write(&bytes).map(Kept::OnDisk),
        }
    }

    pub fn keep_frame(&self, frame: DataFrame) -> Result<Kept<DataFrame>> {
        let mut frame = compacted(&frame)?;
        if let Some(_share) = self.reserve(held_bytes(frame.columns()) + 256 * frame.width()) {
            return Ok(Kept::InMemory { value: frame, _share });
        }
        let mut bytes = Vec::new();
        IpcStreamWriter::new(&mut bytes).finish(&mut frame)?;
        self.write(&bytes).map(Kept::OnDisk)
    }

    pub fn bytes_on_disk(&self) -> u64 {
        self.length.load(Relaxed)
    }

    pub fn reserve(&self, bytes: usize) -> Option<Reserved> {
        let held = HELD_BYTES.fetch_add(bytes, Relaxed) + bytes;
        Some(Reserved(bytes)).filter(|_| held <= self.budget)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<Written> {
        let create = || tempfile::tempfile().map(Arc::new).map_err(|error| file_error("make", &error));
        let file = self.file.get_or_init(create).clone()?;
        let offset = self.length.fetch_add(bytes.len() as u64, Relaxed);
        file.write_all_at(bytes, offset).map_err(|error| file_error("write", &error))?;
        Ok(Written { file, offset, length: bytes.len() })
    }
}

impl Reserved {
    pub fn bytes(&self) -> usize {
        self.0
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.0, Relaxed);
    }
}

impl Written {
    pub fn read_all(&self) -> Result<Vec<u8>> {
        self.read(0..self.length)
    }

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
            Self::OnDisk(written) => Ok(IpcStreamReader::new(Cursor::new(written.read_all()?)).finish()?),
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
    Error::io(attempt, cause).with_help("point TMPDIR at a folder with room")
}
