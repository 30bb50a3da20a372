//! The value that a failed row of a `dependency` should have had, for its message.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::backend::{Backend, SampledRows};
use crate::error::Result;
use crate::outcome::SampledRow;
use crate::plan::{Aggregation, Grouping, PeerTest, Probe, Rows, Value};
use crate::rules::RowPlan;
use crate::runtime::Progress;

/// For each row of the sample, the single commonest value among its peers. Empty for any other rule.
pub fn of_peers(
    plan: &RowPlan,
    failed: &SampledRows,
    backend: &dyn Backend,
    progress: &Progress,
) -> Result<Vec<Option<Value>>> {
    let peers = match &plan.rows {
        Rows::UnlikePeers(peers) if peers.test == PeerTest::Commonest && !failed.sample.is_empty() => peers,
        _ => return Ok(Vec::new()),
    };
    let keys_of = |row: &SampledRow| -> Vec<Value> {
        let key = |(position, key): (&usize, &crate::plan::Expr)| key.as_stored(row.cell(*position).clone());
        plan.mentioned.iter().zip(&peers.keys).map(key).collect()
    };
    let wanted: IndexSet<Vec<Value>> = failed.sample.iter().map(|row| keys_of(row)).collect();
    let scope = failed.rows.selection().scope.narrowed(peers.is_complete());
    let fields = peers.keys.iter().map(|key| (String::new(), key.clone())).collect();
    let by_keys = Grouping { scope, fields, calendar: None, failed_rows: None };
    let mut commonest: HashMap<Vec<Value>, (u64, Option<Value>)> = HashMap::new();
    // Several fields make a term for each key, and an engine's patience for those is short.
    for keys in Vec::from_iter(wanted.iter().map(|keys| (&keys[..], None))).chunks(if peers.keys.len() == 1 {
        10_000
    } else {
        500
    }) {
        let mut aggregation = Aggregation::new(by_keys.scope.narrowed(by_keys.condition(keys)));
        aggregation.groups = peers.keys.iter().chain([&peers.value]).cloned().collect();
        let table = backend.measure(&[Probe::Aggregate(aggregation)], progress).remove(0)?.into_table()?;
        for ((value, keys), totals) in table.iter().filter_map(|(group, totals)| Some((group.split_last()?, totals))) {
            let (most, leader) = commonest.entry(keys.to_vec()).or_default();
            if totals.rows() >= *most {
                *leader = (totals.rows() > *most).then(|| value.clone().without_negative_zero());
                *most = totals.rows();
            }
        }
    }
    Ok(failed.sample.iter().map(|row| commonest.get(&keys_of(row))?.1.clone()).collect())
}
