//! The datasets that the paths on a command line stand for.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::naming;
use crate::error::{Error, Result, fail};
use crate::source::{format_of_name, is_local, is_table, on_any_date, without_query};

/// The comment on a path that has a date.
pub const ONE_LOAD: &str = "this is one date's load: use a glob, a variable or --path for later ones";

pub struct Input {
    pub name: String,
    /// Relative to the current folder.
    pub typed: String,
    /// Relative to the suite.
    pub path: String,
}

pub fn datasets(data: &[PathBuf], suite_file: &Path) -> Result<Vec<Input>> {
    let (mut names, mut seen) = (HashSet::new(), HashSet::new());
    let mut inputs = Vec::new();
    for path in data.iter().flat_map(|path| tables_in(path)).filter(|path| seen.insert(path.clone())) {
        let shown = path_in_suite(&path, suite_file)?;
        let (Some(typed), Some(shown)) = (path.to_str(), shown.to_str()) else {
            fail!("{}: a suite can't hold this name, which is not UTF-8", path.display(), help = "rename the file");
        };
        let whole = if is_local(typed) {
            std::path::absolute(&path).unwrap_or(path.clone())
        } else {
            without_query(typed).into()
        };
        let name = naming::unused(dataset_name(&whole), &mut names);
        inputs.push(Input { name, typed: typed.to_owned(), path: shown.to_owned() });
    }
    Ok(inputs)
}

/// A path from the command line as the suite must spell it. An absolute one stays as it is.
pub fn path_in_suite(path: &Path, suite_file: &Path) -> Result<PathBuf> {
    let folder = suite_file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let resolve = |path: &Path| path.canonicalize().map_err(|error| Error::io(path.display(), &error));
    let (here, folder) = (resolve(Path::new("."))?, resolve(folder)?);
    Ok(if path.is_absolute() || !is_local(&path.to_string_lossy()) {
        path.to_owned()
    } else {
        relative(&here, path, &folder)
    })
}

/// A folder is one table if its entries are partitions or numbered parts. Otherwise each entry is a table, or one
/// of its loads.
fn tables_in(path: &Path) -> Vec<PathBuf> {
    let name = |entry: &Path| entry.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if is_table(path) {
        return vec![path.to_owned()];
    }
    let holds_data = |entry: &PathBuf| {
        entry
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .any(|inner| format_of_name(&inner.path()).is_some() || name(&inner.path()).contains('='))
    };
    let mut entries: Vec<PathBuf> = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.retain(|entry| {
        let name = name(entry);
        !name.starts_with(['.', '_', '~'])
            && !name.ends_with(".schema.json")
            && (format_of_name(entry).is_some() || holds_data(entry) || is_table(entry))
    });
    entries.sort();
    let stem = |entry: &PathBuf| {
        name(entry).split(|character: char| character.is_ascii_digit() || character == '=').next().map(String::from)
    };
    let is_one_table = entries.iter().all(|entry| stem(entry) == stem(&entries[0]) && stem(entry) != Some(name(entry)));
    if is_one_table {
        return vec![path.to_owned()];
    }
    // Dated files of one name get a glob, which takes in later loads too.
    let glob = |entry: &PathBuf| {
        let is_plain = entry.is_file() && !entry.to_str()?.contains(['*', '?', '[']);
        on_any_date(&name(entry))
            .filter(|glob| is_plain && !glob.starts_with('?'))
            .map(|glob| entry.with_file_name(glob))
    };
    let globs = Vec::from_iter(entries.iter().map(glob));
    let of_entry = |(entry, glob): (&PathBuf, &Option<PathBuf>)| match glob {
        Some(own) if globs.iter().filter(|other| *other == glob).nth(1).is_some() => vec![own.clone()],
        _ => tables_in(entry),
    };
    entries.iter().zip(&globs).flat_map(of_entry).collect()
}

pub fn dataset_name(path: &Path) -> String {
    let parts = path
        .components()
        .rev()
        .filter_map(|part| if let Component::Normal(part) = part { part.to_str() } else { None });
    let stem = |part: &str| naming::slug(part.split(['*', '?', '.']).next().unwrap_or_default());
    let name = parts.filter(|part| !part.contains('=')).map(stem).find(|stem| !stem.is_empty() && stem != "part");
    match name {
        Some(name) if name.starts_with(|first: char| first.is_ascii_digit()) => format!("data_{name}"),
        name => name.unwrap_or_else(|| "data".to_owned()),
    }
}

/// `path`, which starts from `here`, as seen from `folder`. Both of those are free of links.
fn relative(here: &Path, path: &Path, folder: &Path) -> PathBuf {
    let mut whole = here.to_owned();
    let mut parts = path.components().filter(|part| *part != Component::CurDir).peekable();
    while parts.next_if_eq(&Component::ParentDir).is_some() {
        whole.pop();
    }
    whole.extend(parts);
    let shared = whole.iter().zip(folder).take_while(|(a, b)| a == b).count();
    let path: PathBuf = folder.iter().skip(shared).map(|_| "..".as_ref()).chain(whole.iter().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_from_the_file_or_the_folder_of_a_glob() {
        for (path, name) in
            [("/a/Raw Orders.csv.gz", "raw_orders"), ("/sales/day=*/*.csv", "sales"), ("/2025.csv", "data_2025")]
        {
            assert_eq!(dataset_name(Path::new(path)), name);
        }
    }

    #[test]
    fn paths_are_seen_from_the_suite() {
        assert_eq!(relative("/a/b".as_ref(), "./../c/t.csv".as_ref(), "/a/d/e".as_ref()), Path::new("../../c/t.csv"));
    }
}
