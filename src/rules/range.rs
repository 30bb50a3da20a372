//! Each value, or its length, against bounds.

use super::bounded::BoundedValue;
use super::bounds::{Bounds, Quantity, must_be};
use super::params::NULLS;
use super::{Context, Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Expr, Function, Type};

pub static STRING_LENGTH: Rule = Rule {
    name: "string_length",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the length."), NULLS],
    meaning: "The text's length is within bounds. It counts Unicode code points.",
    example: "field: country, must_be: {equal: 2}",
    read: string_length,
};

pub static RANGE: Rule = Rule {
    name: "range",
    aliases: &[],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the value."), NULLS],
    meaning: "The number, date, timestamp or time of day is within bounds. NaN meets no bound, and a date stands for its midnight \
        in UTC.",
    example: "field: quantity, must_be: {between: [1, 20]}",
    read: range,
};

fn string_length(params: &Params) -> Result<Planner> {
    let (bounds, nulls_fail) = (params.bounds(Quantity::Number)?, params.nulls_fail()?);
    Ok(Box::new(move |context| {
        let length = Expr::call(Function::Length, vec![context.text()?], Type::Integer);
        let fault = format!("does not have a length {}", bounds.in_words());
        bounded_rule(context, length, &bounds, nulls_fail, fault)
    }))
}

fn range(params: &Params) -> Result<Planner> {
    let (bounds, nulls_fail) = (params.bounds(Quantity::NumberOrMoment)?, params.nulls_fail()?);
    Ok(Box::new(move |context| {
        let value = ordered(context, Type::Null)?;
        let words = bounds.in_words();
        let fault = match (words.strip_prefix("at most "), words.strip_prefix("at least ")) {
            (Some(limit), _) if !limit.contains(" and ") => format!("exceeds the maximum of {limit}"),
            (_, Some(limit)) if !limit.contains(" and ") => format!("does not reach the minimum of {limit}"),
            _ => format!("is not {words}"),
        };
        bounded_rule(context, value, &bounds, nulls_fail, fault)
    }))
}

/// The check's field, of a type that bounds can hold.
pub fn ordered(context: &Context, fallback: Type) -> Result<Expr> {
    let is_ordered = |ty: Type| ty.is_numeric() || ty.is_temporal() || ty == Type::Time;
    context.typed("a numeric, date or timestamp field, or a time of day", is_ordered, fallback)
}

fn bounded_rule(context: &Context, value: Expr, bounds: &Bounds, nulls_fail: bool, fault: String) -> Result<Plan> {
    let mut plan = context.value_rule(bounds.broken_by(&value, context.name())?, nulls_fail, fault);
    if let Plan::Rows(rows) = &mut plan {
        rows.bounded = Some(BoundedValue { value, bounds: bounds.clone() });
    }
    Ok(plan)
}
