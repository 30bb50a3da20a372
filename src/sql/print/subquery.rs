//! Queries inside expressions.

use super::analysis::may_be_nan;
use super::fragment::{Sql, atom, enclosed, sql};
use super::printer::Printer;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{Body, Expr, Field, Function, Node, Query, Select, Subquery, Type};

fn may_have_several_rows(query: &Query) -> bool {
    let is_one_row = |select: &Select| select.from.is_none() || select.group_by.as_ref().is_some_and(Vec::is_empty);
    query.limit.is_none_or(|limit| limit > 1) && !matches!(&query.body, Body::Select(select) if is_one_row(select))
}

/// Whether a condition before it may keep rows of the enclosing `SELECT` from reaching it.
fn is_shielded(subquery: &Subquery, outer: &Select) -> bool {
    let is_it = |part: &Expr| matches!(&part.node, Node::Subquery(other) if **other == *subquery);
    let shields = |part: &Expr| {
        matches!(part.node, Node::Case { .. } | Node::And(_) | Node::Or(_) | Node::Call(Function::Coalesce, _))
            && part.operands()[1..].iter().any(|later| later.contains(&is_it))
    };
    outer.exprs().into_iter().any(|expr| expr.contains(&shields))
}

impl Printer<'_> {
    pub(super) fn subquery(&self, subquery: &Subquery, negated: bool) -> Result<Sql> {
        let plain = self.subquery_test(subquery, negated)?;
        if !(self.traits().in_subquery_loses_null && matches!(subquery, Subquery::In(..))) {
            return Ok(plain);
        }
        Ok(atom!("CASE WHEN {plain} THEN TRUE WHEN {} THEN FALSE END", self.subquery_test(subquery, !negated)?))
    }

    /// As [`Printer::subquery`], but it may be FALSE where that is NULL.
    pub(super) fn subquery_test(&self, subquery: &Subquery, negated: bool) -> Result<Sql> {
        if let Some(construct) = self.select().and_then(|outer| self.syntax.unsupported_correlation(subquery, outer)) {
            return self.refuse(construct);
        }
        let not = if negated { "NOT " } else { "" };
        let query = subquery.query();
        let plain = |ty| [Field::new(&query.fields[0].name, ty)];
        Ok(match subquery {
            Subquery::Scalar(_) => {
                let rows = enclosed(&self.query(query, &plain(query.fields[0].ty))?.text());
                let is_shielded = || self.select().is_some_and(|outer| is_shielded(subquery, outer));
                if !(self.traits().runs_unreached_subqueries && may_have_several_rows(query) && is_shielded()) {
                    return Ok(atom!("{rows}"));
                }
                let error = "error('a subquery that stands for one value returned several rows')";
                atom!(
                    "CASE WHEN (SELECT COUNT(*) FROM {rows}) > 1 THEN {error} ELSE (SELECT * FROM {rows} LIMIT 1) END"
                )
            }
            Subquery::Exists(_) => {
                let mut rows = self.query(query, &query.fields)?;
                if rows.order_by.is_empty() && matches!(&rows.items[..], [only] if only.starts_with("1 AS ")) {
                    rows.items = vec!["1".to_owned()];
                }
                sql!(Not, "{not}EXISTS {}", enclosed(&rows.text()))
            }
            Subquery::In(operand, _) => {
                let mut values = self.query(query, &plain(operand.ty))?;
                let mut sql = self.expr(operand)?;
                if !self.traits().has_float_keys && may_be_nan(operand) {
                    let column = Expr::column(&query.fields[0]).widened(Type::Float);
                    let items = vec![self.key(&column)?.text];
                    (sql, values) = (self.key(operand)?, Statement { items, ..self.nested(values, &query.fields)? });
                }
                sql!(Predicate, "{} {not}IN {}", sql.side(), enclosed(&values.text()))
            }
        })
    }
}
