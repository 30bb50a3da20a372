//! What a check found in its groups and periods.

use super::{Breach, CellTest, Reconciled};
use crate::plan::Value;

/// The fields of `group_by` with one group's values.
pub type Group = Vec<(String, Value)>;

/// The group and period that a Shape anomaly is about.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupFailure {
    pub group: Group,
    /// Its first day, or an hour's start. For a run of empty periods, the first of them.
    pub period: Option<Value>,
    /// The metric, a row rule's failed rows, or the number of signals.
    pub value: Value,
    /// How far the value lies from its bound; for `monitor`, the strength of the strongest signal.
    pub excess: f64,
    pub breaches: Vec<Breach>,
    /// For a rule that bounds each value, how far the worst one lies outside on each side.
    pub distances: Option<Vec<(Breach, f64)>>,
    pub reconciled: Option<Reconciled>,
    pub rows: u64,
    /// Where the value counts them.
    pub failed_rows: Option<u64>,
    /// The strongest first.
    pub signals: Vec<Signal>,
}

/// Between which values a number passes. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// One thing that `monitor` found unusual. Shares are from 0 to 100.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// `volume`, `nulls`, `level`.
    pub name: &'static str,
    /// `None` for the table.
    pub field: Option<String>,
    pub value: f64,
    pub limits: Limits,
    pub message: String,
    /// How far it lies from what was expected, as a multiple of the way to its limit.
    pub strength: f64,
    /// The cells behind it: a position among the table's fields, and which of that column's cells.
    pub cells: Option<(usize, CellTest)>,
}

/// One number of one group, over periods or runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub group: Group,
    /// For `monitor`: a signal's name, and its field.
    pub signal: Option<(&'static str, Option<String>)>,
    /// `The row count`.
    pub subject: String,
    pub is_percentage: bool,
    /// In order.
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// `None` without periods, where earlier points are recorded runs.
    pub period: Option<Value>,
    pub value: Value,
    pub limits: Limits,
    pub rows: u64,
    /// `None` where it was not judged.
    pub passed: Option<bool>,
}
