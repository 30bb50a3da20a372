//! The keys of a suite, apart from each rule's own.

use crate::keys::{Key, Shape};
use crate::plan::Type;
use crate::rules::{Family, Fields, Rule};

const DIALECTS: Shape = Shape::Choice(&["duckdb", "snowflake", "databricks", "bigquery", "postgres"]);
const ON_EMPTY: Key = Key::optional(
    "on_empty",
    Shape::Choice(&["pass", "warn", "fail"]),
    "The status of a pass without rows: `pass`, `warn` or `fail`. By default `warn` when the whole dataset is empty.",
);

pub const SUITE: &[Key] = &[
    Key::required("version", Shape::Count, "`1`."),
    Key::optional(
        "dialect",
        DIALECTS,
        "Of the copied SQL: `duckdb` (the default), `snowflake`, `databricks`, `bigquery` or `postgres`.",
    ),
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
    Key::required("datasets", Shape::Named(&Shape::Map(DATASET)), "The datasets, by name."),
];

pub const DATASET: &[Key] = &[
    Key::optional("path", Shape::Text, "A file, a folder or a glob, relative to the suite file."),
    Key::optional("connection", Shape::Text, "In place of `path`: the warehouse that holds `table`."),
    Key::optional("table", Shape::Text, "Its name in SQL, such as `analytics.crm.customers`."),
    Key::optional("description", Shape::Text, "For the suite's readers."),
    Key::optional("key", Shape::Scalars, "The fields that identify a row."),
    Key::optional(
        "filter",
        Shape::Text,
        "A SQL condition that narrows the dataset for every use, and skips Hive partitions.",
    ),
    Key::optional("read", Shape::Map(READ), "How to read its files, where detection is not enough."),
    Key::optional("computed", Shape::Named(&Shape::Text), "Extra fields as SQL, in order, usable like any other."),
    ON_EMPTY,
    Key::optional("checks", Shape::Checks, "Its checks."),
];

pub const READ: &[Key] = &[
    Key::optional(
        "format",
        Shape::Choice(&["csv", "tsv", "parquet", "ipc", "arrow", "json", "jsonl", "ndjson", "xlsx"]),
        "`csv`, `tsv`, `parquet`, `ipc`, `json`, `jsonl` or `xlsx`.",
    ),
    Key::optional("delimiter", Shape::Text, "One ASCII character, or `tab`."),
    Key::optional("encoding", Shape::Text, "Such as `utf-8`, `utf-16` or `windows-1252`."),
    Key::optional("header", Shape::Flag, "Whether the first row holds the names."),
    Key::optional("skip_rows", Shape::Count, "The lines above the header."),
    Key::optional("sheet", Shape::Text, "A workbook's sheet, by name or from 1."),
    Key::optional("null_values", Shape::Scalars, "Spellings that mean NULL, such as `[NA]`."),
    Key::optional(
        "empty_is_null",
        Shape::Choice(&["bare", "all", "none"]),
        "Which empty fields are NULL: `bare`, `all` or `none`.",
    ),
    Key::optional("trim", Shape::Flag, "Remove the spaces round each field."),
    Key::optional("keep_empty_rows", Shape::Flag, "Keep the rows of bare separators at a file's end."),
    Key::optional("decimal_comma", Shape::Flag, "Read `1,5` as a number."),
    Key::optional("date_format", Shape::Text, "Such as `'%d/%m/%Y'`."),
    Key::optional("timezone", Shape::Text, "Of timestamps without a zone, such as `Europe/Berlin`; by default UTC."),
    Key::optional("types", Shape::Named(&Shape::Choice(&Type::NAMES)), "Types by field, such as `{zip: text}`."),
];

pub const CONNECTION: &[Key] = &[
    Key::required(
        "driver",
        Shape::Choice(&["snowflake", "bigquery", "databricks", "spark", "postgresql", "duckdb"]),
        "`snowflake`, `bigquery`, `databricks`, `spark`, `postgresql` or `duckdb`.",
    ),
    Key::optional("uri", Shape::Text, "The driver's address. `${NAME}` reads the environment."),
    Key::optional(
        "options",
        Shape::Named(&Shape::Scalar),
        "The driver's own options. `${NAME}` reads the environment.",
    ),
    Key::optional("dialect", DIALECTS, "Where it differs from the driver's."),
    Key::optional("timeout", Shape::Text, "For each query, such as `90s`; by default `30m`."),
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
        "The least share of evaluated rows that must pass: `0.995` or `99.5%`; by default 1.",
    ),
    Key::optional("max_failures", Shape::Count, "Or the number of failing rows to tolerate."),
    Key::optional(
        "anomaly_message_field",
        Shape::Text,
        "A field whose value, where it has one, is the Record anomaly's message.",
    ),
];

/// All that a check of this rule may have.
pub fn of_rule(rule: &Rule) -> impl Iterator<Item = &'static Key> + Clone + use<> {
    let groups = [
        (true, CHECK),
        (rule.filtered, FILTER),
        (rule.fields != Fields::None, FIELDS),
        (rule.family == Family::Row, ROW_RULE),
        (true, rule.keys),
    ];
    groups.into_iter().filter(|(taken, _)| *taken).flat_map(|(_, keys)| keys)
}
