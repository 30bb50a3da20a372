//! Gets a diff's rows and counts: from one query where both sides are in one warehouse, and else from the engine.

use std::sync::Arc;

use super::changes;
use crate::backend::{Answer, RowSet, SampledRows, mismatch};
use crate::engine::{self, DiffInput, Differences, RowWriter};
use crate::error::Result;
use crate::outcome::{DiffCounts, DiffSummary};
use crate::plan::{Change, Diff, Expr, Field, OWN, Rows, Sample, Scope, Selection, TARGET};
use crate::run::place::{Place, download, elsewhere, fetched_field};
use crate::runtime::Progress;
use crate::sql::print;
use crate::warehouse::Warehouse;

pub fn answer(selection: &Selection, sample: &Sample, places: &[Place; 2], progress: &Progress) -> Result<Answer> {
    let (rows, summary) = compare(selection, places, progress)?;
    let sample = rows.page(0..sample.rows as u64, progress)?.into_iter().map(Arc::new).collect();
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
        Place::Files(engine) => engine.source(&scope.table).map(DiffInput::Files),
        Place::Warehouse(warehouse) => {
            download(warehouse, scope, diff.inputs(side).map(column).collect(), progress).map(DiffInput::Fetched)
        }
    }
}

/// Changed rows come back even where they don't fail, and their cells are still to be counted.
fn in_warehouse(warehouse: &Warehouse, selection: &Selection, diff: &Diff, progress: &Progress) -> Result<Differences> {
    progress.begin("comparing in the warehouse", 0);
    let mut counts = DiffCounts::new(diff.fields.len());
    // The verdict is the warehouse's, so places that can't be kept here are lost only from view.
    let mut writer = RowWriter::new(diff.columns().take(diff.exported_columns()).cloned().collect(), true)?;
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
