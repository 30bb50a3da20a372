//! Finds what stands for NULL in a column of text files, but was read as a value.

use polars::prelude::IntoColumn;

use super::columnar::as_held;
use super::files::FileSource;
use super::table::Source;
use super::values::to_values;
use crate::error::Result;
use crate::runtime::Progress;

impl FileSource {
    /// `read.null_values` lists texts, and a number or a date has more spellings than one.
    pub(super) fn respelled_null(&self, position: usize, progress: &Progress) -> Result<Option<String>> {
        let field = &self.fields[position];
        let is_parsed = self.columns.get(position).is_some_and(|column| column.parsed().is_some());
        let listed = as_held(self.spellings.stored_nulls(field), field);
        for part in (0..self.parts.len()).filter(|_| is_parsed && !listed.is_empty()) {
            progress.check()?;
            let distinct = self.read(part, &[position])?.columns()[0].as_materialized_series().unique()?;
            if to_values(&distinct.into_column(), field.ty)?.iter().any(|value| listed.contains(value)) {
                return Ok(Some(format!(
                    "'{}' has a value of read.null_values in another spelling, which is read as a value; list that \
                     spelling too",
                    field.name
                )));
            }
        }
        Ok(None)
    }
}
