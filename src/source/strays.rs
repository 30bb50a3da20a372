//! Finds values that checks would not see, since they stand under another name than the rest of their column.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::delimited::FormatDetails;
use super::file::{Content, OpenFile};
use super::names::{listed, quoted, without_joints};
use crate::plan::ReadOptions;

/// The files' `columns` are matched already.
pub fn caveats(files: &[OpenFile], names: &[Arc<str>], options: &ReadOptions) -> Vec<String> {
    let respelled = files.iter().zip(names).find_map(|(file, name)| Some(format!("{name}: {}", respelled_key(file)?)));
    let found = [
        unrelated_files(files, names),
        respelled,
        record_taken_for_wrapper(files, names),
        missing_pages(files),
        other_sheet(files, names),
        other_width(files, names, options),
    ];
    found.into_iter().flatten().collect()
}

/// As where a download broke off between two pages.
fn missing_pages(files: &[OpenFile]) -> Option<String> {
    let paging = |file: &OpenFile| match &file.delimited()?.details {
        FormatDetails::Json(details) => Some(details.paging),
        _ => None,
    };
    let pages: Vec<(u64, bool)> = files.iter().map(paging).collect::<Option<_>>().filter(|_| files.len() > 1)?;
    (pages.iter().all(|(_, goes_on)| *goes_on) || pages.iter().any(|(count, _)| *count > files.len() as u64))
        .then(|| "its files say that there are more pages than these; fetch the rest, or set read.records".to_owned())
}

/// As where somebody has put a pivot table in front of one month's rows.
fn other_sheet(files: &[OpenFile], names: &[Arc<str>]) -> Option<String> {
    let workbooks = files.iter().zip(names).filter_map(|(file, name)| match &file.delimited()?.details {
        FormatDetails::Workbook(details) => Some((details, name)),
        _ => None,
    });
    let read = IndexMap::<_, _>::from_iter(workbooks.clone().map(|(details, name)| (&details.sheet, name)));
    workbooks.zip(files).find_map(|((details, name), file)| {
        let lacks_columns = file.columns.contains(&None);
        let mut unread = details.choices.iter().filter(|sheet| lacks_columns && **sheet != details.sheet);
        let (sheet, other) = unread.find_map(|sheet| read.get_key_value(sheet))?;
        let [own, sheet] = [&details.sheet, sheet].map(|name| quoted(name));
        Some(format!("{name}: the sheet {own} was read, and not {sheet} as in {other}; set read.sheet"))
    })
}

/// Without a header, a column that was put in moves all those after it.
fn other_width(files: &[OpenFile], names: &[Arc<str>], options: &ReadOptions) -> Option<String> {
    let filled = files.iter().zip(names).filter(|(file, _)| options.header == Some(false) && !file.names().is_empty());
    let (narrow, narrow_name) = filled.clone().min_by_key(|(file, _)| file.names().len())?;
    let (wide, wide_name) = filled.max_by_key(|(file, _)| file.names().len())?;
    let last = wide.names()[narrow.names().len()..].last()?;
    options.type_of(last).is_none().then(|| {
        format!(
            "{wide_name} has more columns than {narrow_name}, and they are matched by position; give {last} a type in \
             read.types if they were added at the end"
        )
    })
}

/// As where one part of an export has no header.
fn unrelated_files(files: &[OpenFile], names: &[Arc<str>]) -> Option<String> {
    let has_rows = |(file, _): &(&OpenFile, &Arc<str>)| file.part_rows().iter().any(|rows| *rows > 0);
    let (first, first_name) = files.iter().zip(names).find(has_rows)?;
    // A file's only line may be an error or a row, and no header.
    let is_related = |file: &OpenFile| {
        file.names().is_empty() || file.columns.iter().zip(&first.columns).any(|(a, b)| a.and(*b).is_some())
    };
    let others = files.iter().zip(names).filter(|(_, name)| *name != first_name);
    let unrelated: Vec<_> = others.filter(|(file, _)| !is_related(file)).map(|(_, name)| name).collect();
    (!unrelated.is_empty()).then(|| {
        format!("{}: no column in common with {first_name}; see to the header, or narrow the path", listed(&unrelated))
    })
}

/// Two keys of JSON that differ only in letter case and what joins their words, and are too rare to have to stand in one record.
fn respelled_key(file: &OpenFile) -> Option<String> {
    let Content::Delimited(table) = &file.content else { return None };
    let FormatDetails::Json { .. } = table.details else { return None };
    let rows = table.part_rows().iter().sum::<usize>() as u64;
    let mut folded = HashMap::new();
    table.names.iter().enumerate().find_map(|(column, name)| {
        let earlier = folded.insert(without_joints(name), column)?;
        let filled = [earlier, column].map(|column| table.tally(column).most_values());
        (filled[0] + filled[1] <= rows && !filled.contains(&0)).then(|| {
            let earlier = quoted(&table.names[earlier]);
            format!("some records have {earlier} and others {}, which are read as two fields", quoted(name))
        })
    })
}

/// Among files that are one record each, one whose own list has a name such as `features` looks like a wrapper.
fn record_taken_for_wrapper(files: &[OpenFile], names: &[Arc<str>]) -> Option<String> {
    let json = || {
        files.iter().zip(names).filter_map(|(file, name)| match &file.content {
            Content::Delimited(table) if let FormatDetails::Json(details) = &table.details => {
                Some((table, details, name))
            }
            _ => None,
        })
    };
    let (_, wrapped, name) = json().find(|(_, details, _)| !details.wrapper_keys.is_empty())?;
    let key = &wrapped.wrapper_keys[0];
    let (.., other) = json().find(|(_, details, _)| details.wrapper_keys.is_empty() && details.keys.contains(key))?;
    Some(format!(
        "{name}: only its list {} was read, while {other} is read as a record with that key; set read.records, to none if each file is a record",
        quoted(key)
    ))
}
