//! SQL that goes to a warehouse as its user wrote it, with only the suite's own names supplied.

use super::dialects::syntax;
use super::fragment::{Sql, atom, enclosed, hold_line_feeds};
use super::name::same_name;
use super::printer::Printer;
use super::statement::Statement;
use crate::error::{Result, fail};
use crate::plan::{Dialect, Expr, Function, Node, Origin, Piece, Scope, Table, Verbatim, VerbatimQuery};

impl Printer<'_> {
    /// Its result is as the warehouse holds it.
    pub(super) fn verbatim(&self, verbatim: &Verbatim, arguments: &[Expr]) -> Result<Sql> {
        self.require_dialect(verbatim.dialect)?;
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(hold_line_feeds(text)),
            Piece::Field { argument, typed } => match (&arguments[*argument].node, typed) {
                (Node::Column(column), Some(typed)) if column.relation.is_none() && self.qualifier.is_none() => {
                    Ok(hold_line_feeds(typed))
                }
                _ => Ok(self.as_held(&arguments[*argument])?.tight().into_owned()),
            },
        };
        Ok(atom!("({})", verbatim.pieces.iter().map(piece).collect::<Result<String>>()?))
    }

    /// A field as SQL that was written for the warehouse expects it, with its own zone and collation.
    pub(super) fn as_held(&self, field: &Expr) -> Result<Sql> {
        match &field.node {
            Node::Column(column) => self.column(column),
            Node::Call(Function::Verbatim(verbatim), arguments) => self.verbatim(verbatim, arguments),
            _ => self.expr(field),
        }
    }

    pub(super) fn verbatim_query(&self, query: &VerbatimQuery) -> Result<Statement> {
        self.require_dialect(query.dialect)?;
        let (text, with) = (hold_line_feeds(&query.text), self.named_datasets(&query.datasets)?);
        if with.is_empty() && query.renamed.is_empty() {
            return Ok(Statement { compound: Some(text), ..Statement::default() });
        }
        let names = query.renamed.iter().map(|name| self.name(name)).collect::<Result<Vec<_>>>()?;
        let rows = format!("(\n  {text}\n)");
        let from = if names.is_empty() { format!("{rows} AS written") } else { self.syntax.renamed(&rows, &names) };
        Ok(Statement { with, from: Some(from), ..Statement::default() })
    }

    /// A CTE for each dataset that is more than the table of that name.
    fn named_datasets(&self, datasets: &[(String, std::sync::Arc<Table>)]) -> Result<Vec<String>> {
        let bare = |name: &str| name.trim_matches(['"', '`']).to_owned();
        let (mut sources, mut names) = (Vec::new(), Vec::new());
        for (spelling, table) in datasets {
            let (mut rows, relation) = (self.scan(&Scope::whole(table), [])?, self.relation(table)?.0);
            for computed in table.computed.iter().filter(|computed| !computed.field.is_member) {
                let Ok(expr) = &computed.expr else { continue };
                // The query names it as it would a column that was created without quotes.
                let name = &computed.field.name;
                let name = if name.contains(['.', '"', '`']) { self.name(name)? } else { self.table_name(name)? };
                rows.items.push(format!("{} AS {name}", self.as_held(expr)?));
            }
            let is_table = matches!(table.origin, Origin::Named(_));
            if is_table && rows.items.is_empty() && rows.filter.is_empty() && relation == *spelling {
                continue;
            }
            rows.items.insert(0, "*".to_owned());
            let mut rows = enclosed(&rows.text());
            // A CTE must not hide a table that it, or another, selects from.
            if datasets.iter().any(|(name, _)| same_name(&bare(name), &bare(&relation))) {
                sources.push(format!("rowcall_source_{} AS {rows}", sources.len() + 1));
                rows = format!("(SELECT * FROM rowcall_source_{})", sources.len());
            }
            names.push(format!("{} AS {rows}", hold_line_feeds(spelling)));
        }
        Ok([sources, names].concat())
    }

    fn require_dialect(&self, dialect: Dialect) -> Result<()> {
        let (theirs, ours) = (syntax(dialect).traits().title, self.traits().title);
        if theirs != ours {
            fail!(
                "its SQL goes to {theirs} as written, so it has no form for {ours}",
                help = "use the dialect {}, or remove `written_for`",
                dialect.name()
            );
        }
        Ok(())
    }
}
