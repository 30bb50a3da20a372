//! Rules about repeated and distinct values.

use super::Context;
use super::bounds::metric_must_be;
use super::metric::{FailedRows, Metric, Unit};
use super::plan::stated;
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::outcome::Highlight;
use crate::plan::Rows;
use crate::yaml::{Key, Shape};

pub const IGNORE_NULLS: Key =
    Key::optional("ignore_nulls", Shape::Flag, "Leave out rows with a NULL in any of the fields.");

pub static UNIQUE: Rule = Rule {
    name: "unique",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Uniqueness,
    fields: Fields::Several,
    filtered: true,
    keys: &[IGNORE_NULLS],
    meaning: "No other evaluated row has the same values. Every row of a repeated group fails, and NULL is a value \
        like any other.",
    example: "field: order_id",
    read: unique,
};

pub static UNIQUE_COUNT: Rule = Rule {
    name: "unique_count",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Uniqueness,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the count.")],
    meaning: "The number of distinct values that are not NULL. When it fails, its failed rows are those values.",
    example: "field: currency, must_be: {at_most: 3}",
    read: unique_count,
};

pub static DUPLICATE_COUNT: Rule = Rule {
    name: "duplicate_count",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Uniqueness,
    fields: Fields::Several,
    filtered: true,
    keys: &[IGNORE_NULLS, metric_must_be(false, "Bounds on the count; by default `{equal: 0}`.")],
    meaning: "The number of distinct values that occur more than once. NULL is a value like any other. Its failed rows \
        are those values, with a `duplicate_count` column.",
    example: "fields: [order_id, line]",
    read: duplicate_count,
};

fn unique(params: &Params) -> Result<Planner> {
    let ignore_nulls = params.flag("ignore_nulls")?;
    Ok(Box::new(move |context| {
        let rows = Rows::Duplicated { keys: context.keys()?, ignore_nulls };
        let fault = "share their value with another record".to_owned();
        Ok(Plan::Rows(context.row_plan(rows, fault, |cells| format!("{}, as another record does", stated(cells)))))
    }))
}

pub fn distinct_values(context: &Context) -> Result<Rows> {
    Ok(Rows::DistinctValues { name: context.name().to_owned(), key: context.keys()?.remove(0) })
}

pub fn duplicate_values(context: &Context, ignore_nulls: bool) -> Result<Rows> {
    Ok(Rows::DuplicateValues { keys: context.names().into_iter().zip(context.keys()?).collect(), ignore_nulls })
}

fn unique_count(params: &Params) -> Result<Planner> {
    let expectation = params.expectation(Unit::Number)?;
    Ok(Box::new(move |context| {
        let subject = format!("The number of distinct values in '{}'", context.name());
        let values =
            FailedRows { rows: distinct_values(context)?, highlight: Highlight::default(), only_on_failure: true };
        Ok(Plan::Metric(Metric::count_of(subject, context, values), expectation.clone()))
    }))
}

fn duplicate_count(params: &Params) -> Result<Planner> {
    let (expectation, ignore_nulls) = (params.expectation(Unit::Number)?, params.flag("ignore_nulls")?);
    Ok(Box::new(move |context| {
        let subject = format!("The number of repeated values in '{}'", context.names().join(", "));
        let highlight = Highlight::of_columns(0..context.subjects.len());
        let values = FailedRows { rows: duplicate_values(context, ignore_nulls)?, highlight, only_on_failure: false };
        Ok(Plan::Metric(Metric::count_of(subject, context, values), expectation.clone()))
    }))
}
