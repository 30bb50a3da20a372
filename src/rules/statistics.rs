//! One statistic of a numeric field.

use super::bounds::metric_must_be;
use super::metric::{FailedRows, Metric, Precision, Reading, Unit};
use super::{Context, Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::learn::Kind;
use crate::outcome::Dimension;
use crate::plan::{AggregateFunction, Aggregation, Expr, Function, Rows, Totals, Type, Value, ValueHandle};

pub static MIN_VALUE: Rule = Rule {
    name: "min_value",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the least value.")],
    meaning: "The least value. When it fails, its failed rows are those whose own value breaks the bounds.",
    example: "field: total, must_be: {at_least: 0}",
    read: |params| statistic(params, AggregateFunction::Min),
};

pub static MAX_VALUE: Rule = Rule {
    name: "max_value",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the greatest value.")],
    meaning: "The greatest value. When it fails, its failed rows are those whose own value breaks the bounds.",
    example: "field: total, must_be: {at_most: 5000}",
    read: |params| statistic(params, AggregateFunction::Max),
};

pub static AVERAGE: Rule = Rule {
    name: "average",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the average.")],
    meaning: "The mean of the values that are not NULL. Floats that cancel are added as in `sum`.",
    example: "field: total, must_be: {between: [20, 200]}",
    read: |params| statistic(params, AggregateFunction::Average),
};

pub static STANDARD_DEVIATION: Rule = Rule {
    name: "standard_deviation",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the deviation.")],
    meaning: "The sample's standard deviation. It needs two values.",
    example: "field: total, must_be: {below: 500}",
    read: |params| statistic(params, AggregateFunction::StdDevSample),
};

pub static SUM: Rule = Rule {
    name: "sum",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the sum.")],
    meaning: "The sum of the values. It is exact for integers and decimals, and 0 without any. Floats that cancel \
        are added to 14 digits of their size, so that `0.1 + 0.2 - 0.3` is 0.",
    example: "field: total, must_be: {above: 0}",
    read: |params| statistic(params, AggregateFunction::Sum),
};

/// A statistic of the check's field, among the measures of an aggregation.
#[derive(Clone, Copy)]
pub struct Statistic {
    function: AggregateFunction,
    value: ValueHandle,
    /// For a sum or average of floats, the same of their absolute values.
    size: Option<ValueHandle>,
}

impl Statistic {
    pub fn add(function: AggregateFunction, context: &Context, aggregation: &mut Aggregation) -> Result<Self> {
        let field = context.number()?;
        let can_cancel =
            matches!(function, AggregateFunction::Sum | AggregateFunction::Average) && field.ty == Type::Float;
        let value = aggregation.statistic(function, field.clone());
        let size =
            can_cancel.then(|| aggregation.statistic(function, Expr::call(Function::Abs, vec![field], Type::Float)));
        Ok(Self { function, value, size })
    }

    /// `sum of 'total'`.
    pub fn label(self, field: &str) -> String {
        let name = match self.function {
            AggregateFunction::Min => "minimum",
            AggregateFunction::Max => "maximum",
            AggregateFunction::Sum => "sum",
            AggregateFunction::Average => "average",
            _ => "standard deviation",
        };
        format!("{name} of '{field}'")
    }

    /// A sum of nothing is 0.
    pub fn value(self, totals: &Totals) -> Value {
        match (totals.value(self.value), self.size.map(|size| totals.value(size))) {
            (Value::Null, _) if self.function == AggregateFunction::Sum => Value::Integer(0),
            // Terms that cancel, as in a ledger, leave their binary error behind in the leading digits.
            (Value::Float(sum), Some(Value::Float(size))) if size.is_finite() && *size > 100.0 * sum.abs() => {
                let places = (14.0 - size.log10()).max(6.0) as usize;
                Value::Float(format!("{sum:.places$}").parse().map_or(*sum, |sum: f64| sum + 0.0))
            }
            (value, _) => value.clone(),
        }
    }
}

fn statistic(params: &Params, function: AggregateFunction) -> Result<Planner> {
    let expectation = params.expectation(Unit::Number)?;
    Ok(Box::new(move |context| {
        let mut aggregation = Aggregation::new(context.scope.clone());
        let statistic = Statistic::add(function, context, &mut aggregation)?;
        let subject = format!("The {}", statistic.label(context.name()));
        if !matches!(function, AggregateFunction::Min | AggregateFunction::Max) {
            let metric =
                Metric::aggregated(subject, aggregation, move |totals| Reading::calculated(statistic.value(totals)));
            let kind = match function {
                AggregateFunction::Sum => Kind::Sum,
                AggregateFunction::Average => Kind::Level,
                _ => Kind::Size,
            };
            return Ok(Plan::Metric(Metric { kind, ..metric }, expectation.clone()));
        }
        let field = context.number()?;
        // Only fixed bounds say which rows are at fault, and only where nothing else can fail the check.
        let bounds = expectation.bounds.as_ref().filter(|_| !expectation.has_change());
        let broken = bounds.map(|bounds| bounds.broken_by(&field, context.name())).transpose()?;
        let failed_rows = broken.map(|broken| FailedRows {
            rows: Rows::Where(broken),
            highlight: context.highlight(),
            only_on_failure: true,
        });
        let metric = Metric::aggregated(subject, aggregation, move |totals| Reading {
            precision: Precision::Stored(field.clone()),
            ..Reading::exact(statistic.value(totals))
        });
        let only_falls = function == AggregateFunction::Min;
        Ok(Plan::Metric(Metric { kind: Kind::Extreme, failed_rows, only_falls, ..metric }, expectation.clone()))
    }))
}
