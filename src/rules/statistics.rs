//! One statistic of a numeric field.

use super::Verdict;
use super::bounds::{Quantity, must_be};
use super::plan::{MetricPlan, shown};
use super::{Context, Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Expr, Function, Probe, Rows, Statistic, Type, Value};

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
    meaning: "The mean of the values that are not NULL. Floats that cancel are added as in `sum`.",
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
    meaning: "The sum of the values. It is exact for integers and decimals, and 0 without any. Floats that cancel \
        are added to 14 digits of their size, so that `0.1 + 0.2 - 0.3` is 0.",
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

/// The question for a statistic and, after a sum or average of floats, that for the size of its terms.
pub fn probes(statistic: Statistic, context: &Context) -> Result<Vec<Probe>> {
    let field = context.number()?;
    let sizes = (matches!(statistic, Statistic::Sum | Statistic::Average) && field.ty == Type::Float)
        .then(|| Expr::call(Function::Abs, vec![field.clone()], Type::Float));
    Ok([field]
        .into_iter()
        .chain(sizes)
        .map(|value| Probe::Statistic(context.scope.clone(), statistic, value))
        .collect())
}

/// The answers to [`probes`] as the check's value: a sum of nothing is 0.
pub fn value_of(statistic: Statistic, answers: &[Value]) -> Value {
    match answers {
        [Value::Null, ..] if statistic == Statistic::Sum => Value::Integer(0),
        // Terms that cancel, as in a ledger, leave their binary error behind in the leading digits.
        [Value::Float(sum), Value::Float(size)] if size.is_finite() && *size > 100.0 * sum.abs() => {
            let places = (14.0 - size.log10()).max(6.0) as usize;
            Value::Float(format!("{sum:.places$}").parse().map_or(*sum, |sum: f64| sum + 0.0))
        }
        _ => answers[0].clone(),
    }
}

fn statistic(params: &Params, statistic: Statistic) -> Result<Planner> {
    let bounds = params.bounds(Quantity::Number)?;
    Ok(Box::new(move |context| {
        let field = context.number()?;
        let extreme = matches!(statistic, Statistic::Min | Statistic::Max);
        let mut probes = probes(statistic, context)?;
        if extreme {
            probes.insert(0, context.count(Rows::Where(bounds.broken_by(&field, context.name())?)));
        }
        let (subject, bounds) = (format!("The {}", label(statistic, context.name())), bounds.clone());
        let judge = move |answers: &[Value], _| {
            let value = value_of(statistic, &answers[usize::from(extreme)..]);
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
