//! From a row to the row that it refers to, or to the keys that come nearest.

use std::sync::Arc;

use indexmap::IndexSet;

use super::failure::position_of;
use super::query_rows::all_rows;
use crate::backend::RowSet;
use crate::error::{Result, fail};
use crate::outcome::Row;
use crate::plan::{Comparison, Expr, Rows, Scope, Selection, Value, having_any};
use crate::run::CheckRun;
use crate::runtime::Progress;

/// How many keys are shown on either side of a missing one.
const NEIGHBOURS: usize = 4;
/// Up to this many rows, text is compared by its spelling. Above it, by its order.
const SPELLED_ROWS: u64 = 200_000;

/// What a `reference` looks up.
#[derive(Clone)]
pub struct Reference {
    /// Positions among the fields of its own dataset.
    pub columns: Vec<usize>,
    pub target: Scope,
    /// Over the target, each with the position of its field.
    keys: Vec<(usize, Expr)>,
}

pub struct TargetRows {
    pub rows: Arc<dyn RowSet>,
    /// The column in which they differ from the row's key. `None` where they have that key.
    pub near_in: Option<usize>,
    /// In order of that column, the position of the nearest.
    pub nearest: u64,
    /// `customer_id = 7`, `customer_id is near 912243`.
    pub words: String,
}

/// The column to sort by, where the rows are copies that should sit together.
pub fn column_of_copies(selection: &Selection) -> Option<usize> {
    selection.repeated_keys().iter().find_map(|key| position_of(&selection.scope.table, key))
}

impl Reference {
    pub fn of(check: &CheckRun) -> Option<Self> {
        let selection = check.evidence.as_ref()?.rows.selection();
        let Rows::Orphaned { keys, target, target_keys, .. } = &selection.rows else { return None };
        let columns = keys.iter().map(|key| position_of(&selection.scope.table, key)).collect::<Option<_>>()?;
        let keys = target_keys.iter().map(|key| Some((position_of(&target.table, key)?, key.clone())));
        Some(Self { columns, target: target.clone(), keys: keys.collect::<Option<_>>()? })
    }

    /// `targets` are all rows of the target. Of several fields, the first that finds nothing gets the nearest values.
    pub fn follow(&self, row: &Row, targets: Arc<dyn RowSet>, progress: &Progress) -> Result<TargetRows> {
        let (mut rows, mut words) = (targets, Vec::new());
        for ((column, key), own) in self.keys.iter().zip(&self.columns) {
            let (value, name) = (&row.cells[*own], &self.target.table.field(*column).name);
            if value.is_null() {
                fail!("this row's key is NULL, so it refers to no row of {}", self.target.table.name);
            }
            let matching = rows.narrowed(key.clone().having_value(value.clone()), progress)?;
            if matching.count() > 0 {
                words.push(format!("{name} = {}", value.quoted()));
                rows = matching;
                continue;
            }
            let near = match value.unmasked().as_text().filter(|_| rows.count() <= SPELLED_ROWS) {
                Some(text) => spelled_alike(&*rows, *column, text, progress)?,
                None => neighbours(&*rows, *column, key, value, progress)?,
            };
            let Some(nearest) = near.first() else { fail!("{} has no value in {name}", self.target.table.name) };
            let field = [(name.clone(), self.target.table.expr(*column)?)];
            let rows = rows.narrowed(Expr::all(having_any(&field, near.chunks(1).collect())), progress)?;
            let before = field[0].1.clone().compare(Comparison::Less, Expr::literal(nearest.clone()));
            words.push(format!("{name} is near {}", value.quoted()));
            let nearest = rows.count_where(&[before], progress)?[0];
            return Ok(TargetRows { rows, near_in: Some(*column), nearest, words: words.join(" and ") });
        }
        Ok(TargetRows { rows, near_in: None, nearest: 0, words: words.join(" and ") })
    }
}

/// The nearest first. Letter case and outer spaces count for nothing, since they are the commonest slips.
fn spelled_alike(rows: &dyn RowSet, column: usize, text: &str, progress: &Progress) -> Result<Vec<Value>> {
    let plain = |text: &str| String::from_iter(text.trim().to_lowercase().chars().take(100));
    let cells = all_rows(rows, &[column], progress)?.into_iter().map(|mut row| row.cells.swap_remove(column));
    let mut keys = Vec::from_iter(cells.filter(|cell| !cell.is_null()).collect::<IndexSet<Value>>());
    let wanted = plain(text);
    keys.sort_by_cached_key(|key| strsim::osa_distance(&wanted, &plain(&key.unmasked().to_string())));
    keys.truncate(2 * NEIGHBOURS);
    Ok(keys)
}

/// Those next below and above it, with a nearest one first.
fn neighbours(rows: &dyn RowSet, column: usize, key: &Expr, value: &Value, progress: &Progress) -> Result<Vec<Value>> {
    let mut keys = Vec::new();
    for (side, descending) in [(Comparison::Less, true), (Comparison::Greater, false)] {
        let side = rows.narrowed(key.clone().compare(side, Expr::literal(value.clone())), progress)?;
        let page = side.sorted(column, descending, progress)?.page(0..NEIGHBOURS as u64, progress)?;
        keys.extend(page.into_iter().map(|mut row| row.cells.swap_remove(column)));
    }
    let position = |value: &Value| value.unmasked().as_f64().or(value.unmasked().as_micros().map(|at| at as f64));
    let distance = |key: &Value| position(key).zip(position(value)).map_or(0.0, |(key, own)| (key - own).abs());
    keys.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    Ok(keys)
}
