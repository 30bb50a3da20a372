//! The suite that already covers the data files named on the command line.

use std::path::{Path, PathBuf};

use super::common::Globals;
use crate::runtime::output::tell;
use crate::suite::Suite;

pub struct Covering {
    pub suite: Suite,
    /// The positions of the datasets with checks that read those files.
    pub datasets: Vec<usize>,
    /// For the user, who asked for files and gets a suite.
    pub notice: String,
}

/// It looks beside the first file, and then in the current folder, where suggested checks are saved.
pub fn covering(data: &[PathBuf], globals: &Globals) -> Option<Covering> {
    let files = data.iter().map(|path| path.canonicalize().ok()).collect::<Option<Vec<_>>>()?;
    let mut candidates = suites_in(data.first()?.parent()?);
    candidates.extend(suites_in(Path::new("")));
    let mut tried = std::collections::HashSet::new();
    candidates.into_iter().filter(|file| tried.insert(file.canonicalize().ok())).find_map(|file| {
        let unusable = |error: &_| tell(format_args!("warning: {} is not used: {error}", file.display()));
        let suite = globals.load(&file).inspect_err(unusable).ok()?;
        let readers =
            |file: &PathBuf| Vec::from_iter((0..suite.datasets.len()).filter(|index| reads(&suite, *index, file)));
        let each: Vec<Vec<usize>> = files.iter().map(readers).collect();
        let names = Vec::from_iter(data.iter().map(|path| path.display().to_string())).join(", ");
        let notice = format!("Using the checks in {}, which covers {names}", file.display());
        each.iter().all(|datasets| !datasets.is_empty()).then(|| Covering { datasets: each.concat(), suite, notice })
    })
}

/// Those with the usual name come first.
fn suites_in(folder: &Path) -> Vec<PathBuf> {
    let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| [".rowcall.yaml", ".rowcall.yml"].iter().any(|end| format!(".{name}").ends_with(end)));
    names.sort_by_key(|name| (!name.starts_with("rowcall."), name.clone()));
    names.into_iter().map(|name| folder.join(name)).collect()
}

/// A folder does not count, since its dataset may skip the file for its kind or its name.
fn reads(suite: &Suite, dataset: usize, file: &Path) -> bool {
    let Some(path) =
        suite.datasets[dataset].path().filter(|_| suite.checks.iter().any(|check| check.dataset == dataset))
    else {
        return false;
    };
    let is_file = |found: &Path| found.canonicalize().is_ok_and(|found| found == file);
    let pattern = Path::new(&glob::Pattern::escape(&suite.folder().to_string_lossy())).join(path);
    let mut matches = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
    is_file(&suite.folder().join(path)) || matches.any(|found| is_file(&found))
}
