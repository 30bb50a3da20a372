//! Why a column's type may not be the one that was meant, so that a check on it can at best warn.

use std::sync::LazyLock;

use regex::Regex;

use super::column::{Candidate, Reading};
use super::date::{FirstPart, PATTERNS};
use super::flags::*;
use super::options::Spellings;
use super::tally::{Tally, ValueGroup};
use crate::plan::Type;

/// One value in so many that reads in one way only may as well be a typing error.
const FEW: u64 = 50;

pub fn caveat(
    column: &Candidate,
    (ty, reading): (Type, Reading),
    spellings: &Spellings,
    is_mark_confirmed: bool,
) -> Option<String> {
    let (name, tally) = (&column.name, &column.tally);
    if let Some(option) = settled_by_few(column, reading, spellings, is_mark_confirmed) {
        return Some(format!(
            "nearly all of '{name}' reads in two ways, and the few values that decide it may be faults; set read.{option}"
        ));
    }
    let is_long_and_whole = |group: &ValueGroup| group.flags & (LONG | HAS_POINT | HAS_COMMA | INEXACT) == LONG;
    match ty {
        Type::Date | Type::Timestamp if tally.any(UNLIKELY_SERIAL) => Some(format!(
            "'{name}' has numbers that look like years or months, and are read as Excel's serial dates; convert its text \
             in a computed field"
        )),
        Type::Timestamp if has_milliseconds(tally, spellings) => Some(format!(
            "%s is seconds, and '{name}' has numbers as long as milliseconds; convert it in a computed field"
        )),
        Type::Text if tally.first_odd_word().is_some_and(|word| word.starts_with('\u{feff}')) => Some(format!(
            "a value of '{name}' starts with a byte-order mark; if files were joined, check their folder in its place"
        )),
        _ if column.forced.is_some() => None,
        Type::Float if has_shortened_ids(tally) => Some(format!(
            "'{name}' has long numbers that a spreadsheet has cut to six digits; export it again as text, or make it \
             float in read.types"
        )),
        Type::Text if has_mixed_dates(tally) => Some(format!(
            "'{name}' spells its dates in several ways, which are unequal as text; convert it in a computed field, or \
             make it text in read.types"
        )),
        Type::Float if spellings.decimal_comma.is_none() && !is_mark_confirmed && has_points_of_thousands(tally) => {
            Some(format!(
                "the points in '{name}' are read as decimal marks, but may mark thousands; set read.decimal_comma"
            ))
        }
        Type::Float if tally.groups.iter().any(is_long_and_whole) => Some(format!(
            "'{name}' is read as floats, which round its whole numbers of over 15 digits; give it a type in read.types"
        )),
        _ => None,
    }
}

/// As seconds since 1970, twelve digits lie past the year 5000.
fn has_milliseconds(tally: &Tally, spellings: &Spellings) -> bool {
    spellings.date_format.as_ref().is_some_and(|format| format.text == "%s")
        && tally.any(DATE_FORMAT)
        && tally.lengths.is_some_and(|(_, longest)| longest >= 12)
}

/// Excel saves 4006381333931 as `4.00638E+12`.
fn has_shortened_ids(tally: &Tally) -> bool {
    static CUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[1-9][.,]\d{3,5}E\+(1[1-9]|2[01])$").expect("the pattern is valid"));
    let is_cut = |group: &ValueGroup| CUT.is_match(&group.value);
    tally.any(INEXACT)
        && tally.groups.iter().any(is_cut)
        && tally.groups.iter().all(|group| is_cut(group) || group.flags & (HAS_POINT | HAS_COMMA) == 0)
}

/// A program that writes `950` does not write the zeros of `1.200` after a decimal mark.
fn has_points_of_thousands(tally: &Tally) -> bool {
    let is_whole = |group: &ValueGroup| group.flags & HAS_POINT == 0 && group.value != "0";
    let has_both = tally.groups.iter().any(is_whole) && tally.number_style().has_spare_end();
    tally.all(COMMA_GROUPED) && tally.all(POINT) && !tally.any(NATIVE) && has_both
}

fn has_mixed_dates(tally: &Tally) -> bool {
    // As long as a serial date, or as 20251231.
    let is_date_in_digits = |group: &&ValueGroup| group.flags & NUMBER != 0 && matches!(group.value.len(), 5 | 8);
    let in_digits: u64 = tally.groups.iter().filter(is_date_in_digits).map(|group| group.count).sum();
    let dates = tally.groups.iter().map(|group| group.flags & ANY_DATE).filter(|flags| *flags != 0);
    let Some(shared) = dates.reduce(|a, b| a & b) else { return false };
    2 * (tally.count(ANY_DATE) + in_digits) > tally.most_values() && (shared == 0 || in_digits > 0 || tally.any(NATIVE))
}

/// The option that would settle it. A decimal mark is in doubt only where it is not that of the file's separator.
fn settled_by_few(
    column: &Candidate,
    reading: Reading,
    spellings: &Spellings,
    is_mark_confirmed: bool,
) -> Option<&'static str> {
    let (marks, other, option) = match reading {
        Reading::Number(own) if !is_mark_confirmed && own.comma != column.has_semicolons => {
            let (mark, other) = if own.comma { (HAS_COMMA, POINT_GROUPED) } else { (HAS_POINT, COMMA_GROUPED) };
            (mark, other, "decimal_comma")
        }
        Reading::Pattern(own) if spellings.date_format.is_none() => {
            let first = FirstPart::of(PATTERNS[own])?;
            let is_other = |at: &usize| FirstPart::of(PATTERNS[*at]).is_some_and(|other| other != first);
            let others = (0..PATTERNS.len()).filter(is_other).map(|at| Reading::Pattern(at).flag());
            (reading.flag(), others.max_by_key(|flag| column.tally.count(*flag))?, "date_format")
        }
        _ => return None,
    };
    let telling = column.tally.groups.iter().filter(|group| group.flags & marks != 0 && group.flags & SERIAL == 0);
    let (twice, once): (Vec<&ValueGroup>, Vec<_>) = telling.partition(|group| group.flags & other != 0);
    let [twice, once] = [twice, once].map(|groups| groups.iter().map(|group| group.count).sum::<u64>());
    // The one other column that has settled it may hold lists, such as `3,7`.
    let is_by_other_column = matches!(reading, Reading::Number(own) if own.comma) && once == 0;
    ((once > 0 || is_by_other_column) && once * FEW < twice).then_some(option)
}
