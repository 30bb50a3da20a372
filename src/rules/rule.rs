//! The definition of a rule, from which validation, the reference and the JSON Schema all come.

use super::{Context, Params, Plan};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::yaml::Key;

pub struct Rule {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub family: Family,
    pub dimension: Dimension,
    pub fields: Fields,
    /// Whether it takes a `filter`.
    pub filtered: bool,
    /// Its own, beyond those of its family and its fields.
    pub keys: &'static [Key],
    /// A sentence, and then any detail.
    pub meaning: &'static str,
    /// The keys of a valid check, after `rule`.
    pub example: &'static str,
    /// Validates a check's keys. Types are known only later, when the planner is called.
    pub read: fn(&Params) -> Result<Planner>,
}

pub type Planner = Box<dyn Fn(&Context) -> Result<Plan> + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Row,
    Metric,
    Reconciliation,
    Monitor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fields {
    None,
    One,
    Several,
    /// Several, or by default all.
    Any,
}

impl Rule {
    /// Its `must_be`, if that bounds a metric. Such a rule also takes `must_change`.
    pub fn metric_bound(&self) -> Option<&'static Key> {
        self.keys.iter().find(|key| key.name == "must_be" && self.family == Family::Metric)
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }
}
