//! Marks the fields whose NULLs or types their files leave in doubt. Each check decides whether that concerns it.

use std::sync::Arc;

use indexmap::IndexSet;

use super::column::ColumnReading;
use super::context::ReadContext;
use super::delimited::{FormatDetails, JsonColumn, NULL_MARK};
use super::file::{Content, OpenFile};
use super::names::quoted;
use super::typing::{Decided, Reading, Spellings, Tally};
use crate::error::invalid;
use crate::plan::{EmptyIsNull, Type, TypeIssue};

/// What programs write for a missing value.
const BY_PROGRAMS: [&str; 9] = ["NA", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "(null)", "None"];

/// For all the columns that were typed from text.
pub fn mark_blanks(columns: &mut [Decided], files: &[OpenFile], context: &ReadContext) {
    let quotes_everything = files.iter().filter_map(OpenFile::delimited).any(|table| table.quotes_everything);
    // In a sheet, a formula's "" looks like an empty cell, and is the only way for it to give no value.
    let has_sheet =
        files.iter().filter_map(OpenFile::delimited).any(|table| matches!(table.details, FormatDetails::Workbook(_)));
    let may_be_null = context.options.empty_is_null.is_none()
        && (has_sheet || !quotes_everything && quotes_its_nulls(columns, files));
    for Decided { field, tally, .. } in columns.iter_mut().filter(|own| own.reading == Reading::AsWritten) {
        // Had its values been read as the numbers or dates that they look like, "" would be NULL.
        let is_untyped =
            context.options.empty_is_null.is_none() && field.type_issue.as_ref().is_some_and(TypeIssue::is_ambiguous);
        field.blanks_may_be_null = (may_be_null || is_untyped) && tally.quoted_empty;
        field.blanks_unknown = quotes_everything.then(|| {
            invalid!(
                "the file quotes every field, so \"\" in {} may be a blank or a NULL",
                quoted(&field.name),
                help = "set read.empty_is_null to bare, all or none"
            )
        });
    }
}

/// A word that a program has written for missing numbers, it has also written for missing text.
pub fn mark_null_words(columns: &mut [Decided], context: &ReadContext) {
    let is_used = |word: &&str| columns.iter().flat_map(Decided::null_words).any(|own| own == *word);
    let in_use = Vec::from_iter(BY_PROGRAMS.into_iter().filter(is_used));
    // Text keeps its spaces, so a listed word with spaces round it is not NULL.
    let listed = context.options.null_values.iter().filter(|_| context.options.trim != Some(true));
    let listed = Vec::from_iter(listed.map(String::as_str).filter(|word| !word.trim().is_empty()));
    for column in columns {
        let own = Vec::from_iter(column.null_words().map(String::from));
        let Decided { field, tally, is_declared, .. } = column;
        let marks = tally.null_marks.iter().copied().filter(|mark| mark.ends_with(NULL_MARK) || !*is_declared);
        let others = own.iter().map(String::as_str).chain(in_use.iter().chain(&listed).copied());
        // Without any value, nothing shows that the column is one of numbers.
        let others = others.chain(tally.lone_missing_words().filter(|word| BY_PROGRAMS.contains(word)));
        let words = IndexSet::<&str>::from_iter(marks.chain(others.filter(|_| !*is_declared)));
        field.null_words.extend(words.into_iter().filter(|_| field.ty == Type::Text).map(String::from));
    }
}

/// The same for Parquet, as after pandas' `astype(str)`. Such a word sorts after numbers and dates, so the statistics
/// show it without any value being read.
pub fn mark_stored_null_words(
    columns: &mut [ColumnReading],
    forced: &[Option<Type>],
    files: &[OpenFile],
    context: &ReadContext,
) {
    let is_open = |position: &usize| forced[*position].is_none() && columns[*position].field().ty == Type::Text;
    let texts = Vec::from_iter((0..columns.len()).filter(is_open));
    let bounds = |file: &OpenFile, position: usize| match (&file.content, file.columns[position]) {
        (Content::Columnar(table), Some(own)) => table.text_bounds(own),
        _ => Vec::new(),
    };
    let all = files.iter().flat_map(|file| texts.iter().flat_map(move |position| bounds(file, *position)));
    let is_word = |text: &str| BY_PROGRAMS.contains(&text) && !context.spellings.is_null(text.as_bytes());
    let telling = all.filter(|[least, greatest]| is_word(greatest) && Tally::is_typed(least));
    let words = IndexSet::<String>::from_iter(telling.map(|[_, word]| word));
    for position in texts {
        columns[position].field_mut().null_words.extend(words.iter().cloned());
    }
}

/// As pandas does where it quotes all but numbers, and Python where a bare NULL would be a blank line.
fn quotes_its_nulls(columns: &[Decided], files: &[OpenFile]) -> bool {
    let texts = columns.iter().filter(|own| own.reading == Reading::AsWritten).count();
    // R quotes its text too, and writes a bare NA.
    let has_null_word = columns.iter().any(|own| own.tally.listed_null);
    let quotes_all_text = |file: &OpenFile| {
        let table = file.delimited()?;
        let FormatDetails::Csv(csv) = &table.details else { return None };
        // A footer is written by other rules. It is a short row, or one among many.
        let footers = table.scan.ragged.short_rows.max(u64::from(table.scan.rows > 10));
        let whole_rows = table.scan.rows.saturating_sub(footers);
        let quotes = |cells: usize| whole_rows > 0 && table.scan.seen.quoted_cells >= whole_rows * cells as u64;
        Some(quotes(table.names.len()) || csv.quotes_its_header && !has_null_word && quotes(texts))
    };
    let Some(of_each) = files.iter().map(quotes_all_text).collect::<Option<Vec<bool>>>() else { return false };
    let shows_it = |own: &Decided| own.tally.quoted_empty && (own.reading != Reading::AsWritten || columns.len() == 1);
    columns.iter().all(|own| !own.tally.bare_empty) && (!of_each.contains(&false) || columns.iter().any(shows_it))
}

/// Where JSON has values of another type in the column at this position.
pub fn mark_odd_json(
    column: &mut Decided,
    position: usize,
    (files, names): (&[OpenFile], &[Arc<str>]),
    context: &ReadContext,
) {
    let is_text = column.field.ty == Type::Text;
    let options = context.options;
    let allows_blanks = options.empty_is_null == Some(EmptyIsNull::All) || options.null_values.contains(&String::new());
    let is_typed = column.reading != Reading::AsWritten;
    for (file, name) in files.iter().zip(names).filter(|_| !column.is_declared) {
        let (Some(table), Some(own)) = (file.delimited(), file.columns[position]) else { continue };
        let FormatDetails::Json(json) = &table.details else { continue };
        let JsonColumn { has_nested, has_bare, has_nan, .. } = json.columns[own];
        let other = match () {
            () if is_text && has_nested => Type::Nested.name(),
            () if is_text && has_bare => "a number or a boolean",
            () if is_typed && !allows_blanks && table.tally(own).quoted_empty => "an empty string",
            () => continue,
        };
        column.field.narrower_in.get_or_insert_with(|| (name.to_string(), other));
        if let Some(caveat) = nan_among_text(&column.field.name, context.spellings).filter(|_| is_text && has_nan) {
            column.field.caveat = Some(caveat);
        }
    }
}

/// Python writes a bare NaN for a string that a DataFrame lacks.
pub fn nan_among_text(field: &str, spellings: &Spellings) -> Option<String> {
    (!spellings.is_null(b"NaN")).then(|| {
        format!("{} has NaN among its strings, which is read as text; list it in read.null_values", quoted(field))
    })
}
