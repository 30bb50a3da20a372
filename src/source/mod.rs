//! Files to Polars frames: detection, types, and parts that can be read in any order.

use std::path::Path;
use std::sync::Arc;

use polars::prelude::DataFrame;

use crate::error::Result;
use crate::outcome::Place;
use crate::plan::{Field, ReadOptions, Value};
use crate::watch::Watch;

/// A dataset's files, with their final types and row counts known.
pub struct Source {}

/// Consecutive rows of one file, few enough to hold in memory.
#[derive(Clone, Debug)]
pub struct Part {
    /// Among the rows of all files, from 0.
    pub first_row: u64,
    pub rows: usize,
    /// Among [`Source::files`].
    pub file: usize,
}

pub struct SourceFile {
    /// As the suite would name it.
    pub name: Arc<str>,
    /// Hive partition values, by position among the fields.
    pub partition: Vec<(usize, Value)>,
}

impl Source {
    /// `path` is a file, folder or glob, relative to `base`. Files whose Hive partition values `keep` turns down are
    /// not opened.
    pub fn open(
        _base: &Path,
        _path: &str,
        _options: &ReadOptions,
        _keep: &dyn Fn(&[(Field, Value)]) -> bool,
        _watch: &Watch,
    ) -> Result<Self> {
        todo!()
    }

    pub fn fields(&self) -> &[Field] {
        todo!()
    }

    pub fn notes(&self) -> &[String] {
        todo!()
    }

    pub fn files(&self) -> &[SourceFile] {
        todo!()
    }

    /// In order, and none of them empty.
    pub fn parts(&self) -> &[Part] {
        todo!()
    }

    /// These columns of one part, named as their fields, and of the part's height even when there are none.
    pub fn read(&self, _part: usize, _columns: &[usize]) -> Result<DataFrame> {
        todo!()
    }

    /// As [`Source::read`], but only these rows, which ascend and count from the part's first.
    pub fn read_rows(&self, _part: usize, _columns: &[usize], _rows: &[u32]) -> Result<DataFrame> {
        todo!()
    }

    pub fn place(&self, _index: u64) -> Place {
        todo!()
    }

    /// For [`crate::plan::Origin::Files`].
    pub fn duckdb_relation(&self) -> Result<String> {
        todo!()
    }
}
