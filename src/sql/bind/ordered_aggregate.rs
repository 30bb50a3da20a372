//! The aggregates that put their values in order: percentiles, and texts joined into one.

use sqlparser::ast::{self, FunctionArgumentClause, FunctionArguments};

use super::binder::Binder;
use super::catalogue::Form;
use super::literal::quoted_text;
use super::meaning::text;
use super::parse::unsupported;
use crate::error::{Result, fail};
use crate::plan::{Aggregate, AggregateFunction, Decimal, Dialect, Expr, Function, Node, SortKey, Type, Value};

/// The keys of `WITHIN GROUP`, or of an `ORDER BY` among the arguments.
fn order_of(call: &ast::Function) -> Result<&[ast::OrderByExpr]> {
    let FunctionArguments::List(list) = &call.args else { return Ok(&[]) };
    match &list.clauses[..] {
        [] => Ok(&call.within_group),
        [FunctionArgumentClause::OrderBy(keys)] if call.within_group.is_empty() => Ok(keys),
        _ => Err(unsupported(format_args!("`{call}`"))),
    }
}

impl Binder<'_> {
    /// Leaves only the measured value among the arguments.
    pub(super) fn percentile(&mut self, name: &str, arguments: &mut Vec<Expr>, call: &ast::Function) -> Result<Form> {
        let half = Expr::literal(Value::Decimal(Decimal { units: 5, scale: 1 }));
        let (value, fraction, descending) = match (name, &arguments[..], order_of(call)?) {
            ("MEDIAN", [value], []) => (value.clone(), half, false),
            (_, [value, fraction], []) => (value.clone(), fraction.clone(), false),
            ("PERCENTILE_CONT", [fraction], [key]) => {
                (self.expr(&key.expr)?, fraction.clone(), key.options.sort == Some(ast::OrderBySort::Desc))
            }
            _ => fail!(
                "{name} needs a value and a fraction",
                help = "write PERCENTILE_CONT(0.9) WITHIN GROUP (ORDER BY value)"
            ),
        };
        let is_valid = |fraction: &Decimal| fraction.units >= 0 && fraction.compare(Decimal::whole(1)).is_le();
        let fraction = fraction.as_literal().and_then(Value::as_decimal).filter(is_valid);
        let from_below = fraction.and_then(|fraction| {
            if descending { Decimal::whole(1).checked_add(fraction.negated()) } else { Some(fraction) }
        });
        let Some(fraction) = from_below else { fail!("the fraction of {name} must be a plain number from 0 to 1") };
        *arguments = vec![value];
        Ok(Form::Aggregate(AggregateFunction::Percentile(fraction)))
    }

    pub(super) fn joined_texts(
        &mut self,
        name: &str,
        mut arguments: Vec<Expr>,
        distinct: bool,
        call: &ast::Function,
    ) -> Result<Expr> {
        if call.over.is_some() {
            return Err(unsupported(format_args!("{name} with OVER")));
        }
        let by_default = if name == "LISTAGG" && !self.is_written_for(&[Dialect::DuckDb]) { "" } else { "," };
        let separator =
            arguments.get(1).map_or(Ok(by_default), |separator| quoted_text(separator, "the separator"))?.to_owned();
        let whole = self.as_text(arguments.remove(0))?;
        let value = whole.clone().only_where(call.filter.as_deref().map(|filter| self.condition(filter)).transpose()?);
        let mut order_by = Vec::new();
        for key in order_of(call)? {
            let expr = self.expr(&key.expr)?;
            order_by.push(self.sort_key(if expr == whole { value.clone() } else { expr }, key)?);
        }
        // Engines leave ties in any order, and here every run must give the same text.
        if order_by.iter().all(|key| key.expr != value) {
            order_by.push(SortKey { expr: value.clone(), descending: false, nulls_first: false });
        }
        let aggregate =
            Aggregate { separator, order_by, ..Aggregate::new(AggregateFunction::Join, Some(value), distinct) };
        let joined = Expr::new(Node::Aggregate(Box::new(aggregate)), Type::Text);
        let is_never_null = self.follows(&[Dialect::Snowflake], "LISTAGG of no values is ''");
        Ok(if is_never_null { Expr::call(Function::Coalesce, vec![joined, text("")], Type::Text) } else { joined })
    }
}
