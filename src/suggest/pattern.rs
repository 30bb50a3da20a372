//! A regular expression that nearly all of a column's values match.

use indexmap::IndexMap;
use regex::Regex;

use super::sample::ColumnSample;

const LEAST_VALUES: u64 = 20;
const MOST_RUNS: usize = 9;
/// The share of odd values that a well-known format allows, and that a pattern made up from the values does.
pub const ODD: f64 = 0.05;
const ODD_IF_MADE_UP: f64 = 0.02;

const KNOWN: [(&str, &str); 3] = [
    ("email addresses", r"^[^@\s]+@[^@\s]+\.[^@\s]+$"),
    ("web addresses", r"^https?://\S+$"),
    ("UUIDs", "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"),
];

pub struct Pattern {
    pub regex: String,
    pub description: String,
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
    if column.filled < LEAST_VALUES || column.texts().next().is_none() {
        return None;
    }
    let fits = |regex: &str, odd: f64| {
        let matching = Regex::new(regex).map_or(0, |regex| column.count_texts(|text| regex.is_match(text)));
        column.filled - matching <= super::idea::tolerance(odd, column.filled)
    };
    if let Some((description, regex)) = KNOWN.iter().find(|(_, regex)| fits(regex, ODD)) {
        return Some(Pattern { regex: (*regex).to_owned(), description: (*description).to_owned() });
    }
    // Odd values in several shapes are more likely a looser rule than faults, so each pattern is first held strictly.
    let candidates: Vec<String> = [by_runs(column), by_length(column)].into_iter().flatten().collect();
    let regex = [0.0, ODD_IF_MADE_UP].iter().find_map(|odd| candidates.iter().find(|regex| fits(regex, *odd)))?;
    let matcher = Regex::new(regex).ok()?;
    let (example, _) = column.texts().find(|(text, _)| matcher.is_match(text))?;
    Some(Pattern { regex: regex.clone(), description: format!("like {example}") })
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
            Class::Upper | Class::Lower if classes.len() > 1 && is_usual(count_where(&|piece| piece == usual)) => None,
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
    (!classes.is_empty()).then_some(regex + "$")
}

/// Capitals and digits in any order, all of one length.
fn by_length(column: &ColumnSample) -> Option<String> {
    let length = column.texts().next()?.0.len();
    let has_digits = column.count_texts(|text| text.bytes().any(|byte| byte.is_ascii_digit())) * 50 > column.filled;
    has_digits.then(|| format!("^[A-Z0-9]{{{length}}}$"))
}
