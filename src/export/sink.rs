//! Where an export goes. It keeps the first error, which the Parquet writer would otherwise wrap beyond recognition.

use std::io::{self, Write};

use crate::error::{Error, Result};

pub struct Sink<'a> {
    out: &'a mut (dyn Write + Send),
    failure: Option<io::Error>,
}

pub fn write_error(error: &io::Error) -> Error {
    Error::io("can't write the rows", error)
}

impl<'a> Sink<'a> {
    pub fn new(out: &'a mut (dyn Write + Send)) -> Self {
        Self { out, failure: None }
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|error| write_error(&error))
    }

    /// Flushes, and gives the first error of all.
    pub fn finish(mut self) -> io::Result<()> {
        let flushed = self.out.flush();
        self.failure.take().map_or(flushed, Err)
    }

    fn keep(&mut self, error: io::Error) -> io::Error {
        let kind = error.kind();
        self.failure.get_or_insert(error);
        kind.into()
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes).map(|()| bytes.len()).map_err(|error| self.keep(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().map_err(|error| self.keep(error))
    }
}
