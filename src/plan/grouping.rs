//! How a check divides its rows into groups and periods, and the conditions that select some of them.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{Calendar, Expr, Node, Rows, Scope, Selection, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Grouping {
    /// All the rows that are read, those that only teach included.
    pub scope: Scope,
    /// The fields of `group_by`, by name.
    pub fields: Vec<(String, Expr)>,
    pub calendar: Option<Calendar>,
    /// Which rows of a group are the rule's own failed rows, if it has such.
    pub failed_rows: Option<Rows>,
}

/// The values of the fields, and the period where there is a calendar.
pub type GroupKey<'a> = (&'a [Value], Option<i64>);

impl Grouping {
    /// The period first.
    pub fn keys(&self) -> Vec<(String, Expr)> {
        let mut name = "period".to_owned();
        while self.scope.table.all_fields().any(|field| field.name.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        self.calendar.iter().map(|calendar| (name.clone(), calendar.key())).chain(self.fields.iter().cloned()).collect()
    }

    /// Such rows within these groups.
    pub fn selection(&self, rows: Rows, groups: &[GroupKey]) -> Selection {
        Selection::new(self.scope.narrowed(self.condition(groups)), rows).within_groups(&self.keys())
    }

    /// Periods are ranges of the time field itself, so that a warehouse can prune by them.
    pub fn condition(&self, groups: &[GroupKey]) -> Expr {
        let mut periods: IndexMap<&[Value], BTreeSet<i64>> = IndexMap::new();
        for (values, period) in groups {
            periods.entry(values).or_default().extend(period);
        }
        let mut sharing: IndexMap<Vec<i64>, Vec<&[Value]>> = IndexMap::new();
        for (values, periods) in periods {
            sharing.entry(Vec::from_iter(periods)).or_default().push(values);
        }
        Expr::any(sharing.into_iter().map(|(periods, values)| {
            let times = self.calendar.as_ref().map(|calendar| {
                let runs = periods.chunk_by(|earlier, later| earlier + 1 == *later);
                Expr::any(runs.map(|run| calendar.within(run[0], run[run.len() - 1])))
            });
            Expr::all(times.into_iter().chain(having_any(&self.fields, values)))
        }))
    }
}

/// Holds where the fields have any of these lists of values. `None` without fields.
pub fn having_any(fields: &[(String, Expr)], lists: Vec<&[Value]>) -> Option<Expr> {
    let ((_, field), others) = fields.split_first()?;
    // The values of this field that go with the same values of the others make one list.
    let mut rests: IndexMap<&Value, Vec<&[Value]>> = IndexMap::new();
    lists.into_iter().for_each(|values| rests.entry(&values[0]).or_default().push(&values[1..]));
    let mut sharing: IndexMap<Vec<&[Value]>, Vec<Value>> = IndexMap::new();
    rests.into_iter().for_each(|(value, rests)| sharing.entry(rests).or_default().push(value.clone()));
    let term = |(rests, values): (Vec<&[Value]>, Vec<Value>)| {
        let (odd, mut plain): (Vec<Value>, Vec<Value>) =
            values.into_iter().partition(|value| value.is_null() || value.is_nan());
        let listed = match plain.len() {
            0 | 1 => plain.pop().map(|value| field.clone().having_value(value)),
            _ => Some(Expr::boolean(Node::InList(Box::new(field.clone()), Value::all_unmasked(&plain)))),
        };
        let own = Expr::any(listed.into_iter().chain(odd.into_iter().map(|value| field.clone().having_value(value))));
        Expr::all([own].into_iter().chain(having_any(others, rests)))
    };
    Some(Expr::any(sharing.into_iter().map(term)))
}
