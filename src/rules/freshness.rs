//! The age of a field's latest value.

use super::bounds::Bounds;
use super::metric::{Metric, Reading, Unit};
use super::{Family, Fields, Params, Plan, Planner, Rule};
use crate::error::Result;
use crate::outcome::Dimension;
use crate::plan::{
    AggregateFunction, Aggregation, Comparison, Expr, MICROS_PER_DAY, MICROS_PER_SECOND, Rows, Type, Value,
};
use crate::text::counted;
use crate::yaml::{Key, Shape};

/// Rows arrive while a run goes on, and clocks differ.
pub const CLOCK_SLACK: i64 = 30 * 60 * MICROS_PER_SECOND;

/// How far ahead of UTC a local clock can be.
const FURTHEST_ZONE: i64 = 14 * 60 * 60 * MICROS_PER_SECOND;

pub static FRESHNESS: Rule = Rule {
    name: "freshness",
    aliases: &[],
    family: Family::Metric,
    dimension: Dimension::Timeliness,
    fields: Fields::One,
    filtered: true,
    keys: &[Key::required("max_age", Shape::Text, "Such as `90m`, `36h`, `1d6h` or `2w`.")],
    meaning: "The seconds from the latest date or timestamp to now. Values over a day ahead, such as 9999-12-31, are \
        left out with a note. A pass is `warn` where only timestamps over 30 minutes ahead hide stale ones, or tomorrow's \
        date does. Once that has begun in some zone, the others must be a week too old.",
    example: "field: placed_at, max_age: 36h",
    read,
};

fn read(params: &Params) -> Result<Planner> {
    let max_age = params.item.require("max_age")?.duration()?;
    let bounds = Bounds::only(Comparison::LessOrEqual, Value::Integer(max_age));
    Ok(Box::new(move |context| {
        let field = context.typed("a date or timestamp field", Type::is_temporal, Type::Timestamp)?;
        let now = context.setting.now;
        let horizon = match field.ty {
            Type::Date => Value::Date((now.div_euclid(MICROS_PER_DAY) + 1) as i32),
            _ => Value::Timestamp(now + MICROS_PER_DAY),
        };
        let ahead = field.clone().compare(Comparison::Greater, Expr::literal(horizon));
        let mut aggregation = Aggregation::new(context.scope.clone());
        let latest =
            aggregation.statistic(AggregateFunction::Max, field.clone().only_where(Some(ahead.clone().negated())));
        let today = now.div_euclid(MICROS_PER_DAY);
        // Once tomorrow has begun somewhere, its date may be that of a weekly load.
        let (present, grace) = match field.ty {
            Type::Date if (now + FURTHEST_ZONE).div_euclid(MICROS_PER_DAY) > today => {
                (Value::Date(today as i32), 7 * MICROS_PER_DAY)
            }
            Type::Date => (Value::Date(today as i32), 0),
            _ => (Value::Timestamp(now + CLOCK_SLACK), 0),
        };
        let is_past = field.clone().compare(Comparison::LessOrEqual, Expr::literal(present));
        let latest_past = aggregation.statistic(AggregateFunction::Max, field.only_where(Some(is_past)));
        let ahead = aggregation.count(Rows::Where(ahead));
        let subject = format!("The age of the latest '{}'", context.name());
        let metric = Metric::aggregated(subject.clone(), aggregation, move |totals| {
            let (latest, ahead) = (totals.value(latest), totals.count(ahead));
            let age = latest.as_micros().map_or(Value::Null, |latest| match now.saturating_sub(latest) {
                micros if micros % MICROS_PER_SECOND == 0 => Value::Integer(micros / MICROS_PER_SECOND),
                micros => Value::Float(micros as f64 / MICROS_PER_SECOND as f64),
            });
            let note = (ahead > 0).then(|| format!("left out {} more than a day ahead", counted(ahead, "value")));
            let is_ahead = latest.as_micros().is_some_and(|latest| latest > now);
            let doubt = is_ahead.then(|| "the latest value lies ahead of now, and counts as fresh".to_owned());
            let is_stale = |past: i64| (now - grace).saturating_sub(past) / MICROS_PER_SECOND > max_age;
            let is_hidden = is_ahead && totals.value(latest_past).as_micros().is_some_and(is_stale);
            let caveat = is_hidden.then(|| {
                "it is fresh only by times that lie ahead of now; set read.timezone if they are local, or leave them out with a filter".to_owned()
            });
            let subject = (!age.is_null()).then(|| format!("{subject} ({latest})"));
            Reading { subject, notes: note.into_iter().chain(doubt).collect(), caveat, ..Reading::exact(age) }
        });
        Ok(Plan::Metric(Metric { unit: Unit::Seconds, ..metric }, bounds.clone().into()))
    }))
}
