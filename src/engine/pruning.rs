//! Whether a part can hold rows that meet a filter, by the least and greatest times that it is known to have.

use crate::plan::{Comparison, Expr, Node, Value};
use crate::source::Source;

/// False only where no row of the part meets the condition.
pub fn could_match(condition: &Expr, source: &dyn Source, part: usize) -> bool {
    match &condition.node {
        Node::Literal(value) => *value == Value::Boolean(true),
        Node::IsTrue(inner) => could_match(inner, source, part),
        Node::And(terms) => terms.iter().all(|term| could_match(term, source, part)),
        Node::Or(terms) => terms.iter().any(|term| could_match(term, source, part)),
        Node::Compare(comparison, left, right) if left.ty.is_temporal() => {
            compared(*comparison, left, right, source, part).unwrap_or(true)
        }
        _ => true,
    }
}

fn compared(comparison: Comparison, left: &Expr, right: &Expr, source: &dyn Source, part: usize) -> Option<bool> {
    let (Node::Column(column), Node::Literal(limit)) = (&left.node, &right.node) else { return None };
    let (least, greatest) = source.bounds(part, source.fields().iter().position(|field| field.name == column.name)?)?;
    let (lowest, highest) = (least.compare(limit)?, greatest.compare(limit)?);
    match comparison {
        Comparison::Less | Comparison::LessOrEqual => Some(comparison.holds(lowest)),
        Comparison::Greater | Comparison::GreaterOrEqual => Some(comparison.holds(highest)),
        Comparison::Equal => Some(lowest.is_le() && highest.is_ge()),
        Comparison::NotEqual | Comparison::Distinct | Comparison::NotDistinct => None,
    }
}
