//! What a rule hands over: the questions for an engine, and how to word their answers.

use super::bounds::{Bounds, Quantity};
use super::context::Context;
use crate::error::Result;
use crate::outcome::{Breach, Highlight, Reconciled};
use crate::plan::{Decimal, Expr, Probe, Rows, Value};

pub enum Plan {
    Rows(RowPlan),
    Metric(MetricPlan),
}

/// The cells of a failed row that are at fault, with their fields' names.
pub type Cells<'a> = [(&'a str, &'a Value)];

pub struct RowPlan {
    pub rows: Rows,
    pub highlight: Highlight,
    /// A Record anomaly's message.
    pub record: Box<dyn Fn(&Cells) -> String + Send>,
    /// A Shape anomaly's message starts `For {subject}, `, counts the records, and ends with `fault`.
    pub subject: String,
    pub fault: String,
}

pub struct MetricPlan {
    pub probes: Vec<Probe>,
    /// The cells to highlight, where the rows that the first probe counts are the check's failed rows.
    pub failed_rows: Option<Highlight>,
    /// Whether it has no failed rows after all when it passes.
    pub rows_only_on_failure: bool,
    /// Whether it looks at rows at all, and so could pass for lack of them.
    pub reads_rows: bool,
    pub judge: Judge,
}

/// From the probes' answers, each followed by the cells of its sample, and the number of evaluated rows.
pub type Judge = Box<dyn Fn(&[Value], u64) -> Result<Verdict> + Send>;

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

/// `the field 'a'`, or `the fields 'a, b'`.
pub fn the_fields<S: std::borrow::Borrow<str>>(names: &[S]) -> String {
    format!("the field{} '{}'", if names.len() == 1 { "" } else { "s" }, names.join(", "))
}

/// `The field 'a' has the value 1`, or `The fields 'a, b' have the values 1, 'x'`.
pub fn stated(cells: &Cells) -> String {
    let (names, values): (Vec<&str>, Vec<String>) = cells.iter().map(|(name, value)| (*name, value.quoted())).unzip();
    let verb = if cells.len() == 1 { "has the value" } else { "have the values" };
    format!("T{} {verb} {}", &the_fields(&names)[1..], values.join(", "))
}

impl Context<'_> {
    pub fn highlight(&self) -> Highlight {
        Highlight { columns: self.positions(), only_nulls: false }
    }

    pub fn row_plan(&self, rows: Rows, fault: String, record: impl Fn(&Cells) -> String + Send + 'static) -> RowPlan {
        RowPlan {
            rows,
            highlight: self.highlight(),
            record: Box::new(record),
            subject: the_fields(&self.names()),
            fault,
        }
    }

    /// A rule on one field's values, which fail where `broken`. `fault` ends both "a value that" and "the value 5, which".
    pub fn value_rule(&self, broken: Expr, nulls_fail: bool, fault: String) -> Plan {
        let missing = nulls_fail.then(|| self.subjects[0].expr.clone().null_test());
        let shape = format!("have {}a value that {fault}", if nulls_fail { "no value, or " } else { "" });
        Plan::Rows(self.row_plan(Rows::Where(Expr::any(missing.into_iter().chain([broken]))), shape, move |cells| {
            match cells {
                [(name, Value::Null)] => format!("The field '{name}' has no value assigned"),
                _ => format!("{}, which {fault}", stated(cells)),
            }
        }))
    }

    pub fn count(&self, rows: Rows) -> Probe {
        Probe::count(self.scope.clone(), rows)
    }
}

impl MetricPlan {
    pub fn new(probes: Vec<Probe>, judge: impl Fn(&[Value], u64) -> Result<Verdict> + Send + 'static) -> Self {
        Self { probes, failed_rows: None, rows_only_on_failure: false, reads_rows: true, judge: Box::new(judge) }
    }

    /// The probe's answer is the metric, and the rows that it counts are the failed rows.
    pub fn counting(probe: Probe, highlight: Highlight, subject: String, bounds: &Bounds) -> Self {
        let bounds = bounds.clone();
        let judge = move |answers: &[Value], _| Ok(Verdict::of(&subject, answers[0].clone(), &bounds));
        Self { failed_rows: Some(highlight), ..Self::new(vec![probe], judge) }
    }

    /// The number, or the share of the evaluated rows, of a field's `values`: those that meet the condition.
    pub fn of_values(context: &Context, values: &str, condition: Expr, quantity: Quantity, bounds: &Bounds) -> Self {
        let (probe, name) = (context.count(Rows::Where(condition)), context.name());
        if quantity != Quantity::Percentage {
            return Self::counting(probe, context.highlight(), format!("The number of {values} in '{name}'"), bounds);
        }
        let (subject, bounds) = (format!("The share of {values} in '{name}'"), bounds.clone());
        let judge = move |answers: &[Value], evaluated: u64| {
            let share = Value::Float(100.0 * answers[0].as_f64().unwrap_or_default() / evaluated.max(1) as f64);
            Ok(Verdict::judged(&subject, share, &bounds, false, |value| format!("{}%", shown(value))))
        };
        Self { failed_rows: Some(context.highlight()), ..Self::new(vec![probe], judge) }
    }
}

impl Verdict {
    /// `subject` starts a sentence: `The row count`.
    pub fn of(subject: &str, value: Value, bounds: &Bounds) -> Self {
        Self::judged(subject, value, bounds, false, shown)
    }

    pub fn judged(
        subject: &str,
        value: Value,
        bounds: &Bounds,
        rounded: bool,
        show: impl Fn(&Value) -> String,
    ) -> Self {
        let (excess, breaches) = (bounds.excess(&value, rounded), bounds.breaches(&value));
        // A limit is shown as it was typed, and so is a value that would look the same as its limit once shortened.
        let exact = |value: &Value| match value {
            Value::Float(number) => show(&Decimal::parse(&number.to_string()).map_or(value.clone(), Value::Decimal)),
            _ => show(value),
        };
        let mut shown_value = show(&value);
        if excess.is_some_and(|excess| excess < 1e-3) {
            shown_value = exact(&value);
        }
        let words = bounds.described(false, exact);
        let (value, message) = match value {
            Value::Null => (Value::Null, format!("{subject} has nothing to measure, but must be {words}")),
            _ if value.is_nan() => (Value::Null, format!("{subject} is NaN, but must be {words}")),
            _ => (value, format!("{subject} is {shown_value}, but must be {words}")),
        };
        Self {
            value,
            shown_value,
            shown_bound: Some(bounds.described(true, exact)),
            excess,
            breaches,
            message,
            ..Self::default()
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
