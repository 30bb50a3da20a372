//! The suite file, read and validated.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::plan::ReadOptions;
use crate::sql::print::Style;

/// What the command line changes in a suite.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub vars: Vec<(String, String)>,
    /// A dataset's name, and the path that replaces its own.
    pub paths: Vec<(String, String)>,
}

pub struct Suite {
    /// Paths in the suite are relative to its folder.
    pub file: PathBuf,
    pub style: Style,
    pub max_record_anomalies: usize,
    /// With the overrides applied.
    pub vars: Vec<(String, String)>,
    pub datasets: Vec<Dataset>,
    pub checks: Vec<Check>,
}

pub struct Dataset {
    pub name: String,
    /// With variables filled in. `None` for a warehouse's table.
    pub path: Option<String>,
    pub read: ReadOptions,
    pub vars_used: Vec<String>,
}

pub struct Check {
    pub id: String,
    /// Among the suite's datasets.
    pub dataset: usize,
    pub rule: &'static crate::rules::Rule,
    pub tags: Vec<String>,
    pub vars_used: Vec<String>,
}

impl Suite {
    /// `path` is a suite file, or a folder with a `rowcall.yaml`.
    pub fn load(_path: &Path, _overrides: &Overrides) -> Result<Self> {
        todo!()
    }

    /// `file` need not exist.
    pub fn parse(_text: &str, _file: &Path, _overrides: &Overrides) -> Result<Self> {
        todo!()
    }

    pub fn check_named(&self, _id: &str) -> Result<usize> {
        todo!()
    }

    /// The line of the file on which the check at this position starts.
    pub fn line_of(&self, _check: usize) -> usize {
        todo!()
    }
}
