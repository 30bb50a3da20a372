//! The rows of a dataset that a user's query returns, so that they can be compared with its other rows.

use std::ops::ControlFlow;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::lineage::{Lineage, SourceField};
use crate::backend::RowSet;
use crate::error::Result;
use crate::outcome::{Highlight, Row};
use crate::plan::{Body, Expr, From, Node, Query, Relation, Rows, Scope, Selection, Table, Type, Value, having_any};
use crate::run::Evidence;
use crate::runtime::Progress;

/// How many rows can be named by their values in one statement: by one column, and by several.
pub const MOST_LISTED: u64 = 20_000;
const MOST_LISTED_BY_SEVERAL: usize = 500;
/// Each try is a pass over a dataset.
const TRIES: usize = 4;

/// `None` unless each of the query's rows stands for one row of one dataset.
pub fn source_rows(result: &Evidence, progress: &Progress) -> Result<Option<Evidence>> {
    let selection = result.rows.selection();
    let Rows::Query(query) = &selection.rows else { return Ok(None) };
    let rows = match as_filter(query).filter(|_| selection.narrowing.is_none()) {
        Some(filtered) => Some(result.backend.select(filtered, progress)?),
        None => found_by_values(query, result, progress)?,
    };
    Ok(rows.map(|rows| Evidence { rows, highlight: Highlight::default(), ..result.clone() }))
}

/// The table's fields that the query's conditions test, which explain nothing.
pub fn tested_fields(rows: &Rows, table: &Table) -> Vec<String> {
    let Rows::Query(query) = rows else { return Vec::new() };
    let tested = Lineage::of(query).tested().into_iter();
    tested.filter(|field| field.table.name == table.name).map(|field| field.name.to_owned()).collect()
}

/// Where the query only filters one dataset, a row at a time.
fn as_filter(query: &Query) -> Option<Selection> {
    let Body::Select(select) = &query.body else { return None };
    let Some(From::Item(Relation::Dataset(table), _)) = &select.from else { return None };
    let drops_rows = select.distinct || select.qualify.is_some() || query.limit.is_some() || query.offset > 0;
    if drops_rows || select.group_by.is_some() {
        return None;
    }
    let mut condition = Expr::all(select.filter.clone());
    unqualify(&mut condition, table)?;
    Some(Selection::new(Scope::whole(table), Rows::Where(condition.into_filter())))
}

/// Makes it an expression over the table itself. `None` if it needs more than one row.
fn unqualify(expr: &mut Expr, table: &Table) -> Option<()> {
    match &expr.node {
        Node::Column(column) => *expr = table.expr(table.position(&column.name).ok()?).ok()?,
        Node::Aggregate(_) | Node::Window(_) | Node::Subquery(_) => return None,
        _ => expr.operands_mut().into_iter().try_for_each(|operand| unqualify(operand, table))?,
    }
    Some(())
}

/// Some of the result's columns that may identify a row of one dataset.
type Identifier<'a> = Vec<(usize, SourceField<'a>)>;

fn found_by_values(query: &Query, result: &Evidence, progress: &Progress) -> Result<Option<Arc<dyn RowSet>>> {
    let mut copies = Lineage::of(query).copies();
    copies.retain(|(position, _)| !matches!(query.fields[*position].ty, Type::Null | Type::Nested | Type::Binary));
    if copies.is_empty() || !(1..=MOST_LISTED).contains(&result.rows.count()) {
        return Ok(None);
    }
    let rows = all_rows(&*result.rows, &Vec::from_iter(copies.iter().map(|(position, _)| *position)), progress)?;
    let with_values = |identifier: Identifier<'_>| -> Option<_> {
        let cells = |row: &Row| Vec::from_iter(identifier.iter().map(|(position, _)| row.cells[*position].clone()));
        let values: IndexSet<Vec<Value>> = rows.iter().map(cells).collect();
        let table = identifier.first()?.1.table.clone();
        let named = |(_, field): &(usize, SourceField)| {
            Some((field.name.to_owned(), table.expr(table.position(field.name).ok()?).ok()?))
        };
        let fields: Vec<(String, Expr)> = identifier.iter().map(named).collect::<Option<_>>()?;
        (fields.len() == 1 || values.len() <= MOST_LISTED_BY_SEVERAL).then_some((table, fields, values))
    };
    let mut tries: Vec<_> = identifiers(copies, query).into_iter().filter_map(with_values).collect();
    // In a join, the dataset with the most rows in the result is the one that the query is about.
    tries.sort_by_key(|(.., values)| std::cmp::Reverse(values.len()));
    for (table, fields, values) in tries.into_iter().take(TRIES) {
        let condition = Expr::all(having_any(&fields, values.iter().map(Vec::as_slice).collect()));
        let found = result.backend.select(Selection::new(Scope::whole(&table), Rows::Where(condition)), progress)?;
        if found.count() == values.len() as u64 || found.count() == result.rows.count() {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// For each dataset in the query: its key, or else its first columns of ids or text, and all of its columns together.
fn identifiers<'a>(copies: Identifier<'a>, query: &Query) -> Vec<Identifier<'a>> {
    let mut by_alias: IndexMap<u32, Identifier> = IndexMap::new();
    copies.into_iter().for_each(|copy| by_alias.entry(copy.1.alias).or_default().push(copy));
    let mut identifiers = Vec::new();
    for columns in by_alias.into_values() {
        let table = columns[0].1.table;
        let copy_of = |key: &usize| columns.iter().find(|(_, field)| field.name == table.field(*key).name).copied();
        match table.key.iter().map(copy_of).collect::<Option<Identifier>>() {
            Some(key) if !key.is_empty() => identifiers.push(key),
            _ => {
                let is_id =
                    |copy: &&(usize, SourceField)| matches!(query.fields[copy.0].ty, Type::Integer | Type::Text);
                identifiers.extend(columns.iter().filter(is_id).take(2).map(|copy| vec![*copy]));
            }
        }
        if identifiers.last().is_none_or(|last| columns.len() > last.len() || last[0].0 != columns[0].0) {
            identifiers.push(columns);
        }
    }
    identifiers
}

/// Cells outside `columns` may be NULL.
pub fn all_rows(rows: &dyn RowSet, columns: &[usize], progress: &Progress) -> Result<Vec<Row>> {
    let mut all = Vec::new();
    rows.stream(columns, progress, &mut |batch| {
        all.extend(batch);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(all)
}
