//! One metric on two datasets, which must agree.

use super::bounds::agree;
use super::params::number_or_percentage;
use super::plan::{MetricPlan, shown};
use super::uniqueness::{IGNORE_NULLS, distinct_values, duplicate_values};
use super::{Bounds, Context, Verdict, statistics};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::{Breach, Dimension, Reconciled};
use crate::plan::{Comparison, Decimal, Probe, Rows, Statistic, Value};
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
    read: |params| read(params, Metric::Rows),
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
    read: |params| read(params, Metric::Statistic(Statistic::Average)),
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
    read: |params| read(params, Metric::Statistic(Statistic::Sum)),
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
    read: |params| read(params, Metric::Duplicates { ignore_nulls: params.flag("ignore_nulls")? }),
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
    read: |params| read(params, Metric::Distinct),
};

#[derive(Clone, Copy)]
enum Metric {
    Rows,
    Statistic(Statistic),
    Duplicates { ignore_nulls: bool },
    Distinct,
}

impl Metric {
    /// Its name, and the questions that give it.
    fn on(self, side: &Context) -> Result<(String, Vec<Probe>)> {
        let names = side.names().join(", ");
        Ok(match self {
            Self::Rows => ("row count".to_owned(), vec![side.count(Rows::All)]),
            Self::Statistic(statistic) => (statistics::label(statistic, &names), statistics::probes(statistic, side)?),
            Self::Duplicates { ignore_nulls } => {
                (format!("number of repeated values in '{names}'"), vec![duplicate_values(side, ignore_nulls)?])
            }
            Self::Distinct => (format!("number of distinct values in '{names}'"), vec![distinct_values(side)?]),
        })
    }

    fn value_of(self, answers: &[Value]) -> Value {
        match self {
            _ if answers[0].is_nan() => Value::Null,
            Self::Statistic(statistic) => statistics::value_of(statistic, answers),
            _ => answers[0].clone(),
        }
    }
}

fn read(params: &Params, metric: Metric) -> Result<Planner> {
    let target = params.target(TARGET)?;
    let limit = params.item.read("max_difference", |item| {
        let limit = number_or_percentage(item).filter(|(number, _)| number.units >= 0);
        limit.ok_or_else(|| item.expected("0 or more, or a percentage such as 1%"))
    })?;
    let (limit, percent) = limit.unwrap_or((Decimal::whole(0), false));
    Ok(Box::new(move |context| {
        let other = context.target(&target, target.filter.as_ref().or(context.filter))?;
        let (label, own) = metric.on(context)?;
        let (_, theirs) =
            metric.on(&other).map_err(|error| error.within(format_args!("in the target '{}'", target.dataset)))?;
        let target_dataset = target.dataset.clone();
        let own_count = own.len();
        Ok(Plan::Metric(MetricPlan::new([own, theirs].concat(), move |answers, _| {
            let (own, theirs) = answers.split_at(own_count);
            let (source_value, target_value) = (metric.value_of(own), metric.value_of(theirs));
            let sides = Reconciled {
                metric: label.clone(),
                target_dataset: target_dataset.clone(),
                source_value,
                target_value,
            };
            Ok(judge(sides, limit, percent))
        })))
    }))
}

fn judge(sides: Reconciled, limit: Decimal, percent: bool) -> Verdict {
    let (source, target) = (&sides.source_value, &sides.target_value);
    let exact = source.as_decimal().zip(target.as_decimal()).and_then(|(a, b)| a.checked_add(b.negated()));
    let (a, b) = (source.as_f64().unwrap_or(f64::NAN), target.as_f64().unwrap_or(f64::NAN));
    let difference = match exact {
        Some(difference) => Value::Decimal(Decimal { units: difference.units.abs(), ..difference }),
        None => Value::Float(if agree(a, b) { 0.0 } else { (a - b).abs() }),
    };
    let value = match difference.as_f64().unwrap_or(f64::NAN) {
        size if size.is_nan() || (percent && a == 0.0 && size != 0.0) => Value::Null,
        size if percent => Value::Float(if size == 0.0 { 0.0 } else { 100.0 * size / a.abs() }),
        _ => difference,
    };
    let unit = if percent { "%" } else { "" };
    let show = |value: &Value| format!("{}{}", shown(value), if value.is_null() { "" } else { unit });
    let bounds = Bounds::only(Comparison::LessOrEqual, Value::Decimal(limit));
    let mut verdict = Verdict::judged("the difference", value, &bounds, percent || exact.is_none(), show);
    // Subtracting two floats leaves an error the size of theirs, which must not tip a difference that is at the limit.
    let allowed = limit.to_f64() * if percent { a.abs() / 100.0 } else { 1.0 };
    if exact.is_none() && agree(a.min(b) + allowed, a.max(b)) && !verdict.value.is_null() {
        verdict.excess = None;
    }
    if !verdict.value.is_null() {
        verdict.breaches = vec![if a < b { Breach::Low } else { Breach::High }];
        verdict.breaches.extend((b == 0.0).then_some(Breach::ZeroTarget));
    }
    let stated =
        format!("The {} is {} here and {} in {}", sides.metric, shown(source), shown(target), sides.target_dataset);
    verdict.message = format!("{stated}: {}", verdict.message);
    Verdict { reconciled: Some(sides), ..verdict }
}
