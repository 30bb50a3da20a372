//! `UNION`, `EXCEPT` and `INTERSECT`.

use sqlparser::ast::{self, Expr as Ast, SetExpr};

use super::binder::Binder;
use super::literal::ordinal;
use super::parse::unsupported;
use super::scope::SelectScope;
use crate::error::{Result, fail};
use crate::plan::{Body, Column, Expr, Field, Query, SetOperator, SortKey, Storage, resolve_name};

/// A long run of one `UNION` is joined in groups of this size, so that its tree stays shallow.
const GROUP: usize = 64;
const MAX_HEIGHT: usize = 256;

/// The operator, and whether it has `ALL`.
type Operation = (SetOperator, bool);

fn operation(operator: &ast::SetOperator, quantifier: &ast::SetQuantifier) -> Result<Operation> {
    let all = match quantifier {
        ast::SetQuantifier::All => true,
        ast::SetQuantifier::Distinct | ast::SetQuantifier::None => false,
        other => return Err(unsupported(format_args!("{operator} {other}"))),
    };
    Ok(match operator {
        ast::SetOperator::Union => (SetOperator::Union, all),
        ast::SetOperator::Except | ast::SetOperator::Minus => (SetOperator::Except, all),
        ast::SetOperator::Intersect => (SetOperator::Intersect, all),
    })
}

fn height(query: &Query) -> usize {
    match &query.body {
        Body::Set { left, right, .. } => 1 + height(left).max(height(right)),
        Body::Select(_) => 0,
    }
}

impl Binder<'_> {
    /// `a UNION b EXCEPT c ...`, which the parser nests to the left however flat it is written.
    pub(super) fn set_chain(&mut self, tree: &SetExpr, order: &[ast::OrderByExpr]) -> Result<Query> {
        let (mut first, mut steps) = (tree, Vec::new());
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = first {
            steps.push((operation(op, set_quantifier)?, &**right));
            first = left;
        }
        steps.reverse();
        self.levels.push(SelectScope { closed: true, ..SelectScope::default() });
        // The parts run one after another, so only the one with most tables counts towards the limit.
        let tables_before = self.tables_named;
        let mut most_tables = tables_before;
        let mut bind_part = |binder: &mut Self, part: &SetExpr| {
            binder.tables_named = tables_before;
            binder.body(part, &[]).inspect(|_| most_tables = most_tables.max(binder.tables_named))
        };
        let mut query = bind_part(self, first)?;
        for run in steps.chunk_by(|a, b| a.0 == b.0) {
            let operation = run[0].0;
            let size = if operation.0 == SetOperator::Union && run.len() > GROUP { GROUP } else { 1 };
            for group in run.chunks(size) {
                let mut right = bind_part(self, group[0].1)?;
                for (_, part) in &group[1..] {
                    let next = bind_part(self, part)?;
                    right = self.combined(right, operation, next)?;
                }
                query = self.combined(query, operation, right)?;
            }
        }
        self.tables_named = most_tables;
        self.levels.pop();
        query.order_by = order.iter().map(|key| self.set_order(&query.fields, key)).collect::<Result<_>>()?;
        Ok(query)
    }

    fn combined(&self, left: Query, (operator, all): Operation, right: Query) -> Result<Query> {
        if left.fields.len() != right.fields.len() {
            let (left, right) = (left.fields.len(), right.fields.len());
            fail!("one side has {left} columns and the other {right}", help = "make them agree");
        }
        let compares = (operator, all) != (SetOperator::Union, true);
        let mut fields = Vec::new();
        for (position, (a, b)) in left.fields.iter().zip(&right.fields).enumerate() {
            let mut issues = a.type_issue.iter().chain(&b.type_issue);
            if let Some(issue) = issues.clone().find(|issue| compares && issue.is_ambiguous()) {
                return Err(issue.error());
            }
            let Some(ty) = a.ty.common(b.ty) else {
                let help = a.ty.help_to_meet(b.ty);
                fail!("'{}' is {} on one side and {} on the other", a.name, a.ty, b.ty, help = "{help}");
            };
            a.require_same_unit(b)?;
            if compares && ty.is_numeric() {
                self.require_distinct_outputs([&left, &right], position)?;
            }
            let unit = [a.storage, b.storage].into_iter().find(|storage| matches!(storage, Storage::Duration(_)));
            fields.push(Field {
                type_issue: issues.next().cloned(),
                storage: unit.unwrap_or_default(),
                has_zone: Some(a.is_instant() || b.is_instant()),
                ..Field::new(&a.name, ty)
            });
        }
        let body = Body::Set { operator, all, left: Box::new(left), right: Box::new(right) };
        let query = Query { with: Vec::new(), body, order_by: Vec::new(), limit: None, offset: 0, fields };
        if height(&query) > MAX_HEIGHT {
            fail!(
                "the query chains more than {MAX_HEIGHT} EXCEPT, INTERSECT or differing UNION steps, which is the limit",
                help = "split it"
            );
        }
        Ok(query)
    }

    fn set_order(&mut self, fields: &[Field], key: &ast::OrderByExpr) -> Result<SortKey> {
        let position = match (&key.expr, ordinal(&key.expr, fields.len())?) {
            (_, Some(position)) => position,
            (Ast::Identifier(name), _) => resolve_name(&name.value, "column", fields.iter().map(|field| &*field.name))?,
            _ => fail!("after UNION, EXCEPT or INTERSECT, ORDER BY takes the result's column names or positions"),
        };
        let field = &fields[position];
        let column = Column { name: field.name.clone(), relation: None, storage: field.storage };
        self.type_issues.extend(field.type_issue.clone().map(|type_issue| (column, type_issue)));
        self.sort_key(Expr::column(field), key)
    }
}
