//! Signs that a folder of plain files also holds rows that its writer has deleted, replaced or never committed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::folders::Folders;

/// A longer list of a commit's files is not read.
const MOST_COMMIT_BYTES: usize = 16 << 20;

/// One for each kind of sign beside these files.
pub fn caveats(files: &[PathBuf], around: &dyn Folders) -> Vec<String> {
    let mut folders: BTreeMap<&Path, BTreeSet<String>> = BTreeMap::new();
    for file in files {
        folders.entry(file.parent().unwrap_or(file)).or_default().insert(name_of(file));
    }
    let signs: BTreeSet<&str> = folders.iter().filter_map(|(folder, read)| sign_in(folder, read, around)).collect();
    let caveat = |sign| {
        format!(
            "the files may hold deleted or uncommitted rows, since {sign}; check the table through a connection, or \
             export its rows to a file"
        )
    };
    let has_versions = has_hive_versions(folders.keys().copied(), around);
    signs.into_iter().chain(has_versions.then_some("Hive keeps several versions of them")).map(caveat).collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `read` has the names of the folder's files that are read.
fn sign_in(folder: &Path, read: &BTreeSet<String>, around: &dyn Folders) -> Option<&'static str> {
    let root = folder.ancestors().find(|folder| !name_of(folder).contains('='))?;
    if around.is_folder(&root.join("_spark_metadata")) {
        return Some("rowcall does not read the log in _spark_metadata");
    }
    if read.iter().any(|name| name.starts_with("ducklake-") && name.ends_with("-delete.parquet")) {
        return Some("DuckLake has delete files among them");
    }
    let names = around.names_in(folder);
    let is_unfinished = |id: &str| {
        let mark = format!("-tid-{id}-");
        !names.contains(&format!("_committed_{id}")) && read.iter().any(|name| name.contains(&mark))
    };
    if names.iter().filter_map(|name| name.strip_prefix("_started_")).any(is_unfinished) {
        return Some("a _started_ marker has no _committed_ one");
    }
    let mut commits = names.iter().filter(|name| name.starts_with("_committed_"));
    commits
        .any(|name| may_remove_any(&folder.join(name), read, around))
        .then_some("a _committed_ marker removes some of them")
}

fn may_remove_any(commit: &Path, read: &BTreeSet<String>, around: &dyn Folders) -> bool {
    let Some(Ok(text)) = around.start_of(commit, MOST_COMMIT_BYTES).map(String::from_utf8) else { return true };
    let Ok(commit) = serde_json::from_str::<serde_json::Value>(&text) else { return !text.trim().is_empty() };
    commit["removed"].as_array().into_iter().flatten().filter_map(|name| name.as_str()).any(|name| read.contains(name))
}

/// A transactional table has folders of deletions, and after a compaction both the old rows and the new.
fn has_hive_versions<'a>(folders: impl Iterator<Item = &'a Path>, around: &dyn Folders) -> bool {
    // The first and last write that a folder holds. Their numbers have seven digits or more.
    let writes = |name: &str| -> Option<(u64, u64)> {
        let (kind, rest) = name.trim_start_matches("delete_").split_once('_')?;
        let mut numbers = rest.split('_').map(|part| part.parse::<u64>().ok().filter(|_| part.len() >= 7));
        match kind {
            "base" => Some((0, numbers.next()??)),
            "delta" => Some((numbers.next()??, numbers.next()??)),
            _ => None,
        }
    };
    let is_deletion = |name: &String| name.starts_with("delete_delta_");
    let versions = folders.filter(|folder| writes(&name_of(folder)).is_some() || is_deletion(&name_of(folder)));
    versions.filter_map(Path::parent).collect::<BTreeSet<_>>().into_iter().any(|table| {
        let names = around.names_in(table);
        let ranges = Vec::from_iter(names.iter().filter_map(|name| writes(name)).collect::<BTreeSet<_>>());
        names.iter().any(is_deletion) || ranges.windows(2).any(|pair| pair[1].0 <= pair[0].1)
    })
}
