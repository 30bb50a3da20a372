//! What a name in the text refers to.

use sqlparser::ast::{self, Ident};

use super::Binder;
use crate::error::{Result, fail};
use crate::plan::{Expr, Function, Node, Side, TypeIssue, resolve_name};

/// The names that one `SELECT` brings into scope.
#[derive(Default)]
pub struct Level {
    pub columns: Vec<Named>,
    /// The items of its `FROM`: each name as typed, and as it will be printed.
    pub relations: Vec<(String, crate::plan::Alias)>,
    /// The select list's own names, so far.
    pub outputs: Vec<(String, Expr)>,
    pub outputs_first: bool,
    pub windows: Vec<ast::NamedWindowDefinition>,
    pub clause: Clause,
    /// Levels outside this one are out of sight, as for a subquery in `FROM`.
    pub closed: bool,
}

#[derive(Clone)]
pub struct Named {
    /// `None` for the merged column of a `USING`.
    pub relation: Option<String>,
    pub name: String,
    pub expr: Result<Expr>,
    /// Merged by `USING`, so reached only through its relation.
    pub merged: bool,
}

/// Which kinds of function the clause being bound may hold.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clause {
    #[default]
    Scalar,
    Aggregates,
    Windows,
}

pub fn alike(a: &str, b: &str) -> bool {
    a == b || a.trim().to_lowercase() == b.trim().to_lowercase()
}

impl Binder<'_> {
    pub(super) fn level(&mut self) -> &mut Level {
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
        if let Some(relation) = relation.filter(|relation| !alike(relation, &table.name)) {
            fail!(
                "'{relation}' is not this dataset",
                help = "put a name with a dot in double quotes, or use custom_sql to join"
            );
        }
        let position = table.position(&name.value).map_err(|error| match name.quote_style {
            Some('"') => crate::error::Error::new(format!("{error} (text takes single quotes)")),
            _ => error,
        })?;
        if !self.named_fields.contains(&position) {
            self.named_fields.push(position);
        }
        table.expr(position)
    }

    fn name_in_query(&self, relation: Option<&str>, name: &str) -> Result<Expr> {
        let visible = &self.levels[self.levels.iter().rposition(|level| level.closed).unwrap_or(0)..];
        let reachable = |column: &&Named| match relation {
            Some(relation) => column.relation.as_deref().is_some_and(|own| alike(own, relation)),
            None => !column.merged,
        };
        for (outwards, level) in visible.iter().rev().enumerate() {
            let output = level.outputs.iter().find(|(own, _)| outwards == 0 && relation.is_none() && alike(own, name));
            let mut found: Vec<&Named> =
                level.columns.iter().filter(reachable).filter(|column| alike(&column.name, name)).collect();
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

    /// The doubt about a text column, which outlasts the functions that leave its values as they look.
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
