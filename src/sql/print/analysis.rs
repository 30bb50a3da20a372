//! What the form of an expression tells about its values, whatever the dialect.

use crate::plan::{AggregateFunction, Arithmetic, Cast, CastMode, Expr, Function, Node, Storage, Type, Value, Width};

pub fn before_widening(expr: &Expr) -> &Expr {
    match &expr.node {
        Node::Cast(operand, Cast { mode: CastMode::Implicit, .. }) => before_widening(operand),
        _ => expr,
    }
}

/// Whether it is NULL in every row.
pub fn is_null(expr: &Expr) -> bool {
    let inner = before_widening(expr);
    inner.ty == Type::Null || inner.as_literal().is_some_and(Value::is_null)
}

pub fn integer(expr: &Expr) -> Option<i64> {
    if let Some(Value::Integer(number)) = expr.as_literal() { Some(*number) } else { None }
}

/// As a key, a constant changes nothing, and an integer would be read as a position.
pub fn is_constant(expr: &Expr) -> bool {
    is_null(expr) || before_widening(expr).as_literal().is_some()
}

/// Whether ordinary values can make it raise an error. An overflow is left out: a `CASE` round every sum would bury
/// the statement, and without one the worst that happens is the engine's error, never other rows.
pub fn can_fail(expr: &Expr) -> bool {
    expr.contains(&|expr| match &expr.node {
        Node::Cast(operand, cast) => {
            cast.mode == CastMode::Strict
                && (operand.ty == Type::Text && expr.ty != Type::Text
                    || operand.ty.is_numeric() && matches!(expr.ty, Type::Integer | Type::Decimal(_)))
        }
        Node::Call(Function::Verbatim(verbatim), _) => verbatim.can_fail,
        _ => false,
    })
}

pub fn may_be_nan(expr: &Expr) -> bool {
    expr.ty == Type::Float
        && match &expr.node {
            Node::Literal(value) => value.is_nan(),
            Node::Cast(operand, _) => operand.ty == Type::Text || may_be_nan(operand),
            Node::Arithmetic(Arithmetic::Divide, left, right) => !is_finite(left) || !is_finite(right),
            _ => true,
        }
}

fn is_finite(expr: &Expr) -> bool {
    expr.as_literal().and_then(Value::as_f64).is_some_and(f64::is_finite) || before_widening(expr).ty != Type::Float
}

/// Whether every engine has this integer in 64 bits or more.
pub fn is_wide(expr: &Expr) -> bool {
    match &expr.node {
        Node::Column(column) => column.storage != Storage::NarrowInteger,
        Node::Literal(_) => !is_small(expr),
        Node::Arithmetic(Arithmetic::Remainder, left, _) => is_wide(left),
        Node::Arithmetic(..) | Node::Negate(_) | Node::Call(Function::Abs, _) => !is_small(expr),
        Node::Cast(_, cast) => cast.width == Width::Full,
        Node::Call(Function::Coalesce | Function::Greatest | Function::Least, arguments) => {
            arguments.iter().any(is_wide)
        }
        Node::Call(Function::NullIf, arguments) => is_wide(&arguments[0]),
        Node::Aggregate(aggregate) => aggregate.function == AggregateFunction::Count,
        _ => false,
    }
}

/// Whether this integer, and each step towards it, is sure to fit in 32 bits.
pub fn is_small(expr: &Expr) -> bool {
    fn magnitude(expr: &Expr) -> Option<u64> {
        let most = match &expr.node {
            Node::Literal(Value::Integer(number)) => number.unsigned_abs(),
            Node::Call(Function::Length | Function::Position, _) => 1 << 30,
            Node::Call(Function::Extract(_), _) => 300_000,
            Node::Negate(operand) => magnitude(operand)?,
            Node::Call(Function::Abs, arguments) => magnitude(&arguments[0])?,
            Node::Arithmetic(Arithmetic::Add | Arithmetic::Subtract, a, b) => magnitude(a)? + magnitude(b)?,
            Node::Arithmetic(Arithmetic::Multiply, a, b) => magnitude(a)? * magnitude(b)?,
            _ => return None,
        };
        i32::try_from(most).is_ok().then_some(most)
    }
    magnitude(expr).is_some()
}

/// The least value that this integer can have, where its form tells.
pub fn lower_bound(expr: &Expr) -> Option<i64> {
    match &expr.node {
        Node::Call(Function::Length | Function::Position | Function::Abs, _) => Some(0),
        Node::Arithmetic(Arithmetic::Add, left, right) => lower_bound(left)?.checked_add(lower_bound(right)?),
        _ => integer(expr),
    }
}

/// Whether it is a column of timestamps that the engine holds with a zone.
pub fn is_zoned(expr: &Expr) -> bool {
    matches!(&expr.node, Node::Column(column) if column.storage == Storage::Zoned)
}
