//! The age of a field's latest value.

use super::plan::MetricPlan;
use super::{Bounds, Verdict};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{Comparison, Expr, MICROS_PER_DAY, MICROS_PER_SECOND, Node, Probe, Rows, Statistic, Type, Value};
use crate::text::counted;
use crate::yaml::{Key, Shape};

pub static FRESHNESS: Rule = Rule {
    name: "freshness",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Timeliness,
    fields: Fields::One,
    filtered: true,
    keys: &[Key::required("max_age", Shape::Text, "Such as `90m`, `36h`, `1d6h` or `2w`.")],
    meaning: "The seconds from the latest date or timestamp to now. Values over a day ahead, such as 9999-12-31, are \
        left out with a note.",
    example: "field: placed_at, max_age: 36h",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let bounds = Bounds::only(Comparison::LessOrEqual, Value::Integer(params.item.require("max_age")?.duration()?));
    Ok(Box::new(move |context| {
        let field = context.typed("a date or timestamp field", Type::is_temporal, Type::Timestamp)?;
        let now = context.setting.now;
        let horizon = match field.ty {
            Type::Date => Value::Date((now.div_euclid(MICROS_PER_DAY) + 1) as i32),
            _ => Value::Timestamp(now + MICROS_PER_DAY),
        };
        let ahead = field.clone().compare(Comparison::Greater, Expr::literal(horizon));
        let otherwise = Box::new(Expr::null(field.ty));
        let usable =
            Expr::new(Node::Case { branches: vec![(ahead.clone().negated(), field.clone())], otherwise }, field.ty);
        let probes =
            vec![Probe::Statistic(context.scope.clone(), Statistic::Max, usable), context.count(Rows::Where(ahead))];
        let (name, bounds) = (context.name().to_owned(), bounds.clone());
        Ok(Plan::Metric(MetricPlan::new(probes, move |answers, _| {
            let age = answers[0].as_micros().map_or(Value::Null, |latest| match now.saturating_sub(latest) {
                micros if micros % MICROS_PER_SECOND == 0 => Value::Integer(micros / MICROS_PER_SECOND),
                micros => Value::Float(micros as f64 / MICROS_PER_SECOND as f64),
            });
            let latest = if age.is_null() { String::new() } else { format!(" ({})", answers[0]) };
            let mut verdict =
                Verdict::judged(&format!("The age of the latest '{name}'{latest}"), age, &bounds, false, span);
            if let Value::Integer(ahead @ 1..) = answers[1] {
                verdict
                    .notes
                    .push(format!("left out {} more than a day ahead", counted(ahead.unsigned_abs(), "value")));
            }
            Ok(verdict)
        })))
    }))
}

/// Seconds as `3d 4h 5m`.
fn span(seconds: &Value) -> String {
    let Some(seconds) = seconds.as_f64() else { return "none".to_owned() };
    let mut left = seconds.abs().ceil() as u64;
    let mut parts = Vec::new();
    for (unit, size) in [("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)] {
        if left >= size || (size == 1 && parts.is_empty()) {
            parts.push(format!("{}{unit}", left / size));
            left %= size;
        }
    }
    format!("{}{}", if seconds < 0.0 { "-" } else { "" }, parts.join(" "))
}
