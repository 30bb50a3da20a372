//! Which of the files in a folder hold its table, on a disk or in a bucket.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::format;
use super::names::listed;
use crate::error::{Result, fail, invalid};
use crate::plan::Format;

/// What can be asked about the files round a dataset's. What can't be found out is taken to be absent.
pub trait Folders {
    fn is_folder(&self, path: &Path) -> bool;

    fn names_in(&self, folder: &Path) -> BTreeSet<String>;

    fn is_empty(&self, file: &Path) -> bool;

    /// Up to this many bytes.
    fn start_of(&self, file: &Path, length: usize) -> Option<Vec<u8>>;

    /// Without links.
    fn resolved(&self, path: &Path) -> Option<PathBuf>;
}

pub struct Disk;

impl Folders for Disk {
    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn names_in(&self, folder: &Path) -> BTreeSet<String> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn is_empty(&self, file: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.len() == 0)
    }

    fn start_of(&self, file: &Path, length: usize) -> Option<Vec<u8>> {
        let (file, mut start) = (file.is_file().then(|| std::fs::File::open(file).ok())??, Vec::new());
        file.take(length as u64).read_to_end(&mut start).ok().map(|_| start)
    }

    fn resolved(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }
}

/// The files that a folder or a glob names, among paths that need not be on a disk.
pub struct Selection {
    folder: PathBuf,
    /// From the folder on.
    pattern: Option<glob::Pattern>,
    /// What the path names on a disk, without links.
    pub on_disk: HashSet<PathBuf>,
}

impl Selection {
    /// An empty pattern selects the whole folder.
    pub fn new(folder: &Path, pattern: &str) -> Result<Self> {
        let parsed = glob::Pattern::new(pattern).map_err(|error| invalid!("it is no valid glob: {}", error.msg))?;
        Ok(Self {
            folder: folder.to_owned(),
            pattern: Some(parsed).filter(|_| !pattern.is_empty()),
            on_disk: HashSet::new(),
        })
    }

    pub fn is_all_of(&self, folder: &Path) -> bool {
        self.pattern.is_none() && self.folder == folder
    }

    /// Whether the glob names this very path.
    pub fn matches(&self, path: &Path) -> bool {
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let inner = path.strip_prefix(&self.folder).ok().filter(|inner| !inner.as_os_str().is_empty());
        self.pattern.as_ref().zip(inner).is_some_and(|(pattern, inner)| pattern.matches_path_with(inner, options))
    }

    /// Whether it names the path, or a folder round it.
    pub fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|outer| self.is_all_of(outer) || self.on_disk.contains(outer) || self.matches(outer))
    }
}

/// Dot-files, the markers and scratch folders of Spark and its like, and Excel's lock files.
pub fn is_hidden(name: &str) -> bool {
    const MARKERS: [&str; 7] =
        ["_SUCCESS", "_temporary", "_metadata", "_common_metadata", "_started_", "_committed_", "_spark_metadata"];
    name.starts_with('.') || name.starts_with("~$") || MARKERS.iter().any(|marker| name.starts_with(marker))
}

/// Those of a folder's files that hold its table.
pub fn data_files(
    files: Vec<PathBuf>,
    wanted: Option<Format>,
    folders: &dyn Folders,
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
        None => wanted.is_some() || file.extension().is_none_or(|extension| extension == "gz" || extension == "zip"),
    };
    let (data, others): (Vec<_>, Vec<_>) = files.into_iter().partition(is_data);
    let (harmless, unread): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|file| is_document(file) || folders.is_empty(file));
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

/// Documents, pictures, code and checksums. Anything else may be a part of the table.
pub fn is_document(file: &Path) -> bool {
    const STEMS: &str =
        "readme license licence notice changelog authors copying manifest makefile md5sums sha256sums thumbs desktop";
    const EXTENSIONS: &str = "md rst pdf doc docx html htm png jpg jpeg gif svg yaml yml toml ini cfg sql py r ipynb sh \
        crc md5 sha1 sha256 sha512 sig asc lock manifest metadata";
    let is_among = |part: Option<&std::ffi::OsStr>, words: &str| {
        part.is_some_and(|part| words.split(' ').any(|word| part.eq_ignore_ascii_case(word)))
    };
    is_among(file.file_stem(), STEMS) || is_among(file.extension(), EXTENSIONS)
}
