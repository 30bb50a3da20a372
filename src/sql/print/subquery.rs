//! Queries inside expressions.

use super::analysis::may_be_nan;
use super::fragment::{Sql, atom, enclosed, sql};
use super::printer::Printer;
use super::statement::Statement;
use crate::error::Result;
use crate::plan::{Expr, Field, Subquery, Type};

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
