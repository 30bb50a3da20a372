//! One metric on two datasets, which must agree.

use super::Context;
use super::bounds::{Bounds, agree, doubt_about_cents};
use super::metric::{Metric, Precision, Reading, Source, Unit, shown};
use super::params::number_or_percentage;
use super::statistics::Statistic;
use super::uniqueness::{IGNORE_NULLS, distinct_values, duplicate_values};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::learn::Kind;
use crate::outcome::{Breach, Dimension, Reconciled};
use crate::plan::{AggregateFunction, Aggregation, Comparison, CountHandle, Decimal, Rows, Totals, Value};
use crate::yaml::{Key, Shape};

const TARGET: &[Key] = &[
    Key::required("dataset", Shape::Text, "The dataset to compare with."),
    Key::optional("field", Shape::Text, "Its field; by default the check's own."),
    Key::optional("fields", Shape::Scalars, "Its fields, for several."),
    Key::optional("filter", Shape::Text, "Replaces the check's filter on the target."),
];
const TARGET_KEY: Key =
    Key::required("target", Shape::Map(TARGET), "`dataset`, its `field` if that differs, and its own `filter`.");
const MAX_DIFFERENCE: Key = Key::optional(
    "max_difference",
    Shape::Scalar,
    "A number, or a percentage of the source such as `1%`; by default 0.",
);

pub static ROW_COUNT: Rule = Rule {
    name: "row_count_reconciliation",
    aliases: &[],
    family: Family::Reconciliation,
    dimension: Dimension::Consistency,
    fields: Fields::None,
    filtered: true,
    keys: &[TARGET_KEY, MAX_DIFFERENCE],
    meaning: "Both datasets have as many rows.",
    example: "target: {dataset: warehouse_orders}",
    read: |params| read(params, Compared::Rows),
};

pub static AVERAGE: Rule = Rule {
    name: "average_reconciliation",
    aliases: &[],
    family: Family::Reconciliation,
    dimension: Dimension::Consistency,
    fields: Fields::One,
    filtered: true,
    keys: &[TARGET_KEY, MAX_DIFFERENCE],
    meaning: "Both datasets have the same average.",
    example: "field: total, target: {dataset: warehouse_orders}, max_difference: 1%",
    read: |params| read(params, Compared::Statistic(AggregateFunction::Average)),
};

pub static SUM: Rule = Rule {
    name: "sum_reconciliation",
    aliases: &[],
    family: Family::Reconciliation,
    dimension: Dimension::Consistency,
    fields: Fields::One,
    filtered: true,
    keys: &[TARGET_KEY, MAX_DIFFERENCE],
    meaning: "Both datasets have the same sum.",
    example: "field: total, target: {dataset: warehouse_orders, field: amount}",
    read: |params| read(params, Compared::Statistic(AggregateFunction::Sum)),
};

pub static DUPLICATE_COUNT: Rule = Rule {
    name: "duplicate_count_reconciliation",
    aliases: &[],
    family: Family::Reconciliation,
    dimension: Dimension::Consistency,
    fields: Fields::Several,
    filtered: true,
    keys: &[TARGET_KEY, MAX_DIFFERENCE, IGNORE_NULLS],
    meaning: "Both datasets have as many repeated values.",
    example: "field: order_id, target: {dataset: warehouse_orders}",
    read: |params| read(params, Compared::Duplicates { ignore_nulls: params.flag("ignore_nulls")? }),
};

pub static UNIQUE_COUNT: Rule = Rule {
    name: "unique_count_reconciliation",
    aliases: &[],
    family: Family::Reconciliation,
    dimension: Dimension::Consistency,
    fields: Fields::One,
    filtered: true,
    keys: &[TARGET_KEY, MAX_DIFFERENCE],
    meaning: "Both datasets have as many distinct values.",
    example: "field: customer_id, target: {dataset: warehouse_orders}",
    read: |params| read(params, Compared::Distinct),
};

/// What the two sides must agree on.
#[derive(Clone, Copy)]
enum Compared {
    Rows,
    Statistic(AggregateFunction),
    Duplicates { ignore_nulls: bool },
    Distinct,
}

/// Where one side's number is among its totals.
#[derive(Clone, Copy)]
enum Side {
    Count(CountHandle),
    Statistic(Statistic),
}

impl Compared {
    /// Its name on this side, and how to measure it there.
    fn on(self, side: &Context) -> Result<(String, Aggregation, Side)> {
        let (names, mut aggregation) = (side.names().join(", "), Aggregation::new(side.scope.clone()));
        let (label, rows) = match self {
            Self::Statistic(function) => {
                let statistic = Statistic::add(function, side, &mut aggregation)?;
                return Ok((statistic.label(&names), aggregation, Side::Statistic(statistic)));
            }
            Self::Rows => ("row count".to_owned(), Rows::All),
            Self::Duplicates { ignore_nulls } => {
                (format!("number of repeated values in '{names}'"), duplicate_values(side, ignore_nulls)?)
            }
            Self::Distinct => (format!("number of distinct values in '{names}'"), distinct_values(side)?),
        };
        let count = aggregation.count(rows);
        Ok((label, aggregation, Side::Count(count)))
    }
}

impl Side {
    fn value(self, totals: &Totals) -> Value {
        match self {
            Self::Count(count) => Value::count(totals.count(count)),
            Self::Statistic(statistic) => {
                Some(statistic.value(totals)).filter(|value| !value.is_nan()).unwrap_or_default()
            }
        }
    }
}

fn read(params: &Params, compared: Compared) -> Result<Planner> {
    let target = params.target(TARGET)?;
    let limit = params.item.read("max_difference", |item| {
        let limit = number_or_percentage(item).filter(|(number, _)| number.units >= 0);
        limit.ok_or_else(|| item.expected("0 or more, or a percentage such as 1%"))
    })?;
    let (limit, percent) = limit.unwrap_or((Decimal::whole(0), false));
    Ok(Box::new(move |context| {
        let other = context.target(&target, target.filter.as_ref().or(context.filter))?;
        context.doubt_if_same(&other);
        let (label, own, own_side) = compared.on(context)?;
        let (_, theirs, their_side) =
            compared.on(&other).map_err(|error| error.within(format_args!("in the target '{}'", target.dataset)))?;
        let (subject, target_dataset) = (format!("The difference in the {label}"), target.dataset.clone());
        let read = move |own: &Totals, theirs: &Totals| {
            let (source_value, target_value) = (own_side.value(own), their_side.value(theirs));
            let sides = Reconciled {
                metric: label.clone(),
                target_dataset: target_dataset.clone(),
                source_value,
                target_value,
            };
            difference(sides, limit, percent)
        };
        let metric = Metric::new(subject, Source::Aggregates { own, target: Some(theirs), read: Box::new(read) });
        let unit = if percent { Unit::Percent } else { Unit::Number };
        let kind =
            if matches!(compared, Compared::Statistic(AggregateFunction::Average)) { Kind::Level } else { Kind::Sum };
        Ok(Plan::Metric(
            Metric { unit, kind, ..metric },
            Bounds::only(Comparison::LessOrEqual, Value::Decimal(limit)).into(),
        ))
    }))
}

fn difference(sides: Reconciled, limit: Decimal, percent: bool) -> Reading {
    let (source, target) = (&sides.source_value, &sides.target_value);
    let exact = source.as_decimal().zip(target.as_decimal()).and_then(|(a, b)| a.checked_add(b.negated()));
    let (a, b) = (source.as_f64().unwrap_or(f64::NAN), target.as_f64().unwrap_or(f64::NAN));
    let difference = match exact {
        Some(difference) => Value::Decimal(Decimal { units: difference.units.abs(), ..difference }),
        None => Value::Float(if agree(a, b) { 0.0 } else { (a - b).abs() }),
    };
    let value = match difference.as_f64().unwrap_or(f64::NAN) {
        size if size.is_nan() || a.is_infinite() || b.is_infinite() || (percent && a == 0.0 && size != 0.0) => {
            Value::Null
        }
        size if percent => Value::Float(if size == 0.0 { 0.0 } else { 100.0 * size / a.abs() }),
        _ => difference,
    };
    // Subtracting two floats leaves an error the size of theirs, which must not tip a difference that is at the limit.
    let allowed = limit.to_f64() * if percent { a.abs() / 100.0 } else { 1.0 };
    let precision = if exact.is_none() && agree(a.min(b) + allowed, a.max(b)) && !value.is_null() {
        Precision::AtLimit
    } else if percent || exact.is_none() {
        Precision::Rounded
    } else {
        Precision::Exact
    };
    let is_hidden = exact.is_none() && (agree(a, b) || matches!(precision, Precision::AtLimit));
    let caveat = doubt_about_cents((a - b).abs() - allowed, a).filter(|_| is_hidden);
    let side = if a < b { Breach::Low } else { Breach::High };
    let breaches = (!value.is_null())
        .then(|| [side].into_iter().chain((a == 0.0 || b == 0.0).then_some(Breach::ZeroTarget)).collect());
    let stated =
        format!("The {} is {} here and {} in {}", sides.metric, shown(source), shown(target), sides.target_dataset);
    let subject = Some(format!("{stated}: the difference"));
    Reading { precision, subject, caveat, breaches, reconciled: Some(sides), ..Reading::exact(value) }
}
