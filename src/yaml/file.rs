//! The text of a YAML file.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result, invalid};

pub const MAX_BYTES: usize = 8 << 20;

/// The file's text, from UTF-8 or, with a byte-order mark, UTF-16.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Error::io(format_args!("can't read {}", path.display()), &error))?;
    if bytes.len() > MAX_BYTES {
        return Err(too_large().within(path.display()));
    }
    log::debug!("read {} bytes from {}", bytes.len(), path.display());
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    match text.find('\u{fffd}').filter(|_| damaged) {
        Some(offset) => {
            let line = text[..offset].matches('\n').count() + 1;
            Err(Error::new("this is not UTF-8 text").with_help("save the file as UTF-8").at(path.display(), line))
        }
        None => Ok(text.into_owned()),
    }
}

pub fn too_large() -> Error {
    invalid!("the file is larger than {} MiB, the limit for YAML", MAX_BYTES >> 20, help = "split it")
}
