//! The keys of a suite, apart from each rule's own.

use super::connection::{CONNECTION, DIALECTS};
use super::read::READ;
use super::time::{GROUPS, RECENT, TIME};
use crate::rules::{EXPECTATION_KEYS, Family, Fields, Rule, metric_must_be};
use crate::yaml::{Key, Shape};

const ON_EMPTY: Key = Key::optional(
    "on_empty",
    Shape::Choice(&["pass", "warn", "fail"]),
    "The status of a pass without rows: `pass`, `warn` or `fail`. By default `warn` when the whole dataset is empty.",
);

const WRITTEN_FOR: Key = Key::optional(
    "written_for",
    DIALECTS,
    "The dialect whose meaning the SQL has. A warehouse of that dialect gets the SQL as written.",
);

pub const SUITE: &[Key] = &[
    Key::required("version", Shape::Count, "`1`."),
    Key::optional(
        "dialect",
        DIALECTS,
        "Of the copied SQL: `duckdb` (the default), `snowflake`, `databricks`, `bigquery` or `postgres`.",
    ),
    WRITTEN_FOR,
    Key::optional(
        "quote_identifiers",
        Shape::Flag,
        "Quote every name in the SQL, for columns that were created with quotes.",
    ),
    Key::optional(
        "max_record_anomalies",
        Shape::Count,
        "For each check; by default 100. It never limits counts, browsing or export.",
    ),
    Key::optional("vars", Shape::Named(&Shape::Scalar), "Variables, with their defaults."),
    Key::optional("connections", Shape::Named(&Shape::Map(CONNECTION)), "Warehouses, by name."),
    Key::optional("include", Shape::Scalars, "Suite files or globs, relative to this file, that are joined to it."),
    Key::optional("templates", Shape::Named(&Shape::Checks), "Lists of checks, by name, for a dataset's `use`."),
    Key::optional("datasets", Shape::Named(&Shape::Map(DATASET)), "The datasets, by name."),
];

pub const DATASET: &[Key] = &[
    Key::optional(
        "path",
        Shape::Text,
        "A file, a folder, a glob or a Delta table, relative to the suite file; a URL; or `-`.",
    ),
    Key::optional("connection", Shape::Text, "In place of `path`: the warehouse that holds `table`."),
    Key::optional("table", Shape::Text, "Its name in SQL, such as `analytics.crm.customers`."),
    Key::optional(
        "query",
        Shape::Text,
        "In place of `path` or `table`: SQL on its `connection`, or over other datasets.",
    ),
    Key::optional("unnest", Shape::Scalars, "A list field, each of whose elements becomes a row."),
    Key::optional("description", Shape::Text, "For the suite's readers."),
    Key::optional("key", Shape::Scalars, "The fields that identify a row."),
    Key::optional("sensitive", Shape::Scalars, "The fields whose values are masked in all but exports."),
    Key::optional(
        "time",
        Shape::AnyOf(&[Shape::Text, Shape::Map(TIME)]),
        "The date or timestamp field that says when a row happened: its name, or a map.",
    ),
    RECENT,
    Key::optional(
        "filter",
        Shape::Text,
        "A SQL condition that narrows the dataset for every use, and skips Hive partitions.",
    ),
    Key::optional("read", Shape::Map(READ), "How to read its files, where detection is not enough."),
    Key::optional("computed", Shape::Named(&Shape::Text), "Extra fields as SQL, in order, usable like any other."),
    WRITTEN_FOR,
    ON_EMPTY,
    Key::optional("use", Shape::Scalars, "The templates whose checks it has too."),
    Key::optional("checks", Shape::Checks, "Its checks."),
];

pub const CHECK: &[Key] = &[
    Key::required("rule", Shape::Text, "The rule's name."),
    Key::optional("id", Shape::Text, "Unique in the suite; by default `dataset.rule.field1+field2`."),
    Key::optional("description", Shape::Text, "Shown with the result."),
    Key::optional("tags", Shape::Scalars, "For `--select tag:NAME`."),
    Key::optional(
        "severity",
        Shape::Choice(&["error", "warn"]),
        "`error`, the default, or `warn`, which does not fail the run.",
    ),
    ON_EMPTY,
    WRITTEN_FOR,
];

pub const FILTER: &[Key] =
    &[Key::optional("filter", Shape::Text, "A SQL condition. Only rows where it is TRUE are evaluated and counted.")];

pub const FIELDS: &[Key] = &[
    Key::optional("field", Shape::Text, "The field to check."),
    Key::optional("fields", Shape::Scalars, "The fields to check."),
];

pub const ROW_RULE: &[Key] = &[
    Key::optional(
        "coverage",
        Shape::Scalar,
        "The least share of evaluated rows that must pass: `0.995` or `99.5%`; by default 1. A NULL that passes is among them.",
    ),
    Key::optional("max_failures", Shape::Count, "Or the number of failing rows to tolerate."),
    Key::optional(
        "anomaly_message_field",
        Shape::Text,
        "A field whose value, where it has one, is the Record anomaly's message.",
    ),
];

/// Stands for a required `must_be` in a check that has `must_change`.
pub static OPTIONAL_BOUND: Key = metric_must_be(false, "");

/// All that a check of this rule may have.
pub fn of_rule(rule: &Rule) -> impl Iterator<Item = &'static Key> + Clone + use<> {
    let groups = [
        (true, CHECK),
        (rule.filtered, FILTER),
        (rule.fields != Fields::None, FIELDS),
        (rule.filtered, GROUPS),
        (rule.family == Family::Row, ROW_RULE),
        (rule.metric_bound().is_some(), EXPECTATION_KEYS),
        (true, rule.keys),
    ];
    groups.into_iter().filter(|(taken, _)| *taken).flat_map(|(_, keys)| keys)
}
