//! A regular expression that nearly all of a column's values match.

use std::collections::HashMap;

use indexmap::IndexMap;
use regex::Regex;

use super::column_sample::ColumnSample;
use super::idea::tolerance;

const LEAST_VALUES: u64 = 20;
const MOST_RUNS: usize = 9;
/// With fewer, a pattern would only describe them.
const LEAST_DISTINCT: u64 = 5;
/// The share of odd values that a pattern allows where no two are odd in the same way, and where they are.
pub const ODD: f64 = 0.08;
const ODD_IF_ALIKE: f64 = 0.02;

pub struct Pattern {
    pub regex: String,
    /// `None` for a personal column.
    pub example: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Upper,
    Lower,
    Digit,
    Mark(char),
}

/// A value's runs, and how often it occurs.
type Counted<'a> = (Vec<&'a str>, u64);

/// A value's runs of like characters.
fn runs(text: &str) -> Option<Vec<(Class, &str)>> {
    let class = |byte: u8| match byte {
        b'A'..=b'Z' => Class::Upper,
        b'a'..=b'z' => Class::Lower,
        b'0'..=b'9' => Class::Digit,
        other => Class::Mark(other.into()),
    };
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return None;
    }
    let runs = text.as_bytes().chunk_by(|a, b| class(*a) == class(*b));
    let runs: Vec<_> =
        runs.take(MOST_RUNS + 1).map(|run| Some((class(run[0]), str::from_utf8(run).ok()?))).collect::<Option<_>>()?;
    (1..=MOST_RUNS).contains(&runs.len()).then_some(runs)
}

pub fn find(column: &ColumnSample) -> Option<Pattern> {
    if column.filled < LEAST_VALUES || column.distinct() < LEAST_DISTINCT || column.texts().next().is_none() {
        return None;
    }
    let fits = |regex: &str, odd: f64| {
        let Ok(regex) = Regex::new(regex) else { return false };
        let mut shapes: HashMap<Vec<(Class, usize)>, u64> = HashMap::new();
        for (text, count) in column.texts().filter(|(text, _)| !regex.is_match(text)) {
            let shape = runs(text).unwrap_or_default().into_iter().map(|(class, run)| (class, run.len()));
            *shapes.entry(shape.collect()).or_default() += count;
        }
        let (all, commonest) = (shapes.values().sum::<u64>(), shapes.values().max().copied().unwrap_or(0));
        all <= tolerance(odd, column.filled) && (odd <= ODD_IF_ALIKE || commonest * 3 <= all)
    };
    // Many values that are odd in one way are a second form, and no faults. A looser pattern that all fit is preferred.
    let candidates: Vec<String> = [by_runs(column), by_length(column)].into_iter().flatten().collect();
    let regex = [0.0, ODD_IF_ALIKE, ODD].iter().find_map(|odd| candidates.iter().find(|regex| fits(regex, *odd)))?;
    let matcher = Regex::new(regex).ok()?;
    let (example, _) = column.texts().find(|(text, _)| matcher.is_match(text))?;
    Some(Pattern { regex: regex.clone(), example: (!column.is_personal).then(|| example.to_owned()) })
}

/// From the commonest sequence of runs, as in `^SKU-[0-9]{5}$`.
fn by_runs(column: &ColumnSample) -> Option<String> {
    let mut shapes: IndexMap<Vec<Class>, (u64, Vec<Counted>)> = IndexMap::new();
    for (text, count) in column.texts() {
        let (classes, pieces) = runs(text).unwrap_or_default().into_iter().unzip();
        let (total, values) = shapes.entry(classes).or_default();
        *total += count;
        values.push((pieces, count));
    }
    let (classes, (total, values)) = shapes.into_iter().rev().max_by_key(|(_, (total, _))| *total)?;
    let is_usual = |count: u64| (total - count) as f64 <= ODD * total as f64;
    let is_serial = column.distinct() * 10 > column.filled * 9;
    let mut regex = String::from("^");
    for (position, class) in classes.iter().enumerate() {
        let pieces = || values.iter().map(|(pieces, count)| (pieces[position], *count));
        let count_where =
            |test: &dyn Fn(&str) -> bool| pieces().filter(|(piece, _)| test(piece)).map(|(_, count)| count).sum();
        let middle = pieces().nth(values.len() / 2)?.0;
        let usual = [pieces().next()?.0, middle]
            .into_iter()
            .max_by_key(|piece| count_where(&|other| other.len() == piece.len()))?;
        let is_last_digits = *class == Class::Digit && position + 1 == classes.len();
        // A counter grows a digit some day, unless it is padded for that.
        let may_grow =
            is_last_digits && is_serial && classes.len() <= 3 && count_where(&|piece| piece.starts_with('0')) == 0;
        let is_fixed = is_usual(count_where(&|piece| piece.len() == usual.len())) && !may_grow;
        let set = match class {
            Class::Mark(_) => None,
            Class::Upper | Class::Lower
                if classes.len() > 1 && !column.is_personal && is_usual(count_where(&|piece| piece == usual)) =>
            {
                None
            }
            Class::Upper => Some("[A-Z]"),
            Class::Lower => Some("[a-z]"),
            Class::Digit => Some("[0-9]"),
        };
        let is_word = matches!(class, Class::Upper | Class::Lower) && set.is_some() && !(is_fixed && usual.len() <= 4);
        if is_word && (!classes.contains(&Class::Digit) || classes.contains(&Class::Mark(' '))) {
            return None;
        }
        regex += &match set {
            None => regex::escape(usual).replace("\\-", "-"),
            Some(set) if !is_fixed => format!("{set}+"),
            Some(set) if usual.len() == 1 => set.to_owned(),
            Some(set) => format!("{set}{{{}}}", usual.len()),
        };
    }
    let is_a_word = classes.contains(&Class::Lower) && !classes.contains(&Class::Digit);
    (!classes.is_empty() && !is_a_word).then_some(regex + "$")
}

/// Capitals and digits in any order, all of one length.
fn by_length(column: &ColumnSample) -> Option<String> {
    let length = column.texts().next()?.0.len();
    let has_digits = column.count_texts(|text| text.bytes().any(|byte| byte.is_ascii_digit())) * 50 > column.filled;
    // Many codes that are one shorter are a second length, as among aircraft registrations.
    let has_shorter = column
        .texts()
        .filter(|(text, _)| text.len() + 1 == length && !text.bytes().all(|byte| byte.is_ascii_digit()))
        .count()
        >= 10;
    let lengths = if has_shorter { format!("{},{length}", length - 1) } else { length.to_string() };
    has_digits.then(|| format!("^[A-Z0-9]{{{lengths}}}$"))
}
