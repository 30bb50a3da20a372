//! Rules about NULL, the only value that is missing.

use super::Context;
use super::bounds::metric_must_be;
use super::metric::{Metric, Unit};
use super::plan::{RowPlan, the_fields};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::{CellTest, Dimension, Highlight, Mark};
use crate::plan::{Expr, Rows};

pub static ANY_NOT_NULL: Rule = Rule {
    name: "any_not_null",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Completeness,
    fields: Fields::Several,
    filtered: true,
    keys: &[],
    meaning: "At least one of the fields has a value. A row fails when all of them are NULL, and all of them are \
        highlighted.",
    example: "fields: [email, phone]",
    read: |_| Ok(Box::new(any_not_null)),
};

pub static NOT_NULL: Rule = Rule {
    name: "not_null",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Completeness,
    fields: Fields::Several,
    filtered: true,
    keys: &[],
    meaning: "Every one of the fields has a value. A row fails when any of them is NULL, and those are highlighted.",
    example: "fields: [order_id, placed_at]",
    read: |_| Ok(Box::new(not_null)),
};

pub static NULL_COUNT: Rule = Rule {
    name: "null_count",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Completeness,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(false, "Bounds on the count; by default `{equal: 0}`.")],
    meaning: "The number of NULLs. Its failed rows are those with a NULL.",
    example: "field: country",
    read: |params| nulls(params, Unit::Number),
};

pub static NULL_PERCENTAGE: Rule = Rule {
    name: "null_percentage",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Completeness,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(false, "Bounds on the percentage; by default `{equal: 0}`.")],
    meaning: "NULLs as 0 to 100 of the evaluated rows. Its failed rows are those with a NULL.",
    example: "field: country, must_be: {at_most: 5}",
    read: |params| nulls(params, Unit::Percent),
};

fn null_tests(context: &Context) -> impl Iterator<Item = Expr> {
    context.subjects.iter().map(|subject| subject.expr.clone().null_test())
}

fn any_not_null(context: &Context) -> Result<Plan> {
    let names = context.names().join(", ");
    let message = format!("None of the fields '{names}' have a value assigned");
    let rows = Rows::Where(Expr::all(null_tests(context)));
    let plan = context.row_plan(rows, "have no value set for any field".to_owned(), move |_| message.clone());
    Ok(Plan::Rows(RowPlan { subject: format!("the fields '{names}'"), ..plan }))
}

fn not_null(context: &Context) -> Result<Plan> {
    let fault = if context.subjects.len() == 1 { "have no value set" } else { "have no value set for some field" };
    let plan = context.row_plan(Rows::Where(Expr::any(null_tests(context))), fault.to_owned(), |cells| {
        let names: Vec<&str> = cells.iter().map(|(name, _)| *name).collect();
        format!("T{} {} no value assigned", &the_fields(&names)[1..], if names.len() == 1 { "has" } else { "have" })
    });
    let where_null = |column| Mark { column, when: vec![(column, CellTest::IsNull)] };
    let highlight = Highlight::of_marks(plan.highlight.columns().into_iter().map(where_null));
    Ok(Plan::Rows(RowPlan { highlight, ..plan }))
}

fn nulls(params: &Params, unit: Unit) -> Result<Planner> {
    let expectation = params.expectation(unit)?;
    Ok(Box::new(move |context| {
        Ok(Plan::Metric(Metric::of_values(context, "NULLs", Expr::all(null_tests(context)), unit), expectation.clone()))
    }))
}
