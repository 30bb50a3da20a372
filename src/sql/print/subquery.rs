//! Queries inside expressions.

use super::Printer;
use super::fragment::{Sql, atom, enclosed, sql};
use super::number::may_be_nan;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{Alias, Body, Dialect, Expr, Field, From, Node, Query, Subquery, Type};

impl Printer<'_> {
    pub(super) fn subquery(&self, subquery: &Subquery, negated: bool) -> Result<Sql> {
        let plain = self.subquery_test(subquery, negated)?;
        if !(self.is(Dialect::Databricks) && matches!(subquery, Subquery::In(..))) {
            return Ok(plain);
        }
        // Spark's is FALSE where it should be NULL.
        Ok(atom!("CASE WHEN {plain} THEN TRUE WHEN {} THEN FALSE END", self.subquery_test(subquery, !negated)?))
    }

    /// As [`Printer::subquery`], but it may be FALSE where that is NULL.
    pub(super) fn subquery_test(&self, subquery: &Subquery, negated: bool) -> Result<Sql> {
        if let Some(construct) = self.is(Dialect::Databricks).then(|| self.beyond_spark(subquery)).flatten() {
            return self.refuse(construct);
        }
        let not = if negated { "NOT " } else { "" };
        let query = subquery.query();
        let plain = |ty| [Field::new(&query.fields[0].name, ty)];
        Ok(match subquery {
            Subquery::Scalar(_) => atom!("{}", enclosed(&self.query(query, &plain(query.fields[0].ty))?.text())),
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
                if self.is(Dialect::BigQuery) && may_be_nan(operand) {
                    let column = Expr::column(&query.fields[0]).widened(Type::Float);
                    let items = vec![self.key(&column)?.text];
                    (sql, values) = (self.key(operand)?, Statement { items, ..self.nested(values, &query.fields)? });
                }
                sql!(Predicate, "{} {not}IN {}", sql.side(), enclosed(&values.text()))
            }
        })
    }

    /// The way of using an outer query's columns that Spark lacks, if it has one.
    fn beyond_spark(&self, subquery: &Subquery) -> Option<&'static str> {
        let (query, outer) = (subquery.query(), self.select()?);
        let Body::Select(select) = &query.body else { return None };
        let borrowed = outer_relations(query, query.exprs());
        let is_near = |alias: &&Alias| outer.from.iter().flat_map(From::items).any(|(_, near)| near == *alias);
        let is_this = |expr: &Expr| matches!(&expr.node, Node::Subquery(other) if **other == *subquery);
        if !borrowed.iter().all(is_near) {
            Some("a subquery that uses the columns of a query two levels out")
        } else if select.group_by.is_some() && !outer_relations(query, select.items.iter().collect()).is_empty() {
            Some("an outer query's column beside an aggregate in a subquery's SELECT")
        } else if outer.group_by.is_some()
            && !borrowed.is_empty()
            && outer.items.iter().any(|item| item.contains(&is_this))
        {
            Some("a correlated subquery in the SELECT of a grouped query")
        } else {
            None
        }
    }
}

/// The relations that these expressions of a query use, and that are not its own.
fn outer_relations<'q>(query: &Query, exprs: Vec<&'q Expr>) -> Vec<&'q Alias> {
    let used = exprs.into_iter().flat_map(Expr::columns).filter_map(|column| column.relation.as_ref());
    used.filter(|alias| query.items().iter().all(|(_, own)| own != alias)).collect()
}
