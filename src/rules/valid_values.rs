//! A field's values against a list.

use indexmap::IndexSet;

use super::Context;
use super::params::NULLS;
use super::{Family, Fields, Params, Planner, Rule};
use crate::error::{Result, fail, invalid};
use crate::outcome::Dimension;
use crate::plan::convert::{self, Moment};
use crate::plan::{Expr, Node, Type, Value, Width};
use crate::yaml::{Key, Shape};

pub static VALID_VALUES: Rule = Rule {
    name: "valid_values",
    aliases: &["expected_values"],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::optional("allowed", Shape::Scalars, "The values that pass."),
        Key::optional("disallowed", Shape::Scalars, "Or the values that fail."),
        NULLS,
    ],
    meaning: "The value is among `allowed`, or not among `disallowed`. Text must match exactly, spaces and letter case \
        included, and a listed value keeps its spelling: `NO`, `02`, `1.10`, `NULL`.",
    example: "field: status, allowed: [new, paid, shipped]",
    read,
};

const VALUES_IN_A_MESSAGE: usize = 6;

fn read(params: &Params) -> Result<Planner> {
    let (item, allowed) = params.either("allowed", "disallowed")?;
    let (listed, nulls_fail) = (item.spellings()?, params.nulls_fail()?);
    if listed.is_empty() {
        return Err(item.invalid(format_args!("'{}' is empty", item.name)).with_help("list at least one value"));
    }
    Ok(Box::new(move |context| {
        let (field, values) = typed_values(context, &listed)?;
        let mut named: Vec<String> = listed.iter().take(VALUES_IN_A_MESSAGE).map(|text| format!("'{text}'")).collect();
        if field.ty != Type::Text {
            named = listed.iter().take(VALUES_IN_A_MESSAGE).cloned().collect();
        }
        named.extend((listed.len() > named.len()).then(|| format!("or {} more", listed.len() - named.len())));
        let among = Expr::boolean(Node::InList(Box::new(field), values));
        Ok(if allowed {
            context.value_rule(among.negated(), nulls_fail, format!("is not one of {}", named.join(", ")))
        } else {
            context.value_rule(among, nulls_fail, "is not allowed".to_owned())
        })
    }))
}

/// The field and the listed values in one type.
fn typed_values(context: &Context, listed: &[String]) -> Result<(Expr, Vec<Value>)> {
    let field = context.keys()?.remove(0);
    if let Some(type_issue) = &context.subjects[0].field.type_issue
        && (type_issue.is_ambiguous() || listed.iter().any(|text| type_issue.could_miss(text)))
    {
        return Err(type_issue.error());
    }
    if let Some(column) = context.written_numbers(0) {
        context.report_spellings(column.against_list(listed)?, column.is_uneven())?;
    }
    let read = |text: &String| {
        let value = match field.ty {
            Type::Text | Type::Null => Some(Value::Text(text.clone())),
            ty if ty.is_numeric() => convert::number(text.trim()),
            ty if ty.is_temporal() => Moment::parse(text).map(|moment| moment.value()),
            Type::Binary => None,
            ty => convert::cast(&Value::Text(text.clone()), ty, Width::Full),
        };
        value.ok_or_else(|| {
            let (name, ty) = (context.name(), field.ty);
            let help = if ty.is_temporal() { "write it year first, as in 2025-12-01" } else { "remove it" };
            invalid!(
                "'{name}' is {ty}, but the listed value '{text}' is not",
                help = "{help}, or read the field as text with read.types"
            )
        })
    };
    let values: Vec<Value> = listed.iter().map(read).collect::<Result<_>>()?;
    let ty = values.iter().fold(field.ty, |ty, value| ty.common(value.ty()).unwrap_or(ty));
    let widened = |value: &Value| match convert::cast(value, ty, Width::Full) {
        Some(value) => Ok(field.as_stored(value)),
        None => fail!("the listed value {value} has too many digits for '{}'", context.name()),
    };
    let values: IndexSet<Value> = values.iter().map(widened).collect::<Result<_>>()?;
    Ok((field.widened(ty), values.into_iter().collect()))
}
