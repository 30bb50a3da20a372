//! The verdict on one number, in words and figures.

use super::bounds::{Bounds, doubt_about_cents};
use super::metric::{Metric, Precision, Reading};
use crate::outcome::{Breach, DiffSummary, Limits, Reconciled, Signal};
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
    /// Why a pass is only a warning.
    pub caveat: Option<String>,
    pub reconciled: Option<Reconciled>,
    pub diff: Option<DiffSummary>,
    pub limits: Limits,
    /// Whether its limits come from earlier values.
    pub is_learned: bool,
    /// For `monitor`, the strongest first.
    pub signals: Vec<Signal>,
}

/// What became of one period or run.
#[derive(Default)]
pub struct Judgement {
    /// `None` where it was not judged.
    pub verdict: Option<Verdict>,
    pub limits: Limits,
    /// Whether it should have been judged by earlier values, and had too few.
    pub lacks_history: bool,
    /// Whether it only repeats the failure of a run just before, against which it has not changed.
    pub is_retry: bool,
    /// Whether it has no rows, and passes `must_change` only since the one before had none either.
    pub is_still_stopped: bool,
}

impl Verdict {
    pub fn against(bounds: &Bounds, metric: &Metric, reading: &Reading) -> Self {
        let value = &reading.value;
        let excess = match &reading.precision {
            Precision::Exact => bounds.excess(value, false),
            Precision::Rounded => bounds.excess(value, true),
            Precision::Stored(column) => bounds.for_column(column).excess(value, false),
            Precision::AtLimit => None,
        };
        // A limit is shown as it was typed, and so is a value that would look the same as its limit once shortened.
        let in_full = |value: &Value| match value {
            Value::Float(number) => {
                metric.unit.show(&Decimal::parse(&number.to_string()).map_or(value.clone(), Value::Decimal))
            }
            _ => metric.unit.show(value),
        };
        let verdict = Self {
            shown_bound: Some(bounds.described(true, in_full)),
            excess,
            breaches: reading.breaches.clone().unwrap_or_else(|| bounds.breaches(value)),
            limits: bounds.limits(),
            ..Self::passing(metric, reading)
        };
        if excess.is_none() {
            let hidden = bounds.excess(value, false).filter(|_| matches!(reading.precision, Precision::Rounded));
            let caveat = hidden.zip(value.as_f64()).and_then(|(excess, size)| doubt_about_cents(excess, size));
            return Self { caveat: verdict.caveat.or(caveat), ..verdict };
        }
        let is_near = excess.is_some_and(|excess| excess < 1e-3);
        let shown_value = if is_near { in_full(value) } else { metric.unit.show(value) };
        let opening = Self::opening(metric, reading, &shown_value);
        let message = format!("{opening}, but must be {}{}", bounds.described(false, in_full), reading.detail);
        Self { message, shown_value, ..verdict }
    }

    pub fn passing(metric: &Metric, reading: &Reading) -> Self {
        Self {
            value: if reading.value.is_nan() { Value::Null } else { reading.value.clone() },
            shown_value: metric.unit.show(&reading.value),
            notes: reading.notes.clone(),
            caveat: reading.caveat.clone(),
            reconciled: reading.reconciled.clone(),
            ..Self::default()
        }
    }

    pub fn fail(&mut self, excess: f64, breach: Breach, message: String) {
        (self.excess, self.breaches, self.message) = (Some(excess), vec![breach], message);
    }

    /// `The row count is 5`.
    pub fn opening(metric: &Metric, reading: &Reading, shown_value: &str) -> String {
        let subject = reading.subject.as_ref().unwrap_or(&metric.subject);
        match &reading.value {
            Value::Null => format!("{subject} has nothing to measure"),
            value if value.is_nan() => format!("{subject} is NaN"),
            _ => format!("{subject} is {shown_value}"),
        }
    }
}
