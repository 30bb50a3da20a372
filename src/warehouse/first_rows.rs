//! The first failed rows of many checks, with only the columns that they need, and from one scan where they allow it.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::client::Warehouse;
use super::pruning;
use super::rows::{RemoteRows, cell_exprs, ordered_by};
use crate::backend::{Answer, RowSet, SampledRows};
use crate::error::Result;
use crate::outcome::SampledRow;
use crate::plan::{Expr, Probe, Rows, Sample, Scope, Selection, Type, Value};
use crate::runtime::Progress;
use crate::sql::print::{Style, remote};

/// One machine of the warehouse sorts all the failed rows of a shared statement, where a `LIMIT` keeps only a few.
const MOST_SHARED_ROWS: u64 = 1_000_000;
const MOST_SHARED_CHECKS: usize = 100;

#[derive(Clone, Copy)]
struct Wanted<'a> {
    /// Among the probes.
    position: usize,
    selection: &'a Selection,
    sample: &'a Sample,
    count: u64,
}

/// The rows to scan and the condition on them, for a selection that one condition describes.
fn as_condition(selection: &Selection) -> Option<(Scope, Expr)> {
    let (Rows::Where(failure), None) = (&selection.rows, &selection.narrowing) else { return None };
    let (scope, filter) = pruning::split(&selection.scope);
    Some((scope, failure.clone().only_where(filter)))
}

/// Each list is served by one statement. `count` says how many rows a probe has found.
fn batches<'a>(probes: &'a [Probe], count: impl Fn(usize) -> u64) -> Vec<Vec<Wanted<'a>>> {
    let (mut shared, mut alone) = (IndexMap::<Scope, Vec<Vec<Wanted>>>::new(), Vec::new());
    for (position, probe) in probes.iter().enumerate() {
        let (Probe::Rows(selection, sample @ Sample { rows: 1.., .. }), count @ 1..) = (probe, count(position)) else {
            continue;
        };
        let wanted = Wanted { position, selection, sample, count };
        let Some((scope, _)) = as_condition(selection) else {
            alone.push(vec![wanted]);
            continue;
        };
        let batches = shared.entry(scope).or_default();
        let has_room = |batch: &&mut Vec<Wanted>| {
            batch.len() < MOST_SHARED_CHECKS
                && batch.iter().map(|other| other.count).sum::<u64>() + count <= MOST_SHARED_ROWS
        };
        match batches.iter_mut().find(has_room) {
            Some(batch) => batch.push(wanted),
            None => batches.push(vec![wanted]),
        }
    }
    shared.into_values().flatten().chain(alone).collect()
}

/// With the columns that it fetches. After those, a row has its place among each check's failed rows.
fn shared_statement(batch: &[Wanted], style: Style) -> (Result<String>, Vec<usize>) {
    let columns =
        Vec::from_iter(BTreeSet::from_iter(batch.iter().flat_map(|wanted| wanted.sample.columns.iter().copied())));
    let limited =
        |wanted: &Wanted| as_condition(wanted.selection).map(|(_, condition)| (condition, wanted.sample.rows));
    let (first, conditions) = (batch[0].selection, Vec::from_iter(batch.iter().filter_map(limited)));
    let (cells, order) = (cell_exprs(first, &columns), ordered_by(first, None, &columns).1);
    (remote::first_rows(&pruning::split(&first.scope).0, &cells, &order, &conditions, style), columns)
}

/// What would be sent if every check had failed rows.
pub fn statements(probes: &[Probe], style: Style) -> Vec<Result<String>> {
    let statement = |batch: &Vec<Wanted>| match &batch[..] {
        [only] => {
            let (selection, order) = ordered_by(only.selection, None, &only.sample.columns);
            remote::page(
                &selection,
                &cell_exprs(&selection, &only.sample.columns),
                &order,
                (0, Some(only.sample.rows as u64)),
                style,
            )
        }
        _ => shared_statement(batch, style).0,
    };
    let heading = "-- The first rows that were counted, if there are any. A check without rows is left out.";
    batches(probes, |_| 1).iter().flat_map(statement).map(|sql| Ok(format!("{heading}\n{sql}"))).collect()
}

/// Gives each answer the sample that its probe asks for.
pub fn fill(warehouse: &Warehouse, probes: &[Probe], answers: &mut [Result<Answer>], progress: &Progress) {
    let count = |position: usize| if let Ok(Answer::Rows(found)) = &answers[position] { found.rows.count() } else { 0 };
    for batch in batches(probes, count) {
        let alone = |wanted: &Wanted| {
            RemoteRows::new(warehouse.clone(), wanted.selection.clone(), wanted.count).first(wanted.sample, progress)
        };
        let together = (batch.len() > 1).then(|| shared(warehouse, &batch, progress)).flatten();
        let samples = together.unwrap_or_else(|| batch.iter().map(alone).collect());
        for (wanted, sample) in batch.iter().zip(samples) {
            match (sample, &mut answers[wanted.position]) {
                (Ok(sample), Ok(Answer::Rows(found))) => found.sample = sample,
                (Ok(_), _) => {}
                (Err(error), answer) => *answer = Err(error),
            }
        }
    }
}

/// `None` where each check had better ask for itself, so that an error reaches only the one at fault.
fn shared(warehouse: &Warehouse, batch: &[Wanted], progress: &Progress) -> Option<Vec<Result<Vec<Arc<SampledRow>>>>> {
    let (sql, columns) = shared_statement(batch, warehouse.style);
    let cells = cell_exprs(batch[0].selection, &columns);
    let types: Vec<Type> = cells.iter().map(|cell| cell.ty).chain(batch.iter().map(|_| Type::Integer)).collect();
    let found = match warehouse.session.try_rows(sql.ok()?, &types, progress) {
        Ok(found) => found,
        Err(failure) if failure.is_refusal => return None,
        Err(failure) => return Some(vec![Err(failure.error); batch.len()]),
    };
    let mut samples: Vec<Vec<Option<Arc<SampledRow>>>> =
        batch.iter().map(|wanted| vec![None; wanted.count.min(wanted.sample.rows as u64) as usize]).collect();
    for values in found {
        let cells = columns.iter().copied().zip(values.iter().cloned()).collect();
        let row = Arc::new(SampledRow { cells, ..SampledRow::default() });
        for (sample, place) in samples.iter_mut().zip(&values[columns.len()..]) {
            if let Value::Integer(place @ 1..) = place
                && let Some(slot) = sample.get_mut(*place as usize - 1)
            {
                *slot = Some(row.clone());
            }
        }
    }
    // A gap means that the rows have changed since they were counted.
    samples.into_iter().map(|sample| sample.into_iter().collect::<Option<_>>().map(Ok)).collect()
}

/// The same for sets that were counted earlier.
pub fn of_sets(
    warehouse: &Warehouse,
    wanted: &[(&dyn RowSet, &Sample)],
    progress: &Progress,
) -> Vec<Result<Vec<Arc<SampledRow>>>> {
    // The differences between two places are held here, not there.
    if !wanted.iter().all(|(rows, _)| (*rows as &dyn std::any::Any).is::<RemoteRows>()) {
        return wanted.iter().map(|(rows, sample)| rows.first_page(sample, progress)).collect();
    }
    let counted = |(rows, sample): &(&dyn RowSet, &Sample)| {
        let own = RemoteRows::new(warehouse.clone(), rows.selection().clone(), rows.count());
        let answer = Answer::Rows(SampledRows { rows: Arc::new(own), sample: Vec::new() });
        (Probe::Rows(rows.selection().clone(), (*sample).clone()), Ok(answer))
    };
    let (probes, mut answers): (Vec<Probe>, Vec<Result<Answer>>) = wanted.iter().map(counted).unzip();
    fill(warehouse, &probes, &mut answers, progress);
    answers.into_iter().map(|answer| Ok(answer?.into_rows()?.sample)).collect()
}
