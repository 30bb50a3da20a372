//! Follows a field through the queries that hand it on, to the files and partitions that gave it no rows.

use std::sync::Arc;

use super::lineage::Lineage;
use crate::error::Result;
use crate::plan::{Body, Expr, Field, Node, Origin, Query, Scope, Table, Type, Value};
use crate::run::datasets::Opener;
use crate::run::groups::{EmptyParts, open_conditions};

/// Their partition keys have the names that the table gives them.
pub fn empty_parts(opener: &Opener, table: &Table, field: &str) -> Result<EmptyParts> {
    let Origin::Query(query) = &table.origin else {
        return opener.files_of(&table.name).map_or_else(|| Ok(EmptyParts::default()), EmptyParts::of_files);
    };
    let position = query.fields.iter().position(|own| own.name == field);
    let mut all = EmptyParts { is_behind_query: true, ..EmptyParts::default() };
    for (source, column) in position.into_iter().flat_map(|position| query.columns_behind(position)) {
        let own = empty_parts(opener, source, &source.fields[column].name)?;
        let scope = Scope { table: source.clone(), filter: Some(Expr::all(conditions_on(query, source))) };
        let read = own.parts.into_iter().filter(|(_, cells)| open_conditions(&scope, cells).is_some());
        all.parts.extend(read.map(|(file, cells)| (file, handed_on(query, source, &cells))));
        all.last_filled = all.last_filled.max(own.last_filled);
    }
    Ok(all)
}

/// The terms of the query's clauses that use only this dataset.
fn conditions_on(query: &Query, source: &Table) -> Vec<Expr> {
    let (lineage, mut found) = (Lineage::of(query), Vec::new());
    query.visit(&mut |query| {
        let Body::Select(select) = &query.body else { return };
        let clauses = query.exprs().into_iter().skip(select.items.len()).filter(|own| own.ty == Type::Boolean);
        let traced = clauses.flat_map(Expr::terms).filter_map(|term| lineage.traced(term, None)).flatten();
        found.extend(traced.filter(|own| own.table.name == source.name).map(|own| own.expr));
    });
    found.retain(|term| !term.contains(&|part| matches!(part.node, Node::Aggregate(_) | Node::Window(_))));
    found
}

fn handed_on(query: &Query, source: &Arc<Table>, cells: &[(Field, Value)]) -> Vec<(Field, Value)> {
    let cell = |(position, field): (usize, &Field)| {
        let (_, column) = query.columns_behind(position).into_iter().find(|(table, _)| table.name == source.name)?;
        let (_, value) = cells.iter().find(|(key, _)| key.name == source.fields[column].name && key.ty == field.ty)?;
        Some((field.clone(), value.clone()))
    };
    query.fields.iter().enumerate().filter_map(cell).collect()
}
