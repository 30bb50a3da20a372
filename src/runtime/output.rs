//! Files that are written whole or not at all, and standard output that may close early.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::shutdown::{self, Temporary};
use crate::error::{Error, Result, fail, invalid};

/// A file that is being written. It takes its path only once it is complete and on disk.
pub struct Pending<'a> {
    path: &'a Path,
    replace: bool,
    destination: Destination,
}

enum Destination {
    /// A device or pipe, such as /dev/stdout, must be written to rather than replaced.
    Device(File),
    Temporary {
        file: Temporary<NamedTempFile>,
        target: PathBuf,
    },
}

fn refused(path: &Path, error: &std::io::Error) -> Error {
    Error::io(format_args!("can't write {}", path.display()), error)
}

fn taken(path: &Path) -> Error {
    invalid!("{} exists already", path.display(), help = "choose another name, or pass --force")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The same for two names of one file, whether or not it exists yet.
pub fn identity(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

pub fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

impl<'a> Pending<'a> {
    pub fn create(path: &'a Path, replace: bool) -> Result<Self> {
        let refused = |error| refused(path, &error);
        if path.is_dir() {
            fail!("{} is a folder", path.display(), help = "name a file");
        }
        if is_device(path) {
            let device = File::options().write(true).open(path).map_err(refused)?;
            return Ok(Self { path, replace, destination: Destination::Device(device) });
        }
        if !replace && path.symlink_metadata().is_ok() {
            return Err(taken(path));
        }
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let create = |temporary: &Path| File::options().write(true).create_new(true).open(temporary);
        let file =
            Temporary::create(|| tempfile::Builder::new().prefix(".rowcall-").make_in(folder_of(&target), create));
        let file = file.map_err(refused)?;
        if let Ok(old) = target.metadata() {
            file.inner.as_file().set_permissions(old.permissions()).map_err(refused)?;
        }
        Ok(Self { path, replace, destination: Destination::Temporary { file, target } })
    }

    pub fn file(&mut self) -> &mut File {
        match &mut self.destination {
            Destination::Device(file) => file,
            Destination::Temporary { file, .. } => file.inner.as_file_mut(),
        }
    }

    /// Gives all of the files their paths, or none of them, in which case the earlier files are as they were.
    pub fn keep_all(files: Vec<Self>) -> Result<()> {
        let (mut complete, mut cleanups) = (Vec::new(), Vec::new());
        for Self { path, replace, destination } in files {
            if let Destination::Temporary { file, target } = destination {
                file.inner.as_file().sync_all().map_err(|error| refused(path, &error))?;
                let (file, cleanup) = file.into_parts();
                complete.push((path, replace, file, target));
                cleanups.push(cleanup);
            }
        }
        shutdown::uninterrupted(|| {
            let mut placed: Vec<(PathBuf, Option<TempPath>)> = Vec::new();
            let count = complete.len();
            let result = complete.into_iter().try_for_each(|(path, replace, file, target)| {
                let may_be_undone = replace && placed.len() + 1 < count && target.exists();
                let earlier =
                    may_be_undone.then(|| set_aside(&target)).transpose().map_err(|error| refused(path, &error))?;
                let kept = if replace { file.persist(&target) } else { file.persist_noclobber(&target) };
                if kept.is_ok() || earlier.is_some() {
                    placed.push((target, earlier));
                }
                kept.map(drop).map_err(|failed| match failed.error.kind() {
                    ErrorKind::AlreadyExists => taken(path),
                    _ => refused(path, &failed.error),
                })
            });
            for (target, earlier) in placed.into_iter().filter(|_| result.is_err()) {
                match earlier.map(|earlier| earlier.persist(&target)) {
                    // Under its temporary name, it is at least not lost.
                    Some(Err(failed)) => drop(failed.path.keep()),
                    Some(Ok(())) => {}
                    None => drop(std::fs::remove_file(&target)),
                }
            }
            result
        })
    }
}

/// Gives a file a second name, under which it outlasts being replaced. Some file systems have no links.
fn set_aside(target: &Path) -> std::io::Result<TempPath> {
    let link = |aside: &Path| match std::fs::hard_link(target, aside) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => std::fs::rename(target, aside),
        linked => linked,
    };
    Ok(tempfile::Builder::new().prefix(".rowcall-").make_in(folder_of(target), link)?.into_temp_path())
}

pub fn write_file<T>(path: &Path, replace: bool, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let mut pending = Pending::create(path, replace)?;
    let filled = fill(pending.file())?;
    Pending::keep_all(vec![pending]).map(|()| filled)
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
