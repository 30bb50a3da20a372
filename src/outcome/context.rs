//! What a check looked at, and what it measured for later runs to learn from.

use std::collections::BTreeMap;

/// The paths, variables and warehouses that a check used. All are hashes, so they give no value away.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// Equal for two runs that looked at the same thing.
    pub exact: String,
    /// Also equal where only dates differ, as between today's file and yesterday's.
    pub undated: String,
    /// What `--var` and `--path` changed, without dates. It is empty where they changed nothing, and the same in every
    /// checkout. Decisions go by this, so that they outlast an edit to the suite.
    pub inputs: String,
    /// As `inputs`, with the dates. It is empty where there are none.
    pub dates: String,
    /// What `--var` alone changed, without dates. Standing decisions go by this.
    pub variables: String,
    /// The warehouses' addresses. It is empty for files.
    pub warehouse: String,
    /// Whether it or its datasets use a variable.
    pub has_variables: bool,
    /// Whether each day has other rows or bounds: a filter reads the clock, it has `recent`, or it learns.
    pub follows_clock: bool,
    /// Whether its query, its expression or a computed field that it tests reads the clock. The same row can then be
    /// worse tomorrow.
    pub tests_by_clock: bool,
    /// Whether one of those reads a variable that holds a date, or a dataset's query sums up the rows of its date.
    pub tests_by_date: bool,
    /// The run's clock, in microseconds since 1970.
    pub now: i64,
}

/// What a check that learns has measured, in one period or in one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    /// The period's start, in microseconds since 1970. `None` for a whole run.
    pub period: Option<i64>,
    pub values: BTreeMap<String, f64>,
}
