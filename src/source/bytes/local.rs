//! A file on this machine.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::source::{ByteSource, Version};
use crate::error::{Error, Result, fail};

/// It holds no handle, since a dataset may have more files than a process may open.
pub struct LocalFile {
    path: PathBuf,
    len: u64,
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            fail!("it is a device, and no file or pipe", help = "save its content to a file first");
        }
        Ok(Self { path: path.to_owned(), len: metadata.len() })
    }
}

impl ByteSource for LocalFile {
    fn len(&self) -> u64 {
        self.len
    }

    fn version(&self) -> Option<Version> {
        let now = self.path.metadata().ok().filter(|now| now.len() == self.len)?;
        Some(Version::of((now.modified().ok(), now.ino())))
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> Result<()> {
        File::open(&self.path).and_then(|file| file.read_exact_at(buffer, start)).map_err(unreadable)
    }

    /// It reads into memory that was not cleared first.
    fn read_new(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let (length, mut file) = (range.end - range.start, File::open(&self.path).map_err(unreadable)?);
        let mut buffer = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(range.start))
            .and_then(|_| file.take(length).read_to_end(&mut buffer))
            .map_err(unreadable)?;
        if buffer.len() as u64 == length { Ok(buffer) } else { Err(unreadable(io::ErrorKind::UnexpectedEof.into())) }
    }

    fn merge_gap(&self) -> u64 {
        16 << 10
    }
}

fn unreadable(error: io::Error) -> Error {
    Error::io("can't read it", &error)
}
