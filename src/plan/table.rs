//! Finding a table's fields.

use super::{Expr, Field, Node, Origin, Pattern, Table, Type, resolve_name};
use crate::error::Result;

impl Table {
    /// In `group_by`, the source file.
    pub const FILE_COLUMN: &str = "_file";

    /// Without a filter, a key or computed fields.
    pub fn bare(name: &str, origin: Origin, fields: Vec<Field>) -> Self {
        let (name, inspector, public) = (name.to_owned(), Default::default(), Default::default());
        Self { name, origin, fields, computed: Vec::new(), filter: None, key: Vec::new(), inspector, public }
    }

    /// The same with one more source column, which the engine fills with each row's file.
    pub fn with_file_column(&self, origin: Origin) -> Self {
        let moved = |position: &usize| position + usize::from(*position >= self.fields.len());
        let fields = [&self.fields[..], &[Field::new(Self::FILE_COLUMN, Type::Text)]].concat();
        Self { fields, key: self.key.iter().map(moved).collect(), origin, ..self.clone() }
    }

    /// The same with only the rows that also meet the condition.
    pub fn narrowed(&self, condition: Expr) -> Self {
        Self { filter: Some(Expr::all(self.filter.iter().cloned().chain([condition]))), ..self.clone() }
    }

    /// Source columns, then computed fields: the columns of a page of its rows.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> + Clone {
        self.fields.iter().chain(self.computed.iter().map(|computed| &computed.field))
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        let found = resolve_name(name, "field", self.all_fields().map(|field| field.name.as_str()));
        found.map_err(|error| match self.list_round(name) {
            Some(list) => {
                error.with_help(format!("no row of '{list}' has such a member; for a list, set `unnest: {list}`"))
            }
            None => error,
        })
    }

    /// The nested field without members that this name goes on from.
    fn list_round(&self, name: &str) -> Option<&str> {
        let is_inside =
            |name: &str, outer: &Field| name.strip_prefix(&outer.name).is_some_and(|rest| rest.starts_with(['.', '[']));
        let mut lists = self.all_fields().filter(|field| field.ty == Type::Nested && is_inside(name, field));
        lists.find(|list| !self.all_fields().any(|field| is_inside(&field.name, list))).map(|list| list.name.as_str())
    }

    pub fn field(&self, position: usize) -> &Field {
        self.fields.get(position).unwrap_or_else(|| &self.computed[position - self.fields.len()].field)
    }

    /// Whether the text matches in some row. False also where that can't be told.
    pub fn has_match(&self, text: &Expr, pattern: Pattern) -> Result<bool> {
        Ok(self.inspector.has_row(&Expr::boolean(Node::Matches(Box::new(text.clone()), pattern)))? == Some(true))
    }

    pub fn expr(&self, position: usize) -> Result<Expr> {
        match self.fields.get(position) {
            Some(field) => Ok(Expr::column(field)),
            None => self.computed[position - self.fields.len()].expr.clone(),
        }
    }
}
