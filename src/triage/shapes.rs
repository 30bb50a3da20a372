//! Which Shape anomaly a failed row belongs to: that of its group and period, or that of the check.

use std::collections::HashMap;

use crate::outcome::{Anomaly, GroupFailure, Row};
use crate::plan::{Calendar, Expr, Grouping, Rows, Value};
use crate::run::CheckRun;

#[derive(Default)]
pub struct Shapes {
    keys: Option<KeyColumns>,
    /// Positions among the check's anomalies, by a group's values and period.
    groups: HashMap<(Vec<Value>, Option<i64>), usize>,
    /// That of the whole check, or of the groups past the cap.
    rest: Option<usize>,
}

/// Where a failed row has its group and period.
struct KeyColumns {
    fields: Vec<(usize, Expr)>,
    time: Option<(usize, Calendar)>,
    /// Repeated values carry their period's key, and source rows their own time.
    has_period_keys: bool,
}

impl KeyColumns {
    fn of(check: &CheckRun) -> Option<Self> {
        let (grouping, selection) = (check.grouping.as_ref()?, check.evidence.as_ref()?.rows.selection());
        let has_period_keys = matches!(selection.rows, Rows::DuplicateValues { .. });
        if !has_period_keys && !selection.is_source_rows() {
            return None;
        }
        let table = &selection.scope.table;
        let position = |wanted: &Expr| match has_period_keys {
            true => selection.value_keys().iter().position(|(_, key)| key == wanted),
            false => (0..table.all_fields().count()).position(|at| table.expr(at).is_ok_and(|own| own == *wanted)),
        };
        let fields = grouping.fields.iter().map(|(_, field)| Some((position(field)?, field.clone())));
        let time = match &grouping.calendar {
            Some(calendar) if has_period_keys => Some((position(&calendar.key())?, calendar.clone())),
            Some(calendar) => Some((position(&calendar.time)?, calendar.clone())),
            None => None,
        };
        Some(Self { fields: fields.collect::<Option<_>>()?, time, has_period_keys })
    }

    fn values<'a>(&self, values: impl Iterator<Item = &'a Value>) -> Vec<Value> {
        self.fields.iter().zip(values).map(|((_, field), value)| field.as_stored(value.unmasked().clone())).collect()
    }

    fn of_row(&self, row: &Row) -> (Vec<Value>, Option<i64>) {
        let period = self.time.as_ref().and_then(|(column, calendar)| match self.has_period_keys {
            true => Some(calendar.of_key(row.cells[*column].unmasked().as_micros()?)),
            false => calendar.of_value(row.cells[*column].unmasked()),
        });
        (self.values(self.fields.iter().map(|(column, _)| &row.cells[*column])), period)
    }
}

impl Shapes {
    pub fn of(check: &CheckRun) -> Self {
        let (anomalies, keys) = (&check.outcome.anomalies, KeyColumns::of(check));
        let mut groups = HashMap::new();
        if let Some((keys, grouping)) = keys.as_ref().zip(check.grouping.as_ref()) {
            for (position, anomaly) in anomalies.iter().enumerate() {
                if let Some(failure) = &anomaly.group {
                    let values = keys.values(failure.group.iter().map(|(_, value)| value));
                    groups.insert((values, period_of(grouping, failure)), position);
                }
            }
        }
        let is_rest = |anomaly: &Anomaly| anomaly.record.is_none() && anomaly.group.is_none();
        Self { keys, groups, rest: anomalies.iter().rposition(is_rest) }
    }

    /// The cells that [`Shapes::position`] reads.
    pub fn columns(&self) -> Vec<usize> {
        let Some(keys) = &self.keys else { return Vec::new() };
        keys.fields.iter().map(|(column, _)| *column).chain(keys.time.iter().map(|(column, _)| *column)).collect()
    }

    /// Among the check's anomalies.
    pub fn position(&self, row: &Row) -> Option<usize> {
        self.keys.as_ref().and_then(|keys| self.groups.get(&keys.of_row(row)).copied()).or(self.rest)
    }
}

/// Whether a check has groups or periods with failed rows of their own, which a decision on one can name.
pub fn has_rows_by_group(check: &CheckRun) -> bool {
    check.grouping.as_ref().is_some_and(|grouping| grouping.failed_rows.is_some()) && KeyColumns::of(check).is_some()
}

/// Holds for the source rows of these groups and periods.
pub fn condition_of(grouping: &Grouping, failures: &[&GroupFailure]) -> Expr {
    let values = |failure: &&GroupFailure| Vec::from_iter(failure.group.iter().map(|(_, value)| value.clone()));
    let values: Vec<Vec<Value>> = failures.iter().map(values).collect();
    let keys = values.iter().zip(failures).map(|(values, failure)| (&values[..], period_of(grouping, failure)));
    grouping.condition(&keys.collect::<Vec<_>>())
}

fn period_of(grouping: &Grouping, failure: &GroupFailure) -> Option<i64> {
    Some(grouping.calendar.as_ref()?.of_label(failure.period.as_ref()?.unmasked().as_micros()?))
}
