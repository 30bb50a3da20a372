//! A reference between datasets in two places, such as a file and a table.
//!
//! Where one side has few keys, they move to the other as a list. Otherwise the keys are fetched and compared here.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::IndexSet;

use super::place::{Place, download, elsewhere, fetched_field};
use crate::backend::{Answer, Backend, RowSet, SampledRows};
use crate::engine::{Engine, RowWriter};
use crate::error::{Result, fail};
use crate::plan::{
    Aggregation, Expr, Field, Measure, Node, Probe, Rows, Scope, Selection, Table, Type, Value, Width, convert,
};
use crate::runtime::Progress;
use crate::source::Source;

const MOST_LISTED_KEYS: u64 = 100_000;
/// Keys of several fields become a condition with a term for each.
const MOST_LISTED_ROWS: u64 = 1000;

type Keys = IndexSet<Vec<Value>>;

#[expect(clippy::large_enum_variant, reason = "there is one for each probe")]
pub enum Bridged {
    /// The same question, with the other dataset's part of it answered and written in as values.
    Local(Probe),
    Answered(Answer),
}

/// `places` are those of the probe's own dataset, and of the other.
pub fn bridged(probe: &Probe, other_name: &str, places: &[Place; 2], progress: &Progress) -> Result<Bridged> {
    let (mut local, scope) = (probe.clone(), probe.scope());
    let mut sources = HashMap::new();
    for rows in counted_mut(&mut local).into_iter().filter(|rows| !rows.tables().is_empty()) {
        let wants_matches = matches!(rows, Rows::Matched { .. });
        let (Rows::Orphaned { keys, target, target_keys, nulls_fail }
        | Rows::Matched { keys, target, target_keys, nulls_fail }) = rows
        else {
            fail!(
                "a query runs in one place, but '{}' and '{other_name}' live in two",
                scope.table.name,
                help = "use a reference, a reconciliation or a data_diff"
            );
        };
        let orphaned = by_lists((scope, keys), (target, target_keys), places, progress)?;
        let mut failing =
            orphaned.map(|orphaned| if wants_matches { complete_and(keys, orphaned.negated()) } else { orphaned });
        if failing.is_none() {
            let source;
            (*target, *target_keys, source) = keys_at_hand(&places[1], target, target_keys, progress)?;
            sources.insert(target.table.name.clone(), source);
            let look_up = |keys| {
                let (target, target_keys) = (target.clone(), target_keys.clone());
                match wants_matches {
                    true => Rows::Matched { keys, target, target_keys, nulls_fail: false },
                    false => Rows::Orphaned { keys, target, target_keys, nulls_fail: false },
                }
            };
            failing = few_failures((scope, keys), look_up, &places[0], sources.clone(), progress)?;
        }
        if let Some(failing) = failing {
            let nulls = keys.iter().filter(|_| *nulls_fail).map(|key| key.clone().null_test());
            *rows = Rows::Where(Expr::any(nulls.chain([failing])));
        }
    }
    if local.tables().len() == 1 {
        return Ok(Bridged::Local(local));
    }
    let (at_hand, source) = rows_at_hand(&places[0], scope, progress)?;
    sources.insert(scope.table.name.clone(), source);
    match &mut local {
        Probe::Rows(Selection { scope, .. }, _) | Probe::Aggregate(Aggregation { scope, .. }) => *scope = at_hand,
    }
    Ok(Bridged::Answered(match (Engine::new(sources).measure(&[local], progress).remove(0)?, probe) {
        (Answer::Rows(SampledRows { rows, sample }), Probe::Rows(selection, _)) => {
            let mut selection = selection.clone();
            if let Rows::Orphaned { target, .. } | Rows::Matched { target, .. } = &mut selection.rows {
                *target = elsewhere(target);
            }
            Answer::Rows(SampledRows { rows: Engine::with_selection(&*rows, selection)?, sample })
        }
        (answer, _) => answer,
    }))
}

fn counted_mut(probe: &mut Probe) -> Vec<&mut Rows> {
    match probe {
        Probe::Rows(selection, _) => vec![&mut selection.rows],
        Probe::Aggregate(aggregation) => {
            Vec::from_iter(aggregation.measures.iter_mut().filter_map(|measure| match measure {
                Measure::Count(rows) => Some(rows),
                _ => None,
            }))
        }
    }
}

/// The condition that the rows without a match meet, if one side has few enough keys to list.
fn by_lists(
    (scope, keys): (&Scope, &[Expr]),
    (target, target_keys): (&Scope, &[Expr]),
    places: &[Place; 2],
    progress: &Progress,
) -> Result<Option<Expr>> {
    let [own, other] = places.each_ref().map(Place::backend);
    if let Some(known) = distinct_keys(&*other, target, target_keys, progress)? {
        return Ok(Some(outside(keys, known)));
    }
    let Some(wanted) = distinct_keys(&*own, scope, keys, progress)? else { return Ok(None) };
    let matching = target.narrowed(among(target_keys, wanted.clone()));
    let Some(found) = distinct_keys(&*other, &matching, target_keys, progress)? else { return Ok(None) };
    Ok(Some(if has_times(keys) {
        outside(keys, found)
    } else {
        among(keys, wanted.into_iter().filter(|key| !found.contains(key)).collect())
    }))
}

/// A time may have lost digits on its way here, and would then not find its own row.
fn has_times(keys: &[Expr]) -> bool {
    keys.iter().any(|key| matches!(key.ty, Type::Timestamp | Type::Time))
}

/// For a warehouse's rows: the condition that those which `look_up` selects meet, if they are few enough to list. Only
/// their keys are fetched for that. `sources` has the target.
fn few_failures(
    (scope, keys): (&Scope, &[Expr]),
    look_up: impl Fn(Vec<Expr>) -> Rows,
    place: &Place,
    mut sources: HashMap<String, Arc<dyn Source>>,
    progress: &Progress,
) -> Result<Option<Expr>> {
    if matches!(place, Place::Files(_)) {
        return Ok(None);
    }
    let (at_hand, own_keys, source) = keys_at_hand(place, scope, keys, progress)?;
    sources.insert(scope.table.name.clone(), source);
    let failing = Engine::new(sources).select(Selection::new(at_hand, look_up(own_keys)), progress)?;
    if failing.count() > most_listed(keys) || (failing.count() > 0 && has_times(keys)) {
        return Ok(None);
    }
    Ok(Some(among(keys, keys_of(&*failing, &Vec::from_iter(0..keys.len()), keys, progress)?)))
}

/// The scope and its keys as the engine can read them, and their source. Of a warehouse only the keys are fetched.
fn keys_at_hand(
    place: &Place,
    scope: &Scope,
    keys: &[Expr],
    progress: &Progress,
) -> Result<(Scope, Vec<Expr>, Arc<dyn Source>)> {
    let warehouse = match place {
        Place::Files(engine) => return Ok((scope.clone(), keys.to_vec(), engine.source(&scope.table)?)),
        Place::Warehouse(warehouse) => warehouse,
    };
    let field = |(index, key): (usize, &Expr)| fetched_field(&format!("key {}", index + 1), key);
    let fields: Vec<Field> = keys.iter().enumerate().map(field).collect();
    let rows = download(warehouse, scope, keys.iter().cloned().zip(fields.clone()).collect(), progress)?;
    let own_keys = fields.iter().map(Expr::column).collect();
    let table = Table { fields, computed: Vec::new(), filter: None, key: Vec::new(), ..Table::clone(&scope.table) };
    Ok((Scope::whole(&Arc::new(table)), own_keys, Arc::new(rows)))
}

/// The same with all of its columns. A warehouse's rows are fetched in the order in which they are browsed.
fn rows_at_hand(place: &Place, scope: &Scope, progress: &Progress) -> Result<(Scope, Arc<dyn Source>)> {
    let warehouse = match place {
        Place::Files(engine) => return Ok((scope.clone(), engine.source(&scope.table)?)),
        Place::Warehouse(warehouse) => warehouse,
    };
    let rows = warehouse.select(Selection::new(scope.clone(), Rows::All), progress)?;
    progress.begin(format!("fetching {}", scope.table.name), rows.count());
    // Its keys have been fetched exactly before, so only other columns can be rounded.
    let mut writer = RowWriter::new(scope.table.fields.clone(), true);
    rows.stream(&Vec::from_iter(0..scope.table.fields.len()), progress, &mut |rows| {
        progress.advance(rows.len() as u64);
        rows.into_iter().try_for_each(|row| writer.push(row.cells)).map(ControlFlow::Continue)
    })?;
    let unfiltered = Table { filter: None, ..Table::clone(&scope.table) };
    Ok((Scope::whole(&Arc::new(unfiltered)), Arc::new(writer.finish()?)))
}

fn most_listed(keys: &[Expr]) -> u64 {
    if keys.len() == 1 { MOST_LISTED_KEYS } else { MOST_LISTED_ROWS }
}

/// The scope's distinct keys without a NULL, unless there are too many.
fn distinct_keys(backend: &dyn Backend, scope: &Scope, keys: &[Expr], progress: &Progress) -> Result<Option<Keys>> {
    let (rows, columns) = match keys {
        [key] => (Rows::DistinctValues { name: "key_value".to_owned(), key: key.clone() }, vec![0]),
        _ => {
            let fields = 0..scope.table.all_fields().count();
            let position = |key: &Expr| {
                fields.clone().find(|at| scope.table.expr(*at).is_ok_and(|field| field.widened(key.ty) == *key))
            };
            (Rows::All, keys.iter().filter_map(position).collect())
        }
    };
    let rows = backend.select(Selection::new(scope.clone(), rows), progress)?;
    if rows.count() > most_listed(keys) || columns.len() != keys.len() {
        return Ok(None);
    }
    keys_of(&*rows, &columns, keys, progress).map(Some)
}

/// The values in these columns, in the types of the keys.
fn keys_of(rows: &dyn RowSet, columns: &[usize], keys: &[Expr], progress: &Progress) -> Result<Keys> {
    let mut found = Keys::new();
    rows.stream(columns, progress, &mut |rows| {
        for row in rows {
            let cell = |(column, key): (&usize, &Expr)| {
                convert::cast(&row.cells[*column], key.ty, Width::Full).filter(|value| !value.is_null())
            };
            found.extend(columns.iter().zip(keys).map(cell).collect::<Option<Vec<Value>>>());
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(found)
}

fn outside(keys: &[Expr], listed: Keys) -> Expr {
    complete_and(keys, among(keys, listed).negated())
}

fn complete_and(keys: &[Expr], condition: Expr) -> Expr {
    Expr::all(keys.iter().map(|key| key.clone().null_test().negated()).chain([condition]))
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
