//! Looks at a sample of a table's text, so that a warehouse refuses to order the same text as files do,
//! and asks the warehouse for the types of SQL that it gets as written.

use std::collections::HashMap;
use std::slice;
use std::sync::{Arc, Mutex, PoisonError};

use super::client::Warehouse;
use super::columns;
use crate::error::Result;
use crate::plan::{
    Dialect, Expr, Field, Inspect, Inspector, ReadOptions, Rows, Scope, Selection, Table, TextLook, Type, VerbatimQuery,
};
use crate::runtime::Progress;
use crate::sql::print::remote;

/// Few enough for a warehouse to stop long before the end of a large table.
const SAMPLED_VALUES: u64 = 20_000;

/// Collects the statements of a dry run by dataset, in place of sending them.
pub type Unsent = Arc<Mutex<Vec<(String, Result<String>)>>>;

struct TableInspector {
    warehouse: Warehouse,
    table: Arc<Table>,
    /// The positions of the fields that `read.types` names.
    declared: Vec<usize>,
    looks: Mutex<HashMap<Expr, TextLook>>,
    unsent: Option<Unsent>,
    progress: Progress,
}

impl Warehouse {
    /// Only the rows within the table's filter are sampled, since some tables can't be read without it.
    pub fn inspector(
        &self,
        table: &Table,
        options: &ReadOptions,
        unsent: Option<Unsent>,
        progress: &Progress,
    ) -> Result<Inspector> {
        let declared = options.types.iter().map(|(name, _)| table.position(name)).collect::<Result<_>>();
        Ok(Inspector(Arc::new(TableInspector {
            warehouse: self.clone(),
            table: Arc::new(table.clone()),
            declared: declared.map_err(|error| error.within("in read.types"))?,
            looks: Mutex::default(),
            unsent,
            progress: progress.clone(),
        })))
    }
}

impl TableInspector {
    fn sample(&self, text: &Expr) -> Result<TextLook> {
        let filled = Selection::new(Scope::whole(&self.table), Rows::Where(text.clone().null_test().negated()));
        let sql = remote::page(&filled, slice::from_ref(text), &[], (0, Some(SAMPLED_VALUES)), self.warehouse.style);
        if let Some(unsent) = &self.unsent {
            unsent.lock().unwrap_or_else(PoisonError::into_inner).push((self.table.name.clone(), sql));
            return Ok(TextLook::default());
        }
        let rows = self.warehouse.session.rows(sql?, &[Type::Text], &self.progress)?;
        Ok(TextLook::of(rows.iter().filter_map(|row| row[0].as_text())))
    }
}

impl Inspect for TableInspector {
    fn connection(&self) -> Option<(&str, Dialect)> {
        Some((self.warehouse.session.name(), self.warehouse.style.dialect))
    }

    fn is_declared(&self, field: &str) -> bool {
        self.table.position(field).is_ok_and(|position| self.declared.contains(&position))
    }

    fn describe_expr(&self, table: &Table, expr: &Expr) -> Result<Field> {
        let query = remote::of_expression(table, expr, self.warehouse.style)?;
        Ok(columns::of_result(&self.warehouse, &query, &self.progress)?.remove(0))
    }

    fn describe_query(&self, query: &VerbatimQuery) -> Result<Vec<Field>> {
        columns::of_result(&self.warehouse, &remote::of_query(query, self.warehouse.style)?, &self.progress)
    }

    fn look(&self, text: &Expr) -> Result<Option<TextLook>> {
        let is_undeclared_text = |name: &str| {
            let position = self.table.fields.iter().position(|field| field.name == name);
            position.is_some_and(|own| {
                matches!(self.table.fields[own].ty, Type::Text | Type::Nested) && !self.declared.contains(&own)
            })
        };
        let columns = text.columns();
        let Some(column) = columns.iter().find(|column| is_undeclared_text(&column.name)) else { return Ok(None) };
        let mut looks = self.looks.lock().unwrap_or_else(PoisonError::into_inner);
        if !looks.contains_key(text) {
            let name = &column.name;
            let look = self.sample(text).map_err(|error| {
                error
                    .within(format_args!("while looking at whether the text of '{name}' can be put in order"))
                    .with_help(format!("make '{name}' text in read.types to order it as text, unseen"))
            })?;
            looks.insert(text.clone(), look);
        }
        Ok(looks.get(text).cloned())
    }
}
