//! Queries: `WITH`, `SELECT`, set operations, ordering and subqueries.

use std::collections::HashSet;
use std::sync::Arc;

use sqlparser::ast::{self, Expr as Ast, SelectItem, SetExpr};

use super::aggregate::{is_aggregate, is_window};
use super::binder::Binder;
use super::from::{fresh_name, rename_columns};
use super::literal::{ordinal, whole_number};
use super::parse::unsupported;
use super::scope::{Clause, SelectScope, VisibleColumn, same_name};
use super::slips::doubt_repeated_names;
use crate::error::{Result, fail};
use crate::plan::Dialect::{BigQuery, Databricks};
use crate::plan::{
    Body, Cte, Expr, Field, Node, Query, Select, SortKey, Subquery, Type, Value, Window, WindowFunction, resolve_name,
};
use crate::text::has_word;

fn refuse_any<const N: usize>(constructs: [(bool, &str); N]) -> Result<()> {
    constructs.into_iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| Err(unsupported(name)))
}

impl Binder<'_> {
    pub(super) fn query(&mut self, tree: &ast::Query) -> Result<Query> {
        self.at(tree, |binder| {
            refuse_any([
                (tree.with.as_ref().is_some_and(|with| with.recursive), "WITH RECURSIVE"),
                (!tree.locks.is_empty() || tree.for_clause.is_some(), "FOR"),
                (tree.settings.is_some() || tree.format_clause.is_some(), "SETTINGS or FORMAT"),
                (!tree.pipe_operators.is_empty(), "the pipe operator"),
                (tree.fetch.as_ref().is_some_and(|fetch| fetch.with_ties || fetch.percent), "WITH TIES or PERCENT"),
            ])?;
            let outer_ctes = binder.ctes.len();
            let with = tree.with.iter().flat_map(|with| &with.cte_tables).map(|cte| binder.cte(cte));
            let mut with = with.collect::<Result<Vec<_>>>()?;
            let order = match &tree.order_by {
                None => &[][..],
                Some(ast::OrderBy { kind: ast::OrderByKind::Expressions(keys), interpolate: None }) => keys,
                Some(other) => return Err(unsupported(other)),
            };
            let mut query = binder.body(&tree.body, order)?;
            binder.limit(tree, &mut query)?;
            binder.ctes.truncate(outer_ctes);
            with.append(&mut query.with);
            Ok(Query { with, ..query })
        })
    }

    fn cte(&mut self, tree: &ast::Cte) -> Result<Arc<Cte>> {
        let mut query = self.closed_query(&tree.query)?;
        rename_columns(&mut query, &tree.alias)?;
        let typed = &tree.alias.name.value;
        let datasets = self.datasets.map(|datasets| datasets.names()).unwrap_or_default();
        let taken = datasets.into_iter().chain(self.cte_names.iter().map(String::as_str));
        let name = fresh_name(typed, |name| taken.clone().any(|other| same_name(other, name)));
        self.cte_names.push(name.clone());
        let cte = Arc::new(Cte { name, query });
        self.ctes.push((typed.clone(), cte.clone()));
        Ok(cte)
    }

    fn limit(&mut self, tree: &ast::Query, query: &mut Query) -> Result<()> {
        let (limit, offset) = match &tree.limit_clause {
            None => (None, None),
            Some(ast::LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(other) => return Err(unsupported(other.to_string().trim())),
        };
        if limit.is_none() && offset.is_none() && tree.fetch.is_none() {
            return Ok(());
        }
        refuse_any([(query.limit.is_some() || query.offset > 0, "a LIMIT straight after another")])?;
        let mut count = |tree: &Ast| whole_number::<u64>(&self.expr(tree)?, "LIMIT or OFFSET");
        query.offset = offset.map_or(Ok(0), &mut count)?;
        query.limit = match &tree.fetch {
            Some(fetch) => Some(fetch.quantity.as_ref().map_or(Ok(1), &mut count)?),
            None => limit.map(count).transpose()?,
        };
        self.require_result_order(query)
    }

    pub(super) fn body(&mut self, tree: &SetExpr, order: &[ast::OrderByExpr]) -> Result<Query> {
        self.at(tree, |binder| match tree {
            SetExpr::Select(select) => binder.select(select, order),
            SetExpr::Query(query) if order.is_empty() => binder.query(query),
            SetExpr::Query(_) => Err(unsupported("ORDER BY after a query in parentheses")),
            SetExpr::SetOperation { .. } => binder.set_chain(tree, order),
            SetExpr::Values(values) if order.is_empty() => {
                binder.values(values.rows.iter().map(|row| &row.content[..]).collect())
            }
            SetExpr::Values(_) => Err(unsupported("ORDER BY after VALUES")),
            _ => fail!("only a query is allowed: a suite changes nothing"),
        })
    }

    pub(super) fn sort_key(&self, expr: Expr, key: &ast::OrderByExpr) -> Result<SortKey> {
        refuse_any([
            (key.with_fill.is_some(), "WITH FILL"),
            (matches!(key.options.sort, Some(ast::OrderBySort::Using(_))), "ORDER BY with USING"),
        ])?;
        self.require_order(&expr)?;
        let descending = key.options.sort == Some(ast::OrderBySort::Desc);
        Ok(SortKey {
            expr,
            descending,
            nulls_first: key.options.nulls_first.unwrap_or_else(|| self.nulls_come_first(descending)),
        })
    }

    fn select(&mut self, tree: &ast::Select, order: &[ast::OrderByExpr]) -> Result<Query> {
        refuse_any([
            (tree.into.is_some(), "SELECT INTO"),
            (tree.top.is_some(), "TOP"),
            (matches!(tree.distinct, Some(ast::Distinct::On(_))) && tree.qualify.is_some(), "DISTINCT ON with QUALIFY"),
            (!tree.lateral_views.is_empty(), "LATERAL VIEW"),
            (tree.prewhere.is_some(), "PREWHERE"),
            (!tree.connect_by.is_empty(), "CONNECT BY"),
            (!tree.cluster_by.is_empty() || !tree.distribute_by.is_empty() || !tree.sort_by.is_empty(), "SORT BY"),
            (
                tree.exclude.is_some() || tree.value_table_mode.is_some() || tree.select_modifiers.is_some(),
                "this SELECT",
            ),
            (tree.projection.is_empty(), "a SELECT without columns"),
        ])?;
        self.levels.push(SelectScope { windows: tree.named_window.clone(), ..SelectScope::default() });
        let from = self.tables(&tree.from)?;
        let outer_guards = self.guards.len();
        if let Some(filter) = &tree.selection {
            self.guard_by_filter(super::operator::chain(filter, &ast::BinaryOperator::And));
        }
        self.level().clause = Clause::Windows;
        let mut star = tree.projection.len() == 1;
        for item in &tree.projection {
            star &= self.at(item, |binder| binder.select_item(item))?;
        }
        let (names, items): (Vec<String>, Vec<Expr>) = self.level().outputs.iter().cloned().unzip();
        let filter = self.clause(tree.selection.as_ref(), Clause::Scalar)?;
        let keys = self.group_keys(&tree.group_by, &items)?;
        // HAVING prefers a grouped column to an item of its name, and an item to any other column.
        let grouped = |name: &str| keys.iter().flat_map(Expr::columns).any(|column| same_name(&column.name, name));
        self.level().outputs.retain(|(name, item)| !grouped(name) || keys.contains(item));
        self.level().outputs_first = true;
        let having = self.clause(tree.having.as_ref(), Clause::Aggregates)?;
        let outputs = Vec::from_iter(names.iter().cloned().zip(items.iter().cloned()));
        let mut qualify = self.qualify(tree.qualify.as_ref(), &outputs)?;
        (self.level().outputs, self.level().outputs_first) = (outputs, false);
        let order_by =
            order.iter().map(|key| self.at(key, |binder| binder.select_order(key))).collect::<Result<Vec<_>>>()?;

        if let Some(ast::Distinct::On(keys)) = &tree.distinct {
            qualify = Some(self.first_of_each(keys, &order_by)?);
        }
        let distinct = tree.distinct == Some(ast::Distinct::Distinct);
        if distinct && order_by.iter().any(|key| !items.contains(&key.expr)) {
            fail!("with DISTINCT, ORDER BY takes only columns of the result");
        }
        self.require_one_spelling(keys.iter().chain(items.iter().filter(|_| distinct)))?;
        let late: Vec<&Expr> =
            items.iter().chain(&having).chain(&qualify).chain(order_by.iter().map(|key| &key.expr)).collect();
        let aggregated = !keys.is_empty() || having.is_some() || late.iter().any(|expr| expr.contains(&is_aggregate));
        if aggregated {
            late.iter().try_for_each(|expr| self.require_grouped(expr, &keys))?;
        }
        let mut taken = HashSet::new();
        let mut fields = Vec::new();
        for (name, item) in names.iter().zip(&items) {
            let unique = fresh_name(name, |candidate| taken.contains(&candidate.to_lowercase()));
            taken.insert(unique.to_lowercase());
            star &= unique == *name;
            let field = self.output_field(&unique, item);
            let storage = match &item.node {
                Node::Column(column) if !column.storage.blurs_text() => column.storage,
                _ => field.storage,
            };
            fields.push(Field { storage, has_zone: Some(self.level().instants.contains(name)), ..field });
        }
        self.levels.pop();
        self.guards.truncate(outer_guards);
        let select =
            Select { distinct, items, star, from, filter, group_by: aggregated.then_some(keys), having, qualify };
        doubt_repeated_names(&select, &names, &mut fields);
        Ok(Query { with: Vec::new(), body: Body::Select(Box::new(select)), order_by, limit: None, offset: 0, fields })
    }

    fn clause(&mut self, tree: Option<&Ast>, clause: Clause) -> Result<Option<Expr>> {
        self.level().clause = clause;
        let Some(tree) = tree else { return Ok(None) };
        let condition = self.condition(tree)?;
        self.at(tree, |_| allowed_in(condition, clause)).map(Some)
    }

    /// Engines differ on a name that is both a column's and a window function's.
    fn qualify(&mut self, tree: Option<&Ast>, outputs: &[(String, Expr)]) -> Result<Option<Expr>> {
        let columns = &self.level().columns;
        let (hiding, others): (Vec<_>, Vec<_>) =
            outputs.iter().cloned().partition(|(name, _)| columns.iter().any(|column| same_name(&column.name, name)));
        let is_named =
            |name: &str| tree.is_some_and(|tree| has_word(&tree.to_string().to_lowercase(), &name.to_lowercase()));
        let mut hiding =
            Vec::from_iter(hiding.into_iter().filter(|(name, item)| item.contains(&is_window) && is_named(name)));
        if hiding.is_empty()
            || !self.follows(&[BigQuery, Databricks], "in QUALIFY a result's name comes before a column's")
        {
            hiding.clear();
        }
        (self.level().outputs, self.level().outputs_first) = ([hiding, others].concat(), true);
        self.clause(tree, Clause::Windows)
    }

    /// Adds the item to the level's outputs, and says whether it is a plain `*`.
    fn select_item(&mut self, item: &SelectItem) -> Result<bool> {
        let (tree, name) = match item {
            SelectItem::Wildcard(options) => return self.wildcard(None, options),
            SelectItem::QualifiedWildcard(ast::SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                let relation = name.0.last().and_then(|part| part.as_ident()).map_or("", |name| &name.value);
                return self.wildcard(Some(relation), options).map(|_| false);
            }
            SelectItem::UnnamedExpr(tree) => (tree, None),
            SelectItem::ExprWithAlias { expr, alias } => (expr, Some(alias.value.clone())),
            other => return Err(unsupported(format_args!("`{other}`"))),
        };
        let (expr, is_instant) = self.watching_instants(|binder| super::parse::within_limits(binder.expr(tree)?))?;
        let level = self.level();
        let position = level.outputs.len() + 1;
        let own_name = |typed: &ast::Ident| {
            let column = level.columns.iter().find(|column| same_name(&column.name, &typed.value));
            column.map_or(&typed.value, |column| &column.name).clone()
        };
        let name = name.unwrap_or_else(|| match (tree, &expr.node) {
            (Ast::Identifier(_) | Ast::CompoundIdentifier(_), Node::Column(column)) => column.name.clone(),
            (Ast::Identifier(name), _) => own_name(name),
            (Ast::CompoundIdentifier(parts), _) if let Some(name) = parts.last() => own_name(name),
            (Ast::Function(call), _) => call.name.to_string().to_lowercase(),
            _ => format!("column_{position}"),
        });
        self.level().instants.extend(is_instant.then(|| name.clone()));
        self.level().outputs.push((name, expr));
        Ok(false)
    }

    fn wildcard(&mut self, relation: Option<&str>, options: &ast::WildcardAdditionalOptions) -> Result<bool> {
        let odd = options.opt_ilike.is_some() || options.opt_replace.is_some() || options.opt_rename.is_some();
        refuse_any([(odd || options.opt_alias.is_some(), "* with ILIKE, REPLACE, RENAME or AS")])?;
        let level = self.level();
        if let Some(relation) = relation {
            resolve_name(relation, "table", level.relations.iter().map(|(typed, _)| typed.as_str()))?;
        }
        let wanted = |column: &&VisibleColumn| match relation {
            Some(relation) => column.relation.as_deref().is_some_and(|own| same_name(own, relation)),
            None => !column.merged,
        };
        let mut columns: Vec<&VisibleColumn> = level.columns.iter().filter(wanted).collect();
        let excepted = options
            .opt_except
            .iter()
            .flat_map(|except| [&except.first_element].into_iter().chain(&except.additional_elements));
        let excluded = options.opt_exclude.iter().flat_map(|exclude| match exclude {
            ast::ExcludeSelectItem::Single(name) => std::slice::from_ref(name),
            ast::ExcludeSelectItem::Multiple(names) => names,
        });
        let mut left_out: Vec<&ast::Ident> = excepted.collect();
        for name in excluded {
            match &name.0[..] {
                [ast::ObjectNamePart::Identifier(name)] => left_out.push(name),
                _ => return Err(unsupported(format_args!("EXCLUDE {name}"))),
            }
        }
        for name in left_out {
            resolve_name(&name.value, "field", columns.iter().map(|column| column.name.as_str()))?;
            columns.retain(|column| !same_name(&column.name, &name.value));
        }
        if columns.is_empty() {
            fail!("* has no columns here");
        }
        let whole = columns.len() == level.columns.len();
        let outputs: Result<Vec<_>> =
            columns.iter().map(|column| Ok((column.name.clone(), column.expr.clone()?))).collect();
        let instants = Vec::from_iter(columns.iter().filter(|own| own.is_instant).map(|own| own.name.clone()));
        level.instants.extend(instants);
        level.outputs.extend(outputs?);
        Ok(whole)
    }

    fn group_keys(&mut self, tree: &ast::GroupByExpr, items: &[Expr]) -> Result<Vec<Expr>> {
        let mut keys = Vec::new();
        match tree {
            ast::GroupByExpr::All(modifiers) if modifiers.is_empty() => {
                let plain = |item: &&Expr| !item.contains(&|part| is_aggregate(part) || is_window(part));
                keys.extend(items.iter().filter(plain).filter(|item| !item.columns().is_empty()).cloned());
            }
            ast::GroupByExpr::Expressions(trees, modifiers) if modifiers.is_empty() => {
                for tree in trees {
                    keys.push(self.at(tree, |binder| match ordinal(tree, items.len())? {
                        Some(position) => allowed_in(items[position].clone(), Clause::Scalar),
                        None => allowed_in(binder.group_key(tree)?, Clause::Scalar),
                    })?);
                }
            }
            other => return Err(unsupported(other)),
        }
        Ok(keys.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect())
    }

    fn group_key(&mut self, tree: &Ast) -> Result<Expr> {
        let Ast::Identifier(name) = tree else { return self.expr(tree) };
        let output =
            self.level().outputs.iter().find(|(own, _)| same_name(own, &name.value)).map(|(_, item)| item.clone());
        let column = self.expr(tree);
        let Some(output) = output else { return column };
        let is_hidden = column.as_ref() != Ok(&output)
            && self.follows(&[BigQuery], "in GROUP BY a result's name comes before a column's");
        if is_hidden { Ok(output) } else { column }
    }

    /// A bare name or number means a column of the result. In a longer expression, the tables' columns come first.
    fn output_or_expr(&mut self, tree: &Ast) -> Result<Expr> {
        let outputs = &self.level().outputs;
        let position = match tree {
            Ast::Identifier(name) => outputs.iter().position(|(own, _)| same_name(own, &name.value)),
            tree => ordinal(tree, outputs.len())?,
        };
        match position {
            Some(position) => Ok(outputs[position].1.clone()),
            None => self.expr(tree),
        }
    }

    fn select_order(&mut self, key: &ast::OrderByExpr) -> Result<SortKey> {
        let expr = self.output_or_expr(&key.expr)?;
        self.sort_key(expr, key)
    }

    /// `DISTINCT ON`, as the condition that a row is the first with its keys.
    fn first_of_each(&mut self, keys: &[Ast], order: &[SortKey]) -> Result<Expr> {
        let partition_by = keys.iter().map(|key| self.output_or_expr(key)).collect::<Result<Vec<_>>>()?;
        self.require_one_spelling(&partition_by)?;
        let order_by: Vec<SortKey> = order.iter().filter(|key| !partition_by.contains(&key.expr)).cloned().collect();
        order_by.iter().try_for_each(|key| self.require_text_order([&key.expr]))?;
        let window =
            Window { function: WindowFunction::RowNumber, arguments: Vec::new(), partition_by, order_by, frame: None };
        let number = Expr::new(Node::Window(Box::new(window)), Type::Integer);
        refuse_any([(
            number.operands().iter().any(|key| key.contains(&is_window)),
            "DISTINCT ON by a window function",
        )])?;
        Ok(number.having_value(Value::Integer(1)))
    }

    fn require_grouped(&self, expr: &Expr, keys: &[Expr]) -> Result<()> {
        if keys.contains(expr) || is_aggregate(expr) {
            return Ok(());
        }
        let mut inner = expr.operands();
        match &expr.node {
            Node::Column(column) if self.is_own(column) => {
                fail!(
                    "'{}' is neither in GROUP BY nor inside an aggregate",
                    column.name,
                    help = "add it to one of them"
                )
            }
            Node::Subquery(subquery) => subquery.query().visit(&mut |query| {
                for clause in query.exprs() {
                    clause.visit(&mut |part| inner.extend(matches!(part.node, Node::Column(_)).then_some(part)));
                }
            }),
            _ => {}
        }
        inner.into_iter().try_for_each(|operand| self.require_grouped(operand, keys))
    }

    pub(super) fn subquery(&mut self, tree: &ast::Query) -> Result<Query> {
        if self.datasets.is_none() {
            fail!("a subquery can't be used here", help = "use the rule reference or custom_sql");
        }
        self.query(tree)
    }

    fn single_column(&mut self, tree: &ast::Query) -> Result<Query> {
        let query = self.subquery(tree)?;
        if query.fields.len() != 1 {
            fail!("this subquery must return one column, not {}", query.fields.len());
        }
        Ok(query)
    }

    pub(super) fn scalar_subquery(&mut self, tree: &ast::Query) -> Result<Expr> {
        let query = self.single_column(tree)?;
        Ok(Expr { ty: query.fields[0].ty, node: Node::Subquery(Box::new(Subquery::Scalar(query))) })
    }

    pub(super) fn in_subquery(&mut self, operand: &Ast, tree: &ast::Query) -> Result<Expr> {
        let (operand, query) = (self.expr(operand)?, self.single_column(tree)?);
        self.require_equality(&operand)?;
        super::slips::require_own_column(&operand, &query)?;
        self.require_same_spelling_in(&operand, &query)?;
        self.output_field("the value", &operand).require_same_unit(&query.fields[0])?;
        let (mut both, ty) = self.unified(vec![operand, Expr::column(&query.fields[0])])?;
        let operand = if ty == Type::Null { both.remove(0).widened(Type::Text) } else { both.remove(0) };
        Ok(Expr::boolean(Node::Subquery(Box::new(Subquery::In(operand, query)))))
    }
}

/// An item's alias can carry an aggregate or a window into a clause that allows none.
fn allowed_in(expr: Expr, clause: Clause) -> Result<Expr> {
    if expr.contains(&|part| {
        (is_window(part) && clause < Clause::Windows) || (is_aggregate(part) && clause == Clause::Scalar)
    }) {
        fail!(
            "a function over many rows can't be used here",
            help = "filter on aggregates with HAVING, and on windows with QUALIFY"
        );
    }
    super::parse::within_limits(expr)
}
