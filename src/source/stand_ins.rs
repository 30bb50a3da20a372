//! Finds values that were not read as they were meant: stand-ins for NULL, and times that Polars can't hold.

use polars::prelude::IntoColumn;

use super::columnar::as_held;
use super::file::Content;
use super::files::FileSource;
use super::table::Source;
use super::values::to_values;
use crate::error::Result;
use crate::runtime::Progress;

impl FileSource {
    /// `read.null_values` lists texts, and a number or a date has more spellings than one.
    pub(super) fn respelled_null(&self, position: usize, progress: &Progress) -> Result<Option<String>> {
        let (field, parsed) = (&self.fields[position], self.columns.get(position).and_then(|column| column.parsed()));
        let listed = as_held(self.spellings.stand_ins(field), field);
        if listed.is_empty() || !parsed.is_some_and(|decided| decided.may_respell_a_null()) {
            return Ok(None);
        }
        for part in 0..self.parts.len() {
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

    pub(super) fn lost_time(&self, position: usize, progress: &Progress) -> Result<Option<String>> {
        for (file, name) in self.opened.iter().zip(&self.file_names) {
            if let (Content::Columnar(table), Some(Some(own))) = (&file.content, file.columns.get(position))
                && table.has_time_outside_day(*own, progress)?
            {
                return Ok(Some(format!(
                    "'{}' in {name} has a time below 0, or of 24 hours or more, which is read as NULL; store it as a \
                     duration",
                    self.fields[position].name
                )));
            }
        }
        Ok(None)
    }
}
