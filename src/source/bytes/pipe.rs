//! Standard input and other pipes. They can be read only once, so what they gave is kept until the process ends.

use std::collections::HashMap;
use std::io::{ErrorKind, IsTerminal, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::copy::Spool;
use super::handle::Bytes;
use crate::error::{Error, Result, fail};
use crate::runtime::Progress;

pub const STANDARD_INPUT: &str = "-";

pub fn is_standard_input(path: &str) -> bool {
    [STANDARD_INPUT, "/dev/stdin", "/dev/fd/0"].contains(&path)
}

pub fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo())
}

pub fn read_pipe(path: &Path, progress: &Progress) -> Result<Bytes> {
    static READ: LazyLock<Mutex<HashMap<PathBuf, Result<Bytes>>>> = LazyLock::new(Mutex::default);
    // Cancelling does not stop it, since what was read so far would be lost.
    let copy = || {
        let unreadable = |error: std::io::Error| Error::io("can't read it", &error);
        let mut pipe: Box<dyn Read> = match path == Path::new(STANDARD_INPUT) {
            true if std::io::stdin().is_terminal() => fail!("standard input is a terminal", help = "pipe the data in"),
            true => Box::new(std::io::stdin().lock()),
            false => Box::new(std::fs::File::open(path).map_err(unreadable)?),
        };
        let (mut copy, mut buffer) = (Arc::new(Spool::default()).writer_of_stream(), vec![0; 1 << 18]);
        loop {
            match pipe.read(&mut buffer) {
                Ok(0) => return copy.finish(),
                Ok(length) => copy.push(&buffer[..length])?,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(unreadable(error)),
            }
        }
    };
    progress.check()?;
    READ.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()).or_insert_with(copy).clone()
}
