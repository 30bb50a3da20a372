//! The rules. Each reads its keys and makes a plan; none builds a Polars expression or a piece of SQL.

mod blanks;
mod bounds;
mod context;
mod custom_sql;
mod expression;
mod freshness;
mod nulls;
mod params;
mod plan;
mod range;
mod reconciliation;
mod reference;
mod regex;
mod statistics;
mod structure;
mod uniqueness;
mod valid_values;

pub use bounds::{BOUND_KEYS, Bounds};
pub use context::{Context, Sql};
pub use params::{Params, Tolerance};
pub use plan::{Plan, RowPlan, Verdict};

use crate::error::{Result, invalid};
use crate::outcome::Dimension;
use crate::yaml::Key;

pub static RULES: &[&Rule] = &[
    &nulls::ANY_NOT_NULL,
    &nulls::NOT_NULL,
    &valid_values::VALID_VALUES,
    &regex::REGEX,
    &range::STRING_LENGTH,
    &range::RANGE,
    &reference::REFERENCE,
    &uniqueness::UNIQUE,
    &expression::EXPRESSION,
    &nulls::NULL_COUNT,
    &nulls::NULL_PERCENTAGE,
    &blanks::BLANK_COUNT,
    &blanks::BLANK_PERCENTAGE,
    &statistics::MIN_VALUE,
    &statistics::MAX_VALUE,
    &statistics::AVERAGE,
    &statistics::STANDARD_DEVIATION,
    &statistics::SUM,
    &uniqueness::UNIQUE_COUNT,
    &uniqueness::DUPLICATE_COUNT,
    &freshness::FRESHNESS,
    &structure::ROW_COUNT,
    &structure::FIELD_COUNT,
    &structure::SCHEMA,
    &custom_sql::CUSTOM_SQL,
    &reconciliation::ROW_COUNT,
    &reconciliation::AVERAGE,
    &reconciliation::SUM,
    &reconciliation::DUPLICATE_COUNT,
    &reconciliation::UNIQUE_COUNT,
];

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fields {
    None,
    One,
    Several,
}

impl Rule {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = RULES.iter().find(|rule| rule.names().any(|own| own == name));
        found.copied().ok_or_else(|| {
            let help = match crate::text::nearest(name, RULES.iter().flat_map(|rule| rule.names())) {
                Some(near) => format!("did you mean '{near}'?"),
                None => "`rowcall rules` lists them".to_owned(),
            };
            invalid!("unknown rule '{name}'", help = "{help}")
        })
    }
}
