//! Partitions that a dataset's filter just misses. Their files are never opened, so only their names can show that.

use std::cell::RefCell;

use indexmap::{IndexMap, IndexSet};

use super::spellings::{alike, sought_in};
use crate::plan::{Expr, Field, Function, Node, ReadOptions, Value};

/// A field of text and its values, each with whether a file of it was kept.
type Seen = (Field, IndexMap<String, bool>);

#[derive(Default)]
pub struct SeenPartitions(RefCell<IndexMap<String, Seen>>);

impl SeenPartitions {
    pub fn add(&self, partition: &[(Field, Value)], is_kept: bool) {
        let mut fields = self.0.borrow_mut();
        for (field, text) in partition.iter().filter_map(|(field, value)| Some((field, value.as_text()?))) {
            let (_, values) = fields.entry(field.name.clone()).or_insert_with(|| (field.clone(), IndexMap::new()));
            *values.entry(text.to_owned()).or_default() |= is_kept;
        }
    }

    /// `terms` gives those of the filter that use only these fields.
    pub fn caveat(self, terms: impl Fn(Vec<Field>) -> Vec<Expr>, options: &ReadOptions) -> Option<String> {
        let is_missed = |(field, values): &Seen| {
            let skipped = values.iter().filter(|(_, is_kept)| !**is_kept).map(|(value, _)| value.trim().to_lowercase());
            let skipped = IndexSet::<String>::from_iter(skipped);
            let misses = |test: &Expr| {
                sought_in(test).filter(|(text, _)| is_as_written(text)).is_some_and(|(_, sought)| {
                    let absent =
                        sought.iter().filter(|own| own.as_text().is_some_and(|own| values.get(own) != Some(&true)));
                    !alike(absent).is_disjoint(&skipped)
                })
            };
            options.type_of(&field.name).is_none()
                && terms(vec![field.clone()]).iter().any(|term| term.contains(&misses))
        };
        let (field, _) = self.0.into_inner().into_values().find(is_missed)?;
        Some(format!(
            "no partition of '{}' that is read has the text that the filter looks for, but one has it in another letter case, or \
             with spaces or zeros; spell it so, or make the field text in read.types",
            field.name
        ))
    }
}

fn is_as_written(text: &Expr) -> bool {
    match &text.node {
        Node::Call(Function::Trim(_), operands) => is_as_written(&operands[0]),
        node => matches!(node, Node::Column(_)),
    }
}
