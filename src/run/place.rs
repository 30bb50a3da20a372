//! Where a dataset's rows are, for the work that brings two places together.

use std::sync::Arc;

use crate::backend::Backend;
use crate::engine::{Engine, RowWriter, StoredRows};
use crate::error::{Result, fail};
use crate::plan::{Expr, Field, Node, Origin, Rows, Scope, Selection, Table};
use crate::runtime::Progress;
use crate::warehouse::Warehouse;

#[derive(Clone)]
pub enum Place {
    Files(Arc<Engine>),
    Warehouse(Arc<Warehouse>),
}

impl Place {
    pub fn backend(&self) -> Arc<dyn Backend> {
        match self {
            Self::Files(engine) => engine.clone(),
            Self::Warehouse(warehouse) => warehouse.backend(),
        }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Files(_), Self::Files(_)) => true,
            (Self::Warehouse(own), Self::Warehouse(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }
}

/// The same rows, whose SQL says that they are in another place than the statement's first table.
pub fn elsewhere(scope: &Scope) -> Scope {
    let origin = Origin::Elsewhere(Box::new(scope.table.origin.clone()));
    Scope { table: Arc::new(Table { origin, ..Table::clone(&scope.table) }), filter: scope.filter.clone() }
}

/// A field that holds an expression's values as its warehouse sends them.
pub fn fetched_field(name: &str, value: &Expr) -> Field {
    let storage = if let Node::Column(column) = &value.node { column.storage } else { Default::default() };
    Field { storage, ..Field::new(name, value.ty) }
}

/// Copies these expressions of a scope's rows out of its warehouse, each into its field.
pub fn download(
    warehouse: &Warehouse,
    scope: &Scope,
    columns: Vec<(Expr, Field)>,
    progress: &Progress,
) -> Result<StoredRows> {
    let name = &scope.table.name;
    let expected = warehouse.select(Selection::new(scope.clone(), Rows::All), progress)?.count();
    progress.begin(format!("fetching {name}"), expected);
    let (exprs, fields): (Vec<Expr>, Vec<Field>) = columns.into_iter().unzip();
    let mut writer = RowWriter::new(fields, false);
    let fetched = warehouse.each_row(scope, &exprs, progress, &mut |row| writer.push(row));
    fetched.map_err(|error| error.within(format_args!("fetching {name}")))?;
    let rows = writer.finish()?;
    // A result that ends early without an error must not pass for all the rows.
    if rows.count() < expected {
        fail!("the rows of '{name}' have changed since they were counted", help = "run the check again");
    }
    Ok(rows)
}
