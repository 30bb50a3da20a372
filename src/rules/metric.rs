//! One number about some rows. A metric knows nothing of groups, periods or what is expected of it.

use super::context::Context;
use crate::error::Result;
use crate::learn::Kind;
use crate::outcome::{Breach, Highlight, Reconciled};
use crate::plan::{Aggregation, Expr, Rows, Totals, Value};

pub struct Metric {
    /// Starts a sentence: `The row count`.
    pub subject: String,
    pub unit: Unit,
    /// How it varies from one period to the next.
    pub kind: Kind,
    pub source: Source,
    pub failed_rows: Option<FailedRows>,
    /// Whether it is a minimum, which more rows can only lower.
    pub only_falls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Number,
    Percent,
    Seconds,
}

/// From the totals of one group in the check's dataset, and in its target if it has one.
pub type ReadTotals = Box<dyn Fn(&Totals, &Totals) -> Reading + Send + Sync>;

/// From a query's number of rows, and its first cell if it was asked for.
pub type ReadResult = fn(u64, Option<&Value>) -> Result<Reading>;

pub enum Source {
    /// The columns alone decide it.
    Columns(Reading),
    Aggregates {
        own: Aggregation,
        target: Option<Aggregation>,
        read: ReadTotals,
    },
    Query {
        rows: Rows,
        wants_cell: bool,
        read: ReadResult,
    },
}

pub struct FailedRows {
    pub rows: Rows,
    pub highlight: Highlight,
    /// Whether they are no failed rows after all when the check passes.
    pub only_on_failure: bool,
}

/// A metric's value for one group, with what the verdict needs to know about it.
#[derive(Clone, Default)]
pub struct Reading {
    pub value: Value,
    pub precision: Precision,
    /// Replaces the metric's.
    pub subject: Option<String>,
    /// Ends the message.
    pub detail: String,
    /// In what ways it would fail, where the side of the bound doesn't say.
    pub breaches: Option<Vec<Breach>>,
    pub notes: Vec<String>,
    /// Why a pass is only a warning.
    pub caveat: Option<String>,
    pub reconciled: Option<Reconciled>,
}

/// How a value compares with a limit that is very near.
#[derive(Clone, Default)]
pub enum Precision {
    #[default]
    Exact,
    /// It has float error, and equals a limit that agrees to 12 digits.
    Rounded,
    /// It is one of this column's values, and limits count as the column would hold them.
    Stored(Expr),
    /// Only float error tells it from its limit.
    AtLimit,
}

impl Reading {
    pub fn exact(value: Value) -> Self {
        Self { value, ..Self::default() }
    }

    /// A float is taken to be rounded.
    pub fn calculated(value: Value) -> Self {
        let precision = if matches!(value, Value::Float(_)) { Precision::Rounded } else { Precision::Exact };
        Self { value, precision, ..Self::default() }
    }
}

impl Metric {
    pub fn new(subject: impl Into<String>, source: Source) -> Self {
        Self {
            subject: subject.into(),
            unit: Unit::Number,
            kind: Kind::Level,
            source,
            failed_rows: None,
            only_falls: false,
        }
    }

    pub fn aggregated(
        subject: impl Into<String>,
        own: Aggregation,
        read: impl Fn(&Totals) -> Reading + Send + Sync + 'static,
    ) -> Self {
        Self::new(subject, Source::Aggregates { own, target: None, read: Box::new(move |totals, _| read(totals)) })
    }

    /// The way of failing that no further row can undo.
    pub fn lasting_breach(&self) -> Option<Breach> {
        match self.kind {
            Kind::Extreme if self.only_falls => Some(Breach::Low),
            Kind::Count | Kind::Extreme => Some(Breach::High),
            _ => None,
        }
    }

    /// The number of some rows, which are its failed rows.
    pub fn count_of(subject: String, context: &Context, failed: FailedRows) -> Self {
        let mut aggregation = Aggregation::new(context.scope.clone());
        let count = aggregation.count(failed.rows.clone());
        let metric =
            Self::aggregated(subject, aggregation, move |totals| Reading::exact(Value::count(totals.count(count))));
        Self { kind: Kind::Count, failed_rows: Some(failed), ..metric }
    }

    /// The number, or the share of the evaluated rows, of a field's `values`: those that meet the condition.
    pub fn of_values(context: &Context, values: &str, condition: Expr, unit: Unit) -> Self {
        let failed =
            FailedRows { rows: Rows::Where(condition), highlight: context.highlight(), only_on_failure: false };
        if unit != Unit::Percent {
            return Self::count_of(format!("The number of {values} in '{}'", context.name()), context, failed);
        }
        let mut aggregation = Aggregation::new(context.scope.clone());
        let count = aggregation.count(failed.rows.clone());
        let share = move |totals: &Totals| {
            Reading::exact(Value::Float(100.0 * totals.count(count) as f64 / totals.rows().max(1) as f64))
        };
        let metric = Self::aggregated(format!("The share of {values} in '{}'", context.name()), aggregation, share);
        Self { unit, kind: Kind::Share, failed_rows: Some(failed), ..metric }
    }
}

impl Unit {
    pub fn show(self, value: &Value) -> String {
        match (self, value.as_f64()) {
            (Self::Percent, Some(_)) => format!("{}%", shown(value)),
            (Self::Seconds, Some(seconds)) => span(seconds),
            _ => shown(value),
        }
    }
}

/// A number for a person: a float gets three decimals or, if it is small, three digits.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::Float(number) if *number == 0.0 => "0".to_owned(),
        Value::Float(number) if (1e-6..1e15).contains(&number.abs()) => {
            let places = (2.0 - number.abs().log10().floor()).max(3.0) as usize;
            format!("{number:.places$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        other => other.to_string(),
    }
}

/// A learned number, to the digits that matter in a band of this width: `1,050`, `2.4`, `0.003`.
pub fn approximate(number: f64, width: f64) -> String {
    let size = if width > 0.0 { width.min(number.abs().max(width / 100.0)) } else { number.abs() / 100.0 };
    if !number.is_finite() || number.abs() >= 1e15 || (size > 0.0 && size < 1e-9) {
        return format!("{number:.3e}");
    }
    let places = if size > 0.0 { (1.0 - size.log10().floor()).max(0.0) as usize } else { 0 };
    let text = format!("{:.places$}", number.abs());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let digits =
        format!("{}.{}", crate::text::grouped(whole.parse().unwrap_or_default()), fraction.trim_end_matches('0'));
    let digits = digits.trim_end_matches('.');
    format!("{}{digits}", if number < 0.0 && digits != "0" { "-" } else { "" })
}

/// Seconds as `3d 4h 5m`.
fn span(seconds: f64) -> String {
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_learned_number_shows_the_digits_that_its_band_needs() {
        let cases =
            [(1049.6, 250.0), (2.44, 2.44), (0.0, 3.0), (1013.27, 0.5), (-0.0004, 30.0), (12.0, 0.0), (-0.0312, 0.1)];
        let shown = cases.map(|(number, width)| super::approximate(number, width));
        assert_eq!(shown, ["1,050", "2.4", "0", "1,013.27", "0", "12", "-0.031"]);
    }
}
