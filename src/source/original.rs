//! A part's columns as its file has them, for an export that must change nothing.

use polars::prelude::Series;

use super::file::{Content, OpenFile};
use super::shape::Shape;
use super::typing::{Decided, Spellings};
use crate::error::Result;
use crate::plan::Original;

pub struct Originals<'a> {
    pub shapes: &'a [Option<Shape>],
    pub files: &'a [OpenFile],
    pub file: usize,
    /// Among that file's parts.
    pub part: usize,
    pub rows: Option<&'a [u32]>,
}

impl Originals<'_> {
    /// `fields` are positions among the dataset's.
    pub fn read(&self, fields: &[usize], form: Original) -> Result<Vec<Option<Series>>> {
        let file = &self.files[self.file];
        let own: Vec<Option<usize>> = fields.iter().map(|field| own_column(file, *field)).collect();
        match (&file.content, form) {
            (Content::Delimited(table), Original::Text) => {
                let text = Decided::text("");
                let wanted = Vec::from_iter(own.iter().flatten().map(|column| (*column, &text)));
                // Without `read.null_values`, so that `NA` stays `NA`.
                let mut read = table.read(self.part, &wanted, self.rows, &Spellings::default())?.into_iter();
                Ok(own.iter().map(|column| column.and_then(|_| read.next())).collect())
            }
            (Content::Delimited(_), Original::Stored) => Ok(vec![None; fields.len()]),
            (Content::Columnar(table), _) => {
                own.iter().flatten().try_for_each(|column| table.require_writable(*column))?;
                let read = |(field, column): (&usize, Option<usize>)| match (column, form) {
                    (Some(column), Original::Text) => table.read_nanoseconds(self.part, column, self.rows),
                    (Some(column), Original::Stored) if self.is_stored_alike(*field) => {
                        table.read_stored(self.part, column, self.rows).map(Some)
                    }
                    _ => Ok(None),
                };
                fields.iter().zip(own).map(read).collect()
            }
        }
    }

    /// Whether every file has the field, in one type.
    fn is_stored_alike(&self, field: usize) -> bool {
        let stored = |file: &OpenFile| match &file.content {
            Content::Columnar(table) => table.stored_type(own_column(file, field)?),
            Content::Delimited(_) => None,
        };
        let own = stored(&self.files[self.file]);
        let is_renamed = self.shapes.get(field).is_some_and(|shape| shape.as_ref().is_some_and(has_other_stored_names));
        own.is_some() && !is_renamed && self.files.iter().all(|file| stored(file) == own)
    }
}

fn own_column(file: &OpenFile, field: usize) -> Option<usize> {
    file.columns.get(field).copied().flatten()
}

/// Whether a table's log calls some member otherwise than the files do.
fn has_other_stored_names(shape: &Shape) -> bool {
    let mut children = shape.children().iter();
    shape.element().is_some_and(has_other_stored_names)
        || children.any(|child| child.name != child.stored_name || has_other_stored_names(&child.shape))
}
