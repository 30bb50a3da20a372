//! A field's values against a list.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::Context;
use super::context::Subject;
use super::params::NULLS;
use super::plan::{Cells, RowPlan, stated};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Result, fail, invalid};
use crate::outcome::Dimension;
use crate::plan::convert::{self, Moment};
use crate::plan::{Decimal, Expr, Node, Origin, Type, Value, Width, require_no_codes};
use crate::yaml::{self, Item, Key, Shape};

pub static VALID_VALUES: Rule = Rule {
    name: "valid_values",
    aliases: &["expected_values"],
    family: Family::Row,
    dimension: Dimension::Validity,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::optional("allowed", Shape::Scalars, "The values that pass."),
        Key::optional(
            "disallowed",
            Shape::Scalars,
            "Or the values that fail. `null` is that word, so a pass over NULLs is then `warn` until `nulls` is set.",
        ),
        Key::optional(
            "corrections",
            Shape::Named(&Shape::Scalar),
            "Values that fail, each with the right one for its message: `{Olso: Oslo}`. It needs neither list.",
        ),
        NULLS,
    ],
    meaning: "The value is among `allowed`, or not among `disallowed`. Text must match exactly, spaces and letter case \
        included, and a listed value keeps its spelling: `NO`, `02`, `1.10`, `NULL`.",
    example: "field: status, allowed: [new, paid, shipped]",
    read,
};

const VALUES_IN_A_MESSAGE: usize = 6;

/// `a, b, c`, ending as `or 5 more` does where there are many.
pub fn in_a_message(values: &[String], conjunction: &str) -> String {
    let (named, rest) = values.split_at(values.len().min(VALUES_IN_A_MESSAGE));
    let more = (!rest.is_empty()).then(|| format!("{conjunction} {} more", rest.len()));
    Vec::from_iter(named.iter().cloned().chain(more)).join(", ")
}

fn read(params: &Params) -> Result<Planner> {
    let correction = |entry: Item| Ok((entry.name.to_owned(), entry.spelling()?));
    let corrections: Vec<(String, String)> = params
        .item
        .read("corrections", |item| item.entries()?.into_iter().map(correction).collect())?
        .unwrap_or_default();
    let wrong: Vec<String> = corrections.iter().map(|(wrong, _)| wrong.clone()).collect();
    let (mut listed, mut allowed, nulls_fail) = (Vec::new(), false, params.nulls_fail()?);
    if wrong.is_empty() || params.item.get("allowed").or(params.item.get("disallowed")).is_some() {
        let (item, is_allowed) = params.either("allowed", "disallowed")?;
        (listed, allowed) = (item.spellings()?, is_allowed);
        if listed.is_empty() {
            return Err(item.invalid(format_args!("'{}' is empty", item.name)).with_help("list at least one value"));
        }
        if let Some(both) = wrong.iter().find(|wrong| allowed && listed.contains(wrong)) {
            return Err(item.invalid(format_args!("'{both}' is allowed, but has a correction")).with_help("keep one"));
        }
    }
    if !allowed {
        listed.extend(wrong);
    }
    let lacks_brackets = params.item.get("disallowed").is_some_and(|item| item.bare_list().is_some());
    let maybe_joined =
        params.item.get("disallowed").filter(|_| !lacks_brackets).map_or(Vec::new(), |item| parts(item.node));
    let lists_null =
        !allowed && params.item.get("nulls").is_none() && listed.iter().any(|text| text.eq_ignore_ascii_case("null"));
    Ok(Box::new(move |context| {
        let (field, values) = typed_values(context, &listed)?;
        let is_null = Expr::all(context.scope.condition().into_iter().chain([field.clone().null_test()]));
        if lists_null && context.scope.table.inspector.has_row(&is_null)? == Some(true) {
            let caveat = "a listed null is that word, and the field has NULLs; set `nulls` to fail or pass";
            context.caveats.borrow_mut().push(caveat.to_owned());
        }
        if lacks_brackets {
            context
                .caveats
                .borrow_mut()
                .push("'disallowed' is one value with a comma; put its values in [ ]".to_owned());
        }
        if !allowed {
            require_same_spellings(context, &listed)?;
            context.caveats.borrow_mut().extend(joined_values(context, &maybe_joined)?);
        } else if field.ty == Type::Boolean {
            doubt_other_words(context, &listed)?;
        }
        let spelled = |text: &String| if field.ty == Type::Text { format!("'{text}'") } else { text.clone() };
        let named = in_a_message(&Vec::from_iter(listed.iter().map(spelled)), "or");
        let typed = |(wrong, right): &(String, String)| {
            Ok((typed_values(context, std::slice::from_ref(wrong))?.1.remove(0), spelled(right)))
        };
        let right_values = corrections.iter().map(typed).collect::<Result<HashMap<Value, String>>>()?;
        let among = Expr::boolean(Node::InList(Box::new(field), values));
        let plan = if allowed {
            context.value_rule(among.negated(), nulls_fail, format!("is not one of {named}"))
        } else {
            context.value_rule(among, nulls_fail, "is not allowed".to_owned())
        };
        let Plan::Rows(plan) = plan else { return Ok(plan) };
        let usual = plan.record;
        let record =
            Box::new(move |cells: &Cells| match cells.first().and_then(|(_, value)| right_values.get(*value)) {
                Some(right) => format!("{}, which should be {right}", stated(cells)),
                None => usual(cells),
            });
        Ok(Plan::Rows(RowPlan { record, ..plan }))
    }))
}

/// Where a stray word has made text of numbers or booleans, `-999` would not find `-999.0`, nor `true` find `TRUE`.
fn require_same_spellings(context: &Context, listed: &[String]) -> Result<()> {
    let Subject { field, expr, .. } = &context.subjects[0];
    let Some(issue) =
        field.type_issue.as_ref().filter(|issue| issue.is_mismatch() && matches!(expr.node, Node::Column(_)))
    else {
        return Ok(());
    };
    let meaning = |text: &str| match text.to_lowercase().parse() {
        Ok(flag) => Some(Value::Boolean(flag)),
        Err(_) => Some(Value::Decimal(Decimal::parse(text)?.reduced())),
    };
    let (meant, mut is_missed) = (IndexSet::<Value>::from_iter(listed.iter().filter_map(|text| meaning(text))), false);
    if !meant.is_empty() {
        context.scope.table.inspector.each_spelling(&field.name, &mut |text| {
            is_missed = meaning(text).is_some_and(|own| meant.contains(&own)) && listed.iter().all(|own| own != text);
            !is_missed
        })?;
    }
    if is_missed { Err(issue.error()) } else { Ok(()) }
}

/// The values that a slip in the YAML may have joined into one. Quotes say that it is one.
fn parts(list: &yaml::Node) -> Vec<String> {
    let items = list.list().unwrap_or(std::slice::from_ref(list)).iter().filter(|item| !item.is_quoted);
    let mut parts = Vec::new();
    for item in items {
        let text = item.text().unwrap_or_default();
        let edges = Vec::from_iter([0].into_iter().chain(item.folds.iter().copied()).chain([text.len()]));
        let own = edges.windows(2).flat_map(|line| text[line[0]..line[1]].split(','));
        parts.extend(
            own.map(|part| part.trim().trim_start_matches("- "))
                .filter(|part| *part != text && !part.is_empty())
                .map(String::from),
        );
    }
    parts
}

fn joined_values(context: &Context, parts: &[String]) -> Result<Option<String>> {
    let field = &context.subjects[0].expr;
    if parts.is_empty() || field.ty != Type::Text {
        return Ok(None);
    }
    let is_part = Node::InList(Box::new(field.clone()), parts.iter().cloned().map(Value::Text).collect());
    let rows = Expr::all(context.scope.condition().into_iter().chain([Expr::boolean(is_part)]));
    Ok((context.scope.table.inspector.has_row(&rows)? == Some(true)).then(|| {
        "the field has a part of a value in 'disallowed'; list each by itself, in quotes if it has a comma".to_owned()
    }))
}

/// A list of `yes` and `no` is about how the file spells its booleans.
fn doubt_other_words(context: &Context, listed: &[String]) -> Result<()> {
    let Some(word) = listed.iter().find(|word| word.to_lowercase().parse::<bool>().is_err()) else { return Ok(()) };
    let (table, mut is_listed) = (&context.scope.table, true);
    if matches!(table.origin, Origin::Files { .. }) && context.subjects[0].position < table.fields.len() {
        table.inspector.each_spelling(context.name(), &mut |text| {
            is_listed = text.is_empty() || listed.iter().any(|own| own.eq_ignore_ascii_case(text));
            is_listed
        })?;
    }
    context.caveats.borrow_mut().extend((!is_listed).then(|| {
        format!("'{}' is boolean, so '{word}' stands for any spelling; make it text in read.types", context.name())
    }));
    Ok(())
}

/// The field and the listed values in one type.
pub fn typed_values(context: &Context, listed: &[String]) -> Result<(Expr, Vec<Value>)> {
    let field = context.keys()?.remove(0);
    if let Some(type_issue) = &context.subjects[0].field.type_issue
        && (type_issue.is_ambiguous() || listed.iter().any(|text| type_issue.could_miss(text)))
    {
        return Err(type_issue.error());
    }
    context.scope.table.require_same_date_spelling(&field, listed.iter().map(String::as_str))?;
    if let Some(column) = context.written_numbers(0) {
        column.require_starts_of(listed)?;
        context.report_spellings(column.against_list(listed)?, column.is_uneven())?;
    } else if field.ty.is_numeric() {
        require_no_codes(&format!("'{}'", context.name()), listed.iter().map(String::as_str))?;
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
