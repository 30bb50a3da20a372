//! The files that a dataset's path names.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::names::listed;
use super::table_format::{LoggedTable, TableFinder, TableFormat};
use super::{dead_rows, format};
use crate::error::{Error, Result, fail};
use crate::plan::{Format, ReadOptions};
use crate::text::nearest;

pub struct FoundFiles {
    /// In name order.
    pub files: Vec<FoundFile>,
    pub notes: Vec<String>,
    /// Why these files may not be all of the data, or may be more than it.
    pub caveats: Vec<String>,
}

pub struct FoundFile {
    /// As the suite would name it.
    pub name: String,
    pub absolute: PathBuf,
    /// The part of its path whose `key=value` folders are fields.
    pub partition_path: PathBuf,
}

pub fn locate(base: &Path, path: &str, options: &ReadOptions) -> Result<FoundFiles> {
    let base = if base.as_os_str().is_empty() { Path::new(".") } else { base };
    let base = base.canonicalize().map_err(|error| Error::io(base.display(), &error))?;
    let whole = base.join(path);
    let is_file = whole.exists() && !whole.is_dir();
    let (mut notes, mut caveats) = (Vec::new(), Vec::new());
    let paths = if is_file {
        caveats.extend(TableFinder::default().enclosing(&whole).map(|table| table.caveat()));
        vec![whole]
    } else {
        collection(&base, path, options.format, &mut notes, &mut caveats)?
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
            absolute: tidied(&file),
            partition_path: if has_partitions { partitioned.to_owned() } else { PathBuf::new() },
        }
    };
    Ok(FoundFiles { files: paths.into_iter().map(found).collect(), notes, caveats })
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
    path: &str,
    wanted: Option<Format>,
    notes: &mut Vec<String>,
    caveats: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
    let whole = base.join(path);
    if path.contains("://") {
        fail!("{path}: rowcall reads local files", help = "download it first, or use a connection");
    }
    let (is_folder, mut finder) = (whole.is_dir(), TableFinder::default());
    if let Some(table) = finder.enclosing(&whole).filter(|_| is_folder) {
        return Err(table.refusal());
    }
    let matches = if is_folder { vec![whole] } else { expand(base, path)? };
    let (mut paths, mut inside, mut visited) = (Vec::new(), Vec::new(), HashSet::new());
    for found in matches {
        if found.is_dir() { walk(&found, &mut visited, &mut inside)? } else { paths.push(found) }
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
    paths.extend(data_files(inside, wanted, notes, caveats).map_err(|error| error.within(path))?);
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        fail!(
            "{path} holds no data files",
            help = "name a file, or a folder of CSV, Parquet, Arrow, JSON or xlsx files"
        );
    }
    caveats.extend(dead_rows::caveats(&paths));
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
    if let Some(table) = LoggedTable::at(folder) {
        return Err(table.refusal());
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
fn data_files(
    files: Vec<PathBuf>,
    wanted: Option<Format>,
    notes: &mut Vec<String>,
    caveats: &mut Vec<String>,
) -> Result<Vec<PathBuf>> {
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
            help = "choose with a glob such as **/*.{}",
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
    let (harmless, unread): (Vec<_>, Vec<_>) = others.into_iter().partition(|file| holds_no_data(file));
    if !harmless.is_empty() {
        notes.push(format!("other files in the folder are left out: {}", listed(&sorted_names(&harmless))));
    }
    if !unread.is_empty() {
        caveats.push(format!(
            "files in the folder that may hold data are left out: {}; unpack or rename them to have them read, or \
             name the others with a glob",
            listed(&sorted_names(&unread))
        ));
    }
    Ok(data)
}

fn sorted_names(files: &[PathBuf]) -> Vec<String> {
    let mut names: Vec<String> =
        files.iter().filter_map(|file| file.file_name()).map(|name| name.to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// Empty files, documents, pictures, code and checksums. Anything else may be a part of the table.
fn holds_no_data(file: &Path) -> bool {
    const STEMS: &str =
        "readme license licence notice changelog authors copying manifest makefile md5sums sha256sums thumbs desktop";
    const EXTENSIONS: &str = "md rst pdf doc docx html htm png jpg jpeg gif svg yaml yml toml ini cfg sql py r ipynb sh \
        crc md5 sha1 sha256 sha512 sig asc lock manifest metadata";
    let is_among = |part: Option<&std::ffi::OsStr>, words: &str| {
        part.is_some_and(|part| words.split(' ').any(|word| part.eq_ignore_ascii_case(word)))
    };
    is_among(file.file_stem(), STEMS)
        || is_among(file.extension(), EXTENSIONS)
        || file.metadata().is_ok_and(|metadata| metadata.len() == 0)
}
