//! Finding a table's fields.

use super::{Expr, Field, Table, resolve_name};
use crate::error::Result;

impl Table {
    /// Source columns, then computed fields: the columns of a page of its rows.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> + Clone {
        self.fields.iter().chain(self.computed.iter().map(|computed| &computed.field))
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        resolve_name(name, "field", self.all_fields().map(|field| field.name.as_str()))
    }

    pub fn field(&self, position: usize) -> &Field {
        self.fields.get(position).unwrap_or_else(|| &self.computed[position - self.fields.len()].field)
    }

    pub fn expr(&self, position: usize) -> Result<Expr> {
        match self.fields.get(position) {
            Some(field) => Ok(Expr::column(field)),
            None => self.computed[position - self.fields.len()].expr.clone(),
        }
    }
}
