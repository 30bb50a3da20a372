//! Measures of a scope's rows, for each group, and the small table that answers them.

use indexmap::IndexMap;

use super::{AggregateFunction, Expr, Rows, Scope, Selection, Value};
use crate::error::{Error, invalid};
use crate::text::grouped;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregation {
    pub scope: Scope,
    /// NULL is a group, and NaN equals NaN. Without any, all rows are one group, even where there are none.
    pub groups: Vec<Expr>,
    /// The first counts the group's rows.
    pub measures: Vec<Measure>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// How many such rows the group has, when it is taken by itself.
    Count(Rows),
    /// NULLs are skipped. With nothing to measure it is NULL, and over a NaN it is NaN. A sum of integers or decimals
    /// is exact.
    Statistic(AggregateFunction, Expr),
    /// How often each value that is not NULL occurs. This and the next need a group, if only a constant one.
    Frequencies(Expr),
    /// How many rows repeat the keys of another. For a group with very many keys, files give an estimate.
    Repeats(Vec<Expr>),
}

#[derive(Clone, Copy, Debug)]
pub struct CountHandle(usize);

#[derive(Clone, Copy, Debug)]
pub struct ValueHandle(usize);

#[derive(Clone, Copy, Debug)]
pub struct FrequenciesHandle(usize);

/// The groups that have rows, by their keys, in no set order.
pub type AggregateTable = IndexMap<Vec<Value>, Totals>;

/// One group's answers, in the order of the measures. The default is a group without rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals(pub Vec<Total>);

#[derive(Clone, Debug, PartialEq)]
pub enum Total {
    Value(Value),
    Frequencies(Frequencies),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frequencies {
    /// The commonest first.
    pub counts: Vec<(Value, u64)>,
    /// With more than [`Frequencies::MOST_VALUES`], only the common ones are listed. Files may count those a little short.
    pub is_partial: bool,
}

impl Total {
    pub fn count(count: u64) -> Self {
        Self::Value(Value::count(count))
    }
}

impl Frequencies {
    pub const MOST_VALUES: usize = 128;
    /// A value is common when one in this many has it.
    pub const COMMON: u64 = 20;

    pub fn new(counts: Vec<(Value, u64)>, is_partial: bool) -> Self {
        let mut counts: Vec<_> =
            counts.into_iter().map(|(value, count)| (value.without_negative_zero(), count)).collect();
        counts.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.compare(&b.0).unwrap_or(std::cmp::Ordering::Equal)));
        Self { counts, is_partial }
    }
}

impl Measure {
    pub fn counted(&self) -> Option<&Rows> {
        if let Self::Count(rows) = self { Some(rows) } else { None }
    }
}

impl Aggregation {
    pub const MAX_GROUPS: usize = 100_000;

    pub fn new(scope: Scope) -> Self {
        Self { scope, groups: Vec::new(), measures: vec![Measure::Count(Rows::All)] }
    }

    pub fn count(&mut self, rows: Rows) -> CountHandle {
        CountHandle(self.add(Measure::Count(rows)))
    }

    pub fn statistic(&mut self, function: AggregateFunction, value: Expr) -> ValueHandle {
        ValueHandle(self.add(Measure::Statistic(function, value)))
    }

    pub fn frequencies(&mut self, value: Expr) -> FrequenciesHandle {
        FrequenciesHandle(self.add(Measure::Frequencies(value)))
    }

    pub fn repeats(&mut self, keys: Vec<Expr>) -> CountHandle {
        CountHandle(self.add(Measure::Repeats(keys)))
    }

    fn add(&mut self, measure: Measure) -> usize {
        self.measures.push(measure);
        self.measures.len() - 1
    }

    /// The rows that `Measure::Count(rows)` counts in all groups together, as [`Selection::within_groups`] has them.
    pub fn selection(&self, rows: &Rows) -> Selection {
        let named = |(index, group): (usize, &Expr)| (format!("rowcall_group_{}", index + 1), group.clone());
        let groups: Vec<(String, Expr)> = self.groups.iter().enumerate().map(named).collect();
        Selection::new(self.scope.clone(), rows.clone()).within_groups(&groups)
    }

    pub fn too_many_groups() -> Error {
        invalid!(
            "there are more than {} groups, which is the limit",
            grouped(Self::MAX_GROUPS as u64),
            help = "group by fewer or coarser fields, use a longer period in `every`, or narrow the rows with `filter` or `recent`"
        )
    }
}

impl Totals {
    /// Of a group that was only counted.
    pub fn of_rows(rows: u64) -> Self {
        Self(vec![Total::count(rows)])
    }

    pub fn rows(&self) -> u64 {
        self.count(CountHandle(0))
    }

    pub fn count(&self, handle: CountHandle) -> u64 {
        match self.0.get(handle.0) {
            Some(Total::Value(Value::Integer(count))) => count.unsigned_abs(),
            _ => 0,
        }
    }

    pub fn value(&self, handle: ValueHandle) -> &Value {
        if let Some(Total::Value(value)) = self.0.get(handle.0) { value } else { &Value::Null }
    }

    pub fn frequencies(&self, handle: FrequenciesHandle) -> Option<&Frequencies> {
        if let Some(Total::Frequencies(frequencies)) = self.0.get(handle.0) { Some(frequencies) } else { None }
    }
}
