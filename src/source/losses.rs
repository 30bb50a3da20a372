//! Finds the columns that some of a dataset's files have under another name, or that its last file has dropped.

use std::collections::HashMap;
use std::sync::Arc;

use super::dated_paths::feed_and_date;
use super::delimited::FormatDetails;
use super::file::OpenFile;
use crate::plan::{Field, Loss, Type};
use crate::text::nearest;

/// Gives each column without a declared type its `loss`. JSON's keys come and go, so there a file must have
/// the column in every row, and more rows than one.
pub fn mark(fields: &mut [Field], (files, names): (&[OpenFile], &[Arc<str>]), forced: &[Option<Type>]) {
    let is_sparse = |position: usize| {
        let mut holders = files.iter().filter_map(|file| file.delimited().zip(file.columns[position]));
        holders.any(|(table, own)| {
            matches!(table.details, FormatDetails::Json(_)) && table.tally(own).most_values() < table.scan.rows.max(2)
        })
    };
    let mut by_holders = HashMap::<Vec<bool>, Vec<usize>>::new();
    for position in (0..forced.len()).filter(|position| !is_sparse(*position)) {
        by_holders
            .entry(files.iter().map(|file| file.columns[position].is_some()).collect())
            .or_default()
            .push(position);
    }
    let paths = Vec::from_iter(files.iter().map(|file| shape_and_numbers(&file.path.to_string_lossy())));
    let filled = (0..files.len()).filter(|file| files[*file].part_rows().iter().any(|rows| *rows > 0));
    let last_file = filled.clone().max_by_key(|file| &paths[*file]);
    let dated = Vec::from_iter(filled.filter_map(|file| Some((file, feed_and_date(&names[file])?))));
    let last_date = dated.iter().map(|(_, (_, date))| *date).max();
    // The parts of a load may have any names, so a feed goes by its last date with the column, and its last without.
    let is_lost_by_date = |holders: &[bool]| {
        let mut last = HashMap::<(&str, bool), _>::new();
        for (file, (feed, date)) in &dated {
            let known = last.entry((feed, holders[*file])).or_insert(*date);
            *known = (*known).max(*date);
        }
        let has_lost = |feed| last.get(&(feed, false)).copied() == last_date;
        last.iter().any(|((feed, has), date)| *has && Some(*date) < last_date && has_lost(*feed))
    };
    let first_holder = |holders: &[bool]| holders.iter().position(|has| *has);
    for (holders, own) in by_holders.iter().filter(|(holders, _)| holders.contains(&false)) {
        let Some(first) = first_holder(holders) else { continue };
        // Those that its first file lacks, each with a file that has it just where this one starts or ends.
        let is_at_edge = |file: &usize| {
            !holders[*file] && holders[file.saturating_sub(1)..files.len().min(file + 2)].contains(&true)
        };
        let edges = Vec::from_iter((0..files.len()).filter(is_at_edge));
        let in_its_stead = |theirs: &[bool]| edges.iter().copied().find(|file| theirs[*file]);
        let groups = by_holders.iter().filter(|(theirs, _)| !theirs[first]);
        let groups = Vec::from_iter(groups.filter_map(|(theirs, others)| Some((in_its_stead(theirs)?, others))));
        // Only names that differ in nothing but numbers tell which file is the later.
        let comes_after = |last: usize| {
            (0..files.len()).any(|own| holders[own] && paths[own].0 == paths[last].0 && paths[own] < paths[last])
        };
        let is_dropped = last_file.is_some_and(|last| !holders[last] && comes_after(last)) || is_lost_by_date(holders);
        let opposite = by_holders.get(&Vec::from_iter(holders.iter().map(|has| !has)));
        for position in own.iter().copied().filter(|position| forced[*position].is_none()) {
            let fits = |other: usize| {
                fields[other].ty.common(fields[position].ty).is_some() || fields[other].type_issue.is_some()
            };
            let others = groups.iter().flat_map(|(file, others)| others.iter().map(|other| (*other, *file)));
            let mut fitting = Vec::from_iter(others.filter(|(other, _)| fits(*other)));
            fitting.sort_unstable();
            let place = files[first].columns[position];
            let in_its_place = fitting.iter().find(|(other, file)| files[*file].columns[*other] == place);
            let only = fitting.iter().find(|(other, _)| own.len() == 1 && opposite.is_some_and(|all| all == &[*other]));
            let name = |(other, _): &(usize, usize)| fields[*other].name.as_str();
            let only = only.or(fitting.first().filter(|_| own.len() == 1 && fitting.len() == 1 && groups.len() == 1));
            let by_name = || nearest(&fields[position].name, fitting.iter().map(name));
            let other_name = in_its_place.or(only).map(name).or_else(by_name).map(String::from);
            fields[position].loss = other_name.map(Loss::Renamed).or(is_dropped.then_some(Loss::Dropped));
        }
    }
}

/// A name without its digits, and its numbers in a form by which 9 comes before 10.
fn shape_and_numbers(name: &str) -> (String, Vec<(usize, String)>) {
    let numbers = name.split(['/', '\\']).flat_map(telling_numbers);
    (name.replace(|own: char| own.is_ascii_digit(), ""), numbers.map(|own| (own.len(), own.to_owned())).collect())
}

/// A year counts before its quarter or month. Of 01-02-2025 or 01022025, nothing but the year has a sure meaning.
fn telling_numbers(name: &str) -> Vec<&str> {
    let is_year = |digits: &str| digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
    let all = Vec::from_iter(name.split(|own: char| !own.is_ascii_digit()).filter(|digits| !digits.is_empty()));
    match all[..] {
        // After a year, 2000 is a time of day.
        [ref rest @ .., _] if rest.iter().any(|own| own.get(..4).is_some_and(is_year)) => all,
        [ref rest @ .., one, other, year] if is_year(year) && one.len() <= 2 && other.len() <= 2 => {
            [rest, &[year]].concat()
        }
        [ref rest @ .., part, year] if is_year(year) && part.len() <= 2 => [rest, &[year, part]].concat(),
        [ref rest @ .., date] if date.len() == 8 && is_year(&date[4..]) => [rest, &[&date[4..]]].concat(),
        _ => all,
    }
}
