//! Walking a user's query.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Alias, Body, Expr, Field, From, Node, Query, Relation, Select, Subquery, Table};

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
                if let Node::Subquery(subquery) = &expr.node {
                    inner.push(subquery.query());
                }
            });
        }
        inner.into_iter().for_each(|query| query.visit(visitor));
    }

    /// The datasets' columns that one of its columns hands on unchanged: one for each side of a `UNION`.
    pub fn columns_behind(&self, position: usize) -> Vec<(&Arc<Table>, usize)> {
        let (mut pending, mut seen, mut found) = (vec![(self, position)], HashSet::new(), Vec::new());
        while let Some((query, position)) = pending.pop() {
            let item = match &query.body {
                _ if !seen.insert((std::ptr::from_ref(query), position)) => continue,
                Body::Select(select) => select.items.get(position),
                Body::Set { left, right, .. } => {
                    pending.extend([(&**left, position), (&**right, position)]);
                    continue;
                }
            };
            let Some(Expr { node: Node::Column(column), .. }) = item else { continue };
            let named = |fields: &[Field]| fields.iter().position(|field| field.name == column.name);
            match query.items().into_iter().find(|(_, alias)| Some(*alias) == column.relation.as_ref()) {
                Some((Relation::Dataset(table), _)) => found.extend(named(&table.fields).map(|own| (table, own))),
                Some((Relation::Cte(cte), _)) => pending.extend(named(&cte.query.fields).map(|own| (&cte.query, own))),
                Some((Relation::Derived(inner), _)) => pending.extend(named(&inner.fields).map(|own| (&**inner, own))),
                _ => {}
            }
        }
        found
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
