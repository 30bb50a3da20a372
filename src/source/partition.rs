//! Hive partitions: the `key=value` folders on a file's path, as fields.

use std::path::Path;

use indexmap::IndexSet;
use polars::prelude::Series;

use super::context::ReadContext;
use super::delimited::NULL_MARK;
use super::found::FoundFile;
use super::typing::{Builder, Candidate, Cell, Quotes, Reading, Style, Tally, decide};
use crate::error::{Error, Result};
use crate::plan::{EmptyIsNull, Field, Storage, Type};

const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// What Hive, DuckDB and pandas name the folder of NULL, and what may as well be a value.
const NULL_WORDS: [&str; 7] = [NULL_MARK, "NULL", "null", "None", "nan", "NaT", "<NA>"];

#[derive(Default)]
pub struct Partitions {
    pub fields: Vec<Field>,
    /// For each field, its value in each file.
    pub columns: Vec<Series>,
    /// For each field, whether each file's path has it.
    pub is_in_file: Vec<Vec<bool>>,
    /// Whether DuckDB's `hive_partitioning` finds exactly these fields and values.
    pub suits_duckdb: bool,
}

impl Partitions {
    pub fn of(files: &[FoundFile], context: &ReadContext, notes: &mut Vec<String>) -> Result<Self> {
        let pairs: Vec<Vec<(String, String)>> = files.iter().map(|file| segments(&file.partition_path)).collect();
        let keys: IndexSet<String> = pairs.iter().flatten().map(|(key, _)| key.clone()).collect();
        let keys: Vec<String> = keys.into_iter().collect();
        let empty = match context.options.empty_is_null {
            Some(EmptyIsNull::None) => EmptyIsNull::Bare,
            _ => EmptyIsNull::All,
        };
        let style = Style { trim: context.options.trim == Some(true), empty, quotes: Quotes::Meaningless };
        let cells = |key: &'_ str| -> Vec<Cell> {
            let values = pairs
                .iter()
                .map(|pairs| pairs.iter().rfind(|(other, _)| other == key).map(|(_, value)| value.as_str()));
            values.map(|value| Cell::of(value.filter(|value| *value != HIVE_NULL), value == Some(""))).collect()
        };
        let candidate = |(key, forced): (&String, Option<Type>)| {
            let mut tally = Tally::default();
            tally.add(cells(key).into_iter(), 0, (context.spellings, style, forced));
            Candidate { name: key.clone(), tally, forced, has_blanks: false, has_semicolons: false, by_separator: None }
        };
        let candidates = keys.iter().zip(context.forced_types(&keys)).map(candidate).collect();
        let suits_duckdb = context.spellings.null_values.is_empty()
            && files.iter().zip(&pairs).all(|(file, pairs)| {
                let is_simple = |text: &str| {
                    (!style.trim || text.trim() == text)
                        && !text.is_empty()
                        && !text.eq_ignore_ascii_case("null")
                        && !text.contains(['=', '?', '\\'])
                };
                pairs.iter().map(|(key, _)| key).eq(&keys)
                    && segments(&file.absolute) == *pairs
                    && pairs.iter().all(|(key, value)| is_simple(value) && file.name.contains(key))
            });
        let has_key = |key: &String| pairs.iter().map(|pairs| pairs.iter().any(|(own, _)| own == key)).collect();
        let mut partitions = Self { suits_duckdb, is_in_file: keys.iter().map(has_key).collect(), ..Self::default() };
        for column in decide(candidates, context.spellings, &[], notes)? {
            let mut builder = Builder::new(&column, context.spellings, style, files.len());
            builder
                .extend(cells(&column.field.name).into_iter())
                .ok_or_else(|| Error::new("a folder's name is out of range"))?;
            partitions.columns.push(builder.finish());
            partitions.suits_duckdb &= column.reading == Reading::AsWritten && column.field.ty == Type::Text
                || column.is_castable() && matches!(column.field.ty, Type::Integer | Type::Date);
            let mut field = column.field;
            let is_a_folder = |word: &&str| pairs.iter().flatten().any(|own| own.0 == field.name && own.1 == *word);
            // Writers have a name of their own for NULL, so they may well mean the empty string.
            if field.ty == Type::Text && context.options.empty_is_null.is_none() && is_a_folder(&"") {
                field.caveat = Some(format!(
                    "the folder {}= is read as NULL; set read.empty_is_null to all if that is meant, or to none for the \
                     empty string",
                    field.name
                ));
            }
            if !column.is_declared && field.ty == Type::Text {
                let words = NULL_WORDS.into_iter().filter(is_a_folder).map(String::from).chain(column.missing_words);
                field.null_words = Vec::from_iter(IndexSet::<String>::from_iter(words));
                let values =
                    pairs.iter().flatten().filter(|(key, _)| *key == field.name).map(|(_, value)| value.as_str());
                if has_number_twice(&IndexSet::from_iter(values)) {
                    field.caveat = Some(format!(
                        "the folders of '{}' write one number with and without leading zeros; give it a type in read.types",
                        field.name
                    ));
                }
            }
            // The constants in DuckDB's SQL are instants already.
            field.storage = if matches!(field.storage, Storage::Local(_)) { Storage::Zoned } else { field.storage };
            partitions.fields.push(field);
        }
        Ok(partitions)
    }
}

/// As `07` and `7`.
fn has_number_twice(values: &IndexSet<&str>) -> bool {
    let mut seen = IndexSet::new();
    !values.iter().filter_map(|value| value.parse::<u64>().ok()).all(|number| seen.insert(number))
}

/// The keys and values of the folders on a file's path.
pub fn segments(file: &Path) -> Vec<(String, String)> {
    let folders = file.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
    folders.filter(|(key, _)| !key.is_empty()).map(|(key, value)| (unescaped(key), unescaped(value))).collect()
}

/// Undoes `%2F` and the like.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code =
            piece.get(..2).filter(|code| !code.starts_with('+')).and_then(|code| u8::from_str_radix(code, 16).ok());
        bytes.push(code.unwrap_or(b'%'));
        bytes.extend_from_slice(&piece.as_bytes()[if code.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}
