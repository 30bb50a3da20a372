//! Finds the file that holds each table.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::error::{Result, fail};
use crate::plan::{Field, Format, ReadOptions};
use crate::runtime::Progress;
use crate::source::{FileSource, Source, format_of_name};
use crate::suggest::path_in_suite;

/// How far the search goes, in case it starts in a home folder.
const MOST_ENTRIES: usize = 50_000;
/// Where dbt and other tools keep copies and packages.
const SKIPPED: [&str; 4] = ["target", "dbt_packages", "node_modules", "venv"];

#[derive(Clone, Debug)]
pub struct DataFile {
    /// As the suite names it.
    pub path: String,
    pub exists: bool,
    /// Whether it is not found because several folders have a file of its name.
    pub is_ambiguous: bool,
    /// Whether its format leaves the types of its columns to be guessed.
    pub is_untyped: bool,
}

/// The default is empty, for tables that are no files.
#[derive(Default)]
pub struct DataFolder {
    folder: PathBuf,
    suite_file: PathBuf,
    /// By table name in lower case, also as `folder/table`. Of two, the one nearer the top.
    found: HashMap<String, (PathBuf, Format)>,
    /// The names that two folders have, neither of them nearer the top.
    ambiguous: HashSet<String>,
    /// By path, so that each file is read once.
    columns: HashMap<String, Option<Vec<Field>>>,
}

impl DataFolder {
    pub fn search(folder: &Path, suite_file: &Path) -> Result<Self> {
        if !folder.is_dir() {
            fail!("{} is not a folder", folder.display(), help = "--data names the one that holds the tables' files");
        }
        let (mut files, mut folders) = (HashMap::new(), HashMap::new());
        let mut ambiguous = HashSet::new();
        let mut pending = VecDeque::from([folder.to_owned()]);
        let mut budget = MOST_ENTRIES;
        while let Some(current) = pending.pop_front() {
            let mut paths: Vec<PathBuf> =
                current.read_dir().into_iter().flatten().flatten().take(budget).map(|it| it.path()).collect();
            budget -= paths.len();
            paths.sort();
            for path in paths {
                let name = lower_name(&path);
                if name.starts_with('.') || path.is_dir() && SKIPPED.contains(&name.as_str()) {
                    continue;
                }
                if path.is_dir() {
                    pending.push_back(path);
                } else if let Some(format) = format_of_name(&path) {
                    // A folder of parts, or of Hive partitions, is a table too.
                    let owner = path.ancestors().skip(1).find(|owner| !lower_name(owner).contains('='));
                    if let Some(owner) = owner.filter(|owner| *owner != folder) {
                        folders.entry(lower_name(owner)).or_insert((owner.to_owned(), format));
                    }
                    let table = name.split('.').next().unwrap_or_default();
                    files.entry(format!("{}/{table}", lower_name(&current))).or_insert((path.clone(), format));
                    let (first, _) = files.entry(table.to_owned()).or_insert((path.clone(), format));
                    if first.parent() != path.parent() && first.iter().count() == path.iter().count() {
                        ambiguous.insert(table.to_owned());
                    }
                }
            }
        }
        log::debug!("looked at {} entries under {}", MOST_ENTRIES - budget, folder.display());
        files.retain(|name, _| !ambiguous.contains(name));
        folders.extend(files);
        Ok(Self {
            folder: folder.to_owned(),
            suite_file: suite_file.to_owned(),
            found: folders,
            ambiguous,
            columns: HashMap::new(),
        })
    }

    pub fn find(&self, table: &str) -> DataFile {
        let found = self.found.get(&table.to_lowercase()).cloned();
        let exists = found.is_some();
        let (path, format) = found.unwrap_or_else(|| (self.folder.join(format!("{table}.csv")), Format::Csv));
        // If the suite's folder can't be found, writing the suite says so.
        let path = path_in_suite(&path, &self.suite_file).unwrap_or(path).to_string_lossy().into_owned();
        let is_ambiguous = !exists && self.ambiguous.contains(&table.to_lowercase());
        DataFile { path, exists, is_ambiguous, is_untyped: matches!(format, Format::Csv | Format::Tsv) }
    }

    pub fn columns(&mut self, file: &DataFile) -> Option<Vec<Field>> {
        if !file.exists {
            return None;
        }
        let base = self.suite_file.parent().unwrap_or(Path::new(""));
        let read = || {
            let source =
                FileSource::open(base, &file.path, &ReadOptions::default(), &|_| true, &Progress::default()).ok()?;
            Some(source.fields().to_vec())
        };
        self.columns.entry(file.path.clone()).or_insert_with(read).clone()
    }
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
