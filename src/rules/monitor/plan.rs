//! All that `monitor` measures, as one aggregation.

use std::ops::Range;

use super::gauge::{FieldGauges, Gauge};
use crate::error::Result;
use crate::plan::{Aggregation, CountHandle, Expr, Field, FrequenciesHandle, Scope, Type, TypeIssue};

pub struct Monitor {
    pub aggregation: Aggregation,
    pub(super) gauges: Vec<Gauge>,
    pub(super) mixes: Vec<MixGauge>,
    /// The source's columns. Their coming, going and type are watched, but for those that are ignored.
    pub(super) columns: Vec<Field>,
    pub(super) ignored: Vec<String>,
    /// The names of the members inside them.
    pub(super) members: Vec<String>,
    /// Without them it compares recorded runs.
    pub(super) has_periods: bool,
}

/// A field whose values are counted.
pub struct MixGauge {
    pub position: usize,
    pub field: Field,
    pub frequencies: FrequenciesHandle,
    pub filled: CountHandle,
    /// The positions of the same field's other gauges.
    pub gauges: Range<usize>,
}

impl Monitor {
    /// Fields go by their positions. Without a key, a row repeats another when the `compared` ones are equal.
    pub fn new(scope: &Scope, watched: &[usize], compared: Vec<usize>, time: Option<usize>) -> Result<Self> {
        let table = &scope.table;
        let mut aggregation = Aggregation::new(scope.clone());
        let row_key = if table.key.is_empty() { &compared } else { &table.key };
        let mut row_key = row_key.iter().map(|position| table.expr(*position)).collect::<Result<Vec<Expr>>>()?;
        row_key.retain(|key| !matches!(key.ty, Type::Nested | Type::Null));
        let mut gauges = Gauge::of_table(&mut aggregation, row_key);
        let (mut mixes, is_in_files) = (Vec::new(), table.inspector.connection().is_none());
        let time_value = time.map(|position| table.expr(position)).transpose()?;
        for &position in watched.iter().filter(|position| Some(**position) != time) {
            let (field, value) = (table.field(position), table.expr(position)?);
            let mut own = FieldGauges::new(&mut aggregation, (position, field.name.clone()), value.clone());
            match (field.ty, &time_value) {
                // The level of an id means nothing.
                (ty, _) if ty.is_numeric() && table.key != [position] => own.of_numbers(is_in_files),
                (Type::Text, _) if field.type_issue.as_ref().is_some_and(TypeIssue::is_mismatch) => {
                    own.of_numbers_among_words()?;
                    own.of_text()?;
                }
                (Type::Text, _) => own.of_text()?,
                (Type::Date | Type::Timestamp, time) => own.of_times(time.as_ref()),
                (Type::Nested, _) if is_in_files && !table.has_members_in(field) => own.of_lists()?,
                _ => {}
            }
            let (filled, first_gauge) = (own.filled, gauges.len());
            gauges.extend(own.gauges);
            if field.ty.is_numeric() || matches!(field.ty, Type::Text | Type::Boolean) {
                mixes.push(MixGauge {
                    position,
                    field: field.clone(),
                    frequencies: aggregation.frequencies(value),
                    filled,
                    gauges: first_gauge..gauges.len(),
                });
            }
        }
        let ignored = (0..table.fields.len()).filter(|position| !watched.contains(position));
        let ignored = ignored.map(|position| table.field(position).name.clone()).collect();
        let members = table.all_fields().filter(|field| field.is_member).map(|field| field.name.clone()).collect();
        Ok(Self {
            aggregation,
            gauges,
            mixes,
            columns: table.fields.clone(),
            ignored,
            members,
            has_periods: time.is_some(),
        })
    }
}
