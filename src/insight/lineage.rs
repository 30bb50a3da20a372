//! Where the columns of a user's query come from.

use std::collections::HashMap;
use std::sync::Arc;

use crate::plan::{Body, Column, Expr, Node, Query, Relation, Table};

/// A dataset's field, as one item of a `FROM` has it.
#[derive(Clone, Copy)]
pub struct SourceField<'a> {
    /// Tells apart two uses of one dataset.
    pub alias: u32,
    pub table: &'a Arc<Table>,
    pub name: &'a str,
}

pub struct Lineage<'a> {
    query: &'a Query,
    relations: HashMap<u32, &'a Relation>,
}

impl<'a> Lineage<'a> {
    pub fn of(query: &'a Query) -> Self {
        let mut relations = HashMap::new();
        query.visit(&mut |inner| {
            relations.extend(inner.items().into_iter().map(|(relation, alias)| (alias.id, relation)));
        });
        Self { query, relations }
    }

    /// The output columns that are unchanged fields of a dataset, by their positions.
    pub fn copies(&self) -> Vec<(usize, SourceField<'a>)> {
        let Body::Select(select) = &self.query.body else { return Vec::new() };
        select.items.iter().enumerate().filter_map(|(position, item)| Some((position, self.copied(item)?))).collect()
    }

    /// The fields that decide which rows it returns.
    pub fn tested(&self) -> Vec<SourceField<'a>> {
        let mut waiting: Vec<&Column> = Vec::new();
        self.query.visit(&mut |inner| {
            if let Body::Select(select) = &inner.body {
                let conditions = [&select.filter, &select.having, &select.qualify].into_iter().flatten();
                waiting.extend(conditions.flat_map(Expr::columns));
            }
            waiting.extend(inner.order_by.iter().filter(|_| inner.limit.is_some()).flat_map(|key| key.expr.columns()));
        });
        let (mut seen, mut fields) = (std::collections::HashSet::new(), Vec::new());
        while let Some(column) = waiting.pop() {
            if seen.insert(column) {
                fields.extend(self.field(column));
                waiting.extend(self.definition(column).into_iter().flat_map(Expr::columns));
            }
        }
        fields
    }

    fn copied(&self, expr: &'a Expr) -> Option<SourceField<'a>> {
        let Node::Column(column) = &expr.node else { return None };
        self.field(column).or_else(|| self.copied(self.definition(column)?))
    }

    fn field(&self, column: &'a Column) -> Option<SourceField<'a>> {
        let alias = column.relation.as_ref()?.id;
        let Relation::Dataset(table) = *self.relations.get(&alias)? else { return None };
        Some(SourceField { alias, table, name: &column.name })
    }

    /// The item of an inner query that the column names.
    fn definition(&self, column: &Column) -> Option<&'a Expr> {
        let inner: &Query = match *self.relations.get(&column.relation.as_ref()?.id)? {
            Relation::Cte(cte) => &cte.query,
            Relation::Derived(query) => query,
            Relation::Dataset(_) | Relation::Series(_) | Relation::Verbatim(_) => return None,
        };
        let Body::Select(select) = &inner.body else { return None };
        select.items.get(inner.fields.iter().position(|field| field.name == column.name)?)
    }
}
