//! Files that are written whole or not at all, and standard output that may close early.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::shutdown::Temporary;
use crate::error::{Error, Result, fail, invalid};

/// `fill` writes to a temporary file, which takes the path only once it is complete and on disk.
pub fn write_file<T>(path: &Path, replace: bool, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let taken = || invalid!("{} exists already", path.display(), help = "choose another name, or pass --force");
    let refused = |error: std::io::Error| Error::io(format_args!("can't write {}", path.display()), &error);
    if path.is_dir() {
        fail!("{} is a folder", path.display(), help = "name a file");
    }
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        // A device or pipe, such as /dev/stdout, must be written to rather than replaced.
        return fill(&mut File::options().write(true).open(path).map_err(refused)?);
    }
    if !replace && path.symlink_metadata().is_ok() {
        return Err(taken());
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = |temporary: &Path| File::options().write(true).create_new(true).open(temporary);
    let temporary = Temporary::create(|| tempfile::Builder::new().prefix(".rowcall-").make_in(folder, create));
    let temporary = temporary.map_err(refused)?;
    let mut file = temporary.inner;
    if let Ok(old) = target.metadata() {
        file.as_file().set_permissions(old.permissions()).map_err(refused)?;
    }
    let filled = fill(file.as_file_mut())?;
    file.as_file().sync_all().map_err(refused)?;
    let kept = if replace { file.persist(&target) } else { file.persist_noclobber(&target) };
    kept.map_err(
        |failed| if failed.error.kind() == ErrorKind::AlreadyExists { taken() } else { refused(failed.error) },
    )?;
    Ok(filled)
}

pub fn write_text(path: &Path, replace: bool, text: &str) -> Result<()> {
    write_file(path, replace, |file| file.write_all(text.as_bytes()).map_err(|error| Error::io(path.display(), &error)))
}

/// A reader that stops early, as `head` does, is no error: the exit code must still give the verdict.
pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::io("can't write the output", &error)),
        _ => Ok(()),
    }
}

/// A message on standard error, with its control characters made harmless.
pub fn tell(message: impl std::fmt::Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{}", crate::text::printable_lines(&message.to_string()));
}
