//! Words that mean no value, and whether a file uses one as its own way to write NULL.

use super::column_sample::ColumnSample;

const WORDS: [&str; 18] = [
    "n/a",
    "na",
    "n.a.",
    "#n/a",
    "#na",
    "<na>",
    "null",
    "(null)",
    "<null>",
    "[null]",
    "\\n",
    "nan",
    "nat",
    "undefined",
    "(blank)",
    "#value!",
    "#ref!",
    "#div/0!",
];
/// These can also be answers.
const VAGUE_WORDS: [&str; 11] = [
    "none",
    "nil",
    "unknown",
    "missing",
    "empty",
    "blank",
    "tbd",
    "n.d.",
    "no data",
    "not available",
    "not applicable",
];

pub fn is_missing_word(text: &str) -> bool {
    let text = text.trim();
    // `Na`, `Nan` and `Nat` are names too.
    let is_name = matches!(text, "Na" | "Nan" | "Nat" | "NAT" | "nat");
    let is_sign = (1..=3).contains(&text.chars().count()) && text.chars().all(|sign| "-?.–—".contains(sign));
    is_sign || !is_name && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn may_be_missing_word(text: &str) -> bool {
    is_missing_word(text) || VAGUE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
}

/// The words for `read.null_values`. `among_typed` alone keep some column from being numbers or dates. Any other
/// word that means no value is a second way to say so, and a likely fault.
pub fn null_values(columns: &[ColumnSample], among_typed: &[String]) -> Vec<String> {
    let texts = columns.iter().flat_map(ColumnSample::texts).map(|(text, _)| text);
    let mut words: Vec<&str> = texts.filter(|text| may_be_missing_word(text)).collect();
    words.extend(among_typed.iter().map(String::as_str));
    words.sort_unstable();
    words.dedup();
    let has_no_nulls = columns.iter().all(|column| column.nulls() == 0);
    let is_convention = |word: &&str| {
        let shares =
            columns.iter().map(|column| column.count_texts(|text| text == *word) as f64 / column.filled as f64);
        let shares: Vec<f64> = shares.filter(|share| *share > 0.0).collect();
        let is_typed = among_typed.iter().any(|typed| typed == word);
        // R and database dumps write these for every NULL. A word that the sample lacks is too rare to be a finding.
        let is_a_programs = is_typed && (matches!(*word, "NA" | "\\N") || shares.is_empty());
        let is_widespread = shares.len() >= 2 && shares.contains(&1.0)
            || shares.len() >= 3 && shares.iter().any(|share| *share >= 0.1) && (is_typed || is_missing_word(word));
        (is_a_programs || has_no_nulls && is_widespread) && !columns.iter().any(|column| column.uses_as_code(word))
    };
    words.into_iter().filter(is_convention).map(String::from).collect()
}
