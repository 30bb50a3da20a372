//! One statistic of a field.

use super::bounds::{Bounds, Quantity, metric_must_be};
use super::expectation::Expectation;
use super::metric::{FailedRows, Metric, Precision, Reading, Unit};
use super::params::number_or_percentage;
use super::range::ordered;
use super::{Context, Family, Fields, Params, Plan, Planner, Rule};
use crate::error::{Result, fail};
use crate::learn::Kind;
use crate::outcome::Dimension;
use crate::plan::{AggregateFunction, Aggregation, Decimal, Expr, Function, Rows, Totals, Type, Value, ValueHandle};
use crate::yaml::{Key, Shape};

pub static MIN_VALUE: Rule = Rule {
    name: "min_value",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the least value.")],
    meaning: "The least number, date, timestamp or time of day. When it fails, its failed rows are those whose own \
        value breaks the bounds.",
    example: "field: total, must_be: {at_least: 0}",
    read: |params| extreme(params, AggregateFunction::Min),
};

pub static MAX_VALUE: Rule = Rule {
    name: "max_value",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the greatest value.")],
    meaning: "The greatest number, date, timestamp or time of day. When it fails, its failed rows are those whose own \
        value breaks the bounds.",
    example: "field: total, must_be: {at_most: 5000}",
    read: |params| extreme(params, AggregateFunction::Max),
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

pub static MEDIAN: Rule = Rule {
    name: "median",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[metric_must_be(true, "Bounds on the median.")],
    meaning: "The middle value, or the mean of the middle two. It is `percentile` at 50.",
    example: "field: total, must_be: {between: [20, 80]}",
    read: |params| statistic(params, AggregateFunction::Percentile(HALF)),
};

pub static PERCENTILE: Rule = Rule {
    name: "percentile",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Statistical,
    fields: Fields::One,
    filtered: true,
    keys: &[
        Key::required(
            "at",
            Shape::Scalar,
            "From 0 to 100. A pass with `0.95` and no lower bound is `warn`, unless it is written `0.95%`.",
        ),
        metric_must_be(true, "Bounds on the percentile."),
    ],
    meaning: "The value below which `at` percent of the values lie. It is exact, and interpolated between two values as \
        `PERCENTILE_CONT` is. On files it holds all the values in memory.",
    example: "field: seconds, at: 95, must_be: {below: 600}",
    read: percentile,
};

const HALF: Decimal = Decimal { units: 5, scale: 1 };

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
            AggregateFunction::Percentile(HALF) => "median",
            AggregateFunction::Percentile(fraction) => {
                &format!("percentile {}", Decimal { units: fraction.units * 100, ..fraction }.reduced())
            }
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

fn percentile(params: &Params) -> Result<Planner> {
    let item = params.item.require("at")?;
    let is_valid = |at: &Decimal| at.scale <= 7 && at.units >= 0 && at.compare(Decimal::whole(100)).is_le();
    let at = number_or_percentage(&item).map(|(at, _)| at.reduced()).filter(is_valid);
    let at = at.ok_or_else(|| item.expected("from 0 to 100, with at most 7 places"))?;
    let planner = statistic(params, AggregateFunction::Percentile(Decimal { scale: at.scale + 2, ..at }.reduced()))?;
    // SQL takes a fraction. The lowest hundredth is hardly ever watched without a lower bound.
    let is_fraction = (0.5..1.0).contains(&at.to_f64()) && !item.spelling()?.contains('%');
    let is_in_doubt = is_fraction && params.expectation(Unit::Number)?.bounds.is_none_or(|own| !own.has_lower_limit());
    Ok(Box::new(move |context| {
        let caveat = || format!("'at' is in percent, so {at} is among the lowest values; write {at}% if that is meant");
        context.caveats.borrow_mut().extend(is_in_doubt.then(caveat));
        planner(context)
    }))
}

fn statistic(params: &Params, function: AggregateFunction) -> Result<Planner> {
    let expectation = params.expectation(Unit::Number)?;
    Ok(Box::new(move |context| {
        let mut aggregation = Aggregation::new(context.scope.clone());
        let statistic = Statistic::add(function, context, &mut aggregation)?;
        let subject = format!("The {}", statistic.label(context.name()));
        let metric =
            Metric::aggregated(subject, aggregation, move |totals| Reading::calculated(statistic.value(totals)));
        let kind = match function {
            AggregateFunction::Sum => Kind::Sum,
            AggregateFunction::Average | AggregateFunction::Percentile(_) => Kind::Level,
            _ => Kind::Size,
        };
        Ok(Plan::Metric(Metric { kind, ..metric }, expectation.clone()))
    }))
}

fn extreme(params: &Params, function: AggregateFunction) -> Result<Planner> {
    let expectation = Expectation::read(&params.item, Quantity::NumberOrMoment)?;
    Ok(Box::new(move |context| {
        let fallback = expectation.bounds.as_ref().map(Bounds::ty).filter(|ty| !ty.is_numeric());
        let (field, name) = (ordered(context, fallback.unwrap_or(Type::Integer))?, context.name());
        if !field.ty.is_numeric() && (expectation.is_usual() || expectation.has_change()) {
            fail!(
                "`usual` and `must_change` need numbers, but '{name}' is {}",
                field.ty,
                help = "give fixed bounds, or use the rule freshness"
            );
        }
        let broken = expectation.bounds.as_ref().map(|bounds| bounds.broken_by(&field, name)).transpose()?;
        // Only fixed bounds say which rows are at fault, and only where nothing else can fail the check.
        let failed_rows = broken.filter(|_| !expectation.has_change()).map(|broken| FailedRows {
            rows: Rows::Where(broken),
            highlight: context.highlight(),
            only_on_failure: true,
        });
        let mut aggregation = Aggregation::new(context.scope.clone());
        let value = aggregation.statistic(function, field.clone());
        let subject =
            format!("The {} of '{name}'", if function == AggregateFunction::Min { "minimum" } else { "maximum" });
        let metric = Metric::aggregated(subject, aggregation, move |totals| Reading {
            precision: Precision::Stored(field.clone()),
            ..Reading::exact(totals.value(value).clone())
        });
        let only_falls = function == AggregateFunction::Min;
        Ok(Plan::Metric(Metric { kind: Kind::Extreme, failed_rows, only_falls, ..metric }, expectation.clone()))
    }))
}
