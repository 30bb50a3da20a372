//! Values that are written in the text.

use sqlparser::ast;

use crate::error::{Error, Result, fail};
use crate::plan::{Decimal, Expr, Node, Value, convert};
use crate::text::shortened;

pub fn literal(value: &ast::Value) -> Result<Value> {
    use ast::Value as Typed;
    match value {
        Typed::Null => Ok(Value::Null),
        Typed::Boolean(flag) => Ok(Value::Boolean(*flag)),
        Typed::Number(digits, _) => {
            convert::number(&digits.replace('_', "")).ok_or_else(|| Error::new(format!("{digits} is not a number")))
        }
        Typed::SingleQuotedString(text)
        | Typed::EscapedStringLiteral(text)
        | Typed::NationalStringLiteral(text)
        | Typed::SingleQuotedRawStringLiteral(text)
        | Typed::DoubleQuotedRawStringLiteral(text) => Ok(Value::Text(text.clone())),
        Typed::Placeholder(name) => fail!("{name} is a placeholder", help = "write a suite's variable as ${{name}}"),
        other => {
            fail!(
                "the literal {} is not supported",
                shortened(&other.to_string(), 60),
                help = "write text in single quotes"
            )
        }
    }
}

/// An argument that must be known before any row is read.
pub fn quoted_text<'a>(expr: &'a Expr, role: &str) -> Result<&'a str> {
    expr.as_literal().and_then(Value::as_text).ok_or_else(|| Error::new(format!("{role} must be text in quotes")))
}

pub fn whole_number<T: TryFrom<i64>>(expr: &Expr, role: &str) -> Result<T> {
    match expr.as_literal() {
        Some(Value::Integer(number)) => {
            T::try_from(*number).map_err(|_| Error::new(format!("{role} can't be {number}")))
        }
        _ => fail!("{role} must be a plain whole number"),
    }
}

pub fn negative(expr: Expr) -> Expr {
    match expr.as_literal() {
        Some(Value::Integer(number)) if *number != i64::MIN => Expr::literal(Value::Integer(-number)),
        Some(Value::Decimal(Decimal { units, scale: 0 })) if -units == i128::from(i64::MIN) => {
            Expr::literal(Value::Integer(i64::MIN))
        }
        Some(Value::Decimal(decimal)) => Expr::literal(Value::Decimal(decimal.negated())),
        Some(Value::Float(number)) => Expr::literal(Value::Float(-number)),
        _ => Expr { ty: expr.ty, node: Node::Negate(Box::new(expr)) },
    }
}

/// The position that `ORDER BY 2` or `GROUP BY 2` means.
pub fn ordinal(tree: &ast::Expr, columns: usize) -> Result<Option<usize>> {
    let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) = tree else {
        return Ok(None);
    };
    match digits.parse::<usize>() {
        Ok(position @ 1..) if position <= columns => Ok(Some(position - 1)),
        _ => fail!("there is no column {digits}: the query has {columns}"),
    }
}
