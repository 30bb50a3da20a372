//! The conditions that keep rows from reaching a value, so that those rows can't be a reason to refuse it.

use sqlparser::ast::Expr as Ast;

use super::binder::Binder;
use super::scope::Clause;
use crate::error::Result;
use crate::plan::{Expr, Relation};

impl Binder<'_> {
    /// Says that what is bound next matters only where this holds.
    pub(super) fn guard(&mut self, condition: Expr) {
        // A window or an aggregate reads other rows than the one that is tested.
        if self.levels.last().is_none_or(|level| level.clause == Clause::Scalar) {
            self.guards.push(condition);
        }
    }

    /// Binds the terms of an `AND` or an `OR`. Each matters only where no earlier one has settled the result.
    pub(super) fn guarded_terms(&mut self, terms: Vec<&Ast>, is_and: bool) -> Result<Vec<Expr>> {
        let outer = self.guards.len();
        let bind = |term: &Ast| -> Result<Expr> {
            let term = self.condition(term)?;
            let settles = if is_and { term.clone().negated() } else { term.clone() };
            self.guard(settles.truth_test().negated());
            Ok(term)
        };
        let bound = terms.into_iter().map(bind).collect();
        self.guards.truncate(outer);
        bound
    }

    /// Adds those terms of a `WHERE` that can be bound before the select list, and without a subquery.
    pub(super) fn guard_by_filter(&mut self, terms: Vec<&Ast>) {
        let mut trial = self.clone();
        trial.datasets = None;
        self.guards.extend(terms.into_iter().filter_map(|term| trial.condition(term).ok()));
    }

    /// The guards on the one dataset that the value comes from, over that dataset's own columns.
    pub(super) fn guards_of(&self, value: &Expr) -> Vec<Expr> {
        let Some(first) = value.columns().first().copied() else { return Vec::new() };
        let is_on_same_row =
            |expr: &Expr| !expr.has_subquery() && expr.columns().iter().all(|column| column.relation == first.relation);
        let is_dataset = self.table.is_some() || matches!(self.relation_of(first), Some(Relation::Dataset(_)));
        if !is_dataset || !is_on_same_row(value) {
            return Vec::new();
        }
        let guards = self.guards.iter().filter(|guard| is_on_same_row(guard));
        guards.filter_map(|guard| Some(self.over_one_table(guard)?.1)).collect()
    }
}
