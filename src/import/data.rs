//! Finds the file that holds each table.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use polars::prelude::Column;

use crate::error::{Result, fail};
use crate::plan::{Field, Format, ReadOptions, Type};
use crate::runtime::Progress;
use crate::source::NULL_MARK;
use crate::source::{FileSource, Source, format_of_name};
use crate::suggest::path_in_suite;

/// Where dbt keeps the made-up rows of unit tests.
const FIXTURES: &str = "tests/fixtures";
/// How far the search goes, in case it starts in a home folder.
const MOST_ENTRIES: usize = 50_000;
/// Where dbt and other tools keep copies and packages.
const SKIPPED: [&str; 4] = ["target", "dbt_packages", "node_modules", "venv"];

#[derive(Clone, Debug)]
pub struct DataFile {
    /// As the suite names it.
    pub path: String,
    pub search: Search,
    /// Whether its format leaves the types of its columns to be guessed.
    pub is_untyped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Search {
    Found,
    Missing,
    /// Several files or folders fit equally well.
    Ambiguous,
}

impl DataFile {
    pub fn exists(&self) -> bool {
        self.search == Search::Found
    }
}

/// A file, or a folder of parts or of Hive partitions.
struct Candidate {
    path: PathBuf,
    format: Format,
    /// In lower case and without extensions, as `orders.2025-12-01`.
    stem: String,
}

/// The default is empty, for tables that are no files.
#[derive(Default)]
pub struct DataFolder {
    folder: PathBuf,
    suite_file: PathBuf,
    candidates: Vec<Candidate>,
    /// By path, so that each file is read once.
    columns: HashMap<String, Option<Vec<Field>>>,
}

impl DataFolder {
    pub fn search(folder: &Path, suite_file: &Path) -> Result<Self> {
        if !folder.is_dir() {
            fail!("{} is not a folder", folder.display(), help = "--data names the one that holds the tables' files");
        }
        let (mut files, mut folders) = (Vec::new(), IndexMap::<PathBuf, Vec<usize>>::new());
        let mut pending = VecDeque::from([folder.to_owned()]);
        let mut budget = MOST_ENTRIES;
        while let Some(current) = pending.pop_front() {
            let mut paths: Vec<PathBuf> =
                current.read_dir().into_iter().flatten().flatten().take(budget).map(|it| it.path()).collect();
            budget -= paths.len();
            paths.sort();
            for path in paths {
                let name = lower_name(&path);
                if name.starts_with('.')
                    || path.is_dir() && (SKIPPED.contains(&name.as_str()) || path.ends_with(FIXTURES))
                {
                    continue;
                }
                if path.is_dir() {
                    pending.push_back(path);
                } else if let Some(format) = format_of_name(&path) {
                    let owner = path.ancestors().skip(1).find(|owner| !lower_name(owner).contains('='));
                    if let Some(owner) = owner.filter(|owner| *owner != folder) {
                        folders.entry(owner.to_owned()).or_default().push(files.len());
                    }
                    files.push(Candidate { stem: without_extensions(&name).to_owned(), path, format });
                }
            }
        }
        log::debug!("looked at {} entries under {}", MOST_ENTRIES - budget, folder.display());
        let mut candidates = Vec::new();
        for (path, own) in folders {
            let (stem, stems) = (lower_name(&path), own.iter().map(|file| files[*file].stem.as_str()));
            // Beside a file of the folder's name, the others are either more parts of it or other tables.
            let is_table = stems.clone().all(|file| file != stem)
                || own.iter().any(|file| files[*file].path.parent() != Some(&path))
                || own.len() > 1 && stems.clone().all(|file| file.starts_with(&stem));
            candidates.extend(is_table.then(|| Candidate { format: files[own[0]].format, path, stem }));
        }
        candidates.extend(files);
        Ok(Self { folder: folder.to_owned(), suite_file: suite_file.to_owned(), candidates, columns: HashMap::new() })
    }

    /// Only a file whose folder or name says that it is in this schema.
    pub fn find_in(&self, schema: &str, table: &str) -> DataFile {
        let (schema, name) = (schema.to_lowercase(), table.to_lowercase());
        let joined = ['_', '.'].map(|mark| format!("{schema}{mark}{name}"));
        self.best(table, |own| own.is_named(&name) && own.is_under(&schema) || joined.contains(&own.stem))
    }

    /// Only one whose folder says so. `stg_orders.csv` may be a table of its own.
    pub fn find_under(&self, schema: &str, table: &str) -> DataFile {
        let (schema, name) = (schema.to_lowercase(), table.to_lowercase());
        self.best(table, |own| own.is_named(&name) && own.is_under(&schema))
    }

    /// Keeps the file of a table that has no checks from being taken for another of its name.
    pub fn set_aside(&mut self, schema: &str, table: &str) {
        self.candidates.retain(|own| !(own.is_named(&table.to_lowercase()) && own.is_under(&schema.to_lowercase())));
    }

    pub fn find(&self, table: &str) -> DataFile {
        let name = table.to_lowercase();
        self.best(table, |own| own.is_named(&name))
    }

    /// A name without a further part comes first, and then the one nearest the top.
    fn best(&self, table: &str, fits: impl Fn(&Candidate) -> bool) -> DataFile {
        let rank =
            |own: &&Candidate| (own.stem.starts_with(&format!("{}.", table.to_lowercase())), own.path.iter().count());
        let fitting = || self.candidates.iter().filter(|own| fits(own));
        let Some(first) = fitting().min_by_key(rank) else { return self.missing(table, Search::Missing) };
        // One table may be there in two formats.
        let is_twin = |own: &Candidate| {
            own.stem == first.stem
                && own.path.parent() == first.path.parent()
                && own.path.is_dir() == first.path.is_dir()
        };
        if fitting().any(|own| rank(&own) == rank(&first) && !is_twin(own)) {
            return self.missing(table, Search::Ambiguous);
        }
        self.file(first.path.clone(), first.format, Search::Found)
    }

    pub fn missing(&self, table: &str, search: Search) -> DataFile {
        // A file of that name is another table's.
        let is_taken = self.candidates.iter().any(|own| own.path == self.folder.join(format!("{table}.csv")));
        let name = if is_taken { format!("{table}_not_found.csv") } else { format!("{table}.csv") };
        self.file(self.folder.join(name), Format::Csv, search)
    }

    fn file(&self, path: PathBuf, format: Format, search: Search) -> DataFile {
        // If the suite's folder can't be found, writing the suite says so.
        let path = path_in_suite(&path, &self.suite_file).unwrap_or(path).to_string_lossy().into_owned();
        DataFile { path, search, is_untyped: matches!(format, Format::Csv | Format::Tsv) }
    }

    /// The first few distinct values of that text column, or of any, that pass the test.
    pub fn texts(&self, file: &DataFile, column: Option<&str>, test: impl Fn(&str) -> bool) -> Vec<String> {
        const MOST: usize = 20;
        let Some(source) = self.open(file, &ReadOptions::default()) else { return Vec::new() };
        let is_wanted = |field: &Field| field.ty == Type::Text && column.is_none_or(|name| name == field.name);
        let texts = Vec::from_iter((0..source.fields().len()).filter(|at| is_wanted(&source.fields()[*at])));
        let mut found = IndexSet::new();
        for frame in (0..source.parts().len()).filter_map(|part| source.read(part, &texts).ok()) {
            let values = frame.columns().iter().flat_map(Column::str).flat_map(|texts| texts.iter().flatten());
            for text in values.filter(|text| test(text)) {
                found.insert(text.to_owned());
                if found.len() == MOST {
                    return Vec::from_iter(found);
                }
            }
        }
        Vec::from_iter(found)
    }

    /// Whether a column of numbers or dates has empty fields, which can only be NULLs.
    pub fn has_empty_values(&self, file: &DataFile) -> bool {
        let Some(source) = self.open(file, &ReadOptions::default()) else { return false };
        let is_typed = |at: &usize| !matches!(source.fields()[*at].ty, Type::Text | Type::Null);
        let typed = Vec::from_iter((0..source.fields().len()).filter(is_typed));
        let mut frames = (0..source.parts().len()).filter_map(|part| source.read(part, &typed).ok());
        frames.any(|frame| frame.columns().iter().any(|column| column.null_count() > 0))
    }

    pub fn ends_in_empty_rows(&self, file: &DataFile) -> bool {
        let rows = |keep_empty_rows| {
            let source = self.open(file, &ReadOptions { keep_empty_rows, ..ReadOptions::default() })?;
            Some(source.parts().iter().map(|part| part.rows).sum::<usize>())
        };
        file.is_untyped && rows(true) > rows(false)
    }

    fn open(&self, file: &DataFile, options: &ReadOptions) -> Option<FileSource> {
        let base = file.exists().then(|| self.suite_file.parent().unwrap_or(Path::new("")));
        FileSource::open(base?, &file.path, options, &|_| true, &Progress::default()).ok()
    }

    pub fn columns(&mut self, file: &DataFile) -> Option<Vec<Field>> {
        if !file.exists() {
            return None;
        }
        if !self.columns.contains_key(&file.path) {
            let null_values = Vec::from_iter(file.is_untyped.then(|| NULL_MARK.to_owned()));
            let source = self.open(file, &ReadOptions { null_values, ..ReadOptions::default() });
            self.columns.insert(file.path.clone(), source.map(|source| source.fields().to_vec()));
        }
        self.columns[&file.path].clone()
    }
}

impl Candidate {
    fn is_under(&self, folder: &str) -> bool {
        self.path.parent().is_some_and(|own| lower_name(own) == folder)
    }

    fn is_named(&self, table: &str) -> bool {
        self.stem.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// Without that of its format, and any of a compression before or after it.
fn without_extensions(mut name: &str) -> &str {
    const COMPRESSIONS: [&str; 6] = ["gz", "gzip", "zst", "zstd", "snappy", "zip"];
    while let Some((stem, last)) = name.rsplit_once('.')
        && (COMPRESSIONS.contains(&last) || format_of_name(Path::new(&format!("file.{last}"))).is_some())
    {
        name = stem;
    }
    name
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
