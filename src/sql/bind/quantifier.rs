//! `ANY` and `ALL`, written out as the `IN`, `OR` or `AND` that they stand for.

use sqlparser::ast::{self, BinaryOperator as Op, Expr as Ast};

use super::binder::Binder;
use super::parse::unsupported;
use super::parse::within_limits;
use crate::error::Result;
use crate::plan::Expr;

/// The items of `ARRAY[a, b]`, `[a, b]`, `(a, b)` or `(a)`.
fn items(list: &Ast) -> Vec<&Ast> {
    match list {
        Ast::Array(ast::Array { elem: items, .. }) | Ast::Tuple(items) => items.iter().collect(),
        Ast::Nested(inner) => self::items(inner),
        only => vec![only],
    }
}

impl Binder<'_> {
    pub(super) fn quantified(&mut self, left: &Ast, operator: &Op, right: &Ast, all: bool) -> Result<Expr> {
        match (right, operator, all) {
            (Ast::Subquery(query), Op::Eq, false) => self.in_subquery(left, query),
            (Ast::Subquery(query), Op::NotEq, true) => Ok(self.in_subquery(left, query)?.negated()),
            (Ast::Subquery(_), ..) => {
                Err(unsupported(format_args!("{operator} {} of a subquery", if all { "ALL" } else { "ANY" })))
            }
            (Ast::Cast { expr, data_type: ast::DataType::Array(_), .. }, ..) if matches!(**expr, Ast::Array(_)) => {
                self.quantified(left, operator, expr, all)
            }
            (Ast::Array(array), Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq, _) => {
                let term = |item| self.binary(left, left, operator, item)?.into_value();
                let terms: Vec<Expr> = array.elem.iter().map(term).collect::<Result<_>>()?;
                within_limits(if all { Expr::all(terms) } else { Expr::any(terms) })
            }
            _ => Err(unsupported("ANY or ALL of anything but a subquery or an ARRAY[...]")),
        }
    }

    pub(super) fn like_any(&mut self, text: &Ast, list: &Ast, escape: Option<&Ast>, ignore_case: bool) -> Result<Expr> {
        let terms = items(list).into_iter().map(|pattern| self.like(text, pattern, escape, ignore_case));
        within_limits(Expr::any(terms.collect::<Result<Vec<_>>>()?))
    }
}
