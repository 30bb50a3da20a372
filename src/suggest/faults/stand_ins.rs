//! Values that stand where there is none: `N/A`, `-999`, `1900-01-01`.

use chrono::Datelike;

use super::finding::{Finding, Suspects, count, idea};
use crate::plan::{MICROS_PER_DAY, Type, Value};
use crate::suggest::column_sample::ColumnSample;
use crate::suggest::missing::{is_missing_word, may_be_missing_word};
use crate::suggest::ranges::SIGNED;
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

/// In dates with such names, a day far ahead means that there is no end yet.
pub const OPEN_ENDED: &str = "to end ends until expires expiry expiration thru through";
/// Where programs start or end their calendars.
const FIRST_AND_LAST_DAYS: [(i32, u32, u32); 9] = [
    (1, 1, 1),
    (1753, 1, 1),
    (1899, 12, 30),
    (1899, 12, 31),
    (1900, 1, 1),
    (1904, 1, 1),
    (1969, 12, 31),
    (1970, 1, 1),
    (9999, 12, 31),
];

pub fn find(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    let column = &sample.columns[suspects.column];
    let (found, likelihood) = match column.field.ty {
        Type::Text => (words(column), 0.85),
        ty if ty.is_numeric() => (numbers(column), 0.85),
        ty if ty.is_temporal() => (dates(column), 0.9),
        _ => return None,
    };
    let first = found.first().filter(|_| found.len() < column.counts.len())?;
    let reason = format!("{} stands for no value. If that is meant, list it in read.null_values", first.quoted());
    let listed = found.iter().map(|value| value.as_text().map_or_else(|| Yaml::plain(value), Yaml::text)).collect();
    let idea = idea(column, "valid_values", "stand_ins").with("disallowed", Yaml::List(listed)).because(reason);
    suspects.accuse(sample, idea, likelihood, |value| found.contains(&value))
}

fn words(column: &ColumnSample) -> Vec<&Value> {
    let others: Vec<(&str, u64)> = column.texts().filter(|(text, _)| !may_be_missing_word(text)).collect();
    let total = count(&others, |_| true);
    // Among categories, `none` and `unknown` are answers like any other.
    let has_no_words =
        count(&others, |text| text.starts_with(|first: char| first.is_ascii_digit() || first == '-')) * 10 >= total * 9;
    let are_signs = count(&others, |text| !text.contains(char::is_alphanumeric)) * 2 > total;
    let stands_in = |text: &str| match text {
        _ if column.uses_as_code(text) || are_signs => false,
        _ if has_no_words => may_be_missing_word(text),
        _ => is_missing_word(text) || text == "None" && others.len() > 50,
    };
    column.counts.iter().map(|(value, _)| value).filter(|value| value.as_text().is_some_and(stands_in)).collect()
}

/// A run of nines, -1 or the year 1900, that lies apart from the other values.
fn numbers(column: &ColumnSample) -> Vec<&Value> {
    let is_nines = |number: f64| {
        let digits = number.abs().to_string().replace('.', "");
        number.abs() >= 99.0 && digits.bytes().all(|digit| digit == b'9')
    };
    let is_candidate = |number: f64| number == -1.0 || is_nines(number) || number == 1900.0 && column.is_called("year");
    let numbers = || column.counts.iter().filter_map(|(value, count)| Some((value, value.as_f64()?, *count)));
    let others: Vec<f64> = numbers().map(|(_, number, _)| number).filter(|number| !is_candidate(*number)).collect();
    let (least, most) = others.iter().fold((f64::MAX, f64::MIN), |(least, most), own| (own.min(least), own.max(most)));
    let lies_apart = |number: f64, count: u64| match number {
        -1.0 => least >= 0.0 && most > 5.0 && count > 1 && !column.is_called(SIGNED),
        1900.0 => least >= 1930.0,
        ..0.0 => least > number / 2.0,
        // 99 and 999 are also ordinary prices.
        _ => most < number / if number < 1000.0 { 4.0 } else { 2.0 } && (count > 1 || number > 1000.0),
    };
    let stands_in = |number: f64, count: u64| others.len() >= 4 && is_candidate(number) && lies_apart(number, count);
    numbers().filter(|(_, number, count)| stands_in(*number, *count)).map(|(value, ..)| value).collect()
}

/// Such a day, where it is far from the others or much commoner than they are.
fn dates(column: &ColumnSample) -> Vec<&Value> {
    let is_open_end = column.is_called(OPEN_ENDED);
    let is_candidate = |value: &Value| {
        let day = value.as_datetime().map(|at| (at.year(), at.month(), at.day()));
        day.is_some_and(|day| FIRST_AND_LAST_DAYS.contains(&day) && !(is_open_end && day.0 == 9999))
    };
    let (candidates, others): (Vec<_>, Vec<_>) = column.counts.iter().partition(|(value, _)| is_candidate(value));
    let lies_apart = |(value, count): &&(Value, u64)| {
        let days_from = |other: &Value| Some(other.as_micros()?.abs_diff(value.as_micros()?) / MICROS_PER_DAY as u64);
        others.iter().all(|(other, _)| days_from(other) > Some(3650))
            || others.first().is_some_and(|(_, most)| *count >= 3 * most && *count >= 5)
    };
    // Many times on one such day are times of day, which a program has given a date.
    if candidates.len() > 3 {
        Vec::new()
    } else {
        candidates.into_iter().filter(lies_apart).map(|(value, _)| value).collect()
    }
}
