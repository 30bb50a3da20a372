//! Rules about empty text.

use super::bounds::metric_must_be;
use super::metric::{Metric, Unit};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Comparison, Expr, Function, Side, Type, Value};
use crate::yaml::{Key, Shape};

const TRIM: Key = Key::optional("trim", Shape::Flag, "Also count values of only spaces, tabs and line ends.");

pub static BLANK_COUNT: Rule = Rule {
    name: "blank_count",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Completeness,
    fields: Fields::One,
    filtered: true,
    keys: &[TRIM, metric_must_be(false, "Bounds on the count; by default `{equal: 0}`.")],
    meaning: "The number of text values equal to `''`. A NULL is not blank. Its failed rows are the blank ones.",
    example: "field: city, trim: true",
    read: |params| blanks(params, Unit::Number),
};

pub static BLANK_PERCENTAGE: Rule = Rule {
    name: "blank_percentage",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Completeness,
    fields: Fields::One,
    filtered: true,
    keys: &[TRIM, metric_must_be(false, "Bounds on the percentage; by default `{equal: 0}`.")],
    meaning: "Text values equal to `''`, as 0 to 100 of the evaluated rows. Its failed rows are the blank ones.",
    example: "field: city, must_be: {below: 1}",
    read: |params| blanks(params, Unit::Percent),
};

fn blanks(params: &Params, unit: Unit) -> Result<Planner> {
    let (expectation, trim) = (params.expectation(unit)?, params.flag("trim")?);
    Ok(Box::new(move |context| {
        let mut value = context.text()?;
        if let Some(error) = &context.subjects[0].field.blanks_unknown {
            return Err(error.clone());
        }
        let text = |text: &str| Expr::literal(Value::Text(text.to_owned()));
        if trim {
            value = Expr::call(Function::Trim(Side::Both), vec![value, text(" \t\r\n")], Type::Text);
        }
        let blank = value.compare(Comparison::Equal, text(""));
        Ok(Plan::Metric(Metric::of_values(context, "blank values", blank, unit), expectation.clone()))
    }))
}
