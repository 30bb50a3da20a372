//! Finds rows whose own column disagrees with the partition folder that overrides it.

use super::column::ColumnReading;
use super::file::Content;
use super::files::FileSource;
use super::typing::Decided;
use crate::error::Result;
use crate::plan::{Type, Value, Width, convert};
use crate::runtime::Progress;

impl FileSource {
    /// It reads that column of each file that has one.
    pub(super) fn overridden_values(&self, field: usize, progress: &Progress) -> Result<Option<String>> {
        let (name, ty) = (&self.fields[field].name, self.fields[field].ty);
        if !self.has_schema_per_file || self.partition_values[field].is_none() {
            return Ok(None);
        }
        let text = Decided::text(name);
        let as_text = ColumnReading::Parsed(Box::new(Decided::text(name)));
        for (index, part) in self.parts.iter().enumerate() {
            let (file, own_part) = (&self.opened[part.file], index - self.first_parts[part.file]);
            let Some(column) = file.names().iter().position(|own| own.eq_ignore_ascii_case(name)) else { continue };
            progress.check()?;
            let own = match &file.content {
                Content::Delimited(table) => table.read(own_part, &[(column, &text)], None, &self.spellings),
                Content::Columnar(table) => table.read(own_part, &[(column, &as_text, &[])], None, &self.spellings),
            };
            let (own, folders) = (own?.remove(0).unique()?, self.partition_value(field, part.file)?);
            // A cast to a date would drop the file's time of day.
            let ty = if ty == Type::Date { Type::Timestamp } else { ty };
            let (is_null, folders) = (folders.is_null(), convert::cast(&folders, ty, Width::Full));
            let agrees = |own: Option<&str>| match own {
                Some(own) => {
                    convert::cast(&Value::Text(own.to_owned()), ty, Width::Full).is_some_and(|own| Some(own) == folders)
                }
                None => is_null,
            };
            if !own.str()?.iter().all(agrees) {
                return Ok(Some(format!(
                    "'{name}' was taken from the folder's name, and {} has other values in its own column; rename one of them",
                    self.file_names[part.file]
                )));
            }
        }
        Ok(None)
    }
}
