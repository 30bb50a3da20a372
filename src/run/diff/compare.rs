//! Gets a diff's rows and counts: from one query where both sides are in one warehouse, and else from the engine.

use std::sync::Arc;

use super::changes;
use crate::backend::{Answer, Backend, RowSet, SampledRows, mismatch};
use crate::engine::{self, DiffInput, Differences, RowWriter, StoredRows};
use crate::error::Result;
use crate::outcome::{DiffCounts, DiffSummary};
use crate::plan::{
    Aggregation, Change, Diff, DiffField, Expr, Field, Measure, Node, OWN, Probe, Rows, Sample, Scope, Selection,
    TARGET, Total, Value,
};
use crate::run::place::{Place, download, elsewhere, fetched_field};
use crate::runtime::Progress;
use crate::sql::print;
use crate::warehouse::Warehouse;

pub fn answer(selection: &Selection, sample: &Sample, places: &[Place; 2], progress: &Progress) -> Result<Answer> {
    let (rows, summary) = compare(selection, places, progress)?;
    let sample = rows.first_page(sample, progress)?;
    Ok(Answer::Differences(SampledRows { rows, sample }, Arc::new(summary)))
}

/// What a run would send for it. `None` for two files.
pub fn statement(selection: &Selection, places: &[Place; 2]) -> Option<Result<String>> {
    match places {
        [Place::Files(_), Place::Files(_)] => None,
        [Place::Warehouse(warehouse), other] if places[OWN].is_same_as(other) => {
            Some(print::counted_differences(selection, warehouse.style()))
        }
        _ => Some(Ok("-- Also a diff across two places, which fetches the compared columns of all rows.".to_owned())),
    }
}

pub fn compare(
    selection: &Selection,
    places: &[Place; 2],
    progress: &Progress,
) -> Result<(Arc<dyn RowSet>, DiffSummary)> {
    let Rows::Differences { target, diff } = &selection.rows else { return Err(mismatch()) };
    let is_one_place = places[OWN].is_same_as(&places[TARGET]);
    let Differences { rows, mut counts } = match &places[OWN] {
        Place::Warehouse(warehouse) if is_one_place => in_warehouse(warehouse, selection, diff, progress)?,
        _ => {
            let own = input(&places[OWN], &selection.scope, diff, OWN, progress)?;
            engine::differences(selection, [own, input(&places[TARGET], target, diff, TARGET, progress)?], progress)?
        }
    };
    let target = if is_one_place { target.clone() } else { elsewhere(target) };
    let target_dataset = target.table.name.clone();
    let selection = Selection::new(selection.scope.clone(), Rows::Differences { target, diff: diff.clone() });
    let mut rows = Differences { rows, counts: counts.clone() }.into_rows(&selection, progress)?;
    if matches!(places[OWN], Place::Warehouse(_)) && is_one_place && counts.of(Change::Changed) > 0 {
        counts.cells =
            rows.count_where(&Vec::from_iter((0..diff.fields.len()).map(|at| diff.is_changed_in(at))), progress)?;
        if !diff.fails(Change::Changed) {
            rows = rows.narrowed(diff.is(Change::Changed).negated(), progress)?;
        }
    }
    progress.begin("looking at the changes", 0);
    let fields = changes::describe(diff, &counts, &*rows, progress)?;
    Ok((rows, DiffSummary { target_dataset, counts, fields }))
}

fn input(place: &Place, scope: &Scope, diff: &Diff, side: usize, progress: &Progress) -> Result<DiffInput> {
    let column =
        |(values, field): (&[Expr; 2], &Field)| (values[side].clone(), fetched_field(&field.name, &values[side]));
    match place {
        _ if diff.is_of_totals => totals(&*place.backend(), scope, diff, side, progress).map(DiffInput::Fetched),
        Place::Files(engine) => engine.source(&scope.table).map(DiffInput::Files),
        Place::Warehouse(warehouse) => {
            download(warehouse, scope, diff.inputs(side).map(column).collect(), progress).map(DiffInput::Fetched)
        }
    }
}

/// A row for each of one side's groups.
fn totals(backend: &dyn Backend, scope: &Scope, diff: &Diff, side: usize, progress: &Progress) -> Result<StoredRows> {
    let measure = |field: &DiffField| match &field.values[side].node {
        Node::Aggregate(total) => Ok(match total.argument.clone() {
            None => Measure::Count(Rows::All),
            Some(key) if total.distinct => Measure::Count(Rows::DistinctValues { name: "value".to_owned(), key }),
            Some(value) => Measure::Statistic(total.function, value),
        }),
        _ => Err(mismatch()),
    };
    let mut aggregation = Aggregation::new(scope.clone());
    aggregation.groups = diff.keys.iter().map(|key| key.values[side].clone()).collect();
    aggregation.measures.extend(diff.fields.iter().map(measure).collect::<Result<Vec<_>>>()?);
    let groups = backend.measure(&[Probe::Aggregate(aggregation)], progress).remove(0)?.into_table()?;
    let fields = diff.inputs(side).map(|(values, field)| fetched_field(&field.name, &values[side]));
    let mut writer = RowWriter::new(fields.collect(), true);
    for (keys, totals) in groups.iter() {
        let value = |total: &Total| if let Total::Value(value) = total { value.clone() } else { Value::Null };
        writer.push(keys.iter().cloned().chain(totals.0[1..].iter().map(value)).collect())?;
    }
    writer.finish()
}

/// Changed rows come back even where they don't fail, and their cells are still to be counted.
fn in_warehouse(warehouse: &Warehouse, selection: &Selection, diff: &Diff, progress: &Progress) -> Result<Differences> {
    progress.begin("comparing in the warehouse", 0);
    let mut counts = DiffCounts::new(diff.fields.len());
    // The verdict is the warehouse's, so places that can't be kept here are lost only from view.
    let mut writer = RowWriter::new(diff.columns().take(diff.exported_columns()).cloned().collect(), true);
    warehouse.each_difference(selection, diff, progress, &mut |found| {
        counts.same += found.same;
        let Some(change) = found.change else {
            counts.same += found.copies;
            return Ok(());
        };
        counts.count(change, found.copies);
        let kept = if change == Change::Changed || diff.fails(change) { found.copies } else { 0 };
        std::iter::repeat_n(found.cells, kept as usize).try_for_each(|cells| writer.push(cells))
    })?;
    Ok(Differences { rows: writer.finish()?, counts })
}
