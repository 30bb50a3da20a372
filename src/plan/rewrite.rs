//! Changing the expressions of a user's query.

use std::sync::Arc;

use super::{Body, Cte, Expr, From, Node, Query, Relation, Select, Subquery};

impl Query {
    /// Changes each part of each expression in it and in the queries inside it, parents first.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        Rewriter { change, ctes: Vec::new() }.query(self);
    }
}

struct Rewriter<'c, F> {
    change: &'c mut F,
    /// Those that are done, to which each use must point.
    ctes: Vec<Arc<Cte>>,
}

impl<F: FnMut(&mut Expr)> Rewriter<'_, F> {
    fn query(&mut self, query: &mut Query) {
        for cte in &mut query.with {
            self.query(&mut Arc::make_mut(cte).query);
            self.ctes.push(cte.clone());
        }
        match &mut query.body {
            Body::Set { left, right, .. } => [left, right].into_iter().for_each(|side| self.query(side)),
            Body::Select(select) => {
                let Select { items, from, filter, group_by, having, qualify, .. } = &mut **select;
                from.iter_mut().for_each(|from| self.relations(from));
                let clauses = [filter, having, qualify].into_iter().flatten();
                items.iter_mut().chain(group_by.iter_mut().flatten()).chain(clauses).for_each(|own| self.expr(own));
            }
        }
        query.order_by.iter_mut().for_each(|key| self.expr(&mut key.expr));
    }

    fn relations(&mut self, from: &mut From) {
        match from {
            From::Item(Relation::Derived(query) | Relation::Series(query), _) => self.query(query),
            From::Item(Relation::Cte(cte), _) => {
                if let Some(done) = self.ctes.iter().find(|done| done.name == cte.name) {
                    *cte = done.clone();
                }
            }
            From::Item(Relation::Dataset(_) | Relation::Verbatim(_), _) => {}
            From::Join { left, right, on, .. } => {
                [left, right].into_iter().for_each(|side| self.relations(side));
                on.iter_mut().for_each(|on| self.expr(on));
            }
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        (self.change)(expr);
        if let Node::Subquery(subquery) = &mut expr.node {
            let (Subquery::Scalar(query) | Subquery::Exists(query) | Subquery::In(_, query)) = &mut **subquery;
            self.query(query);
        }
        expr.operands_mut().into_iter().for_each(|operand| self.expr(operand));
    }
}
