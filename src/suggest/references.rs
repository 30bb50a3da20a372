//! Columns that point at the key of another dataset, or of their own.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::column_sample::ColumnSample;
use super::idea::{Idea, Topic};
use super::sample::Sample;
use super::{keys, naming};
use crate::plan::{Type, Value};
use crate::yaml::Yaml;

/// The share of a column's values that may be missing from its target.
const ORPHANS: f64 = 0.05;
const PEOPLE: [&str; 6] = ["customer", "user", "client", "buyer", "member", "account"];

pub struct Link {
    pub column: usize,
    pub idea: Idea,
}

struct ReferencedKey<'a> {
    dataset: usize,
    sample: &'a Sample,
    column: &'a ColumnSample,
    /// All of its values, where the sample has them all.
    values: Option<HashSet<&'a Value>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// Codes that could hardly all be there by chance.
    Values,
    SameName,
    /// `customer_id` and `customers`.
    NamesDataset,
}

/// For each dataset, its references.
pub fn links(samples: &[Sample]) -> Vec<Vec<Link>> {
    let mut targets = Vec::new();
    for (dataset, sample) in samples.iter().enumerate() {
        let own = keys::own_id(sample);
        for (index, column) in sample.columns.iter().enumerate() {
            let is_unique_code =
                column.is_called_id() && column.field.ty == Type::Text && column.distinct() == sample.height();
            if own == Some(index) || is_unique_code {
                let values =
                    (sample.height() == sample.rows).then(|| column.counts.iter().map(|(value, _)| value).collect());
                targets.push(ReferencedKey { dataset, sample, column, values });
            }
        }
    }
    let links_of = |(dataset, sample): (usize, &Sample)| {
        let own = keys::own_id(sample);
        let link = |(index, column): (usize, &ColumnSample)| {
            let weighed = targets
                .iter()
                .filter_map(|target| Some((target.evidence(dataset, sample, column, own == Some(index))?, target)));
            let (evidence, target) = weighed.max_by_key(|(evidence, target)| {
                (*evidence, Reverse(target.sample.nouns().len()), Reverse(target.sample.rows))
            })?;
            let (name, field) = (Yaml::text(&target.sample.input.name), Yaml::text(&target.column.field.name));
            let idea = Idea::new(Topic::References, "reference", &[column])
                .with("target", Yaml::map([("dataset", name), ("field", field)]))
                .tolerating(ORPHANS, column.values_in_all())
                .certain_if(evidence > Evidence::Values || column.distinct() >= 20);
            Some(Link { column: index, idea })
        };
        sample.columns.iter().enumerate().filter_map(link).collect()
    };
    samples.iter().enumerate().map(links_of).collect()
}

impl ReferencedKey<'_> {
    /// Why `column` is likely to point here, if it is.
    fn evidence(&self, dataset: usize, sample: &Sample, column: &ColumnSample, is_own_id: bool) -> Option<Evidence> {
        if !column.is_discrete() || column.field.ty != self.column.field.ty || std::ptr::eq(column, self.column) {
            return None;
        }
        if let Some(values) = &self.values {
            let orphans: u64 =
                column.counts.iter().filter(|(value, _)| !values.contains(value)).map(|(_, count)| count).sum();
            if orphans > super::idea::tolerance(ORPHANS, column.filled) {
                return None;
            }
        }
        let (nouns, is_text) = (self.sample.nouns(), column.field.ty == Type::Text);
        let is_person = |word: &String| PEOPLE.contains(&word.as_str());
        let is_noun = |word: &String| {
            nouns.last().is_some_and(|noun| *noun == naming::singular(word) || is_person(noun) && is_person(word))
        };
        let points = column.is_called_id() || is_text || column.words.len() == 1;
        if dataset == self.dataset {
            let names_parent = column.is_called("parent manager supervisor reports referred referrer previous");
            return (names_parent && !is_own_id).then_some(Evidence::NamesDataset);
        }
        // Two tables of the same things, such as a copy and its original, say nothing of which depends on which.
        if sample.nouns().last() == nouns.last() && is_own_id {
            return None;
        }
        if points && column.words.iter().any(is_noun) {
            return Some(Evidence::NamesDataset);
        }
        let is_specific = !matches!(&naming::slug(&column.field.name)[..], "id" | "key" | "code" | "number" | "name");
        if is_own_id {
            None
        } else if is_specific && column.words == self.column.words {
            Some(Evidence::SameName)
        } else {
            let is_distinctive = column.distinct() >= 3
                && column.distinct() * 2 <= column.filled
                && column.texts().all(|(text, _)| text.len() >= 3);
            (is_text && is_distinctive && self.values.is_some()).then_some(Evidence::Values)
        }
    }
}
