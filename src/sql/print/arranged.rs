//! A selection as a screen has it: in an order, and with some of its computed fields.

use super::analysis::is_constant;
use super::fragment::release_line_feeds;
use super::printer::{Printer, Style};
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{Expr, Rows, Selection, SortKey, Type};

pub fn statement(
    selection: &Selection,
    computed: &[usize],
    sort: Option<(usize, bool)>,
    style: Style,
) -> Result<Statement> {
    let (printer, fields) = (Printer::new(style), selection.fields());
    let mut statement = printer.selection(selection)?;
    if computed.is_empty() && sort.is_none() {
        return Ok(statement);
    }
    if !matches!(selection.rows, Rows::All | Rows::Where(_)) {
        statement = printer.nested(statement, &fields)?;
    }
    if !computed.is_empty() {
        statement.items = vec!["*".to_owned()];
    }
    for &column in computed {
        let field = &fields[column];
        statement.items.push(printer.item(printer.output(&selection.column(column)?, field)?, &field.name)?);
    }
    // The key settles ties, as it does on a warehouse's pages.
    let key = if selection.is_source_rows() { &selection.scope.table.key[..] } else { &[] };
    let ties = sort.iter().flat_map(|(sorted, _)| key.iter().filter(move |column| *column != sorted));
    for (column, descending) in sort.into_iter().chain(ties.map(|column| (*column, false))) {
        let key = SortKey { expr: selection.column(column)?, descending, nulls_first: false };
        if !is_constant(&key.expr) && key.expr.ty != Type::Nested {
            statement.order_by.extend(printer.sort_key(printer.stored(&key.expr)?, &key));
        }
    }
    Ok(statement)
}

/// A condition by itself, in the default dialect, as a start for one that a user may edit.
pub fn condition(condition: &Expr) -> Result<String> {
    let text = Printer::new(Style::default()).condition(condition)?.to_string();
    Ok(release_line_feeds(&text.lines().map(str::trim).collect::<Vec<_>>().join(" ")))
}
