//! A reference between datasets in two places, such as a file and a table. One side's keys move to the other.

use std::ops::ControlFlow;

use indexmap::IndexSet;

use crate::backend::Backend;
use crate::error::{Result, fail};
use crate::plan::{Expr, Measure, Node, Probe, Rows, Scope, Selection, Type, Value, Width, convert};
use crate::runtime::Progress;
use crate::text::grouped;

const MAX_KEYS: u64 = 100_000;
/// Keys of several fields become a condition with a term for each.
const MAX_COMPOSITE_ROWS: u64 = 1000;

type Keys = IndexSet<Vec<Value>>;

/// The same question, with the other dataset's part of it answered and written in as values.
pub fn localised(
    probe: &Probe,
    other_name: &str,
    own: &dyn Backend,
    other: &dyn Backend,
    progress: &Progress,
) -> Result<Probe> {
    let mut probe = probe.clone();
    let scope = probe.scope().clone();
    let counted = match &mut probe {
        Probe::Rows(selection, _) => vec![&mut selection.rows],
        Probe::Aggregate(aggregation) => {
            Vec::from_iter(aggregation.measures.iter_mut().filter_map(|measure| match measure {
                Measure::Count(rows) => Some(rows),
                _ => None,
            }))
        }
    };
    for rows in counted.into_iter().filter(|rows| !rows.tables().is_empty()) {
        *rows = Rows::Where(orphans(&scope, rows, other_name, (own, other), progress)?);
    }
    Ok(probe)
}

/// The condition that the rows without a match meet.
fn orphans(
    scope: &Scope,
    rows: &Rows,
    other_name: &str,
    (own, other): (&dyn Backend, &dyn Backend),
    progress: &Progress,
) -> Result<Expr> {
    let Rows::Orphaned { keys, target, target_keys, nulls_fail } = rows else {
        fail!(
            "a query runs in one place, but '{}' and '{other_name}' live in two",
            scope.table.name,
            help = "use a reference or a reconciliation"
        );
    };
    let orphaned = match fetch(other, target, target_keys, progress)? {
        Some(known) => outside(keys, known),
        None => {
            let Some(wanted) = fetch(own, scope, keys, progress)? else {
                fail!(
                    "a reference across two places moves one side's keys, at most {} ({} rows for several \
                 fields), and both sides have more",
                    grouped(MAX_KEYS),
                    grouped(MAX_COMPOSITE_ROWS),
                    help = "narrow one with a filter, or load the file into the warehouse"
                );
            };
            let filter = Expr::all(target.filter.iter().cloned().chain([among(target_keys, wanted.clone())]));
            let Some(found) = fetch(other, &Scope { filter: Some(filter), ..target.clone() }, target_keys, progress)?
            else {
                fail!(
                    "more than {} rows of '{other_name}' match",
                    grouped(MAX_COMPOSITE_ROWS),
                    help = "narrow it with target.filter"
                );
            };
            // A time may have lost digits on its way here, and would then not find its own row.
            if keys.iter().any(|key| matches!(key.ty, Type::Timestamp | Type::Time)) {
                outside(keys, found)
            } else {
                among(keys, wanted.into_iter().filter(|key| !found.contains(key)).collect())
            }
        }
    };
    let nulls = keys.iter().filter(|_| *nulls_fail).map(|key| key.clone().null_test());
    Ok(Expr::any(nulls.chain([orphaned])))
}

/// The scope's distinct keys without a NULL, unless there are too many.
fn fetch(backend: &dyn Backend, scope: &Scope, keys: &[Expr], progress: &Progress) -> Result<Option<Keys>> {
    let (rows, limit, columns) = match keys {
        [key] => (Rows::DistinctValues { name: "key_value".to_owned(), key: key.clone() }, MAX_KEYS, vec![0]),
        _ => {
            let fields = 0..scope.table.all_fields().count();
            let position = |key: &Expr| {
                fields.clone().find(|at| scope.table.expr(*at).is_ok_and(|field| field.widened(key.ty) == *key))
            };
            (Rows::All, MAX_COMPOSITE_ROWS, keys.iter().filter_map(position).collect())
        }
    };
    let rows = backend.select(Selection::new(scope.clone(), rows), progress)?;
    if rows.count() > limit || columns.len() != keys.len() {
        return Ok(None);
    }
    let mut found = Keys::new();
    rows.stream(&columns, progress, &mut |rows| {
        for row in rows {
            let cell = |(column, key): (&usize, &Expr)| {
                convert::cast(&row.cells[*column], key.ty, Width::Full).filter(|value| !value.is_null())
            };
            found.extend(columns.iter().zip(keys).map(cell).collect::<Option<Vec<Value>>>());
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(Some(found))
}

fn outside(keys: &[Expr], listed: Keys) -> Expr {
    let complete = keys.iter().map(|key| key.clone().null_test().negated());
    Expr::all(complete.chain([among(keys, listed).negated()]))
}

fn among(keys: &[Expr], listed: Keys) -> Expr {
    match keys {
        [key] if !listed.is_empty() => {
            Expr::boolean(Node::InList(Box::new(key.clone()), listed.into_iter().flatten().collect()))
        }
        _ => Expr::any(
            listed
                .into_iter()
                .map(|values| Expr::all(keys.iter().cloned().zip(values).map(|(key, value)| key.having_value(value)))),
        ),
    }
}
