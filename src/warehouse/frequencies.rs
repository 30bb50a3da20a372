//! The frequencies of many fields' values, by group, from one statement.

use indexmap::IndexSet;

use super::batch::make_keys;
use super::question::as_count;
use crate::error::Result;
use crate::plan::{AggregateTable, Expr, Frequencies, Measure, Probe, Rows, Selection, Total, Type, Value};
use crate::sql::print::{Style, remote};

/// Engines plan a longer union slowly, or refuse it.
const MOST_FIELDS: usize = 60;

pub struct FrequencyQuery {
    pub sql: Result<String>,
    /// Of its result's columns.
    pub types: Vec<Type>,
    groups: usize,
    /// For each field, its position among the measures and its column of the result.
    fields: Vec<(usize, usize)>,
}

pub fn queries(probe: &Probe, style: Style) -> Vec<FrequencyQuery> {
    let Probe::Aggregate(aggregation) = probe else { return Vec::new() };
    let wanted = aggregation.measures.iter().enumerate().filter_map(|(position, measure)| match measure {
        Measure::Frequencies(value) => Some((position, value)),
        _ => None,
    });
    let (selection, groups) = (Selection::new(aggregation.scope.clone(), Rows::All), &aggregation.groups);
    let query = |wanted: &[(usize, &Expr)]| {
        let values: Vec<&Expr> = wanted.iter().map(|(_, value)| *value).collect();
        let mut own_types = IndexSet::new();
        let column =
            |(position, value): &(usize, &Expr)| (*position, groups.len() + 1 + own_types.insert_full(value.ty).0);
        let fields = wanted.iter().map(column).collect();
        let own_types = Vec::from_iter(own_types);
        let key_types: Vec<Type> = groups.iter().map(|group| group.ty).collect();
        FrequencyQuery {
            sql: remote::frequencies(&selection, groups, &values, &own_types, style),
            types: [&key_types[..], &[Type::Integer], &own_types, &[Type::Integer; 2]].concat(),
            groups: groups.len(),
            fields,
        }
    };
    Vec::from_iter(wanted).chunks(MOST_FIELDS).map(query).collect()
}

impl FrequencyQuery {
    /// Replaces the count of each field's values, which stands in its place.
    pub fn fill(&self, table: &mut AggregateTable, rows: Vec<Vec<Value>>) -> Result<()> {
        for totals in table.values_mut() {
            for (measure, _) in &self.fields {
                // With values and yet no row, none of them was common.
                let is_partial = totals.0[*measure] != Total::count(0);
                totals.0[*measure] = Total::Frequencies(Frequencies { counts: Vec::new(), is_partial });
            }
        }
        for mut row in rows {
            make_keys(&mut row, &self.types);
            let (measure, column) = self.fields[as_count(&row[self.groups])? as usize];
            let value = std::mem::take(&mut row[column]);
            if let Some(Total::Frequencies(found)) =
                table.get_mut(&row[..self.groups]).map(|totals| &mut totals.0[measure])
            {
                found.counts.push((value, as_count(&row[row.len() - 2])?));
                found.is_partial = as_count(&row[row.len() - 1])? > Frequencies::MOST_VALUES as u64;
            }
        }
        for total in table.values_mut().flat_map(|totals| &mut totals.0) {
            if let Total::Frequencies(found) = total {
                *found = Frequencies::new(std::mem::take(&mut found.counts), found.is_partial);
            }
        }
        Ok(())
    }
}
