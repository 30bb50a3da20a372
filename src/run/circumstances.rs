//! Measures what makes a failed row worse while its own cells stay the same: the gap before it in a `sequence`, and
//! how often its key is repeated in a diff. A decision on the row holds only while that is unchanged.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::backends::Backends;
use crate::backend::RowSet;
use crate::error::Result;
use crate::outcome::{Circumstances, Highlight, fingerprint};
use crate::plan::{
    Alias, Comparison, Diff, Expr, Field, From, Node, OWN, PeerTest, Peers, Query, Relation, Rows, Scope, Select,
    Selection, SortKey, TARGET, Value, Window, WindowFunction,
};
use crate::runtime::Progress;

/// With more failed rows, they all go by the size of their datasets.
const MOST_ROWS: u64 = 1_000_000;

/// The highlight with the circumstances of these failed rows, where their rule has any.
pub fn added_to(highlight: Highlight, failed: &dyn RowSet, backends: &Backends, progress: &Progress) -> Highlight {
    let Selection { scope, rows, .. } = failed.selection();
    let (columns, scopes, details) = match rows {
        _ if failed.count() == 0 => return highlight,
        Rows::UnlikePeers(peers) if let PeerTest::Step(step) = &peers.test => {
            let columns = highlight.columns();
            let gaps = scope.table.expr(columns[0]).map(|field| vec![gaps(scope, peers, step, field)]);
            (columns, vec![scope], gaps)
        }
        Rows::Differences { target, diff } => {
            let repeats = vec![repeats(scope, diff, OWN), repeats(target, diff, TARGET)];
            (Vec::from_iter(1..=diff.shown_keys), vec![scope, target], Ok(repeats))
        }
        _ => return highlight,
    };
    let select = |selection: Selection| backends.home(&selection.scope.table.name).backend.select(selection, progress);
    // A repeat has no gap before it, and is another failure once it has one.
    let of_others = matches!(rows, Rows::UnlikePeers(_)).then_some(0);
    let mut found = Circumstances { columns, of_others, ..Circumstances::default() };
    let measured = details.and_then(|details| {
        for (side, selection) in details.into_iter().enumerate().filter(|_| failed.count() <= MOST_ROWS) {
            add_rows(&mut found, side, &*select(selection)?, progress)?;
        }
        Ok(())
    });
    if let Err(error) = &measured {
        log::debug!("{}: the circumstances of its failed rows are unknown: {}", scope.table.name, error.masked());
    }
    if measured.is_err() || failed.count() > MOST_ROWS {
        let size = |scope: &Scope| select(Selection::new(scope.clone(), Rows::All)).map(|rows| rows.count());
        let sizes = Vec::from_iter(scopes.into_iter().map(|scope| size(scope).map_or(Value::Null, Value::count)));
        found.by_cells.clear();
        found.of_others = Some(fingerprint::of_values(sizes.iter()));
    }
    Highlight { circumstances: Some(Arc::new(found)), ..highlight }
}

/// Each row has the cells that identify a failed row, and then one fact about it.
fn add_rows(found: &mut Circumstances, side: usize, rows: &dyn RowSet, progress: &Progress) -> Result<()> {
    let width = found.columns.len();
    rows.stream(&Vec::from_iter(0..=width), progress, &mut |batch| {
        for row in batch {
            let fact = fingerprint::of_values([&Value::count(side as u64), &row.cells[width]].into_iter());
            let facts = found.by_cells.entry(fingerprint::of_values(row.cells[..width].iter())).or_default();
            *facts = facts.wrapping_add(fact);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    progress.check()
}

/// Each key that one side repeats, and how often.
fn repeats(scope: &Scope, diff: &Diff, side: usize) -> Selection {
    let keys = diff.keys[..diff.shown_keys].iter().map(|key| (key.field.name.clone(), key.values[side].clone()));
    Selection::new(scope.clone(), Rows::DuplicateValues { keys: keys.collect(), ignore_nulls: false })
}

/// The field in each row after a gap, and the value before the gap.
fn gaps(scope: &Scope, peers: &Peers, step: &Value, field: Expr) -> Selection {
    let alias = Alias { id: 0, name: scope.table.name.clone() };
    let ascending = |expr: &Expr| SortKey { expr: expr.clone(), descending: false, nulls_first: false };
    let window = Window {
        function: WindowFunction::Lag(1),
        arguments: vec![peers.value.clone()],
        partition_by: peers.partition().cloned().collect(),
        order_by: [&peers.value].into_iter().chain((field != peers.value).then_some(&field)).map(ascending).collect(),
        frame: None,
    };
    let previous = Expr::new(Node::Window(Box::new(window)), peers.value.ty);
    let is_no_repeat = previous.clone().compare(Comparison::NotEqual, peers.value.clone());
    let follows_gap = Expr::all([is_no_repeat, peers.misses_step(previous.clone(), step)]);
    let fields = vec![Field::new("after_gap", field.ty), Field::new("before_gap", previous.ty)];
    let in_query = |mut expr: Expr| {
        expr.qualify(&alias);
        expr
    };
    let from = From::Item(Relation::Dataset(scope.table.clone()), alias.clone());
    let select = Select {
        filter: Some(in_query(Expr::all(scope.filter.iter().cloned().chain([peers.is_complete()])))),
        qualify: Some(in_query(follows_gap)),
        ..Select::of(vec![in_query(field), in_query(previous)], Some(from))
    };
    Selection::new(Scope::whole(&scope.table), Rows::Query(Arc::new(Query::of_select(select, fields))))
}
