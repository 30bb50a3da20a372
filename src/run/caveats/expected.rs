//! Rows that must be there, or must not, for a pass to mean what its author had in mind.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::lineage::queries_behind;
use crate::outcome::{Breach, Status};
use crate::plan::{
    Alias, Body, Change, Diff, Expr, From, Node, OWN, Origin, Probe, Query, Relation, Rows, Scope, Select, Subquery,
    TARGET, Table, Type,
};
use crate::suite::{Check, Suite};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expected {
    probe: Probe,
    size: Size,
    /// For when it is otherwise.
    pub caveat: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Size {
    Some,
    None,
    ThatOf(Box<Probe>),
}

impl Expected {
    pub fn some(scope: Scope, rows: Rows, caveat: String) -> Self {
        Self { probe: Probe::rows(scope, rows), size: Size::Some, caveat }
    }

    pub fn none(scope: Scope, rows: Rows, caveat: String) -> Self {
        Self { size: Size::None, ..Self::some(scope, rows, caveat) }
    }

    pub fn as_many(scope: Scope, [rows, others]: [Rows; 2], caveat: String) -> Self {
        Self { size: Size::ThatOf(Box::new(Probe::rows(scope.clone(), others))), ..Self::some(scope, rows, caveat) }
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        [&self.probe].into_iter().chain(if let Size::ThatOf(other) = &self.size { Some(&**other) } else { None })
    }

    /// False also where a probe has no answer.
    pub fn is_unmet(&self, size_of: impl Fn(&Probe) -> Option<u64>) -> bool {
        size_of(&self.probe).is_some_and(|rows| match &self.size {
            Size::Some => rows == 0,
            Size::None => rows > 0,
            Size::ThatOf(other) => size_of(other).is_some_and(|other| other != rows),
        })
    }

    /// `counted` are the rows that the check itself counts in this scope.
    pub fn of_check(suite: &Suite, check: &Check, scope: &Scope, counted: &[&Rows]) -> Vec<Self> {
        let mut expected = other_datasets(suite, check, &scope.table, counted);
        let own = counted.iter().filter_map(|rows| if let Rows::Query(query) = rows { Some(query) } else { None });
        let behind = queries_behind(counted.iter().flat_map(|rows| rows.tables()).chain([&scope.table]));
        expected.extend(own.chain(behind).flat_map(|query| nulls_after_not_in(query, &scope.table)));
        expected
    }
}

/// The rows of each other dataset that would let the check pass by being empty. Against an empty target, the
/// other rules fail by themselves. A query's result may well be empty, so what counts is the datasets that it reads.
fn other_datasets(suite: &Suite, check: &Check, own: &Arc<Table>, counted: &[&Rows]) -> Vec<Expected> {
    let looked_up = counted.iter().filter(|rows| matches!(rows, Rows::Query(_) | Rows::Matched { .. }));
    let mut pending = Vec::from_iter(looked_up.flat_map(|rows| rows.tables()).chain([own]));
    let (mut seen, mut expected) = (IndexSet::new(), Vec::new());
    let may_be_empty = |table: &Table| {
        let dataset = suite.datasets.iter().find(|dataset| dataset.name == table.name);
        [check.on_empty, dataset.and_then(|dataset| dataset.on_empty)].contains(&Some(Status::Pass))
    };
    while let Some(table) = pending.pop() {
        match &table.origin {
            _ if !seen.insert(&table.name) || may_be_empty(table) => {}
            Origin::Query(query) => pending.extend(query.tables()),
            Origin::Files { .. } | Origin::Unnested(_) | Origin::Named(_) if table.name != own.name => {
                let caveat = format!("{}: {}", table.name, Breach::EMPTY_DATASET);
                expected.push(Expected::some(Scope::whole(table), Rows::All, caveat));
            }
            _ => {}
        }
    }
    expected
}

/// A row that a change has taken out of one side's filter looks removed or added, and `changes` may allow that.
/// `tables` are the sides before `recent` has narrowed them.
pub fn changes_past_the_filter(diff: &Diff, scopes: [&Scope; 2], tables: [&Arc<Table>; 2]) -> Vec<Expected> {
    let keys = |side: usize| Vec::from_iter(diff.keys.iter().map(|key| key.values[side].clone()));
    let can_pair =
        diff.keys.iter().flat_map(|key| &key.values).all(|key| !matches!(key.ty, Type::Nested | Type::Binary));
    let hidden = |(change, side, other): (Change, usize, usize)| {
        let narrowing = |at: usize| scopes[at].condition().filter(|own| Some(own) != tables[at].filter.as_ref());
        narrowing(side).and(narrowing(other)).filter(|_| !diff.fails(change))?;
        let caveat = format!(
            "some keys are in {} too, but outside the filter or `recent`, so they count as {} and not as changed; \
             add that to `changes`, or narrow by a field that does not change",
            tables[other].name,
            change.name()
        );
        let found_in = |target| Rows::Matched { keys: keys(side), target, target_keys: keys(other), nulls_fail: false };
        let rows = [Scope::whole(tables[other]), scopes[other].clone()].map(found_in);
        Some(Expected::as_many(scopes[side].clone(), rows, caveat))
    };
    let sides = [(Change::Removed, OWN, TARGET), (Change::Added, TARGET, OWN)].into_iter();
    sides.filter(|_| diff.is_keyed && diff.fails(Change::Changed) && can_pair).filter_map(hidden).collect()
}

fn nulls_after_not_in(query: &Query, home: &Arc<Table>) -> Vec<Expected> {
    let (mut with, mut excluded) = (Vec::new(), Vec::new());
    query.visit(&mut |query| {
        with.extend(query.with.iter().cloned());
        for expr in query.exprs() {
            expr.visit(&mut |part| {
                let Node::Not(operand) = &part.node else { return };
                let terms =
                    if let Node::Or(terms) = &operand.node { &terms[..] } else { std::slice::from_ref(&**operand) };
                for term in terms {
                    if let Node::Subquery(subquery) = &term.node
                        && let Subquery::In(_, inner) = &**subquery
                    {
                        excluded.push(inner);
                    }
                }
            });
        }
    });
    let nulls = |inner: &Query| {
        let (inner, alias) = (for_any_outer_row(inner)?, Alias { id: u32::MAX, name: "rowcall_listed".to_owned() });
        let (fields, mut value) = (inner.fields.clone(), Expr::column(&inner.fields[0]));
        value.qualify(&alias);
        let caveat = format!(
            "NOT IN is never true where its subquery finds a NULL, and '{}' has one; write NOT EXISTS",
            fields[0].name
        );
        let from = From::Item(Relation::Derived(Box::new(inner)), alias);
        let select = Select { filter: Some(value.clone().null_test()), ..Select::of(vec![value], Some(from)) };
        let nulls = Query { with: with.clone(), ..Query::of_select(select, fields) };
        Some(Expected::none(Scope::whole(home), Rows::Query(Arc::new(nulls)), caveat))
    };
    excluded.into_iter().filter_map(nulls).collect()
}

/// A subquery without the terms of its `WHERE` that use the enclosing query. `None` if it uses that elsewhere too.
fn for_any_outer_row(subquery: &Query) -> Option<Query> {
    let mut own = HashSet::new();
    subquery.visit(&mut |query| own.extend(query.items().into_iter().map(|(_, alias)| alias.id)));
    let is_own =
        |expr: &Expr| expr.columns().iter().flat_map(|column| &column.relation).all(|alias| own.contains(&alias.id));
    let (mut alone, mut is_alone) = (subquery.clone(), true);
    if let Body::Select(select) = &mut alone.body {
        let kept = |filter: Expr| Expr::all(filter.terms().into_iter().filter(|term| is_own(term)).cloned());
        select.filter = select.filter.take().map(kept);
    }
    alone.visit(&mut |query| is_alone &= query.exprs().into_iter().all(is_own));
    is_alone.then_some(alone)
}
