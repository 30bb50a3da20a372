//! Values that a field must hold somewhere.

use super::bounds::metric_must_be;
use super::metric::{Metric, Reading, Unit};
use super::valid_values::{in_a_message, typed_values};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::learn::Kind;
use crate::outcome::{Breach, Dimension};
use crate::plan::{Aggregation, Rows, Value};
use crate::yaml::{Key, Shape};

pub static REQUIRED_VALUES: Rule = Rule {
    name: "required_values",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Completeness,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::required("values", Shape::Scalars, "Each must occur at least once."),
        metric_must_be(false, "Bounds on the count; by default `{equal: 0}`."),
    ],
    meaning: "The number of the listed values that no row has. They match as in `valid_values`, and other values may \
        occur too.",
    example: "field: region, values: [north, south, east, west]",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let item = params.item.require("values")?;
    let (listed, expectation) = (item.spellings()?, params.expectation(Unit::Number)?);
    if listed.is_empty() {
        return Err(item.invalid("'values' is empty").with_help("list at least one value"));
    }
    let must_have_all = params.item.get("must_be").or(params.item.get("must_change")).is_none();
    Ok(Box::new(move |context| {
        let (field, values) = typed_values(context, &listed)?;
        let mut aggregation = Aggregation::new(context.scope.clone());
        let count = |value: Value| (aggregation.count(Rows::Where(field.clone().having_value(value.clone()))), value);
        let counts: Vec<_> = values.into_iter().map(count).collect();
        let subject = format!("The number of required values that '{}' lacks", context.name());
        let metric = Metric::aggregated(subject, aggregation, move |totals| {
            let missing = counts.iter().filter(|(count, _)| totals.count(*count) == 0);
            let missing: Vec<String> = missing.map(|(_, value)| value.quoted()).collect();
            let detail =
                if missing.is_empty() { String::new() } else { format!(": {}", in_a_message(&missing, "and")) };
            // A decision on one missing value must not cover another.
            let breaches = must_have_all.then(|| missing.iter().map(|value| Breach::Signal(value.clone())).collect());
            Reading { detail, breaches, ..Reading::exact(Value::count(missing.len() as u64)) }
        });
        Ok(Plan::Metric(Metric { kind: Kind::Count, ..metric }, expectation.clone()))
    }))
}
