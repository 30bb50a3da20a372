//! The files that make up a suite: its own, and those that `include` joins to it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::check::canonical;
use super::format;
use crate::error::Result;
use crate::yaml::{self, Item, Node};

pub struct SuiteFile {
    pub path: PathBuf,
    /// Its folder, as seen from that of the suite's own file.
    pub folder: PathBuf,
    name: String,
    node: Node,
    /// The position of the file that includes it.
    parent: Option<usize>,
}

/// The suite's own file comes first, and each file before those that it includes.
pub struct SuiteFiles(pub Vec<SuiteFile>);

impl SuiteFile {
    fn parse(text: &str, path: &Path, folder: PathBuf, parent: Option<usize>) -> Result<Self> {
        let name = path.display().to_string();
        let node = yaml::parse(text, &name)?;
        let mut file = Self { path: path.to_owned(), folder, name, node, parent };
        let root = file.root();
        let Some(entries) = root.node.entries() else {
            return Err(root
                .invalid("this is not a suite, which starts with `version: 1` and `datasets:`")
                .with_help("`rowcall init FILE` writes one"));
        };
        if let Some(version) = root.get("version").filter(|version| version.node.text() != Some("1")) {
            let found = version.node.text().unwrap_or_default();
            return Err(version
                .invalid(format_args!("this rowcall reads suites of version 1, not '{found}'"))
                .with_help("upgrade it, or use `rowcall import` for another tool's file"));
        }
        // Keys that start with `x-` are the user's own, as a place for anchors.
        let entries = entries.iter().filter(|entry| !entry.key.starts_with("x-")).cloned().collect();
        file.node.content = yaml::Content::Map(entries);
        // An included file has the version of the one that includes it.
        let is_wanted =
            |key: &&yaml::Key| key.name != "version" || parent.is_none() || file.node.get("version").is_some();
        file.root().with_keys(format::SUITE.iter().filter(is_wanted))?;
        Ok(file)
    }

    pub fn root(&self) -> Item<'_> {
        Item { file: &self.name, name: "the suite", line: self.node.line, node: &self.node }
    }

    /// The files that one entry of `include` names, in order, relative to this file's folder.
    fn matching(&self, entry: &Item) -> Result<Vec<PathBuf>> {
        let (typed, folder) = (entry.text()?, self.path.parent().unwrap_or(Path::new("")));
        if folder.join(&typed).is_file() {
            return Ok(vec![typed.into()]);
        }
        let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(&typed);
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
        let found = glob::glob_with(&pattern.to_string_lossy(), options)
            .map_err(|error| entry.invalid(format_args!("'{typed}' is no valid glob: {}", error.msg)))?;
        let found = found.collect::<Result<Vec<_>, _>>().map_err(|error| entry.invalid(error))?;
        // The glob leaves out a leading `.`.
        let plain = PathBuf::from_iter(folder.components().filter(|part| *part != std::path::Component::CurDir));
        let relative =
            |path: &PathBuf| path.strip_prefix(folder).or(path.strip_prefix(&plain)).unwrap_or(path).to_owned();
        let files: Vec<PathBuf> = found.iter().filter(|path| path.is_file()).map(relative).collect();
        if files.is_empty() {
            return Err(entry
                .invalid(format_args!("there is no file '{typed}' to include"))
                .with_help("name files or a glob such as checks/*.yaml, relative to this file"));
        }
        Ok(files)
    }
}

impl SuiteFiles {
    /// A file that is named twice, or that includes itself, is read once.
    pub fn read(text: &str, path: &Path) -> Result<Self> {
        let mut files = Self(vec![SuiteFile::parse(text, path, PathBuf::new(), None)?]);
        files.add_included(0, &mut HashSet::from_iter(path.canonicalize()))?;
        Ok(files)
    }

    fn add_included(&mut self, parent: usize, seen: &mut HashSet<PathBuf>) -> Result<()> {
        let file = &self.0[parent];
        let named = file
            .root()
            .get("include")
            .iter()
            .flat_map(Item::items)
            .map(|entry| file.matching(&entry))
            .collect::<Result<Vec<_>>>()?;
        let (on_disk, in_suite) = (file.path.parent().unwrap_or(Path::new("")).to_owned(), file.folder.clone());
        for relative in named.concat() {
            let path = on_disk.join(&relative);
            if seen.insert(path.canonicalize().unwrap_or(path.clone())) {
                let folder = in_suite.join(relative.parent().unwrap_or(Path::new("")));
                self.0.push(SuiteFile::parse(&yaml::read(&path)?, &path, folder, Some(parent))?);
                self.add_included(self.0.len() - 1, seen)?;
            }
        }
        Ok(())
    }

    /// The file, then the one that includes it, and so on.
    fn lineage(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |file| self.0[*file].parent)
    }

    /// A key that a file takes from the one that includes it, unless it has its own.
    pub fn inherited(&self, position: usize, key: &str) -> Option<Item<'_>> {
        self.lineage(position).find_map(|file| self.0[file].root().get(key))
    }

    /// A setting of the whole suite, from the first file that has it.
    pub fn setting<T>(&self, key: &str, read: impl FnOnce(&Item) -> Result<T>) -> Result<Option<T>> {
        self.0.iter().find_map(|file| file.root().get(key)).map(|item| read(&item)).transpose()
    }

    /// The entries of a map of names in all files, each with its file's position. A name may come again only with
    /// the same definition, or as a variable that an including file has set already.
    pub fn named(&self, key: &str) -> Result<Vec<(usize, Item<'_>)>> {
        let mut all: Vec<(usize, Item)> = Vec::new();
        for (position, file) in self.0.iter().enumerate() {
            let earlier = all.len();
            for item in file.root().read(key, Item::entries)?.unwrap_or_default() {
                let Some((other_file, other)) = all[..earlier].iter().find(|(_, other)| other.name == item.name) else {
                    all.push((position, item));
                    continue;
                };
                let is_replaced = key == "vars" && self.lineage(position).any(|file| file == *other_file);
                let is_same = key != "datasets" && canonical(item.node, &[]) == canonical(other.node, &[]);
                if !is_replaced && !is_same {
                    return Err(item
                        .invalid(format_args!(
                            "'{}' is among the {key} of {}:{} too",
                            item.name, other.file, other.line
                        ))
                        .with_help("rename one, or define it once"));
                }
            }
        }
        Ok(all)
    }
}
