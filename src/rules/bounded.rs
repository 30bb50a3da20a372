//! How far the worst of a rule's values lies outside its bounds. Triage needs it where a decision names no rows.

use super::bounds::Bounds;
use crate::outcome::Breach;
use crate::plan::{AggregateFunction, Aggregation, Expr, Totals, Type, ValueHandle};

/// What a row rule holds against bounds, in each row.
pub struct BoundedValue {
    pub value: Expr,
    pub bounds: Bounds,
}

/// Its least and greatest value, among the measures of an aggregation.
pub struct Extremes {
    handles: Vec<ValueHandle>,
    bounds: Bounds,
}

impl BoundedValue {
    pub fn measure(&self, aggregation: &mut Aggregation) -> Extremes {
        let functions =
            [AggregateFunction::Min, AggregateFunction::Max].into_iter().filter(|_| self.value.ty != Type::Null);
        let handles = functions.map(|function| aggregation.statistic(function, self.value.clone()));
        Extremes { handles: handles.collect(), bounds: self.bounds.clone() }
    }
}

impl Extremes {
    pub fn distances(&self, totals: &Totals) -> Vec<(Breach, f64)> {
        let values = self.handles.iter().map(|handle| totals.value(*handle)).filter(|value| !value.is_null());
        values.flat_map(|value| self.bounds.distances(value)).collect()
    }
}
