//! Walking a user's query.

use std::sync::Arc;

use super::{Alias, Body, Expr, Field, From, Query, Relation, Select, Subquery, Table};

impl Select {
    /// Without any further clause.
    pub fn of(items: Vec<Expr>, from: Option<From>) -> Self {
        Self { distinct: false, items, star: false, from, filter: None, group_by: None, having: None, qualify: None }
    }

    /// Every expression in its clauses, join conditions included.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs: Vec<&Expr> = self.items.iter().chain(self.group_by.iter().flatten()).collect();
        exprs.extend([&self.filter, &self.having, &self.qualify].into_iter().flatten());
        exprs.extend(self.from.iter().flat_map(From::conditions));
        exprs
    }
}

impl From {
    pub fn items(&self) -> Vec<(&Relation, &Alias)> {
        match self {
            Self::Item(relation, alias) => vec![(relation, alias)],
            Self::Join { left, right, .. } => [left.items(), right.items()].concat(),
        }
    }

    fn conditions(&self) -> Vec<&Expr> {
        match self {
            Self::Item(..) => Vec::new(),
            Self::Join { left, right, on, .. } => [left.conditions(), right.conditions(), on.iter().collect()].concat(),
        }
    }
}

impl Subquery {
    pub fn query(&self) -> &Query {
        match self {
            Self::Scalar(query) | Self::Exists(query) | Self::In(_, query) => query,
        }
    }
}

impl Query {
    pub fn of_select(select: Select, fields: Vec<Field>) -> Self {
        let body = Body::Select(Box::new(select));
        Self { with: Vec::new(), body, order_by: Vec::new(), limit: None, offset: 0, fields }
    }

    /// The expressions of its own clauses, without those of the queries inside it.
    pub fn exprs(&self) -> Vec<&Expr> {
        let mut exprs = if let Body::Select(select) = &self.body { select.exprs() } else { Vec::new() };
        exprs.extend(self.order_by.iter().map(|key| &key.expr));
        exprs
    }

    /// The items of its own `FROM`.
    pub fn items(&self) -> Vec<(&Relation, &Alias)> {
        match &self.body {
            Body::Select(select) => select.from.iter().flat_map(From::items).collect(),
            Body::Set { .. } => Vec::new(),
        }
    }

    /// Visits it and every query inside it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        let mut inner: Vec<&Self> = self.with.iter().map(|cte| &cte.query).collect();
        if let Body::Set { left, right, .. } = &self.body {
            inner.extend([&**left, &**right]);
        }
        for (relation, _) in self.items() {
            if let Relation::Derived(query) | Relation::Series(query) = relation {
                inner.push(query);
            }
        }
        for expr in self.exprs() {
            expr.visit(&mut |expr| {
                if let super::Node::Subquery(subquery) = &expr.node {
                    inner.push(subquery.query());
                }
            });
        }
        inner.into_iter().for_each(|query| query.visit(visitor));
    }

    /// The datasets that it reads, each once.
    pub fn tables(&self) -> Vec<&Arc<Table>> {
        let mut tables: Vec<&Arc<Table>> = Vec::new();
        self.visit(&mut |query| {
            for (relation, _) in query.items() {
                let named = match relation {
                    Relation::Dataset(table) => vec![table],
                    Relation::Verbatim(query) => {
                        query.datasets.iter().map(|(_, table)| table).chain([&query.home]).collect()
                    }
                    _ => Vec::new(),
                };
                for table in named {
                    if tables.iter().all(|known| known.name != table.name) {
                        tables.push(table);
                    }
                }
            }
        });
        tables
    }
}
