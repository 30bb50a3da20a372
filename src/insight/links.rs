//! Whether the failed rows of two checks are about the same things, where only the values of a key can tell: across
//! datasets, and for the rows of a query.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::failure::{COINCIDING, Failure, position_of};
use super::lineage::Lineage;
use super::query_rows::all_rows;
use crate::error::Result;
use crate::outcome::DatasetOutcome;
use crate::plan::{Expr, OWN, RowShape, Rows, Sample, Selection, TARGET, Table, Value};
use crate::run::CheckRun;
use crate::runtime::Progress;

/// The most failed rows whose keys are compared.
const MOST_ROWS: u64 = 100_000;
/// Up to this size, reading a dataset again takes no time worth saving.
const SMALL_DATASET: u64 = 200_000;
/// In a larger one, the first few failed rows must show a match before all are read, as must one in so many of any more.
const FIRST_ROWS: usize = 8;
/// The odds against chance that a link needs, and those where it rests on a name that unrelated datasets share too.
const ODDS: f64 = 20.0;
const ODDS_FOR_A_COMMON_NAME: f64 = 1e9;
const COMMON_NAMES: [&str; 8] = ["id", "key", "pk", "code", "name", "index", "row", "number"];

/// The values that two checks' rows have in common.
pub struct Shared {
    /// The names of its fields.
    pub key: String,
    pub values: u64,
}

/// A dataset, and some of its fields.
type Fields = (String, Vec<String>);

/// Fields that hold the values of a key.
struct Holder {
    fields: Fields,
    odds: f64,
}

/// How many of a check's rows have each value of a key, as far as they have been read.
struct KeyValues {
    counts: HashMap<Vec<String>, u64>,
    is_complete: bool,
}

pub struct Linker<'a> {
    /// Each key, with its own dataset among the holders.
    keys: IndexMap<Fields, Vec<Holder>>,
    datasets: &'a [DatasetOutcome],
    /// By check and columns.
    read: HashMap<(usize, Vec<usize>), Rc<KeyValues>>,
    progress: &'a Progress,
}

impl<'a> Linker<'a> {
    /// The checks that pass still say how datasets refer to each other.
    pub fn new(checks: &[&CheckRun], datasets: &'a [DatasetOutcome], progress: &'a Progress) -> Self {
        let selections: Vec<&Selection> =
            checks.iter().filter_map(|check| Some(check.evidence.as_ref()?.rows.selection())).collect();
        let tables = selections.iter().flat_map(|own| [&own.scope.table].into_iter().chain(own.rows.tables()));
        let tables: IndexMap<&str, &Arc<Table>> = tables.map(|table| (table.name.as_str(), table)).collect();
        let mut keys: IndexMap<Fields, Vec<Holder>> = IndexMap::new();
        let mut add = |key: Fields, fields: Fields, odds: f64| {
            let holders = keys.entry(key.clone()).or_insert_with(|| vec![Holder { fields: key, odds: ODDS }]);
            if holders.iter().all(|holder| holder.fields != fields) {
                holders.push(Holder { fields, odds });
            }
        };
        for (key, holder) in selections.iter().filter_map(|selection| declared(selection)) {
            add(key, holder, ODDS);
        }
        for table in tables.values().filter(|table| !table.key.is_empty()) {
            let names: Vec<String> = table.key.iter().map(|position| table.field(*position).name.clone()).collect();
            let is_common = names.iter().all(|name| COMMON_NAMES.contains(&name.to_lowercase().as_str()));
            for other in tables.values() {
                let own_name = |name: &String| Some(other.field(other.position(name).ok()?).name.clone());
                if let Some(own) = names.iter().map(own_name).collect() {
                    let odds = if is_common { ODDS_FOR_A_COMMON_NAME } else { ODDS };
                    add((table.name.clone(), names.clone()), (other.name.clone(), own), odds);
                }
            }
        }
        Self { keys, datasets, read: HashMap::new(), progress }
    }

    /// 0 where that is not known.
    pub fn rows_of(&self, dataset: &str) -> u64 {
        self.datasets.iter().find(|own| own.name == dataset).and_then(|own| own.rows).unwrap_or(0)
    }

    /// `None` unless their rows largely coincide.
    pub(super) fn shared(&mut self, a: Failure, b: Failure) -> Option<Shared> {
        if a.count().max(b.count()) > MOST_ROWS || have_been_compared(a.selection(), b.selection()) {
            return None;
        }
        let columns = [a, b].map(|failure| copied_fields(failure.selection()));
        let holding = |holders: &[Holder], columns: &HashMap<(String, String), usize>| -> Vec<(Vec<usize>, f64)> {
            let positions = |Holder { fields: (dataset, names), odds }: &Holder| {
                let position = |name: &String| columns.get(&(dataset.clone(), name.clone())).copied();
                Some((names.iter().map(position).collect::<Option<_>>()?, *odds))
            };
            holders.iter().filter_map(positions).collect()
        };
        let mut tries = Vec::new();
        for (key, holders) in &self.keys {
            for (own, own_odds) in holding(holders, &columns[0]) {
                for (other, other_odds) in holding(holders, &columns[1]) {
                    tries.push((key.clone(), own.clone(), other, own_odds.max(other_odds)));
                }
            }
        }
        tries.into_iter().find_map(|((dataset, names), own, other, odds)| {
            let values = self.coinciding([(a, own), (b, other)], self.rows_of(&dataset), odds).unwrap_or_else(|_| {
                log::debug!("the keys of {} and {} could not be compared", a.check.outcome.id, b.check.outcome.id);
                None
            });
            Some(Shared { key: names.join(", "), values: values? })
        })
    }

    /// How many values they share, of the `possible` ones.
    fn coinciding(&mut self, sides: [(Failure, Vec<usize>); 2], possible: u64, odds: f64) -> Result<Option<u64>> {
        let [(a, own), (b, other)] = &sides;
        let (mut ours, mut theirs) = (self.values(*a, own, false)?, self.values(*b, other, false)?);
        let matches = ours.counts.keys().filter(|value| theirs.counts.contains_key(*value)).count();
        if matches * FIRST_ROWS < ours.counts.len().min(theirs.counts.len()).max(1) {
            return Ok(None);
        }
        (ours, theirs) = (self.values(*a, own, true)?, self.values(*b, other, true)?);
        let shared: Vec<_> = ours.counts.keys().filter(|value| theirs.counts.contains_key(*value)).collect();
        let covers = |side: &KeyValues, failure: &Failure| {
            shared.iter().map(|value| side.counts[*value]).sum::<u64>() as f64 >= COINCIDING * failure.count() as f64
        };
        let rarity = possible as f64 / ours.counts.len().max(theirs.counts.len()) as f64;
        let is_beyond_chance = shared.len() as f64 * rarity.ln() >= odds.ln();
        Ok((covers(&ours, a) && covers(&theirs, b) && is_beyond_chance).then_some(shared.len() as u64))
    }

    /// Without `all`, those that cost little.
    fn values(&mut self, failure: Failure, columns: &[usize], all: bool) -> Result<Rc<KeyValues>> {
        let name = (failure.check.index, columns.to_vec());
        if let Some(known) = self.read.get(&name).filter(|known| known.is_complete || !all) {
            return Ok(known.clone());
        }
        let (rows, selection) = (&*failure.evidence.rows, failure.selection());
        let cells = |cells: &[Value]| Vec::from_iter(columns.iter().map(|column| cells[*column].clone()));
        let records = failure.check.outcome.anomalies.iter().filter_map(|anomaly| anomaly.record.as_ref());
        let records = records.filter(|_| selection.is_source_rows() && selection.scope.table.key == columns);
        let mut keys: Vec<Vec<Value>> =
            records.map(|record| record.key.iter().map(|(_, value)| value.clone()).collect()).collect();
        if (keys.len() as u64) < rows.count() {
            // A query's rows are in memory, and a warehouse scans as much for a few rows as for all.
            let is_read_whole = matches!(rows.shape(), RowShape::Result | RowShape::Difference)
                || selection.scope.table.inspector.connection().is_some();
            if all || is_read_whole || self.rows_of(&selection.scope.table.name) <= SMALL_DATASET {
                keys = all_rows(rows, columns, self.progress)?.iter().map(|row| cells(&row.cells)).collect();
            } else if keys.is_empty() {
                let sample = Sample::new(FIRST_ROWS, columns.to_vec());
                let first = failure.evidence.backend.first_rows(&[(rows, &sample)], self.progress).remove(0)?;
                keys =
                    first.iter().map(|row| columns.iter().map(|column| row.cell(*column).clone()).collect()).collect();
            }
        }
        let mut values = KeyValues { counts: HashMap::new(), is_complete: keys.len() as u64 >= rows.count() };
        for key in keys.iter().filter(|key| !key.iter().any(Value::is_null)) {
            *values.counts.entry(key.iter().map(spelling).collect()).or_default() += 1;
        }
        let values = Rc::new(values);
        self.read.insert(name, values.clone());
        Ok(values)
    }
}

/// Rows of one dataset are compared as rows. Two different orders of one customer are no incident.
fn have_been_compared(a: &Selection, b: &Selection) -> bool {
    a.is_source_rows() && b.is_source_rows() && a.scope.table.name == b.scope.table.name
}

/// The key that a check looks up, compares by or holds unique, and other fields that have its values.
fn declared(selection: &Selection) -> Option<(Fields, Fields)> {
    let own = &selection.scope.table;
    match &selection.rows {
        Rows::Orphaned { keys, target, target_keys, .. } | Rows::Matched { keys, target, target_keys, .. } => {
            Some((fields_of(&target.table, target_keys)?, fields_of(own, keys)?))
        }
        Rows::Differences { target, diff } if diff.is_keyed => {
            let keys =
                |side: usize| Vec::from_iter(diff.keys[..diff.shown_keys].iter().map(|key| key.values[side].clone()));
            Some((fields_of(own, &keys(OWN))?, fields_of(&target.table, &keys(TARGET))?))
        }
        Rows::Duplicated { keys, .. } => fields_of(own, keys).map(|fields| (fields.clone(), fields)),
        _ => None,
    }
}

fn fields_of(table: &Table, keys: &[Expr]) -> Option<Fields> {
    let name = |key: &Expr| Some(table.field(position_of(table, key)?).name.clone());
    Some((table.name.clone(), keys.iter().map(name).collect::<Option<_>>()?))
}

/// The positions of the selection's columns, by the dataset and the field that each is a copy of.
fn copied_fields(selection: &Selection) -> HashMap<(String, String), usize> {
    let table = &selection.scope.table;
    match &selection.rows {
        Rows::Query(query) => {
            let copies = Lineage::of(query).copies().into_iter().rev();
            copies.map(|(position, field)| ((field.table.name.clone(), field.name.to_owned()), position)).collect()
        }
        _ => {
            let fields = selection.fields().into_iter().enumerate();
            fields.map(|(position, field)| ((table.name.clone(), field.name), position)).collect()
        }
    }
}

/// The same for a number in any type.
fn spelling(value: &Value) -> String {
    match value {
        Value::Masked(value) => spelling(value),
        Value::Decimal(decimal) => decimal.reduced().to_string(),
        Value::Float(number) => number.to_string(),
        _ => value.to_string(),
    }
}
