//! A metric's reading held against fixed bounds, in words and numbers.

use super::bounds::Bounds;
use super::metric::{Metric, Precision, Reading};
use crate::outcome::{Breach, Reconciled};
use crate::plan::{Decimal, Value};

#[derive(Default)]
pub struct Verdict {
    pub value: Value,
    pub shown_value: String,
    pub shown_bound: Option<String>,
    /// How far the value lies outside its bounds; `None` for a pass.
    pub excess: Option<f64>,
    pub breaches: Vec<Breach>,
    /// For the Shape anomaly, should it fail.
    pub message: String,
    pub notes: Vec<String>,
    pub reconciled: Option<Reconciled>,
}

impl Verdict {
    pub fn against(bounds: &Bounds, metric: &Metric, reading: Reading) -> Self {
        let Reading { value, precision, subject, detail, breaches, notes, reconciled } = reading;
        let excess = match &precision {
            Precision::Exact => bounds.excess(&value, false),
            Precision::Rounded => bounds.excess(&value, true),
            Precision::Stored(column) => bounds.for_column(column).excess(&value, false),
            Precision::AtLimit => None,
        };
        // A limit is shown as it was typed, and so is a value that would look the same as its limit once shortened.
        let in_full = |value: &Value| match value {
            Value::Float(number) => {
                metric.unit.show(&Decimal::parse(&number.to_string()).map_or(value.clone(), Value::Decimal))
            }
            _ => metric.unit.show(value),
        };
        let is_near = excess.is_some_and(|excess| excess < 1e-3);
        let shown_value = if is_near { in_full(&value) } else { metric.unit.show(&value) };
        let found = match &value {
            Value::Null => "has nothing to measure".to_owned(),
            _ if value.is_nan() => "is NaN".to_owned(),
            _ => format!("is {shown_value}"),
        };
        let subject = subject.as_ref().unwrap_or(&metric.subject);
        Self {
            message: format!("{subject} {found}, but must be {}{detail}", bounds.described(false, in_full)),
            shown_value,
            shown_bound: Some(bounds.described(true, in_full)),
            excess,
            breaches: breaches.unwrap_or_else(|| bounds.breaches(&value)),
            value: if value.is_nan() { Value::Null } else { value },
            notes,
            reconciled,
        }
    }
}
