//! One statistic of a numeric field.

use super::Verdict;
use super::bounds::{Quantity, must_be};
use super::plan::{MetricPlan, shown};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Probe, Rows, Statistic, Type, Value};

pub static MIN_VALUE: Rule = Rule {
    name: "min_value",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the least value.")],
    meaning: "The least value. When it fails, its failed rows are those whose own value breaks the bounds.",
    example: "field: total, must_be: {at_least: 0}",
    read: |params| statistic(params, Statistic::Min),
};

pub static MAX_VALUE: Rule = Rule {
    name: "max_value",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the greatest value.")],
    meaning: "The greatest value. When it fails, its failed rows are those whose own value breaks the bounds.",
    example: "field: total, must_be: {at_most: 5000}",
    read: |params| statistic(params, Statistic::Max),
};

pub static AVERAGE: Rule = Rule {
    name: "average",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the average.")],
    meaning: "The mean of the values that are not NULL.",
    example: "field: total, must_be: {between: [20, 200]}",
    read: |params| statistic(params, Statistic::Average),
};

pub static STANDARD_DEVIATION: Rule = Rule {
    name: "standard_deviation",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the deviation.")],
    meaning: "The sample's standard deviation. It needs two values.",
    example: "field: total, must_be: {below: 500}",
    read: |params| statistic(params, Statistic::StandardDeviation),
};

pub static SUM: Rule = Rule {
    name: "sum",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[must_be(true, "Bounds on the sum.")],
    meaning: "The sum of the values. It is exact for integers and decimals, and 0 without any.",
    example: "field: total, must_be: {above: 0}",
    read: |params| statistic(params, Statistic::Sum),
};

/// `sum of 'total'`.
pub fn label(statistic: Statistic, field: &str) -> String {
    let name = match statistic {
        Statistic::Min => "minimum",
        Statistic::Max => "maximum",
        Statistic::Sum => "sum",
        Statistic::Average => "average",
        Statistic::StandardDeviation => "standard deviation",
    };
    format!("{name} of '{field}'")
}

/// An engine's answer as the check's value: a sum of nothing is 0.
pub fn value_of(statistic: Statistic, answer: &Value) -> Value {
    if statistic == Statistic::Sum && answer.is_null() { Value::Integer(0) } else { answer.clone() }
}

fn statistic(params: &Params, statistic: Statistic) -> Result<Planner> {
    let bounds = params.bounds(Quantity::Number)?;
    Ok(Box::new(move |context| {
        let field = context.number()?;
        let extreme = matches!(statistic, Statistic::Min | Statistic::Max);
        let mut probes = vec![Probe::Statistic(context.scope.clone(), statistic, field.clone())];
        if extreme {
            probes.insert(0, context.count(Rows::Where(bounds.broken_by(&field, context.name())?)));
        }
        let (subject, bounds) = (format!("The {}", label(statistic, context.name())), bounds.clone());
        let judge = move |answers: &[Value], _| {
            let value = value_of(statistic, &answers[answers.len() - 1]);
            let rounded = !extreme && value.ty() == Type::Float;
            let mut verdict = Verdict::judged(&subject, value.clone(), &bounds, rounded, shown);
            if extreme {
                verdict.excess = bounds.for_column(&field).excess(&value, false);
            }
            Ok(verdict)
        };
        let failed_rows = extreme.then(|| context.highlight());
        Ok(Plan::Metric(MetricPlan { failed_rows, rows_only_on_failure: extreme, ..MetricPlan::new(probes, judge) }))
    }))
}
