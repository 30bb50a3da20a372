//! One opened file of a dataset, whatever its format.

use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::columnar::Columnar;
use super::context::Context;
use super::delimited::Sheet;
use super::format;
use crate::error::Result;
use crate::plan::{Format, ReadOptions};

pub enum Content {
    Text(Box<Sheet>),
    Typed(Box<Columnar>),
}

pub struct File {
    pub path: PathBuf,
    pub content: Content,
    pub notes: Vec<String>,
    /// For each of the dataset's fields, its position among this file's columns.
    pub columns: Vec<Option<usize>>,
}

impl File {
    pub fn open(path: &Path, context: &Context) -> Result<Self> {
        let mut notes = Vec::new();
        let (bytes, packing) = format::unpack(Bytes::open(path)?, context)?;
        let format = format::detect(&bytes, path, context, &mut notes)?;
        note_idle_options(format, context.options, &mut notes);
        let content = match format {
            Format::Parquet | Format::Ipc => {
                Content::Typed(Box::new(Columnar::open(bytes, format, packing.is_some(), context, &mut notes)?))
            }
            _ => Content::Text(Box::new(Sheet::open(bytes, format, packing, context, &mut notes)?)),
        };
        Ok(Self { path: path.to_owned(), content, notes, columns: Vec::new() })
    }

    pub fn names(&self) -> &[String] {
        match &self.content {
            Content::Text(sheet) => &sheet.names,
            Content::Typed(columnar) => &columnar.names,
        }
    }

    pub fn part_rows(&self) -> Vec<usize> {
        match &self.content {
            Content::Text(sheet) => sheet.part_rows(),
            Content::Typed(columnar) => columnar.part_rows(),
        }
    }
}

fn note_idle_options(format: Format, options: &ReadOptions, notes: &mut Vec<String>) {
    let is_delimited = matches!(format, Format::Csv | Format::Tsv);
    let has_rows = is_delimited || format == Format::Xlsx;
    let is_text = is_delimited || matches!(format, Format::Json | Format::JsonLines);
    let idle = [
        ("delimiter", options.delimiter.is_some() && !is_delimited),
        ("encoding", options.encoding.is_some() && !is_text),
        ("header", options.header.is_some() && !has_rows),
        ("skip_rows", options.skip_rows.is_some() && !has_rows),
        ("sheet", options.sheet.is_some() && format != Format::Xlsx),
    ];
    for (option, _) in idle.iter().filter(|(_, is_idle)| *is_idle) {
        notes.push(format!("read.{option} has no effect on {} files", format::name(format)));
    }
}
