//! One column of a sample, with its values counted.

use std::collections::HashMap;

use super::naming;
use crate::plan::{Field, Type, Value};

/// The code of NULL.
pub const NO_VALUE: u32 = u32::MAX;

pub struct ColumnSample {
    pub field: Field,
    /// Of its name.
    pub words: Vec<String>,
    /// One for each row of the sample.
    pub cells: Vec<Value>,
    /// Each value that is not NULL with how often it occurs, the commonest first.
    pub counts: Vec<(Value, u64)>,
    /// For each cell, the position of its value among `counts`.
    pub codes: Vec<u32>,
    pub is_personal: bool,
    /// How many cells are not NULL.
    pub filled: u64,
    /// How many rows of the dataset each one of the sample stands for.
    scale: f64,
}

impl ColumnSample {
    pub fn new(field: &Field, cells: Vec<Value>, rows: u64) -> Self {
        let mut counts: HashMap<&Value, u64, foldhash::fast::RandomState> = HashMap::default();
        cells.iter().filter(|cell| !cell.is_null()).for_each(|cell| *counts.entry(cell).or_default() += 1);
        let mut counts: Vec<(Value, u64)> = counts.into_iter().map(|(value, count)| (value.clone(), count)).collect();
        counts.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.compare(&b.0).unwrap_or(std::cmp::Ordering::Equal)));
        let filled = counts.iter().map(|(_, count)| count).sum();
        let scale = rows as f64 / cells.len().max(1) as f64;
        let positions: HashMap<&Value, u32, foldhash::fast::RandomState> =
            counts.iter().map(|(value, _)| value).zip(0..).collect();
        let codes = cells.iter().map(|cell| positions.get(cell).copied().unwrap_or(NO_VALUE)).collect();
        let words = naming::words(&field.name);
        Self { field: field.clone(), words, cells, counts, codes, is_personal: false, filled, scale }
    }

    pub fn nulls(&self) -> u64 {
        self.cells.len() as u64 - self.filled
    }

    pub fn distinct(&self) -> u64 {
        self.counts.len() as u64
    }

    /// About how many values the whole dataset has.
    pub fn values_in_all(&self) -> u64 {
        (self.filled as f64 * self.scale) as u64
    }

    /// Whether any word of its name is among these, which spaces separate.
    pub fn is_called(&self, words: &str) -> bool {
        self.words.iter().any(|own| words.split(' ').any(|word| own == word))
    }

    pub fn is_called_id(&self) -> bool {
        const ENDINGS: [&str; 14] = [
            "id",
            "key",
            "pk",
            "uuid",
            "guid",
            "sku",
            "code",
            "number",
            "no",
            "nr",
            "num",
            "ident",
            "ref",
            "reference",
        ];
        let is_run_together = |word: &str| word.len() > 5 && (word.ends_with("num") || word.ends_with("key"));
        self.words.last().is_some_and(|last| ENDINGS.contains(&last.as_str()) || is_run_together(last))
            || self.words.first().is_some_and(|first| first == "id")
    }

    /// Whether its values can name things, as measurements can't.
    pub fn is_discrete(&self) -> bool {
        matches!(self.field.ty, Type::Integer | Type::Decimal(0) | Type::Text) && self.filled > 0
    }

    /// Its distinct texts, with their counts.
    pub fn texts(&self) -> impl Iterator<Item = (&str, u64)> + Clone {
        self.counts
            .iter()
            .filter(|_| self.field.ty == Type::Text)
            .filter_map(|(value, count)| Some((value.as_text()?, *count)))
    }

    pub fn count_texts(&self, test: impl Fn(&str) -> bool) -> u64 {
        self.texts().filter(|(text, _)| test(text)).map(|(_, count)| count).sum()
    }

    /// Whether the word is one code among others like it, as `NA` is among countries.
    pub fn uses_as_code(&self, word: &str) -> bool {
        let is_alike =
            |text: &str| text != word && text.len() == word.len() && text.bytes().all(|byte| byte.is_ascii_uppercase());
        word.len() <= 3
            && word.bytes().all(|byte| byte.is_ascii_uppercase())
            && self.count_texts(|text| text == word) > 0
            && (self.count_texts(is_alike) * 2 > self.filled - self.count_texts(|text| text == word)
                || self.texts().filter(|(text, _)| is_alike(text)).count() >= 10)
    }

    pub fn is_numeric_code(&self) -> bool {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let has_zeros = self.count_texts(|text| text.len() > 1 && text.starts_with('0') && is_digits(text)) > 0;
        self.count_texts(is_digits) * 2 > self.filled && (has_zeros || !self.has_type_issue())
    }

    pub fn has_type_issue(&self) -> bool {
        self.field.type_issue.as_ref().is_some_and(|type_issue| !type_issue.is_digit_codes())
    }
}
