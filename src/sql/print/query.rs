//! A user's query, with its datasets bound by leading CTEs where their names alone would not do.

use super::analysis::{can_fail, is_constant};
use super::fragment::{Sql, atom, enclosed, sql};
use super::name::{implied_alias, same_name, unused_name};
use super::printer::{Printer, QueryContext};
use super::rows::names;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{
    Alias, Body, Column, Expr, Field, From, JoinKind, Node, Origin, Query, Relation, Scope, Select, SetOperator, Type,
};

impl Printer<'_> {
    pub(super) fn whole_query(&self, query: &Query) -> Result<Statement> {
        if let [(Relation::Verbatim(verbatim), _)] = query.items()[..] {
            return self.verbatim_query(verbatim);
        }
        let tables = query.tables();
        let computed = tables.iter().flat_map(|table| &table.computed);
        let mut is_fallible = computed.flat_map(|computed| &computed.expr).any(can_fail);
        let mut taken: Vec<String> = Vec::new();
        query.visit(&mut |query| {
            is_fallible |= query.exprs().into_iter().any(can_fail);
            taken.extend(query.with.iter().map(|cte| cte.name.clone()));
        });
        // A CTE must not hide a table that it, or another, selects from.
        for table in &tables {
            match &table.origin {
                Origin::Named(typed) if typed.contains('.') => {}
                Origin::Files { duckdb: Ok(_) } if self.traits().reads_files => {}
                Origin::Sql(_) | Origin::Query(_) | Origin::Unnested(_) => {
                    taken.extend(super::nested::inner_names(table))
                }
                _ => taken.push(implied_alias(table)),
            }
        }
        let (mut comments, mut with, mut datasets) = (Vec::new(), Vec::new(), Vec::new());
        for table in tables {
            let mut rows = self.scan(&Scope::whole(table), [])?;
            comments.append(&mut rows.comments);
            rows.items = self.with_computed(table)?.unwrap_or_default();
            let mut name = self.name(&table.name)?;
            if !rows.items.is_empty() || !rows.filter.is_empty() || rows.from.as_ref() != Some(&name) {
                taken.push(unused_name(&table.name, taken.iter().map(String::as_str)));
                name = self.name(&taken[taken.len() - 1])?;
                // Otherwise the engine may try the query's casts on rows that the filter drops.
                let fence = is_fallible && !rows.filter.is_empty() && self.traits().has_materialized_cte;
                with.push(format!("{name} AS {}{}", if fence { "MATERIALIZED " } else { "" }, enclosed(&rows.text())));
            }
            datasets.push((table.name.clone(), name));
        }
        let context =
            QueryContext { datasets: &datasets, select: None, fields: &[], only_item: None, unrecognised_keys: &[] };
        let mut statement = Printer { query: Some(context), ..self.top_level() }.query(query, &query.fields)?;
        with.append(&mut statement.with);
        Ok(Statement { comments, with, ..statement })
    }

    /// Its columns get the types and storage of `wanted`, and keep their own names.
    pub(super) fn query(&self, query: &Query, wanted: &[Field]) -> Result<Statement> {
        let mut statement = match &query.body {
            Body::Select(select) => {
                let datasets = self.query.map_or(&[][..], |context| context.datasets);
                let (fields, only_item) = (&query.fields[..], only_item(query));
                let context =
                    QueryContext { datasets, select: Some(select), fields, only_item, unrecognised_keys: &[] };
                Printer { query: Some(context), ..self.top_level() }.select_of(query, select, wanted)?
            }
            Body::Set { operator, all, left, right } => {
                let operator = self.set_operator(*operator, *all)?;
                let compound =
                    format!("{}\n{operator}\n{}", self.set_side(left, wanted)?, self.set_side(right, wanted)?);
                let mut statement = Statement { compound: Some(compound), ..Statement::default() };
                if !query.order_by.iter().all(|key| self.sorts_as_is(&key.expr)) {
                    statement = self.nested(statement, &query.fields)?;
                }
                for key in query.order_by.iter().filter(|key| !is_constant(&key.expr)) {
                    statement.order_by.extend(self.sort_key(self.stored_output(&key.expr)?, key));
                }
                statement
            }
        };
        for cte in &query.with {
            let body = self.query(&cte.query, &cte.query.fields)?.text();
            statement.with.push(format!("{} AS {}", self.name(&cte.name)?, enclosed(&body)));
        }
        statement.limit = self.limit(query.limit, query.offset);
        Ok(statement)
    }

    pub(super) fn with_unrecognised_keys<'k>(&'k self, unrecognised_keys: &'k [Expr]) -> Printer<'k> {
        Printer { query: self.query.map(|context| QueryContext { unrecognised_keys, ..context }), ..*self }
    }

    fn stored_output(&self, expr: &Expr) -> Result<Sql> {
        match &expr.node {
            Node::Column(column) if !column.storage.blurs_text() => self.column(column),
            _ => self.expr(expr),
        }
    }

    pub(super) fn limit(&self, limit: Option<u64>, offset: u64) -> Option<String> {
        let most = self.traits().largest_limit;
        let offset = offset.min(most);
        let needs_limit = offset > 0 && self.traits().offset_needs_limit;
        let limit =
            limit.or(needs_limit.then_some(most / 2)).map(|limit| format!("LIMIT {}", limit.min(most - offset)));
        let clauses: Vec<String> = limit.into_iter().chain((offset > 0).then(|| format!("OFFSET {offset}"))).collect();
        (!clauses.is_empty()).then(|| clauses.join(" "))
    }

    fn set_operator(&self, operator: SetOperator, all: bool) -> Result<String> {
        let name = match operator {
            SetOperator::Union => "UNION",
            SetOperator::Except => "EXCEPT",
            SetOperator::Intersect => "INTERSECT",
        };
        Ok(match all {
            true if operator != SetOperator::Union && !self.traits().has_except_all => {
                return self.refuse(format!("{name} ALL"));
            }
            true => format!("{name} ALL"),
            false if self.traits().set_operators_need_distinct => format!("{name} DISTINCT"),
            false => name.to_owned(),
        })
    }

    fn set_side(&self, side: &Query, wanted: &[Field]) -> Result<String> {
        let statement = self.query(side, wanted)?;
        let is_simple = statement.compound.is_none()
            && statement.with.is_empty()
            && statement.order_by.is_empty()
            && statement.limit.is_none();
        Ok(if is_simple { statement.text() } else { enclosed(&statement.text()) })
    }

    /// An expression as an output column: a column that passes through stays as its source holds it.
    pub(super) fn output(&self, expr: &Expr, field: &Field) -> Result<Sql> {
        match &expr.node {
            Node::Column(column) if passes_through(expr, field) => self.column(column),
            _ if expr.ty == Type::Null => self.expr(&Expr::null(field.ty)),
            _ => self.expr(expr),
        }
    }

    fn select_of(&self, query: &Query, select: &Select, wanted: &[Field]) -> Result<Statement> {
        let mut statement = Statement::default();
        let keys = select.group_by.as_deref().unwrap_or_default();
        let late = self.with_unrecognised_keys(if self.traits().recognises_group_keys { &[] } else { keys });
        let mut is_star = select.star;
        for ((item, field), wanted) in select.items.iter().zip(&query.fields).zip(wanted) {
            let is_as_named =
                passes_through(item, wanted) && matches!(&item.node, Node::Column(column) if column.name == field.name);
            let sql = if keys.contains(item) { self } else { &late }.output(item, wanted)?;
            is_star &= is_as_named;
            statement.items.push(if is_as_named { sql.text } else { self.item(sql, &field.name)? });
        }
        statement.from = select.from.as_ref().map(|from| self.tables(from)).transpose()?;
        let conjuncts = |printer: &Printer, clause: &Option<Expr>| {
            clause.as_ref().map_or(Ok(Vec::new()), |clause| printer.conjuncts(clause))
        };
        (statement.filter, statement.having) = (conjuncts(self, &select.filter)?, conjuncts(&late, &select.having)?);
        if select.from.is_none() && !statement.filter.is_empty() {
            statement.from = self.traits().one_row_table.map(str::to_owned);
        }
        for key in keys.iter().filter(|key| !is_constant(key) || !key.columns().is_empty()) {
            statement.group_by.push(self.stored_output(key)?.text);
        }
        if statement.group_by.is_empty() && !keys.is_empty() {
            statement.having.push(sql!(Predicate, "COUNT(*) > 0"));
        }

        let keys: Vec<_> = query.order_by.iter().filter(|key| !is_constant(&key.expr)).collect();
        let output_name =
            |key: &Expr| select.items.iter().position(|item| item == key).map(|at| &query.fields[at].name);
        let lacks_qualify = select.qualify.is_some() && !self.traits().has_qualify;
        if !(lacks_qualify || select.distinct && !keys.iter().all(|key| self.sorts_as_is(&key.expr))) {
            statement.qualify = conjuncts(&late, &select.qualify)?;
            for key in keys {
                let sql = match output_name(&key.expr).filter(|_| self.sorts_as_is(&key.expr)) {
                    Some(name) => atom!("{}", self.name(name)?),
                    None => late.stored(&key.expr)?,
                };
                statement.order_by.extend(self.sort_key(sql, key));
            }
            let items = if is_star { Vec::new() } else { statement.items };
            return Ok(Statement { distinct: select.distinct, items, ..statement });
        }

        // What the engine can't do in one step becomes a further column, for an outer query to use.
        let mut fields = query.fields.clone();
        let mut add_column = |wanted: &str, sql: Sql| -> Result<String> {
            fields.push(Field::new(unused_name(wanted, names(&fields)), Type::Null));
            let name = &fields[fields.len() - 1].name;
            statement.items.push(self.item(sql, name)?);
            self.name(name)
        };
        let kept =
            select.qualify.as_ref().map(|qualify| add_column("qualifies", self.condition(qualify)?)).transpose()?;
        let mut order_by = Vec::new();
        for key in &keys {
            let name = match output_name(&key.expr) {
                Some(name) => self.name(name)?,
                None => add_column("sort_key", self.stored(&key.expr)?)?,
            };
            order_by.extend(self.sort_key(atom!("{name}"), key));
        }
        let filter = kept.iter().map(|name| atom!("{name}")).collect();
        let items = self.column_names(&query.fields)?;
        let mut outer = Statement { distinct: select.distinct, items, filter, ..self.nested(statement, &fields)? };
        if select.distinct && !keys.is_empty() {
            outer = self.nested(outer, &fields)?;
        }
        Ok(Statement { order_by, ..outer })
    }

    fn tables(&self, from: &From) -> Result<String> {
        let (kind, left, right, on) = match from {
            From::Item(relation, alias) => return self.table(relation, alias),
            From::Join { kind, left, right, on } => (kind, left, right, on),
        };
        let (left, is_nested) = (self.tables(left)?, matches!(**right, From::Join { .. }));
        let right = if is_nested { enclosed(&self.tables(right)?) } else { self.tables(right)? };
        let Some(on) = on else { return Ok(format!("{left}\nCROSS JOIN {right}")) };
        let join = match kind {
            JoinKind::Inner => "JOIN",
            JoinKind::Left => "LEFT JOIN",
            JoinKind::Right => "RIGHT JOIN",
            JoinKind::Full => "FULL JOIN",
        };
        Ok(format!("{left}\n{join} {right} ON {}", self.condition(on)?))
    }

    fn table(&self, relation: &Relation, alias: &Alias) -> Result<String> {
        let source = match relation {
            Relation::Dataset(table) => {
                let datasets = self.query.map_or(&[][..], |context| context.datasets);
                let bound = datasets.iter().find(|(name, _)| *name == table.name);
                bound.map_or_else(|| self.name(&table.name), |(_, sql)| Ok(sql.clone()))?
            }
            Relation::Cte(cte) => self.name(&cte.name)?,
            Relation::Derived(query) => enclosed(&self.query(query, &query.fields)?.text()),
            Relation::Series(query) => {
                let (bounds, last) =
                    (enclosed(&self.query(query, &query.fields)?.text()), &query.fields[query.fields.len() - 1]);
                enclosed(&self.syntax.series(&bounds, &self.name(&last.name)?, &self.name(Relation::STEP)?))
            }
            Relation::Verbatim(query) => enclosed(&self.verbatim_query(query)?.text()),
        };
        let alias = self.name(&alias.name)?;
        Ok(if source == alias { source } else { format!("{source} AS {alias}") })
    }

    /// A column goes without its relation's name where nothing else could be meant.
    pub(super) fn needs_qualifier(&self, column: &Column, alias: &Alias) -> bool {
        let Some(QueryContext { select: Some(select), fields, only_item, .. }) = self.query else { return true };
        let is_other = |item: &Expr| !matches!(&item.node, Node::Column(same) if same == column);
        only_item != Some(alias.id)
            || same_name(&column.name, &alias.name)
            || select
                .items
                .iter()
                .zip(fields)
                .any(|(item, field)| same_name(&field.name, &column.name) && is_other(item))
    }
}

fn passes_through(expr: &Expr, field: &Field) -> bool {
    matches!(&expr.node, Node::Column(column) if column.storage == field.storage && (expr.ty != Type::Null || field.ty == Type::Null))
}

/// The id of a query's one `FROM` item, unless it also uses the columns of a query round it.
fn only_item(query: &Query) -> Option<u32> {
    let [(_, alias)] = query.items()[..] else { return None };
    let is_own = |column: &&Column| column.relation.as_ref() == Some(alias);
    query.exprs().iter().all(|expr| expr.columns().iter().all(is_own)).then_some(alias.id)
}
