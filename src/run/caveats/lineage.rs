//! Follows an expression of a query back to the datasets whose columns it is made of.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::lost_values::Deciding;
use crate::plan::{AggregateFunction, Body, Column, Expr, Node, Origin, Query, Relation, Select, Storage, Table};

/// Each subquery can double an expression, and each `UNION` the ways to follow.
const MOST_PARTS: usize = 1000;
const MOST_STEPS: usize = 256;

/// What each alias in a query stands for.
#[derive(Default)]
pub struct Lineage<'q> {
    tables: HashMap<u32, &'q Arc<Table>>,
    inner_queries: HashMap<u32, &'q Query>,
}

impl<'q> Lineage<'q> {
    pub fn of(query: &'q Query) -> Self {
        let mut lineage = Self::default();
        query.visit(&mut |query| {
            for (relation, alias) in query.items() {
                match relation {
                    Relation::Dataset(table) => _ = lineage.tables.insert(alias.id, table),
                    Relation::Cte(cte) => _ = lineage.inner_queries.insert(alias.id, &cte.query),
                    Relation::Derived(inner) => _ = lineage.inner_queries.insert(alias.id, inner),
                    Relation::Series(_) | Relation::Verbatim(_) => {}
                }
            }
        });
        lineage
    }

    pub fn tables(&self) -> impl Iterator<Item = &'q Arc<Table>> {
        self.tables.values().copied()
    }

    /// What a subquery's column is made of: one expression for each side of a `UNION`, with that side's filter.
    pub fn behind(&self, expr: &Expr) -> Vec<(&'q Expr, Option<&'q Expr>)> {
        let Node::Column(column) = &expr.node else { return Vec::new() };
        let Some((inner, position)) = self.inner_query(column) else { return Vec::new() };
        let item = |side: &'q Select| Some((side.items.get(position)?, side.filter.as_ref()));
        sides(inner).into_iter().filter_map(item).collect()
    }

    /// The expression over one dataset's columns, once for each side of a `UNION`, guarded by the filters on the way.
    pub fn traced(&self, expr: &Expr, filter: Option<&Expr>) -> Option<Vec<Deciding>> {
        if expr.columns().is_empty() || expr.has_subquery() {
            return None;
        }
        let guards: Vec<Expr> = filter.into_iter().flat_map(Expr::terms).cloned().collect();
        let (mut pending, mut found) = (vec![(expr.clone(), guards)], Vec::new());
        for _ in 0..MOST_STEPS {
            let Some((mut expr, guards)) = pending.pop() else { return Some(found) };
            without_extremes_of_local_times(&mut expr);
            // A side of a UNION may be a constant.
            let Some(&column) = expr.columns().first() else { continue };
            // Two aliases of one dataset stand for different rows.
            let is_alongside = |own: &Expr| own.columns().iter().all(|own| own.relation == column.relation);
            if !is_alongside(&expr) {
                return None;
            }
            let guards = Vec::from_iter(guards.into_iter().filter(is_alongside));
            let Some((inner, _)) = self.inner_query(column) else {
                let table = (*self.tables.get(&column.relation.as_ref()?.id)?).clone();
                let guards = Vec::from_iter(guards.iter().filter_map(|guard| over_source(guard, &table)));
                let expr = over_source(&expr, &table)?;
                found.push(Deciding::new(table, expr, &guards));
                continue;
            };
            for side in sides(inner) {
                let inside = |expr: &Expr| with_items(expr, side, |column| Some(self.inner_query(column)?.1));
                let own = side.filter.iter().flat_map(Expr::terms).cloned();
                pending.push((inside(&expr)?, guards.iter().filter_map(inside).chain(own).collect()));
            }
        }
        None
    }

    fn inner_query(&self, column: &Column) -> Option<(&'q Query, usize)> {
        let inner = *self.inner_queries.get(&column.relation.as_ref()?.id)?;
        Some((inner, inner.fields.iter().position(|field| field.name == column.name)?))
    }
}

/// An expression over a query's result, and its guards, as each side of a `UNION` would write them.
pub fn inside_result(query: &Query, deciding: &Deciding) -> Vec<(Expr, Expr)> {
    let in_side = |side: &Select| {
        let inside = |expr: &Expr| {
            with_items(expr, side, |column| query.fields.iter().position(|field| field.name == column.name))
        };
        let guards = deciding.guards.iter().filter_map(inside).chain(side.filter.clone());
        Some((inside(&deciding.expr)?, Expr::all(guards)))
    };
    sides(query).into_iter().filter_map(in_side).collect()
}

/// With the side's own items in place of the columns of its result.
fn with_items(expr: &Expr, side: &Select, position: impl Fn(&Column) -> Option<usize>) -> Option<Expr> {
    let (mut own, mut parts) = (expr.clone(), 0);
    own.replace_columns(&mut |column, ty| Some(side.items.get(position(column)?)?.clone().widened(ty)))?;
    own.visit(&mut |_| parts += 1);
    (parts <= MOST_PARTS).then_some(own)
}

/// The queries that these datasets are made from, at any depth.
pub fn queries_behind<'t>(tables: impl IntoIterator<Item = &'t Arc<Table>>) -> Vec<&'t Arc<Query>> {
    let (mut pending, mut seen, mut queries) = (Vec::from_iter(tables), HashSet::new(), Vec::new());
    while let Some(table) = pending.pop() {
        if let (Origin::Query(query), true) = (&table.origin, seen.insert(&table.name)) {
            pending.extend(query.tables());
            queries.push(query);
        }
    }
    queries
}

/// The latest time is that of some row, so a test of it is in the same doubt as a test of each row's.
fn without_extremes_of_local_times(expr: &mut Expr) {
    if let Node::Aggregate(aggregate) = &expr.node
        && let (AggregateFunction::Min | AggregateFunction::Max, Some(time)) = (aggregate.function, &aggregate.argument)
        && time.columns().iter().any(|column| matches!(column.storage, Storage::Local(_)))
    {
        *expr = time.clone();
    }
    expr.operands_mut().into_iter().for_each(without_extremes_of_local_times);
}

fn over_source(expr: &Expr, table: &Table) -> Option<Expr> {
    let mut own = expr.clone();
    own.replace_columns(&mut |column, _| table.expr(table.position(&column.name).ok()?).ok())?;
    Some(own)
}

fn sides(query: &Query) -> Vec<&Select> {
    match &query.body {
        Body::Select(select) => vec![select],
        Body::Set { left, right, .. } => [sides(left), sides(right)].concat(),
    }
}
