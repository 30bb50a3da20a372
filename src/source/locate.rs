//! The files that a dataset's path names.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::bytes::{STANDARD_INPUT, is_pipe, is_standard_input};
use super::dead_rows;
use super::folders::{Disk, Selection, data_files, is_hidden};
use super::found::{DeltaPlace, FoundFile, FoundFiles, Located, Medium};
use super::remote::{self, Address, Listed, Object, is_url, without_query};
use super::table_format::{LoggedTable, TableFinder, TableFormat};
use crate::error::{Error, Result, fail};
use crate::plan::{Format, ReadOptions};
use crate::runtime::Progress;
use crate::text::nearest;

/// Whether it is a path on this machine, and so is relative to some folder.
pub fn is_local(path: &str) -> bool {
    path != STANDARD_INPUT && !is_url(path)
}

/// Whether the folder is, or lies in, a table that has a log.
pub fn is_table(folder: &Path) -> bool {
    TableFinder::new(&Disk).enclosing(folder).is_some()
}

pub fn locate(base: &Path, path: &str, options: &ReadOptions, progress: &Progress) -> Result<Located> {
    if is_standard_input(path) {
        return Ok(one_file(path, STANDARD_INPUT, Medium::Pipe));
    }
    if !is_url(path) {
        return on_disk(base, path, options);
    }
    let Address::Bucket { cloud, root, key } = Address::parse(path)? else {
        if without_query(path).contains('*') {
            fail!("{}: a web server does not list its files", without_query(path), help = "name one file");
        }
        return Ok(one_file(without_query(path), without_query(path), Medium::Web(path.to_owned())));
    };
    progress.begin(format!("listing {path}"), 0);
    let (mut notes, mut caveats) = (Vec::new(), Vec::new());
    let listed = remote::locate((cloud, root, key), options, progress, (&mut notes, &mut caveats));
    Ok(match listed.map_err(|error| error.within(path))? {
        Listed::Delta(store, root, selection) => Located::Delta(DeltaPlace {
            name: root.to_string_lossy().into_owned(),
            root,
            store: Some(store),
            selection,
        }),
        Listed::Objects(objects, is_many) => {
            let has_partitions =
                is_many || options.replaced_path.as_deref().is_some_and(|own| is_collection(base, own));
            let found = |object: Object| FoundFile {
                name: object.url(),
                absolute: object.url().into(),
                partition_path: if has_partitions { object.key.as_ref().into() } else { PathBuf::new() },
                medium: Medium::Bucket(object),
            };
            Located::Files(FoundFiles {
                files: objects.into_iter().map(found).collect(),
                notes,
                caveats,
                ..FoundFiles::default()
            })
        }
    })
}

fn one_file(name: &str, absolute: &str, medium: Medium) -> Located {
    let file = FoundFile { name: name.to_owned(), absolute: absolute.into(), partition_path: PathBuf::new(), medium };
    Located::Files(FoundFiles { files: vec![file], ..FoundFiles::default() })
}

fn on_disk(base: &Path, path: &str, options: &ReadOptions) -> Result<Located> {
    let base = if base.as_os_str().is_empty() { Path::new(".") } else { base };
    let base = base.canonicalize().map_err(|error| Error::io(base.display(), &error))?;
    let whole = base.join(path);
    let is_file = whole.exists() && !whole.is_dir();
    let mut located = FoundFiles::default();
    let paths = if is_file {
        located.caveats.extend(TableFinder::new(&Disk).enclosing(&whole).map(|table| table.caveat()));
        vec![whole]
    } else {
        let matches = if whole.is_dir() { vec![whole] } else { expand(&base, path)? };
        if let Some(place) = delta_table(&base, path, &matches)? {
            return Ok(Located::Delta(place));
        }
        collection(&base, (path, matches), options.format, &mut located)?
    };
    let replaced = options.replaced_path.as_deref();
    let has_partitions = !is_file || replaced.is_some_and(|own| is_collection(&base, own));
    let found = |file: PathBuf| {
        let relative = file.strip_prefix(&base).unwrap_or(&file);
        let shown = if Path::new(path).is_relative() { relative } else { &file };
        // `--path` is made absolute, but the folders above the suite's are no partitions.
        let partitioned = if replaced.is_some_and(|own| Path::new(own).is_relative()) { relative } else { shown };
        FoundFile {
            name: if is_file { path.to_owned() } else { shown.to_string_lossy().into_owned() },
            medium: if is_file && is_pipe(&file) { Medium::Pipe } else { Medium::Disk },
            absolute: tidied(&file),
            partition_path: if has_partitions { partitioned.to_owned() } else { PathBuf::new() },
        }
    };
    Ok(Located::Files(FoundFiles { files: paths.into_iter().map(found).collect(), ..located }))
}

/// The Delta table in which all that a folder or a glob names lies, if any of it lies in one.
fn delta_table(base: &Path, path: &str, matches: &[PathBuf]) -> Result<Option<DeltaPlace>> {
    let mut finder = TableFinder::new(&Disk);
    let places = matches
        .iter()
        .filter_map(|found| if found.is_dir() || found.is_symlink() { Some(&**found) } else { found.parent() });
    let mut tables = places.collect::<BTreeSet<_>>().into_iter().filter_map(|place| finder.enclosing(place));
    let Some(table) = tables.find(|table| table.format == TableFormat::Delta) else { return Ok(None) };
    let resolved = |path: &Path| path.canonicalize().map_err(|error| Error::io(path.display(), &error));
    let whole = base.join(path);
    let (fixed, pattern) = split_glob(base, &whole);
    let mut selection = Selection::new(&resolved(fixed)?, &pattern)?;
    selection.on_disk = matches.iter().map(|found| resolved(found)).collect::<Result<_>>()?;
    if !selection.on_disk.iter().all(|found| found.starts_with(&table.root)) {
        return Err(table.refusal());
    }
    let name = table.root.strip_prefix(base).ok().filter(|_| Path::new(path).is_relative()).unwrap_or(&table.root);
    Ok(Some(DeltaPlace { name: name.to_string_lossy().into_owned(), root: table.root, store: None, selection }))
}

/// The folders that exist are taken as they are, even with brackets in their names.
fn split_glob<'a>(base: &'a Path, whole: &'a Path) -> (&'a Path, String) {
    let fixed = whole.ancestors().find(|folder| folder.is_dir()).unwrap_or(base);
    (fixed, whole.strip_prefix(fixed).unwrap_or(whole).to_string_lossy().into_owned())
}

/// Whether the path is a folder or a glob. It need not exist, as `--path` may stand in for it.
fn is_collection(base: &Path, path: &str) -> bool {
    match base.join(path).metadata() {
        Ok(metadata) => metadata.is_dir(),
        Err(_) => path.contains(['*', '?', '[']) || !path.is_empty() && Path::new(path).extension().is_none(),
    }
}

/// The data files of a folder or a glob, in name order.
fn collection(
    base: &Path,
    (path, matches): (&str, Vec<PathBuf>),
    wanted: Option<Format>,
    FoundFiles { notes, caveats, empty_folders, .. }: &mut FoundFiles,
) -> Result<Vec<PathBuf>> {
    let whole = base.join(path);
    let (is_folder, mut finder) = (whole.is_dir(), TableFinder::new(&Disk));
    if let Some(table) = finder.enclosing(&whole).filter(|_| is_folder) {
        return Err(table.refusal());
    }
    let (mut paths, mut inside, mut visited) = (Vec::new(), Vec::new(), HashSet::new());
    for found in matches {
        if found.is_dir() { walk(&found, &mut visited, &mut inside, empty_folders)? } else { paths.push(found) }
    }
    // Before the formats are compared, since a table's log is in another one.
    let places =
        paths.iter().chain(&inside).filter_map(|file| if file.is_symlink() { Some(&**file) } else { file.parent() });
    for place in places.collect::<BTreeSet<_>>() {
        match finder.enclosing(place) {
            Some(table) if table.format == TableFormat::Delta => return Err(table.refusal()),
            Some(table) if !caveats.contains(&table.caveat()) => caveats.push(table.caveat()),
            _ => {}
        }
    }
    paths.extend(data_files(inside, wanted, &Disk, notes, caveats).map_err(|error| error.within(path))?);
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        fail!(
            "{path} holds no data files",
            help = "name a file, or a folder of CSV, Parquet, Arrow, JSON or xlsx files"
        );
    }
    caveats.extend(dead_rows::caveats(&paths, &Disk));
    Ok(paths)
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
    let whole = base.join(path);
    let (fixed, rest) = split_glob(base, &whole);
    if !rest.contains(['*', '?', '[']) {
        let siblings: Vec<String> = (fixed.read_dir().into_iter().flatten().flatten())
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        match nearest(rest.split('/').next().unwrap_or_default(), siblings.iter().map(String::as_str)) {
            Some(name) => fail!("{path}: no such file in {}", fixed.display(), help = "did you mean '{name}'?"),
            None => fail!("{path}: no such file in {}", fixed.display(), help = "a path is relative to the suite file"),
        }
    }
    // To the glob crate a last `**` is only the folders inside. Their parent is searched at every depth anyway.
    let rest =
        if Path::new(&*rest).ends_with("**") { rest.trim_end_matches('/').trim_end_matches('*') } else { &*rest };
    let pattern = Path::new(&glob::Pattern::escape(&fixed.to_string_lossy())).join(rest);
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

fn walk(
    folder: &Path,
    visited: &mut HashSet<PathBuf>,
    files: &mut Vec<PathBuf>,
    empty: &mut Vec<PathBuf>,
) -> Result<()> {
    let refused = |error: std::io::Error| Error::io(folder.display(), &error);
    if !visited.insert(folder.canonicalize().map_err(refused)?) {
        return Ok(());
    }
    if let Some(table) = LoggedTable::at(folder, &Disk) {
        return Err(table.refusal());
    }
    let before = files.len() + empty.len();
    for entry in folder.read_dir().map_err(refused)? {
        let entry = entry.map_err(refused)?;
        match entry.path() {
            _ if is_hidden(&entry.file_name().to_string_lossy()) => {}
            path if path.is_dir() => walk(&path, visited, files, empty)?,
            path => files.push(path),
        }
    }
    empty.extend((files.len() + empty.len() == before).then(|| folder.to_owned()));
    Ok(())
}
