//! The files that a dataset's path names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::format;
use crate::error::{Error, Result, fail};
use crate::plan::Format;
use crate::text::nearest;

pub struct FoundFiles {
    /// In name order.
    pub files: Vec<FoundFile>,
    /// Whether the path is a folder or a glob.
    pub is_collection: bool,
    pub notes: Vec<String>,
}

pub struct FoundFile {
    /// As the suite would name it.
    pub name: String,
    pub absolute: PathBuf,
}

pub fn locate(base: &Path, path: &str, wanted: Option<Format>) -> Result<FoundFiles> {
    let base = if base.as_os_str().is_empty() { Path::new(".") } else { base };
    let base = base.canonicalize().map_err(|error| Error::io(base.display(), &error))?;
    let whole = base.join(path);
    if whole.exists() && !whole.is_dir() {
        let files = vec![FoundFile { name: path.to_owned(), absolute: tidied(&whole) }];
        return Ok(FoundFiles { files, is_collection: false, notes: Vec::new() });
    }
    if path.contains("://") {
        fail!("{path}: rowcall reads local files", help = "download it first, or use a connection");
    }
    let matches = if whole.is_dir() { vec![whole] } else { expand(&base, path)? };
    let (mut paths, mut inside, mut visited) = (Vec::new(), Vec::new(), HashSet::new());
    for found in matches {
        if found.is_dir() { walk(&found, &mut visited, &mut inside)? } else { paths.push(found) }
    }
    let mut notes = Vec::new();
    paths.extend(data_files(inside, wanted, &mut notes).map_err(|error| error.within(path))?);
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        fail!(
            "{path} holds no data files",
            help = "name a file, or a folder of CSV, Parquet, Arrow, JSON or xlsx files"
        );
    }
    let found = |file: PathBuf| {
        let shown = file.strip_prefix(&base).ok().filter(|_| Path::new(path).is_relative()).unwrap_or(&file);
        FoundFile { name: shown.to_string_lossy().into_owned(), absolute: tidied(&file) }
    };
    Ok(FoundFiles { files: paths.into_iter().map(found).collect(), is_collection: true, notes })
}

/// Without `.`, and without `..` where the folder can be resolved.
fn tidied(file: &Path) -> PathBuf {
    let climbs = file.components().any(|part| part == std::path::Component::ParentDir);
    let folder = file.parent().filter(|_| climbs).and_then(|folder| folder.canonicalize().ok());
    match (folder, file.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => file.components().collect(),
    }
}

fn expand(base: &Path, path: &str) -> Result<Vec<PathBuf>> {
    // The folders that exist are taken as they are, even with brackets in their names.
    let whole = base.join(path);
    let fixed = whole.ancestors().find(|folder| folder.is_dir()).unwrap_or(base);
    let rest = whole.strip_prefix(fixed).unwrap_or(&whole).to_string_lossy();
    if !rest.contains(['*', '?', '[']) {
        let siblings: Vec<String> = (fixed.read_dir().into_iter().flatten().flatten())
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        match nearest(rest.split('/').next().unwrap_or_default(), siblings.iter().map(String::as_str)) {
            Some(name) => fail!("{path}: no such file in {}", fixed.display(), help = "did you mean '{name}'?"),
            None => fail!("{path}: no such file in {}", fixed.display(), help = "a path is relative to the suite file"),
        }
    }
    let pattern = Path::new(&glob::Pattern::escape(&fixed.to_string_lossy())).join(&*rest);
    let matches = glob::glob(&pattern.to_string_lossy())
        .map_err(|error| Error::new(format!("{path} is no file, and no valid glob: {}", error.msg)))?;
    let asks_for_hidden = rest.split('/').any(|part| is_hidden(part) && part != "..");
    let mut found = Vec::new();
    for entry in matches {
        let entry = entry.map_err(|error| Error::io(error.path().display(), error.error()))?;
        let mut parts = entry.strip_prefix(fixed).unwrap_or(&entry).iter();
        if asks_for_hidden || !parts.any(|part| is_hidden(&part.to_string_lossy())) {
            found.push(entry);
        }
    }
    if found.is_empty() {
        fail!("{path} matches no file in {}", fixed.display(), help = "a glob is relative to the suite file");
    }
    Ok(found)
}

/// Dot-files, the markers and scratch folders of Spark and its like, and Excel's lock files.
fn is_hidden(name: &str) -> bool {
    const MARKERS: [&str; 7] =
        ["_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_started_", "_committed_", "_spark_metadata"];
    name.starts_with('.') || name.starts_with("~$") || MARKERS.iter().any(|marker| name.starts_with(marker))
}

fn walk(folder: &Path, visited: &mut HashSet<PathBuf>, files: &mut Vec<PathBuf>) -> Result<()> {
    let refused = |error: std::io::Error| Error::io(folder.display(), &error);
    if !visited.insert(folder.canonicalize().map_err(refused)?) {
        return Ok(());
    }
    if folder.join("_delta_log").is_dir() || folder.join("metadata/version-hint.text").is_file() {
        fail!(
            "{} is a Delta or Iceberg table, whose files also hold deleted rows",
            folder.display(),
            help = "check it through a connection, or name its files with a glob"
        );
    }
    for entry in folder.read_dir().map_err(refused)? {
        let entry = entry.map_err(refused)?;
        match entry.path() {
            _ if is_hidden(&entry.file_name().to_string_lossy()) => {}
            path if path.is_dir() => walk(&path, visited, files)?,
            path => files.push(path),
        }
    }
    Ok(())
}

/// Those of a folder's files that hold its table.
fn data_files(files: Vec<PathBuf>, wanted: Option<Format>, notes: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let family = |format| match format {
        Format::Tsv => Format::Csv,
        Format::JsonLines => Format::Json,
        other => other,
    };
    let family_of = |file: &PathBuf| format::of_name(file).map(family);
    let mut families: Vec<Format> = files.iter().filter_map(family_of).collect();
    families.sort_by_key(|family| format::name(*family));
    families.dedup();
    let chosen = match (wanted.map(family), &families[..]) {
        (Some(wanted), _) => Some(wanted).filter(|wanted| families.contains(wanted)),
        (None, [first, second, ..]) => fail!(
            "it holds both {} and {} files",
            format::name(*first),
            format::name(*second),
            help = "choose with a glob such as *.{}, or with read.format",
            format::name(*first)
        ),
        (None, _) => families.first().copied(),
    };
    // Hive and Athena write their files without an extension.
    let is_data = |file: &PathBuf| match chosen {
        Some(_) => family_of(file) == chosen,
        None => wanted.is_some() || file.extension().is_none_or(|extension| extension == "gz"),
    };
    let (data, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_data);
    let mut others: Vec<_> =
        others.iter().filter_map(|file| file.file_name()).map(|name| name.to_string_lossy()).collect();
    others.sort();
    if !others.is_empty() {
        notes.push(format!("other files in the folder are left out: {}", super::names::listed(&others)));
    }
    Ok(data)
}
