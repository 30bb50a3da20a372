//! Walks over the operands of a bound expression.

use crate::plan::{Column, Expr, Node, Type};

/// `None` where `replacement` gives none, or where the expression is about more than one row.
pub fn replace_columns(expr: &mut Expr, replacement: &mut impl FnMut(&Column, Type) -> Option<Expr>) -> Option<()> {
    match &expr.node {
        Node::Column(column) => replacement(column, expr.ty).map(|replaced| *expr = replaced),
        Node::Aggregate(_) | Node::Window(_) | Node::Subquery(_) => None,
        _ => expr.operands_mut().into_iter().try_for_each(|operand| replace_columns(operand, replacement)),
    }
}

/// The operands that give an expression its value, without those that only choose or order.
pub fn value_operands(expr: &Expr) -> Vec<&Expr> {
    match &expr.node {
        Node::Case { branches, otherwise } => branches.iter().map(|(_, then)| then).chain([&**otherwise]).collect(),
        Node::Window(window) => window.arguments.iter().collect(),
        _ => expr.operands(),
    }
}
