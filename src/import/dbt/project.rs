//! The folder of the project that a manifest belongs to.

use std::path::{Path, PathBuf};

pub const SETTINGS: &str = "dbt_project.yml";

pub fn folder(manifest: &Path) -> Option<PathBuf> {
    let manifest = std::path::absolute(manifest).unwrap_or(manifest.to_owned());
    manifest.ancestors().skip(1).take(3).find(|folder| folder.join(SETTINGS).is_file()).map(Path::to_owned)
}

/// The first file in dbt's usual folders that is newer than the manifest.
pub fn changed_since(manifest: &Path) -> Option<String> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let (project, compiled) = (folder(manifest)?, modified(manifest)?);
    let mut pending = Vec::from(["macros", "snapshots", "seeds", "tests", "models"].map(|name| project.join(name)));
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.is_symlink() {
            pending.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|end| end == "yml" || end == "yaml" || end == "sql")
            && modified(&path) > Some(compiled)
        {
            return Some(path.strip_prefix(&project).ok()?.display().to_string());
        }
    }
    None
}
