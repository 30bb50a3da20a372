//! The rules. Each reads its keys and makes a plan; none builds a Polars expression or a piece of SQL.

mod blanks;
mod bounded;
mod bounds;
mod context;
mod custom_sql;
mod expectation;
mod expression;
mod freshness;
mod metric;
mod monitor;
mod nulls;
mod params;
mod plan;
mod range;
mod reconciliation;
mod reference;
mod regex;
mod registry;
mod rule;
mod statistics;
mod structure;
mod uniqueness;
mod valid_values;
mod verdict;

pub use bounded::Extremes;
pub use bounds::{BOUND_KEYS, metric_must_be};
pub use context::{Context, Sql};
pub use expectation::{EXPECTATION_KEYS, Expectation, Observed, sensitivity, wants_usual};
pub use metric::{Metric, Reading, Source, Unit, approximate};
pub use monitor::Monitor;
pub use params::{Params, Tolerance};
pub use plan::{Plan, RowPlan};
pub use registry::RULES;
pub use rule::{Family, Fields, Planner, Rule};
pub use verdict::{Judgement, Verdict};
