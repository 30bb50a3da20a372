//! Finds tables by a pattern, and takes a sample of one.

use super::client::Warehouse;
use super::question::as_count;
use crate::error::{Result, fail, invalid};
use crate::plan::{Expr, Rows, Scope, Selection, Table, Type, Value};
use crate::runtime::Progress;
use crate::sql::print::remote;

impl Warehouse {
    /// The tables that a name stands for, whose last part may have `*` and `?`. Each is as a suite's `table` takes it.
    pub fn tables_matching(&self, typed: &str, progress: &Progress) -> Result<Vec<String>> {
        let (schema, last) = typed.rsplit_once('.').map_or((None, typed), |(schema, last)| (Some(schema), last));
        if schema.is_some_and(|schema| schema.contains(['*', '?'])) {
            fail!("'{typed}' has a pattern before its last dot", help = "name each schema, as in sales.* crm.*");
        }
        if !last.contains(['*', '?']) {
            return Ok(vec![typed.to_owned()]);
        }
        let pattern = glob::Pattern::new(&last.to_lowercase())
            .map_err(|error| invalid!("'{typed}' is no valid pattern: {}", error.msg))?;
        let (sql, position) = remote::tables_in(schema, self.style)?;
        let rows = self.session.rows(sql, &vec![Type::Text; position + 1], progress)?;
        let mut names: Vec<String> = rows.iter().map(|row| row[position].to_string()).collect();
        names.retain(|name| pattern.matches(&name.to_lowercase()));
        names.sort();
        if names.is_empty() {
            fail!(
                "no table of the connection '{}' matches '{typed}'",
                self.session.name(),
                help = "check the schema, and that the role may read it"
            );
        }
        let prefix = schema.map(|schema| format!("{schema}.")).unwrap_or_default();
        names.iter().map(|name| Ok(format!("{prefix}{}", remote::listed_name(name, self.style.dialect)?))).collect()
    }

    /// How many rows the table has, and about `wanted` of them, taken at random in the warehouse.
    pub fn sample(&self, table: &Table, wanted: u64, progress: &Progress) -> Result<(u64, Vec<Vec<Value>>)> {
        progress.begin(format!("sampling {}", table.name), 0);
        let all = Selection::new(Scope::whole(&table.clone().into()), Rows::All);
        let counting = remote::aggregates(&all, &[Expr::count_where([])], self.style)?;
        let count =
            as_count(&self.session.row(counting, &[Type::Integer], progress).map_err(|failure| failure.error)?[0])?;
        let columns: Vec<Expr> = table.fields.iter().map(Expr::column).collect();
        let types: Vec<Type> = columns.iter().map(|column| column.ty).collect();
        let mut rows = Ok(Vec::new());
        for sql in remote::samples(table, &columns, wanted as f64 / count.max(1) as f64, wanted * 2, self.style)? {
            rows = self.session.try_rows(sql, &types, progress);
            // A sample of blocks may hold none.
            if rows.as_ref().map_or_else(|failure| !failure.is_refusal, |rows| !rows.is_empty()) {
                break;
            }
        }
        Ok((count, rows.map_err(|failure| failure.error)?))
    }
}
