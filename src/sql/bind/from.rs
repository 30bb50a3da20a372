//! The `FROM` clause: tables, their aliases, and joins.

use sqlparser::ast::{self, JoinConstraint, JoinOperator, TableFactor};

use super::binder::Binder;
use super::parse::unsupported;
use super::scope::{SelectScope, VisibleColumn, same_name};
use super::series::is_series;
use super::split::plain_arguments;
use crate::error::{Result, fail};
use crate::plan::{
    Alias, Column, Comparison, Expr, Field, From, Function, JoinKind, Node, Query, Relation, resolve_name,
};

/// `name`, or `name_2` and so on, whichever is first free.
pub fn fresh_name(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let candidates = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
    candidates.into_iter().find(|candidate| !taken(candidate)).unwrap_or_default()
}

/// Applies the column names in `AS t(a, b)`.
pub fn rename_columns(query: &mut Query, alias: &ast::TableAlias) -> Result<()> {
    let names: Vec<&str> = alias.columns.iter().map(|column| column.name.value.as_str()).collect();
    if names.is_empty() {
        return Ok(());
    }
    let repeated =
        names.iter().enumerate().any(|(index, name)| names[..index].iter().any(|other| same_name(name, other)));
    if names.len() != query.fields.len() || repeated {
        fail!("'{}' must name each of its {} columns once", alias.name.value, query.fields.len());
    }
    match &mut query.body {
        crate::plan::Body::Select(select) => select.star = false,
        crate::plan::Body::Set { .. } if !query.order_by.is_empty() => {
            return Err(unsupported("renaming a sorted UNION"));
        }
        crate::plan::Body::Set { left, .. } => rename_columns(left, alias)?,
    }
    query.fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name.to_owned());
    Ok(())
}

fn has_outer_join(table: &ast::TableWithJoins) -> bool {
    let is_inner = |join: &ast::Join| {
        matches!(join.join_operator, JoinOperator::Join(_) | JoinOperator::Inner(_) | JoinOperator::CrossJoin(_))
    };
    let mut factors = table.joins.iter().map(|join| &join.relation).chain([&table.relation]);
    !table.joins.iter().all(is_inner)
        || factors.any(|factor| matches!(factor, TableFactor::NestedJoin { table_with_joins, .. } if has_outer_join(table_with_joins)))
}

/// A computed field that can fail is calculated where it is used, so that the conditions before that place shield it.
fn written_out(relation: &Relation, field: &Field, alias: &Alias, has_outer_join: bool) -> Option<Expr> {
    let Relation::Dataset(table) = relation else { return None };
    let computed = table.computed.iter().find(|computed| computed.field.name == field.name)?;
    let mut expr = computed.expr.clone().ok().filter(|expr| expr.can_fail() && !expr.columns().is_empty())?;
    // On a row that an outer join adds, the field is NULL, whatever its expression makes of NULLs.
    let may_fill_null = |part: &Expr| {
        matches!(
            part.node,
            Node::And(_)
                | Node::Or(_)
                | Node::IsNull(_)
                | Node::IsTrue(_)
                | Node::Case { .. }
                | Node::Compare(Comparison::Distinct | Comparison::NotDistinct, ..)
                | Node::Call(Function::Coalesce | Function::Greatest | Function::Least, _)
        ) || matches!(&part.node, Node::Call(Function::NullIf, both) if both[0].columns().is_empty())
    };
    if has_outer_join && expr.contains(&may_fill_null) {
        return None;
    }
    expr.replace_columns(&mut |column, ty| {
        Some(Expr::new(Node::Column(Column { relation: Some(alias.clone()), ..column.clone() }), ty))
    })?;
    Some(expr)
}

impl Binder<'_> {
    pub(super) fn is_own(&self, column: &Column) -> bool {
        let own = self.levels.last().into_iter().flat_map(|level| &level.relations);
        own.into_iter().any(|(_, alias)| Some(alias) == column.relation.as_ref())
    }

    /// Binds the clause, and brings its columns into the current level.
    pub(super) fn tables(&mut self, tables: &[ast::TableWithJoins]) -> Result<Option<From>> {
        self.level().has_outer_join = tables.iter().any(has_outer_join);
        let mut from = None;
        for table in tables {
            let right = self.joined(table)?;
            from = Some(match from {
                Some(left) => {
                    From::Join { kind: JoinKind::Inner, left: Box::new(left), right: Box::new(right), on: None }
                }
                None => right,
            });
        }
        Ok(from)
    }

    fn joined(&mut self, table: &ast::TableWithJoins) -> Result<From> {
        let start = self.level().columns.len();
        let mut from = self.at(&table.relation, |binder| binder.factor(&table.relation))?;
        for join in &table.joins {
            let middle = self.level().columns.len();
            let right = self.at(&join.relation, |binder| binder.factor(&join.relation))?;
            let (kind, on) = self.at(join, |binder| binder.join_condition(join, start, middle))?;
            from = From::Join { kind, left: Box::new(from), right: Box::new(right), on };
        }
        Ok(from)
    }

    /// The left side's columns are the level's from `start` to `middle`, and the right side's follow.
    fn join_condition(&mut self, join: &ast::Join, start: usize, middle: usize) -> Result<(JoinKind, Option<Expr>)> {
        let (kind, constraint) = match &join.join_operator {
            JoinOperator::CrossJoin(JoinConstraint::None) => return Ok((JoinKind::Inner, None)),
            JoinOperator::Join(constraint) | JoinOperator::Inner(constraint) => (JoinKind::Inner, constraint),
            JoinOperator::Left(constraint) | JoinOperator::LeftOuter(constraint) => (JoinKind::Left, constraint),
            JoinOperator::Right(constraint) | JoinOperator::RightOuter(constraint) => (JoinKind::Right, constraint),
            JoinOperator::FullOuter(constraint) => (JoinKind::Full, constraint),
            _ => return Err(unsupported(format_args!("`{}`", join.to_string().trim()))),
        };
        let on = match constraint {
            JoinConstraint::On(tree) => {
                // A condition sees only its own join's tables, not those before a comma or further out.
                let hidden: Vec<VisibleColumn> = self.level().columns.drain(..start).collect();
                let closed = std::mem::replace(&mut self.level().closed, true);
                let on = self.condition(tree)?;
                self.level().closed = closed;
                self.level().columns.splice(..0, hidden);
                on
            }
            JoinConstraint::Using(names) => {
                let equalities = names.iter().enumerate().map(|(merged, name)| {
                    let name = name.0.last().and_then(|part| part.as_ident()).map_or("", |name| &name.value);
                    self.merge(name, kind, start, middle + merged)
                });
                Expr::all(equalities.collect::<Result<Vec<_>>>()?)
            }
            JoinConstraint::Natural => return Err(unsupported("NATURAL JOIN")),
            _ => fail!("a JOIN needs ON or USING", help = "for every pair of rows, write CROSS JOIN"),
        };
        Ok((kind, Some(on)))
    }

    /// Makes one column of a `USING`, and gives its equality.
    fn merge(&mut self, name: &str, kind: JoinKind, start: usize, middle: usize) -> Result<Expr> {
        let columns = &self.level().columns;
        let find = |side: std::ops::Range<usize>| {
            let side: Vec<usize> = side.filter(|index| !columns[*index].merged).collect();
            if side.iter().filter(|index| same_name(&columns[**index].name, name)).count() > 1 {
                fail!("'{name}' is in several tables on one side of the join", help = "use ON");
            }
            Ok(side[resolve_name(name, "field", side.iter().map(|index| columns[*index].name.as_str()))?])
        };
        let (left_at, right_at) = (find(start..middle)?, find(middle..columns.len())?);
        let (left, right) = (columns[left_at].expr.clone()?, columns[right_at].expr.clone()?);
        let expr = match kind {
            JoinKind::Inner | JoinKind::Left => left.clone(),
            JoinKind::Right => right.clone(),
            JoinKind::Full => {
                let (both, ty) = self.unified(vec![left.clone(), right.clone()])?;
                Expr::call(Function::Coalesce, both, ty)
            }
        };
        let columns = &mut self.level().columns;
        (columns[left_at].merged, columns[right_at].merged) = (true, true);
        let (name, is_instant) = (columns[left_at].name.clone(), columns[left_at].is_instant);
        columns.insert(left_at, VisibleColumn { relation: None, name, expr: Ok(expr), is_instant, merged: false });
        self.compared(left, Comparison::Equal, right)
    }

    /// A table of one column, which takes the table's name unless it is given its own.
    fn listed(&mut self, mut query: Query, alias: Option<&ast::TableAlias>) -> Result<From> {
        let Some(mut alias) = alias.cloned() else {
            let name = query.fields[0].name.clone();
            return self.item(Relation::Derived(Box::new(query)), &name);
        };
        if alias.columns.is_empty() {
            alias.columns.push(ast::TableAliasColumnDef { name: alias.name.clone(), data_type: None });
        }
        rename_columns(&mut query, &alias)?;
        self.item(Relation::Derived(Box::new(query)), &alias.name.value)
    }

    fn factor(&mut self, factor: &TableFactor) -> Result<From> {
        match factor {
            TableFactor::Table { name, args: Some(call), alias, with_ordinality: false, .. }
                if is_series(&name.to_string().to_uppercase())
                    && let Some(arguments) = plain_arguments(&call.args) =>
            {
                let query = self.series(&name.to_string().to_uppercase(), &arguments)?;
                self.listed(query, alias.as_ref())
            }
            TableFactor::UNNEST { alias, array_exprs, with_offset: false, with_ordinality: false, .. }
                if array_exprs.len() == 1 =>
            {
                let query = self.unnested(&array_exprs[0])?;
                self.listed(query, alias.as_ref())
            }
            TableFactor::Table { name, args: Some(_), .. } | TableFactor::Function { name, .. } => {
                fail!(
                    "the table function {name} is not allowed: a suite reads only its datasets",
                    help = "declare the file as one"
                )
            }
            TableFactor::Table { name, alias, version: None, sample: None, json_path: None, partitions, .. }
                if partitions.is_empty() && alias.as_ref().is_none_or(|alias| alias.columns.is_empty()) =>
            {
                let parts: Vec<&str> = name.0.iter().filter_map(|part| Some(part.as_ident()?.value.as_str())).collect();
                let name = parts.join(".");
                let relation = self.relation_named(&name)?;
                self.item(relation, alias.as_ref().map_or(parts.last().unwrap_or(&""), |alias| &alias.name.value))
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                let mut query = self.closed_query(subquery)?;
                alias.iter().try_for_each(|alias| rename_columns(&mut query, alias))?;
                let unnamed = format!("subquery_{}", self.relations.len() + 1);
                self.item(
                    Relation::Derived(Box::new(query)),
                    alias.as_ref().map_or(&unnamed, |alias| &alias.name.value),
                )
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => self.joined(table_with_joins),
            other => Err(unsupported(format_args!("`{other}` in FROM"))),
        }
    }

    /// A query that can't see the columns round it.
    pub(super) fn closed_query(&mut self, tree: &ast::Query) -> Result<Query> {
        self.levels.push(SelectScope { closed: true, ..SelectScope::default() });
        let query = self.query(tree)?;
        self.levels.pop();
        Ok(query)
    }

    fn relation_named(&self, name: &str) -> Result<Relation> {
        if let Some((_, cte)) = self.ctes.iter().rev().find(|(typed, _)| same_name(typed, name)) {
            return Ok(Relation::Cte(cte.clone()));
        }
        let Some(datasets) = self.datasets else { fail!("only custom_sql can read tables") };
        let names = datasets.names();
        datasets.table(names[resolve_name(name, "dataset", names.iter().copied())?]).map(Relation::Dataset)
    }

    fn item(&mut self, relation: Relation, typed: &str) -> Result<From> {
        const MAX_TABLES: usize = 200;
        if self.level().relations.iter().any(|(other, _)| same_name(other, typed)) {
            fail!("'{typed}' names two tables here", help = "give one another name with AS");
        }
        self.tables_named += 1;
        if self.tables_named > MAX_TABLES {
            fail!("the query names more than {MAX_TABLES} tables, which is the limit", help = "split it");
        }
        let in_use = |name: &str| {
            self.levels.iter().flat_map(|level| &level.relations).any(|(_, alias)| same_name(&alias.name, name))
        };
        let alias = Alias { id: self.relations.len() as u32 + 1, name: fresh_name(typed, in_use) };
        let fields: Vec<(&Field, Result<()>)> = match &relation {
            Relation::Dataset(table) => {
                let computed = table
                    .computed
                    .iter()
                    .filter(|each| !each.field.is_member)
                    .map(|each| (&each.field, each.expr.clone().map(drop)));
                table.fields.iter().map(|field| (field, Ok(()))).chain(computed).collect()
            }
            Relation::Cte(cte) => cte.query.fields.iter().map(|field| (field, Ok(()))).collect(),
            Relation::Derived(query) => query.fields.iter().map(|field| (field, Ok(()))).collect(),
            Relation::Series(_) | Relation::Verbatim(_) => Vec::new(),
        };
        for (field, usable) in fields {
            let column = Column { name: field.name.clone(), relation: Some(alias.clone()), storage: field.storage };
            self.type_issues.extend(field.type_issue.clone().map(|type_issue| (column.clone(), type_issue)));
            let in_full = written_out(&relation, field, &alias, self.level().has_outer_join);
            let expr = usable.map(|()| in_full.unwrap_or_else(|| Expr::new(Node::Column(column), field.ty)));
            self.level().columns.push(VisibleColumn {
                relation: Some(typed.to_owned()),
                name: field.name.clone(),
                expr,
                is_instant: field.is_instant(),
                merged: false,
            });
        }
        self.level().relations.push((typed.to_owned(), alias.clone()));
        self.relations.push(relation.clone());
        Ok(From::Item(relation, alias))
    }
}
