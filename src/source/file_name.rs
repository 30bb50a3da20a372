//! A table with one more column, which names each row's file.

use std::sync::Arc;

use polars::prelude::{Column, DataFrame, Scalar, Series};

use super::{Part, Source};
use crate::error::{Error, Result};
use crate::plan::{Field, Table, Type, Value};
use crate::runtime::Progress;

pub struct WithFileName {
    inner: Arc<dyn Source>,
    fields: Vec<Field>,
}

impl WithFileName {
    pub fn new(inner: Arc<dyn Source>) -> Self {
        Self { fields: [inner.fields(), &[Field::new(Table::FILE_COLUMN, Type::Text)]].concat(), inner }
    }

    fn frame(
        &self,
        part: usize,
        columns: &[usize],
        read: impl FnOnce(&[usize]) -> Result<DataFrame>,
    ) -> Result<DataFrame> {
        let last = self.fields.len() - 1;
        let frame = read(&Vec::from_iter(columns.iter().copied().filter(|column| *column != last)))?;
        let mut all = frame.columns().to_vec();
        if let Some(position) = columns.iter().position(|column| *column == last) {
            let name = Scalar::from(polars::prelude::PlSmallStr::from(&**self.file_name(part)));
            all.insert(position, Column::new_scalar(Table::FILE_COLUMN.into(), name, frame.height()));
        }
        DataFrame::new(frame.height(), all).map_err(Error::internal)
    }
}

impl Source for WithFileName {
    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn parts(&self) -> &[Part] {
        self.inner.parts()
    }

    fn files(&self) -> &[Arc<str>] {
        self.inner.files()
    }

    fn read(&self, part: usize, columns: &[usize]) -> Result<DataFrame> {
        self.frame(part, columns, |own| self.inner.read(part, own))
    }

    fn read_rows(&self, part: usize, columns: &[usize], rows: &[u32]) -> Result<DataFrame> {
        self.frame(part, columns, |own| self.inner.read_rows(part, own, rows))
    }

    fn read_as_written(&self, part: usize, field: usize, rows: Option<&[u32]>) -> Result<Series> {
        self.inner.read_as_written(part, field, rows)
    }

    fn bounds(&self, part: usize, field: usize) -> Option<(Value, Value)> {
        self.inner.bounds(part, field)
    }

    fn cut_columns(&self) -> Vec<&str> {
        self.inner.cut_columns()
    }

    fn has_lost_digits(&self, name: &str, progress: &Progress) -> Result<bool> {
        self.inner.has_lost_digits(name, progress)
    }
}
