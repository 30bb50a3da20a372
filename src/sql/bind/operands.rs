//! Walks over the operands of a bound expression.

use crate::plan::{Column, Expr, Node, Type};

/// `None` where `replacement` gives none, or where the expression is about more than one row.
pub fn replace_columns(expr: &mut Expr, replacement: &mut impl FnMut(&Column, Type) -> Option<Expr>) -> Option<()> {
    let operands: Vec<&mut Expr> = match &mut expr.node {
        Node::Column(column) => {
            *expr = replacement(column, expr.ty)?;
            return Some(());
        }
        Node::Literal(_) => Vec::new(),
        Node::Not(operand)
        | Node::IsNull(operand)
        | Node::IsTrue(operand)
        | Node::InList(operand, _)
        | Node::Like { text: operand, .. }
        | Node::Matches(operand, _)
        | Node::Negate(operand)
        | Node::Cast(operand, _) => vec![operand],
        Node::And(operands) | Node::Or(operands) | Node::Call(_, operands) => operands.iter_mut().collect(),
        Node::Compare(_, left, right) | Node::Arithmetic(_, left, right) => vec![left, right],
        Node::Case { branches, otherwise } => {
            branches.iter_mut().flat_map(|(when, then)| [when, then]).chain([&mut **otherwise]).collect()
        }
        Node::Aggregate(_) | Node::Window(_) | Node::Subquery(_) => return None,
    };
    operands.into_iter().try_for_each(|operand| replace_columns(operand, replacement))
}

/// The operands that give an expression its value, without those that only choose or order.
pub fn value_operands(expr: &Expr) -> Vec<&Expr> {
    match &expr.node {
        Node::Case { branches, otherwise } => branches.iter().map(|(_, then)| then).chain([&**otherwise]).collect(),
        Node::Window(window) => window.arguments.iter().collect(),
        _ => expr.operands(),
    }
}
