//! The statement for each kind of selection.

use super::analysis::{is_constant, is_null};
use super::fragment::{Sql, enclosed, joined, sql};
use super::name::{implied_alias, same_name, unused_name};
use super::printer::Printer;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{Expr, Field, Node, Rows, Scope, Selection, Table, Type};

impl Printer<'_> {
    pub(super) fn selection(&self, selection: &Selection) -> Result<Statement> {
        let Selection { scope, rows, narrowing } = selection;
        let mut statement = match rows {
            Rows::All => return self.scan(scope, narrowing.iter().cloned()),
            Rows::Where(condition) => return self.scan(scope, [condition].into_iter().chain(narrowing).cloned()),
            Rows::Duplicated { keys, ignore_nulls } => return self.duplicated(selection, keys, *ignore_nulls),
            Rows::UnlikePeers(peers) => return self.unlike_peers(selection, peers),
            Rows::Orphaned { keys, target, target_keys, nulls_fail }
            | Rows::Matched { keys, target, target_keys, nulls_fail } => {
                return self.orphaned(selection, keys, (target, target_keys), *nulls_fail);
            }
            Rows::DistinctValues { name, key } => {
                let items = vec![self.item(self.expr(key)?, name)?];
                Statement { distinct: true, items, ..self.scan(scope, present([key]))? }
            }
            Rows::DuplicateValues { keys, ignore_nulls } => self.duplicate_values(selection, keys, *ignore_nulls)?,
            Rows::Query(query) => self.whole_query(query)?,
            Rows::Differences { target, diff } => return self.differences(selection, target, diff),
        };
        if let Some(narrowing) = narrowing {
            statement = self.nested(statement, &selection.fields())?;
            statement.filter = self.conjuncts(narrowing)?;
        }
        Ok(statement)
    }

    /// Selects from a statement with these output columns.
    pub(super) fn nested(&self, statement: Statement, fields: &[Field]) -> Result<Statement> {
        Ok(statement.nested(&self.name(&unused_name("result", names(fields)))?))
    }

    /// The scope's rows that also meet these conditions.
    pub(super) fn scan(&self, scope: &Scope, conditions: impl IntoIterator<Item = Expr>) -> Result<Statement> {
        let derived = self.derived(&scope.table)?;
        let needs_alias = derived.is_some();
        let (mut from, comment) = derived.map_or_else(|| self.relation(&scope.table), |sql| Ok((sql, None)))?;
        let implied = implied_alias(&scope.table);
        let hides =
            self.traits().table_name_hides_column && names(&scope.table.fields).any(|name| same_name(name, &implied));
        let alias = (hides || needs_alias).then(|| unused_name(&implied, names(&scope.table.fields)));
        if let Some(alias) = self.qualifier.or(alias.as_deref()) {
            let alias = self.name(alias)?;
            if from != alias {
                from = format!("{from} AS {alias}");
            }
        }
        let conditions: Vec<Expr> = scope.condition().into_iter().chain(conditions).collect();
        let filter = if conditions.is_empty() { Vec::new() } else { self.conjuncts(&Expr::all(conditions))? };
        Ok(Statement { comments: comment.into_iter().collect(), from: Some(from), filter, ..Statement::default() })
    }

    /// An output column, with `AS` unless it has that name already.
    pub(super) fn item(&self, sql: Sql, name: &str) -> Result<String> {
        let name = self.name(name)?;
        Ok(if sql.text == name { name } else { format!("{sql} AS {name}") })
    }

    pub(super) fn column_names(&self, fields: &[Field]) -> Result<Vec<String>> {
        names(fields).map(|name| self.name(name)).collect()
    }

    fn duplicated(&self, selection: &Selection, keys: &[Expr], ignore_nulls: bool) -> Result<Statement> {
        let mut statement = self.scan(&selection.scope, present(keys.iter().filter(|_| ignore_nulls)))?;
        let keys = keys.iter().filter(|key| !is_constant(key)).map(|key| self.key(key)).collect::<Result<Vec<_>>>()?;
        let partition = if keys.is_empty() { String::new() } else { format!("PARTITION BY {}", joined(keys, ", ")) };
        let copies = sql!(Atom, "COUNT(*) OVER ({partition})");
        let narrowing = selection.narrowing.iter().map(|narrowing| self.condition(narrowing));
        if self.traits().has_qualify {
            statement.qualify =
                [Ok(sql!(Predicate, "{copies} > 1"))].into_iter().chain(narrowing).collect::<Result<_>>()?;
            return Ok(statement);
        }
        let fields = &selection.scope.table.fields;
        let name = unused_name("copies", names(fields));
        statement.items = vec!["*".to_owned(), self.item(copies, &name)?];
        let filter =
            [Ok(sql!(Predicate, "{} > 1", self.name(&name)?))].into_iter().chain(narrowing).collect::<Result<_>>()?;
        Ok(Statement { items: self.column_names(fields)?, filter, ..self.nested(statement, fields)? })
    }

    fn orphaned(
        &self,
        selection: &Selection,
        keys: &[Expr],
        (target, target_keys): (&Scope, &[Expr]),
        nulls_fail: bool,
    ) -> Result<Statement> {
        let scope = &selection.scope;
        let columns = || names(&scope.table.fields).chain(names(&target.table.fields));
        let own_alias = unused_name(&scope.table.name, columns());
        let wanted = if same_name(&target.table.name, &scope.table.name) { "target" } else { &target.table.name };
        let target_alias = unused_name(wanted, columns().chain([own_alias.as_str()]));
        let (outer, inner) = (self.qualified(&own_alias), self.qualified(&target_alias));

        let required = present(keys.iter().filter(|_| !nulls_fail));
        let mut statement = outer.scan(scope, required.chain(selection.narrowing.clone()))?;
        let mut lookup = Statement { items: vec!["1".to_owned()], ..inner.scan(target, [])? };
        for (key, target_key) in keys.iter().zip(target_keys) {
            let key = Self::guarded(scope.condition().as_ref(), key);
            let target_key = Self::guarded(target.condition().as_ref(), target_key);
            let (theirs, ours) = (inner.matched(&target_key, &key)?, outer.matched(&key, &target_key)?);
            lookup.filter.push(sql!(Predicate, "{} = {}", theirs.side(), ours.side()));
        }
        statement.comments.append(&mut lookup.comments);
        statement.comments.dedup();
        let exists = sql!(Predicate, "EXISTS {}", enclosed(&lookup.text()));
        statement.filter.push(match selection.rows {
            Rows::Matched { .. } if nulls_fail => {
                Sql::any(vec![outer.condition(&Expr::all(present(keys)).negated())?, exists])
            }
            Rows::Matched { .. } => exists,
            _ => sql!(Not, "NOT {exists}"),
        });
        Ok(statement)
    }

    fn qualified<'q>(&self, alias: &'q str) -> Printer<'q> {
        Printer { qualifier: Some(alias), ..self.top_level() }
    }

    /// One side of an equality between keys.
    fn matched(&self, key: &Expr, other: &Expr) -> Result<Sql> {
        match (&key.node, &other.node) {
            _ if key.ty == Type::Float && !self.traits().has_float_keys || key.ty == Type::Null => self.key(key),
            (Node::Column(a), Node::Column(b)) if a.storage == b.storage => self.stored(key),
            _ if is_null(key) || key.ty == Type::Float => self.expr(key),
            _ => self.loose(key),
        }
    }

    fn duplicate_values(
        &self,
        selection: &Selection,
        keys: &[(String, Expr)],
        ignore_nulls: bool,
    ) -> Result<Statement> {
        let required = present(keys.iter().map(|(_, key)| key).filter(|_| ignore_nulls));
        let mut statement = self.scan(&selection.scope, required)?;
        for (position, (name, key)) in keys.iter().enumerate() {
            let sql = if key.ty == Type::Null { self.key(key)? } else { self.expr(key)? };
            let is_column = sql.text == self.name(name)?;
            statement.group_by.push(if is_column { sql.text.clone() } else { (position + 1).to_string() });
            statement.items.push(self.item(sql, name)?);
        }
        statement.items.push(self.item(sql!(Atom, "COUNT(*)"), &selection.fields()[keys.len()].name)?);
        statement.having.push(sql!(Predicate, "COUNT(*) > 1"));
        Ok(statement)
    }

    /// The table's columns and then its computed fields. `None` if they are its columns alone.
    pub(super) fn with_computed(&self, table: &Table) -> Result<Option<Vec<String>>> {
        let mut items = vec!["*".to_owned()];
        for computed in table.computed.iter().filter(|computed| !computed.field.is_member) {
            if let Ok(expr) = &computed.expr {
                items.push(self.item(self.output(expr, &computed.field)?, &computed.field.name)?);
            }
        }
        Ok((items.len() > 1).then_some(items))
    }
}

pub fn names(fields: &[Field]) -> impl Iterator<Item = &str> + Clone {
    fields.iter().map(|field| field.name.as_str())
}

/// That none of the keys is NULL.
fn present<'e>(keys: impl IntoIterator<Item = &'e Expr>) -> impl Iterator<Item = Expr> {
    keys.into_iter().map(|key| key.clone().null_test().negated())
}
