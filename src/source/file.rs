//! One opened file of a dataset, whatever its format.

use std::path::PathBuf;
use std::time::Instant;

use super::bytes::Bytes;
use super::columnar::ColumnarTable;
use super::context::ReadContext;
use super::delimited::DelimitedTable;
use super::format::{self, Compression};
use super::found::{FoundFile, Medium};
use super::{archive, csv, json, remote, sqlite, xlsx};
use crate::error::Result;
use crate::plan::{Format, ReadOptions};

pub enum Content {
    Delimited(Box<DelimitedTable>),
    Columnar(Box<ColumnarTable>),
}

pub struct OpenFile {
    /// Or its URL.
    pub path: PathBuf,
    /// Why DuckDB can't be given that path.
    pub obstacle: Option<&'static str>,
    pub is_remote: bool,
    pub content: Content,
    pub compression: Option<Compression>,
    pub notes: Vec<String>,
    /// For each of the dataset's fields, its position among this file's columns.
    pub columns: Vec<Option<usize>>,
}

impl OpenFile {
    pub fn delimited(&self) -> Option<&DelimitedTable> {
        if let Content::Delimited(table) = &self.content { Some(table) } else { None }
    }

    /// `is_alone` says that the dataset has no other file.
    pub fn open(found: &FoundFile, bytes: Bytes, is_alone: bool, context: &ReadContext) -> Result<Self> {
        let (mut notes, started) = (Vec::new(), Instant::now());
        let member = archive::unpack(&bytes, &found.absolute, context, &mut notes)?;
        let is_member = member.is_some();
        let (bytes, path) = member.unwrap_or((bytes, found.absolute.clone()));
        let ((bytes, compression), path) = (format::unpack(bytes, context)?, path.as_path());
        let format = format::detect(&bytes, path, context, &mut notes)?;
        note_unused_options(format, context.options, &mut notes);
        if context.options.member.is_some() && !is_member {
            notes.push("read.member has no effect on what is no zip file".to_owned());
        }
        if format != Format::Parquet {
            bytes.prefetch_all();
        }
        let size = bytes.len();
        let content = match format {
            Format::Parquet | Format::Ipc => Content::Columnar(Box::new(ColumnarTable::open(
                bytes,
                format,
                compression.is_some(),
                context,
                &mut notes,
            )?)),
            Format::Csv => Content::Delimited(Box::new(csv::open(bytes, b',', context, &mut notes)?)),
            Format::Tsv => Content::Delimited(Box::new(csv::open(bytes, b'\t', context, &mut notes)?)),
            Format::Json | Format::JsonLines => {
                let is_lines = context.options.format.or(format::of_name(path)) == Some(Format::JsonLines);
                let kind = json::Kind { is_lines, is_alone };
                Content::Delimited(Box::new(json::open(bytes, kind, context, &mut notes)?))
            }
            Format::Sqlite => {
                let on_disk =
                    Some(path).filter(|_| matches!(found.medium, Medium::Disk) && !is_member && compression.is_none());
                Content::Delimited(Box::new(sqlite::open(bytes, on_disk, context, &mut notes)?))
            }
            Format::Xlsx => Content::Delimited(Box::new(xlsx::open(bytes, context, &mut notes)?)),
        };
        let (address, obstacle) = match &found.medium {
            _ if is_member => (None, Some("it is inside a zip file")),
            Medium::Pipe => (None, Some("it was read from a pipe")),
            Medium::Web(url) if remote::has_secret(url) => {
                (None, Some("its URL has a query, which may hold a credential"))
            }
            Medium::Web(url) => (url.split('#').next().map(PathBuf::from), None),
            Medium::Disk | Medium::Bucket(_) => (None, None),
        };
        let is_remote = matches!(found.medium, Medium::Bucket(_) | Medium::Web(_));
        let file = Self {
            path: address.unwrap_or(found.absolute.clone()),
            obstacle,
            is_remote,
            content,
            compression,
            notes,
            columns: Vec::new(),
        };
        log::debug!(
            "opened {} as {}{} in {:.1?}: {size} bytes, {} columns, {} rows",
            path.display(),
            format::name(format),
            compression.map_or(String::new(), |compression| format!(" in {compression:?}")),
            started.elapsed(),
            file.names().len(),
            file.part_rows().iter().sum::<usize>()
        );
        Ok(file)
    }

    pub fn names(&self) -> &[String] {
        match &self.content {
            Content::Delimited(table) => &table.names,
            Content::Columnar(columnar) => &columnar.names,
        }
    }

    pub fn caveats(&self) -> &[String] {
        match &self.content {
            Content::Delimited(table) => &table.caveats,
            Content::Columnar(_) => &[],
        }
    }

    pub fn part_rows(&self) -> Vec<usize> {
        match &self.content {
            Content::Delimited(table) => table.part_rows(),
            Content::Columnar(columnar) => columnar.part_rows(),
        }
    }
}

fn note_unused_options(format: Format, options: &ReadOptions, notes: &mut Vec<String>) {
    let is_delimited = matches!(format, Format::Csv | Format::Tsv);
    let has_rows = is_delimited || format == Format::Xlsx;
    let is_text = is_delimited || matches!(format, Format::Json | Format::JsonLines);
    let idle = [
        ("delimiter", options.delimiter.is_some() && !is_delimited),
        ("quote", options.quote.is_some() && !is_delimited),
        ("escape", options.escape.is_some() && !is_delimited),
        ("encoding", options.encoding.is_some() && !is_text),
        ("header", options.header.is_some() && !has_rows),
        ("header_rows", options.header_rows.is_some() && !has_rows),
        ("skip_rows", options.skip_rows.is_some() && !has_rows),
        ("records", options.records.is_some() && !matches!(format, Format::Json | Format::JsonLines)),
        ("table", options.table.is_some() && format != Format::Sqlite),
        ("sheet", options.sheet.is_some() && format != Format::Xlsx),
    ];
    for (option, _) in idle.iter().filter(|(_, is_idle)| *is_idle) {
        notes.push(format!("read.{option} has no effect on {} files", format::name(format)));
    }
}
