//! Notices changes to the suite and its data files, for `--watch`.

use std::path::{Path, PathBuf};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use crate::error::{Result, invalid};

/// A file, folder or glob, split at the deepest folder that exists. Watching that folder also sees a file that is
/// replaced, as editors do, or that has yet to arrive.
struct WatchedPath {
    folder: PathBuf,
    rest: PathBuf,
}

impl WatchedPath {
    fn new(path: &Path) -> Option<Self> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
        let folder = path.ancestors().find(|folder| folder.is_dir())?;
        Some(Self { rest: path.strip_prefix(folder).ok()?.to_owned(), folder: folder.canonicalize().ok()? })
    }

    fn is_deep(&self) -> bool {
        self.rest.components().count() != 1
    }

    fn covers(&self, changed: &Path) -> bool {
        let Ok(inside) = changed.strip_prefix(&self.folder) else { return false };
        if inside == self.rest {
            return true;
        }
        // The store and editors' swap files are hidden, and a run must not set off the next.
        let hidden = inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let glob = self.rest.to_str().and_then(|rest| glob::Pattern::new(rest).ok());
        !hidden && (inside.starts_with(&self.rest) || glob.is_some_and(|glob| glob.matches_path(inside)))
    }
}

/// Calls `changed` for as long as the answer is kept.
pub fn watch(paths: &[PathBuf], changed: impl Fn() + Send + 'static) -> Result<RecommendedWatcher> {
    let refused = |error: notify::Error| invalid!("can't watch for changes: {error}", help = "press r to run again");
    let targets: Vec<WatchedPath> = paths.iter().filter_map(|path| WatchedPath::new(path)).collect();
    let mut folders = std::collections::BTreeMap::new();
    for target in &targets {
        *folders.entry(target.folder.clone()).or_default() |= target.is_deep();
    }
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let Ok(event) = event else { return };
        let covered = event.paths.iter().any(|path| targets.iter().any(|target| target.covers(path)));
        if covered && !event.kind.is_access() {
            changed();
        }
    })
    .map_err(refused)?;
    for (folder, deep) in folders {
        let mode = if deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        watcher.watch(&folder, mode).map_err(refused)?;
    }
    Ok(watcher)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_covers_its_own_files_and_never_the_store() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let covers =
            |target: &str, changed: &str| WatchedPath::new(&root.join(target)).unwrap().covers(&root.join(changed));
        assert!(covers("a.csv", "a.csv") && !covers("a.csv", "b.csv"));
        assert!(covers("day=*/*.csv", "day=1/a.csv") && !covers("day=*/*.csv", "day=1/a.txt"));
        assert!(covers(".", "new/a.csv") && !covers(".", ".rowcall/state.db"));
    }
}
