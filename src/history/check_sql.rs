//! The SQL that a check depends on, with that of the computed fields which it names. It goes by words, so a name in
//! a string or a comment counts too.

use std::sync::LazyLock;

use regex::Regex;

use crate::suite::{Check, Dataset};
use crate::text::has_word;

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)\b(current_date|current_datetime|current_timestamp|localtimestamp|(now|today|getdate|sysdate)\s*\(|age\s*\([^,()]*\))",
    )
    .expect("the pattern is valid")
});

static AGGREGATES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\bgroup\s+by\b|\bselect\s+distinct\b|\b(count|count_?if|sum|avg|min|max|bool_and|bool_or)\s*\(")
        .expect("the pattern is valid")
});

/// Whether its rows sum up other rows, and so can look the same for another day's file.
pub fn sums_up(dataset: &Dataset) -> bool {
    dataset.query().is_some_and(|query| AGGREGATES.is_match(&query.typed))
}

/// As typed, so variables are not filled in.
pub struct CheckSql<'a>(Vec<&'a str>);

impl<'a> CheckSql<'a> {
    /// What decides which rows it looks at, and their groups.
    pub fn choosing_rows(check: &'a Check, datasets: &[&'a Dataset]) -> Self {
        let filters = datasets
            .iter()
            .copied()
            .flat_map(|dataset| dataset.filter.iter().chain(dataset.query()))
            .chain(&check.filter);
        let texts = filters.map(|filter| &filter.typed).chain(&check.target_filter).chain(&check.division.group_by);
        Self::with_computed(texts.map(String::as_str).collect(), datasets)
    }

    /// What decides which rows of other datasets than its `own` it looks at.
    pub fn choosing_others(check: &'a Check, datasets: &[&'a Dataset], own: &Dataset) -> Self {
        let filters = datasets.iter().filter(|other| other.name != own.name).flat_map(|other| &other.filter);
        let texts = filters.map(|filter| &filter.typed).chain(&check.target_filter);
        Self::with_computed(texts.map(String::as_str).collect(), datasets)
    }

    /// What decides whether those rows pass.
    pub fn testing_rows(check: &'a Check, datasets: &[&'a Dataset]) -> Self {
        let texts = check.sql.iter().chain(&check.fields).chain(&check.target_fields);
        let texts = texts.chain(datasets.iter().filter_map(|dataset| Some(&dataset.query()?.typed)));
        Self::with_computed(texts.map(String::as_str).collect(), datasets)
    }

    fn with_computed(mut texts: Vec<&'a str>, datasets: &[&'a Dataset]) -> Self {
        let mut unnamed: Vec<_> = datasets.iter().copied().flat_map(|dataset| &dataset.computed).collect();
        let is_named =
            |name: &str, texts: &[&str]| texts.iter().any(|text| has_word(&text.to_lowercase(), &name.to_lowercase()));
        while let Some(position) = unnamed.iter().position(|(name, _)| is_named(name, &texts)) {
            let (_, sql) = unnamed.swap_remove(position);
            texts.push(&sql.typed);
        }
        Self(texts)
    }

    pub fn reads_clock(&self) -> bool {
        // Most SQL has none of these, and is spared the compiling of the pattern.
        let could = |text: &str| {
            ["current_", "localtime", "now", "today", "date", "age"].iter().any(|part| text.contains(part))
        };
        self.0.iter().any(|text| could(&text.to_lowercase()) && CLOCK.is_match(text))
    }

    pub fn reads_variable(&self, name: &str) -> bool {
        let written = format!("${{{name}}}");
        self.0.iter().any(|text| text.contains(&written))
    }
}
