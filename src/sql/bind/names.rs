//! What a name in the text refers to.

use sqlparser::ast::Ident;

use super::binder::Binder;
use super::scope::{SelectScope, VisibleColumn, same_name};
use crate::error::{Result, fail};
use crate::plan::{Expr, Function, Node, Side, TypeIssue, resolve_name};

impl Binder<'_> {
    pub(super) fn level(&mut self) -> &mut SelectScope {
        self.levels.last_mut().expect("clauses are bound inside a SELECT")
    }

    pub(super) fn name(&mut self, parts: &[Ident]) -> Result<Expr> {
        let (relation, name) = match parts {
            [name] => (None, name),
            [relation, name] => (Some(relation.value.as_str()), name),
            _ => fail!(
                "a name has one or two parts, such as orders.total",
                help = "fields inside nested columns are not supported"
            ),
        };
        let Some(table) = self.table else { return self.name_in_query(relation, &name.value) };
        if let Some(relation) = relation.filter(|relation| !same_name(relation, &table.name)) {
            fail!(
                "'{relation}' is not this dataset",
                help = "put a name with a dot in double quotes, or use custom_sql to join"
            );
        }
        let position = table.position(&name.value).map_err(|error| match name.quote_style {
            Some('"') => {
                let help = format!("{} (text takes single quotes)", error.help().unwrap_or_default());
                error.with_help(help)
            }
            _ => error,
        })?;
        if !self.named_fields.contains(&position) {
            self.named_fields.push(position);
        }
        table.expr(position)
    }

    fn name_in_query(&self, relation: Option<&str>, name: &str) -> Result<Expr> {
        let visible = &self.levels[self.levels.iter().rposition(|level| level.closed).unwrap_or(0)..];
        let reachable = |column: &&VisibleColumn| match relation {
            Some(relation) => column.relation.as_deref().is_some_and(|own| same_name(own, relation)),
            None => !column.merged,
        };
        for (outwards, level) in visible.iter().rev().enumerate() {
            let output =
                level.outputs.iter().find(|(own, _)| outwards == 0 && relation.is_none() && same_name(own, name));
            let mut found: Vec<&VisibleColumn> =
                level.columns.iter().filter(reachable).filter(|column| same_name(&column.name, name)).collect();
            if found.windows(2).all(|pair| pair[0].relation == pair[1].relation) && found.len() > 1 {
                found = vec![found[resolve_name(name, "field", found.iter().map(|column| column.name.as_str()))?]];
            }
            match (&found[..], output) {
                ([], Some((_, expr))) => return Ok(expr.clone()),
                (_, Some((_, expr))) if level.outputs_first => return Ok(expr.clone()),
                ([], None) => {}
                ([column], _) => return column.expr.clone(),
                ([first, ..], _) => {
                    let relation = first.relation.as_deref().unwrap_or("table");
                    fail!("'{name}' is in several tables", help = "say which, as in {relation}.{name}")
                }
            }
        }
        if let Some(relation) = relation {
            let relations = visible.iter().flat_map(|level| &level.relations);
            resolve_name(relation, "table", relations.map(|(typed, _)| typed.as_str()))?;
        }
        let known = visible.iter().flat_map(|level| &level.columns).filter(reachable);
        fail!("no field '{name}'", help = "{}", crate::text::suggestion(name, known.map(|column| column.name.as_str())))
    }

    /// The issue of a text column, also behind functions that keep the look of its values.
    pub(super) fn type_issue(&self, expr: &Expr) -> Option<&TypeIssue> {
        if expr.ty != crate::plan::Type::Text {
            return None;
        }
        match &expr.node {
            Node::Column(column) => match self.table {
                Some(table) => table.fields.iter().find(|field| field.name == column.name)?.type_issue.as_ref(),
                None => self.type_issues.get(column),
            },
            Node::Call(
                Function::Coalesce
                | Function::NullIf
                | Function::Replace
                | Function::Lower
                | Function::Upper
                | Function::Trim(Side::Both | Side::Leading | Side::Trailing),
                _,
            )
            | Node::Case { .. }
            | Node::Window(_) => expr.operands().into_iter().find_map(|operand| self.type_issue(operand)),
            _ => None,
        }
    }
}
